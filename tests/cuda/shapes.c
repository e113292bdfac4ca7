/* Every lowering gives the CPU's results, for every shape, at the sizes where the team changes. */
#include "support.h"

#include "segment/segment.h"

#define PRIME 1000003

CX_FOR_KERNEL(seed, (i), ((int64_t *, x), (int64_t *, y)), { x[i] = i % 97, y[i] = 1; })
CX_THEN_KERNEL(set_cell, ((int64_t *, cell), (int64_t, value)), { *cell = value; })

/* It reads what another block wrote, so a missing barrier shows. */
CX_FOR_KERNEL(mix, (i), ((int64_t *, to), (const int64_t *, from), (int64_t, n)),
              { to[i] = (3 * to[i] + from[n - 1 - i] + from[(i + n / 2) % n]) % PRIME; })
CX_FOR_KERNEL(spread, (row, col), ((int64_t *, to), (const int64_t *, from), (int64_t, cols)),
              { to[row * cols + col] = (from[(row - 1) * cols + col] + 2 * from[row * cols + col - 1]) % PRIME; })
CX_FOR_KERNEL(add_value, (i), ((int64_t *, x), (const int64_t *, value)), { x[i] = (x[i] + *value) % PRIME; })
CX_REDUCE_KERNEL(weigh, (i), ((const int64_t *, x)), (int64_t, sum, CX_SUM), { sum += x[i] * (i % 13 + 1); })
CX_REDUCE_KERNEL(extremes, (plane, row, col), ((const int64_t *, x), (int64_t, cols)),
                 ((int64_t, low, CX_MIN), (int16_t, high, CX_MAX), (bool, any, CX_SUM)), {
                   const int64_t v = x[((plane + 1) * 2 + row - 5) * cols + col] + col;
                   low = v < low ? v : low;
                   high = (int16_t)(v % 9973 > high ? v % 9973 : high);
                   any = any || v % 5 == 0;
                 })
CX_THEN_KERNEL(blend, ((const int64_t *, low), (const int16_t *, high), (const bool *, any), (int64_t *, out)),
               { *out = *low % PRIME + *high + *any; })
CX_THEN_KERNEL(count_down, ((int64_t *, cell), (bool *, more)), { *more = (*cell)-- > 0; })
CX_THEN_KERNEL(step_size, ((const int64_t *, sum), (int64_t *, cell), (int64_t *, step), (bool *, done)), {
  *step = *sum % 101;
  *done = --*cell == 0;
})
CX_THEN_KERNEL(is_odd, ((const int64_t *, value), (bool *, odd)), { *odd = *value % 2; })
CX_THEN_KERNEL(test_sum, ((const int64_t *, sum), (int64_t *, cell), (bool *, more)),
               { *more = *sum >= 0 && (*cell)-- > 0; })
CX_FOR_KERNEL(enqueue, (i), ((int64_t *, x), (int64_t *, length)), { x[i] += 1, cx_atomic_add(length, 1); })

static cx_sender *mixing(arrays a) {
  return cx_pipe(CX_FOR(mix, cx_range1(a.n), .to = a.x, .from = a.y, .n = a.n),
                 CX_FOR(mix, cx_range1(a.n), .to = a.y, .from = a.x, .n = a.n));
}

static cx_sender *adding(arrays a) { return CX_FOR(add_value, cx_range1(a.n), .x = a.x, .value = CX_IN(0, int64_t)); }
static cx_sender *weighing(arrays a) { return CX_REDUCE(weigh, cx_range1(a.n), .x = a.x); }
static cx_sender *setting(arrays a, int64_t value) { return CX_THEN(set_cell, .cell = a.cell, .value = value); }
static cx_sender *counting_down(arrays a) { return CX_THEN(count_down, .cell = a.cell, .more = CX_OUT(bool)); }

static cx_sender *framed(arrays a, cx_sender *middle) {
  return cx_pipe(CX_FOR(seed, cx_range1(a.n), .x = a.x, .y = a.y), middle, weighing(a));
}

cx_sender *sweeps(arrays a, int64_t rounds) { return framed(a, cx_repeat_n(rounds, mixing(a))); }

cx_sender *relaxation(arrays a, int64_t rounds) {
  cx_sender *size =
      CX_THEN(step_size, .sum = CX_IN(0, int64_t), .cell = a.cell, .step = CX_OUT(int64_t), .done = CX_OUT(bool));
  return framed(a, cx_pipe(setting(a, rounds), cx_repeat_until(cx_pipe(mixing(a), weighing(a), size, adding(a)))));
}

