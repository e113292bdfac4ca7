/* A scheduler made of someone else's event loop: compute on a pool, and show the result on the loop's thread.
 *
 * Prints:
 *   the sum is 499500, says the main thread
 */
#include "example.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* The event loop, standing in for libuv, GLib or a GUI's: it reads events from a pipe. */
typedef struct event {
  void (*run)(void *task);
  void *task;
} event;

typedef struct event_loop {
  int pipe[2];
  pthread_t thread;
  bool quit;
} event_loop;

static void serve(event_loop *loop) {
  event e;
  while (!loop->quit && read(loop->pipe[0], &e, sizeof e) == sizeof e) e.run(e.task);
}

/* All that cexec needs from it. */
static cx_status post(void (*run)(void *task), void *task, void *user) {
  event_loop *loop = user;
  event e = {run, task};
  return write(loop->pipe[1], &e, sizeof e) == sizeof e ? CX_OK : errno;
}

CX_REDUCE_KERNEL(add_indices, (i), (), (int, sum, CX_SUM), { sum += (int)i; })

static cx_status show(cx_call *call, void *user) {
  event_loop *loop = user;
  bool at_home = pthread_equal(pthread_self(), loop->thread);
  printf("the sum is %d, says %s\n", CX_GET(call, 0, int), at_home ? "the main thread" : "another thread");
  return CX_OK;
}

static cx_status quit(cx_call *call, void *user) {
  (void)call;
  ((event_loop *)user)->quit = true;
  return CX_OK;
}

int main(void) {
  event_loop loop = {.thread = pthread_self()};
  require(pipe(loop.pipe) == 0, "cannot make a pipe");
  cx_scheduler *pool = open_or_exit("threads");

  cx_error err;
  cx_scheduler *ui = cx_scheduler_from_executor("ui", post, &loop, NULL, &err);
  require(ui != NULL, err.message);
  cx_sender *work = cx_pipe(cx_schedule(ui), cx_on(pool, CX_REDUCE(add_indices, cx_range1(1000))), cx_then(show, &loop),
                            cx_finally(cx_then(quit, &loop)));
  cx_op *op = cx_connect(work, NULL, &err);
  require(op != NULL, err.message);
  cx_start(op);
  serve(&loop);
  require(cx_wait(op, &err) == CX_OK, err.message);

  cx_op_destroy(op);
  cx_scheduler_close(ui);
  cx_scheduler_close(pool);
  return 0;
}
