/* The examples' error handling: say what went wrong, and exit. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <cexec/cexec.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool ok, const char *complaint) {
  if (ok) return;
  fprintf(stderr, "%s\n", complaint);
  exit(1);
}

static inline cx_scheduler *open_or_exit(const char *spec) {
  cx_error err;
  cx_scheduler *s = cx_scheduler_open(spec, &err);
  require(s != NULL, err.message);
  return s;
}

static inline void *alloc_or_exit(cx_scheduler *s, size_t bytes) {
  void *p = cx_alloc(s, bytes);
  require(p != NULL, "out of memory");
  return p;
}

static inline void run_or_exit(cx_scheduler *s, cx_sender *work) {
  cx_error err;
  require(cx_run(s, work, &err) == CX_OK, err.message);
}

#endif
