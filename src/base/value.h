/* The lists of values that flow between steps. */
#ifndef CEXEC_BASE_VALUE_H
#define CEXEC_BASE_VALUE_H

#include "base/arena.h"
#include "base/kernel.h"

#include <cexec/status.h>

#include <string.h>

enum { MOST_VALUE_BYTES = 32 << 10, MOST_VALUES = 1 << 20, INLINE_VALUE_BYTES = 16, TYPE_NAME_BYTES = 64 };

#define BOOL_TYPE CX_MAKE_TYPE_(sizeof(bool), CX_CLASS_BOOL_)
#define ROUND_TYPE CX_MAKE_TYPE_(sizeof(int64_t), CX_CLASS_SIGNED_)

typedef enum value_place {
  VALUE_INLINE,
  VALUE_OUTSIDE,  /* `data` belongs to the buffer that holds the value */
  VALUE_ON_DEVICE /* in a slot of `source`; `data` is its copy on the host, once that segment has finished */
} value_place;

typedef struct value {
  uint32_t type; /* a cx_type_ */
  value_place place;
  union {
    unsigned char bytes[INLINE_VALUE_BYTES];
    struct {
      const void *data;
      const struct planned_segment *source;
    };
  };
} value;

typedef struct value_list {
  const value *items;
  size_t count;
} value_list;

/* Keeps its memory when it is cleared, so that a restart allocates nothing. It cannot be moved. */
typedef struct value_buffer {
  value *items;
  uint32_t count, capacity;
  arena large;
  value first[2];
} value_buffer;

static inline const void *value_data(const value *v) { return v->place == VALUE_INLINE ? v->bytes : v->data; }

/* The usual sizes become single moves. */
static inline void copy_value_bytes(void *to, const void *from, size_t size) {
  if (size == sizeof(uint64_t)) memcpy(to, from, sizeof(uint64_t));
  else if (size == sizeof(uint32_t)) memcpy(to, from, sizeof(uint32_t));
  else memcpy(to, from, size);
}

static inline void buffer_init(value_buffer *b) {
  b->items = b->first;
  b->count = 0;
  b->capacity = sizeof b->first / sizeof *b->first;
  b->large = (arena){0};
}

static inline void buffer_clear(value_buffer *b) {
  b->count = 0;
  if (b->large.chunks) arena_reset(&b->large);
}

void buffer_release(value_buffer *b);

static inline void buffer_free(value_buffer *b) {
  if (b->items != b->first || b->large.chunks) buffer_release(b);
}

static inline value_list buffer_list(const value_buffer *b) { return (value_list){b->items, b->count}; }

/* These return CX_OK, CX_ERR_NO_MEMORY or CX_ERR_LIMIT. */
cx_status buffer_put_any(value_buffer *b, cx_type_ type, const void *data);
cx_status buffer_append_any(value_buffer *b, value_list values);

static inline cx_status buffer_put(value_buffer *b, cx_type_ type, const void *data) {
  if (b->count == b->capacity || type_size(type) > INLINE_VALUE_BYTES) return buffer_put_any(b, type, data);
  value *v = &b->items[b->count++];
  v->type = (uint32_t)type;
  v->place = VALUE_INLINE;
  copy_value_bytes(v->bytes, data, type_size(type));
  return CX_OK;
}

static inline cx_status buffer_append(value_buffer *b, value_list values) {
  if (values.count != 1 || values.items->place != VALUE_INLINE) return buffer_append_any(b, values);
  return buffer_put(b, values.items->type, values.items->bytes);
}

/* Also copies values that are on a device, whose segments must have finished. */
cx_status buffer_append_from_host(value_buffer *b, value_list values);

/* Says why a value could not be kept. */
const char *buffer_problem(cx_status status);

const char *type_name(cx_type_ type, char buffer[TYPE_NAME_BYTES]);

/* Describes a request for value `k` of `count`, whose type is `found` if it exists. Returns CX_ERR_TYPE. */
cx_status type_mismatch(cx_error *err, size_t k, size_t count, cx_type_ wanted, cx_type_ found);

/* The same for a condition, which is the last of `count` values. */
cx_status condition_mismatch(cx_error *err, size_t count, cx_type_ found);

#endif
