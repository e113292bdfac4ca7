/* A function whose body the kernels of failures.c cannot see. */
#ifndef CEXEC_TESTS_FAILURES_ELSEWHERE_H
#define CEXEC_TESTS_FAILURES_ELSEWHERE_H

#include <stdint.h>

int64_t take_one_elsewhere(int64_t stock, int64_t row);

#endif
