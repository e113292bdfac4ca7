#include "base/stop_source.h"

#include "base/heap.h"

cx_stop_source *cx_stop_source_create(void) {
  cx_stop_source *source = heap_alloc(sizeof *source);
  if (!source) return NULL;
  atomic_init(&source->refs, 1);
  stop_enter(&source->node, NULL, NULL);
  return source;
}

cx_stop_source *stop_source_ref(cx_stop_source *source) {
  atomic_fetch_add_explicit(&source->refs, 1, memory_order_relaxed);
  return source;
}

void stop_source_unref(cx_stop_source *source) {
  if (atomic_fetch_sub_explicit(&source->refs, 1, memory_order_acq_rel) == 1) heap_free(source);
}

/* Work that sees the request may destroy the source before this returns. */
bool cx_request_stop(cx_stop_source *source) {
  if (!source) return false;
  const bool first = stop_request(&stop_source_ref(source)->node);
  stop_source_unref(source);
  return first;
}

void cx_stop_source_destroy(cx_stop_source *source) {
  if (!source) return;
  stop_source_release_signals(source);
  stop_source_unref(source);
}
