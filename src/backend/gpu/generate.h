/* Writes GPU kernels and their parameters. The code depends on the shape of the work alone: sizes, scalars and pointers
 * are all parameters. */
#ifndef CEXEC_GPU_GENERATE_H
#define CEXEC_GPU_GENERATE_H

#include "backend/gpu/device.h"
#include "backend/gpu/group.h"

/* The most nodes in a persistent kernel. Compiling slows faster than it grows. */
enum { MAX_PERSISTENT_NODES = 96 };

/* Set `seg` and zero the rest. Each generate_ call replaces the draft, and reuses its memory. */
typedef struct draft {
  const segment *seg;
  text_buffer members, code; /* of the parameter struct and of the kernel */
  text_buffer params;        /* starts with a gpu_header of zeros */
  size_t params_align;
  size_t space_offset, steering_offset; /* in the parameters of a launch; the steering is left zero */
  const kernel_info *kernels[MAX_PERSISTENT_NODES];
  const kernel_node *steps[MAX_PERSISTENT_NODES]; /* of those kernels */
  digest digests[MAX_PERSISTENT_NODES];
  size_t kernel_count, member_count;
  digest key;
  bool went_forwards; /* the latest pass, also of an earlier draft */
  bool in_loop;
  bool needs_barrier; /* before anything else reads or writes */
} draft;

/* One launch for `g`, which may hold no kernels. Both return false if memory ran out. */
bool generate_launch(draft *d, const group *g, bool steers);

/* One kernel for the whole segment, which must be within the limits of group.h and of this file. */
bool generate_persistent(draft *d);

void draft_free(draft *d);

enum { ENTRY_NAME_BYTES = 128 };

/* What tells one build of the draft from all others; its source; and the name of the kernel in that. */
digest draft_key(const draft *d, kernel_form form);
cx_status draft_source(const draft *d, kernel_form form, const gpu_dialect *dialect, text_buffer *source,
                       cx_error *err);
void draft_entry_name(const draft *d, kernel_form form, char name[ENTRY_NAME_BYTES]);

#endif
