# shellcheck shell=bash
# Sourced from the repository's root by whatever checks, tests or photographs the extension.
source tests/tools.sh

# Installs the extension's packages, unless they are those of the lock file already.
need_packages() {
  local dir=editors/vscode
  cmp -s $dir/package-lock.json $dir/node_modules/.installed && return
  npm --prefix $dir ci --no-audit --no-fund --loglevel=error >&2 || unavailable "npm packages" "npm ci failed" || return
  cp $dir/package-lock.json $dir/node_modules/.installed
}

# Sets CHROMIUM. conda-forge has none, so it comes from apt where that needs no password.
need_chromium() {
  local name as_root=()
  for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome; do
    CHROMIUM=$(command -v "$name") && export CHROMIUM && return
  done
  ((EUID == 0)) || as_root=(sudo -n)
  if command -v apt-get >/dev/null && "${as_root[@]}" true 2>/dev/null; then
    echo "Installing chromium" >&2
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null || true
    CHROMIUM=$(command -v chromium) && export CHROMIUM && return
  fi
  unavailable Chromium "it is not on PATH, and apt-get could not install it"
}

# Everything that drives VS Code. code-server brings the Node.js that it needs.
need_workbench() {
  need_tool code-server 'code-server=4.114' || return
  PATH=$PWD/target/tools/code-server/bin:$PATH
  need_chromium && need_packages
}
