/* Polled steps that share a lane start in the order of the text, whichever branch reaches its step first.
 *
 * Each step knows the lanes in which it, or a later step of its branch, may yet start something. A branch publishes
 * them as it goes, so they only shrink. A step has its turn when no earlier branch around it holds its lane.
 * So that nobody has to search for such a branch, a fork keeps the number of the first that holds each lane. */
#ifndef CEXEC_RUN_POLLED_ORDER_H
#define CEXEC_RUN_POLLED_ORDER_H

#include "base/list.h"
#include "run/fiber/fiber.h"

typedef struct fork_order fork_order;

/* Fills in the lanes of the steps. `after` is those of the step that the plan returns to. */
void order_plan(plan *p, lane_set after);

/* Makes what `fork` keeps while it runs, or NULL if none of its branches has a lane. False without memory. */
bool order_create(plan *p, const step *fork, fork_order **order);

/* `f` is about to run `s`. */
void order_note_step(fiber *f, const step *s);

/* `f` will start nothing more outside `lanes`. */
void order_keep_only(fiber *f, lane_set lanes);

/* `f` is suspended. Once true, it stays true. */
bool order_has_turn(const fiber *f, lane_set lanes);

/* `f` is suspended. If an earlier branch around it holds one of `lanes`, returns a list that goes to polled_wake when
 * the way may be free. Else NULL, though a split's body may still lack its turn. Call it under polled_wake's lock. */
list_link **order_place_to_wait(const fiber *f, lane_set lanes);

#endif
