/* What a parsed kernel does. */
#ifndef CEXEC_LANG_EFFECTS_EFFECTS_H
#define CEXEC_LANG_EFFECTS_EFFECTS_H

#include "lang/lang.h"
#include "lang/tree.h"

/* Refuses a kernel that writes a variable of the host's, or calls its functions. Returns whether it can fail. */
bool check_effects(job *j, const program *whole);

/* Refuses likewise. The result lives in the job's memory. */
kernel_effects find_effects(job *j, const program *whole);

/* ---- Parts of that ---- */

int estimate_cost(job *j, const program *whole);

/* Sets `may_fault` and `uses_volatile`. */
void find_hazards(job *j, const program *whole, kernel_effects *found);

/* False if the addresses cannot be followed. */
bool follow_accesses(job *j, const program *whole, kernel_accesses *found);

/* An array that is itself in the argument struct, though the body sees a pointer. */
static inline bool is_copied_array(const symbol *param, const field_info *field) {
  return param->type_as_declared->kind == TYPE_ARRAY && !field->shape;
}

#endif
