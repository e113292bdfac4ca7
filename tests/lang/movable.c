/* Runs movable code as a GPU's tiles do, one iteration at a time, and compares it with the ordinary code. The bytes of
 * each site that can move are gathered from where its formula says, and nonsense is left in their place.
 * MOVABLE_SEEDS=N runs more random bodies. */
#include "compile.h"
#include "random_body.h"
#include "sample.h"

#include "harness/seeded.h"
#include "harness/steps.h"
#include "lang/routes.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 2, COLUMNS = 5, ARRAY_BYTES = 512, MEMORY_BYTES = (SITES + 1) * ARRAY_BYTES, MAX_TERMS = 2048 };
enum { BODIES_PER_LIBRARY = 60, NONSENSE = 0xA5, STAYS = -1 };

/* ---- Compiling ---- */

static const char definitions[] =
    "static void touch(char *p, long k) { p[k & 63] += p[k & 63] + k; p[128 + (k & 63)] = k; }"
    "static long fetch(const int *data) { return *data >> 27; }"
    "static void tick(void) { double kept = cbrt(2); }"
    "typedef struct { unsigned char low : 3, high : 5; unsigned wide : 20; } flags;"
    "typedef struct __attribute__((packed)) { char tag; int value; short rest[2]; } tight;"
    "typedef struct __attribute__((aligned(32))) { int lanes[3]; } roomy;"
    "static int get(const int *p, long k) { return p[k]; }"
    "static int across(const int *p, long k) { return get(p, k - 1) + 3 * get(p, k + 1); }"
    "static void put(int *p, long k, int value) { if (value & 1) return; p[k] = value; }"
    "static int *place(int *p, long k) { return p + k; }"
    "static tight fetched(const tight *p) { return *p; }";

/* tick() becomes a way out of a loop that goes on and on, after which a run returns 0. */
static const char running[] =
    "#include <setjmp.h>\n#undef CX_ALWAYS_INLINE\n#define CX_ALWAYS_INLINE static\n"
    "static int ticks; static jmp_buf enough; static const int *offsets;\n"
    "#define cbrt(x) (++ticks > 40 ? longjmp(enough, 1), 0 : 0)\n"
    "#define RUN(n) int run##n(void *args, long j, long i, char *cells, const int *moved_to) { \\\n"
    "  double sum = 0; ticks = 0; offsets = moved_to; if (setjmp(enough)) return 0; \\\n"
    "  if (cells) movable##n##_run(args, 0, 0, j, i, &sum, cells); else ordinary##n##_run(args, 0, 0, j, i, &sum); \\\n"
    "  return 1; }\n";

typedef int run_fn(void *args, long j, long i, char *cells, const int *moved_to);

typedef struct trial {
  text_buffer body;
  sample_file file;
  const movable_code *movable; /* NULL if its addresses cannot be followed */
  run_fn *run;
  int seed;
  int moved, stayed; /* of the accesses in all its iterations */
} trial;

static void write_both_forms(trial *t, int number, text_buffer *out) {
  open_body(&t->file, t->body.data, definitions);
  const kernel_code *ordinary = NULL;
  cx_error err;
  CHECK_STATUS(code_of_kernel(&t->file.kernel, &ordinary, &err), CX_OK, &err);
  t->movable = effects_of_kernel(&t->file.kernel)->doubt ? NULL : movable_code_of_kernel(&t->file.kernel);
  if (!t->movable) return;
  char prefix[32];
  snprintf(prefix, sizeof prefix, "ordinary%d", number);
  write_kernel_code(ordinary, prefix, out);
  snprintf(prefix, sizeof prefix, "movable%d", number);
  text_printf(out, "static int %s_moved_to(int site) { return site < 0 ? -1 : offsets[site]; }\n", prefix);
  write_kernel_code(&t->movable->code, prefix, out);
  text_printf(out, "RUN(%d)\n", number);
}

static void compile_trials(trial *trials, int count) {
  text_buffer source = {0};
  text_printf(&source, "#include \"%s\"\n%s", PRELUDE_FILE, running);
  for (int k = 0; k < count; ++k) write_both_forms(&trials[k], k, &source);
  void *library = load_as_library(&source);
  text_free(&source);
  for (int k = 0; k < count; ++k) {
    char name[16];
    snprintf(name, sizeof name, "run%d", k);
    *(void **)&trials[k].run = dlsym(library, name);
  }
}

/* ---- Which sites move. A copy lies as far into the cells as its original does into the memory. ---- */

static _Alignas(64) char memory[MEMORY_BYTES], cells[MEMORY_BYTES];

/* The bytes that an access may touch in one iteration. */
typedef struct span {
  const kernel_access *access;
  int64_t begin, end;
} span;

