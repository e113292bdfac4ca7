#include "algorithm/cpu/radix.h"

enum { PREFETCH_BYTES = 64 };

/* What the loops are compiled for. */
typedef struct form {
  size_t size;
  bool is_real;
} form;

CX_INLINE_ uint64_t bits_at(form f, const char *keys, int64_t i) {
  uint8_t b8;
  uint16_t b16;
  uint32_t b32;
  uint64_t b64;
  const char *key = element_at(keys, i, f.size);
  if (f.size == 1) return memcpy(&b8, key, 1), b8;
  if (f.size == 2) return memcpy(&b16, key, 2), b16;
  if (f.size == 4) return memcpy(&b32, key, 4), b32;
  return memcpy(&b64, key, 8), b64;
}

/* Negating a negative float's magnitude gives -0 and 0 the same rank. */
CX_INLINE_ uint64_t rank_at(form f, const radix *r, const char *keys, int64_t i) {
  const uint64_t sign = (uint64_t)1 << (8 * f.size - 1);
  uint64_t bits = bits_at(f, keys, i);
  if (f.is_real) {
    const uint64_t negative = -(bits >> (8 * f.size - 1));
    bits = (((bits & (sign - 1)) ^ negative) - negative) & (2 * sign - 1);
  }
  return (bits ^ r->flip) - r->least;
}

/* Narrow ranks in lanes of 32 bits, which vectorise. */
CX_INLINE_ int64_t measure_strips(form f, const radix *r, const char *keys, int64_t n, rank_range *all) {
  int32_t least[CX_LANES_];
  int32_t greatest[CX_LANES_];
  for (int l = 0; l < CX_LANES_; ++l) least[l] = INT32_MAX, greatest[l] = INT32_MIN;
  int64_t i = 0;
  for (; i + CX_LANES_ <= n; i += CX_LANES_) {
    CX_PARTLY_UNROLLED_
    for (int l = 0; l < CX_LANES_; ++l) {
      const int32_t rank = (int32_t)((uint32_t)rank_at(f, r, keys, i + l) ^ (uint32_t)INT32_MIN);
      least[l] = rank < least[l] ? rank : least[l];
      greatest[l] = rank > greatest[l] ? rank : greatest[l];
    }
  }
  for (int l = 0; i > 0 && l < CX_LANES_; ++l) {
    include_rank(all, (uint64_t)((int64_t)least[l] - INT32_MIN));
    include_rank(all, (uint64_t)((int64_t)greatest[l] - INT32_MIN));
  }
  return i;
}

CX_INLINE_ rank_range measure(form f, radix r, const char *keys, int64_t n) {
  rank_range all = {UINT64_MAX, 0};
  for (int64_t i = f.size <= sizeof(int32_t) ? measure_strips(f, &r, keys, n, &all) : 0; i < n; ++i)
    include_rank(&all, rank_at(f, &r, keys, i));
  return all;
}

CX_INLINE_ void count(form f, radix r, const char *keys, int64_t n, digit d, int64_t *counts, int64_t *next) {
  const uint64_t mask = ((uint64_t)1 << d.bits) - 1;
  if (!next) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < n; ++i) ++counts[rank_at(f, &r, keys, i) >> d.shift & mask];
    return;
  }
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t rest = rank_at(f, &r, keys, i) >> d.shift;
    ++counts[rest & mask];
    ++next[rest >> d.bits & mask];
  }
}

CX_INLINE_ void scatter(form f, radix r, pairs to, pairs from, int64_t n, digit d, int64_t *places, bool far) {
  const uint64_t mask = ((uint64_t)1 << d.bits) - 1;
#pragma GCC unroll 4
  for (int64_t i = 0; i < n; ++i) {
    uint64_t key;
    memcpy(&key, element_at(from.keys, i, f.size), f.size);
    const int64_t at = places[rank_at(f, &r, from.keys, i) >> d.shift & mask]++;
    memcpy(element_at(to.keys, at, f.size), &key, f.size);
    if (far) __builtin_prefetch(element_at(to.keys, at, f.size) + PREFETCH_BYTES, 1);
    if (!to.values) continue;
    move_element(to.values, at, from.values, i, r.value_size);
    if (far) __builtin_prefetch(element_at(to.values, at, r.value_size) + PREFETCH_BYTES, 1);
  }
}

CX_INLINE_ void insert(form f, radix r, pairs to, pairs from, int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t rank = rank_at(f, &r, from.keys, i);
    int64_t at = i;
    for (; at > 0 && rank < rank_at(f, &r, to.keys, at - 1); --at) {
      memcpy(element_at(to.keys, at, f.size), element_at(to.keys, at - 1, f.size), f.size);
      if (to.values) move_element(to.values, at, to.values, at - 1, r.value_size);
    }
    memcpy(element_at(to.keys, at, f.size), element_at(from.keys, i, f.size), f.size);
    if (to.values) move_element(to.values, at, from.values, i, r.value_size);
  }
}

/* Keys without values get loops of their own. */
#define DEFINE_LOOPS(name, ...)                                                                                     \
  static rank_range measure_##name(const radix *r, const char *keys, int64_t n) {                                   \
    return measure((form){__VA_ARGS__}, *r, keys, n);                                                               \
  }                                                                                                                 \
  static void count_##name(const radix *r, const char *keys, int64_t n, digit d, int64_t *counts, int64_t *next) {  \
    count((form){__VA_ARGS__}, *r, keys, n, d, counts, next);                                                       \
  }                                                                                                                 \
  static void scatter_##name(const radix *r, pairs to, pairs from, int64_t n, digit d, int64_t *places, bool far) { \
    if (to.values) scatter((form){__VA_ARGS__}, *r, to, from, n, d, places, far);                                   \
    else if (far) scatter((form){__VA_ARGS__}, *r, (pairs){to.keys, NULL}, from, n, d, places, true);               \
    else scatter((form){__VA_ARGS__}, *r, (pairs){to.keys, NULL}, from, n, d, places, false);                       \
  }                                                                                                                 \
  static void insert_##name(const radix *r, pairs to, pairs from, int64_t n) {                                      \
    insert((form){__VA_ARGS__}, *r, to, from, n);                                                                   \
  }                                                                                                                 \
  static const radix_loops name = {measure_##name, count_##name, scatter_##name, insert_##name};

DEFINE_LOOPS(bits8, 1, false)
DEFINE_LOOPS(bits16, 2, false)
DEFINE_LOOPS(bits32, 4, false)
DEFINE_LOOPS(bits64, 8, false)
DEFINE_LOOPS(real32, 4, true)
DEFINE_LOOPS(real64, 8, true)

radix radix_for(const element_types *types) {
  static const radix_loops *const integers[] = {[1] = &bits8, [2] = &bits16, [4] = &bits32, [8] = &bits64};
  static const radix_loops *const reals[] = {[4] = &real32, [8] = &real64};
  const size_t size = types->key.element_size;
  const int class = type_class(types->key.type_);
  const uint64_t sign = (uint64_t)1 << (8 * size - 1);
  const uint64_t ascending = class == CX_CLASS_SIGNED_ || class == CX_CLASS_FLOAT_ ? sign : 0;
  return (radix){.loops = class == CX_CLASS_FLOAT_ ? reals[size] : integers[size],
                 .key_size = size,
                 .value_size = types->value.element_size,
                 .flip = types->function.builtin == CX_ORDER_ASCENDING_ ? ascending : ascending ^ (2 * sign - 1)};
}
