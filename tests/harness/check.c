/* Runs one case, and implements the checks. */
#include "harness/runner.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct deferred {
  void (*fn)(void *);
  void *p;
  struct deferred *next;
} deferred;

static test_case *current;
static deferred *cleanups;
static jmp_buf skip_target;
static unsigned seconds_allowed;

const char *test_spec(void) { return current->spec; }

bool test_is_on(unsigned flags) { return (current->kind & flags) != 0; }

void test_defer(void (*fn)(void *), void *p) {
  deferred *cleanup = malloc(sizeof *cleanup);
  CHECK(cleanup);
  *cleanup = (deferred){fn, p, cleanups};
  cleanups = cleanup;
}

static void run_cleanups(void) {
  while (cleanups) {
    deferred *cleanup = cleanups;
    cleanups = cleanup->next;
    cleanup->fn(cleanup->p);
    free(cleanup);
  }
}

void test_skip(const char *reason) {
  snprintf(current->reason, sizeof current->reason, "%s", reason);
  longjmp(skip_target, 1);
}

void test_restart_clock(void) { alarm(seconds_allowed); }

static outcome run_body(void) {
  if (setjmp(skip_target)) return SKIPPED;
  if (current->test->run_on) current->test->run_on(test_open(current->spec));
  else current->test->run();
  return PASSED;
}

void run_case(test_case *c, const run_options *options) {
  current = c;
  seconds_allowed = (unsigned)options->timeout_seconds;
  test_restart_clock(); /* left running, so that it also catches a hang at exit */
  const outcome result = run_body();
  run_cleanups();
  c->outcome = result;
}

void test_fail(const char *file, int line, const char *format, ...) {
  char message[4096];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  printf("%s:%d: %s [%s]: %s\n", file, line, current->test->name, current->spec, message);
  fflush(stdout);
  _exit(EXIT_FAILURE); /* other threads may be running, and what the test held is no leak worth a report */
}

void test_compare(const char *file, int line, const char *claim, long double a, long double b, unsigned allowed) {
  const unsigned relation = (a < b ? TEST_LESS : 0) | (a == b ? TEST_EQUAL : 0) | (a > b ? TEST_GREATER : 0);
  if (!(relation & allowed)) test_fail(file, line, "%s is false: %.21Lg against %.21Lg", claim, a, b);
}

void test_near(const char *file, int line, const char *claim, double a, double b, double tolerance) {
  if (fabs(a - b) <= tolerance) return;
  test_fail(file, line, "%s is false: %.17g against %.17g, tolerance %g", claim, a, b, tolerance);
}

void test_text(const char *file, int line, const char *what, const char *text, const char *wanted, bool whole) {
  if (!text) test_fail(file, line, "%s is NULL", what);
  if (whole ? strcmp(text, wanted) == 0 : strstr(text, wanted) != NULL) return;
  test_fail(file, line, "%s is \"%s\", but should %s \"%s\"", what, text, whole ? "be" : "contain", wanted);
}

void test_status(const char *file, int line, cx_status status, cx_status wanted, const cx_error *err) {
  if (status == wanted) return;
  const char *message = err && status != CX_OK ? err->message : "";
  test_fail(file, line, "the status is %d, but should be %d: %.*s", status, wanted, (int)sizeof err->message, message);
}

void test_run(const char *file, int line, cx_scheduler *s, cx_sender *work) {
  cx_error err = {0};
  test_status(file, line, cx_run(s, work, &err), CX_OK, &err);
}
