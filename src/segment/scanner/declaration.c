/* Declarations, in a body and in CX_SHARED: which names are private, and how many subscripts stay inside them. */
#include "segment/scanner/scanner.h"

static const char basic_types[] = "void char short int long float double signed unsigned _Bool __int128 __auto_type";
static const char plain_specifiers[] = "volatile restrict __restrict __restrict__ register inline __inline __inline__";
static const char typeof_words[] = "typeof __typeof __typeof__";
static const char other_specifiers[] = "const static typedef struct union enum __attribute__";

/* Others can run code (cleanup) or give an object a second name (alias). */
static const char plain_attributes[] = "unused __unused__ always_inline __always_inline__ noinline __noinline__ const "
                                       "__const__ pure __pure__ packed __packed__ aligned __aligned__";

typedef struct specifiers {
  bool has_type, is_const, is_static, is_typedef;
} specifiers;

typedef struct declarator {
  token name; /* TOKEN_END if there is none */
  unsigned rank;
  bool is_const;
} declarator;

static specifiers scan_specifiers(scanner *s, bool may_define_enum);

bool scan_at_declaration(const scanner *s) {
  const token t = s->next;
  return t.kind == TOKEN_NAME &&
         (token_is_among(t, basic_types) || token_is_among(t, plain_specifiers) || token_is_among(t, typeof_words) ||
          token_is_among(t, other_specifiers) || scan_look_up(s, t).means == MEANS_TYPE);
}

static bool attribute(scanner *s) {
  if (!scan_accept(s, "__attribute__")) return false;
  scan_expect(s, "(");
  scan_expect(s, "(");
  do {
    const token name = scan_take_name(s);
    if (!token_is_among(name, plain_attributes)) scan_doubt(s, DOUBT_SYNTAX, name);
    if (scan_at(s, "(")) scan_value(s);
  } while (scan_accept(s, ","));
  scan_expect(s, ")");
  scan_expect(s, ")");
  return true;
}

static bool qualifier(scanner *s, bool *is_const) {
  if (!scan_at(s, "const") && !token_is_among(s->next, plain_specifiers)) return attribute(s);
  if (token_is(scan_take(s), "const")) *is_const = true;
  return true;
}

/* Parentheses are not followed, so a declarator with subscripts is always an array. */
static declarator scan_declarator(scanner *s, specifiers type) {
  declarator d = {.name = {TOKEN_END, s->next.text, 0}, .is_const = type.is_const};
  while (scan_accept(s, "*")) {
    d.is_const = false;
    while (qualifier(s, &d.is_const)) continue;
  }
  if (s->next.kind == TOKEN_NAME) d.name = scan_take(s);
  for (; scan_accept(s, "["); ++d.rank) {
    if (!scan_at(s, "]")) scan_value(s);
    scan_expect(s, "]");
  }
  attribute(s);
  return d;
}

static void members(scanner *s) {
  while (scan_before(s, "}")) {
    const specifiers type = scan_specifiers(s, false);
    do {
      scan_declarator(s, type);
      if (scan_accept(s, ":")) scan_value(s);
    } while (scan_accept(s, ","));
    scan_expect(s, ";");
  }
}

static void enumerators(scanner *s) {
  while (scan_before(s, "}")) {
    const token name = scan_take_name(s);
    if (scan_accept(s, "=")) scan_value(s);
    scan_declare(s, (operand){.means = MEANS_VALUE, .name = name});
    if (!scan_at(s, "}")) scan_expect(s, ",");
  }
}

/* An enum that is defined inside an expression would declare names in a scope that the scanner does not track. */
static void tagged_type(scanner *s, bool may_define_enum) {
  const token keyword = scan_take(s);
  attribute(s);
  if (s->next.kind == TOKEN_NAME) scan_take(s);
  if (!scan_accept(s, "{")) return;
  if (!token_is(keyword, "enum")) members(s);
  else if (may_define_enum) enumerators(s);
  else scan_doubt(s, DOUBT_SYNTAX, keyword);
}

static void type_of(scanner *s) {
  scan_take(s);
  scan_expect(s, "(");
  if (scan_at_declaration(s)) scan_type_name(s);
  else scan_expression(s);
  scan_expect(s, ")");
}

