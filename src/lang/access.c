/* Arithmetic on affine forms. Each result holds every value that the operation can give; one that overflows is
 * AFFINE_ANY. */
#include "lang/access.h"

#include "base/division.h"

#include <string.h>

static const affine any = {.kind = AFFINE_ANY}, none = {.kind = AFFINE_NONE};

static affine number(int64_t value) { return (affine){.kind = AFFINE_KNOWN, .base = value}; }

static bool is_number(const affine *l) {
  return l->kind == AFFINE_KNOWN && !(l->scale[0] | l->scale[1] | l->scale[2] | l->spreads[0].last);
}

bool affine_bounds(const affine *l, const index_box *box, int64_t *least, int64_t *greatest) {
  bool fails = l->kind != AFFINE_KNOWN;
  *least = *greatest = l->base;
  for (int d = 0; d < DIMENSIONS && !fails; ++d) {
    int64_t first = 0, last = 0;
    if (!l->scale[d]) continue;
    fails = __builtin_mul_overflow(l->scale[d], box->begin[d], &first) ||
            __builtin_mul_overflow(l->scale[d], box->end[d] - 1, &last) ||
            __builtin_add_overflow(*least, first < last ? first : last, least) ||
            __builtin_add_overflow(*greatest, first < last ? last : first, greatest);
  }
  for (const spread *s = l->spreads; s < l->spreads + MAX_SPREADS && s->last && !fails; ++s) {
    int64_t width = 0;
    fails = __builtin_mul_overflow(s->step, s->last, &width) || __builtin_add_overflow(*greatest, width, greatest);
  }
  return !fails;
}

/* ---- Sums and products ---- */

/* Where there is no room, the new spread and the finest one become one with a step of 1. */
static void add_spread(affine *l, spread added) {
  if (!added.step || !added.last || l->kind != AFFINE_KNOWN) return;
  spread *finest = l->spreads;
  for (spread *s = l->spreads; s < l->spreads + MAX_SPREADS; ++s) {
    if (!s->last || s->step == added.step) {
      s->step = added.step;
      if (__builtin_add_overflow(s->last, added.last, &s->last)) *l = any;
      return;
    }
    if (s->step < finest->step) finest = s;
  }
  const bool overflows = __builtin_mul_overflow(finest->step, finest->last, &finest->last) ||
                         __builtin_mul_overflow(added.step, added.last, &added.last) ||
                         __builtin_add_overflow(finest->last, added.last, &finest->last);
  finest->step = 1;
  if (overflows) *l = any;
}

/* From `least` to `greatest`, beside the scales of `like` if there is one. */
static affine interval(int64_t least, int64_t greatest, const affine *like) {
  affine l = number(least);
  if (like) memcpy(l.scale, like->scale, sizeof l.scale);
  spread all = {1, 0};
  if (__builtin_sub_overflow(greatest, least, &all.last)) return any;
  add_spread(&l, all);
  return l;
}

static affine sum(const affine *a, const affine *b) {
  if (a->kind != AFFINE_KNOWN || b->kind != AFFINE_KNOWN) return any;
  affine l = *a;
  bool overflows = __builtin_add_overflow(a->base, b->base, &l.base);
  for (int d = 0; d < DIMENSIONS; ++d) overflows |= __builtin_add_overflow(a->scale[d], b->scale[d], &l.scale[d]);
  for (int s = 0; s < MAX_SPREADS && b->spreads[s].last; ++s) add_spread(&l, b->spreads[s]);
  return overflows ? any : l;
}

static affine times(const affine *a, int64_t factor) {
  if (!factor) return number(0);
  if (a->kind != AFFINE_KNOWN) return any;
  affine l = *a;
  int64_t least = a->base, greatest = a->base;
  bool overflows = factor < 0 && !affine_offsets(a, &least, &greatest);
  overflows |= __builtin_mul_overflow(factor < 0 ? greatest : least, factor, &l.base);
  for (int d = 0; d < DIMENSIONS; ++d) overflows |= __builtin_mul_overflow(a->scale[d], factor, &l.scale[d]);
  for (spread *s = l.spreads; s < l.spreads + MAX_SPREADS && s->last; ++s)
    overflows |= __builtin_mul_overflow(factor < 0 ? -s->step : s->step, factor, &s->step);
  return overflows ? any : l;
}

