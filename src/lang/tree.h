/* The typed tree: the one form of a kernel's C that the proofs and the emitter read.
 *
 * The parser leaves little of C's variety in it. Every conversion and every read of memory is a node of its own. An
 * enum is its integer type, a subscript is pointer arithmetic, `break` is a jump, and arithmetic on complex numbers and
 * on vectors is arithmetic on their lanes. Constant expressions are already folded. */
#ifndef CEXEC_LANG_TREE_H
#define CEXEC_LANG_TREE_H

#include "lang/source.h"

__extension__ typedef unsigned __int128 wide_bits;
__extension__ typedef __int128 wide_signed;

typedef struct ctype ctype;
typedef struct expr expr;
typedef struct stmt stmt;
typedef struct symbol symbol;
typedef struct each_loop each_loop;

/* ---- Types ---- */

typedef enum type_kind {
  TYPE_VOID,
  TYPE_BOOL,
  TYPE_INTEGER,
  TYPE_REAL,
  TYPE_POINTER,
  TYPE_ARRAY,
  TYPE_FUNCTION,
  TYPE_RECORD,  /* a struct or a union */
  TYPE_COMPLEX, /* a record of two lanes */
  TYPE_VECTOR,  /* GNU C's, likewise a record of lanes */
  TYPE_OPAQUE   /* such as _Float128: it has a size, but no kernel can compute with it */
} type_kind;

enum { QUALIFIER_CONST = 1, QUALIFIER_VOLATILE = 2, QUALIFIER_ATOMIC = 4 };
enum { UNKNOWN_LENGTH = -1 };

typedef struct member {
  struct member *next;
  const lexeme *name; /* NULL for an anonymous struct or union, a lane, or a bit-field that only pads */
  const ctype *type;
  size_t offset;
  bool is_bit_field;
  int first_bit, width; /* the first is below 8, and counts from `offset` */
  int number;
} member;

typedef struct record {
  const lexeme *tag;
  bool is_union, is_complete;
  bool is_at_file_scope;   /* so a declaration that has not been parsed yet may complete it */
  bool has_wide_vector;    /* of more than 16 bytes */
  bool is_open_ended;      /* by a flexible array member, so an object may be larger than its type */
  bool is_declared_packed; /* these two are from attributes before its definition, which only Clang obeys */
  size_t declared_align;
  const symbol *mentioned_in; /* the function that first named it, if that did not define it */
  member *members;
  token_map by_name; /* for member_towards, which fills it */
  size_t size, align;
  int depth;                /* of the records inside it */
  const char *emitted_name; /* the emitter's */
  bool is_accumulator;      /* likewise */
} record;

typedef struct signature {
  symbol *params; /* linked by `next` */
  bool is_variadic, has_prototype;
  expr *lengths; /* a list that sets the variable lengths in the parameters' types */
} signature;

struct ctype {
  type_kind kind;
  unsigned qualifiers;
  size_t size, align; /* use size_of and align_of */
  bool is_unsigned;
  int rank;                /* tells apart integer types of one size, and orders them */
  int bits;                /* of an integer; fewer than its size has where GCC computes with a wide bit-field */
  const ctype *base;       /* what it points to, holds or returns */
  int64_t length;          /* of an array or a vector */
  symbol *length_variable; /* holds the length of a variable-length array */
  int64_t max_length;      /* the most that this can be, or UNKNOWN_LENGTH */
  record *record;
  const void *enumeration; /* tells one enum from another */
  const signature *signature;
  int depth;
  size_t parts; /* the parameters inside it, which bound the time that a comparison takes */
};

extern const ctype void_type, bool_type, int_type, unsigned_type, long_type, size_type, float_type, double_type,
    long_double_type, byte_pointer_type;

/* `size` is 1, 2, 4, 8 or 16. */
const ctype *integer_type(size_t size, bool is_unsigned);

static inline bool is_integer(const ctype *t) { return t->kind == TYPE_BOOL || t->kind == TYPE_INTEGER; }
static inline bool is_number(const ctype *t) { return is_integer(t) || t->kind == TYPE_REAL; }
static inline bool is_scalar(const ctype *t) { return is_number(t) || t->kind == TYPE_POINTER; }
static inline bool has_lanes(const ctype *t) { return t->kind == TYPE_COMPLEX || t->kind == TYPE_VECTOR; }
static inline bool is_long_double(const ctype *t) { return t->kind == TYPE_REAL && t->size > sizeof(double); }

