/* Reading structs from a program that was compiled against an earlier or a later version of the headers. */
#ifndef CEXEC_BASE_VERSION_H
#define CEXEC_BASE_VERSION_H

#include <cexec/status.h>

/* The size of a struct in the version whose last member was `member`. */
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(__typeof__(((type *)0)->member)))

/* Copies the members that both versions have, and zeroes the rest of `copy`. */
void copy_common_members(void *copy, size_t copy_size, const void *given, size_t given_size);

/* Whether `given` sets anything past the `known_size` bytes that this version has. Only for structs without padding. */
bool sets_later_members(const void *given, size_t given_size, size_t known_size);

/* Returns CX_ERR_UNAVAILABLE, and says that the program needs a newer library. `what` is "this kind of kernel". */
cx_status error_needs_newer_library(cx_error *err, const char *what);

/* The same, unless this version knows each bit of a descriptor's `features`. */
cx_status check_features(uint64_t features, cx_error *err);

#endif
