/* MPI's datatypes, and cexec's values as MPI sees them. */
#ifndef CEXEC_MPI_TYPES_H
#define CEXEC_MPI_TYPES_H

#include <cexec/mpi.h>

/* How the elements of a datatype lie in memory. All zero if that is not known. */
typedef struct layout {
  size_t extent;  /* from one element to the next */
  size_t span;    /* from an element's first byte to its last */
  bool is_padded; /* a transfer leaves some bytes of the extent alone */
  bool in_order;  /* a message of n bytes fills the first n bytes of the buffer */
} layout;

/* Knows the common predefined types. It makes no MPI call, so any thread may ask. */
layout predefined_layout(MPI_Datatype type);

/* Knows every type without gaps, whose `extent` is 0 only if it is empty. Call it inside an error trap.
 * Returns MPI's code, and sets `*has_gaps` for the other types. */
int find_layout(MPI_Datatype type, layout *found, bool *has_gaps);

/* MPI_DATATYPE_NULL unless `type` is arithmetic. */
MPI_Datatype datatype_of_value(cx_type_ type);

/* Lays out arithmetic values one after another, each aligned: returns the offset of the next, and advances `*end`. */
size_t place_value(cx_type_ type, size_t *end);

/* The same data with a count that fits an int. The functions return MPI's code. */
typedef struct narrow_count {
  int count;
  MPI_Datatype type;
  bool is_own;
} narrow_count;

int narrow_begin(narrow_count *n, int64_t count, MPI_Datatype type);

/* A request that has started keeps what it needs. Returns `code`. */
int narrow_end(narrow_count *n, int code);

#endif
