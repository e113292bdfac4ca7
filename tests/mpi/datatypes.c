/* Staging changes no byte of a result. Each transfer is made twice from the same bytes: by MPI alone on the host, and
 * by cexec on the scheduler's memory. The whole buffers are compared, with their padding and what lies behind them. */
#include "world.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 3, BYTES = 256 };

typedef struct datatype {
  const char *name;
  MPI_Datatype type;
  MPI_Datatype part; /* messages are made of these, so that one may end inside an element */
  int parts;         /* in an element */
} datatype;

static void free_type(void *type) {
  MPI_Type_free(type);
  free(type);
}

/* Until the test ends. */
static MPI_Datatype committed(MPI_Datatype type) {
  MPI_Datatype *kept = malloc(sizeof *kept);
  CHECK(kept);
  *kept = type;
  MPI_Type_commit(kept);
  test_defer(free_type, kept);
  return *kept;
}

static MPI_Datatype row_of(int count, MPI_Datatype element) {
  MPI_Datatype type;
  MPI_Type_contiguous(count, element, &type);
  return committed(type);
}

static MPI_Datatype copy_of(MPI_Datatype original) {
  MPI_Datatype type;
  MPI_Type_dup(original, &type);
  return committed(type);
}

static MPI_Datatype reversed_ints(void) {
  MPI_Datatype type;
  MPI_Type_create_indexed_block(4, 1, (int[]){3, 2, 1, 0}, MPI_INT, &type);
  return committed(type);
}

/* Two rows of three ints, column by column. */
static MPI_Datatype transposed_ints(void) {
  MPI_Datatype column, type;
  MPI_Type_vector(2, 1, 3, MPI_INT, &column);
  MPI_Type_create_hvector(3, 1, sizeof(int), committed(column), &type);
  return committed(type);
}

/* A message has the int first, and memory the float. */
static MPI_Datatype swapped_members(void) {
  MPI_Datatype type;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){sizeof(float), 0}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &type);
  return committed(type);
}

typedef struct trial {
  cx_scheduler *s;
  world w;
  datatype d;
  unsigned char own[BYTES], wanted[BYTES]; /* MPI's input and output */
  unsigned char *input, *output;           /* cexec's */
} trial;

/* No two buffers have the same byte in the same place. */
static void refill(trial *t) {
  for (int k = 0; k < BYTES; ++k) {
    t->own[k] = (unsigned char)(k + 2 * t->w.rank);
    t->wanted[k] = (unsigned char)(k + 2 * t->w.rank + 101);
  }
  CHECK_RUN(t->s, cx_pipe(cx_copy(t->input, t->own, BYTES), cx_copy(t->output, t->wanted, BYTES)));
}

static void check_output(const trial *t, const char *transfer) {
  unsigned char got[BYTES];
  CHECK_RUN(t->s, cx_copy(got, t->output, BYTES));
  for (int k = 0; k < BYTES; ++k)
    if (got[k] != t->wanted[k])
      FAIL("%s of %s: byte %d is %d, and MPI makes it %d", transfer, t->d.name, k, got[k], t->wanted[k]);
}

