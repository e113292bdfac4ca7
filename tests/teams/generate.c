/* usage: teams-generate FIRST_SEED COUNT FILE
 * Writes cases with random control flow around their CX_EACH loops. The rounds of a loop write one array, each at a
 * place of its own, and read only the others anywhere else, so they are independent. */
#include "harness/seeded.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARRAYS = 5, SCALARS = 3, MAX_DEPTH = 3, NO_ARRAY = -1 };

/* Each has 48 elements. The last two are in the device's memory. */
static const char *const arrays[ARRAYS] = {"a", "b", "c", "mine", "(mine + 48)"};

static const char helpers[] =
    "#include \"teams/case.h\"\n"
    "CX_SHARED(\n"
    "typedef struct { uint32_t *to; uint32_t by; } job;\n"
    "static inline uint32_t dot(const uint32_t *x, const uint32_t *y) {\n"
    "  uint32_t sum = 1;\n"
    "  if (x[0] % 5 == 0) return y[1];\n"
    "  CX_EACH_REDUCE(k, 0, 48, sum, CX_SUM) sum += x[k] * y[47 - k];\n"
    "  return sum; }\n"
    "static inline void rotate(uint32_t *x, uint32_t by) {\n"
    "  uint32_t old[48];\n"
    "  CX_EACH(k, 0, 48) old[k] = x[k];\n"
    "  if (by % 7 == 0) return;\n"
    "  CX_EACH(k, 0, 48) x[k] = old[(k + by) % 48]; }\n"
    "static inline void shift(job j) { CX_EACH(k, 0, j.by % 49) j.to[k] += j.by; }\n"
    "static inline uint32_t bump(uint32_t *x, uint32_t at) { return x[at % 48] += x[(at + 1) % 48]; }\n"
    "static inline uint32_t mix(uint32_t x, uint32_t y) { return x * 31 + (y ^ x >> 3); })\n";

typedef struct writer {
  FILE *out;
  uint64_t seed;
  int depth, loops, names;
  int written; /* the array that the present nest writes, or NO_ARRAY */
  bool in_nest;
} writer;

static int below(writer *w, int n) { return seeded_below(&w->seed, n); }

static const char *readable_array(writer *w) {
  int k = below(w, ARRAYS);
  if (k == w->written) k = (k + 1) % ARRAYS;
  return arrays[k];
}

static void write_value(writer *w, int depth) {
  switch (below(w, depth ? 9 : 4)) {
  case 0: fprintf(w->out, "%dU", below(w, 100)); return;
  case 1: fputs(w->in_nest ? "(uint32_t)k" : "(uint32_t)i", w->out); return;
  case 2:
  case 3: fprintf(w->out, "s%d", below(w, SCALARS)); return;
  case 4:
    fprintf(w->out, "dot(%s, ", readable_array(w));
    fprintf(w->out, "%s)", readable_array(w));
    return;
  case 5:
    fputs("mix(", w->out);
    write_value(w, depth - 1);
    fputs(", ", w->out);
    break;
  case 6:
    fputs("(", w->out);
    write_value(w, depth - 1);
    fputs(" % 3 ? 9 : ", w->out);
    break;
  default:
    fprintf(w->out, "%s[", readable_array(w));
    write_value(w, depth - 1);
    fputs(" % 48]", w->out);
    return;
  }
  write_value(w, depth - 1);
  fputs(")", w->out);
}

/* Each @ of the pattern becomes a value, each # an array, and each $ a scalar. */
static void write_pattern(writer *w, const char *pattern) {
  for (; *pattern; ++pattern) {
    if (*pattern == '@') write_value(w, 2);
    else if (*pattern == '#') fputs(w->written == NO_ARRAY ? readable_array(w) : arrays[w->written], w->out);
    else if (*pattern == '$') fprintf(w->out, "s%d", below(w, SCALARS));
    else fputc(*pattern, w->out);
  }
}

#define WRITE_ONE_OF(w, patterns) write_pattern(w, (patterns)[below(w, sizeof(patterns) / sizeof *(patterns))])

static void write_nest(writer *w) {
  static const char *const heads[] = {"CX_EACH(k, 0, 48) {",
                                      "CX_EACH(k, 0, 48) {",
                                      "CX_EACH(k, $ % 9, 48 - $ % 20) {",
                                      "CX_EACH(y, 0, 6) CX_EACH(x, 0, 8) { const int64_t k = 8 * y + x;",
                                      "CX_EACH(y, 0, $ % 7) CX_EACH(x, y, n % 29) { const int64_t k = 8 * y + x;",
                                      "CX_EACH(y, 0, 3) CX_EACH(x, 0, $ % 17) { const int64_t k = 16 * y + x;"};
  static const char *const rounds[] = {"#[k] += @;",
                                       "#[(5 * k + 3) % 48] = @;",
                                       "if (@ % 2) continue; #[47 - k] ^= @;",
                                       "cx_atomic_add(&#[@ % 48], @);",
                                       "total += @ + (uint32_t)k;",
                                       "for (int j = 0; j < k % 3; ++j) #[k] = mix(#[k], @);",
                                       "uint32_t t = 0; CX_EACH_REDUCE(j, 0, 3, t, CX_SUM) t += @; #[k] = t;"};
  w->written = below(w, ARRAYS);
  w->in_nest = true;
  WRITE_ONE_OF(w, heads);
  WRITE_ONE_OF(w, rounds);
  fputs("}", w->out);
  w->written = NO_ARRAY;
  w->in_nest = false;
}

