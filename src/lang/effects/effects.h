/* What a parsed kernel does. */
#ifndef CEXEC_LANG_EFFECTS_EFFECTS_H
#define CEXEC_LANG_EFFECTS_EFFECTS_H

#include "lang/lang.h"
#include "lang/tree.h"

/* The result lives in the job's memory. Refuses a kernel that writes a variable of the host's, or calls its functions.
 */
kernel_effects find_effects(job *j, const program *whole);

/* For kernel_effects. */
int estimate_cost(job *j, const program *whole);

#endif
