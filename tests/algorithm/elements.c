/* Elements that are not plain numbers: odd sizes, arrays, qualified and over-aligned types. */
#include "arrays.h"

#include <string.h>

enum { N = 9001, LEVELS = 256, RUN = 700 };

static unsigned char *random_bytes(size_t size) {
  unsigned char *bytes = host_array(N, size);
  for (size_t k = 0; k < N * size; ++k) bytes[k] = (unsigned char)random_bits();
  return bytes;
}

#define CHECK_BYTES(s, device, wanted, n, size) check_array(__FILE__, __LINE__, s, device, wanted, n, size)

/* ---- Keys, which are tested and ordered by their first byte ---- */

typedef struct key_type {
  size_t size;
  cx_sender *(*keep_odd)(void *out, void *in, int64_t n);
  cx_sender *(*sort)(void *keys, int64_t n);
  cx_sender *(*unique)(void *keys, int64_t n);
} key_type;

static void check_keys(cx_scheduler *s, key_type t) {
  const unsigned char *host = random_bytes(t.size);
  unsigned char *wanted = host_array(N, t.size);
  void *keys = device_copy(s, host, N, t.size);
  void *out = device_junk(s, N, t.size);
  size_t count = 0;
  for (size_t i = 0; i < N; ++i)
    if (host[i * t.size] % 2) memcpy(wanted + count++ * t.size, host + i * t.size, t.size);
  CHECK_EQ(count_from(s, t.keep_odd(out, keys, N)), count);
  CHECK_BYTES(s, out, wanted, (int64_t)count, t.size);

  unsigned char *firsts = host_array(LEVELS, t.size);
  count = 0;
  for (size_t level = 0; level < LEVELS; ++level) {
    const unsigned char *first = wanted + count * t.size;
    for (size_t i = 0; i < N; ++i)
      if (host[i * t.size] == level) memcpy(wanted + count++ * t.size, host + i * t.size, t.size);
    memcpy(firsts + level * t.size, first, t.size);
  }
  CHECK_RUN(s, t.sort(keys, N));
  CHECK_BYTES(s, keys, wanted, N, t.size);
  CHECK_EQ(count_from(s, t.unique(keys, N)), LEVELS);
  CHECK_BYTES(s, keys, firsts, LEVELS, t.size);
}

enum { EACH_KIND = ON_THREADS | ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_OPENCL };

