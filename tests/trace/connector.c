/* A Kokkos Tools connector that logs each call, and ends the process at anything that a real one could not bear. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

typedef struct space {
  char name[64];
} space;

typedef struct tool_actions {
  void (*fence)(uint32_t device);
  void (*reserved[31])(void);
} tool_actions;

static tool_actions actions;
static atomic_bool in_call;
static bool started, finalized, in_fence;
static int regions;
static const char *working; /* the kind of kernel or copy that is open */
static uint64_t last_id;
static int64_t allocated;

#define REQUIRE(condition) ((condition) ? (void)0 : refuse(#condition, __func__))

static void refuse(const char *condition, const char *function) {
  fprintf(stderr, "connector: %s: %s is false\n", function, condition);
  _Exit(3);
}

static void log_call(const char *call, const char *name) {
  REQUIRE(!atomic_exchange(&in_call, true));
  REQUIRE(started && (!name || *name));
  printf("%s%s%s;", call, name ? " " : "", name ? name : "");
  atomic_store(&in_call, false);
}

static void begin_work(const char *kind, const char *name) {
  REQUIRE(!working && !in_fence);
  working = kind;
  log_call(kind, name);
}

static void end_work(const char *kind) {
  REQUIRE(working && strcmp(working, kind) == 0 && !in_fence);
  log_call("end", NULL);
  working = NULL;
}

static void begin_kernel(const char *kind, const char *name, uint32_t device, uint64_t *id) {
  REQUIRE(device >> 24 == 0 || device >> 24 == 2 || device >> 24 == 6);
  REQUIRE(actions.fence);
  actions.fence(device); /* as the sampler does */
  begin_work(kind, name);
  *id = ++last_id;
}

static void end_kernel(const char *kind, uint64_t id) {
  REQUIRE(id == last_id);
  end_work(kind);
}

static bool is_known(const space *s) { return strcmp(s->name, "Host") == 0 || strcmp(s->name, "Cuda") == 0; }

void kokkosp_init_library(int sequence, uint64_t version, uint32_t device_count, void *devices) {
  REQUIRE(!started && !finalized && sequence == 0 && version == 20240906 && device_count == 0 && !devices);
  started = true;
}

void kokkosp_provide_tool_programming_interface(uint32_t count, tool_actions given) {
  REQUIRE(started && count == 1);
  actions = given;
}

void kokkosp_finalize_library(void) {
  REQUIRE(regions == 0 && !working && allocated == 0);
#ifdef WITH_MPI
  int ranks = 1;
  REQUIRE(MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD) == MPI_SUCCESS);
  printf("%d ranks;", ranks);
#endif
  log_call("finalize", NULL);
  started = false;
  finalized = true;
}

void kokkosp_push_profile_region(const char *name) {
  REQUIRE(!working);
  ++regions;
  log_call("push", name);
}

void kokkosp_pop_profile_region(void) {
  REQUIRE(!working && regions > 0);
  --regions;
  log_call("pop", NULL);
}

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id) {
  begin_kernel("for", name, device, id);
}
void kokkosp_end_parallel_for(uint64_t id) { end_kernel("for", id); }
void kokkosp_begin_parallel_reduce(const char *name, uint32_t device, uint64_t *id) {
  begin_kernel("reduce", name, device, id);
}
void kokkosp_end_parallel_reduce(uint64_t id) { end_kernel("reduce", id); }

void kokkosp_begin_fence(const char *name, uint32_t device, uint64_t *id) {
  REQUIRE(!in_fence && *name && device >> 24 == 2);
  in_fence = true;
  *id = UINT64_MAX;
}

void kokkosp_end_fence(uint64_t id) {
  REQUIRE(in_fence && id == UINT64_MAX);
  in_fence = false;
  log_call("fence", NULL);
}

void kokkosp_begin_deep_copy(space to, const char *to_name, const void *dst, space from, const char *from_name,
                             const void *src, uint64_t bytes) {
  REQUIRE(is_known(&to) && is_known(&from) && *to_name && *from_name && dst && src);
  char text[160];
  snprintf(text, sizeof text, "%d %s to %s", (int)bytes, from.name, to.name);
  begin_work("copy", text);
}

void kokkosp_end_deep_copy(void) { end_work("copy"); }

void kokkosp_allocate_data(space where, const char *name, const void *p, uint64_t bytes) {
  REQUIRE(is_known(&where) && *name && p);
  allocated += (int64_t)bytes;
  log_call("alloc", where.name);
}

void kokkosp_deallocate_data(space where, const char *name, const void *p, uint64_t bytes) {
  REQUIRE(is_known(&where) && *name && p);
  allocated -= (int64_t)bytes;
  log_call("free", where.name);
}
