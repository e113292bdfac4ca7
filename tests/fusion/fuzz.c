/* Seeded random text for the scanner. libfuzzer.c is the same under a guided fuzzer. */
#include "harness/harness.h"
#include "sample.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 4096 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static size_t draw(unsigned *seed, size_t n) { return (size_t)rand_r(seed) % n; }

/* Valid C round an expression `@`, which leaves every name its meaning. */
static const char *const expressions[] = {"(@)",
                                          "-(@)",
                                          "!(@)",
                                          "(@) * n",
                                          "n - (@)",
                                          "n < (@)",
                                          "n && (@)",
                                          "(@) ? 1 : 2",
                                          "n ? @ : 0",
                                          "n ? 0 : (@)",
                                          "(n, @)",
                                          "n = (@)",
                                          "sum += (@)",
                                          "(double)(@)",
                                          "sqrt((@))",
                                          "fma(1, (@), 2)",
                                          "twice((@))",
                                          "table[@]",
                                          "z[@]",
                                          "*(z + (@))",
                                          "(pair){.b = (@)}.a",
                                          "sizeof(char[(@)])",
                                          "_Generic(n, int: (@), default: 0)",
                                          "({ @; })",
                                          "({ int a = (@), b; a; })",
                                          "({ double t[2] = {0, (@)}; *t; })",
                                          "({ if (@) n = 1; n; })",
                                          "({ if (n) ; else if (n) @; n; })",
                                          "({ for (int k = 0; @;) break; n; })",
                                          "({ for (;; @) return; n; })",
                                          "({ do @; while (n); n; })",
                                          "({ while (@) {} n; })",
                                          "({ switch (n) { case 1: @; } n; })",
                                          "({ { int i = 0, x = i; } @; })",
                                          "({ for (int i = 0, y = 0;;) break; @; })",
                                          "cx_atomic_add_int_(z, (@))"};

static const char shared[] = "typedef struct { int a, b; } pair; static const int table[2] = {1, 2};"
                             "static inline int twice(int v) { return 2 * v; }";

static void surround(char *text, const char *context) {
  const char *hole = strchr(context, '@');
  char grown[TEXT_BYTES];
  const int length = snprintf(grown, sizeof grown, "%.*s%s%s", (int)(hole - context), context, text, hole + 1);
  CHECK_LT(length, TEXT_BYTES);
  memcpy(text, grown, (size_t)length + 1);
}

static void bury(char *text, const char *expression, unsigned *seed) {
  snprintf(text, TEXT_BYTES, "%s", expression);
  for (size_t layers = draw(seed, 8); layers > 0; --layers)
    surround(text, expressions[draw(seed, COUNT_OF(expressions))]);
  surround(text, "{ @; }");
}

TEST(scanner_finds_an_access_however_it_is_buried) {
  char body[TEXT_BYTES];
  for (unsigned seed = 0, round = 0; round < 5000; ++round) {
    bury(body, "y[i] = x[i + 1]", &seed);
    const accesses seen = scan_sample(shared, body);
    const uint32_t mine = X | Y;
    if (seen.doubt || (seen.at_index & mine) != Y || (seen.anywhere & mine) != X || (seen.written & mine) != Y)
      FAIL("misread: %s", body);
  }
}

TEST(scanner_doubts_a_trick_however_it_is_buried) {
  static const char *const tricks[] = {"view.data[i]", "*(int *)n", "global", "outside()", "x++ == 0", "x[i][0]"};
  char body[TEXT_BYTES];
  for (unsigned seed = 0, round = 0; round < 5000; ++round) {
    bury(body, tricks[draw(&seed, COUNT_OF(tricks))], &seed);
    if (!scan_sample(shared, body).doubt) FAIL("trusted: %s", body);
  }
}

static void damage(char *text, unsigned *seed) {
  static const char bytes[] = "()[]{}*&.,;:=?<>%\"'\\ 0ix_\x80";
  for (size_t edits = 1 + draw(seed, 3); edits > 0 && *text; --edits) {
    const size_t length = strlen(text);
    const size_t at = draw(seed, length);
    const size_t cut = draw(seed, length - at + 1);
    if (draw(seed, 2)) text[at] = bytes[draw(seed, sizeof bytes - 1)];
    else memmove(text + at, text + at + cut, length - at - cut + 1);
  }
}

TEST(scanner_survives_damaged_text) {
  char body[TEXT_BYTES];
  char helper[TEXT_BYTES];
  for (unsigned seed = 0, round = 0; round < 20000; ++round) {
    bury(body, "y[i] = x[i + 1]", &seed);
    bury(helper, "n", &seed);
    surround(helper, "typedef struct { int a, b; } pair; static int twice(int n) @ enum { table };");
    damage(draw(&seed, 2) ? body : helper, &seed);
    /* Exact copies, so that a sanitizer sees a read past the end. */
    char *texts[] = {strdup(helper), strdup(body)};
    CHECK(texts[0] && texts[1]);
    if (!scan_is_sane(texts[0], texts[1])) FAIL("CX_SHARED(%s) %s", helper, body);
    free(texts[0]);
    free(texts[1]);
  }
}

TEST(scanner_needs_no_deep_stack) {
  enum { REPEATS = TEST_THREAD_SANITIZED ? 20000 : 200000 };
  static const char *const openers[] = {"(",        "{",     "-",       "n = ",      "n ? 1 : ",  "x[",
                                        "if (n) ",  "({",    "sizeof ", "struct { ", "typeof(",   "(int[",
                                        "(pair){ ", "sqrt(", "do ",     "_Generic(", "int a = {", "enum { a = ({"};
  for (size_t k = 0; k < COUNT_OF(openers); ++k) {
    const size_t length = strlen(openers[k]);
    char *text = calloc(REPEATS + 1, length);
    CHECK(text);
    for (size_t at = 0; at < REPEATS * length; ++at) text[at] = openers[k][at % length];
    CHECK_NE(scan_sample(text, text).doubt, DOUBT_NONE);
    free(text);
  }
}
