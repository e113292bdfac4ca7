/* A scope holds work that is started now and joined later.
 *
 * Prints:
 *   27 takes 111 steps
 */
#include "example.h"

typedef struct job {
  int start, steps;
} job;

static cx_status collatz(cx_call *call, void *user) {
  (void)call;
  job *j = user;
  for (int n = j->start; n > 1; n = n % 2 ? 3 * n + 1 : n / 2) ++j->steps;
  return CX_OK;
}

int main(void) {
  cx_scheduler *s = open_or_exit("threads");
  job jobs[100];
  cx_error err;

  cx_scope *scope = cx_scope_create();
  require(scope != NULL, "out of memory");
  for (int k = 0; k < 100; ++k) {
    jobs[k] = (job){.start = k};
    require(cx_spawn(scope, cx_starts_on(s, cx_then(collatz, &jobs[k])), &err) == CX_OK, err.message);
  }
  require(cx_sync_wait(cx_scope_join(scope), &err) == CX_OK, err.message);
  cx_scope_destroy(scope);

  printf("%d takes %d steps\n", jobs[27].start, jobs[27].steps);
  cx_scheduler_close(s);
  return 0;
}
