/* What each step of a plan is to a segment. */
#ifndef CEXEC_PLAN_ROLES_H
#define CEXEC_PLAN_ROLES_H

#include "plan/builder.h"

typedef enum role {
  ROLE_HOST,    /* never part of a segment */
  ROLE_NEUTRAL, /* part of a segment if there is work after it */
  ROLE_STORE,   /* part of a segment if there is work before or after it */
  ROLE_WORK
} role;

typedef struct role_table {
  const step *steps;
  const struct totals *before; /* for each step */
} role_table;

/* False if there is no memory, which fails the builder. */
bool count_roles(builder *b, role_table *roles);

role own_role(const role_table *roles, const step *s);

/* The role of `s` with all that it opens. A loop with no work in it stays with the host. */
role whole_role(const role_table *roles, const step *s, const cx_scheduler *scheduler);

/* Whether a move in the region comes before all of its work, or after; the host looks for a stop request there. */
bool has_outer_move(const role_table *roles, const step *region);

/* A cx_enqueue has a segment to itself, and its loop stays with the host, so that the kernels around it can still be
 * graphs. */
bool stands_alone(const step *s);

/* Gives the moves to a stream of the caller's a role, where they need one. Returns whether it has changed any step. */
bool follow_callers_streams(plan *p, const role_table *roles);

#endif
