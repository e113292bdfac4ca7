/* What names mean. A declaration at file scope is parsed only when one of its names is looked up. */
#include "lang/parse/parser.h"

/* A name's meaning in one block. */
typedef struct binding {
  struct binding *earlier; /* in its frame */
  struct binding *hidden;  /* the meaning that it hides */
  struct binding **top;    /* where the name's innermost binding is kept */
  const frame *frame;
  int block_depth;
  symbol *symbol;
  const ctype *tagged;
} binding;

typedef struct meanings {
  binding *ordinary, *tag;
  symbol *file_symbol;
  const ctype *file_tag;
  const mention *last_parsed;
} meanings;

static meanings *meanings_of(parser *p, file_scope *file, token name) {
  return token_map_enter(p->job, &file->names, name, sizeof(meanings));
}

static const declared_name *declarations_of(const file_scope *file, token name) {
  return token_map_find(&file->text->names, name);
}

void open_file_scope(parser *p, file_scope *file, const source *text, bool *is_parsed) {
  *file =
      (file_scope){.text = text, .is_parsed = is_parsed ? is_parsed : job_alloc(p->job, text->declaration_count + 1)};
}

/* ---- Frames and blocks ---- */

void enter_frame(parser *p, frame *f, origin from, const lexeme *at) {
  *f = (frame){.outer = p->frame,
               .outer_at = p->at,
               .file = from == ORIGIN_LIBRARY ? &p->library : &p->user,
               .from = from,
               .horizon = SIZE_MAX};
  p->frame = f;
  p->at = at;
  descend(p);
}

void leave_frame(parser *p) {
  ascend(p);
  p->at = p->frame->outer_at;
  p->frame = p->frame->outer;
}

void enter_block(parser *p) { ++p->frame->block_depth; }

void leave_block(parser *p) {
  frame *f = p->frame;
  for (; f->bindings && f->bindings->block_depth == f->block_depth; f->bindings = f->bindings->earlier)
    *f->bindings->top = f->bindings->hidden;
  --f->block_depth;
}

static binding *push_binding(parser *p, binding **top) {
  binding *b = NEW(p, binding);
  *b = (binding){p->frame->bindings, *top, top, p->frame, p->frame->block_depth, NULL, NULL};
  return *top = p->frame->bindings = b;
}

static bool is_visible(const parser *p, const binding *b) { return b && b->frame == p->frame; }

/* ---- Declaring ---- */

symbol *new_symbol(parser *p, symbol_kind kind, const lexeme *name, const ctype *type) {
  symbol *s = NEW(p, symbol);
  *s = (symbol){
      .kind = kind, .name = name, .first_name = name, .type = type, .from = p->frame->from, .each = p->frame->each};
  return s;
}

symbol *bind_symbol(parser *p, symbol *s) {
  meanings *m = meanings_of(p, p->frame->file, s->name->t);
  if (p->frame->block_depth) return push_binding(p, &m->ordinary)->symbol = s;
  s->is_at_file_scope = true;
  if (!m->file_symbol) m->file_symbol = s;
  if (m->file_symbol->kind != s->kind) refuse_at(p, s->name, "`%.*s` is declared as two things", NAME_OF(s->name));
  return m->file_symbol;
}

void bind_tag(parser *p, const lexeme *tag, const ctype *type) {
  meanings *m = meanings_of(p, p->frame->file, tag->t);
  if (p->frame->block_depth) push_binding(p, &m->tag)->tagged = type;
  else m->file_tag = type;
}

/* ---- Looking up ---- */

/* A declaration at file scope sees only earlier ones, so none is needed while it is being parsed itself. */
static bool is_in_sight(const parser *p, const file_scope *file, const declaration *d) {
  return file != p->frame->file || d->number < p->frame->horizon;
}

static void parse_once(parser *p, file_scope *file, const declaration *d) {
  if (file->is_parsed[d->number]) return;
  file->is_parsed[d->number] = true;
  if (d->doubt) refuse_for_macros(p, &(lexeme){.file = d->doubt->file, .line = d->doubt->line}, d->doubt->cause);
  if (d->rival && !d->rival->doubt) refuse_second_definition(p, d->contested, d->first);
  frame f;
  enter_frame(p, &f, d->from, d->first);
  f.is_repeat = d->repeated != NULL;
  f.horizon = d->number;
  f.declaration = d->first;
  parse_declaration(p);
  leave_frame(p);
}

static symbol *find_in(parser *p, file_scope *file, token name) {
  const declared_name *declared = declarations_of(file, name);
  meanings *m = meanings_of(p, file, name);
  while (declared) {
    const mention *next = m->last_parsed ? m->last_parsed->next : declared->ordinary;
    if (!next || !is_in_sight(p, file, next->by)) break;
    m->last_parsed = next;
    parse_once(p, file, next->by);
  }
  return m->file_symbol;
}

