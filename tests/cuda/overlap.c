/* How a segment is launched when its steps overlap. tests/fusion checks what they compute. */
#include "support.h"

#include <string.h>

CX_FOR_KERNEL(grind, (i), ((int64_t, rounds), (int64_t *, x)), {
  for (int64_t k = 0; k < rounds; ++k) x[i] = (x[i] * 5 + k) & 0xffff;
})

static cx_sender *two_independent(arrays a, int64_t rounds) {
  return cx_pipe(CX_FOR(grind, cx_range1(a.n), .rounds = rounds, .x = a.x),
                 CX_FOR(grind, cx_range1(a.n), .rounds = rounds, .x = a.y));
}

enum { SHORT = 20, LONG = 100000 };

TEST_WITH(single_run_builds_a_graph_only_if_overlap_repays_it, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  const arrays a = new_arrays(s, 64);
  CHECK_RUN(s, two_independent(a, SHORT));
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT), 0);
  CHECK_RUN(s, two_independent(a, LONG));
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT), 1);
}

static void check_stays_persistent(cx_scheduler *s, cx_sender *work) {
  const char *plan = explanation(s, work);
  CHECK_CONTAINS(plan, "one persistent kernel");
  CHECK(!strstr(plan, "side by side"));
}

TEST_WITH(persistent_kernel_gives_way_only_to_overlap_in_its_sole_loop, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  const arrays a = new_arrays(s, 64);
  CHECK_CONTAINS(explanation(s, cx_repeat_n(1000, two_independent(a, LONG))), "one graph");
  check_stays_persistent(s, cx_repeat_n(1000, two_independent(a, SHORT)));
  check_stays_persistent(test_open("cuda,mode=persistent"), cx_repeat_n(1000, two_independent(a, LONG)));
  check_stays_persistent(s, cx_pipe(two_independent(a, LONG), cx_repeat_n(1000, add_to(a.x, a.n, 1))));
}
