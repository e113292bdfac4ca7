/* The kernels of the random pipelines. interpret_data.c says again, plainly, what each must do. */
#include "stage.h"

CX_SHARED(
    typedef struct { const int64_t *x; } view;

    static inline int64_t following(const int64_t *array, int64_t k) { return array[k + 1]; }

    static inline void stir_following(int64_t *array, int64_t k, int64_t with) {
      array[k + 1] = mix(array[k + 1], with);
    })

/* One list for all, so that one line launches any of them. From `hidden` on, each is x or y under another name. */
#define PARAMS                                                                                                     \
  ((int64_t *, y), (const int64_t *, x), (const int64_t *, by), (int64_t, first), (int64_t, n), (int64_t *, runs), \
   (view, hidden), (const int64_t *const *, table), (uintptr_t, address), (const int64_t *, const_y),              \
   (unsigned char *, y_bytes), (uint64_t *, y_counts), (int64_t, mask), (int, code))

#define COUNT_RUN(is_first) \
  if (is_first) ++*runs

#define MAP(name, ...)               \
  CX_FOR_KERNEL(name, (i), PARAMS, { \
    COUNT_RUN(i == first);           \
    __VA_ARGS__                      \
  })

CX_REDUCE_KERNEL(quiet_total, (i), PARAMS, (int64_t, sum, CX_SUM), { sum += mix(x[i], *by ^ i) % 4096; })

CX_REDUCE_KERNEL(inner_total, (row, col), PARAMS, (int64_t, sum, CX_SUM), {
  const int64_t k = row * 7 + col;
  sum += mix(x[k], *by ^ k) % 4096;
})

CX_REDUCE_KERNEL(total, (i), PARAMS, (int64_t, sum, CX_SUM), {
  COUNT_RUN(i == first);
  sum += mix(x[i], *by ^ i) % 4096;
})

CX_REDUCE_KERNEL(extremes, (i), PARAMS, ((int64_t, low, CX_MIN), (int64_t, high, CX_MAX)), {
  COUNT_RUN(i == first);
  const int64_t term = mix(x[i], *by ^ i);
  if (term < low) low = term;
  if (term <= high) return;
  high = term;
})

CX_FOR_KERNEL(grid, (row, col), PARAMS, {
  const int64_t k = row * 7 + col;
  COUNT_RUN(k == 0);
  y[k] = mix(y[k], x[k] ^ *by);
})
CX_FOR_KERNEL(inner, (row, col), PARAMS, {
  const int64_t k = row * 7 + col;
  COUNT_RUN(k == 1);
  y[k] = mix(y[k], x[k] ^ *by);
})
MAP(column, { y[i * 7] = mix(y[i * 7], x[i * 7] ^ *by); })
_Static_assert(GRID_COLUMNS == 7, "the kernels cannot see the enum on a GPU");

/* The code shows which iteration was reported. */
MAP(checked, {
  y[i] = mix(y[i], x[i] ^ *by);
  const int own = code + 1000 * (int)(i % 100);
  if (mask && !(y[i] & mask)) cx_kernel_fail(own, "a kernel's fault", -i);
})

MAP(blend, { y[i] = mix(y[i], x[i] ^ *by); })
MAP(sparse, {
  if (x[i] % 3 == 0) return;
  y[i] = mix(y[i], x[i] ^ *by);
})
MAP(gather, { y[i] = mix(y[i], x[mix(i, *by) % n]); })
MAP(bytes, { y_bytes[i] ^= (unsigned char)x[i]; })
MAP(scatter, { cx_atomic_add(&y_counts[mix(x[i], *by) % n], (uint64_t)1); })

MAP(ahead, { y[i] = mix(y[i], x[i + 1]); })
MAP(ahead_in_struct, { y[i] = mix(y[i], hidden.x[i]); })
MAP(ahead_in_table, { y[i] = mix(y[i], table[0][i]); })
MAP(ahead_in_integer, { y[i] = mix(y[i], ((const int64_t *)address)[i]); })
MAP(ahead_in_union, {
  union {
    uintptr_t number;
    const int64_t *pointer;
  } pun;
  pun.number = address;
  y[i] = mix(y[i], pun.pointer[i]);
})
MAP(ahead_in_helper, { y[i] = mix(y[i], following(x, i)); })
MAP(ahead_by_address, { y[i] = mix(y[i], (&x[i])[1]); })
MAP(ahead_by_sum, { y[i] = mix(y[i], *(x + i + 1)); })
MAP(ahead_by_local, {
  const int64_t *rest = x + 1;
  y[i] = mix(y[i], rest[i]);
})
MAP(ahead_by_increment, {
  ++x;
  y[i] = mix(y[i], x[i]);
})
MAP(ahead_in_subscript, { y[i] = mix(y[i], (i + 1)[x]); }) /* NOLINT(readability-misplaced-array-index) */

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
MAP(ahead_by_new_index, {
  int64_t value = i + 1;
  {
    const int64_t i = value;
    value = x[i];
  }
  y[i] = mix(y[i], value);
})
MAP(ahead_by_new_param, {
  const int64_t *x = hidden.x;
  y[i] = mix(y[i], x[i]);
})
#pragma GCC diagnostic pop

