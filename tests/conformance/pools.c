/* Pools, idleness and fork. */
#include "harness/kernels.h"

#include <dirent.h>
#include <sched.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct crowd {
  int size;
  atomic_int arrived;
} crowd;

static cx_status wait_on_own_pool(cx_call *call, void *user) {
  crowd *c = user;
  ++c->arrived;
  await_count(&c->arrived, c->size);
  cx_scheduler *pool = cx_call_scheduler(call);
  CHECK_SENDS(pool, cx_when_all(host_emit(1), cx_pipe(cx_delay(1000), device_emit(2))), 1, 2);
  cx_op *op = start_on(pool, host_emit(1));
  CHECK_ENDS(op, CX_OK);
  return CX_OK;
}

TEST(sync_wait_from_every_worker_of_a_pool_on_that_pool_completes) {
  static const char *const specs[] = {"threads,count=1", "threads,count=2", "threads,count=3", "threads,count=4"};
  for (int size = 1; size <= 4; ++size) {
    cx_scheduler *pool = test_open(specs[size - 1]);
    crowd c = {.size = size};
    cx_op *ops[4];
    for (int k = 0; k < size; ++k) ops[k] = start_on(pool, cx_then(wait_on_own_pool, &c));
    await_count(&c.arrived, size);
    for (int k = 0; k < size; ++k) CHECK_ENDS(ops[k], CX_OK);
  }
}

static cx_status wait_recursively(cx_call *call, void *user) {
  const int64_t depth = CX_GET(call, 0, int64_t);
  if (depth == 0) return count_call(call, user);
  cx_sender *child = cx_then(wait_recursively, user);
  return cx_run(cx_call_scheduler(call), cx_pipe(device_emit(depth - 1), cx_when_all(cx_ref(child), child)), NULL);
}

TEST_ON(host_functions_may_wait_on_their_own_scheduler, ON_ALL & ~ON_LOOP) {
  atomic_int leaves = 0;
  CHECK_RUN(s, cx_pipe(just(4), cx_then(wait_recursively, &leaves)));
  CHECK_EQ(leaves, 16);
}

static cx_status join_inner_scope(cx_call *call, void *count) {
  cx_scope *scope = cx_scope_create();
  CHECK_EQ(cx_spawn(scope, cx_starts_on(cx_call_scheduler(call), counting(count)), NULL), CX_OK);
  const cx_status status = cx_sync_wait(cx_scope_join(scope), NULL);
  cx_scope_destroy(scope);
  return status;
}

TEST_ON(worker_may_wait_for_work_that_it_spawned_on_its_pool, ON_THREADS | ON_DEVICE) {
  atomic_int ran = 0;
  cx_op *op = start_on(s, cx_then(join_inner_scope, &ran));
  await_done(op);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(ran, 1);
}

static cx_status check_company(cx_call *call, void *user) {
  (void)call;
  crowd *c = user;
  CHECK_LE(++c->arrived, c->size);
  sleep_microseconds(200);
  --c->arrived;
  return CX_OK;
}

TEST(at_most_count_threads_compute_with_the_waiter_among_them) {
  static const char *const specs[] = {"threads,count=1", "threads,count=2"};
  for (int size = 1; size <= 2; ++size) {
    crowd c = {.size = size};
    cx_sender *branches[32];
    for (size_t k = 0; k < COUNT_OF(branches); ++k) branches[k] = cx_then(check_company, &c);
    CHECK_RUN(test_open(specs[size - 1]), cx_when_all_n(branches, COUNT_OF(branches)));
  }
}

static cx_status meet(cx_call *call, void *user) {
  (void)call;
  crowd *c = user;
  ++c->arrived;
  await_count(&c->arrived, c->size);
  return CX_OK;
}

TEST(branches_on_a_pool_run_at_the_same_time) {
  crowd c = {.size = 4};
  cx_sender *branch = cx_then(meet, &c);
  CHECK_RUN(test_open("threads,count=4"), cx_when_all(cx_ref(branch), cx_ref(branch), cx_ref(branch), branch));
}

TEST(more_threads_than_cores_give_the_same_result) {
  enum { N = 100000 };
  cx_scheduler *pool = test_open("threads,count=32");
  int64_t *x = device_array(pool, N), *y = device_array(pool, N);
  cx_sender *round = cx_pipe(add_to(x, N / 2, 1), mirror(y, x, N), add_to(y, N / 2, 1), mirror(x, y, N));
  CHECK_SENDS(pool, cx_pipe(cx_repeat_n(20, round), sum_of(x, N)), 20 * N);
}

static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  CHECK(tasks);
  int count = 0;
  while (readdir(tasks)) ++count;
  closedir(tasks);
  return count;
}

