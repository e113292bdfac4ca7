/* From a file's bytes to lines of tokens: line ends, spliced lines and comments. */
#include "lang/preprocess/reader.h"

#include <string.h>

typedef struct characters {
  char *text;
  int *lines; /* where each stood on disk */
} characters;

static size_t line_end_length(const char *p) { return *p == '\r' ? 1U + (p[1] == '\n') : *p == '\n'; }

/* Compilers allow space between the backslash and the line's end. */
static size_t splice_length(const char *p) {
  if (*p != '\\') return 0;
  const size_t before_end = 1 + strspn(p + 1, " \t");
  return line_end_length(p + before_end) ? before_end + line_end_length(p + before_end) : 0;
}

static characters splice_lines(reader *r, const char *p) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  if (strncmp(p, byte_order_mark, strlen(byte_order_mark)) == 0) p += strlen(byte_order_mark);
  const size_t most = strlen(p) + 1;
  const characters out = {reader_alloc(r, most), reader_alloc(r, most * sizeof(int))};
  int line = 1;
  for (size_t size = 0; *p;) {
    const size_t splice = splice_length(p), line_end = line_end_length(p);
    if (!splice) {
      out.lines[size] = line;
      out.text[size++] = *(line_end ? "\n" : p);
    }
    line += splice || line_end;
    p += splice ? splice : line_end ? line_end : 1;
  }
  return out;
}

/* A lone quote, as in `#error don't`, ends with its line. */
static size_t quoted_length(const char *p) {
  size_t n = 1;
  while (p[n] && p[n] != '\n' && p[n] != *p) n += p[n] == '\\' && p[n + 1] ? 2 : 1;
  return n + (p[n] == *p);
}

static size_t comment_length(const char *p) {
  if (p[0] != '/') return 0;
  if (p[1] == '/') return strcspn(p, "\n");
  if (p[1] != '*') return 0;
  const char *end = strstr(p + 2, "*/");
  return end ? (size_t)(end + 2 - p) : strlen(p);
}

static void blank_comments(char *p) {
  while (*p) {
    const size_t comment = comment_length(p);
    memset(p, ' ', comment);
    p += comment ? comment : *p == '"' || *p == '\'' ? quoted_length(p) : 1;
  }
}

/* As a kernel's body spells it. Spaces fill the rest, since a pragma is passed on as text. */
static token respell_in_place(char *text, token written) {
  const token t = copy_token_in_utf8(text, written);
  memset(text + t.length, ' ', written.length - t.length);
  return t;
}

static void note_words(reader *r, header_file *file, const source_line *line) {
  const word *defined = is_directive(line, "define") ? directive_of(line)->next : NULL;
  for (const word *w = line->words; w; w = w->next) {
    ++file->word_count;
    r->has_packing_macro |= defined && (word_is(w, "pack") || token_starts_with(w->t, "\"pack"));
    if (!word_is_name(w) || !w->next || !word_is(w->next, "(") || (w == defined && w->next->after_space)) continue;
    identifier *id = identifier_of(r, w->t);
    if (!id->call) id->call = w;
  }
}

/* Until a branch ends, its `branch` is the open one around it. Returns the innermost that is open after `line`. */
static source_line *link_branch(reader *r, source_line *open, source_line *line) {
  if (is_directive(line, "elif elifdef elifndef else endif")) {
    if (!open) reader_refuse(r, line->words, "this directive has no #if");
    source_line *outer = open->branch;
    open->branch = line;
    open = outer;
  }
  if (!is_directive(line, "if ifdef ifndef elif elifdef elifndef else")) return open;
  line->branch = open;
  return line;
}

void split_lines(reader *r, header_file *file) {
  const characters all = splice_lines(r, file->header->text);
  blank_comments(all.text);
  source_line **end = &file->lines, *open = NULL;
  char *rest = NULL;
  for (char *text = strtok_r(all.text, "\n", &rest); text; text = strtok_r(NULL, "\n", &rest)) {
    word *words = words_of(r, text, &(word){.file = file->path});
    if (!words) continue;
    words->after_space = true;
    for (word *w = words; w; w = w->next) {
      w->line = all.lines[w->t.text - all.text];
      w->t = respell_in_place(all.text + (w->t.text - all.text), w->t);
    }
    source_line *line = *end = reader_alloc(r, sizeof *line);
    line->words = words;
    end = &line->next;
    note_words(r, file, line);
    open = link_branch(r, open, line);
  }
  if (open) reader_refuse(r, open->words, "this conditional has no #endif");
}

word *directive_of(const source_line *line) { return line && word_is(line->words, "#") ? line->words->next : NULL; }

bool is_directive(const source_line *line, const char *names) {
  const word *directive = directive_of(line);
  return directive && token_is_among(directive->t, names);
}
