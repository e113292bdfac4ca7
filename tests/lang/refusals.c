/* What a device cannot run is refused with its place, its text and a remedy. */
#include "sample.h"

#define REFUSES(body, text, wanted) CHECK_CONTAINS(sample_refusal((sample){body, text, false}), wanted)
#define REFUSES_IN_FILE(body, text, wanted) CHECK_CONTAINS(sample_refusal((sample){body, text, true}), wanted)
#define TAKES(body, text) CHECK_STR(sample_refusal((sample){body, text, false}), "")
#define TAKES_IN_FILE(body, text) CHECK_STR(sample_refusal((sample){body, text, true}), "")

TEST(a_refusal_gives_the_place_the_text_and_the_remedy) {
  CHECK_STR(sample_refusal((sample){"f(1);", "\n\nint g(int);\nint f(int a) { return g(a); }", true}),
            "the embedded source:4: `g` is a function with no body here, so only the host can call it; define it in "
            "this file or in a "
            "header, or call it in a host function");
}

TEST(a_name_that_the_kernel_cannot_see_is_never_taken_from_elsewhere) {
  REFUSES("sum = warpSize;", NULL, "k.c:7: `warpSize` is not visible to the kernel; compile the file with cexec-cc");
  REFUSES("sum = normcdf(0);", NULL, "`normcdf` is not visible");
  REFUSES("sum = min(1, 2);", NULL, "`min` is not visible");
  REFUSES("real r = 0;", NULL, "`real` is not visible");
  REFUSES("struct grid *g = 0; sum = g->n;", NULL, "the members of `struct grid` are not visible");
  /* The host's own variables, in a file that does not include <math.h>. */
  REFUSES("n = j1;", NULL, "`j1` is not visible");
  REFUSES("if (y0) sum = 1;", NULL, "`y0` is not visible");
  TAKES("double (*f)(double, double) = fmax; sum = f(1, 2);", NULL);
}

TEST(what_no_kernel_reaches_leaves_the_rest_of_the_file_alone) {
  const char *old_style = "int f(a, b) int a; char *b; { return a; } double b;";
  TAKES_IN_FILE("_Static_assert(_Generic(b, double: 1, default: 0), \"\");", old_style);
  REFUSES_IN_FILE("f(1, 0);", old_style, "old style");
  TAKES_IN_FILE("_Static_assert(THOUSAND == 1000, \"\");", "int other = (1'0); enum { THOUSAND = 1'000 };");
}

TEST(a_local_array_needs_a_bound) {
  REFUSES("double t[n]; t[0] = 1;", NULL, "`t` is a local array whose length has no bound");
  REFUSES("double t[n > 8 ? n : 8]; t[0] = 1;", NULL, "no bound");
  REFUSES("double t[(unsigned)(n % 8)]; t[0] = 1;", NULL, "no bound");
  REFUSES("double t[1 << 20]; t[0] = 1;", NULL, "`t` takes 8388608 bytes");
  TAKES("double t[n < 8 ? n : 8][(n & 3) + 1]; t[0][0] = 1;", NULL);
  TAKES("const int width = 4; double t[width] = {1}; double (*rows)[n] = (void *)x; rows[1][2] = t[0];", NULL);
}

TEST(a_host_function_cannot_be_passed) {
  REFUSES("sum = v.function(1);", NULL, "`v.function` may hold the address of a host function");
  REFUSES("for (int k = 0; k < n; ++k) sum += apply(v.function);",
          "static double apply(double (*f)(double)) { return f(1); }", "`f` may hold");
  REFUSES_IN_FILE("sum = hook(1);", "static int twice(int a) { return 2 * a; } int (*hook)(int) = twice;",
                  "`hook` may hold");
}

TEST(a_call_through_a_pointer_that_may_not_happen_fails_only_if_it_does) {
  static const char *const bodies[] = {"sum = v.function ? v.function(1) : 0;", "if (!n) return; sum = v.function(1);",
                                       "switch (n) { case 1: sum = v.function(1); }",
                                       "sum = (n ? sqrt : v.function)(1);"};
  for (size_t k = 0; k < sizeof bodies / sizeof *bodies; ++k)
    CHECK_CONTAINS(sample_failure((sample){bodies[k], NULL, false}), "a device cannot call one of the host's");
}

