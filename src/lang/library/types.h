/* <stdint.h>, <stddef.h> and the compilers' own names for types, on 64-bit Linux. */
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intptr_t, intmax_t, ssize_t, ptrdiff_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef unsigned short uint16_t, uint_least16_t, char16_t;
typedef unsigned uint32_t, uint_least32_t, char32_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t, uintptr_t, uintmax_t,
    size_t;
typedef __int128 __int128_t;
typedef unsigned __int128 __uint128_t;
typedef float float_t, _Float32;
typedef double double_t, _Float64, _Float32x;
typedef long double _Float64x;
typedef float _Float16 __attribute__((mode(HF))), __fp16 __attribute__((mode(HF))), __bf16 __attribute__((mode(HF)));
typedef float _Float128 __attribute__((mode(TF))), __float128 __attribute__((mode(TF)));
typedef __typeof__(L'a') wchar_t;

typedef struct {
  long long whole;
  long double real;
} max_align_t;

/* parse/builtins.c uses only its start. */
typedef struct {
  char *next;
  long unused[2];
} __builtin_va_list[1];
typedef __builtin_va_list va_list;
