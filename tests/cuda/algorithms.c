/* Generic algorithms are compiled for a GPU and submitted. tests/algorithm checks what they compute. */
#include "../algorithm/calls.h"
#include "support.h"

#include <stdlib.h>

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
  CHECK_CONTAINS(explanation(s, CX_SEGMENTED_SORT(a.x, N, offsets, 3)), "teams of 256");
  CHECK_CONTAINS(explanation(s, CX_SET_UNION(out, a.x, 8, a.y, 8)), "teams of 256");
  CHECK_CONTAINS(explanation(s, CX_SEGMENTED_REDUCE(out, a.x, offsets, 3, CX_SUM)), "teams of");
}

CX_PREDICATE(is_odd, (int64_t, x), (), { return x % 2 != 0; })
CX_COMPARATOR(by_low_byte, (int64_t, a, b), (), { return (a & 255) < (b & 255); })

TEST_WITH(merges_take_teams_and_scans_by_key_one_pass, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  const arrays a = new_arrays(s, 5000);
  CHECK_CONTAINS(explanation(s, CX_SORT_BY_KEY(a.x, a.y, a.n, by_low_byte)), "merge_tiles has teams of 256");
  CHECK_CONTAINS(explanation(s, CX_MAX_ELEMENT(a.x, a.n)), "teams of 256");
  CHECK_CONTAINS(explanation(s, CX_EXCLUSIVE_SCAN_BY_KEY(a.y, a.x, a.y, a.n, CX_SUM)), "scan_by_key_tiles");
  CHECK_CONTAINS(explanation(s, CX_PARTITION(a.x, a.x, a.n, is_odd)), "partition_tiles");
  CHECK_CONTAINS(explanation(s, CX_SET_DIFFERENCE(a.y, a.x, a.n, a.x + 1, 9)), "set_tiles");
}

CX_COMPARATOR(by_quotient, (int, a, b), ((int, divisor)), { return a / divisor < b / divisor; })

/* ptxas gives up on a kernel that keeps too many conditions alive across such a comparator. */
TEST_WITH(one_pass_kernels_compile_with_a_comparator_that_divides, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  const arrays a = new_arrays(s, N);
  int *keys = (int *)a.x, *values = (int *)a.y;
  CHECK_RUN(s, cx_pipe(CX_UNIQUE_BY_KEY(keys, values, keys, values, N, by_quotient, .divisor = 10),
                       CX_UNIQUE(keys, keys, N, by_quotient, .divisor = 10)));
}

CX_REDUCER(larger_size, (int64_t, a, b), (0), {
  if (b < 0) abort();
  return a < b ? b : a;
})

TEST_WITH(a_scan_compiles_with_a_reducer_that_can_fail, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  const arrays a = new_arrays(s, N);
  CHECK_CONTAINS(explanation(s, CX_INCLUSIVE_SCAN(a.y, a.x, N, larger_size)), "scan_tiles");
}

/* Compiling them all is slow, so only every `step`-th is taken, unless SIZED_CALLS=all. */
static void check_sized_calls(const char *spec, int step) {
  use_fake_driver();
  cx_scheduler *s = test_open(spec);
  const operands on = {.x = (int *)new_arrays(s, N).x,
                       .y = (int *)new_arrays(s, N).x,
                       .out = (int *)new_arrays(s, N).x,
                       .out_keys = (int *)new_arrays(s, N).x,
                       .indices = (int *)new_arrays(s, N).x,
                       .offsets = (int *)new_arrays(s, N).x,
                       .m = 3};
  const int64_t *size = new_arrays(s, N).cell;
  for (int k = 0; k < CALLS; k += getenv("SIZED_CALLS") ? 1 : step) {
    const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
    CHECK_RUN(s, cx_repeat_n(3, cx_sized_at(size, call_number(k, on, N))));
    CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - waits, 1);
  }
}

TEST_WITH(sized_algorithms_are_submitted_inside_a_graph, OWN_PROCESS) { check_sized_calls("cuda,mode=graph", 6); }
TEST_WITH(sized_algorithms_are_submitted_inside_a_persistent_kernel, OWN_PROCESS) {
  check_sized_calls("cuda,mode=persistent", 25);
}
