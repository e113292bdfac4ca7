/* The parser's parts, and what they share. It is recursive descent that builds the typed tree as it goes.
 *
 * The host's compiler has accepted the text, so the parser checks only what it needs to keep the tree well typed.
 * Whatever it refuses ends the job. */
#ifndef CEXEC_LANG_PARSE_PARSER_H
#define CEXEC_LANG_PARSE_PARSER_H

#include "lang/limits.h"
#include "lang/tree.h"

#include <stdio.h>

/* The names at file scope of the user's source, or of the library. */
typedef struct file_scope {
  const source *text;
  token_map names;
  bool *is_parsed; /* for each declaration */
} file_scope;

/* All zero is empty. */
typedef struct expr_list {
  expr *first, *last;
} expr_list;

typedef struct switch_context {
  stmt *statement;
  switch_case **end;
} switch_context;

/* One function's body, or one declaration at file scope. Another frame starts whenever it needs a declaration that has
 * not been parsed, and that frame does not see this one's locals. */
typedef struct frame {
  struct frame *outer;
  const lexeme *outer_at;
  file_scope *file;
  origin from;
  size_t horizon;            /* it sees the declarations whose numbers are below this */
  const lexeme *declaration; /* its start, if it is one of the source's */
  bool is_repeat;            /* an earlier declaration has the same text */
  struct binding *bindings;
  int block_depth;   /* 0 at file scope */
  expr_list lengths; /* sets the lengths of the variable-length types that were just parsed */
  symbol *function;
  token_map labels_by_name;
  label *labels, *break_target, *continue_target;
  label *return_target; /* in a kernel's body, where the accumulators are stored */
  switch_context *inner_switch;
  const each_loop *each; /* the innermost one whose body is being parsed */
  bool has_each;
} frame;

typedef struct parser {
  job *job;
  const lexeme *at;
  const lexeme *kernel_text;
  frame *frame;
  file_scope user, library;
  compiler_facts compiler;
  const ctype *char_type;
  int label_count;
  size_t entry_point_count; /* labels and cases so far; a branch without any can be dropped */
  size_t initialised_count;
  const kernel_info *kernel;
  text_buffer *spare_lexemes;
  bool has_transparent_union;
  bool has_each; /* these three are for the `program` */
  const char *misused_each;
  symbol *accumulators; /* linked by `next_of_kind` */
} parser;

/* ---- cursor.c ---- */

bool take(parser *p, int id);
const lexeme *expect(parser *p, int id);

/* Moves to the comma or bracket that ends an argument. */
void skip_argument(parser *p);

/* Returns `e`, whose text now runs from `first` to the cursor. */
expr *spanning(parser *p, expr *e, const lexeme *first);

_Noreturn void refuse_at(parser *p, const lexeme *place, const char *format, ...) __attribute__((format(printf, 3, 4)));
_Noreturn void refuse_syntax(parser *p);
_Noreturn void refuse_operand(parser *p, const expr *e);
_Noreturn void refuse_unknown(parser *p, const lexeme *name);
_Noreturn void refuse_second_definition(parser *p, const lexeme *name, const lexeme *earlier);

/* For what a macro from outside a header may have caused. It adds the remedies, and all that CX_INCLUDE lacks. */
_Noreturn void refuse_for_macros(parser *p, const lexeme *place, const char *cause);

static inline void descend(parser *p) { job_descend(p->job, MAX_NESTING, p->at->file, p->at->line); }
static inline void ascend(parser *p) { job_ascend(p->job); }

#define NEW(p, type) ((type *)job_alloc((p)->job, sizeof(type)))

/* ---- scopes.c ---- */

void open_file_scope(parser *p, file_scope *file, const source *text, bool *is_parsed);
void enter_frame(parser *p, frame *f, origin from, const lexeme *at);
void leave_frame(parser *p);
void enter_block(parser *p);
void leave_block(parser *p);

