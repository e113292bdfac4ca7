#include "harness/kernels.h"

#include "harness/grain.h"

#include <stdlib.h>
#include <string.h>

void *host_bytes(size_t bytes) {
  void *p = calloc(1, bytes);
  CHECK(p);
  test_defer(free, p);
  return p;
}

void *device_bytes(cx_scheduler *s, size_t bytes) {
  void *p = cx_alloc(s, bytes);
  CHECK(p);
  test_defer(cx_free, p);
  CHECK_RUN(s, cx_copy(p, host_bytes(bytes), bytes));
  return p;
}

void *pinned_bytes(cx_scheduler *s, size_t bytes) {
  void *p = cx_alloc_host(s, bytes);
  CHECK(p);
  test_defer(cx_free, p);
  return memset(p, 0, bytes);
}

int64_t *device_array(cx_scheduler *s, int64_t n) { return device_bytes(s, (size_t)n * sizeof(int64_t)); }

int64_t *pinned_array(cx_scheduler *s, int64_t n) { return pinned_bytes(s, (size_t)n * sizeof(int64_t)); }

int64_t fetch(cx_scheduler *s, const int64_t *cell) {
  int64_t value = INT64_MIN;
  CHECK_RUN(s, cx_copy(&value, cell, sizeof value));
  return value;
}

void check_compiles(cx_sender *work) {
  cx_error err = {0};
  const cx_status status = cx_check_kernels(work, &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}

CX_FOR_KERNEL(fill_kernel, (i), ((int64_t *, x), (int64_t, value)), { x[i] = value; })

cx_sender *fill(int64_t *x, int64_t n, int64_t value) {
  return CX_FOR(fill_kernel, cx_range1(n), .x = x, .value = value);
}

CX_FOR_KERNEL(add_kernel, (i), ((int64_t *, x), (int64_t, amount)), { x[i] += amount; })

cx_sender *add_to(int64_t *x, int64_t n, int64_t amount) {
  return CX_FOR(add_kernel, cx_range1(n), .x = x, .amount = amount);
}

CX_FOR_KERNEL(mirror_kernel, (i), ((int64_t *, x), (const int64_t *, from), (int64_t, n)), { x[i] = from[n - 1 - i]; })

cx_sender *mirror(int64_t *x, const int64_t *from, int64_t n) {
  return CX_FOR(mirror_kernel, cx_range1(n), .x = x, .from = from, .n = n);
}

CX_FOR_KERNEL(add_incoming_kernel, (i), ((int64_t *, x), (const int64_t *, amount)), { x[i] += *amount; })

cx_sender *add_incoming(int64_t *x, int64_t n) {
  return CX_FOR(add_incoming_kernel, cx_range1(n), .x = x, .amount = CX_IN(0, int64_t));
}

CX_REDUCE_KERNEL(sum_kernel, (i), ((const int64_t *, x)), (int64_t, sum, CX_SUM), { sum += x[i]; })

cx_sender *sum_of(const int64_t *x, int64_t n) { return CX_REDUCE(sum_kernel, cx_range1(n), .x = x); }

CX_THEN_KERNEL(emit_kernel, ((int64_t, value), (int64_t *, out)), { *out = value; })

cx_sender *device_emit(int64_t value) { return CX_THEN(emit_kernel, .value = value, .out = CX_OUT(int64_t)); }

CX_THEN_KERNEL(plus_kernel, ((const int64_t *, in), (int64_t, amount), (int64_t *, out)), { *out = *in + amount; })

cx_sender *device_load(const int64_t *cell) {
  return CX_THEN(plus_kernel, .in = cell, .amount = 0, .out = CX_OUT(int64_t));
}

cx_sender *device_plus(int64_t amount) {
  return CX_THEN(plus_kernel, .in = CX_IN(0, int64_t), .amount = amount, .out = CX_OUT(int64_t));
}

CX_THEN_KERNEL(compare_kernel, ((const int64_t *, in), (int64_t, limit), (bool, below), (bool *, out)),
               { *out = (*in < limit) == below; })

static cx_sender *compare(int64_t limit, bool below) {
  return CX_THEN(compare_kernel, .in = CX_IN(0, int64_t), .limit = limit, .below = below, .out = CX_OUT(bool));
}

cx_sender *device_below(int64_t limit) { return compare(limit, true); }

cx_sender *device_at_least(int64_t limit) { return compare(limit, false); }

CX_FOR_KERNEL(tick_kernel, (i), ((int64_t *, cell)), {
  volatile int64_t *watched = cell;
  *watched = *watched + 1;
})

void need_live_cells(cx_scheduler *s) {
  if (has_coarse_memory(s)) test_skip("the device's pinned memory is coarse-grained");
}

cx_sender *tick(int64_t *cell) { return CX_FOR(tick_kernel, cx_range1(1), .cell = cell); }

cx_sender *ticking_for_ever(int64_t *cell) {
  return cx_repeat_while(cx_pipe(device_emit(0), device_below(1)), tick(cell));
}

CX_THEN_KERNEL(spin_kernel, ((int64_t *, cells)), {
  volatile int64_t *watched = cells;
  watched[0] = 1;
  while (!watched[1]) {
  }
  watched[2] = 1;
})

cx_sender *spin_until_told(int64_t *cells) { return CX_THEN(spin_kernel, .cells = cells); }

/* A kernel has no atomic load or store that the host could pair with, so ThreadSanitizer must not see this side. */
#define RACES_ON_PURPOSE __attribute__((noinline, no_sanitize("thread")))

RACES_ON_PURPOSE void set_cell(int64_t *cell, int64_t value) { *(volatile int64_t *)cell = value; }

RACES_ON_PURPOSE void await_cell(const int64_t *cell, int64_t least) {
  for (int polls = 0; *(const volatile int64_t *)cell < least; ++polls) back_off(polls);
}

void await_ticks(cx_scheduler *s, const int64_t *cell, int64_t least) {
  if (!has_coarse_memory(s)) {
    await_cell(cell, least);
    return;
  }
  for (int64_t ticks = 0; ticks < least;) CHECK_RUN(s, cx_pipe(device_load(cell), CX_INTO(&ticks)));
}
