/* A C preprocessor for embedded headers.
 *
 * It must read them as the host's compiler did, but sees neither the command line nor the system's headers. So a macro
 * is defined, undefined or unknown. CX_INCLUDE captures the state of some, after the header was included. Whatever
 * depends on an unknown one is refused. */
#ifndef CEXEC_LANG_PREPROCESS_READER_H
#define CEXEC_LANG_PREPROCESS_READER_H

#include "lang/preprocess/preprocess.h"
#include "lang/token_map.h"

/* A token in a list. */
typedef struct word {
  struct word *next;
  token t;
  const char *file;
  int line;
  bool after_space;
  const struct hidden_macro *hidden; /* those whose expansion it came from */
} word;

/* All zero is empty. */
typedef struct word_list {
  word *first, *last;
} word_list;

/* Not empty. */
typedef struct source_line {
  struct source_line *next;
  word *words;
} source_line;

typedef struct macro {
  const word *name;
  bool is_defined;
  bool takes_arguments, is_variadic;
  const word *params, *body;
  size_t param_count;
  bool was_consulted; /* something has depended on it */
  bool is_settled;    /* captured, and the header has given it a default, so it had that state from then on */
  const word *unseen; /* the reader's `unseen` when it was set */
  bool is_guard;
} macro;

/* All that one spelling stands for. */
typedef struct identifier {
  token t;
  macro *macro;    /* NULL if unknown */
  macro *captured; /* the state that CX_INCLUDE saw, or NULL */
} identifier;

typedef struct header_file {
  struct header_file *next;
  const included_header *header;
  const char *path; /* as the assembler opened it */
  source_line *lines;
  word origin;       /* the place of its CX_INCLUDE */
  const word *guard; /* the name in the #define of its include guard, or NULL */
  bool was_read, is_open, is_once;
} header_file;

typedef struct reader {
  job *job;
  token_map identifiers;
  header_file *files;
  const word *unseen; /* the last #include "..." of a file that is not embedded */
  bool in_condition;
} reader;

/* ---- reader.c ---- */

/* Cleared, and never NULL. */
#define reader_alloc(r, bytes) job_alloc((r)->job, bytes)
#define reader_print(r, ...) job_print((r)->job, __VA_ARGS__)
_Noreturn void reader_refuse(reader *r, const word *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For "%.*s". */
#define SPELLING(w) (int)(w)->t.length, (w)->t.text

/* Every cycle of calls passes through these, which bound the stack. */
void reader_descend(reader *r, const word *place);
void reader_ascend(reader *r);

identifier *identifier_of(reader *r, token t);

/* `name` in the folder of `file`, unless it is absolute. */
char *path_beside(reader *r, const char *file, const char *name);

/* Each accepts NULL. */
bool word_is(const word *w, const char *text);
bool word_is_name(const word *w);

/* The bracket that closes `opener`, or NULL. */
word *closer_of(const word *opener);

/* Adds a copy, and returns it. */
word *append_word(reader *r, word_list *list, const word *w);

/* Adds copies, up to but not including `end`. */
void append_words(reader *r, word_list *list, const word *first, const word *end);

/* The tokens of `text`, which has no comments, all at `place`. */
word *words_of(reader *r, const char *text, const word *place);

/* ---- lines.c ---- */

/* Splits a file as it was on disk into its logical lines. */
source_line *split_lines(reader *r, const char *text, const char *file);

/* The word after the `#`, or NULL if the line is no directive. */
word *directive_of(const source_line *line);
bool is_directive(const source_line *line, const char *names);

/* ---- macros.c ---- */

/* `name` is followed by what follows it in a #define. */
macro *define_macro(reader *r, const word *name);
macro *undefine_macro(reader *r, const word *name);

/* The state of a macro on which the text depends, or NULL if it is unknown. */
const macro *consult_macro(reader *r, const word *name);

/* Takes the words. */
word *expand_macros(reader *r, word *words);

/* ---- captures.c ---- */

/* Before the first header. */
void define_builtin_macros(reader *r);

/* What the CX_INCLUDE of `file` saw. For a file that another includes, it only adds to what is known. */
void capture_macros(reader *r, const header_file *file, bool is_nested);

/* If the conditional at `line` only gives captured macros their captured state, returns its #endif, else NULL. */
const source_line *skip_defaults(reader *r, const source_line *line);

/* Refuses a #define or #undef, also a skipped one, that hides the state which earlier lines depended on. */
void check_capture_holds(reader *r, const source_line *line);

/* ---- condition.c ---- */

/* Of an #if, #ifdef, #ifndef or #elif. */
bool condition_holds(reader *r, const word *directive);

/* ---- directives.c ---- */

/* The C of `file` and of those that it includes; nothing if another has included it. */
word *preprocess_file(reader *r, header_file *file);

#endif
