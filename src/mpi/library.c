#include "mpi/library.h"

#include <cexec/detail/polled.h>

#include <pthread.h>
#include <stdatomic.h>

/* An extension of both Open MPI and MPICH, which older versions lack. */
int MPIX_Query_cuda_support(void) __attribute__((weak)); /* NOLINT(readability-redundant-declaration) */

/* Open MPI 4 answers for how it was built, also where that support is switched off, as conda-forge's is by default. */
extern bool opal_cuda_support __attribute__((weak));

static bool is_cuda_aware(void) {
  return MPIX_Query_cuda_support && MPIX_Query_cuda_support() == 1 && (!&opal_cuda_support || opal_cuda_support);
}

static bool is_finalised(void) {
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised;
}

/* MPI lets any thread ask these questions. */
static cx_access_ find_access(void) {
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (!initialised) return CX_NO_THREAD_;
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return level == MPI_THREAD_MULTIPLE ? CX_ANY_THREAD_ : is_main ? CX_THIS_THREAD_ : CX_ANOTHER_THREAD_;
}

static _Thread_local cx_access_ known_access = CX_NO_THREAD_;

static cx_access_ thread_access(void) {
  if (is_finalised()) return CX_NO_THREAD_;
  if (known_access == CX_NO_THREAD_) known_access = find_access();
  return known_access;
}

static const char *refusal(void) {
  if (is_finalised()) return "MPI has been finalised; let every operation end before MPI_Finalize";
  if (thread_access() == CX_NO_THREAD_) return "MPI is not initialised; call MPI_Init_thread first";
  return "only the main thread may call MPI, and it is not waiting in cexec; wait on that thread, or ask "
         "MPI_Init_thread for MPI_THREAD_MULTIPLE";
}

/* Before a program's own constructors, which may connect. */
__attribute__((constructor(102))) static void offer_polling(void) {
  static const cx_poller_ poller = {.access = thread_access, .refusal = refusal};
  cx_set_poller_(&poller);
}

bool may_call_mpi(void) {
  const cx_access_ access = thread_access();
  return access == CX_THIS_THREAD_ || access == CX_ANY_THREAD_;
}

/* A thread that may not ask has the last answer. Staging is never wrong. */
bool mpi_takes_device_memory(bool collective) {
#ifdef OPEN_MPI
  if (collective) return false; /* only its blocking ones are CUDA-aware */
#endif
  (void)collective;
  static atomic_bool aware;
  if (may_call_mpi()) atomic_store(&aware, is_cuda_aware());
  return atomic_load(&aware);
}

/* Threads that connect set traps beside the one that polls. Without the lock, one would put the program's aborting
 * handler back in the middle of another's call. A cx_mpi_fn runs inside a trap, and may connect. */
static pthread_mutex_t trap_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int traps_held;
static _Thread_local bool holds_trap_lock; /* the only thread that may call MPI needs none */

/* Returns the handler to put back, if any. */
static MPI_Errhandler make_errors_return(MPI_Comm comm) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  if (MPI_Comm_get_errhandler(comm, &handler) != MPI_SUCCESS) return MPI_ERRHANDLER_NULL;
  if (handler == MPI_ERRORS_RETURN) MPI_Errhandler_free(&handler);
  else MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  return handler;
}

/* The program keeps its own handlers for its own calls, which it may not check. An error that belongs to no
 * communicator goes to MPI_COMM_WORLD's handler up to MPI 3.1, and to MPI_COMM_SELF's since 4.0. */
static error_trap set_trap(MPI_Comm comm, bool covers_self) {
  if (traps_held++ == 0) {
    holds_trap_lock = known_access != CX_THIS_THREAD_;
    if (holds_trap_lock) pthread_mutex_lock(&trap_lock);
  }
  error_trap trap = {.comms = {MPI_COMM_WORLD, MPI_COMM_SELF, comm}};
  trap.handlers[0] = make_errors_return(MPI_COMM_WORLD);
  trap.handlers[1] = covers_self || comm == MPI_COMM_SELF ? make_errors_return(MPI_COMM_SELF) : MPI_ERRHANDLER_NULL;
  trap.handlers[2] = comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF ? MPI_ERRHANDLER_NULL : make_errors_return(comm);
  return trap;
}

error_trap trap_errors(MPI_Comm comm) { return set_trap(comm, true); }

/* Each communicator that is trapped adds to a message's latency. Before version 5, Open MPI gives the errors of a
 * message to its communicator, or to MPI_COMM_WORLD if that is invalid. */
error_trap trap_errors_of_messages(MPI_Comm comm) {
#if defined OPEN_MPI && OMPI_MAJOR_VERSION < 5
  return set_trap(comm, false);
#else
  return set_trap(comm, true);
#endif
}

void release_trap(error_trap *trap) {
  for (int k = TRAPPED_COMMS - 1; k >= 0; --k) {
    if (trap->handlers[k] == MPI_ERRHANDLER_NULL) continue;
    MPI_Comm_set_errhandler(trap->comms[k], trap->handlers[k]);
    MPI_Errhandler_free(&trap->handlers[k]);
  }
  if (--traps_held == 0 && holds_trap_lock) pthread_mutex_unlock(&trap_lock);
}

cx_status fail_with_mpi_error(cx_call *call, int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  if (MPI_Error_string(code, text, &length) != MPI_SUCCESS) return cx_fail(call, CX_ERR_MPI, "MPI error %d", code);
  return cx_fail(call, CX_ERR_MPI, "%.*s", length, text);
}
