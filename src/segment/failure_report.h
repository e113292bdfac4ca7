/* The failure that a segment reports, and which of several that is. This file is both C and a GPU's C++. */
#ifndef CEXEC_SEGMENT_FAILURE_REPORT_H
#define CEXEC_SEGMENT_FAILURE_REPORT_H

enum { FAILURE_TEXT_BYTES = 201 };

/* The greatest is reported. All zero is below every failure's. */
typedef struct failure_rank {
  unsigned long long number, tie;
} failure_rank;

typedef struct kernel_failure {
  const void *launch; /* its kernel_node */
  long long number;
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
static inline unsigned long long rank_of_number(kernel_failure f) {
  return f.assertion ? ~0ULL : (unsigned long long)f.number ^ ~0ULL >> 1;
}

/* The least code, and then a hash of the text, so that the order of arrival never decides. */
static inline unsigned long long rank_of_tie(kernel_failure f, const char *text) {
  if (f.assertion) return ~0ULL - (unsigned)f.assertion;
  unsigned hash = 0;
  for (int k = 0; text && k < FAILURE_TEXT_BYTES - 1 && text[k]; ++k)
    hash = (hash ^ (unsigned char)text[k]) * 16777619U;
  return (unsigned long long)((unsigned)f.code ^ ~0U >> 1) << 32 | hash >> 1 | 1;
}

static inline void describe_failure(failure_report *report, kernel_failure f, const char *text) {
  report->what = f;
  int k = 0;
  for (; text && k < FAILURE_TEXT_BYTES - 1 && text[k]; ++k) report->text[k] = text[k];
  report->text[k] = 0;
}

#endif
