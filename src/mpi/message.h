/* One MPI step: what it is to do, and its requests while it runs. */
#ifndef CEXEC_MPI_MESSAGE_H
#define CEXEC_MPI_MESSAGE_H

#include <cexec/detail/polled.h>
#include <cexec/mpi.h>

enum { MOST_REQUESTS = 64 };

typedef struct message message;

typedef struct transfer {
  int posted, completed;
  cx_status outcome; /* the first that is not CX_OK */
  bool cancelled;
  MPI_Count received_bytes; /* of a staged receive */
  MPI_Status status;
  MPI_Request requests[MOST_REQUESTS];
  max_align_t values[]; /* if the step maps values: VALUE_BYTES for the results, and as many for the rank's own */
} transfer;

enum { VALUE_BYTES = MOST_REQUESTS * sizeof(long double) };

/* Starts the requests, and returns MPI's code. It may set the outcome instead. */
typedef int post_fn(const message *m, transfer *t, cx_call *call);

/* What a step does with a buffer. */
enum { READS = 1, WRITES = 2, WRITES_UNLESS_ROOT = 4 };

typedef struct operand {
  void *data;
  unsigned use; /* 0 if there is none */
} operand;

struct message {
  cx_polled_ step;
  const char *staged_name;
  post_fn *post;
  cx_mpi_kind kind;
  operand input, output;
  int64_t count;
  MPI_Datatype type;
  MPI_Op op;
  int peer, tag;
  MPI_Comm comm;
  MPI_Status *status;
  cx_mpi_fn *fn;
  void *user;

  /* In a staged receive whose host buffer does not start as a copy of the device's: */
  const char *device;
  size_t bytes;
};

/* The place for the next request, which stays null if the call fails. */
static inline MPI_Request *next_request(transfer *t) {
  t->requests[t->posted] = MPI_REQUEST_NULL;
  return &t->requests[t->posted++];
}

/* The step alone, with its buffers as they are. */
cx_sender *message_step(const message *m);

/* At connect: the step, between copies if its buffers must be staged. */
cx_sender *message_with_staging(const message *m, cx_scheduler *scheduler);

cx_sender *message_broken(const message *m, cx_status code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Checks `m`, and makes the sender that users get. */
cx_sender *message_sender(message m);

#endif
