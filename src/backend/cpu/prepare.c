/* Turns a segment's nodes into a program. */
#include "backend/cpu/execute.h"
#include "backend/cpu/jit.h"
#include "backend/cpu/program.h"
#include "base/error.h"
#include "base/system.h"

typedef struct builder {
  const segment *seg;
  arena *memory;
  instruction **end;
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

/* The loop may also be the host's, as it is round messages. */
static bool repeats(const builder *b) { return b->loop_depth > 0 || b->seg->is_in_host_loop; }

/* Moves past the kernels that are fused to the node. */
static void emit_phase(builder *b, const node **at) {
  phase *ph = &emit(b, OP_PHASE)->phase;
  pass only;
  b->failed |= !phase_reserve(ph, 1, b->memory) || !pass_prepare(&only, b->seg, at, repeats(b), b->memory);
  if (!b->failed) phase_add(ph, &only);
}

static void emit_fork(builder *b, const fork_node *fork) {
  cpu_fork *prepared = fork_prepare(b->seg, fork, repeats(b), b->memory);
  b->failed |= !prepared;
  emit(b, OP_FORK)->fork = prepared;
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
    if (at->kind == NODE_KERNEL || at->kind == NODE_COPY) {
      emit_phase(b, &at);
      continue;
    }
    if (at->kind == NODE_FORK) emit_fork(b, &at->fork);
    else if (at->kind == NODE_LOOP) emit_loop(b, &at->loop);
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

bool cpu_has_tiles(const segment *seg) {
  const instruction *i = ((const program *)seg->prepared)->first;
  while (i && i->code != OP_TILES) i = i->next;
  return i != NULL;
}

size_t cpu_held_bytes(const segment *seg) { return arena_bytes(&((const program *)seg->prepared)->memory); }

void cpu_explain(const segment *seg, FILE *out) {
  (void)fputs(seg->scheduler->pool ? "one team of threads, with small steps kept on one thread" : "on one thread", out);
  jit_explain(seg, out);
}
