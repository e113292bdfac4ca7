/* Random kernel bodies, each run with many random arguments, against a list of all the accesses that it makes. */
#include "check/support.h"
#include "harness/seeded.h"

#include <stdio.h>
#include <string.h>

enum { STATEMENTS = 8, MAX_DEPTH = 2, ROUNDS = 2, ITERATIONS = 3, BYTES = 256, TRIALS = 400 };

CX_SHARED(
    /* Statement n is made if on[n], at byte `first[n]` plus each index times its step. */
    typedef struct { int on[8], first[8], steps[8][3]; } addresses; typedef struct { int32_t words[3]; } triple;
    static inline void set_short(short *p) { *p = 1; })

/* Lends its parameters and its descriptor. */
CX_FOR_KERNEL(blank, (i), ((char *, memory), (addresses, a)), { set_short((short *)(void *)memory + i * a.on[0]); })

typedef enum use { READ, WRITE, UPDATE } use;

typedef struct form {
  const char *before, *after;
  int bytes, align;
  use use;
} form;

static const form forms[] = {
    {"(void)*(", ")", 1, 1, READ},
    {"(void)*(int *)(", ")", 4, 4, READ},
    {"(void)((double *)(", "))[0]", 8, 8, READ},
    {"(void)*(triple *)(", ")", 12, 4, READ},
    {"*(", ") = 1", 1, 1, WRITE},
    {"set_short((short *)(", "))", 2, 2, WRITE},
    {"*(float *)(", ") += 1", 4, 4, WRITE},
    {"*(long *)(", ") = 1", 8, 8, WRITE},
    {"memset(", ", 0, 3)", 3, 1, WRITE},
    {"cx_atomic_add_int_((int *)(", "), 1)", 4, 4, UPDATE},
    {"cx_atomic_exchange_long_((long *)(", "), 1)", 8, 8, UPDATE},
};

typedef struct statement {
  const form *form;
  bool is_local;
  int depth;
  int loops[MAX_DEPTH]; /* which are around it */
} statement;

typedef struct body {
  statement statements[STATEMENTS];
  char text[4096];
} body;

#define ADD(b, ...) snprintf((b)->text + strlen((b)->text), sizeof(b)->text - strlen((b)->text), __VA_ARGS__)

static void make_body(body *b, uint64_t *state, bool has_rounds) {
  statement s = {0};
  ADD(b, "{ _Alignas(8) char local[%d] = {0};", BYTES);
  for (int n = 0, loop_count = 0; n < STATEMENTS; ++n) {
    for (; s.depth > 0 && seeded_below(state, 3) == 0; --s.depth) ADD(b, "}");
    for (; has_rounds && s.depth < MAX_DEPTH && seeded_below(state, 2); s.loops[s.depth++] = ++loop_count)
      ADD(b, "for (cx_round_ k%d = 0; k%d < %d; ++k%d) {", s.depth, s.depth, ROUNDS, s.depth);
    s.form = &forms[seeded_below(state, COUNT_OF(forms))];
    s.is_local = s.form->use != UPDATE && seeded_below(state, 3) == 0;
    ADD(b, "if (a.on[%d]) %s%s + a.first[%d] + i * a.steps[%d][0]", n, s.form->before, s.is_local ? "local" : "memory",
        n, n);
    for (int d = 0; d < s.depth; ++d) ADD(b, " + k%d * a.steps[%d][%d]", d, n, d + 1);
    ADD(b, "%s;\n", s.form->after);
    b->statements[n] = s;
  }
  for (; s.depth >= 0; --s.depth) ADD(b, "}");
}

/* Mostly steps that keep iterations and rounds apart, so that there is seldom more than one mistake. */
static addresses make_addresses(const body *b, uint64_t *state) {
  addresses a;
  for (int n = 0; n < STATEMENTS; ++n) {
    const int align = b->statements[n].form->align;
    a.on[n] = seeded_below(state, 2);
    a.first[n] =
        align * (seeded_below(state, 40) ? seeded_below(state, 8 / align) : seeded_below(state, 128 / align) - 1);
    for (int d = 0; d <= MAX_DEPTH; ++d)
      a.steps[n][d] = seeded_below(state, 5) ? 80 >> d & -8 : align * seeded_below(state, 2);
  }
  return a;
}

