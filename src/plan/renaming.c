#include "plan/renaming.h"

#include "backend/memory.h"
#include "base/heap.h"
#include "segment/footprint.h"
#include "sender/copy.h"
#include "sender/placeholder.h"
#include "sender/swap.h"

/* ---- Names ---- */

/* -1 if the address is in none. */
static int buffer_at(const renaming *r, const void *address) {
  int k = r->buffer_count - 1;
  while (k >= 0 && (uintptr_t)address - (uintptr_t)r->buffers[k].begin >= r->buffers[k].bytes) --k;
  return k;
}

void *renamed_address(const renaming *r, const void *address) {
  const int k = buffer_at(r, address);
  return k < 0 ? (void *)address : r->buffers[r->place[k]].begin + ((const char *)address - r->buffers[k].begin);
}

void rename_arguments(const renaming *r, const kernel_info *kernel, void *args) {
  const kernel_accesses *seen = &effects_of_kernel(kernel)->accesses;
  for (const kernel_access *access = seen->list; access < seen->list + seen->count; ++access) {
    const kernel_access *first = seen->list;
    while (first->pointer_at != access->pointer_at) ++first;
    const void *address = renamed_address(r, accessed_pointer(access, args));
    if (first == access) memcpy((char *)args + access->pointer_at, (const void *)&address, sizeof address);
  }
}

bool rename_instead(renaming *r, const cx_sender *s) {
  swapped_pair pair;
  if (!read_swap(s, &pair)) return false;
  uint8_t *a = &r->place[buffer_at(r, pair.a)], *b = &r->place[buffer_at(r, pair.b)];
  const uint8_t kept = *a;
  *a = *b;
  *b = kept;
  ++r->skipped;
  return true;
}

/* ---- Whether it is safe ---- */

/* Whether these bytes, reached through `pointer`, lie within the buffer that it points into, or else outside all. */
static bool follows_its_pointer(const renaming *r, const void *pointer, uintptr_t begin, uintptr_t end) {
  const int own = buffer_at(r, pointer);
  for (int k = 0; k < r->buffer_count; ++k) {
    const uintptr_t first = (uintptr_t)r->buffers[k].begin, last = first + r->buffers[k].bytes;
    if (k == own ? begin < first || end > last : begin < last && first < end) return false;
  }
  return true;
}

static bool bytes_follow(const renaming *r, const void *address, size_t bytes) {
  return follows_its_pointer(r, address, (uintptr_t)address, (uintptr_t)address + bytes);
}

static bool stays_aligned(const renaming *r, const void *pointer, int64_t size) {
  const int own = buffer_at(r, pointer);
  const uintptr_t alignment = (uintptr_t)(size | CACHE_LINE) & -(uintptr_t)(size | CACHE_LINE);
  for (int k = 0; own >= 0 && k < r->buffer_count; ++k)
    if (r->buffers[k].bytes == r->buffers[own].bytes &&
        ((uintptr_t)r->buffers[k].begin - (uintptr_t)r->buffers[own].begin) % alignment)
      return false;
  return true;
}

static bool access_follows(const renaming *r, const step *s, const kernel_access *access, const affine *offset,
                           const index_box *box) {
  const char *pointer = accessed_pointer(access, sender_data(s->sender));
  if (!pointer || is_placeholder(pointer) || offset->kind == AFFINE_NONE) return true;
  if (!stays_aligned(r, pointer, access->size)) return false;
  int64_t least = 0, greatest = 0;
  uintptr_t begin = 0, end = 0;
  if (affine_bounds(offset, box, &least, &greatest) && !__builtin_add_overflow((uintptr_t)pointer, least, &begin) &&
      !__builtin_add_overflow((uintptr_t)pointer + (uintptr_t)access->size, greatest, &end) &&
      follows_its_pointer(r, pointer, begin, end))
    return true;
  use whole = {.base = pointer};
  seek_bounds(&(segment){.scheduler = s->scheduler, .find_allocation = memory_find_allocation}, &whole);
  return whole.bounds == BOUNDS_KNOWN && follows_its_pointer(r, pointer, whole.begin, whole.end);
}

