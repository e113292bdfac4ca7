/* Loops and branches on a device that has no graphs.
 *
 * The segment is lowered as for a graph. Each condition is then a word in device memory, its gate. The host queues all
 * the launches behind a gate, and they do nothing if it is shut. One that steers then shuts the gates that it would
 * have set, so a launch need look only at the innermost. The host queues a loop's rounds in batches, and reads the
 * gates between them. */
#ifndef CEXEC_GPU_GATES_H
#define CEXEC_GPU_GATES_H

#include "backend/gpu/host_driven.h"

/* Numbers the conditions, and gives each action its gate. A copy behind one becomes a launch. False if memory ran out.
 */
bool assign_gates(lowering *lowered, const loaded_kernel *copy_kernel, arena *memory);

/* `gates` is device memory for all of them. */
void bind_gates(action *first, const unsigned *gates);
void aim_steering_at_gates(launch *l, const unsigned *gates);

/* For a DO_WHILE between two batches. Time limits a batch, and so do the rounds that a condition would waste. */
void resize_batch(action *loop, int64_t elapsed_ns);
int64_t rounds_of_next_batch(const action *loop);

/* As the advance_ functions of host_driven.c, for the kinds of action that a graph would hold. */
bool advance_with_gates(host_run *run, action *a);

#endif