symbol *new_symbol(parser *p, symbol_kind kind, const lexeme *name, const ctype *type);

/* Returns what the name now means. At file scope, that is the symbol of an earlier declaration if there is one. */
symbol *bind_symbol(parser *p, symbol *s);
void bind_tag(parser *p, const lexeme *tag, const ctype *type);

/* These return NULL if there is none. */
symbol *find_symbol(parser *p, token name);
symbol *find_local_symbol(parser *p, token name);
symbol *find_file_symbol(parser *p, token name);
symbol *find_library_symbol(parser *p, token name);
const ctype *find_typedef(parser *p, token name);
const ctype *find_tag(parser *p, const lexeme *tag, bool only_in_this_block);

/* Whether the program gives the name a meaning of its own, rather than the C library's or the compiler's. */
bool is_users_name(parser *p, token name);

/* Whether the file has not yet defined the tag where the cursor is. Declarations are not parsed in their order. */
bool precedes_definition(const parser *p, token tag);

/* For a definition in a block: the type of an earlier `typedef struct s s;` in that function, if the file is known to
 * define no such tag. It now belongs to the block. Otherwise NULL. */
const ctype *reclaim_tag(parser *p, const lexeme *tag);

/* These parse the declarations that say more about a type or a symbol. */
const ctype *completed(parser *p, const ctype *t);
void complete_symbol(parser *p, const symbol *s);
void parse_attributes_of_tag(parser *p, token tag);

/* ---- types.c ---- */

ctype *copy_type(parser *p, const ctype *t);
const ctype *qualified(parser *p, const ctype *t, unsigned qualifiers);
const ctype *unqualified(parser *p, const ctype *t);
const ctype *pointer_to(parser *p, const ctype *t);
ctype *array_of(parser *p, const ctype *t, int64_t length);
const ctype *function_returning(parser *p, const ctype *t, const signature *s);
const ctype *complex_of(parser *p, const ctype *t);
const ctype *vector_of(parser *p, const ctype *t, size_t bytes);
const ctype *long_long_type(bool is_unsigned);

/* Refuses an incomplete type. */
const ctype *sized(parser *p, const ctype *t);

/* What the `keyword` _Alignof or _Alignas gives. */
size_t standard_alignment(parser *p, const ctype *t, const lexeme *keyword);

/* For where a program can see the answer. */
bool host_finds_compatible(parser *p, const ctype *a, const ctype *b);

const ctype *promoted(parser *p, const ctype *t);

/* Of two numbers, by the usual arithmetic conversions. */
const ctype *common_type(parser *p, const ctype *a, const ctype *b);

/* ---- specifiers.c ---- */

typedef struct attributes {
  size_t align;      /* the largest that was asked for */
  size_t last_align; /* GCC gives a type this one */
  size_t vector_bytes;
  const lexeme *mode;
  bool is_packed, has_section, is_overloadable, has_enable_if, has_c23_form;
  inlining inlining;
} attributes;

typedef struct specifiers {
  const ctype *type; /* NULL for __auto_type */
  int storage;       /* KW_TYPEDEF, KW_EXTERN, KW_STATIC or 0 */
  bool is_thread_local;
  bool says_signed;
  unsigned qualifiers;
  attributes attributes;
} specifiers;

bool starts_type(parser *p, const lexeme *l);
specifiers parse_specifiers(parser *p);
void parse_attributes(parser *p, attributes *a);

/* Only for where `[[gnu::name]]` means what __attribute__ does: before a declaration, after `struct` or its kin, and
 * after the name that is declared. Elsewhere it belongs to a type, which compilers treat in different ways. */
void parse_c23_attributes(parser *p, attributes *a);
unsigned qualifier_of(int id);

/* What `aligned` gives to a type, as against an object. 0 if there was none. */
static inline size_t alignment_for_type(const parser *p, attributes a) {
  return p->compiler.is_clang ? a.align : a.last_align;
}

