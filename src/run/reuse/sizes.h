/* The sizes of a pipeline that may change from run to run: the extents of its one-dimensional ranges.
 *
 * Sizes fall into bands, four to each power of two, and a plan for free sizes serves one band of each. It is made for
 * the greatest sizes. Each access must have one affine form throughout, so that a smaller range touches a part of the
 * same bytes, and every proof still holds. */
#ifndef CEXEC_RUN_REUSE_SIZES_H
#define CEXEC_RUN_REUSE_SIZES_H

#include "jit/digest.h"
#include "lang/access.h"

/* Smaller ranges keep their exact extents, and larger ones take far longer than their planning. */
enum { GREATEST_EXACT_SIZE = 32, MAX_FREE_SIZE = 1 << 24, MAX_FREE_SIZES = 8 };

/* No two are in one band, so they are unequal in every run of a plan. */
typedef struct size_list {
  uint32_t count;
  uint32_t at[MAX_FREE_SIZES];
} size_list;

static inline uint32_t width_of_band(uint32_t size) { return UINT32_C(1) << (29 - __builtin_clz(size - 1)); }
static inline uint32_t top_of_band(uint32_t size) { return ((size - 1) | (width_of_band(size) - 1)) + 1; }
static inline uint32_t bottom_of_band(uint32_t size) { return top_of_band(size) - width_of_band(size) + 1; }

/* Its place, or `count`. */
static inline uint32_t find_size(const size_list *sizes, uint32_t size) {
  uint32_t k = 0;
  while (k < sizes->count && sizes->at[k] != size) ++k;
  return k;
}

/* For a size above GREATEST_EXACT_SIZE, which may be in the list already. False if it cannot be free. */
bool add_size(size_list *sizes, int64_t size);

/* `end` is top_of_band or bottom_of_band. */
size_list ends_of_bands(const size_list *sizes, uint32_t (*end)(uint32_t size));

/* Adds the forms of a kernel's accesses, whose terms have these values. Its range has at most one dimension. */
digest digest_add_forms(digest d, const kernel_accesses *seen, const affine *values);

#endif
