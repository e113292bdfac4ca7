#!/bin/sh
# Version 0.1.0 of the library would misread today's descriptors, so a program that has any does not start with it.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

# A stand-in with its soname and its functions.
mkdir old
find "$SOURCE/tests/compatibility/0.1.0" -name '*.h' -exec \
  sed -n 's/^CX_API_ [^(]*\(cx_[a-z0-9_]*\)(.*/void \1(void) { }/p' {} + >old.c
"$CC" -shared -fPIC -Wl,-soname,libcexec.so.0 old.c -o old/libcexec.so.0

cat >user.c <<'END'
#include <cexec/cexec.h>
CX_FOR_KERNEL(clear, (i), ((int *, x)), { x[i] = 0; })
CX_PREDICATE(is_odd, (int, x), (), { return x % 2; })
int main(void) {
  int x[1] = {1};
  puts("started");
  cx_unref(STEP);
}
END

for step in 'CX_FOR(clear, cx_range1(1), .x = x)' 'CX_COUNT_IF(x, 1, is_odd)'; do
  for linking in -pie -no-pie; do
    "$CC" -O1 -fPIE $linking -DSTEP="$step" -I"$SOURCE/include" user.c -L"$BUILD/src" -lcexec -o user
    LD_LIBRARY_PATH=$BUILD/src ./user | grep -q started || fail "$step does not run with today's library"
    if LD_LIBRARY_PATH=old ./user >said 2>&1 || grep started said; then fail "$step starts with the old library"; fi
    grep -q cx_needs_libcexec_0_2_or_later_ said || fail "$(cat said)"
  done
done
