/* Which launches are ordered before a point in a fork, by the pipeline's structure and not by the way that it ran.
 *
 * A NULL past is that of a point outside all forks, which comes after everything. Pasts are counted and never change.
 * If memory runs out, the next launch that has the past fails. */
#ifndef CEXEC_BACKEND_SHUFFLE_CHECK_PAST_H
#define CEXEC_BACKEND_SHUFFLE_CHECK_PAST_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct past past;

/* Set when the first scheduler with check=on is opened. Until then no fork needs a past. */
extern atomic_bool checks_are_in_use;

/* For an outermost fork, whose join drops it. */
past *past_create(void);

/* These accept NULL. */
past *past_ref(past *p);
void past_drop(past **p);

/* `*p` now also comes after `other`, unless that is of another outermost fork. */
void past_join(past **p, past *other);

/* For the body of a split. It comes after `starter`, but its consumers do not, since any of them may start it. */
past *past_lend(past *starter);

/* Whether that body, or another in the same fork, has relied on what it was lent. */
bool past_has_reliances(const past *p);

#endif
