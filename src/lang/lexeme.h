/* Preprocessed C as the parser reads it: an array of tokens that know their place, their keyword and their bracket. */
#ifndef CEXEC_LANG_LEXEME_H
#define CEXEC_LANG_LEXEME_H

#include "base/lexer.h"
#include "base/text.h"
#include "lang/job.h"

/* An operator's id is its characters, so one of a single character is that character. */
#define OPERATOR(first, second) ((first) | (second) << 8)
#define ASSIGNING(op) ((op) << 8 | '=' | ASSIGNS)

enum {
  ASSIGNS = 1 << 24, /* in the ids of `+=` and its kin */
  OP_ARROW = OPERATOR('-', '>'),
  OP_INCREMENT = OPERATOR('+', '+'),
  OP_DECREMENT = OPERATOR('-', '-'),
  OP_SHIFT_LEFT = OPERATOR('<', '<'),
  OP_SHIFT_RIGHT = OPERATOR('>', '>'),
  OP_AT_MOST = OPERATOR('<', '='),
  OP_AT_LEAST = OPERATOR('>', '='),
  OP_EQUAL = OPERATOR('=', '='),
  OP_UNEQUAL = OPERATOR('!', '='),
  OP_AND = OPERATOR('&', '&'),
  OP_OR = OPERATOR('|', '|'),
  OP_ELLIPSIS = OPERATOR('.', '.')
};

/* In the order of the ranges that the functions below test. */
enum {
  ID_END = 0,
  ID_NAME = 128,
  ID_NUMBER,
  ID_STRING,
  ID_CHARACTER,
  /* type specifiers */
  KW_VOID,
  KW_BOOL,
  KW_CHAR,
  KW_SHORT,
  KW_INT,
  KW_LONG,
  KW_INT128,
  KW_FLOAT,
  KW_DOUBLE,
  KW_SIGNED,
  KW_UNSIGNED,
  KW_COMPLEX,
  KW_STRUCT,
  KW_UNION,
  KW_ENUM,
  KW_TYPEOF,
  KW_AUTO_TYPE,
  /* the rest of what can start a declaration */
  KW_CONST,
  KW_VOLATILE,
  KW_ATOMIC,
  KW_IGNORED, /* such as restrict and register, which change no result */
  KW_TYPEDEF,
  KW_EXTERN,
  KW_STATIC,
  KW_THREAD_LOCAL,
  KW_INLINE,
  KW_ALIGNAS,
  KW_ATTRIBUTE,
  /* all others */
  KW_STATIC_ASSERT,
  KW_ASM,
  KW_LABEL,
  KW_SIZEOF,
  KW_ALIGNOF,
  KW_GENERIC,
  KW_REAL,
  KW_IMAG,
  KW_IF,
  KW_ELSE,
  KW_FOR,
  KW_WHILE,
  KW_DO,
  KW_SWITCH,
  KW_CASE,
  KW_DEFAULT,
  KW_BREAK,
  KW_CONTINUE,
  KW_GOTO,
  KW_RETURN
};

static inline bool is_type_keyword(int id) { return id >= KW_VOID && id <= KW_AUTO_TYPE; }
static inline bool is_specifier_keyword(int id) { return id >= KW_VOID && id <= KW_ATTRIBUTE; }
static inline bool is_tag_keyword(int id) { return id >= KW_STRUCT && id <= KW_ENUM; }

typedef struct lexeme {
  token t; /* a string's prefix is part of it */
  const char *file;
  int line;
  int id;
  uint32_t span; /* from an opening bracket to the one that closes it; otherwise 0 */
  uint8_t pack;  /* the `#pragma pack` in force, or 0 */
  bool after_space;
  bool is_exclusive; /* it follows `#pragma omp atomic` or `critical` */
} lexeme;

/* The next lexeme, or the one after the group that `at` opens. It never passes the end. */
static inline const lexeme *lexeme_skip(const lexeme *at) { return at->id == ID_END ? at : at + at->span + 1; }

static inline bool opens_c23_attributes(const lexeme *at) { return at->id == '[' && at[1].id == '['; }

/* The brace of an enum's `: unsigned char {`, which C23 and Clang allow; or `at` if that is not there. */
static inline const lexeme *body_after_enum_type(const lexeme *at) {
  if (at->id != ':') return at;
  const lexeme *end = at + 1;
  while (end->id == ID_NAME || (is_type_keyword(end->id) && !is_tag_keyword(end->id))) ++end;
  return end->id == '{' ? end : at;
}

/* An attribute's name may also be written as __name__. */
static inline token without_underscores(token name) {
  if (name.length > 4 && token_starts_with(name, "__")) return (token){name.kind, name.text + 2, name.length - 4};
  return name;
}

/* Most builtins are the C library's functions under another name. */
static inline token without_builtin(token name) {
  const size_t prefix = token_starts_with(name, "__builtin_") ? sizeof "__builtin_" - 1 : 0;
  return (token){name.kind, name.text + prefix, name.length - prefix};
}

bool is_keyword(token name);

/* The words of <iso646.h>, up to one that is NULL. */
typedef struct operator_word {
  const char *word, *symbol;
} operator_word;

extern const operator_word operator_words[];

/* Of the operator that such a word stands for; ID_NAME for any other name. */
int id_of_operator_word(token name);

/* The text from `first` up to `end`, on one line and cut short, for a message. */
const char *lexemes_spell(job *j, const lexeme *first, const lexeme *end);

/* What a lexeme's `pack` may be besides a number of bytes. The second lasts only while a header is being read. */
enum { PACK_UNKNOWN = 255, PACK_INHERITED = 254 };

/* Set `job` and `list`, and zero the rest. The caller frees the list, also if the job fails. */
typedef struct lexeme_builder {
  job *job;
  text_buffer *list; /* of lexemes */
  uint8_t pack;
  bool is_exclusive;              /* for the next lexeme */
  size_t attributes_at;           /* the second bracket of a `[[` that is still open, or 0 */
  struct saved_pack *saved_packs; /* by `#pragma pack(push)` */
} lexeme_builder;

static inline size_t lexeme_count(const lexeme_builder *b) { return b->list->size / sizeof(lexeme); }

/* `text` is what follows `#pragma`, and must last as long as the job. */
void obey_pragma(lexeme_builder *b, const char *text, const char *file, int line);

/* Adds one token. A `_Pragma` takes effect when its last token arrives, and is not kept. Nor is a C23 attribute
 * that changes no result. */
void lexemes_add(lexeme_builder *b, token t, const char *file, int line, bool after_space);

/* Adds text with no comments. It may have line markers and `#pragma` lines, as a compiler's `-E` writes them. */
void lexemes_add_text(lexeme_builder *b, const char *text, const char *file, int line);

/* Adds ID_END and pairs the brackets. The result stays in the list. */
const lexeme *lexemes_finish(lexeme_builder *b);

#endif
