/* Host functions, and the cx_call through which they take and send values.
 * A cx_call is valid until its function returns; in a cx_async, until cx_complete if that is later. */
#ifndef CEXEC_CALL_H
#define CEXEC_CALL_H

#include <cexec/detail/types.h>
#include <cexec/status.h>

/** CX_OK sends what was put, CX_STOPPED stops, and anything else is an error. */
typedef cx_status cx_then_fn(cx_call *call, void *user);

/** Gives away the sender that it returns. */
typedef cx_sender *cx_let_fn(cx_call *call, void *user);

/** Handles the indices begin..end-1. Runs on several threads at once, each with its own `call`. */
typedef cx_status cx_bulk_fn(cx_call *call, int64_t begin, int64_t end, void *user);

/** Starts something that will call cx_complete. */
typedef void cx_async_fn(cx_call *call, void *user);

/** The k-th incoming value. If it is missing or has another type, gives zero and fails the step with CX_ERR_TYPE. */
#define CX_GET(call, k, type) (*(__typeof__(type) *)cx_call_get_(call, k, CX_TYPE_(type), CX_ZERO_(type)))

/** Appends an outgoing value: CX_PUT(call, pair, (pair){1, 2}). If it cannot be kept, the step fails. */
#define CX_PUT(call, type, ...) cx_call_put_(call, CX_TYPE_(type), CX_TEMPORARY_(type, __VA_ARGS__))

/** The number of incoming values. */
CX_API_ size_t cx_call_count(const cx_call *call);

/** In an error handler, the error; else NULL. */
CX_API_ const cx_error *cx_call_error(const cx_call *call);

/** The step's scheduler, borrowed. */
CX_API_ cx_scheduler *cx_call_scheduler(const cx_call *call);

/** In cx_enqueue and cx_capture on a GPU: the CUstream (or cudaStream_t) or the cl_command_queue to queue on, for this
 *  call only. Else NULL. */
CX_API_ void *cx_call_stream(const cx_call *call);

/** In cx_defer: memory of the step's scheduler, or of its temp_alloc hook, that lives as long as the operation; in a
 *  sender that cx_let_* returned, or in the body of a split or a future, until that sender's work has finished.
 *  On failure, and in any other step, returns NULL and fails the step. */
CX_API_ void *cx_call_temp(cx_call *call, size_t bytes);

/** The value of the innermost cx_with for `key_` around this step, or NULL. */
CX_API_ void *cx_query(const cx_call *call, const void *key_);

/** Whether this step has been asked to stop. */
CX_API_ bool cx_stop_requested(const cx_call *call);

/** Sets the message of the step's error and returns `code`, for `return cx_fail(call, ...)`. */
CX_API_ cx_status cx_fail(cx_call *call, cx_status code, const char *format, ...) __attribute__((format(printf, 3, 4)));

/** Ends a cx_async: once, from any thread. Later steps may run inside this call. */
CX_API_ void cx_complete(cx_call *call, cx_status status);

/** In a cx_async: calls `fn(user)` at most once, on the thread that requests a stop, or at once if one has been
 *  requested. Never called after cx_complete returns. `fn` may call cx_complete. One callback for each call. */
CX_API_ void cx_on_stop(cx_call *call, void (*fn)(void *), void *user);

#endif
