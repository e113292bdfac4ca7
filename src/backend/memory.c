/* cx_alloc, and the list of its allocations. */
#include "backend/memory.h"

#include "backend/scheduler.h"
#include "backend/shuffle/check/regions.h"
#include "backend/stand_ins.h"
#include "base/error.h"

#include <cexec/memory.h>

#include <search.h>
#include <string.h>
#include <sys/mman.h>

typedef struct allocation {
  char *begin;
  size_t bytes;
  cx_scheduler *scheduler;
  memory_use use;
  bool is_staging; /* no kernel is ever given its address */
} allocation;

/* Keeps the end of one array from being the start of the next, which fusion would have to treat as one. */
enum { GAP_BYTES = 1 };

static const size_t HUGE_PAGE_BYTES = 2 << 20;

THREAD_LOCAL const stand_ins *planning_with;

static mutex lock;
static void *allocations;

/* By a hash of the address that found it. A connect asks about the same few pointers many times. */
enum { RECENT_SHIFT = 6 };
static allocation *recent[1 << RECENT_SHIFT];

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&lock); }

/* By its last byte, since the end of the highest address would wrap round. */
static bool lies_below(const allocation *a, const allocation *b) {
  return (uintptr_t)a->begin + (a->bytes - 1) < (uintptr_t)b->begin;
}

/* Allocations that overlap are equal, so that one byte finds the allocation around it. */
static int compare(const void *left, const void *right) { return lies_below(right, left) - lies_below(left, right); }

/* Under the lock. */
static allocation *find(const void *p) {
  const allocation byte = {.begin = (char *)p, .bytes = 1};
  allocation **last = &recent[(uintptr_t)p * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_SHIFT)];
  if (*last && compare(&byte, *last) == 0) return *last;
  allocation **found = tfind(&byte, &allocations, compare);
  return found ? *last = *found : NULL;
}

typedef struct listing {
  uintptr_t begin, end;
  const backend *backend;
  int device;
  memory_use use;
} listing;

static bool look_up(const void *p, listing *out) {
  mutex_lock(&lock);
  const allocation *a = find(p);
  if (a)
    *out = (listing){(uintptr_t)a->begin, (uintptr_t)a->begin + a->bytes, a->scheduler->backend,
                     a->scheduler->spec.device, a->use};
  mutex_unlock(&lock);
  return a != NULL;
}

