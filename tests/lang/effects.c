/* The memory that a kernel is found to touch, and what leaves that in doubt. */
#include "sample.h"

static const char shared[] =
    "typedef double *pointer;"
    "enum { WIDTH = 4, HEIGHT = WIDTH * 2 }; typedef enum { RED, GREEN } colour;"
    "static const double weights[2][3] = {{1, 2, 3}, [1] = {4, 5, 6}}, half = 0.5;"
    "static double scratch[8]; static const double *cursor = scratch; static double *const fixed = scratch;"
    "static const pointer links[1] = {0}; extern const double elsewhere[8]; static int counter = 0;"
    "static inline double square(double a) { return a * a; }"
    "__attribute__((always_inline)) static inline double norm(number a) { return sqrt(square(a.re) + square(a.im)); }"
    "static double weigh(int k) { double t[2] = {half, 1}; return weights[1][k] * t[k & 1]; }"
    "static double load(const double *p) { return *p; }"
    "static double *element(double *p, long k) { return p + k; }"
    "static void scale(number *a, double by) { a->re *= by; a->im *= by; }"
    "static void clear(double *p, int count) { if (count) { *p = 0; clear(p + 1, count - 1); } }"
    "static long next(long *k) { return ++*k; }"
    "static double at(const view *of, long k) { return of->data[k]; }"
    "static double load_link(number a) { return a.link[0]; }"
    "static int count(void) { return ++counter; }"
    "static int count_too(void) { static int calls; return ++calls; }"
    "double outside(double); static double call_outside(double a) { return outside(a); }"
    "static double round(double a) { return a + counter; }"
    "static const double alias __attribute__((alias(\"scratch\")));";

#define FINDS(body, wanted) CHECK_STR(sample_effects((sample){body, shared, false}), wanted)
#define DOUBTS(body, culprit) CHECK_CONTAINS(sample_effects((sample){body, shared, false}), "`" culprit "`")

TEST(reads_are_told_from_writes) {
  FINDS("y[i] = 2 * x[i];", "x[8i+0:8] y[8i+0:8]!");
  FINDS("sum += x[i] * y[i];", "x[8i+0:8] y[8i+0:8]");
  FINDS("x[i]++; --y[i]; z[i] <<= 1;", "x[8i+0:8]! y[8i+0:8]! z[4i+0:4]!");
  FINDS("((x)[(i)]) = (y[i] == i[z]);", "x[8i+0:8]! y[8i+0:8] z[4i+0:4]");
  FINDS("sum = x[z[i]++];", "x[any] z[4i+0:4]!");
  FINDS("sum = sizeof x[i] + _Generic(y[i], double: 1) + (0 ? z[i] : 1);", "");
}

TEST(places_are_found_as_bytes) {
  FINDS("y[i] = x[i - 1] + x[i + 2];", "x[8i-8:24] y[8i+0:8]!");
  FINDS("y[3 * i] = y[3 * i + 2] + x[5 - i];", "x[-8i+40:48] y[24i+0:24]!");
  FINDS("sum += *x * y[2];", "x[0i+0:8] y[0i+16:24]");
  FINDS("((char *)x)[i] = (&y[i])[1];", "x[1i+0:1]! y[8i+8:16]");
  FINDS("numbers[i].im = numbers[i].more[z[0]][z[0]];", "z[0i+0:4] numbers[56i+8:48]!");
  FINDS("memcpy(&y[i], &x[2 * i], 8); memset(z, 0, n);", "x[16i+0:8] y[8i+0:8]! z[0i+0:1000]!");
  FINDS("frexp(x[i], &z[i]);", "x[8i+0:8] z[4i+0:4]!");
}

TEST(a_place_that_is_not_certain_is_anywhere) {
  FINDS("y[i] = x[i + *z];", "x[any] y[8i+0:8]! z[0i+0:4]");
  FINDS("y[i] = y[0];", "y[any]!");
  FINDS("sum = x[(int)(i << 26)] + y[i ^ 1] + z[(long)sum];", "x[any] y[any] z[any]");
  FINDS("sum = numbers->more[0][(long)sum];", "numbers[any]");
  FINDS("const double *row = numbers[i].more[0]; sum = row[(long)sum];", "numbers[any]");
  FINDS("for (long k = i; k < n; ++k) y[k] = 0, k -= sum > 0;", "y[any]!");
  FINDS("for (unsigned char k = 5; k <= n; k += 2) y[k] = 0;", "y[any]!");
  FINDS("long k = i; ((char *)&k)[1] = 1; x[k] = 0;", "x[any]!");
  FINDS("long k = i; x[k] = y[next(&k)];", "x[any]! y[any]");
  FINDS("while (n--) *x++ = 0;", "x[any]!");
  FINDS("clear(y + i, 3);", "y[any]!");
  FINDS("long k = i; again: y[k] = 0; k = n; if (x[i]) goto again;", "x[any] y[any]!");
}

