/* From the typed tree to text for a target's compiler. */
#ifndef CEXEC_LANG_EMIT_EMIT_H
#define CEXEC_LANG_EMIT_EMIT_H

#include "lang/lang.h"
#include "lang/routes.h"
#include "lang/teams/teams.h"
#include "lang/tree.h"

/* The parts of the text, which grow side by side. All zero is empty. The caller frees them, also if the job fails. */
typedef struct emitter_buffers {
  text_buffer types, data, prototypes, functions;
  text_buffer locals, statements; /* of one function */
  text_buffer failures;           /* an array of strings */
  text_buffer late_pointers;      /* statements that store the pointers which an initialiser cannot hold */
  text_buffer sites;              /* of checked code */
} emitter_buffers;

void emitter_buffers_free(emitter_buffers *b);

/* The result lives in `memory`. With a `map`, the code is movable. */
kernel_code emit_program(job *j, const program *whole, bool can_fail, const route_map *map, emitter_buffers *buffers,
                         arena *memory);

/* The same, for check=on. */
instrumented_code emit_checked_program(job *j, const program *whole, bool can_fail, emitter_buffers *buffers,
                                       arena *memory);

/* Its failures get the numbers that they have in `plain`. */
team_code emit_team_program(team_plan *plan, const kernel_code *plain, bool can_fail, emitter_buffers *buffers,
                            arena *memory);

#endif
