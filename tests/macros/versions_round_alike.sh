#!/bin/sh
# The versions of a kernel for CPUs with and without AVX2 give the same bits, also if the user's flags allow FMA.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v "$CC" >/dev/null || skip "there is no $CC"
for feature in avx2 fma; do grep -qw $feature /proc/cpuinfo || skip "this CPU has no $feature"; done

for level in -O2 -O3; do
  "$CC" $level -mfma -I"$SOURCE/include" "$SOURCE/tests/macros/versions.c" "$LIBRARY" -o versions
  LD_LIBRARY_PATH=$(dirname "$LIBRARY") ./versions || fail "they differ at $level"
done
