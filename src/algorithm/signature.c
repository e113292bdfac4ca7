#include "algorithm/signature.h"

#define TESTS CX_ROLE_PREDICATE_
#define ORDERS CX_ROLE_ORDER_
#define REDUCES CX_ROLE_REDUCER_

#define SCAN REDUCES, {[OUT] = SUMS, [IN] = VALUES}, OUT_MAY_BE_IN
#define SCAN_BY_KEY REDUCES, {[OUT] = SUMS, [IN] = VALUES, [KEY_ARRAY] = KEYS}, OUT_MAY_BE_IN | NUMBER_KEYS
#define SELECT(role, length) role, {[OUT] = KEYS | (length), [IN] = KEYS}, OUT_MAY_BE_IN
#define BOUNDS ORDERS, {[OUT] = INDICES, [IN] = KEYS, [OTHER] = KEYS | LENGTH_M}, 0
#define SET(length) ORDERS, {[OUT] = KEYS | (length), [IN] = KEYS, [OTHER] = KEYS | LENGTH_M}, 0

#define ROW(kind, ...) [CX_ALGORITHM_##kind] = {"CX_" #kind, __VA_ARGS__}

static const signature signatures[] = {
    ROW(FILL, 0, {[OUT] = KEYS}, 0),
    ROW(SEQUENCE, 0, {[OUT] = KEYS}, NUMBER_KEYS),
    ROW(GATHER, 0, {[OUT] = KEYS, [IN] = KEYS | LENGTH_SOME, [OTHER] = INDICES}, 0),
    ROW(SCATTER, 0, {[OUT] = KEYS | LENGTH_SOME, [IN] = KEYS, [OTHER] = INDICES}, 0),
    ROW(REVERSE, 0, {[OUT] = KEYS, [IN] = KEYS}, OUT_MAY_BE_IN),
    ROW(REDUCE_ARRAY, REDUCES, {[OUT] = SUMS | LENGTH_NONE, [IN] = VALUES}, 0),
    ROW(INNER_PRODUCT, REDUCES, {[OUT] = SUMS | LENGTH_NONE, [IN] = VALUES, [OTHER] = VALUES}, 0),
    ROW(MIN_ELEMENT, ORDERS, {[IN] = KEYS}, 0),
    ROW(MAX_ELEMENT, ORDERS, {[IN] = KEYS}, 0),
    ROW(COUNT_IF, TESTS, {[IN] = KEYS}, 0),
    ROW(FIND_IF, TESTS, {[IN] = KEYS}, 0),
    ROW(EQUAL, ORDERS, {[IN] = KEYS, [OTHER] = KEYS}, 0),
    ROW(IS_SORTED, ORDERS, {[IN] = KEYS}, 0),
    ROW(HISTOGRAM, 0, {[OUT] = INDICES | LENGTH_M, [IN] = KEYS}, NUMBER_KEYS),
    ROW(INCLUSIVE_SCAN, SCAN),
    ROW(EXCLUSIVE_SCAN, SCAN),
    ROW(INCLUSIVE_SCAN_BY_KEY, SCAN_BY_KEY),
    ROW(EXCLUSIVE_SCAN_BY_KEY, SCAN_BY_KEY),
    ROW(REDUCE_BY_KEY, REDUCES,
        {[OUT] = SUMS | LENGTH_SOME, [OUT_KEYS] = KEYS | LENGTH_SOME, [IN] = VALUES, [KEY_ARRAY] = KEYS}, NUMBER_KEYS),
    ROW(COPY_IF, SELECT(TESTS, LENGTH_SOME)),
    ROW(REMOVE_IF, SELECT(TESTS, LENGTH_SOME)),
    ROW(PARTITION, SELECT(TESTS, LENGTH_N)),
    ROW(UNIQUE, SELECT(ORDERS, LENGTH_SOME)),
    ROW(SORT, ORDERS, {[KEY_ARRAY] = KEYS}, 0),
    ROW(SORT_BY_KEY, ORDERS, {[KEY_ARRAY] = KEYS, [VALUE_ARRAY] = VALUES}, 0),
    ROW(MERGE, ORDERS, {[OUT] = KEYS | LENGTH_N_PLUS_M, [IN] = KEYS, [OTHER] = KEYS | LENGTH_M}, 0),
    ROW(LOWER_BOUND, BOUNDS),
    ROW(UPPER_BOUND, BOUNDS),
    ROW(ADJACENT_DIFFERENCE, 0, {[OUT] = KEYS, [IN] = KEYS}, OUT_MAY_BE_IN | NUMBER_KEYS),
    ROW(MISMATCH, ORDERS, {[IN] = KEYS, [OTHER] = KEYS}, 0),
    ROW(UNIQUE_BY_KEY, ORDERS,
        {[OUT] = VALUES | LENGTH_SOME, [OUT_KEYS] = KEYS | LENGTH_SOME, [IN] = VALUES, [KEY_ARRAY] = KEYS},
        OUT_MAY_BE_IN | OUT_KEYS_MAY_BE_KEYS),
    /* Its sums are taken, so its offsets are its keys. */
    ROW(SEGMENTED_REDUCE, REDUCES,
        {[OUT] = SUMS | LENGTH_M, [IN] = VALUES | LENGTH_SOME_OF_EITHER, [OTHER] = KEYS | LENGTH_OFFSETS}, 0),
    ROW(SEGMENTED_SORT, ORDERS, {[OTHER] = INDICES | LENGTH_OFFSETS, [KEY_ARRAY] = KEYS}, 0),
    ROW(SET_UNION, SET(LENGTH_SOME_OF_EITHER)),
    ROW(SET_INTERSECTION, SET(LENGTH_SOME)),
    ROW(SET_DIFFERENCE, SET(LENGTH_SOME)),
    ROW(SET_SYMMETRIC_DIFFERENCE, SET(LENGTH_SOME_OF_EITHER)),
};

