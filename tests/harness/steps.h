/* Small host steps, handshakes and checks on whole pipelines. Values are int64_t unless a name says otherwise. */
#ifndef CEXEC_TESTS_STEPS_H
#define CEXEC_TESTS_STEPS_H

#include "harness/harness.h"

#include <pthread.h>
#include <stdatomic.h>

enum { FIRST_ERROR = 41, SECOND_ERROR = 42 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define AN_HOUR INT64_C(3600000000000)

/* ---- Checks ---- */

/* `work` sends just these values. */
#define CHECK_SENDS(s, work, ...) \
  check_sends(__FILE__, __LINE__, s, work, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))
#define CHECK_SENDS_NOTHING(s, work) check_sends(__FILE__, __LINE__, s, work, NULL, 0)

/* Running `work`, or for CHECK_REFUSED connecting it, gives `code` and a message that contains `part`. */
#define CHECK_FAILS(s, work, code, part) check_fails(__FILE__, __LINE__, s, work, code, part)
#define CHECK_REFUSED(s, work, code, part) check_refused(__FILE__, __LINE__, s, work, code, part)
#define CHECK_STOPS(s, work) CHECK_FAILS(s, work, CX_STOPPED, "")

/* Waits for `op`, checks its outcome and destroys it. */
#define CHECK_ENDS(op, status) check_ends(__FILE__, __LINE__, op, status)

void check_sends(const char *file, int line, cx_scheduler *s, cx_sender *work, const int64_t *wanted, size_t count);
void check_fails(const char *file, int line, cx_scheduler *s, cx_sender *work, cx_status code, const char *part);
void check_refused(const char *file, int line, cx_scheduler *s, cx_sender *work, cx_status code, const char *part);
void check_ends(const char *file, int line, cx_op *op, cx_status status);

/* ---- Operations. A NULL `s` names no scheduler. ---- */

cx_op *connect_with(cx_scheduler *s, cx_sender *work, const cx_receiver *receiver);
cx_op *connect_on(cx_scheduler *s, cx_sender *work);
cx_op *start_on(cx_scheduler *s, cx_sender *work);
void start_and_wait(cx_op *op);

/* A receiver that calls `fn(user)` on every channel, after setting `status`. */
typedef struct any_receiver {
  void (*fn)(void *user);
  void *user;
  cx_status status;
} any_receiver;

cx_op *connect_to(cx_scheduler *s, cx_sender *work, any_receiver *receiver);

/* An operation that its own receiver restarts `restarts` times, and then destroys. */
typedef struct doomed {
  int restarts;
  cx_op *op;
  any_receiver receiver;
  atomic_int calls; /* counted last, so the test may go on once it sees the final one */
} doomed;

void connect_doomed(doomed *d, cx_scheduler *s, cx_sender *work);
void start_doomed(doomed *d, cx_scheduler *s, cx_sender *work);

/* These two are destroyed when the test ends. */
cx_stop_source *new_stop_source(void);
cx_scope *new_scope(void);

/* ---- Threads and handshakes. The test's time-out catches one that never comes. ---- */

pthread_t start_thread(void *(*main)(void *), void *argument);
void join_thread(pthread_t thread);
void sleep_microseconds(long microseconds);

/* Lets other threads run; `polls` counts the caller's tries so far. */
void back_off(int polls);
void await_count(atomic_int *count, int least);
void await_done(cx_op *op);

/* A thread in cx_wait. Nothing public shows that, so start_waiter returns when the kernel has put it to sleep. */
typedef struct waiter {
  cx_op *op;
  pthread_t thread;
  atomic_int id;
  cx_status status;
} waiter;

void start_waiter(waiter *w);
cx_status join_waiter(waiter *w);

/* Gives a wrong completion the chance to happen, and checks that it has not. */
#define CHECK_STILL_RUNNING(op) (sleep_microseconds(1000), CHECK(!cx_is_done(op)))

/* ---- Steps ---- */

/* One source for each channel, and the status that it ends with. */
enum { CHANNEL_COUNT = 3 };
extern const cx_status channel_status[CHANNEL_COUNT];
cx_sender *ending_with(cx_status status);

cx_sender *just(int64_t value);
cx_sender *just_bool(bool value);

/* Host functions: send `value`; send the first value plus `amount`; send whether the first value is below `limit`. */
cx_sender *host_emit(int64_t value);
cx_sender *host_plus(int64_t amount);
cx_sender *host_below(int64_t limit);

/* A host function that returns `status`. */
cx_sender *returning(cx_status status);

/* A host function that requests a stop, and sends nothing. */
cx_sender *requesting_stop(cx_stop_source *source);

/* Add one to an atomic_int. The step sends nothing. */
void increment(void *count);
cx_status count_call(cx_call *call, void *count);
cx_sender *counting(atomic_int *count);

/* A host function that fails the test. */
cx_status forbidden_call(cx_call *call, void *unused);
cx_sender *forbidden(void);

/* `let` is cx_let_value, cx_let_error, cx_let_stopped or cx_defer, and its function returns `next`. */
cx_sender *let_return(cx_sender *(*let)(cx_let_fn *, void *), cx_sender *next);

/* What a host function saw in its latest call. */
typedef struct probe {
  atomic_int calls;
  size_t value_count;
  cx_error error; /* zero outside an error handler */
  cx_scheduler *scheduler;
  pthread_t thread;
  bool stop_requested;
} probe;

cx_status probe_call(cx_call *call, void *user); /* takes a probe */
cx_sender *probing(probe *seen);

/* Probes whichever channel arrives, and sends nothing. */
cx_sender *probing_any(probe *seen);

/* A cx_async that the test steers. */
typedef struct gate {
  atomic_int entered;
  atomic_int stops; /* calls of the stop callback */
  cx_call *call;
  cx_status on_stop;
} gate;

/* Ignores a stop, and ends only at open_gate, which waits until it has been entered. */
cx_sender *held_at(gate *g);
void open_gate(gate *g, cx_status status);

/* Ends with `status`, inside its stop callback. */
cx_sender *until_stopped(gate *g, cx_status status);

#endif
