#include "segment/overlap/patches.h"

#include "segment/footprint.h"
#include "segment/overtaking.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 64, MAX_STRIDES = DIMENSIONS + MAX_SPREADS };

/* ---- The log ---- */

static uint32_t *bucket_of(const patch_log *log, const patch *p) {
  uint64_t mixed = (uint64_t)p->begin * 8191 + (uint64_t)p->width;
  for (int k = 0; k < PATCH_STRIDES; ++k)
    mixed = (mixed * 8191 + (uint64_t)p->strides[k].step) * 8191 + (uint64_t)p->strides[k].last;
  mixed *= UINT64_C(0x9e3779b97f4a7c15);
  return &log->buckets[((mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (log->bucket_count - 1)];
}

static void put_in_bucket(const patch_log *log, size_t k) {
  known_patch *known = &logged_patches(log)[k];
  uint32_t *bucket = bucket_of(log, &known->patch);
  known->next_in_bucket = *bucket;
  *bucket = (uint32_t)k + 1;
}

static bool add_buckets(patch_log *log) {
  const size_t count = log->bucket_count ? 4 * log->bucket_count : FIRST_BUCKETS;
  uint32_t *buckets = arena_alloc_zero(log->scratch, count * sizeof *buckets);
  if (!buckets) return false;
  log->buckets = buckets;
  log->bucket_count = count;
  for (size_t k = 0; k < patch_count(log); ++k) put_in_bucket(log, k);
  return true;
}

static bool log_patch(patch_log *log, const patch *p, uint32_t step, bool writes) {
  if (patch_count(log) == log->bucket_count && !add_buckets(log)) return false;
  uint32_t number = *bucket_of(log, p);
  while (number && memcmp(&logged_patches(log)[number - 1].patch, p, sizeof *p) != 0)
    number = logged_patches(log)[number - 1].next_in_bucket;
  if (!number) {
    text_add_bytes(&log->patches, &(known_patch){.patch = *p}, sizeof(known_patch));
    if (log->patches.failed) return false;
    number = (uint32_t)patch_count(log);
    put_in_bucket(log, number - 1);
  }
  ++logged_patches(log)[number - 1].uses;
  text_add_bytes(&log->uses, &(patch_use){number - 1, step, writes}, sizeof(patch_use));
  return !log->uses.failed;
}

static bool is_low(uintptr_t number) { return number < (uintptr_t)MAX_GRID_ADDRESS; }

static bool log_bytes(patch_log *log, const void *address, size_t bytes, uint32_t step, bool writes) {
  return is_low((uintptr_t)address) && is_low(bytes) &&
         log_patch(log, &(patch){.begin = (intptr_t)address, .width = bytes ? (int64_t)bytes : 1}, step, writes);
}

void move_uses_to_step(patch_log *log, size_t count, uint32_t step) {
  for (size_t k = count; k < use_count(log); ++k) logged_uses(log)[k].step = step;
}

void empty_log(patch_log *log) {
  log->patches.size = log->uses.size = log->bucket_count = 0;
  log->buckets = NULL;
}

void free_log(patch_log *log) {
  text_free(&log->patches);
  text_free(&log->uses);
  text_free(&log->values);
}

/* ---- Copies ---- */

static bool log_rows(patch_log *log, const copy_node *copy, uint32_t step, bool writes) {
  const void *address = writes ? copy->dst : copy->src;
  const size_t row = copy->rows.row_bytes, pitch = writes ? copy->rows.dst_pitch : copy->rows.src_pitch;
  if (!row || row == pitch || row == copy->bytes) return log_bytes(log, address, copy->bytes, step, writes);
  const patch rows = {(intptr_t)address, (int64_t)row, {{(int64_t)pitch, (int64_t)(copy->bytes / row) - 1}}};
  return is_low((uintptr_t)address) && is_low(span_of_rows(copy->bytes, row, pitch)) &&
         log_patch(log, &rows, step, writes);
}

bool log_copy(patch_log *log, const copy_node *copy, uint32_t step) {
  return log_rows(log, copy, step, false) && log_rows(log, copy, step, true);
}

/* ---- Kernels ---- */

/* In ascending order. */
static int list_strides(const affine *offset, const index_box *box, spread strides[MAX_STRIDES]) {
  int count = 0;
  for (int k = 0; k < MAX_STRIDES; ++k) {
    const spread s =
        k < DIMENSIONS ? (spread){offset->scale[k], box_extent(box, k) - 1} : offset->spreads[k - DIMENSIONS];
    if (!s.step || !s.last) continue;
    int at = count++;
    for (; at > 0 && strides[at - 1].step > llabs(s.step); --at) strides[at] = strides[at - 1];
    strides[at] = (spread){llabs(s.step), s.last};
  }
  return count;
}

/* Holds every byte of the access. False if those are not known. */
static bool find_patch(const char *pointer, const affine *offset, int64_t size, const index_box *box, patch *p) {
  int64_t least = 0, greatest = 0;
  if (!affine_bounds(offset, box, &least, &greatest) || least <= -MAX_GRID_ADDRESS || greatest >= MAX_GRID_ADDRESS ||
      size >= MAX_GRID_ADDRESS)
    return false;
  *p = (patch){.begin = (intptr_t)pointer + least, .width = size > 0 ? size : 1};
  spread strides[MAX_STRIDES];
  const int count = list_strides(offset, box, strides);
  spread *longest = &p->strides[0], *next = &p->strides[1];
  for (const spread *s = strides; s < strides + count; ++s) {
    if (!longest->last && s->step <= p->width) {
      p->width += s->step * s->last;
    } else if (longest->last && s->step % longest->step == 0 && s->step / longest->step <= longest->last + 1) {
      longest->last += s->step / longest->step * s->last;
    } else {
      p->width += next->step * next->last;
      *next = *longest;
      *longest = *s;
    }
  }
  return true;
}

static double bytes_in(const patch *p) {
  return (double)p->width * (double)(p->strides[0].last + 1) * (double)(p->strides[1].last + 1);
}

static const affine *evaluate(patch_log *log, const kernel_accesses *seen, const kernel_node *launch,
                              const index_box *box) {
  if (!text_make_room(&log->values, seen->term_count * sizeof(affine))) return NULL;
  affine *values = (affine *)(void *)log->values.data;
  evaluate_terms(seen, launch->args, box, values);
  return values;
}

static index_box box_of_launch(const kernel_node *launch) { return box_of_kernel(launch->kernel, node_range(launch)); }

effort rough_effort(const kernel_node *launch, const kernel_effects *effects) {
  const double iterations = launch->kernel->rank ? (double)range_most(node_range(launch)) : 1;
  return (effort){iterations, effects->cost + 1, 0, effects->has_each};
}

effort effort_with_rounds(patch_log *log, const kernel_node *launch, const kernel_effects *effects) {
  effort e = rough_effort(launch, effects);
  const index_box box = box_of_launch(launch);
  const kernel_summary *summary = e.iterations > 0 ? summary_of_kernel(launch->kernel) : NULL;
  const affine *values = summary ? evaluate(log, &summary->accesses, launch, &box) : NULL;
  if (values) e.operations = cost_with_rounds(summary, effects->cost, values, &box);
  return e;
}

static bool is_of_slot(const kernel_node *launch, const kernel_access *access) {
  return (launch->inputs | launch->outputs) >> access->param & 1;
}

static bool are_all_known(const kernel_node *launch, const kernel_accesses *seen, const affine *values) {
  for (const kernel_access *access = seen->list; access < seen->list + seen->count; ++access)
    if (values[access->offset].kind == AFFINE_ANY && !is_of_slot(launch, access)) return false;
  return true;
}

static bool log_access(patch_log *log, const kernel_node *launch, const kernel_access *access, const affine *offset,
                       const index_box *box, uint32_t step, effort *found) {
  const char *pointer = accessed_pointer(access, launch->args);
  if (!pointer || offset->kind == AFFINE_NONE) return true; /* NULL is an optional array */
  /* Slots do not overlap each other, so the first byte stands for the whole. */
  if (is_of_slot(launch, access)) return log_bytes(log, pointer, 1, step, access->writes);
  patch p;
  if (is_low((uintptr_t)pointer) && find_patch(pointer, offset, access->size, box, &p)) {
    if (bytes_in(&p) > found->bytes) found->bytes = bytes_in(&p);
    return log_patch(log, &p, step, access->writes);
  }
  use whole = {.base = pointer};
  seek_bounds(log->seg, &whole);
  return whole.bounds == BOUNDS_KNOWN &&
         log_bytes(log, (const void *)whole.begin, whole.end - whole.begin, step, access->writes);
}

static bool log_arguments(patch_log *log, const kernel_node *launch, const kernel_effects *effects, uint32_t step,
                          effort *found) {
  const index_box box = box_of_launch(launch);
  const kernel_summary *summary = effects->has_loop ? summary_of_kernel(launch->kernel) : NULL;
  const kernel_accesses *seen = summary ? &summary->accesses : &effects->accesses;
  const affine *values = evaluate(log, seen, launch, &box);
  if (values && summary) found->operations = cost_with_rounds(summary, effects->cost, values, &box);
  if (values && summary && !are_all_known(launch, seen, values)) {
    seen = &effects->accesses;
    values = evaluate(log, seen, launch, &box);
  }
  for (const kernel_access *access = seen->list; values && access < seen->list + seen->count; ++access)
    if (!log_access(log, launch, access, &values[access->offset], &box, step, found)) return false;
  return values != NULL;
}

bool log_kernel(patch_log *log, const kernel_node *launch, uint32_t step, effort *found) {
  const kernel_info *kernel = launch->kernel;
  const kernel_effects *effects = effects_of_kernel(kernel);
  if (launch->can_fail || keeps_its_place(effects)) return false;
  const cx_range *range = node_range(launch);
  *found = rough_effort(launch, effects);
  bool is_logged = found->iterations == 0 || log_arguments(log, launch, effects, step, found);
  for (size_t k = 0; is_logged && kernel->results[k].name; ++k)
    is_logged = log_bytes(log, launch->results[k], type_size(kernel->results[k].type), step, true);
  if (is_logged && kernel->rank && range->limit_) return log_bytes(log, range->limit_, sizeof(int64_t), step, false);
  return is_logged;
}
