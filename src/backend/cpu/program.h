/* A segment prepared for the CPU: a flat program, so that it can pause between the rounds of a loop. */
#ifndef CEXEC_BACKEND_CPU_PROGRAM_H
#define CEXEC_BACKEND_CPU_PROGRAM_H

#include "backend/cpu/fork.h"
#include "backend/cpu/tiles.h"

typedef enum opcode {
  OP_PHASE,
  OP_FORK,
  OP_LOOP_BEGIN,
  OP_LOOP_TEST,
  OP_LOOP_END,
  OP_TILES,
  OP_BRANCH,
  OP_JUMP,
  OP_END
} opcode;

typedef struct instruction {
  opcode code;
  struct instruction *next, *target;
  union {
    phase phase;
    cpu_fork *fork;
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
} program;

#endif
