/* What the rounds of a CX_EACH may not do on a device. On a CPU they are plain loops, so all of it runs. */
#include "harness/harness.h"

CX_FOR_KERNEL(breaks, (i), ((int *, out)), {
  CX_EACH(k, 0, 4) {
    if (k == 1) break;
    out[i] = 7;
}
})

CX_FOR_KERNEL(returns, (i), ((int *, out)), {
  CX_EACH(k, 0, 4) {
    if (k == 1) return;
    out[i] = 7;
}
})

CX_SHARED(static int first_square_above(int least) {
  CX_EACH(k, 0, 100) if (k * k > least) return (int)k;
  return -1;
})
CX_FOR_KERNEL(returns_in_helper, (i), ((int *, out)), {
  out[i] = first_square_above(40); })

CX_FOR_KERNEL(jumps_out, (i), ((int *, out)), {
  CX_EACH(k, 0, 4) if (k == 1) goto done;
done:
  out[i] = 7;
})

CX_FOR_KERNEL(assigns, (i), ((int *, out)), {
  int last = 0;
  CX_EACH(k, 0, 8) last = (int)k;
  out[i] = last;
})

CX_FOR_KERNEL(assigns_between, (i), ((int *, out)), {
  CX_EACH(y, 0, 1) {
    int count = 0;
    CX_EACH(x, 0, 7) count++;
    out[i] = count;
}
})

CX_FOR_KERNEL(folds_only_inside, (i), ((int *, out)), {
  int count = 0;
  CX_EACH(y, 0, 1) {
    const int one = 1;
    CX_EACH_REDUCE(x, 0, 7, count, CX_SUM) count += one;
  }
  out[i] = count;
})

CX_FOR_KERNEL(skips, (i), ((int *, out)), {
  CX_EACH(k, 0, 4) {
    k += 7;
    out[i] = (int)k;
}
})

CX_FOR_KERNEL(folds_into_memory, (i), ((int *, out)), {
  out[i] = 0;
  CX_EACH_REDUCE(k, 0, 7, out[i], CX_SUM) out[i] += 1;
})

static void check_refused_on_device(cx_scheduler *s, int *out, cx_sender *step, const char *words) {
  int found = 0;
  cx_error err;
  const cx_status status = cx_run(s, cx_pipe(CX_FILL(out, 1, 0), step, cx_copy(&found, out, sizeof found)), &err);
  CHECK_STATUS(status, test_is_on(ON_DEVICE) ? CX_ERR_COMPILE : CX_OK, &err);
  if (status == CX_OK) CHECK_EQ(found, 7);
  else CHECK_CONTAINS(err.message, words);
  if (status != CX_OK) CHECK_CONTAINS(err.message, "refusals.c:");
}

TEST_ON(rounds_that_depend_on_their_order_run_only_on_a_cpu,
        ON_SERIAL | ON_SHUFFLE_STREAM | ON_CUDA_AUTO | ON_OPENCL | ON_JIT) {
  int *out = cx_alloc(s, sizeof *out);
#define CHECK_REFUSED(kernel, words) check_refused_on_device(s, out, CX_FOR(kernel, cx_range1(1), .out = out), words)
  CHECK_REFUSED(breaks, "`break` leaves a CX_EACH");
  CHECK_REFUSED(returns, "`return` leaves a CX_EACH");
  CHECK_REFUSED(returns_in_helper, "`return` leaves a CX_EACH");
  CHECK_REFUSED(jumps_out, "`goto` leaves a CX_EACH");
  CHECK_REFUSED(assigns, "`last` is assigned in a CX_EACH but declared outside it");
  CHECK_REFUSED(assigns_between, "`count` is assigned in a CX_EACH but declared outside it");
  CHECK_REFUSED(folds_only_inside, "`count` is assigned in a CX_EACH but declared outside it");
  CHECK_REFUSED(skips, "`k` is changed in the CX_EACH that counts it");
  CHECK_REFUSED(folds_into_memory, "`out[i]` is not a local variable");
  cx_free(out);
}

TEST_ON(a_negative_count_of_lanes_is_refused, ON_SERIAL) {
  int out = 0;
  cx_error err;
  CHECK_STATUS(cx_run(s, CX_FOR(assigns, cx_lanes(cx_range1(1), -1), .out = &out), &err), CX_ERR_INVALID, &err);
  CHECK_CONTAINS(err.message, "cx_lanes");
}
