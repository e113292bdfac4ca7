/* The proof that lets a launch run its kernel's `run_disjoint`, whose pointer parameters are all `restrict`. */
#ifndef CEXEC_SEGMENT_DISJOINT_H
#define CEXEC_SEGMENT_DISJOINT_H

#include "segment/segment.h"

/* Whether each byte that the launch may write is reached through only one of the pointers among its arguments, and in
 * no other way. False if that is not known. */
bool pointers_are_disjoint(const segment *seg, const kernel_node *launch);

#endif
