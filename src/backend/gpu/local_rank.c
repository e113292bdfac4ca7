#include "backend/gpu/local_rank.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 9 };

/* Inner launchers come first, since their processes inherit the variables of the batch system around them. */
static const char *const variables[] = {
    "LOCAL_RANK",                 /* torchrun */
    "OMPI_COMM_WORLD_LOCAL_RANK", /* Open MPI */
    "MV2_COMM_WORLD_LOCAL_RANK",  /* MVAPICH */
    "MPI_LOCALRANKID",            /* Hydra: MPICH, Intel MPI */
    "PALS_LOCAL_RANKID",          /* HPE Cray PALS */
    "PMI_LOCAL_RANK",             /* Cray PMI */
    "JSM_NAMESPACE_LOCAL_RANK",   /* jsrun */
    "FLUX_TASK_LOCAL_ID",         /* Flux */
    "SLURM_LOCALID",              /* srun */
};

cx_status local_rank_read(int *rank, cx_error *err) {
  *rank = 0;
  for (size_t k = 0; k < sizeof variables / sizeof *variables; ++k) {
    const char *text = getenv(variables[k]);
    if (!text || !*text) continue;
    const size_t digits = strspn(text, "0123456789");
    if (text[digits] || digits > MAX_DIGITS)
      return error_set(err, CX_ERR_INVALID, "device=local_rank needs a rank in %s, which is \"%.200s\"", variables[k],
                       text);
    *rank = (int)strtol(text, NULL, 10);
    break;
  }
  return CX_OK;
}

cx_status choose_device_by_local_rank(const char *backend_name, cx_status (*count_devices)(int *, cx_error *),
                                      int *device, cx_error *err) {
  int rank = 0, count = 0;
  cx_status status = local_rank_read(&rank, err);
  if (status == CX_OK) status = count_devices(&count, err);
  else error_prefix(err, backend_name);
  *device = count > 0 ? rank % count : 0;
  return status;
}
