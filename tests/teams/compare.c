/* Runs each case with teams of many sizes, as coroutines and on a GPU. All must give what its plain loops give.
 * TEAM_CASES=PART runs only the cases with that in their names. */
#include "case.h"

#include "harness/harness.h"
#include "harness/seeded.h"
#include "lang/compile.h"
#include "lang/lang.h"
#include "sender/sender.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { ITERATIONS = 3, GPU_ITERATIONS = 301 };

static team_case *cases;

void add_team_case(team_case *c) {
  const char *part = getenv("TEAM_CASES");
  if (part && !strstr(c->name, part)) return;
  c->next = cases;
  cases = c;
}

typedef struct state {
  uint32_t in[CELLS], common[COMMON_CELLS], sums[2], out[GPU_ITERATIONS * CELLS];
} state;

static state *new_state(void) {
  state *s = calloc(1, sizeof *s);
  CHECK(s);
  uint64_t seed = 5;
  for (int k = 0; k < CELLS; ++k) s->in[k] = (uint32_t)seeded_below(&seed, 1000);
  for (int k = 0; k < GPU_ITERATIONS * CELLS; ++k) s->out[k] = (uint32_t)seeded_below(&seed, 1000);
  return s;
}

static cx_sender *step_of(const team_case *c, cx_range range, state *s) {
  return cx_pipe(c->make(range, s->in, s->out, s->common), CX_INTO(&s->sums[0], &s->sums[1]));
}

static state *after_plain_loops(const team_case *c, int iterations, int rounds) {
  state *s = new_state();
  cx_scheduler *serial = cx_scheduler_open("serial", NULL);
  CHECK_RUN(serial, cx_repeat_n(rounds, step_of(c, cx_range1(iterations), s)));
  cx_scheduler_close(serial);
  return s;
}

static void compare(const team_case *c, int lanes, const state *found, const state *wanted) {
  const uint32_t *a = (const uint32_t *)found, *b = (const uint32_t *)wanted;
  for (size_t k = 0; memcmp(found, wanted, sizeof *found) != 0 && k == 0;) {
    while (a[k] == b[k]) ++k;
    FAIL("%s, %d lanes: word %ld of `out` is %u, not %u", c->name, lanes, (long)(a + k - found->out), a[k], b[k]);
  }
}

/* Every size for a case that was written by hand, and a few for each of the others. */
static bool takes_lanes(const team_case *c, int number, int lanes, int every) {
  return !c->is_generated ? every == 1 || (__builtin_ctz((unsigned)lanes) + number) % 2 == 0
                          : (__builtin_ctz((unsigned)lanes) + number) % (every + 3) == 0;
}

/* ---- As coroutines ---- */

typedef long run_team_fn(const void *args, long iterations, void *sums, int backwards, int *failed);

static const team_code *team_code_of(const kernel_info *kernel, int lanes) {
  const team_code *code = NULL;
  CHECK(team_code_of_kernel(kernel, lanes, &code));
  return code;
}

static void *compile_teams(const kernel_info *kernel, unsigned sizes) {
  text_buffer source = {0};
  text_printf(&source, "#include \"%s\"\n#include \"%s\"\n", PRELUDE_FILE, COROUTINES_FILE);
  for (int lanes = 1; lanes <= MAX_LANES; lanes *= 2) {
    if (!(sizes & (unsigned)lanes)) continue;
    const team_code *code = team_code_of(kernel, lanes);
    if (!code) FAIL("%s has no team code: %s", kernel->name, team_survey_of_kernel(kernel)->obstacle);
    char prefix[16];
    snprintf(prefix, sizeof prefix, "k%d", lanes);
    write_kernel_code(&code->code, prefix, &source);
    text_printf(&source,
                "static int %s_call(const void *a, const void *g, long p, long r, long c, void *s, cx_team *t) {\n"
                "  return %s_run(a, g, p, r, c, s, t%s); }\n",
                prefix, prefix, code->code.can_fail ? ", 0" : "");
    text_printf(&source,
                "long run%d(const void *args, long count, void *sums, int backwards, int *failed) {\n"
                "  return run_team(%s_call, %d, %zu, args, count, sums, backwards, failed); }\n",
                lanes, prefix, lanes, code->memory_bytes);
  }
  void *library = load_as_library(&source);
  text_free(&source);
  return library;
}

