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

void cx_add_sums_(const cx_how_ *how, cx_sum_ *sum, const void *sums, int64_t begin, int64_t end) {
  if (begin < end) add_sums(how->types, sum, element_at(sums, begin, how->types->sum.element_size), end - begin);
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

DEFINE_BYTES(16)
DEFINE_SWAP(swap_1_byte, unsigned char)
DEFINE_SWAP(swap_4_bytes, bytes4)
DEFINE_SWAP(swap_8_bytes, bytes8)
DEFINE_SWAP(swap_16_bytes, bytes16)

static void swap_in_pieces(char *a, char *b, size_t size) {
  size_t at = 0;
  for (; at + 16 <= size; at += 16) swap_16_bytes(NULL, a + at, 0, b + at, 0);
  for (; at + 4 <= size; at += 4) swap_4_bytes(NULL, a + at, 0, b + at, 0);
  for (; at < size; ++at) swap_1_byte(NULL, a + at, 0, b + at, 0);
}

void swap_elements(void *a, int64_t i, void *b, int64_t j, size_t size) {
  if (size == 4) swap_4_bytes(NULL, a, i, b, j);
  else if (size == 8) swap_8_bytes(NULL, a, i, b, j);
  else swap_in_pieces(element_at(a, i, size), element_at(b, j, size), size);
}
