#include "lang/lexeme.h"

#include "lang/limits.h"

#include <stdlib.h>
#include <string.h>

/* ---- Ids ---- */

enum { ID_EXTENSION = -1 };

typedef struct keyword {
  const char *text;
  int id;
} keyword;

/* Sorted. `asm` and `typeof` are names in ISO C, so they count only before a parenthesis; see lexemes_finish.
 * A header that is shared with CUDA has three of its words, which the host defines away. */
static const keyword keywords[] = {{"_Alignas", KW_ALIGNAS},
                                   {"_Alignof", KW_ALIGNOF},
                                   {"_Atomic", KW_ATOMIC},
                                   {"_Bool", KW_BOOL},
                                   {"_Complex", KW_COMPLEX},
                                   {"_Generic", KW_GENERIC},
                                   {"_Noreturn", KW_IGNORED},
                                   {"_Static_assert", KW_STATIC_ASSERT},
                                   {"_Thread_local", KW_THREAD_LOCAL},
                                   {"__alignof", KW_ALIGNOF},
                                   {"__alignof__", KW_ALIGNOF},
                                   {"__asm", KW_ASM},
                                   {"__asm__", KW_ASM},
                                   {"__attribute", KW_ATTRIBUTE},
                                   {"__attribute__", KW_ATTRIBUTE},
                                   {"__auto_type", KW_AUTO_TYPE},
                                   {"__complex__", KW_COMPLEX},
                                   {"__const", KW_CONST},
                                   {"__const__", KW_CONST},
                                   {"__device__", KW_IGNORED},
                                   {"__extension__", ID_EXTENSION},
                                   {"__forceinline__", KW_IGNORED},
                                   {"__host__", KW_IGNORED},
                                   {"__imag", KW_IMAG},
                                   {"__imag__", KW_IMAG},
                                   {"__inline", KW_INLINE},
                                   {"__inline__", KW_INLINE},
                                   {"__int128", KW_INT128},
                                   {"__label__", KW_LABEL},
                                   {"__real", KW_REAL},
                                   {"__real__", KW_REAL},
                                   {"__restrict", KW_IGNORED},
                                   {"__restrict__", KW_IGNORED},
                                   {"__signed", KW_SIGNED},
                                   {"__signed__", KW_SIGNED},
                                   {"__thread", KW_THREAD_LOCAL},
                                   {"__typeof", KW_TYPEOF},
                                   {"__typeof__", KW_TYPEOF},
                                   {"__volatile", KW_VOLATILE},
                                   {"__volatile__", KW_VOLATILE},
                                   {"auto", KW_IGNORED},
                                   {"break", KW_BREAK},
                                   {"case", KW_CASE},
                                   {"char", KW_CHAR},
                                   {"const", KW_CONST},
                                   {"continue", KW_CONTINUE},
                                   {"default", KW_DEFAULT},
                                   {"do", KW_DO},
                                   {"double", KW_DOUBLE},
                                   {"else", KW_ELSE},
                                   {"enum", KW_ENUM},
                                   {"extern", KW_EXTERN},
                                   {"float", KW_FLOAT},
                                   {"for", KW_FOR},
                                   {"goto", KW_GOTO},
                                   {"if", KW_IF},
                                   {"inline", KW_INLINE},
                                   {"int", KW_INT},
                                   {"long", KW_LONG},
                                   {"register", KW_IGNORED},
                                   {"restrict", KW_IGNORED},
                                   {"return", KW_RETURN},
                                   {"short", KW_SHORT},
                                   {"signed", KW_SIGNED},
                                   {"sizeof", KW_SIZEOF},
                                   {"static", KW_STATIC},
                                   {"struct", KW_STRUCT},
                                   {"switch", KW_SWITCH},
                                   {"typedef", KW_TYPEDEF},
                                   {"union", KW_UNION},
                                   {"unsigned", KW_UNSIGNED},
                                   {"void", KW_VOID},
                                   {"volatile", KW_VOLATILE},
                                   {"while", KW_WHILE}};

static int compare_with_keyword(const void *wanted, const void *entry) {
  const token *t = wanted;
  const char *text = ((const keyword *)entry)->text;
  if (*t->text != *text) return (unsigned char)*t->text - *text;
  const int order = strncmp(t->text, text, t->length);
  return order ? order : -text[t->length];
}