static void for_each_datatype(cx_scheduler *s, void (*check)(trial *)) {
  trial t = {.s = s, .w = new_world(), .input = device_bytes(s, BYTES), .output = device_bytes(s, BYTES)};
#define WHOLE(type) \
  { #type, type, type, 1 }
#define OF_INTS(type, ints) \
  { #type, type, MPI_INT, ints }
  const datatype all[] = {WHOLE(MPI_BYTE),
                          WHOLE(MPI_WCHAR),
                          WHOLE(MPI_AINT),
                          WHOLE(MPI_DOUBLE),
                          WHOLE(MPI_LONG_DOUBLE),
                          WHOLE(MPI_C_DOUBLE_COMPLEX),
                          WHOLE(MPI_SHORT_INT),
                          WHOLE(MPI_LONG_INT),
                          WHOLE(MPI_FLOAT_INT),
                          WHOLE(MPI_DOUBLE_INT),
                          WHOLE(MPI_LONG_DOUBLE_INT),
                          OF_INTS(MPI_2INT, 2),
                          OF_INTS(row_of(0, MPI_INT), 0),
                          OF_INTS(copy_of(row_of(2, row_of(2, MPI_INT))), 4),
                          OF_INTS(reversed_ints(), 4),
                          OF_INTS(copy_of(row_of(2, reversed_ints())), 8),
                          OF_INTS(transposed_ints(), 6),
                          WHOLE(swapped_members())};
  for (size_t k = 0; k < COUNT_OF(all); ++k) {
    t.d = all[k];
    refill(&t);
    check(&t);
  }
}

static void check_message(trial *t, int sent, MPI_Datatype sent_type) {
  const world w = t->w;
  MPI_Status wanted, got;
  refill(t);
  MPI_Sendrecv(t->own, sent, sent_type, w.next, 0, t->wanted, COUNT, t->d.type, w.previous, 0, w.comm, &wanted);
  CHECK_RUN(t->s, cx_when_all(cx_mpi_recv(t->output, COUNT, t->d.type, w.previous, 0, w.comm, &got),
                              cx_mpi_send(t->input, sent, sent_type, w.next, 0, w.comm)));
  check_output(t, sent == COUNT && sent_type == t->d.type ? "a whole message" : "a short message");
  int counts[2];
  MPI_Get_count(&wanted, t->d.part, &counts[0]);
  MPI_Get_count(&got, t->d.part, &counts[1]);
  CHECK_EQ(counts[1], counts[0]);
}

static void check_messages(trial *t) {
  check_message(t, COUNT, t->d.type);
  check_message(t, 0, t->d.type);
  if (t->d.parts > 0) check_message(t, t->d.parts + 1, t->d.part);
}

TEST_ON(whole_short_and_empty_messages_leave_the_bytes_that_mpi_does, ON_DEVICE) {
  for_each_datatype(s, check_messages);
}

static void check_broadcast(trial *t) {
  MPI_Request request;
  MPI_Ibcast(t->wanted, COUNT, t->d.type, 1, t->w.comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK_RUN(t->s, cx_mpi_bcast(t->output, COUNT, t->d.type, 1, t->w.comm));
  check_output(t, "a broadcast");
}

TEST_ON(broadcast_leaves_the_bytes_that_mpi_does, ON_DEVICE) { for_each_datatype(s, check_broadcast); }

/* An operator for any datatype: the exclusive or of the bytes that it names. */
static void combine(void *in, void *in_out, int *count, MPI_Datatype *type) {
  unsigned char packed[2][BYTES];
  int ends[3] = {0};
  MPI_Pack(in, *count, *type, packed[0], BYTES, &ends[0], MPI_COMM_SELF);
  MPI_Pack(in_out, *count, *type, packed[1], BYTES, &ends[1], MPI_COMM_SELF);
  for (int k = 0; k < ends[0]; ++k) packed[0][k] ^= packed[1][k];
  MPI_Unpack(packed[0], ends[0], &ends[2], in_out, *count, *type, MPI_COMM_SELF);
}

static void check_reduction(trial *t, MPI_Op op, bool in_place) {
  MPI_Request request;
  refill(t);
  MPI_Iallreduce(in_place ? MPI_IN_PLACE : t->own, t->wanted, COUNT, t->d.type, op, t->w.comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK_RUN(t->s, cx_mpi_allreduce(in_place ? MPI_IN_PLACE : t->input, t->output, COUNT, t->d.type, op, t->w.comm));
  check_output(t, in_place ? "a reduction in place" : "a reduction");
}

static void check_reductions(trial *t) {
  if (t->d.parts == 0) return; /* Open MPI divides by the size of the type */
  MPI_Op op;
  MPI_Op_create(combine, true, &op);
  check_reduction(t, op, false);
  check_reduction(t, op, true);
  MPI_Op_free(&op);
}

TEST_ON(reduction_leaves_the_bytes_that_mpi_does, ON_DEVICE) { for_each_datatype(s, check_reductions); }

TEST_ON(maximum_with_its_location_fits_a_buffer_that_ends_before_the_last_padding, ON_DEVICE) {
  const world w = new_world();
  struct located {
    double value;
    int rank;
  } pairs[2] = {{w.rank, w.rank}, {-w.rank, w.rank}};
  const size_t bytes = sizeof *pairs + offsetof(struct located, rank) + sizeof(int);
  void *x = device_bytes(s, bytes);
  CHECK_RUN(s,
            cx_pipe(cx_copy(x, pairs, bytes), cx_mpi_allreduce(MPI_IN_PLACE, x, 2, MPI_DOUBLE_INT, MPI_MAXLOC, w.comm),
                    cx_copy(pairs, x, bytes)));
  CHECK(pairs[0].value == w.size - 1 && pairs[0].rank == w.size - 1 && pairs[1].value == 0 && pairs[1].rank == 0);
}

TEST_ON(datatypes_with_gaps_are_refused, ON_DEVICE) {
  const world w = new_world();
  MPI_Datatype spaced, shifted, overlapping;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_create_indexed_block(1, 2, (int[]){1}, MPI_INT, &shifted);
  MPI_Type_create_resized(row_of(2, MPI_INT), 0, sizeof(int), &overlapping);
  const MPI_Datatype all[] = {committed(spaced), committed(shifted), committed(overlapping), row_of(2, MPI_DOUBLE_INT)};
  for (size_t k = 0; k < COUNT_OF(all); ++k)
    CHECK_REFUSED(s, cx_mpi_bcast(device_bytes(s, BYTES), 2, all[k], 0, w.comm), CX_ERR_MEMORY_SPACE, "not contiguous");
}
