/* Kokkos Tools. run/steps/turn.c sees to it that kernels and copies come one at a time. */
#include "base/error.h"
#include "trace/kokkos_core.h"
#include "trace/mpi_hook.h"
#include "trace/trace.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { INTERFACE_VERSION = 20240906, TYPE_SERIAL = 0, TYPE_CUDA = 2, TYPE_THREADS = 6 };

typedef struct space {
  char name[64];
} space;

typedef struct tool_settings {
  bool wants_global_fences; /* all named work is awaited anyway */
  bool reserved[255];
} tool_settings;

/* What a connector may ask of cexec. */
typedef struct tool_actions {
  void (*fence)(uint32_t device);
  void (*reserved[31])(void);
} tool_actions;

#define TOOL_FUNCTIONS(X)                                                                            \
  X(init_library, int, uint64_t, uint32_t, void *)                                                   \
  X(request_tool_settings, uint32_t, tool_settings *)                                                \
  X(provide_tool_programming_interface, uint32_t, tool_actions)                                      \
  X(finalize_library, void)                                                                          \
  X(push_profile_region, const char *)                                                               \
  X(pop_profile_region, void)                                                                        \
  X(begin_parallel_for, const char *, uint32_t, uint64_t *)                                          \
  X(end_parallel_for, uint64_t)                                                                      \
  X(begin_parallel_reduce, const char *, uint32_t, uint64_t *)                                       \
  X(end_parallel_reduce, uint64_t)                                                                   \
  X(begin_fence, const char *, uint32_t, uint64_t *)                                                 \
  X(end_fence, uint64_t)                                                                             \
  X(begin_deep_copy, space, const char *, const void *, space, const char *, const void *, uint64_t) \
  X(end_deep_copy, void)                                                                             \
  X(allocate_data, space, const char *, const void *, uint64_t)                                      \
  X(deallocate_data, space, const char *, const void *, uint64_t)

static struct tool {
#define TOOL_MEMBER(name, ...) void (*name)(__VA_ARGS__);
  TOOL_FUNCTIONS(TOOL_MEMBER)
#undef TOOL_MEMBER
} tool;

#define CALL(function, ...) (tool.function ? tool.function(__VA_ARGS__) : (void)0)

/* The innermost of what is open. */
static trace_event *top;

/* The program's own Kokkos calls the connector too. */
static bool is_shared;

/* Some connectors end the process at an empty name. */
static const char *name_of(const trace_event *e) { return *e->shown.name ? e->shown.name : "(unnamed)"; }

static uint32_t device_of(const trace_event *e) {
  static const uint32_t types[] = {
      [PROCESSOR_ONE_THREAD] = TYPE_SERIAL, [PROCESSOR_THREADS] = TYPE_THREADS, [PROCESSOR_DEVICE] = TYPE_CUDA};
  return types[e->processor.kind] << 24 | (uint32_t)e->processor.device << 17;
}

static space space_of(trace_place place) { return place.on_device ? (space){"Cuda"} : (space){"Host"}; }

static void begin(trace_event *e) {
  const cx_event *shown = &e->shown;
  if (shown->kind == CX_EVENT_REGION) CALL(push_profile_region, name_of(e));
  else if (shown->kind == CX_EVENT_COPY)
    CALL(begin_deep_copy, space_of(e->target), name_of(e), e->target.address, space_of(e->source), name_of(e),
         e->source.address, shown->bytes);
  else if (e->reduces) CALL(begin_parallel_reduce, name_of(e), device_of(e), &e->kokkos_id);
  else CALL(begin_parallel_for, name_of(e), device_of(e), &e->kokkos_id);
  e->below = top;
  top = e;
}

static trace_event *end_top(void) {
  trace_event *e = top;
  top = e->below;
  if (e->shown.kind == CX_EVENT_REGION) CALL(pop_profile_region, );
  else if (e->shown.kind == CX_EVENT_COPY) CALL(end_deep_copy, );
  else if (e->reduces) CALL(end_parallel_reduce, e->kokkos_id);
  else CALL(end_parallel_for, e->kokkos_id);
  return e;
}

static bool is_named_work(const trace_event *e) {
  return e->shown.kind == CX_EVENT_REGION || e->shown.kind == CX_EVENT_KERNEL || e->shown.kind == CX_EVENT_COPY;
}

