/* A kept plan gives the driver what a fresh one would. */
#include "support.h"

#include "backend/cuda/prepare.h"
#include "backend/stand_ins.h"
#include "run/fiber/fiber.h"
#include "run/reuse/kept_plans.h"

static const plan_context once = {.scheduler = &unnamed_scheduler,
                                  .incoming = &no_values,
                                  .runs_once = true,
                                  .drops_values = true,
                                  .is_operation = true};

static bool is_the_plans_own(const planned_segment *s, uintptr_t word) {
  const launch_plan *launches = &((const prepared *)s->segment.prepared)->plan;
  return word - (uintptr_t)s->segment.slots < s->segment.slot_bytes || word - (uintptr_t)s->pinned < s->pinned_bytes ||
         word - (uintptr_t)launches->scratch <= launches->scratch_bytes;
}

static void check_same_launch(const planned_segment *kept, const launch *a, const launch *b) {
  CHECK(a->kernel == b->kernel && a->blocks == b->blocks && a->threads == b->threads);
  CHECK(a->block_memory_bytes == b->block_memory_bytes && a->param_bytes == b->param_bytes);
  CHECK_EQ(a->unchanged.count, b->unchanged.count);
  for (int k = 0; k < a->unchanged.count; ++k) CHECK(a->unchanged.pointers[k] == b->unchanged.pointers[k]);
  for (size_t at = 0; at < a->param_bytes; at += sizeof(uintptr_t)) {
    const bool is_handle = launch_steers(a) && at - a->steering_offset < offsetof(gpu_steering, loop);
    const uintptr_t word = (uintptr_t)pointer_in(a->params, at);
    if (!is_handle && !is_the_plans_own(kept, word)) CHECK_EQ(word, (uintptr_t)pointer_in(b->params, at));
  }
}

static void check_same_plan(const frame *kept, const frame *fresh) {
  const planned_segment *a = kept->plan.segments, *b = fresh->plan.segments;
  for (; a && b; a = a->next, b = b->next) {
    const launch *of_a = ((const prepared *)a->segment.prepared)->plan.lowering.launches;
    const launch *of_b = ((const prepared *)b->segment.prepared)->plan.lowering.launches;
    for (; of_a && of_b; of_a = of_a->next, of_b = of_b->next) check_same_launch(a, of_a, of_b);
    CHECK(!of_a && !of_b);
  }
  CHECK(!a && !b);
}

CX_FOR_KERNEL(blur, (row, col),
              ((int64_t *, to), (const int64_t *, from), (int64_t, cols), (float, weight), (float, bias)), {
                to[row * cols + col] =
                    (int64_t)(bias + weight * (float)(from[(row - 1) * cols + col] + from[(row + 1) * cols + col]));
              })
CX_REDUCE_KERNEL(by_parity, (i), ((const int64_t *, x), (int64_t, m)), (int64_t, sums, CX_SUM, [m]),
                 { sums[i % m] += x[i]; })

static cx_sender *bricks_and_arrays(arrays a) {
  const int64_t cols = a.n < 1000 ? 2 : 100;
  return cx_pipe(CX_FOR(blur, cx_slice2(1, a.n / cols - 1, 0, cols), .to = a.x, .from = a.y, .cols = cols, .bias = 2,
                        .weight = (float)((uintptr_t)a.x % 1000)),
                 CX_REDUCE(by_parity, cx_range1(a.n), .x = a.x, .m = 2, .sums = a.y));
}

bool check_if_kept(cx_scheduler *s, cx_sender *pipeline) {
  cx_error err;
  cx_sender *work = cx_starts_on(s, pipeline);
  kept_plan *kept = kept_plan_take(work, &once);
  frame *fresh = frame_create(work, &once, &err);
  if (!fresh) FAIL("%s", err.message);
  if (kept) check_same_plan(kept_plan_frame(kept), fresh);
  if (kept) kept_plan_give_back(kept, false);
  frame_destroy(fresh);
  return kept != NULL;
}

