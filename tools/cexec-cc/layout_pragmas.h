/* `#pragma scalar_storage_order` and `#pragma ms_struct`, which give layouts that the front end does not have. */
#ifndef CEXEC_CC_LAYOUT_PRAGMAS_H
#define CEXEC_CC_LAYOUT_PRAGMAS_H

#include "lang/source.h"

/* A part of the text in which one is in force. */
typedef struct stretch {
  struct stretch *next;
  const char *begin, *end;
} stretch;

/* Each compiler obeys only one of the two. */
typedef struct layout_pragmas {
  const char *text;
  bool is_clang;
  stretch *stretches; /* in the order of the text */
} layout_pragmas;

/* Blanks them, since the front end would refuse the whole file. */
layout_pragmas take_out_layout_pragmas(job *j, char *text, bool is_clang);

/* What the kernels must read in place of that text, which `read` holds; NULL if the pragmas change no type. Each type
 * that they change gets the attribute of the same name, so only the kernels that reach it are refused. If the type is
 * part of a kernel itself, the result is just the pragma. */
const char *with_layouts_marked(job *j, const layout_pragmas *pragmas, const source *read);

#endif
