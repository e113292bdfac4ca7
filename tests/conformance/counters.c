/* What a device scheduler does for one start and wait, counted. */
#include "harness/kernels.h"

enum { N = 1000, COUNTED = ON_DEVICE | UNFUSED, GRAPH_MODE = ON_SHUFFLE_GRAPH | ON_CUDA_GRAPH };

/* Three schedulers of one kind, an array, and what they have done since the last `reset`. */
typedef struct rig {
  cx_scheduler *a, *b, *c;
  int64_t *x, *y;
  uint64_t before[CX_COUNT_COMPILES + 1];
  uint64_t built_at_connect;
} rig;

static uint64_t total(const rig *r, cx_counter which) {
  return cx_scheduler_count(r->a, which) + cx_scheduler_count(r->b, which) + cx_scheduler_count(r->c, which);
}

static uint64_t counted(const rig *r, cx_counter which) { return total(r, which) - r->before[which]; }

static void reset(rig *r) {
  for (size_t k = 0; k < COUNT_OF(r->before); ++k) r->before[k] = total(r, (cx_counter)k);
}

static rig new_rig(cx_scheduler *s) {
  return (rig){.a = s,
               .b = test_open(test_spec()),
               .c = test_open(test_spec()),
               .x = device_array(s, N),
               .y = device_array(s, N)};
}

static cx_op *connect_counted(rig *r, cx_sender *work) {
  reset(r);
  cx_op *op = connect_on(NULL, work);
  r->built_at_connect = counted(r, CX_COUNT_GRAPHS_BUILT);
  reset(r);
  return op;
}

static void measure(rig *r, cx_sender *work, cx_status status) {
  cx_op *op = connect_counted(r, work);
  CHECK_EQ(cx_start(op), CX_OK);
  CHECK_ENDS(op, status);
  CHECK_EQ(counted(r, CX_COUNT_GRAPHS_BUILT), 0);
}

static void measure_on_a(rig *r, cx_sender *work) { measure(r, cx_starts_on(r->a, work), CX_OK); }

/* In graph mode, `count` graphs were built at connect and each was submitted once; in stream mode there were none. */
#define CHECK_GRAPHS(r, count)                                                          \
  do {                                                                                  \
    if (!test_is_on(GRAPH_MODE | ON_SHUFFLE_STREAM | ON_CUDA_STREAM)) break;            \
    CHECK_EQ((r)->built_at_connect, test_is_on(GRAPH_MODE) ? (count) : 0);              \
    CHECK_EQ(counted(r, CX_COUNT_GRAPH_SUBMITS), test_is_on(GRAPH_MODE) ? (count) : 0); \
  } while (0)

#define CHECK_COUNTS(r, launches, host_waits, queue_waits)                                                   \
  (CHECK_EQ(counted(r, CX_COUNT_LAUNCHES), launches), CHECK_EQ(counted(r, CX_COUNT_HOST_WAITS), host_waits), \
   CHECK_EQ(counted(r, CX_COUNT_QUEUE_WAITS), queue_waits))

TEST_ON(chain_of_kernels_takes_one_host_wait_and_one_graph, COUNTED) {
  rig r = new_rig(s);
  measure_on_a(&r, cx_pipe(fill(r.x, N, 1), mirror(r.y, r.x, N), add_to(r.y, N, 2)));
  CHECK_COUNTS(&r, 3, 1, 0);
  CHECK_GRAPHS(&r, 1);
  CHECK_SENDS(s, sum_of(r.y, N), 3 * N);
}

TEST_ON(move_to_the_same_scheduler_costs_nothing, COUNTED) {
  rig r = new_rig(s);
  measure_on_a(
      &r, cx_pipe(fill(r.x, N, 1), cx_continues_on(s), mirror(r.y, r.x, N), cx_continues_on(s), add_to(r.y, N, 2)));
  CHECK_COUNTS(&r, 3, 1, 0);
  CHECK_GRAPHS(&r, 1);
}

