/* A scan in one pass over memory. A thread adds up a tile, which brings it into its cache, takes the running total
 * from the tile before, hands it on, and then scans. Tiles are taken in order, so the one awaited is under way. */
#include "algorithm/own_versions.h"
#include "algorithm/tiles.h"
#include "base/system.h"

#include <sched.h>
#include <stdatomic.h>

/* A tile takes a few microseconds, so a longer wait means that its thread has lost its CPU. */
enum { SPINS_BEFORE_YIELD = 256 };

typedef struct chain {
  _Atomic int64_t taken;
  _Atomic int64_t added; /* the tiles in `total`; the next one alone may touch it, and releases it by this count */
  cx_sum_ total;
} chain;

static void scan_next_tile(const cx_how_ *how, cx_tiles_ tiles, chain *links, void *out, const void *in,
                           bool exclusive) {
  const int64_t t = atomic_fetch_add_explicit(&links->taken, 1, memory_order_relaxed);
  cx_sum_ part;
  cx_sum_ before;
  cx_start_(how, &part);
  cx_add_(how, &part, in, t * tiles.size, cx_tile_end_(tiles, t));
  for (unsigned spins = 0; atomic_load_explicit(&links->added, memory_order_acquire) != t; ++spins) {
    if (spins < SPINS_BEFORE_YIELD) cpu_relax();
    else sched_yield();
  }
  how->types->function.scan(&links->total, &before, &part, 1, true);
  atomic_store_explicit(&links->added, t + 1, memory_order_release);
  cx_scan_(how, &before, out, in, t * tiles.size, cx_tile_end_(tiles, t), exclusive);
}

CX_FOR_KERNEL(open_chain, (i), ((cx_how_, how), (chain *, links)), {
  atomic_init(&links->taken, 0);
  atomic_init(&links->added, 0);
  cx_start_(&how, &links->total);
})

CX_FOR_KERNEL(scan_chained, (turn),
              ((cx_how_, how), (cx_tiles_, tiles), (chain *, links), (void *, out), (const void *, in),
               (bool, exclusive)),
              { scan_next_tile(&how, tiles, links, out, in, exclusive); })

cx_sender *cpu_scan(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_tiles_ tiles = {a->n, compose_tile(c)};
  if (a->n <= tiles.size) return NULL;
  chain *links = compose_scratch(c, 1, sizeof *links);
  return cx_pipe(compose_step(c, CX_FOR(open_chain, cx_range1(1), .how = c->how, .links = links)),
                 compose_step(c, CX_FOR(scan_chained, each_tile(tiles), .how = c->how, .tiles = tiles, .links = links,
                                        .out = a->out.data, .in = a->in.data,
                                        .exclusive = a->kind == CX_ALGORITHM_EXCLUSIVE_SCAN)));
}
