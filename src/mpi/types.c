#include "mpi/types.h"

#include "base/kernel.h"

#include <limits.h>

/* clang-format off */
#define ARITHMETIC_TYPES(X)                                                                             \
  X(bool, MPI_C_BOOL) X(float, MPI_FLOAT) X(double, MPI_DOUBLE) X(long double, MPI_LONG_DOUBLE)         \
  X(int8_t, MPI_INT8_T) X(int16_t, MPI_INT16_T) X(int32_t, MPI_INT32_T) X(int64_t, MPI_INT64_T)         \
  X(uint8_t, MPI_UINT8_T) X(uint16_t, MPI_UINT16_T) X(uint32_t, MPI_UINT32_T) X(uint64_t, MPI_UINT64_T)

#define OTHER_TYPES(X)                                                                                  \
  X(char, MPI_BYTE) X(char, MPI_PACKED) X(char, MPI_CHAR) X(char, MPI_SIGNED_CHAR)                      \
  X(char, MPI_UNSIGNED_CHAR) X(short, MPI_SHORT) X(short, MPI_UNSIGNED_SHORT) X(int, MPI_INT)           \
  X(int, MPI_UNSIGNED) X(long, MPI_LONG) X(long, MPI_UNSIGNED_LONG) X(long long, MPI_LONG_LONG)         \
  X(long long, MPI_UNSIGNED_LONG_LONG) X(float[2], MPI_C_FLOAT_COMPLEX) X(double[2], MPI_C_DOUBLE_COMPLEX) \
  X(long double[2], MPI_C_LONG_DOUBLE_COMPLEX)

/* For MPI_MINLOC and MPI_MAXLOC: a struct of this type and an int. */
#define PAIR_TYPES(X)                                                                                   \
  X(short, MPI_SHORT_INT) X(int, MPI_2INT) X(long, MPI_LONG_INT) X(float, MPI_FLOAT_INT)                \
  X(double, MPI_DOUBLE_INT) X(long double, MPI_LONG_DOUBLE_INT)
/* clang-format on */

static layout layout_of(size_t size, size_t span, size_t extent) {
  return (layout){.extent = extent, .span = span, .is_padded = size < extent, .in_order = size == extent};
}

layout predefined_layout(MPI_Datatype type) {
#define LAYOUT_IF_IT_IS(c_type, handle) \
  if (type == (handle)) return layout_of(sizeof(c_type), sizeof(c_type), sizeof(c_type));
#define LAYOUT_IF_IT_IS_PAIR(c_type, handle)                                                           \
  if (type == (handle)) {                                                                              \
    typedef struct {                                                                                   \
      c_type value;                                                                                    \
      int index;                                                                                       \
    } pair;                                                                                            \
    return layout_of(sizeof(c_type) + sizeof(int), offsetof(pair, index) + sizeof(int), sizeof(pair)); \
  }
  ARITHMETIC_TYPES(LAYOUT_IF_IT_IS)
  OTHER_TYPES(LAYOUT_IF_IT_IS)
  PAIR_TYPES(LAYOUT_IF_IT_IS_PAIR)
  return (layout){0};
}

static int combiner_of(MPI_Datatype type) {
  int counts[3];
  int combiner = 0;
  const int code = MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
  return code == MPI_SUCCESS ? combiner : MPI_UNDEFINED;
}

/* Whether a type is a row of one predefined type. Any other may name its bytes in any order. */
static bool is_plain_row(MPI_Datatype type) {
  const int combiner = combiner_of(type);
  if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP) return combiner == MPI_COMBINER_NAMED;
  int count = 0;
  MPI_Aint no_address = 0;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  if (MPI_Type_get_contents(type, 1, 0, 1, &count, &no_address, &element) != MPI_SUCCESS) return false;
  if (combiner_of(element) == MPI_COMBINER_NAMED) return true;
  const bool plain = is_plain_row(element);
  MPI_Type_free(&element);
  return plain;
}

int find_layout(MPI_Datatype type, layout *found, bool *has_gaps) {
  MPI_Count size = 0;
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  MPI_Count first = 0;
  MPI_Count span = 0;
  int code = MPI_Type_size_x(type, &size);
  if (code == MPI_SUCCESS) code = MPI_Type_get_extent_x(type, &lower, &extent);
  if (code == MPI_SUCCESS) code = MPI_Type_get_true_extent_x(type, &first, &span);
  if (code != MPI_SUCCESS) return code;
  *has_gaps = size != 0 && (first != 0 || extent != size || span != size);
  *found = (layout){.extent = (size_t)size, .span = (size_t)size, .in_order = is_plain_row(type)};
  return MPI_SUCCESS;
}

MPI_Datatype datatype_of_value(cx_type_ type) {
#define HANDLE_IF_IT_IS(c_type, handle) \
  if (type == CX_TYPE_(c_type)) return handle;
  ARITHMETIC_TYPES(HANDLE_IF_IT_IS)
  return MPI_DATATYPE_NULL;
}

size_t place_value(cx_type_ type, size_t *end) {
  const size_t size = type_size(type);
  const size_t offset = (*end + size - 1) / size * size;
  *end = offset + size;
  return offset;
}

/* Some whole blocks of INT_MAX elements, and the rest. It matches any type with the same elements. */
static int make_long_type(int64_t count, MPI_Datatype type, MPI_Datatype *whole) {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, type};
  int code = count / INT_MAX > INT_MAX ? MPI_ERR_COUNT : MPI_Type_get_extent(type, &lower, &extent);
  if (code == MPI_SUCCESS) code = MPI_Type_contiguous(INT_MAX, type, &parts[0]);
  if (code != MPI_SUCCESS) return code;
  const int lengths[2] = {(int)(count / INT_MAX), (int)(count % INT_MAX)};
  const MPI_Aint offsets[2] = {0, (count - lengths[1]) * extent};
  code = MPI_Type_create_struct(2, lengths, offsets, parts, whole);
  MPI_Type_free(&parts[0]);
  return code;
}

int narrow_begin(narrow_count *n, int64_t count, MPI_Datatype type) {
  *n = (narrow_count){.count = count <= INT_MAX ? (int)count : 1, .type = type};
  if (count <= INT_MAX) return MPI_SUCCESS;
  const int code = make_long_type(count, type, &n->type);
  n->is_own = code == MPI_SUCCESS;
  return n->is_own ? MPI_Type_commit(&n->type) : code;
}

int narrow_end(narrow_count *n, int code) {
  if (n->is_own) MPI_Type_free(&n->type);
  return code;
}
