/* Each call of the runtime, and each host allocation, fails in turn. The result is a clean error or the right answer,
 * and nothing that the runtime made is lost. */
#include "watch.h"

#include "base/heap.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100, ANSWER = 8 * N, MAX_CALLS_OF_A_KIND = 400 };

CX_SHARED(typedef struct too_large_to_pass { int64_t at[600]; } too_large_to_pass;)
CX_FOR_KERNEL(fill_from_table, (i), ((int64_t *, x), (too_large_to_pass, table)), { x[i] = table.at[0]; })

static char spec_of_device[32] = "opencl";

/* Parameters in memory, a loop, a value from the host, pinned memory, a second queue, and a copy that is in no segment.
 */
static cx_status run_pipelines(cx_scheduler *s, int64_t *x, int64_t *pinned, cx_error *err) {
  int64_t total = 0, last = 0;
  cx_sender *ones = CX_FOR(fill_from_table, cx_range1(N), .x = x, .table = {{1}});
  cx_sender *loop = cx_repeat_while(cx_pipe(device_load(x), device_below(4)), add_to(x, N, 1));
  cx_scheduler *other = cx_scheduler_open(spec_of_device, err);
  cx_sender *apart = cx_pipe(host_emit(4), add_incoming(x, N), cx_on(other, cx_copy(pinned, x, N * sizeof *x)));
  cx_sender *all = cx_pipe(ones, loop, cx_when_any(apart), sum_of(pinned, N), CX_INTO(&total));
  cx_status status = other ? cx_run(s, cx_ref(all), err) : err->code;
  cx_unref(all);
  cx_scheduler_close(other);
  if (status == CX_OK) status = cx_sync_wait(cx_copy(&last, x + N - 1, sizeof last), err);
  if (status == CX_OK) CHECK_EQ(total, ANSWER);
  if (status == CX_OK) CHECK_EQ(last * N, ANSWER);
  return status;
}

static cx_status run_scenario(void) {
  cx_error err = {0};
  cx_scheduler *s = cx_scheduler_open(spec_of_device, &err);
  int64_t *x = cx_alloc(s, N * sizeof *x), *pinned = cx_alloc_host(s, N * sizeof *x);
  const cx_status status = !s ? err.code : x && pinned ? run_pipelines(s, x, pinned, &err) : CX_ERR_NO_MEMORY;
  if (status != CX_OK && status != CX_ERR_NO_MEMORY) CHECK_CONTAINS(err.message, " (OpenCL error -");
  cx_free(x);
  cx_free(pinned);
  cx_scheduler_close(s);
  return status;
}

static long count_placeholders(void) {
  long count = 0;
  for (int number = 0; number < MAX_OPENCL_DEVICES; ++number) count += opencl_device_at(number)->placeholder != NULL;
  return count;
}

/* The last reference to a scheduler may go on one of its own threads. */
static void check_nothing_is_left(void) {
  for (int polls = 0; live_blocks != count_placeholders() || live_events != 0; ++polls) back_off(polls);
  CHECK_EQ(live_programs, 0);
}

/* ---- The runtime's calls ---- */

static atomic_bool has_failed[CALL_KINDS][MAX_CALLS_OF_A_KIND], run_has_fault;
static atomic_int calls_in_run[CALL_KINDS];

/* The first call of a run that has not failed at its place before. So those that are made just once fail too. */
static bool is_new(opencl_call call) {
  const int place = calls_in_run[call]++;
  if (run_has_fault || place >= (call == CALL_GetEventInfo ? 3 : MAX_CALLS_OF_A_KIND) || has_failed[call][place])
    return false;
  has_failed[call][place] = true;
  run_has_fault = true;
  return true;
}

/* A spec that names no device would pass over one that a fault has hit, and set up another with no fault. A child finds
 * the first that works, so that it is still to be set up here. */
static void name_the_device(void) {
  const pid_t child = fork();
  if (child == 0) {
    const cx_scheduler *s = cx_scheduler_open("opencl", NULL);
    _exit(s ? (int)(opencl_device_of(s) - opencl_device_at(0)) : MAX_OPENCL_DEVICES);
  }
  int status = 0;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
  CHECK_LT(WEXITSTATUS(status), MAX_OPENCL_DEVICES);
  snprintf(spec_of_device, sizeof spec_of_device, "opencl,device=%d", WEXITSTATUS(status));
}

static void sweep_calls(void) {
  watch_driver(is_new);
  cx_status status = CX_OK;
  do {
    run_has_fault = false;
    for (int call = 0; call < CALL_KINDS; ++call) calls_in_run[call] = 0;
    status = run_scenario();
    check_nothing_is_left();
  } while (run_has_fault);
  CHECK_EQ(status, CX_OK);
}

TEST_WITH(each_call_of_the_runtime_fails_in_turn, WATCHED) {
  setenv("POCL_DEVICES", "cpu cpu", 1);
  name_the_device();
  pretend_coarse_memory(); /* which takes the most calls */
  forget_disk_cache();
  sweep_calls();
  static const opencl_call spared[] = {CALL_ReleaseCommandQueue,    CALL_SVMFree,      CALL_GetProgramBuildInfo,
                                       CALL_ReleaseProgram,         CALL_ReleaseEvent, CALL_GetEventInfo,
                                       CALL_GetKernelWorkGroupInfo, CALL_ReleaseKernel};
  for (size_t k = 0; k < COUNT_OF(spared); ++k) has_failed[spared[k]][0] = true;
  for (int call = 0; call < CALL_KINDS; ++call)
    if (!has_failed[call][0]) FAIL("call %d of OPENCL_FUNCTIONS was never made", call);
}

static bool is_first_context(opencl_call call) { return call == CALL_CreateContext && calls_in_run[call]++ == 0; }

TEST_WITH(device_that_fails_to_open_is_passed_over, WATCHED) {
  setenv("POCL_DEVICES", "cpu cpu", 1);
  watch_driver(is_first_context);
  cx_scheduler *s = cx_scheduler_open("opencl", NULL);
  if (!s) {
    CHECK(!cx_scheduler_open("opencl,device=0", NULL) || !cx_scheduler_open("opencl,device=1", NULL));
    test_skip("only one OpenCL device works");
  }
  CHECK(opencl_device_of(s) != opencl_device_at(0));
  cx_scheduler_close(s);
}

/* ---- The heap ---- */

static atomic_long allocations_left;

static bool allocation_is_due(void) { return atomic_fetch_sub(&allocations_left, 1) == 1; }

TEST_WITH(each_allocation_fails_in_turn, WATCHED) {
  watch_driver(NULL);
  CHECK_EQ(run_scenario(), CX_OK);
  heap_set_fault_hook(allocation_is_due);
  for (long place = 1; allocations_left <= 0; ++place) {
    allocations_left = place;
    const cx_status status = run_scenario();
    CHECK(status == CX_OK || status == CX_ERR_NO_MEMORY);
    check_nothing_is_left();
  }
  heap_set_fault_hook(NULL);
}
