/* Kernels with as many parameters and accumulators as they may have. */
#include "harness/kernels.h"

/* clang-format off */
#define EIGHT(m, row) m(row##0), m(row##1), m(row##2), m(row##3), m(row##4), m(row##5), m(row##6), m(row##7)
#define SIXTY_THREE(m) \
  m(01), m(02), m(03), m(04), m(05), m(06), m(07), \
  EIGHT(m, 1), EIGHT(m, 2), EIGHT(m, 3), EIGHT(m, 4), EIGHT(m, 5), EIGHT(m, 6), EIGHT(m, 7)
#define SIXTY_FOUR(m) m(00), SIXTY_THREE(m)
/* clang-format on */

/* Each is named after its number in octal. */
#define NAME(k) p##k
#define SCALAR(k) (int64_t, p##k)
#define INPUT(k) (const int64_t *, p##k)
#define OUTPUT(k) (int64_t *, p##k)
#define SUM(k) (int64_t, p##k, CX_SUM)
#define GIVE_NUMBER(k) .p##k = 0##k
#define GIVE_IN(k) .p##k = CX_IN(0##k, int64_t)
#define GIVE_OUT(k) .p##k = CX_OUT(int64_t)
#define STORE_NUMBER(k) *p##k = 0##k
#define ADD_NUMBER(k) p##k += 0##k
#define TARGET(k) &found[0##k]

CX_SHARED(enum {N = 3000};)

/* 1 * 1 + 2 * 2 + ... + 63 * 63 */
enum { SUM_OF_SQUARES = 85344 };

CX_FOR_KERNEL(weigh_scalars, (i), (SIXTY_THREE(SCALAR), (int64_t *, x)), {
  const int64_t all[] = {0, SIXTY_THREE(NAME)};
  x[i] = 0;
  for (int k = 0; k < 64; ++k) x[i] += k * all[k];
})
CX_THEN_KERNEL(send_numbers, (SIXTY_FOUR(OUTPUT)), { SIXTY_FOUR(STORE_NUMBER); })
CX_REDUCE_KERNEL(weigh_values, (i), (SIXTY_FOUR(INPUT)), (int64_t, total, CX_SUM), {
  const int64_t *const all[] = {SIXTY_FOUR(NAME)};
  total += i * *all[i];
})
CX_REDUCE_KERNEL(add_numbers, (i), (), (SIXTY_FOUR(SUM)), { SIXTY_FOUR(ADD_NUMBER); })
CX_FOR_KERNEL(double_each, (i), ((int64_t *, x)), { x[i] *= 2; })
CX_REDUCE_KERNEL(add_backwards, (i), ((const int64_t *, x)), (int64_t, total, CX_SUM), { total += x[N - 1 - i]; })

static cx_sender *weigh(int64_t *x) { return CX_FOR(weigh_scalars, cx_range1(N), SIXTY_THREE(GIVE_NUMBER), .x = x); }

static cx_sender *send_and_weigh(void) {
  return cx_pipe(CX_THEN(send_numbers, SIXTY_FOUR(GIVE_OUT)),
                 CX_REDUCE(weigh_values, cx_range1(64), SIXTY_FOUR(GIVE_IN)));
}

TEST_ON(kernel_takes_64_arguments_and_the_next_kernel_waits_for_the_last, ON_ALL) {
  int64_t *x = cx_alloc(s, N * sizeof *x);
  test_defer(cx_free, x);
  CHECK_SENDS(s, cx_pipe(weigh(x), CX_REDUCE(add_backwards, cx_range1(N), .x = x)), (int64_t)N * SUM_OF_SQUARES);
}

TEST_ON(loop_may_hold_more_kernels_of_64_arguments_than_one_launch_takes, ON_ALL) {
  int64_t *x = cx_alloc(s, N * sizeof *x);
  test_defer(cx_free, x);
  enum { STEPS = 60 };
  cx_sender *steps[STEPS];
  for (size_t k = 0; k < STEPS; ++k) steps[k] = weigh(x);
  cx_sender *round = cx_pipe(cx_pipe_n(steps, STEPS), CX_FOR(double_each, cx_range1(N), .x = x));
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(2, round), CX_REDUCE(add_backwards, cx_range1(N), .x = x)),
              (int64_t)2 * N * SUM_OF_SQUARES);
}

TEST_ON(kernels_send_and_take_64_values, ON_ALL) { CHECK_SENDS(s, send_and_weigh(), SUM_OF_SQUARES); }

TEST_ON(reduction_has_64_accumulators_and_cx_into_stores_them_all, ON_ALL) {
  int64_t found[64];
  CHECK_RUN(s, cx_pipe(CX_REDUCE(add_numbers, cx_range1(1000)), CX_INTO(SIXTY_FOUR(TARGET))));
  for (int k = 0; k < 64; ++k) CHECK_EQ(found[k], 1000 * k);
}

TEST_ON(missing_64th_argument_is_named, ON_SERIAL) {
  CHECK_REFUSED(s, CX_FOR(weigh_scalars, cx_range1(1), SIXTY_THREE(GIVE_NUMBER)), CX_ERR_INVALID,
                "argument x is missing");
}

TEST(kernels_with_64_parameters_or_accumulators_compile_for_a_gpu) {
  cx_error err;
  const cx_status status =
      cx_check_kernels(cx_pipe(weigh(NULL), send_and_weigh(), CX_REDUCE(add_numbers, cx_range1(1))), &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}
