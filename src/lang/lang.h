/* The front end: the one reader of a kernel's text. It says what a kernel does, and writes it out for a compiler.
 *
 * Each answer is worked out once and kept with the kernel. Callable from any thread. */
#ifndef CEXEC_LANG_LANG_H
#define CEXEC_LANG_LANG_H

#include "base/kernel.h"
#include "base/text.h"
#include "lang/access.h"
#include "lang/limits.h"

#include <cexec/status.h>

/* ---- Effects ---- */

/* How a body uses its array accumulators. A fold is a statement that changes one element: see lang/arrays/folds.c. */
typedef struct fold_facts {
  bool only_folds; /* it uses them in no other way, so threads can share a copy */
  bool is_sparse;  /* it only folds, and no loop counts through the elements */
} fold_facts;

typedef struct kernel_effects {
  /* NULL, or why it may touch other memory or have other effects, such as "calls `printf`". */
  const char *doubt;
  kernel_accesses accesses; /* all of them, unless there is a doubt */
  uint64_t written_params;  /* bit k: parameter k is a pointer that it writes through */
  int cost; /* roughly the operations of one iteration, with those of its functions. A loop counts several times */
  bool reveals_addresses;  /* it may compare two, store one, or see one as a number */
  bool keeps_to_arguments; /* it certainly follows no pointer but those among its arguments, even if there is a doubt */
  bool prints;
  bool can_fail;  /* also if its text cannot be followed, since any function may call cx_kernel_fail */
  bool may_fault; /* given the wrong data, it may trap or never end, even if its accesses are in bounds */
  bool uses_volatile;
  bool reads_variables; /* of the host's; also if its text cannot be followed */
  bool has_loop, has_each;
  const char *misused_each; /* NULL, or why a device refuses one of its CX_EACH loops */
  bool has_device_code;     /* it is one of the library's, with text that only a GPU's compiler reads */
  fold_facts folds;
} kernel_effects;

/* Never NULL. A kernel that is refused, or for which there is no memory, has a doubt. */
const kernel_effects *effects_of_kernel(const kernel_info *kernel);

typedef struct summed_loop {
  int outer;        /* the loop around it, which comes earlier in the list; or -1 */
  term_id distance; /* from its counter's first value to the last */
  int step;         /* of the counter; 0 if there is none */
  int round_cost;   /* as in kernel_effects */
} summed_loop;

/* A kernel with no loop unrolled. Its accesses are few and quick to evaluate, but may be less exact than its effects.
 */
typedef struct kernel_summary {
  kernel_accesses accesses;
  const summed_loop *loops; /* the first few */
  int loop_count;
} kernel_summary;

enum { MAX_SUMMED_LOOPS = 32 };

/* Only for a kernel with no doubt. NULL if it cannot be followed in this way, or if there is no memory. */
const kernel_summary *summary_of_kernel(const kernel_info *kernel);

/* The `cost` of an iteration, with the rounds that its loops really have. `values` are those of its terms in `box`. */
double cost_with_rounds(const kernel_summary *summary, int cost, const affine *values, const index_box *box);

/* ---- Code ---- */

/* A variable of the host's, and its place among the `globals` of the code. */
typedef struct copied_variable {
  const char *name;    /* NULL for the library's own, which guards read */
  const void *address; /* NULL if the source file has no list yet, as in cexec-cc */
  size_t size, offset;
} copied_variable;

/* The text lies in what C11, CUDA C++ and OpenCL C share, and means the same in all. It needs a target's prelude, which
 * defines what lang/emit/prelude.h lists. With the prefix k, it defines:
 *
 *   int k_run(const void *args, const void *globals, long plane, long row, long col, void *sums);
 *
 * which runs one iteration, and returns 0 or the number of a failure, from 1. A kernel of a lower rank takes the last
 * indices. `sums` is a k_sums, or NULL unless it reduces. If the code can fail, a last argument
 * `const void *failure_sink` goes into the context, for the target's cx_kernel_fail. A reduction also gets:
 *
 *   k_sums                                                   plain data, with each accumulator at its host offset
 *   void k_clear(k_sums *sums);                              sets the identities
 *   void k_merge(k_sums *sums, const k_sums *later);
 *   void k_store(const k_sums *sums, void *const *slots);    one slot for each accumulator
 *
 * An array accumulator is not in k_sums: its argument points to the copy that the iteration folds into. If parameter
 * n is one, there are also:
 *
 *   k_element<n>                                             the type of its elements
 *   void k_clear_element(int n, void *at);
 *   void k_merge_element(int n, void *at, const void *later); */
typedef struct kernel_code {
  const char *text; /* with `$` for the prefix. It holds no file names or lines, so it can name a cache's entry */
  size_t length;
  const char *const *failures; /* "file:line: the assertion `n > 0` failed" */
  size_t failure_count;
  bool can_fail; /* in one of those ways, or by cx_kernel_fail */
  const copied_variable *variables;
  size_t variable_count;
  size_t globals_size, globals_align;
  size_t aggregate_bytes; /* of the local arrays and structs in all its functions */
  /* NULL, or "file:line: `expression` cause; remedy". */
  const char *refusal_on_gpu, *refusal_on_cpu;
  const char *refusal_in_opencl; /* beyond that on any GPU */
} kernel_code;

/* CX_ERR_COMPILE gives the place, the expression, the cause and the remedy. The caller adds the kernel's name. */
cx_status code_of_kernel(const kernel_info *kernel, const kernel_code **code, cx_error *err);

