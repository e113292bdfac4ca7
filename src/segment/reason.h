/* Why a barrier stays, in words. With `memory` NULL or exhausted, the words are vaguer, but never NULL. */
#ifndef CEXEC_SEGMENT_REASON_H
#define CEXEC_SEGMENT_REASON_H

#include "base/arena.h"
#include "segment/footprint.h"

const char *phrase(arena *memory, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *reason_for_doubt(arena *memory, const kernel_info *kernel, const char *doubt);
const char *reason_for_conflict(arena *memory, const use *earlier, const use *later);

#endif
