/* Accumulators that are too large for a GPU to merge in its block memory at once. */
#include "support.h"

CX_SHARED(enum {CELLS = 401};)
CX_SHARED(typedef struct table { int32_t cells[CELLS]; } table;)

CX_REDUCER(add_tables, (table, a, b), ({0}), {
  for (int k = 0; k < CELLS; ++k) a.cells[k] += b.cells[k];
  return a;
})

CX_REDUCE_KERNEL(tabulate, (i), (), ((table, by_residue, add_tables), (int64_t, sum, CX_SUM)), {
  by_residue.cells[i % CELLS] += (int32_t)(i % 7);
  sum += i;
})

TEST_ON(struct_accumulator_may_be_large, ON_ALL) {
  for (int64_t n = 0; n < 200000; n = n * 300 + 1) {
    table wanted = {{0}}, found;
    int64_t sum = -1;
    for (int64_t i = 0; i < n; ++i) wanted.cells[i % CELLS] += (int32_t)(i % 7);
    CHECK_RUN(s, cx_pipe(CX_REDUCE(tabulate, cx_range1(n)), CX_INTO(&found, &sum)));
    CHECK(memcmp(&found, &wanted, sizeof found) == 0);
    CHECK_EQ(2 * sum, n * (n - 1));
  }
}

TEST(large_struct_accumulator_compiles_for_a_gpu) { check_compiles(CX_REDUCE(tabulate, cx_range1(1))); }
