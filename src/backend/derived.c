/* Schedulers that add state and hooks to a base. */
#include "backend/derived.h"

#include "base/error.h"
#include "base/version.h"

#include <cexec/memory.h>

static cx_status copy_hooks(cx_hooks *copy, const cx_hooks *hooks, cx_error *err) {
  *copy = (cx_hooks){0};
  if (!hooks) return CX_OK;
  if (hooks->size < sizeof hooks->size || hooks->size % sizeof(void *) != 0)
    return error_set(err, CX_ERR_INVALID, "cx_scheduler_derive: hooks->size is %zu; set it to sizeof(cx_hooks)",
                     hooks->size);
  if (sets_later_members(hooks, hooks->size, sizeof *copy))
    return error_needs_newer_library(err, "one of the hooks of cx_scheduler_derive");
  copy_common_members(copy, sizeof *copy, hooks, hooks->size);
  return CX_OK;
}

cx_scheduler *cx_scheduler_derive(cx_scheduler *base, const cx_hooks *hooks, void *state, cx_error *err) {
  if (!base) {
    error_set(err, CX_ERR_INVALID, "cx_scheduler_derive: the base is NULL");
    return NULL;
  }
  cx_hooks copy;
  if (copy_hooks(&copy, hooks, err) != CX_OK) return NULL;
  cx_scheduler *s = scheduler_create(base->backend);
  if (!s) {
    error_no_memory(err);
    return NULL;
  }
  s->name = base->name;
  s->spec = base->spec;
  s->state = base->state;
  s->pool = base->pool;
  if (base != &unnamed_scheduler) s->generation = base->generation;
  s->base = scheduler_ref(base);
  s->root = scheduler_root(base);
  s->hooks = copy;
  s->hook_state = state;
  return s;
}

cx_scheduler *derived_destroy(cx_scheduler *s) {
  cx_scheduler *base = s->base;
  if (s->hooks.destroy) s->hooks.destroy(s->hook_state);
  heap_free(s);
  return base;
}

void *scheduler_temp_alloc(cx_scheduler *s, size_t bytes) {
  for (const cx_scheduler *level = s; level; level = level->base)
    if (level->hooks.temp_alloc) return level->hooks.temp_alloc(level->hook_state, bytes);
  return cx_alloc(s, bytes);
}

void scheduler_temp_free(cx_scheduler *s, void *p, size_t bytes) {
  while (s && !s->hooks.temp_free) s = s->base;
  if (s) s->hooks.temp_free(s->hook_state, p, bytes);
  else cx_free(p);
}
