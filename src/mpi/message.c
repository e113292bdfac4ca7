/* From a description to a sender, and from its requests to an outcome. */
#include "mpi/message.h"

#include "mpi/lanes.h"
#include "mpi/library.h"
#include "mpi/types.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

static void note_error(transfer *t, cx_call *call, int code) {
  if (code != MPI_SUCCESS && t->outcome == CX_OK) t->outcome = fail_with_mpi_error(call, code);
}

static bool is_send_or_receive(const message *m) { return !m->fn && m->kind != CX_MPI_COLLECTIVE; }

static error_trap trap_for(const message *m) {
  const bool makes_type = m->count > INT_MAX;
  return is_send_or_receive(m) && !makes_type ? trap_errors_of_messages(m->comm) : trap_errors(m->comm);
}

static bool test_all(transfer *t, cx_call *call) {
  for (; t->completed < t->posted; ++t->completed) {
    int done = 0;
    const int code = MPI_Test(&t->requests[t->completed], &done, &t->status);
    note_error(t, call, code);
    if (!done && code == MPI_SUCCESS) return false;
  }
  return true;
}

/* After a failure too, it must wait for the requests that did start. */
static cx_status start(const cx_polled_ *step, void *state, cx_call *call) {
  const message *m = (const message *)step;
  transfer *t = state;
  t->posted = t->completed = 0;
  t->outcome = CX_OK;
  t->cancelled = false;
  error_trap trap = trap_for(m);
  const int code = m->post(m, t, call);
  note_error(t, call, code);
  /* A short send has ended already, and then needs no second trap. */
  if (t->outcome == CX_OK && is_send_or_receive(m) && m->kind == CX_MPI_PLAIN) test_all(t, call);
  release_trap(&trap);
  if (code != MPI_SUCCESS && t->posted > 0) --t->posted;
  return t->posted > 0 ? CX_OK : t->outcome;
}

static void read_status(const message *m, transfer *t, cx_call *call) {
  int cancelled = 0;
  if (t->cancelled) note_error(t, call, MPI_Test_cancelled(&t->status, &cancelled));
  if (cancelled) t->outcome = CX_STOPPED;
  else if (m->device) note_error(t, call, MPI_Get_elements_x(&t->status, MPI_BYTE, &t->received_bytes));
}

static bool test(const cx_polled_ *step, void *state, cx_call *call, bool stop) {
  const message *m = (const message *)step;
  transfer *t = state;
  if (t->completed == t->posted) return true;
  error_trap trap = trap_for(m);
  bool ended = test_all(t, call);
  if (!ended && stop && !t->cancelled) {
    t->cancelled = MPI_Cancel(&t->requests[t->completed]) == MPI_SUCCESS;
    ended = test_all(t, call);
  }
  if (ended && t->outcome == CX_OK) read_status(m, t, call);
  release_trap(&trap);
  return ended;
}

/* The copy that follows is of the whole buffer, so a short message is filled up with what the device has. */
static cx_status keep_tail(const message *m, size_t received, cx_call *call) {
  if (received >= m->bytes) return CX_OK;
  cx_error err;
  const cx_status status =
      cx_sync_wait(cx_copy((char *)m->output.data + received, m->device + received, m->bytes - received), &err);
  return status == CX_OK ? CX_OK : cx_fail(call, status, "%s", err.message);
}

static cx_status finish(const cx_polled_ *step, void *state, cx_call *call) {
  const message *m = (const message *)step;
  const transfer *t = state;
  if (t->outcome != CX_OK) return t->outcome;
  if (m->status && m->status != MPI_STATUS_IGNORE) *m->status = t->status;
  for (size_t k = 0, at = 0; step->maps_values && k < cx_call_count(call); ++k)
    cx_call_put_(call, cx_call_type_(call, k), (const char *)t->values + place_value(cx_call_type_(call, k), &at));
  return m->device ? keep_tail(m, (size_t)t->received_bytes, call) : CX_OK;
}

cx_sender *message_step(const message *m) {
  message whole = *m;
  whole.step.state_bytes = sizeof(transfer) + (m->step.maps_values ? 2 * VALUE_BYTES : 0);
  whole.step.stoppable = m->kind == CX_MPI_STOPPABLE;
  whole.step.start = start;
  whole.step.test = test;
  whole.step.finish = finish;
  return cx_polled_step_(&whole.step, sizeof whole);
}

cx_sender *message_broken(const message *m, cx_status code, const char *format, ...) {
  cx_error flaw;
  const int length = snprintf(flaw.message, sizeof flaw.message, "%s: ", m->step.name);
  va_list args;
  va_start(args, format);
  (void)vsnprintf(flaw.message + length, sizeof flaw.message - (size_t)length, format, args);
  va_end(args);
  return cx_broken_(code, flaw.message);
}

static cx_sender *connect_message(cx_call *call, void *m) { return message_with_staging(m, cx_call_scheduler(call)); }

static void free_message(void *m) {
  lanes_give_back(((message *)m)->step.lanes);
  free(m);
}

/* With a derived type, a null pointer is MPI_BOTTOM. */
static bool lacks(const message *m, operand b) {
  return b.use != 0 && !b.data && m->count > 0 && predefined_layout(m->type).extent > 0;
}

cx_sender *message_sender(message m) {
  if (m.comm == MPI_COMM_NULL) return message_broken(&m, CX_ERR_INVALID, "the communicator is MPI_COMM_NULL");
  if (m.count < 0) return message_broken(&m, CX_ERR_INVALID, "the count is %lld", (long long)m.count);
  if (lacks(&m, m.input) || lacks(&m, m.output)) return message_broken(&m, CX_ERR_INVALID, "a buffer is NULL");
  if (cx_is_placeholder_(m.input.data) || cx_is_placeholder_(m.output.data))
    return message_broken(
        &m, CX_ERR_INVALID,
        "only kernels take CX_IN and CX_OUT; use cx_mpi_allreduce_values, or store the value with CX_INTO");
  message *kept = malloc(sizeof *kept);
  if (!kept) return message_broken(&m, CX_ERR_NO_MEMORY, "out of memory");
  *kept = m;
  if (m.kind == CX_MPI_COLLECTIVE) kept->step.lanes = lanes_take(m.comm);
  return cx_owning(cx_defer(connect_message, kept), kept, free_message);
}
