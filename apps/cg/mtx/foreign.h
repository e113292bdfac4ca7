/* Recognises the other formats that matrices are published in, so that a refusal can name them. */
#ifndef APPS_CG_MTX_FOREIGN_H
#define APPS_CG_MTX_FOREIGN_H

#include <stddef.h>

/** What to tell the user about a file that starts with these bytes, or NULL if its format is not known. */
const char *describe_foreign_format(const unsigned char *start, size_t length);

#endif
