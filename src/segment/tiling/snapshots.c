/* A tile runs several rounds before the next tile begins, so a scalar that changes in each round cannot live in one
 * place. The kernels that change such scalars run ahead of the tiles, and each reader is given a copy. */
#include "segment/footprint.h"
#include "segment/reason.h"
#include "segment/tiling/stencil.h"

/* Whether a stage that does not run ahead writes what `s` touches. */
static bool waits_for_grid(stencil_loop *loop, const stage *s) {
  EACH_STAGE(other, loop)
  EACH_ACCESS(b, other)
  EACH_ACCESS(a, s)
  if (!other->runs_ahead && b->source->writes && may_conflict(a, b)) return true;
  return false;
}

static void choose_stages_to_run_ahead(stencil_loop *loop) {
  EACH_STAGE(s, loop) s->runs_ahead = s->launch->kernel->kind == CX_KIND_THEN_;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    EACH_STAGE(s, loop) {
      if (!s->runs_ahead || !waits_for_grid(loop, s)) continue;
      s->runs_ahead = false;
      has_changed = true;
    }
  }
}

/* Whether a stage that runs ahead, or one that does not, writes any of the bytes. */
static bool is_written(stencil_loop *loop, bool by_ahead, int64_t begin, int64_t end) {
  EACH_STAGE(s, loop)
  EACH_ACCESS(a, s)
  if (s->runs_ahead == by_ahead && a->source->writes && a->begin < end && begin < a->end) return true;
  return false;
}

bool can_be_read(const segment *seg, int64_t begin, int64_t end) {
  uintptr_t first = (uintptr_t)seg->slots, last = first + seg->slot_bytes;
  const bool is_slot = (uintptr_t)begin >= first && (uintptr_t)begin < last;
  return (is_slot || seg->find_allocation(seg->scheduler, (const void *)(intptr_t)begin, &first, &last)) &&
         (uintptr_t)end <= last;
}

/* Of all that the stage touches through the pointer of `read`. */
static bool add_snapshot(stencil_search *search, stage *s, const grid_access *read) {
  int64_t begin = read->begin, end = read->end;
  EACH_ACCESS(a, s) {
    if (a->source->pointer_at != read->source->pointer_at) continue;
    if (a->begin < begin) begin = a->begin;
    if (a->end > end) end = a->end;
  }
  const kernel_info *kernel = s->launch->kernel;
  const bool can_copy = end - begin <= MAX_SNAPSHOT_BYTES && can_be_read(search->seg, begin, end) &&
                        !is_written(search->loop, false, begin, end) && !effects_of_kernel(kernel)->reveals_addresses;
  if (!can_copy)
    search->obstacle =
        phrase(search->memory, "`%s` of %s changes in each round, and is not a small value from cx_alloc",
               read->source->text, kernel->name);
  snapshot *added = can_copy ? arena_alloc(search->memory, sizeof *added) : NULL;
  if (!added) return false;
  *added = (snapshot){s->snapshots, read->source->pointer_at, (const char *)(intptr_t)begin, (size_t)(end - begin)};
  s->snapshots = added;
  return true;
}

bool find_snapshots(stencil_search *search, const loop_node *loop) {
  choose_stages_to_run_ahead(search->loop);
  EACH_STAGE(s, search->loop)
  EACH_ACCESS(a, s) {
    if (s->runs_ahead || goes_to_snapshot(s, a->source)) continue;
    const bool reads_round = accessed_pointer(a->source, s->launch->args) == (const char *)loop->round;
    if ((reads_round || is_written(search->loop, true, a->begin, a->end)) && !add_snapshot(search, s, a)) return false;
  }
  return true;
}
