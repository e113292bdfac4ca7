/* What the macros of algorithm.h expand to. Compiled programs hold these numbers, layouts and names. */
#ifndef CEXEC_DETAIL_ALGORITHM_H
#define CEXEC_DETAIL_ALGORITHM_H

#include <cexec/detail/count.h>
#include <cexec/detail/kernel.h>

/* ---- Predicates, comparators and reducers ---- */

enum { CX_ROLE_PREDICATE_ = 1, CX_ROLE_ORDER_ = 2, CX_ROLE_REDUCER_ = 3 };
enum { CX_ORDER_ASCENDING_ = 0, CX_ORDER_DESCENDING_ = 1 };

/* A predicate ignores `b`. */
typedef bool cx_test_fn_(const void *args, const void *a, const void *b);

/* Goes on from `*sum` through `count` elements, and leaves the total there. `out` may be `in`. */
typedef void cx_scan_fn_(void *sum, void *out, const void *in, int64_t count, bool exclusive);

/* The file's CX_SHARED text has cx_element_of_NAME_, and cx_test_of_NAME_ or cx_identity_NAME and cx_combine_NAME. */
typedef struct cx_function_ {
  size_t size; /* sizeof(cx_function_), so that it can grow */
  int role;
  int builtin; /* if `shared` is NULL: CX_SUM, CX_ORDER_ASCENDING_ and so on */
  const char *name;
  cx_shared_ *const *shared;
  cx_type_ type;
  const cx_field_ *params;
  size_t args_size, args_align;
  cx_test_fn_ *test;
  cx_fold_fn_ *fold;
  cx_scan_fn_ *scan;

  /* Since version 0.2, and as in cx_kernel_. A built-in function leaves them zero. */
  uint64_t features_;
  size_t field_stride_;
  const char *library_;
  uint32_t facts_, pack_;
  cx_pointee_sizes_fn_ *pointee_sizes_;
} cx_function_;

#define CX_PLAIN_PARAM_(unused, type, param) , type param
#define CX_PLAIN_MEMBER_(unused, type, param) type param;

#define CX_TEST_CODE_(name, type, elements, operands, params, ...)                                        \
  typedef type cx_element_of_##name##_;                                                                   \
  struct cx_args_##name {                                                                                 \
    char cx_none_;                                                                                        \
    CX_EACH_TUPLE_(CX_PLAIN_MEMBER_, ~, params)                                                           \
  };                                                                                                      \
  static inline bool name(CX_OPEN_ elements CX_EACH_TUPLE_(CX_PLAIN_PARAM_, ~, params)) { __VA_ARGS__ }   \
  static inline bool cx_test_of_##name##_(const void *cx_packed_, const void *cx_a_, const void *cx_b_) { \
    const struct cx_args_##name *cx_args_ = (const struct cx_args_##name *)cx_packed_;                    \
    (void)cx_args_, (void)cx_b_;                                                                          \
    return name(CX_OPEN_ operands CX_EACH_TUPLE_(CX_PARAM_ARG_, *cx_args_, params));                      \
  }

