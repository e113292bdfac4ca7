/* A policy that picks a scheduler for each call, from its size.
 *
 * Prints:
 *   100 elements on serial: 4950
 *   100000 elements on threads: 4999950000
 */
#include "example.h"

enum { LEAST_FOR_THREADS = 50000 };

typedef struct variant {
  cx_scheduler *serial, *threads;
  cx_scheduler *chosen;
} variant;

static cx_sender *by_size(void *state, cx_call *call, const cx_algorithm *a) {
  (void)call;
  variant *v = state;
  v->chosen = a->n < LEAST_FOR_THREADS ? v->serial : v->threads;
  return cx_on(v->chosen, cx_algorithm_base(a));
}

int main(void) {
  cx_error err;
  variant v = {.serial = open_or_exit("serial"), .threads = open_or_exit("threads")};
  cx_scheduler *s =
      cx_scheduler_derive(v.serial, &(cx_hooks){.size = sizeof(cx_hooks), .algorithm = by_size}, &v, &err);
  require(s != NULL, err.message);

  for (int n = 100; n <= 100000; n *= 1000) {
    int *x = alloc_or_exit(s, n * sizeof *x);
    long long sum = 0;
    run_or_exit(s, cx_pipe(CX_SEQUENCE(x, n, 0, 1), CX_REDUCE_ARRAY(long long, x, n, CX_SUM), CX_INTO(&sum)));
    printf("%d elements on %s: %lld\n", n, cx_scheduler_name(v.chosen), sum);
    cx_free(x);
  }

  cx_scheduler_close(s);
  cx_scheduler_close(v.threads);
  cx_scheduler_close(v.serial);
  return 0;
}
