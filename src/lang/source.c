#include "lang/source.h"

#include "base/heap.h"
#include "base/system.h"
#include "lang/preprocess/preprocess.h"
#include "library_text.h"

#include <string.h>

/* ---- Which names a declaration declares. The host's compiler has checked its syntax. ---- */

typedef struct indexer {
  job *job;
  source *source;
  declaration *current, **end;
  bool is_static, is_extern, is_inline, is_typedef, is_overloadable, has_members;
} indexer;

static declared_name *entry_for(indexer *x, const lexeme *name) {
  return token_map_enter(x->job, &x->source->names, name->t, sizeof(declared_name));
}

static void declare(indexer *x, const lexeme *name, bool is_own) {
  declared_name *entry = entry_for(x, name);
  entry->is_own |= is_own;
  entry->is_typedef |= x->is_typedef;
  if (entry->last_ordinary && entry->last_ordinary->by == x->current) return;
  mention *m = job_alloc(x->job, sizeof *m);
  m->by = x->current;
  *(entry->last_ordinary ? &entry->last_ordinary->next : &entry->ordinary) = m;
  entry->last_ordinary = m;
}

static bool has_text_of(const lexeme *l, const declaration *d) {
  const lexeme *own = d->first;
  for (; own != d->end && tokens_equal(own->t, l->t); ++own) ++l;
  return own == d->end;
}

/* The compiler allows one definition, but blocks may come from several files, or from a macro that pastes names. */
static void define(indexer *x, const lexeme *name, declaration **first) {
  declaration *earlier = *first, *d = x->current;
  if (!earlier) *first = d;
  if (!earlier || earlier == d || earlier == d->repeated || earlier->rival || !is_of_block(earlier->from)) return;
  if (has_text_of(d->first, earlier)) {
    d->repeated = earlier;
  } else {
    earlier->rival = d;
    earlier->contested = name;
  }
}

/* Their parentheses hold no declarator. */
static bool takes_operand(const lexeme *l) {
  return (l->id == KW_ATTRIBUTE || l->id == KW_ASM || l->id == KW_ALIGNAS || l->id == KW_ATOMIC || l->id == KW_TYPEOF ||
          l->id == KW_STATIC_ASSERT) &&
         l[1].id == '(';
}

static const lexeme *end_of_value(const lexeme *l) {
  while (l->id != ',' && l->id != ';' && l->id != '}' && l->id != ID_END) l = lexeme_skip(l);
  return l;
}

/* Returns what follows the tag. */
static const lexeme *declare_tag(indexer *x, const lexeme *keyword) {
  const lexeme *tag = keyword + 1;
  while (takes_operand(tag) || opens_c23_attributes(tag)) tag = lexeme_skip(tag + takes_operand(tag));
  const lexeme *body = tag->id == ID_NAME ? tag + 1 : tag;
  if (keyword->id == KW_ENUM) body = body_after_enum_type(body);
  if (body->id != '{' && body != tag && tag != keyword + 1 && !entry_for(x, tag)->tag) {
    mention **list = &entry_for(x, tag)->tag_attributes;
    *list = job_keep(x->job, x->job->memory, &(mention){*list, x->current}, sizeof **list);
  }
  if (body->id != '{') return body;
  x->has_members = true;
  if (tag->id == ID_NAME) define(x, tag, &entry_for(x, tag)->tag);
  for (const lexeme *before = body; keyword->id == KW_ENUM && before[1].id == ID_NAME;) {
    declare(x, before + 1, true);
    define(x, before + 1, &entry_for(x, before + 1)->definition);
    before = end_of_value(before + 1);
    if (before->id != ',') break;
  }
  return body;
}

/* Tags and enumerators inside a struct belong to the file too. */
static const lexeme *read_tagged_type(indexer *x, const lexeme *keyword) {
  const lexeme *body = declare_tag(x, keyword);
  if (body->id != '{') return body;
  for (const lexeme *l = body; l != body + body->span; ++l)
    if (is_tag_keyword(l->id)) declare_tag(x, l);
  return lexeme_skip(body);
}

