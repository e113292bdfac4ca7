/* Every arithmetic type, with its extreme values. The checks see the elements as long doubles. */
#include "arrays.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct typed {
  size_t size;
  long double least, greatest;
  long double (*get)(const void *array, int64_t i);
  void (*put)(void *array, int64_t i, long double x);
  cx_sender *(*sort)(void *keys, int64_t n, bool descending);
  cx_sender *(*running_max)(void *x, int64_t n);
  cx_sender *(*unique)(void *x, int64_t n);
  cx_sender *(*min_by_key)(void *out_keys, void *out, void *x, int64_t n); /* `x` is both keys and values */
  cx_sender *(*count_and_add)(void *x, int64_t n); /* 0, 1, 2 and so on; sends their sum as a double */
} typed;

static int by_value(const void *left, const void *right) {
  const long double a = *(const long double *)left;
  const long double b = *(const long double *)right;
  return (a > b) - (a < b);
}

static void check_values(cx_scheduler *s, const typed *t, const void *device, const long double *wanted, int64_t n,
                         bool reversed) {
  void *found = host_array(n, t->size);
  CHECK_RUN(s, cx_copy(found, device, (size_t)n * t->size));
  for (int64_t i = 0; i < n; ++i)
    if (t->get(found, i) != wanted[reversed ? n - 1 - i : i])
      FAIL("element %lld is %Lg", (long long)i, t->get(found, i));
}

/* Leaves the distinct values at the start of `sorted`. */
static void check_runs(cx_scheduler *s, const typed *t, long double *sorted, int64_t n) {
  void *host = host_array(n, t->size);
  int64_t runs = 0;
  for (int64_t i = 0; i < n; ++i) {
    t->put(host, i, sorted[i]);
    if (i == 0 || sorted[i] != sorted[runs - 1]) sorted[runs++] = sorted[i];
  }
  void *x = device_copy(s, host, n, t->size);
  void *keys = device_junk(s, runs, t->size);
  void *least = device_junk(s, runs, t->size);
  CHECK_EQ(count_from(s, t->min_by_key(keys, least, x, n)), runs);
  check_values(s, t, keys, sorted, runs, false);
  check_values(s, t, least, sorted, runs, false);
  CHECK_EQ(count_from(s, t->unique(x, n)), runs);
  check_values(s, t, x, sorted, runs, false);
}

static void check_type(cx_scheduler *s, const typed *t) {
  const int64_t n = test_is_on(ON_SHUFFLE) || TEST_SANITIZED ? 1100 : 33000;
  void *host = host_array(n, t->size);
  long double *model = HOST(long double, n);
  long double *greatest = HOST(long double, n);
  for (int64_t i = 0; i < n; ++i) {
    const long double part = ldexpl((long double)random_bits(), -64 - (int)(random_bits() % 4 * 9));
    const long double end = random_bits() % 2 ? t->least : t->greatest;
    t->put(host, i, i % 1000 == 999 ? end : end * part);
    model[i] = t->get(host, i);
    greatest[i] = i > 0 && greatest[i - 1] > model[i] ? greatest[i - 1] : model[i];
  }
  qsort(model, (size_t)n, sizeof *model, by_value);
  for (int descending = 0; descending < 2; ++descending) {
    void *keys = device_copy(s, host, n, t->size);
    CHECK_RUN(s, t->sort(keys, n, descending));
    check_values(s, t, keys, model, n, descending);
  }
  void *x = device_copy(s, host, n, t->size);
  CHECK_RUN(s, t->running_max(x, n));
  check_values(s, t, x, greatest, n, false);
  check_runs(s, t, model, n);
  if (!t->count_and_add) return;
  double sum = 0;
  CHECK_RUN(s, cx_pipe(t->count_and_add(x, 100), CX_INTO(&sum)));
  CHECK_EQ(sum, t->greatest == 1 ? 99 : 4950);
}

#define TEST_TYPE(name, T, least, greatest, where)                                                                \
  typedef T name;                                                                                                 \
  static long double get_##name(const void *array, int64_t i) { return ((const name *)array)[i]; }                \
  static void put_##name(void *array, int64_t i, long double x) { ((name *)array)[i] = (name)x; }                 \
  static cx_sender *sort_##name(void *keys, int64_t n, bool descending) {                                         \
    return descending ? CX_SORT((name *)keys, n, CX_DESCENDING) : CX_SORT((name *)keys, n);                       \
  }                                                                                                               \
  static cx_sender *max_##name(void *x, int64_t n) { return CX_INCLUSIVE_SCAN((name *)x, (name *)x, n, CX_MAX); } \
  static cx_sender *unique_##name(void *x, int64_t n) { return CX_UNIQUE((name *)x, (name *)x, n); }              \
  static cx_sender *by_key_##name(void *keys, void *out, void *x, int64_t n) {                                    \
    return CX_REDUCE_BY_KEY((name *)keys, (name *)out, (name *)x, (name *)x, n, CX_MIN);                          \
  }                                                                                                               \
  static cx_sender *add_##name(void *x, int64_t n) {                                                              \
    return cx_pipe(CX_SEQUENCE((name *)x, n, 0, 1), CX_REDUCE_ARRAY(double, (name *)x, n, CX_SUM));               \
  }                                                                                                               \
  TEST_ON(name##_are_sorted_scanned_and_summed, where) {                                                          \
    check_type(s, &(typed){sizeof(name), least, greatest, get_##name, put_##name, sort_##name, max_##name,        \
                           unique_##name, by_key_##name, sizeof(name) <= sizeof(double) ? add_##name : NULL});    \
  }

enum { EACH_KIND = ON_THREADS | ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_OPENCL };

TEST_TYPE(bools, bool, 0, 1, EACH_KIND)
TEST_TYPE(signed_chars, signed char, SCHAR_MIN, SCHAR_MAX, EACH_KIND)
TEST_TYPE(unsigned_chars, unsigned char, 0, UCHAR_MAX, EACH_KIND)
TEST_TYPE(shorts, short, SHRT_MIN, SHRT_MAX, EACH_KIND)
TEST_TYPE(unsigned_shorts, unsigned short, 0, USHRT_MAX, EACH_KIND)
TEST_TYPE(ints, int, INT_MIN, INT_MAX, EACH_KIND)
TEST_TYPE(unsigned_ints, unsigned, 0, UINT_MAX, EACH_KIND)
TEST_TYPE(long_longs, long long, LLONG_MIN, LLONG_MAX, EACH_KIND)
TEST_TYPE(unsigned_longs, unsigned long, 0, ULONG_MAX, EACH_KIND)
TEST_TYPE(floats, float, -FLT_MAX, FLT_MAX, EACH_KIND)
TEST_TYPE(doubles, double, -DBL_MAX, DBL_MAX, EACH_KIND)
TEST_TYPE(long_doubles, long double, -LDBL_MAX, LDBL_MAX, ON_THREADS)