TEST_ON(groups_and_labels_cost_nothing, COUNTED) {
  rig r = new_rig(s);
  measure_on_a(&r, cx_pipe(cx_group(fill(r.x, N, 1)), cx_label("middle", mirror(r.y, r.x, N)), cx_pass(),
                           let_return(cx_defer, add_to(r.y, N, 2))));
  CHECK_COUNTS(&r, 3, 1, 0);
  CHECK_GRAPHS(&r, 1);
}

TEST_ON(going_to_another_queue_and_back_takes_two_queue_waits, COUNTED) {
  rig r = new_rig(s);
  measure_on_a(
      &r, cx_pipe(fill(r.x, N, 1), cx_continues_on(r.b), mirror(r.y, r.x, N), cx_continues_on(r.a), add_to(r.y, N, 2)));
  CHECK_COUNTS(&r, 3, 1, 2);
  CHECK_EQ(cx_scheduler_count(r.b, CX_COUNT_LAUNCHES), 1);
  CHECK_SENDS(s, sum_of(r.y, N), 3 * N);
}

TEST_ON(value_moves_between_queues_with_no_host_wait, COUNTED) {
  rig r = new_rig(s);
  int64_t result = 0;
  measure_on_a(&r, cx_pipe(device_emit(1), cx_on(r.b, device_plus(2)), device_plus(4), CX_INTO(&result)));
  CHECK_COUNTS(&r, 3, 1, 2);
  CHECK_EQ(result, 7);
}

TEST_ON(host_function_between_kernels_takes_a_second_host_wait, COUNTED) {
  rig r = new_rig(s);
  measure_on_a(&r, cx_pipe(device_emit(1), host_plus(2), add_incoming(r.x, N)));
  CHECK_COUNTS(&r, 2, 2, 0);
  CHECK_GRAPHS(&r, 2);
  CHECK_SENDS(s, sum_of(r.x, N), 3 * N);
}

TEST_ON(fork_and_join_of_kernels_take_one_host_wait_and_one_graph, COUNTED) {
  rig r = new_rig(s);
  cx_sender *nested = cx_when_all(add_to(r.x + 100, 100, 2), add_to(r.x + 200, 100, 4));
  measure_on_a(&r, cx_pipe(fill(r.x, N, 1), cx_when_all(add_to(r.x, 100, 1), nested), mirror(r.y, r.x, N)));
  CHECK_EQ(counted(&r, CX_COUNT_HOST_WAITS), 1);
  CHECK_EQ(counted(&r, CX_COUNT_LAUNCHES), 5);
  CHECK_GRAPHS(&r, 1);
  CHECK_SENDS(s, sum_of(r.y, N), N + 700);
}

TEST_ON(thousand_host_branches_behind_a_kernel_take_one_host_wait, COUNTED) {
  rig r = new_rig(s);
  atomic_int calls = 0;
  cx_sender *branches[1000];
  for (size_t k = 0; k < COUNT_OF(branches); ++k) branches[k] = counting(&calls);
  measure_on_a(&r, cx_pipe(fill(r.x, N, 1), cx_when_all_n(branches, COUNT_OF(branches))));
  CHECK_EQ(counted(&r, CX_COUNT_HOST_WAITS), 1);
  CHECK_EQ(calls, 1000);
}

CX_THEN_KERNEL(take_ticket, ((int64_t *, next), (int64_t *, ticket)), { *ticket = cx_atomic_add(next, 1); })

TEST_ON(branches_of_a_graph_lie_side_by_side, ON_SHUFFLE_GRAPH | UNFUSED) {
  int64_t *cells = pinned_array(s, 3);
  cx_op *op = connect_on(s, cx_when_all(CX_THEN(take_ticket, .next = cells, .ticket = cells + 1),
                                        CX_THEN(take_ticket, .next = cells, .ticket = cells + 2)));
  int left_first = 0;
  for (int run = 0; run < 64; ++run) {
    start_and_wait(op);
    left_first += cells[1] < cells[2];
  }
  cx_op_destroy(op);
  CHECK_LT(0, left_first);
  CHECK_LT(left_first, 64);
}

