/* A retry with growing pauses: the error handler returns the same work again.
 *
 * Prints:
 *   fetch: attempt 1 was refused
 *   fetch: attempt 2 was refused
 *   fetched 42
 */
#include "example.h"

#include <errno.h>

static cx_status fetch(cx_call *call, void *user) {
  int *attempts = user;
  if (++*attempts < 3) return cx_fail(call, EAGAIN, "attempt %d was refused", *attempts);
  CX_PUT(call, int, 42);
  return CX_OK;
}

static cx_sender *fetch_with_retries(int *attempts);

static cx_sender *try_again(cx_call *call, void *user) {
  int *attempts = user;
  const cx_error *error = cx_call_error(call);
  if (error->code != EAGAIN || *attempts == 5) return cx_just_error(error->code, error->message);
  puts(error->message);
  return cx_pipe(cx_delay(INT64_C(1000000) << *attempts), fetch_with_retries(attempts));
}

/* The group keeps the handler from seeing errors of whatever comes before it in a pipe. */
static cx_sender *fetch_with_retries(int *attempts) {
  return cx_group(cx_pipe(cx_label("fetch", cx_then(fetch, attempts)), cx_let_error(try_again, attempts)));
}

int main(void) {
  cx_scheduler *s = open_or_exit("threads");
  int attempts = 0, answer = 0;
  run_or_exit(s, cx_pipe(fetch_with_retries(&attempts), CX_INTO(&answer)));
  printf("fetched %d\n", answer);
  cx_scheduler_close(s);
  return 0;
}
