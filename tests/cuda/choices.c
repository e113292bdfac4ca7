/* The cost model and what it explains, for the H100 that the fake driver describes. */
#include "support.h"

#include "backend/cuda/driver.h"
#include "backend/gpu/choose.h"
#include "backend/gpu/tuning.h"

#include <stdlib.h>

static cx_scheduler *open_fake(const char *spec) {
  use_fake_driver();
  return test_open(spec);
}

TEST_WITH(team_grows_with_the_loop, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  CHECK_CONTAINS(explanation(s, relaxation(new_arrays(s, 1024), 9)), "persistent kernel, in one block of 1024");
  CHECK_CONTAINS(explanation(s, relaxation(new_arrays(s, 8192), 9)), "persistent kernel, in a cluster of 16");
  CHECK_CONTAINS(explanation(s, relaxation(new_arrays(s, 16384), 9)), "persistent kernel, in a grid of 64");
  CHECK_CONTAINS(explanation(s, sweeps(new_arrays(s, 16384), 9)), "persistent kernel, in a cluster of 16");
  CHECK_CONTAINS(explanation(s, relaxation(new_arrays(s, 1 << 20), 9)), "persistent kernel, in a grid of");
}

TEST_WITH(graph_takes_long_light_steps_and_many_plain_sweeps, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  CHECK_CONTAINS(explanation(s, relaxation(new_arrays(s, 1 << 22), 9)), "one graph");
  CHECK_CONTAINS(explanation(s, sweeps(new_arrays(s, 16384), 1000)), "unrolled");
  CHECK_CONTAINS(explanation(s, sweeps(new_arrays(s, 16384), 10)), "persistent kernel");
}

TEST_WITH(unrolled_graph_has_a_bounded_size, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda,mode=graph");
  const arrays a = new_arrays(s, 1000);
  CHECK_CONTAINS(explanation(s, sweeps(a, 11)), "unrolled by 10 rounds");
  CHECK_CONTAINS(explanation(s, sweeps(a, INT64_MAX)), "unrolled by 64 rounds");
}

TEST_WITH(watchdog_turns_a_persistent_kernel_into_a_graph, OWN_PROCESS) {
  setenv("FAKE_GPU_HAS_WATCHDOG", "1", 1);
  cx_scheduler *s = open_fake("cuda,mode=persistent");
  CHECK_CONTAINS(explanation(s, relaxation(new_arrays(s, 1024), 9)), "conditional nodes, because the display's");
}

TEST_WITH(gpu_without_clusters_takes_a_grid, OWN_PROCESS) {
  setenv("FAKE_GPU_ARCHITECTURE", "80", 1);
  cx_scheduler *s = open_fake("cuda");
  CHECK_CONTAINS(explanation(s, relaxation(new_arrays(s, 8192), 9)), "persistent kernel, in a grid of");
}

TEST(method_is_one_that_the_device_has) {
  const segment seg = {.scheduler = test_open("serial")};
  const survey loop = {.has_loop = true}, branch = {.has_branch = true}, plain = {0};
  gpu_traits traits = {0};
  CHECK_EQ(choose_method(&seg, &plain, &traits).method, BY_STREAM);
  CHECK_EQ(choose_method(&seg, &branch, &traits).method, BY_HOST);
  CHECK_EQ(choose_method(&seg, &loop, &traits).method, BY_HOST);
  traits.has_graphs = true;
  CHECK_EQ(choose_method(&seg, &loop, &traits).method, BY_GRAPH);
  traits.has_persistent_kernels = true;
  CHECK_EQ(choose_method(&seg, &loop, &traits).method, BY_PERSISTENT_KERNEL);
}

TEST_WITH(loop_in_a_race_leaves_room_for_its_rival, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  cx_sender *race = cx_when_any(relaxation(new_arrays(s, 1 << 20), 9), cx_delay(1));
  CHECK_CONTAINS(explanation(s, race), "would hold up the work beside it");
}

TEST_WITH(other_sizes_scalars_and_pointers_compile_nothing, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  use_empty_cache();
  explanation(s, sweeps(new_arrays(s, 100), 2));
  const uint64_t compiles = cx_scheduler_count(s, CX_COUNT_COMPILES);
  CHECK_LT(0, compiles);
  for (int64_t n = 3; n < 1 << 23; n *= 7) explanation(s, sweeps(new_arrays(s, n), n));
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_COMPILES), compiles);
}

static cx_sender *long_loop(cx_scheduler *s, int64_t n) {
  const arrays a = new_arrays(s, n);
  cx_sender *steps = relaxation(a, 9);
  for (int k = 0; k < MAX_NODES_BUILT_AHEAD; ++k) steps = cx_pipe(steps, device_emit(k));
  return steps;
}

static uint64_t compiles_to_explain(cx_scheduler *s, cx_sender *work, const char *way) {
  const uint64_t before = cx_scheduler_count(s, CX_COUNT_COMPILES);
  CHECK_CONTAINS(explanation(s, work), way);
  return cx_scheduler_count(s, CX_COUNT_COMPILES) - before;
}

TEST_WITH(long_segment_is_compiled_only_in_the_form_that_it_takes, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  use_empty_cache();
  CHECK_LT(0, compiles_to_explain(s, long_loop(s, 1 << 22), "one graph"));
  CHECK_EQ(compiles_to_explain(s, long_loop(s, 1024), "in one block"), 1);
  CHECK_EQ(compiles_to_explain(s, long_loop(s, 1 << 20), "in a grid"), 1);
  CHECK_EQ(compiles_to_explain(s, long_loop(s, 1 << 19), "in a grid"), 0);
}

