/* What each parameter of a kernel expands to. It is (type, name), or (type, name, shape) for an array with a shape. */
#ifndef CEXEC_DETAIL_PARAMETER_H
#define CEXEC_DETAIL_PARAMETER_H

#include <cexec/detail/compiler.h>
#include <cexec/detail/preprocessor.h>
#include <cexec/detail/slips.h>

/* For where the parameters are in scope, since one may be named int64_t or uintptr_t. */
typedef int64_t cx_i64_;
typedef uintptr_t cx_uptr_;

/* After the struct of arguments, a member stands for its type, so that a misspelt one is an error only once. */
#define CX_MEMBER_(name, param) (((struct cx_args_##name *)0)->param)

/* Keeps GCC from listing the macros below under each error. It drops some warnings about a body if the last struct tag
 * before that came from here. */
#pragma GCC system_header

/* Expands CX_UNSHAPED_piece, CX_SHAPED_piece or array_accumulator.h's CX_FOLDED_piece, by the number of parts. */
#define CX_BY_SHAPE_(piece, context, ...) \
  CX_FIFTH_(__VA_ARGS__, CX_FOLDED_##piece, CX_SHAPED_##piece, CX_UNSHAPED_##piece, ~)(context, __VA_ARGS__)

/* ---- On its way to the body. An array is a pointer to its first element, then a `void *`, and then has its shape.
 * ---- */

/* Undoes a packing for any but an over-aligned type, which a device then refuses. Asking the type would repeat the
 * error for a misspelt one. */
#define CX_PARAM_ALIGNMENT_ (CX_PACK_ ? 16 : 1)

#define CX_PARAM_MEMBER_(...) CX_NEXT_ALIGNED_(CX_PARAM_ALIGNMENT_) CX_BY_SHAPE_(MEMBER_, __VA_ARGS__)
#define CX_UNSHAPED_MEMBER_(unused, type, param) CX_SPELT_(type) param;
#define CX_SHAPED_MEMBER_(unused, type, param, shape) CX_SPELT_(type) * param;

#define CX_PARAM_ARG_(...) CX_BY_SHAPE_(ARG_, __VA_ARGS__)
#define CX_UNSHAPED_ARG_(args, type, param) , (args).param
#define CX_SHAPED_ARG_(args, type, param, shape) , (void *)(cx_uptr_)(args).param

#define CX_PARAM_OF_LOOP_(...) CX_BY_SHAPE_(OF_LOOP_, __VA_ARGS__)
#define CX_UNSHAPED_OF_LOOP_(name, type, param) , CX_UNUSED_ __typeof__(CX_MEMBER_(name, param)) param
#define CX_SHAPED_OF_LOOP_(unused, type, param, shape) , CX_UNUSED_ void *param

#define CX_PARAM_NAME_(unused, type, ...) , CX_FIRST_(__VA_ARGS__, ~)

#define CX_PARAM_OF_BODY_(...) CX_BY_SHAPE_(OF_BODY_, __VA_ARGS__)
#define CX_UNSHAPED_OF_BODY_(name, type, param) , CX_UNUSED_ __typeof__(CX_MEMBER_(name, param)) param
#define CX_SHAPED_OF_BODY_(name, type, param, shape) , CX_UNUSED_ __typeof__(*CX_MEMBER_(name, param)) param shape

/* ---- In the descriptor ---- */

#define CX_PARAM_FIELD_(...) CX_BY_SHAPE_(FIELD_, __VA_ARGS__)
#define CX_UNSHAPED_FIELD_(name, type, param) CX_FIELD_(name, #param, #type, NULL, param, NULL, NULL)
#define CX_SHAPED_FIELD_(name, type, param, shape) CX_FIELD_(name, #param, #type, NULL, param, #shape, NULL)
/* clang-format off */
#define CX_FIELD_(name, param_text, type_text, op_text, param, shape_text, merge)                                \
  {param_text, type_text, op_text, CX_TYPE_OF_(CX_MEMBER_(name, param)), CX_POINTEE_OF_(CX_MEMBER_(name, param)), \
   offsetof(struct cx_args_##name, param), CX_IS_POINTER_(CX_MEMBER_(name, param)), shape_text, merge},
#define CX_NO_FIELD_ {NULL, NULL, NULL, 0, 0, 0, false, NULL, NULL}

#define CX_PARAM_FEATURE_(...) CX_BY_SHAPE_(FEATURE_, __VA_ARGS__)
#define CX_UNSHAPED_FEATURE_(unused, type, param)
#define CX_SHAPED_FEATURE_(unused, type, param, shape) | CX_FEATURE_SHAPES_

#define CX_POINTEE_NAME_(name, ...) CX_PASTE_(cx_pointee_##name##_cx_, CX_FIRST_(__VA_ARGS__, ~))
#define CX_PARAM_POINTEE_(name, type, ...) \
  CX_DECLARE_POINTEE_(CX_POINTEE_NAME_(name, __VA_ARGS__), CX_MEMBER_(name, CX_FIRST_(__VA_ARGS__, ~)))
#define CX_PARAM_POINTEE_SIZE_(name, type, ...) *cx_sizes_++ = CX_SIZE_IF_KNOWN_(CX_POINTEE_NAME_(name, __VA_ARGS__));

#define CX_OR_NEEDS_SIZE_(name, type, ...) CX_OR_OTHER_POINTER_(CX_MEMBER_(name, CX_FIRST_(__VA_ARGS__, ~)))
#define CX_OR_OTHER_POINTER_(value) || (CX_IS_POINTER_(value) && !CX_POINTEE_OF_(value))

/* NULL if the fields tell every size. The function is then not compiled. */
#define CX_POINTEE_SIZES_(name, params) \
  (0 CX_EACH_TUPLE_(CX_OR_NEEDS_SIZE_, name, params) ? cx_pointee_sizes_of_##name : NULL)

/* What describes the parameters of a kernel, a predicate or a comparator. */
#define CX_PARAM_LIST_(name, params)                                                                            \
  static const cx_field_ cx_param_list_##name[] = {CX_EACH_TUPLE_(CX_PARAM_FIELD_, name, params) CX_NO_FIELD_}; \
  CX_EACH_TUPLE_(CX_PARAM_POINTEE_, name, params)                                                               \
  CX_BEGIN_SIZES_                                                                                               \
  static void cx_pointee_sizes_of_##name(CX_UNUSED_ size_t *cx_sizes_) {                                        \
    CX_EACH_TUPLE_(CX_PARAM_POINTEE_SIZE_, name, params)                                                        \
  }                                                                                                             \
  CX_END_SIZES_
/* clang-format on */

/* ---- Shapes ---- */

/* `yes` if any parameter has a shape, else `no`. */
#define CX_IF_ANY_SHAPE_(params, yes, no) CX_SECOND_(CX_EACH_TUPLE_(CX_PARAM_VOTE_, yes, params) ~, no, ~)
#define CX_PARAM_VOTE_(...) CX_BY_SHAPE_(VOTE_, __VA_ARGS__)
#define CX_UNSHAPED_VOTE_(yes, type, param)
#define CX_SHAPED_VOTE_(yes, type, param, shape) ~, yes,

/* An empty array is allowed, although C has no type for it. */
#define CX_BODY_ATTRIBUTES_(params) CX_IF_ANY_SHAPE_(params, __attribute__((__no_sanitize__("vla-bound"))), )

/* The preprocessor cannot take "[ny][nx]" apart, and `sizeof` would hide a negative extent or an overflow. So the shape
 * serves as the subscripts of an array of the library's choice: see cx_subscript_fn_. Nothing is read there.
 *
 * The extents see each earlier parameter as a local. A pointer becomes one to an incomplete type, since at connect it
 * may be a CX_IN or point to a device. */
struct cx_an_extent_cannot_follow_a_pointer_;

/* clang-format off */
#define CX_SEALED_(pointer) (struct cx_an_extent_cannot_follow_a_pointer_ *)(cx_uptr_)CX_POINTER_OR_NULL_(pointer)
#define CX_SEALED_IF_POINTER_(value) __builtin_choose_expr(CX_IS_POINTER_(value), CX_SEALED_(value), value)

#define CX_PARAM_SUBSCRIPT_(...) CX_BY_SHAPE_(SUBSCRIPT_, __VA_ARGS__)
#define CX_UNSHAPED_SUBSCRIPT_(name, type, param) \
  CX_UNUSED_ __typeof__(CX_SEALED_IF_POINTER_(cx_args_.param)) param = CX_SEALED_IF_POINTER_(cx_args_.param);
#define CX_SHAPED_SUBSCRIPT_(name, type, param, shape)                           \
  if (cx_offset_ == offsetof(struct cx_args_##name, param)) {                    \
    __extension__ __auto_type cx_at_ = CX_WITH_SHAPES_(name, &cx_array_ shape);  \
    *cx_rest_ = sizeof *CX_WITH_SHAPES_(name, cx_at_);                           \
    return (cx_uptr_)CX_WITH_SHAPES_(name, cx_at_) - (cx_uptr_)cx_array_;        \
  }                                                                              \
  CX_UNSHAPED_SUBSCRIPT_(name, type, param)

#define CX_SUBSCRIPT_FUNCTION_(name, params)                                                                       \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"")                                       \
  __attribute__((__no_sanitize__("undefined"))) static uint64_t cx_subscript_of_##name(                            \
      const void *cx_packed_, size_t cx_offset_, const int *cx_n_, size_t *cx_rest_) {                            \
    struct cx_args_##name cx_args_;                                                                                \
    __builtin_memcpy(&cx_args_, cx_packed_, sizeof cx_args_);                                                      \
    char (*const cx_array_)[cx_n_[0]][cx_n_[1]][cx_n_[2]][cx_n_[3]][cx_n_[4]][cx_n_[5]][cx_n_[6]] =                \
        (void *)(cx_uptr_)cx_packed_;                                                                              \
    CX_EACH_TUPLE_(CX_PARAM_SUBSCRIPT_, name, params)                                                              \
    return 0;                                                                                                      \
  }                                                                                                                \
  _Pragma("GCC diagnostic pop")
/* clang-format on */

#endif
