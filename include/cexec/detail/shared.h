/* What CX_SHARED and CX_INCLUDE expand to: the list of texts that the kernels of a source file see. */
#ifndef CEXEC_DETAIL_SHARED_H
#define CEXEC_DETAIL_SHARED_H

#include <cexec/detail/compiler.h>
#include <cexec/detail/preprocessor.h>

/* The second is the first, unless cexec-cc has embedded the file. */
static CX_UNUSED_ cx_shared_ *cx_file_blocks_, *cx_file_shared_;

CX_INLINE_ void cx_add_shared_(cx_shared_ *block) {
  cx_shared_ **at = &cx_file_blocks_;
  while (*at && (*at)->order < block->order) at = &(*at)->next;
  block->next = *at;
  *at = block;
  if (!cx_file_shared_ || !cx_file_shared_->preprocessed_) cx_file_shared_ = cx_file_blocks_;
}

/* The early priority lets the program's own constructors run kernels. */
#define CX_AT_START_(order) __attribute__((constructor(101))) static void CX_PASTE_(cx_share_, order)(void)

#define CX_ADD_BLOCK_(order, text, header, pack)                                                          \
  static cx_shared_ cx_block_ = {NULL, text, __FILE__, __LINE__, order, header, NULL, sizeof(cx_shared_), \
                                 0,    pack, NULL,     NULL,     0};                                      \
  cx_add_shared_(&cx_block_);

