#include "algorithm/element_text.h"

#define TEXT_OF(...) CX_TEXT_(__VA_ARGS__) " "
#define KEY_AT(how, keys, i) ((const cx_key_ *)(keys) + (i))
#define NO_HINT()

/* ---- Types ---- */

static void write_number_type(text_buffer *out, const char *name, const number *type) {
  text_printf(out, "typedef %s %s; typedef %s %swrapping_; ", type->name, name, type->wrapping_name, name);
}

/* Words that stand for any type, also for one that cannot be assigned because it is const or an array. The bytes let
 * them alias that type. `align` is at most the element's own. */
static void write_opaque_type(text_buffer *out, const char *name, size_t size, size_t align) {
  const size_t word = align < sizeof(uint64_t) ? align : sizeof(uint64_t);
  text_printf(out, "typedef union { _Alignas(%zu) uint%zu_t words[%zu]; unsigned char bytes[%zu]; } %s; ", align,
              8 * word, size / word, size, name);
}

/* `user` is the user's function that takes these elements, or NULL. */
static void write_type(text_buffer *out, const char *name, cx_array array, const number *type,
                       const function_info *user) {
  if (array.element_size == 0) text_printf(out, "typedef unsigned char %s; ", name);
  else if (user && user->role != CX_ROLE_REDUCER_) write_opaque_type(out, name, array.element_size, array.align_);
  else if (type) write_number_type(out, name, type);
  else if (user) text_printf(out, "typedef cx_element_of_%s_ %s; ", user->name, name);
  /* CX_FILL's value lies in `how`, which is aligned no further. */
  else
    write_opaque_type(out, name, array.element_size,
                      array.align_ < _Alignof(cx_how_) ? array.align_ : _Alignof(cx_how_));
}

/* ---- Functions ---- */

static void write_moves(text_buffer *out, const element_types *types) {
  text_add(out, TEXT_OF(DEFINE_ADDRESS(cx_key_at_, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_MOVE(cx_move_key_, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_SWAP(cx_swap_keys_, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_MOVE(cx_move_value_, cx_value_)));
  text_add(out, types->value.element_size > 0 ? TEXT_OF(DEFINE_HAS_VALUES(1)) : TEXT_OF(DEFINE_HAS_VALUES(0)));
}

static void write_number_keys(text_buffer *out) {
  text_add(out, TEXT_OF(DEFINE_ORDERS(cx_test_of_CX_ASCENDING_, cx_test_of_CX_DESCENDING_, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_EQUAL(cx_equal_, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_SAME_BY_VALUE(cx_same_number_, cx_equal_, KEY_AT)));
  text_add(out, TEXT_OF(DEFINE_SAME_BY_VALUE(cx_same_, cx_equal_, KEY_AT)));
  text_add(out, TEXT_OF(DEFINE_GET(cx_real_key_, double, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_GET(cx_whole_key_, uint64_t, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_COUNT_UP(cx_count_up_, cx_key_, cx_key_wrapping_)));
}

static void write_tests(text_buffer *out, const function_info *f) {
  text_printf(out,
              "static inline _Bool cx_test_(const void *args, const void *a, const void *b) { return "
              "cx_test_of_%s_(args, a, b); } ",
              f->name);
  text_add(out, TEXT_OF(DEFINE_TESTS(cx_test_, KEY_AT)));
  if (f->source) text_add(out, TEXT_OF(DEFINE_SAME_BY_ORDER(cx_same_)));
}

static void write_indices(text_buffer *out) {
  text_add(out, TEXT_OF(DEFINE_GET(cx_get_index_, int64_t, cx_sum_)));
  text_add(out, TEXT_OF(DEFINE_PUT_INDEX(cx_put_index_, cx_sum_)));
}

static void write_builtin_reducer(text_buffer *out, int op) {
  static const char *const joins[BUILTIN_REDUCERS] = {
      [CX_SUM] = TEXT_OF(DEFINE_JOIN_CX_SUM(cx_join_, cx_sum_, cx_sum_wrapping_)),
      [CX_PRODUCT] = TEXT_OF(DEFINE_JOIN_CX_PRODUCT(cx_join_, cx_sum_, cx_sum_wrapping_)),
      [CX_MIN] = TEXT_OF(DEFINE_JOIN_CX_MIN(cx_join_, cx_sum_, cx_sum_wrapping_)),
      [CX_MAX] = TEXT_OF(DEFINE_JOIN_CX_MAX(cx_join_, cx_sum_, cx_sum_wrapping_))};
  text_add(out, joins[op]);
  text_add(out, TEXT_OF(DEFINE_JOIN_CX_PRODUCT(cx_multiply_, cx_sum_, cx_sum_wrapping_)));
  text_add(
      out,
      "static inline void cx_start_(const cx_how_ *how, cx_sum_ *sum) { cx_move_sum_(how, sum, 0, how->args, 0); } ");
}

static void write_users_reducer(text_buffer *out, const char *name) {
  text_printf(out, "static inline cx_sum_ cx_join_(cx_sum_ a, cx_sum_ b) { return cx_combine_%s(a, b); } ", name);
  text_printf(
      out, "static inline void cx_start_(const cx_how_ *how, cx_sum_ *sum) { (void)how; *sum = cx_identity_%s(0); } ",
      name);
}

static void write_sums(text_buffer *out, const function_info *f) {
  text_add(out, TEXT_OF(DEFINE_MOVE(cx_move_sum_, cx_sum_)));
  if (f->source) write_users_reducer(out, f->name);
  else write_builtin_reducer(out, f->builtin);
  text_add(out, TEXT_OF(DEFINE_GET(cx_term_, cx_sum_, cx_value_)));
  text_add(out, TEXT_OF(DEFINE_ADD(cx_add_, cx_sum_, cx_term_, cx_join_)));
  text_add(out, TEXT_OF(DEFINE_SCAN(cx_scan_, cx_sum_, cx_term_, cx_join_, NO_HINT)));
}

static void write_segments(text_buffer *out, bool reduces) {
  if (!reduces) {
    text_add(out, TEXT_OF(DEFINE_GET(cx_offset_, int64_t, cx_sum_)));
    return;
  }
  text_add(out, TEXT_OF(DEFINE_GET(cx_offset_, int64_t, cx_key_)));
  text_add(out, TEXT_OF(DEFINE_GET(cx_get_sum_, cx_sum_, cx_sum_)));
  text_add(out, TEXT_OF(DEFINE_ADD(cx_add_sums_, cx_sum_, cx_get_sum_, cx_join_)));
}

void write_element_text(text_buffer *out, const element_types *types) {
  const function_info *f = &types->function;
  const bool reduces = f->role == CX_ROLE_REDUCER_;
  const bool tests = f->role != 0 && !reduces;
  const function_info *users_test = tests && f->source ? f : NULL;
  const function_info *users_reducer = reduces && f->source ? f : NULL;
  text_add(out, TEXT_OF(DEFINE_HOW));
  write_type(out, "cx_key_", types->key, types->key_number, users_test);
  write_type(out, "cx_value_", types->value, types->value_number, users_reducer);
  write_type(out, "cx_sum_", types->sum, types->sum_number, users_reducer);
  write_moves(out, types);
  if (types->key_number && !users_test) write_number_keys(out);
  if (tests) write_tests(out, f);
  if (reduces) write_sums(out, f);
  else if (types->sum_number) write_indices(out);
  if (types->subtracts) text_add(out, TEXT_OF(DEFINE_SUBTRACT(cx_subtract_, cx_key_, cx_key_wrapping_)));
  if (types->has_offsets) write_segments(out, reduces);
}
