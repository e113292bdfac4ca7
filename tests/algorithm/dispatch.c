/* Derived schedulers and their hooks. */
#include "arrays.h"

enum { N = 40000, EVENS = N / 2, MOST_BLOCKS = 64 };

CX_PREDICATE(is_even, (int, x), (), { return x % 2 == 0; })

static void close_scheduler(void *s) { cx_scheduler_close(s); }

static cx_scheduler *derive(cx_scheduler *base, cx_hooks hooks, void *state) {
  cx_error err;
  hooks.size = sizeof hooks;
  cx_scheduler *s = cx_scheduler_derive(base, &hooks, state, &err);
  if (!s) FAIL("%s", err.message);
  test_defer(close_scheduler, s);
  return s;
}

static int *descending(cx_scheduler *s) {
  int *x = JUNK(s, int, N);
  CHECK_RUN(s, CX_SEQUENCE(x, N, N, -1));
  return x;
}

/* ---- Scratch ---- */

typedef struct ledger {
  cx_scheduler *base;
  int fails_at; /* from 1 */
  int asked, live;
  size_t total;
  void *blocks[MOST_BLOCKS];
  size_t sizes[MOST_BLOCKS];
} ledger;

static void *lend(void *state, size_t bytes) {
  ledger *l = state;
  CHECK_LT(l->asked, MOST_BLOCKS);
  if (++l->asked == l->fails_at) return NULL;
  ++l->live;
  l->total += l->sizes[l->asked - 1] = bytes;
  return l->blocks[l->asked - 1] = cx_alloc(l->base, bytes);
}

static void take_back(void *state, void *p, size_t bytes) {
  ledger *l = state;
  int k = 0;
  while (k < l->asked && l->blocks[k] != p) ++k;
  CHECK_LT(k, l->asked);
  CHECK_EQ(bytes, l->sizes[k]);
  l->blocks[k] = NULL;
  --l->live;
  cx_free(p);
}

static const cx_hooks lending = {.temp_alloc = lend, .temp_free = take_back};

TEST_ON(the_stock_sort_reaches_the_most_derived_allocator, ON_ALL) {
  ledger hidden = {.base = s};
  ledger used = {.base = s};
  cx_scheduler *policy = derive(derive(s, lending, &hidden), lending, &used);
  for (int depth = 0; depth < 3; ++depth) policy = derive(policy, (cx_hooks){0}, NULL);
  int *x = descending(s);
  CHECK(answer_from(policy, cx_pipe(CX_SORT(x, N), CX_IS_SORTED(x, N))));
  CHECK_EQ(hidden.asked, 0);
  CHECK_EQ(used.live, 0);
  CHECK_LE(N * sizeof *x, used.total);
  CHECK_LE(used.total, N * sizeof *x + (1 << 20));
}

TEST_ON(without_temp_free_scratch_goes_to_cx_free, ON_ALL) {
  ledger l = {.base = s};
  int *x = descending(s);
  CHECK_RUN(derive(s, (cx_hooks){.temp_alloc = lend}, &l), CX_SORT(x, N));
  CHECK_LT(0, l.asked);
  CHECK(cx_scheduler_of(l.blocks[0]) == NULL);
}

TEST_ON(each_failing_temp_alloc_is_reported_and_leaks_nothing, ON_ALL) {
  ledger l;
  cx_scheduler *policy = derive(s, lending, &l);
  int *x = descending(s);
  int *y = descending(s);
  int *z = descending(s);
  for (int k = 1;; ++k) {
    l = (ledger){.base = s, .fails_at = k};
    cx_error err;
    const cx_status status =
        cx_run(policy,
               cx_pipe(CX_SORT_BY_KEY(x, y, N), CX_EXCLUSIVE_SCAN_BY_KEY(y, x, y, N, CX_MAX), CX_MIN_ELEMENT(x, N),
                       CX_REDUCE_BY_KEY(y, z, x, x, N, CX_SUM), CX_HISTOGRAM(y, 9, x, N, 0, 9), CX_UNIQUE(x, x, N),
                       CX_ADJACENT_DIFFERENCE(x, x, N), CX_UNIQUE_BY_KEY(x, y, x, y, N), CX_FILL(z, 2, 0),
                       CX_SEGMENTED_SORT(x, 9, z, 1), CX_SEGMENTED_REDUCE(y, x, z, 1, CX_SUM),
                       CX_SET_UNION(y, z, 2, z, 2), cx_sized_at(CX_IN(0, int64_t), CX_UNIQUE(x, x, N))),
               &err);
    CHECK_EQ(l.live, 0);
    CHECK_STATUS(status, l.asked < k ? CX_OK : CX_ERR_NO_MEMORY, &err);
    if (status == CX_OK) break;
  }
  CHECK_LT(8, l.asked);
}

