#include "backend/scheduler.h"

#include "backend/derived.h"
#include "base/error.h"
#include "pool/pool.h"

#include <stdlib.h>
#include <string.h>

/* Host steps may block, so a device's pool has seats for a few even on a small machine. Threads start on demand. */
enum { LEAST_HOST_SEATS = 4, MOST_HOST_SEATS = 16 };

#define LIST_BACKEND(name) &name##_backend,
const backend *const all_backends[] = {BACKENDS(LIST_BACKEND) NULL};
#undef LIST_BACKEND

const backend *default_gpu_backend(void) {
  const backend *const *kind = all_backends;
  while (!(*kind)->is_gpu) ++kind;
  return *kind;
}

cx_scheduler unnamed_scheduler = {
    .counters.owner = &unnamed_scheduler, .backend = &serial_backend, .name = "serial", .spec = {.fuse = true}};

cx_scheduler *scheduler_create(const backend *kind) {
  cx_scheduler *s = heap_alloc_aligned(sizeof *s);
  if (s)
    *s = (cx_scheduler){.counters.owner = s,
                        .backend = kind,
                        .name = kind->name,
                        .spec = {.fuse = true},
                        .generation = process_generation(),
                        .refs = 1};
  return s;
}

cx_scheduler *scheduler_ref(cx_scheduler *s) {
  if (s != &unnamed_scheduler) atomic_fetch_add_explicit(&s->refs, 1, memory_order_relaxed);
  return s;
}

/* Returns its reference to its base, if it has one. */
static cx_scheduler *destroy(cx_scheduler *s) {
  if (scheduler_is_inherited(s)) return NULL;
  attachment_release(&s->kept_plans);
  if (s->base) return derived_destroy(s);
  if (s->pool) pool_destroy(s->pool);
  if (s->backend->close) s->backend->close(s);
  heap_free(s);
  return NULL;
}

void cx_scheduler_close(cx_scheduler *s) {
  while (s && s != &unnamed_scheduler && atomic_fetch_sub_explicit(&s->refs, 1, memory_order_acq_rel) == 1)
    s = destroy(s);
}

static const backend *find_backend(const char *text, size_t length, cx_error *err) {
  char names[128] = "";
  for (const backend *const *kind = all_backends; *kind; ++kind) {
    if (strncmp(text, (*kind)->name, length) == 0 && (*kind)->name[length] == '\0') return *kind;
    const size_t used = strlen(names);
    (void)snprintf(names + used, sizeof names - used, "%s%s", used == 0 ? "" : kind[1] ? ", " : " or ", (*kind)->name);
  }
  error_set(err, CX_ERR_INVALID, "unknown scheduler \"%.*s\"; use %s", length < 200 ? (int)length : 200, text, names);
  return NULL;
}

static cx_status open_host_pool(cx_scheduler *s, cx_error *err) {
  const int cpus = usable_cpu_count();
  const int seats = cpus < LEAST_HOST_SEATS ? LEAST_HOST_SEATS : cpus > MOST_HOST_SEATS ? MOST_HOST_SEATS : cpus;
  return pool_create(seats, 1, &s->pool, err);
}

static const backend *read_spec(const char *text, spec *out, cx_error *err) {
  const size_t length = strcspn(text, ",");
  const backend *kind = find_backend(text, length, err);
  return kind && spec_parse(kind->name, text + length, kind->options, out, err) == CX_OK ? kind : NULL;
}

static cx_scheduler *open_backend(const backend *kind, const spec *wanted, cx_error *err) {
  cx_scheduler *s = scheduler_create(kind);
  if (!s) {
    error_no_memory(err);
    return NULL;
  }
  s->spec = *wanted;
  if (kind->open && kind->open(s, err) != CX_OK) {
    heap_free(s);
    return NULL;
  }
  if (kind->device && open_host_pool(s, err) != CX_OK) {
    cx_scheduler_close(s);
    return NULL;
  }
  static atomic_uint devices_opened;
  if (kind->device) s->number = atomic_fetch_add(&devices_opened, 1) + 1;
  s->counters.processor = (trace_processor){kind->device ? PROCESSOR_DEVICE
                                            : s->pool    ? PROCESSOR_THREADS
                                                         : PROCESSOR_ONE_THREAD,
                                            s->spec.device};
  return s;
}

static cx_scheduler *open_spec(const char *text, cx_error *err) {
  spec wanted;
  const backend *kind = read_spec(text, &wanted, err);
  return kind ? open_backend(kind, &wanted, err) : NULL;
}

cx_scheduler *cx_scheduler_open(const char *spec_text, cx_error *err) {
  if (trace_start(err) != CX_OK) return NULL;
  if (spec_text) return open_spec(spec_text, err);
  const char *chosen = getenv("CEXEC_SCHEDULER");
  if (chosen && *chosen) {
    cx_scheduler *s = open_spec(chosen, err);
    if (!s) error_prefix(err, "CEXEC_SCHEDULER");
    return s;
  }
  cx_scheduler *gpu = open_spec(default_gpu_backend()->name, &(cx_error){0});
  return gpu ? gpu : open_spec(threads_backend.name, err);
}

cx_scheduler *cx_scheduler_from_stream(void *cuda_stream, const char *spec_text, cx_error *err) {
  if (trace_start(err) != CX_OK) return NULL;
  spec wanted;
  const backend *kind = read_spec(spec_text ? spec_text : default_gpu_backend()->name, &wanted, err);
  if (!kind) return NULL;
  if (!(kind->options & OPTION_CALLERS_STREAM)) {
    error_set(err, CX_ERR_INVALID, "cx_scheduler_from_stream: %s takes no stream; use a %s spec, or NULL", kind->name,
              default_gpu_backend()->name);
    return NULL;
  }
  wanted.borrows_stream = true;
  wanted.stream = cuda_stream;
  return open_backend(kind, &wanted, err);
}

const char *cx_scheduler_name(const cx_scheduler *s) { return s ? s->name : ""; }

uint64_t cx_scheduler_count(const cx_scheduler *s, cx_counter which) {
  if (!s || (unsigned)which >= COUNTER_KINDS) return 0;
  return atomic_load_explicit(&scheduler_root(s)->counters.counts[which], memory_order_relaxed);
}
