/* Device memory that MPI cannot take goes through host memory. The copies are ordinary steps, so they queue with the
 * kernels around them, and cx_op_explain shows them. */
#include "mpi/library.h"
#include "mpi/message.h"
#include "mpi/types.h"

static bool needs_staging(const message *m, operand b) {
  return b.use != 0 && m->count > 0 && m->peer != MPI_PROC_NULL && cx_is_on_device_(b.data) &&
         (!mpi_takes_device_memory(m->kind == CX_MPI_COLLECTIVE) || cx_is_hidden_from_mpi_(b.data));
}

/* Where MPI cannot be asked, copying both ways is right for every rank. */
static unsigned use_in_broadcast(const message *m) {
  if (m->peer == MPI_ROOT) return READS;
  if (!may_call_mpi()) return READS | WRITES;
  int rank = 0;
  int is_inter = 0;
  error_trap trap = trap_errors(m->comm);
  MPI_Comm_rank(m->comm, &rank);
  MPI_Comm_test_inter(m->comm, &is_inter);
  release_trap(&trap);
  return !is_inter && m->peer == rank ? READS : WRITES;
}

static bool is_receive(const message *m) { return m->kind == CX_MPI_STOPPABLE; }

/* The whole buffer is copied back, so it must first be fetched if MPI may leave bytes alone: padding, or what a short
 * message does not reach. Where that is simply the buffer's tail, the receive fetches it when the case arises. */
static unsigned use_of_output(const message *m, layout elements) {
  const unsigned use = m->output.use == WRITES_UNLESS_ROOT ? use_in_broadcast(m) : m->output.use;
  return elements.is_padded || (is_receive(m) && !elements.in_order) ? use | READS : use;
}

/* `step` works on `host`, which stands in for `device`. */
static cx_sender *between_copies(cx_sender *step, operand device, void *host, size_t bytes) {
  if (host == device.data) return step;
  cx_sender *in = device.use & READS ? cx_copy(host, device.data, bytes) : cx_pass();
  cx_sender *out = device.use & WRITES ? cx_copy(device.data, host, bytes) : cx_pass();
  return cx_owning(cx_pipe(in, step, out), host, cx_free);
}

static cx_sender *stage(const message *m, cx_scheduler *scheduler, layout elements) {
  if ((uint64_t)m->count > PTRDIFF_MAX / elements.extent)
    return message_broken(m, CX_ERR_LIMIT, "%lld elements are more than can exist", (long long)m->count);
  /* The device's buffer may end before the last element's padding. A reduction by MPI may write that on the host. */
  const size_t room = (size_t)m->count * elements.extent;
  const size_t bytes = room - elements.extent + elements.span;
  const bool stages_input = needs_staging(m, m->input);
  const bool stages_output = needs_staging(m, m->output);
  const operand output = {m->output.data, use_of_output(m, elements)};
  message staged = *m;
  staged.step.name = m->staged_name;
  staged.bytes = bytes;
  if (is_receive(m) && !(output.use & READS)) staged.device = output.data;
  if (stages_input) staged.input.data = cx_alloc_staging_(scheduler, room);
  if (stages_output) staged.output.data = cx_alloc_staging_(scheduler, room);
  const bool allocated = (!stages_input || staged.input.data) && (!stages_output || staged.output.data);
  cx_sender *step = allocated ? message_step(&staged)
                              : message_broken(m, CX_ERR_NO_MEMORY, "no host memory to stage %zu bytes", bytes);
  if (staged.input.data) step = between_copies(step, m->input, staged.input.data, bytes);
  return staged.output.data ? between_copies(step, output, staged.output.data, bytes) : step;
}

cx_sender *message_with_staging(const message *m, cx_scheduler *scheduler) {
  if (!needs_staging(m, m->input) && !needs_staging(m, m->output)) return message_step(m);
  layout elements = predefined_layout(m->type);
  if (elements.extent > 0) return stage(m, scheduler, elements);
  if (!may_call_mpi())
    return message_broken(m, CX_ERR_UNAVAILABLE,
                          "staging device memory needs the size of the datatype, which this thread cannot ask MPI for; "
                          "connect on the main thread after MPI_Init_thread, or use a predefined type");
  bool has_gaps = false;
  error_trap trap = trap_errors(MPI_COMM_SELF);
  const int code = find_layout(m->type, &elements, &has_gaps);
  release_trap(&trap);
  if (code != MPI_SUCCESS) return message_broken(m, CX_ERR_MPI, "MPI does not know the datatype");
  /* Copying the gaps back would undo what kernels write there meanwhile. */
  if (has_gaps)
    return message_broken(m, CX_ERR_MEMORY_SPACE,
                          "device memory must be staged, and the datatype is not contiguous; pack it with a kernel");
  return elements.extent > 0 ? stage(m, scheduler, elements) : message_step(m);
}
