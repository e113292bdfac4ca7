/* What a kernel under check=on shares with the library. It is also the start of that kernel's source, so it includes
 * nothing.
 *
 * Each iteration, and each round of a CX_EACH, runs at a time of its own. A cell holds two stamps for a few bytes of
 * memory: of a write and of a read. A stamp is a time, plus the number of the site, the kind of the access, and a
 * track. Launches that are in order share a track, as far as they can. */
#ifndef CEXEC_JIT_CHECK_STATE_H
#define CEXEC_JIT_CHECK_STATE_H

typedef unsigned long cx_stamp;

enum {
  CX_STAMP_SITE = (1 << 13) - 1,
  CX_STAMP_WRITES = 1 << 13,
  CX_STAMP_IS_ATOMIC = 1 << 14,
  CX_TRACK_SHIFT = 15,
  CX_TRACK_COUNT = 16,
  CX_TICK = CX_TRACK_COUNT << CX_TRACK_SHIFT /* from one time to the next */
};

typedef struct cx_cell {
  cx_stamp write; /* 0 if nothing has written it */
  cx_stamp read;
} cx_cell;

typedef enum cx_access {
  CX_LOAD,        /* all its bytes must have been written */
  CX_LOAD_RECORD, /* only some must, since a struct has padding */
  CX_LOAD_ANY,    /* none must */
  CX_STORE,
  CX_MODIFY,  /* a load and a store */
  CX_UPDATE,  /* the same, atomically */
  CX_EXCHANGE /* the same, where nothing need have been written */
} cx_access;

enum { CX_CELL_SIZES = 4 };

/* Memory with cells. A kernel knows it by addresses from `begin`, but its bytes are `distance` further on. */
typedef struct cx_view {
  char *begin;
  long distance;
  cx_cell *cells;
  struct region *region;
  unsigned long whole_cells[CX_CELL_SIZES]; /* at n: how many there are, if each covers 2^n bytes; or else 0 */
} cx_view;

/* A local whose address is taken, a value from CX_IN or CX_OUT, or an array accumulator. Each pointer into one has its
 * number in the top bits, so it is known which object an access was meant for, however far it misses. */
typedef struct cx_object {
  char *begin; /* with the number */
  unsigned long bytes;
  int name;       /* a site; or the complement of a parameter's number */
  int depth;      /* how many CX_EACH are around its declaration, through all calls */
  int cell_shift; /* CX_CELL_SIZES, until a round of a CX_EACH inside that has touched it */
  cx_cell *cells;
} cx_object;

typedef struct cx_constant {
  const char *begin; /* NULL ends a list */
  unsigned long bytes;
} cx_constant;

enum {
  CX_TAG_SHIFT = 48,
  CX_MAX_OBJECTS = 1024, /* object 0 is unused, and the last stands for all that found no room */
  CX_FOLDED = 1 << 30,   /* the depth of an accumulator, into which any round may fold */
  CX_VIEW_SHIFT = 24,
  CX_VIEW_COUNT = 512
};

/* What the kernel leaves to the library. After a finding these do not return. */
typedef struct cx_check_calls {
  /* `root` is the pointer that `at` was computed from. Returns where the bytes are. */
  char *(*touch)(char *root, char *at, unsigned long bytes, cx_access access, int site);
  void (*leave_array)(long subscript, long length, int site);
  char *(*find_text)(char *at);
  char *(*allocate)(unsigned long bytes);
  void (*release)(char *at, int site);
  void (*begin_iteration)(void); /* these four are only for a kernel with a CX_EACH */
  void (*begin_each)(int depth, long first_index, int site);
  void (*begin_round)(int depth, long index);
  void (*end_each)(int depth);
} cx_check_calls;

/* The times from `begin`, for a `length`. */
typedef struct cx_period {
  cx_stamp begin, length;
} cx_period;

typedef struct cx_check_state {
  cx_stamp now;                              /* of the innermost round or iteration; what has come since is its own */
  cx_stamp launch;                           /* all from here on is of this launch */
  cx_stamp all_ordered;                      /* all before this is ordered before this launch */
  cx_stamp ordered_on_track[CX_TRACK_COUNT]; /* the same, for the stamps of one track */
  cx_period also_ordered[CX_TRACK_COUNT];    /* a later launch there, which was last found to be */

  /* For a kernel with a CX_EACH. */
  cx_stamp latest;        /* time that has been given out */
  cx_period before_each;  /* the part of this iteration before its outermost open CX_EACH */
  cx_period outer_rounds; /* the earlier rounds of that one; none, if it is the innermost */
  cx_stamp inner_begin;   /* of the innermost */
  int depth;              /* of the open CX_EACH */

  int object_count;
  int call_site; /* of the latest call into the C library */
  const cx_check_calls *calls;
  const cx_constant *constants;
  unsigned long views_version;  /* of the library's list of regions, when `views` was last emptied */
  cx_view views[CX_VIEW_COUNT]; /* a cache, by cx_view_of */
  cx_object objects[CX_MAX_OBJECTS];
} cx_check_state;

_Static_assert((sizeof(cx_view) & (sizeof(cx_view) - 1)) == 0, "so that one shift and one mask find a view");

static inline cx_view *cx_view_of(cx_check_state *state, const char *root) {
  const unsigned long scaled = (unsigned long)root / ((1UL << CX_VIEW_SHIFT) / sizeof(cx_view));
  return (cx_view *)(void *)((char *)state->views + (scaled & (CX_VIEW_COUNT - 1) * sizeof(cx_view)));
}

static inline unsigned long cx_tag_of(const char *at) { return (unsigned long)at >> CX_TAG_SHIFT; }
static inline char *cx_untagged(const char *at) { return (char *)((unsigned long)at & ((1UL << CX_TAG_SHIFT) - 1)); }

static inline char *cx_add_object(cx_check_state *state, const void *at, unsigned long bytes, int name, int depth) {
  const unsigned long tag = state->object_count < CX_MAX_OBJECTS - 1 ? state->object_count : CX_MAX_OBJECTS - 1;
  char *const begin = (char *)((unsigned long)at | tag << CX_TAG_SHIFT);
  cx_object *object = &state->objects[tag];
  ++state->object_count;
  if (tag == CX_MAX_OBJECTS - 1) return begin;
  object->begin = begin;
  object->bytes = bytes;
  object->name = name;
  object->depth = depth;
  object->cell_shift = CX_CELL_SIZES;
  return begin;
}

static inline int cx_is_in(cx_period period, cx_stamp stamp) { return stamp - period.begin < period.length; }

static inline unsigned long cx_track_of(cx_stamp stamp) { return (stamp >> CX_TRACK_SHIFT) % CX_TRACK_COUNT; }

/* False if that is not known. */
static inline int cx_is_before_launch(const cx_check_state *state, cx_stamp stamp) {
  return stamp < state->ordered_on_track[cx_track_of(stamp)] ||
         cx_is_in(state->also_ordered[cx_track_of(stamp)], stamp);
}

#endif
