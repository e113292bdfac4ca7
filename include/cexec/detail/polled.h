/* What libcexec offers libcexec-mpi: steps that end when a poll says so. Not for programs. */
#ifndef CEXEC_DETAIL_POLLED_H
#define CEXEC_DETAIL_POLLED_H

#include <cexec/call.h>

/* Who may call the polled library, as the calling thread sees it. */
typedef enum cx_access_ { CX_NO_THREAD_, CX_THIS_THREAD_, CX_ANOTHER_THREAD_, CX_ANY_THREAD_ } cx_access_;

typedef struct cx_poller_ {
  cx_access_ (*access)(void);
  const char *(*refusal)(void); /* why the calling thread may not */
} cx_poller_;

/* The head of a step's description. `start` and `test` run on a thread that has access, one call at a time. */
typedef struct cx_polled_ {
  const char *name;
  size_t state_bytes;
  uint16_t lanes;   /* steps of an operation that share a bit start in the order of the text */
  bool stoppable;   /* if not, it ignores stop requests */
  bool maps_values; /* it sends values of the types that it gets; if not, it passes */

  cx_status (*start)(const struct cx_polled_ *self, void *state, cx_call *call);

  /* Returns true when the step has ended. */
  bool (*test)(const struct cx_polled_ *self, void *state, cx_call *call, bool stop);

  /* After that, on any thread. */
  cx_status (*finish)(const struct cx_polled_ *self, void *state, cx_call *call);
} cx_polled_;

/* Once, from a constructor. */
CX_API_ void cx_set_poller_(const cx_poller_ *poller);

/* Copies `bytes`, from `description` on. */
CX_API_ cx_sender *cx_polled_step_(const cx_polled_ *description, size_t bytes);

CX_API_ cx_sender *cx_broken_(cx_status code, const char *message);

/* The type of an incoming value, which exists. */
CX_API_ cx_type_ cx_call_type_(const cx_call *call, size_t k);

/* Whether cx_fail has been called, or the library has failed the step. */
CX_API_ bool cx_call_has_failed_(const cx_call *call);

/* Whether `p` is memory that the host cannot touch. */
CX_API_ bool cx_is_on_device_(const void *p);

/* As cx_alloc_host, for memory that no kernel is given. */
CX_API_ void *cx_alloc_staging_(cx_scheduler *s, size_t bytes);

/* Whether `p` is device memory that no MPI can reach: that of opencl, or of a scheduler with check=on. */
CX_API_ bool cx_is_hidden_from_mpi_(const void *p);

/* Whether `p` comes from CX_IN or CX_OUT. */
CX_API_ bool cx_is_placeholder_(const void *p);

#endif
