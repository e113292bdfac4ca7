/* Values: CX_IN, CX_OUT, CX_GET, CX_PUT and CX_INTO. */
#include "harness/kernels.h"

TEST_ON(kernel_reads_a_value_of_every_origin, ON_ALL) {
  cx_scheduler *twin = test_open(test_spec()), *pool = test_open("threads,count=2");
  int64_t *x = device_array(s, 7);
  CHECK_RUN(s, fill(x, 7, 1));
  cx_sender *sevens[] = {
      just(7),
      host_emit(7),
      device_emit(7),
      sum_of(x, 7),
      cx_pipe(device_emit(7), cx_delay(1000)),
      cx_pipe(device_emit(7), cx_finally(host_emit(1))),
      cx_pipe(device_emit(7), cx_repeat_n(2, host_emit(1))),
      cx_pipe(device_emit(7), cx_repeat_n(2, device_plus(1))),
      cx_on(twin, device_emit(7)),
      cx_on(pool, device_emit(7)),
      cx_when_all(device_emit(7), host_emit(1)),
      cx_when_all(cx_just(), cx_on(twin, device_emit(7)), device_emit(1)),
      cx_pipe(device_emit(7), cx_when_all(cx_forward(), device_plus(1))),
      cx_when_any(device_emit(7), cx_delay(AN_HOUR)),
      cx_split(cx_starts_on(twin, device_emit(7))),
      let_return(cx_let_value, device_emit(7)),
      cx_repeat_until(cx_pipe(cx_iteration(), cx_when_all(cx_forward(), device_at_least(7)))),
      cx_pipe(device_emit(0), device_below(1), cx_if(device_emit(7), device_emit(1))),
      cx_pipe(device_emit(0), device_below(0), cx_if(device_emit(1), just(7))),
      cx_pipe(host_emit(0), host_below(1), cx_if(device_emit(7), host_emit(1))),
  };
  for (size_t k = 0; k < COUNT_OF(sevens); ++k) {
    int64_t direct = 0, read = 0;
    cx_op *op = connect_on(s, cx_pipe(sevens[k], cx_when_all(device_plus(100), CX_INTO(&direct)), CX_INTO(&read)));
    for (int run = 0; run < 2; ++run, direct = read = 0) {
      start_and_wait(op);
      if (direct != 7 || read != 107) FAIL("origin %zu gave %lld and %lld", k, (long long)direct, (long long)read);
    }
    cx_op_destroy(op);
  }
}

/* clang-format off */
CX_SHARED(
  typedef struct { unsigned char bytes[3]; } three;
  typedef struct { int16_t words[35]; } seventy;
  typedef struct { unsigned char bytes[32768]; } largest;
)
/* clang-format on */

CX_THEN_KERNEL(reverse_odd_sizes,
               ((const char *, a), (seventy *, d_out), (const three *, b), (double *, c_out), (const double *, c),
                (three *, b_out), (const seventy *, d), (char *, a_out)),
               {
                 *a_out = (char)(*a + 1);
                 *b_out = *b;
                 b_out->bytes[2] += 1;
                 *c_out = *c + 1;
                 *d_out = *d;
                 d_out->words[34] += 1;
               })

static cx_status put_odd_sizes(cx_call *call, void *user) {
  (void)user;
  CX_PUT(call, char, 'a');
  CX_PUT(call, three, (three){{1, 2, 3}});
  CX_PUT(call, double, 2.5);
  CX_PUT(call, seventy, (seventy){.words = {[0] = 4, [34] = 5}});
  return CX_OK;
}

static cx_status check_odd_sizes(cx_call *call, void *user) {
  CHECK_EQ(cx_call_count(call), 4);
  CHECK_EQ(CX_GET(call, 0, seventy).words[0], 4);
  CHECK_EQ(CX_GET(call, 0, seventy).words[34], 6);
  CHECK_EQ(CX_GET(call, 1, double), 3.5);
  CHECK_EQ(CX_GET(call, 2, three).bytes[2], 4);
  CHECK_EQ(CX_GET(call, 3, char), 'b');
  return count_call(call, user);
}

