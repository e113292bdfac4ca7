/* Runs one iteration of a kernel on formulas in place of numbers, and notes each address that it touches.
 *
 * Calls are entered, and short loops with constant bounds are unrolled. Both ways of a branch are taken, and their
 * variables are joined afterwards. Only integers and pointers are followed; whatever is read from memory outside the
 * kernel could be anything. Where that is not enough, or takes too long, the follower gives up. */
#ifndef CEXEC_LANG_EFFECTS_FOLLOWER_H
#define CEXEC_LANG_EFFECTS_FOLLOWER_H

#include "lang/lang.h"
#include "lang/routes.h"
#include "lang/tree.h"

enum { ANY_TERM, NO_TERM }; /* the first two of every list */

enum {
  MAX_ACCESSES = 512,
  MAX_DEPTH = 160 /* of expressions and statements, through all calls */
};

/* An integer, or a pointer: `number` bytes from what `base` names. A null pointer has NO_TERM in both. */
typedef struct scalar {
  term_id base, number;
} scalar;

/* A scalar in an object of the iteration's own. What has no cell could be anything. */
typedef struct cell {
  term_id object;
  bool is_pointer;
  int64_t offset, size;
  scalar value;
} cell;

/* What an expression gives. All zero could be anything. */
typedef struct formula {
  scalar whole;
  const cell *parts; /* of a struct, with offsets from its start */
  size_t part_count;
} formula;

/* What is known at one point of the program. */
typedef struct path {
  term_id guard; /* NO_TERM if the point is not reached; it evaluates to no value in iterations that cannot get here */
  cell *cells;
  size_t cell_count, capacity;
  bool is_inexact; /* it also depends on a condition that the guard leaves out */
} path;

/* A path that waits for its label. Lists share their tails. */
typedef struct jump {
  const struct jump *next;
  const void *target;
  path from;
  int64_t time;
} jump;

typedef struct own_object {
  const symbol *variable; /* NULL for a value in passing */
  int call_depth;
} own_object;

typedef struct named_pointer {
  int param;
  const char *name;
} named_pointer;

typedef struct call_frame {
  const struct call_frame *caller;
  const symbol *function;
} call_frame;

typedef struct term_entry {
  term term;
  term_id next_in_bucket;
  union {
    own_object object;
    named_pointer pointer;
  };
} term_entry;

typedef struct untrusted_object {
  const struct untrusted_object *next;
  term_id object;
} untrusted_object;

typedef struct follower {
  job *job;
  term_entry *terms;
  size_t term_count, term_capacity;
  term_id *buckets;

  path here;
  const jump *jumps;
  const call_frame *frame;
  int call_depth;
  int open_depth;                    /* of the deepest call that is between operands whose order C leaves open; or 0 */
  int list_depth;                    /* likewise, between the values of an initialiser */
  int64_t steps;                     /* taken so far, which also serve as a clock */
  int64_t round_began;               /* in the innermost loop */
  int64_t rounds_left;               /* that loops in here may still be unrolled to */
  const untrusted_object *untrusted; /* written at a moment that depends on the compiler */

  kernel_access *accesses;
  const expr **sources; /* of each access */
  size_t access_count;

  summed_loop *loops; /* NULL unless they are wanted */
  int loop_count;
  summed_loop *loop; /* the innermost of them around this point, or NULL */

  route_map *map; /* NULL unless the sites are wanted */
  int route;
  int long_loops;   /* around this point, which are not unrolled */
  int open_choices; /* branches and loops around this point, and calls that a jump may have skipped */
} follower;

/* ---- accesses.c ---- */

_Noreturn void stop_following(follower *f);
void take_steps(follower *f, size_t count);

/* ---- terms.c. Equal terms have equal ids. ---- */

void start_terms(follower *f);
term_id make_term(follower *f, term t);
static inline term term_at(const follower *f, term_id id) { return f->terms[id].term; }
static inline term_id constant_term(follower *f, int64_t value) {
  return make_term(f, (term){TERM_CONSTANT, .value = value});
}
static inline term_id combine(follower *f, term_kind kind, term_id a, term_id b) {
  return make_term(f, (term){kind, .a = a, .b = b});
}
static inline term_id plus(follower *f, term_id a, int64_t b) { return combine(f, TERM_SUM, a, constant_term(f, b)); }
static inline term_id negation(follower *f, term_id a) { return combine(f, TERM_EQUAL, a, constant_term(f, 0)); }
term_id converted(follower *f, term_id a, const ctype *to);

/* Keeps only the terms that the accesses and the loops need, and renumbers them. */
kernel_accesses finish_terms(follower *f);

/* ---- paths.c ---- */

/* `key` is a variable, or anything else that names a value in passing. */
term_id object_of(follower *f, const void *key, const symbol *variable);

bool is_untrusted(const follower *f, term_id object);
formula read_object(follower *f, term_id object, term_id offset, const ctype *type);

/* With no `type` it only forgets. `size` is 0 if that is not known. */
void write_object(follower *f, term_id object, term_id offset, int64_t size, const ctype *type, formula value);

void forget_objects_of_calls(follower *f);
path copy_path(follower *f, const path *p);

/* Returns the path on which `condition` is false, and goes on with the other. */
path split_path(follower *f, term_id condition);
void join_path(follower *f, path other);

/* Forgets in `head` whatever differs here, and returns whether there was any such thing. */
bool widen_path(follower *f, path *head);

/* ---- routes.c ---- */

/* Goes on to a new route, which the caller leaves again by restoring `f->route`. */
void take_turn(follower *f, const void *piece, int round);

/* Returns its number. */
int note_site(follower *f, const expr *place, bool writes);

/* Of an operation whose result no formula describes. */
void note_cost(follower *f, const expr *e);

typedef struct findings {
  size_t accesses;
  int loops, turns, sites;
  int64_t data_cost;
} findings;

findings findings_so_far(const follower *f);
void forget_findings_since(follower *f, findings earlier);

/* ---- values.c ---- */

formula follow(follower *f, const expr *e);

/* ---- flow.c ---- */

void follow_statement(follower *f, const stmt *s);

/* Its parameters have been written. */
formula follow_body(follower *f, const symbol *function);

#endif
