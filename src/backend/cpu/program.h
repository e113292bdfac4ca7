/* A segment prepared for the CPU: a flat program, so that it can pause between the rounds of a loop. */
#ifndef CEXEC_BACKEND_CPU_PROGRAM_H
#define CEXEC_BACKEND_CPU_PROGRAM_H

#include "backend/cpu/pass.h"
#include "backend/cpu/tiles.h"

/* A branch of a fork, or the whole of a run of phases. */
typedef struct branch_path {
  struct branch_path *outer;
  uint32_t first_level;
  uint32_t last_level; /* that runs, if `failure` is the program's latest */
  unsigned failure;
} branch_path;

/* Passes that run side by side, with a barrier after them. Their blocks are numbered through. */
typedef struct phase {
  pass *passes;
  uint32_t *ends; /* for each pass, the number after its last block */
  uint32_t pass_count;
  uint32_t launches;
  bool size_varies;
  bool reads_variables; /* under jit=on */
  double work;          /* iterations and bytes */
  double ns_per_work;   /* as last measured */
  int width;            /* the threads that this phase repays; 0 until it has been measured */
  unsigned runs;
} phase;

typedef enum opcode { OP_PHASE, OP_LOOP_BEGIN, OP_LOOP_TEST, OP_LOOP_END, OP_TILES, OP_BRANCH, OP_JUMP, OP_END } opcode;

typedef struct instruction {
  opcode code;
  struct instruction *next, *target;
  union {
    phase phase;
    tiled_loop *tiles;
    const loop_node *loop;
    const bool *condition;
  };
} instruction;

typedef struct program {
  arena memory;
  instruction *first;
  instruction *paused_at;
  const phase *widest; /* the last phase that repaid a team */
  unsigned failures;   /* so far */
} program;

/* After the phase `failed`, runs what does not come after the failure. */
void finish_other_branches(program *whole, const instruction *failed, const failure_report *report);

#endif
