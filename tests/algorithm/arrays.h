/* Seeded inputs, and arrays on a scheduler. All last until free_arrays, or the end of the test. */
#ifndef CEXEC_TESTS_ALGORITHM_ARRAYS_H
#define CEXEC_TESTS_ALGORITHM_ARRAYS_H

#include "harness/harness.h"

uint64_t random_bits(void);

void *host_array(int64_t n, size_t size);
void *device_copy(cx_scheduler *s, const void *host, int64_t n, size_t size);
void *device_junk(cx_scheduler *s, int64_t n, size_t size);
void free_arrays(void);

#define HOST(type, n) ((__typeof__(type) *)host_array(n, sizeof(type)))
#define UPLOAD(s, host, n) ((__typeof__((host)[0]) *)device_copy(s, host, n, sizeof *(host)))
#define JUNK(s, type, n) ((__typeof__(type) *)device_junk(s, n, sizeof(type)))

/* The first n elements must have the same bytes. */
#define CHECK_ARRAY(s, device, wanted, n) check_array(__FILE__, __LINE__, s, device, wanted, n, sizeof *(wanted))
void check_array(const char *file, int line, cx_scheduler *s, const void *device, const void *wanted, int64_t n,
                 size_t size);

/* Run `work`, and return what it sends. */
int64_t count_from(cx_scheduler *s, cx_sender *work);
bool answer_from(cx_scheduler *s, cx_sender *work);

/* Calls `check` with random, equal, sorted, reversed, repeating and extreme keys, at sizes around every boundary. */
typedef void input_check(cx_scheduler *s, int *keys, int64_t n);
void for_each_input(cx_scheduler *s, input_check *check);

#endif