TEST(a_variable_of_the_host_may_be_read_but_not_written) {
  static const char text[] = "double gain; static int table[4]; static void set(int *p) { *p = 1; }"
                             "static char huge[70000]; _Thread_local int own; extern double unsized[];";
  TAKES_IN_FILE("const int *rows[] = {table}; v.data[i] = gain * rows[0][n];", text);
  REFUSES_IN_FILE("gain += 1;", text, "`gain` is written, but a device has only a copy of it");
  REFUSES_IN_FILE("set(&table[n]);", text, "`*p` writes `table`");
  REFUSES_IN_FILE("cx_atomic_add_int_(table, 1);", text, "writes `table`");
  REFUSES_IN_FILE("int *rows[] = {table}; *rows[n] = 1;", text, "`*rows[n]` may write `table`");
  REFUSES_IN_FILE("static int calls; ++calls;", text, "`calls` is written");
  REFUSES_IN_FILE("sum = huge[i];", text, "`huge` takes the variables that the kernel reads beyond 65536 bytes");
  REFUSES_IN_FILE("sum = own;", text, "`own` belongs to a thread of the host");
  REFUSES_IN_FILE("sum = unsized[i];", text, "`unsized` has a size or a value that a device cannot know");
}

TEST(a_variable_that_may_be_larger_than_its_type_is_not_copied) {
  static const char text[] = "struct rule { int n; double w[]; }; struct rule own = {2, {5, 6}};"
                             "extern const struct rule other; static const struct rule known = {2, {5, 6}};"
                             "struct { int id; struct rule last; } outer; struct rule *chosen;";
  REFUSES_IN_FILE("sum = own.w[n];", text, "`own` has a flexible array member");
  REFUSES_IN_FILE("sum = other.w[n];", text, "`other` has a flexible array member");
  REFUSES_IN_FILE("sum = outer.last.w[n];", text, "`outer` has a flexible array member");
  TAKES_IN_FILE("sum = known.w[n] + chosen->w[n];", text);
}

static const char named_objects[] =
    "static double table[4], *end = table + 4, *current; static const double unit[2] = {1, 1};"
    "static const double *const known[] = {unit}; static int twice(int a) { return 2 * a; } int (*hook)(int) = twice;"
    "static double total(const double *p, const double *stop) { double t = 0; while (p < stop) t += *p++; return t; }"
    "static const double *same(const double *p) { return p; } static const double *chosen = unit;"
    "typedef struct { const double *first, *last; } span; static const span whole = {unit, unit + 1};";

TEST(an_address_of_the_hosts_does_not_meet_that_of_a_variables_copy) {
  const char *text = named_objects;
  REFUSES_IN_FILE("sum = total(table, end);", text,
                  "`stop` may hold an address of the host's, but `p` points into a device's copy; compare an index");
  REFUSES_IN_FILE("sum = current == table;", text, "`current` may hold an address of the host's");
  REFUSES_IN_FILE("sum = table - current;", text, "`table` points into a device's copy");
  REFUSES_IN_FILE("span s = {table}; sum = s.first[0] + (current == table);", text, "`current` may hold");
  REFUSES_IN_FILE("sum = total(x, x + n) + total(table, end);", text, "`stop` may hold");
  REFUSES_IN_FILE("double own[1] = {n}; sum = total(own, own + 1) + total(table, end);", text, "`stop` may hold");
  REFUSES_IN_FILE("((double **)y)[i] = table;", text, "would keep the address of `table`");
}

#define GUARDS(body, wanted) CHECK_CONTAINS(sample_failure((sample){body, named_objects, true}), wanted)
#define LEAVES_UNGUARDED(body) CHECK_STR(sample_failure((sample){body, named_objects, true}), "")

TEST(where_it_may_meet_that_of_a_constant_or_a_function_there_is_a_guard) {
  GUARDS("sum = (double *)chosen == unit;", "`(double *)chosen` and `unit`");
  GUARDS("sum = memchr(chosen, 0, 8) == unit;", "`memchr(chosen, 0, 8)` and `unit`");
  GUARDS("sum = current - unit;", "`current` and `unit`");
  GUARDS("span s = *(span *)y; sum = s.first == unit;", "`s.first` and `unit`");
  GUARDS("span s = {unit}; sum = *s.first + (((span *)y)[i].first == unit);", "[i].first` and `unit`");
  GUARDS("sum = known[n] == ((const double **)y)[i];", "one of `known[n]` and");
  GUARDS("sum = hook != twice;", "`hook` and `twice`");
}

