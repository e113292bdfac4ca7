/* Calls the function of a cx_enqueue or a cx_capture for a back end. */
#include "plan/lower.h"

cx_status call_foreign(const foreign_node *self, segment *seg, void *stream, cx_error *err) {
  planned_segment *s = CONTAINER_OF(seg, planned_segment, segment);
  cx_call call = {.scheduler = self->policy, .environment = self->environment, .stop = s->stop, .stream = stream};
  cx_status status = self->sender->then(&call, self->sender->user);
  failure *cause = call_conclude(&call, status, self->name);
  if (cause) status = error_copy(err, &cause->error);
  else if (status == CX_STOPPED) error_set(err, status, "stopped");
  failure_unref(cause);
  s->function_failed = status != CX_OK;
  return status;
}