/* Huge pages make a pass over a large array about a tenth quicker. The advice may be ignored. */
static void *take_host_memory(size_t bytes) {
  char *p = heap_alloc_aligned(bytes);
  if (!p || bytes < 2 * HUGE_PAGE_BYTES) return p;
  const size_t skipped = round_up((uintptr_t)p, HUGE_PAGE_BYTES) - (uintptr_t)p;
  (void)madvise(p + skipped, (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
  return p;
}

void *memory_take(cx_scheduler *s, size_t bytes, memory_use use) {
  return s->backend->alloc ? s->backend->alloc(scheduler_root(s), bytes, use) : take_host_memory(bytes);
}

void memory_give_back(cx_scheduler *s, void *p, size_t bytes, memory_use use) {
  if (!p) return;
  if (!s->backend->free) heap_free(p);
  else if (!scheduler_is_inherited(s)) s->backend->free(scheduler_root(s), p, bytes, use);
}

static void *take_for_user(cx_scheduler *s, size_t bytes, memory_use use) {
  if (s->spec.check) return region_create(use == USE_DEVICE ? REGION_DEVICE : REGION_PINNED, bytes);
  return memory_take(s, bytes + GAP_BYTES, use);
}

static void give_back_from_user(const allocation *a) {
  if (!a->scheduler->spec.check) memory_give_back(a->scheduler, a->begin, a->bytes + GAP_BYTES, a->use);
  else if (a->begin) region_destroy(a->begin);
}

static void report(cx_event_kind kind, const allocation *a) {
  const char *name = a->use == USE_DEVICE ? "cx_alloc" : "cx_alloc_host";
  trace_report_now(&(trace_event){.shown = {kind, name, a->scheduler, .count = 1, .bytes = a->bytes},
                                  .target = {a->begin, a->use == USE_DEVICE && scheduler_is_device(a->scheduler)}});
}

static void *allocate(cx_scheduler *s, size_t bytes, memory_use use, bool is_staging) {
  if (!s || bytes >= PTRDIFF_MAX || (scheduler_is_device(s) && scheduler_is_inherited(s))) return NULL;
  allocation *a = heap_alloc(sizeof *a);
  if (!a) return NULL;
  if (bytes == 0) bytes = 1;
  *a = (allocation){take_for_user(s, bytes, use), bytes, s, use, is_staging};
  mutex_lock(&lock);
  const bool listed = a->begin && tsearch(a, &allocations, compare);
  mutex_unlock(&lock);
  if (!listed) {
    give_back_from_user(a);
    heap_free(a);
    return NULL;
  }
  scheduler_ref(s);
  if (trace_is_on()) report(CX_EVENT_ALLOC, a);
  return a->begin;
}

void *cx_alloc(cx_scheduler *s, size_t bytes) { return allocate(s, bytes, USE_DEVICE, false); }

void *cx_alloc_host(cx_scheduler *s, size_t bytes) { return allocate(s, bytes, USE_PINNED, false); }

void *memory_alloc_staging(cx_scheduler *s, size_t bytes) { return allocate(s, bytes, USE_PINNED, true); }

void cx_free(void *p) {
  if (!p) return;
  mutex_lock(&lock);
  allocation *a = find(p);
  const bool known = a && a->begin == p;
  if (known) tdelete(a, &allocations, compare);
  memset((void *)recent, 0, sizeof recent);
  mutex_unlock(&lock);
  if (!known) return;
  if (trace_is_on()) report(CX_EVENT_FREE, a);
  give_back_from_user(a);
  cx_scheduler_close(a->scheduler);
  heap_free(a);
}

cx_scheduler *cx_scheduler_of(const void *p) {
  mutex_lock(&lock);
  const allocation *a = find(p);
  cx_scheduler *s = a ? a->scheduler : NULL;
  mutex_unlock(&lock);
  return s;
}

bool memory_is_users(const void *p) {
  mutex_lock(&lock);
  const allocation *a = find(p);
  const bool is_users = a && !a->is_staging;
  mutex_unlock(&lock);
  return is_users;
}

static const backend *foreign_device_of(const void *p) {
  for (const backend *const *kind = all_backends; *kind; ++kind)
    if ((*kind)->device && (*kind)->device->holds(p)) return *kind;
  return NULL;
}

const backend *memory_device_of(const void *p) {
  stand_in_region facts;
  if (stand_in_inspect(p, &facts, &(uintptr_t){0})) return facts.kind == MEMORY_DEVICE ? planning_with->backend : NULL;
  listing found;
  if (!look_up(p, &found)) return foreign_device_of(p);
  return found.backend->device && found.use == USE_DEVICE ? found.backend : NULL;
}

memory_kind memory_locate(const cx_scheduler *s, const void *p) {
  stand_in_region facts;
  if (stand_in_inspect(p, &facts, &(uintptr_t){0})) return (memory_kind)facts.kind;
  listing found;
  if (look_up(p, &found)) {
    if (!found.backend->device) return MEMORY_HOST;
    const bool is_own = found.backend == s->backend && found.device == s->spec.device;
    if (found.use == USE_DEVICE) return is_own ? MEMORY_DEVICE : MEMORY_ELSEWHERE;
    return is_own || (found.backend == s->backend && !s->backend->device->is_steered_by_host) ? MEMORY_SHARED
                                                                                              : MEMORY_HOST;
  }
  const memory_kind kind = scheduler_is_device(s) ? s->backend->device->locate(scheduler_root(s), p) : MEMORY_HOST;
  return kind == MEMORY_HOST && foreign_device_of(p) ? MEMORY_ELSEWHERE : kind;
}

cx_status memory_check_argument(const cx_scheduler *s, const char *name, const char *p, bool *reads_host,
                                cx_error *err) {
  const memory_kind kind = memory_locate(s, p);
  if (kind == MEMORY_ELSEWHERE)
    return error_set(err, CX_ERR_MEMORY_SPACE,
                     "argument %s is %s memory, which %s cannot read; cx_copy it, or allocate it with cx_alloc on "
                     "this scheduler",
                     name, scheduler_is_device(s) ? "another device's" : "device", s->name);
  if (kind != MEMORY_HOST || !scheduler_is_device(s)) return CX_OK;
  const memory_kind before = memory_locate(s, p - 1);
  if (before == MEMORY_DEVICE || before == MEMORY_SHARED) return CX_OK; /* the end of an array */
  if (!reads_host || !s->backend->device->reaches_host_memory(scheduler_root(s)))
    return error_set(err, CX_ERR_MEMORY_SPACE,
                     "argument %s is ordinary host memory, which %s cannot read; allocate it with cx_alloc", name,
                     s->name);
  *reads_host = true;
  return CX_OK;
}

bool memory_find_allocation(const cx_scheduler *s, const void *p, uintptr_t *begin, uintptr_t *end) {
  stand_in_region facts;
  if (stand_in_inspect(p, &facts, begin)) {
    *end = *begin + facts.bytes;
    return facts.is_allocated;
  }
  listing found;
  if (!look_up(p, &found)) return s->backend->find_allocation && s->backend->find_allocation(s, p, begin, end);
  *begin = found.begin;
  *end = found.end;
  return true;
}

size_t memory_room_at(const void *p) {
  listing found;
  const bool is_listed = p && (look_up(p, &found) || look_up((const char *)p - 1, &found));
  return is_listed ? found.end - (uintptr_t)p : SIZE_MAX;
}

cx_status copy_through_host(const backend *to, const backend *from, const copy_node *copy, cx_error *err) {
  char *between = heap_alloc(copy->bytes);
  if (!between) return error_no_memory(err);
  const row_layout rows = copy->rows;
  const copy_node out = {between, copy->src, copy->bytes, {rows.row_bytes, rows.row_bytes, rows.src_pitch}};
  const copy_node in = {copy->dst, between, copy->bytes, {rows.row_bytes, rows.dst_pitch, rows.row_bytes}};
  cx_status status = from->device->copy_now(&out, err);
  if (status == CX_OK) status = to->device->copy_now(&in, err);
  heap_free(between);
  return status;
}
