/* Goes through the steps in order, and keeps for each cell its last writer and the readers since then. */
#include "segment/overlap/edges.h"

#include "segment/overlap/cells.h"

#include <cexec/sender.h>

enum { NEAR_STEPS = 64 };

/* Here steps and readers count from 1, and 0 is none. */
typedef struct cell_state {
  uint32_t writer, latest_reader;
} cell_state;

typedef struct cell_reader {
  uint32_t step, earlier;
} cell_reader;

typedef struct edge_finder {
  cell_state *cells;
  text_buffer readers;
  uint32_t step;
  uint32_t *needed, needed_count; /* by this step */
  uint32_t *needed_by;            /* for each step, the latest that needs it */
  uint64_t *ancestors;            /* for each step, bit d: it waits for the one d + 1 before it */
} edge_finder;

static void need(edge_finder *f, uint32_t earlier) {
  if (!earlier || earlier == f->step || f->needed_by[earlier] == f->step) return;
  f->needed_by[earlier] = f->step;
  f->needed[f->needed_count++] = earlier;
}

static const cell_reader *reader_at(const edge_finder *f, uint32_t number) {
  return (const cell_reader *)(void *)f->readers.data + (number - 1);
}

static void read_cell(edge_finder *f, cell_state *cell) {
  if (cell->writer == f->step || (cell->latest_reader && reader_at(f, cell->latest_reader)->step == f->step)) return;
  need(f, cell->writer);
  text_add_bytes(&f->readers, &(cell_reader){f->step, cell->latest_reader}, sizeof(cell_reader));
  if (!f->readers.failed) cell->latest_reader = (uint32_t)(f->readers.size / sizeof(cell_reader));
}

/* The readers have waited for the writer. */
static void write_cell(edge_finder *f, cell_state *cell) {
  if (!cell->latest_reader) need(f, cell->writer);
  for (uint32_t k = cell->latest_reader; k; k = reader_at(f, k)->earlier) need(f, reader_at(f, k)->step);
  *cell = (cell_state){.writer = f->step};
}

static void visit_block(edge_finder *f, const cell_block *block, bool writes) {
  cell_state *row = f->cells + block->first;
  for (size_t r = 0; r < block->rows; ++r)
    for (size_t c = 0; c < block->columns; ++c)
      if (writes) write_cell(f, &row[r * block->pitch + c]);
      else read_cell(f, &row[r * block->pitch + c]);
}

static void add_edges(edge_finder *f, text_buffer *edges) {
  uint64_t implied = 0, direct = 0;
  for (const uint32_t *from = f->needed; from < f->needed + f->needed_count; ++from)
    if (f->step - *from < NEAR_STEPS) implied |= f->ancestors[*from] << (f->step - *from);
  for (const uint32_t *from = f->needed; from < f->needed + f->needed_count; ++from) {
    const uint64_t bit = f->step - *from <= NEAR_STEPS ? UINT64_C(1) << (f->step - *from - 1) : 0;
    if (!(implied & bit)) text_add_bytes(edges, &(cx_edge){*from - 1, f->step - 1}, sizeof(cx_edge));
    direct |= bit;
  }
  f->ancestors[f->step] = implied | direct;
}

bool find_edges(const patch_log *log, uint32_t step_count, text_buffer *edges) {
  uint32_t cell_count = 0;
  const patch_cells *cells = cut_into_cells(log, &cell_count);
  const size_t room = (size_t)step_count + 1;
  edge_finder f = {.cells = arena_alloc_zero(log->scratch, cell_count * sizeof *f.cells),
                   .needed = arena_alloc(log->scratch, room * sizeof *f.needed),
                   .needed_by = arena_alloc_zero(log->scratch, room * sizeof *f.needed_by),
                   .ancestors = arena_alloc(log->scratch, room * sizeof *f.ancestors)};
  if (!cells || !f.cells || !f.needed || !f.needed_by || !f.ancestors) return false;
  const patch_use *uses = logged_uses(log);
  size_t k = 0;
  for (f.step = 1; f.step <= step_count; ++f.step) {
    f.needed_count = 0;
    for (; k < use_count(log) && uses[k].step + 1 == f.step; ++k)
      for (int b = 0; b < MAX_BLOCKS_OF_A_PATCH; ++b) visit_block(&f, &cells[uses[k].patch].blocks[b], uses[k].writes);
    add_edges(&f, edges);
  }
  const bool is_complete = !f.readers.failed && !edges->failed;
  text_free(&f.readers);
  return is_complete;
}