static CUresult answer_small_cluster(int *blocks, CUfunction function, const CUlaunchConfig *config) {
  (void)function, (void)config;
  *blocks = 2;
  return CUDA_SUCCESS;
}

TEST_WITH(long_segment_moves_on_from_teams_that_its_kernel_does_not_suit, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  cu.OccupancyMaxPotentialClusterSize = answer_small_cluster;
  make_kernels_spill();
  CHECK_CONTAINS(explanation(s, long_loop(s, 8192)), "short of registers");
}

TEST_WITH(missing_device_is_unavailable, OWN_PROCESS) {
  use_fake_driver();
  cx_error err;
  CHECK(!cx_scheduler_open("cuda,device=3", &err));
  CHECK_STATUS(err.code, CX_ERR_UNAVAILABLE, &err);
  CHECK_CONTAINS(err.message, "no device 3");
}

CX_FOR_KERNEL(tint, (y, x), ((int, n), (const float, u, [n][n]), (float, v, [n][n])), {
  if (x == y) return;
  v[y][x] = u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1];
})

CX_REDUCE_KERNEL(largest, (y, x), ((int, n), (const float, v, [n][n])), (float, most, CX_MAX),
                 { most = v[y][x] > most ? v[y][x] : most; })

static cx_sender *tinting(cx_scheduler *s, int n, bool reduces) {
  float *u = cx_alloc(s, sizeof *u * n * n), *v = cx_alloc(s, sizeof *v * n * n);
  const cx_range inner = cx_slice2(1, n - 1, 1, n - 1);
  cx_sender *there = CX_FOR(tint, inner, .n = n, .u = u, .v = v);
  if (reduces) there = cx_pipe(there, CX_REDUCE(largest, inner, .n = n, .v = v));
  return cx_pipe(there, CX_FOR(tint, inner, .n = n, .u = v, .v = u));
}

TEST_WITH(stencil_loop_is_tiled_where_that_pays, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  CHECK_CONTAINS(explanation(s, cx_repeat_n(100, tinting(s, 2048, false))), "in overlapped tiles of 64 x 64");
  CHECK(!strstr(explanation(s, cx_repeat_n(100, tinting(s, 32, false))), "tiled"));
  CHECK_CONTAINS(explanation(s, cx_repeat_n(100, tinting(s, 2048, true))), "not tiled: largest is a reduction");
  CHECK(!strstr(explanation(test_open("cuda,tile=off"), cx_repeat_n(100, tinting(s, 2048, false))), "tiled"));
}

static CUresult refuse_large_blocks(CUdeviceptr *address, size_t bytes) {
  *address = bytes < 1 << 20 ? (CUdeviceptr)aligned_alloc(256, bytes) : 0;
  return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

TEST_WITH(loop_runs_untiled_without_memory_for_a_second_copy, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  cx_sender *loop = cx_repeat_n(100, tinting(s, 2048, false));
  cu.MemAlloc = refuse_large_blocks;
  CHECK_CONTAINS(explanation(s, loop), "not tiled: there is no memory for a second copy");
}

TEST_WITH(stencils_beside_a_reduction_take_a_graph, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda");
  CHECK_CONTAINS(explanation(s, cx_repeat_n(100, tinting(s, 512, true))), "its stencils run quicker in launches");
}

static int conditions;
static driver uncounted;

static CUresult count_condition(CUgraphConditionalHandle *handle, CUgraph graph, CUcontext context, unsigned value,
                                unsigned flags) {
  ++conditions;
  return uncounted.GraphConditionalHandleCreate(handle, graph, context, value, flags);
}

static int conditions_of_nest(cx_scheduler *s, int64_t inner_rounds) {
  conditions = 0;
  explanation(s, cx_repeat_n(2, cx_repeat_n(inner_rounds, tinting(s, 32, false))));
  return conditions;
}

TEST_WITH(only_a_brief_inner_loop_is_unrolled_whole, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda,mode=graph");
  uncounted = cu;
  cu.GraphConditionalHandleCreate = count_condition;
  CHECK_EQ(conditions_of_nest(s, 3), 1);
  CHECK_EQ(conditions_of_nest(s, 300), 3);
}

static cx_sender *nest(cx_scheduler *s, int n, int inner_loops, int64_t inner_rounds, bool reduces) {
  cx_sender *round = tinting(s, n, true);
  for (int k = 0; k < inner_loops; ++k) round = cx_pipe(round, cx_repeat_n(inner_rounds, tinting(s, n, reduces)));
  return cx_repeat_n(100, round);
}

TEST_WITH(many_steps_with_few_reductions_take_a_graph_in_place_of_a_grid, OWN_PROCESS) {
  cx_scheduler *s = open_fake("cuda,tile=off");
  CHECK_CONTAINS(explanation(s, nest(s, 200, 2, 8, false)), "because its rounds have many steps and few reductions");
  CHECK_CONTAINS(explanation(s, nest(s, 64, 2, 8, false)), "in a cluster");
  CHECK_CONTAINS(explanation(s, nest(s, 200, 2, 2, false)), "in a grid");
  CHECK_CONTAINS(explanation(s, nest(s, 200, 2, 300, false)), "in a grid");
  CHECK_CONTAINS(explanation(s, nest(s, 200, 3, 5, true)), "in a grid");
}
