/* A policy that replaces only the scratch memory. The stock sort finds it, with its state.
 *
 * Prints:
 *   sort 0 allocated
 *   sort 1 used the cache
 *   sort 2 used the cache
 */
#include "example.h"

enum { SLOTS = 16 };

/* For one thread at a time; a policy that threads share needs a lock. */
typedef struct cache {
  cx_scheduler *base;
  void *blocks[SLOTS];
  size_t sizes[SLOTS];
  int misses;
} cache;

static void *take(void *state, size_t bytes) {
  cache *c = state;
  for (int k = 0; k < SLOTS; ++k) {
    void *block = c->blocks[k];
    if (!block || c->sizes[k] != bytes) continue;
    c->blocks[k] = NULL;
    return block;
  }
  ++c->misses;
  return cx_alloc(c->base, bytes);
}

static void give_back(void *state, void *block, size_t bytes) {
  cache *c = state;
  for (int k = 0; k < SLOTS; ++k) {
    if (c->blocks[k]) continue;
    c->blocks[k] = block;
    c->sizes[k] = bytes;
    return;
  }
  cx_free(block);
}

static void empty(void *state) {
  const cache *c = state;
  for (int k = 0; k < SLOTS; ++k) cx_free(c->blocks[k]);
}

int main(void) {
  cx_error err;
  cache c = {.base = open_or_exit(NULL)};
  const cx_hooks hooks = {.size = sizeof hooks, .temp_alloc = take, .temp_free = give_back, .destroy = empty};
  cx_scheduler *cached = cx_scheduler_derive(c.base, &hooks, &c, &err);
  require(cached != NULL, err.message);

  int n = 10000;
  int *keys = alloc_or_exit(c.base, n * sizeof *keys);
  for (int round = 0; round < 3; ++round) {
    c.misses = 0;
    run_or_exit(cached, cx_pipe(CX_SEQUENCE(keys, n, n, -1), CX_SORT(keys, n)));
    printf("sort %d %s\n", round, c.misses > 0 ? "allocated" : "used the cache");
  }

  cx_free(keys);
  cx_scheduler_close(cached);
  cx_scheduler_close(c.base);
  return 0;
}
