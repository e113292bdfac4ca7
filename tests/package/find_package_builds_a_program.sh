#!/bin/sh
# A CMake project finds an installed tree, needs MPI only if it asks for it, and follows an edit to a kernel's header.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

install_and_move
copy_user
configure_user -DCMAKE_PREFIX_PATH="$scratch/prefix" -DVERSION="$VERSION" -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_C_FLAGS=-flto || fail "$(cat configured)"
if grep '^MPI_\|^CUDA' user-build/CMakeCache.txt; then fail "finding cexec looks for MPI or CUDA"; fi
build_user
check_user user-build/own_header
check_launched user-build/whole_file

sed -i 's|^#define ORBIT_H|& /* edited */|' user/orbit.h
build_user
grep -q 'ORBIT_H /\* edited' user-build/own_header || fail "the edited header was not embedded"

if configure_user -DVERSION=$((${VERSION%%.*} + 1)); then fail "a later major version is accepted"; fi
if configure_user -DVERSION= -DCOMPONENTS=other; then fail "an unknown component is accepted"; fi
grep -q 'component other is missing' configured || fail "$(cat configured)"

if with_mpi; then
  configure_user -DCOMPONENTS=mpi -Ucexec_DIR || fail "$(cat configured)"
  build_user
  user-build/with_mpi
fi
