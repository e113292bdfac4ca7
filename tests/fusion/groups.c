/* Which kernels of a segment are fused, given their ranges and arguments. The segments are built by hand and never run.
 */
#include "backend/backend.h"
#include "backend/memory.h"
#include "harness/internal.h"
#include "segment/fuse.h"

#include <stdlib.h>
#include <string.h>

CX_SHARED(
    typedef struct { double alpha, beta; } scalars; typedef struct { double re, im; } number;
    typedef struct { double taps[120]; } filter;)

CX_FOR_KERNEL(assign, (i), ((double *, to), (const double *, from)), { to[i] = from[i]; })
CX_FOR_KERNEL(narrow, (i), ((float *, to)), { to[i] = 0; })
CX_FOR_KERNEL(axpy, (i), ((double *, y), (const double *, a), (const double *, x)), { y[i] += *a * x[i]; })
CX_FOR_KERNEL(scale, (i), ((double *, y), (const scalars *, s)), { y[i] *= s->alpha; })
CX_FOR_KERNEL(shift, (i), ((double *, to), (const double *, from)), { to[i] = from ? from[i + 1] : 0; })
CX_FOR_KERNEL(gather, (i), ((double *, to), (const double *, from)), { to[i] = from[i ^ 1]; })
CX_FOR_KERNEL(product, (i), ((const int *, rows), (const int *, columns), (const double *, p), (double *, q)), {
  double sum = 0;
  for (int k = rows[i]; k < rows[i + 1]; ++k) sum += p[columns[k]];
  q[i] = sum;
})
CX_FOR_KERNEL(conjugate, (i), ((number *, z)), { z[i].im = -z[i].im; })
CX_FOR_KERNEL(real_part, (i), ((double *, to), (number const *restrict, z)), { to[i] = z[i].re; })
CX_FOR_KERNEL(halve, (i), ((scalars *, z)), { z[i].alpha /= 2; })
CX_FOR_KERNEL(sneak, (i), ((const double *, x)), { ((double *)(uintptr_t)x)[i] = 0; })
CX_FOR_KERNEL(report, (i), ((const double *, x)), { printf("%g\n", x[i]); })
CX_FOR_KERNEL(bulky, (i), ((double *, to), (filter, f)), { to[i] = sizeof f; })
CX_FOR_KERNEL(fill_grid, (row, col), ((double *, to)), { to[row * 10 + col] = 0; })
CX_REDUCE_KERNEL(dot, (i), ((const double *, u), (const double *, v)), (double, sum, CX_SUM), { sum += u[i] * v[i]; })
CX_THEN_KERNEL(finish, ((double *const *, anything)), { **anything = 0; })

enum { N = 100, SLOTS = 40 };

static arena memory;
static double slots[SLOTS];
static size_t slots_taken;
static cx_scheduler *scheduler;

static void free_memory(void *a) { arena_free(a); }

static void *take(size_t bytes) {
  if (!memory.chunks) test_defer(free_memory, &memory);
  void *p = arena_alloc_zero(&memory, bytes);
  CHECK(p);
  return p;
}

/* Room for 4 N doubles, from cx_alloc. */
static void *array(void) {
  if (!scheduler) scheduler = test_open("serial");
  void *p = cx_alloc(scheduler, 4 * N * sizeof(double));
  CHECK(p);
  test_defer(cx_free, p);
  return p;
}

/* The same, but unknown to the library. */
static void *foreign_array(void) { return take(4 * N * sizeof(double)); }

static double *slot(void) { return &slots[slots_taken++]; }

static node *launch(const kernel_info *kernel, const void *args) {
  node *n = take(sizeof *n);
  n->kernel = (kernel_node){.kernel = kernel, .args = memcpy(take(kernel->args_size), args, kernel->args_size)};
  n->kernel.results = take(sizeof(void *));
  if (kernel->kind == CX_KIND_REDUCE_) n->kernel.results[0] = slot();
  for (unsigned k = 0; kernel->params[k].name; ++k)
    if (kernel->params[k].is_pointer &&
        (uintptr_t)field_pointer(&kernel->params[k], args) - (uintptr_t)slots < sizeof slots)
      n->kernel.inputs |= UINT64_C(1) << k;
  return n;
}