#define TEST_KEYS(T, FIRST_BYTE)                                                                                      \
  CX_PREDICATE(T##_is_odd, (const T, x), (), { return x FIRST_BYTE % 2 != 0; })                                       \
  CX_COMPARATOR(T##_is_less, (const T, a, b), (), { return a FIRST_BYTE < b FIRST_BYTE; })                            \
  static cx_sender *keep_##T(void *out, void *in, int64_t n) { return CX_COPY_IF((T *)out, (T *)in, n, T##_is_odd); } \
  static cx_sender *sort_##T(void *keys, int64_t n) { return CX_SORT((T *)keys, n, T##_is_less); }                    \
  static cx_sender *unique_##T(void *keys, int64_t n) { return CX_UNIQUE((T *)keys, (T *)keys, n, T##_is_less); }     \
  TEST_ON(keys_of_type_##T##_are_selected_and_sorted, EACH_KIND) {                                                    \
    check_keys(s, (key_type){sizeof(T), keep_##T, sort_##T, unique_##T});                                             \
  }

CX_SHARED(
    typedef struct { unsigned char first, rest[2]; } triple;

    typedef struct { _Alignas(16) unsigned char bytes[32]; } aligned_pair;

    typedef unsigned char short_row[12], long_row[40];)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
TEST_KEYS(triple, .first)
TEST_KEYS(aligned_pair, .bytes[0])
TEST_KEYS(short_row, [0])
TEST_KEYS(long_row, [0])
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Sums, which are joined by exclusive or ---- */

typedef struct sum_type {
  size_t size;
  cx_sender *(*scan)(void *out, void *in);
  cx_sender *(*scan_by_key)(void *out, const int *keys, void *in);
  cx_sender *(*reduce_by_key)(int *out_keys, void *out, const int *keys, void *in);
  cx_sender *(*reduce_into)(void *out, void *in);
} sum_type;

static void check_sums(cx_scheduler *s, sum_type t) {
  enum { RUNS = (N + RUN - 1) / RUN };
  const unsigned char *host = random_bytes(t.size);
  unsigned char *running = host_array(N, t.size);
  unsigned char *totals = host_array(RUNS, t.size);
  unsigned char *earlier_in_run = host_array(N, t.size);
  int *keys = HOST(int, N);
  for (size_t k = 0; k < N * t.size; ++k) {
    const size_t i = k / t.size;
    keys[i] = (int)(i / RUN);
    running[k] = (unsigned char)(host[k] ^ (i > 0 ? running[k - t.size] : 0));
    earlier_in_run[k] = totals[i / RUN * t.size + k % t.size];
    totals[i / RUN * t.size + k % t.size] ^= host[k];
  }
  void *in = device_copy(s, host, N, t.size);
  void *out = device_junk(s, N, t.size);
  CHECK_RUN(s, t.scan(out, in));
  CHECK_BYTES(s, out, running, N, t.size);
  CHECK_RUN(s, t.scan_by_key(out, UPLOAD(s, keys, N), in));
  CHECK_BYTES(s, out, earlier_in_run, N, t.size);
  CHECK_EQ(count_from(s, t.reduce_by_key(JUNK(s, int, RUNS), out, UPLOAD(s, keys, N), in)), RUNS);
  CHECK_BYTES(s, out, totals, RUNS, t.size);
  CHECK_RUN(s, t.reduce_into(out, in));
  CHECK_BYTES(s, out, running + (N - 1) * t.size, 1, t.size);
}

#define TEST_SUMS(size, word)                                                                             \
  CX_SHARED(typedef struct { word at[(size) / sizeof(word)]; } sum##size;)                                \
  CX_REDUCER(add##size, (sum##size, a, b), ({0}), {                                                       \
    for (size_t k = 0; k < (size) / sizeof(word); ++k) a.at[k] ^= b.at[k];                                \
    return a;                                                                                             \
  })                                                                                                      \
  static cx_sender *scan##size(void *out, void *in) {                                                     \
    return CX_INCLUSIVE_SCAN((sum##size *)out, (sum##size *)in, N, add##size);                            \
  }                                                                                                       \
  static cx_sender *scan_by_key##size(void *out, const int *keys, void *in) {                             \
    return CX_EXCLUSIVE_SCAN_BY_KEY((sum##size *)out, keys, (sum##size *)in, N, add##size);               \
  }                                                                                                       \
  static cx_sender *by_key##size(int *out_keys, void *out, const int *keys, void *in) {                   \
    return CX_REDUCE_BY_KEY(out_keys, (sum##size *)out, keys, (sum##size *)in, N, add##size);             \
  }                                                                                                       \
  static cx_sender *reduce##size(void *out, void *in) {                                                   \
    return cx_pipe(CX_REDUCE_ARRAY(sum##size, (sum##size *)in, N, add##size), CX_INTO((sum##size *)out)); \
  }                                                                                                       \
  TEST_ON(sums_of_##size##_bytes_are_scanned_and_reduced, EACH_KIND) {                                    \
    check_sums(s, (sum_type){size, scan##size, scan_by_key##size, by_key##size, reduce##size});           \
  }

TEST_SUMS(3, uint8_t)
TEST_SUMS(28, uint32_t)
TEST_SUMS(256, uint64_t)

/* ---- Others ---- */

TEST_ON(long_doubles_can_be_moved_anywhere, EACH_KIND) {
  long double *values = JUNK(s, long double, 3);
  int *keys = UPLOAD(s, ((int[]){2, 3, 1}), 3);
  long double found[3];
  CHECK_RUN(s, cx_pipe(CX_FILL(values, 3, 0.1L), CX_FILL(values, 1, 0.3L), CX_SORT_BY_KEY(keys, values, 3),
                       cx_copy(found, values, sizeof found)));
  CHECK(found[0] == 0.1L && found[1] == 0.3L && found[2] == 0.1L);
}

TEST(such_elements_compile_for_a_gpu) {
  static triple triples[2];
  static short_row rows[2];
  static long double reals[2];
  cx_error err;
  const cx_status status =
      cx_check_kernels(cx_pipe(CX_MIN_ELEMENT(triples, 2, triple_is_less), CX_IS_SORTED(rows, 2, short_row_is_less),
                               CX_REVERSE(reals, reals, 2)),
                       &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}

CX_SHARED(typedef unsigned char cache_line[64] __attribute__((aligned(64)));)
CX_PREDICATE(is_aligned, (const cache_line, line), (), { return (uintptr_t)line % 64 == 0; })

/* A hook need only align as malloc does. */
enum { MALLOC_ALIGNMENT = 16 };

static void *take_barely_aligned(void *base, size_t bytes) {
  char *p = cx_alloc(base, bytes + MALLOC_ALIGNMENT);
  return p ? p + MALLOC_ALIGNMENT : NULL;
}

static void free_barely_aligned(void *base, void *p, size_t bytes) {
  (void)base, (void)bytes;
  cx_free((char *)p - MALLOC_ALIGNMENT);
}

TEST_ON(copies_in_scratch_keep_their_alignment, ON_SERIAL) {
  const cx_hooks hooks = {.size = sizeof hooks, .temp_alloc = take_barely_aligned, .temp_free = free_barely_aligned};
  cx_scheduler *derived = cx_scheduler_derive(s, &hooks, s, NULL);
  static cache_line lines[5];
  CHECK_EQ(count_from(derived, CX_COPY_IF(lines, lines, 5, is_aligned)), 5);
  cx_scheduler_close(derived);
}
