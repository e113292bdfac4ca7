/* `shuffle`: a stand-in for a GPU. Without check=on, only the list of allocations tells its memory from the host's. */
#include "backend/cpu/jit.h"
#include "backend/gpu/model.h"
#include "backend/shuffle/queues.h"
#include "base/error.h"

#include <string.h>

/* Fresh memory is filled, so that a program which counts on zeros fails here as it would on a GPU. */
enum { POISON = 0xA5, MOST_POISONED_BYTES = 16 << 20 };

static const tile_device typical_gpu = {.multiprocessors = 132, .bytes_per_ns = 3352, .block_memory_bytes = 232448};

/* Checks are about the steps as they were written, so nothing is fused, moved or tiled. Only checked code can reach
 * their memory, which makes them another device. */
static void adapt_to_checks(spec *options) {
  options->jit = true;
  options->fuse = false;
  options->device = 1;
  atomic_store(&checks_are_in_use, true);
}

static cx_status open_shuffle(cx_scheduler *s, cx_error *err) {
  if (s->spec.check) adapt_to_checks(&s->spec);
  const cx_status status = jit_open(s, err);
  if (status != CX_OK) return status;
  main_queue *q = s->state = heap_alloc_zero(1, sizeof *q);
  if (!q) return error_no_memory(err);
  q->queue.random = s->spec.seed;
  if (main_queue_open(q)) return CX_OK;
  heap_free(q);
  return error_set(err, CX_ERR_NO_MEMORY, "shuffle: cannot start a thread; raise the process's limits");
}

static void close_shuffle(cx_scheduler *s) {
  main_queue_close(s->state);
  heap_free(s->state);
}

static void *alloc_poisoned(cx_scheduler *s, size_t bytes, memory_use use) {
  (void)s;
  (void)use;
  void *p = heap_alloc_aligned(bytes);
  return p ? memset(p, POISON, bytes < MOST_POISONED_BYTES ? bytes : MOST_POISONED_BYTES) : NULL;
}

static bool model(const cx_scheduler *s, machine *out) {
  return model_gpu(s->spec.mode, typical_gpu.multiprocessors, typical_gpu.bytes_per_ns, out);
}

static cx_status build(segment *seg, cx_error *err) {
  cx_scheduler *scheduler = seg->scheduler;
  arena memory = {0};
  shuffled_segment *s = arena_alloc_zero(&memory, sizeof *s);
  if (s) s->tiled_loops = tile_segment(seg, typical_gpu, &memory);
  if (!s || !walk_init(&s->walk, seg, &memory) || !queue_reserve(s, seg->slot_bytes)) {
    if (s) queue_free_jobs(s);
    if (s) untile_segment(seg, s->tiled_loops);
    arena_free(&memory);
    return error_no_memory(err);
  }
  s->memory = memory;
  s->own.random = scheduler->spec.seed;
  s->queue = seg->own_queue ? &s->own : &((main_queue *)scheduler->state)->queue;
  seg->prepared = s;
  return CX_OK;
}

static cx_status prepare(segment *seg, cx_error *err) {
  const cx_status status = build(seg, err);
  count_event(&seg->scheduler->counters, CX_COUNT_GRAPHS_BUILT, status == CX_OK && is_graph(seg));
  return status;
}

static void release(segment *seg) {
  shuffled_segment *s = seg->prepared;
  arena memory = s->memory;
  untile_segment(seg, s->tiled_loops);
  queue_free_jobs(s);
  arena_free(&memory);
}

static bool in_graph_mode(const cx_scheduler *s) { return s->spec.mode == MODE_GRAPH; }

static void explain(const segment *seg, FILE *out) {
  if (segment_avoids_graphs(seg)) (void)fputs("on the stream, since cx_enqueue is called on every pass", out);
  else if (seg->needs_guards && !is_graph(seg)) (void)fputs("one launch, since its counted loop can fail", out);
  else (void)fputs(is_graph(seg) ? "one graph, since mode=graph" : "stream launches, since mode=stream", out);
  jit_explain(seg, out);
}

static cx_status submit(segment *seg, const submission *order, cx_error *err) {
  walk *w = &((shuffled_segment *)seg->prepared)->walk;
  if (w->is_checked) w->callers_past = order->past;
  const cx_status status = queue_submit(seg, order, err);
  if (status != CX_OK || (!seg->has_foreign && !w->is_checked)) return status;
  queue_wait(seg, -1, &(bool){false}, err);
  return w->outcome.code == CX_OK ? CX_OK : error_copy(err, &w->outcome);
}

static bool reaches_host_memory(const cx_scheduler *s) {
  (void)s;
  return false;
}

static memory_kind locate(const cx_scheduler *s, const void *p) {
  (void)s;
  (void)p;
  return MEMORY_HOST;
}

static bool holds(const void *p) {
  (void)p;
  return false;
}

static cx_status copy_now(const copy_node *copy, cx_error *err) {
  (void)err;
  copy_rows(copy->dst, copy->src, &copy->rows, 0, copy->bytes);
  return CX_OK;
}

/* It runs the nodes themselves. */
static size_t show_arguments(segment *seg, argument_viewer *viewer) {
  (void)seg;
  (void)viewer;
  return 0;
}

static bool resize(segment *seg) {
  segment before = *seg;
  if (build(seg, NULL) != CX_OK) return false;
  release(&before);
  return true;
}

static const device_ops shuffle_device = {.submit = submit,
                                          .wait = queue_wait,
                                          .takes_control_flow = in_graph_mode,
                                          .reaches_host_memory = reaches_host_memory,
                                          .locate = locate,
                                          .holds = holds,
                                          .copy_now = copy_now,
                                          .show_arguments = show_arguments,
                                          .resize = resize,
                                          .calls_in_turn = true,
                                          .has_quick_teams = true};

const backend shuffle_backend = {.name = "shuffle",
                                 .options = OPTION_SEED | OPTION_QUEUE_MODE | OPTION_FUSE | OPTION_TILE | OPTION_JIT |
                                            OPTION_FMA | OPTION_CHECK,
                                 .open = open_shuffle,
                                 .close = close_shuffle,
                                 .alloc = alloc_poisoned,
                                 .model = model,
                                 .prepare = prepare,
                                 .release = release,
                                 .explain = explain,
                                 .device = &shuffle_device};
