#include "race.h"

#include <stdlib.h>

int race_rounds(void) {
  const char *wanted = getenv("CEXEC_STRESS_ROUNDS");
  if (wanted) return (int)strtol(wanted, NULL, 10);
  return test_is_on(ON_GPU) ? 20 : 100;
}

typedef struct track {
  void (*body)(void *user, int racer);
  void *user;
  atomic_int ready;
} track;

static void pause_briefly(void) {
  static atomic_uint calls;
  const unsigned hash = atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed) * 2654435761U;
  for (volatile unsigned spins = (hash >> 8) % (2U << (hash >> 28)); spins > 0;) spins = spins - 1;
}

static void run_racer(track *t, int racer) {
  pause_briefly();
  t->body(t->user, racer);
}

static void *join_race(void *user) {
  track *t = user;
  const int racer = ++t->ready;
  for (int spins = 0; spins < 20000 && t->ready < RACERS; ++spins) {
  }
  run_racer(t, racer);
  return NULL;
}

void race(void (*body)(void *user, int racer), void *user) {
  track t = {body, user, 0};
  pthread_t threads[RACERS - 1];
  for (int k = 0; k < RACERS - 1; ++k) threads[k] = start_thread(join_race, &t);
  await_count(&t.ready, RACERS - 1);
  ++t.ready;
  run_racer(&t, 0);
  for (int k = 0; k < RACERS - 1; ++k) join_thread(threads[k]);
}