/* 0 for an incomplete type and for one of variable length. */
static inline size_t size_of(const ctype *t) { return t->kind == TYPE_RECORD ? t->record->size : t->size; }
static inline size_t align_of(const ctype *t) { return t->align ? t->align : t->record->align; }

/* What an array holds in the end. Any other type is its own. */
const ctype *innermost(const ctype *t);
bool has_variable_size(const ctype *t);

static inline bool points_to_const(const ctype *t) {
  return t->kind == TYPE_POINTER && (innermost(t->base)->qualifiers & QUALIFIER_CONST);
}

/* The bytes that an object needs, for the longest that its arrays can be. SIZE_MAX if they have no bound. */
size_t storage_size(const ctype *t);

/* As C defines it, but the qualifiers of the two types themselves do not count. */
bool are_compatible(const ctype *a, const ctype *b);

/* ---- What names stand for ---- */

/* The value of one part of an object. With no `value`, it sets the part back to zero. */
typedef struct initial_value {
  struct initial_value *next;
  size_t offset;
  const ctype *type;
  const member *bit_field; /* or NULL */
  expr *value;
} initial_value;

typedef enum symbol_kind {
  SYMBOL_LOCAL,     /* all of them last as long as their function */
  SYMBOL_TEMPORARY, /* a local that the parser made */
  SYMBOL_STATIC,
  SYMBOL_FUNCTION,
  SYMBOL_TYPEDEF,
  SYMBOL_ENUMERATOR,
  SYMBOL_LABEL /* declared by __label__ */
} symbol_kind;

typedef enum inlining { INLINE_IF_WORTHWHILE, INLINE_ALWAYS, INLINE_NEVER } inlining;

struct symbol {
  symbol *next;         /* parameter */
  symbol *next_reached; /* see `program` */
  symbol *next_of_kind; /* likewise */
  symbol_kind kind;
  const lexeme *name;       /* where it was declared, even if it has no name */
  const lexeme *first_name; /* the same, until a function's definition takes the place of its prototype */
  const ctype *type;
  const ctype *type_as_declared; /* of a parameter, before an array became a pointer */
  size_t align;                  /* asked for by its declaration, or 0 */
  origin from;
  expr *constant;    /* its value, if that is known and cannot change */
  bool is_addressed; /* its address is a value somewhere */
  bool is_reached;
  unsigned number;    /* among those that are */
  bool is_in_reducer; /* a reducer reaches it */
  bool is_pointed_to; /* a function that may be called through a pointer */
  initial_value *initial;
  struct label *label;
  const char *reducer;   /* its name, for an accumulator of the kernel */
  const each_loop *each; /* the innermost one that it is declared in, or counts; or NULL */

  /* Static objects. */
  bool is_at_file_scope, is_defined, has_initialiser, has_section, is_thread_local;
  bool is_local_table;     /* the program declared it as a constant local */
  bool has_computed_value; /* its initialiser is not known before the program runs */
  const char *bytes;       /* of a string literal */
  size_t extra_bytes;      /* that the initialiser gives to a flexible array member */

  /* Functions. One with no body from ORIGIN_LIBRARY is a primitive, which the target provides. */
  const lexeme *body_text;
  stmt *body;      /* parsed once the function is reached */
  symbol *varargs; /* the hidden last parameter of a variadic one */
  inlining inlining;
  bool is_overloaded;
  symbol *next_overload;

  bool is_certainly_called; /* these two are the effects' */
  struct tracked_symbol *tracked;
  struct emitted_symbol *emitted; /* the emitter's */
  struct team_symbol *team;       /* these two are set in teams/ */
  uint64_t object_bit;            /* by which the effects tell what may point to it */
};