TEST(addresses_of_one_side_meet_freely) {
  LEAVES_UNGUARDED("sum = total(table, table + 4) + total(x, x + n) + total(current, end);");
  LEAVES_UNGUARDED("const double *w = v.data ? v.data : unit; sum = w == unit;");
  LEAVES_UNGUARDED("span s = {table, table + 3}; sum = s.last - table;");
  LEAVES_UNGUARDED("span s = whole; sum = (s.last - unit) + (known[n] == unit) + (whole.first == known[0]);");
  LEAVES_UNGUARDED("span s; memcpy(&s, &whole, sizeof s); sum = s.last - unit;");
  LEAVES_UNGUARDED("double own[2]; memmove(v.data, unit, n); sum = (own == unit) + (table != 0);");
  LEAVES_UNGUARDED("int (*f)(int) = n ? twice : 0; sum = f == twice;");
  LEAVES_UNGUARDED("const double up[2] = {0, 1}, *from = v.data; sum = (from != up) + (v.data != unit);");
  LEAVES_UNGUARDED("const double *const own[] = {unit, unit}; sum = own[n] - unit;");
  LEAVES_UNGUARDED("((const double **)y)[i] = same(x); sum = *same(table);");
  LEAVES_UNGUARDED("sum = (same(unit) - unit) + (same(v.data) - v.data) + (same(x) - x);");
  LEAVES_UNGUARDED("sum = x == unit;"); /* a GPU takes no such argument */
}

TEST(a_static_object_that_the_host_may_have_changed_is_refused) {
  static const char text[] =
      "static double *cell(void) { static double v = 1; return &v; }"
      "static void find(double **at) { static double v; *at = &v; }"
      "typedef struct { double *p; } box; static box boxed(void) { static double v; return (box){&v}; }"
      "static double *const literal = (double[]){1, 2}; static const double *const fixed = (double[]){1, 2};"
      "static double *second(double *p) { return p + 1; } extern int signgam;"
      "static double weight(void) { static double w[] = {1, 2}; return *second(w); }"
      "static double pick(const double *x) { static double a[1], b[1]; double *rows[] = {a, b}; return *rows[*x > 0]; }"
      "static const double *weights(void) { static double w[] = {1, 2}; return w; }";
  REFUSES_IN_FILE("sum = *cell();", text,
                  "`&v` lets the host change a static object of which a device has only the first value");
  REFUSES_IN_FILE("double *p; find(&p); sum = *p;", text, "`*at` lets the host change");
  REFUSES_IN_FILE("sum = *boxed().p;", text, "`&v` lets the host change");
  REFUSES_IN_FILE("sum = literal[n];", text, "lets the host change");
  REFUSES_IN_FILE("sum = lgamma(n) * signgam;", text, "`signgam` is set only by the host's lgamma");
  TAKES_IN_FILE("sum = weight() + weights()[n] + fixed[n] + pick(x);", text);
}

TEST(so_is_one_whose_address_leaves_through_a_cast_or_a_callback) {
  static const char text[] =
      "typedef struct { int kind; } shape; typedef struct { shape base; double *w; } filter;"
      "static void init(shape *s) { static double w[] = {1, 2}; ((filter *)s)->w = w; }"
      "static void pick(shape *s) { static double w[2]; double *rows[] = {w}; ((filter *)s)->w = rows[s->kind]; }"
      "static void pack(char *room) { static double w[2]; double *p = w; memcpy(room, &p, sizeof p); }"
      "static void put(char *room, double *p) { memcpy(room, &p, sizeof p); }"
      "static void send(char *room) { static double w[2]; put(room, w); }"
      "static double first(filter f) { return *f.w; }"
      "static double visit(double (*use)(filter)) { static double w[2]; filter f = {.w = w}; return use(f); }"
      "static double own(shape *s) { static double w[2]; double *rows[] = {w}; return *rows[s->kind]; }";
  REFUSES_IN_FILE("filter f; init(&f.base); sum = *f.w;", text, "lets the host change");
  REFUSES_IN_FILE("filter f = {0}; pick(&f.base); sum = *f.w;", text, "lets the host change");
  REFUSES_IN_FILE("double *p; pack((char *)&p); sum = *p;", text, "lets the host change");
  REFUSES_IN_FILE("double *p; send((char *)&p); sum = *p;", text, "lets the host change");
  REFUSES_IN_FILE("sum = visit(first);", text, "lets the host change");
  TAKES_IN_FILE("shape s = {0}; sum = own(&s);", text);
}

TEST(a_macro_of_the_c_library_is_refused_in_its_own_name) {
  REFUSES_IN_FILE("sum = (*__ctype_b_loc())[n];", "const short **__ctype_b_loc(void);",
                  "<ctype.h> reads the host's locale");
  REFUSES_IN_FILE("sum = *__errno_location();", "int *__errno_location(void);",
                  "`errno` belongs to a thread of the host");
  REFUSES("double *t = __builtin_alloca(n);", NULL, "`alloca` has no bound");
}

