#include "kokkos_stand_in.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct cxx_string {
  const char *text;
  size_t length;
} cxx_string;

typedef struct tool_actions {
  void (*fence)(uint32_t device);
  void (*reserved[31])(void);
} tool_actions;

typedef struct event_set {
  void (*init_library)(int, uint64_t, uint32_t, void *);
  void (*finalize_library)(void);
  void (*begin_parallel_for)(const char *, uint32_t, uint64_t *);
  void (*end_parallel_for)(uint64_t);
  void (*provide_tool_programming_interface)(uint32_t, tool_actions);
  void *reserved[270];
} event_set;

static event_set callbacks;

void tools_initialize(const cxx_string *path) __asm__(
    "_ZN6Kokkos5Tools10initializeERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
void tools_finalize(void) __asm__("_ZN6Kokkos5Tools8finalizeEv");
event_set get_callbacks(void) __asm__("_ZN6Kokkos5Tools12Experimental13get_callbacksEv");
void set_finalize_callback(void (*fn)(void)) __asm__("_ZN6Kokkos5Tools12Experimental21set_finalize_callbackEPFvvE");

static void fence(uint32_t device) { (void)device; }

void tools_initialize(const cxx_string *path) {
  static bool done;
  void *library = done || path->length == 0 ? NULL : dlopen(path->text, RTLD_NOW | RTLD_GLOBAL);
  done = true;
  if (!library) return;
#define FIND(name) \
  memcpy((void *)&callbacks.name, (const void *)&(void *){dlsym(library, "kokkosp_" #name)}, sizeof callbacks.name)
  FIND(init_library);
  FIND(finalize_library);
  FIND(begin_parallel_for);
  FIND(end_parallel_for);
  FIND(provide_tool_programming_interface);
  callbacks.init_library(0, 20240906, 0, NULL);
  callbacks.provide_tool_programming_interface(1, (tool_actions){.fence = fence});
}

void tools_finalize(void) {
  static bool done;
  if (done) return;
  done = true;
  if (callbacks.finalize_library) callbacks.finalize_library();
  callbacks = (event_set){0};
}

event_set get_callbacks(void) { return callbacks; }

void set_finalize_callback(void (*fn)(void)) { callbacks.finalize_library = fn; }

void kokkos_stand_in(const char *step) {
  const char *path = getenv("KOKKOS_PROFILE_LIBRARY");
  if (strcmp(step, "initialize") == 0) tools_initialize(&(cxx_string){path, path ? strlen(path) : 0});
  if (strcmp(step, "finalize") == 0) tools_finalize();
  if (strcmp(step, "kernel") != 0 || !callbacks.begin_parallel_for) return;
  uint64_t id = 0;
  callbacks.begin_parallel_for("kokkos", 0, &id);
  callbacks.end_parallel_for(id);
}