/* A user's own algorithm. */
static cx_sender *count_distinct(cx_call *call, void *user) {
  int *copy = cx_call_temp(call, N * sizeof *copy);
  return cx_pipe(cx_copy(copy, user, N * sizeof *copy), CX_SORT(copy, N), CX_UNIQUE(copy, copy, N));
}

static cx_sender *count_distinct_later(__attribute__((unused)) cx_call *call, void *user) {
  return cx_defer(count_distinct, user);
}

TEST_ON(the_policy_reaches_through_defer_let_and_split, ON_ALL) {
  ledger l = {.base = s};
  cx_scheduler *policy = derive(s, lending, &l);
  CHECK_EQ(count_from(policy, cx_split(cx_let_value(count_distinct_later, descending(s)))), N);
  CHECK_EQ(l.sizes[0], N * sizeof(int));
  CHECK_LT(2, l.asked);
}

/* ---- Replacing an algorithm ---- */

typedef struct watcher {
  cx_algorithm_kind kind;
  cx_sender *replacement; /* or NULL, for the base's version */
  int offers, taken;
  cx_algorithm last;
} watcher;

static cx_sender *watch(void *state, __attribute__((unused)) cx_call *call, const cx_algorithm *algorithm) {
  watcher *w = state;
  ++w->offers;
  if (algorithm->kind != w->kind) return NULL;
  ++w->taken;
  w->last = *algorithm;
  return w->replacement ? w->replacement : cx_algorithm_base(algorithm);
}

TEST_ON(a_hook_sees_the_call_and_can_wrap_its_base, ON_ALL) {
  watcher inner = {.kind = CX_ALGORITHM_SORT};
  watcher outer = inner;
  ledger l = {.base = s};
  const cx_hooks watching = {.algorithm = watch};
  cx_scheduler *policy = derive(derive(derive(s, watching, &inner), watching, &outer), lending, &l);
  int *x = descending(s);
  CHECK(answer_from(policy, cx_pipe(CX_SORT(x, N), CX_IS_SORTED(x, N))));
  CHECK(outer.taken == 1 && inner.taken == 1 && outer.offers == 2 && inner.offers == 2);
  CHECK_LT(0, l.asked);
  CHECK_STR(inner.last.name, "CX_SORT");
  CHECK_STR(inner.last.function, "CX_ASCENDING");
  CHECK(inner.last.keys.data == x && inner.last.n == N && inner.last.values.element_size == 0);
  CHECK(CX_ARRAY_IS(inner.last.keys, int));
  CHECK(!CX_ARRAY_IS(inner.last.keys, float));
}

TEST_ON(only_a_hook_that_asks_is_offered_the_later_algorithms, ON_ALL) {
  watcher old = {.kind = CX_ALGORITHM_MISMATCH};
  watcher new = old;
  cx_scheduler *policy = derive(derive(s, (cx_hooks){.algorithm = watch, .algorithm_version = 2}, &new),
                                (cx_hooks){.algorithm = watch}, &old);
  int *x = descending(s);
  CHECK_EQ(count_from(policy, CX_MISMATCH(x, x, N)), N);
  CHECK(old.offers == 0 && new.taken == 1 && new.last.other.data == x);
  CHECK_STR(new.last.name, "CX_MISMATCH");
}

TEST_ON(only_a_hook_that_asks_is_offered_a_sized_call, ON_ALL) {
  watcher old = {.kind = CX_ALGORITHM_COUNT_IF};
  watcher new = old;
  cx_scheduler *policy = derive(derive(s, (cx_hooks){.algorithm = watch}, &old),
                                (cx_hooks){.algorithm = watch, .algorithm_version = 2}, &new);
  const int64_t *size = UPLOAD(s, &(int64_t){10}, 1);
  int *x = descending(s);
  CHECK_EQ(count_from(policy, cx_sized_at(size, CX_COUNT_IF(x, N, is_even))), 5);
  CHECK(old.offers == 0 && new.taken == 1 && new.last.n_at == size &&new.last.n == N);
}

