# shellcheck shell=bash
# Sourced from the repository's root by whatever needs a program that Rust does not bring.

# need_tool NAME PACKAGE...
# Installs conda-forge packages into target/tools/NAME, once; programs are then in its bin/.
# If it cannot, it says so and returns 1, for the caller to skip. Under CI=true it exits instead.
need_tool() {
  local name=$1 prefix=$PWD/target/tools/$1 why
  shift
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
  if command -v micromamba >/dev/null; then
    echo "Installing $name" >&2
    rm -rf "$prefix"
    if micromamba create --yes --quiet --prefix "$prefix" \
      --override-channels --channel conda-forge "$@" >&2; then
      echo "$*" >"$prefix/.packages"
      return
    fi
    rm -rf "$prefix"
    why="micromamba could not install $*"
  else
    why="micromamba is not on PATH"
  fi
  unavailable "$name" "$why"
}

# unavailable NAME WHY
# Says what is skipped and returns 1. Under CI=true it exits instead.
unavailable() {
  if [[ ${CI:-} == true ]]; then
    echo "Cannot get $1: $2" >&2
    exit 1
  fi
  echo "Skipping what needs $1: $2" >&2
  return 1
}

# run_each DIR
# Runs every executable file in DIR, and fails at the end if any of them did.
run_each() {
  local program status=0
  for program in "$1"/*; do
    [[ -f $program && -x $program ]] || continue
    echo "Running $program" >&2
    "$program" || {
      echo "Failed: $program" >&2
      status=1
    }
  done
  return "$status"
}
