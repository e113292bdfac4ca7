/* Polled steps that share a lane start in the order of the text, whichever branch reaches its step first.
 *
 * Each step knows the lanes in which it, or a later step of its branch, may yet start something. A branch publishes
 * them as it goes, so they only shrink. A step has its turn when no earlier branch around it holds its lane. */
#ifndef CEXEC_RUN_POLLED_ORDER_H
#define CEXEC_RUN_POLLED_ORDER_H

#include "run/fiber/fiber.h"

/* Fills in the lanes of the steps. `after` is those of the step that the plan returns to. */
void order_plan(plan *p, lane_set after);

/* `f` is about to run `s`. */
void order_note_step(fiber *f, const step *s);

/* `f` will start nothing more outside `lanes`. */
void order_keep_only(fiber *f, lane_set lanes);

/* `f` is suspended. Once true, it stays true. */
bool order_has_turn(const fiber *f, lane_set lanes);

#endif
