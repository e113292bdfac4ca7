#include "algorithm/numbers.h"

#include <math.h>
#include <string.h>

/* A name, the type, its class, the type that its arithmetic is done in so that it wraps, and its wide_number. */
#define NUMBERS(X)                                                  \
  X(boolean, bool, CX_CLASS_BOOL_, unsigned, as_unsigned)           \
  X(i8, signed char, CX_CLASS_SIGNED_, unsigned, as_signed)         \
  X(u8, unsigned char, CX_CLASS_UNSIGNED_, unsigned, as_unsigned)   \
  X(i16, short, CX_CLASS_SIGNED_, unsigned, as_signed)              \
  X(u16, unsigned short, CX_CLASS_UNSIGNED_, unsigned, as_unsigned) \
  X(i32, int, CX_CLASS_SIGNED_, unsigned, as_signed)                \
  X(u32, unsigned, CX_CLASS_UNSIGNED_, unsigned, as_unsigned)       \
  X(i64, long, CX_CLASS_SIGNED_, uint64_t, as_signed)               \
  X(u64, unsigned long, CX_CLASS_UNSIGNED_, uint64_t, as_unsigned)  \
  X(f32, float, CX_CLASS_FLOAT_, float, as_real)                    \
  X(f64, double, CX_CLASS_FLOAT_, double, as_real)                  \
  X(extended, long double, CX_CLASS_FLOAT_, long double, as_real)

#define NAME_TYPES(name, T, class, Wrapping, member) \
  typedef T name;                                    \
  typedef Wrapping name##_wrapping;
NUMBERS(NAME_TYPES)

#define JOIN_CX_SUM(T, a, b) (T)((T##_wrapping)(a) + (T##_wrapping)(b))
#define JOIN_CX_PRODUCT(T, a, b) \
  (T)(T##_wrapping) { (T##_wrapping)(a) * (T##_wrapping)(b) }
#define JOIN_CX_MIN(T, a, b) (T) TAKE_CX_MIN(a, b)
#define JOIN_CX_MAX(T, a, b) (T) TAKE_CX_MAX(a, b)

#define UNROLLED _Pragma("GCC unroll 4")

/* A fixed number of partial results lets the compiler vectorise, and gives the same bits on every CPU. */
#define DEFINE_REDUCER(T, op)                                                                                \
  static void fold_##T##_##op(void *total, const void *elements, int64_t count) {                            \
    const T *in = elements;                                                                                  \
    T sum = cx_identity_##op(in);                                                                            \
    int64_t k = 0;                                                                                           \
    if (count >= CX_LANES_) {                                                                                \
      T lanes[CX_LANES_];                                                                                    \
      for (int l = 0; l < CX_LANES_; ++l) lanes[l] = sum;                                                    \
      for (; k + CX_LANES_ <= count; k += CX_LANES_) {                                                       \
        CX_PARTLY_UNROLLED_                                                                                  \
        for (int l = 0; l < CX_LANES_; ++l) lanes[l] = JOIN_##op(T, lanes[l], in[k + l]);                    \
      }                                                                                                      \
      for (int l = 0; l < CX_LANES_; ++l) sum = JOIN_##op(T, sum, lanes[l]);                                 \
    }                                                                                                        \
    for (; k < count; ++k) sum = JOIN_##op(T, sum, in[k]);                                                   \
    *(T *)total = sum;                                                                                       \
  }                                                                                                          \
  static void scan_##T##_##op(void *total, void *out, const void *elements, int64_t count, bool exclusive) { \
    const T *in = elements;                                                                                  \
    const int64_t exclusive_count = exclusive ? count : 0;                                                   \
    T sum = *(T *)total;                                                                                     \
    UNROLLED                                                                                                 \
    for (int64_t k = 0; k < exclusive_count; ++k) {                                                          \
      const T next = JOIN_##op(T, sum, in[k]);                                                               \
      ((T *)out)[k] = sum;                                                                                   \
      sum = next;                                                                                            \
    }                                                                                                        \
    UNROLLED                                                                                                 \
    for (int64_t k = exclusive_count; k < count; ++k) ((T *)out)[k] = sum = JOIN_##op(T, sum, in[k]);        \
    *(T *)total = sum;                                                                                       \
  }

