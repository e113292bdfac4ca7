/* The failure that a segment reports, and which of several that is. This file is C, C++ and OpenCL C. */
#ifndef CEXEC_SEGMENT_FAILURE_REPORT_H
#define CEXEC_SEGMENT_FAILURE_REPORT_H

/* Of 64 bits. OpenCL C keeps `long long` for 128. */
#ifdef __OPENCL_C_VERSION__
typedef long failure_long;
typedef unsigned long failure_ulong;
#else
typedef long long failure_long;
typedef unsigned long long failure_ulong;
#endif

enum { FAILURE_TEXT_BYTES = 201 };

/* The greatest is reported. All zero is below every failure's. */
typedef struct failure_rank {
  failure_ulong number, tie;
} failure_rank;

typedef struct kernel_failure {
  const void *launch; /* its kernel_node */
  failure_long number;
  int code;
  int assertion; /* 0 for cx_kernel_fail; else what the emitted code returned, and the other two mean nothing */
} kernel_failure;

/* Written under a lock. It holds a failure if `rank.tie` is not 0. */
typedef struct failure_report {
  failure_rank rank;
  kernel_failure what;
  char text[FAILURE_TEXT_BYTES];
} failure_report;

/* Assertions come first, since plain C would not get past one. Then the least number. */
static inline failure_ulong rank_of_number(kernel_failure f) {
  return f.assertion ? ~(failure_ulong)0 : (failure_ulong)f.number ^ ~(failure_ulong)0 >> 1;
}

/* The least code, and then a hash of the text, so that the order of arrival never decides. */
static inline failure_ulong rank_of_tie(kernel_failure f, const char *text) {
  if (f.assertion) return ~(failure_ulong)0 - (unsigned)f.assertion;
  unsigned hash = 0;
  for (int k = 0; text && k < FAILURE_TEXT_BYTES - 1 && text[k]; ++k)
    hash = (hash ^ (unsigned char)text[k]) * 16777619U;
  return (failure_ulong)((unsigned)f.code ^ ~0U >> 1) << 32 | hash >> 1 | 1;
}

static inline void describe_failure(failure_report *report, kernel_failure f, const char *text) {
  report->what = f;
  int k = 0;
  for (; text && k < FAILURE_TEXT_BYTES - 1 && text[k]; ++k) report->text[k] = text[k];
  report->text[k] = 0;
}

#endif
