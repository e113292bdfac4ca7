/* The emitter's parts, and what they share.
 *
 * The text leaves nothing to the target's compiler. Every pointer is a `char *`, every member is an offset, every
 * conversion is a cast, and every name is ours. Whatever has a side effect becomes a statement of its own, so emitting
 * an expression writes some statements and returns text that only reads. Variables are declared at the top of their
 * function with no initialiser, so that C++ allows the same jumps as C. */
#ifndef CEXEC_LANG_EMIT_EMITTER_H
#define CEXEC_LANG_EMIT_EMITTER_H

#include "lang/emit/emit.h"
#include "lang/limits.h"

#include <stdio.h>

typedef struct emitted_symbol {
  const char *name;
  const char *address;                  /* of a static object */
  struct object_image *image;           /* its initial bytes, unless it is a variable of the host's */
  int version;                          /* of the function in which a local has this name */
  const char *object;                   /* in checked code: a pointer to the local, once one is needed */
  struct emitted_call *calls, *callers; /* of a function */
  size_t open_calls;                    /* those that might still lead back to it */
  bool is_searched, keeps_shape;        /* likewise, for a parameter */
} emitted_symbol;

typedef struct emitter {
  job *job;
  const program *program;
  emitter_buffers *out;
  kernel_code code;
  copied_variable *variables; /* those of `code` */
  token_map records;          /* their names, by their definitions */
  token_map failure_numbers;  /* by their messages */
  bool can_fail;              /* in a way that ends the iteration */
  bool has_context;           /* each function takes `cx_context *cx` first, for the failure and the host's variables */
  bool trusts_pointers;       /* to be aligned as their types say */
  int name_count;
  const char *opencl_print; /* from print_call_for_opencl, for the call that is being written */
  const symbol *function;
  int indent;
  const symbol *unlisted; /* a variable of the host's whose address is unknown, or NULL */
  const route_map *map;   /* NULL unless the code is movable */
  const char *route;      /* the local that holds it at this point */
  const char *failure_label;
  const copied_variable *images; /* where the host's static objects lie; NULL until a guard is written */

  /* Code for a team has a second version of each function that the lanes run together. */
  team_plan *team; /* NULL in other code */
  int version;     /* counts the functions that have been written */
  bool is_team_version;
  bool is_outer;    /* every lane gets here, and the accesses have not been ordered yet */
  const nest *nest; /* the one with constant bounds that is being written, or NULL */
  const char *slot; /* the local that counts a lane's rounds of that */
  size_t exchanged_bytes;

  instrumented_code *checks; /* NULL unless the code is checked */
  const each_loop *each;     /* in checked code: the innermost around this point */
  bool has_outer_depth;      /* likewise: this function has declared it */
} emitter;

#define TEXT(x, ...) job_print((x)->job, __VA_ARGS__)

/* ---- emit.c ---- */

