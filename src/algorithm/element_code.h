/* The functions with which the generic kernels handle elements, as macros over the elements' types.
 *
 * The library is compiled before it knows a call's types, so numbers.c and elements.h expand these for each type that
 * the CPU may meet, and choose as they run. element_text.c expands them into text, for the one call whose kernels are
 * about to be compiled. So they expand to plain C11 that needs only <stdint.h>. That text follows the user's own, so
 * whatever they declare at file scope starts with cx_. It is read with the user's flags, so it has no plain char. */
#ifndef CEXEC_ALGORITHM_ELEMENT_CODE_H
#define CEXEC_ALGORITHM_ELEMENT_CODE_H

#include <stdint.h>

#define MOST_ARGS_BYTES 64

/* The first parameter of every generic kernel. `args` holds the function's arguments, an identity, or the constants.
 * Only the library's own CPU code follows `types`. */
#define DEFINE_HOW                       \
  typedef struct cx_how_ {               \
    unsigned char args[MOST_ARGS_BYTES]; \
    const struct cx_types_ *types;       \
  } cx_how_;

/* ---- Moving ---- */

#define DEFINE_ADDRESS(name, T)                                                      \
  static inline const void *name(const cx_how_ *how, const void *array, int64_t i) { \
    (void)how;                                                                       \
    return (const T *)array + i;                                                     \
  }

#define DEFINE_MOVE(name, T)                                                                      \
  static inline void name(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) { \
    (void)how;                                                                                    \
    ((T *)to)[i] = ((const T *)from)[j];                                                          \
  }

#define DEFINE_SWAP(name, T)                                                            \
  static inline void name(const cx_how_ *how, void *a, int64_t i, void *b, int64_t j) { \
    (void)how;                                                                          \
    const T held = ((T *)a)[i];                                                         \
    ((T *)a)[i] = ((T *)b)[j];                                                          \
    ((T *)b)[j] = held;                                                                 \
  }

#define DEFINE_HAS_VALUES(answer)                          \
  static inline _Bool cx_has_values_(const cx_how_ *how) { \
    (void)how;                                             \
    return answer;                                         \
  }

/* ---- Testing and ordering ---- */

/* `test` is a cx_test_fn_, and `key_at(how, keys, i)` is the address of a key. */
#define DEFINE_TESTS(test, key_at)                                                                         \
  static inline _Bool cx_matches_(const cx_how_ *how, const void *keys, int64_t i) {                       \
    return test(how->args, key_at(how, keys, i), keys);                                                    \
  }                                                                                                        \
  static inline _Bool cx_before_(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) { \
    return test(how->args, key_at(how, a, i), key_at(how, b, j));                                          \
  }

#define DEFINE_SAME_BY_ORDER(name)                                                                   \
  static inline _Bool name(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) { \
    return !cx_before_(how, a, i, b, j) && !cx_before_(how, b, j, a, i);                             \
  }

#define DEFINE_SAME_BY_VALUE(name, equal, key_at)                                                    \
  static inline _Bool name(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) { \
    (void)how;                                                                                       \
    return equal(key_at(how, a, i), key_at(how, b, j));                                              \
  }

#define DEFINE_EQUAL(name, T) \
  static inline _Bool name(const void *a, const void *b) { return *(const T *)a == *(const T *)b; }

/* Two cx_test_fn_. NaNs with the sign bit go before all numbers, and the others after them. A float is not widened to
 * find its sign, which a GPU need not keep. */
