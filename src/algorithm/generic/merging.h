/* Merging two sorted runs, for the kernels of the file that includes this. */
#ifndef CEXEC_ALGORITHM_GENERIC_MERGING_H
#define CEXEC_ALGORITHM_GENERIC_MERGING_H

#include "algorithm/tiles.h"

/* A GPU's thread merges little, so that there are enough threads. */
enum { FIRST_RUN = 8, DEVICE_MERGE_TILE = 8 };

static inline int64_t merge_tile(const composer *c) { return c->for_device ? DEVICE_MERGE_TILE : compose_tile(c); }

/* How many of the first `count` merged elements come from `a`. A team has a version with shorter indices. */
#define DEFINE_SHARE_OF(name, Run, Index)                                                                 \
  static inline Index name(const cx_how_ *how, Run a, Run b, Index count) {                               \
    Index low = count > b.end - b.begin ? count - (b.end - b.begin) : 0;                                  \
    for (Index high = count < a.end - a.begin ? count : a.end - a.begin; low < high;) {                   \
      const Index middle = (low + high) >> 1;                                                             \
      if (cx_before_(how, b.keys, b.begin + count - 1 - middle, a.keys, a.begin + middle)) high = middle; \
      else low = middle + 1;                                                                              \
    }                                                                                                     \
    return low;                                                                                           \
  }

/* clang-format off */
CX_SHARED(
    /* The elements begin..end-1 of some keys, and of their values if there are any. */
    typedef struct {
      void *keys, *values;
      int64_t begin, end;
    } cx_run_;

    static inline cx_run_ cx_make_run_(const void *keys, const void *values, int64_t begin, int64_t end) {
      const cx_run_ run = {(void *)keys, (void *)values, begin, end};
      return run;
    }

    static inline void cx_move_pair_(const cx_how_ *how, cx_run_ to, int64_t i, cx_run_ from, int64_t j) {
      cx_move_key_(how, to.keys, i, from.keys, j);
      if (cx_has_values_(how)) cx_move_value_(how, to.values, i, from.values, j);
    }

    DEFINE_SHARE_OF(cx_share_of_, cx_run_, int64_t)

    /* Fills `to` with the merged elements that come after the first `skipped`. */
    static inline void cx_merge_(const cx_how_ *how, cx_run_ to, cx_run_ a, cx_run_ b, int64_t skipped) {
      const int64_t share = cx_share_of_(how, a, b, skipped);
      int64_t i = a.begin + share;
      int64_t j = b.begin + skipped - share;
      for (int64_t at = to.begin; at < to.end; ++at) {
        const bool takes_b = j < b.end && (i == a.end || cx_before_(how, b.keys, j, a.keys, i));
        cx_move_key_(how, to.keys, at, takes_b ? b.keys : a.keys, takes_b ? j : i);
        if (cx_has_values_(how)) cx_move_value_(how, to.values, at, takes_b ? b.values : a.values, takes_b ? j : i);
        i += !takes_b;
        j += takes_b;
      }
    })
/* clang-format on */

#endif
