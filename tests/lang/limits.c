/* Up to its limits the front end works, on the stack that the manual states. Beyond them it says which was passed. */
#include "sample.h"

#include <pthread.h>
#include <string.h>

/* The text is `head`, n times `opening`, `middle`, n times `closing`, and `tail`. In the repeated parts, $ counts from
 * 0 and ` from 1; elsewhere $ is n. An @ ends the kernel's body and starts a header. */
typedef struct pattern {
  const char *head, *opening, *middle, *closing, *tail;
} pattern;

static void add_part(text_buffer *text, const char *part, int k) {
  for (; part && *part; ++part) {
    if (*part == '$' || *part == '`') text_printf(text, "%d", k + (*part == '`'));
    else text_add_bytes(text, part, 1);
  }
}

typedef struct trial {
  text_buffer text;
  const char *refusal;
} trial;

static void *run_trial(void *context) {
  trial *t = context;
  char *header = strchr(t->text.data, '@');
  if (header) *header++ = '\0';
  t->refusal = header_refusal(t->text.data, header);
  return NULL;
}

static const char *refusal_at(pattern p, int n) {
  trial t = {0};
  add_part(&t.text, p.head, n);
  for (int k = 0; k < n; ++k) add_part(&t.text, p.opening, k);
  add_part(&t.text, p.middle, n);
  for (int k = 0; k < n; ++k) add_part(&t.text, p.closing, k);
  add_part(&t.text, p.tail, n);
  CHECK(!t.text.failed);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  CHECK_EQ(pthread_attr_setstacksize(&attributes, (size_t)(TEST_SANITIZED ? 16 : 1) << 20), 0);
  CHECK_EQ(pthread_create(&thread, &attributes, run_trial, &t), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
  text_free(&t.text);
  return t.refusal;
}

#define PATTERN(...) ((pattern){.head = __VA_ARGS__})
#define SIX(text) text text text text text text

static cx_status status_with_overloads(int count, cx_error *err) {
  text_buffer text = {0};
  for (int k = 0; k < count; ++k) add_part(&text, "__attribute__((overloadable)) int f(char (*a)[`]) { return 0; }", k);
  sample_file file;
  sample_open(&file, (sample){"sum = f((char (*)[7])x);", text.data, false}, NULL);
  file.kernel.compiler.is_clang = true;
  const cx_status status = code_of_kernel(&file.kernel, &(const kernel_code *){NULL}, err);
  sample_close(&file);
  text_free(&text);
  return status;
}

TEST(a_name_has_only_so_many_overloads) {
  cx_error err = {0};
  CHECK_STATUS(status_with_overloads(256, &err), CX_OK, &err);
  CHECK_STATUS(status_with_overloads(257, &err), CX_ERR_COMPILE, &err);
  CHECK_CONTAINS(err.message, "more than 256 overloads");
}

TEST(the_deepest_nesting_that_is_accepted_fits_the_stack) {
  const pattern patterns[] = {PATTERN("sum = ", "z[", "n", "]", ";"),
                              PATTERN("sum = ", "sqrt((int)", "n", ")", ";"),
                              PATTERN("sum = ", "(", "n", SIX(" + n") ")", ";"),
                              PATTERN("sum = ", "(", "n", SIX(" && n") ")", ";"),
                              PATTERN("sum = ", "n + n * (", "n", ")", ";"),
                              PATTERN("sum = ", "n + n * sqrt(", "n", ")", ";"),
                              PATTERN("sum = ", "n + n * z[", "n", "]", ";"),
                              PATTERN("sum = *", "(", "x", SIX(" + n") ")", ";"),
                              PATTERN("struct s { struct s *p; } *p = 0; p = ", "(", "p", "->p->p->p)", ";"),
                              PATTERN("struct s { struct s *p[2]; } *p = 0; p = ", "(", "p", "->p[n]->p[n])", ";"),
                              PATTERN("struct s *p = 0; p = ", "(", "p", "->f(0)->f(0))",
                                      ", g;@struct s { struct s *(*f)(int); };"
                                      "struct s *g(int a) { return 0; }"),
                              PATTERN("", "z[0] += ", "n;"),
                              PATTERN("sum = ", "n ? 1 : ", "n;"),
                              PATTERN("sum = ", "({ int a = ", "n", "; a; })", ";"),
                              PATTERN("sum = ", "(int){", "n", "}", ";"),
                              PATTERN("", "for (int k = 0; k < n; ++k) ", ";"),
                              PATTERN("", "struct { ", "int a;", "} b;"),
                              PATTERN("int ", "(*a)(int ", "", ")", ";"),
                              PATTERN("sum = c$;@enum { c0 };", "enum { c` = c$ + 1 };"),
                              PATTERN("@#define F(a) a\nint a = ", "F(", "1", ")", ";"),
                              PATTERN("@", "#if 1\n", "", "#endif\n"),
                              PATTERN("@#if ", "(", "1", ")", "\n#endif")};
  for (size_t k = 0; k < sizeof patterns / sizeof *patterns; ++k) {
    int accepted = 64, refused = 512;
    CHECK_STR(refusal_at(patterns[k], accepted), "");
    CHECK_CONTAINS(refusal_at(patterns[k], refused), "nested more than");
    while (accepted + 1 < refused) {
      const int depth = (accepted + refused) / 2;
      *(*refusal_at(patterns[k], depth) ? &refused : &accepted) = depth;
    }
    CHECK_CONTAINS(refusal_at(patterns[k], refused), "nested more than");
  }
}

TEST(a_polynomial_in_horners_form_takes_one_step_for_each_term) {
  CHECK_STR(refusal_at(PATTERN("sum = ", "$ + x[i] * (", "1", ")", ";"), 240), "");
}

TEST(length_does_not_count_as_nesting) {
  const pattern patterns[] = {PATTERN("sum = ", "x[$] + ", "1;"),
                              PATTERN("", "if (n == $) sum = 1; else ", ";"),
                              PATTERN("switch (n) {", "case $: ", "; }"),
                              PATTERN("", "l$: if (n) goto l`;", "l$:;"),
                              PATTERN("sum = f$();@int f0(void) { return 1; }", "int f`(void) { return f$(); }"),
                              PATTERN("sum = e$;@enum { e0", ", e` = e$ + 1", "};"),
                              PATTERN("sum = a;@#define M0(a) a\n", "#define M`(a) M$(a)\n", "enum { a = M$(1) };"),
                              PATTERN("@#if 0\n", "#elif LISTED == -$\n", "#endif")};
  for (size_t k = 0; k < sizeof patterns / sizeof *patterns; ++k) CHECK_STR(refusal_at(patterns[k], 2000), "");
}

TEST(size_beyond_a_limit_is_refused_with_that_limit) {
  if (TEST_THREAD_SANITIZED) test_skip("it has one thread at a time");
  const pattern members = PATTERN("struct {", "char m$;", "} a; a.m7 = 1;");
  CHECK_STR(refusal_at(members, 4096), "");
  CHECK_CONTAINS(refusal_at(members, 4097), "more than 4096 members");
  const pattern params = PATTERN("@#define F(a", ", a$", ")");
  CHECK_STR(refusal_at(params, 255), "");
  CHECK_CONTAINS(refusal_at(params, 256), "F has more than 256 parameters");
  CHECK_CONTAINS(refusal_at(PATTERN("@#define A0 " SIX(SIX("a_long_token")) "\n", "#define A` A$ A$\n", "A$"), 60),
                 "make more than 4194304 tokens");
  CHECK_CONTAINS(refusal_at(PATTERN("@#define C(a) a##a\n#define D(a) C(a)\n", "D(", "a", ")"), 60),
                 "make more than 4194304 tokens");
  CHECK_CONTAINS(refusal_at(PATTERN("typedef int a0;", "typedef int (*a`)(a$, a$);"), 60),
                 "more than 65536 parameters");
  CHECK_CONTAINS(refusal_at(PATTERN("static const char t[1][1 << 24] = {", "[0] = {1},", "};"), 1000),
                 "more than 4194304 initial values");
  CHECK_CONTAINS(refusal_at(PATTERN("g();@", "int f$(void) { return 1; }", "void g(void) {", "(0, f$)();", "}"), 513),
                 "beyond 262144");
}

/* In a time that grew with the square of their length, these would take many minutes. */
TEST(long_chains_do_not_hold_up_the_plan_of_a_team) {
  const int length = TEST_SANITIZED ? 1000 : 20000;
  text_buffer text = {0};
  text_add(&text, "typedef long cx_round_; void f0(double *x) { *x = 1; }");
  for (int k = 0; k < length; ++k) text_printf(&text, "void f%d(double *x) { f%d(x); }", k + 1, k);
  text_add(&text, "void top(double *x, long n) {");
  for (int k = 0; k < length; ++k) text_printf(&text, "if (n == %d) ; else ", k);
  text_printf(&text, "for (cx_round_ k = 0; k < 9; ++k) f%d(x + k); }", length);
  CHECK(!text.failed);
  sample_file file;
  sample_open(&file, (sample){"top(x, n);", text.data, true}, NULL);
  const team_survey *survey = team_survey_of_kernel(&file.kernel);
  CHECK(survey && !survey->obstacle);
  CHECK_EQ(survey->nest_count, 1);
  sample_close(&file);
  text_free(&text);
}