const signature *signature_of(cx_algorithm_kind kind) {
  return (size_t)kind < sizeof signatures / sizeof *signatures ? &signatures[kind] : NULL;
}

size_t constants_size(const cx_algorithm *a) {
  switch (a->kind) {
  case CX_ALGORITHM_FILL: return a->out.element_size;
  case CX_ALGORITHM_SEQUENCE: return 2 * a->out.element_size;
  case CX_ALGORITHM_HISTOGRAM: return 2 * sizeof(double);
  default: return 0;
  }
}

const cx_array *argument_at(const cx_algorithm *a, int k) {
  return (const cx_array *const[]){&a->out, &a->out_keys, &a->in, &a->other, &a->keys, &a->values}[k];
}

int argument_role(const cx_algorithm *a, int k) { return signature_of(a->kind)->arguments[k] & ROLE_BITS; }

bool has_offsets(const cx_algorithm *a) {
  return (signature_of(a->kind)->arguments[OTHER] & ~ROLE_BITS) == LENGTH_OFFSETS;
}

element_types types_of(const cx_algorithm *a) {
  element_types t = {0};
  cx_array *const by_role[] = {[KEYS] = &t.key, [VALUES] = &t.value, [SUMS] = &t.sum, [INDICES] = &t.sum};
  for (int k = 0; k < ARGUMENTS; ++k) {
    const int role = argument_role(a, k);
    if (role != ABSENT) *by_role[role] = array_like(*argument_at(a, k), NULL);
  }
  const signature *sig = signature_of(a->kind);
  if (sig->function_role != 0 || (sig->flags & NUMBER_KEYS)) t.key_number = number_of(t.key.type_);
  if (sig->function_role == REDUCES) t.value_number = number_of(t.value.type_);
  t.sum_number = number_of(t.sum.type_);
  t.converts = t.value.type_ != t.sum.type_;
  t.subtracts = a->kind == CX_ALGORITHM_ADJACENT_DIFFERENCE;
  t.has_offsets = has_offsets(a);
  if (a->function_) t.function = *(const function_info *)a->function_;
  function_info *f = &t.function;
  if (f->source) return t;
  if (f->role == ORDERS && t.key_number) f->test = t.key_number->before[f->builtin];
  if (f->role == REDUCES && t.sum_number) {
    f->fold = t.sum_number->fold[f->builtin];
    f->scan = t.sum_number->scan[f->builtin];
  }
  return t;
}
