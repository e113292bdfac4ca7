/* Algorithms in a pipeline, with functions of our own, and an algorithm of our own. Build it with cexec-cc.
 *
 * Prints:
 *   the distinct keys add up to 45
 *   there are 10 of them
 *   the least value above 0.5 is 0.6
 *   400 values are above 0.5; the first peak is at 7, and the first low at 0
 */
#include "example.h"

#include <math.h>

CX_FOR_KERNEL(scramble, (i), ((int *, keys), (double *, x)), {
  keys[i] = (int)(i * 7 % 10);
  x[i] = keys[i] / 10.0;
})
CX_REDUCE_KERNEL(add, (i), ((const int *, x)), (int64_t, sum, CX_SUM), { sum += x[i]; })

typedef struct ranked {
  double value;
  int64_t index;
} ranked;

CX_PREDICATE(above, (double, x), ((double, limit)), { return x > limit; })
CX_COMPARATOR(by_table, (int, a, b), ((const double *, table)), { return table[a] < table[b]; })
CX_REDUCER(best, (ranked, a, b), (-INFINITY, -1),
           { return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a; })
CX_REDUCE_KERNEL(peak, (i), ((const double *, x)), (ranked, top, best), { top = best(top, (ranked){x[i], i}); })

typedef struct column {
  const int *x;
  int64_t n;
} column;

static cx_sender *count_distinct(cx_call *call, void *user) {
  const column *c = user;
  int *copy = cx_call_temp(call, c->n * sizeof *copy); /* a failure fails the connect */
  return cx_pipe(cx_copy(copy, c->x, c->n * sizeof *copy), CX_SORT(copy, c->n), CX_UNIQUE(copy, copy, c->n));
}

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  int64_t n = 1000, sum = 0, count = 0;
  int *keys = alloc_or_exit(s, n * sizeof *keys);
  int *distinct = alloc_or_exit(s, n * sizeof *distinct);
  double *x = alloc_or_exit(s, n * sizeof *x);
  run_or_exit(s, CX_FOR(scramble, cx_range1(n), .keys = keys, .x = x));

  cx_sender *work = cx_pipe(CX_SORT(keys, n), CX_UNIQUE(distinct, keys, n), /* sends the count */
                            CX_REDUCE(add, cx_range_at(CX_IN(0, int64_t), n), .x = distinct), CX_INTO(&sum));
  run_or_exit(s, work);
  printf("the distinct keys add up to %d\n", (int)sum);

  run_or_exit(s, cx_pipe(cx_defer(count_distinct, &(column){keys, n}), CX_INTO(&count)));
  printf("there are %d of them\n", (int)count);

  double *kept = alloc_or_exit(s, n * sizeof *kept);
  double least = 0;
  cx_sender *sort_kept = cx_pipe(CX_COPY_IF(kept, x, n, above, .limit = 0.5), /* sends the count */
                                 cx_sized_at(CX_IN(0, int64_t), CX_SORT(kept, n)));
  run_or_exit(s, cx_pipe(sort_kept, cx_copy(&least, kept, sizeof least)));
  printf("the least value above 0.5 is %g\n", least);
  cx_free(kept);

  ranked top = {0, 0};
  int lowest = -1;
  cx_sender *order = cx_pipe(CX_SEQUENCE(keys, n, 0, 1), CX_SORT(keys, n, by_table, .table = x),
                             cx_copy(&lowest, keys, sizeof lowest));
  run_or_exit(s,
              cx_pipe(cx_when_all(CX_COUNT_IF(x, n, above, .limit = 0.5), CX_REDUCE(peak, cx_range1(n), .x = x), order),
                      CX_INTO(&count, &top)));
  printf("%d values are above 0.5; the first peak is at %d, and the first low at %d\n", (int)count, (int)top.index,
         lowest);

  cx_free(x);
  cx_free(distinct);
  cx_free(keys);
  cx_scheduler_close(s);
  return 0;
}
