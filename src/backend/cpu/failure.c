#include "backend/cpu/failure.h"

#include <cexec/kernel.h>
#include <inttypes.h>
#include <stdio.h>

THREAD_LOCAL const pass_kernel *running_kernel;

static mutex lock; /* for writing any report */

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&lock); }

void record_failure(const pass_kernel *k, kernel_failure what, const char *text) {
  failure_report *report = k->report;
  if (k->failed && !atomic_load_explicit(k->failed, memory_order_relaxed)) atomic_store(k->failed, true);
  const unsigned long long number = rank_of_number(what);
  if (number < __atomic_load_n(&report->rank.number, __ATOMIC_RELAXED)) return;
  const unsigned long long tie = rank_of_tie(what, text);
  what.launch = k->node;
  mutex_lock(&lock);
  if (number > report->rank.number || (number == report->rank.number && tie > report->rank.tie)) {
    describe_failure(report, what, text);
    report->rank.tie = tie;
    __atomic_store_n(&report->rank.number, number, __ATOMIC_RELAXED);
  }
  mutex_unlock(&lock);
}

void cx_kernel_fail(cx_status code, const char *text, int64_t number) {
  if (running_kernel && running_kernel->report)
    record_failure(running_kernel, (kernel_failure){.number = number, .code = code}, text);
  else
    (void)fprintf(stderr, "cexec: cx_kernel_fail was called outside a kernel, so no step fails: %s %" PRId64 "\n",
                  text ? text : "", number);
}
