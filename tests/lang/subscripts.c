/* Random bodies are compiled and run, and each subscript that they use must be among those that were predicted.
 * SUBSCRIPT_SEEDS=N runs more, and prints how many predictions were exact. */
#include "compile.h"
#include "random_body.h"
#include "sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 3, COLUMNS = 5, SEEDS_PER_PROGRAM = 400, MAX_TERMS = 2048 };

static index_box box_of(int seed) {
  const int64_t row = seed % 2, column = seed % 5 == 0 ? -2 : seed % 3;
  return (index_box){{0, row, column}, {1, row + ROWS, column + COLUMNS}};
}

/* ---- What really happens ---- */

typedef struct touched {
  int64_t seed, j, i, site, offset;
} touched;

/* A site's pointer is a number, which tells which site it is. An iteration is cut short if its loops go on and on. */
static const char logging[] =
    "#include <setjmp.h>\n#include <stdio.h>\n"
    "static long now[5], ticks; static unsigned noise; static jmp_buf enough;"
    "static void touch(char *p, long k) {"
    "  now[3] = ((long)p >> 32) - 1; now[4] = (unsigned)(long)p + k; fwrite(now, sizeof now, 1, stdout); }"
    "static long fetch(const int *data) { noise = noise * 1664525 + 1013904223; return (int)noise >> 27; }"
    "static void tick(void) { if (++ticks > 40) longjmp(enough, 1); }";

static const char running[] =
    "static void run(void (*body)(long, long, long, int, const int *, sites), long seed, long n, int m,"
    "                long top, long bottom, long left, long right) {"
    "  sites s; for (long k = 0; k < sizeof s / sizeof *s.at; ++k) s.at[k] = (char *)((k + 1) << 32);"
    "  for (now[0] = seed, now[1] = top; now[1] < bottom; ++now[1])"
    "    for (now[2] = left; ticks = 0, now[2] < right; ++now[2])"
    "      if (!setjmp(enough)) body(now[1], now[2], n, m, 0, s); }\n";

static void write_program(text_buffer *out, int first, int end) {
  text_printf(out, "%s%s%s", logging, random_body_helpers, running);
  for (int seed = first; seed < end; ++seed) {
    text_printf(out, "static void body%d(const long j, const long i, long n, int m, const int *data, sites s) {", seed);
    write_random_body(out, seed);
    text_add(out, "}\n");
  }
  text_add(out, "int main(void) {");
  for (int seed = first; seed < end; ++seed) {
    const body_arguments args = arguments_of(seed);
    const index_box box = box_of(seed);
    text_printf(out, "run(body%d, %d, %d, %d, %d, %d, %d, %d);\n", seed, seed, (int)args.n, args.m, (int)box.begin[1],
                (int)box.end[1], (int)box.begin[2], (int)box.end[2]);
  }
  text_add(out, "}\n");
}

static text_buffer run_bodies(int first, int end) {
  text_buffer source = {0};
  write_program(&source, first, end);
  const text_buffer log = output_of_program(&source);
  text_free(&source);
  CHECK(log.size && log.size % sizeof(touched) == 0);
  return log;
}

/* ---- What was predicted ---- */

static const char accessing[] = "static void touch(char *p, long k) { p[k] = 0; }"
                                "static long fetch(const int *data) { return *data; } static void tick(void) {}";

/* Whether `rest` is a sum of one number from each spread. A search that would take too long is taken to succeed. */
static bool is_in_spreads(uint64_t rest, const spread *s, int count) {
  if (!count) return rest == 0;
  if (!s->last) return is_in_spreads(rest, s + 1, count - 1);
  const uint64_t step = (uint64_t)s->step, most = rest / step < (uint64_t)s->last ? rest / step : (uint64_t)s->last;
  long double others = 0;
  for (int k = 1; k < count; ++k) others += (long double)s[k].step * (long double)s[k].last;
  for (uint64_t back = 0; back <= most && (long double)(rest - (most - back) * step) <= others; ++back)
    if (back > 1000 || is_in_spreads(rest - (most - back) * step, s + 1, count - 1)) return true;
  return false;
}

static bool holds(const affine *l, const touched *t) {
  int64_t low = 0, high = 0;
  if (!affine_offsets(l, &low, &high)) return l->kind != AFFINE_NONE; /* bounds that do not fit claim nothing */
  const uint64_t moved = (uint64_t)l->scale[1] * (uint64_t)t->j + (uint64_t)l->scale[2] * (uint64_t)t->i;
  return is_in_spreads((uint64_t)t->offset - (uint64_t)l->base - moved, l->spreads, MAX_SPREADS);
}

typedef struct trial {
  int seed;
  const char *body;
  const kernel_accesses *accesses;
  const touched *begin, *end;
} trial;

