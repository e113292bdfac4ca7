/* What each leaf does to values and arrays, one element after another. */
#include "interpreter.h"

#include <inttypes.h>
#include <string.h>

void send_values(flow *f, int count, const int64_t *values) {
  f->message.channel = VALUES;
  f->message.count = count;
  for (int k = 0; k < count; ++k) f->message.values[k] = values[k];
  f->sent = true;
}

static int64_t *elements_at(attempt *a, place p) { return a->arrays[p.array] + p.at; }

static int64_t load(attempt *a, place p, const flow *f) {
  if (p.kind == NOWHERE) return 0;
  return p.kind == IN_VALUES ? f->message.values[p.at] : *elements_at(a, p);
}

static void stir(attempt *a, place p, int64_t with) {
  if (p.kind == IN_ARRAY) *elements_at(a, p) = mix(*elements_at(a, p), with);
}

static void check_call(attempt *a, const step *s, int run, const flow *f, int64_t digest) {
  static const char *const channels[] = {"values", "an error", "a stop"};
  const host_call *seen = &a->seen->calls[s->id][run];
  const message *in = &f->message;
  if (seen->channel != in->channel)
    reject(a, "call %d of step %d got %s, not %s", run, s->id, channels[seen->channel], channels[in->channel]);
  if (in->channel == VALUES && seen->count != in->count)
    reject(a, "call %d of step %d got %d values, not %d", run, s->id, seen->count, in->count);
  if (seen->digest != digest) reject(a, "call %d of step %d saw a wrong value, error or element", run, s->id);
  if (seen->at < f->now) reject(a, "call %d of step %d came before something that it depends on", run, s->id);
  if (seen->scheduler != UNSEEN_SCHEDULER && seen->scheduler != s->scheduler)
    reject(a, "call %d of step %d was on scheduler %d, not %d", run, s->id, seen->scheduler, s->scheduler);
}

int64_t interpret_call(attempt *a, const step *s, flow *f) {
  const int run = a->call_count[s->id]++;
  if (run >= a->seen->call_count[s->id]) reject(a, "step %d was called only %d times", s->id, run);
  if (a->rejected) return 0;
  const int64_t digest = digest_of(&f->message, load(a, s->x, f));
  check_call(a, s, run, f, digest);
  f->now = a->seen->calls[s->id][run].at;
  f->device_busy = false;
  ++a->progress;
  return digest;
}

void interpret_host_function(attempt *a, const step *s, flow *f) {
  const int64_t x = load(a, s->x, f);
  const channel outcome = outcome_of_run(s, a->call_count[s->id]);
  const int64_t digest = interpret_call(a, s, f);
  stir(a, s->y, digest);
  if (s->kind == STEP_HOST_TEST) send_values(f, 1, (int64_t[]){test_holds(s, x)});
  else send_values(f, 0, NULL);
  for (int k = 0; k < s->sends; ++k) f->message.values[f->message.count++] = mix(digest, k);
  f->message.channel = outcome;
  f->message.code = FIRST_ERROR_CODE + s->id;
}

static void count_run(attempt *a, const step *s) {
  const int64_t seen = a->seen->runs[a->start][s->id];
  if (++a->kernel_runs[s->id] > seen) reject(a, "step %d had run only %" PRId64 " times", s->id, seen);
  ++a->progress;
}

static bool is_skipped(const step *s, int64_t i) {
  const int64_t column = i % GRID_COLUMNS;
  if (s->kernel == KERNEL_column) return column > 0;
  return is_on_grid(s->kernel) && s->kernel != KERNEL_grid && (column == 0 || column == GRID_COLUMNS - 1);
}

static void update_element(const step *s, int64_t i, int64_t *y, const int64_t *x, int64_t by) {
  switch (s->kernel) {
  case KERNEL_checked:
  case KERNEL_blend:
  case KERNEL_inner:
  case KERNEL_column:
  case KERNEL_grid: y[i] = mix(y[i], x[i] ^ by); break;
  case KERNEL_sparse: y[i] = x[i] % 3 == 0 ? y[i] : mix(y[i], x[i] ^ by); break;
  case KERNEL_gather: y[i] = mix(y[i], x[mix(i, by) % s->number]); break;
  case KERNEL_bytes: ((unsigned char *)y)[i] ^= (unsigned char)x[i]; break;
  case KERNEL_scatter: ++((uint64_t *)y)[mix(x[i], by) % s->number]; break;
  default:
    if (s->kernel < KERNEL_push) y[i] = mix(y[i], x[i + 1]);
    else y[i + 1] = mix(y[i + 1], x[i]);
  }
}

