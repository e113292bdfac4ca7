/* Follows names from a kernel to the functions and static objects that it needs. Only those bodies are parsed. */
#include "lang/parse/parser.h"

typedef struct search {
  parser *p;
  program *whole;
  size_t pointer_call_count, pointed_to_count;
  unsigned reached_count;
  symbol **end;       /* of the list of what is reached */
  bool is_in_reducer; /* those run between iterations too, where nothing can be reported or looked up */
} search;

static void add(search *s, symbol *reached) {
  reached->is_reached = true;
  reached->is_in_reducer = s->is_in_reducer;
  reached->number = s->reached_count++;
  *s->end = reached;
  s->end = &reached->next_reached;
}

static void check_function(parser *p, const expr *use) {
  if (use->symbol->body_text || is_primitive(use->symbol)) return;
  /* What the C library's macros call. */
  if (token_starts_with(use->symbol->name->t, "__ctype_"))
    refuse_at(p, use->first, "<ctype.h> reads the host's locale; compare the characters yourself, as in c >= '0'");
  if (token_is(use->symbol->name->t, "__errno_location"))
    refuse_at(p, use->first, "`errno` belongs to a thread of the host; test the result, as with isnan");
  refuse_expr(
      p->job, use,
      "is a function with no body here, so only the host can call it; define it in this file or in a header, or "
      "call it in a host function");
}

static void check_variable(const search *s, const expr *use) {
  const residence where = residence_of(use->symbol);
  job *j = s->p->job;
  if (where == RESIDENCE_HOST && !use->symbol->is_defined && token_is(use->symbol->name->t, "signgam"))
    refuse_expr(j, use, "is set only by the host's lgamma; take the sign from tgamma");
  if (where == RESIDENCE_HOST && s->is_in_reducer)
    refuse_expr(j, use, "is a variable, which a reducer cannot read; make it const with its value in this file");
  if (where == RESIDENCE_HOST && use->symbol->type->kind == TYPE_RECORD && use->symbol->type->record->is_open_ended)
    refuse_expr(j, use,
                "has a flexible array member, whose length a device cannot know; make it const with its value in this "
                "file, or pass memory from cx_alloc");
  if (where != RESIDENCE_NONE) return;
  if (use->symbol->is_thread_local) refuse_expr(j, use, "belongs to a thread of the host; pass it as an argument");
  if (use->symbol->from == ORIGIN_COMPILER)
    refuse_expr(j, use, "has a size or a value that a device cannot know; pass it as an argument");
  refuse_expr(j, use, "exists only on the host; pass it as an argument, or compile the file with cexec-cc");
}

static void add_to_kind(symbol **list, symbol *reached) {
  reached->next_of_kind = *list;
  *list = reached;
}

/* Each call through a pointer becomes a choice among the functions whose address is taken. */
static void note_function_pointers(search *s, const expr *e) {
  const bool takes_address =
      e->kind == EXPR_ADDRESS && !e->op && e->a->kind == EXPR_VARIABLE && e->a->type->kind == TYPE_FUNCTION;
  if (takes_address && !e->a->symbol->is_pointed_to) {
    e->a->symbol->is_pointed_to = true;
    add_to_kind(&s->whole->pointed_to, e->a->symbol);
    ++s->pointed_to_count;
  }
  s->pointer_call_count += e->kind == EXPR_CALL && !direct_callee(e);
  if (s->pointer_call_count * s->pointed_to_count > MAX_POINTER_CALLS)
    refuse_expr(s->p->job, e,
                "takes the calls through pointers, times the functions whose address is taken, beyond %d; "
                "make such calls in one function",
                MAX_POINTER_CALLS);
}

static void visit(expr *e, void *context) {
  search *s = context;
  if (e->kind == EXPR_FAIL && s->is_in_reducer)
    refuse_at(s->p, e->first, "a reducer cannot fail, as assert, abort and exit do; check that in the kernel");
  const bool may_fail = e->kind == EXPR_CALL && direct_callee(e) && is_kernel_fail(direct_callee(e));
  if (may_fail && s->is_in_reducer)
    refuse_expr(s->p->job, e, "may fail, which a reducer cannot do; check that in the kernel");
  note_function_pointers(s, e);
  if (e->kind != EXPR_VARIABLE || e->symbol->is_reached) return;
  if (e->symbol->kind != SYMBOL_FUNCTION && e->symbol->kind != SYMBOL_STATIC) return;
  complete_symbol(s->p, e->symbol);
  if (e->symbol->kind == SYMBOL_FUNCTION) check_function(s->p, e);
  else check_variable(s, e);
  if (e->symbol->kind == SYMBOL_STATIC && residence_of(e->symbol) == RESIDENCE_HOST)
    add_to_kind(&s->whole->host_variables, e->symbol);
  add(s, e->symbol);
}

static bool visit_fold(const stmt *s, void *context) {
  const each_fold *fold = s->each ? s->each->fold : NULL;
  job *j = ((search *)context)->p->job;
  if (fold) visit_expressions(j, &(stmt){STMT_EXPRESSION, .first = s->first, .value = fold->clear}, visit, context);
  if (fold) visit_expressions(j, &(stmt){STMT_EXPRESSION, .first = s->first, .value = fold->merge}, visit, context);
  return true;
}

static void follow_initial_values(search *s, const symbol *object) {
  for (const initial_value *v = object->initial; v; v = v->next)
    if (v->value && !is_constant(v->value))
      visit_expressions(s->p->job, &(stmt){STMT_EXPRESSION, .first = object->name, .value = v->value}, visit, s);
}

static void reach_from(search *s, symbol *entry, const program *whole, const lexeme *return_label) {
  if (!entry) return;
  add(s, entry);
  for (symbol *at = entry; at; at = at->next_reached) {
    if (at->kind == SYMBOL_STATIC && residence_of(at) != RESIDENCE_HOST) follow_initial_values(s, at);
    if (!at->body_text) continue;
    parse_function_body(s->p, at, at == whole->iteration ? return_label : NULL);
    visit_tree(s->p->job, at->body, visit_fold, visit, s);
  }
}

void reach_from_entries(parser *p, program *result, const lexeme *return_label) {
  search s = {.p = p, .whole = result, .end = &result->reached, .is_in_reducer = true};
  reach_from(&s, result->clear, result, NULL);
  reach_from(&s, result->merge, result, NULL);
  reach_from(&s, result->store, result, NULL);
  reach_from(&s, result->clear_element, result, NULL);
  reach_from(&s, result->merge_element, result, NULL);
  s.is_in_reducer = false;
  reach_from(&s, result->run, result, return_label);
}
