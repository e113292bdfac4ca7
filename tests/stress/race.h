/* Races between threads, run many times over. A sanitizer sees what the checks cannot. */
#ifndef CEXEC_TESTS_RACE_H
#define CEXEC_TESTS_RACE_H

#include "harness/kernels.h"

enum { STRESSED = ON_CPU | ON_SHUFFLE | ON_CUDA_AUTO | ON_OPENCL, RACERS = 3 };

/* How often to repeat a race. $CEXEC_STRESS_ROUNDS sets it, for a long hunt. */
int race_rounds(void);

/* Calls body(user, racer) on RACERS threads, the caller's as racer 0, and waits for them.
 * They set off together, give or take a pause that differs from call to call. */
void race(void (*body)(void *user, int racer), void *user);

#endif