static void enter(trace_event *e) {
  mpi_hook_retry();
  if (is_named_work(e)) begin(e);
}

/* A tool has one stack. Regions of other operations that lie above this one are closed, and opened again. */
static void leave(trace_event *e) {
  if (!is_named_work(e)) return;
  trace_event *lifted = NULL;
  for (trace_event *ended; top && (ended = end_top()) != e; lifted = ended) ended->below = lifted;
  for (trace_event *next; lifted; lifted = next) {
    next = lifted->below;
    begin(lifted);
  }
}

static void report(const trace_event *e) {
  mpi_hook_retry();
  const cx_event *shown = &e->shown;
  uint64_t id = 0;
  if (shown->kind == CX_EVENT_HOST_WAIT) {
    CALL(begin_fence, name_of(e), device_of(e), &id);
    CALL(end_fence, id);
  } else if (shown->kind == CX_EVENT_ALLOC) {
    CALL(allocate_data, space_of(e->target), name_of(e), e->target.address, shown->bytes);
  } else if (shown->kind == CX_EVENT_FREE) {
    CALL(deallocate_data, space_of(e->target), name_of(e), e->target.address, shown->bytes);
  }
}

/* Also in the child of a fork, since the connector belongs to the parent. */
static void let_go(void) {
  tool = (struct tool){0};
  top = NULL;
  is_shared = false;
  mpi_hook_withdraw();
}

/* Lets go first, since a connector may call exit or MPI_Finalize, which lead here again. */
static void finalize(void) {
  while (top) end_top();
  void (*finalize_library)(void) = tool.finalize_library;
  let_go();
  if (finalize_library) finalize_library();
}

static void finish(void) {
  if (is_shared) kokkos_core_end_tools();
  finalize();
}

static void at_kokkos_finalize(void) { trace_call_between_events(finalize); }

/* A connector may gather its report over MPI. */
static void at_mpi_finalize(void) { trace_call_between_events(finish); }

/* Named work is awaited before a connector hears of its begin or its end, so there is nothing left to wait for. */
static void fence(uint32_t device) { (void)device; }

/* False if Kokkos has loaded the connector but does not call it, which means that it has finalised it. */
static bool start(const char *path, bool was_loaded) {
  if (kokkos_core_find()) {
    is_shared = kokkos_core_share(path, (connector_ends){tool.init_library, tool.finalize_library}, at_kokkos_finalize);
    if (is_shared || was_loaded) return is_shared;
  }
  CALL(init_library, 0, INTERFACE_VERSION, 0, NULL);
  CALL(request_tool_settings, 1, &(tool_settings){0});
  CALL(provide_tool_programming_interface, 1, (tool_actions){.fence = fence});
  return true;
}

static bool find_function(void *library, const char *name, void *slot) {
  void *address = dlsym(library, name);
  memcpy(slot, (const void *)&address, sizeof address);
  return address != NULL;
}

/* Only the first of the list is loaded; a connector that chains loads the rest. */
const trace_sink *kokkos_attach(const char *libraries, cx_error *err) {
  static const trace_sink sink = {TRACE_IN_TURN, enter, leave, report, let_go, finish};
  char first[PATH_MAX];
  libraries += strspn(libraries, ";");
  (void)snprintf(first, sizeof first, "%.*s", (int)strcspn(libraries, ";"), libraries);
  if (!*first) return NULL;
  const bool was_loaded = dlopen(first, RTLD_LAZY | RTLD_NOLOAD) != NULL;
  void *library = dlopen(first, RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    error_set(err, CX_ERR_UNAVAILABLE, "KOKKOS_TOOLS_LIBS: %s; correct the path, or unset the variable", dlerror());
    return NULL;
  }
  bool any = false;
#define FIND(name, ...) any |= find_function(library, "kokkosp_" #name, (void *)&tool.name);
  TOOL_FUNCTIONS(FIND)
#undef FIND
  if (!any) {
    error_set(err, CX_ERR_UNAVAILABLE, "KOKKOS_TOOLS_LIBS: %s has no kokkosp_ function that cexec calls", first);
    return NULL;
  }
  if (!start(first, was_loaded)) return NULL;
  mpi_hook_request(at_mpi_finalize);
  return &sink;
}
