/* The names that a kernel may use without declaring them. */
#include "segment/scanner/scanner.h"

#include <string.h>

static const char types[] = "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t "
                            "intmax_t uintmax_t int_fast8_t int_fast16_t int_fast32_t int_fast64_t uint_fast8_t "
                            "uint_fast16_t uint_fast32_t uint_fast64_t int_least8_t int_least16_t int_least32_t "
                            "int_least64_t uint_least8_t uint_least16_t uint_least32_t uint_least64_t size_t "
                            "ptrdiff_t float_t double_t bool";

/* Each also with f or l. Left out are those that take a pointer, and lgamma, which sets signgam. */
static const char real_functions[] = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp "
                                     "exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp llrint llround "
                                     "log log10 log1p log2 logb lrint lround nearbyint nextafter nexttoward pow "
                                     "remainder rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc";

static const char integer_functions[] = "abs labs llabs";

/* After __builtin_. Most are what the macros of <math.h> expand to. */
static const char builtins[] = "inf inff infl huge_val huge_valf huge_vall fpclassify isfinite isinf isinf_sign isnan "
                               "isnormal signbit signbitf signbitl isgreater isgreaterequal isless islessequal "
                               "islessgreater isunordered expect clz clzl clzll ctz ctzl ctzll popcount popcountl "
                               "popcountll bswap16 bswap32 bswap64";

static bool strip_prefix(token *name, const char *prefix) {
  const size_t length = strlen(prefix);
  if (name->length == length || !token_starts_with(*name, prefix)) return false;
  name->text += length;
  name->length -= length;
  return true;
}

static bool is_pure_function(token name) {
  if (strip_prefix(&name, "__builtin_") && token_is_among(name, builtins)) return true;
  if (token_is_among(name, real_functions) || token_is_among(name, integer_functions)) return true;
  const char suffix = name.text[--name.length];
  return (suffix == 'f' || suffix == 'l') && token_is_among(name, real_functions);
}

static bool is_atomic_function(token name) {
  return strip_prefix(&name, "cx_atomic_") &&
         (strip_prefix(&name, "add_") || strip_prefix(&name, "min_") || strip_prefix(&name, "max_")) &&
         token_is_among(name, "int_ uint_ long_ ulong_ llong_ ullong_ float_ double_");
}

meaning standard_meaning(token name) {
  if (name.kind != TOKEN_NAME) return MEANS_UNKNOWN;
  if (token_is_among(name, types)) return MEANS_TYPE;
  if (token_is_among(name, "true false nullptr")) return MEANS_VALUE;
  if (is_pure_function(name)) return MEANS_PURE;
  return is_atomic_function(name) ? MEANS_ATOMIC : MEANS_UNKNOWN;
}