typedef struct listed_access {
  const statement *statement;
  int at, indices[MAX_DEPTH + 1];
} listed_access;

static bool are_unordered(const listed_access *x, const listed_access *y) {
  const statement *s = x->statement, *t = y->statement;
  if (x->indices[0] != y->indices[0]) return !s->is_local;
  for (int d = 0; d < s->depth && d < t->depth && s->loops[d] == t->loops[d]; ++d)
    if (x->indices[d + 1] != y->indices[d + 1]) return true;
  return false;
}

static bool conflict(const listed_access *x, const listed_access *y) {
  const form *f = x->statement->form, *g = y->statement->form;
  return x->statement->is_local == y->statement->is_local && x->at < y->at + g->bytes && y->at < x->at + f->bytes &&
         (f->use == WRITE || f->use != g->use) && are_unordered(x, y);
}

static bool is_sound(const body *b, const addresses *a) {
  listed_access all[STATEMENTS * ITERATIONS * ROUNDS * ROUNDS], *end = all;
  for (int n = 0; n < STATEMENTS; ++n)
    for (int k = 0; a->on[n] && k < ITERATIONS << b->statements[n].depth; ++k, ++end) {
      *end = (listed_access){
          &b->statements[n], a->first[n], {k % ITERATIONS, k / ITERATIONS % ROUNDS, k / ITERATIONS / ROUNDS}};
      for (int d = 0; d <= MAX_DEPTH; ++d) end->at += end->indices[d] * a->steps[n][d];
      if (end->at < 0 || end->at + end->statement->form->bytes > BYTES) return false;
      for (const listed_access *earlier = all; earlier < end; ++earlier)
        if (conflict(earlier, end)) return false;
    }
  return true;
}

/* The library keeps pointers into it until the process ends. */
typedef struct made_kernel {
  body body;
  cx_kernel_ descriptor;
  uint64_t memo;
  struct made_kernel *next;
} made_kernel;

static made_kernel *make_kernel(uint64_t *state, bool has_rounds) {
  static made_kernel *all;
  made_kernel *made = calloc(1, sizeof *made);
  CHECK(made);
  made->next = all;
  make_body(&made->body, state, has_rounds);
  made->descriptor = cx_kernel_of_blank;
  made->descriptor.body = made->body.text;
  made->descriptor.memo = &made->memo;
  return all = made;
}

TEST(random_kernels_are_blamed_just_when_they_are_unsound) {
  cx_scheduler *s = open_checked();
  static const char zeros[BYTES];
  int sound_count = 0;
  const int seeds = seed_count(TEST_SANITIZED ? 1 : 3);
  for (int seed = 0; seed < seeds; ++seed) {
    uint64_t state = (uint64_t)seed;
    const made_kernel *made = make_kernel(&state, seed % 3 != 1);
    for (int trial = 0; trial < TRIALS; ++trial) {
      const struct cx_args_blank args = {
          .cx_range_ = cx_range1(ITERATIONS), .memory = cx_alloc(s, BYTES), .a = make_addresses(&made->body, &state)};
      cx_error err;
      const cx_status status =
          cx_run(s,
                 cx_pipe(cx_copy(args.memory, zeros, BYTES),
                         cx_launch_(&made->descriptor, CX_KIND_FOR_, &args, ".cx_range_ = r, .memory = m, .a = a")),
                 &err);
      cx_free(args.memory);
      const bool sound = is_sound(&made->body, &args.a);
      if (status != (sound ? CX_OK : CX_ERR_CHECK))
        FAIL("seed %d, trial %d: %s\n%s", seed, trial, status ? err.message : "no finding", made->body.text);
      sound_count += sound;
    }
  }
  CHECK_LT(seeds * TRIALS, 8 * sound_count);
  CHECK_LT(8 * sound_count, 7 * seeds * TRIALS);
}
