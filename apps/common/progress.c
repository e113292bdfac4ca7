#include "common/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { TICK_NANOSECONDS = 250 * 1000 * 1000, LINE_WIDTH = 79 };

static cx_status draw(cx_call *call, void *user) {
  (void)call;
  progress *p = user;
  char line[LINE_WIDTH + 1];
  p->describe(line, sizeof line, p->user);
  fprintf(stderr, "\r%s\033[K", line);
  p->drawn = true;
  return CX_OK;
}

bool progress_is_wanted(void) { return isatty(STDERR_FILENO); }

/* The ticker has its own thread, since the main one may be computing. */
void progress_begin(progress *p) {
  cx_scheduler *aside = progress_is_wanted() ? cx_scheduler_open("threads,count=1", NULL) : NULL;
  if (!aside) return;
  cx_sender *tick = cx_pipe(cx_delay(TICK_NANOSECONDS), cx_then(draw, p));
  p->ticker = cx_connect(cx_starts_on(aside, cx_repeat_n(INT64_MAX, tick)), NULL, NULL);
  if (p->ticker) cx_start(p->ticker);
  cx_scheduler_close(aside);
}

void progress_end(progress *p) {
  cx_op_destroy(p->ticker);
  p->ticker = NULL;
  if (p->drawn) fputs("\r\033[K", stderr);
}
