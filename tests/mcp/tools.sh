# shellcheck shell=bash
# Sourced from the repository's root by whatever runs or checks the official client's test.
source tests/tools.sh

need_client() {
  need_tool mcp-client 'python=3.12' 'mcp=1.28.1' ruff mypy
}