static bool type_specifier(scanner *s, bool has_type, bool may_define_enum) {
  if (token_is_among(s->next, "struct union enum")) tagged_type(s, may_define_enum);
  else if (token_is_among(s->next, typeof_words)) type_of(s);
  else if (token_is_among(s->next, basic_types) || (!has_type && scan_look_up(s, s->next).means == MEANS_TYPE))
    scan_take(s);
  else return false;
  return true;
}

static specifiers scan_specifiers(scanner *s, bool may_define_enum) {
  specifiers found = {0};
  scan_descend(s);
  for (;;) {
    if (scan_accept(s, "static")) found.is_static = true;
    else if (scan_accept(s, "typedef")) found.is_typedef = true;
    else if (type_specifier(s, found.has_type, may_define_enum)) found.has_type = true;
    else if (!qualifier(s, &found.is_const)) break;
  }
  scan_ascend(s);
  if (!found.has_type) scan_doubt(s, s->next.kind == TOKEN_NAME ? DOUBT_NAME : DOUBT_SYNTAX, s->next);
  return found;
}

void scan_type_name(scanner *s) {
  scan_descend(s);
  const token name = scan_declarator(s, scan_specifiers(s, false)).name;
  if (name.kind != TOKEN_END) scan_doubt(s, DOUBT_SYNTAX, name);
  scan_ascend(s);
}

static void declare_object(scanner *s, specifiers type, declarator d) {
  /* An unknown keyword would be taken for the name, and then the real name would not parse. */
  if (d.name.kind == TOKEN_END) return;
  if (type.is_static && !(d.is_const && scan_at(s, "="))) scan_doubt(s, DOUBT_STATIC, d.name);
  scan_declare(s, (operand){.means = type.is_typedef ? MEANS_TYPE : MEANS_PRIVATE, .rank = d.rank, .name = d.name});
  if (scan_accept(s, "=")) scan_initializer(s);
}

static void declare_objects(scanner *s, specifiers type, declarator first) {
  declare_object(s, type, first);
  while (scan_accept(s, ",")) declare_object(s, type, scan_declarator(s, type));
  scan_expect(s, ";");
}

void scan_local_declaration(scanner *s) {
  const specifiers type = scan_specifiers(s, true);
  declare_objects(s, type, scan_declarator(s, type));
}

/* Its parameters have rank 0, also those that look like arrays. So it follows no pointer that it is given. */
static void pure_function(scanner *s, token name) {
  scan_declare(s, (operand){.means = MEANS_PURE, .name = name});
  const symbol *outside = s->names;
  while (scan_before(s, ")")) {
    const declarator param = scan_declarator(s, scan_specifiers(s, false));
    if (param.name.kind == TOKEN_NAME) scan_declare(s, (operand){.means = MEANS_PRIVATE, .name = param.name});
    if (!scan_at(s, ")")) scan_expect(s, ",");
  }
  scan_expect(s, "{");
  scan_block(s);
  s->names = outside;
}

static void shared_declaration(scanner *s) {
  if (scan_accept(s, ";")) return;
  specifiers type = scan_specifiers(s, true);
  type.is_static = !type.is_typedef;
  const declarator first = scan_declarator(s, type);
  if (first.name.kind == TOKEN_NAME && scan_accept(s, "(")) pure_function(s, first.name);
  else declare_objects(s, type, first);
}

/* Goes past the declaration at `text`. If it might define a function with a standard name, that name is lost too. */
static void skip_declaration(scanner *s, const char *text) {
  token previous = {TOKEN_END, text, 0};
  bool is_function = false;
  long depth = 0;
  for (token t = next_token(&text); t.kind != TOKEN_END; previous = t, t = next_token(&text)) {
    const bool in_body = is_function && depth > 0;
    if (!in_body && standard_meaning(t) == MEANS_PURE) scan_declare(s, (operand){.means = MEANS_UNKNOWN, .name = t});
    if (depth == 0 && token_is(t, "{")) is_function = token_is(previous, ")");
    depth += token_nesting(t);
    if (depth <= 0 && (token_is(t, ";") || (is_function && token_is(t, "}")))) break;
  }
  scan_start(s, text);
}

void scan_shared(scanner *s, const char *text) {
  scan_start(s, text);
  while (s->next.kind != TOKEN_END) {
    const char *start = s->next.text;
    const symbol *before = s->names;
    shared_declaration(s);
    if (s->found.doubt == DOUBT_NONE || s->found.doubt == DOUBT_NO_MEMORY) continue;
    s->found.doubt = DOUBT_NONE;
    s->names = before;
    skip_declaration(s, start);
  }
}
