/* What the parts of the generator share. */
#ifndef TESTS_RANDOM_GENERATOR_H
#define TESTS_RANDOM_GENERATOR_H

#include "program.h"

typedef enum certainty { NEVER, PERHAPS, ALWAYS } certainty;

/* What holds at one point of a pipeline, on every path to it. */
typedef struct site {
  int scheduler;
  int least, most; /* values */
  certainty sent;  /* whether a step of this branch has sent */
  unsigned readable, writable;
  int depth;
  int rounds; /* of all loops round it together */
  bool in_loop, may_fail, in_split, has_siblings;
  bool one_segment; /* only what a device can take whole */
} site;

typedef struct generator {
  program *program;
  const machine *machine;
  uint64_t state;
  int size;
  int schedulers[3];
  unsigned split_arrays[MOST_SPLITS];
  int split_least[MOST_SPLITS], split_most[MOST_SPLITS];
  int recent_array;
} generator;

/* 0..n-1. Never draw twice in one expression: compilers differ in the order, and a seed must mean one pipeline. */
int draw(generator *g, int n);
bool one_in(generator *g, int n);

step *new_step(generator *g, step_kind kind, const site *at);
void add_child(step *parent, step *child);
step *pair_of(generator *g, step_kind kind, const site *at, step *first, step *second);

void note_sending(site *at, int least, int most);
void take_values(site *at, const site *from);

/* The values come from `at` or from `other`. */
void note_either(site *at, const site *other);

site inside(const site *at);

/* An element of one of `arrays` that the host can touch, or NOWHERE. */
place host_element(generator *g, unsigned arrays);

unsigned kernel_arrays(const generator *g, const site *at);
place array_start(generator *g, unsigned arrays);
place scalar_input(generator *g, const site *at, unsigned arrays);

/* May turn a `blend` into a `checked`, which fails in one run of 1 to 16. */
void let_kernel_fail(generator *g, const site *at, step *s);

/* The arrays and the range of a loop that the planner may rotate. */
typedef struct solver {
  place u, v;
  bool is_on_grid;
} solver;

/* False if there are too few arrays. */
bool pick_solver(generator *g, const site *at, solver *picked);

/* Each moves `at` past the step that it returns. */
step *generate_pipe(generator *g, site *at);
step *on_own_scheduler(generator *g, site *at);
step *generate_plain(generator *g, step_kind kind, site *at);
step *generate_move(generator *g, step_kind kind, site *at);
step *generate_when_all(generator *g, step_kind kind, site *at);
step *generate_when_any(generator *g, step_kind kind, site *at);
step *generate_dag(generator *g, step_kind kind, site *at);
step *generate_scope(generator *g, step_kind kind, site *at);
step *generate_future(generator *g, step_kind kind, site *at);
step *generate_host_function(generator *g, step_kind kind, site *at);
step *generate_kernel(generator *g, site *at);
step *generate_kernels(generator *g, site *at);
step *generate_combine(generator *g, site *at);
step *generate_copy(generator *g, site *at);
step *generate_into(generator *g, site *at);
step *generate_bulk(generator *g, site *at);
step *generate_measurement(generator *g, site *at, const solver *of);
step *generate_update(generator *g, site *at, const solver *of);

/* Sends one bool, made from the first incoming value or an array element. */
step *generate_test(generator *g, site *at);

#endif
