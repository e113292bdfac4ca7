/* What is known of an integer or a pointer, at every time and in every iteration. */
#ifndef CEXEC_LANG_EFFECTS_FACT_H
#define CEXEC_LANG_EFFECTS_FACT_H

#include "lang/tree.h"

typedef enum form_kind { FORM_NONE_YET, FORM_LINEAR, FORM_UNKNOWN } form_kind;

/* A number from `scale * i + low` to `scale * i + high`, modulo 2^64, where i is the kernel's only index. */
typedef struct form {
  form_kind kind;
  int64_t scale, low, high;
} form;

/* All zero is a value that has not been seen yet, or a pointer to memory that no other kernel can change. */
typedef struct fact {
  form number;         /* of a pointer, in bytes from where its parameter points */
  uint64_t params;     /* bit k: it may point into the allocation of parameter k */
  bool may_be_any;     /* pointer */
  const symbol *fixed; /* a variable that it may point into, and that no kernel may write */
} fact;

static inline form form_between(int64_t low, int64_t high) { return (form){FORM_LINEAR, 0, low, high}; }
static inline fact any_value(void) { return (fact){{.kind = FORM_UNKNOWN}, .may_be_any = true}; }

form form_sum(form a, form b);
form form_product(form a, form b);

/* Holds wherever either does. */
form form_union(form a, form b);
fact fact_union(fact a, fact b);

bool facts_equal(fact a, fact b);

#endif
