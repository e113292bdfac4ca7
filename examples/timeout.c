/* A timeout is a race against a delay. The loser is stopped, here between two rounds of a loop.
 *
 * Prints:
 *   quick work: done
 *   endless work: timed out
 */
#include "example.h"

#include <errno.h>

static const int64_t millisecond = 1000000;

CX_THEN_KERNEL(never_done, ((bool *, done)), { *done = false; })

static cx_sender *with_timeout(int64_t nanoseconds, cx_sender *work) {
  return cx_when_any(work, cx_pipe(cx_delay(nanoseconds), cx_just_error(ETIMEDOUT, "timed out")));
}

static void attempt(cx_scheduler *s, const char *name, cx_sender *work) {
  cx_error err;
  printf("%s: %s\n", name, cx_run(s, work, &err) == CX_OK ? "done" : err.message);
}

int main(void) {
  cx_scheduler *s = open_or_exit("threads");
  attempt(s, "quick work", with_timeout(60000 * millisecond, cx_delay(millisecond)));
  attempt(s, "endless work",
          with_timeout(20 * millisecond, cx_repeat_until(CX_THEN(never_done, .done = CX_OUT(bool)))));
  cx_scheduler_close(s);
  return 0;
}
