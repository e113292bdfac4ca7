/* Generic algorithms are compiled for a GPU and submitted. tests/algorithm checks what they compute. */
#include "support.h"

enum { N = 40 };

TEST_WITH(algorithms_over_segments_sets_and_neighbours_are_submitted, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  const arrays a = new_arrays(s, N);
  const int64_t *offsets = new_arrays(s, N).x;
  int64_t *out = new_arrays(s, N + N).x;
  CHECK_RUN(s, cx_pipe(CX_ADJACENT_DIFFERENCE(a.x, a.x, N), CX_MISMATCH(a.x, a.y, N),
                       CX_UNIQUE_BY_KEY(a.x, a.y, a.x, a.y, N), CX_SET_UNION(out, a.x, 8, a.y, 8),
                       CX_SEGMENTED_SORT(a.x, N, offsets, 3), CX_SEGMENTED_REDUCE(out, a.x, offsets, 3, CX_SUM)));
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS), 1);
  CHECK_CONTAINS(explanation(s, CX_UNIQUE_BY_KEY(a.x, a.y, a.x, a.y, N)), "teams of");
  CHECK_CONTAINS(explanation(s, CX_SEGMENTED_REDUCE(out, a.x, offsets, 3, CX_SUM)), "teams of");
}