/* Returns the barriers of an iteration. */
static long run_as_coroutines(const team_case *c, void *library, int lanes, bool backwards, state *s, int *failed) {
  char name[16];
  snprintf(name, sizeof name, "run%d", lanes);
  run_team_fn *run = NULL;
  *(void **)&run = dlsym(library, name);
  cx_sender *step = c->make(cx_range1(ITERATIONS), s->in, s->out, s->common);
  const long barriers = run(sender_data(step), ITERATIONS, s->sums, backwards, failed);
  cx_unref(step);
  if (barriers < 0) FAIL("%s, %d lanes: they do not meet at one barrier", c->name, lanes);
  return barriers / ITERATIONS;
}

static const kernel_info *kernel_of(const team_case *c) {
  cx_sender *step = c->make(cx_range1(1), NULL, NULL, NULL);
  const kernel_info *kernel = step->kernel;
  cx_unref(step);
  return kernel;
}

static void compare_coroutines(const team_case *c, int number) {
  unsigned sizes = 0;
  for (int lanes = 1; lanes <= MAX_LANES; lanes *= 2) sizes |= takes_lanes(c, number, lanes, 2) ? (unsigned)lanes : 0;
  void *library = compile_teams(kernel_of(c), sizes);
  state *wanted = after_plain_loops(c, ITERATIONS, 1);
  for (int lanes = 1; lanes <= MAX_LANES; lanes *= 2) {
    for (int backwards = 0; backwards < 2 && (sizes & (unsigned)lanes); ++backwards) {
      state *found = new_state();
      int failed = 0;
      run_as_coroutines(c, library, lanes, backwards, found, &failed);
      CHECK_EQ(failed, 0);
      compare(c, lanes, found, wanted);
      free(found);
    }
  }
  free(wanted);
}

static void compare_all_as_coroutines(bool generated) {
  if (TEST_SANITIZED) test_skip("the sanitizers do not follow coroutines");
  int number = 0;
  for (const team_case *c = cases; c; c = c->next)
    if (c->is_generated == generated && !c->obstacle) compare_coroutines(c, number++);
}

TEST(natural_teams_equal_their_plain_loops) { compare_all_as_coroutines(false); }
TEST(generated_teams_equal_their_plain_loops) { compare_all_as_coroutines(true); }

TEST(only_a_real_obstacle_leaves_a_kernel_without_teams) {
  for (const team_case *c = cases; c; c = c->next) {
    const char *obstacle = team_survey_of_kernel(kernel_of(c))->obstacle;
    CHECK_CONTAINS(obstacle ? obstacle : "none", c->obstacle ? c->obstacle : "none");
    CHECK_EQ(!team_code_of(kernel_of(c), 32), c->obstacle != NULL);
  }
}

static const team_case *case_named(const char *name) {
  const team_case *c = cases;
  while (c && strcmp(c->name, name) != 0) c = c->next;
  if (!c) test_skip("TEAM_CASES leaves its case out");
  return c;
}

static long barriers_of(const char *name, int lanes) {
  const team_case *c = case_named(name);
  state *s = new_state();
  const long barriers = run_as_coroutines(c, compile_teams(kernel_of(c), (unsigned)lanes), lanes, false, s, &(int){0});
  free(s);
  return barriers;
}

/* Each has one more, before the next iteration uses the team's memory again. */
TEST(barriers_stand_only_where_they_are_needed) {
  if (TEST_SANITIZED) test_skip("the sanitizers do not follow coroutines");
  CHECK_EQ(barriers_of("transpose", 64), 1 + 1);
  CHECK_EQ(barriers_of("product_in_tiles", 64), 2 * 4);
}

