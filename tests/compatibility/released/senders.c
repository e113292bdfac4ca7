/* The macros of sender.h and call.h, and the structs that a program fills in, as of version 0.1.0. */
#include "arrays.h"

#include <stdatomic.h>

typedef struct pair {
  int first, second;
} pair;

static cx_status weigh(cx_call *call, void *user) {
  (void)user;
  const pair p = CX_GET(call, 0, pair);
  CX_PUT(call, double, (p.first - p.second) * CX_GET(call, 1, double));
  return CX_OK;
}

static cx_sender *weighing(void) {
  return cx_pipe(cx_when_all(CX_JUST(pair, (pair){7, 2}), cx_when_any(CX_JUST(double, 0.5))), cx_then(weigh, NULL));
}

TEST_ON(values_pass_through_forks_and_functions, ON_ALL) { CHECK_GIVES(double, 2.5, weighing()); }

static void receive(cx_call *call, void *result) { *(double *)result = CX_GET(call, 0, double); }

TEST_ON(receiver_gets_the_value, ON_ALL) {
  double result = 0;
  const cx_receiver receiver = {.size = sizeof receiver, .set_value = receive, .user = &result};
  cx_op *op = cx_connect(cx_starts_on(s, weighing()), &receiver, NULL);
  CHECK(op && cx_start(op) == CX_OK && cx_wait(op, NULL) == CX_OK);
  cx_op_destroy(op);
  CHECK_EQ(result, 2.5);
}

static cx_sender *count_sorts(void *sorts, cx_call *call, const cx_algorithm *a) {
  (void)call;
  if (a->kind != CX_ALGORITHM_SORT) return NULL;
  CHECK(a->size >= sizeof *a && a->n == 3 && CX_ARRAY_IS(a->keys, int));
  CHECK_STR(a->function, "CX_DESCENDING");
  ++*(int *)sorts;
  return cx_algorithm_base(a);
}

TEST_ON(hook_reads_a_call_and_hands_it_on, ON_ALL) {
  int sorts = 0, *x = ARRAY(int, 2, 3, 1);
  cx_scheduler *derived =
      cx_scheduler_derive(s, &(cx_hooks){.size = sizeof(cx_hooks), .algorithm = count_sorts}, &sorts, NULL);
  CHECK_RUN(derived, CX_SORT(x, 3, CX_DESCENDING));
  cx_scheduler_close(derived);
  CHECK_EQ(sorts, 1);
  CHECK_HOLDS(x, 3, 2, 1);
}

static void count_kernels(const cx_event *event, void *kernels) {
  if (event->kind != CX_EVENT_KERNEL) return;
  CHECK(*event->name && event->scheduler && event->begin_ns <= event->end_ns && event->count > 0);
  atomic_fetch_add((atomic_int *)kernels, 1);
}

TEST_ON(observer_reads_events, ON_ALL | OWN_PROCESS) {
  atomic_int kernels = 0;
  cx_observe(count_kernels, &kernels);
  CHECK_RUN(s, CX_FILL(ARRAY(int, 2, 3, 1), 3, 0));
  cx_observe(NULL, NULL);
  CHECK_EQ(kernels, 1);
}

typedef struct posted_task {
  void (*run)(void *task);
  void *task;
} posted_task;

static cx_status keep_task(void (*run)(void *task), void *task, void *posted) {
  CHECK(!((posted_task *)posted)->run);
  *(posted_task *)posted = (posted_task){run, task};
  return CX_OK;
}

TEST(executor_runs_an_algorithm) {
  posted_task posted = {0};
  cx_scheduler *s = cx_scheduler_from_executor("one task", keep_task, &posted, NULL, NULL);
  int x[] = {2, 3, 1};
  cx_op *op = cx_connect(cx_starts_on(s, CX_SORT(x, 3)), NULL, NULL);
  CHECK(op && cx_start(op) == CX_OK && posted.run);
  while (posted.run) {
    const posted_task next = posted;
    posted.run = NULL;
    next.run(next.task);
  }
  CHECK_EQ(cx_wait(op, NULL), CX_OK);
  CHECK_HOLDS(x, 1, 2, 3);
  cx_op_destroy(op);
  cx_scheduler_close(s);
}
