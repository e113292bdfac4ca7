/* What the parts of the model share: model.c searches, interpret.c follows control, interpret_data.c computes. */
#ifndef TESTS_RANDOM_INTERPRETER_H
#define TESTS_RANDOM_INTERPRETER_H

#include "model.h"

enum { MOST_CHOICES = 20000 };

/* The state of one path through the pipeline. */
typedef struct flow {
  message message;
  moment now;       /* the latest event that comes before this point */
  int noticed;      /* the id of a stop token that is known to be set */
  bool sent;        /* a sending step has run in this branch */
  bool device_busy; /* so a host wait may come, which notices a stop */
} flow;

/* The stop requests that can reach a step, innermost first. */
typedef struct stop_token {
  const struct stop_token *outer;
  request request;
  int id;
} stop_token;

typedef struct split_state {
  bool has_run, was_stopped, has_starter, has_leaver;
  flow result;
} split_state;

typedef struct choice {
  int taken, options;
} choice;

/* One run of the model. */
typedef struct attempt {
  const program *program;
  const machine *machine;
  const record *seen;
  verdict *verdict;
  bool rejected;
  long progress, furthest;
  int choices_made, choices_fixed; /* the fixed ones are replayed, and each later one takes option 0 */
  uint64_t path;                   /* a hash of the choices made and the sequences begun */
  int last_token;                  /* the id of the innermost */
  int start;
  int64_t round;
  split_state splits[MOST_SPLITS];
  int call_count[MOST_STEPS];
  int64_t kernel_runs[MOST_STEPS];
  choice choices[MOST_CHOICES];
  int64_t arrays[ARRAYS][MOST_ELEMENTS + SPARE_ELEMENTS];
} attempt;

int choose(attempt *a, int options);

/* Names this point of this attempt, and the same point of those that made the same choices so far. */
uint64_t begin_sequence(attempt *a);

/* Ends the attempt if other choices within `sequence` have led to the same state. Else the search is exponential. */
void reject_if_explored(attempt *a, uint64_t sequence, int64_t position, const flow *f);

/* Ends the attempt. */
void reject(attempt *a, const char *format, ...) __attribute__((format(printf, 2, 3)));

void interpret(attempt *a, const step *s, const stop_token *stop, flow *f);

/* Runs the bodies that no consumer waited for, and checks what was assumed of the others. */
void settle_splits(attempt *a);

void send_values(flow *f, int count, const int64_t *values);

/* Checks the step's next call in the record, and returns its digest. */
int64_t interpret_call(attempt *a, const step *s, flow *f);
void interpret_host_function(attempt *a, const step *s, flow *f);

/* Kernels, copies, CX_INTO and cx_bulk. */
void interpret_data(attempt *a, const step *s, flow *f);

#endif