typedef struct found_declarator {
  const lexeme *name;
  bool has_type; /* so the next name is not a typedef's */
  bool is_function, has_value;
} found_declarator;

/* In `int f(a) int a; { ... }`, `a` is not the file's. Returns the brace, or `l` if no such declarations start there.
 */
static const lexeme *skip_old_style_params(const lexeme *l) {
  if (l->id != ID_NAME && (!is_specifier_keyword(l->id) || l->id == KW_ATTRIBUTE)) return l;
  while (l->id != ID_END && (l->id != '{' || l[-1].id != ';')) l = lexeme_skip(l);
  return l;
}

/* Moves past one specifier, or one part of a declarator. */
static const lexeme *read_part(indexer *x, const lexeme *l, found_declarator *d) {
  x->is_static |= l->id == KW_STATIC;
  x->is_extern |= l->id == KW_EXTERN;
  x->is_inline |= l->id == KW_INLINE;
  x->is_typedef |= l->id == KW_TYPEDEF;
  if (l->id == ID_NAME && d->has_type) d->name = l;
  d->has_type |= l->id == ID_NAME || is_type_keyword(l->id) || (l->id == KW_ATOMIC && l[1].id == '(');
  d->has_value |= l->id == '=';
  for (const lexeme *word = l; l->id == KW_ATTRIBUTE && takes_operand(l) && word != lexeme_skip(l + 1); ++word)
    x->is_overloadable |= token_is(without_underscores(word->t), "overloadable");
  if (takes_operand(l)) return lexeme_skip(l + 1);
  if (is_tag_keyword(l->id)) return read_tagged_type(x, l);
  if (l->id == '=') return end_of_value(l);
  if (l->id == '(' && (!d->name || l[1].id == '*')) return l + 1;
  d->is_function |= l->id == '(' && (d->name == l - 1 || (l[-1].id == ')' && d->name == l - 2 && l[-3].id == '('));
  /* In a header, what follows may be a macro that it takes from outside. */
  const bool may_be_old_style = d->is_function && l->id == '(' && x->current->from != ORIGIN_HEADER;
  return may_be_old_style ? skip_old_style_params(lexeme_skip(l)) : lexeme_skip(l);
}

static const lexeme *read_declaration(indexer *x, const lexeme *l) {
  x->is_static = x->is_extern = x->is_inline = x->is_typedef = x->is_overloadable = x->has_members = false;
  for (found_declarator d = {0};; d = (found_declarator){.has_type = true}, ++l) {
    while (l->id != ',' && l->id != ';' && l->id != '{' && l->id != ID_END) l = read_part(x, l, &d);
    /* The body of an `extern inline` function only stands in for the real one, as glibc's checked memcpy does. */
    const bool has_body = l->id == '{' && !(x->is_extern && x->is_inline);
    if (d.name) declare(x, d.name, !d.is_function || has_body || x->is_static || x->is_typedef);
    if (d.name && !x->is_overloadable && (has_body || d.has_value || (x->is_typedef && x->has_members)))
      define(x, d.name, &entry_for(x, d.name)->definition);
    if (l->id != ',') return lexeme_skip(l);
  }
}

/* A run of lexemes with one origin. */
typedef struct passage {
  struct passage *next;
  size_t end;
  origin from;
  const included_header *header;
  const doubtful_lexeme *doubtful;
} passage;

static void index_declarations(indexer *x, const lexeme *all, size_t begin, const passage *p) {
  const doubtful_lexeme *doubtful = p->doubtful;
  x->source->has_doubts |= doubtful != NULL;
  for (const lexeme *l = all + begin; l < all + p->end;) {
    /* A header may define kernels too, which reach the library in their own way. */
    if (p->header && token_starts_with(l->t, "CX_") && l[1].id == '(') {
      l = lexeme_skip(l + 1);
      while (doubtful && all + doubtful->index < l) doubtful = doubtful->next;
      continue;
    }
    declaration *d = x->current = *x->end = job_alloc(x->job, sizeof *d);
    *d = (declaration){.first = l, .number = x->source->declaration_count++, .from = p->from, .header = p->header};
    x->end = &d->next;
    l = d->end = read_declaration(x, l);
    for (; doubtful && all + doubtful->index < l; doubtful = doubtful->next)
      if (!d->doubt) d->doubt = doubtful->doubt;
  }
}

