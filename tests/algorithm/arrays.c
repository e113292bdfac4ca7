#include "arrays.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARRAYS = 256, LARGEST_WITH_EVERY_PATTERN = 70 };

static struct {
  void *memory;
  void (*release)(void *);
} arrays[MOST_ARRAYS];
static int array_count;
static bool cleanup_is_due;
static uint64_t seed;

uint64_t random_bits(void) {
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9U ^ seed >> 32;
}

void free_arrays(void) {
  for (; array_count > 0; --array_count) arrays[array_count - 1].release(arrays[array_count - 1].memory);
}

static void end_test(__attribute__((unused)) void *nothing) {
  free_arrays();
  cleanup_is_due = false;
  seed = 0;
}

static void *keep(void *memory, void (*release)(void *)) {
  CHECK(memory != NULL && array_count < MOST_ARRAYS);
  if (!cleanup_is_due) test_defer(end_test, NULL);
  cleanup_is_due = true;
  arrays[array_count].release = release;
  return arrays[array_count++].memory = memory;
}

void *host_array(int64_t n, size_t size) { return keep(calloc(n > 0 ? (size_t)n : 1, size), free); }

void *device_copy(cx_scheduler *s, const void *host, int64_t n, size_t size) {
  void *device = keep(cx_alloc(s, (size_t)n * size), cx_free);
  CHECK_RUN(s, cx_copy(device, host, (size_t)n * size));
  return device;
}

void *device_junk(cx_scheduler *s, int64_t n, size_t size) {
  return device_copy(s, memset(host_array(n, size), 0x5a, (size_t)n * size), n, size);
}

void check_array(const char *file, int line, cx_scheduler *s, const void *device, const void *wanted, int64_t n,
                 size_t size) {
  char *found = host_array(n, size);
  CHECK_RUN(s, cx_copy(found, device, (size_t)n * size));
  if (memcmp(found, wanted, (size_t)n * size) == 0) return;
  size_t at = 0;
  while (found[at] == ((const char *)wanted)[at]) ++at;
  test_fail(file, line, "element %zu of %lld, of %zu bytes, is wrong", at / size, (long long)n, size);
}

int64_t count_from(cx_scheduler *s, cx_sender *work) {
  int64_t count = -1;
  CHECK_RUN(s, cx_pipe(work, CX_INTO(&count)));
  return count;
}

bool answer_from(cx_scheduler *s, cx_sender *work) {
  bool answer = false;
  CHECK_RUN(s, cx_pipe(work, CX_INTO(&answer)));
  return answer;
}

enum { RANDOM, EQUAL, SORTED, REVERSED, FEW, RUNS, EXTREME, PATTERNS };

static int key_for(int pattern, int64_t i, int previous) {
  static const int extremes[] = {INT_MIN, INT_MAX, 0, -1, INT_MIN + 1, INT_MAX - 1};
  const uint64_t bits = random_bits();
  switch (pattern) {
  case RANDOM: return (int)(uint32_t)bits;
  case EQUAL: return 7;
  case SORTED: return (int)i - 20;
  case REVERSED: return 20 - (int)i;
  case FEW: return (int)(bits % 5) - 2;
  case RUNS: return previous + (bits % (i < 20000 ? 50 : 9000) == 0);
  default: return extremes[bits % 6];
  }
}

static void check_input(cx_scheduler *s, input_check *check, int pattern, int64_t n) {
  int *keys = HOST(int, n);
  for (int64_t i = 0; i < n; ++i) keys[i] = key_for(pattern, i, i > 0 ? keys[i - 1] : 0);
  check(s, keys, n);
  free_arrays();
}

void for_each_input(cx_scheduler *s, input_check *check) {
  static const int64_t boundaries[] = {1, 4, 8, 16, 24, 32, 64, 256, 1024, 1056, 2048, 3840, 4096, 8192, 32768};
  int turn = 0;
  for (size_t b = 0; b < sizeof boundaries / sizeof *boundaries; ++b)
    for (int64_t n = boundaries[b] - 1; n <= boundaries[b] + 1; ++n)
      for (int k = 0; k < (n <= LARGEST_WITH_EVERY_PATTERN && n % 8 == 1 ? PATTERNS : 1); ++k)
        check_input(s, check, turn++ % PATTERNS, n);
  const int64_t large = TEST_SANITIZED || test_is_on(ON_SHUFFLE | ON_LOOP) ? 9001 : 40001;
  for (int pattern = 0; pattern < PATTERNS; ++pattern) check_input(s, check, pattern, large);
}
