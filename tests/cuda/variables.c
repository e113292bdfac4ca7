/* Emitted code sees the host's variables as they are when its step is submitted. The text that cexec-cc would embed is
 * written by hand here. */
#include "support.h"

#include <string.h>

static int64_t gain = 2;
static int16_t table[20000];

CX_FOR_KERNEL(amplify, (i), ((int64_t *, x)), { x[i] = x[i] * gain + table[19999 - i]; })
CX_THEN_KERNEL(next_gain, ((int64_t *, out)), { *out = gain + 1; })

__attribute__((constructor(101))) static void embed(void) {
  static const cx_variable_ variables[] = {{"gain", &gain, sizeof gain}, {"table", &table, sizeof table}, {0, 0, 0}};
  cx_add_preprocessed_("static long gain = 2; static short table[20000];", variables);
}

static cx_sender *amplifying(int64_t *x) { return CX_FOR(amplify, cx_range1(2), .x = x); }
static cx_sender *raising_gain(void) { return cx_pipe(CX_THEN(next_gain, .out = CX_OUT(int64_t)), CX_INTO(&gain)); }

TEST_ON(each_start_sees_the_values_of_that_time, ON_CUDA | ON_JIT | OWN_PROCESS) {
  int64_t *x = pinned_array(s, 2);
  cx_error err;
  cx_op *op = connect_on(s, cx_repeat_n(2, amplifying(x)));
  for (int start = 0; start < 6; ++start) {
    gain = 2 + start / 2;
    table[19998] = (int16_t)(start / 3);
    x[0] = x[1] = 1;
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_STATUS(cx_wait(op, &err), CX_OK, &err);
    CHECK_EQ(x[0], gain * gain);
    CHECK_EQ(x[1], (gain + table[19998]) * gain + table[19998]);
  }
  cx_op_destroy(op);
}

TEST_ON(store_into_a_variable_is_seen_by_later_steps_and_rounds, ON_CUDA | ON_JIT | ON_SHUFFLE | OWN_PROCESS) {
  int64_t *x = pinned_array(s, 2);
  *x = 1;
  CHECK_RUN(s, cx_pipe(amplifying(x), raising_gain(), amplifying(x)));
  CHECK_EQ(*x, 2 * 3);
  CHECK_RUN(s, cx_repeat_n(3, cx_pipe(amplifying(x), raising_gain())));
  CHECK_EQ(*x, 2 * 3 * 3 * 4 * 5);
  CHECK_EQ(gain, 6);
}

TEST_WITH(loop_stays_on_the_gpu_unless_it_stores_into_a_variable, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  int64_t *x = device_array(s, 2), other = 0;
  cx_sender *storing_elsewhere = cx_pipe(CX_THEN(next_gain, .out = CX_OUT(int64_t)), CX_INTO(&other));
  CHECK_CONTAINS(explanation(s, cx_repeat_n(3, cx_pipe(amplifying(x), storing_elsewhere))), "persistent kernel");
  CHECK(!strstr(explanation(s, cx_repeat_n(3, cx_pipe(amplifying(x), raising_gain()))), "persistent kernel"));
}
