/* Where a kernel's loads and stores go: the one source of every proof about memory.
 *
 * The front end describes each address once, as a formula in the kernel's indices and arguments. At connect the
 * arguments are numbers, and the formulas are evaluated over a box of indices. That gives each address as an affine
 * form in the indices, with a spread for whatever else it depends on. */
#ifndef CEXEC_LANG_ACCESS_H
#define CEXEC_LANG_ACCESS_H

#include "base/system.h"

#include <cexec/detail/descriptor.h>

/* ---- Formulas ---- */

/* A term stands for the set of values that an integer can have in one iteration, modulo 2^64. Its operands come before
 * it in the kernel's list. */
typedef uint32_t term_id;

typedef enum term_kind {
  TERM_ANY,
  TERM_NONE, /* the empty set: this point is not reached */
  TERM_CONSTANT,
  TERM_INDEX,    /* of dimension `value` */
  TERM_ARGUMENT, /* the integer of `bits` at the offset `value` in the argument struct */
  TERM_POINTER,  /* only inside the front end: a pointer argument, and an object of the kernel's own */
  TERM_OBJECT,

  /* With the operands a and b. */
  TERM_SUM,
  TERM_PRODUCT,
  TERM_QUOTIENT,
  TERM_REMAINDER,
  TERM_SHIFT_RIGHT,
  TERM_AND,
  TERM_WRAP, /* a, converted to a type of `bits` */
  TERM_LESS,
  TERM_EQUAL,
  TERM_WHEN,    /* b, unless a is certainly 0 */
  TERM_EITHER,  /* a or b */
  TERM_BETWEEN, /* a loop's counter: from a to b, both included. Beyond plus or minus `value`, it may wrap round */
  TERM_ELEMENT  /* a + b, where b is a subscript in bytes of an array inside an element, and so at most `value` */
} term_kind;

typedef struct term {
  uint8_t kind, bits;
  bool is_unsigned;
  term_id a, b;
  int64_t value;
} term;

/* A load or a store, through a pointer that the kernel is given. */
typedef struct kernel_access {
  int param;         /* which holds the pointer, perhaps as a member */
  size_t pointer_at; /* in the argument struct */
  term_id offset;    /* in bytes from there */
  int64_t size;
  bool writes, is_atomic;
  const char *pointer_name; /* "u" or "level.u" */
  const char *text;         /* "u[y][x + 1]" */
  int site;                 /* only in movable code; see lang/lang.h */
  size_t struct_alignment;  /* the strictest of the structs that it lies in, or 1 */
  bool is_exact;            /* whether it is made depends on nothing but the conditions in `offset` */
} kernel_access;

/* What makes one or more of the accesses: a load or a store in the text, reached in one way. */
typedef struct access_site {
  bool can_move; /* to a private copy; not if it is volatile, in a primitive such as memcpy, or may go to a local */
  bool reads;
  bool always_writes; /* all its bits, in every iteration */
} access_site;

typedef struct kernel_accesses {
  const kernel_access *list;
  size_t count;
  const term *terms;
  size_t term_count;
} kernel_accesses;

static inline bool is_first_through_its_pointer(const kernel_access *list, size_t n) {
  size_t first = 0;
  while (list[first].pointer_at != list[n].pointer_at) ++first;
  return first == n;
}

/* ---- Their values ---- */

enum { DIMENSIONS = 3, MAX_SPREADS = 3 };

typedef struct index_box {
  int64_t begin[DIMENSIONS], end[DIMENSIONS];
} index_box;

/* The numbers 0, step, 2 step and so on up to `last` times step. All zero is just 0. */
typedef struct spread {
  int64_t step, last;
} spread;

typedef enum affine_kind { AFFINE_ANY, AFFINE_NONE, AFFINE_KNOWN } affine_kind;

/* `base`, plus each index times its scale, plus a number from each spread. An index that has only one value in the box
 * is counted in `base`. */
typedef struct affine {
  affine_kind kind;
  int64_t base, scale[DIMENSIONS];
  spread spreads[MAX_SPREADS];
} affine;

/* Fills `values`, which has room for every term. `box` is not empty. */
void evaluate_terms(const kernel_accesses *accesses, const void *args, const index_box *box, affine *values);

/* If set, that shows it each aligned word of the arguments from which it reads a number. No proof may read one in any
 * other way, or a kept plan could rely on a number that changes. */
extern THREAD_LOCAL void (*argument_watcher)(uint32_t word);

/* Whether every iteration of the box that `values` are for makes the access. */
bool is_certain(const kernel_accesses *accesses, const kernel_access *access, const affine *values);

/* The least and the greatest value in the box. False if they are not known, or do not fit. */
bool affine_bounds(const affine *l, const index_box *box, int64_t *least, int64_t *greatest);

/* The same, within one iteration and without the indices' share. */
static inline bool affine_offsets(const affine *l, int64_t *least, int64_t *greatest) {
  return affine_bounds(l, &(index_box){.end = {1, 1, 1}}, least, greatest);
}

static inline bool are_parallel(const affine *a, const affine *b) {
  return a->scale[0] == b->scale[0] && a->scale[1] == b->scale[1] && a->scale[2] == b->scale[2];
}

#endif