/* Uses up `mode` and `vector_size`. */
const ctype *apply_type_attributes(parser *p, const ctype *t, attributes *a);

/* ---- records.c, layout.c ---- */

/* From after `struct`, `union` or `enum`. */
const ctype *parse_record(parser *p, bool is_union);
const ctype *parse_enum(parser *p);

/* A member before it has a place. */
typedef struct declared_member {
  member member; /* first, so that its `next` links these too */
  attributes attributes;
} declared_member;

/* `pack` is that of `#pragma pack`, or 0. */
void lay_out_record(parser *p, record *r, attributes a, size_t pack);

/* The member of `r` that has this name, or the anonymous one that holds it. NULL if there is none. */
const member *member_towards(parser *p, record *r, token name);

/* ---- declarators.c ---- */

typedef struct declarator {
  const lexeme *name; /* NULL in an abstract one */
  const ctype *type;
  attributes attributes; /* with those of the specifiers */
} declarator;

/* In a parameter or a type's name, `(T)` is a list of parameters if T is a type. Elsewhere it declares T anew. */
declarator parse_declarator(parser *p, const specifiers *s, bool may_be_abstract);
const ctype *parse_type_name(parser *p);

/* Takes the frame's `lengths`, and returns `e` with them before it. */
expr *after_lengths(parser *p, expr *e);

/* ---- declarations.c ---- */

/* Returns the statement that initialises its variables. At file scope there is nothing in it. */
stmt *parse_declaration(parser *p);
void parse_static_assert(parser *p);

/* ---- initialisers.c ---- */

/* From after the `=`. Sets `s->initial`, and completes the type of an array. */
void parse_initialiser(parser *p, symbol *s);

/* ---- literals.c ---- */

expr *parse_number(parser *p);
expr *parse_character(parser *p);
expr *parse_strings(parser *p);
expr *string_literal(parser *p, const ctype *element, const char *bytes, size_t length);

/* ---- folding.c, constant_calls.c: arithmetic on constants ---- */

wide_bits truncated(const ctype *t, wide_bits value);
static inline bool is_negative(const expr *e) { return !e->type->is_unsigned && (wide_signed)e->integer < 0; }
static inline bool is_true(const expr *e) { return e->kind == EXPR_REAL ? e->real != 0 : e->integer != 0; }

/* Makes `e` a constant if its operands are constants, and returns it. */
expr *folded(expr *e);

/* The result, if compilers take the call for a constant, and else the call. */
expr *folded_call(parser *p, expr *call);

/* The most that an integer can be, or UNKNOWN_LENGTH. */
int64_t upper_bound(const expr *e);

/* ---- values.c: places, values and conversions ---- */

/* It takes its text from `a`, which may be NULL. */
expr *new_expr(parser *p, expr_kind kind, const ctype *type, expr *a);
expr *integer_constant(parser *p, const ctype *type, wide_bits value);
expr *real_constant(parser *p, const ctype *type, long double value);
expr *nothing(parser *p);
expr *variable(parser *p, symbol *s);
symbol *new_temporary(parser *p, const ctype *type);

/* Reads a place, and turns an array or a function into a pointer. */
expr *value_of(parser *p, expr *e);
expr *convert(parser *p, expr *e, const ctype *type);
expr *reinterpret(parser *p, expr *e, const ctype *type); /* the same bytes */
expr *promote(parser *p, expr *e);

/* In places, Clang forgets that a value came from a bit-field, and gives it the declared type. */
expr *without_width(parser *p, expr *e);

expr *address_of(parser *p, expr *place);
expr *dereference(parser *p, expr *pointer);
expr *member_of(parser *p, expr *e, const member *m);

/* Where it serves as a number, a name such as `y1` must be a variable of the host's that the kernel cannot see. */
void check_is_no_library_function(parser *p, const expr *e);

void append(expr_list *list, expr *e);

/* The list and then `last`, whose value it has. */
expr *sequence(parser *p, expr_list before, expr *last);