/* ---- Reading ---- */

typedef struct reading {
  const source_file *file;
  origin of_preprocessed;
  source *source;
} reading;

static passage **end_passage(lexeme_builder *b, passage **end, passage done) {
  done.end = lexeme_count(b);
  *end = job_keep(b->job, b->job->memory, &done, sizeof done);
  return &(*end)->next;
}

static void read_file(job *j, void *context) {
  const source_file *file = ((reading *)context)->file;
  source *s = ((reading *)context)->source;
  lexeme_builder b = {.job = j, .list = &s->lexemes};
  passage *passages = NULL, **end = &passages;
  s->is_whole_file = file->preprocessed != NULL;
  if (s->is_whole_file) {
    lexemes_add_text(&b, file->preprocessed, "the embedded source", 1);
    end = end_passage(&b, end, (passage){.from = ((reading *)context)->of_preprocessed});
  }
  preprocessor *headers = preprocessor_start(j, file->blocks);
  for (const source_block *block = file->blocks; block; block = block->next) {
    b.pack = block->pack;
    b.saved_packs = NULL;
    passage done = {.from = block->header ? ORIGIN_HEADER : ORIGIN_SHARED, .header = block->header};
    if (block->header) done.doubtful = preprocess_header(headers, block, &b);
    else lexemes_add_text(&b, block->text, block->file, block->line);
    end = end_passage(&b, end, done);
  }
  preprocessor_finish(headers);
  s->headers = headers;
  const lexeme *all = lexemes_finish(&b);
  indexer x = {.job = j, .source = s, .end = &s->first};
  size_t begin = 0;
  for (const passage *p = passages; p; begin = p->end, p = p->next) index_declarations(&x, all, begin, p);
}

static void destroy(attachment *self) {
  source *s = CONTAINER_OF(self, source, attachment);
  arena_free(&s->memory);
  text_free(&s->lexemes);
  heap_free(s);
}

source *source_read(const source_file *file, origin of_preprocessed) {
  source *s = heap_alloc_zero(1, sizeof *s);
  if (!s) return NULL;
  s->attachment.destroy = destroy;
  if (job_run(&s->memory, &s->refusal, read_file, &(reading){file, of_preprocessed, s}) != CX_ERR_NO_MEMORY) return s;
  destroy(&s->attachment);
  return NULL;
}

const source *source_of(source_file *file, origin of_preprocessed) {
  attachment *known = attachment_get(&file->parsed);
  if (!known) {
    source *made = source_read(file, of_preprocessed);
    if (!made) return NULL;
    known = attachment_publish(&file->parsed, &made->attachment);
  }
  return CONTAINER_OF(known, source, attachment);
}

const source *source_of_library(void) {
  static source_file library = {.preprocessed = library_text};
  return source_of(&library, ORIGIN_LIBRARY);
}

/* ---- Writing ---- */

void source_write(const source *s, const bool *wanted, text_buffer *out) {
  const lexeme *before = NULL;
  for (const declaration *d = s->first; d; d = d->next) {
    for (const lexeme *l = d->first; wanted[d->number] && l != d->end; before = l++) {
      const bool repacks = l->pack != (before ? before->pack : 0);
      if (repacks) text_printf(out, "\n#pragma pack(%d)", l->pack);
      if (l->is_exclusive) text_add(out, "\n#pragma omp critical");
      if (repacks || l->is_exclusive || !before || strcmp(before->file, l->file) != 0)
        text_printf(out, "\n# %d \"%s\"\n", l->line, l->file);
      else if (l->line == before->line + 1) text_add(out, "\n");
      else if (l->line != before->line) text_printf(out, "\n# %d\n", l->line);
      else if (l->after_space || l->t.text != before->t.text + before->t.length) text_add(out, " ");
      text_add_bytes(out, l->t.text, l->t.length);
    }
  }
}