TEST_ON(values_of_odd_sizes_keep_their_bytes_and_outputs_are_in_parameter_order, ON_ALL) {
  atomic_int checked = 0;
  cx_sender *sources[] = {cx_then(put_odd_sizes, NULL),
                          cx_when_all(CX_JUST(char, 'a'), CX_JUST(three, (three){{1, 2, 3}}), CX_JUST(double, 2.5),
                                      CX_JUST(seventy, (seventy){.words = {[0] = 4, [34] = 5}}))};
  for (size_t k = 0; k < COUNT_OF(sources); ++k) {
    cx_sender *kernel = CX_THEN(reverse_odd_sizes, .a = CX_IN(0, char), .a_out = CX_OUT(char), .b = CX_IN(1, three),
                                .b_out = CX_OUT(three), .c = CX_IN(2, double), .c_out = CX_OUT(double),
                                .d = CX_IN(3, seventy), .d_out = CX_OUT(seventy));
    CHECK_RUN(s, cx_pipe(sources[k], kernel, cx_then(check_odd_sizes, &checked)));
  }
  CHECK_EQ(checked, 2);
}

CX_THEN_KERNEL(flip_largest, ((const largest *, in), (largest *, out)), {
  for (int k = 0; k < 32768; ++k) out->bytes[k] = in->bytes[32767 - k];
})

TEST_ON(value_of_32_kib_goes_through_a_kernel, ON_ALL) {
  largest *in = host_bytes(sizeof *in), *out = host_bytes(sizeof *out);
  for (int k = 0; k < 32768; ++k) in->bytes[k] = (unsigned char)(k % 251);
  CHECK_RUN(s, cx_pipe(CX_JUST(largest, *in), CX_THEN(flip_largest, .in = CX_IN(0, largest), .out = CX_OUT(largest)),
                       cx_delay(0), CX_INTO(out)));
  for (int k = 0; k < 32768; ++k) CHECK_EQ(out->bytes[k], in->bytes[32767 - k]);
}

CX_REDUCE_KERNEL(weigh_inputs, (i), ((const int64_t *, a), (const int64_t *, b), (const int64_t *, c)),
                 (int64_t, sum, CX_SUM), { sum += *a * 100 + *b * 10 + *c; })

TEST_ON(inputs_are_picked_by_position_and_may_repeat, ON_ALL) {
  cx_sender *reader =
      CX_REDUCE(weigh_inputs, cx_range1(2), .a = CX_IN(2, int64_t), .b = CX_IN(0, int64_t), .c = CX_IN(2, int64_t));
  CHECK_SENDS(s, cx_pipe(cx_when_all(device_emit(1), host_emit(2), just(3)), reader), 2 * 313);
}

TEST_ON(wrong_type_is_refused_at_connect_where_it_is_known, ON_ALL) {
  double real = 0;
  int64_t first = 0, second = 0;
  CHECK_REFUSED(s, cx_pipe(CX_JUST(double, 1), device_plus(1)), CX_ERR_TYPE, "plus_kernel");
  CHECK_REFUSED(s, cx_pipe(CX_JUST(uint64_t, 1), device_plus(1)), CX_ERR_TYPE, "plus_kernel");
  CHECK_REFUSED(s, cx_pipe(CX_JUST(int32_t, 1), device_plus(1)), CX_ERR_TYPE, "plus_kernel");
  CHECK_REFUSED(s, cx_pipe(forbidden(), cx_just(), device_plus(1)), CX_ERR_TYPE, "plus_kernel");
  CHECK_REFUSED(s, cx_pipe(device_emit(1), CX_INTO(&real)), CX_ERR_TYPE, "CX_INTO");
  CHECK_REFUSED(s, cx_pipe(device_emit(1), CX_INTO(&first, &second)), CX_ERR_TYPE, "CX_INTO");
}

TEST_ON(wrong_type_from_a_host_function_fails_before_the_step_runs, ON_ALL) {
  int64_t *x = pinned_array(s, 1);
  double real = 0;
  probe handler = {0};
  CHECK_RUN(s, cx_pipe(just(0), host_below(1), add_incoming(x, 1), cx_upon_error(probe_call, &handler)));
  CHECK_EQ(handler.error.code, CX_ERR_TYPE);
  CHECK_CONTAINS(handler.error.message, "add_incoming_kernel");
  CHECK_FAILS(s, cx_pipe(returning(CX_OK), add_incoming(x, 1)), CX_ERR_TYPE, "add_incoming_kernel");
  CHECK_FAILS(s, cx_pipe(host_emit(1), CX_INTO(&real)), CX_ERR_TYPE, "CX_INTO");
  CHECK_EQ(*x, 0);
  CHECK_EQ(real, 0);
}

static cx_status get_integer(cx_call *call, void *got) {
  *(int64_t *)got = CX_GET(call, 0, int64_t);
  return CX_OK;
}

