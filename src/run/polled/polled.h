/* Steps that another library ends when it is polled, perhaps by one thread only: cexec-mpi's.
 * Threads that wait do the polling. Where any thread may, a watcher does it for those who do not wait. */
#ifndef CEXEC_RUN_POLLED_POLLED_H
#define CEXEC_RUN_POLLED_POLLED_H

#include "base/list.h"
#include "run/fiber/fiber.h"

/* NULL unless such a library is loaded. The functions below are for when it is not. */
extern const cx_poller_ *poller;

/* Whether this thread alone can poll, so that it must not block for anything else. */
static inline bool is_only_poller(void) { return poller && poller->access() == CX_THIS_THREAD_; }

/* Goes on with the steps that have ended. */
void polled_look(void);

/* The same between the rounds of a loop; they go on when it gives way. */
void polled_look_between_rounds(void);

/* Empties a list from order_place_to_wait. The next poll tries to start its steps. */
void polled_wake(list_link **waiters);

#endif
