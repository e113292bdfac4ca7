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
enum {
  CX_CLASS_OF_CHAR_ = CHAR_MIN < 0 ? CX_CLASS_SIGNED_ : CX_CLASS_UNSIGNED_,
  CX_I8_ = 1 << 8 | CX_CLASS_SIGNED_,                  CX_U8_ = 1 << 8 | CX_CLASS_UNSIGNED_,
  CX_I16_ = 2 << 8 | CX_CLASS_SIGNED_,                 CX_U16_ = 2 << 8 | CX_CLASS_UNSIGNED_,
  CX_I32_ = 4 << 8 | CX_CLASS_SIGNED_,                 CX_U32_ = 4 << 8 | CX_CLASS_UNSIGNED_,
  CX_I64_ = 8 << 8 | CX_CLASS_SIGNED_,                 CX_U64_ = 8 << 8 | CX_CLASS_UNSIGNED_,
  CX_LONG_ = sizeof(long) << 8 | CX_CLASS_SIGNED_,     CX_ULONG_ = sizeof(long) << 8 | CX_CLASS_UNSIGNED_,
  CX_BOOL_ = 1 << 8 | CX_CLASS_BOOL_,                  CX_CHAR_ = 1 << 8 | CX_CLASS_OF_CHAR_,
  CX_F32_ = 4 << 8 | CX_CLASS_FLOAT_,                  CX_F64_ = 8 << 8 | CX_CLASS_FLOAT_,
  CX_LONG_DOUBLE_ = sizeof(long double) << 8 | CX_CLASS_FLOAT_
};

/* These do not evaluate their argument. They are spelt out, since each parameter of each kernel expands them. */
#define CX_TYPE_OF_(value)                                                                                           \
  ((cx_type_)sizeof(__typeof__(value)) << 8 | _Generic((value),                                                      \
      _Bool: CX_BOOL_, char: CX_CHAR_, signed char: CX_I8_, unsigned char: CX_U8_, short: CX_I16_,                   \
      unsigned short: CX_U16_, int: CX_I32_, unsigned: CX_U32_, long: CX_LONG_, unsigned long: CX_ULONG_,            \
      long long: CX_I64_, unsigned long long: CX_U64_, float: CX_F32_, double: CX_F64_,                              \
      long double: CX_LONG_DOUBLE_, default: CX_CLASS_OTHER_) % 256U)

/* 0 for all but pointers to arithmetic types. */
#define CX_POINTEE_OF_(value) _Generic((value),                                                                      \
    _Bool *: CX_BOOL_,              const _Bool *: CX_BOOL_,                                                         \
    char *: CX_CHAR_,               const char *: CX_CHAR_,                                                          \
    signed char *: CX_I8_,          const signed char *: CX_I8_,                                                     \
    unsigned char *: CX_U8_,        const unsigned char *: CX_U8_,                                                   \
    short *: CX_I16_,               const short *: CX_I16_,                                                          \
    unsigned short *: CX_U16_,      const unsigned short *: CX_U16_,                                                 \
    int *: CX_I32_,                 const int *: CX_I32_,                                                            \
    unsigned *: CX_U32_,            const unsigned *: CX_U32_,                                                       \
    long *: CX_LONG_,               const long *: CX_LONG_,                                                          \
    unsigned long *: CX_ULONG_,     const unsigned long *: CX_ULONG_,                                                \
    long long *: CX_I64_,           const long long *: CX_I64_,                                                      \
    unsigned long long *: CX_U64_,  const unsigned long long *: CX_U64_,                                             \
    float *: CX_F32_,               const float *: CX_F32_,                                                          \
    double *: CX_F64_,              const double *: CX_F64_,                                                         \
    long double *: CX_LONG_DOUBLE_, const long double *: CX_LONG_DOUBLE_, default: 0)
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
