/* Generated kernels, loaded on a GPU. They are found by content, and stay for the life of the process. */
#ifndef CEXEC_CUDA_PROGRAMS_H
#define CEXEC_CUDA_PROGRAMS_H

#include "backend/cuda/gpu.h"
#include "backend/gpu/generate.h"

typedef struct program {
  struct program *next; /* in its bucket */
  digest key;
  CUfunction function;
  int resident_blocks;         /* of the largest size, on one multiprocessor */
  int local_bytes;             /* for each thread: arrays, and what did not fit in registers */
  int cluster_blocks;          /* for TEAM_CLUSTER: the largest cluster */
  atomic_bool graph_is_loaded; /* for TEAM_BLOCK: so are the kernels for a graph of the same segment */
} program;

/* Programs that are wanted. Set `gpu` and `counters`, and zero the rest. */
typedef struct program_batch {
  gpu *gpu;
  counters *counters;
  struct missing_program *missing;
} program_batch;

/* Sets `*found` now if the draft is loaded, else in programs_resolve. After a failure, abandon the batch. */
cx_status programs_request(program_batch *batch, const draft *d, program_form form, const program **found,
                           cx_error *err);

/* Compiles what is missing, side by side, loads it and empties the batch. Between gpu_enter and gpu_leave. */
cx_status programs_resolve(program_batch *batch, cx_error *err);

/* Empties the batch. */
void programs_abandon(program_batch *batch);

/* Between gpu_enter and gpu_leave. */
cx_status programs_load_builtins(gpu *g, cx_error *err);

/* Compiles one kernel as a launch of its own, and needs no GPU. */
cx_status programs_check_kernel(const kernel_info *kernel, int architecture, cx_error *err);

/* CX_ERR_LIMIT if a GPU cannot be handed the arguments of `g`. */
cx_status programs_check_size(const group *g, cx_error *err);

#endif
