/* A plugin that uses a pool and the timer. */
#include <cexec/cexec.h>

CX_REDUCE_KERNEL(count, (i), (), (int, total, CX_SUM), { ++total; })

int work(void);
int work(void) {
  cx_scheduler *s = cx_scheduler_open("threads,count=2", NULL);
  int total = 0;
  cx_run(s, cx_pipe(cx_delay(1000000), CX_REDUCE(count, cx_range1(1000)), CX_INTO(&total)), NULL);
  cx_scheduler_close(s);
  return total;
}
