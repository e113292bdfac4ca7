/* Writes GPU kernels and their parameters. The code depends on the shape of the work alone: sizes, scalars and pointers
 * are all parameters. */
#ifndef CEXEC_GPU_GENERATE_H
#define CEXEC_GPU_GENERATE_H

#include "backend/gpu/bricks.h"
#include "backend/gpu/device.h"
#include "base/text_numbers.h"
#include "lang/lang.h"

/* The most nodes in a persistent kernel. Compiling slows faster than it grows. */
enum { MAX_PERSISTENT_NODES = 96 };

/* Gives the place of an address in a persistent kernel's `held_scalars`, or -1. */
typedef struct scalar_finder {
  int (*find)(const void *data, const void *p); /* NULL if none are held */
  const void *data;
} scalar_finder;

/* Set the first five members and zero the rest. Each generate_ call replaces the draft, and reuses its memory. */
typedef struct draft {
  const segment *seg;
  size_t block_memory_limit; /* the device's */
  bool is_plain;             /* as in the device's dialect */
  bool is_cpu;               /* as in its traits */
  size_t plain_param_limit;  /* likewise */
  text_buffer definitions;   /* what stands between the kernels' code and the entry */
  unsigned plain_threads;    /* in plain C: those of a block */
  text_buffer members, code; /* of the parameter struct and of the kernel */
  text_buffer own_kernels;   /* if not empty, it takes the place of the kernels' usual code */
  size_t block_memory_bytes; /* that the launch must ask for */
  text_buffer params;        /* starts with a gpu_header of zeros */
  size_t params_align;
  unchanged_arrays unchanged;                          /* if there are any, the launch runs bricks */
  size_t space_offset, bricks_offset, steering_offset; /* in the parameters of a launch; the last two are left zero */
  size_t failures_offset; /* of p.failures, which is left zero too; 0 if no kernel can fail */
  const kernel_info *kernels[MAX_PERSISTENT_NODES];
  const kernel_node *steps[MAX_PERSISTENT_NODES]; /* of those kernels */
  digest digests[MAX_PERSISTENT_NODES];
  const movable_code *moved[MAX_PERSISTENT_NODES]; /* NULL, or the kernel runs this code on the cells at `own` */
  text_buffer moves;                               /* the k<n>_moved_to of those */
  const team_code *teams[MAX_PERSISTENT_NODES];    /* NULL, or the kernel runs this code, on the team `lanes` */
  team_launch lanes;                               /* of a launch whose group has a team */
  scalar_finder scalars;
  size_t kernel_count, member_count;
  digest key;
  bool went_forwards; /* the latest pass, also of an earlier draft */
  bool loads_ahead;   /* it should take the registers to have all the loads of a column in flight */
  bool in_loop;
  bool has_copies;    /* the array accumulator that is parameter n folds into copy<n> */
  bool needs_barrier; /* before anything else reads or writes */
} draft;

gpu_space space_of(const cx_range *range, bool backwards);

/* One launch for `g`, which may hold no kernels. Returns false if memory ran out. */
bool generate_launch(draft *d, const group *g, bool steers);

static inline kernel_form form_of_launch(const group *g) { return g->team ? FORM_LANES : FORM_LAUNCH; }

void draft_free(draft *d);

/* For other generators. draft_add_bytes returns the offset, and adds zeros for NULL. draft_finish is false if memory
 * ran out. */
void draft_begin(draft *d);
size_t draft_add_bytes(draft *d, const void *data, size_t bytes, size_t alignment);
bool draft_finish(draft *d);

/* Adds p.m<number>, and returns the number. */
size_t draft_add_member(draft *d, const char *type, const void *data, size_t bytes);

/* Kernel n has the arguments p.a<n>, the result slots p.r<n>, and perhaps the host's variables p.g<n> and, if it can
 * fail, the address of its node p.f<n>. Returns the first n. */
size_t draft_add_kernels(draft *d, const group *g);

/* Parts of that: the member p.a<k>, and a copy of it that is named `a`. */
void declare_arguments(draft *d, size_t k);
void emit_copy_of_arguments(draft *d, size_t k);

static inline void emit(draft *d, const char *code) { text_add_numbers(&d->code, code, NULL, 0); }

/* Adds the ranges of a step that has `parts`, as draft_add_member does. */
size_t draft_add_parts(draft *d, const kernel_node *step);

static inline bool reduces(const draft *d, size_t kernel) { return d->kernels[kernel]->kind == CX_KIND_REDUCE_; }

/* Kernels with the same text share the code of the first of them, whose names start with k<n>. Returns that n. */
size_t code_of(const draft *d, size_t kernel);
void write_kernels(const draft *d, text_buffer *source);

/* The parts of a group whose kernels start at `first`: its accumulators, its pass over the range, and what one thread
 * does when that has finished. */
void emit_sums(draft *d, const group *g, size_t first);
void emit_pass(draft *d, const group *g, size_t first, bool persistent);
void emit_ending(draft *d, const group *g, size_t first);

/* Calls kernel `k` of the group that starts at `first`, at the indices `at`. */
void emit_step_call(draft *d, size_t first, size_t k);

enum { ENTRY_NAME_BYTES = 128 };

/* What tells one build of the draft from all others; its source; and the name of the kernel in that. */
digest draft_key(const draft *d, kernel_form form);
cx_status draft_source(const draft *d, kernel_form form, const gpu_dialect *dialect, text_buffer *source,
                       cx_error *err);
void draft_entry_name(const draft *d, kernel_form form, char name[ENTRY_NAME_BYTES]);

#endif
