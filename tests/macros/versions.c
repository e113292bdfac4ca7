/* Compiled with FMA allowed. Each version of a kernel must round a product and a sum in the same way. */
#include <cexec/cexec.h>

#include <stdio.h>

CX_FOR_KERNEL(multiply_add, (i), ((double *, x), (double, a), (double, c)), { x[i] = a * x[i] + c; })

/* The exact result is 2^-60, which is lost if the product is rounded first. */
static double result_of(cx_run_fn_ *run) {
  static volatile double near_one = 1 + 0x1p-30;
  double x = near_one;
  run(&(struct cx_args_multiply_add){cx_range1(1), &x, near_one, -(1 + 0x1p-29)}, 0, 1, NULL);
  return x;
}

int main(void) {
  const double plain = result_of(cx_kernel_of_multiply_add.run), wide = result_of(cx_kernel_of_multiply_add.run_wide);
  printf("without AVX2 %a, with it %a\n", plain, wide);
  return plain != wide;
}
