/* How a GPU keeps the copies of array accumulators, for the H100 that the fake driver describes. */
#include "support.h"

#include "backend/cuda/driver.h"

CX_SHARED(typedef struct triple { int x, y, z; } triple;)
CX_REDUCER(add_triples, (triple, a, b), (0), { return (triple){a.x + b.x, a.y + b.y, a.z + b.z}; })

CX_REDUCE_KERNEL(sum_rows, (i), ((int64_t, m)), (double, h, CX_SUM, [m]), {
  for (int64_t j = 0; j < m; ++j) h[j] += (double)i;
})
CX_REDUCE_KERNEL(mixed, (i), ((int64_t, m)), ((triple, t, add_triples, [m]), (float, f, CX_MAX, [m]), (int, n, CX_SUM)),
                 {
                   t[i % m] = add_triples(t[i % m], (triple){1, 2, 3});
                   f[i % m] = 1;
                   ++n;
                 })

static unsigned launch_count, block_bytes;

static CUresult note_launch(const CUlaunchConfig *config, CUfunction function, void **params, void **extra) {
  (void)function, (void)params, (void)extra;
  ++launch_count;
  if (config->sharedMemBytes > block_bytes) block_bytes = config->sharedMemBytes;
  return CUDA_SUCCESS;
}

static void run_sum_rows(cx_scheduler *s, int64_t m, double *h) {
  launch_count = block_bytes = 0;
  CHECK_RUN(s, CX_REDUCE(sum_rows, cx_range1(1 << 20), .m = m, .h = h));
}

TEST_WITH(length_of_an_array_accumulator_chooses_among_a_few_kernels, OWN_PROCESS) {
  use_fake_driver();
  use_empty_cache();
  cx_scheduler *s = test_open("cuda");
  double *h = cx_alloc(s, 8 << 20);
  test_defer(cx_free, h);
  cu.LaunchKernelEx = note_launch;
  run_sum_rows(s, 30, h);
  CHECK_EQ(launch_count, 2);
  CHECK(block_bytes > 0 && block_bytes % (32 * 31 * sizeof *h) == 0); /* an odd stride, for whole warps */
  const uint64_t compiles = cx_scheduler_count(s, CX_COUNT_COMPILES);
  run_sum_rows(s, 1, h);
  run_sum_rows(s, 512, h);
  CHECK_EQ(block_bytes, 32 * 513 * sizeof *h);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_COMPILES), compiles);
  run_sum_rows(s, 513, h);
  CHECK_EQ(block_bytes, 513 * sizeof *h);
  run_sum_rows(s, 5000, h);
  run_sum_rows(s, 1 << 20, h);
  CHECK_EQ(launch_count, 3);
  CHECK_EQ(block_bytes, 0);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_COMPILES), compiles + 2);
}

TEST_WITH(loop_with_an_array_accumulator_becomes_a_graph, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  enum { M = 1000 };
  cx_sender *step = CX_REDUCE(mixed, cx_range1(M), .m = M, .t = device_bytes(s, M * sizeof(triple)),
                              .f = device_bytes(s, M * sizeof(float)));
  CHECK_CONTAINS(explanation(s, cx_repeat_n(9, step)), "because an array accumulator needs launches of its own");
}
