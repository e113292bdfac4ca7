/* A radix sort. One parallel pass deals the keys into buckets by their highest digit that varies. Each bucket is then
 * sorted by one thread, in its cache. */
#include "algorithm/cpu/radix.h"
#include "algorithm/own_versions.h"
#include "algorithm/tiles.h"
#include "base/heap.h"

/* From the sort rows of bench/cpu. */
enum {
  MOST_DIGIT_BITS = 11, /* the places of one digit fill half of the first cache */
  DIGITS = 1 << MOST_DIGIT_BITS,
  SPLIT_BITS = 8,         /* of a digit that splits a bucket; its counts stay on the stack while the parts are sorted */
  MOST_BUCKET_BITS = 10,  /* more streams of writes than this miss the TLB */
  KEYS_PER_BUCKET = 4096, /* roughly, until there are that many buckets */
  MOST_INSERTED = 24,
  CACHED_BYTES = 256 << 10,
  LEAST_CHUNK = 16384,
  MOST_CHUNKS = 64
};

/* ---- One thread ---- */

static int bit_width(uint64_t x) { return x == 0 ? 0 : 64 - __builtin_clzll(x); }

/* A digit with many more values than there are keys would cost more to count than the keys. */
static int digit_bits(int most, int64_t n) {
  int bits = 1;
  while (bits < most && n >> bits > 0) ++bits;
  return bits;
}

static pairs pairs_at(const radix *r, pairs p, int64_t i) {
  return (pairs){element_at(p.keys, i, r->key_size), p.values ? element_at(p.values, i, r->value_size) : NULL};
}

static void copy_pairs(const radix *r, pairs to, pairs from, int64_t n) {
  memcpy(to.keys, from.keys, (size_t)n * r->key_size);
  if (to.values && from.values) memcpy(to.values, from.values, (size_t)n * r->value_size);
}

static bool fits_cache(const radix *r, int64_t n) { return (size_t)n * (r->key_size + r->value_size) <= CACHED_BYTES; }

/* Turns counts into first places. Returns false if all the keys have the same digit. */
static bool place_digits(int64_t *counts, int bits, int64_t n) {
  bool varies = true;
  for (int64_t d = 0, at = 0; d < 1 << bits; ++d) {
    const int64_t count = counts[d];
    varies &= count != n;
    counts[d] = at;
    at += count;
  }
  return varies;
}

/* The pairs are in `sides[0]`, and the other side is spare. Sorting leaves them in `sides[goal]`. */
typedef struct bucket {
  pairs sides[2];
  int goal;
  int64_t n;
  int bits; /* the ranks agree in all above these */
} bucket;

/* Lowest digit first, counting two digits at a time. Not inlined, so that recursion does not pile up its counts. */
__attribute__((noinline)) static void sort_upwards(const radix *r, const bucket *b, int passes) {
  int64_t places[2][DIGITS];
  const int bits = passes > 0 ? (b->bits + passes - 1) / passes : 0;
  int side = 0;
  for (int pass = 0; pass < passes; ++pass) {
    const digit d = {pass * bits, bits};
    if (pass % 2 == 0) {
      memset(places[0], 0, sizeof(int64_t) << bits);
      memset(places[1], 0, sizeof(int64_t) << bits);
      r->loops->count(r, b->sides[side].keys, b->n, d, places[0], pass + 1 < passes ? places[1] : NULL);
    }
    if (!place_digits(places[pass % 2], bits, b->n)) continue;
    r->loops->scatter(r, b->sides[!side], b->sides[side], b->n, d, places[pass % 2], !fits_cache(r, b->n));
    side = !side;
  }
  if (side != b->goal) copy_pairs(r, b->sides[b->goal], b->sides[side], b->n);
}

static void sort_bucket(const radix *r, bucket b);

static void split_bucket(const radix *r, bucket b) {
  int64_t places[1 << SPLIT_BITS] = {0};
  const int bits = digit_bits(b.bits < SPLIT_BITS ? b.bits : SPLIT_BITS, b.n / 2);
  const digit d = {b.bits -= bits, bits};
  r->loops->count(r, b.sides[0].keys, b.n, d, places, NULL);
  if (!place_digits(places, bits, b.n)) {
    sort_bucket(r, b);
    return;
  }
  r->loops->scatter(r, b.sides[1], b.sides[0], b.n, d, places, !fits_cache(r, b.n));
  for (int64_t k = 0, begin = 0; k < 1 << bits; begin = places[k++])
    sort_bucket(
        r,
        (bucket){{pairs_at(r, b.sides[1], begin), pairs_at(r, b.sides[0], begin)}, !b.goal, places[k] - begin, b.bits});
}

static void sort_bucket(const radix *r, bucket b) {
  if (b.n == 0) return;
  if (b.n <= MOST_INSERTED) {
    r->loops->insert(r, b.sides[1], b.sides[0], b.n);
    if (b.goal == 0) copy_pairs(r, b.sides[0], b.sides[1], b.n);
    return;
  }
  const int widest = digit_bits(MOST_DIGIT_BITS, b.n);
  const int passes = (b.bits + widest - 1) / widest;
  if (passes <= 1 || (passes <= 4 && fits_cache(r, b.n))) sort_upwards(r, &b, passes);
  else split_bucket(r, b);
}

/* ---- All threads ---- */

