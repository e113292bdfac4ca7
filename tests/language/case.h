/* A case is a run-once kernel that shows some expressions. The host's compiler says what they are, on `serial`. Code
 * from the front end must give the same types and values, under jit=on and on a GPU, and NVRTC must take it.
 *
 *   CASE(remainder_keeps_its_sign, { SHOW((zero - 7) % 4, -7 % 4); })
 *
 * `zero` and `one` are int parameters, so what depends on them is computed when the kernel runs. */
#ifndef CEXEC_TESTS_LANGUAGE_CASE_H
#define CEXEC_TESTS_LANGUAGE_CASE_H

#include "harness/harness.h"

CX_SHARED(
    enum {MAX_SHOWN = 256};

    typedef struct shown_value {
      const char *text; /* only the host's can be read */
      int type;         /* from TYPE_NUMBER */
      uint64_t integer;
      double parts[2];
    } shown_value;

    typedef struct shown_values {
      int count;
      shown_value values[MAX_SHOWN];
    } shown_values;

    static inline void show_value(shown_values *all, shown_value value) {
      if (all->count < MAX_SHOWN) all->values[all->count] = value;
      ++all->count;
    }

    static inline void show_integer(shown_values *all, const char *text, int type, uint64_t value) {
      show_value(all, (shown_value){text, type, value, {0, 0}});
    }

    static inline void show_floating(shown_values *all, const char *text, int type, double _Complex value) {
      show_value(all, (shown_value){text, type, 0, {__real__ value, __imag__ value}});
    })

/* clang-format off */
#define TYPE_NUMBER(e)                                                                                            \
  _Generic((e), _Bool: 1, char: 2, signed char: 3, unsigned char: 4, short: 5, unsigned short: 6, int: 7,        \
           unsigned: 8, long: 9, unsigned long: 10, long long: 11, unsigned long long: 12, __int128_t: 13,          \
           __uint128_t: 14, float: 15, double: 16, float _Complex: 17, double _Complex: 18, default: 0)

#define SHOW_ONE(e)                                                                                               \
  _Generic((e), float: show_floating, double: show_floating, float _Complex: show_floating,                       \
           double _Complex: show_floating, default: show_integer)(shown, #e, TYPE_NUMBER(e), (e))
/* clang-format on */

#define SHOW_2(e, ...) SHOW_ONE(e), SHOW_ONE(__VA_ARGS__)
#define SHOW_3(e, ...) SHOW_ONE(e), SHOW_2(__VA_ARGS__)
#define SHOW_4(e, ...) SHOW_ONE(e), SHOW_3(__VA_ARGS__)
#define SHOW_5(e, ...) SHOW_ONE(e), SHOW_4(__VA_ARGS__)
#define SHOW_6(e, ...) SHOW_ONE(e), SHOW_5(__VA_ARGS__)
#define SHOW_7(e, ...) SHOW_ONE(e), SHOW_6(__VA_ARGS__)
#define SHOW_8(e, ...) SHOW_ONE(e), SHOW_7(__VA_ARGS__)
#define NINTH(a, b, c, d, e, f, g, h, i, ...) i

/* Up to eight numbers, in order. One with a comma needs parentheses. Of an __int128, only the low half counts. */
#define SHOW(...) NINTH(__VA_ARGS__, SHOW_8, SHOW_7, SHOW_6, SHOW_5, SHOW_4, SHOW_3, SHOW_2, SHOW_ONE, ~)(__VA_ARGS__)

typedef cx_sender *case_step(shown_values *shown);

/* Floating values may differ by `tolerance` times their size, and all NaNs are equal. */
void check_same_values(cx_scheduler *s, case_step *step, double tolerance);
void check_compiles_for_a_gpu(cx_sender *work);

/* What the message of a refusal must hold. */
typedef struct refusal {
  const char *file;
  int line;
  const char *quoted, *cause, *remedy;
} refusal;

void check_is_refused(cx_scheduler *s, case_step *step, refusal wanted);
void check_recursion_is_refused(cx_scheduler *s, case_step *step);
void check_is_refused_for_a_gpu(case_step *step, refusal wanted);

/* The step must start, and then fail with `message`. */
void check_fails(cx_scheduler *s, case_step *step, const char *message);

enum { ON_GENERATED_CODE = ON_JIT | ON_CUDA_STREAM | ON_OPENCL };

/* For a step that is written out. */
#define COMPARE(name, step, tolerance)                                        \
  TEST_ON(name, ON_GENERATED_CODE) { check_same_values(s, step, tolerance); } \
  TEST(name##_compiles_for_a_gpu) { check_compiles_for_a_gpu(step(NULL)); }

#define CASE_STEP(name, ...)                                                                     \
  CX_THEN_KERNEL(name##_kernel, ((shown_values *, shown), (int, zero), (int, one)), __VA_ARGS__) \
  static cx_sender *name##_step(shown_values *shown) {                                           \
    return CX_THEN(name##_kernel, .shown = shown, .zero = 0, .one = 1);                          \
  }

#define RECURSIVE_CASE(name, ...)                                                         \
  CASE_STEP(name, __VA_ARGS__)                                                            \
  TEST_ON(name, ON_GENERATED_CODE & ~ON_OPENCL) { check_same_values(s, name##_step, 0); } \
  TEST_ON(name##_is_refused, ON_OPENCL) { check_recursion_is_refused(s, name##_step); }   \
  TEST(name##_compiles_for_a_gpu) { check_compiles_for_a_gpu(name##_step(NULL)); }

#define CASE(name, ...) CASE_WITHIN(name, 0, __VA_ARGS__)
#define CASE_WITHIN(name, tolerance, ...) \
  CASE_STEP(name, __VA_ARGS__)            \
  COMPARE(name, name##_step, tolerance)

/* `words` is (quoted, cause, remedy). The line is the kernel's, since its body is a macro's argument. */
#define UNWRAP(...) __VA_ARGS__
#define REFUSAL(line, words) ((refusal){__FILE__, line, UNWRAP words})

#define REFUSED(name, words, ...)                                                                  \
  CASE_STEP(name, __VA_ARGS__)                                                                     \
  TEST_ON(name, ON_GENERATED_CODE) { check_is_refused(s, name##_step, REFUSAL(__LINE__, words)); } \
  TEST(name##_for_a_gpu) { check_is_refused_for_a_gpu(name##_step, REFUSAL(__LINE__, words)); }

#define ONLY_ON_A_CPU(name, words, ...)                           \
  CASE_STEP(name, __VA_ARGS__)                                    \
  TEST_ON(name, ON_JIT) { check_same_values(s, name##_step, 0); } \
  TEST(name##_is_refused_for_a_gpu) { check_is_refused_for_a_gpu(name##_step, REFUSAL(__LINE__, words)); }

#define FAILING(name, message, ...)                                          \
  CASE_STEP(name, __VA_ARGS__)                                               \
  TEST_ON(name, ON_GENERATED_CODE) { check_fails(s, name##_step, message); } \
  TEST(name##_compiles_for_a_gpu) { check_compiles_for_a_gpu(name##_step(NULL)); }

#endif