/* Returns the end of the list. */
static span *list_spans(const kernel_accesses *all, const body_arguments *args, long j, long i, span *end) {
  static affine values[MAX_TERMS];
  evaluate_terms(all, args, &(index_box){{0, j, i}, {1, j + 1, i + 1}}, values);
  for (const kernel_access *a = all->list; a < all->list + all->count; ++a) {
    if (values[a->offset].kind == AFFINE_NONE) continue;
    const int64_t start = pointer_in(args, a->pointer_at) - memory, array = start - start % ARRAY_BYTES;
    int64_t least = 0, greatest = 0;
    const bool is_bounded =
        affine_offsets(&values[a->offset], &least, &greatest) && least >= array - start && greatest < ARRAY_BYTES / 2;
    *end++ = is_bounded ? (span){a, start + least, start + greatest + a->size} : (span){a, array, array + ARRAY_BYTES};
  }
  return end;
}

/* One that has a single address moves, unless it shares bytes with one that stays. */
static void choose_moves(const movable_code *code, const span *spans, const span *end, int moved_to[MAX_SITES]) {
  for (int site = 0; site < code->site_count; ++site) moved_to[site] = STAYS;
  for (const span *s = spans; s < end; ++s)
    if (code->sites[s->access->site].can_move) moved_to[s->access->site] = (int)s->begin;
  for (const span *s = spans; s < end; ++s)
    if (moved_to[s->access->site] != s->begin || s->end - s->begin != s->access->size)
      moved_to[s->access->site] = STAYS;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const span *s = spans; s < end; ++s) {
      for (const span *other = spans; other < end && moved_to[s->access->site] != STAYS; ++other) {
        if (moved_to[other->access->site] != STAYS || other->end <= s->begin || s->end <= other->begin) continue;
        moved_to[s->access->site] = STAYS;
        has_changed = true;
      }
    }
  }
}

/* ---- Running ---- */

#define EACH_MOVED_SPAN(s)                        \
  for (const span *(s) = spans; (s) < end; ++(s)) \
    if (moved_to[(s)->access->site] != STAYS)

static void copy_span(char *to, const char *from, const span *s) {
  memcpy(to + s->begin, from + s->begin, (size_t)s->access->size);
}

static bool run_moved(trial *t, body_arguments *args, long j, long i, const char *before) {
  int moved_to[MAX_SITES];
  span *spans = malloc((t->movable->accesses.count + 1) * sizeof *spans);
  CHECK(spans);
  const span *end = list_spans(&t->movable->accesses, args, j, i, spans);
  choose_moves(t->movable, spans, end, moved_to);
  memset(cells, NONSENSE, sizeof cells);
  t->stayed += (int)(end - spans);
  EACH_MOVED_SPAN(s) {
    const access_site *site = &t->movable->sites[s->access->site];
    if (site->reads || !site->always_writes) copy_span(cells, before, s);
    memset(memory + s->begin, NONSENSE, (size_t)s->access->size);
    ++t->moved;
    --t->stayed;
  }
  const bool has_ended = t->run(args, j, i, cells, moved_to);
  EACH_MOVED_SPAN(s) copy_span(memory, before, s);
  EACH_MOVED_SPAN(s) {
    if (s->access->writes) copy_span(memory, cells, s);
  }
  free(spans);
  return has_ended;
}

static void compare_forms(trial *t) {
  static char before[MEMORY_BYTES], right[MEMORY_BYTES];
  body_arguments args = arguments_of(t->seed);
  for (ptrdiff_t k = 0; k < SITES; ++k) args.at[k] = memory + k * ARRAY_BYTES + 64;
  args.data = (const int *)(void *)(memory + MEMORY_BYTES - ARRAY_BYTES);
  for (int n = 0; n < ROWS * COLUMNS; ++n) {
    const long j = n / COLUMNS, i = n % COLUMNS;
    uint64_t state = (uint64_t)t->seed * ROWS * COLUMNS + (uint64_t)n;
    for (size_t k = 0; k < sizeof before; ++k) before[k] = (char)seeded_below(&state, 256);
    memcpy(memory, before, sizeof memory);
    if (!t->run(&args, j, i, NULL, NULL)) continue;
    memcpy(right, memory, sizeof memory);
    memcpy(memory, before, sizeof memory);
    if (!run_moved(t, &args, j, i, before) || memcmp(memory, right, sizeof memory) != 0)
      FAIL("seed %d: the results differ where j = %ld and i = %ld, in\n%s", t->seed, j, i, t->body.data);
  }
}

static void close_trial(trial *t) {
  sample_close(&t->file);
  text_free(&t->body);
}

TEST(random_bodies_do_the_same_with_their_sites_moved) {
  const char *wanted = getenv("MOVABLE_SEEDS");
  const int seeds = wanted ? (int)strtol(wanted, NULL, 10) : BODIES_PER_LIBRARY;
  long moved = 0, stayed = 0;
  for (int first = 0; first < seeds; first += BODIES_PER_LIBRARY) {
    static trial trials[BODIES_PER_LIBRARY];
    for (int k = 0; k < BODIES_PER_LIBRARY; ++k) {
      trials[k] = (trial){.seed = first + k};
      write_random_body(&trials[k].body, first + k);
    }
    compile_trials(trials, BODIES_PER_LIBRARY);
    for (trial *t = trials; t < trials + BODIES_PER_LIBRARY; ++t) {
      if (t->movable) compare_forms(t);
      moved += t->moved;
      stayed += t->stayed;
      close_trial(t);
    }
  }
  if (wanted) printf("%ld accesses moved, and %ld stayed\n", moved, stayed);
  CHECK_LT(stayed, 4 * moved);
}

