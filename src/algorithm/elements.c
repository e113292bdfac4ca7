#include "algorithm/elements.h"

/* Values are converted this many at a time, on the stack. */
enum { STRIP = 256 };

typedef struct strip {
  _Alignas(SUM_ALIGNMENT) unsigned char bytes[STRIP * sizeof(long double)];
} strip;

static int64_t strip_length(int64_t begin, int64_t end) { return end - begin < STRIP ? end - begin : STRIP; }

/* Returns `count` values from `begin` on as sums: where they are, or in `room`. */
static const void *as_sums(const element_types *t, strip *room, const void *values, int64_t begin, int64_t count) {
  const void *first = element_at(values, begin, t->value.element_size);
  if (!t->converts) return first;
  wide_number wide[STRIP];
  t->value_number->widen(wide, first, count);
  t->sum_number->narrow(room, wide, type_class(t->value.type_), count);
  return room;
}

static void add_sums(const element_types *t, cx_sum_ *sum, const void *sums, int64_t count) {
  cx_sum_ part;
  if (count > 1) t->function.fold(&part, sums, count);
  t->function.scan(sum, &part, count > 1 ? &part : sums, 1, false);
}

void cx_add_(const cx_how_ *how, cx_sum_ *sum, const void *values, int64_t begin, int64_t end) {
  const element_types *t = how->types;
  strip room;
  for (int64_t count; begin < end; begin += count) {
    count = t->converts ? strip_length(begin, end) : end - begin;
    add_sums(t, sum, as_sums(t, &room, values, begin, count), count);
  }
}

void cx_scan_(const cx_how_ *how, cx_sum_ *sum, void *out, const void *values, int64_t begin, int64_t end,
              bool exclusive) {
  const element_types *t = how->types;
  strip room;
  for (int64_t count; begin < end; begin += count) {
    count = t->converts ? strip_length(begin, end) : end - begin;
    t->function.scan(sum, element_at(out, begin, t->sum.element_size), as_sums(t, &room, values, begin, count), count,
                     exclusive);
  }
}

void add_products(const cx_how_ *how, cx_sum_ *sum, const void *a, const void *b, int64_t begin, int64_t end) {
  const element_types *t = how->types;
  strip left;
  strip right;
  for (int64_t count; begin < end; begin += count) {
    count = strip_length(begin, end);
    t->sum_number->multiply(&left, as_sums(t, &left, a, begin, count), as_sums(t, &right, b, begin, count), count);
    add_sums(t, sum, &left, count);
  }
}

void cx_swap_keys_(const cx_how_ *how, void *keys, int64_t i, int64_t j) {
  const size_t size = how->types->key.element_size;
  char held[64];
  for (size_t at = 0; at < size; at += sizeof held) {
    const size_t piece = size - at < sizeof held ? size - at : sizeof held;
    char *a = element_at(keys, i, size) + at;
    char *b = element_at(keys, j, size) + at;
    move_element(held, 0, a, 0, piece);
    move_element(a, 0, b, 0, piece);
    move_element(b, 0, held, 0, piece);
  }
}