#define DEFINE_ORDERS(ascending, descending, T)                                          \
  static inline int ascending##nan_side(T x) {                                           \
    if (x == x) return 0;                                                                \
    const union {                                                                        \
      float real;                                                                        \
      int32_t bits;                                                                      \
    } narrow = {(float)x};                                                               \
    const union {                                                                        \
      double real;                                                                       \
      int64_t bits;                                                                      \
    } wide = {(double)x};                                                                \
    return (sizeof x == sizeof narrow ? narrow.bits < 0 : wide.bits < 0) ? -1 : 1;       \
  }                                                                                      \
  static inline _Bool ascending(const void *args, const void *left, const void *right) { \
    (void)args;                                                                          \
    const T a = *(const T *)left, b = *(const T *)right;                                 \
    return a < b || (!(a >= b) && ascending##nan_side(a) < ascending##nan_side(b));      \
  }                                                                                      \
  static inline _Bool descending(const void *args, const void *a, const void *b) { return ascending(args, b, a); }

/* ---- Converting, as by assignment. `To` and `From` may also be one struct. ---- */

#define DEFINE_GET(name, To, From)                                          \
  static inline To name(const cx_how_ *how, const void *array, int64_t i) { \
    (void)how;                                                              \
    const From element = ((const From *)array)[i];                          \
    return element;                                                         \
  }

#define DEFINE_PUT_INDEX(name, T)                                                        \
  static inline void name(const cx_how_ *how, void *indices, int64_t i, int64_t index) { \
    (void)how;                                                                           \
    ((T *)indices)[i] = (T)index;                                                        \
  }

/* ---- Arithmetic. It is done in `Wrapping`, which for an integer is unsigned and at least as wide as int. ---- */

/* How the algorithms take element `b` into the result `a`. Unlike a kernel's reducers, these pass over a NaN. */
#define DEFINE_JOIN_CX_SUM(name, T, Wrapping) \
  static inline T name(T a, T b) { return (T)((Wrapping)a + (Wrapping)b); }
#define DEFINE_JOIN_CX_PRODUCT(name, T, Wrapping)       \
  static inline T name(T a, T b) {                      \
    const Wrapping product = (Wrapping)a * (Wrapping)b; \
    return (T)product;                                  \
  }
#define DEFINE_JOIN_CX_MIN(name, T, Wrapping) \
  static inline T name(T a, T b) { return (T)(b < a ? b : a); }
#define DEFINE_JOIN_CX_MAX(name, T, Wrapping) \
  static inline T name(T a, T b) { return (T)(b > a ? b : a); }

/* keys[i] = first + i * step, which are in `how`. */
#define DEFINE_COUNT_UP(name, T, Wrapping)                                       \
  static inline void name(const cx_how_ *how, void *keys, int64_t i) {           \
    const T *terms = (const T *)(const void *)how->args;                         \
    ((T *)keys)[i] = (T)((Wrapping)terms[0] + (Wrapping)i * (Wrapping)terms[1]); \
  }

/* out[i] = in[i] - in[i - 1] for begin..end-1, where `edge[k]` stands for in[begin - 1]. `out` may be `in`. */
#define DEFINE_SUBTRACT(name, T, Wrapping)                                                                             \
  static inline void name(const cx_how_ *how, void *out, const void *in, int64_t begin, int64_t end, const void *edge, \
                          int64_t k) {                                                                                 \
    (void)how;                                                                                                         \
    if (begin >= end) return;                                                                                          \
    T before = begin > 0 ? ((const T *)edge)[k] : (T)0;                                                                \
    for (int64_t i = begin; i < end; ++i) {                                                                            \
      const T next = ((const T *)in)[i];                                                                               \
      ((T *)out)[i] = i > 0 ? (T)((Wrapping)next - (Wrapping)before) : next;                                           \
      before = next;                                                                                                   \
    }                                                                                                                  \
  }

/* Joins values[begin..end-1] to `*sum`, in order. `term` comes from DEFINE_GET. */
#define DEFINE_ADD(name, Sum, term, join)                                                                  \
  static inline void name(const cx_how_ *how, void *sum, const void *values, int64_t begin, int64_t end) { \
    for (int64_t i = begin; i < end; ++i) *(Sum *)sum = join(*(Sum *)sum, term(how, values, i));           \
  }

/* The same, and writes the running sums. `out` may be `values`. `hint()` may expand to a pragma. */
#define DEFINE_SCAN(name, Sum, term, join, hint)                                                                    \
  static inline void name(const cx_how_ *how, void *sum, void *out, const void *values, int64_t begin, int64_t end, \
                          _Bool exclusive) {                                                                        \
    Sum before = *(Sum *)sum;                                                                                       \
    hint() for (int64_t i = begin; i < end; ++i) {                                                                  \
      const Sum after = join(before, term(how, values, i));                                                         \
      ((Sum *)out)[i] = exclusive ? before : after;                                                                 \
      before = after;                                                                                               \
    }                                                                                                               \
    *(Sum *)sum = before;                                                                                           \
  }

#endif
