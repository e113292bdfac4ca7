/* The most that the front end takes. Below these its time is linear. docs/limits.md repeats them. */
#ifndef CEXEC_LANG_LIMITS_H
#define CEXEC_LANG_LIMITS_H

#include <stddef.h>

enum {
  MAX_NESTING = 256,      /* of brackets, statements, types, macros, and declarations that need one another */
  MAX_TREE_DEPTH = 1024,  /* of the parsed tree, in which one level of the text may take several */
  MAX_TOKENS = 1 << 24,   /* in one source file, after preprocessing */
  MAX_EXPANDED = 1 << 22, /* tokens that the macros of CX_INCLUDE make or pass on, and that are included again */
  MAX_HEADERS = 1024,     /* CX_INCLUDE in one source file */
  MAX_MACRO_PARAMS = 256,
  MAX_OVERLOADS = 256,         /* of one name */
  MAX_MEMBERS = 4096,          /* of one struct or union */
  MAX_TYPE_PARTS = 1 << 16,    /* parameters in one type, with those of the function types inside it */
  MAX_POINTER_CALLS = 1 << 18, /* calls through pointers, times the functions whose address is taken */
  MAX_VECTOR_BYTES = 256,
  MAX_LOCAL_BYTES = 1 << 19,  /* in one local variable; a GPU thread has no more */
  MAX_INITIALISED = 1 << 22,  /* elements with an initialiser, in all that one kernel reaches */
  MAX_STATIC_BYTES = 1 << 26, /* in the constant tables that one kernel reaches */
  MAX_GLOBAL_BYTES = 1 << 16  /* in the host's variables that one kernel reads */
};

enum {
  MAX_LANES = 1024,                  /* in the team of one iteration */
  MAX_EXCHANGED_BETWEEN_LANES = 256, /* bytes of an accumulator that a team folds into */
  MIN_WARP_LANES = 32                /* so many run in step */
};

/* Of any type. Its bits can be counted without overflow. */
#define MAX_OBJECT_BYTES ((size_t)1 << 56)

/* Larger accumulators are copied in loops, and seldom. IS_LARGE in backend/gpu/device/passes.hpp agrees. */
enum { MAX_SMALL_ACCUMULATOR_BYTES = 640 };

#endif
