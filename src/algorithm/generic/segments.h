/* What the algorithms over segments share. */
#ifndef CEXEC_ALGORITHM_GENERIC_SEGMENTS_H
#define CEXEC_ALGORITHM_GENERIC_SEGMENTS_H

#include "algorithm/tiles.h"

CX_SHARED(
    /* Where segment `s` starts, within low..high. Refusing bad offsets would cost a host wait, so they are only kept
     * from leading out of the arrays. */
    static inline int64_t cx_offset_within_(const cx_how_ *how, const void *offsets, int64_t s, int64_t low,
                                            int64_t high) {
      const int64_t offset = cx_offset_(how, offsets, s);
      return offset < low ? low : cx_least_(offset, high);
    }

    /* The segment that holds element `i`, which lies between offsets[first] and offsets[m]. */
    static inline int64_t cx_segment_of_(const cx_how_ *how, const void *offsets, int64_t first, int64_t m, int64_t i) {
      for (int64_t last = m - 1; first < last;) {
        const int64_t middle = first + (last - first) / 2;
        if (cx_offset_(how, offsets, middle + 1) <= i) first = middle + 1;
        else last = middle;
      }
      return first;
    })

#endif
