#!/bin/sh
# With plain -O2, each kernel of vector_kernels.c multiplies whole vectors, also in its AVX2 version.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

case $("$CC" -dumpmachine) in x86_64-*) ;; *) skip "this test knows only x86-64 instructions" ;; esac

"$CC" -O2 -I"$SOURCE/include" -I"$SOURCE/apps" -S "$SOURCE/tests/package/vector_kernels.c" -o kernels.s

# has FUNCTION PATTERN. The compiler may add a suffix to the name.
has() {
  sed -n "/^$1[.:]/,/\.cfi_endproc/p" kernels.s | grep -q "$2"
}

for kernel in triad dot stencil wave relax react shaped_stencil shaped_wave shaped_relax each_in_helper nested_each; do
  has "cx_plain_loop_of_$kernel" 'mulp[sd]' || fail "$kernel is scalar"
  has "cx_wide_loop_of_$kernel" 'vmulp[sd].*%ymm' || fail "$kernel does not use AVX2"
done

# Only this version runs the interior of a row apart.
for kernel in update_h update_e wraps_below wraps_next_below wraps_at wraps_next_at; do
  has "cx_wide_loop_of_$kernel" 'vmulps.*%ymm' || fail "$kernel does not use AVX2"
done

# GCC splits the loop where the test changes, and so compares no vectors.
if grep -q '"GCC: .* \(1[2-9]\|[2-9][0-9]\)\.' kernels.s; then
  has cx_wide_loop_of_wrapped 'vmulps.*%ymm' || fail "wrapped does not use AVX2"
  if has cx_wide_loop_of_wrapped vpcmpgtq; then fail "wrapped tests every column"; fi

  for kernel in stencil shaped_react update_h update_e wraps_below wraps_next_below wraps_at wraps_next_at; do
    has "cx_disjoint_loop_of_$kernel" 'vmulps.*%ymm' || fail "$kernel does not use AVX2 with disjoint arrays"
  done
fi
