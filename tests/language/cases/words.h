#ifndef CEXEC_TESTS_LANGUAGE_WORDS_H
#define CEXEC_TESTS_LANGUAGE_WORDS_H

/* The file that includes this one includes <iso646.h>. */
static inline int is_outside(int x) { return not(x > 0 and x < 4) + compl(x); }

#endif
