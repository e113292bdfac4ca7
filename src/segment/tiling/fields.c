/* Sorts the accesses of a loop's stages into fields. */
#include "segment/tiling/fields.h"

#include "segment/reason.h"
#include "segment/tiling/cells.h"

#include <string.h>

/* ---- The cells that a stage uses ---- */

static int use_of(field_stage *s, const cell_match *match) {
  if (match->field == STAYS) return STAYS;
  int k = 0;
  while (k < s->use_count &&
         (s->uses[k].field != match->field || memcmp(s->uses[k].offset, match->offset, sizeof match->offset) != 0))
    ++k;
  if (k == s->use_count) {
    s->uses[s->use_count++] = (cell_use){.field = match->field};
    memcpy(s->uses[k].offset, match->offset, sizeof match->offset);
  }
  return k;
}

static bool is_own(const cell_match *match) {
  return match->field != STAYS && !(match->offset[0] | match->offset[1] | match->offset[2]);
}

/* Returns NULL, or an access that does not fit. */
static const kernel_access *list_uses_of_cells(const field_loop *loop, field_stage *s) {
  enum { UNSEEN = STAYS - 1 };
  for (int k = 0; k < s->code->site_count; ++k) s->moves[k] = (site_move){UNSEEN, 0};
  /* The stage's list leaves out what goes to a snapshot, but a pointer that is chosen may go to a cell as well. */
  const kernel_accesses *all = &s->code->accesses;
  for (const kernel_access *a = all->list; a < all->list + all->count; ++a)
    if (goes_to_snapshot(&s->stage, a)) s->moves[a->site].use = STAYS;
  EACH_ACCESS(a, &s->stage) {
    const access_site *site = &s->code->sites[a->source->site];
    const cell_match match = site->can_move ? match_cell(loop, a) : (cell_match){.field = STAYS};
    const site_move move = {use_of(s, &match), match.at};
    site_move *known = &s->moves[a->source->site];
    if ((a->source->writes && !is_own(&match)) || s->use_count > MAX_CELL_USES ||
        (known->use != UNSEEN && (known->use != move.use || known->at != move.at)))
      return a->source;
    *known = move;
    if (move.use == STAYS) continue;
    s->uses[move.use].reads |= site->reads;
    s->uses[move.use].writes |= a->source->writes;
  }
  for (int k = 0; k < s->code->site_count; ++k)
    if (s->moves[k].use == UNSEEN) s->moves[k].use = STAYS;
  return NULL;
}

static bool sets_every_cell(const field_loop *loop, const field_stage *s, int field) {
  EACH_ACCESS(a, &s->stage) {
    const int used = s->moves[a->source->site].use;
    if (used != STAYS && s->uses[used].field == field && s->code->sites[a->source->site].always_writes &&
        a->source->size == loop->fields[field].size)
      return true;
  }
  return false;
}

static bool reads_field(const field_stage *s, int field) {
  for (const cell_use *u = s->uses; u < s->uses + s->use_count; ++u)
    if (u->field == field && u->reads) return true;
  return false;
}

static bool may_skip_cells(field_loop *loop, int field) {
  bool skips = is_written(&loop->fields[field]);
  EACH_FIELD_STAGE(s, loop)
  skips &= !sets_every_cell(loop, s, field) || box_volume(&s->stage.core) < box_volume(&loop->fields[field].written);
  return skips;
}

static void add_cells_of_stage(field_loop *loop, const field_stage *s) {
  EACH_ACCESS(a, &s->stage) {
    if (s->moves[a->source->site].use == STAYS) continue;
    const cell_match match = match_cell(loop, a);
    grid_field *f = &loop->fields[match.field];
    if (box_is_empty(&f->cells) && sets_every_cell(loop, s, match.field) && !reads_field(s, match.field))
      f->overwritten = s->stage.core;
    box_include(&f->cells, &match.cells);
    box_include(&loop->whole, &match.cells);
    if (a->source->writes) box_include(&f->written, &match.cells);
  }
}

void leave_in_place(field_loop *loop, int field) {
  loop->fields[field].cells = (index_box){{0}, {0}};
  EACH_FIELD_STAGE(s, loop) {
    for (site_move *move = s->moves; move < s->moves + s->code->site_count; ++move)
      if (move->use != STAYS && s->uses[move->use].field == field) move->use = STAYS;
    for (cell_use *u = s->uses; u < s->uses + s->use_count; ++u)
      if (u->field == field) u->reads = false;
  }
}

/* ---- Stages ---- */