static void write_nest_that_folds_or_keeps(writer *w) {
  static const char *const nests[] = {
      "{ uint32_t sum = s0; CX_EACH_REDUCE(k, s1 % 5, 48, sum, CX_SUM) sum += @ * (uint32_t)k; $ = sum; }",
      "{ uint32_t m = 3; CX_EACH_REDUCE(k, 0, n, m, CX_MAX) { uint32_t v = @ + k; m = v > m ? v : m; } $ += m; }",
      "CX_EACH(k, 0, 48) own[k] = mix(own[k], @);", "CX_EACH(k, 0, 48) mine[100 + k] += own[k];"};
  w->in_nest = true;
  WRITE_ONE_OF(w, nests);
  w->in_nest = false;
}

static void write_block(writer *w, int statements);

static void write_control(writer *w) {
  const int name = ++w->names;
  switch (below(w, 5)) {
  case 0:
    write_pattern(w, "if (@ % 2)");
    write_block(w, 2);
    fputs("else", w->out);
    write_block(w, 1);
    break;
  case 1:
    fprintf(w->out, "for (uint32_t r%d = 0; r%d < 1 + ", name, name);
    write_pattern(w, "@");
    fprintf(w->out, " %% 3; ++r%d)", name);
    ++w->loops;
    write_block(w, 3);
    --w->loops;
    break;
  case 2:
    write_pattern(w, "switch (@ % 3) { case 0:");
    write_block(w, 1);
    fputs("__attribute__((fallthrough)); case 1:", w->out);
    write_block(w, 1);
    fputs("break; default:", w->out);
    write_block(w, 1);
    fputs("}", w->out);
    break;
  case 3:
    write_pattern(w, "if (@ % 2) goto ");
    fprintf(w->out, "skip%d;", name);
    write_block(w, 2);
    fprintf(w->out, "skip%d:;", name);
    break;
  default: write_pattern(w, "if (bump(#, @) % 2)"); write_block(w, 2);
  }
}

static void write_statement(writer *w) {
  static const char *const simple[] = {"$ += @;",
                                       "#[@ % 48] = @;",
                                       "#[@ % 48] += @;",
                                       "$ ^= bump(#, @);",
                                       "$ += cx_atomic_add(&#[@ % 48], @);",
                                       "cx_atomic_add(common, @);",
                                       "rotate(#, @);",
                                       "shift((job){mine, @});",
                                       "total += @;",
                                       "for (int j = 0; j < 3; ++j) { s0 += @; #[j] = s0; }",
                                       "if (@ % 13 == 0) return;"};
  static const char *const in_loops[] = {"if (@ % 3 == 0) break;", "if (@ % 3 == 0) continue;"};
  const int kind = below(w, 12);
  if (kind < 3) write_nest(w);
  else if (kind < 5) write_nest_that_folds_or_keeps(w);
  else if (kind < 7 && w->depth < MAX_DEPTH) write_control(w);
  else if (kind == 7 && w->loops) WRITE_ONE_OF(w, in_loops);
  else WRITE_ONE_OF(w, simple);
  fputs("\n", w->out);
}

static void write_block(writer *w, int statements) {
  ++w->depth;
  fputs(" {\n", w->out);
  while (statements--) write_statement(w);
  fputs("} ", w->out);
  --w->depth;
}

int main(int argc, char **argv) {
  FILE *out = argc == 4 ? fopen(argv[3], "w") : NULL;
  if (!out) return 2;
  fputs(helpers, out);
  const long first = strtol(argv[1], NULL, 10), count = strtol(argv[2], NULL, 10);
  for (long seed = first; seed < first + count; ++seed) {
    writer w = {out, (uint64_t)seed * 7919, .written = NO_ARRAY};
    fprintf(out,
            "GENERATED_TEAM_CASE(seed_%ld_, {\n"
            "uint32_t a[48] = {1, 2}, b[48], c[48] = {0}, own[48] = {0}, s0 = mine[200], s1 = in[1], s2 = 2;\n"
            "CX_EACH(k, 0, 48) b[k] = in[k];",
            seed);
    write_block(&w, 7);
    fputs("CX_EACH(k, 0, 48) mine[150 + k] = a[k] + 3 * b[47 - k] + 5 * c[k] + 7 * own[k];\n"
          "mine[200] = s0 + 3 * s1 + 5 * s2; })\n",
          out);
  }
  return fclose(out) != 0;
}
