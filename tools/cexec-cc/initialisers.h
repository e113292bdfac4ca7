/* Reads the initialisers of cexec/detail/ as text. The compiler has not checked them yet, so anything may be missing.
 */
#ifndef CEXEC_CC_INITIALISERS_H
#define CEXEC_CC_INITIALISERS_H

#include "lang/source.h"

/* Outside its brackets, where the names that cexec's macros make are only ever declared. */
bool declares_name_starting_with(const declaration *d, const char *prefix);

/* The brace of `name = {` or `name[] = {`, or NULL. */
const lexeme *initialiser_after(const lexeme *name);

/* The start of an element of the list that `brace` opens, or the closing brace if there are fewer. */
const lexeme *element(const lexeme *brace, int number);

/* The inside of a string literal, with those escapes undone that a preprocessor writes. */
char *unescaped(job *j, const char *text);

/* The value of the string literals from `l` on, or NULL if there is none. */
char *string_at(job *j, const lexeme *l);

/* The same for what `#` has made a string of. */
const char *stringised(job *j, const lexeme *l);

#endif
