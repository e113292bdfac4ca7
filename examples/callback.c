/* cx_async turns a callback API into a sender.
 *
 * Prints:
 *   port 443
 */
#include "example.h"

#include <pthread.h>

/* Someone else's library, which answers on a thread of its own. */
typedef struct request {
  pthread_t thread;
  void (*answer)(int port, void *context);
  void *context;
} request;

static void *serve(void *user) {
  request *r = user;
  r->answer(443, r->context);
  return NULL;
}

static int look_up_port(request *r, void (*answer)(int port, void *context), void *context) {
  r->answer = answer;
  r->context = context;
  return pthread_create(&r->thread, NULL, serve, r);
}

/* The adaptor. */
static void on_answer(int port, void *call) {
  CX_PUT(call, int, port);
  cx_complete(call, CX_OK);
}

static void start_look_up(cx_call *call, void *user) {
  int error = look_up_port(user, on_answer, call);
  if (error) cx_complete(call, cx_fail(call, error, "the look-up did not start"));
}

int main(void) {
  request r;
  int port = 0;
  cx_error err;
  require(cx_sync_wait(cx_pipe(cx_async(start_look_up, &r), CX_INTO(&port)), &err) == CX_OK, err.message);
  printf("port %d\n", port);
  return pthread_join(r.thread, NULL);
}
