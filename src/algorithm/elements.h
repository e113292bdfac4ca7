/* How the generic kernels handle elements whose types they do not know.
 *
 * A call has three types: keys are tested, compared or moved; values are summed, or moved with their keys; sums are
 * the accumulators, and also the indices and counts that an algorithm reads or writes. On the CPU the functions below
 * look these up as they run. element_text.c defines the same names for kernels that are compiled from their text.
 * Both take the code from element_code.h. */
#ifndef CEXEC_ALGORITHM_ELEMENTS_H
#define CEXEC_ALGORITHM_ELEMENTS_H

#include "algorithm/numbers.h"
#include "base/kernel.h"

#include <string.h>

enum { MOST_SUM_BYTES = 256, SUM_ALIGNMENT = 16, MOST_HELD_KEY_BYTES = 16 };

typedef struct cx_types_ {
  cx_array key, value, sum;                             /* without data */
  const number *key_number, *value_number, *sum_number; /* NULL if not arithmetic, or only moved */
  function_info function;                               /* with the CPU code of a built-in one filled in */
  bool converts;                                        /* values to sums */
  bool subtracts, has_offsets; /* the call needs functions that the text of others leaves out */
} element_types;

typedef struct cx_sum_ {
  _Alignas(SUM_ALIGNMENT) unsigned char bytes[MOST_SUM_BYTES];
} cx_sum_;

/* For a kernel's own variables. In an array of them, the keys lie at their true size. */
typedef struct cx_key_ {
  _Alignas(MOST_HELD_KEY_BYTES) unsigned char bytes[MOST_HELD_KEY_BYTES];
} cx_key_;

static inline char *element_at(const void *array, int64_t i, size_t size) { return (char *)array + i * (int64_t)size; }

static inline cx_array array_like(cx_array model, void *data) {
  model.data = data;
  return model;
}

/* Stands for any element of that size, at any address. */
#define DEFINE_BYTES(size)                    \
  typedef struct __attribute__((may_alias)) { \
    unsigned char at[size];                   \
  } bytes##size;

DEFINE_BYTES(4)
DEFINE_BYTES(8)
DEFINE_MOVE(move_1_byte, unsigned char)
DEFINE_MOVE(move_4_bytes, bytes4)
DEFINE_MOVE(move_8_bytes, bytes8)

/* The usual sizes become single moves. */
CX_INLINE_ void move_element(void *to, int64_t i, const void *from, int64_t j, size_t size) {
  if (size == 4) move_4_bytes(NULL, to, i, from, j);
  else if (size == 8) move_8_bytes(NULL, to, i, from, j);
  else if (size == 1) move_1_byte(NULL, to, i, from, j);
  else memcpy(element_at(to, i, size), element_at(from, j, size), size);
}

void swap_elements(void *a, int64_t i, void *b, int64_t j, size_t size);

/* ---- Keys and values ---- */

/* A number's functions get no `how` unless they read it: once its address escapes, a kernel copies it in each
 * iteration. */

static inline void cx_move_key_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
  move_element(to, i, from, j, how->types->key.element_size);
}

DEFINE_HAS_VALUES(how->types->value.element_size > 0)

static inline void cx_move_value_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
  move_element(to, i, from, j, how->types->value.element_size);
}

static inline void cx_swap_keys_(const cx_how_ *how, void *a, int64_t i, void *b, int64_t j) {
  swap_elements(a, i, b, j, how->types->key.element_size);
}

static inline const void *cx_key_at_(const cx_how_ *how, const void *keys, int64_t i) {
  return element_at(keys, i, how->types->key.element_size);
}

DEFINE_TESTS(how->types->function.test, cx_key_at_)
DEFINE_SAME_BY_ORDER(same_by_order)
DEFINE_SAME_BY_VALUE(cx_same_number_, how->types->key_number->equal, cx_key_at_)

/* ==, unless there is a comparator. */
static inline bool cx_same_(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) {
  if (__builtin_expect(!how->types->function.params, true)) return cx_same_number_(how, a, i, b, j);
  return same_by_order(how, a, i, b, j);
}

static inline double cx_real_key_(const cx_how_ *how, const void *keys, int64_t i) {
  return how->types->key_number->real(NULL, keys, i);
}

/* An integer key, modulo 2^64. */
static inline uint64_t cx_whole_key_(const cx_how_ *how, const void *keys, int64_t i) {
  return (uint64_t)how->types->key_number->get_index(NULL, keys, i);
}

static inline void cx_count_up_(const cx_how_ *how, void *keys, int64_t i) {
  how->types->key_number->count_up(how, keys, i);
}

static inline void cx_subtract_(const cx_how_ *how, void *out, const void *in, int64_t begin, int64_t end,
                                const void *edge, int64_t k) {
  how->types->key_number->subtract(NULL, out, in, begin, end, edge, k);
}

/* ---- Indices ---- */

static inline int64_t cx_get_index_(const cx_how_ *how, const void *indices, int64_t i) {
  return how->types->sum_number->get_index(NULL, indices, i);
}

static inline void cx_put_index_(const cx_how_ *how, void *indices, int64_t i, int64_t index) {
  how->types->sum_number->put_index(NULL, indices, i, index);
}

/* Where segment `s` starts. The offsets are the keys of a reduction, and the indices of a sort. */
static inline int64_t cx_offset_(const cx_how_ *how, const void *offsets, int64_t s) {
  const element_types *t = how->types;
  return (t->function.role == CX_ROLE_REDUCER_ ? t->key_number : t->sum_number)->get_index(NULL, offsets, s);
}

/* ---- Sums ---- */

static inline void cx_start_(const cx_how_ *how, cx_sum_ *sum) { how->types->function.fold(sum, NULL, 0); }

static inline void cx_move_sum_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
  move_element(to, i, from, j, how->types->sum.element_size);
}

/* Adds values[begin..end-1] to `sum`. */
void cx_add_(const cx_how_ *how, cx_sum_ *sum, const void *values, int64_t begin, int64_t end);

/* The same, and writes the running sums. */
void cx_scan_(const cx_how_ *how, cx_sum_ *sum, void *out, const void *values, int64_t begin, int64_t end,
              bool exclusive);

/* Adds sums[begin..end-1] to `sum`. Only for a call with offsets. */
void cx_add_sums_(const cx_how_ *how, cx_sum_ *sum, const void *sums, int64_t begin, int64_t end);

/* Adds the products of the two arrays. For the CPU alone. */
void add_products(const cx_how_ *how, cx_sum_ *sum, const void *a, const void *b, int64_t begin, int64_t end);

#endif
