#include "backend/shuffle/check/regions.h"

#include "base/heap.h"
#include "base/system.h"

#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  /* No two regions share a view. Address space costs nothing. */
  GUARD_BYTES = 1 << CX_VIEW_SHIFT,
  HEAP_GUARD_BYTES = CACHE_LINE,
  POISON_PERIOD = 32 * 32,
  /* Poison makes the pages exist, so it ends here. */
  MAX_POISONED_BYTES = 64 << 20
};

atomic_ulong regions_version = 1;

static mutex lock; /* guards these three */
static void *regions;
static list_link *device_regions;
static int openers;

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&lock); }

/* ---- Poison ---- */

/* It varies, so that no fill can match it; and no byte is a small number, which a foreign function might store. */
static char poison_at(size_t offset) { return (char)(0xA0 + (offset * 11 + (offset >> 5)) % 32); }

static void poison(const region *r) {
  const size_t bytes = r->bytes < MAX_POISONED_BYTES ? r->bytes : MAX_POISONED_BYTES;
  for (size_t k = 0; k < bytes && k < POISON_PERIOD; ++k) r->data[k] = poison_at(k);
  for (size_t k = POISON_PERIOD; k < bytes; k += POISON_PERIOD)
    memcpy(r->data + k, r->data, bytes - k < POISON_PERIOD ? bytes - k : POISON_PERIOD);
}

bool may_be_written_unseen(const region *r, size_t offset, size_t bytes) {
  if (r->kind != REGION_DEVICE) return true;
  if (!atomic_load(&r->was_opened)) return false;
  const size_t end = round_up(offset + bytes, sizeof(uint64_t));
  for (size_t k = offset & -sizeof(uint64_t); k < end && k < r->bytes; ++k)
    if (k >= MAX_POISONED_BYTES || r->data[k] != poison_at(k)) return true;
  return false;
}

/* ---- Mapping ---- */

static size_t whole_pages(const region *r) { return round_up(r->bytes, (size_t)getpagesize()); }

static char *map(void *at, size_t bytes, int protection, int flags, int file) {
  char *p = mmap(at, bytes, protection, flags, file, 0);
  return p == MAP_FAILED ? NULL : p;
}

static bool protect(const region *r, bool is_open) {
  return mprotect(r->begin, whole_pages(r), is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

static bool map_twice(region *r) {
  const size_t bytes = whole_pages(r);
  const int file = memfd_create("cx_alloc", MFD_CLOEXEC);
  if (file < 0) return false;
  if (ftruncate(file, (off_t)bytes) == 0 && map(r->begin, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, file))
    r->data = map(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file);
  close(file);
  return r->data != NULL;
}

static bool take_memory(region *r) {
  r->guard_bytes = r->kind == REGION_HEAP ? HEAP_GUARD_BYTES : GUARD_BYTES;
  char *first = r->kind == REGION_HEAP
                    ? heap_alloc_aligned(r->bytes + 2 * r->guard_bytes)
                    : map(NULL, whole_pages(r) + 2 * r->guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (!first) return false;
  r->begin = first + r->guard_bytes;
  if (r->kind == REGION_DEVICE) return map_twice(r);
  r->data = r->begin;
  return r->kind == REGION_HEAP || protect(r, true);
}

static void free_region(region *r) {
  if (r->data && r->data != r->begin) munmap(r->data, whole_pages(r));
  if (r->begin && r->kind == REGION_HEAP) heap_free(r->begin - r->guard_bytes);
  else if (r->begin) munmap(r->begin - r->guard_bytes, whole_pages(r) + 2 * r->guard_bytes);
  shadow_free(&r->shadow);
  heap_free(r);
}

/* ---- The list ---- */

static bool lies_below(const region *a, const region *b) {
  return (uintptr_t)a->begin + (a->bytes + a->guard_bytes - 1) < (uintptr_t)b->begin - b->guard_bytes;
}

static int compare(const void *left, const void *right) { return lies_below(right, left) - lies_below(left, right); }

/* Under the lock. */
static region *find(const void *p) {
  region **found = tfind(&(region){.begin = (char *)p, .bytes = 1}, &regions, compare);
  return found ? *found : NULL;
}

static bool open_region(region *r) {
  atomic_store(&r->was_opened, true);
  return protect(r, true);
}

static bool add_to_list(region *r) {
  mutex_lock(&lock);
  const bool is_added = (r->kind != REGION_DEVICE || !openers || open_region(r)) && tsearch(r, &regions, compare);
  if (is_added && r->kind == REGION_DEVICE) list_add(&device_regions, &r->in_device_regions);
  mutex_unlock(&lock);
  return is_added;
}

void *region_create(region_kind kind, size_t bytes) {
  region *r = bytes < PTRDIFF_MAX / sizeof(cx_cell) ? heap_alloc_zero(1, sizeof *r) : NULL;
  if (!r) return NULL;
  r->kind = kind;
  r->bytes = bytes;
  const bool has_memory = shadow_create(&r->shadow, bytes) && take_memory(r);
  if (has_memory) poison(r);
  if (has_memory && add_to_list(r)) return r->begin;
  free_region(r);
  return NULL;
}

void region_destroy(const void *begin) {
  mutex_lock(&lock);
  region *r = find(begin);
  tdelete(r, &regions, compare);
  list_remove(&r->in_device_regions);
  atomic_fetch_add(&regions_version, 1);
  mutex_unlock(&lock);
  free_region(r);
}

region *region_near(const void *p) {
  mutex_lock(&lock);
  region *r = find(p);
  mutex_unlock(&lock);
  return r;
}

bool regions_open(void) {
  bool is_open = true;
  mutex_lock(&lock);
  for (list_link *link = openers++ ? NULL : device_regions; link; link = link->next)
    is_open &= open_region(CONTAINER_OF(link, region, in_device_regions));
  mutex_unlock(&lock);
  return is_open;
}

void regions_close(void) {
  mutex_lock(&lock);
  for (list_link *link = --openers ? NULL : device_regions; link; link = link->next)
    protect(CONTAINER_OF(link, region, in_device_regions), false);
  mutex_unlock(&lock);
}
