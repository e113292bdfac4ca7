/* Accumulators that are arrays: (type, name, reducer, shape).
 *
 * Each becomes a last parameter with that shape, and with its reducer as a fourth part. The library runs the kernel
 * with the parameter pointing to private copies, and then merges those into the array that the user gave. */
#ifndef CEXEC_DETAIL_ARRAY_ACCUMULATOR_H
#define CEXEC_DETAIL_ARRAY_ACCUMULATOR_H

#include <cexec/detail/kernel.h>

/* Keeps GCC from listing these macros under each error. */
#pragma GCC system_header

/* ---- Such a parameter is like any with a shape, but in the descriptor ---- */

#define CX_FOLDED_MEMBER_(name, type, acc, shape, op) CX_RESULT_TYPE_(name, acc) * acc;
#define CX_FOLDED_ARG_(context, type, acc, shape, op) CX_SHAPED_ARG_(context, type, acc, shape)
#define CX_FOLDED_OF_LOOP_(context, type, acc, shape, op) , CX_UNUSED_ void *__restrict acc /* a private copy */
#define CX_FOLDED_OF_BODY_(context, type, acc, shape, op) CX_SHAPED_OF_BODY_(context, type, acc, shape)
#define CX_FOLDED_VOTE_(context, type, acc, shape, op) CX_SHAPED_VOTE_(context, type, acc, shape)
#define CX_FOLDED_SUBSCRIPT_(context, type, acc, shape, op) CX_SHAPED_SUBSCRIPT_(context, type, acc, shape)

#define CX_FOLDED_FEATURE_(unused, type, acc, shape, op) | CX_FEATURE_SHAPES_ | CX_FEATURE_ARRAY_ACCUMULATORS_
#define CX_FOLDED_FIELD_(name, type, acc, shape, op) \
  CX_FIELD_(name, #acc, #type, #op, acc, #shape, cx_merge_##name##_cx_##acc)

#define CX_MERGE_FUNCTION_(name, acc, op)                                                                            \
  static CX_TUNED_LOOPS_ void cx_merge_##name##_cx_##acc(void *cx_into_, const void *cx_later_, int64_t cx_count_) { \
    CX_RESULT_TYPE_(name, acc) *const cx_to_ = (CX_RESULT_TYPE_(name, acc) *)cx_into_;                               \
    CX_RESULT_TYPE_(name, acc) const *const cx_from_ = (CX_RESULT_TYPE_(name, acc) const *)cx_later_;                \
    for (int64_t cx_k_ = 0; !cx_from_ && cx_k_ < cx_count_; ++cx_k_) cx_to_[cx_k_] = CX_IDENTITY_(name, acc, op);    \
    for (int64_t cx_k_ = 0; cx_from_ && cx_k_ < cx_count_; ++cx_k_)                                                  \
      cx_to_[cx_k_] = CX_COMBINE_(name, acc, op, cx_to_[cx_k_], cx_from_[cx_k_]);                                    \
  }

/* ---- Sorting a list of accumulators into its two kinds ---- */

/* Expands CX_ARRAY_piece or CX_SCALAR_piece, by the number of parts. */
#define CX_BY_KIND_(piece, context, ...) \
  CX_FIFTH_(__VA_ARGS__, CX_ARRAY_##piece, CX_SCALAR_##piece, ~)(context, __VA_ARGS__)

#define CX_ACCUMULATOR_PARAM_(...) CX_BY_KIND_(AS_PARAM_, __VA_ARGS__)
#define CX_SCALAR_AS_PARAM_(unused, type, acc, op)
#define CX_ARRAY_AS_PARAM_(unused, type, acc, op, shape) , (type, acc, shape, op)

#define CX_ACCUMULATOR_RESULT_(...) CX_BY_KIND_(AS_RESULT_, __VA_ARGS__)
#define CX_SCALAR_AS_RESULT_(unused, type, acc, op) , (type, acc, op)
#define CX_ARRAY_AS_RESULT_(unused, type, acc, op, shape)

#define CX_ACCUMULATOR_CODE_(...) CX_BY_KIND_(CODE_, __VA_ARGS__)
#define CX_SCALAR_CODE_(name, type, acc, op)
#define CX_ARRAY_CODE_(name, type, acc, op, shape) \
  CX_RESULT_CHECK_(name, type, acc, op) CX_MERGE_FUNCTION_(name, acc, op)

#define CX_ACCUMULATOR_VOTE_(...) CX_BY_KIND_(VOTE_, __VA_ARGS__)
#define CX_SCALAR_VOTE_(yes, type, acc, op)
#define CX_ARRAY_VOTE_(yes, type, acc, op, shape) ~, yes,

#define CX_AS_ITEM_(unused, ...) , (__VA_ARGS__)

/* A list, from items that each follow a comma. There may be none. */
#define CX_LIST_OF_(...) CX_PASTE_(CX_LIST_OF_, CX_IS_GROUP_(CX_SECOND_(__VA_ARGS__, ~, ~)))(__VA_ARGS__)
#define CX_LIST_OF_0(...) ()
#define CX_LIST_OF_1(nothing, ...) (__VA_ARGS__)

/* ---- Whole kernels ---- */

/* clang-format off */
#define CX_REDUCTION_(name, indices, params, accumulators, ...)                                        \
  CX_SECOND_(CX_EACH_TUPLE_(CX_ACCUMULATOR_VOTE_, CX_ARRAY_KERNEL_, accumulators) ~, CX_RANGE_KERNEL_, ~) \
  (name, CX_KIND_REDUCE_, indices, params, accumulators, __VA_ARGS__)

#define CX_ARRAY_KERNEL_(name, kind, indices, params, accumulators, ...)                                        \
  CX_EACH_TUPLE_(CX_ACCUMULATOR_CODE_, name, accumulators)                                                      \
  CX_SORTED_KERNEL_(                                                                                            \
      name, kind, indices,                                                                                      \
      CX_LIST_OF_(CX_EACH_TUPLE_(CX_AS_ITEM_, ~, params) CX_EACH_TUPLE_(CX_ACCUMULATOR_PARAM_, ~, accumulators)), \
      CX_LIST_OF_(CX_EACH_TUPLE_(CX_ACCUMULATOR_RESULT_, ~, accumulators)), __VA_ARGS__)

#define CX_SORTED_KERNEL_(name, kind, indices, params, results, ...)                                            \
  CX_UNLESS_SLIP_(CX_OPEN_, name, CX_LIST_SLIPS_(params, CX_IGNORE_, "parameters and array accumulators"))      \
  (CX_RANGE_KERNEL_)(name, kind, indices, params, results, __VA_ARGS__)
/* clang-format on */

#endif
