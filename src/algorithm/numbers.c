#include "algorithm/numbers.h"

/* A name, the type, its class, the type that its arithmetic is done in so that it wraps, and its wide_number. */
#define NUMBERS(X)                                                  \
  X(boolean, _Bool, CX_CLASS_BOOL_, unsigned, as_unsigned)          \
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

/* The constants in a cx_how_ are aligned to only 8 bytes. */
#define NAME_TYPE(name, T, class, Wrapping, member) \
  typedef T name __attribute__((aligned(sizeof(T) < 8 ? sizeof(T) : 8)));
NUMBERS(NAME_TYPE)

#define UNROLLED() _Pragma("GCC unroll 4")

/* A fixed number of partial results lets the compiler vectorise, and gives the same bits on every CPU.
 * A scan gets one loop for each value of `exclusive`. */
#define DEFINE_REDUCER(T, Wrapping, op)                                                                       \
  DEFINE_JOIN_##op(join_##T##_##op, T, Wrapping) DEFINE_ADD(add_##T##_##op, T, get_##T, join_##T##_##op)      \
      DEFINE_SCAN(scan_part_##T##_##op, T, get_##T, join_##T##_##op,                                          \
                  UNROLLED) static void fold_##T##_##op(void *total, const void *elements, int64_t count) {   \
    const T *in = elements;                                                                                   \
    T sum = cx_identity_##op(in);                                                                             \
    int64_t k = 0;                                                                                            \
    if (count >= CX_LANES_) {                                                                                 \
      T lanes[CX_LANES_];                                                                                     \
      for (int l = 0; l < CX_LANES_; ++l) lanes[l] = sum;                                                     \
      for (; k + CX_LANES_ <= count; k += CX_LANES_) {                                                        \
        CX_PARTLY_UNROLLED_                                                                                   \
        for (int l = 0; l < CX_LANES_; ++l) lanes[l] = join_##T##_##op(lanes[l], in[k + l]);                  \
      }                                                                                                       \
      add_##T##_##op(NULL, &sum, lanes, 0, CX_LANES_);                                                        \
    }                                                                                                         \
    add_##T##_##op(NULL, &sum, in, k, count);                                                                 \
    *(T *)total = sum;                                                                                        \
  }                                                                                                           \
  __attribute__((flatten)) static void scan_##T##_##op(void *total, void *out, const void *in, int64_t count, \
                                                       bool exclusive) {                                      \
    if (exclusive) scan_part_##T##_##op(NULL, total, out, in, 0, count, true);                                \
    else scan_part_##T##_##op(NULL, total, out, in, 0, count, false);                                         \
  }

/* Converting in two steps takes two loops for each type, and not one for each pair of types. */
#define DEFINE_CONVERSIONS(T, member)                                                                \
  static void widen_##T(wide_number *to, const void *from, int64_t count) {                          \
    for (int64_t k = 0; k < count; ++k) to[k].member = (__typeof__(to->member))((const T *)from)[k]; \
  }                                                                                                  \
  static void narrow_##T(void *to, const wide_number *from, int from_class, int64_t count) {         \
    if (from_class == CX_CLASS_FLOAT_)                                                               \
      for (int64_t k = 0; k < count; ++k) ((T *)to)[k] = (T)from[k].as_real;                         \
    else if (from_class == CX_CLASS_SIGNED_)                                                         \
      for (int64_t k = 0; k < count; ++k) ((T *)to)[k] = (T)from[k].as_signed;                       \
    else                                                                                             \
      for (int64_t k = 0; k < count; ++k) ((T *)to)[k] = (T)from[k].as_unsigned;                     \
  }

#define DEFINE_MULTIPLY(T)                                                                \
  static void multiply_##T(void *products, const void *a, const void *b, int64_t count) { \
    for (int64_t k = 0; k < count; ++k)                                                   \
      ((T *)products)[k] = join_##T##_CX_PRODUCT(((const T *)a)[k], ((const T *)b)[k]);   \
  }

#define DEFINE(name, T, class, Wrapping, member)                 \
  DEFINE_ORDERS(ascending_##name##_, descending_##name##_, name) \
  DEFINE_EQUAL(equal_##name, name)                               \
  DEFINE_GET(get_##name, name, name)                             \
  DEFINE_GET(real_##name, double, name)                          \
  DEFINE_GET(get_index_##name, int64_t, name)                    \
  DEFINE_PUT_INDEX(put_index_##name, name)                       \
  DEFINE_COUNT_UP(count_up_##name, name, Wrapping)               \
  DEFINE_SUBTRACT(subtract_##name, name, Wrapping)               \
  DEFINE_REDUCER(name, Wrapping, CX_SUM)                         \
  DEFINE_REDUCER(name, Wrapping, CX_PRODUCT)                     \
  DEFINE_REDUCER(name, Wrapping, CX_MIN)                         \
  DEFINE_REDUCER(name, Wrapping, CX_MAX)                         \
  DEFINE_CONVERSIONS(name, member)                               \
  DEFINE_MULTIPLY(name)
NUMBERS(DEFINE)

#define REDUCERS(verb, T) \
  { verb##_##T##_CX_SUM, verb##_##T##_CX_PRODUCT, verb##_##T##_CX_MIN, verb##_##T##_CX_MAX }

#define DESCRIBE(name, T, class, Wrapping, member) \
  {CX_MAKE_TYPE_(sizeof(T), class),                \
   #T,                                             \
   #Wrapping,                                      \
   {ascending_##name##_, descending_##name##_},    \
   equal_##name,                                   \
   real_##name,                                    \
   count_up_##name,                                \
   subtract_##name,                                \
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
