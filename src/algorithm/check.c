#include "algorithm/check.h"

#include "algorithm/bins.h"
#include "algorithm/signature.h"
#include "backend/memory.h"
#include "base/error.h"
#include "sender/placeholder.h"
#include "sender/sender.h"

#include <math.h>

/* ---- Arrays ---- */

static bool finds_bounds(const cx_algorithm *a) {
  return a->kind == CX_ALGORITHM_LOWER_BOUND || a->kind == CX_ALGORITHM_UPPER_BOUND;
}

static const char *argument_name(const cx_algorithm *a, int k) {
  static const char *const names[] = {"out", "out_keys", "in", "other", "keys", "values"};
  if (k == OTHER && has_offsets(a)) return "offsets";
  if (k == OTHER && argument_role(a, k) == INDICES) return "indices";
  return k == OTHER && finds_bounds(a) ? "sorted" : names[k];
}

/* The elements that are sure to be used. */
static uint64_t least_length(const cx_algorithm *a, int k) {
  switch (signature_of(a->kind)->arguments[k] & ~ROLE_BITS) {
  case LENGTH_N: return argument_role(a, k) == ABSENT ? 0 : (uint64_t)a->n;
  case LENGTH_M: return (uint64_t)a->m;
  case LENGTH_N_PLUS_M: return (uint64_t)a->n + (uint64_t)a->m;
  case LENGTH_OFFSETS: return a->m > 0 ? (uint64_t)a->m + 1 : 0;
  case LENGTH_SOME: return a->n > 0;
  case LENGTH_SOME_OF_EITHER: return a->n > 0 || a->m > 0;
  default: return 0;
  }
}

static cx_status check_array(const cx_algorithm *a, int k, const element_types *t, cx_error *err) {
  const int role = argument_role(a, k);
  const cx_array *array = argument_at(a, k);
  const char *name = argument_name(a, k);
  const cx_type_ wanted = role == KEYS ? t->key.type_ : role == VALUES ? t->value.type_ : t->sum.type_;
  char found[TYPE_NAME_BYTES];
  char other[TYPE_NAME_BYTES];
  if (role == ABSENT) return CX_OK;
  if (array->type_ != wanted)
    return error_set(err, CX_ERR_TYPE, "argument %s points to %s, but must match the other array, of %s", name,
                     type_name(array->type_, found), type_name(wanted, other));
  if ((role == INDICES || (k == OTHER && has_offsets(a))) && !is_integer(array->type_))
    return error_set(err, CX_ERR_TYPE, "argument %s points to %s; use an integer type", name,
                     type_name(array->type_, found));
  if (array->element_size == 0 || least_length(a, k) > PTRDIFF_MAX / 2 / array->element_size)
    return error_set(err, CX_ERR_LIMIT, "argument %s is too long to exist", name);
  if (least_length(a, k) > 0 && !array->data) return error_set(err, CX_ERR_INVALID, "argument %s is NULL", name);
  if (is_placeholder(array->data))
    return error_set(err, CX_ERR_INVALID, "argument %s is CX_IN or CX_OUT, which only kernels take", name);
  return CX_OK;
}

static cx_status check_overlap(const cx_algorithm *a, int written, int other, cx_error *err) {
  const cx_array *x = argument_at(a, written);
  const cx_array *y = argument_at(a, other);
  const uintptr_t x_end = (uintptr_t)x->data + least_length(a, written) * x->element_size;
  const uintptr_t y_end = (uintptr_t)y->data + least_length(a, other) * y->element_size;
  if (least_length(a, written) == 0 || least_length(a, other) == 0) return CX_OK;
  if (x_end <= (uintptr_t)y->data || y_end <= (uintptr_t)x->data) return CX_OK;
  const int flags = signature_of(a->kind)->flags;
  const bool may_be_same = (written == OUT && other == IN && (flags & OUT_MAY_BE_IN)) ||
                           (written == OUT_KEYS && other == KEY_ARRAY && (flags & OUT_KEYS_MAY_BE_KEYS));
  if (may_be_same && x->data == y->data && x->type_ == y->type_) return CX_OK;
  return error_set(err, CX_ERR_INVALID, "arguments %s and %s overlap; use %sseparate arrays", argument_name(a, written),
                   argument_name(a, other), may_be_same ? "the very same array or " : "");
}

/* ---- Functions ---- */

static cx_status check_params(const cx_algorithm *a, cx_error *err) {
  const function_info *f = a->function_;
  if (f->args_size > MOST_ARGS_BYTES || f->args_align > _Alignof(cx_how_))
    return error_set(err, CX_ERR_LIMIT,
                     "the parameters of %s may have %d bytes, aligned to at most 8; pass a pointer to them", f->name,
                     MOST_ARGS_BYTES - 8);
  const given_arguments given = given_params(f->params, a->args_text_);
  for (int k = 0; f->params[k].name; ++k) {
    const field_info *param = &f->params[k];
    if (!(given.set >> k & 1))
      return error_set(err, CX_ERR_INVALID, "argument %s of %s is missing; add .%s = ...", param->name, f->name,
                       param->name);
    if (param->is_pointer && type_size(param->type) != sizeof(void *))
      return error_set(err, CX_ERR_INVALID, "parameter %s of %s is an array; put it in a struct", param->name, f->name);
    if (param->is_pointer ? is_placeholder(field_pointer(param, a->args_)) : given.placeholders >> k & 1)
      return error_set(err, CX_ERR_INVALID,
                       "argument %s of %s is CX_IN or CX_OUT; store the value with CX_INTO, and pass its address",
                       param->name, f->name);
  }
  return CX_OK;
}