static void check_kept_is_fresh(cx_scheduler *s, cx_sender *(*make)(arrays a), const arrays *places) {
  cx_scheduler *own = cx_scheduler_derive(s, NULL, NULL, NULL);
  for (int round = 0; round < 4; ++round) CHECK_EQ(check_if_kept(own, make(places[round % 3])), round > 0);
  cx_scheduler_close(own);
}

TEST_WITH(a_kept_plan_has_the_kernels_sizes_and_parameters_of_a_fresh_one, OWN_PROCESS) {
  use_fake_driver();
  static const char *const specs[] = {"cuda", "cuda,mode=graph"};
  static const int64_t sizes[] = {1000, 700001};
  for (size_t k = 0; k < COUNT_OF(specs) * COUNT_OF(sizes); ++k) {
    cx_scheduler *s = test_open(specs[k / 2]);
    const arrays places[] = {new_arrays(s, sizes[k % 2]), new_arrays(s, sizes[k % 2]), new_arrays(s, sizes[k % 2])};
    for (const test_shape *form = shapes; form < shapes + shape_count; ++form)
      check_kept_is_fresh(s, form->make, places);
    check_kept_is_fresh(s, bricks_and_arrays, places);
  }
}

static int updates;
static CUresult update_result;
static const void *updated_with;

static CUresult note_update(CUgraphExec graph, CUgraphNode updated, CUgraphNodeParams *params) {
  (void)graph, (void)updated;
  ++updates;
  updated_with = pointer_in(params->kernel.kernelParams[0], sizeof(gpu_header) + sizeof(cx_range));
  return update_result;
}

TEST_WITH(a_kept_graph_has_only_its_changed_nodes_updated_and_is_built_anew_if_that_fails, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=graph,fuse=off");
  const arrays a = new_arrays(s, 1000), b = new_arrays(s, 1000);
  cu.GraphExecNodeSetParams = note_update;
  for (int round = 0; round < 3; ++round) CHECK_RUN(s, cx_pipe(fill(a.x, a.n, 1), fill(a.y, a.n, 2)));
  const uint64_t graphs = cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT);
  CHECK_EQ(updates, 0);
  CHECK_RUN(s, cx_pipe(fill(a.x, a.n, 1), fill(b.y, a.n, 2)));
  CHECK(updates == 1 && updated_with == b.y);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT), graphs);
  update_result = CUDA_ERROR_INVALID_VALUE;
  CHECK_RUN(s, cx_pipe(fill(b.x, a.n, 1), fill(b.y, a.n, 2)));
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT), graphs + 1);
}

static unsigned updated_blocks;

static CUresult note_blocks(CUgraphExec graph, CUgraphNode updated, CUgraphNodeParams *params) {
  (void)graph, (void)updated;
  updated_blocks = params->kernel.gridDimX;
  return CUDA_SUCCESS;
}

TEST_WITH(a_kept_graph_is_given_the_blocks_of_a_new_size, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=graph");
  int64_t *x = device_array(s, 40 * LAUNCH_THREADS);
  cu.GraphExecNodeSetParams = note_blocks;
  const uint64_t graphs = cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT);
  for (int blocks = 33; blocks <= 40; ++blocks) {
    CHECK_RUN(s, fill(x, (int64_t)blocks * LAUNCH_THREADS, 1));
    if (blocks > 34) CHECK_EQ(updated_blocks, blocks);
  }
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT), graphs + 2);
}

enum { COPIED_ELEMENTS = 1 << 15 }; /* too many for the copy kernel */

/* Memory of the program's own, which goes back to the driver when it is freed. */
static int64_t *allocate_directly(cx_scheduler *s) {
  CUdeviceptr p = 0;
  CHECK_EQ(gpu_enter(gpu_of(s)), CUDA_SUCCESS);
  CHECK_EQ(cu.MemAlloc(&p, sizeof(int64_t[COPIED_ELEMENTS])), CUDA_SUCCESS);
  gpu_leave();
  return (int64_t *)p;
}

