/* Runs a segment one kernel at a time, in a random order among those that its dependencies allow. */
#ifndef CEXEC_BACKEND_SHUFFLE_WALK_H
#define CEXEC_BACKEND_SHUFFLE_WALK_H

#include "backend/shuffle/check/past.h"
#include "base/arena.h"
#include "segment/segment.h"

/* A list of nodes, and how far it has got. */
typedef struct strand {
  struct station *first, *at;
  past *past; /* of a fork's branch, under check=on */
} strand;

typedef struct walk {
  strand main;
  segment *segment;
  cx_error outcome; /* of the foreign functions and the checks, in the latest run */
  uint64_t random;
  uint64_t launches; /* in the segment */
  bool is_checked;
  past **callers_past; /* of the fiber, which waits in the submit */
  past **past;         /* of the branch that is taking a step, or else that one */
} walk;

/* A number below `bound`, from the SplitMix64 sequence of `state`. */
uint64_t random_below(uint64_t *state, uint64_t bound);

bool walk_init(walk *w, segment *seg, arena *memory);
void walk_restart(walk *w, uint64_t seed);

/* Returns true when the segment has finished, halted or failed. */
bool walk_step(walk *w);

#endif
