/* A merge sort of all segments at once. The tiles cut the array evenly, whatever the segments' lengths, while the runs
 * are counted from the start of each segment. A segment takes part only in the passes that its length needs, and starts
 * in whichever of the two arrays makes it end in the keys. */
#include "algorithm/generic/merging.h"
#include "algorithm/generic/segments.h"
#include "algorithm/generic/versions.h"

CX_SHARED(
    /* The passes that turn runs of `width` into one of `length`. */
    static inline int cx_passes_left_(int64_t length, int64_t width) {
      return length <= width ? 0 : __builtin_clzll((uint64_t)width) - __builtin_clzll((uint64_t)(length - 1)) + 1;
    }

    /* The segment that holds element `i`, which is `s` or a later one. */
    static inline int64_t cx_segment_from_(const cx_how_ *how, const void *offsets, int64_t s, int64_t m, int64_t i) {
      if (i < cx_offset_(how, offsets, s + 1)) return s;
      return i < cx_offset_(how, offsets, s + 2) ? s + 1 : cx_segment_of_(how, offsets, s + 2, m, i);
    }

    /* The elements of a tile that lie in some segment. */
    static inline cx_run_ cx_segmented_part_(const cx_how_ *how, const void *offsets, int64_t m, cx_tiles_ tiles,
                                             int64_t t) {
      const int64_t first = cx_offset_(how, offsets, 0);
      return cx_make_run_(NULL, NULL, first > t * tiles.size ? first : t * tiles.size,
                          cx_least_(cx_tile_end_(tiles, t), cx_offset_(how, offsets, m)));
    }

    /* Segments of at most `shortest` elements are left as they are. Iteration t takes every `stride`-th tile from t. */
    typedef struct { int64_t m, shortest, stride; } cx_segments_;

    /* Sorts the runs that start in the tile. Notes its first segment, and returns the most passes that any of its
     * segments needs. */
    static inline int cx_sort_first_runs_(const cx_how_ *how, cx_tiles_ tiles, int64_t t, void *keys, void *spare,
                                          const void *offsets, cx_segments_ all, int64_t width, int64_t *firsts) {
      const cx_run_ part = cx_segmented_part_(how, offsets, all.m, tiles, t);
      int64_t s = part.begin < part.end ? cx_segment_of_(how, offsets, 0, all.m, part.begin) : 0;
      int most = 0;
      firsts[t] = s;
      for (int64_t at = part.begin, next; at < part.end; at = next) {
        s = cx_segment_from_(how, offsets, s, all.m, at);
        const int64_t begin = cx_offset_within_(how, offsets, s, 0, tiles.n);
        const int64_t end = cx_offset_within_(how, offsets, s + 1, 0, tiles.n);
        const int left = cx_passes_left_(end - begin, width);
        const int64_t run = begin + ((at - begin) & -width);
        next = cx_least_(run + width, end);
        if (end - begin <= all.shortest) continue;
        most = left > most ? left : most;
        if (run < at) continue;
        for (int64_t i = run + 1; i < next; ++i)
          for (int64_t j = i; j > run && cx_before_(how, keys, j, keys, j - 1); --j)
            cx_swap_keys_(how, keys, j, keys, j - 1);
        for (int64_t i = run; left % 2 == 1 && i < next; ++i) cx_move_key_(how, spare, i, keys, i);
      }
      return most;
    }

    /* `s` is the tile's first segment. */
    static inline void cx_merge_in_segments_(const cx_how_ *how, cx_tiles_ tiles, int64_t t, void *keys, void *spare,
                                             const void *offsets, cx_segments_ all, int64_t width, int64_t s) {
      const cx_run_ part = cx_segmented_part_(how, offsets, all.m, tiles, t);
      for (int64_t at = part.begin, next; at < part.end; at = next) {
        s = cx_segment_from_(how, offsets, s, all.m, at);
        const int64_t begin = cx_offset_within_(how, offsets, s, 0, tiles.n);
        const int64_t end = cx_offset_within_(how, offsets, s + 1, 0, tiles.n);
        const int left = cx_passes_left_(end - begin, width);
        const int64_t pair = begin + ((at - begin) & -(2 * width));
        const int64_t middle = cx_least_(pair + width, end);
        const int64_t pair_end = cx_least_(middle + width, end);
        const void *from = left % 2 == 1 ? spare : keys;
        const void *to = left % 2 == 1 ? keys : spare;
        next = cx_least_(pair_end, part.end);
        /* There are no values; the keys stand in for them, unread. */
        if (left > 0 && end - begin > all.shortest)
          cx_merge_(how, cx_make_run_(to, to, at, next), cx_make_run_(from, from, pair, middle),
                    cx_make_run_(from, from, middle, pair_end), at - pair);
      }
    })

