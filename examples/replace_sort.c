/* A policy that logs every sort, and replaces the sort of two ints with a kernel of its own.
 *
 * Prints:
 *   CX_SORT of 5 keys, CX_DESCENDING: the base's
 *   CX_SORT of 2 keys, CX_ASCENDING: mine
 *   4 5 3 2 1
 */
#include "example.h"

#include <string.h>

CX_FOR_KERNEL(order_pair, (i), ((int *, keys)), {
  const int a = keys[0], b = keys[1];
  keys[0] = a < b ? a : b;
  keys[1] = a < b ? b : a;
})

static cx_sender *log_sorts(void *log, cx_call *call, const cx_algorithm *a) {
  (void)call;
  if (a->kind != CX_ALGORITHM_SORT) return NULL;
  const bool mine = a->n == 2 && CX_ARRAY_IS(a->keys, int) && strcmp(a->function, "CX_ASCENDING") == 0;
  fprintf(log, "%s of %d keys, %s: %s\n", a->name, (int)a->n, a->function, mine ? "mine" : "the base's");
  return mine ? CX_FOR(order_pair, cx_range1(1), .keys = a->keys.data) : cx_algorithm_base(a);
}

int main(void) {
  cx_error err;
  cx_scheduler *base = open_or_exit(NULL);
  cx_scheduler *s =
      cx_scheduler_derive(base, &(cx_hooks){.size = sizeof(cx_hooks), .algorithm = log_sorts}, stdout, &err);
  require(s != NULL, err.message);

  int result[5];
  int *keys = alloc_or_exit(s, sizeof result);
  run_or_exit(s, cx_pipe(CX_SEQUENCE(keys, 5, 1, 1), CX_SORT(keys, 5, CX_DESCENDING), CX_SORT(keys, 2),
                         cx_copy(result, keys, sizeof result)));
  printf("%d %d %d %d %d\n", result[0], result[1], result[2], result[3], result[4]);

  cx_free(keys);
  cx_scheduler_close(s);
  cx_scheduler_close(base);
  return 0;
}
