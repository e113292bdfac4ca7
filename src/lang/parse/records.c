/* Structs, unions and enums. */
#include "lang/parse/parser.h"
#include "lang/preprocess/preprocess.h"

#include <string.h>

static const lexeme *optional_name(parser *p) { return p->at->id == ID_NAME ? p->at++ : NULL; }

static bool has_word_of_layout(const char *text) {
  static const char *const nouns[] = {"package", "packer", "packet", "aligner", "alignment"};
  for (const char *at = text; *at; ++at) {
    bool is_found = !strncasecmp(at, "pack", strlen("pack")) || !strncasecmp(at, "align", strlen("align"));
    /* ALIGNMENT is a type's name, and ALIGNMENT_16 a macro's. */
    for (size_t k = 0; is_found && k < sizeof nouns / sizeof *nouns; ++k)
      is_found = strncasecmp(at, nouns[k], strlen(nouns[k])) != 0 || strpbrk(at, "0123456789");
    if (is_found) return true;
  }
  return false;
}

/* A header's `struct PACKED {` and `} PACKED;` are valid C even if the macro is not known, with another layout. */
static void check_is_no_macro(parser *p, const lexeme *name) {
  const char *text = job_print(p->job, "%.*s", NAME_OF(name));
  const bool looks_like_macro = token_starts_with(name->t, "__") || is_named_like_a_macro(name->t);
  if (looks_like_macro && has_word_of_layout(text))
    refuse_for_macros(p, name, job_print(p->job, "`%s` looks like a macro that sets a layout", text));
}

static bool is_named_after(parser *p, const lexeme *tag, const lexeme *name) {
  return strcasestr(job_print(p->job, "%.*s", NAME_OF(tag)), job_print(p->job, "%.*s", NAME_OF(name))) != NULL;
}

/* They are names where a macro would leave a declaration of nothing, as in `struct PACKED { ... };` at file scope and
 * `typedef struct { ... } PACKED;`, and where a tag is named after its typedef. */
static void check_names_around_body(parser *p, const lexeme *keyword, const lexeme *tag) {
  const lexeme *after = p->at->id == ID_NAME ? p->at : NULL, *first = keyword;
  if (p->frame->from != ORIGIN_HEADER) return;
  const bool is_at_file_scope = p->frame->declaration && !p->frame->block_depth;
  bool has_storage = false;
  for (; is_at_file_scope && first != p->frame->declaration && is_specifier_keyword(first[-1].id); --first)
    has_storage |= first[-1].id == KW_TYPEDEF || first[-1].id == KW_STATIC || first[-1].id == KW_EXTERN;
  if (has_storage && tag && after && is_named_after(p, tag, after)) return;
  if (tag && (first != p->frame->declaration || p->at->id != ';')) check_is_no_macro(p, tag);
  const int next = after ? after[1].id : 0;
  if (after && next != '[' && next != '=' && next != ',' && !(next == ';' && has_storage && !tag))
    check_is_no_macro(p, after);
}

/* GCC keeps some of those in `struct [[gnu::aligned(32)]] s;` for the definition, and drops others. */
static void check_c23_attributes_have_body(parser *p, const lexeme *keyword) {
  if (p->at->id == '{' || !opens_c23_attributes(keyword + 1)) return;
  p->at = keyword + 1;
  refuse_syntax(p);
}

/* ---- Structs and unions ---- */

static ctype *new_record(parser *p, const lexeme *tag, bool is_union) {
  record *r = NEW(p, record);
  *r = (record){.tag = tag, .is_union = is_union, .align = 1, .is_at_file_scope = tag && !p->frame->block_depth};
  return copy_type(p, &(ctype){TYPE_RECORD, .record = r});
}

static const ctype *declare_record(parser *p, const lexeme *tag, bool is_union) {
  const bool is_new_here = p->at->id == '{' || (p->at->id == ';' && p->frame->block_depth);
  const ctype *t = tag ? find_tag(p, tag, is_new_here) : NULL;
  if (t && t->kind != TYPE_RECORD) refuse_syntax(p);
  if (!t && tag && p->at->id == '{') t = reclaim_tag(p, tag);
  if (t) return t;
  /* A tag that is only mentioned belongs to the file if the file defines it, or if the host's part of the file may. */
  const int block_depth = p->frame->block_depth;
  if (!is_new_here) p->frame->block_depth = 0;
  t = new_record(p, tag, is_union);
  if (!is_new_here) t->record->mentioned_in = p->frame->function;
  if (tag) bind_tag(p, tag, t);
  p->frame->block_depth = block_depth;
  return t;
}