#define SEGMENT_PARAMS                                                                                               \
  (cx_how_, how), (cx_tiles_, tiles), (void *, keys), (void *, spare), (const void *, offsets), (cx_segments_, all), \
      (const int64_t *, longest), (int64_t, width)

SIZABLE_FOR_KERNEL(sort_first_runs, (first), (SEGMENT_PARAMS, (int64_t *, firsts), (unsigned char *, passes)),
                   (tiles.n = *live), {
                     if (longest && *longest == 0) return;
                     for (int64_t t = first; t * tiles.size < tiles.n; t += all.stride)
                       passes[t] =
                           (unsigned char)cx_sort_first_runs_(&how, tiles, t, keys, spare, offsets, all, width, firsts);
                   })

SIZABLE_FOR_KERNEL(merge_in_segments, (first),
                   (SEGMENT_PARAMS, (const int64_t *, firsts), (const unsigned char *, passes), (int, pass)),
                   (tiles.n = *live), {
                     if (longest && *longest <= width) return;
                     for (int64_t t = first; t * tiles.size < tiles.n; t += all.stride)
                       if (passes[t] > pass)
                         cx_merge_in_segments_(&how, tiles, t, keys, spare, offsets, all, width, firsts[t]);
                   })

/* Where most passes will find nothing to do, each is only as many iterations as a GPU runs at once. */
enum { MAX_DOUBTFUL_ITERATIONS = 1 << 18 };

cx_sender *sort_segments_longer_than(composer *c, int64_t shortest, const int64_t *longest) {
  const cx_algorithm *a = c->a;
  const cx_tiles_ tiles = {a->n, merge_tile(c)};
  const int64_t count = tile_count(a->n, tiles.size);
  const cx_segments_ all = {a->m, shortest, longest ? cx_least_(count, MAX_DOUBTFUL_ITERATIONS) : count};
  const cx_range range = longest ? cx_range1(all.stride) : each_live_tile(c, tiles);
  void *spare = compose_room_for(c, a->keys);
  int64_t *firsts = compose_scratch(c, count, sizeof *firsts);
  unsigned char *passes = compose_scratch(c, count, sizeof *passes);
  cx_sender *steps =
      compose_step(c, SIZABLE_FOR(c->live, sort_first_runs, range, .how = c->how, .tiles = tiles, .keys = a->keys.data,
                                  .spare = spare, .offsets = a->other.data, .all = all, .longest = longest,
                                  .width = FIRST_RUN, .firsts = firsts, .passes = passes));
  for (int pass = 0; pass < cx_passes_left_(a->n, FIRST_RUN); ++pass)
    steps =
        cx_pipe(steps, compose_step(c, SIZABLE_FOR(c->live, merge_in_segments, range, .how = c->how, .tiles = tiles,
                                                   .keys = a->keys.data, .spare = spare, .offsets = a->other.data,
                                                   .all = all, .longest = longest, .width = (int64_t)FIRST_RUN << pass,
                                                   .firsts = firsts, .passes = passes, .pass = pass)));
  return steps;
}

cx_sender *compose_segmented_sort(composer *c) {
  return c->a->m == 0 || c->a->n <= 1 ? cx_pass() : sort_segments_longer_than(c, 0, NULL);
}
