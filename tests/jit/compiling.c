/* When the compiler runs, and what is said when it cannot. */
#include "support.h"

#include <stdlib.h>

static uint64_t compiles(const cx_scheduler *s) { return cx_scheduler_count(s, CX_COUNT_COMPILES); }

CX_FOR_KERNEL(triple, (i), ((int64_t *, x)), { x[i] *= 3; })
CX_FOR_KERNEL(treble, (i), ((int64_t *, x)), { x[i] *= 3; })

TEST(each_distinct_kernel_is_compiled_once_even_without_a_cache) {
  isolate();
  setenv("CEXEC_CACHE_DIR", "/dev/null/cache", 1);
  static const char *const specs[] = {"threads,jit=on", "serial,jit=on", "shuffle,jit=on"};
  for (size_t k = 0; k < COUNT_OF(specs); ++k) {
    cx_scheduler *s = test_open(specs[k]);
    const int64_t n = 10 + (int64_t)k;
    int64_t *x = device_array(s, n);
    cx_sender *twice = cx_pipe(CX_FOR(triple, cx_range1(n), .x = x), CX_FOR(treble, cx_range1(n), .x = x));
    CHECK_SENDS(s, cx_pipe(fill(x, n, 5), fill(x, n, 1), cx_repeat_n(2, twice), sum_of(x, n)), 81 * n);
    CHECK_EQ(compiles(s), k == 0 ? 3 : 0);
  }
}

CX_COMPARATOR(by_last_digit, (int64_t, a, b), (), { return a % 10 < b % 10; })

TEST(algorithm_on_a_cpu_is_compiled_only_for_a_function_of_the_user) {
  enum { N = 30000 };
  isolate();
  cx_scheduler *s = test_open("threads,jit=on");
  int64_t *x = device_array(s, N);
  CHECK_RUN(s, cx_pipe(CX_FILL(x, N, 1), CX_INCLUSIVE_SCAN(x, x, N, CX_SUM), CX_SORT(x, N, CX_DESCENDING)));
  CHECK(x[0] == N && x[N - 1] == 1);
  CHECK_EQ(compiles(s), 0);
  CHECK_RUN(s, CX_SORT(x, N, by_last_digit));
  CHECK(x[1] == N - 10 && x[N - 1] == 9);
  CHECK_LT(0, compiles(s));
}

static void *add_compiles(void *total) {
  *(atomic_int *)total += run_two_kernels("serial,jit=on");
  return NULL;
}

TEST(threads_that_connect_at_once_share_the_compiles) {
  enum { THREADS = 4 };
  isolate();
  setenv("CEXEC_CACHE_DIR", "/dev/null/cache", 1);
  atomic_int total = 0;
  pthread_t threads[THREADS];
  for (int k = 0; k < THREADS; ++k) threads[k] = start_thread(add_compiles, &total);
  for (int k = 0; k < THREADS; ++k) join_thread(threads[k]);
  CHECK_EQ(total, 2);
}

TEST(later_process_compiles_only_for_another_setting_of_fma) {
  isolate();
  CHECK_EQ(compiles_of(start_process()), 2);
  CHECK_EQ(run_two_kernels("threads,jit=on,fma=off"), 0);
  CHECK_EQ(run_two_kernels("threads,jit=on,fma=on"), 2);
}

static void check_connect_fails(cx_scheduler *s, const char *script, cx_status code, const char *cause) {
  int64_t x = 1;
  use_compiler_script(script);
  CHECK_REFUSED(s, cx_pipe(CX_FOR(triple, cx_range1(1), .x = &x), sum_of(&x, 1), fill(&x, 1, 0)), code, cause);
  CHECK_EQ(count_files("tmp") + count_files("cache"), 0);
}

TEST(failed_compile_names_the_kernel_and_the_cause_and_leaves_nothing) {
  isolate();
  use_compiler_script("exec cc \"$@\"");
  cx_scheduler *s = test_open("serial,jit=on");
  check_connect_fails(s, "exit 1", CX_ERR_COMPILE, "triple (compiling.c:");
  check_connect_fails(s, "echo 'cannot find ld' >&2; exit 1", CX_ERR_COMPILE, "cannot find ld");
  check_connect_fails(s, "echo half >\"$3\"; touch \"$TMPDIR/litter\"; kill -KILL $$", CX_ERR_COMPILE, "signal 9");
  check_connect_fails(s, "echo nonsense >\"$3\"", CX_ERR_UNAVAILABLE, "cannot be loaded");
  use_compiler_script("exec cc \"$@\"");
  CHECK_EQ(run_two_kernels("serial,jit=on"), 2);
}

static int64_t host_function(int64_t v) { return v + 1; }

CX_FOR_KERNEL(call_host, (i), ((int64_t *, x)), { x[i] = host_function(x[i]); })

TEST_ON(kernel_that_uses_what_it_cannot_see_is_refused_by_name, ON_JIT) {
  CHECK_REFUSED(s, CX_FOR(call_host, cx_range1(1), .x = device_array(s, 1)), CX_ERR_COMPILE, "`host_function");
}

static void check_invalid(const char *spec, const char *cause) {
  cx_error err = {0};
  CHECK(!cx_scheduler_open(spec, &err));
  CHECK_STATUS(err.code, CX_ERR_INVALID, &err);
  CHECK_CONTAINS(err.message, cause);
}

TEST(option_that_would_do_nothing_is_invalid) {
  check_invalid("serial,fma=on", "needs jit=on");
  check_invalid("threads,jit=off,fma=on", "needs jit=on");
  check_invalid("threads,jit=yes", "jit=on|off");
  check_invalid("loop,jit=on", "unknown option");
  check_invalid("cuda,jit=on", "fma=on|off");
  test_open("threads,fma=off");
  test_open("shuffle,fma=on"); /* it stands in for a GPU, whose spec may say so */
}
