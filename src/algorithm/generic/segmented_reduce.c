/* The totals of segments, however uneven they are.
 *
 * Only the offsets say how many elements there are, so these are cut as the step runs into a fixed number of chunks,
 * and the chunks into groups. The chunks that lie within one segment are added up first, and then the groups. A segment
 * is then its loose elements and chunks at either end, and whole groups in between. Each element is read once. */
#include "algorithm/generic/segments.h"
#include "algorithm/generic/versions.h"

/* There are as many groups as a group has chunks. Large sums get fewer, to bound the scratch. Not yet tuned on a GPU.
 */
enum {
  CPU_GROUPS = 16,
  DEVICE_GROUPS = 256,
  DEVICE_GROUPS_OF_LARGE_SUMS = 64,
  MAX_SMALL_SUM_BYTES = 16,
  MIN_DEVICE_CHUNK = 128
};

CX_SHARED(
    /* Eight neighbouring floats fill a sector of a GPU's memory, and a short segment leaves few lanes idle. */
    enum {CX_SEGMENT_LANES_ = 8};

    enum {CX_ADDS_CHUNKS_, CX_ADDS_GROUPS_, CX_ADDS_SEGMENTS_};

    typedef struct {
      int64_t m, groups, min_chunk;
      int stage;
    } cx_summing_;

    /* Adds every `lanes`-th of terms[begin..end-1], which are the call's values or else sums. */
    static inline void cx_add_share_(const cx_how_ *how, cx_sum_ *sum, const void *terms, bool are_values,
                                     int64_t begin, int64_t end, int64_t lane, int64_t lanes) {
      const int64_t at_once = lanes == 1 ? end - begin : 1;
      for (int64_t i = begin + lane; i < end; i += lanes * at_once) {
        if (are_values) cx_add_(how, sum, terms, i, i + at_once);
        else cx_add_sums_(how, sum, terms, i, i + at_once);
      }
    }

    /* One lane's share of chunk, group or segment `k`. `totals` has those of the chunks, and then those of the groups.
     */
    static inline void cx_add_part_(const cx_how_ *how, cx_sum_ *sum, cx_summing_ by, const void *in,
                                    const void *offsets, const void *totals, int64_t k, int64_t lane, int64_t lanes) {
      const int64_t longest = (int64_t)1 << 61; /* more than any memory holds, so that nothing below overflows */
      const int64_t chunks = by.groups * by.groups;
      const int64_t first = cx_offset_within_(how, offsets, 0, 0, longest);
      const int64_t last = cx_offset_within_(how, offsets, by.m, first, longest);
      int64_t chunk = by.min_chunk;
      while (chunk * chunks < last - first) chunk *= 2;
      cx_start_(how, sum);
      if (by.stage == CX_ADDS_GROUPS_) {
        cx_add_share_(how, sum, totals, false, k * by.groups, (k + 1) * by.groups, lane, lanes);
        return;
      }
      if (by.stage == CX_ADDS_CHUNKS_) {
        const int64_t from = first + k * chunk;
        if (from + chunk <= last &&
            from + chunk <= cx_offset_(how, offsets, cx_segment_of_(how, offsets, 0, by.m, from) + 1))
          cx_add_share_(how, sum, in, true, from, from + chunk, lane, lanes);
        return;
      }
      const int64_t begin = cx_offset_within_(how, offsets, k, first, last);
      const int64_t end = cx_offset_within_(how, offsets, k + 1, begin, last);
      if (end - begin < chunk) {
        cx_add_share_(how, sum, in, true, begin, end, lane, lanes);
        return;
      }
      const int64_t chunk_begin = (begin - first + chunk - 1) / chunk;
      const int64_t chunk_end = (end - first) / chunk;
      const int64_t group_begin = (chunk_begin + by.groups - 1) / by.groups;
      const int64_t group_end = chunk_end / by.groups;
      cx_add_share_(how, sum, in, true, begin, first + chunk_begin * chunk, lane, lanes);
      cx_add_share_(how, sum, totals, false, chunk_begin, cx_least_(group_begin * by.groups, chunk_end), lane, lanes);
      if (group_begin <= group_end) {
        cx_add_share_(how, sum, totals, false, chunks + group_begin, chunks + group_end, lane, lanes);
        cx_add_share_(how, sum, totals, false, group_end * by.groups, chunk_end, lane, lanes);
      }
      cx_add_share_(how, sum, in, true, first + chunk_end * chunk, end, lane, lanes);
    })

#define SUMMING_PARAMS                                                                            \
  ((cx_how_, how), (cx_summing_, by), (void *, out), (const void *, in), (const void *, offsets), \
   (const void *, totals))

CX_FOR_KERNEL(add_in_order, (k), SUMMING_PARAMS, {
  cx_sum_ sum;
  cx_add_part_(&how, &sum, by, in, offsets, totals, k, 0, 1);
  cx_move_sum_(&how, out, k, &sum, 0);
})

/* The lanes take turns, so the operation must be commutative. */
CX_FOR_KERNEL(add_in_teams, (k), SUMMING_PARAMS, {
  cx_sum_ shares[CX_SEGMENT_LANES_];
  CX_EACH(lane, 0, CX_SEGMENT_LANES_) {
    cx_sum_ share;
    cx_add_part_(&how, &share, by, in, offsets, totals, k, lane, CX_SEGMENT_LANES_);
    cx_move_sum_(&how, shares, lane, &share, 0);
  }
  CX_EACH(only, 0, 1) {
    cx_sum_ sum;
    cx_start_(&how, &sum);
    cx_add_sums_(&how, &sum, shares, 0, CX_SEGMENT_LANES_);
    cx_move_sum_(&how, out, k, &sum, 0);
  }
})

static cx_sender *add_stage(composer *c, cx_summing_ by, int stage, void *out, int64_t count, const void *totals) {
  const cx_algorithm *a = c->a;
  by.stage = stage;
  if (c->for_device && !c->how.types->function.source)
    return compose_step(c, CX_FOR(add_in_teams, cx_lanes(cx_range1(count), CX_SEGMENT_LANES_), .how = c->how, .by = by,
                                  .out = out, .in = a->in.data, .offsets = a->other.data, .totals = totals));
  return compose_step(c, CX_FOR(add_in_order, cx_range1(count), .how = c->how, .by = by, .out = out, .in = a->in.data,
                                .offsets = a->other.data, .totals = totals));
}

cx_sender *compose_segmented_reduce(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->m == 0) return cx_pass();
  const size_t size = a->out.element_size;
  const int64_t groups = !c->for_device                ? CPU_GROUPS
                         : size <= MAX_SMALL_SUM_BYTES ? DEVICE_GROUPS
                                                       : DEVICE_GROUPS_OF_LARGE_SUMS;
  const int64_t chunks = groups * groups;
  const cx_summing_ by = {.m = a->m, .groups = groups, .min_chunk = c->for_device ? MIN_DEVICE_CHUNK : compose_tile(c)};
  void *totals = compose_scratch(c, chunks + groups, size);
  if (!totals) return cx_pass();
  return cx_pipe(add_stage(c, by, CX_ADDS_CHUNKS_, totals, chunks, NULL),
                 add_stage(c, by, CX_ADDS_GROUPS_, element_at(totals, chunks, size), groups, totals),
                 add_stage(c, by, CX_ADDS_SEGMENTS_, a->out.data, a->m, totals));
}
