#include "segment/reason.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char unproved[] = "the kernels are not known to be independent";

const char *phrase(arena *memory, const char *format, ...) {
  if (!memory) return unproved;
  char text[400];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  const size_t bytes = strlen(text) + 1;
  char *kept = arena_alloc(memory, bytes);
  return kept ? memcpy(kept, text, bytes) : unproved;
}

const char *reason_for_doubt(arena *memory, const kernel_info *kernel, const char *doubt) {
  return phrase(memory, "%s %s", kernel->name, doubt);
}

static const char *reason_for_limit(arena *memory, const use *writer) {
  return phrase(memory, "%s `%s` of %s may change the limit of the range",
                writer->role == ROLE_RESULT ? "result" : "argument", writer->name, writer->kernel->name);
}

static const char *relate(arena *memory, const use *a, const char *relation, const use *b, const char *ending) {
  return phrase(memory, "argument `%s` of %s %s `%s` of %s%s", a->name, a->kernel->name, relation, b->name,
                b->kernel->name, ending);
}

static bool keeps_to_its_element(const use *u) {
  return u->is_own && u->low >= (intptr_t)u->base && u->high - (intptr_t)u->base <= u->scale[DIMENSIONS - 1];
}

const char *reason_for_conflict(arena *memory, const use *earlier, const use *later) {
  if (earlier->role == ROLE_LIMIT) return reason_for_limit(memory, later);
  if (later->role == ROLE_LIMIT) return reason_for_limit(memory, earlier);

  /* The message starts with the use that is to blame. */
  const bool blame_earlier =
      earlier->role == ROLE_ARGUMENT && later->bounds != BOUNDS_UNKNOWN &&
      (earlier->bounds == BOUNDS_UNKNOWN || keeps_to_its_element(later) || later->role == ROLE_RESULT);
  const use *blamed = blame_earlier ? earlier : later;
  const use *other = blame_earlier ? later : earlier;
  if (other->role == ROLE_RESULT) return relate(memory, blamed, "is the result", other, "");
  if (blamed->bounds == BOUNDS_UNKNOWN && blamed->base != other->base)
    return relate(memory, blamed, "is not from cx_alloc, so it may overlap argument", other, ", and one is written");
  if (keeps_to_its_element(blamed))
    return relate(memory, blamed, "overlaps argument", other, " at another offset or element size, and one is written");
  return relate(memory, blamed, "is used at other elements than the iteration's own, in the memory of argument", other,
                ", and one is written");
}