/* Returns how many terms the stages have at most, or 0 if one cannot be read. */
static size_t list_field_stages(stencil_search *search, field_loop *loop) {
  size_t most_terms = 1;
  for (int k = 0; k < loop->stencil->count; ++k) {
    const stage *original = &loop->stencil->stages[k];
    if (original->accesses->term_count > most_terms) most_terms = original->accesses->term_count;
    if (box_is_empty(&original->core)) continue;
    if (effects_of_kernel(original->launch->kernel)->has_each) {
      search->obstacle = reason_for_doubt(search->memory, original->launch->kernel, "has a CX_EACH");
      return 0;
    }
    const movable_code *code = movable_code_of_kernel(original->launch->kernel);
    if (!code) {
      search->obstacle = reason_for_doubt(search->memory, original->launch->kernel, "has too many loads and stores");
      return 0;
    }
    field_stage *s = &loop->stages[loop->stage_count++];
    *s = (field_stage){.stage = *original, .number = k, .code = code};
    s->stage.accesses = &code->accesses;
    s->stage.in_core = arena_alloc(search->memory, (code->accesses.count + 1) * sizeof *s->stage.in_core);
    s->uses = arena_alloc(search->memory, (code->accesses.count + 1) * sizeof *s->uses);
    s->moves = arena_alloc(search->memory, (size_t)(code->site_count + 1) * sizeof *s->moves);
    if (!s->stage.in_core || !s->uses || !s->moves) return 0;
    if (code->accesses.term_count > most_terms) most_terms = code->accesses.term_count;
  }
  return most_terms;
}

static bool writes_a_cell(const field_stage *s) {
  bool found = false;
  for (const cell_use *u = s->uses; u < s->uses + s->use_count; ++u) found |= u->writes;
  return found;
}

/* A small stage that does not fit is left to run outside the tiles. */
static bool fit_stages(stencil_search *search, field_loop *loop) {
  int kept = 0;
  EACH_FIELD_STAGE(s, loop) {
    const kernel_access *misfit = list_uses_of_cells(loop, s);
    if (misfit && covers_grid(loop->stencil, &s->stage)) {
      search->obstacle = not_a_fixed_neighbour(search, &s->stage, misfit);
      return false;
    }
    if (misfit || !writes_a_cell(s)) continue;
    add_cells_of_stage(loop, s);
    loop->stages[kept++] = *s;
  }
  loop->stage_count = kept;
  for (int k = 0; k < loop->field_count; ++k) loop->skips_cells |= may_skip_cells(loop, k);
  return kept > 0;
}

/* ---- Edges that fit in tiles too, since their neighbours are wrapped or skipped ---- */

static void count_access(void *count, const stage *s, const grid_access *a) {
  (void)s, (void)a;
  ++*(size_t *)count;
}

static void add_access(void *whole, const stage *s, const grid_access *a) {
  (void)s;
  ((stage *)whole)->in_core[((stage *)whole)->access_count++] = *a;
}

/* Makes the stage's whole range its core. */
static bool take_in_edges(stencil_search *search, stage *s) {
  const stage before = *s;
  size_t count = s->access_count;
  if (!visit_outside_core(search, &before, count_access, &count)) return false;
  s->in_core = arena_alloc(search->memory, (count + 1) * sizeof *s->in_core);
  if (!s->in_core) return false;
  memcpy(s->in_core, before.in_core, before.access_count * sizeof *s->in_core);
  s->core = s->range;
  return visit_outside_core(search, &before, add_access, s);
}

static bool take_in_all_edges(stencil_search *search, field_loop *loop, unsigned wrapped_dimensions) {
  EACH_FIELD_STAGE(s, loop)
  for (int d = 0; d < DIMENSIONS && &loop->stencil->stages[s->number] == loop->stencil->largest; ++d) {
    if (!(wrapped_dimensions >> d & 1)) continue;
    loop->period.begin[d] = s->stage.range.begin[d];
    loop->period.end[d] = s->stage.range.end[d];
  }
  EACH_FIELD_STAGE(s, loop)
  if (!is_within_period(loop, &s->stage.range) || !take_in_edges(search, &s->stage)) return false;
  return true;
}

/* ---- The whole ---- */

enum { LEAVES_EDGES = -1 };

/* Takes the edges into the tiles, with a bit for each dimension that wraps round; or leaves them to the frame. */
static bool try_fields(stencil_search *search, const stencil_loop *stencil, int wrapped_dimensions, field_loop *loop) {
  *loop = (field_loop){.stencil = stencil};
  search->obstacle = NULL;
  const size_t most_terms = list_field_stages(search, loop);
  search->values = most_terms ? arena_alloc(search->memory, most_terms * sizeof *search->values) : NULL;
  if (!search->values) return false;
  list_fields(search, loop);
  if (wrapped_dimensions == LEAVES_EDGES) return fit_stages(search, loop) && find_region(search, loop);
  return take_in_all_edges(search, loop, (unsigned)wrapped_dimensions) && fit_stages(search, loop) &&
         find_region(search, loop) && !loop->has_frame;
}

const field_loop *find_field_loop(const segment *seg, const stencil_loop *stencil, arena *memory,
                                  const char **obstacle) {
  field_loop *loop = arena_alloc(memory, sizeof *loop);
  if (!loop) return NULL;
  stencil_search search = {.seg = seg, .memory = memory};
  int with_edges = 0;
  for (int d = 0; d < DIMENSIONS; ++d)
    with_edges |= (box_extent(&stencil->largest->core, d) < box_extent(&stencil->largest->range, d)) << d;
  bool is_found = false;
  /* Of the dimensions that have edges, any may be the ones that wrap. */
  for (int wrapped = 0; with_edges && wrapped <= with_edges && !is_found; ++wrapped)
    is_found = !(wrapped & ~with_edges) && try_fields(&search, stencil, wrapped, loop);
  is_found = is_found || try_fields(&search, stencil, LEAVES_EDGES, loop);
  *obstacle = search.obstacle;
  return is_found ? loop : NULL;
}
