/* What teams promise beyond their totals: bits that repeat, and failures from any lane. */
#undef NDEBUG
#include "harness/harness.h"

#include <assert.h>
#include <math.h>

#include "rows.h"
CX_INCLUDE("rows.h")

CX_REDUCE_KERNEL(harmonic, (i), ((int64_t, length)), (double, sum, CX_SUM),
                 { sum += harmonic_sum(1 + i * length, length); })

TEST_ON(a_teams_reduction_repeats_bit_for_bit, ON_THREADS | ON_CUDA_STREAM | ON_CUDA_PERSISTENT | ON_OPENCL | ON_JIT) {
  static const int sizes[] = {0, 3, 100, 5000};
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; ++k) {
    double first = 0, later = 0;
    cx_sender *step = CX_REDUCE(harmonic, cx_lanes(cx_range1(1000), sizes[k]), .length = 777);
    CHECK_RUN(s, cx_repeat_n(2, cx_pipe(cx_ref(step), CX_INTO(&first))));
    CHECK_NEAR(first, log(777000) + 0.5772156649, 1e-6);
    for (int run = 0; run < 5; ++run) {
      CHECK_RUN(s, cx_repeat_n(2, cx_pipe(cx_ref(step), CX_INTO(&later))));
      CHECK_EQ(later, first);
    }
    cx_unref(step);
  }
}

CX_FOR_KERNEL(count_down, (i), ((int *, cells), (bool, asserts)), {
  int left[100];
  CX_EACH(k, 0, 100) {
    left[k] = --cells[100 * i + k];
    if (asserts) assert(left[k] != 0);
    else if (left[k] == 0) cx_kernel_fail(CX_ERR_INVALID, "nothing left in cell", 100 * i + k);
  }
  CX_EACH(k, 0, 100) cells[100 * i + k] = left[99 - k];
})

static void check_third_round_fails(cx_scheduler *s, bool asserts, cx_status wanted, const char *words) {
  enum { ITERATIONS = 50, CELLS = 100 * ITERATIONS };
  int *cells = cx_alloc(s, CELLS * sizeof *cells), first = 0;
  for (int lanes = 4; lanes <= 256; lanes *= 8) {
    CHECK_RUN(s, cx_pipe(CX_FILL(cells, CELLS, 1000), CX_FILL(cells + 1277, 1, 3), CX_FILL(cells + 4003, 1, 3)));
    cx_error err;
    cx_sender *step = CX_FOR(count_down, cx_lanes(cx_range1(ITERATIONS), lanes), .cells = cells, .asserts = asserts);
    CHECK_STATUS(cx_run(s, cx_repeat_n(10, step), &err), wanted, &err);
    CHECK_CONTAINS(err.message, words);
    CHECK_RUN(s, cx_copy(&first, cells, sizeof first));
    CHECK_EQ(first, 997);
  }
  cx_free(cells);
}

TEST_ON(any_lane_can_fail_the_step, ON_THREADS | ON_DEVICE) {
  check_third_round_fails(s, false, CX_ERR_INVALID, "nothing left in cell 1277");
}

TEST_ON(a_lane_that_fails_an_assertion_strands_no_other, ON_GPU) {
  check_third_round_fails(s, true, CX_ERR_DEVICE, "left[k] != 0");
}
