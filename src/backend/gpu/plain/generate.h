/* The bodies of launches, for a compiler that takes plain C. The parameters, the calls of the kernels and the ending
 * are those of backend/gpu/generate.h. This code knows no warps: threads meet only at the barrier of a whole block. */
#ifndef CEXEC_GPU_PLAIN_GENERATE_H
#define CEXEC_GPU_PLAIN_GENERATE_H

#include "backend/gpu/arrays.h"
#include "base/heap.h"

/* The most threads of a block in which each has accumulators of this size. */
unsigned plain_block_threads(size_t sums_bytes);

/* Of the block memory through which the lanes of a team hand values to one another. */
static inline size_t plain_exchange_bytes(const team_code *code) {
  return (size_t)code->lanes * round_up(code->exchanged_bytes, sizeof(uint64_t));
}

/* A GPU then reads them as constants, which take no registers: tiles of Maxwell's equations need 102 and not 148. They
 * travel as words of 8 bytes, since a struct that is passed by value may hold no generic pointer. */
static inline bool plain_params_go_by_value(const draft *d) {
  return d->params.size <= d->plain_param_limit && d->params_align <= sizeof(uint64_t);
}

/* Writes the pass, after which only the thread that runs the ending goes on. */
void emit_plain_range_kernels(draft *d, const group *g, bool steers);

/* The whole body, for all three phases. */
void emit_plain_array_phases(draft *d, const group *g, const array_plan *plan);

/* Begins a body that has so many threads, and a block_memory() of the draft's `block_memory_bytes`. */
void emit_plain_block_memory(draft *d, unsigned threads);

/* What follows the dialect and the prelude. */
void write_plain_source(const draft *d, const char *name, text_buffer *source);

#endif
