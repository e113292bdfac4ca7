/* A device has its own copy of each static object, and a number in place of each function's address. So a pointer that
 * the host made is never equal to one that a kernel makes by naming the same thing. This finds where that would show.
 */
#ifndef CEXEC_LANG_EFFECTS_COPIES_H
#define CEXEC_LANG_EFFECTS_COPIES_H

#include "lang/tree.h"

enum {
  FROM_ARGUMENT = 1,      /* a whole one, which on a GPU is never the address of a static object */
  FROM_HOST_VARIABLE = 2, /* read from one */
  FROM_MEMORY = 4,        /* read from anywhere else, or made from a number */
  FROM_LOCAL = 8          /* the address of one */
};

/* Where a pointer may come from. All zero is a null pointer. */
typedef struct provenance {
  uint64_t named; /* the static objects and functions that the kernel took the address of. Several may share a bit */
  unsigned others;
} provenance;

/* Which of those addresses are in memory. */
typedef struct named_in_memory {
  uint64_t in_constants, stored;
} named_in_memory;

provenance provenance_of_address(const symbol *s);
uint64_t named_in_constants(const program *whole);

/* Of what is read at `address`. */
provenance provenance_of_contents(named_in_memory memory, provenance address, bool is_host_variable);

/* For an operator with two pointers. Refuses it if only one can be a copy's address. Returns NULL, or a refusal that
 * holds only on a CPU, where an argument may point to the host's object. */
const char *check_meeting_of_pointers(job *j, named_in_memory memory, const expr *e, provenance a, provenance b);

#endif