#define CX_TEST_(name, role, type, elements, operands, params, ...)                                                \
  CX_SHARED(CX_TEST_CODE_(name, type, elements, operands, params, __VA_ARGS__))                                    \
  typedef struct cx_args_##name cx_args_of_##name##_;                                                              \
  CX_PARAM_LIST_(name, params)                                                                                     \
  static CX_UNUSED_ const cx_function_ cx_function_of_##name##_[] = {                                              \
      {CX_SIZE_OF_(cx_function_), role, 0, #name, CX_LIST_FOR_(cx_function_of_##name##_), CX_TYPE_(type),          \
       cx_param_list_##name, sizeof(struct cx_args_##name), _Alignof(struct cx_args_##name), cx_test_of_##name##_, \
       NULL, NULL, CX_SINCE_0_2_(0, CX_POINTEE_SIZES_(name, params))}};                                            \
  CX_EMBEDDING_POINT_(cx_function_of_##name##_)

#define CX_OPERAND_(name, pointer) (*(const cx_element_of_##name##_ *)(pointer))

#define CX_PREDICATE_(...) CX_PREDICATE_NOW_(__VA_ARGS__)
#define CX_PREDICATE_NOW_(name, type, x, params, ...) \
  CX_TEST_(name, CX_ROLE_PREDICATE_, type, (type x), (CX_OPERAND_(name, cx_a_)), params, __VA_ARGS__)

#define CX_COMPARATOR_(...) CX_COMPARATOR_NOW_(__VA_ARGS__)
#define CX_COMPARATOR_NOW_(name, type, a, b, params, ...)                                                              \
  CX_TEST_(name, CX_ROLE_ORDER_, type, (type a, type b), (CX_OPERAND_(name, cx_a_), CX_OPERAND_(name, cx_b_)), params, \
           __VA_ARGS__)

#define CX_REDUCER_CODE_(name, type, a, b, identity, ...)                                     \
  typedef type cx_element_of_##name##_;                                                       \
  static inline type name(type a, type b) { __VA_ARGS__ }                                     \
  static inline type cx_combine_##name(type cx_a_, type cx_b_) { return name(cx_a_, cx_b_); } \
  static inline type cx_identity_##name(const cx_element_of_##name##_ *cx_like_) {            \
    const cx_element_of_##name##_ cx_identity_ = {CX_OPEN_ identity};                         \
    (void)cx_like_;                                                                           \
    return cx_identity_;                                                                      \
  }