static node *chain(node *const *nodes) {
  for (node *const *n = nodes; *n; ++n) (*n)->next = n[1];
  return nodes[0];
}

static node *fork_of(node *const *branches, size_t count) {
  node *n = take(sizeof *n);
  n->kind = NODE_FORK;
  n->fork = (fork_node){.branches = memcpy(take(count * sizeof *branches), branches, count * sizeof *branches),
                        .count = count};
  return n;
}

#define OVER(range, name, ...) launch(KERNEL(name), &(struct cx_args_##name){range, __VA_ARGS__})
#define K(name, ...) OVER(cx_range1(N), name, __VA_ARGS__)
#define FINISH() OVER({.rank_ = 0}, finish, NULL)
#define LIST(...) chain((node *[]){__VA_ARGS__, NULL})
#define FORK(...) fork_of((node *[]){__VA_ARGS__}, sizeof((node *[]){__VA_ARGS__}) / sizeof(node *))

static void print_list(FILE *out, const node *list) {
  for (const node *n = list; n; n = n->next) {
    if (n != list) fputs(n->kind == NODE_KERNEL && n->kernel.fused ? "+" : " ", out);
    if (n->kind == NODE_KERNEL) fputs(n->kernel.kernel->name, out);
    else if (n->kind != NODE_FORK) fputs("other", out);
    for (size_t b = 0; n->kind == NODE_FORK && b < n->fork.count; ++b) {
      fputs("(", out);
      print_list(out, n->fork.branches[b]);
      fputs(")", out);
    }
  }
}

/* Such as "a+b c (d)(e)": a group, a kernel by itself, and a fork. */
static const char *shape(const node *list) {
  enum { BYTES = 400 };
  char *text = take(BYTES);
  FILE *out = fmemopen(text, BYTES, "w");
  CHECK(out);
  print_list(out, list);
  fclose(out);
  return text;
}

static node *fuse(node *list) {
  if (!scheduler) scheduler = test_open("serial");
  segment seg = {.scheduler = scheduler,
                 .find_allocation = memory_find_allocation,
                 .first = list,
                 .slots = (char *)slots,
                 .slot_bytes = sizeof slots};
  fuse_segment(&seg, &memory);
  return seg.first;
}

static const char *barrier(node *first, node *second) {
  fuse(LIST(first, second));
  CHECK(!first->kernel.fused && !first->kernel.barrier_reason);
  CHECK_EQ(second->kernel.fused, !second->kernel.barrier_reason);
  return second->kernel.fused ? "none" : second->kernel.barrier_reason;
}

#define CHECK_SHAPE(list, wanted) CHECK_STR(shape(fuse(list)), wanted)
#define CHECK_FUSED(first, second) CHECK_STR(barrier(first, second), "none")
#define CHECK_BARRIER(first, second, reason) CHECK_CONTAINS(barrier(first, second), reason)

TEST(an_iteration_of_conjugate_gradients_is_three_groups) {
  double *p = array(), *q = array(), *x = array(), *r = array(), *z = array();
  const double *alpha = slot(), *beta = slot();
  CHECK_SHAPE(LIST(K(product, array(), array(), p, q), K(dot, p, q), FINISH(), K(axpy, x, alpha, p),
                   K(axpy, r, alpha, q), K(assign, z, r), K(scale, z, array()), K(dot, r, z), K(dot, r, r), FINISH(),
                   FINISH(), K(axpy, p, beta, z)),
              "product+dot+finish axpy+axpy+assign+scale+dot+dot+finish+finish axpy");
}

TEST(own_elements_fuse_in_any_memory) {
  double *a = foreign_array(), *b = foreign_array();
  CHECK_FUSED(K(assign, a, b), K(assign, b, a));
  CHECK_FUSED(K(assign, a, b), K(axpy, a + N, &b[N], a));
  CHECK_FUSED(OVER(cx_slice(N, 2 * N), assign, a, b), OVER(cx_slice(N, 2 * N), dot, a - N, a));
}