TEST_ON(join_of_two_queues_feeds_a_kernel_with_one_host_wait, COUNTED) {
  rig r = new_rig(s);
  for (int way = 0; way < 4; ++way) {
    cx_scheduler *last = way % 2 ? r.c : r.a;
    cx_sender *entry = way / 2 ? cx_schedule(r.a) : cx_just();
    cx_sender *join =
        cx_when_all(cx_starts_on(r.a, fill(r.x, N / 2, way)), cx_starts_on(r.b, fill(r.x + N / 2, N / 2, 5)));
    measure(&r, cx_pipe(entry, join, cx_continues_on(last), mirror(r.y, r.x, N)), CX_OK);
    CHECK_EQ(counted(&r, CX_COUNT_HOST_WAITS), 1);
    CHECK_EQ(counted(&r, CX_COUNT_LAUNCHES), 3);
    CHECK_SENDS(s, sum_of(r.y, N), (way + 5) * (N / 2));
  }
}

TEST_ON(split_with_consumers_on_two_queues_takes_one_host_wait_and_one_launch_of_its_body, COUNTED) {
  rig r = new_rig(s);
  const uint64_t launches_on_a = cx_scheduler_count(r.a, CX_COUNT_LAUNCHES);
  cx_sender *shared = cx_split(cx_starts_on(r.a, device_emit(3)));
  cx_sender *on_b = cx_pipe(cx_ref(shared), cx_continues_on(r.b), add_incoming(r.x, N));
  cx_sender *on_c = cx_pipe(shared, cx_continues_on(r.c), add_incoming(r.y, N));
  cx_op *op = connect_counted(&r, cx_when_all(on_b, on_c));
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(counted(&r, CX_COUNT_HOST_WAITS), 1);
  CHECK_EQ(counted(&r, CX_COUNT_LAUNCHES), 3);
  CHECK_EQ(cx_scheduler_count(r.a, CX_COUNT_LAUNCHES) - launches_on_a, 1);
  CHECK_SENDS(s, cx_when_all(sum_of(r.x, N), sum_of(r.y, N)), 3 * N, 3 * N);
}

TEST_ON(values_between_kernels_and_into_a_local_take_one_host_wait, COUNTED) {
  rig r = new_rig(s);
  int64_t result = 0;
  CHECK_RUN(s, fill(r.x, N, 2));
  measure_on_a(&r, cx_pipe(sum_of(r.x, N), device_plus(1), add_incoming(r.y, N), CX_INTO(&result)));
  CHECK_COUNTS(&r, 3, 1, 0);
  CHECK_GRAPHS(&r, 1);
  CHECK_EQ(result, 2 * N + 1);
  CHECK_EQ(fetch(s, r.y + N - 1), 2 * N + 1);
}

TEST_ON(copies_around_a_kernel_take_one_host_wait, COUNTED) {
  rig r = new_rig(s);
  int64_t in[N] = {5}, out[N] = {0};
  measure_on_a(&r, cx_pipe(cx_copy(r.x, in, sizeof in), mirror(r.y, r.x, N), cx_copy(out, r.y, sizeof out)));
  CHECK_COUNTS(&r, 1, 1, 0);
  CHECK_EQ(out[N - 1], 5);
}