/* The packing is taken first, since the text may change it. */
#define CX_SHARED_(order, ...)                    \
  enum { CX_PASTE_(cx_pack_, order) = CX_PACK_ }; \
  __VA_ARGS__                                     \
  CX_AT_START_(order) { CX_ADD_BLOCK_(order, __extension__ #__VA_ARGS__, NULL, CX_PASTE_(cx_pack_, order)) }

#define CX_INCLUDE_(order, path, names, ...)                                                     \
  CX_AT_START_(order) {                                                                          \
    static cx_header_ cx_header_of_ = {                                                          \
        sizeof(cx_header_), path, "", {names, __extension__ #__VA_ARGS__}, CX_STANDARD_MACROS_}; \
    CX_EMBED_(path, cx_header_of_.text)                                                          \
    CX_ADD_BLOCK_(order, "", &cx_header_of_, CX_PACK_)                                           \
  }

/* ---- For cexec-cc ---- */

/* Gives the kernels and functions of this file the declarations that they reach, as preprocessed C, and the addresses
 * of the variables that they read. Both must be static, and the second may be NULL. Call it at most once in a file. */
CX_INLINE_ void cx_add_preprocessed_(const char *text, const cx_variable_ *variables_) {
  static cx_shared_ block;
  block.text = block.file = "";
  block.size = sizeof(cx_shared_);
  block.features_ = CX_FEATURE_PREPROCESSED_;
  block.preprocessed_ = text;
  block.variables_ = variables_;
  block.variable_stride_ = sizeof(cx_variable_);
  cx_file_shared_ = &block;
}

/* The list for a descriptor. If that needs a CX_INCLUDE of text which the compiler does not read, cexec-cc defines
 * CX_APART_name as a comma and cx_file_blocks_. */
#define CX_LIST_FOR_(name) &CX_SECOND_(CX_APART_##name, cx_file_shared_, ~)

/* Follows each descriptor, and is empty. For the last one in a file, cexec-cc defines CX_AFTER_name as a comma and a
 * macro, which expands to those below. There is no #ifdef, which a precompiled header would have settled already. */
#define CX_EMBEDDING_POINT_(name) CX_SECOND_(CX_AFTER_##name, CX_IGNORE_, ~)()

/* clang-format off */
#define CX_EMBED_FILE_(text, variable_count, ...)                    \
  CX_BEGIN_SIZES_                                                    \
  __attribute__((constructor(101))) static void cx_embed_(void) {    \
    static cx_variable_ cx_variables_[(variable_count) + 1];         \
    __VA_ARGS__                                                      \
    cx_add_preprocessed_(__extension__ text, cx_variables_);         \
  }                                                                  \
  CX_END_SIZES_
/* clang-format on */

/* Clang must answer from the type alone: later on, it would count the padding that AddressSanitizer adds. */
#ifdef __clang__
#define CX_SIZE_OF_VARIABLE_(object) \
  __builtin_choose_expr(__builtin_constant_p(CX_SIZE_IF_KNOWN_(object)), CX_SIZE_IF_KNOWN_(object), SIZE_MAX)
#else
#define CX_SIZE_OF_VARIABLE_(object) CX_SIZE_IF_KNOWN_(object)
#endif

/* `bytes` is the size as cexec-cc reads the type, which serves if that is still incomplete here. */
#define CX_LIST_VARIABLE_(k, name, object, bytes)                                               \
  cx_variables_[k] = (cx_variable_){name, (const void *)&object, CX_SIZE_OF_VARIABLE_(object)}; \
  if (cx_variables_[k].size == SIZE_MAX) cx_variables_[k].size = bytes;

/* Another name for a variable that is declared further down. */
#define CX_ALIAS_OF_STATIC_(object, name, bytes) static char object[bytes] __attribute__((__alias__(name)));
#define CX_ALIAS_OF_EXTERN_(object, name, bytes) extern struct cx_no_pointee_ object __asm__(name);

/* ---- Embedding a header ---- */

/* The label is a number, which stays unique when link-time optimisation joins source files. */
#if defined(__x86_64__)
#define CX_TEXT_ADDRESS_ "{lea 8032b(%%rip), %0|lea %0, [rip + 8032b]}"
#elif defined(__aarch64__)
#define CX_TEXT_ADDRESS_ "adrp %0, 8032b\n add %0, %0, :lo12:8032b"
#endif

/* The assembler does not look beside the source file, and the preprocessor cannot cut __FILE__ at its last slash.
 * So the assembler does that, a character at a time. It has no string variables: cx_path keeps the text so far inside
 * two macros, which it defines anew for each. Clang's also passes the quotes, with no second argument.
 * CUDA runs on no other processor, so there the text is left out. */
/* clang-format off */
#ifdef CX_TEXT_ADDRESS_
#define CX_EMBED_(path, text)                                                 \
  __asm__ volatile(".set .Lcx_is_absolute, %c0"                               \
                   : : "i"(__builtin_strncmp(path, "/", 1) == 0));            \
  __asm__ volatile(                                                           \
      ".macro cx_path folder, name\n"                                         \
      "  .macro cx_path_add letter, is_letter\n"                              \
      "    .ifnb \\is_letter\n"                                               \
      "      .purgem cx_path_add\n"                                           \
      "      .purgem cx_path_embed\n"                                         \
      "      .ifeqs \"\\letter\", \"/\"\n"                                    \
      "        cx_path \"\\folder\\name/\", \"\"\n"                           \
      "      .else\n"                                                         \
      "        cx_path \"\\folder\", \"\\name\\letter\"\n"                    \
      "      .endif\n"                                                        \
      "    .endif\n"                                                          \
      "  .endm\n"                                                             \
      "  .macro cx_path_embed file\n"                                         \
      "    .incbin \"\\folder\\file\"\n"                                      \
      "  .endm\n"                                                             \
      ".endm\n"                                                               \
      "cx_path \"\", \"\"\n"                                                  \
      ".ifeq .Lcx_is_absolute\n"                                              \
      "  .irpc each, \"" __FILE__ "\"\n"                                      \
      "    cx_path_add \"\\each\", \"x\\each\"\n"                             \
      "  .endr\n"                                                             \
      ".endif\n"                                                              \
      ".pushsection .rodata\n"                                                \
      "8032: cx_path_embed \"" path "\"\n"                                    \
      ".byte 0\n"                                                             \
      ".popsection\n"                                                         \
      ".purgem cx_path\n"                                                     \
      ".purgem cx_path_add\n"                                                 \
      ".purgem cx_path_embed\n");                                             \
  __asm__ volatile(CX_TEXT_ADDRESS_ : "=r"(text));
#else
#define CX_EMBED_(path, text)
#endif

/* ---- The macros that a header may take from outside without being listed ---- */

/* From here to the end, keeps -Wc++-compat quiet about the words of <iso646.h>. */
#pragma GCC system_header

#define CX_MACROS_(...) {__extension__ #__VA_ARGS__, __extension__ CX_TEXT_(__VA_ARGS__)}

/* Types and functions are among them because -Dfloat=double or <tgmath.h> would change what a header computes. */
#define CX_STANDARD_MACROS_ CX_MACROS_(                                                                                \
  __cplusplus, __STDC__, __STDC_VERSION__, __GNUC__, __GNUC_MINOR__, __clang__, __clang_major__, __INTEL_COMPILER,     \
  _MSC_VER, __CUDACC__, __CUDA_ARCH__, __NVCC__, __HIPCC__, _OPENMP, __linux__, __unix__, __APPLE__, _WIN32, _WIN64,   \
  __STDC_HOSTED__, __LP64__, and, and_eq, bitand, bitor, compl, not, not_eq, or, or_eq, xor, xor_eq,                   \
  __x86_64__, __aarch64__, __BEGIN_DECLS, __END_DECLS, NDEBUG, assert(cx_a), static_assert, alignas, alignof,          \
  char, short, int, long, unsigned, float, double, bool, true, false, inline, restrict, NULL, offsetof(cx_a, cx_b),    \
  CHAR_BIT, CHAR_MIN, CHAR_MAX, SCHAR_MIN, SCHAR_MAX, UCHAR_MAX, SHRT_MIN, SHRT_MAX, USHRT_MAX, INT_MIN, INT_MAX,      \
  UINT_MAX, LONG_MIN, LONG_MAX, ULONG_MAX, LLONG_MIN, LLONG_MAX, ULLONG_MAX, INT8_MIN, INT8_MAX, UINT8_MAX, INT16_MIN, \
  INT16_MAX, UINT16_MAX, INT32_MIN, INT32_MAX, UINT32_MAX, INT64_MIN, INT64_MAX, UINT64_MAX, INTPTR_MIN, INTPTR_MAX,   \
  UINTPTR_MAX, INTMAX_MIN, INTMAX_MAX, UINTMAX_MAX, PTRDIFF_MIN, PTRDIFF_MAX, SIZE_MAX, PRId32, PRIu32, PRIx32,        \
  PRId64, PRIu64, PRIx64, FLT_RADIX, FLT_MIN, FLT_MAX, FLT_TRUE_MIN, FLT_EPSILON, FLT_DIG, FLT_MANT_DIG, FLT_MIN_EXP,  \
  FLT_MAX_EXP, DBL_MIN, DBL_MAX, DBL_TRUE_MIN, DBL_EPSILON, DBL_DIG, DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP,           \
  INFINITY, NAN, HUGE_VAL, HUGE_VALF, FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL, M_E, M_LOG2E, M_LOG10E,   \
  M_LN2, M_LN10, M_PI, M_PI_2, M_PI_4, M_1_PI, M_2_PI, M_2_SQRTPI, M_SQRT2, M_SQRT1_2,                                 \
  fpclassify(cx_a), isfinite(cx_a), isinf(cx_a), isnan(cx_a), isnormal(cx_a), signbit(cx_a), isgreater(cx_a, cx_b),    \
  isgreaterequal(cx_a, cx_b), isless(cx_a, cx_b), islessequal(cx_a, cx_b), islessgreater(cx_a, cx_b),                  \
  isunordered(cx_a, cx_b), abs(cx_a), acos(cx_a), acosh(cx_a), asin(cx_a), asinh(cx_a), atan(cx_a), atanh(cx_a),       \
  cbrt(cx_a), ceil(cx_a), cos(cx_a), cosh(cx_a), erf(cx_a), erfc(cx_a), exp(cx_a), exp2(cx_a), expm1(cx_a),            \
  fabs(cx_a), floor(cx_a), ilogb(cx_a), lgamma(cx_a), llrint(cx_a), llround(cx_a), log(cx_a), log10(cx_a),             \
  log1p(cx_a), log2(cx_a), logb(cx_a), lrint(cx_a), lround(cx_a), nearbyint(cx_a), rint(cx_a), round(cx_a), sin(cx_a), \
  sinh(cx_a), sqrt(cx_a), tan(cx_a), tanh(cx_a), tgamma(cx_a), trunc(cx_a), atan2(cx_a, cx_b), copysign(cx_a, cx_b),   \
  fdim(cx_a, cx_b), fmax(cx_a, cx_b), fmin(cx_a, cx_b), fmod(cx_a, cx_b), frexp(cx_a, cx_b), hypot(cx_a, cx_b),        \
  ldexp(cx_a, cx_b), nextafter(cx_a, cx_b), pow(cx_a, cx_b), remainder(cx_a, cx_b), scalbln(cx_a, cx_b),               \
  scalbn(cx_a, cx_b), fma(cx_a, cx_b, cx_c), remquo(cx_a, cx_b, cx_c),                                                 \
  cosf(cx_a), expf(cx_a), fabsf(cx_a), floorf(cx_a), logf(cx_a), sinf(cx_a), sqrtf(cx_a), tanf(cx_a), tanhf(cx_a),     \
  fmaxf(cx_a, cx_b), fminf(cx_a, cx_b), powf(cx_a, cx_b), fmaf(cx_a, cx_b, cx_c),                                      \
  CX_EACH(cx_a, cx_b, cx_c), CX_EACH_REDUCE(cx_a, cx_b, cx_c, cx_d, cx_e),                                             \
  cx_atomic_add(cx_a, cx_b), cx_atomic_min(cx_a, cx_b), cx_atomic_max(cx_a, cx_b), cx_atomic_exchange(cx_a, cx_b),     \
  cx_atomic_cas(cx_a, cx_b, cx_c), cx_atomic_and(cx_a, cx_b), cx_atomic_or(cx_a, cx_b), cx_atomic_xor(cx_a, cx_b))
/* clang-format on */

#endif
