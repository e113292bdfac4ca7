/* A header is read as the host's compiler read it, or refused. */
#include "sample.h"

#include <string.h>

/* `macros` and then `use` must give `wanted`. */
static void check_expands(const char *macros, const char *use, const char *wanted) {
  char text[1024], whole[1024];
  snprintf(text, sizeof text, "%s\nenum { probe = (%s) };", macros, use);
  snprintf(whole, sizeof whole, "enum { probe = ( %s ) } ;", wanted);
  CHECK_READS(whole, text);
}

TEST(macros_expand_as_in_c) {
  check_expands("#define N (1)\n#define F (x) x\n#define G(x) x", "N F G G(G(2))", "( 1 ) ( x ) x G 2");
  check_expands("#define A B + 1\n#define B A + 2", "A B", "A + 2 + 1 B + 1 + 2");
  check_expands("#define f(a) a * g\n#define g(a) f(a)", "f(2)(9)", "2 * 9 * g");
  check_expands("#define I(a) a\n#define R I(R) + 1\n#define OPEN I(OPEN", "I(R) I(I)(1) OPEN)", "R + 1 I ( 1 ) OPEN");
  check_expands("#define N 1\n#undef N\n#define N 2", "N", "2");
  check_expands("#ifdef N\n#undef N\n#endif\n#define N 2", "N", "2");
  check_expands("#define NEG -1\n#define NONE()", "-NEG NONE() L\"a\"", "- - 1 L\"a\"");
  check_expands("#define F(a, b) b a", "F((1, 2),\n#if 1\n3\n#else\n4\n#endif\n)", "3 ( 1 , 2 )");
}

TEST(macros_paste_and_quote_as_in_c) {
  check_expands("#define N 4\n#define P(a, b) a ## b\n#define Q(a, b) P(a, b)", "P(N, N) Q(N, N) P(<, <) P(, N)",
                "NN 44 << 4");
  check_expands("#define T(a, b, c) 0 a ## b ## c", "T(1, , 3) T(, , 3) T(, , )", "0 13 0 3 0");
  check_expands("#define N 4\n#define S(a) #a\n#define X(a) S(a)", "S( N  +\"\\n\" ) X(N) S()",
                "\"N +\\\"\\\\n\\\"\" \"4\" \"\"");
  check_expands("#define V(a, ...) a(__VA_ARGS__)\n#define W(all...) all", "V(f, 1, 2) V(f) W(1, 2)",
                "f ( 1 , 2 ) f ( ) 1 , 2");
  check_expands("#define L(a, ...) f(a, ## __VA_ARGS__)", "L(1) L(1, 2)", "f ( 1 ) f ( 1 , 2 )");
  check_expands("", "UINT64_C(1) _Pragma(\"omp simd\") INT_MAX", "1UL " CX_APPLY_(CX_TEXT_, INT_MAX));
}

TEST(name_is_the_same_in_every_spelling) {
  check_expands("#define \\u03C0 1\n#define ρ(\\U000003c3) σ \\u03c3", "π \\u03c0 \\u03C1(2)", "1 1 2 2");
  check_expands("#define P(a, b) a ## b", "P(\\u00e9, 2\\u4E2D) \\U0001d6FC a\\u0024b", "é2中 𝛼 a$b");
  check_expands("", "\"\\u03c0\" \\u0041 \\u03c \\U00110000 a\\", "\"\\u03c0\" \\u0041 \\u03c \\U00110000 a\\");
}