TEST_ON(last_reference_to_a_scheduler_may_be_dropped_on_its_own_worker, ON_THREADS | ON_SHUFFLE | OWN_PROCESS) {
  CHECK_SENDS(s, cx_pipe(cx_delay(1000), device_emit(1)), 1); /* starts any threads that the process keeps */
  const int threads_before = thread_count();
  cx_scheduler *closed = cx_scheduler_open(test_spec(), NULL);
  gate g = {0};
  atomic_int released = 0;
  doomed d = {0};
  start_doomed(&d, closed, cx_owning(cx_pipe(held_at(&g), device_emit(1)), &released, increment));
  cx_scheduler_close(closed);
  open_gate(&g, CX_OK);
  await_count(&released, 1);
  while (thread_count() > threads_before) sleep_microseconds(100);
  CHECK_EQ(d.receiver.status, CX_OK);
}

static double cpu_seconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

/* One spinning thread would use the whole interval. Workers may spin briefly at first, hence the retries. */
TEST_ON(idle_schedulers_use_no_cpu, ON_ALL) {
  int64_t *x = device_array(s, 100000);
  CHECK_SENDS(s, cx_pipe(add_to(x, 100000, 1), sum_of(x, 100000)), 100000);
  cx_stop_source *source = new_stop_source();
  waiter w = {.op = start_on(s, cx_stoppable(source, cx_delay(AN_HOUR)))};
  start_waiter(&w);
  double used = 1;
  for (int tries = 0; tries < 10 && used > 0.001; ++tries) {
    const double before = cpu_seconds();
    sleep_microseconds(50000);
    used = cpu_seconds() - before;
  }
  CHECK_LE(used, 0.001);
  cx_request_stop(source);
  CHECK_EQ(join_waiter(&w), CX_STOPPED);
  cx_op_destroy(w.op);
}

static void use_schedulers_after_fork(cx_scheduler *inherited, cx_op *connected) {
  CHECK_FAILS(inherited, forbidden(), CX_ERR_UNAVAILABLE, "fork");
  const cx_status started = cx_start(connected);
  CHECK_EQ(started == CX_OK ? cx_wait(connected, NULL) : started, CX_ERR_UNAVAILABLE);
  cx_op_destroy(connected);
  cx_scheduler_close(inherited);
  CHECK_SENDS(test_open("serial"), device_emit(1), 1);
  if (TEST_THREAD_SANITIZED) return; /* it cannot start threads after a fork */
  static const char *const specs[] = {"threads,count=2", "loop", "shuffle"};
  for (size_t k = 0; k < COUNT_OF(specs); ++k)
    CHECK_SENDS(test_open(specs[k]), cx_pipe(cx_delay(1000), cx_when_all(device_emit(1), host_emit(2))), 1, 2);
}

TEST_ON(after_fork_inherited_schedulers_are_unavailable_and_new_ones_work,
        ON_THREADS | ON_LOOP | ON_SHUFFLE | ON_CUDA_AUTO | ON_OPENCL | OWN_PROCESS) {
  cx_op *op = connect_on(s, cx_pipe(cx_delay(1000), device_emit(1)));
  start_and_wait(op);
  if (TEST_SANITIZED) sleep_microseconds(20000); /* a thread inside a sanitizer's allocator would leave it locked */
  const unsigned seconds_left = alarm(0);
  const pid_t child = fork();
  alarm(seconds_left);
  CHECK_LE(0, child);
  if (child == 0) {
    use_schedulers_after_fork(s, op);
    _exit(0);
  }
  int status = -1;
  CHECK_EQ(waitpid(child, &status, 0), child);
  CHECK_EQ(status, 0);
  start_and_wait(op);
  cx_op_destroy(op);
}

/* Puts its thread on the first CPU, as a kernel might, so that the workers have cause to move. */
static cx_status crowd_first_cpu(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)call, (void)begin, (void)end;
  const cpu_set_t *given = user;
  cpu_set_t own, first;
  CHECK_EQ(sched_getaffinity(0, sizeof own, &own), 0);
  CHECK(CPU_EQUAL(&own, given));
  int cpu = 0;
  while (!CPU_ISSET(cpu, given)) ++cpu;
  CPU_ZERO(&first);
  CPU_SET(cpu, &first);
  CHECK_EQ(sched_setaffinity(0, sizeof first, &first), 0);
  sleep_microseconds(100);
  CHECK_EQ(sched_setaffinity(0, sizeof own, &own), 0);
  return CX_OK;
}

TEST(workers_that_move_apart_keep_their_affinity) {
  cpu_set_t given;
  if (sched_getaffinity(0, sizeof given, &given) != 0 || CPU_COUNT(&given) < 2) test_skip("it needs two CPUs");
  CHECK_RUN(test_open("threads,count=2"), cx_repeat_n(50, cx_bulk(4, crowd_first_cpu, &given)));
}
