/* The launches in one run of an outermost fork. Only for the thread that holds the checks' lock. */
#ifndef CEXEC_BACKEND_SHUFFLE_CHECK_HISTORY_H
#define CEXEC_BACKEND_SHUFFLE_CHECK_HISTORY_H

#include "backend/shuffle/check/past.h"
#include "jit/check_state.h"
#include "lang/lang.h"

/* Enough to say who made a stamp. */
typedef struct launch_record {
  cx_stamp begin, end;
  const kernel_info *kernel; /* NULL for a copy */
  const instrumented_code *code;
  int64_t first[DIMENSIONS], extent[DIMENSIONS];
  uint32_t chain, next_in_chain;
  size_t first_crowd;
} launch_record;

/* The reads, or the atomic updates, that unordered launches have made of a cell. The cell holds a marker in their
 * place. They name no iteration, so that many cells can share one crowd. */
typedef struct crowd {
  cx_stamp latest;
  cx_stamp earlier; /* a stamp, or the marker of another crowd */
} crowd;

/* A marker is on a track of its own, and in the first times of the launch that made its crowd. */
enum { MARKERS_TRACK = CX_TRACK_COUNT - 1, MARKER_TIMES = 1024 * CX_TICK };

static inline bool is_marker(cx_stamp stamp) { return cx_track_of(stamp) == MARKERS_TRACK; }

/* Returns its marker; or 0, if there is no room. `launch` is the one that is running. */
cx_stamp add_crowd(const past *p, const launch_record *launch, crowd added);

/* `launch` has made the marker. */
crowd crowd_at(const past *p, const launch_record *launch, cx_stamp marker);

/* Gives a launch that comes after `p` its chain, adds its track to its `begin`, and tells `state` what is ordered
 * before it. */
void place_launch(const past *p, launch_record *launch, cx_check_state *state);

/* The launch of the same fork that made the stamp, or NULL. Sets `*between` to the times around it that share its
 * answer. */
const launch_record *find_launch(const past *p, cx_stamp stamp, cx_period *between);

typedef enum launch_order {
  LAUNCH_UNORDERED,
  LAUNCH_LENT, /* it comes before only because of the consumer that happened to start a split */
  LAUNCH_BEFORE
} launch_order;

launch_order order_of_launch(const launch_record *launch, const past *p);

/* Notes that the running launch, whose past is `p`, needs the lent one to come first. `race` is for a consumer that
 * would not have lent it. False if there is no memory. */
bool rely_on(const launch_record *lent, const past *p, const cx_error *race);

/* The race that there would have been if `consumer` had started the split that has ended with `body`; or NULL. */
const cx_error *find_unmet_reliance(const past *consumer, const past *body);

/* When it has run. False if memory has run out, now or earlier. */
bool past_add(past **p, launch_record launch);

#endif
