/* The test harness. It supplies main(); `--help` lists the options.
 * Each test runs in its own process, with a time-out. Tests on a GPU share a few, since a context is slow to make. */
#ifndef CEXEC_TESTS_HARNESS_H
#define CEXEC_TESTS_HARNESS_H

#include <cexec/cexec.h>

/* ---- Defining tests ---- */

enum {
  ON_SERIAL = 1 << 0,
  ON_THREADS = 1 << 1,
  ON_LOOP = 1 << 2, /* served by a thread of the harness */
  ON_SHUFFLE_STREAM = 1 << 3,
  ON_SHUFFLE_GRAPH = 1 << 4,
  ON_CUDA_AUTO = 1 << 5,
  ON_CUDA_STREAM = 1 << 6,
  ON_CUDA_GRAPH = 1 << 7,
  ON_CUDA_PERSISTENT = 1 << 8,
  ON_OPENCL = 1 << 14,
  ON_CPU = ON_SERIAL | ON_THREADS | ON_LOOP,
  ON_SHUFFLE = ON_SHUFFLE_STREAM | ON_SHUFFLE_GRAPH,
  ON_CUDA = ON_CUDA_AUTO | ON_CUDA_STREAM | ON_CUDA_GRAPH | ON_CUDA_PERSISTENT,
  ON_GPU = ON_CUDA | ON_OPENCL, /* OpenCL runs a GPU's code even on a CPU */
  ON_DEVICE = ON_SHUFFLE | ON_GPU,
  ON_ALL = ON_CPU | ON_DEVICE,

  UNFUSED = 1 << 9,      /* every spec that takes it gets fuse=off */
  NEEDS_GPU = 1 << 10,   /* opens cuda by itself; skipped where there is no GPU */
  OWN_PROCESS = 1 << 11, /* forks, ruins the context, counts compiles or changes the process in some other way */

  ON_JIT = 1 << 12,   /* also with jit=on, as every test of threads or shuffle is under --jit */
  ON_CHECK = 1 << 13, /* likewise with check=on, and --check */

  NEEDS_OPENCL = 1 << 15, /* opens opencl by itself; skipped where no device works */
};

/* TEST(name) { ... } runs once. */
#define TEST(name) TEST_WITH(name, 0)
#define TEST_WITH(name, flags)           \
  static void name(void);                \
  TEST_REGISTER(name, flags, name, NULL) \
  static void name(void)

/* TEST_ON(name, ON_ALL) { ... } runs once for each spec, on the scheduler `s`, which the harness opens and closes. */
#define TEST_ON(name, flags)             \
  static void name(cx_scheduler *s);     \
  TEST_REGISTER(name, flags, NULL, name) \
  static void name(__attribute__((unused)) cx_scheduler *s)

/* ---- Checks. A failure, on any thread, ends the test. ---- */

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(...) ((__VA_ARGS__) ? (void)0 : FAIL("%s is false", #__VA_ARGS__))

/* For numbers of any type, compared by value. */
#define CHECK_EQ(a, b) test_compare(__FILE__, __LINE__, #a " == " #b, a, b, TEST_EQUAL)
#define CHECK_NE(a, b) test_compare(__FILE__, __LINE__, #a " != " #b, a, b, TEST_LESS | TEST_GREATER)
#define CHECK_LT(a, b) test_compare(__FILE__, __LINE__, #a " < " #b, a, b, TEST_LESS)
#define CHECK_LE(a, b) test_compare(__FILE__, __LINE__, #a " <= " #b, a, b, TEST_LESS | TEST_EQUAL)
#define CHECK_NEAR(a, b, tolerance) test_near(__FILE__, __LINE__, #a " is near " #b, a, b, tolerance)

#define CHECK_STR(text, wanted) test_text(__FILE__, __LINE__, #text, text, wanted, true)
#define CHECK_CONTAINS(text, part) test_text(__FILE__, __LINE__, #text, text, part, false)

/* CHECK_STATUS(cx_wait(op, &err), CX_OK, &err) also prints the message. `err` may be NULL. */
#define CHECK_STATUS(status, wanted, err) test_status(__FILE__, __LINE__, status, wanted, err)

/* Runs `work` on `s`, and it must succeed. */
#define CHECK_RUN(s, ...) test_run(__FILE__, __LINE__, s, __VA_ARGS__)

/* Ends the test as skipped. Only on the test's own thread. */
_Noreturn void test_skip(const char *reason);

/* The time limit is there to catch a hang, so a test of many slow parts may have it anew for each. */
void test_restart_clock(void);

/* ---- Things that last until the test ends. Only on the test's own thread. ---- */

/* Calls fn(p) when the test has returned, the last one first. */
void test_defer(void (*fn)(void *), void *p);

/* Opens a scheduler or fails the test. A "loop" is served by a thread. With no compiler, jit=on skips the test. */
cx_scheduler *test_open(const char *spec);

/* The same with cx_scheduler_from_stream. */
cx_scheduler *test_open_stream(void *stream, const char *spec);

/* The spec of `s` in a TEST_ON, so test_open(test_spec()) gives a second scheduler of its kind. */
const char *test_spec(void);

/* Whether that spec is among `flags`, such as ON_DEVICE. */
bool test_is_on(unsigned flags);

/* Whether AddressSanitizer or ThreadSanitizer is compiled in, so that huge cases can shrink. */
#ifdef __has_feature
#define TEST_HAS_FEATURE(feature) __has_feature(feature)
#else
#define TEST_HAS_FEATURE(feature) 0
#endif
#if defined(__SANITIZE_THREAD__) || TEST_HAS_FEATURE(thread_sanitizer)
#define TEST_THREAD_SANITIZED 1
#else
#define TEST_THREAD_SANITIZED 0
#endif
#if defined(__SANITIZE_ADDRESS__) || TEST_HAS_FEATURE(address_sanitizer) || TEST_THREAD_SANITIZED
#define TEST_SANITIZED 1
#else
#define TEST_SANITIZED 0
#endif

/* ---- For the macros ---- */

typedef struct test_definition {
  const char *name;
  unsigned flags;
  void (*run)(void);
  void (*run_on)(cx_scheduler *s);
  struct test_definition *next;
} test_definition;

#define TEST_REGISTER(name, flags, run, run_on)                            \
  __attribute__((constructor)) static void register_##name(void) {         \
    static test_definition definition = {#name, flags, run, run_on, NULL}; \
    test_register(&definition);                                            \
  }

enum { TEST_LESS = 1, TEST_EQUAL = 2, TEST_GREATER = 4 };

void test_register(test_definition *definition);
_Noreturn void test_fail(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
void test_compare(const char *file, int line, const char *claim, long double a, long double b, unsigned allowed);
void test_near(const char *file, int line, const char *claim, double a, double b, double tolerance);
void test_text(const char *file, int line, const char *what, const char *text, const char *wanted, bool whole);
void test_status(const char *file, int line, cx_status status, cx_status wanted, const cx_error *err);
void test_run(const char *file, int line, cx_scheduler *s, cx_sender *work);

#endif
