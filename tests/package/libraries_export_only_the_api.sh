#!/bin/sh
# Both libraries define exactly the functions that the headers declare.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

install_and_move
shared=prefix/$LIBDIR/libcexec.so

find prefix -name '*.h' -exec sed -n 's/^CX_API [^(]*\(cx_[a-z0-9_]*\)(.*/\1/p' {} + | sort >declared
grep -qx cx_connect declared || fail "the installed headers do not declare cx_connect"

exports() {
  "$NM" --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort
}
exports -D "$shared" | diff declared - || fail "the shared library (>) differs from the headers (<)"
exports -g "prefix/$LIBDIR/libcexec.a" | diff declared - || fail "the static library (>) differs from the headers (<)"

"$OBJDUMP" -p "$shared.$VERSION" >dynamic
grep -q "SONAME  *libcexec\.so\.${VERSION%%.*}\$" dynamic || fail "the soname is wrong"
if grep 'NEEDED.*\(cuda\|nvrtc\|stdc++\)' dynamic; then fail "the library must load without CUDA and C++"; fi
