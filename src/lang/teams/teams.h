/* Works out how a team of lanes runs one iteration of a kernel that has CX_EACH loops.
 *
 * The lanes share the rounds of a nest: a CX_EACH with those directly inside it. Whatever a round runs is plain code.
 * The rest is outer code, which every lane runs on its own copies of the variables, so that all take the same branches.
 * A piece of outer code that others could notice runs once, in the first lane, which then hands out what it assigned.
 * An outer object that a round or such a piece writes cannot be copied, and lives in the team's memory instead. */
#ifndef CEXEC_LANG_TEAMS_TEAMS_H
#define CEXEC_LANG_TEAMS_TEAMS_H

#include "lang/effects/effects.h"

/* What some code may do, with the functions that it calls. All zero is nothing. */
typedef struct deeds {
  pointees reads, writes, atomics;
  bool is_noticed; /* apart from its stores: it prints, allocates, or uses volatile memory */
  bool can_fail;
} deeds;

enum { MAX_NEST_RANK = 4 };

typedef struct nest {
  const each_loop *loops[MAX_NEST_RANK]; /* the outermost first. Any further ones are part of a round */
  int rank;
  int64_t rounds; /* if all bounds are constants and the rounds are few enough to count in 32 bits; else 0 */
  int64_t begin[MAX_NEST_RANK], extent[MAX_NEST_RANK];
} nest;

typedef enum home {
  HOME_IN_EVERY_LANE,
  HOME_IN_TEAM_MEMORY,
  HOME_SPREAD /* an array whose elements are each kept by the one lane that uses it */
} home;

/* Of a variable or of a function. */
typedef struct team_symbol {
  size_t uses, uses_in_piece; /* the second holds if `stamp` is the plan's */
  size_t stamp;

  home home;
  size_t offset;    /* in the team's memory */
  unsigned hazard;  /* its bit among those that say which memory a barrier must order */
  nest spread_over; /* the shape of every nest that uses it */
  size_t spread_uses, element_bytes;

  deeds deeds;
  bool has_each; /* perhaps in a function that it calls */
  bool is_being_visited, is_run_by_team;
  const char *emitted_name; /* of its version for a team */
} team_symbol;

enum { MAX_TEAM_OBJECTS = 62 };

typedef struct team_plan {
  job *job;
  const program *program;
  int lanes;
  const char *obstacle; /* NULL, or why one thread must run the plain code; the rest is then incomplete */
  struct analysis *pointers;
  symbol *objects[MAX_TEAM_OBJECTS]; /* the outer ones that have an `object_bit` */
  size_t object_count;
  uint64_t shared;    /* those in the team's memory */
  pointees contested; /* what other iterations may change meanwhile, so that two lanes might read different values */
  size_t stamp;
  size_t memory_bytes, memory_align;
  int64_t tile_rounds; /* as in a team_survey */
} team_plan;

/* ---- plan.c ---- */

/* With 0 lanes, no array is spread. */
team_plan *plan_team(job *j, const program *whole, int lanes);

team_symbol *team_symbol_of(const team_plan *plan, symbol *s);
static inline home home_of(const symbol *s) { return s->team ? s->team->home : HOME_IN_EVERY_LANE; }
static inline bool is_run_by_team(const symbol *s) { return s->team && s->team->is_run_by_team; }
static inline bool is_team_call(const expr *e) {
  return e->kind == EXPR_CALL && direct_callee(e) && direct_callee(e)->team && direct_callee(e)->team->has_each;
}

/* Calls `learn` for each function that has a body, until none returns true. */
void learn_about_functions(team_plan *plan, bool (*learn)(team_plan *plan, symbol *function));

nest nest_at(team_plan *plan, const each_loop *outermost);

enum { MAX_FOLDS = 64 };

/* What the nest that starts there folds into, with the kernel's accumulators. Returns how many. */
size_t list_folds(const team_plan *plan, const each_loop *outermost, const each_fold *folds[MAX_FOLDS]);

/* ---- deeds.c ---- */

void find_deeds_of_functions(team_plan *plan);
deeds deeds_of(const team_plan *plan, const stmt *s);

/* Without its operands. */
deeds own_deeds(const team_plan *plan, const expr *e);

/* Whether it would be wrong for every lane to do them. */
bool must_happen_once(const team_plan *plan, const deeds *d);

enum { HAZARD_BITS = 8, HAZARD_OF_DEVICE = 1 };

/* Which of the memory that the lanes have in common may be meant. */
unsigned hazards_of(const team_plan *plan, pointees p);

/* ---- pieces.c ---- */

enum { MAX_HANDED_OUT = 16 };

/* A statement or an expression. */
typedef struct code_piece {
  deeds deeds;
  bool needs_team;                  /* it has a nest, or fills an object that is not in every lane */
  bool is_open;                     /* a jump leads into it or out of it */
  bool can_run_once;                /* all that the first lane would change of its own is in `assigned` */
  symbol *assigned[MAX_HANDED_OUT]; /* variables that are also used elsewhere */
  size_t assigned_count;
} code_piece;

void count_uses(team_plan *plan, const symbol *function);
code_piece piece_of(team_plan *plan, const stmt *s);

/* ---- spread.c ---- */

/* The array of which `e` is the element at the nest's own indices, or NULL. */
symbol *array_at_own_indices(const nest *n, const expr *e);

/* Takes arrays out of `plan->shared`. */
void spread_arrays(team_plan *plan);

static inline int64_t rounds_of_lane(const team_plan *plan, const nest *n) {
  return (n->rounds + plan->lanes - 1) / plan->lanes;
}

/* ---- extents.c ---- */

/* The calls by which the survey came here. */
typedef struct call_chain {
  const struct call_chain *caller;
  const expr *call;
} call_chain;

team_extent extent_of_loop(const program *whole, const call_chain *calls, const each_loop *each);

/* ---- survey.c ---- */

team_survey survey_team(job *j, const program *whole);

#endif
