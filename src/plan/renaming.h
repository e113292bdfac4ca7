/* A cx_swap in a loop moves no data: the steps after it are given each other's addresses instead. The loop is lowered
 * with as many rounds in its body as it takes for every buffer to be back in its place. */
#ifndef CEXEC_PLAN_RENAMING_H
#define CEXEC_PLAN_RENAMING_H

#include "plan/plan.h"

enum { MAX_RENAMED = 16, MAX_SWAPS = 16, MAX_PERIOD = 6 };

typedef struct renamed_buffer {
  char *begin;
  size_t bytes;
} renamed_buffer;

typedef struct renaming {
  renamed_buffer buffers[MAX_RENAMED];
  int buffer_count;
  const cx_sender *swaps[MAX_SWAPS]; /* of one round, in order */
  int swap_count;
  int period; /* in rounds */

  /* As the loop is lowered. */
  int skipped;                       /* swaps since every buffer was in its place */
  uint8_t place[MAX_RENAMED];        /* the contents of buffer k are in buffer place[k] */
  int64_t round_scale, round_offset; /* the user's round, from that of the lowered loop */
} renaming;

/* False if the loop has no swaps of its own, or a step that could see where the contents really are. */
bool plan_renaming(const step *loop, renaming *r);

/* If `s` is one of the loop's swaps, renames and returns true. */
bool rename_instead(renaming *r, const cx_sender *s);

void *renamed_address(const renaming *r, const void *address);

/* For a kernel of the loop, whose effects plan_renaming has found. */
void rename_arguments(const renaming *r, const kernel_info *kernel, void *args);

#endif
