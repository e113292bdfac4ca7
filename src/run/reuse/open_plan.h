/* The plan of a pattern, with a list of the places where the arguments of a call go.
 *
 * It is made with stand-ins for those arguments, so no proof has seen them. It is made twice, with different ones. A
 * word that differs between the two must follow exactly one stand-in, or be an address of the plan's own memory.
 *
 * For free sizes, those two are for the tops of the bands, and a third is for their bottoms. It must come out the same,
 * but for words that are a size. Larger ranges only ever make a proof fail or pass a threshold, so the sizes in between
 * would get that plan too. What follows a size in other ways is chosen again at each run; see `resize` of device_ops.
 */
#ifndef CEXEC_RUN_REUSE_OPEN_PLAN_H
#define CEXEC_RUN_REUSE_OPEN_PLAN_H

#include "run/fiber/fiber.h"
#include "run/reuse/pattern.h"

typedef struct open_plan {
  frame *frame;
  cx_sender *senders;
  text_buffer blanks;
  bool has_free_sizes;
} open_plan;

/* For `p->key`, or with `has_free_sizes` for `p->band_key`. False, with nothing to free, if planning fails, the plan
 * cannot take other arguments, or it holds much memory. */
bool open_plan_make(open_plan *made, const pattern *p, bool has_free_sizes, const plan_context *context);

/* `p` has the key that the plan was made for. The plan is not running. False if a fresh plan for these sizes would be
 * another; this one then serves later runs all the same. */
bool open_plan_fill(const open_plan *open, const pattern *p);

/* It looks at no kernel, since their plugin may be gone. */
void open_plan_free(open_plan *open);

#endif
