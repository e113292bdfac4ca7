/* The same as counted_calls.h, for the functions of mpi.h, which includes this after them. */
#ifndef CEXEC_DETAIL_COUNTED_MESSAGES_H
#define CEXEC_DETAIL_COUNTED_MESSAGES_H

#if !defined(__cplusplus) && __LDBL_MANT_DIG__ >= 64

#define CX_MPI_SEND_APART_(buffer, count, type, destination, tag, comm) \
  (cx_mpi_send)(buffer, cx_count_of_(count), type, destination, tag, comm)
CX_ONLY_INLINE_ cx_sender *cx_mpi_send_(const void *buffer, cx_number_not_pointer_ count, MPI_Datatype type,
                                        int destination, int tag, MPI_Comm comm) {
  return CX_MPI_SEND_APART_(buffer, count, type, destination, tag, comm);
}
#define cx_mpi_send(...) CX_COUNTED_(6, CX_MPI_SEND_APART_, cx_mpi_send_, __VA_ARGS__)

#define CX_MPI_RECV_APART_(buffer, count, type, source, tag, comm, status) \
  (cx_mpi_recv)(buffer, cx_count_of_(count), type, source, tag, comm, status)
CX_ONLY_INLINE_ cx_sender *cx_mpi_recv_(void *buffer, cx_number_not_pointer_ count, MPI_Datatype type, int source,
                                        int tag, MPI_Comm comm, MPI_Status *status) {
  return CX_MPI_RECV_APART_(buffer, count, type, source, tag, comm, status);
}
#define cx_mpi_recv(...) CX_COUNTED_(7, CX_MPI_RECV_APART_, cx_mpi_recv_, __VA_ARGS__)

#define CX_MPI_ALLREDUCE_APART_(input, output, count, type, op, comm) \
  (cx_mpi_allreduce)(input, output, cx_count_of_(count), type, op, comm)
CX_ONLY_INLINE_ cx_sender *cx_mpi_allreduce_(const void *input, void *output, cx_number_not_pointer_ count,
                                             MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return CX_MPI_ALLREDUCE_APART_(input, output, count, type, op, comm);
}
#define cx_mpi_allreduce(...) CX_COUNTED_(6, CX_MPI_ALLREDUCE_APART_, cx_mpi_allreduce_, __VA_ARGS__)

#define CX_MPI_BCAST_APART_(buffer, count, type, root, comm) \
  (cx_mpi_bcast)(buffer, cx_count_of_(count), type, root, comm)
CX_ONLY_INLINE_ cx_sender *cx_mpi_bcast_(void *buffer, cx_number_not_pointer_ count, MPI_Datatype type, int root,
                                         MPI_Comm comm) {
  return CX_MPI_BCAST_APART_(buffer, count, type, root, comm);
}
#define cx_mpi_bcast(...) CX_COUNTED_(5, CX_MPI_BCAST_APART_, cx_mpi_bcast_, __VA_ARGS__)

#endif
#endif
