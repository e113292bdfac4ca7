#include "base/version.h"

#include "base/error.h"

#include <cexec/detail/descriptor.h>

#include <string.h>

const char cx_needs_libcexec_0_2_or_later_ = 0;

void copy_common_members(void *copy, size_t copy_size, const void *given, size_t given_size) {
  const size_t common = given_size < copy_size ? given_size : copy_size;
  memcpy(copy, given, common);
  memset((char *)copy + common, 0, copy_size - common);
}

bool sets_later_members(const void *given, size_t given_size, size_t known_size) {
  for (size_t k = known_size; k < given_size; ++k)
    if (((const char *)given)[k] != 0) return true;
  return false;
}

cx_status error_needs_newer_library(cx_error *err, const char *what) {
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "cexec " CEXEC_VERSION " does not know %s; the program needs a newer library", what);
}

cx_status check_features(uint64_t features, cx_error *err) {
  return features & ~CX_KNOWN_FEATURES_ ? error_needs_newer_library(err, "a feature that it uses") : CX_OK;
}
