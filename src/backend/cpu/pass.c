#include "backend/cpu/pass.h"

#include "backend/cpu/failure.h"
#include "backend/cpu/jit.h"
#include "base/heap.h"
#include "segment/disjoint.h"
#include "segment/fuse.h"
#include "segment/variables.h"

#include <string.h>

enum {
  /* Fused kernels take turns over this many iterations: their arrays stay in the core's caches, and each turn is long
   * enough for its prefetchers. */
  STRIP = 2048,
  /* Blocks grow beyond this only to stay under MOST_BLOCKS. */
  LARGE_BLOCK = 1024,
  /* Even a short range of slow iterations is shared out among this many threads. */
  LEAST_BLOCKS = 16,
  /* Bounds a reduction's scratch memory, and the time to combine it. */
  MOST_BLOCKS = 16384,
  /* Less is not worth a thread. */
  LEAST_COPY_BLOCK = 64 << 10,
  /* One run over this many iterations repays the proof that their arrays do not overlap. */
  MIN_PROVED_RANGE = 16384,
  /* Shorter rows hold no whole vector, and some of them run slower without the checks. */
  MIN_PROVED_ROW = 8
};

/* It depends on the count alone, so that a reduction gives the same bits on any number of threads. About twice the
 * square root balances the cost of a block against having enough of them. */
static int64_t block_size_for(int64_t count) {
  int64_t size = 1;
  while (size < LARGE_BLOCK && size * size / 4 < count && 2 * size * LEAST_BLOCKS <= count) size *= 2;
  return size;
}

static void cut(pass *p, int64_t count) {
  p->count = count;
  p->block_size = p->first->kind == NODE_COPY ? LEAST_COPY_BLOCK : block_size_for(count);
  if (p->arrays) p->block_size = private_arrays_block_size(p->arrays, count);
  while (count / p->block_size >= MOST_BLOCKS) p->block_size *= 2;
  p->blocks = (uint32_t)(count / p->block_size + (count % p->block_size != 0));
}

void pass_measure(pass *p) { cut(p, range_count(p->first->kernel.args)); }

pass_kernel pass_kernel_of(const segment *seg, const kernel_node *launch) {
  return (pass_kernel){launch->kernel->run, jit_code_of(seg, launch), launch, .report = seg->failure};
}

bool pass_init(pass *p, const segment *seg, const node **at, arena *memory) {
  const node *first = *at;
  *p = (pass){.first = first};
  *at = first->next;
  if (first->kind == NODE_COPY) {
    cut(p, (int64_t)first->copy.bytes);
    return true;
  }
  const cx_range *range = first->kernel.args;
  if (first->kernel.kernel->array_accumulators && !(p->arrays = private_arrays_make(&first->kernel, memory)))
    return false;
  cut(p, is_range_kernel(first) ? range_most(range) : 1);
  p->size_varies = is_range_kernel(first) && range->limit_;
  for (p->kernel_count = 1; is_range_kernel(first) && is_range_kernel(*at) && (*at)->kernel.fused; *at = (*at)->next)
    ++p->kernel_count;

  p->kernels = arena_alloc(memory, p->kernel_count * sizeof *p->kernels);
  if (!p->kernels) return false;
  const size_t most_blocks = !p->size_varies ? p->blocks : p->count < MOST_BLOCKS ? (size_t)p->count : MOST_BLOCKS;
  p->cuts_anywhere = true;
  const node *n = first;
  for (pass_kernel *k = p->kernels; k < p->kernels + p->kernel_count; ++k, n = n->next) {
    const kernel_info *kernel = n->kernel.kernel;
    *k = pass_kernel_of(seg, &n->kernel);
    if (kernel->kind != CX_KIND_REDUCE_) continue;
    p->cuts_anywhere = false;
    k->parts = arena_alloc_aligned(memory, round_up((most_blocks + 1) * kernel->results_size, CACHE_LINE), CACHE_LINE);
    if (!k->parts) return false;
  }
  return true;
}

void pass_drop_overlap_checks(pass_kernel *k, const segment *seg, bool repeats) {
  cx_run_fn_ *unchecked = k->node->kernel->run_disjoint;
  const cx_range *range = k->node->args;
  if (!unchecked || k->native || range->extent_[2] < MIN_PROVED_ROW) return;
  if ((repeats || range_most(range) >= MIN_PROVED_RANGE) && pointers_are_disjoint(seg, k->node)) k->run = unchecked;
}

bool pass_prepare(pass *p, const segment *seg, const node **at, bool repeats, arena *memory) {
  if (!pass_init(p, seg, at, memory)) return false;
  for (uint32_t k = 0; k < p->kernel_count; ++k) pass_drop_overlap_checks(&p->kernels[k], seg, repeats);
  return true;
}

