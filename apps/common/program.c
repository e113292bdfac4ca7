#include "common/program.h"

#include "common/error.h"

#include <cexec/operation.h>
#include <cexec/scheduler.h>
#include <cexec/stop.h>

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

void program_say(const char *format, ...) {
  fflush(stdout); /* so that a log of both streams keeps their order */
  fprintf(stderr, "%s: ", program_invocation_short_name);
  va_list args;
  va_start(args, format);
  vfprintf(stderr, format, args);
  va_end(args);
  fputc('\n', stderr);
}

int program_fail(const cx_error *err) {
  if (err->code == ERR_BAD_FILE) fprintf(stderr, "%s\n", err->message);
  else program_say("%s", err->message);
  return EXIT_CANNOT_RUN;
}

int program_finish(int code) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return code;
  program_say("cannot write to the standard output: %s", strerror(errno));
  return EXIT_CANNOT_RUN;
}

cx_status program_open_scheduler(const char *spec, cx_scheduler **scheduler, cx_error *err) {
  *scheduler = cx_scheduler_open(spec, err);
  if (!*scheduler) return err->code;
  if (strcmp(cx_scheduler_name(*scheduler), "loop") != 0) return CX_OK;
  return FAIL(err, CX_ERR_INVALID, "the loop scheduler is for programs that serve it; use serial, threads or cuda");
}

cx_status program_catch_interrupt(cx_stop_source **stop, cx_error *err) {
  *stop = cx_stop_source_create();
  cx_status status = *stop ? cx_stop_on_signal(*stop, SIGINT) : CX_ERR_NO_MEMORY;
  return status == CX_OK ? CX_OK : FAIL(err, status, "cannot catch Ctrl-C");
}

cx_status program_explain(const cx_op *op, const char *format, cx_error *err) {
  if (strcmp(format, "text") != 0 && strcmp(format, "dot") != 0)
    return FAIL(err, CX_ERR_INVALID, "--explain is text or dot, not '%s'", format);
  cx_status status = cx_op_explain(op, format, stdout);
  return status == CX_OK ? CX_OK : FAIL(err, status, "cannot print the plan");
}

double program_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void json_number(const char *key, double value) {
  if (isfinite(value)) printf(", \"%s\": %.16g", key, value);
  else printf(", \"%s\": null", key);
}
