#include "base/value.h"

#include "base/block.h"
#include "base/error.h"
#include "base/heap.h"

#include <stdio.h>

void buffer_release(value_buffer *b) {
  if (b->items != b->first) block_free(b->items, b->capacity * sizeof(value));
  arena_free(&b->large);
  buffer_init(b);
}

static cx_status grow(value_buffer *b) {
  if (b->count == MOST_VALUES) return CX_ERR_LIMIT;
  const uint32_t capacity = b->capacity < 8 ? 8 : 2 * b->capacity;
  value *items = block_alloc(capacity * sizeof(value));
  if (!items) return CX_ERR_NO_MEMORY;
  memcpy(items, b->items, b->count * sizeof(value));
  if (b->items != b->first) block_free(b->items, b->capacity * sizeof(value));
  b->items = items;
  b->capacity = capacity;
  return CX_OK;
}

static cx_status make_room(value_buffer *b) { return b->count < b->capacity ? CX_OK : grow(b); }

cx_status buffer_put_any(value_buffer *b, cx_type_ type, const void *data) {
  const size_t size = type_size(type);
  const cx_status status = size > MOST_VALUE_BYTES ? CX_ERR_LIMIT : make_room(b);
  if (status != CX_OK) return status;
  if (size <= INLINE_VALUE_BYTES) return buffer_put(b, type, data);
  void *copy = arena_alloc(&b->large, size);
  if (!copy) return CX_ERR_NO_MEMORY;
  b->items[b->count++] = (value){.type = (uint32_t)type, .place = VALUE_OUTSIDE, .data = memcpy(copy, data, size)};
  return CX_OK;
}

static inline cx_status append(value_buffer *b, value_list values, bool from_host) {
  for (size_t k = 0; k < values.count; ++k) {
    const value *v = &values.items[k];
    const bool by_bytes = v->place == VALUE_OUTSIDE || (from_host && v->place == VALUE_ON_DEVICE);
    const cx_status status = by_bytes ? buffer_put(b, v->type, v->data) : make_room(b);
    if (status != CX_OK) return status;
    if (!by_bytes) b->items[b->count++] = *v;
  }
  return CX_OK;
}

cx_status buffer_append_any(value_buffer *b, value_list values) { return append(b, values, false); }

cx_status buffer_append_from_host(value_buffer *b, value_list values) { return append(b, values, true); }

const char *buffer_problem(cx_status status) {
  return status == CX_ERR_LIMIT ? "a value may have 32768 bytes, and a step may send 1048576 values; send a pointer"
                                : "out of memory for its values";
}

const char *type_name(cx_type_ type, char buffer[TYPE_NAME_BYTES]) {
  const size_t size = type_size(type);
  switch (type & 0xff) {
  case CX_CLASS_BOOL_: return "bool";
  case CX_CLASS_FLOAT_: return size == sizeof(float) ? "float" : size == sizeof(double) ? "double" : "long double";
  case CX_CLASS_SIGNED_:
    if (size == sizeof(int)) return "int";
    (void)snprintf(buffer, TYPE_NAME_BYTES, "int%zu_t", 8 * size);
    break;
  case CX_CLASS_UNSIGNED_: (void)snprintf(buffer, TYPE_NAME_BYTES, "uint%zu_t", 8 * size); break;
  default: (void)snprintf(buffer, TYPE_NAME_BYTES, "a struct, pointer or complex number of %u bytes", (unsigned)size);
  }
  return buffer;
}

cx_status type_mismatch(cx_error *err, size_t k, size_t count, cx_type_ wanted, cx_type_ found) {
  char wanted_name[TYPE_NAME_BYTES];
  char found_name[TYPE_NAME_BYTES];
  if (k >= count)
    return error_set(err, CX_ERR_TYPE, "asks for value %zu as %s, but the steps before it send %zu value%s", k,
                     type_name(wanted, wanted_name), count, count == 1 ? "" : "s");
  return error_set(err, CX_ERR_TYPE, "asks for value %zu as %s, but it is %s", k, type_name(wanted, wanted_name),
                   type_name(found, found_name));
}

cx_status condition_mismatch(cx_error *err, size_t count, cx_type_ found) {
  char found_name[TYPE_NAME_BYTES];
  if (count == 0) return error_set(err, CX_ERR_TYPE, "needs a bool as its last value, but gets no values");
  return error_set(err, CX_ERR_TYPE, "needs a bool as its last value, but gets %s", type_name(found, found_name));
}