TEST_ON(a_hook_can_replace_an_algorithm, ON_ALL) {
  watcher w = {.kind = CX_ALGORITHM_COUNT_IF, .replacement = CX_JUST(int64_t, 3)};
  int *x = descending(s);
  CHECK_EQ(count_from(derive(s, (cx_hooks){.algorithm = watch}, &w), CX_COUNT_IF(x, N, is_even)), 3);
  CHECK_EQ(count_from(s, CX_COUNT_IF(x, N, is_even)), EVENS);
}

TEST_ON(inner_algorithms_go_through_the_most_derived_scheduler, ON_ALL) {
  watcher fills = {.kind = CX_ALGORITHM_FILL};
  watcher histograms = {.kind = CX_ALGORITHM_HISTOGRAM};
  const cx_hooks watching = {.algorithm = watch};
  int *x = descending(s), *count = JUNK(s, int, 1);
  CHECK_RUN(derive(derive(s, watching, &histograms), watching, &fills), CX_HISTOGRAM(count, 1, x, N, -N, 2 * N));
  CHECK_ARRAY(s, count, &(int){N}, 1);
  CHECK_EQ(histograms.taken, 1);
  CHECK_LT(0, fills.taken);
}

static cx_sender *forbid(__attribute__((unused)) void *state, cx_call *call, const cx_algorithm *algorithm) {
  cx_fail(call, 77, "%lld is too many", (long long)algorithm->n);
  return NULL;
}

TEST_ON(a_hook_can_fail_the_connect, ON_SERIAL) {
  int x[2] = {0};
  cx_error err;
  CHECK_STATUS(cx_run(derive(s, (cx_hooks){.algorithm = forbid}, NULL), CX_SORT(x, 2), &err), 77, &err);
  CHECK_STR(err.message, "CX_SORT: 2 is too many");
}

/* ---- Sharing the base ---- */

static cx_status note_scheduler(cx_call *call, void *user) {
  *(cx_scheduler **)user = cx_call_scheduler(call);
  return CX_OK;
}

TEST_ON(moving_to_a_derived_scheduler_costs_no_wait, ON_ALL) {
  cx_scheduler *policy = derive(s, (cx_hooks){0}, NULL);
  int *x = descending(policy);
  const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
  const uint64_t launches = cx_scheduler_count(s, CX_COUNT_LAUNCHES);
  CHECK(answer_from(s, cx_pipe(CX_FILL(x, 1, 0), cx_on(policy, CX_SORT(x, N)), CX_REVERSE(x, x, N),
                               cx_continues_on(policy), CX_IS_SORTED(x, N, CX_DESCENDING))));
  CHECK_EQ(cx_scheduler_count(policy, CX_COUNT_HOST_WAITS) - waits, test_is_on(ON_DEVICE));
  CHECK_EQ(cx_scheduler_count(policy, CX_COUNT_QUEUE_WAITS), 0);
  CHECK_LT(launches, cx_scheduler_count(policy, CX_COUNT_LAUNCHES));
  CHECK_STR(cx_scheduler_name(policy), cx_scheduler_name(s));
  cx_scheduler *seen[2] = {NULL, NULL};
  CHECK_RUN(s, cx_pipe(cx_on(policy, cx_then(note_scheduler, &seen[0])), cx_then(note_scheduler, &seen[1])));
  CHECK(seen[0] == policy && seen[1] == s);
}

static void count_up(void *count) { ++*(int *)count; }

TEST_ON(memory_keeps_a_derived_scheduler_alive, ON_ALL) {
  int destroyed = 0;
  cx_scheduler *policy =
      cx_scheduler_derive(s, &(cx_hooks){.size = sizeof(cx_hooks), .destroy = count_up}, &destroyed, NULL);
  char *memory = cx_alloc(policy, 100);
  CHECK(cx_scheduler_of(memory + 99) == policy);
  CHECK(cx_scheduler_of(&destroyed) == NULL && cx_scheduler_of(NULL) == NULL);
  cx_scheduler_close(policy);
  CHECK_EQ(destroyed, 0);
  cx_free(memory);
  CHECK_EQ(destroyed, 1);
}

TEST_ON(the_highest_address_is_in_no_allocation, ON_SERIAL) {
  void *p = cx_alloc(s, 8);
  CHECK(cx_scheduler_of(p) == s);
  CHECK(cx_scheduler_of((const void *)UINTPTR_MAX) == NULL);
  cx_free(p);
}
