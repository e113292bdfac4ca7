/* A call from inside MPI_Finalize, while MPI still works. It needs neither MPI's header nor cexec-mpi, since a program
 * may well use MPI without that. Calls of these functions must not overlap. */
#ifndef CEXEC_TRACE_MPI_HOOK_H
#define CEXEC_TRACE_MPI_HOOK_H

/* Asks for `fn` to be called, if the process has Open MPI or one of MPICH's family. The request is pending until MPI is
 * initialised and a thread that may call MPI comes by. */
void mpi_hook_request(void (*fn)(void));

/* Passes a pending request on to MPI, if this thread can. */
void mpi_hook_retry(void);

/* Drops a request that is still pending. */
void mpi_hook_withdraw(void);

#endif
