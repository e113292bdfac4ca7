/* cx_swap is a kernel of the library's, which the planner recognises so that it can rename instead. */
#ifndef CEXEC_SENDER_SWAP_H
#define CEXEC_SENDER_SWAP_H

#include "sender/sender.h"

typedef struct swapped_pair {
  char *a, *b;
  size_t bytes;
} swapped_pair;

/* False if `s` is not a cx_swap. */
bool read_swap(const cx_sender *s, swapped_pair *pair);

/* A step that takes a round's number r, and sends `period * r + offset`. */
cx_sender *scaled_round(int64_t period, int64_t offset);

#endif