static token name_in_library(const parser *p, token name) {
  return token_starts_with(name, "__builtin_") && !declarations_of(&p->library, name) ? without_builtin(name) : name;
}

symbol *find_library_symbol(parser *p, token name) { return find_in(p, &p->library, name_in_library(p, name)); }

/* The system's headers and cexec's own define some of the library's names, in ways that only the host can run. */
static bool has_own_declaration(const parser *p, token name) {
  const declared_name *declared = p->frame->file == &p->user ? declarations_of(&p->user, name) : NULL;
  return declared && declared->is_own && !token_starts_with(name, "__") && !token_starts_with(name, "cx_");
}

symbol *find_file_symbol(parser *p, token name) {
  const declared_name *in_library = declarations_of(&p->library, name_in_library(p, name));
  if (in_library && in_library->ordinary && !has_own_declaration(p, name)) return find_library_symbol(p, name);
  return find_in(p, p->frame->file, name);
}

symbol *find_local_symbol(parser *p, token name) {
  const binding *b = meanings_of(p, p->frame->file, name)->ordinary;
  return is_visible(p, b) ? b->symbol : NULL;
}

symbol *find_symbol(parser *p, token name) {
  symbol *local = find_local_symbol(p, name);
  return local ? local : find_file_symbol(p, name);
}

static bool is_declared_as_type(const file_scope *file, token name) {
  const declared_name *declared = declarations_of(file, name);
  return declared && declared->is_typedef;
}

/* Asking must not parse the declarations of other names, which a builtin may stand in for. */
const ctype *find_typedef(parser *p, token name) {
  const symbol *s = find_local_symbol(p, name);
  if (!s && (is_declared_as_type(p->frame->file, name) || is_declared_as_type(&p->library, name)))
    s = find_file_symbol(p, name);
  if (!s) s = meanings_of(p, p->frame->file, name)->file_symbol;
  return s && s->kind == SYMBOL_TYPEDEF ? s->type : NULL;
}

bool is_users_name(parser *p, token name) {
  const symbol *local = find_local_symbol(p, name);
  return (local && local->kind != SYMBOL_FUNCTION) || has_own_declaration(p, name);
}

void complete_symbol(parser *p, const symbol *s) {
  if (s->is_at_file_scope) find_in(p, s->from == ORIGIN_LIBRARY ? &p->library : &p->user, s->name->t);
}

/* ---- Tags ---- */

static void parse_definition_of_tag(parser *p, file_scope *file, token tag) {
  const declared_name *declared = declarations_of(file, tag);
  if (declared && declared->tag && is_in_sight(p, file, declared->tag)) parse_once(p, file, declared->tag);
}

bool precedes_definition(const parser *p, token tag) {
  const declared_name *declared = declarations_of(p->frame->file, tag);
  return !declared || !declared->tag || p->frame->horizon <= declared->tag->number;
}

const ctype *reclaim_tag(parser *p, const lexeme *tag) {
  const frame *f = p->frame;
  const declared_name *declared = declarations_of(f->file, tag->t);
  meanings *m = meanings_of(p, f->file, tag->t);
  const ctype *t = m->file_tag;
  if (!f->file->text->is_whole_file || (declared && declared->tag) || !f->function) return NULL;
  if (!t || t->kind != TYPE_RECORD || t->record->mentioned_in != f->function) return NULL;
  m->file_tag = NULL;
  t->record->is_at_file_scope = false;
  bind_tag(p, tag, t);
  return t;
}

void parse_attributes_of_tag(parser *p, token tag) {
  const declared_name *declared = declarations_of(p->frame->file, tag);
  for (const mention *m = declared ? declared->tag_attributes : NULL; m; m = m->next)
    parse_once(p, p->frame->file, m->by);
}

const ctype *find_tag(parser *p, const lexeme *tag, bool only_in_this_block) {
  const frame *f = p->frame;
  const meanings *m = meanings_of(p, f->file, tag->t);
  if (is_visible(p, m->tag) && (!only_in_this_block || m->tag->block_depth == f->block_depth)) return m->tag->tagged;
  if (only_in_this_block) return f->block_depth ? NULL : m->file_tag;
  /* A struct that is only pointed to needs no members, so those wait for `completed`. */
  if (!m->file_tag && tag[-1].id == KW_ENUM) parse_definition_of_tag(p, f->file, tag->t);
  return m->file_tag;
}

const ctype *completed(parser *p, const ctype *t) {
  if (t->kind == TYPE_RECORD && !t->record->is_complete && t->record->is_at_file_scope)
    parse_definition_of_tag(p, p->frame->file, t->record->tag->t);
  return t;
}