void emit_line(emitter *x, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Notes that one kind of target cannot run the kernel. `refusal` is a member of `x->code`. */
void refuse_on_target(emitter *x, const char **refusal, const expr *e, const char *why);

/* Ends the iteration, and fails the step. */
void emit_failure(emitter *x, const char *message);

/* Writes k_run as far as its context, with further parameters, and further initial values of that. */
void begin_run_entry(emitter *x, const char *parameters, const char *members);

/* ---- types.c ---- */

/* Not for arrays and functions. */
const char *type_text(emitter *x, const ctype *t);

/* The same for an access to memory, which may have been written as any other type. */
const char *accessed_type_text(emitter *x, const ctype *t);

/* Before any type is written. */
void note_accumulator_types(const program *whole);

/* What the target's compiler assumes of an object of that type. */
size_t emitted_alignment(const ctype *t);

/* These declare a variable in the function that is being written, if it is new, and return its name. */
const char *local_name(emitter *x, symbol *s);
const char *local_name_of_part(emitter *x, symbol *s, size_t bytes);
const char *new_local(emitter *x, const ctype *t);

/* A new local that holds the value. */
const char *kept(emitter *x, const ctype *t, const char *value);

/* ---- data.c ---- */

/* Gives each static object an address. */
void emit_static_objects(emitter *x);

/* What a pointer to the function holds. Its high bits are the mark, which no address has. */
enum { FUNCTION_MARK = 0xc, FUNCTION_MARK_SHIFT = 60 };
uint64_t function_number(const symbol *function);

/* Gives `v` its place among the globals. There is room for one beyond the host's variables. */
copied_variable *add_to_globals(emitter *x, copied_variable v, size_t align);

/* ---- guards.c ---- */

/* Fails the step if one operand is an address of the host's and the other that of a copy. Replaces their texts. */
void emit_guard(emitter *x, const expr *e, const char **a, const char **b);

/* ---- places.c ---- */

typedef struct place {
  const expr *source; /* for messages */
  const ctype *type;
  const char *variable; /* if it is the whole of a local */
  const char *address;
  size_t align;
  const member *bit_field;
  const char *root, *site; /* if an access must be checked: the pointer that `address` comes from, and its number */
  bool is_in_local;        /* likewise: if that is certain */
} place;

/* Whether the address of a packed member leaves the expression that takes it. */
bool passes_misaligned_pointers(emitter *x);

place emit_place(emitter *x, const expr *e);
place part_of(emitter *x, place whole, const ctype *type, size_t offset, const member *bit_field);
place member_place(emitter *x, place whole, const expr *e);
place pointed_place(emitter *x, const expr *e, const char *address);
const char *emit_load(emitter *x, place from);
void emit_store(emitter *x, place to, const char *value);

/* The same place, with an address that later stores do not change. */
place pinned(emitter *x, place p);

/* ---- routes.c. These add nothing unless the code is movable. ---- */

void emit_route_of_function(emitter *x);
void emit_route_of_call(emitter *x, const expr *call);

/* Just before a loop, after which the caller restores `x->route`. Returns the head for its `for`. */
const char *emit_route_of_loop(emitter *x, const stmt *loop);
void emit_route_of_round(emitter *x, const stmt *loop);

/* For a place that is loaded or stored. */
place emit_accessed_place(emitter *x, const expr *e);

/* ---- outer.c, homes.c, nests.c: the version of a function for a team ---- */

/* These return false or NULL if the caller is to write it as usual, which makes its parts outer code in their turn. */
bool emit_outer_statement(emitter *x, const stmt *s);
const char *emit_outer_expression(emitter *x, const expr *e, bool is_used);
bool emit_place_of_team(emitter *x, const expr *e, place *found);

/* A barrier, if what comes next needs one. */
void emit_ordering(emitter *x, const deeds *d, bool is_first_lane_alone);

/* Between these two, some lanes may fail and others not. */
typedef struct divergence {
  bool was_outer;
  const char *failure_label;
  bool can_fail;
} divergence;

divergence begin_divergence(emitter *x, const deeds *d);
void end_divergence(emitter *x, divergence v);

/* Between these two is plain code, which every lane runs, or the first alone. All get its `value`, which may be NULL.
 */
typedef struct whole_piece {
  divergence divergence;
  bool runs_once;
} whole_piece;

whole_piece begin_whole_piece(emitter *x, const deeds *d);
const char *end_whole_piece(emitter *x, whole_piece w, const ctype *type, const char *value);
void emit_ordered_store(emitter *x, place to, const char *value, const deeds *access);

/* Leaves the lanes' total in `own`. With no `merge`, that is the least number other than 0. */
void emit_merging(emitter *x, const ctype *type, const char *own, const char *later, const expr *merge);

void emit_shared_parameter(emitter *x, symbol *param);
void emit_lending_of_accumulators(emitter *x);
void emit_hint_for_outer_loop(emitter *x, const stmt *loop);
void emit_nest(emitter *x, const each_loop *outermost);
void emit_team_entry(emitter *x);

/* ---- checks.c ---- */

/* These are only for checked code. */
place emit_checked_place(emitter *x, const expr *e);
void emit_checked_each(emitter *x, const each_loop *each);
void emit_check_entry(emitter *x);
void keep_sites(emitter *x, arena *memory);

/* These add nothing to other code. */
place emit_access_check(emitter *x, place p, bool loads, bool stores);
const char *emit_address_of(emitter *x, const expr *e);
const char *emit_argument(emitter *x, const expr *call, const expr *e);
const char *primitive_name(emitter *x, const symbol *function);
void emit_site_of_call(emitter *x, const expr *call, const symbol *function);
void emit_checks_of_function(emitter *x);

/* ---- expressions.c ---- */

/* The text is a name or is in parentheses. It is empty for void. */
const char *emit_value(emitter *x, const expr *e);

/* For its side effects alone. */
void emit_effects(emitter *x, const expr *e);

/* Drops the bits that a bit-field's type does not have. */
const char *narrowed(emitter *x, const ctype *t, const char *value);

/* ---- calls.c ---- */

const char *emit_call(emitter *x, const expr *call);
void emit_device_code(emitter *x, const expr *e);

/* ---- opencl.c ---- */

/* For each call that is written. */
void note_call_for_opencl(emitter *x, const expr *call, const symbol *function);
void refuse_recursion_in_opencl(emitter *x);

/* A call of printf as OpenCL C takes it, or NULL with a refusal. `arguments` has the text of each. */
const char *print_call_for_opencl(emitter *x, const expr *call, const char *const *arguments);

/* ---- statements.c ---- */

void emit_statement(emitter *x, const stmt *s);
void emit_function(emitter *x, const symbol *function, bool for_team);

#endif