/* Evaluates `e` in `before`, and returns a value that `again` may repeat. */
expr *hold(parser *p, expr_list *before, expr *e);
expr *again(parser *p, const expr *held);

/* ---- operators.c ---- */

expr *unary(parser *p, int op, expr *a);
expr *binary(parser *p, int op, expr *a, expr *b);
expr *choice(parser *p, expr *test, expr *a, expr *b);
expr *assign(parser *p, expr *place, expr *value);
expr *update(parser *p, expr *place, int op, expr *operand, bool gives_old_value);
expr *subscript(parser *p, expr *a, expr *b);

/* An int that is 1 or 0. */
expr *truth_of(parser *p, expr *e);
expr *size_in_bytes(parser *p, const ctype *t);

/* ---- lanes.c: complex numbers and vectors ---- */

expr *lane(parser *p, const expr *held, int64_t k);
expr *from_lanes(parser *p, const ctype *type, expr_list lanes);
expr *lanes_convert(parser *p, expr *e, const ctype *type);
expr *lanes_unary(parser *p, int op, expr *a);
expr *lanes_binary(parser *p, int op, expr *a, expr *b);

/* __real__ or __imag__. */
expr *complex_part(parser *p, expr *e, bool is_imaginary);

/* ---- expressions.c ---- */

expr *parse_expression(parser *p);
expr *parse_assignment(parser *p);

/* From after the dot. */
expr *parse_member(parser *p, expr *e);

/* Returns an EXPR_INTEGER. */
expr *parse_integer_constant(parser *p);

/* ---- calls.c, builtins.c, generic_math.c ---- */

/* Up to and including the closing parenthesis. */
expr_list parse_arguments(parser *p);
expr *call(parser *p, expr *callee, expr_list arguments);

/* `b` may be NULL. */
expr *call_library(parser *p, const char *name, expr *a, expr *b);

/* Each value in the variable part of a call starts at a multiple of this. */
enum { VARARG_ALIGNMENT = 16 };

/* At a name that is followed by a parenthesis. NULL, with the cursor unmoved, unless it is such a builtin. */
expr *parse_builtin(parser *p);
expr *parse_generic_math(parser *p);

/* ---- overloads.c ---- */

/* Returns the function of the name `first` that has the parameters of `d`, which may be a new one. */
symbol *declare_overload(parser *p, symbol *first, declarator d);

/* From after the name. */
expr *parse_overloaded_call(parser *p, symbol *first);

/* ---- statements.c ---- */

stmt *new_statement(parser *p, stmt_kind kind, expr *value);
expr *parse_statement_expression(parser *p);

/* If `return_label` is given, `return` jumps to the label with that name. */
void parse_function_body(parser *p, symbol *function, const lexeme *return_label);

/* ---- each.c ---- */

/* From after `for (` up to the closing parenthesis. NULL, with the cursor unmoved, unless the loop is a CX_EACH. */
each_loop *parse_each_head(parser *p, expr **test, expr **step);
void finish_each(parser *p, each_loop *each, stmt *loop);
void check_jumps_around_each(parser *p, const stmt *body);
void note_accumulator(parser *p, symbol *local);

/* When all has been parsed. NULL unless there is a CX_EACH. */
const each_fold *folds_of_kernel(parser *p, symbol *iteration);

/* ---- kernel.c ---- */

/* In terms of cx_like, cx_a and cx_b. */
typedef struct reducer_text {
  const char *name, *identity, *combine, *after_iteration;
} reducer_text;

reducer_text text_of_reducer(job *j, const char *name);

/* One that is not in the text, at the place of the cursor. */
const lexeme *made_up_name(parser *p, const char *text);

/* ---- reach.c ---- */

/* Parses the bodies of the program's functions and of all that they reach, and refuses what a device cannot have. */
void reach_from_entries(parser *p, program *result, const lexeme *return_label);

#endif
