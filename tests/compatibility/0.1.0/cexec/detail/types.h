/* How the macros tell the library a value's type. */
#ifndef CEXEC_DETAIL_TYPES_H
#define CEXEC_DETAIL_TYPES_H

#include <cexec/detail/api.h>

#include <limits.h>

/* A type is its size, shifted left by 8 bits, plus its class. */
typedef uint64_t cx_type_;
enum { CX_CLASS_OTHER_ = 0, CX_CLASS_BOOL_ = 1, CX_CLASS_SIGNED_ = 2, CX_CLASS_UNSIGNED_ = 3, CX_CLASS_FLOAT_ = 4 };
#define CX_MAKE_TYPE_(size, class_) ((cx_type_)(size) << 8 | (cx_type_)(class_))

/* clang-format off */
#define CX_ARITHMETIC_TYPES_(X)                                                       \
  X(_Bool, CX_CLASS_BOOL_)                                                            \
  X(char, CHAR_MIN < 0 ? CX_CLASS_SIGNED_ : CX_CLASS_UNSIGNED_)                       \
  X(signed char, CX_CLASS_SIGNED_) X(unsigned char, CX_CLASS_UNSIGNED_)               \
  X(short, CX_CLASS_SIGNED_)       X(unsigned short, CX_CLASS_UNSIGNED_)              \
  X(int, CX_CLASS_SIGNED_)         X(unsigned, CX_CLASS_UNSIGNED_)                    \
  X(long, CX_CLASS_SIGNED_)        X(unsigned long, CX_CLASS_UNSIGNED_)               \
  X(long long, CX_CLASS_SIGNED_)   X(unsigned long long, CX_CLASS_UNSIGNED_)          \
  X(float, CX_CLASS_FLOAT_) X(double, CX_CLASS_FLOAT_) X(long double, CX_CLASS_FLOAT_)

#define CX_CLASS_CASE_(type, class_) type: (class_),
#define CX_POINTEE_CASE_(type, class_) \
  type *: CX_MAKE_TYPE_(sizeof(type), class_), const type *: CX_MAKE_TYPE_(sizeof(type), class_),

/* These do not evaluate their argument. The pointee is 0 for all but pointers to arithmetic types. */
#define CX_TYPE_OF_(value) \
  CX_MAKE_TYPE_(sizeof(__typeof__(value)), _Generic((value), CX_ARITHMETIC_TYPES_(CX_CLASS_CASE_) default: CX_CLASS_OTHER_))
#define CX_POINTEE_OF_(value) _Generic((value), CX_ARITHMETIC_TYPES_(CX_POINTEE_CASE_) default: 0)
/* clang-format on */

#define CX_ANY_(type) (*(__typeof__(type) *)0)
#define CX_TYPE_(type) CX_TYPE_OF_(CX_ANY_(type))
#define CX_IS_POINTER_(type) (__builtin_classify_type(CX_ANY_(type)) == __builtin_classify_type((void *)0))

/* The address of a temporary of `type` that holds the value. */
#define CX_TEMPORARY_(type, ...) ((const void *)(__typeof__(type)[1]){__VA_ARGS__})

/* The address of a zeroed temporary that can hold a `type`. */
#define CX_ZERO_(type)                     \
  ((void *)&(union {                       \
    unsigned char cx_bytes_[sizeof(type)]; \
    __typeof__(type) cx_value_;            \
  }){{0}})

/* CX_GET and CX_PUT. */
CX_API_ void *cx_call_get_(cx_call *call, size_t k, cx_type_ type, void *copy);
CX_API_ void cx_call_put_(cx_call *call, cx_type_ type, const void *value);

#endif