/* NaNs with the sign bit go before all numbers, and the others after them. */
static int nan_side(long double x) { return !isnan(x) ? 0 : signbit(x) ? -1 : 1; }

#define DEFINE_ORDER(T, class)                                                                                     \
  static bool ascending_##T(CX_UNUSED_ const void *args, const void *left, const void *right) {                    \
    const T a = *(const T *)left;                                                                                  \
    const T b = *(const T *)right;                                                                                 \
    return (class) == CX_CLASS_FLOAT_ && !(a < b || a >= b) ? nan_side(a) < nan_side(b) : a < b;                   \
  }                                                                                                                \
  static bool descending_##T(const void *args, const void *a, const void *b) { return ascending_##T(args, b, a); } \
  static bool equal_##T(const void *a, const void *b) { return *(const T *)a == *(const T *)b; }

#define DEFINE_CONVERSIONS(T, member)                                                                   \
  static double real_##T(const void *array, int64_t i) { return (double)((const T *)array)[i]; }        \
  static int64_t get_index_##T(const void *array, int64_t i) { return (int64_t)((const T *)array)[i]; } \
  static void put_index_##T(void *array, int64_t i, int64_t index) { ((T *)array)[i] = (T)index; }      \
  static void widen_##T(wide_number *to, const void *from, int64_t count) {                             \
    for (int64_t k = 0; k < count; ++k) to[k].member = (__typeof__(to->member))((const T *)from)[k];    \
  }                                                                                                     \
  static void narrow_##T(void *to, const wide_number *from, int from_class, int64_t count) {            \
    if (from_class == CX_CLASS_FLOAT_)                                                                  \
      for (int64_t k = 0; k < count; ++k) ((T *)to)[k] = (T)from[k].as_real;                            \
    else if (from_class == CX_CLASS_SIGNED_)                                                            \
      for (int64_t k = 0; k < count; ++k) ((T *)to)[k] = (T)from[k].as_signed;                          \
    else                                                                                                \
      for (int64_t k = 0; k < count; ++k) ((T *)to)[k] = (T)from[k].as_unsigned;                        \
  }

#define DEFINE_ARITHMETIC(T)                                                                                           \
  static void count_up_##T(void *array, int64_t i, const void *first_and_step) {                                       \
    T terms[2];                                                                                                        \
    memcpy(terms, first_and_step, sizeof terms);                                                                       \
    ((T *)array)[i] = JOIN_CX_SUM(T, terms[0], JOIN_CX_PRODUCT(T, i, terms[1]));                                       \
  }                                                                                                                    \
  static void multiply_##T(void *products, const void *a, const void *b, int64_t count) {                              \
    for (int64_t k = 0; k < count; ++k) ((T *)products)[k] = JOIN_CX_PRODUCT(T, ((const T *)a)[k], ((const T *)b)[k]); \
  }

#define DEFINE(name, T, class, Wrapping, member) \
  DEFINE_REDUCER(name, CX_SUM)                   \
  DEFINE_REDUCER(name, CX_PRODUCT)               \
  DEFINE_REDUCER(name, CX_MIN)                   \
  DEFINE_REDUCER(name, CX_MAX)                   \
  DEFINE_ORDER(name, class)                      \
  DEFINE_CONVERSIONS(name, member)               \
  DEFINE_ARITHMETIC(name)
NUMBERS(DEFINE)

#define REDUCERS(verb, T) \
  { verb##_##T##_CX_SUM, verb##_##T##_CX_PRODUCT, verb##_##T##_CX_MIN, verb##_##T##_CX_MAX }

#define DESCRIBE(name, T, class, Wrapping, member) \
  {CX_MAKE_TYPE_(sizeof(T), class),                \
   #T,                                             \
   {ascending_##name, descending_##name},          \
   equal_##name,                                   \
   real_##name,                                    \
   count_up_##name,                                \
   get_index_##name,                               \
   put_index_##name,                               \
   widen_##name,                                   \
   narrow_##name,                                  \
   multiply_##name,                                \
   REDUCERS(fold, name),                           \
   REDUCERS(scan, name)},

const number *number_of(cx_type_ type) {
  static const number numbers[] = {NUMBERS(DESCRIBE)};
  for (size_t k = 0; k < sizeof numbers / sizeof *numbers; ++k)
    if (numbers[k].type == type) return &numbers[k];
  return NULL;
}
