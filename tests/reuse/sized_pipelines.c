#include "sized_pipelines.h"

CX_SHARED(enum {TURN = 1000};)
_Static_assert((int)TURN == (int)TURNING_SIZE, "the kernels' name for it");

CX_FOR_KERNEL(damp, (i), ((double *, to), (const double *, from)), { to[i] = 0.3 * to[i] + 0.7 * from[i]; })
CX_FOR_KERNEL(laplace, (i), ((int64_t, n), (double *, to), (const double *, from)),
              { to[i] = 4 * from[i] - (i > 0 ? from[i - 1] : 0) - (i < n - 1 ? from[i + 1] : 0); })
CX_FOR_KERNEL(step_by, (i), ((double *, to), (const double *, from), (const double *, length)),
              { to[i] -= *length * from[i]; })
CX_FOR_KERNEL(look_far, (i), ((double *, to), (const double *, from)), { to[i] = from[i + TURN]; })
CX_FOR_KERNEL(look_ahead_seldom, (i), ((int64_t, n), (double *, to), (const double *, from)),
              { to[i] = from[i + (n == TURN) + (n == TURN + 1)]; })
CX_FOR_KERNEL(look_back, (i), ((int64_t, n), (double *, to), (const double *, from)), { to[i] = from[n - 1 - i]; })
CX_FOR_KERNEL(look_up_by_value, (i), ((double *, to), (const double *, from)),
              { to[i] += from[to[i] > 0.5 ? (int64_t)(i * (1 / (1 + to[i]))) : 0]; })
CX_REDUCE_KERNEL(product_of, (i), ((const double *, u), (const double *, v)), (double, sum, CX_SUM),
                 { sum += u[i] * v[i]; })
CX_THEN_KERNEL(find_length, ((const double *, sum), (double *, cell), (double *, length)),
               { *length = *cell = 1 / (9 + *sum * *sum); })

static cx_sender *damping(int64_t n, double *to, const double *from) {
  return CX_FOR(damp, cx_range1(n), .to = to, .from = from);
}

static cx_sender *product(sized_arrays a) { return CX_REDUCE(product_of, cx_range1(a.n), .u = a.x, .v = a.z); }
static cx_sender *summed(sized_arrays a, cx_sender *work) { return cx_pipe(work, product(a), CX_INTO(a.cells)); }

/* Its team, and what that holds on the chip, follow the size. */
static cx_sender *solver(sized_arrays a) {
  const cx_range all = cx_range1(a.n);
  cx_sender *round =
      cx_pipe(CX_FOR(laplace, all, .n = a.n, .to = a.z, .from = a.x), product(a),
              CX_THEN(find_length, .sum = CX_IN(0, double), .cell = a.cells + 1, .length = CX_OUT(double)),
              CX_FOR(step_by, all, .to = a.y, .from = a.z, .length = CX_IN(0, double)), damping(a.n, a.x, a.y));
  return summed(a, cx_repeat_n(3, round));
}

/* Its launches' blocks and scratch memory follow the size. */
static cx_sender *chain(sized_arrays a) { return summed(a, cx_pipe(damping(a.n, a.x, a.y), damping(a.n, a.z, a.x))); }

static cx_sender *indirect(sized_arrays a) {
  return summed(a, cx_pipe(damping(a.n, a.x, a.y), CX_FOR(look_up_by_value, cx_range1(a.n), .to = a.z, .from = a.x)));
}

/* While all of `x` is small, a GPU holds it among the loop's scalars. */
static cx_sender *small_table(sized_arrays a) {
  return summed(
      a, cx_repeat_n(3, cx_pipe(CX_FOR(look_up_by_value, cx_range1(a.n), .to = a.z, .from = a.x), product(a),
                                CX_THEN(find_length, .sum = CX_IN(0, double), .cell = a.x, .length = CX_OUT(double)))));
}

static cx_sender *two_sizes(sized_arrays a) { return summed(a, damping(a.n / 2, a.x, a.y)); }

/* These two may be fused only up to TURNING_SIZE. */
static cx_sender *arrays_that_meet(sized_arrays a) {
  return summed(a, cx_pipe(damping(a.n, a.x, a.y), damping(a.n, a.z, a.x + TURNING_SIZE)));
}

static cx_sender *subscripts_that_meet(sized_arrays a) {
  return summed(a, cx_pipe(damping(a.n, a.x, a.y), CX_FOR(look_far, cx_range1(a.n), .to = a.z, .from = a.x)));
}

/* This one at every size but that and the next. */
static cx_sender *two_odd_sizes(sized_arrays a) {
  return summed(
      a, cx_pipe(damping(a.n, a.x, a.y), CX_FOR(look_ahead_seldom, cx_range1(a.n), .n = a.n, .to = a.z, .from = a.x)));
}

/* Its two ranges are equal at just that size. */
static cx_sender *one_fixed_range(sized_arrays a) { return summed(a, damping(TURNING_SIZE, a.x, a.y)); }

static cx_sender *reversed(sized_arrays a) {
  return summed(a,
                cx_pipe(damping(a.n, a.x, a.y), CX_FOR(look_back, cx_range1(a.n), .n = a.n, .to = a.z, .from = a.x)));
}

#define SIZED(name, margin, serves_bands) \
  { #name, name, margin, serves_bands }
const sized_pipeline sized_pipelines[] = {SIZED(solver, 0, true),
                                          SIZED(chain, 0, true),
                                          SIZED(indirect, 0, true),
                                          SIZED(small_table, 0, true),
                                          SIZED(two_sizes, 0, true),
                                          SIZED(arrays_that_meet, TURNING_SIZE, false),
                                          SIZED(subscripts_that_meet, TURNING_SIZE, true),
                                          SIZED(two_odd_sizes, 1, true),
                                          SIZED(one_fixed_range, TURNING_SIZE, true),
                                          SIZED(reversed, 0, false)};
const size_t sized_pipeline_count = COUNT_OF(sized_pipelines);

sized_arrays allocate_sized(cx_scheduler *s, int64_t n, int64_t room) {
  const size_t bytes = (size_t)room * sizeof(double);
  const sized_arrays a = {n, cx_alloc(s, bytes), cx_alloc(s, bytes), cx_alloc(s, bytes),
                          cx_alloc(s, sizeof(double[2]))};
  CHECK(a.x && a.y && a.z && a.cells);
  return a;
}

void free_sized(sized_arrays a) {
  cx_free(a.x);
  cx_free(a.y);
  cx_free(a.z);
  cx_free(a.cells);
}
