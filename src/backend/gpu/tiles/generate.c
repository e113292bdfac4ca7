/* In the generated code, f<n> is a thread's strip of field n, and s<n> the strip's place in block memory. Stage n has
 * the code k<n>, the arguments a<n> and the globals g<n>. */
#include "backend/gpu/tiles/generate.h"

#include "backend/gpu/plain/generate.h"
#include "base/heap.h"

#include <stdio.h>

typedef struct sweep_writer {
  draft *draft;
  text_buffer *out;
  const field_loop *loop;
  const tile_shape *shape;
  uint64_t shared;                  /* the fields that are in block memory too, as bits */
  uint64_t published, read_by_some; /* those written and read there since the latest barrier */
} sweep_writer;

static bool is_loaded(const grid_field *f) { return !box_is_empty(&f->cells); }
static bool is_needed(const cell_use *use) { return use->reads || use->writes; }

/* ---- Parameters ---- */

static void add_parameter(draft *d, const char *type, const char *name, int number, const void *data, size_t bytes) {
  draft_add_bytes(d, data, bytes, sizeof(void *));
  text_printf(&d->members, "  %s %s%d __attribute__((aligned(8)));\n", type, name, number);
}

static void add_parameters(draft *d, const tile_sweep *sweep) {
  const field_loop *loop = sweep->layout->loop;
  draft_add_bytes(d, &sweep->grid, sizeof sweep->grid, _Alignof(gpu_tile_grid));
  draft_add_bytes(d, sweep->steps, sizeof sweep->steps, _Alignof(gpu_tile_step));
  text_add(&d->members, "  gpu_tile_grid grid;\n  gpu_tile_step steps[MAX_TILE_STEPS];\n");
  for (int k = 0; k < loop->field_count; ++k) {
    if (is_loaded(&loop->fields[k]))
      add_parameter(d, "gpu_field_view", "from", k, &sweep->from[k], sizeof *sweep->from);
    if (is_written(&loop->fields[k])) add_parameter(d, "gpu_field_view", "to", k, &sweep->to[k], sizeof *sweep->to);
  }
  for (int k = 0; k < loop->stage_count; ++k) {
    const stage *s = &loop->stages[k].stage;
    const kernel_info *kernel = d->kernels[d->kernel_count++] = s->launch->kernel;
    d->teams[k] = NULL;
    const int origin[] = {(int)s->origin[0], (int)s->origin[1], (int)s->origin[2]};
    draft_add_bytes(d, origin, sizeof origin, _Alignof(int));
    draft_add_bytes(d, sweep->args[k], kernel->args_size, kernel->args_align);
    text_printf(&d->members, "  int origin%d[3];\n", k);
    declare_arguments(d, (size_t)k);
    add_parameter(d, "char *", "g", k, (const void *)&s->launch->globals, sizeof(void *));
  }
}

/* ---- An iteration runs on a private copy of the cells that it uses, which the compiler keeps in registers ---- */

static size_t place_of_use(const field_loop *loop, const field_stage *s, int use) {
  size_t at = 0;
  for (int k = 0; k < use; ++k) at += round_up((size_t)loop->fields[s->uses[k].field].size, MAX_CELL_ALIGNMENT);
  return at;
}

static void write_kernel(const field_loop *loop, int k, text_buffer *out) {
  const field_stage *s = &loop->stages[k];
  text_printf(out, "CX_ALWAYS_INLINE int k%d_moved_to(int site) {\n  switch (site) {\n", k);
  for (int site = 0; site < s->code->site_count; ++site)
    if (s->moves[site].use != STAYS)
      text_printf(out, "  case %d: return %zu;\n", site,
                  place_of_use(loop, s, s->moves[site].use) + (size_t)s->moves[site].at);
  text_add(out, "  default: return -1;\n  }\n}\n");
  char prefix[16];
  (void)snprintf(prefix, sizeof prefix, "k%d", k);
  write_kernel_code(&s->code->code, prefix, out);
}

static void write_iteration(const sweep_writer *w, int k) {
  const field_stage *s = &w->loop->stages[k];
  text_printf(w->out, "  char own[%zu] __attribute__((aligned(%d)));\n", place_of_use(w->loop, s, s->use_count),
              MAX_CELL_ALIGNMENT);
  for (int n = 0; n < s->use_count; ++n) {
    const cell_use *use = &s->uses[n];
    if (is_needed(use))
      text_printf(w->out, "  TAKE_NEIGHBOUR(*(cell%d *)(own + %zu), %d, %d, %d, %d);\n", use->field,
                  place_of_use(w->loop, s, n), use->offset[0], use->offset[1], use->offset[2], use->field);
  }
  text_printf(w->out, "  k%d_run(&a, p.g%d", k, k);
  for (int d = 0; d < DIMENSIONS; ++d)
    text_printf(w->out, ", index_of_cell(&tile, k, %d, p.origin%d)", s->stage.axis[d], k);
  text_add(w->out, ", nullptr, own);\n");
  for (int n = 0; n < s->use_count; ++n)
    if (s->uses[n].writes)
      text_printf(w->out, "  f%d[k] = *(cell%d *)(own + %zu);\n", s->uses[n].field, s->uses[n].field,
                  place_of_use(w->loop, s, n));
  text_add(w->out, "}\n");
}

/* ---- Steps ---- */

static void write_barrier_if(sweep_writer *w, bool is_needed_here) {
  if (!is_needed_here) return;
  text_add(w->out, "sync_block();\n");
  w->published = w->read_by_some = 0;
}

static void write_publishing(sweep_writer *w, uint64_t fields, const char *condition) {
  write_barrier_if(w, w->read_by_some & fields);
  for (int k = 0; k < w->loop->field_count; ++k)
    if (fields >> k & 1) text_printf(w->out, "%sPUBLISH(%d);\n", condition, k);
  w->published |= fields;
}

