/* The constructors of mpi.h, each with the calls that start it. */
#include "base/kernel.h"
#include "mpi/message.h"
#include "mpi/types.h"

#include <limits.h>

#define NAMED(function) .step.name = #function, .staged_name = #function " (staged through host memory)"

static int post_send(const message *m, transfer *t, cx_call *call) {
  (void)call;
  narrow_count n;
  int code = narrow_begin(&n, m->count, m->type);
  if (code == MPI_SUCCESS) code = MPI_Isend(m->input.data, n.count, n.type, m->peer, m->tag, m->comm, next_request(t));
  return narrow_end(&n, code);
}

cx_sender *(cx_mpi_send)(const void *buffer, int64_t count, MPI_Datatype type, int destination, int tag,
                         MPI_Comm comm) {
  return message_sender((message){NAMED(cx_mpi_send), .post = post_send, .kind = CX_MPI_PLAIN,
                                  .input = {(void *)buffer, READS}, .count = count, .type = type, .peer = destination,
                                  .tag = tag, .comm = comm});
}

static int post_recv(const message *m, transfer *t, cx_call *call) {
  (void)call;
  narrow_count n;
  int code = narrow_begin(&n, m->count, m->type);
  if (code == MPI_SUCCESS) code = MPI_Irecv(m->output.data, n.count, n.type, m->peer, m->tag, m->comm, next_request(t));
  return narrow_end(&n, code);
}

cx_sender *(cx_mpi_recv)(void *buffer, int64_t count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                         MPI_Status *status) {
  return message_sender((message){NAMED(cx_mpi_recv), .post = post_recv, .kind = CX_MPI_STOPPABLE,
                                  .output = {buffer, WRITES}, .count = count, .type = type, .peer = source, .tag = tag,
                                  .comm = comm, .status = status});
}

static int post_bcast(const message *m, transfer *t, cx_call *call) {
  (void)call;
  narrow_count n;
  int code = narrow_begin(&n, m->count, m->type);
  if (code == MPI_SUCCESS) code = MPI_Ibcast(m->output.data, n.count, n.type, m->peer, m->comm, next_request(t));
  return narrow_end(&n, code);
}

cx_sender *(cx_mpi_bcast)(void *buffer, int64_t count, MPI_Datatype type, int root, MPI_Comm comm) {
  return message_sender((message){NAMED(cx_mpi_bcast), .post = post_bcast, .kind = CX_MPI_COLLECTIVE,
                                  .output = {buffer, WRITES_UNLESS_ROOT}, .count = count, .type = type, .peer = root,
                                  .comm = comm});
}

/* MPI's own operators take no derived type, so a long array goes in pieces. */
static int post_allreduce(const message *m, transfer *t, cx_call *call) {
  int is_inter = 0;
  int code = m->input.use == 0 ? MPI_Comm_test_inter(m->comm, &is_inter) : MPI_SUCCESS;
  if (is_inter) {
    t->outcome =
        cx_fail(call, CX_ERR_MPI, "an intercommunicator cannot reduce in place; give the input its own buffer");
    return MPI_SUCCESS;
  }
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  if (code == MPI_SUCCESS && m->count > INT_MAX) code = MPI_Type_get_extent(m->type, &lower, &extent);
  for (int64_t first = 0; code == MPI_SUCCESS && (first == 0 || first < m->count); first += INT_MAX) {
    const int count = m->count - first < INT_MAX ? (int)(m->count - first) : INT_MAX;
    const void *input = m->input.use ? (void *)((uintptr_t)m->input.data + first * extent) : MPI_IN_PLACE;
    void *output = (void *)((uintptr_t)m->output.data + first * extent);
    code = MPI_Iallreduce(input, output, count, m->type, m->op, m->comm, next_request(t));
  }
  return code;
}