static cx_sender *no_loop(arrays a) { return framed(a, cx_pipe(mixing(a), weighing(a), adding(a))); }
static cx_sender *few_sweeps(arrays a) { return sweeps(a, 3); }
static cx_sender *many_sweeps(arrays a) { return sweeps(a, 151); }
static cx_sender *until(arrays a) { return relaxation(a, 20); }

static cx_sender *numbered_rounds(arrays a) {
  return framed(a, cx_repeat_n(70, cx_pipe(cx_iteration(), adding(a), mixing(a))));
}

static cx_sender *cheap_test(arrays a) {
  return framed(a, cx_pipe(setting(a, 9), cx_repeat_while(counting_down(a), cx_pipe(cx_iteration(), adding(a)))));
}

static cx_sender *reducing_test(arrays a) {
  cx_sender *test = CX_THEN(test_sum, .sum = CX_IN(0, int64_t), .cell = a.cell, .more = CX_OUT(bool));
  return framed(a, cx_pipe(setting(a, 7), cx_repeat_while(cx_pipe(weighing(a), test), mixing(a))));
}

static cx_sender *nested(arrays a) {
  cx_sender *odd = cx_pipe(weighing(a), CX_THEN(is_odd, .value = CX_IN(0, int64_t), .odd = CX_OUT(bool)));
  cx_sender *inner = cx_pipe(setting(a, 2), cx_repeat_while(counting_down(a), mixing(a)));
  cx_sender *other = cx_pipe(cx_repeat_n(6, mixing(a)), cx_just());
  return framed(a, cx_repeat_n(5, cx_pipe(odd, cx_if(inner, other), cx_iteration(), adding(a))));
}

static cx_sender *forks_and_copies(arrays a) {
  const int64_t cols = a.n / 6;
  cx_sender *look = cx_pipe(CX_REDUCE(extremes, cx_slice3(-1, 2, 5, 7, 0, cols), .x = a.y, .cols = cols),
                            CX_THEN(blend, .low = CX_IN(0, int64_t), .high = CX_IN(1, int16_t), .any = CX_IN(2, bool),
                                    .out = CX_OUT(int64_t)));
  cx_sender *shift = cx_copy((char *)a.y + 1, (char *)a.x + 1, (size_t)a.n * sizeof *a.x - 3);
  cx_sender *strided = cx_copy2d(a.y, 3 * sizeof *a.y, a.x + 1, 2 * sizeof *a.x, sizeof *a.x, a.n / 3);
  return framed(a, cx_repeat_n(5, cx_pipe(cx_when_all(look, weighing(a)), adding(a), CX_INTO(a.cell), shift, strided,
                                          mixing(a))));
}

static cx_sender *forked_loops(arrays a) {
  const arrays low = {a.n / 2, a.x, a.y, a.cell}, high = {a.n / 2, a.x + a.n / 2, a.y + a.n / 2, a.cell};
  return framed(a, cx_when_all(cx_repeat_n(9, mixing(low)), cx_repeat_n(4, mixing(high))));
}

static cx_sender *looped_dag(arrays a) {
  const arrays low = {a.n / 2, a.x, a.y, a.cell}, high = {a.n / 2, a.x + a.n / 2, a.y + a.n / 2, a.cell};
  cx_sender *const steps[] = {mixing(low), mixing(high), cx_pipe(weighing(low), CX_INTO(a.cell)), cx_pass(), mixing(a)};
  const cx_edge edges[] = {{0, 2}, {1, 3}, {2, 4}, {3, 4}};
  return framed(a, cx_repeat_n(9, cx_dag(steps, COUNT_OF(steps), edges, COUNT_OF(edges))));
}

static cx_sender *loops_in_a_row(arrays a) {
  cx_sender *last = cx_repeat_while(counting_down(a), mixing(a));
  return cx_pipe(relaxation(a, 1), adding(a), cx_repeat_n(40, mixing(a)), setting(a, 3), last, weighing(a));
}

/* As deep as one segment goes, with a step after each loop. */
static cx_sender *deep(arrays a) {
  cx_sender *work = mixing(a);
  for (int level = 0; level < MAX_SEGMENT_DEPTH; ++level)
    work = cx_repeat_n(1 + (level % 4 == 0), cx_pipe(work, cx_iteration(), adding(a)));
  return framed(a, work);
}

