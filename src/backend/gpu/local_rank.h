/* Which of its machine's ranks this process is, as its launcher has told it. */
#ifndef CEXEC_GPU_LOCAL_RANK_H
#define CEXEC_GPU_LOCAL_RANK_H

#include <cexec/status.h>

/* 0 without a launcher. CX_ERR_INVALID names a variable that holds no rank. */
cx_status local_rank_read(int *rank, cx_error *err);

/* Deals the devices that `count_devices` finds to the ranks in turn. */
cx_status choose_device_by_local_rank(const char *backend_name, cx_status (*count_devices)(int *, cx_error *),
                                      int *device, cx_error *err);

#endif
