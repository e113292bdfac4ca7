#!/bin/sh
# The tarball and the .deb each hold all that a user's program needs, and the .deb asks for neither MPI nor CUDA.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

"$CPACK" --config "$BUILD/CPackConfig.cmake" -B packages >packed 2>&1 || fail "$(cat packed)"
copy_user

# check_tree PREFIX
check_tree() {
  "$CC" -O2 user/own_header.c -I"$1/include" -L"$1/$LIBDIR" -Wl,-rpath,"$scratch/$1/$LIBDIR" -lcexec -lm -o program
  check_user ./program
  "$1/$BINDIR/cexec-cc" "$CC" -O2 user/whole_file.c -I"$1/include" -L"$1/$LIBDIR" -Wl,-rpath,"$scratch/$1/$LIBDIR" \
    -lcexec -lm -o program
  check_launched ./program
  "$1/$BINDIR/cexec-cg" --poisson 8 >/dev/null
  for file in libcexec.a pkgconfig/cexec.pc cmake/cexec/cexec-config.cmake; do
    [ -f "$1/$LIBDIR/$file" ] || fail "$1 lacks $file"
  done
}

tar -xzf packages/cexec-"$VERSION"-linux-*.tar.gz
check_tree cexec-"$VERSION"-linux-*

grep -q 'CPACK_GENERATOR.*DEB' "$BUILD/CPackConfig.cmake" || skip "there are no tools for a .deb"
dpkg-deb -x packages/cexec_"$VERSION"_*.deb root
check_tree root/usr
dpkg-deb -f packages/cexec_"$VERSION"_*.deb Depends >depends
grep -q libc6 depends || fail "the .deb names no dependencies"
if ldd "root/usr/$BINDIR/cexec-cg" | grep -q libarchive; then
  grep -q libarchive depends || fail "the .deb does not name libarchive, which cexec-cg needs"
fi
if grep -i 'mpi\|cuda\|nvidia\|nvrtc' depends; then fail "the .deb depends on MPI or CUDA"; fi
if find root | grep -i '\<mpi[^/]*$'; then fail "the .deb has files that need MPI"; fi

if with_mpi; then
  dpkg-deb -f packages/cexec-mpi_"$VERSION"_*.deb Depends >depends
  grep "cexec (= $VERSION)" depends | grep -q 'lib[a-z]*mpi' || fail "cexec-mpi depends on $(cat depends)"
  dpkg-deb -x packages/cexec-mpi_"$VERSION"_*.deb root
  "root/usr/$BINDIR/cexec-maxwell-mpi" --size 16 --steps 2 >/dev/null
fi