static affine product(const affine *a, const affine *b, const index_box *box) {
  if (is_number(b)) return times(a, b->base);
  if (is_number(a)) return times(b, a->base);
  int64_t of_a[2], of_b[2], least = INT64_MAX, greatest = INT64_MIN;
  if (!affine_bounds(a, box, &of_a[0], &of_a[1]) || !affine_bounds(b, box, &of_b[0], &of_b[1])) return any;
  for (int corner = 0; corner < 4; ++corner) {
    int64_t value = 0;
    if (__builtin_mul_overflow(of_a[corner & 1], of_b[corner >> 1], &value)) return any;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  return interval(least, greatest, NULL);
}

/* ---- Division ---- */

/* As a term's type reads it: an unsigned number that looks negative is huge. */
static bool bounds_as_typed(const term *t, const affine *l, const index_box *box, int64_t *least, int64_t *greatest) {
  return affine_bounds(l, box, least, greatest) && (!t->is_unsigned || *least >= 0);
}

static affine quotient(const term *t, const affine *a, const affine *b, const index_box *box) {
  int64_t least = 0, greatest = 0;
  if (!is_number(b) || !bounds_as_typed(t, a, box, &least, &greatest)) return any;
  if (t->kind == TERM_QUOTIENT) return b->base > 0 ? interval(least / b->base, greatest / b->base, NULL) : any;
  if (b->base < 0 || b->base > 62) return any;
  const int64_t divisor = INT64_C(1) << b->base;
  return interval(divide_down(least, divisor), divide_down(greatest, divisor), NULL);
}

/* Brings `a` into the `period` numbers from `first`. It keeps its scales if it lies within one period, as a wrapped
 * neighbour does away from the edge, and on it. */
static affine modulo(const affine *a, int64_t first, int64_t period, const index_box *box) {
  int64_t least = 0, greatest = 0, shift = 0;
  const bool is_one_period = affine_bounds(a, box, &least, &greatest) &&
                             !__builtin_sub_overflow(least, first, &least) &&
                             !__builtin_sub_overflow(greatest, first, &greatest) &&
                             divide_down(least, period) == divide_down(greatest, period) &&
                             !__builtin_mul_overflow(divide_down(least, period), -period, &shift);
  const affine moved = number(shift);
  return is_one_period ? sum(a, &moved) : interval(first, first + (period - 1), NULL);
}

static affine remainder_of(const term *t, const affine *a, const affine *b, const index_box *box) {
  if (!is_number(b) || b->base <= 0) return any;
  int64_t least = 0, greatest = 0;
  const bool is_bounded = affine_bounds(a, box, &least, &greatest);
  if (is_bounded && least >= 0) return modulo(a, 0, b->base, box);
  if (is_bounded && greatest <= 0 && !t->is_unsigned) return modulo(a, 1 - b->base, b->base, box);
  return interval(t->is_unsigned ? 0 : 1 - b->base, b->base - 1, NULL);
}

static affine masked(const affine *a, const affine *b, const index_box *box) {
  if (is_number(a)) return is_number(b) ? number(a->base & b->base) : masked(b, a, box);
  int64_t least = 0, greatest = 0;
  if (!affine_bounds(b, box, &least, &greatest) || least < 0 || greatest == INT64_MAX) return any;
  const bool is_period = least == greatest && !(greatest & (greatest + 1));
  return is_period ? modulo(a, 0, greatest + 1, box) : interval(0, greatest, NULL);
}

static affine wrapped(const term *t, const affine *a, const index_box *box) {
  if (a->kind != AFFINE_KNOWN || t->bits > 32) return any;
  const int64_t period = INT64_C(1) << t->bits;
  const affine l = modulo(a, t->is_unsigned ? 0 : -period / 2, period, box);
  return l.spreads[0].last == period - 1 ? any : l;
}

/* ---- Choices ---- */

static affine compared(const term *t, const affine *a, const affine *b, const index_box *box) {
  int64_t least = 0, greatest = 0;
  const affine negated = times(b, -1), difference = sum(a, &negated);
  const bool is_known = bounds_as_typed(t, a, box, &least, &greatest) &&
                        bounds_as_typed(t, b, box, &least, &greatest) &&
                        affine_bounds(&difference, box, &least, &greatest);
  if (!is_known) return interval(0, 1, NULL);
  if (t->kind == TERM_LESS) return interval(greatest < 0, least < 0, NULL);
  return interval(!least && !greatest, least <= 0 && greatest >= 0, NULL);
}

/* Their bounds beside the scales that they share, or else over the whole box. */
static bool common_bounds(const affine *a, const affine *b, const index_box *box, int64_t of_a[2], int64_t of_b[2]) {
  if (are_parallel(a, b)) return affine_offsets(a, &of_a[0], &of_a[1]) && affine_offsets(b, &of_b[0], &of_b[1]);
  return affine_bounds(a, box, &of_a[0], &of_a[1]) && affine_bounds(b, box, &of_b[0], &of_b[1]);
}

static affine either(const affine *a, const affine *b, const index_box *box) {
  int64_t of_a[2], of_b[2];
  if (!common_bounds(a, b, box, of_a, of_b)) return any;
  if (of_b[0] < of_a[0]) return either(b, a, box);
  if (!are_parallel(a, b) || (a->spreads[0].last && b->spreads[0].last))
    return interval(of_a[0], of_a[1] > of_b[1] ? of_a[1] : of_b[1], are_parallel(a, b) ? a : NULL);
  affine l = b->spreads[0].last ? *b : *a;
  l.base = a->base;
  spread gap = {0, 1};
  if (__builtin_sub_overflow(b->base, a->base, &gap.step)) return any;
  add_spread(&l, gap);
  return l;
}

static affine between(const term *t, const affine *a, const affine *b, const index_box *box) {
  int64_t of_a[2], of_b[2];
  const bool is_known = bounds_as_typed(t, a, box, &of_a[0], &of_a[1]) &&
                        bounds_as_typed(t, b, box, &of_b[0], &of_b[1]) && of_a[0] >= -t->value && of_b[1] <= t->value &&
                        common_bounds(a, b, box, of_a, of_b);
  if (!is_known) return any;
  return of_b[1] < of_a[0] ? none : interval(of_a[0], of_b[1], are_parallel(a, b) ? a : NULL);
}

/* Where no index moves the struct, it may be the head of a longer block. */
static affine element(const term *t, const affine *a, const affine *b) {
  const affine inside = interval(0, t->value, NULL);
  return sum(a, b->kind == AFFINE_ANY && (a->scale[0] | a->scale[1] | a->scale[2]) ? &inside : b);
}

/* ---- Terms ---- */

THREAD_LOCAL void (*argument_watcher)(uint32_t word);

static void show_to_watcher(const term *t, const void *args) {
  for (size_t at = (size_t)t->value & -sizeof(uint32_t); at < (size_t)t->value + t->bits / 8U; at += sizeof(uint32_t)) {
    uint32_t word = 0;
    memcpy(&word, (const char *)args + at, sizeof word);
    argument_watcher(word);
  }
}

static affine argument(const term *t, const void *args) {
  if (argument_watcher) show_to_watcher(t, args);
  uint64_t bits = 0;
  memcpy(&bits, (const char *)args + t->value, t->bits / 8U);
  const uint64_t sign = t->is_unsigned ? 0 : UINT64_C(1) << (t->bits - 1);
  return number((int64_t)((bits ^ sign) - sign));
}

static affine index_of(int d, const index_box *box) {
  if (box->begin[d] == box->end[d] - 1) return number(box->begin[d]);
  affine l = number(0);
  l.scale[d] = 1;
  return l;
}

static affine operate(const term *t, const affine *a, const affine *b, const index_box *box) {
  if (t->kind == TERM_EITHER) return a->kind == AFFINE_NONE ? *b : b->kind == AFFINE_NONE ? *a : either(a, b, box);
  if (a->kind == AFFINE_NONE || b->kind == AFFINE_NONE) return none;
  switch (t->kind) {
  case TERM_SUM: return sum(a, b);
  case TERM_PRODUCT: return product(a, b, box);
  case TERM_QUOTIENT:
  case TERM_SHIFT_RIGHT: return quotient(t, a, b, box);
  case TERM_REMAINDER: return remainder_of(t, a, b, box);
  case TERM_AND: return masked(a, b, box);
  case TERM_WRAP: return wrapped(t, a, box);
  case TERM_LESS:
  case TERM_EQUAL: return compared(t, a, b, box);
  case TERM_WHEN: return is_number(a) && !a->base ? none : *b;
  case TERM_BETWEEN: return between(t, a, b, box);
  default: return element(t, a, b);
  }
}

void evaluate_terms(const kernel_accesses *accesses, const void *args, const index_box *box, affine *values) {
  for (size_t k = 0; k < accesses->term_count; ++k) {
    const term *t = &accesses->terms[k];
    if (t->kind >= TERM_SUM) values[k] = operate(t, &values[t->a], &values[t->b], box);
    else if (t->kind == TERM_CONSTANT) values[k] = number(t->value);
    else if (t->kind == TERM_INDEX) values[k] = index_of((int)t->value, box);
    else if (t->kind == TERM_ARGUMENT) values[k] = argument(t, args);
    else values[k] = t->kind == TERM_NONE ? none : any;
  }
}

bool is_certain(const kernel_accesses *accesses, const kernel_access *access, const affine *values) {
  if (!access->is_exact || values[access->offset].kind == AFFINE_NONE) return false;
  if (accesses->terms[access->offset].kind != TERM_WHEN) return true;
  for (const term *t = accesses->terms; t <= accesses->terms + accesses->terms[access->offset].a; ++t)
    if (t->kind == TERM_WHEN && values[t->a].kind != AFFINE_NONE && !is_number(&values[t->a])) return false;
  return is_number(&values[accesses->terms[access->offset].a]);
}