/* What a device has of a static object. */
typedef enum residence {
  RESIDENCE_CONSTANT,  /* its initial value, which cannot change */
  RESIDENCE_UNCHANGED, /* the same, for a static local that is not const, or a volatile constant; no kernel may write it
                        */
  RESIDENCE_OWN_COPY,  /* a copy that has nothing to do with the host's: a variable in CX_SHARED without cexec-cc */
  RESIDENCE_HOST,      /* the host's value, taken when the step is submitted; no kernel may write it */
  RESIDENCE_NONE
} residence;

residence residence_of(const symbol *s);

static inline bool is_primitive(const symbol *function) {
  return function->from == ORIGIN_LIBRARY && !function->body_text;
}

static inline bool is_kernel_fail(const symbol *s) {
  return s->kind == SYMBOL_FUNCTION && is_primitive(s) && token_is(s->name->t, "cx_kernel_fail");
}

/* ---- Expressions ---- */

typedef enum expr_kind {
  /* Places in memory. Their values are read only by EXPR_LOAD. */
  EXPR_VARIABLE, /* symbol, which may be a function */
  EXPR_DEREF,    /* *a */
  EXPR_MEMBER,   /* a.member, where `a` is a place or a value */
  EXPR_LITERAL,  /* the local `symbol`, which is zeroed and given its `initial` values each time */
  /* Values. */
  EXPR_INTEGER,  /* integer, extended from the type's bits; also a pointer made from a number */
  EXPR_REAL,     /* real */
  EXPR_LOAD,     /* of the place a */
  EXPR_ADDRESS,  /* of the place a, or of its first element; `op` is set if a call names its function in this way */
  EXPR_CONVERT,  /* a, from one scalar type to another or to void; `op` is set if the program asked for it */
  EXPR_UNARY,    /* op a, for - and ~ */
  EXPR_BINARY,   /* a op b, of one type unless it is a shift */
  EXPR_OFFSET,   /* the pointer a, moved by the long b times `stride`'s size */
  EXPR_CHOICE,   /* a ? b : c */
  EXPR_ASSIGN,   /* a = b */
  EXPR_UPDATE,   /* b if there is one; symbol = a; a = c. Its value is `symbol` if `op` is set, and else the new one */
  EXPR_SEQUENCE, /* the list a, with the value of the last */
  EXPR_BLOCK,    /* the statements of `block`, and then b if there is one */
  EXPR_CALL,     /* the function that a points to, with the list b */
  EXPR_LANES,    /* a complex number or vector made of the list a */
  EXPR_FAIL,     /* ends the iteration and fails the step, with `message` */
  EXPR_DEVICE_CODE /* the library's own text for a GPU, in which the list a are names of the tree */
} expr_kind;

struct expr {
  expr_kind kind;
  int op; /* a lexeme's id */
  const ctype *type;
  expr *a, *b, *c;
  expr *next;
  const lexeme *first, *end; /* its text */
  union {
    wide_bits integer;
    long double real;
    symbol *symbol;
    const member *member;
    const ctype *stride;
    stmt *block;
    const char *message;
    bool is_guarded; /* an EXPR_BINARY of two pointers, which effects/copies.c wants tested when it runs */
  };
};

static inline bool is_place(const expr *e) { return e->kind <= EXPR_LITERAL; }
static inline bool is_constant(const expr *e) { return e->kind == EXPR_INTEGER || e->kind == EXPR_REAL; }
static inline bool is_store(const expr *e) { return e->kind == EXPR_ASSIGN || e->kind == EXPR_UPDATE; }

/* What `e` is a member of, through all levels; or `e` itself. */
static inline const expr *whole_of(const expr *e) {
  while (e->kind == EXPR_MEMBER) e = e->a;
  return e;
}

static inline bool is_guarded(const expr *e) { return e->kind == EXPR_BINARY && e->is_guarded; }

bool is_comparison(int op);

/* The function that a call names, or NULL if it goes through a pointer. */
symbol *direct_callee(const expr *call);

/* Whether `e` is the address of a static object or a function, plus a number of bytes. */
bool find_static_address(const expr *e, symbol **object, int64_t *offset);

/* Whether all the values are known before the program runs. */
bool is_static_initialiser(const initial_value *list);

/* "file:line: `text` cause", for a refusal that is kept until a target needs it. */
const char *describe_expr(job *j, const expr *e, const char *cause);

