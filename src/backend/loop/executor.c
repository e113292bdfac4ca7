/* A scheduler made of someone else's event loop or pool. */
#include "backend/cpu/execute.h"
#include "backend/scheduler.h"
#include "base/error.h"
#include "pool/pool.h"

#include <string.h>

typedef struct executor {
  cx_post_fn *post;
  void *user;
  void (*destroy)(void *user);
  char name[];
} executor;

static void run_task(void *t) { ((task *)t)->run(t); }

/* The task may finish, and drop the last other reference, while `post` still uses the executor. */
static cx_status post_to_executor(cx_scheduler *s, task *t) {
  const executor *e = scheduler_ref(s)->state;
  const cx_status status = e->post(run_task, t, e->user);
  cx_scheduler_close(s);
  return status;
}

static void close_executor(cx_scheduler *s) {
  executor *e = s->state;
  if (e->destroy) e->destroy(e->user);
  heap_free(e);
}

static const backend executor_backend = {.name = "executor",
                                         .close = close_executor,
                                         .prepare = cpu_prepare,
                                         .release = cpu_release,
                                         .explain = cpu_explain,
                                         .post = post_to_executor};

cx_scheduler *cx_scheduler_from_executor(const char *name, cx_post_fn *post, void *user, void (*destroy)(void *user),
                                         cx_error *err) {
  if (!name || !post) {
    error_set(err, CX_ERR_INVALID, "cx_scheduler_from_executor: the %s is NULL", name ? "post function" : "name");
    return NULL;
  }
  if (trace_start(err) != CX_OK) return NULL;
  const size_t name_bytes = strlen(name) + 1;
  executor *e = heap_alloc(sizeof *e + name_bytes);
  cx_scheduler *s = e ? scheduler_create(&executor_backend) : NULL;
  if (!s) {
    heap_free(e);
    error_no_memory(err);
    return NULL;
  }
  *e = (executor){post, user, destroy};
  s->name = memcpy(e->name, name, name_bytes);
  s->state = e;
  return s;
}