static void parse_width(parser *p, member *m, bool says_signed) {
  const expr *width = parse_integer_constant(p);
  if (!is_integer(m->type) || width->integer > (wide_bits)m->type->bits) refuse_operand(p, width);
  m->is_bit_field = true;
  m->width = (int)width->integer;
  ctype *narrowed = copy_type(p, m->type);
  if (m->width) narrowed->bits = m->width;
  if (p->compiler.has_unsigned_fields && !says_signed && !m->type->is_unsigned)
    refuse_at(p, p->at, "under -funsigned-bitfields, a bit-field in a kernel must say `signed` or `unsigned`");
  m->type = narrowed;
}

typedef struct member_list {
  record *record;
  member **end;
  int count;
} member_list;

static void add_member(parser *p, member_list *list, declared_member declared) {
  const ctype *t = sized(p, declared.member.type);
  if (t->kind == TYPE_VOID || t->kind == TYPE_FUNCTION) refuse_syntax(p);
  if (has_variable_size(t))
    refuse_at(p, p->at, "a member of variable length is not available in a kernel; use a pointer");
  if (++list->count > MAX_MEMBERS) refuse_at(p, p->at, "this type has more than %d members", MAX_MEMBERS);
  const int depth = 1 + t->depth + (innermost(t)->kind == TYPE_RECORD ? innermost(t)->record->depth : 0);
  if (depth > MAX_NESTING) refuse_at(p, p->at, "this type is nested more than %d deep", MAX_NESTING);
  if (depth > list->record->depth) list->record->depth = depth;
  declared_member *added = NEW(p, declared_member);
  *added = declared;
  *list->end = &added->member;
  list->end = &added->member.next;
}

/* member-declaration: specifiers ( declarator? ( : width )? attributes ), ... ; */
static void parse_member_declaration(parser *p, member_list *list) {
  const specifiers s = parse_specifiers(p);
  if (!s.type) refuse_syntax(p);
  const bool has_no_name = p->at->id == ';' && s.type->kind == TYPE_RECORD;
  if (has_no_name && p->at[-1].id == ID_NAME && completed(p, s.type)->record->is_complete)
    refuse_at(p, p->at, "whether `%.*s` is a member depends on -fms-extensions; give it a name", NAME_OF(p->at - 1));
  if (has_no_name && !s.type->record->tag)
    add_member(p, list, (declared_member){{.type = s.type}, p->compiler.is_clang ? s.attributes : (attributes){0}});
  while (p->at->id != ';' && p->at->id != '}') {
    const declarator d = parse_declarator(p, &s, false);
    declared_member m = {{.name = d.name, .type = d.type}, d.attributes};
    if (take(p, ':')) parse_width(p, &m.member, s.says_signed);
    else if (!d.name) refuse_syntax(p);
    parse_attributes(p, &m.attributes);
    add_member(p, list, m);
    if (!take(p, ',')) break;
  }
  if (p->at->id != '}') expect(p, ';');
}

/* Clang keeps the attributes of `struct __attribute__((packed)) s;` for the definition. GCC drops them. */
static void keep_attributes(const parser *p, record *r, attributes a) {
  if (!p->compiler.is_clang || r->is_complete || (r->is_at_file_scope && !precedes_definition(p, r->tag->t))) return;
  r->is_declared_packed |= a.is_packed;
  if (a.align > r->declared_align) r->declared_align = a.align;
}

static void add_kept_attributes(parser *p, const record *r, attributes *a) {
  if (r->is_at_file_scope) parse_attributes_of_tag(p, r->tag->t);
  a->is_packed |= r->is_declared_packed;
  if (r->declared_align > a->align) a->align = r->declared_align;
}

/* record: attributes tag? ( { member-declaration* } attributes )? */
const ctype *parse_record(parser *p, bool is_union) {
  const lexeme *keyword = p->at - 1;
  attributes a = {0};
  parse_c23_attributes(p, &a);
  parse_attributes(p, &a);
  const lexeme *tag = optional_name(p);
  if (p->at->id == ID_NAME && p->at[1].id == '{') refuse_unknown(p, tag);
  if (!tag && p->at->id != '{') refuse_syntax(p);
  check_c23_attributes_have_body(p, keyword);
  const ctype *t = declare_record(p, tag, is_union);
  const lexeme *opener = p->at;
  if (!take(p, '{')) {
    keep_attributes(p, t->record, a);
    return t;
  }
  /* The members stay apart until the end, in case the text defines the tag again among them. */
  record r = *t->record;
  r.members = NULL;
  for (member_list list = {&r, &r.members, 0}; !take(p, '}');) {
    if (p->at->id == KW_STATIC_ASSERT) parse_static_assert(p);
    else if (!take(p, ';')) parse_member_declaration(p, &list);
  }
  parse_attributes(p, &a);
  check_names_around_body(p, keyword, tag);
  add_kept_attributes(p, t->record, &a);
  lay_out_record(p, &r, a, p->compiler.is_clang ? opener->pack : opener[opener->span].pack);
  if (!t->record->is_complete) *t->record = r;
  return t;
}