TEST(an_attribute_of_c23_is_refused_if_it_may_change_a_result) {
  TAKES("switch (n) { case 0: [[fallthrough]]; default:; }", NULL);
  TAKES("int a [[maybe_unused, gnu::__unused__]] = z[z[0]]; sum = f();",
        "[[deprecated(\"packed\")]] [[nodiscard]] static int f(void) { return 1; }");
  REFUSES("int a[2] [[maybe_unused, gnu::aligned(64)]] = {0};", NULL,
          "`[[maybe_unused, gnu::aligned(64)]]` may change a result in a way that depends on the compiler");
  REFUSES_IN_FILE("sum = sizeof(struct s);", "struct s { char c; } [[gnu::packed]];", "`[[gnu::packed]]` may change");
  REFUSES("struct s a;", "struct [[gnu::aligned(32)]] s; struct s { int n; };", "`[[gnu::aligned(32)]]` may change");
  REFUSES("[[gnu::aligned(16)]] typedef int __attribute__((aligned(8))) t;", NULL, "which of two alignments");
  REFUSES("[[clang::address_space(1)]] int a;", NULL, "`[[clang::address_space(1)]]` may change");
  REFUSES("[[gnu::cleanup(f)]] int a;", NULL, "`cleanup` is not available");
}

TEST(attributes_are_copied_only_from_a_function) {
  TAKES("sum = g();", "static int f(void) { return 1; } __attribute__((copy(f))) static int g(void) { return 2; }");
  REFUSES("int a __attribute__((aligned(64))), b __attribute__((copy(a)));", NULL, "`copy` is not available");
}

TEST(a_name_with_two_definitions_is_refused_unless_they_are_the_same) {
  static const char *const cases[][3] = {
      {"sum = f(3);", "int f(int a) { return a / 2; }", "int f(float a) { return a / 2; }"},
      {"sum = f;", "const float f = 0.1;", "const double f = 0.1;"},
      {"f a;", "typedef float f;", "typedef double f;"},
      {"f a;", "typedef struct { int a; } f, *g;", "typedef struct { long a; } f, *g;"},
      {"sum = f;", "enum { e, f };", "enum { f };"},
      {"struct f a;", "struct f { int a; };", "struct f { long a; };"}};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; ++k) {
    char text[128];
    snprintf(text, sizeof text, "%s\n%s", cases[k][1], cases[k][1]);
    TAKES(cases[k][0], text);
    snprintf(text, sizeof text, "%s\n%s", cases[k][1], cases[k][2]);
    TAKES("sum = 1;", text);
    REFUSES(cases[k][0], text, "shared.c:2: `f` is defined in another way at shared.c:1");
  }
  TAKES("s a;", "typedef struct s s; typedef struct s { int a; } s; typedef struct s s;");
}

TEST(a_transparent_union_leaves_open_which_functions_have_one_type) {
  REFUSES("sum = _Generic(&f, int (*)(int *): 1, default: 2);",
          "typedef union __attribute__((transparent_union)) { int *p; } u; int f(u a) { return 0; }",
          "`transparent_union` may make");
}

TEST(what_compilers_or_linkers_may_decide_otherwise_is_refused) {
  REFUSES("enum flag : _Bool { OFF } f = n;", NULL, "an enum of `_Bool`");
  REFUSES("sum = __builtin_nan(\"1954\");", NULL, "is not C that a kernel can use");
  REFUSES_IN_FILE("sum = trace ? 1 : 0;", "extern void trace(void);", "`trace` is a function with no body");
}

TEST(long_double_serves_only_in_constants) {
  TAKES("y[i] = x[i] * 0.1L + pi;", "static const long double pi = 3.14159265358979323846L;");
  REFUSES("long double t = x[i]; sum = t;", NULL, "`t` is a long double");
  REFUSES("sum = (long double)x[i] * y[i];", NULL, "`(long double)x[i]` is a long double");
  REFUSES("sum = sqrtl(x[i]);", NULL, "`x[i]` is passed as a long double");
  REFUSES("sum = x[i] / 1e400L;", NULL, "`1e400L` is too large for a double");
}

TEST(what_belongs_to_the_host_is_refused_only_where_it_can_run) {
  static const char text[] = "void report(void); static void unused(void) { __asm__(\"nop\"); }";
  TAKES("if (0) report(); sum = 1 ? 2 : (report(), 3); __asm__ volatile(\"\" ::: \"memory\");", text);
  REFUSES("if (0) { late: report(); } if (n) goto late;", text, "`report` is a function with no body");
  REFUSES("unused();", text, "`__asm__(\"nop\")` is the host's assembly language");
  REFUSES("_Atomic int a = 0; sum = a;", NULL, "`a` is _Atomic");
  REFUSES("_Float128 q = 1;", NULL, "`1` is converted to a floating type that a kernel cannot compute with");
  REFUSES("fprintf(log_file, \"\");", NULL, "`log_file` is a file");
  REFUSES("void *at = &&next; next:;", NULL, "the address of a label");
  REFUSES("__sync_fetch_and_add(z, 1);", NULL, "`__sync_fetch_and_add` is a builtin that only the host has");
}
