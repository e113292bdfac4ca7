/* The memory that each step of a list reads and writes, as patches: ranges of bytes that repeat at up to two strides,
 * as a block of a matrix does. Steps are numbered in their order. */
#ifndef CEXEC_SEGMENT_OVERLAP_PATCHES_H
#define CEXEC_SEGMENT_OVERLAP_PATCHES_H

#include "base/arena.h"
#include "base/text.h"
#include "lang/lang.h"
#include "segment/overlap/machine.h"
#include "segment/segment.h"

enum { PATCH_STRIDES = 2 };

typedef struct patch {
  int64_t begin, width;
  spread strides[PATCH_STRIDES]; /* the longer first; all zero where there is none */
} patch;

static inline int64_t patch_end(const patch *p) {
  return p->begin + p->width + p->strides[0].step * p->strides[0].last + p->strides[1].step * p->strides[1].last;
}

typedef struct known_patch {
  patch patch;
  uint32_t uses;
  uint32_t next_in_bucket; /* from 1 */
} known_patch;

typedef struct patch_use {
  uint32_t patch, step;
  bool writes;
} patch_use;

/* All zero but for the first two is an empty log. */
typedef struct patch_log {
  const segment *seg;
  arena *scratch;
  text_buffer patches; /* of known_patch, each just once */
  text_buffer uses;    /* of patch_use, in the order of the steps */
  text_buffer values;  /* of the latest kernel's terms */
  uint32_t *buckets;
  size_t bucket_count;
} patch_log;

static inline known_patch *logged_patches(const patch_log *log) { return (known_patch *)(void *)log->patches.data; }
static inline size_t patch_count(const patch_log *log) { return log->patches.size / sizeof(known_patch); }
static inline patch_use *logged_uses(const patch_log *log) { return (patch_use *)(void *)log->uses.data; }
static inline size_t use_count(const patch_log *log) { return log->uses.size / sizeof(patch_use); }

/* Without its bytes. The first is quick, since it takes each loop for a few rounds. Neither logs anything. */
effort rough_effort(const kernel_node *launch, const kernel_effects *effects);
effort effort_with_rounds(patch_log *log, const kernel_node *launch, const kernel_effects *effects);

/* These return false if the node must keep its place among all others, or if there is no memory. */
bool log_kernel(patch_log *log, const kernel_node *launch, uint32_t step, effort *found);
bool log_copy(patch_log *log, const copy_node *copy, uint32_t step);

/* Forgets all but the first `count` uses. */
static inline void shorten_log(patch_log *log, size_t count) { log->uses.size = count * sizeof(patch_use); }

/* Gives all but the first `count` uses to another step. */
void move_uses_to_step(patch_log *log, size_t count, uint32_t step);

/* Neither frees what is in `scratch`, which the log then no longer needs. */
void empty_log(patch_log *log);
void free_log(patch_log *log);

#endif
