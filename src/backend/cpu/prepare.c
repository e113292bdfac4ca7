/* Turns a segment's nodes into a program. */
#include "backend/cpu/execute.h"
#include "backend/cpu/jit.h"
#include "backend/cpu/program.h"
#include "base/error.h"
#include "base/system.h"

typedef struct placed_pass {
  pass pass;
  struct placed_pass *next;
} placed_pass;

typedef struct builder {
  const segment *seg;
  arena *memory;
  instruction **end;
  placed_pass *placed, **placed_end;
  int loop_depth;
  bool failed;
  instruction spare; /* stands in for one that could not be allocated */
} builder;

static void *take(builder *b, size_t bytes) {
  void *p = arena_alloc_zero(b->memory, bytes);
  b->failed |= !p;
  return p;
}

static instruction *emit(builder *b, opcode code) {
  instruction *i = take(b, sizeof *i);
  if (!i) i = &b->spare;
  i->code = code;
  *b->end = i;
  b->end = &i->next;
  return i;
}

static bool is_control(const node *n) { return n->kind == NODE_LOOP || n->kind == NODE_BRANCH; }

/* Places passes from `level` on, up to the next loop or branch. The branches of a fork share levels. */
static uint32_t place(builder *b, const node **at, uint32_t level, branch_path *outer) {
  branch_path *own = take(b, sizeof *own);
  if (own) *own = (branch_path){.outer = outer, .first_level = level};
  while (*at && !is_control(*at) && !b->failed) {
    if ((*at)->kind == NODE_FORK) {
      const uint32_t start = level;
      for (size_t i = 0; i < (*at)->fork.count; ++i) {
        const node *branch = (*at)->fork.branches[i];
        const uint32_t end = place(b, &branch, start, own);
        if (end > level) level = end;
      }
      *at = (*at)->next;
      continue;
    }
    placed_pass *p = take(b, sizeof *p);
    if (!p) break;
    b->failed |= !pass_init(&p->pass, b->seg, at, b->memory);
    for (uint32_t k = 0; k < p->pass.kernel_count && !b->failed; ++k)
      pass_drop_overlap_checks(&p->pass.kernels[k], b->seg, b->loop_depth > 0);
    p->pass.level = level++;
    p->pass.branch = own;
    *b->placed_end = p;
    b->placed_end = &p->next;
  }
  return level;
}

static void add_to_phase(phase *ph, const pass *p) {
  const uint32_t k = ph->pass_count++;
  ph->passes[k] = *p;
  ph->ends[k] = (k > 0 ? ph->ends[k - 1] : 0) + p->blocks;
  ph->work += (double)p->count;
  ph->size_varies |= p->size_varies;
  for (uint32_t n = 0; n < p->kernel_count; ++n) ph->reads_variables |= p->kernels[n].node->globals != NULL;
  ph->launches += p->first->kind == NODE_KERNEL && !p->first->kernel.fused && !p->first->kernel.is_mark;
}

static void emit_phases(builder *b, const node **at) {
  b->placed = NULL;
  b->placed_end = &b->placed;
  const uint32_t levels = place(b, at, 0, NULL);
  phase **phases = take(b, levels * sizeof(phase *));
  for (uint32_t level = 0; level < levels && !b->failed; ++level) phases[level] = &emit(b, OP_PHASE)->phase;
  if (b->failed) return;
  for (const placed_pass *p = b->placed; p; p = p->next) ++phases[p->pass.level]->pass_count;
  for (uint32_t level = 0; level < levels; ++level) {
    phase *ph = phases[level];
    ph->passes = arena_alloc_aligned(b->memory, round_up(ph->pass_count * sizeof *ph->passes, CACHE_LINE), CACHE_LINE);
    b->failed |= !ph->passes;
    ph->ends = take(b, ph->pass_count * sizeof *ph->ends);
    ph->pass_count = 0;
  }
  for (const placed_pass *p = b->placed; p && !b->failed; p = p->next) add_to_phase(phases[p->pass.level], &p->pass);
}

static void emit_list(builder *b, const node *at);

/* A jump goes to what follows its target. */
static void emit_loop(builder *b, const loop_node *loop) {
  instruction *begin = emit(b, OP_LOOP_BEGIN);
  ++b->loop_depth;
  emit_list(b, loop->head);
  instruction *test = loop->condition ? emit(b, OP_LOOP_TEST) : begin;
  tiled_loop *tiles = tiles_prepare(b->seg, (loop_node *)loop, b->memory);
  if (tiles) emit(b, OP_TILES)->tiles = tiles;
  else emit_list(b, loop->tail);
  --b->loop_depth;
  instruction *end = emit(b, OP_LOOP_END);
  begin->loop = test->loop = end->loop = loop;
  test->target = end;
  end->target = begin;
}

static void emit_branch(builder *b, const branch_node *branch) {
  instruction *test = emit(b, OP_BRANCH);
  test->condition = branch->condition;
  emit_list(b, branch->yes);
  instruction *skip = test->target = emit(b, OP_JUMP);
  emit_list(b, branch->no);
  skip->target = CONTAINER_OF(b->end, instruction, next);
}

static void emit_list(builder *b, const node *at) {
  while (at && !b->failed) {
    if (!is_control(at)) {
      emit_phases(b, &at);
      continue;
    }
    if (at->kind == NODE_LOOP) emit_loop(b, &at->loop);
    else emit_branch(b, &at->branch);
    at = at->next;
  }
}

cx_status cpu_prepare(segment *seg, cx_error *err) {
  arena memory = {0};
  program *p = arena_alloc_zero(&memory, sizeof *p);
  if (!p) return error_no_memory(err);
  builder b = {.seg = seg, .memory = &memory, .end = &p->first};
  emit_list(&b, seg->first);
  emit(&b, OP_END);
  if (b.failed) {
    arena_free(&memory);
    return error_no_memory(err);
  }
  p->memory = memory;
  seg->prepared = p;
  return CX_OK;
}

void cpu_release(segment *seg) {
  arena memory = ((program *)seg->prepared)->memory;
  arena_free(&memory);
}

void cpu_explain(const segment *seg, FILE *out) {
  (void)fputs(seg->scheduler->pool ? "one team of threads, with small steps kept on one thread" : "on one thread", out);
  jit_explain(seg, out);
}
