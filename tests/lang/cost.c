/* The estimate of what an iteration costs. */
#include "harness/internal.h"

#include "lang/lang.h"

#include <math.h>

/* clang-format off */
CX_SHARED(
  static inline double square(double x) { return x * x; }
  __attribute__((unused)) static inline double unused(double x) { for (int k = 0; k < 9; ++k) x = sin(x); return x; }
  __attribute__((unused)) static inline double twice(double x) { return square(x) + square(x + 1); }
  __attribute__((unused)) static inline int64_t descend(int64_t n) { return n > 0 ? descend(n - 1) + 1 : 0; }
)
/* clang-format on */

CX_REDUCE_KERNEL(sample, (i), ((const double *, x)), (double, sum, CX_SUM), { sum += x[i]; })

static int whole_cost(const char *body) {
  kernel_memo memo = {0};
  kernel_info kernel = *KERNEL(sample);
  kernel.body = body;
  kernel.memo = &memo;
  const int cost = effects_of_kernel(&kernel)->cost;
  kernel_memo_release(&memo);
  return cost;
}

static int cost_of(const char *body) { return whole_cost(body) - whole_cost("{}"); }

TEST(cost_counts_operators_and_what_is_called) {
  CHECK_EQ(cost_of("{ sum += x[i] * x[i]; }"), 4);
  CHECK_EQ(cost_of("{ sum += square(1); }"), 2);
  CHECK_LT(2 * cost_of("{ square(1); }"), cost_of("{ twice(1); }"));
  CHECK_LT(4 * cost_of("{ fabs(1); }"), cost_of("{ sin(1); }"));
  CHECK_LT(cost_of("{ descend(9); }"), 100);
}

TEST(cost_weighs_a_loop_up_to_its_end) {
  const int once = cost_of("{ sin(1); }"), looped = cost_of("{ for (;;) sin(1); }");
  CHECK_LT(4 * once, looped);
  CHECK_EQ(cost_of("{ for (;;) sin(1); sin(1); }"), looped + once);
  CHECK_EQ(cost_of("{ for (;;) { {} sin(1); } sin(1); }"), looped + once);
  CHECK_EQ(cost_of("{ do { sin(1); } while (1); sin(1); }"), looped + once);
  const int rounds = looped / once;
  CHECK_EQ(cost_of("{ for (;;) for (;;) sin(1); sin(1); }"), rounds * looped + once);
}

TEST(cost_of_deep_loops_does_not_overflow) {
  text_buffer body = {0};
  for (int k = 0; k < 100; ++k) text_add(&body, "for (;;) { unused(1); ");
  for (int k = 0; k < 100; ++k) text_add(&body, "}");
  const int cost = cost_of(body.data);
  text_free(&body);
  CHECK_LT(1000000, cost);
}