/* A block has a thread for each cell up to 1,024, and a larger grid needs another team. */
static cx_sender *stencil(arrays a) {
  const int64_t cols = a.n < 31 ? 2 : 31;
  const cx_range inner = cx_slice2(1, a.n / cols, 1, cols);
  return framed(a, cx_repeat_n(9, cx_pipe(CX_FOR(spread, inner, .to = a.y, .from = a.x, .cols = cols),
                                          CX_FOR(spread, inner, .to = a.x, .from = a.y, .cols = cols))));
}

/* The kernel raises its own limit, which must not lengthen the pass that does so. */
static cx_sender *growing_range(arrays a) {
  cx_sender *grow = CX_FOR(enqueue, cx_range_at(a.cell, a.n), .x = a.x, .length = a.cell);
  return framed(a, cx_pipe(setting(a, a.n / 7 + 1), cx_repeat_n(4, grow)));
}

#define SHAPE(name) \
  { #name, name }
const test_shape shapes[] = {SHAPE(no_loop),       SHAPE(few_sweeps),      SHAPE(many_sweeps),
                             SHAPE(until),         SHAPE(numbered_rounds), SHAPE(cheap_test),
                             SHAPE(reducing_test), SHAPE(nested),          SHAPE(forks_and_copies),
                             SHAPE(forked_loops),  SHAPE(growing_range),   SHAPE(loops_in_a_row),
                             SHAPE(deep),          SHAPE(stencil),         SHAPE(looped_dag)};
const size_t shape_count = COUNT_OF(shapes);

static const int64_t sizes[] = {6, 1000, 2049, 5000, 30000, 100001, 700001};

void check_shapes(cx_scheduler *s) {
  cx_scheduler *cpu = test_open("threads,fuse=off");
  for (size_t size = 0; size < COUNT_OF(sizes); ++size) {
    const arrays here = new_arrays(cpu, sizes[size]), there = new_arrays(s, sizes[size]);
    for (const test_shape *k = shapes; k < shapes + shape_count; ++k) {
      int64_t wanted = 0, found = 0;
      CHECK_RUN(cpu, cx_pipe(k->make(here), CX_INTO(&wanted)));
      cx_op *op = connect_on(s, cx_pipe(k->make(there), CX_INTO(&found)));
      for (int start = 0; start < 2; ++start, found = 0) {
        start_and_wait(op);
        if (found != wanted)
          FAIL("%s of %ld gives %ld, not %ld: %s", k->name, there.n, found, wanted, explanation(s, k->make(there)));
      }
      cx_op_destroy(op);
    }
  }
}

TEST_ON(every_shape_gives_the_results_of_the_cpu, ON_CUDA) { check_shapes(s); }
TEST_ON(every_unfused_shape_gives_the_results_of_the_cpu, ON_CUDA_GRAPH | ON_CUDA_PERSISTENT | UNFUSED) {
  check_shapes(s);
}

CX_FOR_KERNEL(mark, (row, col), ((uint8_t *, cells), (int64_t, cols)), { cells[row * cols + col] += 1; })
CX_REDUCE_KERNEL(count_twos, (i), ((const uint8_t *, cells)), (int64_t, twos, CX_SUM), { twos += cells[i] == 2; })

/* Long enough for blocks to take runs of tiles, and for the second launch to go backwards. */
TEST_ON(light_kernels_visit_each_index_once, ON_CUDA_STREAM | UNFUSED) {
  const int64_t rows = 2003, cols = 1999;
  uint8_t *cells = device_bytes(s, (size_t)(rows * cols));
  cx_sender *marking = CX_FOR(mark, cx_range2(rows, cols), .cells = cells, .cols = cols);
  CHECK_SENDS(s, cx_pipe(cx_ref(marking), marking, CX_REDUCE(count_twos, cx_range1(rows * cols), .cells = cells)),
              rows * cols);
}

static void compile_shapes(const char *spec) {
  use_fake_driver();
  cx_scheduler *s = test_open(spec);
  const arrays a = new_arrays(s, 1000);
  for (const test_shape *k = shapes; k < shapes + shape_count; ++k) CHECK_RUN(s, k->make(a));
  CHECK_LE(shape_count, cx_scheduler_count(s, CX_COUNT_LAUNCHES));
}

TEST_WITH(every_shape_compiles_as_a_graph, OWN_PROCESS) { compile_shapes("cuda,mode=graph"); }
TEST_WITH(every_shape_compiles_as_a_persistent_kernel, OWN_PROCESS) { compile_shapes("cuda,mode=persistent"); }
