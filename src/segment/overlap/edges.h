/* Which steps must wait for which: those that touch the same byte, where one of them writes it. */
#ifndef CEXEC_SEGMENT_OVERLAP_EDGES_H
#define CEXEC_SEGMENT_OVERLAP_EDGES_H

#include "segment/overlap/patches.h"

/* Adds a cx_edge to `edges` for each, in the order of their ends, and leaves out many that the others imply. It takes a
 * bounded time for each use in the log, apart from sorting. False if there is no memory. */
bool find_edges(const patch_log *log, uint32_t step_count, text_buffer *edges);

#endif
