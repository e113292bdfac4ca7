/* All that can be seen of one program's run. The model must account for every part of it. */
#ifndef TESTS_RANDOM_RECORD_H
#define TESTS_RANDOM_RECORD_H

#include "mix.h"
#include "program.h"

enum { MOST_CALLS = MOST_STARTS * MOST_ROUNDS, UNSEEN_SCHEDULER = -2 };

/* One clock counts all events of a run, from 1. */
typedef int64_t moment;
#define END_OF_TIME INT64_MAX

/* What reaches a step. */
typedef struct message {
  channel channel;
  int code;
  int count;
  int64_t values[MOST_VALUES + 1];
} message;

/* One call of a host function. */
typedef struct host_call {
  moment at;
  int64_t digest;
  int scheduler;
  channel channel;
  int count;
} host_call;

/* A stop request took effect at some time between these two. Both are END_OF_TIME if there was none. */
typedef struct request {
  moment begun, ended;
} request;

typedef struct record {
  moment started[MOST_STARTS];
  request requests[STOP_SOURCES];
  int call_count[MOST_STEPS];
  /* How often each step had run when each start completed. A kernel with no iterations does not count. */
  int64_t runs[MOST_STARTS][MOST_STEPS];
  int64_t *arrays[ARRAYS]; /* at the end */
  host_call calls[MOST_STEPS][MOST_CALLS];
} record;

static inline int64_t initial_element(int array, int64_t k) { return mix(k, array); }

/* `peeked` is the step's x. */
static inline int64_t digest_of(const message *in, int64_t peeked) {
  int64_t digest = mix(mix(in->channel, in->channel == ERROR ? in->code : 0), peeked);
  for (int k = 0; in->channel == VALUES && k < in->count; ++k) digest = mix(digest, in->values[k]);
  return digest;
}

#endif