TEST(pointers_are_followed_through_locals_and_calls) {
  FINDS("double *p = &y[i]; const size_t k = i; *p = x[k];", "x[8i+0:8] y[8i+0:8]!");
  FINDS("(sum > 0 ? x : y)[i] = 0;", "x[8i+0:8]! y[8i+0:8]!");
  FINDS("({ x; })[i + 1] = 0;", "x[8i+8:16]!");
  FINDS("*element(y, i) = load(x + i);", "x[8i+0:8] y[8i+0:8]!");
  FINDS("scale(&numbers[i], 2); number own = {0}; scale(&own, 3);", "numbers[56i+0:16]!");
  FINDS("double *p = 0; if (n) p = y + i; if (p) *p = 1;", "y[8i+0:8]!");
}

TEST(pointers_are_followed_through_members_and_arrays) {
  FINDS("v.data[i] = 0;", "v.data[8i+0:8]!");
  FINDS("view copy = v; copy.data += 2; sum = at(&copy, i);", "v.data[8i+16:24]");
  FINDS("double *t[] = {x, y}; for (int k = 0; k < 2; ++k) t[k][i + k] = 0;", "x[8i+0:8]! y[8i+8:16]!");
  FINDS("*&x = v.data; x[i] = 0;", "v.data[8i+0:8]!");
  FINDS("long k = i; next(&k); x[k] = 0;", "x[8i+8:16]!");
}

TEST(arguments_are_numbers) {
  FINDS("y[(int)i * n] = x[i + n];", "x[8i+8000:8008] y[8000i+0:8]!");
  FINDS("(n ? x : y)[i] = 0; if (n < 5) *z = 0;", "x[8i+0:8]!");
  FINDS("switch (n) { case 1: y[i] = 0; break; case 1000: x[i] = 0; default: z[i] = 0; }", "x[8i+0:8]! z[4i+0:4]!");
  FINDS("sum = x[(i + n + 1) % n] + y[i < n - 1 ? i + 1 : 0] + z[(i + 1024) & 1023];",
        "x[8i+8:16] y[8i+8:16] z[4i+0:4]");
  FINDS("sum = x[(i + n - 1) % n] + y[i * i] + z[i / 2];", "x[0i+0:8000] y[0i+0:78416] z[0i+0:200]");
}

TEST(a_loop_covers_the_range_of_its_counter) {
  FINDS("for (long k = i - n; k <= i + n; ++k) sum += x[k];", "x[8i-8000:8008]");
  FINDS("for (int k = n; k > 0; k -= 3) sum += x[k];", "x[0i+8:8008]");
  FINDS("for (size_t k = 0; k < n; ++k) y[i * n + k] = 0;", "y[8000i+0:8000]!");
  FINDS("static const int by[] = {2, -1, 5}; for (int k = 0; k < 2; ++k) sum += x[i + by[k]];", "x[8i-8:24]");
  FINDS("for (long k = n; k < 5; ++k) y[k] = 0;", "");
}

TEST(a_counter_that_may_wrap_round_is_anywhere) {
  FINDS("for (int k = n + 1; k > 0u; k -= 2) y[k] = 0;", "y[any]!");
  FINDS("for (long k = 250; k < n; k = (unsigned char)(k + 1)) y[k] = 0;", "y[any]!");
  FINDS("for (int k = n; k < 2147483647; k += 2L) y[k] = 0;", "y[any]!");
  FINDS("for (int k = n; k >= -2147483647; k -= 2L) y[k] = 0;", "y[any]!");
}

TEST(nothing_is_assumed_of_an_order_that_c_leaves_open) {
  FINDS("long k = i, t[] = {[1] = k++, [0] = k++}; y[t[0]] = 0;", "y[any]!");
  FINDS("long t[] = {i, ({ long k = i; ++k; })}; y[t[1]] = 0;", "y[8i+8:16]!");
  FINDS("element(({ if (n) return; x; }), ++z[i]);", "z[any]!");
  FINDS("long k = ({ if (!n) return; i; }); y[k] = 0;", "y[8i+0:8]!");
}