/* Launches that run side by side may share a copy. The first brings it up to date, and the others only compare. */
static mutex variables_lock;

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&variables_lock); }

void pass_refresh_variables(const pass *p) {
  for (uint32_t k = 0; k < p->kernel_count; ++k) {
    const kernel_node *launch = p->kernels[k].node;
    const kernel_code *code = NULL;
    if (!launch->globals || code_of_kernel(launch->kernel, &code, NULL) != CX_OK) continue;
    mutex_lock(&variables_lock);
    variables_refresh(code, (char *)launch->globals);
    mutex_unlock(&variables_lock);
  }
}

void pass_run_iterations(const pass_kernel *k, const void *args, int64_t begin, int64_t end, void *part) {
  const pass_kernel *outer = running_kernel;
  running_kernel = k;
  if (!k->native) {
    k->run(args, begin, end, part);
  } else if (begin < end) {
    const int failure = k->native->run(args, k->node->globals, begin, end, part);
    if (failure) record_failure(k, (kernel_failure){.assertion = failure}, NULL);
  }
  running_kernel = outer;
}

static int64_t block_start(const pass *p, uint32_t block) {
  return block < p->blocks ? block * p->block_size : p->count;
}

/* A short range has blocks of a few vectors, beside which every instruction here shows. */
static void reduce_plain_blocks(const pass *p, const pass_kernel *k, uint32_t begin, uint32_t end) {
  const pass_kernel *outer = running_kernel;
  running_kernel = k;
  const size_t part_size = k->node->kernel->results_size;
  const int64_t size = p->block_size, last = block_start(p, end);
  char *part = k->parts + begin * part_size;
  for (int64_t first = block_start(p, begin), stop; first < last; first = stop, part += part_size) {
    stop = last - first < size ? last : first + size;
    k->run(k->node->args, first, stop, part);
  }
  running_kernel = outer;
}

static void run_kernel(const pass *p, const pass_kernel *k, uint32_t begin, uint32_t end) {
  if (!k->parts) {
    pass_run_iterations(k, k->node->args, block_start(p, begin), block_start(p, end), NULL);
    return;
  }
  if (!k->native && !p->arrays) {
    reduce_plain_blocks(p, k, begin, end);
    return;
  }
  const size_t part_size = k->node->kernel->results_size;
  for (uint32_t block = begin; block < end; ++block)
    pass_run_iterations(k, p->arrays ? private_arrays_open(p->arrays, block) : k->node->args, block_start(p, block),
                        block_start(p, block + 1), k->parts + block * part_size);
}

void pass_run(const pass *p, uint32_t begin, uint32_t end) {
  if (p->kernel_count == 0) {
    const copy_node *copy = &p->first->copy;
    copy_rows(copy->dst, copy->src, &copy->rows, (size_t)block_start(p, begin), (size_t)block_start(p, end));
  } else if (p->kernel_count == 1) {
    run_kernel(p, p->kernels, begin, end);
  } else {
    const uint32_t strip = p->block_size < STRIP ? (uint32_t)(STRIP >> __builtin_ctzll((uint64_t)p->block_size)) : 1;
    for (; begin < end; begin += strip)
      for (uint32_t k = 0; k < p->kernel_count; ++k)
        run_kernel(p, &p->kernels[k], begin, end - begin < strip ? end : begin + strip);
  }
}

void pass_run_part(const pass *p, int64_t begin, int64_t end) {
  while (begin < end) {
    const int64_t stop = p->kernel_count == 1 || end - begin <= STRIP ? end : begin + STRIP;
    for (const pass_kernel *k = p->kernels; k < p->kernels + p->kernel_count; ++k)
      pass_run_iterations(k, k->node->args, begin, stop, NULL);
    begin = stop;
  }
}

void pass_finish(const pass *p) {
  const pass_kernel *outer = running_kernel;
  running_kernel = p->kernels; /* a reducer that can fail is never fused */
  if (p->arrays) private_arrays_store(p->arrays, p->blocks);
  for (const pass_kernel *k = p->kernels; k && k < p->kernels + p->kernel_count; ++k) {
    if (!k->parts) continue;
    if (k->native) {
      k->native->finish(k->parts, p->blocks, k->node->results);
      continue;
    }
    const kernel_info *kernel = k->node->kernel;
    char *total = k->parts + p->blocks * kernel->results_size;
    kernel->fold(total, k->parts, p->blocks);
    for (size_t r = 0; kernel->results[r].name; ++r)
      memcpy(k->node->results[r], total + kernel->results[r].offset, type_size(kernel->results[r].type));
  }
  running_kernel = outer;
}
