/* Descriptors as the headers of a later version might make them. */
#include "harness/steps.h"

static const char newer[] = "the program needs a newer library";
static const uint64_t unknown_feature = UINT64_C(1) << 63;

CX_REDUCE_KERNEL(series, (i), ((int64_t, first), (int64_t, step)), (int64_t, total, CX_SUM),
                 { total += first + i * step; })

static cx_sender *launch(const cx_kernel_ *kernel, int kind) {
  return cx_launch_(kernel, kind, &(struct cx_args_series){cx_range1(4), 10, 2}, "range, 10, 2");
}

/* The library keeps pointers to a descriptor's memo, so each copy has a lasting one. */
static cx_kernel_ unread_kernel(void) {
  static uint64_t memos[16];
  static size_t used;
  cx_kernel_ copy = cx_kernel_of_series;
  copy.memo = &memos[used++];
  return copy;
}

typedef struct longer_field {
  cx_field_ known;
  const char *hint;
} longer_field;

TEST_ON(longer_kernel_with_longer_fields_runs_if_it_needs_no_new_feature, ON_CPU | ON_SHUFFLE) {
  const longer_field params[] = {{cx_param_list_series[0], "a"}, {cx_param_list_series[1], "b"}, {CX_NO_FIELD_, "c"}};
  const longer_field results[] = {{cx_result_list_series[0], "d"}, {CX_NO_FIELD_, "e"}};
  struct {
    cx_kernel_ known;
    const char *hint;
  } longer = {unread_kernel(), "f"};
  longer.known.size = sizeof longer;
  longer.known.field_stride_ = sizeof(longer_field);
  longer.known.params = &params[0].known;
  longer.known.results = &results[0].known;
  CHECK_SENDS(s, launch(&longer.known, CX_KIND_REDUCE_), 52);
}

TEST_ON(what_lies_past_the_recorded_size_of_a_kernel_is_not_read, ON_SERIAL) {
  cx_kernel_ shorter = unread_kernel();
  shorter.size = offsetof(cx_kernel_, features_);
  shorter.features_ = unknown_feature;
  shorter.field_stride_ = 1;
  CHECK_SENDS(s, launch(&shorter, CX_KIND_REDUCE_), 52);
}

TEST_ON(kernel_of_an_unknown_kind_or_feature_needs_a_newer_library, ON_SERIAL) {
  cx_kernel_ kind = unread_kernel(), rank = unread_kernel(), feature = unread_kernel(), wide = unread_kernel();
  kind.kind = 3;
  rank.rank = 4;
  feature.features_ = unknown_feature;
  static cx_field_ many[1001];
  for (size_t k = 0; k + 1 < COUNT_OF(many); ++k) many[k] = cx_param_list_series[0];
  wide.params = many;
  CHECK_REFUSED(s, launch(&kind, 3), CX_ERR_UNAVAILABLE, newer);
  CHECK_REFUSED(s, launch(&kind, 3), CX_ERR_UNAVAILABLE, "series (later_versions.c:");
  CHECK_REFUSED(s, launch(&cx_kernel_of_series, 3), CX_ERR_UNAVAILABLE, newer);
  CHECK_REFUSED(s, launch(&rank, CX_KIND_REDUCE_), CX_ERR_UNAVAILABLE, newer);
  CHECK_REFUSED(s, launch(&feature, CX_KIND_REDUCE_), CX_ERR_UNAVAILABLE, newer);
  CHECK_REFUSED(s, launch(&wide, CX_KIND_REDUCE_), CX_ERR_UNAVAILABLE, newer);
}

TEST_ON(shared_block_with_an_unknown_feature_needs_a_newer_library, ON_SERIAL) {
  cx_shared_ second = {.text = "", .size = sizeof second, .features_ = unknown_feature};
  cx_shared_ first = {.next = &second, .text = "", .size = sizeof first}, *blocks = &first;
  cx_kernel_ kernel = unread_kernel();
  kernel.shared = &blocks;
  CHECK_REFUSED(s, launch(&kernel, CX_KIND_REDUCE_), CX_ERR_UNAVAILABLE, newer);
}

CX_PREDICATE(is_between, (int, x), ((int, low), (int, high)), { return low < x && x < high; })

static int numbers[] = {1, 2, 3, 4, 5};

static cx_algorithm count_with(const cx_function_ *function) {
  static const cx_args_of_is_between_ args = {0, 1, 5};
  return (cx_algorithm){.size = sizeof(cx_algorithm),
                        .kind = CX_ALGORITHM_COUNT_IF,
                        .in = CX_READS_(numbers),
                        .n = 5,
                        .function_ = function,
                        .args_ = &args,
                        .args_text_ = "0, 1, 5"};
}

TEST_ON(longer_algorithm_and_function_run_if_they_need_no_new_feature, ON_SERIAL) {
  const longer_field params[] = {
      {cx_param_list_is_between[0], "a"}, {cx_param_list_is_between[1], "b"}, {CX_NO_FIELD_, "c"}};
  struct {
    cx_function_ known;
    const char *hint;
  } function = {*cx_function_of_is_between_, "d"};
  function.known.size = sizeof function;
  function.known.params = &params[0].known;
  function.known.field_stride_ = sizeof(longer_field);
  struct {
    cx_algorithm known;
    const char *hint;
  } call = {count_with(&function.known), "e"};
  call.known.size = sizeof call;
  CHECK_SENDS(s, cx_algorithm_(&call.known), 3);
}

TEST_ON(unknown_algorithm_role_builtin_or_feature_needs_a_newer_library, ON_SERIAL) {
  cx_function_ role = *cx_function_of_is_between_, feature = role, builtin = *cx_function_of_CX_SUM_;
  role.role = 4;
  feature.features_ = unknown_feature;
  builtin.builtin = 4;
  cx_algorithm calls[] = {count_with(cx_function_of_is_between_), count_with(cx_function_of_is_between_),
                          count_with(&role), count_with(&feature), count_with(&builtin)};
  calls[0].kind = (cx_algorithm_kind)1000;
  calls[1].features_ = unknown_feature;
  for (size_t k = 0; k < COUNT_OF(calls); ++k) CHECK_REFUSED(s, cx_algorithm_(&calls[k]), CX_ERR_UNAVAILABLE, newer);
  CHECK_REFUSED(s, cx_algorithm_(&calls[2]), CX_ERR_UNAVAILABLE, "CX_COUNT_IF: is_between: ");
}

TEST_ON(longer_hooks_and_receivers_are_accepted_while_their_new_members_are_null, ON_SERIAL) {
  struct {
    cx_hooks known;
    void *later;
  } hooks = {{.size = sizeof hooks}, NULL};
  struct {
    cx_receiver known;
    void *later;
  } receiver = {{.size = sizeof receiver}, NULL};
  cx_scheduler *derived = cx_scheduler_derive(s, &hooks.known, NULL, NULL);
  cx_op *op = cx_connect(cx_just(), &receiver.known, NULL);
  CHECK(derived && op);
  cx_scheduler_close(derived);
  cx_op_destroy(op);

  hooks.later = receiver.later = s;
  cx_error of_hooks, of_receiver;
  CHECK(!cx_scheduler_derive(s, &hooks.known, NULL, &of_hooks));
  CHECK(!cx_connect(cx_just(), &receiver.known, &of_receiver));
  CHECK_CONTAINS(of_hooks.message, newer);
  CHECK_CONTAINS(of_receiver.message, newer);
}
