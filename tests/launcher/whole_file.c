/* Kernels and functions see their file's types, functions and variables, wherever in it those stand. */
#include "emitted.h"

#include <string.h>

#pragma pack(push, 1)
typedef struct reading {
  char unit;
  int64_t value;
} reading;
#pragma pack(pop)

static int64_t gain = 2;
extern int64_t launcher_offsets[];
static volatile reading baseline = {'m', 100};
static int64_t later(int64_t v);

static int64_t hidden = 7, hiding = 8;
static int64_t read_hidden(void) { return hidden; }
#define hidden hiding

CX_FOR_KERNEL(amplify, (i), ((int64_t *, x)), { x[i] = gain * i + launcher_offsets[i] + baseline.value; })
CX_THEN_KERNEL(look_ahead, ((int64_t *, x)), { x[0] = later(1), x[1] = 10 * read_hidden() + hidden; })

static const char *quoted(void) { return "\"a\\b\"\t?\?/ \xc3\xa9 é"; }
CX_FOR_KERNEL(spell, (i), ((char *, text)), { text[i] = i ? quoted()[i - 1] : "\"\\\n"[1]; })

static void require_small(int64_t v) {
  if (v > gain) cx_kernel_fail(v % 2 ? CX_ERR_LIMIT : FIRST_ERROR, __func__, v);
}
CX_FOR_KERNEL(check_all, (i), (), { require_small(i); })

/* No kernel of this file calls these. */
static int64_t distance(int64_t v) { return v > gain ? v - gain : gain - v; }
static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static bool is_multiple(int64_t v, int64_t of) { return v % of == 0; }
CX_COMPARATOR(is_nearer, (int64_t, a, b), (), { return distance(a) < distance(b); })
CX_REDUCER(largest, (int64_t, a, b), (INT64_MIN), { return larger(a, b); })
CX_PREDICATE(divides, (int64_t, v), ((int64_t, of)), { return is_multiple(v, of); })

int64_t launcher_offsets[3] = {10, 20, 30};
static int64_t late_factor = 3;
int16_t launcher_late_terms[2] = {4, 5};
static int64_t later(int64_t v) { return v * late_factor + launcher_late_terms[v]; }

TEST_ON(kernel_reads_variables_as_they_are_when_it_is_submitted, ON_EMITTED | OWN_PROCESS) {
  int64_t *x = pinned_array(s, 3);
  CHECK_RUN(s, CX_FOR(amplify, cx_range1(3), .x = x));
  CHECK_EQ(x[2], 2 * 2 + 30 + 100);
  gain = 5;
  launcher_offsets[2] = 40;
  baseline.value = 200;
  CHECK_RUN(s, CX_FOR(amplify, cx_range1(3), .x = x));
  CHECK_EQ(x[2], 5 * 2 + 40 + 200);
}

TEST_ON(variable_may_follow_every_kernel_or_be_hidden_by_a_macro, ON_EMITTED | OWN_PROCESS) {
  int64_t *x = pinned_array(s, 2);
  late_factor = 30;
  launcher_late_terms[1] = 6;
  CHECK_RUN(s, CX_THEN(look_ahead, .x = x));
  CHECK_EQ(x[0], 36);
  CHECK_EQ(x[1], 78);
}

TEST_ON(strings_keep_their_bytes, ON_EMITTED) {
  const size_t bytes = strlen(quoted()) + 2;
  char *text = pinned_bytes(s, bytes);
  CHECK_RUN(s, CX_FOR(spell, cx_range1((int64_t)bytes), .text = text));
  CHECK_EQ(text[0], '\\');
  CHECK_STR(text + 1, quoted());
}

static cx_sender *using_functions(int64_t *x, int64_t *most, int64_t *count) {
  return cx_pipe(CX_SORT(x, 4, is_nearer), CX_REDUCE_ARRAY(int64_t, x, 4, largest), CX_INTO(most),
                 CX_COUNT_IF(x, 4, divides, .of = 3), CX_INTO(count));
}

TEST_ON(functions_for_algorithms_see_the_file, ON_EMITTED) {
  int64_t *x = pinned_array(s, 4), most = 0, count = 0;
  memcpy(x, (int64_t[]){9, -3, 2, 4}, 4 * sizeof *x);
  CHECK_RUN(s, using_functions(x, &most, &count));
  CHECK(memcmp(x, (int64_t[]){2, 4, -3, 9}, 4 * sizeof *x) == 0);
  CHECK_EQ(most, 9);
  CHECK_EQ(count, 2);
}

TEST(whole_file_compiles_for_a_gpu) {
  int64_t x[4];
  check_compiles(cx_pipe(CX_FOR(amplify, cx_range1(3), .x = x), CX_THEN(look_ahead, .x = x), using_functions(x, x, x)));
}

TEST_ON(function_of_the_file_fails_its_kernel, ON_GPU | ON_JIT) {
  gain = 2;
  CHECK_FAILS(s, CX_FOR(check_all, cx_range1(50)), CX_ERR_LIMIT, "require_small 3");
  CHECK_FAILS(s, CX_FOR(check_all, cx_slice(4, 50)), FIRST_ERROR, "require_small 4");
}
