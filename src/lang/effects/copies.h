/* A device has its own copy of each static object, and a number in place of each function's address. So a pointer that
 * the host made is never equal to one that a kernel makes by naming the same thing. This finds where that would show.
 */
#ifndef CEXEC_LANG_EFFECTS_COPIES_H
#define CEXEC_LANG_EFFECTS_COPIES_H

#include "lang/tree.h"

enum {
  FROM_ARGUMENT = 1, /* a whole one, which on a GPU is never the address of a static object */
  FROM_OUTSIDE = 2,  /* read from a variable of the host's, or through such a pointer or an argument */
  FROM_MEMORY = 4,   /* read from anywhere else, or made from a number */
  FROM_LOCAL = 8     /* the address of one */
};

/* Where a pointer may come from. All zero is a null pointer. */
typedef struct provenance {
  uint64_t named; /* the static objects and functions that the kernel took the address of. Several may share a bit */
  unsigned others;
} provenance;

/* The ways in which it may hold an address that the host made. */
static inline unsigned from_host(provenance p) { return p.others & ~(unsigned)FROM_LOCAL; }

/* Sets of static objects and functions, with the bits of `named`. */
typedef struct named_objects {
  uint64_t variables;   /* which are not const */
  uint64_t of_host;     /* whose values are copied at submit */
  uint64_t initialised; /* by the kernel's code, and not from the host's value */
  uint64_t in_statics;  /* their addresses are among those initial values */
  uint64_t stored;      /* the kernel puts their addresses in memory */
} named_objects;

provenance provenance_of_address(const symbol *s);

/* Leaves `stored` to grow. Refuses an initial value through which the host could have changed what a device keeps. */
named_objects survey_named_objects(job *j, const program *whole);

/* Of what is read at `address`. */
provenance provenance_of_contents(const named_objects *all, provenance address);

typedef struct compared_pointer {
  provenance from;
  bool may_reach_constants; /* or functions. Not if it, or each argument that it comes from, allows writing */
} compared_pointer;

/* Whether the two pointers of an operator may stand for one object: `own` for its copy, and `other` for the host's. */
typedef enum meeting {
  MEETING_NONE,
  MEETING_ON_A_CPU,    /* only there may an argument point to the host's object */
  MEETING_IN_AN_IMAGE, /* the host's object lies in the kernel's image or the program's, so a guard can tell */
  MEETING_ANYWHERE     /* it is a variable, which any library may define */
} meeting;

meeting meeting_of(const named_objects *all, int op, const ctype *own_type, provenance own, compared_pointer other);

/* What a refusal says of the other pointer. */
const char *describe_meeting(job *j, const expr *own);

/* Refuses `pointer`, which lets the host write `s`, if a device has only the initial value of that. */
void check_host_cannot_change(job *j, const expr *pointer, const symbol *s);

#endif
