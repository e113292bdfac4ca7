/* What the code in this folder knows of a GPU: what it can do, and how to compile and load a kernel for it. A back end
 * fills in a gpu_device, and keeps it for the life of the process. All of it is used from any thread. */
#ifndef CEXEC_GPU_DEVICE_H
#define CEXEC_GPU_DEVICE_H

#include "backend/gpu/device/abi.h"
#include "base/text.h"
#include "jit/digest.h"
#include "segment/segment.h"

#include <cexec/status.h>

#include <stdatomic.h>

typedef struct gpu_traits {
  int architecture; /* the compiler's own number for the device */
  int multiprocessors;
  int warp_threads;            /* WARP in the dialect */
  int64_t bytes_per_ns;        /* the memory's peak */
  int block_memory_bytes;      /* the most that a launch can ask for, for each block */
  int unit_memory_bytes;       /* for all blocks on a multiprocessor; 0 if that is the same */
  int most_block_threads;      /* 0 if it is at least TEAM_THREADS */
  int most_plain_lanes;        /* with a plain dialect, where a team is a whole block: the most in one */
  int most_plain_param_bytes;  /* likewise: larger parameters are passed in device memory */
  bool has_graphs;             /* with conditional nodes */
  bool has_gates;              /* in their place; see gates.h */
  bool has_persistent_kernels; /* used only along with graphs, which take what such a kernel cannot */
  bool has_clusters;
  bool is_cpu;       /* tiles do not suit it, and the locals of a whole block lie on one thread's stack */
  bool cooperates;   /* it can promise that all blocks of a launch run at once */
  bool has_watchdog; /* which ends long kernels */
  bool reads_pageable_memory;
} gpu_traits;

/* ---- The compiler ---- */

/* Files that generated source includes. The compiler supplies them, along with those of device/. */
typedef struct gpu_dialect {
  const char *primitives; /* the macros and functions that the files of device/ are written in */
  const char *prelude;    /* what the code from kernel_text_write calls */
  bool is_plain;          /* its compiler takes C and no templates, so the kernels come from plain/ */
  const char *builtins;   /* defines the kernels cexec_copy and cexec_deliver */
  const char *tiles;      /* what a kernel that takes tiles calls; NULL if the back end composes none */
} gpu_dialect;

typedef struct compilation {
  const char *source;
  digest key; /* stands for the source: it must change with anything that changes the machine code */
  int architecture;
  text_buffer code;  /* the result, which the caller frees */
  bool ran_compiler; /* false if the disk cache had it */
  bool fma;          /* multiply-adds may be contracted; `key` must say so too */
} compilation;

typedef struct gpu_compiler {
  gpu_dialect dialect;

  /* Needs no device. CX_ERR_COMPILE carries the compiler's messages, and CX_ERR_UNAVAILABLE says why there is none. */
  cx_status (*compile)(compilation *job, cx_error *err);
} gpu_compiler;

/* ---- The driver ---- */

/* A team_kind, for a persistent kernel; or one of these. */
typedef int kernel_form;
enum { FORM_LAUNCH = TEAM_KINDS, FORM_SWEEP, FORM_ARRAYS, FORM_LANES };

typedef struct loaded_kernel {
  struct loaded_kernel *next; /* in its bucket */
  digest key;
  atomic_bool graph_is_loaded; /* for TEAM_BLOCK: so are the kernels for a graph of the same segment */

  /* The driver's `load` sets these. */
  void *function;
  int resident_blocks;  /* of the largest size, on one multiprocessor */
  int local_bytes;      /* for each thread: arrays, and what did not fit in registers */
  int cluster_blocks;   /* for TEAM_CLUSTER: the largest cluster */
  int free_block_bytes; /* but for FORM_LAUNCH: the block memory that a launch can ask for */
} loaded_kernel;

typedef struct gpu_device gpu_device;

typedef struct gpu_driver {
  /* Loads the kernel `name` of `code` for good. The back end has made the device current before it came here. */
  cx_status (*load)(gpu_device *device, const text_buffer *code, const char *name, kernel_form form,
                    loaded_kernel *kernel, cx_error *err);

  /* Only for a device with graphs. */
  bool (*is_pinned)(const void *p);
} gpu_driver;

/* ---- The device ---- */

enum { KERNEL_BUCKETS = 1024 };

struct gpu_device {
  const gpu_compiler *compiler;
  const gpu_driver *driver;
  gpu_traits traits;
  atomic_uint
      *pause; /* pinned if it has graphs: how many threads are loading kernels, which needs device loops to pause */
  const atomic_uint *no_pause; /* pinned, and always zero */

  /* These start as zeros, and kernel_table.c writes them. */
  const loaded_kernel *copy_kernel, *deliver_kernel;
  _Atomic(loaded_kernel *) kernels[KERNEL_BUCKETS];
};

static inline gpu_copy job_of_copy(const copy_node *c) {
  return (gpu_copy){c->dst, c->src, c->bytes, c->rows.row_bytes, c->rows.dst_pitch, c->rows.src_pitch};
}

/* The piece of a host's value that starts at the byte `done`, for the deliver kernel. */
static inline void cut_delivery(const slot_input *input, size_t done, gpu_inline_copy *job) {
  job->dst = (char *)input->slot + done;
  job->bytes = input->bytes - done < sizeof job->data ? input->bytes - done : sizeof job->data;
  memcpy(job->data, (const char *)input->source + done, job->bytes);
}

#endif
