/* The constructors and questions of detail/polled.h. */
#include "backend/memory.h"
#include "sender/call.h"
#include "sender/placeholder.h"

cx_sender *cx_polled_step_(const cx_polled_ *description, size_t bytes) {
  return sender_create(SENDER_POLLED, NULL, 0, description, bytes);
}

cx_sender *cx_broken_(cx_status code, const char *message) { return sender_broken(NULL, code, "%s", message); }

cx_type_ cx_call_type_(const cx_call *call, size_t k) { return call->in.items[k].type; }

bool cx_call_has_failed_(const cx_call *call) { return call->failure != NULL; }

bool cx_is_on_device_(const void *p) { return memory_device_of(p) != NULL; }

void *cx_alloc_staging_(cx_scheduler *s, size_t bytes) { return memory_alloc_staging(s, bytes); }

bool cx_is_hidden_from_mpi_(const void *p) {
  const cx_scheduler *owner = cx_scheduler_of(p);
  return owner && (owner->spec.check || owner->backend == &opencl_backend);
}

bool cx_is_placeholder_(const void *p) { return is_placeholder(p); }