MAP(push, { y[i + 1] = mix(y[i + 1], x[i]); })
MAP(push_through_const, { ((int64_t *)const_y)[i + 1] = mix(const_y[i + 1], x[i]); })
MAP(push_in_helper, { stir_following(y, i, x[i]); })
MAP(push_in_parentheses, { ((y)[(i) + 1]) = mix(const_y[i + 1], x[i]); })

CX_THEN_KERNEL(combine,
               ((int64_t *, out), (int64_t *, y), (const int64_t *, x), (const int64_t *, by), (int64_t, modulus),
                (int64_t *, runs)),
               {
                 const int64_t result = mix(*x, *by) % modulus;
                 ++*runs;
                 *y = mix(*y, result);
                 *out = result;
               })

CX_THEN_KERNEL(decide,
               ((bool *, out), (const int64_t *, x), (int64_t, mask), (int64_t, bound), (bool, negated),
                (int64_t *, runs)),
               {
                 ++*runs;
                 *out = ((*x & mask) < bound) != negated;
               })

static const int64_t *input(const stage *st, const step *s, place p) {
  if (p.kind == IN_VALUES) return CX_IN((size_t)p.at, int64_t);
  return p.kind == IN_ARRAY ? element_at(st, p) : &cells_of(st, s)->zero;
}

static int64_t *output(const stage *st, const step *s) {
  return s->y.kind == IN_ARRAY ? element_at(st, s->y) : &cells_of(st, s)->discarded;
}

static cx_range range_of(const stage *st, const step *s) {
  const int64_t rows = s->number / GRID_COLUMNS;
  if (s->kernel == KERNEL_grid) return cx_range2(rows, GRID_COLUMNS);
  if (s->kernel == KERNEL_column) return cx_range1(rows);
  if (is_on_grid(s->kernel)) return cx_slice2(0, rows, 1, GRID_COLUMNS - 1);
  if (s->limit.kind != NOWHERE) return cx_range_at(input(st, s, s->limit), s->number);
  return cx_slice(s->first, s->first + s->number);
}

#define ARGUMENTS                                                                                              \
  range, .y = y, .x = x, .by = by, .first = s->first, .n = s->number, .runs = &cells->runs, .hidden = {x + 1}, \
         .table = &cells->x, .address = (uintptr_t)(x + 1), .const_y = y, .y_bytes = (unsigned char *)y,       \
         .y_counts = (uint64_t *)y, .mask = s->mask, .code = FIRST_ERROR_CODE + s->id
#define LAUNCH(with, name, ...) \
  case KERNEL_##name:           \
    return with(name, __VA_ARGS__);
#define LAUNCH_MAP(name) LAUNCH(CX_FOR, name, ARGUMENTS)
#define LAUNCH_REDUCTION(name) LAUNCH(CX_REDUCE, name, ARGUMENTS)

static cx_sender *build_range_kernel(stage *st, const step *s) {
  kernel_cells *cells = cells_of(st, s);
  const cx_range range = range_of(st, s);
  int64_t *y = output(st, s);
  const int64_t *x = input(st, s, s->x);
  const int64_t *by = input(st, s, s->by);
  switch (s->kernel) {
    REDUCTIONS(LAUNCH_REDUCTION)
    MAPS(LAUNCH_MAP)
  default: return NULL;
  }
}

cx_sender *build_kernel(stage *st, const step *s) {
  if (s->kind == STEP_KERNEL) return build_range_kernel(st, s);
  int64_t *runs = &cells_of(st, s)->runs;
  const int64_t *x = input(st, s, s->x);
  if (s->kind == STEP_KERNEL_TEST)
    return CX_THEN(decide, .out = CX_OUT(bool), .x = x, .mask = s->mask, .bound = s->number, .negated = s->flag,
                   .runs = runs);
  return CX_THEN(combine, .out = CX_OUT(int64_t), .y = output(st, s), .x = x, .by = input(st, s, s->by),
                 .modulus = s->number, .runs = runs);
}

cx_sender *build_endless_loop(stage *st, const step *s) {
  kernel_cells *cells = cells_of(st, s);
  return cx_repeat_until(CX_THEN(decide, .out = CX_OUT(bool), .x = &cells->zero, .mask = 0, .bound = 0,
                                 .negated = false, .runs = &cells->discarded));
}
