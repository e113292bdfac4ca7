#include "run/reuse/sizes.h"

bool add_size(size_list *sizes, int64_t size) {
  if (size > MAX_FREE_SIZE) return false;
  for (const uint32_t *known = sizes->at; known < sizes->at + sizes->count; ++known)
    if (top_of_band(*known) == top_of_band((uint32_t)size)) return *known == size;
  if (sizes->count == MAX_FREE_SIZES) return false;
  sizes->at[sizes->count++] = (uint32_t)size;
  return true;
}

size_list ends_of_bands(const size_list *sizes, uint32_t (*end)(uint32_t size)) {
  size_list ends = {.count = sizes->count};
  for (uint32_t k = 0; k < sizes->count; ++k) ends.at[k] = end(sizes->at[k]);
  return ends;
}

digest digest_add_forms(digest d, const kernel_accesses *seen, const affine *values) {
  for (const kernel_access *access = seen->list; access < seen->list + seen->count; ++access) {
    if (seen->terms[access->offset].kind == TERM_CONSTANT) continue;
    const affine *form = &values[access->offset];
    const int64_t line[] = {form->kind, form->base, form->scale[DIMENSIONS - 1]};
    d = digest_add(d, line, sizeof line);
    if (form->spreads[0].last) d = digest_add(d, form->spreads, sizeof form->spreads);
  }
  return d;
}