static int operator_id(token t) {
  const int first = (unsigned char)t.text[0];
  if (t.length == 1) return first;
  const int pair = OPERATOR(first, t.text[1]);
  if (t.length == 3 && first != '.') return ASSIGNING(pair);
  switch (pair) {
  case OPERATOR('<', ':'): return '[';
  case OPERATOR(':', '>'): return ']';
  case OPERATOR('<', '%'): return '{';
  case OPERATOR('%', '>'): return '}';
  default: return t.text[1] == '=' && !strchr("<>=!", first) ? ASSIGNING(first) : pair;
  }
}

static int id_of(token t) {
  if (t.kind == TOKEN_NUMBER) return ID_NUMBER;
  if (t.kind == TOKEN_QUOTED) return t.text[strcspn(t.text, "\"'")] == '"' ? ID_STRING : ID_CHARACTER;
  if (t.kind == TOKEN_PUNCTUATION) return operator_id(t);
  const keyword *found =
      bsearch(&t, keywords, sizeof keywords / sizeof *keywords, sizeof *keywords, compare_with_keyword);
  return found ? found->id : ID_NAME;
}

bool is_keyword(token name) { return id_of(name) != ID_NAME; }

const operator_word operator_words[] = {{"and", "&&"},   {"and_eq", "&="}, {"bitand", "&"},  {"bitor", "|"},
                                        {"compl", "~"},  {"not", "!"},     {"not_eq", "!="}, {"or", "||"},
                                        {"or_eq", "|="}, {"xor", "^"},     {"xor_eq", "^="}, {NULL, NULL}};

int id_of_operator_word(token name) {
  for (const operator_word *w = operator_words; w->word; ++w)
    if (token_is(name, w->word)) return operator_id((token){TOKEN_PUNCTUATION, w->symbol, strlen(w->symbol)});
  return ID_NAME;
}

/* ---- The list ---- */

static lexeme *first_of(const lexeme_builder *b) { return (lexeme *)(void *)b->list->data; }

static void append(lexeme_builder *b, lexeme l) {
  if (lexeme_count(b) >= MAX_TOKENS)
    job_refuse(b->job, l.file, l.line, job_print(b->job, "the file has more than %d tokens", MAX_TOKENS));
  text_add_bytes(b->list, &l, sizeof l);
  if (b->list->failed) job_out_of_memory(b->job);
}

/* Whether the list ends in `_Pragma ( "..."`, which is then obeyed and removed. */
static bool took_pragma(lexeme_builder *b) {
  const lexeme *start = lexeme_count(b) >= 3 ? first_of(b) + lexeme_count(b) - 3 : NULL;
  if (!start || start[2].id != ID_STRING || start[1].id != '(' || !token_is(start->t, "_Pragma")) return false;
  b->is_exclusive = start->is_exclusive;
  obey_pragma(b, job_print(b->job, "%.*s", (int)start[2].t.length - 1, start[2].t.text + 1), start->file, start->line);
  b->list->size -= 3 * sizeof *start;
  return true;
}

/* Whether the list ends in `[[ ... ]`, with attributes that change no result. They are then removed. */
static bool took_c23_attributes(lexeme_builder *b) {
  static const char harmless[] =
      "deprecated fallthrough maybe_unused nodiscard noreturn _Noreturn reproducible "
      "unsequenced gnu clang always_inline cold const flatten hot noinline nonnull pure unused";
  if (!b->attributes_at || first_of(b)[lexeme_count(b) - 1].id != ']') return false;
  const lexeme *start = first_of(b) + b->attributes_at - 1, *last = first_of(b) + lexeme_count(b) - 1;
  b->attributes_at = 0;
  long depth = 0;
  for (const lexeme *l = start; l < last; ++l) {
    depth += (l->id == '(') - (l->id == ')');
    if (!depth && l->t.kind == TOKEN_NAME && !token_is_among(without_underscores(l->t), harmless)) return false;
  }
  b->is_exclusive |= start->is_exclusive;
  b->list->size = (size_t)(start - first_of(b)) * sizeof *start;
  return true;
}