static void index_member(parser *p, record *r, const member *m, const member *holder) {
  if (m->name) {
    const member **known = token_map_enter(p->job, &r->by_name, m->name->t, sizeof *known);
    if (*known) refuse_at(p, m->name, "this type has two members named `%.*s`", NAME_OF(m->name));
    *known = holder;
  } else if (m->type->kind == TYPE_RECORD) {
    for (const member *inner = m->type->record->members; inner; inner = inner->next) index_member(p, r, inner, holder);
  }
}

const member *member_towards(parser *p, record *r, token name) {
  if (!r->by_name.count)
    for (const member *m = r->members; m; m = m->next) index_member(p, r, m, m);
  const member **known = token_map_find(&r->by_name, name);
  return known ? *known : NULL;
}

/* ---- Enums ---- */

static bool fits(const ctype *t, wide_signed value) {
  return (wide_signed)truncated(t, (wide_bits)value) == value && (value >= 0 || !t->is_unsigned);
}

static const ctype *smallest_type_for(wide_signed least, wide_signed most, size_t size) {
  while (size < 8 && !(fits(integer_type(size, least >= 0), least) && fits(integer_type(size, least >= 0), most)))
    size *= 2;
  return integer_type(size, least >= 0);
}

/* enumerator: name attributes ( = constant )? */
static symbol *parse_enumerator(parser *p, wide_signed implied, const ctype *fixed) {
  const lexeme *name = expect(p, ID_NAME);
  parse_attributes(p, &(attributes){0});
  const expr *given = take(p, '=') ? parse_integer_constant(p) : NULL;
  if (given && given->type->size > 8) refuse_operand(p, given);
  const wide_signed value = given ? (wide_signed)given->integer : implied;
  const ctype *t = fixed                    ? fixed
                   : fits(&int_type, value) ? &int_type
                   : given                  ? given->type
                                            : smallest_type_for(value, value, 4);
  symbol *s = new_symbol(p, SYMBOL_ENUMERATOR, name, t);
  s->constant = integer_constant(p, t, (wide_bits)value);
  bind_symbol(p, s);
  return s;
}

/* enum: attributes tag? ( ( : type-name )? { enumerator, ... } attributes )? */
const ctype *parse_enum(parser *p) {
  const lexeme *keyword = p->at - 1;
  attributes a = {0};
  parse_c23_attributes(p, &a);
  parse_attributes(p, &a);
  const lexeme *tag = optional_name(p);
  const ctype *fixed = NULL;
  if (body_after_enum_type(p->at)->id == '{' && take(p, ':')) fixed = unqualified(p, parse_type_name(p));
  if (fixed && fixed->kind != TYPE_INTEGER)
    refuse_at(p, keyword, "compilers convert to an enum of `_Bool` in different ways; give it `unsigned char`");
  check_c23_attributes_have_body(p, keyword);
  if (!take(p, '{')) {
    if (!tag) refuse_syntax(p);
    const ctype *known = find_tag(p, tag, false);
    if (!known || !known->enumeration) refuse_unknown(p, tag);
    return known;
  }
  wide_signed least = 0, most = 0, next = 0;
  symbol *enumerators = NULL;
  do {
    if (p->at->id == '}') break;
    symbol *s = parse_enumerator(p, next, fixed);
    next = (wide_signed)s->constant->integer;
    least = next < least ? next : least;
    most = next > most ? next : most;
    ++next;
    s->next = enumerators;
    enumerators = s;
  } while (take(p, ','));
  expect(p, '}');
  parse_attributes(p, &a);
  check_names_around_body(p, keyword, tag);
  if (tag && !p->frame->block_depth) parse_attributes_of_tag(p, tag->t); /* which refuses any */
  const bool is_short = a.is_packed || (p->compiler.has_short_enums && p->frame->from != ORIGIN_LIBRARY);
  ctype *t =
      copy_type(p, apply_type_attributes(p, fixed ? fixed : smallest_type_for(least, most, is_short ? 1 : 4), &a));
  t->enumeration = t;
  if (a.align && p->compiler.is_clang) t->align = a.align;
  const bool widens_all = p->compiler.has_wide_enumerators && !(fits(&int_type, least) && fits(&int_type, most));
  for (symbol *s = enumerators; s; s = s->next)
    if (widens_all || fixed || s->type != &int_type)
      s->constant = integer_constant(p, s->type = t, s->constant->integer);
  if (tag) bind_tag(p, tag, t);
  return t;
}
