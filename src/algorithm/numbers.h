/* The CPU code for each arithmetic type. */
#ifndef CEXEC_ALGORITHM_NUMBERS_H
#define CEXEC_ALGORITHM_NUMBERS_H

#include "algorithm/element_code.h"

#include <cexec/algorithm.h>

enum { BUILTIN_REDUCERS = CX_MAX + 1 };

DEFINE_HOW

/* Holds any number exactly, long double aside, on its way to another type. */
typedef union wide_number {
  int64_t as_signed;
  uint64_t as_unsigned;
  double as_real;
} wide_number;

typedef struct number {
  cx_type_ type;
  const char *name, *wrapping_name;
  cx_test_fn_ *before[2]; /* ascending and descending */
  bool (*equal)(const void *a, const void *b);
  double (*real)(const cx_how_ *how, const void *array, int64_t i);
  void (*count_up)(const cx_how_ *how, void *array, int64_t i);
  void (*subtract)(const cx_how_ *how, void *out, const void *in, int64_t begin, int64_t end, const void *edge,
                   int64_t k);
  int64_t (*get_index)(const cx_how_ *how, const void *array, int64_t i);
  void (*put_index)(const cx_how_ *how, void *array, int64_t i, int64_t index);
  void (*widen)(wide_number *to, const void *from, int64_t count);
  void (*narrow)(void *to, const wide_number *from, int from_class, int64_t count);
  void (*multiply)(void *products, const void *a, const void *b, int64_t count);
  cx_fold_fn_ *fold[BUILTIN_REDUCERS];
  cx_scan_fn_ *scan[BUILTIN_REDUCERS];
} number;

static inline int type_class(cx_type_ type) { return (int)(type & 0xff); }

static inline bool is_integer(cx_type_ type) {
  return type_class(type) == CX_CLASS_SIGNED_ || type_class(type) == CX_CLASS_UNSIGNED_;
}

/* NULL unless the type is arithmetic. */
const number *number_of(cx_type_ type);

#endif
