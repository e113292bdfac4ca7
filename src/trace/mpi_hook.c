/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, so the hook is the deletion of one. */
#include "trace/mpi_hook.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A pointer in Open MPI, and an int in MPICH. Either is passed in one register. */
typedef uintptr_t communicator;

enum { SUCCESS = 0, THREAD_MULTIPLE = 3, MPICH_COMM_SELF = 0x44000001 };

typedef int copy_function(communicator comm, int key, void *state, void *value, void *copy, int *is_copied);
typedef int delete_function(communicator comm, int key, void *value, void *state);

#define MPI_FUNCTIONS(X)                                                   \
  X(Initialized, int *)                                                    \
  X(Finalized, int *)                                                      \
  X(Query_thread, int *)                                                   \
  X(Is_thread_main, int *)                                                 \
  X(Comm_create_keyval, copy_function *, delete_function *, int *, void *) \
  X(Comm_set_attr, communicator, int, void *)                              \
  X(Comm_free_keyval, int *)

static struct {
#define MEMBER(name, ...) int (*name)(__VA_ARGS__);
  MPI_FUNCTIONS(MEMBER)
  communicator self;
} mpi;

static void (*hook)(void);
static bool is_pending;

static bool find_function(const char *name, void *slot) {
  void *address = dlsym(RTLD_DEFAULT, name);
  memcpy(slot, (const void *)&address, sizeof address);
  return address != NULL;
}

/* MPIR_Dup_fn is what MPI_DUP_FN stands for in every MPI with MPICH's binary interface. */
static bool find_mpi(void) {
  mpi.self =
      dlsym(RTLD_DEFAULT, "MPIR_Dup_fn") ? MPICH_COMM_SELF : (uintptr_t)dlsym(RTLD_DEFAULT, "ompi_mpi_comm_self");
  bool found = mpi.self != 0;
#define FIND(name, ...) found = found && find_function("MPI_" #name, (void *)&mpi.name);
  MPI_FUNCTIONS(FIND)
  return found;
}

static int answer_to(int (*question)(int *)) {
  int answer = 0;
  question(&answer);
  return answer;
}

/* MPI lets any thread ask these questions. */
static bool may_call_mpi(void) {
  if (!answer_to(mpi.Initialized) || answer_to(mpi.Finalized)) return false;
  return answer_to(mpi.Query_thread) == THREAD_MULTIPLE || answer_to(mpi.Is_thread_main);
}

/* A duplicate of MPI_COMM_SELF must not get the attribute, or freeing it would call the hook. */
static int copy_nothing(communicator comm, int key, void *state, void *value, void *copy, int *is_copied) {
  (void)comm, (void)key, (void)state, (void)value, (void)copy;
  *is_copied = 0;
  return SUCCESS;
}

static int call_hook(communicator comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  hook();
  return SUCCESS;
}

void mpi_hook_retry(void) {
  if (!is_pending || !may_call_mpi()) return;
  is_pending = false;
  int key = 0;
  if (mpi.Comm_create_keyval(copy_nothing, call_hook, &key, NULL) != SUCCESS) return;
  mpi.Comm_set_attr(mpi.self, key, NULL);
  mpi.Comm_free_keyval(&key); /* the attribute keeps it alive */
}

void mpi_hook_request(void (*fn)(void)) {
  hook = fn;
  is_pending = find_mpi();
  mpi_hook_retry();
}

void mpi_hook_withdraw(void) { is_pending = false; }