void write_kernel_code(const kernel_code *code, const char *prefix, text_buffer *out);

/* A GPU's code for a kernel with array accumulators, with the same failures and variables as its plain code. If it only
 * folds, its threads may share one copy. It then calls
 *
 *   void cx_fold_element(int n, char *at, char *value);
 *
 * which must merge the value into the element atomically. */
cx_status code_for_arrays(const kernel_info *kernel, bool is_shared, const kernel_code **code, cx_error *err);

/* Code whose loads and stores can be sent to a private copy, such as one in registers. Its user first defines
 *
 *   int k_moved_to(int site);
 *
 * which gives the offset of the site's copy, or -1 for a site that stays, and for -1. k_run takes a last argument
 * `char *cells`, from which the offsets count. */
typedef struct movable_code {
  kernel_code code;
  kernel_accesses accesses;
  const access_site *sites;
  int site_count;
  int64_t data_cost; /* like a kernel's cost, but only of what it computes from data, and twice that for 64 bits */
} movable_code;

/* For a kernel whose effects are in no doubt. NULL if it has too many sites, or there is no memory. */
const movable_code *movable_code_of_kernel(const kernel_info *kernel);

/* ---- Teams, for a kernel that has a CX_EACH ---- */

enum { MAX_SURVEYED_NESTS = 24, SURVEYED_RANK = 3, EXTENT_TERMS = 3, OPERANDS_OF_A_TERM = 2 };

/* In the argument struct. With no bytes it stands for 1. */
typedef struct integer_argument {
  size_t at, bytes;
} integer_argument;

/* The product of all its members. */
typedef struct extent_term {
  double factor;
  integer_argument arguments[OPERANDS_OF_A_TERM];
} extent_term;

/* About how many rounds a loop has: the sum of the terms. */
typedef struct team_extent {
  bool is_known;
  extent_term terms[EXTENT_TERMS];
} team_extent;

/* A CX_EACH with those directly inside it. */
typedef struct surveyed_nest {
  int64_t weight; /* about how often an iteration runs it */
  int64_t cost;   /* of one round */
  int rank;
  team_extent extents[SURVEYED_RANK];
} surveyed_nest;

typedef struct team_survey {
  const char *obstacle; /* NULL, or why it has no team code */
  int64_t outer_cost;   /* of what every lane would repeat */
  size_t array_bytes;   /* of the outer objects that its rounds write */
  int64_t tile_rounds;  /* the most elements in an array of two dimensions that lanes could keep in registers, or 0 */
  int nest_count;
  surveyed_nest nests[MAX_SURVEYED_NESTS];
} team_survey;

/* NULL if there is no memory. */
const team_survey *team_survey_of_kernel(const kernel_info *kernel);

/* Code in which `lanes` threads run each iteration together. All call k_run, with a last argument `cx_team *team`, and
 * all get its result, which numbers failures as the plain code does. Only the first adds to its `sums`. The code's user
 * first defines:
 *
 *   cx_team                        with `unsigned lane, pending`, `char **accumulators`, and `char *memory`, which
 *                                  the lanes have in common
 *   cx_sync_lanes(team, lanes)     a barrier, which clears `pending`
 *   cx_hand_out(team, lanes, x)    gives the variable `x` the value that it has in the first lane
 *   cx_take_from_later_lane(team, lanes, step, own, later, padding)
 *                                  sets `later` to `own` of the lane 2 ^ step further on. The code combines the two,
 *                                  for each step from 0; only lanes that are multiples of 2 ^ (step + 1) matter.
 *                                  If bit k of `padding` is set, the four bytes from 4 k do not
 *   cx_hand_out_total(team, lanes, own)    ends those steps, as cx_hand_out would */
typedef struct team_code {
  kernel_code code;
  int lanes;
  size_t memory_bytes, memory_align;
  size_t exchanged_bytes; /* of the largest variable that goes from one lane to another */
} team_code;

/* `lanes` is a power of two, up to MAX_LANES. `*code` is NULL if there is an obstacle. False if there is no memory. */
bool team_code_of_kernel(const kernel_info *kernel, int lanes, const team_code **code);

/* ---- For check=on ---- */

/* An expression whose access is checked, or the name of a local. */
typedef struct checked_site {
  const char *text;
  const char *file; /* without its folder */
  int line;
  size_t element_size; /* of the array that it is in; or 0 */
} checked_site;

/* All sites from this one on share its number. */
enum { MAX_CHECK_SITES = 8000 };

/* Code for check=on, which also needs jit/check_prelude.h. Its failures and variables are those of the plain code. It
 * defines `cx_native_check_state`, which returns its cx_check_state. */
typedef struct instrumented_code {
  kernel_code code;
  const checked_site *sites; /* the code numbers them from 1 */
  int site_count;
  bool has_rounds; /* of a CX_EACH */
} instrumented_code;

cx_status instrumented_code_of_kernel(const kernel_info *kernel, const instrumented_code **code, cx_error *err);

/* ---- For cexec-cc ---- */

/* Writes the declarations that any of the kernels needs, as a source_file's `preprocessed`. They have one source file.
 * A kernel that is refused needs those that were read until then, so that it is refused again in the same words. */
cx_status write_used_declarations(const kernel_info *const *kernels, size_t count, text_buffer *out, cx_error *err);

#endif