void lexemes_add(lexeme_builder *b, token t, const char *file, int line, bool after_space) {
  const int id = id_of(t);
  if (id == ID_EXTENSION || (id == ')' && took_pragma(b)) || (id == ']' && took_c23_attributes(b))) return;
  if (id == '[' && lexeme_count(b) && first_of(b)[lexeme_count(b) - 1].id == '[') b->attributes_at = lexeme_count(b);
  append(b, (lexeme){.t = t,
                     .file = file,
                     .line = line,
                     .id = id,
                     .pack = b->pack,
                     .after_space = after_space,
                     .is_exclusive = b->is_exclusive});
  b->is_exclusive = false;
}

/* Reads `# 12 "file"`, `#line 12 "file"` or a pragma, from after the `#`. Returns the end of its line. */
static const char *read_directive(lexeme_builder *b, const char *text, const char **file, int *line) {
  const size_t length = strcspn(text, "\n");
  const char *cursor = job_print(b->job, "%.*s", (int)length, text);
  token t = next_token(&cursor);
  if (token_is(t, "pragma")) obey_pragma(b, cursor, *file, *line);
  if (token_is(t, "line")) t = next_token(&cursor);
  if (t.kind == TOKEN_NUMBER) {
    *line = (int)(strtoul(t.text, NULL, 10) % (1U << 30)) - 1;
    const token name = next_token(&cursor);
    if (name.kind == TOKEN_QUOTED && name.length > 1)
      *file = job_print(b->job, "%.*s", (int)name.length - 2, name.text + 1);
  }
  return text + length;
}

void lexemes_add_text(lexeme_builder *b, const char *text, const char *file, int line) {
  for (bool starts_line = true;; starts_line = false) {
    const char *before = text;
    const token t = next_token(&text);
    if (t.kind == TOKEN_END) return;
    for (const char *at = before; at < t.text; ++at) {
      line += *at == '\n';
      starts_line |= *at == '\n';
    }
    if (starts_line && token_is(t, "#")) text = read_directive(b, text, &file, &line);
    else lexemes_add(b, t, file, line, starts_line || t.text != before);
  }
}

static int closer_for(int id) { return id == '(' ? ')' : id == '[' ? ']' : id == '{' ? '}' : 0; }

static void find_gnu_keyword(lexeme *l) {
  if (l[1].id == '(' && token_is(l->t, "typeof")) l->id = KW_TYPEOF;
  if ((l[1].id == KW_VOLATILE || (l[1].id == '(' && l[2].id == ID_STRING)) && token_is(l->t, "asm")) l->id = KW_ASM;
}

const lexeme *lexemes_finish(lexeme_builder *b) {
  const size_t count = lexeme_count(b);
  const lexeme last = count ? first_of(b)[count - 1] : (lexeme){.file = ""};
  append(b, (lexeme){.t = {TOKEN_END, "", 0}, .file = last.file, .line = last.line});
  lexeme *all = first_of(b);
  /* Until it is closed, a bracket's span links it to the open one before it. Both count from 1. */
  uint32_t open = 0;
  for (uint32_t k = 0; k < count; ++k) {
    lexeme *l = &all[k];
    if (l->id == ID_NAME) find_gnu_keyword(l);
    if (closer_for(l->id)) {
      l->span = open;
      open = k + 1;
    } else if (l->id == ')' || l->id == ']' || l->id == '}') {
      lexeme *opener = open ? &all[open - 1] : NULL;
      if (!opener || closer_for(opener->id) != l->id) job_refuse(b->job, l->file, l->line, "this bracket closes none");
      open = opener->span;
      opener->span = (uint32_t)(l - opener);
    }
  }
  if (open) job_refuse(b->job, all[open - 1].file, all[open - 1].line, "this bracket is not closed");
  return all;
}

const char *lexemes_spell(job *j, const lexeme *first, const lexeme *end) {
  enum { MAX_SPELLING = 100 };
  char *text = job_alloc(j, MAX_SPELLING + sizeof " ...");
  size_t used = 0;
  for (const lexeme *l = first; l != end && l->id != ID_END; ++l) {
    if (used && l->after_space) text[used++] = ' ';
    const size_t part = l->t.length < MAX_SPELLING - used ? l->t.length : MAX_SPELLING - used;
    memcpy(text + used, l->t.text, part);
    used += part;
    if (used < MAX_SPELLING) continue;
    const char *cut = l->t.text + part;
    for (; part < l->t.length && cut > l->t.text && (*cut & 0xc0) == 0x80; --cut) --used; /* inside a character */
    memcpy(text + used, " ...", sizeof " ...");
    break;
  }
  return text;
}
