#include "segment/variables.h"

#include <string.h>

bool variables_overlap(const kernel_code *code, const void *begin, size_t bytes) {
  for (const copied_variable *v = code->variables; v < code->variables + code->variable_count; ++v)
    if ((uintptr_t)v->address < (uintptr_t)begin + bytes && (uintptr_t)begin < (uintptr_t)v->address + v->size)
      return true;
  return false;
}

bool variables_refresh(const kernel_code *code, char *copy) {
  bool changed = false;
  for (const copied_variable *v = code->variables; v < code->variables + code->variable_count; ++v) {
    if (memcmp(copy + v->offset, v->address, v->size) == 0) continue;
    memcpy(copy + v->offset, v->address, v->size);
    changed = true;
  }
  return changed;
}
