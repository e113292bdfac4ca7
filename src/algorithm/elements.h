/* How the generic kernels handle elements whose types they do not know.
 *
 * A call has three types: keys are tested, compared or moved; values are summed, or moved with their keys; sums are
 * the accumulators, and also the indices and counts that an algorithm reads or writes. On the CPU the functions below
 * look these up as they run. gpu_text.c defines the same names for the GPU, where they are compiled in. */
#ifndef CEXEC_ALGORITHM_ELEMENTS_H
#define CEXEC_ALGORITHM_ELEMENTS_H

#include "algorithm/numbers.h"
#include "base/kernel.h"

#include <string.h>

enum { MOST_ARGS_BYTES = 64, MOST_SUM_BYTES = 256, SUM_ALIGNMENT = 16 };

typedef struct element_types {
  cx_array key, value, sum;                             /* without data */
  const number *key_number, *value_number, *sum_number; /* NULL if not arithmetic, or only moved */
  function_info function;                               /* with the CPU code of a built-in one filled in */
  bool converts;                                        /* values to sums */
} element_types;

typedef struct cx_how_ {
  _Alignas(8) unsigned char args[MOST_ARGS_BYTES]; /* the function's arguments, an identity, or the constants */
  const element_types *types;
} cx_how_;

typedef struct cx_sum_ {
  _Alignas(SUM_ALIGNMENT) unsigned char bytes[MOST_SUM_BYTES];
} cx_sum_;

static inline char *element_at(const void *array, int64_t i, size_t size) { return (char *)array + (size_t)i * size; }

/* The usual sizes become single moves. */
CX_INLINE_ void move_element(void *to, int64_t i, const void *from, int64_t j, size_t size) {
  if (size == 4) memcpy(element_at(to, i, 4), element_at(from, j, 4), 4);
  else if (size == 8) memcpy(element_at(to, i, 8), element_at(from, j, 8), 8);
  else if (size == 1) *element_at(to, i, 1) = *element_at(from, j, 1);
  else memcpy(element_at(to, i, size), element_at(from, j, size), size);
}

/* ---- Keys and values ---- */

static inline void cx_move_key_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
  move_element(to, i, from, j, how->types->key.element_size);
}

/* Does nothing if `to` is NULL. */
static inline void cx_move_value_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
  if (to) move_element(to, i, from, j, how->types->value.element_size);
}

void cx_swap_keys_(const cx_how_ *how, void *keys, int64_t i, int64_t j);

static inline bool cx_matches_(const cx_how_ *how, const void *keys, int64_t i) {
  return how->types->function.test(how->args, element_at(keys, i, how->types->key.element_size), NULL);
}

static inline bool cx_before_(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) {
  const size_t size = how->types->key.element_size;
  return how->types->function.test(how->args, element_at(a, i, size), element_at(b, j, size));
}

/* ==, unless there is a comparator. */
static inline bool cx_same_(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) {
  const element_types *t = how->types;
  if (t->function.params) return !cx_before_(how, a, i, b, j) && !cx_before_(how, b, j, a, i);
  return t->key_number->equal(element_at(a, i, t->key.element_size), element_at(b, j, t->key.element_size));
}

static inline double cx_real_key_(const cx_how_ *how, const void *keys, int64_t i) {
  return how->types->key_number->real(keys, i);
}

/* An integer key, modulo 2^64. */
static inline uint64_t cx_whole_key_(const cx_how_ *how, const void *keys, int64_t i) {
  return (uint64_t)how->types->key_number->get_index(keys, i);
}

/* keys[i] = first + i * step, which are in `how`. */
static inline void cx_count_up_(const cx_how_ *how, void *keys, int64_t i) {
  how->types->key_number->count_up(keys, i, how->args);
}

/* ---- Indices ---- */

static inline int64_t cx_get_index_(const cx_how_ *how, const void *indices, int64_t i) {
  return how->types->sum_number->get_index(indices, i);
}

static inline void cx_put_index_(const cx_how_ *how, void *indices, int64_t i, int64_t index) {
  how->types->sum_number->put_index(indices, i, index);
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

/* Adds the products of the two arrays. For the CPU alone. */
void add_products(const cx_how_ *how, cx_sum_ *sum, const void *a, const void *b, int64_t begin, int64_t end);

#endif
