/* cx_with and cx_query. */
#include "harness/kernels.h"

static const char colour, size; /* the keys */
static int64_t one = 1, two = 2, three = 3;

static int64_t bound_to(const cx_call *call, const void *key) {
  const int64_t *value = cx_query(call, key);
  return value ? *value : 0;
}

static cx_status send_bound(cx_call *call, void *key) {
  CX_PUT(call, int64_t, bound_to(call, key));
  return CX_OK;
}

static cx_sender *query(const char *key) { return cx_then(send_bound, (void *)key); }
static cx_sender *just_bound(cx_call *call, void *key) { return just(bound_to(call, key)); }

TEST_ON(query_finds_the_innermost_value_in_each_branch, ON_ALL) {
  cx_sender *inner = cx_with(&colour, &three, cx_when_all(query(&colour), query(&size)));
  cx_sender *all = cx_when_all(query(&colour), inner, query(&colour), cx_with(&colour, NULL, query(&colour)));
  CHECK_SENDS(s, cx_with(&size, &two, cx_with(&colour, &one, all)), 1, 3, 2, 1, 0);
  CHECK_SENDS(s, cx_pipe(cx_with(&colour, &one, query(&colour)), query(&colour)), 0);
}

TEST_ON(one_sender_sees_the_environment_of_each_use, ON_ALL) {
  cx_sender *asks = cx_when_all(query(&colour), cx_defer(just_bound, (void *)&colour));
  CHECK_SENDS(s, cx_when_all(cx_with(&colour, &one, cx_ref(asks)), cx_with(&colour, &two, asks)), 1, 1, 2, 2);
}

static cx_sender *recurse(cx_call *call, void *rounds_left) {
  int *left = rounds_left;
  (void)call;
  if (--*left == 0) return cx_when_all(query(&colour), query(&size));
  cx_sender *next = cx_let_value(recurse, left);
  return *left == 5 ? cx_with(&size, &two, next) : next;
}

TEST_ON(environment_reaches_through_lets_and_their_tail_calls, ON_ALL) {
  int left = 10;
  CHECK_SENDS(s, cx_with(&colour, &one, cx_let_value(recurse, &left)), 1, 2);
  cx_sender *handled = cx_pipe(returning(FIRST_ERROR), cx_let_error(just_bound, (void *)&colour));
  CHECK_SENDS(s, cx_with(&colour, &three, cx_unstoppable(handled)), 3);
}

TEST_ON(split_keeps_the_environment_of_the_first_consumer_to_connect, ON_ALL) {
  cx_sender *shared = cx_split(cx_when_all(query(&colour), let_return(cx_let_value, query(&size))));
  cx_op_destroy(connect_on(s, cx_with(&colour, &one, cx_with(&size, &two, cx_ref(shared)))));
  CHECK_SENDS(s, cx_with(&colour, &three, shared), 1, 2);
}

static cx_status add_bound(cx_call *call, void *total) {
  *(int64_t *)total += bound_to(call, &colour);
  return CX_OK;
}

static cx_status add_in_chunk(cx_call *call, int64_t begin, int64_t end, void *total) {
  (void)begin, (void)end;
  return add_bound(call, total);
}

static void add_and_complete(cx_call *call, void *total) { cx_complete(call, add_bound(call, total)); }

TEST_ON(every_kind_of_host_function_can_query, ON_ALL) {
  int64_t total = 0;
  CHECK_RUN(s, cx_with(&colour, &two,
                       cx_pipe(cx_enqueue(add_bound, &total), cx_capture(add_bound, &total),
                               cx_async(add_and_complete, &total), cx_finally(cx_then(add_bound, &total)),
                               cx_on(test_open("serial"), cx_bulk(1, add_in_chunk, &total)))));
  CHECK_EQ(total, 10);
}

static cx_sender *replace_by_bound(void *state, cx_call *call, const cx_algorithm *algorithm) {
  (void)state, (void)algorithm;
  return just_bound(call, (void *)&colour);
}

TEST_ON(hook_of_a_derived_scheduler_can_query, ON_ALL) {
  cx_scheduler *derived =
      cx_scheduler_derive(s, &(cx_hooks){.size = sizeof(cx_hooks), .algorithm = replace_by_bound}, NULL, NULL);
  CHECK_SENDS(derived, cx_with(&colour, &three, CX_REDUCE_ARRAY(int64_t, device_array(s, 4), 4, CX_SUM)), 3);
  cx_scheduler_close(derived);
}

static cx_sender *spawn_queries(cx_call *call, void *scope) {
  return cx_when_all(cx_spawn_future(scope, query(&colour)),
                     cx_spawn_future(scope, cx_with(&colour, cx_query(call, &colour), query(&colour))));
}

TEST_ON(spawned_work_has_only_the_environment_that_it_is_given, ON_ALL) {
  CHECK_SENDS(s, cx_with(&colour, &two, cx_let_value(spawn_queries, new_scope())), 0, 2);
}

TEST_ON(with_leaves_a_segment_whole, ON_DEVICE & ~ON_OPENCL) {
  int64_t *x = device_array(s, 10);
  cx_op *op = connect_on(s, cx_pipe(fill(x, 10, 1), cx_repeat_n(3, cx_with(&colour, &one, add_to(x, 10, 2)))));
  const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
  start_and_wait(op);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - waits, 1);
  cx_op_destroy(op);
  CHECK_EQ(fetch(s, x), 7);
}

TEST(with_refuses_a_null_key_or_body) {
  CHECK_REFUSED(NULL, cx_with(NULL, &one, forbidden()), CX_ERR_INVALID, "cx_with: the key is NULL");
  CHECK_REFUSED(NULL, cx_with(&colour, &one, NULL), CX_ERR_INVALID, "a sender is NULL");
  CHECK(!cx_query(NULL, &colour));
}