static void reduce(const step *s, int64_t count, const int64_t *x, int64_t by, flow *f) {
  int64_t sum = 0;
  int64_t extremes[2] = {INT64_MAX, INT64_MIN};
  for (int64_t i = s->first; i < s->first + count; ++i) {
    if (is_skipped(s, i)) continue;
    const int64_t term = mix(x[i], by ^ i);
    sum += term % 4096;
    if (term < extremes[0]) extremes[0] = term;
    if (term > extremes[1]) extremes[1] = term;
  }
  if (s->kernel != KERNEL_extremes) send_values(f, 1, &sum);
  else send_values(f, 2, extremes);
}

/* The last iteration that fails has the least number. */
static void check_elements(const step *s, int64_t count, const int64_t *y, flow *f) {
  for (int64_t i = s->first; i < s->first + count; ++i) {
    if (!s->mask || y[i] & s->mask) continue;
    f->message.channel = ERROR;
    f->message.code = FIRST_ERROR_CODE * (1 + (int)(i % 100)) + s->id;
  }
}

static void range_kernel(attempt *a, const step *s, flow *f) {
  int64_t count = is_on_grid(s->kernel) ? s->number / GRID_COLUMNS * GRID_COLUMNS : s->number;
  if (s->limit.kind != NOWHERE && load(a, s->limit, f) < count) count = load(a, s->limit, f);
  if (count > 0 && counts_its_runs(s->kernel)) count_run(a, s);
  const int64_t by = load(a, s->by, f);
  if (is_reduction(s->kernel)) reduce(s, count, elements_at(a, s->x), by, f);
  else
    for (int64_t i = s->first; i < s->first + count; ++i)
      if (!is_skipped(s, i)) update_element(s, i, elements_at(a, s->y), elements_at(a, s->x), by);
  if (s->kernel == KERNEL_checked) check_elements(s, count, elements_at(a, s->y), f);
}

static void run_once_kernel(attempt *a, const step *s, flow *f) {
  const int64_t x = load(a, s->x, f);
  const int64_t result = s->kind == STEP_COMBINE ? mix(x, load(a, s->by, f)) % s->number : test_holds(s, x);
  count_run(a, s);
  stir(a, s->y, result);
  send_values(f, 1, &result);
}

static void bulk(attempt *a, const step *s, const flow *f) {
  const int64_t digest = digest_of(&f->message, 0);
  count_run(a, s);
  for (int64_t i = 0; i < s->number; ++i) stir(a, (place){IN_ARRAY, s->y.array, s->y.at + i}, digest);
}

static void swap(attempt *a, const step *s) {
  int64_t *x = elements_at(a, s->x), *y = elements_at(a, s->y);
  for (int64_t i = 0; i < s->number; ++i) {
    const int64_t kept = x[i];
    x[i] = y[i];
    y[i] = kept;
  }
}

void interpret_data(attempt *a, const step *s, flow *f) {
  f->device_busy |= is_device(a->machine, s->scheduler);
  a->verdict->kernels += s->kind == STEP_KERNEL || s->kind == STEP_COMBINE || s->kind == STEP_KERNEL_TEST;
  switch (s->kind) {
  case STEP_KERNEL: range_kernel(a, s, f); break;
  case STEP_COPY: memcpy(elements_at(a, s->y), elements_at(a, s->x), (size_t)s->number * sizeof(int64_t)); break;
  case STEP_SWAP: swap(a, s); break;
  case STEP_INTO: *elements_at(a, s->y) = f->message.values[0]; break;
  case STEP_BULK: bulk(a, s, f); break;
  default: run_once_kernel(a, s, f);
  }
}
