/* How the memory of a pipeline grows with its size. */
#include "harness/kernels.h"
#include "ledger.h"

enum { FEW = 200, MANY = 10 * FEW };

CX_THEN_KERNEL(accumulate, ((int64_t *, total), (const int64_t *, term)), { *total += *term; })

/* Sends n values, and then has a branch for each, whose loop makes it a segment of its own. */
static size_t bytes_for_a_branch_per_value(cx_scheduler *s, size_t n) {
  static cx_sender *values[MANY], *branches[MANY];
  int64_t *totals = device_array(s, (int64_t)n);
  for (size_t k = 0; k < n; ++k) {
    values[k] = CX_JUST(int64_t, (int64_t)k);
    branches[k] = cx_repeat_n(2, CX_THEN(accumulate, .total = totals + k, .term = CX_IN(k, int64_t)));
  }
  const size_t before = bytes_allocated_so_far();
  CHECK_RUN(s, cx_pipe(cx_when_all_n(values, n), cx_when_all_n(branches, n)));
  const size_t bytes = bytes_allocated_so_far() - before;
  for (size_t k = 1; k < n; k *= 3) CHECK_EQ(fetch(s, totals + k), 2 * k);
  return bytes;
}

/* Arenas double, so ten times the size may take up to twenty times the bytes. */
TEST_ON(memory_for_a_branch_per_value_grows_linearly, ON_CPU | ON_SHUFFLE) {
  const size_t few = bytes_for_a_branch_per_value(s, FEW);
  CHECK_LE(bytes_for_a_branch_per_value(s, MANY), 20 * few);
}
