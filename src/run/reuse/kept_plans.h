/* The plans that a scheduler keeps for cx_run, so that a pattern which keeps coming is not planned again.
 *
 * A kept plan is made from the pattern alone, and the whole pattern is its key. So it cannot be stale. Whatever goes
 * wrong here, the caller plans as usual, and reports what that finds. */
#ifndef CEXEC_RUN_REUSE_KEPT_PLANS_H
#define CEXEC_RUN_REUSE_KEPT_PLANS_H

#include <cexec/sender.h>

enum { MAX_KEPT_PLANS = 32 };

typedef struct kept_plan kept_plan;
struct frame;
struct plan_context;

/* A plan that is ready to run `work`, a cx_starts_on, for this caller alone; or NULL. The caller holds `work`
 * until it has given the plan back. `context` is the same in every call. Any thread. */
kept_plan *kept_plan_take(const cx_sender *work, const struct plan_context *context);

struct frame *kept_plan_frame(const kept_plan *kept);

/* Nothing of it is running. A plan that has failed is dropped. */
void kept_plan_give_back(kept_plan *kept, bool has_failed);

/* For tests: how many plans `s` keeps, and how many runs on it have taken one that was there already. */
size_t kept_plan_count(cx_scheduler *s);
uint64_t kept_plan_hits(cx_scheduler *s);

#endif
