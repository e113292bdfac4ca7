/* A pipeline, taken apart into what its plan depends on and what it does not.
 *
 * The first is a copy of its senders with holes, and the facts about its regions of memory. The second fills the holes:
 * where those regions are, and the numbers that only running looks at. */
#ifndef CEXEC_RUN_REUSE_PATTERN_H
#define CEXEC_RUN_REUSE_PATTERN_H

#include "base/text.h"
#include "run/reuse/reaches.h"
#include "run/reuse/sizes.h"
#include "sender/sender.h"

enum { MAX_FREE_WORDS = 1024 };

typedef struct pattern {
  digest key; /* of all that the plan depends on */
  text_buffer senders, holes;
  text_buffer expansions; /* references to what its algorithms have become, which a run of this pattern needs */
  uint32_t added_steps;   /* of those */
  reaches memory;
  const source_file *source_with_variables;
  size_t word_count;
  uint32_t words[MAX_FREE_WORDS]; /* of arguments, CX_JUST's values and cx_then's `user` */
  size_list sizes;                /* which have holes too, but are part of `key` */

  /* If a plan for the bands of those sizes may serve it, the rest is set. */
  bool has_free_sizes;
  digest band_key; /* of all that such a plan depends on */
  digest forms;    /* of all its accesses */
  stand_in_region grown_regions[MAX_STAND_IN_REGIONS];
} pattern;

/* `work` is a sound cx_starts_on. False if it has no pattern, or without memory. `p` is to be freed either way. */
bool pattern_read(pattern *p, const cx_sender *work);
void pattern_free(pattern *p);

/* For whoever has taken them over. */
void release_expansions(text_buffer *expansions);

static inline uint32_t stand_in_word(const stand_ins *set, size_t k) {
  return (set->variant ? UINT32_C(0x7fe30000) : UINT32_C(0x7fd10000)) + (uint32_t)k;
}

/* The pipeline with stand-ins and `sizes` in its holes, as one block for heap_free. Its senders are not counted, and
 * hold no reference to anything. NULL without memory, or if the sizes are free and an access has changed its form. */
cx_sender *pattern_with_stand_ins(const pattern *p, const stand_ins *set, const size_list *sizes);

#endif