TEST_ON(loops_and_branches_decided_by_a_kernel_take_one_graph_and_one_submit, GRAPH_MODE | UNFUSED) {
  rig r = new_rig(s);
  cx_sender *below_ten = cx_pipe(device_load(r.x), device_below(10));
  cx_sender *step = add_to(r.x, N, 1);
  cx_sender *choice = cx_pipe(cx_ref(below_ten), cx_if(add_to(r.x, N, 10), add_to(r.x, N, 99)));
  cx_sender *counting_up = cx_repeat_while(cx_ref(below_ten), cx_ref(step));
  cx_sender *shapes[] = {
      cx_ref(counting_up),
      cx_repeat_until(cx_pipe(step, device_load(r.x), device_at_least(10))),
      cx_ref(choice),
      cx_repeat_while(cx_ref(below_ten), choice),
      cx_repeat_while(below_ten, counting_up),
  };
  for (size_t k = 0; k < COUNT_OF(shapes); ++k) {
    int64_t sum = 0;
    measure_on_a(&r, cx_pipe(fill(r.x, N, 0), shapes[k], sum_of(r.x, N), CX_INTO(&sum)));
    CHECK_EQ(counted(&r, CX_COUNT_HOST_WAITS), 1);
    CHECK_GRAPHS(&r, 1);
    CHECK_EQ(sum, 10 * N);
  }
}

TEST_ON(counted_loop_of_kernels_takes_one_host_wait, GRAPH_MODE | ON_CUDA_AUTO | ON_CUDA_PERSISTENT | UNFUSED) {
  rig r = new_rig(s);
  measure_on_a(&r, cx_repeat_n(100, add_to(r.x, N, 1)));
  CHECK_EQ(counted(&r, CX_COUNT_HOST_WAITS), 1);
  CHECK_EQ(fetch(s, r.x), 100);
}

TEST_ON(operation_started_1000_times_builds_and_compiles_nothing_more, COUNTED) {
  rig r = new_rig(s);
  cx_op *op = connect_counted(&r, cx_starts_on(s, cx_pipe(add_to(r.x, N, 1), mirror(r.y, r.x, N))));
  for (int start = 0; start < 1000; ++start) start_and_wait(op);
  cx_op_destroy(op);
  CHECK_COUNTS(&r, 2000, 1000, 0);
  CHECK_EQ(counted(&r, CX_COUNT_GRAPHS_BUILT), 0);
  CHECK_EQ(counted(&r, CX_COUNT_COMPILES), 0);
  if (test_is_on(GRAPH_MODE)) {
    CHECK_EQ(r.built_at_connect, 1);
    CHECK_EQ(counted(&r, CX_COUNT_GRAPH_SUBMITS), 1000);
  }
  CHECK_EQ(fetch(s, r.y), 1000);
}

TEST_ON(later_segments_are_not_submitted_after_an_error_or_stop, COUNTED) {
  rig r = new_rig(s);
  for (int k = 1; k < CHANNEL_COUNT; ++k) {
    cx_sender *later = cx_pipe(fill(r.x, N, 9), cx_continues_on(r.b), fill(r.x, N, 9));
    measure(&r, cx_starts_on(s, cx_pipe(add_to(r.x, N, 1), returning(channel_status[k]), later)), channel_status[k]);
    CHECK_EQ(counted(&r, CX_COUNT_LAUNCHES), 1);
    CHECK_EQ(fetch(s, r.x), k);
  }
}

TEST_ON(two_operations_of_one_shape_do_not_share_a_graph, COUNTED) {
  rig r = new_rig(s);
  int64_t *arrays[] = {r.x, r.y}, sums[2] = {0};
  cx_op *ops[2];
  for (int k = 0; k < 2; ++k) {
    ops[k] = connect_counted(
        &r, cx_starts_on(s, cx_pipe(add_to(arrays[k], N, k + 1), sum_of(arrays[k], N), CX_INTO(&sums[k]))));
    if (test_is_on(GRAPH_MODE)) CHECK_EQ(r.built_at_connect, 1);
  }
  for (int round = 1; round <= 5; ++round) {
    for (int k = 0; k < 2; ++k) CHECK_EQ(cx_start(ops[k]), CX_OK);
    for (int k = 0; k < 2; ++k) {
      CHECK_EQ(cx_wait(ops[k], NULL), CX_OK);
      CHECK_EQ(sums[k], round * (k + 1) * N);
    }
  }
  for (int k = 0; k < 2; ++k) cx_op_destroy(ops[k]);
}
