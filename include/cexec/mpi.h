/* Senders for MPI, in the library cexec-mpi. The program initialises and finalises MPI itself.
 *
 * The arguments are those of MPI's blocking calls, with 64-bit counts. Buffers, handles and statuses are borrowed.
 * Every function is callable from any thread. A step starts when the device work before it has finished, and holds no
 * worker while it waits. Below MPI_THREAD_MULTIPLE it advances only while MPI's main thread waits in cexec.
 *
 * The collectives of one operation on one communicator start in the order of the text, also in parallel branches.
 * Sends and collectives ignore stop requests. Device memory is staged through the host unless MPI can take it. */
#ifndef CEXEC_MPI_H
#define CEXEC_MPI_H

#include <cexec/cexec.h>

#include <mpi.h>

enum { CX_ERR_MPI = -10100 /**< an MPI call failed; the message has MPI's own words */ };

/** Passes, once `buffer` may be written again. */
CX_API_ cx_sender *cx_mpi_send(const void *buffer, int64_t count, MPI_Datatype type, int destination, int tag,
                               MPI_Comm comm);

/** Passes, once the message is in `buffer`. A stop request cancels it, unless the message comes first.
 *  `status` may be MPI_STATUS_IGNORE, and is written only if a message has arrived. */
CX_API_ cx_sender *cx_mpi_recv(void *buffer, int64_t count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                               MPI_Status *status);

/** Passes. `input` may be MPI_IN_PLACE. */
CX_API_ cx_sender *cx_mpi_allreduce(const void *input, void *output, int64_t count, MPI_Datatype type, MPI_Op op,
                                    MPI_Comm comm);

/** Combines each incoming value across the ranks, and sends the results. Takes 1 to 64 values of arithmetic types,
 *  such as those of a CX_REDUCE. */
CX_API_ cx_sender *cx_mpi_allreduce_values(MPI_Op op, MPI_Comm comm);

/** Passes. */
CX_API_ cx_sender *cx_mpi_bcast(void *buffer, int64_t count, MPI_Datatype type, int root, MPI_Comm comm);

/** Passes. */
CX_API_ cx_sender *cx_mpi_barrier(MPI_Comm comm);

/** Makes one non-blocking MPI call on `comm`, and returns its code; or makes none, and returns cx_fail or CX_STOPPED.
 *  It may read values, and must not wait. It runs on a thread that may call MPI, which need not be the scheduler's. */
typedef int cx_mpi_fn(cx_call *call, MPI_Comm comm, MPI_Request *request, void *user);

typedef enum cx_mpi_kind {
  CX_MPI_PLAIN = 0,      /**< starts at once, and ignores stop requests: a send */
  CX_MPI_STOPPABLE = 1,  /**< starts at once, and a stop request cancels it: a receive */
  CX_MPI_COLLECTIVE = 2, /**< starts in its turn among the collectives on `comm`, and ignores stop requests */
} cx_mpi_kind;

/** Adapts any non-blocking call: `fn` starts it, and the step passes when its request is complete.
 *  Nothing is staged. `status` is as in cx_mpi_recv. */
CX_API_ cx_sender *cx_mpi_async(cx_mpi_fn *fn, void *user, cx_mpi_kind kind, MPI_Comm comm, MPI_Status *status);

#include <cexec/detail/counted_messages.h>

#endif