/* "`text` message", at the place of `e`. */
_Noreturn void refuse_expr(job *j, const expr *e, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* For "%.*s". */
#define NAME_OF(lexeme) (int)(lexeme)->t.length, (lexeme)->t.text

/* ---- Statements ---- */

typedef struct label {
  struct label *next; /* with a name, in its function */
  const lexeme *name; /* NULL for one that the parser made */
  int number;
  bool is_used, is_placed;
  const each_loop *within;  /* the innermost one around its place, or NULL */
  size_t jump_count, stamp; /* for teams/ */
} label;

typedef struct switch_case {
  struct switch_case *next;
  expr *low, *high; /* constants; the second only in GNU C's `case 1 ... 5` */
  label *target;
} switch_case;

typedef enum stmt_kind {
  STMT_EXPRESSION, /* value */
  STMT_BLOCK,      /* the list `body` */
  STMT_IF,         /* if (value) body else otherwise */
  STMT_LOOP,       /* body, for ever */
  STMT_SWITCH,     /* jumps to the case for `value`, or else to `target` */
  STMT_LABEL,      /* target */
  STMT_GOTO,       /* target */
  STMT_RETURN      /* value, if there is one */
} stmt_kind;

struct stmt {
  stmt_kind kind;
  stmt *next;
  const lexeme *first;
  expr *value;
  stmt *body, *otherwise;
  label *target;
  switch_case *cases;
  const each_loop *each;   /* set in the STMT_LOOP of a CX_EACH */
  const each_loop *within; /* the innermost one whose body it is in, or NULL */
};

/* How the lanes of a team fold into a variable. Only a team runs the two expressions. */
typedef struct each_fold {
  const struct each_fold *next; /* among a kernel's accumulators */
  symbol *accumulator, *later;
  expr *clear, *merge; /* assign it the identity; and combine `later` into it */
} each_fold;

/* A CX_EACH is in the tree as the plain loop that it means, after a statement that evaluates `start`. */
struct each_loop {
  const stmt *loop; /* its list holds the test, the body, the label for `continue`, and the step */
  symbol *index;
  expr *start; /* assigns the index */
  expr *end;   /* in the type in which the index is compared with it */
  const each_fold *fold;
  const each_loop *outer; /* in the same function */
  const each_loop *inner; /* if that is the whole of its body */
};

static inline const stmt *body_of_each(const each_loop *each) { return each->loop->body->next; }

/* The CX_EACH that the statement is, perhaps in braces; or NULL. */
const each_loop *only_each_in(const stmt *s);

/* Calls `visit` for each expression inside a statement, the outer ones first. */
void visit_expressions(job *j, const stmt *s, void (*visit)(expr *e, void *context), void *context);

/* The same, and `enter` for each statement, whose inside is skipped if that returns false. Either may be NULL. */
void visit_tree(job *j, const stmt *s, bool (*enter)(const stmt *s, void *context),
                void (*visit)(expr *e, void *context), void *context);

/* `e` without the expressions after it in its list. The statement lives in the job's memory. */
const stmt *as_statement(job *j, const expr *e);

/* ---- Programs ---- */

/* A kernel as C functions, with all that they reach. */
typedef struct program {
  const kernel_info *kernel;
  symbol *reached;                     /* functions and static objects, linked by `next_reached` */
  symbol *pointed_to, *host_variables; /* two kinds among them, linked by `next_of_kind` */
  symbol *iteration; /* the body. It takes the indices, the parameters and then a pointer to the accumulators */
  symbol *run;       /* calls it, with the argument struct */
  symbol *clear, *merge, *store;         /* NULL unless it is a reduction */
  symbol *clear_element, *merge_element; /* NULL unless it has array accumulators */
  const ctype *sums_type;
  bool has_each;
  const char *misused_each;      /* NULL, or "file:line: `text` cause; remedy", for which a device refuses the kernel */
  const each_fold *accumulators; /* the kernel's, if there is a CX_EACH */
} program;

/* The parameter of `iteration` for the kernel's parameter `k`. */
symbol *symbol_of_param(const program *whole, int k);

/* Whether the call passes what the function takes, and expects what it returns. */
bool takes_arguments_of(const expr *call, const symbol *function);

#endif