static void free_directly(cx_scheduler *s, int64_t *p) {
  CHECK_EQ(gpu_enter(gpu_of(s)), CUDA_SUCCESS);
  CHECK_EQ(cu.MemFree((CUdeviceptr)p), CUDA_SUCCESS);
  gpu_leave();
}

/* Returns how many graphs were built for it. */
static uint64_t copy_through(cx_scheduler *s, int64_t *through, int64_t *to, int64_t each, int64_t *sum) {
  const uint64_t graphs = cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT);
  CHECK_RUN(s, cx_pipe(fill(through, COPIED_ELEMENTS, each), cx_copy(to, through, sizeof(int64_t[COPIED_ELEMENTS])),
                       sum_of(to, COPIED_ELEMENTS), CX_INTO(sum)));
  return cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT) - graphs;
}

TEST_WITH(a_kept_graph_is_built_anew_once_memory_that_it_has_copied_is_freed, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=graph");
  int64_t *to = device_array(s, COPIED_ELEMENTS), *sum = pinned_array(s, 1);
  int64_t *first = allocate_directly(s), *second = allocate_directly(s);
  for (int round = 0; round < 2; ++round) copy_through(s, first, to, 1, sum);
  CHECK_EQ(copy_through(s, second, to, 1, sum), 0);
  free_directly(s, first);
  CHECK_EQ(copy_through(s, second, to, 1, sum), 1);
  first = allocate_directly(s);
  CHECK_EQ(copy_through(s, first, to, 1, sum), 0);
  free_directly(s, first);
  first = allocate_directly(s);
  CHECK_EQ(copy_through(s, first, to, 1, sum), 1);
  free_directly(s, first);
  free_directly(s, second);
}

TEST_ON(a_kept_graph_copies_memory_that_is_allocated_anew_for_each_run, ON_CUDA_GRAPH) {
  int64_t *to = device_array(s, COPIED_ELEMENTS), *sum = pinned_array(s, 1);
  for (int round = 0; round < 5; ++round) {
    int64_t *through = allocate_directly(s);
    copy_through(s, through, to, round, sum);
    CHECK_EQ(*sum, round * COPIED_ELEMENTS);
    free_directly(s, through);
  }
}

static int64_t checksum(cx_scheduler *s, const test_shape *form, arrays a) {
  _Alignas(STAND_IN_ALIGNMENT) int64_t sum = 0;
  CHECK_RUN(s, cx_pipe(form->make(a), CX_INTO(&sum)));
  return sum;
}

/* The arrays of the run before are overwritten, so a node that still had them would show. */
TEST_ON(kept_plans_of_every_shape_work_on_their_new_arrays_alone, ON_CUDA) {
  cx_scheduler *cpu = test_open("threads,fuse=off");
  static const int64_t sizes[] = {1000, 100001};
  for (size_t size = 0; size < COUNT_OF(sizes); ++size) {
    const int64_t n = sizes[size];
    const arrays here = new_arrays(cpu, n), places[] = {new_arrays(s, n), new_arrays(s, n)};
    for (const test_shape *form = shapes; form < shapes + shape_count; ++form) {
      cx_scheduler *own = cx_scheduler_derive(s, NULL, NULL, NULL);
      const int64_t wanted = checksum(cpu, form, here);
      for (int round = 0; round < 4; ++round) {
        const arrays other = places[1 - round % 2];
        int64_t left = 0;
        CHECK_RUN(s, cx_pipe(fill(other.x, n, 3), fill(other.y, n, 3)));
        if (checksum(own, form, places[round % 2]) != wanted)
          FAIL("%s of %ld is wrong in run %d", form->name, n, round);
        CHECK_RUN(s, cx_pipe(add_to(other.y, n, -3), sum_of(other.y, n), add_incoming(other.x, n), sum_of(other.x, n),
                             CX_INTO(&left)));
        CHECK_EQ(left, 3 * n);
      }
      CHECK_EQ(kept_plan_hits(own), 2);
      cx_scheduler_close(own);
    }
  }
}
