#include "backend/gpu/persistent/room.h"

#include "backend/gpu/actions.h"
#include "backend/gpu/tuning.h"
#include "base/extremes.h"
#include "base/heap.h"

enum { PLACE_MULTIPLE = 32 }; /* keeps a warp's accesses together, and every array aligned */

/* Returns the most iterations of a block. Neighbours in one block share its cache; but in a long range, the memory is
 * quicker if all blocks move through it together. */
static size_t deal_iterations(gpu_held_array *array, const launch *l) {
  const size_t count = array->space.count, share = round_up((count - 1) / l->blocks + 1, PLACE_MULTIPLE);
  const bool in_runs = share <= MAX_RUN_OF_A_BLOCK;
  array->block_step = in_runs ? (unsigned)share : l->threads;
  array->thread_step = in_runs ? l->threads : l->threads * l->blocks;
  array->length = (unsigned)(in_runs ? share : count);
  return in_runs ? share : round_up(share, l->threads);
}

held_share give_room(held_layout *layout, launch *l, size_t free_bytes) {
  const bool in_registers = !l->in_cluster && !l->cooperative;
  const size_t room = free_bytes - least_size(free_bytes / 2, BLOCK_BYTES_FOR_THE_CACHE);
  size_t used = 0;
  bool all_fit = true, any_fits = false;
  for (array_layout *a = layout->arrays; a < layout->arrays + layout->array_count; ++a) {
    gpu_held_array *array = (gpu_held_array *)(void *)(l->params + a->parameter_offset);
    if (a->starts_loop) used = 0;
    const size_t wanted = deal_iterations(array, l);
    size_t places = least_size(wanted, in_registers ? l->threads : (room - used) / a->cell_bytes);
    places -= places % PLACE_MULTIPLE;
    if (places * LEAST_HELD_FRACTION < wanted) places = 0;
    a->percent = (int)(100 * places / wanted);
    all_fit &= places == wanted;
    any_fits |= places > 0 && a->starts_loop; /* the first gains most */
    if (in_registers) continue;
    array->offset = (unsigned)used;
    array->places = (unsigned)places;
    used += places * a->cell_bytes;
    if (used > l->block_memory_bytes) l->block_memory_bytes = (unsigned)used;
  }
  return all_fit ? HOLD_WHOLE_ARRAYS : any_fits ? HOLD_PARTS : HOLD_NOTHING;
}

void take_back_room(const held_layout *layout, const launch *l) {
  for (const array_layout *a = layout->arrays; a < layout->arrays + layout->array_count; ++a) {
    gpu_held_array *array = (gpu_held_array *)(void *)(l->params + a->parameter_offset);
    array->block_step = array->length = array->thread_step = array->offset = array->places = 0;
  }
}

void explain_held(const held_layout *layout, FILE *out) {
  int count = 0;
  for (const array_layout *a = layout->arrays; a < layout->arrays + layout->array_count; ++a) {
    if (!a->percent) continue;
    fputs(count++ ? ", " : "; on the chip: ", out);
    if (a->percent < 100) fprintf(out, "%d%% of ", a->percent);
    fprintf(out, "%s's `%s`", a->kernel_name, a->name);
  }
  if (layout->holds_scalars) fputs(count ? " and the scalars" : "; on the chip: the scalars", out);
}
