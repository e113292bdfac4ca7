/* Identifiers, scopes, and the questions that a program can ask about types. */
#include "language/case.h"

#include <iso646.h>
#undef xor

#include "words.h"
CX_INCLUDE("words.h")

CASE(a_header_has_the_operator_words_of_its_file, { SHOW(is_outside(zero), is_outside(one)); })

CX_SHARED(
    typedef struct class { int this, new, private; } template; typedef float half; typedef struct { short x; } float4;
    enum {warpSize = 64, blockDim}; static const int threadIdx = 7;
    static inline int xor
    (int operator, int delete) { return operator^ delete; } static inline double normcdf(double x) {
      return 42 + x;
    } static inline int min(int a, int b) { return a - b; } static inline double y0(double x) {
      return x + 1;
    } static inline int main_(int cx) { return cx; })

CASE(names_of_cxx_and_cuda_are_free, {
  template namespace = {.new = 2, .private = one};
  half try = 1.5f, catch = 2;
  float4 dim3 = {3};
  int nullptr = 4, constexpr = 5, v1 = 6, p1 = 7, end = 8, cx = 9, a$b = 10, größe = 11, args = 12;
  SHOW(xor(namespace.new, 3), try *catch, sizeof dim3, nullptr + constexpr, v1 + p1 + end + cx + a$b + größe + args);
  SHOW(warpSize, blockDim, threadIdx, normcdf(zero), min(one, 5), y0(one), main_(one), one and not zero);
})

CX_SHARED(
    typedef int number; struct shape { int a; }; static const int level = 1;
    static inline int get_level(void) { return level; })

CASE(inner_names_hide_outer_ones, {
  SHOW(sizeof(number), sizeof(struct shape), level);
  {
    number number = 3, level = number * 2;
    struct shape {
      double a, number;
    } shape = {.number = number};
    double sin = 2, index = 3, y1 = 4;
    SHOW((number)*level, sizeof shape, shape.number, get_level(), sin * index * y1);
    {
      extern const int threadIdx;
      typedef char level;
      int x = sizeof(x) + (level)300;
      SHOW(x, threadIdx);
    }
  }
  for (int level = 5; level < 6; ++level) {
    int level = 9;
    SHOW(level);
  }
  if (sizeof(enum {level = 20})) SHOW(level);
  SHOW(level);
number:
  SHOW((number)-1);
})

CASE(tags_are_completed_in_their_own_block, {
  struct shape;
  struct link {
    struct shape *to;
  } l;
  struct shape {
    char c[3];
  } s = {{1, 2, 3}};
  l.to = &s;
  SHOW(sizeof *l.to, l.to->c[one]);
})

/* clang-format off */
#define KIND(e)                                                                                                   \
  _Generic(e, char *: 1, const char *: 2, int *: 3, void *: 4, const void *: 5, int (*)[2]: 6, int (*)(void): 7, \
           struct shape: 8, const int: 9, int: 10, long double: 11, default: 0)
/* clang-format on */

CASE(generic_selects_by_the_type_after_decay, {
  const int fixed = 1;
  int row[2], grid[2][2], n = 0;
  const struct shape s = {1};
  SHOW(KIND("text"), KIND(&*"text" + 1), KIND(row), KIND(&row), KIND(grid), KIND(get_level), KIND(s), KIND(fixed));
  SHOW(KIND(&s.a), KIND(one ? row : NULL), KIND(one ? row : (void *)row), KIND(one ? &fixed : (void *)row), KIND(1.0L));
  SHOW(KIND(n++), n, KIND((const int)1), _Generic(1.f, float : get_level, default : 0)(), KIND(__func__));
  _Generic(n, int : n, default : row[0]) = 5;
  SHOW(n);
})

CASE(typeof_keeps_arrays_and_qualifiers, {
  const short row[3] = {1, 2, 3};
  typeof(row) same = {4, 5};
  typeof(row[0] + 0) promoted = 70000;
  typeof(typeof(char *)[4]) pointers;
  typeof(get_level) *function = get_level;
  __auto_type decayed = row;
  const __auto_type real = 1.5f * one;
  SHOW(sizeof same, same[one], promoted, sizeof pointers, function(), sizeof decayed, decayed[2], real);
  SHOW(__builtin_types_compatible_p(typeof(row), short[]), __builtin_types_compatible_p(long, long long),
       __builtin_types_compatible_p(const int, number), __builtin_types_compatible_p(char, signed char),
       __builtin_types_compatible_p(typeof(decayed), short *), __builtin_choose_expr(sizeof row == 6, 1.f, row));
})

CASE(declarators_and_specifiers_come_in_any_form, {
  long unsigned const typedef long word;
  int signed short(s) = -1, (*(rows[2]))[3], *const * (*f)(int (*)(), char[]);
  unsigned u = -1;
  auto char unsigned c = -1;
  typedef unsigned byte __attribute__((mode(QI)));
  SHOW((word)-1, s, sizeof rows, sizeof **rows, sizeof f, u, c);
  SHOW(sizeof(int (*[3])(void)), sizeof(char(*)[5]), sizeof(char[2][3]), _Alignof(short[7]), (byte)-one);
})

/* clang-format off */
CASE(digraphs_are_brackets, <% int a<:2:> = <%1, 2%>; SHOW(a<:one:>); %>)
/* clang-format on */

CX_FOR_KERNEL(named_like_types, (uint64_t), ((shown_values *, shown), (int, size_t), (int, int64_t)),
              { SHOW(uint64_t, size_t, int64_t); })
static cx_sender *pass_names_of_types(shown_values *shown) {
  return CX_FOR(named_like_types, cx_slice(4, 5), .shown = shown, .size_t = 2, .int64_t = 3);
}
COMPARE(a_parameter_may_have_the_name_of_a_standard_typedef, pass_names_of_types, 0)
