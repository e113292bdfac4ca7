#include "lang/job.h"

#include "base/error.h"
#include "base/system.h"

#include <fenv.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#if UNDER_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(p, bytes) (void)0
#endif

static void run_or_catch(job *j, void (*work)(job *j, void *context), void *context) {
  if (setjmp(j->failed) == 0) work(j, context);
}

cx_status job_run(arena *memory, cx_error *err, void (*work)(job *j, void *context), void *context) {
  job j = {.memory = memory, .err = err};
  /* Numbers are read, folded and written as a compiler does, whatever locale, traps or rounding the program has. */
  const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return error_no_memory(err);
  const locale_t callers_locale = uselocale(plain);
  fenv_t callers_rounding;
  fegetenv(&callers_rounding);
  fesetenv(FE_DFL_ENV);
  run_or_catch(&j, work, context);
  fesetenv(&callers_rounding);
  uselocale(callers_locale);
  freelocale(plain);
  return j.status;
}

void job_out_of_memory(job *j) {
  j->status = error_no_memory(j->err);
  longjmp(j->failed, 1);
}

void job_refuse(job *j, const char *file, int line, const char *message) {
  j->status = error_set(j->err, CX_ERR_COMPILE, "%s:%d: %s", file, line, message);
  longjmp(j->failed, 1);
}

void *job_alloc(job *j, size_t bytes) {
  /* AddressSanitizer sees only the arena's chunks, so it is shown a gap after each piece. */
  enum { GAP = UNDER_ASAN ? ARENA_ALIGNMENT : 0 };
  char *p = arena_alloc_zero(j->memory, bytes + GAP);
  if (!p) job_out_of_memory(j);
  ASAN_POISON_MEMORY_REGION(p + bytes, GAP);
  return p;
}

char *job_print(job *j, const char *format, ...) {
  char *text = NULL;
  JOB_FORMAT(j, format, text);
  return text;
}

void job_descend(job *j, int limit, const char *file, int line) {
  if (++j->depth > limit) job_refuse(j, file, line, job_print(j, "this is nested more than %d deep", limit));
}

void *job_keep(job *j, arena *memory, const void *data, size_t bytes) {
  void *copy = arena_alloc(memory, bytes + 1);
  if (!copy) job_out_of_memory(j);
  return bytes ? memcpy(copy, data, bytes) : copy;
}

const char *job_keep_text(job *j, arena *memory, const char *text) {
  return text ? job_keep(j, memory, text, strlen(text) + 1) : NULL;
}
