/* A parser for the part of C whose accesses to memory are plain to see.
 *
 * C reaches memory only by naming an object, by `*`, `[]` and `->`, and by calling a function. The scanner accepts
 * each of these only in the forms that it knows, and raises a doubt at all else. So a trick that nobody thought of
 * costs a barrier, never a wrong result. */
#ifndef CEXEC_SEGMENT_SCANNER_SCANNER_H
#define CEXEC_SEGMENT_SCANNER_SCANNER_H

#include "base/arena.h"
#include "base/lexer.h"
#include "segment/scanner/accesses.h"

/* What a name or an expression stands for. */
typedef enum meaning {
  MEANS_UNKNOWN,
  MEANS_TYPE,
  MEANS_VALUE,   /* can be neither assigned, followed nor called */
  MEANS_ZERO,    /* the value 0 */
  MEANS_INDEX,   /* the value of the kernel's only index */
  MEANS_PRIVATE, /* an object that no other iteration writes: a local or a constant */
  MEANS_POINTER, /* a pointer parameter */
  MEANS_ADDRESS, /* points somewhere into the array of a pointer parameter */
  MEANS_ELEMENT, /* an object in that array */
  MEANS_PURE,    /* a function that touches only private objects */
  MEANS_ATOMIC   /* one of the functions behind cx_atomic_add, _min and _max */
} meaning;

typedef struct operand {
  meaning means;
  unsigned rank;  /* a private object: how many subscripts stay inside it */
  uint32_t param; /* a pointer, address or element: the parameter's bit */
  token name;     /* what a doubt about it should name */
} operand;

typedef struct symbol {
  const struct symbol *older;
  operand is;
} symbol;

typedef struct scanner {
  token next;          /* TOKEN_END once there is a doubt, which ends every loop */
  const char *cursor;  /* just after `next` */
  const symbol *names; /* those in scope, innermost first; restoring it closes a scope */
  arena memory;
  int depth;
  accesses found;
  const char *doubted; /* the token that raised found.doubt */
} scanner;

/* ---- scanner.c: tokens and names ---- */

void scan_start(scanner *s, const char *text);
token scan_take(scanner *s);
token scan_take_name(scanner *s);
bool scan_at(const scanner *s, const char *text);
bool scan_accept(scanner *s, const char *text);
void scan_expect(scanner *s, const char *text);

/* Takes `closer` and returns false, or returns whether there is more text before it. */
bool scan_before(scanner *s, const char *closer);

/* Only the first doubt is kept. */
void scan_doubt(scanner *s, doubt why, token where);

/* Every cycle of calls passes through these, which bound the stack. */
void scan_descend(scanner *s);
void scan_ascend(scanner *s);

void scan_declare(scanner *s, operand named);
operand scan_look_up(const scanner *s, token name);

/* ---- words.c ---- */

/* What a name of the C library or the compiler means. */
meaning standard_meaning(token name);

/* ---- expression.c ---- */

operand scan_expression(scanner *s);

/* An expression with no comma, whose value may go anywhere. */
void scan_value(scanner *s);
void scan_initializer(scanner *s);

/* ---- declaration.c ---- */

bool scan_at_declaration(const scanner *s);
void scan_type_name(scanner *s);
void scan_local_declaration(scanner *s);

/* Declares the types, constants and pure functions of a CX_SHARED. Its other names stay unknown. */
void scan_shared(scanner *s, const char *text);

/* ---- statement.c ---- */

/* A declaration or a statement. */
void scan_block_item(scanner *s);

/* What follows a `{`. */
void scan_block(scanner *s);

#endif
