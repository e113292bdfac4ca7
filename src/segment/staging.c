/* Ordinary host memory in a device's copies, and the pinned memory that stands in for it. */
#include "segment/planned_segment.h"

#include "base/heap.h"

#include <stdlib.h>

static int by_host_address(const void *left, const void *right) {
  const uintptr_t a = (uintptr_t)((const staged_range *)left)->host;
  const uintptr_t b = (uintptr_t)((const staged_range *)right)->host;
  return (a > b) - (a < b);
}

/* Ranges that overlap share their staging, so that the device's order holds among them. With no `base` it only
 * measures. Each range keeps its place within a cache line. */
static size_t lay_out(planned_segment *s, char *base, size_t used) {
  uintptr_t window_begin = 0;
  uintptr_t window_end = 0;
  size_t window_offset = used;
  for (size_t i = 0; i < s->staged_count; ++i) {
    staged_range *range = &s->staged[i];
    const uintptr_t begin = (uintptr_t)range->host;
    if (begin >= window_end) {
      window_begin = begin;
      window_offset = round_up(used, CACHE_LINE) + begin % CACHE_LINE;
    }
    if (begin + range->bytes > window_end) window_end = begin + range->bytes;
    used = window_offset + (window_end - window_begin);
    if (!base) continue;
    range->pinned = base + window_offset + (begin - window_begin);
    if (range->copy_out) range->copy->dst = range->pinned;
    else range->copy->src = range->pinned;
  }
  return used;
}

size_t staging_measure(planned_segment *s, size_t used) {
  if (s->staged_count > 1) qsort(s->staged, s->staged_count, sizeof *s->staged, by_host_address);
  return lay_out(s, NULL, used);
}

void staging_place(planned_segment *s, size_t used) { lay_out(s, s->pinned, used); }

static void copy_staged(const staged_range *range, char *dst, const char *src) {
  const row_layout *rows = &range->copy->rows;
  const size_t pitch = range->copy_out ? rows->dst_pitch : rows->src_pitch;
  copy_rows(dst, src, &(row_layout){rows->row_bytes, pitch, pitch}, 0, range->copy->bytes);
}

void staging_copy_in(const planned_segment *s) {
  for (size_t k = 0; k < s->staged_count; ++k)
    if (s->staged[k].copy_in) copy_staged(&s->staged[k], s->staged[k].pinned, s->staged[k].host);
}

void staging_copy_out(const planned_segment *s) {
  for (size_t k = 0; k < s->staged_count; ++k)
    if (s->staged[k].copy_out) copy_staged(&s->staged[k], s->staged[k].host, s->staged[k].pinned);
}

/* Comparing every pair must stay cheap beside a launch. */
enum { MAX_RANGE_PAIRS = 4096 };

static bool stages_out_to_variables(const planned_segment *earlier, const planned_segment *later) {
  for (const import *in = later->imports; in < later->imports + later->import_count; ++in)
    for (size_t j = 0; in->kind == IMPORT_VARIABLES && j < earlier->staged_count; ++j)
      if (earlier->staged[j].copy_out && variables_overlap(in->code, earlier->staged[j].host, earlier->staged[j].bytes))
        return true;
  return false;
}

bool segment_must_follow_on_host(const planned_segment *later, const planned_segment *earlier) {
  if (later->reads_variables && (earlier->reads_host || stages_out_to_variables(earlier, later))) return true;
  if ((later->reads_host && earlier->staged_count > 0) || (earlier->reads_host && later->staged_count > 0)) return true;
  if (later->staged_count * earlier->staged_count > MAX_RANGE_PAIRS) return true;
  for (size_t i = 0; i < later->staged_count; ++i) {
    const staged_range *in = &later->staged[i];
    if (in->copy_in && later == earlier) return true;
    for (size_t j = 0; in->copy_in && j < earlier->staged_count; ++j) {
      const staged_range *out = &earlier->staged[j];
      if (out->copy_out && (uintptr_t)in->host < (uintptr_t)out->host + out->bytes &&
          (uintptr_t)out->host < (uintptr_t)in->host + in->bytes)
        return true;
    }
  }
  return false;
}
