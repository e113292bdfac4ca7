/* CX_FOR, CX_REDUCE and CX_THEN: what can be checked without knowing the scheduler. */
#include "base/descriptor.h"
#include "base/error.h"
#include "base/lexer.h"
#include "base/version.h"
#include "sender/placeholder.h"
#include "sender/sender.h"

/* Follows C's rule: a value without a designator goes to the member after the last one. Member 0 is the range. */
given_arguments given_params(const field_info *params, const char *text) {
  given_arguments given = {0};
  uint64_t current = 0;
  int member = -1;
  int depth = 0;
  bool at_start = true;
  for (token t; (t = next_token(&text)).kind != TOKEN_END;) {
    if (at_start) {
      ++member;
      if (t.length == 1 && *t.text == '.') {
        t = next_token(&text);
        member = 0;
        for (int k = 0; member == 0 && params[k].name; ++k)
          if (token_is(t, params[k].name)) member = k + 1;
      }
      current = member > 0 && member <= MAX_PARAMS ? (uint64_t)1 << (member - 1) : 0;
      given.set |= current;
    }
    /* The macros call these within one pair of parentheses. Deeper ones belong to something else. */
    if (depth == 1 && *t.text == 'c' && (token_is(t, "cx_in_") || token_is(t, "cx_out_")))
      given.placeholders |= current;
    depth += token_nesting(t);
    at_start = depth == 0 && *t.text == ',';
  }
  return given;
}

static cx_status check_placeholder(placeholder p, const char *name, cx_type_ pointee, bool may_send, cx_error *err) {
  char given[TYPE_NAME_BYTES];
  char declared[TYPE_NAME_BYTES];
  if (p.kind == PLACEHOLDER_NONE) return CX_OK;
  if (p.kind == PLACEHOLDER_MOVED)
    return error_set(err, CX_ERR_INVALID, "argument %s adds to CX_IN or CX_OUT, which must be a whole argument", name);
  if (p.kind == PLACEHOLDER_TOO_LARGE)
    return error_set(err, CX_ERR_LIMIT, "argument %s: a value may have 32768 bytes, and CX_IN takes 0 to 65535", name);
  if (p.kind == PLACEHOLDER_OUT && !may_send)
    return error_set(err, CX_ERR_INVALID, "argument %s is CX_OUT, which only CX_THEN takes", name);
  /* A struct or an array may be seen through a pointer to its first member. */
  const bool is_aggregate = (p.type & 0xff) == CX_CLASS_OTHER_ && type_size(p.type) >= type_size(pointee);
  if (pointee != 0 && pointee != p.type && !is_aggregate)
    return error_set(err, CX_ERR_TYPE, "argument %s points to %s, but is given a value of %s", name,
                     type_name(pointee, declared), type_name(p.type, given));
  return CX_OK;
}

static cx_status check_range(const kernel_info *kernel, const cx_range *range, cx_error *err) {
  if (range->rank_ != kernel->rank)
    return error_set(err, CX_ERR_INVALID, "it has %d ind%s, but its range has %d dimension%s; use cx_range%d",
                     kernel->rank, kernel->rank == 1 ? "ex" : "ices", range->rank_, range->rank_ == 1 ? "" : "s",
                     kernel->rank);
  if (range->flaw_ == RANGE_OVERFLOWS)
    return error_set(err, CX_ERR_LIMIT, "the size of its range overflows; a range may have 2^63 - 1 iterations");
  if (range->flaw_ == RANGE_WITHOUT_NUMBER)
    return error_set(err, CX_ERR_INVALID,
                     "a bound of its range is CX_IN, CX_OUT or NaN; give a number, or use cx_range_at");
  if (range->flaw_ == RANGE_WITHOUT_LANES)
    return error_set(err, CX_ERR_INVALID, "the count of cx_lanes is negative, CX_IN, CX_OUT or NaN; give 0 or more");
  if (range->flaw_ == RANGE_WITHOUT_LIMIT) return error_set(err, CX_ERR_INVALID, "the count of cx_range_at is NULL");
  return check_placeholder(placeholder_read(range->limit_), "n of cx_range_at", ROUND_TYPE, false, err);
}

static bool is_known_to_be_sound(const kernel_info *kernel, const char *text) {
  for (size_t k = 0; k < REMEMBERED_TEXTS; ++k)
    if (atomic_load_explicit(&kernel->memo->sound_texts[k], memory_order_relaxed) == text) return true;
  return false;
}

static void remember_as_sound(const kernel_info *kernel, const char *text) {
  _Atomic(const char *) *texts = kernel->memo->sound_texts;
  size_t k = 0;
  while (k < REMEMBERED_TEXTS && atomic_load_explicit(&texts[k], memory_order_relaxed)) ++k;
  atomic_store_explicit(&texts[k < REMEMBERED_TEXTS ? k : (uintptr_t)text % REMEMBERED_TEXTS], text,
                        memory_order_relaxed);
}

/* Reading the text takes far longer than all the rest. */
static cx_status check_launch(const kernel_info *kernel, int kind, const void *args, const char *text, cx_error *err) {
  static const char *const macros[] = {"CX_FOR", "CX_REDUCE", "CX_THEN"};
  if (kind < CX_KIND_FOR_ || kind > CX_KIND_THEN_) return error_needs_newer_library(err, "this kind of step");
  if (kind != kernel->kind)
    return error_set(err, CX_ERR_INVALID, "it is a %s_KERNEL, so use %s, not %s", macros[kernel->kind],
                     macros[kernel->kind], macros[kind]);
  cx_status status = check_range(kernel, args, err);
  const bool is_known = is_known_to_be_sound(kernel, text);
  const given_arguments given = is_known ? (given_arguments){.set = UINT64_MAX} : given_params(kernel->params, text);
  for (int k = 0; status == CX_OK && kernel->params[k].name; ++k) {
    const field_info *param = &kernel->params[k];
    if (!(given.set >> k & 1))
      status = error_set(err, CX_ERR_INVALID, "argument %s is missing; add .%s = ...", param->name, param->name);
    else if (!param->is_pointer && (given.placeholders >> k & 1))
      status =
          error_set(err, CX_ERR_INVALID, "argument %s is CX_IN or CX_OUT; make the parameter a pointer", param->name);
    else if (param->is_pointer && type_size(param->type) != sizeof(void *))
      status = error_set(err, CX_ERR_INVALID, "parameter %s is an array; put it in a struct", param->name);
    else if (param->merge && is_placeholder(field_pointer(param, args)))
      status = error_set(err, CX_ERR_INVALID,
                         "argument %s is CX_IN or CX_OUT, but totals are stored there; give memory", param->name);
    else if (param->is_pointer)
      status = check_placeholder(placeholder_read(field_pointer(param, args)), param->name, param->pointee,
                                 kind == CX_KIND_THEN_, err);
  }
  if (status == CX_OK && !is_known) remember_as_sound(kernel, text);
  return status;
}

cx_sender *cx_launch_(const cx_kernel_ *kernel, int kind, const void *args, const char *text) {
  cx_error flaw;
  const kernel_info *info = read_kernel(kernel, &flaw);
  if (!info) return sender_broken(NULL, flaw.code, "%s", flaw.message);
  char name[KERNEL_NAME_BYTES];
  if (check_launch(info, kind, args, text, &flaw) != CX_OK)
    return sender_broken(NULL, flaw.code, "%s: %s", kernel_name(info, name), flaw.message);
  cx_sender *s = sender_create(SENDER_KERNEL, NULL, 0, args, info->args_size);
  if (s->kind != SENDER_BROKEN) s->kernel = info;
  return s;
}
