/* A C preprocessor for embedded headers.
 *
 * It must read them as the host's compiler did, but sees neither the command line nor the system's headers. So a macro
 * is defined, undefined or unknown. CX_INCLUDE captures the state of some, after the header was included.
 *
 * A condition on an unknown macro raises a doubt. All its branches are then read, and the doubt spreads to their text,
 * to the macros that they change, and to whatever uses those. Only a kernel that needs such text is refused. */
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
  bool is_final;             /* it names a macro, but was met inside that macro's expansion */
  const header_doubt *doubt; /* or NULL. A doubtful word is not expanded */
  struct macro *ends;        /* if set, this is no token but the end of that macro's expansion */
} word;

/* All zero is empty. */
typedef struct word_list {
  word *first, *last;
} word_list;

/* Not empty. */
typedef struct source_line {
  struct source_line *next;
  word *words;
  struct source_line *branch; /* of a conditional: its next #elif, #else or #endif */
} source_line;

typedef struct macro {
  const word *name;
  bool is_defined;
  bool takes_arguments, is_variadic;
  const word *params, *body;
  size_t param_count;
  const struct macro *earlier; /* among the definitions of its name */
  const header_doubt *doubt;   /* NULL if its name surely has this state */
  const word *unseen;          /* the last of the reader's `unseen` when it was set */
  bool is_guard, is_expanding;

  /* If it was captured. */
  const struct header_file *captured_for; /* the outermost header that was being read */
  bool may_join;                          /* the user listed it, and a parameter may be pasted into one of its words */
  bool *stands_alone;                     /* for each parameter of such a macro: it is a word of the body */
  bool was_consulted;                     /* something has depended on it */
  bool is_settled;                        /* the header has given it a default, so it is defined from then on */
} macro;

/* All that one spelling stands for. */
typedef struct identifier {
  macro *macro;                       /* NULL if unknown */
  macro *captured;                    /* the state that CX_INCLUDE saw, or NULL */
  const macro *definitions;           /* each #define that may have been obeyed, the last one first */
  const word *call;                   /* a place where a parenthesis follows it */
  size_t defines_ahead, undefs_ahead; /* in what is left of the open files */
  bool has_lasting_doubt;
} identifier;

typedef struct header_file {
  struct header_file *next;
  size_t number;
  const included_header *header;
  const char *path; /* as the assembler opened it */
  source_line *lines;
  size_t word_count;
  word origin;         /* the place of its CX_INCLUDE */
  const word *guard;   /* the name in the #define of its include guard, or NULL */
  word_list undecided; /* what conditions lacked while it was the outermost header; final if no value was needed */
  bool was_read, is_open, is_once;
} header_file;

typedef struct reader {
  job *job;
  token_map identifiers;
  header_file *files, *outermost;
  const source_block *blocks;
  bool has_met_all; /* `identifiers` has each name that is written in those blocks and their headers */
  size_t file_count;
  size_t expanded_count;          /* towards MAX_EXPANDED */
  word_list unseen;               /* the #include "..." of files that are not embedded */
  const header_doubt *doubt;      /* whether the host read the current line, or NULL */
  const identifier *defaulted;    /* the X of the #ifndef X that raised this doubt, or NULL */
  const header_doubt *unconfined; /* one that leaves it open where declarations end */
  bool has_packing_macro;         /* some #define may hold a `#pragma pack` */
  bool in_condition;
} reader;

/* The operand of a _Pragma that makes the packing PACK_UNKNOWN. */
#define UNKNOWN_PACK_TEXT "\"pack(?)\""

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

/* Counts towards MAX_EXPANDED, which bounds the time and the memory. */
void count_expanded(reader *r, const word *place, size_t tokens);

identifier *identifier_of(reader *r, token t);
const header_doubt *new_doubt(reader *r, const word *place, bool is_lasting, const char *cause);

/* Adds a word that stands for nothing, and passes its doubt on to the next. */
void append_doubt(reader *r, word_list *list, const word *place, const header_doubt *doubt);

/* `name` in the folder of `file`, unless it is absolute. */
char *path_beside(reader *r, const char *file, const char *name);

/* Each accepts NULL. */
bool word_is(const word *w, const char *text);
bool word_is_name(const word *w);
bool same_words(const word *a, const word *b);

/* The bracket that closes `opener`, or NULL. */
word *closer_of(const word *opener);

/* Adds a copy, and returns it. */
word *append_word(reader *r, word_list *list, const word *w);

/* Adds copies, up to but not including `end`. */
void append_words(reader *r, word_list *list, const word *first, const word *end);

/* The tokens of `text`, which has no comments, all at `place`. */
word *words_of(reader *r, const char *text, const word *place);

/* ---- lines.c ---- */

/* Splits a file as it was on disk into its logical lines, and links the branches of its conditionals. */
void split_lines(reader *r, header_file *file);

/* The word after the `#`, or NULL if the line is no directive. */
word *directive_of(const source_line *line);
bool is_directive(const source_line *line, const char *names);

/* ---- macros.c ---- */

/* `name` is followed by what follows it in a #define. */
macro *define_macro(reader *r, const word *name);
macro *undefine_macro(reader *r, const word *name);

/* From 0, or -1 if `w` is no parameter. */
long parameter_number(const macro *m, const word *w);

/* A string literal with their spelling. */
word *stringize(reader *r, const word *words, const word *place);

/* Takes the words. */
word *expand_macros(reader *r, word *words);

/* ---- captures.c ---- */

/* Before the first header. */
void define_builtin_macros(reader *r);

/* What the CX_INCLUDE of `file` saw. For a file that another includes, it only adds to what is known. */
void capture_macros(reader *r, const header_file *file, bool is_nested);

/* At an #include of <iso646.h>. */
void define_operator_words(reader *r, const word *place);

/* ---- operators.c ---- */

/* `head` is the macro as it was listed. */
void restore_operators(reader *r, const word *head, word *value);

/* Sets `may_join` and `stands_alone`, and doubts a macro that has surely used # or ##. */
void survey_listed_macro(reader *r, macro *m);

/* For a use, with an argument or NULL for each parameter. NULL, unless the host's compiler may have pasted one. */
const header_doubt *doubt_if_joined(reader *r, const macro *m, const word *const *arguments);

/* ---- states.c ---- */

/* Both are NULL if it is unknown. */
typedef struct macro_state {
  macro *certain;
  const header_doubt *doubt;
} macro_state;

/* The state of a macro on which the text depends. */
macro_state consult_macro(reader *r, const word *name);

/* When a file is opened. Each of its lines must then go to change_macro or pass_line. */
void count_changes_ahead(reader *r, const header_file *file);

/* Obeys a #define or #undef. */
void change_macro(reader *r, const source_line *line, bool is_guard);

/* For a line that the host's compiler surely skipped. */
void pass_line(reader *r, const source_line *line);

/* ---- condition.c ---- */

/* Of an #if, #ifdef, #ifndef or #elif: whether it may hold. Sets `*doubt` to NULL if that is certain. */
bool condition_may_hold(reader *r, const word *directive, const header_doubt **doubt);

/* ---- directives.c ---- */

/* The C of `file` and of those that it includes; nothing if another has included it. */
word *preprocess_file(reader *r, header_file *file);

#endif
