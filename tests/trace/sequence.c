/* sequence STEP...: uses cexec, Kokkos and MPI in the order given, and prints each step that ends one of the last two.
 *   cexec         runs a kernel
 *   thread:STEP   takes a step on another thread
 *   region:STEP   takes a step inside a region of cexec's
 *   load          loads Kokkos as a plugin; sequence-kokkos has it linked in instead
 *   kokkos:STEP   see kokkos_stand_in.h
 *   mpi:init, mpi:duplicate, mpi:finalize   only in sequence-mpi */
#include "kokkos_stand_in.h"

#include <cexec/cexec.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#pragma weak kokkos_stand_in

static void (*kokkos)(const char *step) = kokkos_stand_in;

CX_FOR_KERNEL(cexec, (i), ((int *, v)), { v[i] = 1; })

static void require(bool holds, const char *message) {
  if (holds) return;
  fprintf(stderr, "sequence: %s\n", message);
  exit(1);
}

static void run(cx_sender *work) {
  cx_error err;
  require(cx_sync_wait(work, &err) == CX_OK, err.message);
}

static void load_kokkos(void) {
  void *plugin = dlopen(getenv("KOKKOS_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
  require(plugin, "the plugin cannot be loaded");
  memcpy((void *)&kokkos, (const void *)&(void *){dlsym(plugin, "kokkos_stand_in")}, sizeof kokkos);
}

static void use_mpi(const char *step) {
#ifdef WITH_MPI
  int level = 0;
  MPI_Comm copy;
  if (strcmp(step, "init") == 0) MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  if (strcmp(step, "duplicate") == 0 && MPI_Comm_dup(MPI_COMM_SELF, &copy) == MPI_SUCCESS) MPI_Comm_free(&copy);
  if (strcmp(step, "finalize") == 0) MPI_Finalize();
#else
  require(false, step);
#endif
}

static void *take(void *step);

static cx_status take_in_call(cx_call *call, void *step) {
  (void)call;
  take(step);
  return CX_OK;
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static void *take(void *step) {
  char *colon = strchr(step, ':'), *rest = colon ? colon + 1 : "";
  int value = 0;
  pthread_t thread;
  if (strcmp(step, "cexec") == 0) run(CX_FOR(cexec, cx_range1(1), .v = &value));
  else if (strcmp(step, "load") == 0) load_kokkos();
  else if (starts_with(step, "region:")) run(cx_scoped_region("region", cx_then(take_in_call, rest)));
  else if (starts_with(step, "kokkos:")) kokkos(rest);
  else if (starts_with(step, "mpi:")) use_mpi(rest);
  else
    require(starts_with(step, "thread:") && !pthread_create(&thread, NULL, take, rest) && !pthread_join(thread, NULL),
            step);
  if (strcmp(rest, "finalize") == 0) printf("%s;", (char *)step);
  return NULL;
}

int main(int argc, char **argv) {
  for (int k = 1; k < argc; ++k) take(argv[k]);
  return 0;
}
