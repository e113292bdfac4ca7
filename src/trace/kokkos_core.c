#include "trace/kokkos_core.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

/* libstdc++'s std::string. The symbol that takes it names that layout, so it is absent under any other. */
typedef struct cxx_string {
  const char *text;
  size_t length, capacity, unused;
} cxx_string;

/* Kokkos_Profiling_EventSet, with room to spare: it is padded to about 280 pointers so that it need not grow. */
typedef struct event_set {
  connector_ends ends;
  void *others[1024];
} event_set;

/* Functions of Kokkos::Tools, by their C++ symbols. */
#define KOKKOS_FUNCTIONS(X)                                                                \
  X(void, initialize, (const cxx_string *),                                                \
    "_ZN6Kokkos5Tools10initializeERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE") \
  X(void, finalize, (void), "_ZN6Kokkos5Tools8finalizeEv")                                 \
  X(event_set, get_callbacks, (void), "_ZN6Kokkos5Tools12Experimental13get_callbacksEv")   \
  X(void, set_finalize_callback, (void (*)(void)), "_ZN6Kokkos5Tools12Experimental21set_finalize_callbackEPFvvE")

/* Kokkos is usually linked statically. A program exports its symbols only if a library refers to them, as these do. */
#define DECLARE(result, name, parameters, symbol) \
  result linked_##name parameters __asm__(symbol) __attribute__((weak, visibility("default")));
KOKKOS_FUNCTIONS(DECLARE)

static struct {
#define MEMBER(result, name, parameters, symbol) result(*name) parameters;
  KOKKOS_FUNCTIONS(MEMBER)
} kokkos;

static bool is_found(void) { return kokkos.finalize && kokkos.get_callbacks && kokkos.set_finalize_callback; }

typedef struct wanted_library {
  int position;
  char path[PATH_MAX];
} wanted_library;

static int copy_path(struct dl_phdr_info *info, size_t size, void *user) {
  (void)size;
  wanted_library *wanted = user;
  if (wanted->position-- > 0) return 0;
  (void)snprintf(wanted->path, sizeof wanted->path, "%s", info->dlpi_name);
  return 1;
}

/* The library that has Kokkos stays open, so that it is still there at exit. */
static void look_in(const char *path) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
#define LOOK_UP(result, name, parameters, symbol) \
  memcpy((void *)&kokkos.name, (const void *)&(void *){dlsym(library, symbol)}, sizeof kokkos.name);
  KOKKOS_FUNCTIONS(LOOK_UP)
  if (!is_found()) dlclose(library);
}

/* A plugin or a Python module may have brought Kokkos. Each is opened outside dl_iterate_phdr, which holds a lock. */
bool kokkos_core_find(void) {
#define TAKE_LINKED(result, name, parameters, symbol) kokkos.name = linked_##name;
  KOKKOS_FUNCTIONS(TAKE_LINKED)
  wanted_library next;
  for (int k = 0; !is_found(); ++k) {
    next.position = k;
    if (!dl_iterate_phdr(copy_path, &next)) return false;
    look_in(next.path);
  }
  return true;
}

bool kokkos_core_share(const char *path, connector_ends connector, void (*finalize)(void)) {
  if (kokkos.initialize) kokkos.initialize(&(cxx_string){path, strlen(path), strlen(path), 0});
  const connector_ends called = kokkos.get_callbacks().ends;
  if (called.init != connector.init || called.finalize != connector.finalize) return false;
  kokkos.set_finalize_callback(finalize);
  return true;
}

void kokkos_core_end_tools(void) { kokkos.finalize(); }
