/* Complex numbers as parameters, values and accumulators. */
#include "harness/kernels.h"

#include <complex.h>

CX_FOR_KERNEL(spiral, (i), ((double complex *, z), (float complex, turn)), { z[i] = (double)i * turn; })
CX_REDUCE_KERNEL(gather, (i), ((int64_t, n), (const double complex, z, [n])),
                 ((double complex, sum, CX_SUM), (float complex, product, CX_PRODUCT)), {
                   sum += z[i];
                   product *= I;
                 })
CX_THEN_KERNEL(multiply, ((const double complex *, a), (const float complex *, b), (double complex *, product)),
               { *product = *a * *b; })

static cx_status add_i(cx_call *call, void *user) {
  (void)user;
  CX_PUT(call, double complex, CX_GET(call, 0, double complex) + I);
  return CX_OK;
}

static cx_sender *spiral_and_gather(cx_scheduler *s, int64_t n) {
  double complex *z = cx_alloc(s, (size_t)n * sizeof *z);
  test_defer(cx_free, z);
  return cx_pipe(CX_FOR(spiral, cx_range1(n), .z = z, .turn = 1 + 2 * I),
                 CX_REDUCE(gather, cx_range1(n), .n = n, .z = z));
}

TEST_ON(complex_accumulators_add_and_multiply, ON_ALL | ON_JIT) {
  const int64_t sizes[] = {0, 1, 18, 100003};
  const float complex powers[] = {1, I, -1, -I};
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    const int64_t n = sizes[k], total = n * (n - 1) / 2;
    double complex sum = 9;
    float complex product = 9;
    CHECK_RUN(s, cx_pipe(spiral_and_gather(s, n), CX_INTO(&sum, &product)));
    CHECK(creal(sum) == total && cimag(sum) == 2 * total);
    CHECK(product == powers[n % 4]);
  }
}

CX_REDUCE_KERNEL(add_widely, (i), ((long double complex, z)), (long double complex, sum, CX_SUM), { sum += z; })

TEST_ON(long_double_complex_keeps_its_precision_on_the_cpu, ON_CPU | ON_JIT) {
  const long double complex z = 1 + 0x1p-60L + 2 * I;
  long double complex sum = 9;
  CHECK_RUN(s, cx_pipe(CX_REDUCE(add_widely, cx_range1(4), .z = z), CX_INTO(&sum)));
  CHECK(sum == 4 * z);
}

TEST_ON(complex_values_pass_between_kernels_and_host_functions, ON_ALL | ON_JIT) {
  double complex found = 0;
  CHECK_RUN(s, cx_pipe(spiral_and_gather(s, 5),
                       CX_THEN(multiply, .a = CX_IN(0, double complex), .b = CX_IN(1, float complex),
                               .product = CX_OUT(double complex)),
                       cx_continues_on(test_open("serial")), cx_then(add_i, NULL), CX_INTO(&found)));
  CHECK(found == -20 + 11 * I);
}

TEST_ON(complex_value_is_not_taken_for_a_real_one_of_its_size, ON_SERIAL) {
  double real = 0;
  CHECK_REFUSED(s, cx_pipe(CX_JUST(float complex, I), CX_INTO(&real)), CX_ERR_TYPE, "complex");
}

TEST(kernels_with_complex_numbers_compile_for_a_gpu) {
  cx_error err;
  const cx_status status = cx_check_kernels(cx_pipe(CX_FOR(spiral, cx_range1(1), .z = NULL, .turn = I),
                                                    CX_REDUCE(gather, cx_range1(1), .n = 1, .z = NULL),
                                                    CX_THEN(multiply, .a = NULL, .b = NULL, .product = NULL)),
                                            &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}