#define CHECK_CONDITION(...) \
  check_expands("#define TWO 2\n#if " #__VA_ARGS__ "\n#define R 1\n#else\n#define R 0\n#endif", "R", "1")

TEST(conditions_are_evaluated_as_in_c) {
  CHECK_CONDITION(1 + TWO * 3 == 7 && 7 / -2 == -3 && -7 % 2 == -1 && 010 + 0x10 + 0b10 == 26UL && 'a' == 97);
  CHECK_CONDITION(-1 < 0 && -1 > 0U && 1 <= 1 && 1 >= 1 && !(1 != 1) && (1 ? -1 : 0U) > 0);
  CHECK_CONDITION((-8 >> 1) == -4 && (1 << 40) > INT_MAX && (6 & 3 | 8 ^ 1) == 11 && ~0 == -1);
  CHECK_CONDITION(defined TWO && defined(TWO) && !defined(_MSC_VER) && _MSC_VER == 0);
  CHECK_CONDITION(1 || 1 / 0 || UNKNOWN(1) || defined(UNKNOWN));
  check_expands(
      "#if 0\n#if UNKNOWN\n#error don't\n#endif\n#elif 1\n#define R 2\n#elif UNKNOWN\n#else\n#define R 3\n#endif", "R",
      "2");
}

TEST(line_ends_comments_and_a_byte_order_mark_change_nothing) {
  static const char wanted[] = "const char * const probe = \"/* // */\" 12 '\"' ;";
  CHECK_READS(wanted,
              "#define N 1\\\n2 // N \\\n 3\nconst/**/char /*\n#error\n*/ *const probe = \"/* // */\" N '\"'; // \"");
  CHECK_READS(wanted,
              "\xef\xbb\xbf#define N 1\\ \r\n2\r\n  #  \r\nconst char *const probe =\r\"/* // */\" N '\"';\r\n");
  CHECK_COMPLAINS("src/a.h:6: ", "/*\r\n*/\r\n#define N \\\r\n1\r\n\r\n#error\r\n");
}

TEST(included_header_is_read_once_and_in_its_place) {
  static const char wanted[] = "typedef int t ; typedef t probe ;";
  static const char twice[] = "#define T int\n#include \"sub/b.h\"\n#include <b.h>\ntypedef t probe;";
  CHECK_READS(wanted, twice, "#pragma once\ntypedef T t;");
  CHECK_READS(wanted, twice, "#ifndef B_H\n#define B_H\n#include \"../a.h\"\ntypedef T t;\n#endif");
  CHECK_READS(wanted, twice, "#if !defined(B_H)\n#define B_H 1\ntypedef T t;\n#endif");
  CHECK_READS("typedef int t ; void more ( void ) ; typedef t probe ;", twice,
              "#ifndef B_H_\n#define B_H_\ntypedef T t;\n#endif\nvoid more(void);");
  CHECK_READS("enum { probe , b } ;", "#define X(a) a,\nenum {\n#include \"sub/b.h\"\nb };", "X(probe)");
}

/* ---- Macros from outside ---- */

static const char with_default[] = "#ifndef N\n#define N 1\n#endif\ntypedef int probe[N];";

TEST(listed_macro_has_the_value_that_the_host_saw) {
  CHECK_READS("typedef int probe [ ( 2 , 8 ) ] ;", with_default, .names = "M, N", .values = ", (2, 8)");
  CHECK_READS("enum { probe = 9 } ;",
              "#ifndef N\n#if UNKNOWN\n#define N 8\n#else\n#define N 9\n#endif\n#endif\nenum { probe = N };",
              .names = "N", .values = "9");
  CHECK_READS("typedef int probe [ 1 ] ;", with_default, .names = "N", .values = "N");
  CHECK_READS("typedef int probe [ 3 * 3 ] ;", "typedef int probe[SQUARE(3)];", .names = "SQUARE (v)",
              .values = "v * v");
  CHECK_READS("typedef int probe ;", "#ifdef E\ntypedef E int probe;\n#endif", .names = "E", .values = "");
}

TEST(macro_that_the_host_may_have_defined_must_be_listed) {
  CHECK_COMPLAINS("src/a.h:1: N may be defined outside the header", with_default);
  CHECK_COMPLAINS("N may be defined outside", "#ifndef N\n#define N 1\n#endif\nint probe = N;");
  CHECK_COMPLAINS("N may be defined outside", "#ifndef N\n#define N 4\ntypedef int probe[N];\n#endif");
  CHECK_COMPLAINS("N may be defined outside", "#ifndef N\n#define N\n#else\ntypedef int probe;\n#endif");
  CHECK_COMPLAINS("src/a.h:2: N may be defined outside", "#define M N\n#if M > 1\nint a;\n#endif");
}

TEST(macro_whose_first_value_is_lost_is_refused) {
  static const char lost[] = "depends on the macro N and then changes it";
  CHECK_COMPLAINS(lost, "#ifndef N\n#define N 1\n#define M 2\n#else\n#define M 3\n#endif\nint probe = M;", .names = "N",
                  .values = "1");
  CHECK_COMPLAINS(lost, "#ifdef N\ntypedef int probe;\n#endif\n#ifndef N\n#define N 1\n#endif", .names = "N",
                  .values = "1");
  CHECK_COMPLAINS(lost, "#ifndef N\n#define N 1\n#endif\ntypedef int probe[N];\n#undef N", .names = "N", .values = "N");
  CHECK_COMPLAINS(lost, "#ifndef N\n#define N 1\n#endif\ntypedef int probe[N];\n#undef N\n#define N 2", .names = "N",
                  .values = "2");
}

TEST(listed_macro_keeps_its_quotes_or_is_refused) {
  CHECK_READS("int probe = f ( \"n > 0\" , 1 , 2 ) ;", "int probe = LOG(n > 0, 1, 2);", .names = "LOG(p1_, ...)",
              .values = "f(\"p1_\", ...)");
  CHECK_COMPLAINS("NAME may use # or ## on `x`", "char *probe = NAME(b);", .names = "NAME(x)", .values = "\"x\"");
  CHECK_COMPLAINS("REAL may use # or ## on `x`", "float probe = REAL(1.0);", .names = "REAL(x)", .values = "xf");
  CHECK_COMPLAINS("BOTH may use # or ##", "int a2; int probe = BOTH(a);", .names = "BOTH(p1_)", .values = "p1_ + p1_2");
  CHECK_COMPLAINS("SPEED may use # or ## on `x`", "int vx, vy; int probe = SPEED(y);", .names = "SPEED(x)",
                  .values = "vx");
  CHECK_COMPLAINS("SPEED may use", "#define AXIS y\nint vx, vy; int probe = SPEED(AXIS);", .names = "SPEED(x)",
                  .values = "vx");
  CHECK_COMPLAINS("PART may use", "int xy, yz; int probe = PART(y, z);", .names = "PART(x, y)", .values = "xy");
  CHECK_COMPLAINS("ROOT may use", "int probe = ROOT()(2);", .names = "ROOT(f)", .values = "sqrtf");
  CHECK_COMPLAINS("REAL may use", "float xf; float probe = REAL(-0.5);", .names = "REAL(x)", .values = "xf");
}

TEST(pasting_may_make_a_name_that_the_text_has_not_had_yet) {
  CHECK_COMPLAINS("BESSEL may use", "int probe = BESSEL(y)(1);", .names = "BESSEL(j)", .values = "j0");
  CHECK_COMPLAINS("FAST may use", "int probe = FAST(cos)(1);", .names = "FAST(sin)", .values = "__builtin_sin");
  CHECK_COMPLAINS("NAME may use", "int NAME(add), NAME(mul);", .names = "NAME(n)", .values = "n_f32");
  CHECK_COMPLAINS("V may use", "void f(void) { int V(a), V(b); }", .names = "V(x)", .values = "vx");
  CHECK_COMPLAINS("ATTR may use", "int ATTR(packed) probe;", .names = "ATTR(a)", .values = "__attribute__((__a__))");
  CHECK_COMPLAINS("END may use", "void f(void) { x_end: goto END(y);\ny_end:; }", .names = "END(x)", .values = "x_end");
}

TEST(listed_macro_may_ignore_a_parameter_that_is_part_of_a_word) {
  CHECK_READS("int probe = ( void ) 0 ;", "int probe = LOG(1);", .names = "LOG(v)", .values = "(void)0");
  CHECK_READS("int probe = fabs ( y ) ;", "int probe = PICK(x, y);", .names = "PICK(a, b)", .values = "fabs(b)");
  CHECK_READS("int nx ; int probe = k * nx ;", "int nx; int probe = ROW(k, 8);", .names = "ROW(j, n)",
              .values = "j * nx");
  CHECK_READS("int probe __attribute__ ( ( aligned ( 8 ) ) ) ;", "int probe ALIGN(4);", .names = "ALIGN(n)",
              .values = "__attribute__((aligned(8)))");
  CHECK_READS("int probe = __builtin_expect ( x , 1 ) ;", "int probe = EXPECT(x, 0);", .names = "EXPECT(c, e)",
              .values = "__builtin_expect(c, 1)");
  CHECK_READS("int probe = k * len_ ;", "int probe = SIZE(k);", .names = "SIZE(n_)", .values = "n_ * len_");
}

TEST(default_may_stand_beside_other_lines) {
  static const char beside[] = "#ifndef N\n#include <assert.h>\n#define N 1\n#define M 2\n#endif\nint probe = N;";
  CHECK_READS("int probe = 8 ;", beside, .names = "N", .values = "8");
  CHECK_READS("int a = 8 ; int b = 8 ;", "#ifndef N\n#define N 1\n#endif\nint a = N;\n#include \"sub/b.h\"",
              "#ifndef N\n#define N 2\n#endif\nint b = N;", .names = "N", .values = "8");
  CHECK_READS("int probe = 5 ;", "#if __has_include(<a.h>)\n#define N 4\n#else\n#define N 5\n#endif\nint probe = N;",
              .names = "N", .values = "5");
}

TEST(what_cannot_be_read_with_certainty_is_refused) {
  CHECK_COMPLAINS("F takes arguments", "#ifndef F\n#define F(a) a\n#endif", .names = "F", .values = "F");
  CHECK_COMPLAINS("has a comma", "", .names = "N", .values = "1, 2");
  CHECK_COMPLAINS("only the names of macros", "", .names = "3", .values = "3");
  CHECK_COMPLAINS("\"other.h\" may have changed the macro N",
                  "#define N 1\n#include \"other.h\"\ntypedef int probe[N];");
  CHECK_COMPLAINS("#pragma scalar_storage_order", "_Pragma(\"scalar_storage_order big-endian\")");
  CHECK_COMPLAINS("cannot be evaluated", "#if __has_include(<a.h>)\nint a;\n#endif");
  CHECK_COMPLAINS("has no #endif", "#if 1");
}

TEST(any_part_of_a_header_is_read_or_refused) {
  if (TEST_THREAD_SANITIZED) test_skip("it has one thread");
  static const char whole[] =
      "#ifndef G\n#define G\n#include <b.h>\n#define F(a, ...) #a a ## b, ## __VA_ARGS__\n#if "
      "defined(F) && (1 ? 2 : 'c')\n_Pragma(\"x\") enum e { a = 1 } v; struct s { int m; };\n#endif\n"
      "static int (*probe(struct s p[2]))(int) { return F(1, a); } /* c */\n#endif";
  for (size_t begin = 0; begin < sizeof whole; begin += 7) {
    for (size_t end = begin; end < sizeof whole; end += 2) {
      char part[sizeof whole] = "";
      memcpy(part, whole + begin, end - begin);
      const char *text = sample_text((sample){.a = part, .b = part});
      CHECK(!strstr(text, "#endif") || strncmp(text, "src/", strlen("src/")) == 0);
    }
  }
}
