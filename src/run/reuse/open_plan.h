/* The plan of a pattern, with a list of the places where the arguments of a call go.
 *
 * It is made with stand-ins for those arguments, so no proof has seen them. It is made twice, with different ones. A
 * word that differs between the two must follow exactly one stand-in, or be an address of the plan's own memory. */
#ifndef CEXEC_RUN_REUSE_OPEN_PLAN_H
#define CEXEC_RUN_REUSE_OPEN_PLAN_H

#include "run/fiber/fiber.h"
#include "run/reuse/pattern.h"

typedef struct open_plan {
  frame *frame;
  cx_sender *senders;
  text_buffer blanks;
} open_plan;

/* False, with nothing to free, if planning fails, the plan cannot take other arguments, or it holds much memory. */
bool open_plan_make(open_plan *made, const pattern *p, const plan_context *context);

/* `p` has the key that the plan was made for. The plan is not running. */
void open_plan_fill(const open_plan *open, const pattern *p);

/* It looks at no kernel, since their plugin may be gone. */
void open_plan_free(open_plan *open);

#endif
