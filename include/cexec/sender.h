/* Senders: immutable descriptions of work, and the ways to compose them.
 *
 * Every function here is callable from any thread, takes the senders that it is given, copies strings, and borrows
 * `user` pointers. None returns NULL: bad arguments or no memory give a broken sender, which connecting reports.
 * A step either passes its incoming values on or sends a new list. A source drops them. */
#ifndef CEXEC_SENDER_H
#define CEXEC_SENDER_H

#include <cexec/call.h>
#include <cexec/detail/sender.h>

/** Keeps `s` for one more use, and returns it. Each use gets its own state. */
CX_API_ cx_sender *cx_ref(cx_sender *s);

/** Drops a sender that will not be used. NULL is ignored. */
CX_API_ void cx_unref(cx_sender *s);

/* ---- Sequence ---- */

/** One step after another. */
#define cx_pipe(...) cx_pipe_list_(CX_SENDER_LIST_(__VA_ARGS__))
CX_API_ cx_sender *cx_pipe_n(cx_sender *const *steps, size_t n);

/** Parentheses: the handlers in `body` do not see earlier errors and stops. */
CX_API_ cx_sender *cx_group(cx_sender *body);

/** Does nothing, and passes. */
CX_API_ cx_sender *cx_pass(void);

/** Sends its incoming values, to keep them through a join. */
CX_API_ cx_sender *cx_forward(void);

/* ---- Sources ---- */

/** Sends no values. */
CX_API_ cx_sender *cx_just(void);

/** Sends one value. */
#define CX_JUST(type, ...) cx_just_value_(CX_TYPE_(type), CX_TEMPORARY_(type, __VA_ARGS__))

/** Fails with `code`, which is neither CX_OK nor CX_STOPPED. `message` may be NULL. */
CX_API_ cx_sender *cx_just_error(cx_status code, const char *message);

CX_API_ cx_sender *cx_just_stopped(void);

/** Sends the innermost loop's round, as an int64_t from 0. */
CX_API_ cx_sender *cx_iteration(void);

/** Runs `body` once in its life, at the first start. Every consumer (cx_ref it) gets the same outcome.
 *  For a graph that runs again, use cx_dag. */
CX_API_ cx_sender *cx_split(cx_sender *body);

/* ---- Schedulers. A move holds for the rest of its pipe, and notices a stop request. ---- */

/** A source that moves to `s`. */
CX_API_ cx_sender *cx_schedule(cx_scheduler *s);

/** Moves to `s` with the values, error or stop. */
CX_API_ cx_sender *cx_continues_on(cx_scheduler *s);

/** Runs `body` on `s` with the incoming values. */
CX_API_ cx_sender *cx_starts_on(cx_scheduler *s, cx_sender *body);

/** Like cx_starts_on, and then moves back. */
CX_API_ cx_sender *cx_on(cx_scheduler *s, cx_sender *body);

/* ---- Host functions. On a device scheduler they run on a host thread, once earlier work has finished. ---- */

/** Calls `fn` on values, on an error, or on a stop, and sends what it puts. */
CX_API_ cx_sender *cx_then(cx_then_fn *fn, void *user);
CX_API_ cx_sender *cx_upon_error(cx_then_fn *fn, void *user);
CX_API_ cx_sender *cx_upon_stopped(cx_then_fn *fn, void *user);

/** Runs the sender that `fn` returns, with the same incoming values and scheduler. */
CX_API_ cx_sender *cx_let_value(cx_let_fn *fn, void *user);
CX_API_ cx_sender *cx_let_error(cx_let_fn *fn, void *user);
CX_API_ cx_sender *cx_let_stopped(cx_let_fn *fn, void *user);

/** Stands for the sender that `fn` returns at connect, when the scheduler is known but no values are. */
CX_API_ cx_sender *cx_defer(cx_let_fn *fn, void *user);

/** Calls `fn` on chunks of 0..n-1, and passes. Refused on a device scheduler. */
CX_API_ cx_sender *cx_bulk(int64_t n, cx_bulk_fn *fn, void *user);

/** Adapts a callback API: `fn` starts it, and cx_complete ends it and sends what was put. */
CX_API_ cx_sender *cx_async(cx_async_fn *fn, void *user);