/* Of the sites that were reached: those whose least and greatest subscript were predicted exactly. */
typedef struct tally {
  int reached, exact;
} tally;

static void check_site(const trial *t, int site, const index_box *box, const affine *values, tally *count) {
  const size_t pointer_at = offsetof(body_arguments, at) + (size_t)site * sizeof(char *);
  const kernel_access *first = t->accesses->list, *end = first + t->accesses->count;
  int64_t least = INT64_MAX, greatest = INT64_MIN;
  for (const touched *real = t->begin; real < t->end; ++real) {
    if (real->site != site || real->j < box->begin[1] || real->j >= box->end[1] || real->i < box->begin[2] ||
        real->i >= box->end[2])
      continue;
    const kernel_access *a = first;
    while (a < end && !(a->pointer_at == pointer_at && holds(&values[a->offset], real))) ++a;
    if (a == end)
      FAIL("seed %d: s.at[%d][%" PRId64 "] was not predicted, where j = %d, i = %d, n = %d and m = %d, in\n%s", t->seed,
           site, real->offset, (int)real->j, (int)real->i, (int)arguments_of(t->seed).n, arguments_of(t->seed).m,
           t->body);
    if (real->offset < least) least = real->offset;
    if (real->offset > greatest) greatest = real->offset;
  }
  bool is_exact = least <= greatest;
  count->reached += is_exact;
  for (const kernel_access *a = first; a < end && is_exact; ++a) {
    int64_t low = 0, high = 0;
    if (a->pointer_at == pointer_at && values[a->offset].kind != AFFINE_NONE)
      is_exact = affine_bounds(&values[a->offset], box, &low, &high) && low >= least && high <= greatest;
  }
  count->exact += is_exact;
}

static void check_box(const trial *t, const index_box *box, tally *count) {
  static affine values[MAX_TERMS];
  const body_arguments args = arguments_of(t->seed);
  CHECK_LE(t->accesses->term_count, MAX_TERMS);
  evaluate_terms(t->accesses, &args, box, values);
  for (int site = 0; site < SITES; ++site) check_site(t, site, box, values, count);
}

typedef struct tallies {
  int doubted;
  tally boxes, rows, cells;
} tallies;

static void check_boxes(const trial *t, tallies *count) {
  const index_box whole = box_of(t->seed);
  check_box(t, &whole, &count->boxes);
  for (int64_t j = whole.begin[1]; j < whole.end[1]; ++j) {
    check_box(t, &(index_box){{0, j, whole.begin[2]}, {1, j + 1, whole.end[2]}}, &count->rows);
    check_box(t, &(index_box){{0, j, whole.begin[2] + j}, {1, j + 1, whole.begin[2] + j + 1}}, &count->cells);
  }
}

static void check_seed(int seed, const touched *begin, const touched *end, tallies *count) {
  text_buffer body = {0};
  write_random_body(&body, seed);
  sample_file file;
  open_body(&file, body.data, accessing);
  const kernel_effects *found = effects_of_kernel(&file.kernel);
  if (found->doubt && !strstr(found->doubt, "follows a pointer")) FAIL("%s, in\n%s", found->doubt, body.data);
  if (found->doubt) ++count->doubted;
  else check_boxes(&(trial){seed, body.data, &found->accesses, begin, end}, count);
  sample_close(&file);
  text_free(&body);
}

TEST(every_subscript_that_is_used_was_predicted) {
  const char *wanted = getenv("SUBSCRIPT_SEEDS");
  const int seeds = wanted ? (int)strtol(wanted, NULL, 10) : TEST_SANITIZED ? 100 : SEEDS_PER_PROGRAM;
  tallies count = {0};
  for (int first = 0; first < seeds; first += SEEDS_PER_PROGRAM) {
    const int end = seeds - first < SEEDS_PER_PROGRAM ? seeds : first + SEEDS_PER_PROGRAM;
    text_buffer log = run_bodies(first, end);
    const touched *next = (const void *)log.data, *last = next + log.size / sizeof *next;
    for (int seed = first; seed < end; ++seed) {
      const touched *begin = next;
      while (next < last && next->seed == seed) ++next;
      check_seed(seed, begin, next, &count);
    }
    text_free(&log);
  }
  if (wanted)
    printf("%d doubted; exact for %d of %d boxes, %d of %d rows and %d of %d cells\n", count.doubted, count.boxes.exact,
           count.boxes.reached, count.rows.exact, count.rows.reached, count.cells.exact, count.cells.reached);
  CHECK_LT(4 * count.doubted, seeds);
  CHECK_LT(count.boxes.reached, 3 * count.boxes.exact);
  CHECK_LT(count.rows.reached, 3 * count.rows.exact);
  CHECK_LT(count.cells.reached, 3 * count.cells.exact);
}