/* ---- Constructs ---- */

static const char pointers[] = "int *u = (int *)s.at[0], *v = (int *)s.at[1], *w = (int *)s.at[2];"
                               "flags *f = (flags *)s.at[3]; pun *o = (pun *)s.at[4]; tight *t = (tight *)s.at[5];"
                               "roomy *r = (roomy *)s.at[6]; float _Complex *z = (float _Complex *)s.at[7];";

/* All the accesses of these move. */
static const char *const moving[] = {
    "v[i] = across(u, i) + across(w, i + j) * get(u, i);",
    "*place(v, i) += get(u, get(w, i) & 0); put(w, i + 1, u[i]);",
    "for (int y = -1; y <= 1; ++y) for (int x = 0; x < 3; ++x) v[i] = 3 * v[i] + across(u, i + 4 * y + x);",
    "for (int k = 3; k > 0; --k) { if (u[i + k] & 1) continue; if (w[i - k] & 1) break; v[i + k] = k; } v[i] = 1;",
    "for (int y = 0; y < 3; ++y) for (int x = 0; x <= y; ++x) { if (u[y + x] & 2) goto out; v[x] = y; } out: *w = 1;",
    "for (int k = 0; k < 4; k += 2) v[k] = u[k];",
    "for (long k = 0; k < i; ++k) v[j] += u[i];",
    "do { if (u[i] & 1) break; v[i] = 1; } while (0);",
    "switch (u[i] & 3) { case 0: v[i] = 1; case 1: w[i] = u[i + 1]; break; default: v[i + 1] = 2; } u[0] = 3;",
    "switch (u[i] & 1) { case 0: v[i] = 1; }",
    "if (u[i] & 1) return; v[i] = 1; put(w, i, 2);",
    "if (u[i] & 1) goto out; put(v, i, 2); out: put(w, i, u[i + 1]);",
    "(void)((u[i] & 1) && (v[i] = 1)); (void)((u[i] & 2) || (w[i] = 1));",
    "v[i] = ({ int sum = 0; for (int k = 0; k < 2; ++k) sum += u[i + k]; sum; }) + (w[i] & 1 ?: u[i - 1]);",
    "(i & 1 ? v : w)[i] = (j ? u : w)[i + 1];",
    "f[i].low = u[i];",
    "f[i].wide = f[i + 1].high; ++f[i].high;",
    "o[i].byte = 1; o[i].half[1] = o[i + 1].low; o[i + 2] = o[i];",
    "t[i].value = t[i + 1].rest[1]; t[i + 2] = fetched(t + i + 3); t[i].rest[j]++;",
    "r[i] = r[i + 1]; r[i].lanes[j] ^= 1;",
    "z[i] = u[i]; z[i + 1] = w[i]; z[i] *= z[i + 1]; __imag__ z[i + 2] = __real__ z[i]; z[i + 1]++;",
    "int copy[2] = {u[i], u[i + 1]}; v[i] = copy[w[i] & 1] + (tight){.value = w[i + 1]}.value;"};

/* In each of these, some must stay. */
static const char *const staying[] = {"v[i] = (w[i] & 1 ? u : w)[i + 1];",
                                      "int own = 5; v[i] = *(w[i] & 1 ? &own : u);",
                                      "memcpy(v + i, u + i, sizeof *v); w[i] = u[i + 1];",
                                      "v[i] = (int)(8 * frexp(u[i], w + i));",
                                      "int k = 0; while (k < 2 && !(u[k] & 4)) ++k; v[i] = k;",
                                      "v[i] = *(volatile int *)u;",
                                      "for (long k = 0; k < n + 2; ++k) v[i] += get(u, k);"};

static void check_constructs(const char *const *bodies, int count, bool some_stay) {
  trial *trials = calloc((size_t)count, sizeof *trials);
  CHECK(trials);
  for (int k = 0; k < count; ++k) text_printf(&trials[k].body, "%s\n%s", pointers, bodies[k]);
  compile_trials(trials, count);
  for (trial *t = trials; t < trials + count; ++t) {
    if (t->movable) compare_forms(t);
    if (!t->moved || (t->stayed > 0) != some_stay)
      FAIL("%d accesses moved and %d stayed, in\n%s", t->moved, t->stayed, t->body.data);
    close_trial(t);
  }
  free(trials);
}

TEST(sites_move_through_calls_loops_jumps_and_every_kind_of_member) {
  check_constructs(moving, COUNT_OF(moving), false);
}

TEST(a_site_without_one_address_stays) { check_constructs(staying, COUNT_OF(staying), true); }