/** Stores the first incoming values through up to 64 pointers, to host or device memory, and passes. */
#define CX_INTO(...) cx_into_((const cx_target_[]){CX_EACH_(CX_TARGET_, ~, __VA_ARGS__)}, CX_COUNT_(__VA_ARGS__))

/** A stoppable wait that holds no worker. Passes. */
CX_API_ cx_sender *cx_delay(int64_t nanoseconds);

/* ---- Other libraries' work. `fn` sees no values and sends none. On a GPU it queues work on cx_call_stream and does
 * not wait for it. Elsewhere the stream is NULL, earlier steps have finished, and `fn` does the work itself. ---- */

/** Calls `fn` on every pass, and passes. It stays out of graphs, so a loop around it is driven by the host. */
CX_API_ cx_sender *cx_enqueue(cx_then_fn *fn, void *user);

/** Like cx_enqueue, but `fn` may be called just once, and what it queues is then recorded into a graph. */
CX_API_ cx_sender *cx_capture(cx_then_fn *fn, void *user);

/* ---- Forks. Each branch gets the incoming values and scheduler. ---- */

/** Sends the values of the branches that send, in order; passes if all pass.
 *  An error or stop in one branch asks the others to stop, and is the result once they have ended. */
#define cx_when_all(...) cx_when_all_list_(CX_SENDER_LIST_(__VA_ARGS__))
CX_API_ cx_sender *cx_when_all_n(cx_sender *const *branches, size_t n);

/** The first branch to complete, on any channel, is the result. The others are stopped and awaited. */
#define cx_when_any(...) cx_when_any_list_(CX_SENDER_LIST_(__VA_ARGS__))
CX_API_ cx_sender *cx_when_any_n(cx_sender *const *branches, size_t n);

/** Step `to` starts only when step `from` has finished. Both count from 0 in the array of steps. */
typedef struct cx_edge {
#pragma push_macro("from")
#undef from
#pragma push_macro("to")
#undef to
  size_t from, to;
#pragma pop_macro("from")
#pragma pop_macro("to")
} cx_edge;

/** Any graph of steps, which runs again at each start. What the steps send is dropped, and the whole passes.
 *  Errors and stops act as in cx_when_all, and skip the steps that have not started. Both arrays are copied.
 *  A cycle or an edge out of range is CX_ERR_INVALID at connect. */
CX_API_ cx_sender *cx_dag(cx_sender *const *steps, size_t n, const cx_edge *edges_, size_t m_);

/* ---- Loops and branches. Each round gets the incoming values. A stop is noticed between rounds. ---- */

/** Runs `body` n times, and passes. */
CX_API_ cx_sender *cx_repeat_n(int64_t n, cx_sender *body);

/** Runs `body` for as long as the last value that `test` sends is a true bool, and passes. */
CX_API_ cx_sender *cx_repeat_while(cx_sender *test, cx_sender *body);

/** Runs `body` until its last value is a true bool, and sends that round's other values. */
CX_API_ cx_sender *cx_repeat_until(cx_sender *body);

/** Takes the last incoming value, a bool, and runs one branch with the rest. */
CX_API_ cx_sender *cx_if(cx_sender *yes, cx_sender *no);

/* ---- Cleaning up, stopping and naming ---- */

/** Runs `cleanup` on all three channels, unstoppably and with no values, then passes the original result on.
 *  A failing cleanup replaces values or a stop, but not an earlier error. */
CX_API_ cx_sender *cx_finally(cx_sender *cleanup);

/** Lets `source` stop `body` too. The sender keeps the source alive. */
CX_API_ cx_sender *cx_stoppable(cx_stop_source *source, cx_sender *body);

/** Hides all stop requests from `body`. */
CX_API_ cx_sender *cx_unstoppable(cx_sender *body);

/** Calls `destroy(p)` when the last sender or operation that holds `body` is gone; also if the sender is broken. */
CX_API_ cx_sender *cx_owning(cx_sender *body, void *p, void (*destroy)(void *));

/** A group in which cx_query finds `pointer_` for `key_`, which is any address but NULL. Both are borrowed. */
CX_API_ cx_sender *cx_with(const void *key_, void *pointer_, cx_sender *body);

/** Names the steps of `body` in messages. */
CX_API_ cx_sender *cx_label(const char *name, cx_sender *body);

#endif