static void write_step(sweep_writer *w, int k) {
  const field_stage *s = &w->loop->stages[k];
  uint64_t neighbours = 0, written = 0;
  for (const cell_use *use = s->uses; use < s->uses + s->use_count; ++use) {
    neighbours |= (uint64_t)(use->reads && (use->offset[0] || use->offset[1] || use->offset[2])) << use->field;
    written |= (uint64_t)use->writes << use->field;
  }
  text_printf(w->out, "{\nconst u32 cells = cells_of_step(&tile, &p.steps[round * %d + %d]);\n", w->loop->stage_count,
              k);
  emit_copy_of_arguments(w->draft, (size_t)k);
  for (const snapshot *copy = s->stage.snapshots; copy; copy = copy->next)
    text_printf(w->out, "point(a, %zu, (const char *)pointer_at(a, %zu) + round * %d);\n", copy->pointer_at,
                copy->pointer_at, SNAPSHOT_STRIDE);
  write_barrier_if(w, w->published & neighbours);
  w->read_by_some |= neighbours & w->shared;
  /* A whole strip, the usual case, has no tests between its cells, so their work can overlap. */
  if (covers_grid(w->loop->stencil, &s->stage)) {
    text_add(w->out, "if (cells == WHOLE_STRIP) CX_UNROLL for (int k = 0; k < STRIP; ++k) {\n");
    write_iteration(w, k);
    text_add(w->out, "else ");
  }
  text_add(w->out, "if (cells) CX_UNROLL for (int k = 0; k < STRIP; ++k) if (cells >> k & 1) {\n");
  write_iteration(w, k);
  write_publishing(w, written & w->shared, "if (cells) ");
  text_add(w->out, "}\n");
}

/* A round may follow the loading or another round, so it must have the barriers that either of them needs. */
static void write_rounds(sweep_writer *w) {
  text_add(w->out, "#pragma unroll 1\nfor (int round = 0; is_open && round < p.grid.rounds; ++round) {\n");
  for (const size_t start = w->out->size;;) {
    const uint64_t published = w->published, read_by_some = w->read_by_some;
    w->out->size = start;
    for (int k = 0; k < w->loop->stage_count; ++k) write_step(w, k);
    if (!(w->published & ~published) && !(w->read_by_some & ~read_by_some)) break;
    w->published |= published;
    w->read_by_some |= read_by_some;
  }
  text_add(w->out, "}\n");
}

/* ---- Fields ---- */

/* The widest that every cell of the user's array is aligned to. */
static const char *unit_of(const grid_field *f) {
  switch (cell_alignment(f->size | f->base | f->scale[0] | f->scale[1] | f->scale[2])) {
  case 1: return "unsigned char";
  case 2: return "unsigned short";
  case 4: return "u32";
  case 8: return "u64";
  default: return "widest_unit";
  }
}

static void write_loading(sweep_writer *w) {
  for (int k = 0; k < w->loop->field_count; ++k) {
    const grid_field *f = &w->loop->fields[k];
    if (!is_loaded(f)) continue;
    text_printf(&w->draft->definitions, "typedef struct CX_ANY_TYPE { %s units[%d / sizeof(%s)]; } cell%d;\n",
                unit_of(f), (int)f->size, unit_of(f), k);
    const strip_gap gap = gap_of_field(w->loop, w->shape, k);
    text_printf(&w->draft->definitions, "#define GAP_AT%d %d\n#define GAP%d %d\n", k, gap.at, k, gap.cells);
    text_printf(w->out, "cell%d f%d[STRIP], *const s%d = PUBLISHED(%d, %zu);\nLOAD_STRIP(cell%d, f%d, p.from%d);\n", k,
                k, k, k, w->draft->block_memory_bytes, k, k, k);
    const size_t bytes = shared_bytes_of_field(w->loop, w->shape, k);
    w->draft->block_memory_bytes += bytes;
    w->shared |= (uint64_t)(bytes > 0) << k;
  }
  write_publishing(w, w->shared, "");
}

static void write_beginning(const sweep_writer *w) {
  draft *d = w->draft;
  const tile_shape *shape = w->shape;
  text_printf(
      &d->definitions,
      "enum { PLANES = %d, ROWS = %d, COLS = %d, ALONG = %d, STRIP = %d, WRAPS = %d };\n#include \"stencil.h\"\n",
      shape->extent[0], shape->extent[1], shape->extent[2], shape->along, shape->strip,
      box_extent(&w->loop->period, shape->along) > 0);
  if (d->is_plain) emit_plain_block_memory(d, (unsigned)threads_of_tile(shape));
  else
    text_printf(&d->definitions, "#define SWEEP_BOUNDS %d, %d\nconstexpr bool is_open = true;\n",
                threads_of_tile(shape), shape->resident);
  text_add(w->out, "const stencil_tile tile = own_tile(&p.grid);\n");
  if (!d->is_plain) text_add(w->out, "follow_previous_kernel();\n");
}

bool generate_sweep(draft *d, const tile_sweep *sweep) {
  sweep_writer w = {.draft = d, .out = &d->code, .loop = sweep->layout->loop, .shape = &sweep->layout->shape};
  draft_begin(d);
  add_parameters(d, sweep);
  for (int k = 0; k < w.loop->stage_count; ++k) write_kernel(w.loop, k, &d->own_kernels);
  write_beginning(&w);
  write_loading(&w);
  write_rounds(&w);
  for (int k = 0; k < w.loop->field_count; ++k)
    if (is_written(&w.loop->fields[k]))
      text_printf(w.out, "if (is_open) STORE_STRIP(cell%d, f%d, p.to%d, p.grid);\n", k, k, k);
  return draft_finish(d);
}