TEST_ON(get_of_a_wrong_or_missing_value_gives_zero_and_fails_the_step, ON_ALL) {
  cx_sender *sources[] = {CX_JUST(double, 1), CX_JUST(int32_t, 1), CX_JUST(uint64_t, 1), cx_just()};
  for (size_t k = 0; k < COUNT_OF(sources); ++k) {
    int64_t got = -1;
    CHECK_FAILS(s, cx_pipe(sources[k], cx_label("reader", cx_then(get_integer, &got)), forbidden()), CX_ERR_TYPE,
                "reader");
    CHECK_EQ(got, 0);
  }
  CHECK_SENDS(s, cx_pipe(CX_JUST(long long, 1), host_plus(1)), 2);
}

CX_FOR_KERNEL(overwrite, (i), ((int64_t *, out)), { *out = 1; })

TEST_ON(out_is_refused_outside_a_run_once_kernel, ON_ALL) {
  CHECK_REFUSED(s, CX_FOR(overwrite, cx_range1(1), .out = CX_OUT(int64_t)), CX_ERR_INVALID, "CX_OUT");
}

CX_THEN_KERNEL(read_real, ((const double *, real), (const void *, anything)), {})

TEST_ON(input_must_be_a_whole_argument_of_the_parameters_type, ON_ALL) {
  const void *integer = CX_IN(0, int64_t);
  CHECK_REFUSED(s, cx_pipe(just(1), device_load(CX_IN(0, int64_t) + 1)), CX_ERR_INVALID, "whole argument");
  CHECK_REFUSED(s, cx_pipe(just(1), CX_THEN(read_real, .real = integer, .anything = NULL)), CX_ERR_TYPE,
                "argument real");
  CHECK_RUN(s, cx_pipe(just(1), CX_THEN(read_real, .real = NULL, .anything = integer)));
}

TEST_ON(into_stores_in_host_pinned_and_device_memory_and_passes, ON_ALL) {
  cx_sender *sources[] = {cx_when_all(just(1), just(2), just(3), just(4)),
                          cx_when_all(device_emit(1), device_emit(2), device_emit(3), just(4)),
                          cx_when_all(host_emit(1), host_emit(2), host_emit(3), device_emit(4))};
  for (size_t k = 0; k < COUNT_OF(sources); ++k) {
    int64_t host = 0, *pinned = pinned_array(s, 1), *device = device_array(s, 1);
    CHECK_SENDS(s, cx_pipe(sources[k], CX_INTO(&host, pinned, device)), 1, 2, 3, 4);
    CHECK_EQ(host, 1);
    CHECK_EQ(*pinned, 2);
    CHECK_EQ(fetch(s, device), 3);
  }
}

TEST_ON(into_is_ordered_with_the_steps_around_it, ON_ALL) {
  int64_t host = 0, seen = 0, *device = device_array(s, 2);
  CHECK_SENDS(s, cx_pipe(fill(device, 1, 9), device_emit(5), CX_INTO(device), device_load(device)), 5);
  CHECK_SENDS(
      s, cx_pipe(device_emit(6), CX_INTO(&host), cx_copy(device + 1, &host, sizeof host), device_load(device + 1)), 6);
  CHECK_RUN(s, cx_pipe(device_emit(1), CX_INTO(&seen), device_emit(2), CX_INTO(&seen)));
  CHECK_EQ(seen, 2);
}

TEST_ON(into_keeps_the_last_round_and_stores_nothing_when_skipped, ON_ALL) {
  int64_t last = -1, untouched = -1;
  CHECK_RUN(s, cx_repeat_n(5, cx_pipe(cx_iteration(), device_plus(10), CX_INTO(&last))));
  CHECK_EQ(last, 14);
  cx_sender *store = cx_pipe(device_emit(1), CX_INTO(&untouched));
  CHECK_RUN(s, cx_pipe(device_emit(0), device_below(0), cx_if(cx_pipe(cx_ref(store), cx_just()), cx_pass())));
  CHECK_RUN(s, cx_repeat_while(cx_pipe(device_emit(0), device_below(0)), cx_ref(store)));
  CHECK_STOPS(s, cx_pipe(cx_just_stopped(), store));
  CHECK_EQ(untouched, -1);
}

TEST_ON(into_device_memory_works_from_a_cpu_scheduler, ON_DEVICE) {
  int64_t *device = device_array(s, 1);
  CHECK_RUN(test_open("threads,count=1"), cx_pipe(device_emit(3), CX_INTO(device)));
  CHECK_EQ(fetch(s, device), 3);
  CHECK_SENDS(NULL, cx_pipe(just(4), CX_INTO(device)), 4);
  CHECK_EQ(fetch(s, device), 4);
}
