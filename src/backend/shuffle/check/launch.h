/* The kernel or copy that is being checked, and the parts of the checker. Only for the holder of the checks' lock. */
#ifndef CEXEC_BACKEND_SHUFFLE_CHECK_LAUNCH_H
#define CEXEC_BACKEND_SHUFFLE_CHECK_LAUNCH_H

#include "backend/shuffle/check/history.h"
#include "backend/shuffle/check/regions.h"
#include "segment/segment.h"

#include <setjmp.h>

/* From the start of a launch. After its markers, it reads the limit of its range. */
enum { LIMIT_TIME = MARKER_TIMES, FIRST_ITERATION_TIME = LIMIT_TIME + CX_TICK };

/* What a cell's `earlier` stamp becomes when `own` joins it: a marker, or 0 if `own` comes after all of it. */
typedef struct known_joining {
  cx_stamp earlier, own, marker;
} known_joining;

enum { KNOWN_JOININGS = 16 };

/* Beside those of instrumented_code. */
enum { SITE_OF_LIMIT = MAX_CHECK_SITES + 1, SITE_OF_TOTALS, SITE_OF_COPY, SITE_OF_SWAP };

typedef struct checked_launch {
  cx_check_state *state;
  launch_record record;
  const past *past;
  const segment *segment;  /* NULL for a copy or a swap */
  const kernel_node *node; /* NULL for a copy */
  const void *args;        /* the copy that the kernel is given */
  cx_period unordered;     /* the times of the launch that was last found not to come before this one */
  cx_stamp ordered_marker; /* the last whose whole crowd was found to come before it */
  known_joining joinings[KNOWN_JOININGS];
  cx_error *err;
  jmp_buf failed;
} checked_launch;

extern checked_launch running;

/* One access. */
typedef struct touch {
  const char *at; /* as the kernel knows it */
  size_t bytes;
  cx_access access;
  int site;
} touch;

/* What it lies in, or was meant to. */
typedef struct holder {
  const char *begin;
  size_t bytes;
  const cx_object *object; /* or NULL */
} holder;

/* ---- launch.c ---- */

/* Takes the lock, and calls `work`, which a finding jumps out of. `record` lacks only its times. */
cx_status run_checked(cx_check_state *state, launch_record record, past **so_far, cx_error *err, void (*work)(void *),
                      void *user);

/* ---- races.c ---- */

/* Checks the access against earlier ones, and records it. `r` is NULL for an object. */
void note_touch(const touch *t, const holder *in, shadow *s, const region *r);

/* Makes cells begin where these bytes begin and end. */
void fit_cells(shadow *s, size_t offset, size_t bytes);

/* ---- accesses.c ---- */

extern const cx_check_calls check_calls;

void forget_views(void);

/* The region that the access lies in; or NULL, if `root` is near none. */
region *region_for(const char *root, const touch *t);

/* ---- copies.c ---- */

cx_status check_swap(const kernel_node *swap, past **so_far, cx_error *err);

/* ---- rounds.c ---- */

void begin_iteration(void);
void begin_each(int depth, long first_index, int site);
void begin_round(int depth, long index);
void end_each(int depth);

/* Frees what the launch has kept about them. */
void forget_rounds(void);

/* For a stamp of this launch: 0 if it is from another iteration, n if from another round of the nth open CX_EACH, and
 * otherwise -1. */
int depth_of_parting(cx_stamp stamp);

/* For a stamp of this launch. Iterations are numbered from 0, in the order of their indices. */
int64_t iteration_at(cx_stamp stamp);
long round_at(int depth, cx_stamp stamp);
int site_of_each(int depth);

/* The cells of an object, which it gets now if it has none. */
shadow *shadow_of_object(const cx_object *object);

/* ---- report.c ---- */

/* Keeps the report of a race with a launch that is only lent, in case a later consumer does not come after it. */
void note_reliance(const touch *t, const holder *in, cx_stamp earlier);

/* Each of these ends the launch. */
_Noreturn void report_no_memory(void);
_Noreturn void report_subscript(long subscript, long length, int site);
_Noreturn void report_outside(const touch *t, const holder *in);
_Noreturn void report_unreachable(const touch *t);
_Noreturn void report_bad_free(int site);
_Noreturn void report_unwritten(const touch *t, const holder *in);
_Noreturn void report_race(const touch *t, const holder *in, cx_stamp earlier);

#endif
