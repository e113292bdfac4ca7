/* The MPI library in this process: which threads may call it, what it can do, and how its errors are caught. */
#ifndef CEXEC_MPI_LIBRARY_H
#define CEXEC_MPI_LIBRARY_H

#include <cexec/mpi.h>

bool may_call_mpi(void);

/* Whether the point-to-point calls, or the non-blocking collectives, take device memory. */
bool mpi_takes_device_memory(bool collective);

enum { TRAPPED_COMMS = 3 };

/* Between these two, MPI returns the errors of `comm` and those that belong to no communicator. One thread at a time
 * holds a trap, and the others wait for it. Traps may nest. */
typedef struct error_trap {
  MPI_Comm comms[TRAPPED_COMMS];
  MPI_Errhandler handlers[TRAPPED_COMMS]; /* the program's; MPI_ERRHANDLER_NULL where there is none to put back */
} error_trap;

error_trap trap_errors(MPI_Comm comm);
error_trap trap_errors_of_messages(MPI_Comm comm); /* only for sends and receives on `comm`, and their requests */
void release_trap(error_trap *trap);

/* Inside a trap: fails `call` with MPI's words for `code`, and returns CX_ERR_MPI. */
cx_status fail_with_mpi_error(cx_call *call, int code);

#endif
