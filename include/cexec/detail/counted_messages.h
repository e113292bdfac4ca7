/* The same as counted_calls.h, for the functions of mpi.h, which includes this after them. */
#ifndef CEXEC_DETAIL_COUNTED_MESSAGES_H
#define CEXEC_DETAIL_COUNTED_MESSAGES_H

#if !defined(__cplusplus) && __LDBL_MANT_DIG__ >= 64

CX_ONLY_INLINE_ cx_sender *cx_mpi_send_(const void *buffer, cx_number_not_pointer_ count, MPI_Datatype type,
                                        int destination, int tag, MPI_Comm comm) {
  return cx_mpi_send(buffer, cx_count_of_(count), type, destination, tag, comm);
}
#define cx_mpi_send(...) cx_mpi_send_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_mpi_recv_(void *buffer, cx_number_not_pointer_ count, MPI_Datatype type, int source,
                                        int tag, MPI_Comm comm, MPI_Status *status) {
  return cx_mpi_recv(buffer, cx_count_of_(count), type, source, tag, comm, status);
}
#define cx_mpi_recv(...) cx_mpi_recv_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_mpi_allreduce_(const void *input, void *output, cx_number_not_pointer_ count,
                                             MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return cx_mpi_allreduce(input, output, cx_count_of_(count), type, op, comm);
}
#define cx_mpi_allreduce(...) cx_mpi_allreduce_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_mpi_bcast_(void *buffer, cx_number_not_pointer_ count, MPI_Datatype type, int root,
                                         MPI_Comm comm) {
  return cx_mpi_bcast(buffer, cx_count_of_(count), type, root, comm);
}
#define cx_mpi_bcast(...) cx_mpi_bcast_(__VA_ARGS__)

#endif
#endif
