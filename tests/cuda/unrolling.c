/* Reductions whose bodies cost enough to be unrolled less, or to be launched in several waves. */
#include "harness/internal.h"
#include "support.h"

#include "backend/cuda/driver.h"
#include "backend/gpu/group.h"

/* clang-format off */
CX_SHARED(
  static inline uint64_t stir(uint64_t x) { return (x ^ x >> 7) * 31 + 1; }
  static inline uint64_t stir_often(uint64_t x) {
    for (int k = 0; k < 3; ++k) x = stir(stir(x));
    return x;
  }
)
/* clang-format on */

CX_REDUCE_KERNEL(light, (i), (), (uint64_t, sum, CX_SUM), { sum += stir((uint64_t)i); })
CX_REDUCE_KERNEL(middling, (i), (), (uint64_t, sum, CX_SUM), { sum += stir_often((uint64_t)i); })
CX_REDUCE_KERNEL(heavy, (i), (), (uint64_t, sum, CX_SUM), {
  for (int a = 0; a < 2; ++a)
    for (int b = 0; b < 2; ++b) sum += stir_often((uint64_t)(i + a * 2 + b));
})

static int unroll_of(const kernel_info *kernel) {
  const node step = {.kind = NODE_KERNEL, .kernel.kernel = kernel};
  const group g = group_at(&step, false);
  return group_unroll(&g);
}

TEST(reduction_is_unrolled_less_as_its_body_grows) {
  CHECK_EQ(unroll_of(KERNEL(light)), 4);
  CHECK_EQ(unroll_of(KERNEL(middling)), 2);
  CHECK_EQ(unroll_of(KERNEL(heavy)), 1);
}

static unsigned most_blocks;

static CUresult note_blocks(const CUlaunchConfig *config, CUfunction function, void **params, void **extra) {
  (void)function, (void)params, (void)extra;
  if (config->gridDimX > most_blocks) most_blocks = config->gridDimX;
  return CUDA_SUCCESS;
}

TEST_WITH(only_a_heavy_reduction_starts_more_blocks_than_are_resident, OWN_PROCESS) {
  enum { RESIDENT_BLOCKS = 132 * 8 };
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  cu.LaunchKernelEx = note_blocks;
  CHECK_RUN(s, CX_REDUCE(middling, cx_range1(1 << 28)));
  CHECK_EQ(most_blocks, RESIDENT_BLOCKS);
  CHECK_RUN(s, CX_REDUCE(heavy, cx_range1(1 << 28)));
  CHECK_LT(RESIDENT_BLOCKS, most_blocks);
}

static void check_as_on_the_cpu(cx_scheduler *s, cx_scheduler *cpu, cx_sender *reduction) {
  uint64_t wanted = 0, found = 1;
  CHECK_RUN(cpu, cx_pipe(cx_ref(reduction), CX_INTO(&wanted)));
  CHECK_RUN(s, cx_pipe(reduction, CX_INTO(&found)));
  CHECK_EQ(found, wanted);
}

TEST_ON(every_unrolling_takes_each_iteration_once, ON_CUDA_STREAM) {
  static const int64_t sizes[] = {0, 1, 256, 257, 511, 512, 513, 769, 1025, 5000011};
  cx_scheduler *cpu = test_open("threads");
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    check_as_on_the_cpu(s, cpu, CX_REDUCE(light, cx_range1(sizes[k])));
    check_as_on_the_cpu(s, cpu, CX_REDUCE(middling, cx_range1(sizes[k])));
    check_as_on_the_cpu(s, cpu, CX_REDUCE(heavy, cx_range1(sizes[k])));
  }
}
