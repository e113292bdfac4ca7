/* Runs each generated kernel and its plain loop on the same data, for each way in which the arrays can coincide. */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARRAYS = 3, ARRAY_WORDS = MAX_WIDTH * ITERATIONS };

typedef struct outcome {
  uint64_t arrays[ARRAYS][ARRAY_WORDS];
  uint64_t sum;
} outcome;

/* The arrays that p, q and r point to. */
static const int sharings[][ARRAYS] = {{0, 1, 2}, {0, 0, 2}, {0, 1, 0}, {0, 1, 1}, {0, 0, 0}};

static bool has_avx2(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

static void run(trial_fn *fn, const loop_case *c, const int *sharing, trial t, outcome *out) {
  memset(out, 0, sizeof *out);
  for (int k = 0; k < ARRAYS; ++k) c->fill(out->arrays[k], k);
  t.p = out->arrays[sharing[0]];
  t.q = out->arrays[sharing[1]];
  t.r = out->arrays[sharing[2]];
  fn(&t, &out->sum);
}

static bool agree(const loop_case *c, trial_fn *kernel, version tried) {
  static outcome wanted;
  static outcome got;
  /* The disjoint version allows only the first sharing, and no second copy of a pointer. */
  if (tried == DISJOINT && strstr(c->body, "both.")) return true;
  for (size_t s = 0; s < (tried == DISJOINT ? 1 : sizeof sharings / sizeof *sharings); ++s) {
    for (trial t = {.version = tried}; t.j < c->width; ++t.j) {
      run(c->run, c, sharings[s], t, &wanted);
      run(kernel, c, sharings[s], t, &got);
      if (memcmp(&wanted, &got, sizeof got) == 0) continue;
      printf("%s differs in version %d, with j = %d and p, q, r in arrays %d, %d, %d:\n  %s\n", c->name, (int)tried,
             t.j, sharings[s][0], sharings[s][1], sharings[s][2], c->body);
      return false;
    }
  }
  return true;
}

int main(void) {
  int wrong = 0;
  for (int k = 0; k < case_count; ++k)
    wrong += !agree(loops[k], kernels[k], PLAIN) ||
             (has_avx2() && !(agree(loops[k], kernels[k], WIDE) && agree(loops[k], kernels[k], DISJOINT)));
  printf("%d of %d kernels differ from their loops\n", wrong, case_count);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
