#include "sender/placeholder.h"

#include "base/value.h"

/* From the top: a mark (8 bits), the kind (2), the class (3), k (16), the size (16), and 19 bits that are clear in a
 * pointer that has not been moved. */
enum { KIND_AT = 54, CLASS_AT = 51, K_AT = 35, SIZE_AT = 19, FIELD = 0xffff };

_Static_assert(sizeof(void *) == sizeof(uint64_t), "cexec needs 64-bit pointers");
_Static_assert((uint64_t)CX_NOT_A_COUNT_ >> PLACEHOLDER_MARK_AT == PLACEHOLDER_MARK, "is_not_a_count must find it");

static void *encode(placeholder_kind kind, size_t k, cx_type_ type) {
  if (k > FIELD || type_size(type) > MOST_VALUE_BYTES) {
    kind = PLACEHOLDER_TOO_LARGE;
    k = type = 0;
  }
  const uint64_t bits = (uint64_t)PLACEHOLDER_MARK << PLACEHOLDER_MARK_AT | (uint64_t)kind << KIND_AT |
                        (type & 7) << CLASS_AT | (uint64_t)k << K_AT | (uint64_t)type_size(type) << SIZE_AT;
  void *pointer = NULL;
  memcpy(&pointer, &bits, sizeof pointer);
  return pointer;
}

void *cx_in_(size_t k, cx_type_ type) { return encode(PLACEHOLDER_IN, k, type); }
void *cx_out_(cx_type_ type) { return encode(PLACEHOLDER_OUT, 0, type); }

placeholder placeholder_read(const void *pointer) {
  const uint64_t bits = (uintptr_t)pointer;
  if (!is_placeholder(pointer)) return (placeholder){PLACEHOLDER_NONE, 0, 0};
  if (bits % ((uint64_t)1 << SIZE_AT) != 0) return (placeholder){PLACEHOLDER_MOVED, 0, 0};
  return (placeholder){(placeholder_kind)(bits >> KIND_AT & 3), bits >> K_AT & FIELD,
                       CX_MAKE_TYPE_(bits >> SIZE_AT & FIELD, bits >> CLASS_AT & 7)};
}