#define CX_REDUCER_(...) CX_REDUCER_NOW_(__VA_ARGS__)
#define CX_REDUCER_NOW_(name, type, a, b, identity, ...)                                                              \
  CX_SHARED(CX_REDUCER_CODE_(name, type, a, b, identity, __VA_ARGS__))                                                \
  CX_MAKE_KNOWN_(reducer, name)                                                                                       \
  typedef struct cx_no_args_ cx_args_of_##name##_;                                                                    \
  static void cx_scan_of_##name##_(void *cx_sum_, void *cx_out_, const void *cx_in_, int64_t cx_n_,                   \
                                   bool cx_exclusive_) {                                                              \
    cx_element_of_##name##_ cx_sofar_ = CX_OPERAND_(name, cx_sum_);                                                   \
    for (int64_t cx_k_ = 0; cx_k_ < cx_n_; ++cx_k_) {                                                                 \
      const cx_element_of_##name##_ cx_next_ =                                                                        \
          cx_combine_##name(cx_sofar_, ((const cx_element_of_##name##_ *)cx_in_)[cx_k_]);                             \
      if (cx_out_) ((cx_element_of_##name##_ *)cx_out_)[cx_k_] = cx_exclusive_ ? cx_sofar_ : cx_next_;                \
      cx_sofar_ = cx_next_;                                                                                           \
    }                                                                                                                 \
    *(cx_element_of_##name##_ *)cx_sum_ = cx_sofar_;                                                                  \
  }                                                                                                                   \
  static void cx_fold_of_##name##_(void *cx_total_, const void *cx_in_, int64_t cx_n_) {                              \
    *(cx_element_of_##name##_ *)cx_total_ = cx_identity_##name(NULL);                                                 \
    cx_scan_of_##name##_(cx_total_, NULL, cx_in_, cx_n_, false);                                                      \
  }                                                                                                                   \
  static CX_UNUSED_ const cx_function_ cx_function_of_##name##_[] = {                                                 \
      {CX_SIZE_OF_(cx_function_), CX_ROLE_REDUCER_, 0, #name, CX_LIST_FOR_(cx_function_of_##name##_), CX_TYPE_(type), \
       NULL, 0, 1, NULL, cx_fold_of_##name##_, cx_scan_of_##name##_, CX_SINCE_0_2_(0, NULL)}};                        \
  CX_EMBEDDING_POINT_(cx_function_of_##name##_)

typedef struct cx_no_args_ {
  char cx_none_;
} cx_args_of_CX_SUM_, cx_args_of_CX_PRODUCT_, cx_args_of_CX_MIN_, cx_args_of_CX_MAX_, cx_args_of_CX_ASCENDING_,
    cx_args_of_CX_DESCENDING_;

#define CX_BUILTIN_(role_, code, text) \
  (&(const cx_function_){.size = sizeof(cx_function_), .role = (role_), .builtin = (code), .name = (text)})
#define cx_function_of_CX_SUM_ CX_BUILTIN_(CX_ROLE_REDUCER_, CX_SUM, "CX_SUM")
#define cx_function_of_CX_PRODUCT_ CX_BUILTIN_(CX_ROLE_REDUCER_, CX_PRODUCT, "CX_PRODUCT")
#define cx_function_of_CX_MIN_ CX_BUILTIN_(CX_ROLE_REDUCER_, CX_MIN, "CX_MIN")
#define cx_function_of_CX_MAX_ CX_BUILTIN_(CX_ROLE_REDUCER_, CX_MAX, "CX_MAX")
#define cx_function_of_CX_ASCENDING_ CX_BUILTIN_(CX_ROLE_ORDER_, CX_ORDER_ASCENDING_, "CX_ASCENDING")
#define cx_function_of_CX_DESCENDING_ CX_BUILTIN_(CX_ROLE_ORDER_, CX_ORDER_DESCENDING_, "CX_DESCENDING")

/* ---- The bounds of a histogram ---- */

/* The nearest double, and what that lacks. Their sum is exact for every 64-bit integer. */
typedef struct cx_bound_ {
  double rounded_, rest_;
} cx_bound_;

CX_ONLY_INLINE_ cx_bound_ cx_bound_of_(cx_number_not_pointer_ x_) {
  const volatile double rounded_ = CX_CAST_(double, x_); /* so that -ffast-math does not take the rest for zero */
  const cx_bound_ bound_ = {rounded_, CX_CAST_(double, x_ - CX_CAST_(long double, rounded_))};
  return bound_;
}

/* ---- Calls ---- */

/* Copies all that `algorithm` points to, apart from its arrays. */
CX_API_ cx_sender *cx_algorithm_(const cx_algorithm *algorithm);

#define CX_ALGORITHM_(name, ...) \
  cx_algorithm_(&(const cx_algorithm){.size = CX_SIZE_OF_(cx_algorithm), .kind = CX_ALGORITHM_##name, __VA_ARGS__})

#define CX_ARRAY_(data, element) \
  { (data), sizeof(__typeof__(element)), CX_TYPE_(element), _Alignof(__typeof__(element)) }
#define CX_WRITES_(pointer) CX_ARRAY_(pointer, *(pointer))
#define CX_READS_(pointer) CX_ARRAY_((void *)(pointer), *(pointer))
#define CX_SENDS_(type) CX_ARRAY_(NULL, type)
#define CX_MAPS_(out_, in_, n_) .out = CX_WRITES_(out_), .in = CX_READS_(in_), .n = cx_count_of_(n_)

/* A function, and its arguments if it has any. */
#define CX_USES_(...) CX_USES_NOW_(__VA_ARGS__, )
#define CX_USES_NOW_(name, ...)                                                                              \
  .function_ = cx_function_of_##name##_, .args_ = &(const cx_args_of_##name##_){.cx_none_ = 0, __VA_ARGS__}, \
  .args_text_ = __extension__ "0," #__VA_ARGS__

/* Constants as they were written, in which the library looks for a CX_IN. */
#define CX_ARGS_TEXT_(...) .args_text_ = __extension__ "0," #__VA_ARGS__

/* A count, and then perhaps an order. For a lone count, the comma in CX_ORDERED_IF_1_ makes the default second. */
#define CX_ORDERED_(...) \
  CX_SECOND_(CX_PASTE_(CX_PASTE_(CX_ORDERED_IF_, CX_COUNT_(__VA_ARGS__)), _), CX_ORDER_GIVEN_, ~)(__VA_ARGS__)
#define CX_ORDERED_IF_1_ ~, CX_ORDER_DEFAULT_
#define CX_ORDER_DEFAULT_(count) cx_count_of_(count), CX_USES_(CX_ASCENDING)
#define CX_ORDER_GIVEN_(count, ...) cx_count_of_(count), CX_USES_(__VA_ARGS__)

#endif