TEST(an_array_argument_is_not_trusted_where_the_order_is_open) {
  sample_file file;
  sample_open(&file, (sample){"steps[0] = i; x[steps[0]] = next(steps);", shared, false}, NULL);
  const field_info params[] = {
      file.kernel.params[0],
      {.name = "steps", .type_name = "long[2]", .type = 16 << 8, .offset = file.kernel.params[1].offset},
      {.name = NULL}};
  file.kernel.params = params;
  CHECK_STR(effects_text(&file.kernel), "x[any]!");
  sample_close(&file);
}

TEST(constants_and_private_memory_count_for_nothing) {
  FINDS("y[i] = square(x[i]) + norm(numbers[i]) + weigh(n);", "x[8i+0:8] y[8i+0:8]! numbers[56i+0:56]");
  FINDS("colour c = GREEN; sum = weights[c][n] * half + HEIGHT + v.scale + \"text\"[n];", "");
  FINDS("static const int steps[] = {1, 2}; double t[WIDTH][2] = {{0}}; t[1][n] = steps[n];", "");
  FINDS("if (x && !y && z != (void *)0) n = x ? x[i] : 'a';", "x[8i+0:8]");
}

TEST(names_follow_the_scopes_of_c) {
  FINDS("long j = i; { long i = j + 1; y[i] = 0; } x[i] = 0;", "x[8i+0:8]! y[8i+8:16]!");
  FINDS("for (int i = 0; i < 3; ++i) sum += x[i]; sum += y[i];", "x[0i+0:24] y[8i+0:8]");
  FINDS("{ sum = sizeof(enum { i = 3 }); x[i] = 0; }", "x[0i+24:32]!");
  FINDS("{ double x[2]; x[1] = 0; }", "");
  DOUBTS("{ int global = 0; } global = 1;", "global");
}

TEST(lengths_of_arrays_are_evaluated) {
  FINDS("typedef double row[z[i + 1]++];", "z[4i+4:8]!");
  FINDS("sum += sizeof(char[z[n]]);", "z[0i+4000:4004]");
}

TEST(a_pointer_from_memory_may_be_any) {
  DOUBTS("sum += numbers->link[i];", "numbers->link[i]");
  DOUBTS("sum += load_link(numbers[i]);", "a.link[0]");
  DOUBTS("sum += ((double *)n)[i];", "((double *)n)[i]");
  DOUBTS("*(double *)(uintptr_t)x = 0;", "*(double *)(uintptr_t)x");
  DOUBTS("union { long u; double *p; } pun = {n}; *pun.p = 0;", "*pun.p");
  DOUBTS("double *t[2] = {x, y}; *t[*z] = 0;", "*t[*z]");
  DOUBTS("*&x = numbers->link; x[i] = 0;", "x[i]");
  DOUBTS("if (*z) x = numbers->link; x[i] = 0;", "x[i]");
  DOUBTS("sum += links[0][i];", "links[0][i]");
}

TEST(variables_that_outlast_an_iteration_are_doubted) {
  DOUBTS("scratch[i] = 0;", "scratch");
  DOUBTS("sum += cursor[i];", "cursor");
  DOUBTS("sum += fixed[i];", "fixed[i]");
  DOUBTS("sum += elsewhere[i];", "elsewhere");
  DOUBTS("sum += alias;", "alias");
  DOUBTS("count();", "counter");
  DOUBTS("count_too();", "calls");
  DOUBTS("round(1);", "counter");
  DOUBTS("extern int global; global = 1;", "global");
}

TEST(calls_with_other_effects_are_doubted) {
  DOUBTS("call_outside(1);", "outside");
  DOUBTS("printf(\"\");", "printf");
  DOUBTS("v.function(1);", "v.function");
  DOUBTS("if (n) abort();", "abort()");
  DOUBTS("int k __attribute__((unused, cleanup(outside)));", "cleanup");
}

/* Each round of the loop carries the pointer one variable further. */
TEST(a_chain_too_long_to_follow_is_not_trusted) {
  text_buffer body = {0};
  enum { LINKS = 200 };
  for (int k = 0; k <= LINKS; ++k) text_printf(&body, "double *k%d = x;", k);
  text_add(&body, "while (n--) { *k0 = 0;");
  for (int k = 0; k < LINKS; ++k) text_printf(&body, "k%d = k%d;", k, k + 1);
  text_printf(&body, "k%d = y; }", LINKS);
  CHECK_CONTAINS(sample_effects((sample){.body = body.data}), "follows a pointer that is not an argument");
  text_free(&body);
}
