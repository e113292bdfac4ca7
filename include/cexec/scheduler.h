/* Schedulers: where work runs. All functions are callable from any thread. */
#ifndef CEXEC_SCHEDULER_H
#define CEXEC_SCHEDULER_H

#include <cexec/status.h>

/** Opens the scheduler that `spec` names, such as "threads,count=4" or "cuda,mode=graph".
 *  A NULL spec means $CEXEC_SCHEDULER, else cuda, else threads.
 *  Returns NULL with CX_ERR_INVALID for a bad spec, and with CX_ERR_UNAVAILABLE if it cannot work here. */
CX_API cx_scheduler *cx_scheduler_open(const char *spec, cx_error *err);

/** Must arrange for `run(task)` to be called once, later, on a thread of the executor. Called from any thread.
 *  Any status but CX_OK says that `run` will not be called, and fails the step that wanted to move. */
typedef cx_status cx_post_fn(void (*run)(void *task), void *task, void *user);

/** Makes a CPU scheduler out of someone else's event loop or pool. `name` is copied.
 *  `destroy(user)`, if given, is called when the scheduler is gone, but not if this call fails. */
CX_API cx_scheduler *cx_scheduler_from_executor(const char *name, cx_post_fn *post, void *user,
                                                void (*destroy)(void *user), cx_error *err);

/** Gives up the caller's handle. Senders, operations and allocations keep the scheduler alive. NULL is ignored. */
CX_API void cx_scheduler_close(cx_scheduler *s);

/** "serial", "threads", "cuda", "shuffle", "loop", or an executor's name. Lives as long as `s`. */
CX_API const char *cx_scheduler_name(const cx_scheduler *s);

typedef enum cx_counter {
  CX_COUNT_LAUNCHES,      /**< kernels handed over, after fusion, alone or in a graph */
  CX_COUNT_HOST_WAITS,    /**< times that host code needed a queue to have finished */
  CX_COUNT_QUEUE_WAITS,   /**< times that a queue was ordered after another */
  CX_COUNT_GRAPHS_BUILT,  /**< executable graphs made */
  CX_COUNT_GRAPH_SUBMITS, /**< graphs launched */
  CX_COUNT_COMPILES       /**< runs of the GPU compiler; a cache hit is none */
} cx_counter;

/** How often `which` has happened on `s` since it was opened. */
CX_API uint64_t cx_scheduler_count(const cx_scheduler *s, cx_counter which);

/** Serves a "loop" scheduler on the calling thread until cx_loop_finish has been called and its queue is empty.
 *  May be called again. Returns CX_ERR_INVALID for any other scheduler, or if the loop is already being served. */
CX_API cx_status cx_loop_run(cx_scheduler *s);

/** Lets the current cx_loop_run return, or the next one if there is none. */
CX_API void cx_loop_finish(cx_scheduler *s);

#endif