/* The host knows a failure only by its number in the plain code. */
TEST(a_team_fails_with_the_number_that_the_plain_code_has) {
  if (TEST_SANITIZED) test_skip("the sanitizers do not follow coroutines");
  const team_case *c = case_named("assertions_in_helpers");
  const kernel_code *plain = NULL;
  CHECK_EQ(code_of_kernel(kernel_of(c), &plain, NULL), CX_OK);
  void *library = compile_teams(kernel_of(c), 4);
  static const struct {
    size_t at;
    uint32_t value;
    const char *words;
  } faults[] = {{offsetof(state, in[3]), 54321, "!= 54321"},
                {offsetof(state, common[1]), 54321, "!= 54321"},
                {offsetof(state, common[1]), 12345, "!= 12345"},
                {offsetof(state, out[9]), 1000, "< 1000"},
                {offsetof(state, out[11]), 5000, "< 5000"}};
  for (size_t k = 0; k < sizeof faults / sizeof *faults; ++k) {
    state *s = new_state();
    memcpy((char *)s + faults[k].at, &faults[k].value, sizeof faults[k].value);
    int failure = 0;
    run_as_coroutines(c, library, 4, false, s, &failure);
    free(s);
    CHECK(failure > 0 && (size_t)failure <= plain->failure_count);
    CHECK_CONTAINS(plain->failures[failure - 1], faults[k].words);
  }
}

TEST(an_array_that_each_lane_uses_at_its_own_index_is_not_in_common) {
  const team_code *code = team_code_of(kernel_of(case_named("product_in_tiles")), 64);
  CHECK_EQ(code->memory_bytes, 2 * 16 * 4 * sizeof(uint32_t));
}

/* ---- On every scheduler ---- */

static void compare_on(cx_scheduler *s, const team_case *c, int lanes, int rounds, const state *wanted) {
  state *found = new_state(), *there = cx_alloc(s, sizeof *there);
  CHECK(there);
  CHECK_RUN(s, cx_copy(there, found, sizeof *found));
  cx_sender *step = step_of(c, cx_lanes(cx_range1(GPU_ITERATIONS), lanes), there);
  CHECK_RUN(s, rounds > 1 ? cx_repeat_n(rounds, step) : step);
  CHECK_RUN(s, cx_copy(found, there, sizeof *found));
  compare(c, lanes, found, wanted);
  cx_free(there);
  free(found);
}

static void compare_share(cx_scheduler *s, int share, int shares) {
  const int rounds = test_is_on(ON_CUDA_STREAM | ON_OPENCL) ? 1 : 2;
  int number = 0;
  for (const team_case *c = cases; c; c = c->next) {
    if (number++ % shares != share || (test_is_on(ON_OPENCL) && strcmp(c->name, "recursion") == 0)) continue;
    state *wanted = after_plain_loops(c, GPU_ITERATIONS, rounds);
    if (!test_is_on(ON_CUDA_GRAPH | ON_CUDA_PERSISTENT)) compare_on(s, c, 0, rounds, wanted);
    for (int lanes = 1; lanes <= MAX_LANES && test_is_on(ON_GPU); lanes *= 2)
      if (takes_lanes(c, number + rounds, lanes, test_is_on(ON_CUDA_STREAM) ? 1 : 6))
        compare_on(s, c, lanes, rounds, wanted);
    free(wanted);
  }
}

/* In shares, which a GPU's compiler can work on side by side. */
#define COMPARE_SHARE(share)                                                                                 \
  TEST_ON(cases_equal_their_plain_loops_##share,                                                             \
          ON_THREADS | ON_SHUFFLE_GRAPH | ON_CUDA_STREAM | ON_CUDA_GRAPH | ON_CUDA_PERSISTENT | ON_OPENCL) { \
    compare_share(s, share, 6);                                                                              \
  }
COMPARE_SHARE(0)
COMPARE_SHARE(1)
COMPARE_SHARE(2)
COMPARE_SHARE(3)
COMPARE_SHARE(4)
COMPARE_SHARE(5)
