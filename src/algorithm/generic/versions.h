/* The versions that work for all types on every scheduler. Their kernels are plain C, over elements.h. */
#ifndef CEXEC_ALGORITHM_GENERIC_VERSIONS_H
#define CEXEC_ALGORITHM_GENERIC_VERSIONS_H

#include "algorithm/composer.h"

version_fn compose_fill, compose_sequence, compose_permute, compose_reverse, compose_reduce, compose_extreme,
    compose_search, compose_histogram, compose_scan, compose_by_key, compose_select, compose_sort, compose_merge,
    compose_bounds, compose_differences, compose_unique_by_key, compose_segmented_reduce, compose_segmented_sort,
    compose_set;

/* For the segmented sort of teams. Unless `longest` is NULL, the steps read there a length that no segment exceeds, or
 * 0 if they need not sort at all. */
cx_sender *sort_segments_longer_than(composer *c, int64_t shortest, const int64_t *longest);

/* For differences in place: the step that saves the element before each tile, in `*edges`. Else it leaves that alone.
 */
cx_sender *compose_edges(composer *c, int64_t tile, void **edges);

#endif
