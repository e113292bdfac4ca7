#include "lang/preprocess/reader.h"

#include "lang/limits.h"

#include <string.h>

preprocessor *preprocessor_start(job *j, const source_block *block) {
  reader *r = job_alloc(j, sizeof *r);
  r->job = j;
  r->blocks = block;
  for (header_file **end = &r->files; block; block = block->next) {
    if (!block->header) continue;
    header_file *file = *end = reader_alloc(r, sizeof *file);
    *file = (header_file){.header = block->header,
                          .number = r->file_count++,
                          .path = path_beside(r, block->file, block->header->path),
                          .origin = {.file = block->file, .line = block->line}};
    if (r->file_count > MAX_HEADERS)
      reader_refuse(r, &file->origin, "the file has more than %d CX_INCLUDE", MAX_HEADERS);
    split_lines(r, file);
    end = &file->next;
  }
  if (r->files) define_builtin_macros(r);
  return r;
}

/* ---- Macros that may set a layout, and that would leave valid C if they were taken for plain names ---- */

static bool is_unknown_macro(reader *r, const word *w) {
  return word_is_name(w) && (is_named_like_a_macro(w->t) || token_starts_with(w->t, "__")) &&
         !identifier_of(r, w->t)->macro;
}

/* `w` starts a declaration, and may stand for a `#pragma pack`, as PACK_BEGIN often does and LAPACK_API does not. */
static bool may_set_packing(reader *r, const word *w) {
  if (w->doubt && r->has_packing_macro && word_is_name(w) && identifier_of(r, w->t)->definitions) return true;
  return is_unknown_macro(r, w) && memmem(w->t.text, w->t.length, "PACK", 4) &&
         !memmem(w->t.text, w->t.length, "APACK", 5);
}

static word *forget_packing_before(reader *r, word *w) {
  word *first = words_of(r, "_Pragma(" UNKNOWN_PACK_TEXT ")", w), *last = first;
  while (last->next) last = last->next;
  last->next = w;
  return first;
}

static word *doubt_layouts(reader *r, word *words) {
  const word *start = NULL, *before = NULL;
  long depth = 0;
  for (word **at = &words, *w; (w = *at); before = w, at = &w->next) {
    const bool is_after_body = depth == 0 && word_is(before, "}");
    const bool ends_type =
        is_after_body && start && token_is_among(start->t, "struct union enum") && word_is(w->next, ";");
    const bool is_start = !before || (depth == 0 && word_is(before, ";")) ||
                          (is_after_body && !word_is(w->next, ";") && before->line != w->line);
    if (ends_type && !w->doubt && is_unknown_macro(r, w)) {
      w->doubt = new_doubt(r, w, false, reader_print(r, "%.*s may be a macro that sets the layout", SPELLING(w)));
      append_word(r, &r->outermost->undecided, w);
    }
    if (w->doubt && token_starts_with(w->t, "\"pack") && word_is(before, "("))
      w->t = words_of(r, UNKNOWN_PACK_TEXT, w)->t;
    if (is_start) start = w;
    if (is_start && may_set_packing(r, w)) *at = forget_packing_before(r, w);
    depth += token_nesting(w->t);
  }
  return words;
}

/* CX_INCLUDE took the packing after the header. That tells the one before it only if the header has restored it. */
static void settle_packing(lexeme_builder *b, size_t first, uint8_t after) {
  const bool is_restored = b->pack == PACK_INHERITED;
  lexeme *all = (lexeme *)(void *)b->list->data;
  for (size_t k = first; k < lexeme_count(b); ++k)
    if (all[k].pack == PACK_INHERITED || (after && !all[k].pack && !is_restored))
      all[k].pack = is_restored || !after ? after : PACK_UNKNOWN;
}

/* ---- Headers ---- */

doubtful_lexeme *preprocess_header(preprocessor *r, const source_block *block, lexeme_builder *out) {
  header_file *file = r->files;
  while (file->header != block->header) file = file->next;
  const size_t first = lexeme_count(out);
  doubtful_lexeme *list = NULL, **end = &list;
  out->pack = PACK_INHERITED;
  for (const word *w = doubt_layouts(r, preprocess_file(r, file)); w; w = w->next) {
    if (w->doubt) {
      *end = reader_alloc(r, sizeof **end);
      **end = (doubtful_lexeme){NULL, lexeme_count(out), w->doubt};
      end = &(*end)->next;
    }
    lexemes_add(out, w->t, w->file, w->line, w->after_space);
  }
  settle_packing(out, first, block->pack);
  return list;
}

void preprocessor_finish(preprocessor *r) {
  const header_doubt *d = r->unconfined;
  if (d) reader_refuse(r, &(word){.file = d->file, .line = d->line}, "%s", d->cause);
}