TEST(arrays_that_overlap_at_an_offset_keep_their_barrier) {
  double *a = array(), *b = array(), *c = array();
  CHECK_BARRIER(K(assign, a, b), K(assign, c, a + 1), "`to` of assign overlaps argument `from` of assign at another");
  CHECK_BARRIER(K(assign, a, b), K(assign, c, a + N - 1), "overlaps");
  CHECK_BARRIER(K(assign, a, b + N - 1), K(assign, b, c), "overlaps");
  CHECK_BARRIER(K(assign, a, b), K(assign, a + 1, c), "overlaps");
  CHECK_BARRIER(OVER(cx_slice(-N, 0), assign, a + N, b + N), OVER(cx_slice(-N, 0), dot, a + N + 1, c + N), "overlaps");
  CHECK_FUSED(K(assign, a, b), K(assign, c, b + 1));
}

TEST(another_element_size_keeps_the_barrier) {
  double *a = array();
  CHECK_BARRIER(K(narrow, (float *)a), K(dot, a, a), "element size");
  CHECK_BARRIER(K(conjugate, (number *)a), K(dot, a, a), "element size");
  CHECK_FUSED(K(conjugate, (number *)a), K(halve, (scalars *)a));
  CHECK_FUSED(K(conjugate, (number *)a), K(real_part, array(), (number *)a));
}

TEST(a_neighbour_of_a_written_element_keeps_the_barrier) {
  double *a = array(), *b = array(), *c = array();
  CHECK_BARRIER(K(assign, a, b), K(shift, c, a), "`from` of shift is used at other elements");
  CHECK_BARRIER(K(shift, c, a), K(assign, a, b), "`from` of shift is used at other elements");
  CHECK_BARRIER(K(assign, a + N, b), K(shift, c, a), "`from` of shift");
  CHECK_FUSED(K(assign, a + N + 1, b), K(shift, c, a));
  CHECK_FUSED(K(assign, a, b), K(shift, c, a + N - 1));
  CHECK_BARRIER(K(assign, a, b), K(gather, c, a + 3 * N), "`from` of gather");
  CHECK_FUSED(K(assign, a, b), K(shift, c, b));
  CHECK_FUSED(K(assign, a, b), K(shift, c, NULL));
}

TEST(a_kernel_is_checked_against_its_whole_group) {
  double *a = array(), *b = array(), *c = array();
  CHECK_SHAPE(LIST(K(assign, a, b), K(dot, b, b), K(shift, c, a), K(dot, a, c)), "assign+dot shift+dot");
}

TEST(a_scalar_that_the_group_writes_keeps_the_barrier) {
  double *a = array(), *b = array(), *c = array();
  CHECK_BARRIER(K(assign, a, b), K(axpy, c, a, b), "`a` of axpy");
  CHECK_BARRIER(K(assign, a, b), K(axpy, c, &a[N - 1], b), "`a` of axpy");
  CHECK_BARRIER(K(assign, a, b), K(scale, c, (scalars *)&a[N - 1]), "`s` of scale");
  CHECK_FUSED(K(assign, a, b), K(scale, c, (scalars *)&a[N]));
  CHECK_FUSED(K(assign, a, b), K(axpy, c, &a[N], b));
}

TEST(unknown_bounds_keep_the_barrier) {
  double *a = array(), *b = array(), *c = array();
  CHECK_BARRIER(K(assign, a, b), K(gather, c, foreign_array()), "`from` of gather is not from cx_alloc");
  CHECK_BARRIER(K(gather, c, foreign_array()), K(assign, a, b), "`from` of gather is not from cx_alloc");
  CHECK_FUSED(K(assign, a, b), K(shift, c, foreign_array()));
  double *d = foreign_array();
  CHECK_BARRIER(OVER(cx_range1(INT64_MAX), assign, d, d), OVER(cx_range1(INT64_MAX), dot, d + 1, d + 1), "may overlap");
}

TEST(a_pointer_past_the_end_still_reaches_its_array) {
  double *a = array(), *b = array();
  CHECK_BARRIER(K(assign, a, b), K(gather, b, a + 4 * N), "`from` of gather");
}

/* A back end that packs its blocks, as a GPU's driver does. */
enum { BLOCK_BYTES = 2 * N * sizeof(double) };
static double blocks[4][2 * N];

