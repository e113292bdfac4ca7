/* Stop sources, for cx_stoppable. All functions are callable from any thread, but not from a signal handler. */
#ifndef CEXEC_STOP_H
#define CEXEC_STOP_H

#include <cexec/status.h>

/** Returns NULL if there is no memory. */
CX_API_ cx_stop_source *cx_stop_source_create(void);

/** Asks all work under `source` to stop, now and in future. Stop callbacks run inside this call.
 *  Returns true for the first request only. */
CX_API_ bool cx_request_stop(cx_stop_source *source);

/** Makes `signal`, such as SIGINT, request a stop, until the source is destroyed; the old handler then returns.
 *  Returns CX_ERR_INVALID if the signal cannot be caught, or if another source has it. */
CX_API_ cx_status cx_stop_on_signal(cx_stop_source *source, int signal);

/** Gives up the caller's handle, without requesting a stop. NULL is ignored. */
CX_API_ void cx_stop_source_destroy(cx_stop_source *source);

#endif