static bool kernel_follows(const renaming *r, const step *s) {
  const kernel_effects *seen = effects_of_kernel(s->sender->kernel);
  cx_range range;
  memcpy(&range, sender_data(s->sender), sizeof range);
  if (seen->doubt || seen->reveals_addresses || buffer_at(r, range.limit_) >= 0) return false;
  const index_box box = range.rank_ && range_most(&range) ? box_of_range(&range) : (index_box){.end = {1, 1, 1}};
  affine *values = heap_alloc((seen->accesses.term_count + 1) * sizeof *values);
  bool follows = values != NULL;
  if (values) evaluate_terms(&seen->accesses, sender_data(s->sender), &box, values);
  for (const kernel_access *a = seen->accesses.list; follows && a < seen->accesses.list + seen->accesses.count; ++a)
    follows = access_follows(r, s, a, &values[a->offset], &box);
  heap_free(values);
  return follows;
}

static bool step_follows(const renaming *r, const step *s) {
  const cx_sender *sender = s->sender;
  if (s->kind == STEP_KERNEL) return read_swap(sender, &(swapped_pair){0}) || kernel_follows(r, s);
  if (s->kind == STEP_COPY)
    return bytes_follow(r, sender->dst, dst_span(sender_rows(sender), sender->size)) &&
           bytes_follow(r, sender->src, src_span(sender_rows(sender), sender->size));
  const cx_target_ *targets = s->kind == STEP_INTO ? sender_data(sender) : NULL;
  for (int64_t k = 0; targets && k < sender->count; ++k)
    if (!bytes_follow(r, targets[k].address, type_size(targets[k].type))) return false;
  return s->kind != STEP_FOREIGN;
}

/* ---- The loop's swaps ---- */

static bool add_buffer(renaming *r, char *begin, size_t bytes) {
  const int known = buffer_at(r, begin);
  if (known >= 0) return r->buffers[known].begin == begin && r->buffers[known].bytes == bytes;
  if (r->buffer_count == MAX_RENAMED || !bytes_follow(r, begin, bytes)) return false;
  r->place[r->buffer_count] = (uint8_t)r->buffer_count;
  r->buffers[r->buffer_count++] = (renamed_buffer){begin, bytes};
  return true;
}

/* Each must happen just once in every round, so none may be in a branch. There may be no inner loop at all,
 * since a stop would end that with the buffers out of place. */
static bool list_swaps(const step *loop, renaming *r) {
  int uncertain = 0, work = 0;
  for (const step *s = loop + 1; s < loop + loop->jump; ++s) {
    if (s->kind == STEP_LOOP) return false;
    uncertain += (s->kind == STEP_IF) - (s->kind == STEP_IF_END);
    work += s->kind == STEP_KERNEL;
    swapped_pair pair;
    if (s->kind != STEP_KERNEL || !read_swap(s->sender, &pair)) continue;
    if (uncertain || r->swap_count == MAX_SWAPS || !add_buffer(r, pair.a, pair.bytes) ||
        !add_buffer(r, pair.b, pair.bytes))
      return false;
    r->swaps[r->swap_count++] = s->sender;
  }
  return r->swap_count > 0 && work > r->swap_count;
}

static bool is_in_place(const renaming *r) {
  int k = 0;
  while (k < r->buffer_count && r->place[k] == k) ++k;
  return k == r->buffer_count;
}

bool plan_renaming(const step *loop, renaming *r) {
  r->buffer_count = r->swap_count = r->period = 0;
  if (!list_swaps(loop, r)) return false;
  do {
    if (++r->period > MAX_PERIOD) return false;
    for (int k = 0; k < r->swap_count; ++k) rename_instead(r, r->swaps[k]);
  } while (!is_in_place(r));
  r->skipped = 0;
  for (const step *s = loop + 1; s < loop + loop->jump; ++s)
    if (!step_follows(r, s)) return false;
  return true;
}