static void *take_block(cx_scheduler *s, size_t bytes, memory_use use) {
  static size_t taken;
  (void)s, (void)use;
  CHECK(bytes <= BLOCK_BYTES && taken < 4);
  return blocks[taken++];
}

static void keep_block(cx_scheduler *s, void *p, size_t bytes, memory_use use) {
  (void)s, (void)p, (void)bytes, (void)use;
}

static bool find_block(const cx_scheduler *s, const void *p, uintptr_t *begin, uintptr_t *end) {
  const uintptr_t offset = (uintptr_t)p - (uintptr_t)blocks;
  (void)s;
  *begin = (uintptr_t)p - offset % BLOCK_BYTES;
  *end = *begin + BLOCK_BYTES;
  return offset < sizeof blocks;
}

TEST(the_start_of_an_allocation_may_be_the_end_of_the_one_before) {
  static backend packing = {.alloc = take_block, .free = keep_block, .find_allocation = find_block};
  static cx_scheduler packer = {.backend = &packing, .refs = 1};
  scheduler = &packer;
  double *padded = cx_alloc(scheduler, N * sizeof(double));
  test_defer(cx_free, padded);
  double *full = blocks[1], *next = blocks[2], *last = blocks[3];
  CHECK_BARRIER(K(assign, full, last), K(gather, last, next), "`from` of gather");
  CHECK_FUSED(K(assign, padded, last), K(gather, last, full));
  /* A body may skip the neighbour that lies beyond its array, so that place does not count. */
  CHECK_FUSED(K(assign, next, last), K(shift, last, full + N));
}

TEST(a_result_is_not_read_in_its_own_group) {
  double *a = array(), *b = array();
  node *norm = K(dot, a, a);
  CHECK_BARRIER(norm, K(axpy, b, norm->kernel.results[0], a), "`a` of axpy is the result `sum` of dot");
  CHECK_BARRIER(norm, K(scale, b, norm->kernel.results[0]), "`s` of scale is the result `sum` of dot");
  CHECK_FUSED(norm, K(scale, b, (scalars *)slot()));
}

TEST(only_equal_ranges_fuse) {
  double *a = array();
  const int64_t limits[2] = {N, N};
  CHECK_BARRIER(K(dot, a, a), OVER(cx_range1(N - 1), dot, a, a), "range differs");
  CHECK_BARRIER(K(dot, a, a), OVER(cx_slice(1, N + 1), dot, a, a), "range differs");
  CHECK_BARRIER(K(dot, a, a), OVER(cx_range2(1, N), fill_grid, array()), "range differs");
  CHECK_BARRIER(K(dot, a, a), OVER(cx_range_at(limits, N), dot, a, a), "range differs");
  CHECK_BARRIER(OVER(cx_range_at(limits, N), dot, a, a), OVER(cx_range_at(limits + 1, N), dot, a, a), "range differs");
  CHECK_FUSED(OVER(cx_range_at(limits, N), dot, a, a), OVER(cx_range_at(limits, N), assign, a, array()));
}

TEST(a_limit_that_the_group_writes_keeps_the_barrier) {
  double *a = array(), *b = array();
  const cx_range in_array = cx_range_at((int64_t *)&a[N - 1], N);
  CHECK_BARRIER(OVER(in_array, assign, a, b), OVER(in_array, dot, b, b), "`to` of assign may change the limit");
  CHECK_BARRIER(OVER(in_array, dot, b, b), OVER(in_array, assign, a, b), "`to` of assign may change the limit");
  const cx_range in_next_slot = cx_range_at((int64_t *)&slots[slots_taken], N);
  node *count = OVER(in_next_slot, dot, a, a);
  CHECK_BARRIER(count, OVER(in_next_slot, assign, a, b), "`sum` of dot may change the limit");
}

TEST(grids_fuse_where_their_rows_stay_apart) {
  double *a = array();
  const cx_range grid = cx_range2(10, 10);
  CHECK_FUSED(OVER(grid, fill_grid, a), OVER(grid, fill_grid, array()));
  CHECK_FUSED(OVER(grid, fill_grid, a), OVER(grid, fill_grid, a));
  CHECK_BARRIER(OVER(grid, fill_grid, a), OVER(grid, fill_grid, a + 10), "overlaps");
  const cx_range too_wide = cx_range2(10, 11);
  CHECK_BARRIER(OVER(too_wide, fill_grid, a), OVER(too_wide, fill_grid, a), "other elements");
}

