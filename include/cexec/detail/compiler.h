/* What the user's compiler does where C leaves it a choice, so that a device can do the same. */
#ifndef CEXEC_DETAIL_COMPILER_H
#define CEXEC_DETAIL_COMPILER_H

#include <cexec/detail/descriptor.h>

/* ---- Constant expressions. Pragmas change them, so each holds for the place where it is written. ---- */

/* __extension__ keeps -Wc++-compat quiet about the structs that they define. */

/* The n of `#pragma pack(n)` or -fpack-struct=n, which caps the alignment of every member; or 0. */
#ifndef __cplusplus
#define CX_PACK_ (__extension__ _Alignof(struct { _Alignas(128) char cx_byte_; }) % 128)
#else
#define CX_PACK_ 0 /* C++ may include a header with CX_SHARED in it, but has no kernel that would read the text */
#endif

#ifdef __clang__
#define CX_COMPILER_FACT_ CX_FACT_CLANG_
#elif __GNUC__ >= 13
#define CX_COMPILER_FACT_ CX_FACT_WIDE_ENUMERATORS_
#else
#define CX_COMPILER_FACT_ 0
#endif

#ifdef _OPENMP
#define CX_OPENMP_FACT_ CX_FACT_OPENMP_
#else
#define CX_OPENMP_FACT_ 0
#endif

/* -fwrapv has no macro. GCC shows it by not folding this test of an unknown int, and cexec-cc speaks for Clang. */
#if defined(CX_GIVEN_WRAPV_)
#define CX_SIGNED_WRAPS_ 1
#elif defined(__clang__)
#define CX_SIGNED_WRAPS_ 0
#else
#define CX_SIGNED_WRAPS_ (!__builtin_constant_p(*(const int *)sizeof(int) + 1 >= *(const int *)sizeof(int)))
#endif

enum cx_enum_probe_ { CX_ENUM_PROBE_ };

/* clang-format off */
#define CX_FACTS_                                                                                           \
  __extension__(CX_COMPILER_FACT_ | CX_OPENMP_FACT_ |                                                       \
   (sizeof(enum cx_enum_probe_) < sizeof(int) ? CX_FACT_SHORT_ENUMS_ : 0) |                                 \
   (sizeof(L'a') < sizeof(int) ? CX_FACT_SHORT_WCHAR_ : 0) |                                                \
   (CX_SIGNED_WRAPS_ ? CX_FACT_SIGNED_WRAPS_ : 0) |                                                         \
   ((char)-1 < 1 ? CX_FACT_SIGNED_CHAR_ : CX_FACT_UNSIGNED_CHAR_) |                                         \
   (sizeof(1.0) == sizeof(1.0f) ? CX_FACT_FLOAT_CONSTANTS_ : 0) |                                           \
   ((__typeof__(((struct { int cx_bits_ : 32; } *)0)->cx_bits_ + 0))-1 > 0 ? CX_FACT_UNSIGNED_FIELDS_ : 0) | \
   (sizeof(struct { _Bool cx_a_ : 1; unsigned cx_b_ : 1; }) > sizeof(unsigned) ? CX_FACT_MICROSOFT_LAYOUT_ : 0))
/* clang-format on */

/* ---- The compiler whose loops are tuned. Before version 12, GCC does not vectorise at -O2. ---- */

#if !defined(__clang__) && __GNUC__ >= 12
#define CX_TUNES_GCC_ 1
#else
#define CX_TUNES_GCC_ 0
#endif

/* ---- Keeping the layouts that the library knows ---- */

/* For an enum that the library reads from a struct: it has 32 bits under -fshort-enums too. */
#define CX_NEVER_SHORT_ __attribute__((__mode__(__SI__)))

/* The `size` of a descriptor. It does not compile if the descriptor was packed, which the library would misread. */
#define CX_SIZE_OF_(descriptor) \
  (sizeof(descriptor) + 0 * __extension__ sizeof(struct {CX_UNPACKED_IF_(_Alignof(descriptor) == sizeof(void *))}))

/* Before C11, glibc may make _Static_assert a macro that cannot stand in a struct. */
#if defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define CX_UNPACKED_IF_(condition)                                                             \
  _Static_assert(condition, "the structs of cexec are packed; include its headers before any " \
                            "#pragma pack, and do not use -fpack-struct");                     \
  char cx_byte_;
#else
#define CX_UNPACKED_IF_(condition) int cx_the_structs_of_cexec_are_packed_ : (condition) ? 1 : -1;
#endif

/* For the structs that a kernel shares with the library, whose members must be aligned. In the pragma, Clang would
 * expand a program's macro named `push`. But no packing caps the alignment of an empty bit-field or a whole struct. */
#ifdef __clang__
#define CX_BEGIN_UNPACKED_
#define CX_END_UNPACKED_
#define CX_STRUCT_ALIGNED_(bytes) __attribute__((__aligned__(bytes)))
#define CX_ALIGNED_BY_(piece, name, list) CX_EACH_TUPLE_(piece, name, list)
/* clang-format off */
#define CX_NEXT_ALIGNED_(bytes) _Bool : 0 CX_STRUCT_ALIGNED_(bytes);
/* clang-format on */
#else
#define CX_BEGIN_UNPACKED_ _Pragma("pack(push)") _Pragma("pack()")
#define CX_END_UNPACKED_ _Pragma("pack(pop)")
#define CX_STRUCT_ALIGNED_(bytes)
#define CX_ALIGNED_BY_(piece, name, list)
#define CX_NEXT_ALIGNED_(bytes)
#endif

/* ---- The size of what a pointer points to ----
 *
 * `sizeof` does not compile for an incomplete type, but a variable of any type may be declared `extern`, and then
 * __builtin_object_size gives its size or SIZE_MAX. The variable is never defined or used. To GCC that call is not a
 * constant expression, so it has to be in a function. */

#define CX_POINTER_OR_NULL_(value) \
  __builtin_choose_expr(__builtin_classify_type(value) == __builtin_classify_type((void *)0), value, (void *)0)

/* An incomplete struct stands in for `void`, and for the pointee of anything but a pointer. */
struct cx_no_pointee_;
#define CX_DECLARE_POINTEE_(variable, value)                                                                   \
  __extension__ extern __typeof__(*__builtin_choose_expr(                                                      \
      __builtin_types_compatible_p(__typeof__(*CX_POINTER_OR_NULL_(value)), void), (struct cx_no_pointee_ *)0, \
      value)) variable;

#define CX_SIZE_IF_KNOWN_(variable) __extension__ __builtin_object_size((const void *)&variable, 0)

/* Around the function that asks, since the cast above may drop `volatile`. */
#define CX_BEGIN_SIZES_ _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wcast-qual\"")
#define CX_END_SIZES_ _Pragma("GCC diagnostic pop")

#endif
