/* What a parsed kernel does. */
#ifndef CEXEC_LANG_EFFECTS_EFFECTS_H
#define CEXEC_LANG_EFFECTS_EFFECTS_H

#include "lang/lang.h"
#include "lang/routes.h"
#include "lang/tree.h"

typedef struct checked_effects {
  bool can_fail;              /* in a way that ends an iteration */
  const char *refusal_on_cpu; /* or NULL */
} checked_effects;

/* Refuses a kernel that writes a variable of the host's or calls its functions. Where it may compare their addresses
 * with a device's, that expression becomes guarded, or else the kernel is refused. */
checked_effects check_effects(job *j, const program *whole);

/* Refuses likewise. The result lives in the job's memory. */
kernel_effects find_effects(job *j, const program *whole);

/* Refuses a kernel whose addresses cannot be followed. */
kernel_summary summarise(job *j, const program *whole);

/* ---- Where pointers may point, for teams/ ---- */

/* The bits of a team's outer objects come after these. */
enum { STATIC_OBJECTS = 1, COPIED_ARGUMENTS = 2, FIRST_OWN_OBJECT = 4 };

typedef struct pointees {
  uint64_t params;  /* bit k: into the allocation of parameter k */
  uint64_t objects; /* by their `object_bit` */
  bool may_be_any;  /* also any object that has escaped */
} pointees;

struct analysis *analyse_pointers(job *j, const program *whole);
checked_effects effects_checked_by(const struct analysis *a);
pointees pointees_of_value(struct analysis *a, const expr *e);
pointees pointees_of_place(struct analysis *a, const expr *e);

/* Those whose addresses are in memory, or have become numbers. */
uint64_t escaped_objects(const struct analysis *a);

/* ---- Parts of that ---- */

enum { ROUNDS_OF_A_LOOP = 8 }; /* for a cost, where they are not known */

int cost_of_statement(job *j, const stmt *s);

/* Without its operands. */
int cost_of_operation(const expr *e);

/* False if the addresses cannot be followed. With a `map` to fill, the accesses of different sites are kept apart. */
bool follow_accesses(job *j, const program *whole, kernel_accesses *found, route_map *map);

/* Sets `may_fault`, `uses_volatile` and `has_loop`. */
void find_hazards(job *j, const program *whole, kernel_effects *found);

/* An array that is itself in the argument struct, though the body sees a pointer. */
static inline bool is_copied_array(const symbol *param, const field_info *field) {
  return param->type_as_declared->kind == TYPE_ARRAY && !field->shape;
}

#endif
