/* All the text that the kernels of one file see, split into its declarations and indexed by the names they declare.
 *
 * Nothing is parsed here. Each kernel later parses just the declarations that it reaches, so the rest of a header may
 * be anything that the host's compiler takes. A source never changes once it is read, so threads share it freely. */
#ifndef CEXEC_LANG_SOURCE_H
#define CEXEC_LANG_SOURCE_H

#include "base/kernel.h"
#include "lang/lexeme.h"
#include "lang/token_map.h"

/* Where text came from, which decides what a kernel may do with a variable that it declares. */
typedef enum origin {
  ORIGIN_SHARED,   /* CX_SHARED, or a kernel's body */
  ORIGIN_HEADER,   /* CX_INCLUDE */
  ORIGIN_COMPILER, /* the whole file, as cexec-cc embeds it */
  ORIGIN_LIBRARY   /* lang/library/ */
} origin;

/* No compiler has checked such text as a whole. */
static inline bool is_of_block(origin from) { return from == ORIGIN_SHARED || from == ORIGIN_HEADER; }

/* Why it is not certain how the host's compiler read some of a header. */
typedef struct header_doubt {
  const char *file;
  int line;
  const char *cause;
  bool is_lasting; /* it would stay if CX_INCLUDE listed the macros that the header tests */
} header_doubt;

typedef struct reader preprocessor;

/* One declaration at file scope. */
typedef struct declaration {
  struct declaration *next;
  const lexeme *first, *end;
  size_t number; /* from 0, in the order of the text */
  origin from;
  const included_header *header;   /* the CX_INCLUDE that it came with, or NULL */
  const header_doubt *doubt;       /* NULL, or why a kernel that needs it is refused */
  const struct declaration *rival; /* a later one that defines `contested` with other text, or NULL */
  const lexeme *contested;
  const struct declaration *repeated; /* an earlier one with the same text, as in a header that is read twice */
} declaration;

/* One declaration of one name. */
typedef struct mention {
  struct mention *next; /* in the order of the text */
  const declaration *by;
} mention;

typedef struct declared_name {
  mention *ordinary, *last_ordinary;
  declaration *definition; /* the first with a body, a value or members */
  declaration *tag;        /* the one that has its members or enumerators */
  mention *tag_attributes; /* those before it that put attributes on the tag, the last first */
  bool is_typedef;
  bool is_own; /* it is more than an external function whose body is elsewhere, as the C library's are */
} declared_name;

typedef struct source {
  attachment attachment; /* destroys it */
  arena memory;
  text_buffer lexemes;
  token_map names; /* of declared_name */
  declaration *first;
  size_t declaration_count;
  const preprocessor *headers;
  bool has_doubts;
  bool is_whole_file; /* from cexec-cc */
  cx_error refusal;   /* its code is CX_OK unless the text could not be read */
} source;

/* Reads the file's preprocessed text if it has one, and then its blocks. NULL if there is no memory. */
source *source_read(const source_file *file, origin of_preprocessed);

/* The same, but the file keeps the result, so it is read once. */
const source *source_of(source_file *file, origin of_preprocessed);

/* That of lang/library/. */
const source *source_of_library(void);

/* Writes the declarations whose numbers are set in `wanted`, as preprocessed text that source_read takes. */
void source_write(const source *s, const bool *wanted, text_buffer *out);

#endif
