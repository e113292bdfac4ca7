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

with_mpi() {
  [ "$WITH_MPI" = 1 ]
}

# The public headers that can be compiled here, once the compilers are shown MPI's.
headers() {
  for header in "$SOURCE"/include/cexec/*.h; do
    if with_mpi || [ "${header##*/}" != mpi.h ]; then echo "${header##*/}"; fi
  done
}

# Installs under DESTDIR and then moves the tree to ./prefix, so that any path kept from either step is wrong.
install_and_move() {
  DESTDIR="$scratch/staging" "$CMAKE" --install "$BUILD" --prefix /opt/cexec >/dev/null
  mv staging/opt/cexec prefix
}

# Copies a user's project to ./user.
copy_user() {
  cp -R "$SOURCE/tests/package/user" user
  cp "$SOURCE"/examples/own_header.c "$SOURCE"/examples/whole_file.c "$SOURCE"/examples/*.h user
}

# configure_user FLAG...: into ./user-build
configure_user() {
  "$CMAKE" -S user -B user-build "$@" >configured 2>&1
}

build_user() {
  "$CMAKE" --build user-build >built 2>&1 || fail "$(cat configured built)"
}

# check_user PROGRAM
check_user() {
  sh "$SOURCE/examples/check.sh" "$1" user/own_header.c shuffle
}

# check_launched PROGRAM: it is whole_file.c, whose kernel runs with jit=on only if cexec-cc compiled it.
check_launched() {
  sh "$SOURCE/examples/check.sh" "$1" "$SOURCE/examples/whole_file.c" serial,jit=on
}