cx_sender *(cx_mpi_allreduce)(const void *input, void *output, int64_t count, MPI_Datatype type, MPI_Op op,
                              MPI_Comm comm) {
  const bool in_place = input == MPI_IN_PLACE || input == output;
  const message m = {NAMED(cx_mpi_allreduce),
                     .post = post_allreduce,
                     .kind = CX_MPI_COLLECTIVE,
                     .input = {in_place ? NULL : (void *)input, in_place ? 0 : READS},
                     .output = {output, in_place ? READS | WRITES : WRITES},
                     .count = count,
                     .type = type,
                     .op = op,
                     .comm = comm};
  const long long most = (long long)MOST_REQUESTS * INT_MAX;
  return count <= most ? message_sender(m) : message_broken(&m, CX_ERR_LIMIT, "the count may be %lld at most", most);
}

static cx_status check_values(cx_call *call) {
  const size_t count = cx_call_count(call);
  if (count == 0)
    return cx_fail(call, CX_ERR_TYPE, "no value arrives; put it after a step that sends, such as CX_REDUCE");
  if (count > MOST_REQUESTS)
    return cx_fail(call, CX_ERR_LIMIT, "%zu values arrive, and it takes %d; use cx_mpi_allreduce", count,
                   MOST_REQUESTS);
  for (size_t k = 0; k < count; ++k)
    if (datatype_of_value(cx_call_type_(call, k)) == MPI_DATATYPE_NULL)
      return cx_fail(call, CX_ERR_TYPE, "value %zu is not a number or a bool; send the members one by one", k);
  return CX_OK;
}

/* Neighbours of one type share a request. It is not made in place, which an intercommunicator forbids. */
static int post_values(const message *m, transfer *t, cx_call *call) {
  t->outcome = check_values(call);
  const size_t count = t->outcome == CX_OK ? cx_call_count(call) : 0;
  char *const results = (char *)t->values;
  char *const own = results + VALUE_BYTES;
  int code = MPI_SUCCESS;
  for (size_t k = 0, end = 0; k < count && code == MPI_SUCCESS;) {
    const cx_type_ type = cx_call_type_(call, k);
    int run = 0;
    for (; k < count && cx_call_type_(call, k) == type; ++k, ++run)
      cx_call_get_(call, k, type, own + place_value(type, &end));
    const size_t first = end - (size_t)run * type_size(type);
    code = MPI_Iallreduce(own + first, results + first, run, datatype_of_value(type), m->op, m->comm, next_request(t));
  }
  return code;
}

cx_sender *cx_mpi_allreduce_values(MPI_Op op, MPI_Comm comm) {
  return message_sender((message){NAMED(cx_mpi_allreduce_values), .step.maps_values = true, .post = post_values,
                                  .kind = CX_MPI_COLLECTIVE, .op = op, .comm = comm});
}

static int post_barrier(const message *m, transfer *t, cx_call *call) {
  (void)call;
  return MPI_Ibarrier(m->comm, next_request(t));
}

cx_sender *cx_mpi_barrier(MPI_Comm comm) {
  return message_sender(
      (message){NAMED(cx_mpi_barrier), .post = post_barrier, .kind = CX_MPI_COLLECTIVE, .comm = comm});
}

static int post_adapted(const message *m, transfer *t, cx_call *call) {
  const int code = m->fn(call, m->comm, next_request(t), m->user);
  if (code == CX_STOPPED || cx_call_has_failed_(call)) t->outcome = code;
  return code;
}

cx_sender *cx_mpi_async(cx_mpi_fn *fn, void *user, cx_mpi_kind kind, MPI_Comm comm, MPI_Status *status) {
  const message m = {NAMED(cx_mpi_async), .post = post_adapted, .kind = kind, .comm = comm, .status = status, .fn = fn,
                     .user = user};
  if (!fn) return message_broken(&m, CX_ERR_INVALID, "the function is NULL");
  if (kind != CX_MPI_PLAIN && kind != CX_MPI_STOPPABLE && kind != CX_MPI_COLLECTIVE)
    return message_broken(&m, CX_ERR_INVALID, "%d is not a cx_mpi_kind", (int)kind);
  return message_sender(m);
}