typedef struct sorting {
  radix radix;
  pairs data, spare;
  cx_tiles_ chunks;
  int64_t chunk_count;
  int bucket_bits;
  rank_range *ranges; /* of each chunk */
  int64_t *places;    /* for each chunk and bucket: a count, then where it writes, and so at last where it ended */
} sorting;

/* Sets the least rank, and returns the digit that chooses a bucket. */
static digit top_digit(sorting *s) {
  rank_range all = s->ranges[0];
  for (const rank_range *range = s->ranges + 1; range < s->ranges + s->chunk_count; ++range) {
    include_rank(&all, range->least);
    include_rank(&all, range->greatest);
  }
  s->radix.least = all.least;
  const int bits = bit_width(all.greatest - all.least);
  return (digit){bits > s->bucket_bits ? bits - s->bucket_bits : 0, s->bucket_bits};
}

static pairs chunk_at(const sorting *s, int64_t k) { return pairs_at(&s->radix, s->data, k * s->chunks.size); }
static int64_t chunk_length(const sorting *s, int64_t k) { return cx_tile_end_(s->chunks, k) - k * s->chunks.size; }
static int64_t *places_of(const sorting *s, int64_t k) { return s->places + (k << s->bucket_bits); }

static void measure_chunk(sorting *s, int64_t k) {
  s->ranges[k] = s->radix.loops->measure(&s->radix, chunk_at(s, k).keys, chunk_length(s, k));
}

static void count_chunk(sorting *s, int64_t k) {
  const digit top = top_digit(s);
  memset(places_of(s, k), 0, sizeof(int64_t) << top.bits);
  s->radix.loops->count(&s->radix, chunk_at(s, k).keys, chunk_length(s, k), top, places_of(s, k), NULL);
}

static void place_chunks(sorting *s, CX_UNUSED_ int64_t only) {
  for (int64_t b = 0, at = 0; b < 1 << s->bucket_bits; ++b) {
    for (int64_t k = 0; k < s->chunk_count; ++k) {
      const int64_t count = places_of(s, k)[b];
      places_of(s, k)[b] = at;
      at += count;
    }
  }
}

static void deal_chunk(sorting *s, int64_t k) {
  const digit top = top_digit(s);
  s->radix.loops->scatter(&s->radix, s->spare, chunk_at(s, k), chunk_length(s, k), top, places_of(s, k), true);
}

static void finish_bucket(sorting *s, int64_t b) {
  const digit top = top_digit(s);
  const radix *r = &s->radix;
  const int64_t *ends = places_of(s, s->chunk_count - 1);
  const int64_t begin = b > 0 ? ends[b - 1] : 0;
  /* Scattered writes would fetch these lines one by one. */
  for (int64_t i = begin; fits_cache(r, ends[b] - begin) && i < ends[b]; i += CACHE_LINE / (int64_t)r->key_size)
    __builtin_prefetch(element_at(s->data.keys, i, r->key_size), 1);
  sort_bucket(r, (bucket){{pairs_at(r, s->spare, begin), pairs_at(r, s->data, begin)}, 1, ends[b] - begin, top.shift});
}

static void sort_alone(sorting *s, CX_UNUSED_ int64_t only) {
  const rank_range all = s->radix.loops->measure(&s->radix, s->data.keys, s->chunks.n);
  s->radix.least = all.least;
  sort_bucket(&s->radix, (bucket){{s->data, s->spare}, 0, s->chunks.n, bit_width(all.greatest - all.least)});
}

/* It gets a copy of the sorting, which it may change. */
typedef void stage_fn(sorting *s, int64_t k);

enum { ALONE, MEASURE, COUNT, PLACE, DEAL, FINISH };
static stage_fn *const stages[] = {sort_alone, measure_chunk, count_chunk, place_chunks, deal_chunk, finish_bucket};

CX_FOR_KERNEL(radix_stage, (k), ((sorting, s), (int, stage)), { stages[stage](&s, k); })

#define STAGE(c, s, function, count) \
  compose_step(c, CX_FOR(radix_stage, cx_range1(count), .s = (s), .stage = (function)))

cx_sender *cpu_sort(composer *c) {
  const cx_algorithm *a = c->a;
  if (c->how.types->function.source || a->keys.element_size > sizeof(uint64_t) || a->n < 2) return NULL;
  sorting s = {.radix = radix_for(c->how.types),
               .data = {a->keys.data, a->values.data},
               .chunks = {a->n, tile_count(a->n, cx_least_(MOST_CHUNKS, tile_count(a->n, LEAST_CHUNK)))}};
  s.spare.keys = compose_room_for(c, a->keys);
  s.spare.values = compose_room_for(c, a->values);
  s.chunk_count = tile_count(a->n, s.chunks.size);
  if (s.chunk_count <= 2) return STAGE(c, s, ALONE, 1);
  s.bucket_bits = digit_bits(MOST_BUCKET_BITS, a->n / KEYS_PER_BUCKET);
  s.ranges = compose_scratch(c, s.chunk_count, sizeof *s.ranges);
  s.places = compose_scratch(c, s.chunk_count << s.bucket_bits, sizeof *s.places);
  return cx_pipe(STAGE(c, s, MEASURE, s.chunk_count), STAGE(c, s, COUNT, s.chunk_count), STAGE(c, s, PLACE, 1),
                 STAGE(c, s, DEAL, s.chunk_count), STAGE(c, s, FINISH, 1 << s.bucket_bits));
}
