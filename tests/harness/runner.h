/* What the parts of the harness share. */
#ifndef CEXEC_TESTS_RUNNER_H
#define CEXEC_TESTS_RUNNER_H

#include "harness/harness.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { REASON_SIZE = 256 };

typedef enum outcome { PENDING, RUNNING, PASSED, FAILED, SKIPPED } outcome;

/* One test on one spec. Cases lie in memory that the runner shares with its children. */
typedef struct test_case {
  const test_definition *test;
  unsigned kind; /* the spec's ON_ flag, or 0 */
  char spec[64];
  _Atomic outcome outcome; /* whoever moves it from PENDING runs the case */
  _Atomic pid_t process;   /* that process, until it is reaped */
  char reason[REASON_SIZE];
} test_case;

typedef struct run_options {
  long jobs;
  long timeout_seconds;
  bool one_process;
  bool verbose;
} run_options;

/* check.c: runs the case in this process and records the outcome. Returns only if no check failed. */
void run_case(test_case *c, const run_options *options);

/* processes.c */
void *alloc_shared(size_t bytes);
void run_cases(test_case *cases, size_t count, const run_options *options);

/* schedulers.c: gives `c` its test's n-th spec. Returns false if there is none. */
bool assign_spec(test_case *c, size_t n, unsigned only);

#endif
