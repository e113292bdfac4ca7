# shellcheck shell=sh
# Sourced by each test, which then works in a scratch folder. CMakeLists.txt sets the variables in capitals.
set -eu
unset LD_LIBRARY_PATH CEXEC_SCHEDULER
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*"
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

# Installs under DESTDIR and then moves the tree to ./prefix, so that any path kept from either step is wrong.
install_and_move() {
  DESTDIR="$scratch/staging" "$CMAKE" --install "$BUILD" --prefix /opt/cexec >/dev/null
  mv staging/opt/cexec prefix
}