static cx_status check_sums(const element_types *t, cx_error *err) {
  char element[TYPE_NAME_BYTES];
  char sum[TYPE_NAME_BYTES];
  if (t->sum.element_size > MOST_SUM_BYTES || t->sum.align_ > SUM_ALIGNMENT)
    return error_set(err, CX_ERR_LIMIT, "an accumulator may have %d bytes, aligned to at most %d", MOST_SUM_BYTES,
                     SUM_ALIGNMENT);
  if (t->converts && (!t->value_number || !t->sum_number || t->value.element_size > sizeof(wide_number)))
    return error_set(err, CX_ERR_TYPE, "elements of %s cannot be converted to an accumulator of %s",
                     type_name(t->value.type_, element), type_name(t->sum.type_, sum));
  return CX_OK;
}

static cx_status check_function(const cx_algorithm *a, const element_types *t, cx_error *err) {
  static const char *const roles[] = {
      [CX_ROLE_PREDICATE_] = "a predicate", [CX_ROLE_ORDER_] = "an order", [CX_ROLE_REDUCER_] = "a reducer"};
  const function_info *f = &t->function;
  const int role = signature_of(a->kind)->function_role;
  const cx_type_ element = role == CX_ROLE_REDUCER_ ? t->sum.type_ : t->key.type_;
  char found[TYPE_NAME_BYTES];
  char wanted[TYPE_NAME_BYTES];
  if (role == 0) return CX_OK;
  if (f->role != role) return error_set(err, CX_ERR_INVALID, "it takes %s, and %s is not one", roles[role], f->name);
  if (!f->source && !number_of(element))
    return error_set(err, CX_ERR_TYPE, "%s is for numbers, not %s; define a %s", f->name, type_name(element, found),
                     role == CX_ROLE_REDUCER_ ? "CX_REDUCER" : "CX_COMPARATOR");
  if (f->source && f->type != element)
    return error_set(err, CX_ERR_TYPE, "%s takes %s, but is given %s", f->name, type_name(f->type, wanted),
                     type_name(element, found));
  return role == CX_ROLE_REDUCER_ ? check_sums(t, err) : f->params ? check_params(a, err) : CX_OK;
}

/* ---- Whole calls ---- */

/* The value of a CX_FILL, or the first and step of a CX_SEQUENCE. Programs of version 0.1 do not give their text. */
static cx_status check_constants(const cx_algorithm *a, cx_error *err) {
  static const field_info unnamed[] = {{0}};
  if (!a->constants || !a->args_text_ || !given_params(unnamed, a->args_text_).placeholders) return CX_OK;
  return error_set(err, CX_ERR_INVALID, "a constant is CX_IN or CX_OUT, which only kernels take");
}

static cx_status check_bins(const cx_algorithm *a, cx_error *err) {
  const double low = a->cx_low_.rounded_;
  const double high = a->cx_high_.rounded_;
  cx_whole_bins_ exact;
  if (find_whole_bins(a, &exact) || (low < high && isfinite((high - low) * (double)a->m))) return CX_OK;
  return error_set(err, CX_ERR_INVALID, "[%g, %g) cannot be cut into bins; give a finite low below a finite high", low,
                   high);
}

static cx_status check_index_range(const cx_algorithm *a, cx_error *err) {
  const size_t bits = 8 * a->out.element_size - (type_class(a->out.type_) == CX_CLASS_SIGNED_);
  if (bits >= 63 || a->m >> bits == 0) return CX_OK;
  return error_set(err, CX_ERR_LIMIT, "the elements of out cannot hold the index %lld; use a wider type",
                   (long long)a->m);
}

cx_status check_algorithm(const cx_algorithm *a, cx_error *err) {
  const signature *sig = signature_of(a->kind);
  const element_types t = types_of(a);
  cx_status status = CX_OK;
  for (int k = 0; status == CX_OK && k < ARGUMENTS; ++k) status = check_array(a, k, &t, err);
  for (int written = OUT; written <= OUT_KEYS; ++written)
    for (int k = written + 1; status == CX_OK && k < ARGUMENTS; ++k) status = check_overlap(a, written, k, err);
  if (status == CX_OK) status = check_overlap(a, KEY_ARRAY, VALUE_ARRAY, err);
  if (status == CX_OK && a->kind == CX_ALGORITHM_SEGMENTED_SORT) status = check_overlap(a, KEY_ARRAY, OTHER, err);
  if (status == CX_OK) status = check_function(a, &t, err);
  if (status == CX_OK) status = check_constants(a, err);
  if (status != CX_OK) return status;
  char found[TYPE_NAME_BYTES];
  if ((sig->flags & NUMBER_KEYS) && !t.key_number)
    return error_set(err, CX_ERR_TYPE, "it needs numbers, not %s", type_name(t.key.type_, found));
  if (a->kind == CX_ALGORITHM_HISTOGRAM) return check_bins(a, err);
  return finds_bounds(a) ? check_index_range(a, err) : CX_OK;
}

cx_status check_algorithm_memory(const cx_algorithm *a, const cx_scheduler *s, cx_error *err) {
  bool reads_host = false;
  cx_status status = CX_OK;
  for (int k = 0; status == CX_OK && k < ARGUMENTS; ++k)
    if (least_length(a, k) > 0)
      status = memory_check_argument(s, argument_name(a, k), argument_at(a, k)->data, &reads_host, err);
  const function_info *f = a->function_;
  for (const field_info *param = f ? f->params : NULL; status == CX_OK && param && param->name; ++param) {
    const void *pointer = param->is_pointer ? field_pointer(param, a->args_) : NULL;
    /* The planner does not see these pointers, so it could not order a staged copy before their use. */
    if (pointer) status = memory_check_argument(s, param->name, pointer, NULL, err);
  }
  return status;
}