TEST(a_doubted_kernel_fuses_with_nothing) {
  double *a = array(), *b = array();
  CHECK_BARRIER(K(sneak, a), K(dot, b, b), "sneak follows a pointer that is not an argument");
  CHECK_BARRIER(K(dot, b, b), K(report, a), "report calls `");
  CHECK_SHAPE(LIST(K(dot, a, a), K(sneak, b), K(dot, a, a), K(dot, a, a)), "dot sneak dot+dot");
}

TEST(a_run_once_kernel_ends_a_group_with_a_reduction) {
  double *a = array(), *b = array();
  CHECK_SHAPE(LIST(K(dot, a, a), K(assign, a, b), FINISH(), FINISH(), K(dot, a, a)), "dot+assign+finish+finish dot");
  CHECK_SHAPE(LIST(K(assign, a, b), FINISH(), FINISH(), K(assign, a, b)), "assign finish+finish assign");
}

static size_t count_groups(const node *list) {
  size_t groups = 0;
  for (; list; list = list->next) groups += !list->kernel.fused;
  return groups;
}

TEST(groups_are_bounded) {
  double *a = array();
  node *list = NULL;
  int made = 0;
  for (node **link = &list; made < 16000; link = &(*link)->next, ++made) *link = K(assign, a, a);
  CHECK_EQ(count_groups(fuse(list)), 1000);
  const filter f = {{0}};
  CHECK_SHAPE(LIST(K(bulky, a, f), K(bulky, a, f), K(bulky, a, f)), "bulky+bulky bulky");
}

TEST(a_fork_whose_branches_fuse_becomes_a_list) {
  double *a = array(), *b = array(), *c = array();
  CHECK_SHAPE(LIST(FORK(K(assign, a, c), NULL, K(assign, b, c)), K(dot, a, b)), "assign+assign+dot");
  CHECK_SHAPE(LIST(K(scale, c, array()), FORK(K(dot, a, c), FORK(K(dot, b, c), K(dot, c, c)))), "scale+dot+dot+dot");
  CHECK_SHAPE(FORK(LIST(K(dot, a, a), FINISH()), LIST(K(assign, b, c), K(dot, b, b), FINISH())),
              "dot+assign+dot+finish+finish");
}

TEST(other_forks_stay) {
  double *a = array(), *b = array(), *c = array();
  CHECK_SHAPE(FORK(K(assign, a, c), OVER(cx_range1(1), assign, b, c)), "(assign)(assign)");
  CHECK_SHAPE(FORK(LIST(K(assign, a, c), K(dot, a, a)), K(sneak, b)), "(assign+dot)(sneak)");
  CHECK_SHAPE(FORK(LIST(FINISH(), K(dot, a, a)), K(dot, b, b)), "(finish dot)(dot)");
  CHECK_SHAPE(LIST(K(dot, a, a), FORK(NULL, NULL), K(dot, a, a)), "dot ()() dot");
}

TEST(groups_form_within_loops_and_branches_but_not_across_them) {
  double *a = array();
  node *lists[4];
  for (int k = 0; k < 4; ++k) lists[k] = FORK(K(dot, a, a), K(dot, a, a));
  node loop = {.kind = NODE_LOOP, .loop = {.head = lists[0], .tail = lists[1]}};
  node branch = {.kind = NODE_BRANCH, .branch = {.yes = lists[2], .no = lists[3]}};
  node copy = {.kind = NODE_COPY};
  CHECK_SHAPE(LIST(K(dot, a, a), &loop, K(dot, a, a), &branch, K(dot, a, a), &copy, K(dot, a, a)),
              "dot other dot other dot other dot");
  const node *fused[] = {loop.loop.head, loop.loop.tail, branch.branch.yes, branch.branch.no};
  for (int k = 0; k < 4; ++k) CHECK_STR(shape(fused[k]), "dot+dot");
}
