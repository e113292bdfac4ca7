/* What a persistent kernel keeps on the chip: which data that is, and that no result shows it. */
#include "support.h"

#include "backend/cuda/driver.h"

#include <string.h>

/* ---- Solvers on integers, in the likeness of conjugate gradients ---- */

CX_SHARED(
    typedef struct progress { uint64_t total, rounds, wanted; } progress; typedef struct particle {
      uint32_t position, speed;
      uint8_t charge;
    } particle;)

enum { LOG_LENGTH = 1000 };

typedef struct problem {
  int64_t n;
  uint64_t *x, *r, *p, *q, *log;
  particle *particles;
  progress *state;
} problem;

CX_FOR_KERNEL(reach_far, (i), ((uint64_t *, q), (const uint64_t *, p), (int64_t, n)),
              { q[i] = 3 * p[i] + p[n - 1 - i] + p[p[i] % (uint64_t)n] + (uint64_t)i; })
CX_REDUCE_KERNEL(product, (i), ((const uint64_t *, u), (const uint64_t *, v)), (uint64_t, sum, CX_SUM),
                 { sum += u[i] * (v[i] | 1); })
CX_FOR_KERNEL(add_scaled, (i), ((uint64_t *, to), (const uint64_t *, scale), (const uint64_t *, from)),
              { to[i] = 5 * to[i] + *scale * from[i] + 1; })
CX_FOR_KERNEL(add_to_some, (i), ((uint64_t *, to), (const uint64_t *, from)), {
  if (from[i] % 3 == 0) to[i] += from[i];
})
CX_FOR_KERNEL(push, (row, col), ((particle *, all), (const uint64_t *, scale), (int64_t, cols)), {
  particle *own = &all[row * cols + col];
  own->speed += (uint32_t)*scale + own->charge + (uint32_t)col;
  own->position += own->speed;
  own->charge = (uint8_t)(own->position >> 3);
})
CX_THEN_KERNEL(find_scale, ((progress *, state), (const uint64_t *, sum), (uint64_t *, scale)), {
  state->total = 7 * state->total + *sum;
  *scale = state->total >> 5;
})
CX_THEN_KERNEL(end_round, ((progress *, state), (const uint64_t *, sum), (uint64_t *, log), (bool *, done)), {
  state->total += *sum;
  if (log) log[state->rounds % 1000] = *sum;
  *done = ++state->rounds == state->wanted;
})
CX_THEN_KERNEL(add_round, ((progress *, state), (const int64_t *, round)), { state->total += (uint64_t)*round; })

static cx_sender *scaled(const problem *a, uint64_t *to, const uint64_t *from) {
  return CX_FOR(add_scaled, cx_range1(a->n), .to = to, .scale = CX_IN(0, uint64_t), .from = from);
}

static cx_sender *finding_scale(const problem *a) {
  return cx_pipe(CX_FOR(reach_far, cx_range1(a->n), .q = a->q, .p = a->p, .n = a->n),
                 CX_REDUCE(product, cx_range1(a->n), .u = a->p, .v = a->q),
                 CX_THEN(find_scale, .state = a->state, .sum = CX_IN(0, uint64_t), .scale = CX_OUT(uint64_t)));
}

static cx_sender *ending_round(const problem *a, uint64_t *log) {
  return cx_pipe(CX_REDUCE(product, cx_range1(a->n), .u = a->r, .v = a->x),
                 CX_THEN(end_round, .state = a->state, .sum = CX_IN(0, uint64_t), .log = log, .done = CX_OUT(bool)));
}

static cx_sender *updates(const problem *a) {
  return cx_pipe(finding_scale(a), scaled(a, a->x, a->p), scaled(a, a->r, a->q), scaled(a, a->p, a->r));
}

static cx_sender *plain(const problem *a) { return cx_repeat_until(cx_pipe(updates(a), ending_round(a, NULL))); }
static cx_sender *logging(const problem *a) { return cx_repeat_until(cx_pipe(updates(a), ending_round(a, a->log))); }

/* x and r are one array, under two names. */
static cx_sender *aliased(const problem *a) {
  problem same = *a;
  same.r = a->x;
  return plain(&same);
}

/* Each element of r is another iteration's element of x. */
static cx_sender *shifted(const problem *a) {
  problem overlapping = *a;
  overlapping.r = a->x + 1;
  return plain(&overlapping);
}

static cx_sender *sometimes_writing(const problem *a) {
  return cx_repeat_until(cx_pipe(finding_scale(a), scaled(a, a->p, a->q),
                                 CX_FOR(add_to_some, cx_range1(a->n), .to = a->x, .from = a->q),
                                 ending_round(a, NULL)));
}

/* The members of a struct, in two dimensions, with an inner loop; and then a second loop, which reads the results. */
static cx_sender *nested(const problem *a) {
  cx_sender *pushing =
      CX_FOR(push, cx_slice2(1, 3, 1, a->n / 3), .all = a->particles, .scale = CX_IN(0, uint64_t), .cols = a->n / 3);
  cx_sender *counting_rounds =
      cx_pipe(cx_iteration(), CX_THEN(add_round, .state = a->state, .round = CX_IN(0, int64_t)));
  cx_sender *round =
      cx_pipe(counting_rounds, cx_repeat_n(2, cx_pipe(finding_scale(a), pushing, scaled(a, a->x, a->q))));
  return cx_pipe(cx_repeat_n(40, round),
                 cx_repeat_until(cx_pipe(mirror((int64_t *)a->r, (int64_t *)a->x, a->n), ending_round(a, NULL))));
}

static cx_sender *(*const solvers[])(const problem *) = {plain, logging, aliased, shifted, sometimes_writing, nested};

static problem new_problem(cx_scheduler *s, int64_t n, uint64_t rounds) {
  const size_t bytes = (size_t)(n + 1) * sizeof(uint64_t);
  const problem a = {.n = n,
                     .x = device_bytes(s, bytes),
                     .r = device_bytes(s, bytes),
                     .p = device_bytes(s, bytes),
                     .q = device_bytes(s, bytes),
                     .log = device_bytes(s, LOG_LENGTH * sizeof(uint64_t)),
                     .particles = device_bytes(s, (size_t)n * sizeof(particle)),
                     .state = device_bytes(s, sizeof(progress))};
  CHECK_RUN(s, cx_copy(&a.state->wanted, &rounds, sizeof rounds));
  return a;
}

/* ---- Plans ---- */

static const char *held_by(cx_scheduler *s, cx_sender *(*solver)(const problem *), int64_t n) {
  static char line[256];
  const problem a = new_problem(s, n, 9);
  const char *held = strstr(explanation(s, solver(&a)), "on the chip: ");
  held = held ? held + strlen("on the chip: ") : "";
  (void)snprintf(line, sizeof line, "%.*s", (int)strcspn(held, "\n"), held);
  return line;
}

#define EVERYTHING "reach_far's `q`, add_scaled's `to`, add_scaled's `to`, reach_far's `p` and the scalars"

TEST_WITH(only_what_is_proved_stays_on_the_chip, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  CHECK_STR(held_by(s, plain, 1000), EVERYTHING);
  CHECK_STR(held_by(s, logging, 1000), "reach_far's `q`, add_scaled's `to`, add_scaled's `to`, reach_far's `p`");
  CHECK_STR(held_by(s, aliased, 1000), "reach_far's `q`, add_scaled's `to`, reach_far's `p` and the scalars");
  CHECK_STR(held_by(s, shifted, 1000), "reach_far's `q`, reach_far's `p` and the scalars");
  CHECK_STR(held_by(s, sometimes_writing, 1000), "reach_far's `q`, reach_far's `p`, product's `u` and the scalars");
  CHECK_CONTAINS(held_by(s, nested, 1000), "push's `all`, push's `all`, push's `all`");
}

static char *const *neighbours;

/* Describes two allocations, of which the second starts where the first ends. */
static CUresult answer_neighbours(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr p) {
  const int n = p >= (CUdeviceptr)neighbours[1];
  const bool is_known = p >= (CUdeviceptr)neighbours[0] && p < (CUdeviceptr)neighbours[2];
  for (unsigned k = 0; k < count && is_known; ++k) {
    if (attributes[k] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *(unsigned *)values[k] = CU_MEMORYTYPE_DEVICE;
    if (attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) *(CUdeviceptr *)values[k] = (CUdeviceptr)neighbours[n];
    if (attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      *(size_t *)values[k] = (size_t)(neighbours[n + 1] - neighbours[n]);
  }
  return CUDA_SUCCESS;
}

CX_FOR_KERNEL(look_back, (i), ((uint64_t *, to), (const uint64_t *, end), (const int64_t *, back)),
              { to[i] = end[-back[i]]; })

TEST_WITH(array_that_is_read_from_its_end_is_not_held_while_it_is_written, OWN_PROCESS) {
  enum { N = 1000, BYTES = N * sizeof(uint64_t) };
  static uint64_t memory[2][N];
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  const int64_t *back = device_bytes(s, BYTES);
  neighbours = (char *const[]){(char *)memory, (char *)memory + BYTES, (char *)memory + sizeof memory};
  cu.PointerGetAttributes = answer_neighbours;
  cx_sender *apart = CX_FOR(look_back, cx_range1(N), .to = memory[0], .end = memory[1] + 1, .back = back);
  CHECK_CONTAINS(explanation(s, cx_repeat_n(9, apart)), "look_back's `to`");
  cx_sender *touching = CX_FOR(look_back, cx_range1(N), .to = memory[0], .end = memory[1], .back = back);
  CHECK(!strstr(explanation(s, cx_repeat_n(9, touching)), "look_back's `to`"));
}

/* The host may be watching it. */
TEST_WITH(pinned_memory_never_stays_on_the_chip, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  problem a = new_problem(s, 1000, 9);
  a.state = pinned_bytes(s, sizeof *a.state);
  a.q = pinned_bytes(s, 1000 * sizeof *a.q);
  CHECK_CONTAINS(explanation(s, plain(&a)), "on the chip: add_scaled's `to`, add_scaled's `to`, reach_far's `p`\n");
}

CX_THEN_KERNEL(test_cell, ((const uint64_t *, cell), (bool *, is_set)), { *is_set = *cell != 0; })
CX_FOR_KERNEL(store_if_asked, (i), ((uint64_t *, to), (int64_t, is_asked)), {
  if (is_asked) to[i] = 1;
})

static cx_sender *testing(const uint64_t *cell) { return CX_THEN(test_cell, .cell = cell, .is_set = CX_OUT(bool)); }

static cx_sender *adding(const problem *a, uint64_t *to, const uint64_t *scale) {
  return CX_FOR(add_scaled, cx_range1(a->n), .to = to, .scale = scale, .from = a->p);
}

/* Blocks that each read it for themselves could disagree on when to leave. */
TEST_WITH(scalars_that_follow_pinned_memory_stay_in_memory, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  const problem a = new_problem(s, 1000, 9);
  const uint64_t *pinned = pinned_bytes(s, sizeof *pinned);
  CHECK_CONTAINS(explanation(s, cx_repeat_until(cx_pipe(adding(&a, a.x, a.log), testing(a.log)))),
                 "`from` and the scalars\n");
  CHECK_CONTAINS(explanation(s, cx_repeat_until(cx_pipe(adding(&a, a.x, a.log), testing(pinned)))), "`from`\n");
}

static cx_sender *writing_in_branch(const problem *a) {
  return cx_repeat_n(9, cx_pipe(testing(a->log), cx_if(adding(a, a->x, a->log), adding(a, a->r, a->log))));
}

static cx_sender *writing_while(const problem *a) { return cx_repeat_while(testing(a->log), adding(a, a->x, a->log)); }
static cx_sender *writing_in_inner_loop(const problem *a) { return cx_repeat_n(9, writing_while(a)); }

TEST_WITH(array_whose_writer_may_never_run_stays_in_memory, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  CHECK_STR(held_by(s, writing_in_branch, 1000), "the scalars");
  CHECK_STR(held_by(s, writing_in_inner_loop, 1000), "the scalars");
}

static cx_sender *with_unreached_store(const problem *a) {
  uint64_t *total = &a->state->total;
  return cx_repeat_until(cx_pipe(CX_FOR(store_if_asked, cx_range1(a->n), .to = total, .is_asked = 0),
                                 adding(a, a->x, total), ending_round(a, NULL)));
}

TEST_WITH(scalar_that_a_pass_could_write_stays_in_memory, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  CHECK_STR(held_by(s, with_unreached_store, 1000), "add_scaled's `to`, add_scaled's `from`, product's `u`");
}

CX_SHARED(typedef struct tally {
  int32_t rounds, total;
  double unused;
} tally;)

CX_REDUCE_KERNEL(count_narrowly, (i), ((const uint64_t *, u)), (int32_t, count, CX_SUM), { count += u[i] != 0; })
CX_THEN_KERNEL(add_to_tally, ((tally *, t), (const int32_t *, count)), {
  t->rounds += 1;
  t->total += *count;
})

static cx_sender *tallying(const problem *a) {
  return cx_repeat_n(9, cx_pipe(adding(a, a->x, a->log), CX_REDUCE(count_narrowly, cx_range1(a->n), .u = a->x),
                                CX_THEN(add_to_tally, .t = (tally *)a->state, .count = CX_IN(0, int32_t))));
}

/* It would follow the four bytes of the count, and its two members are loaded as one. */
TEST_WITH(struct_that_would_lose_its_alignment_stays_in_memory, OWN_PROCESS) {
  use_fake_driver();
  CHECK_STR(held_by(test_open("cuda,mode=persistent"), tallying, 1000), "add_scaled's `to`, add_scaled's `from`");
}

static cx_sender *plain_test(const problem *a) { return cx_pipe(writing_while(a), adding(a, a->r, a->log)); }

static cx_sender *looping_test(const problem *a) {
  cx_sender *test = cx_pipe(cx_repeat_n(3, adding(a, a->q, a->log)), testing(a->log));
  return cx_pipe(cx_repeat_while(test, adding(a, a->x, a->log)), adding(a, a->r, a->log));
}

TEST_WITH(loop_that_may_leave_with_a_stop_unreported_holds_nothing, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  CHECK_STR(held_by(s, plain_test, 1000), "add_scaled's `to`, add_scaled's `from` and the scalars");
  CHECK_STR(held_by(s, looping_test, 1000), "");
}

TEST_WITH(kernel_that_is_short_of_registers_holds_nothing, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  make_kernels_spill();
  CHECK_STR(held_by(s, plain, 1000), "");
}

TEST_WITH(share_on_the_chip_follows_the_size_with_new_code_only_for_whole_part_or_none, OWN_PROCESS) {
  use_fake_driver();
  use_empty_cache();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  CHECK_CONTAINS(held_by(s, plain, 2000), "50% of reach_far's `q`");
  CHECK_STR(held_by(s, plain, 37), EVERYTHING);
  CHECK_STR(held_by(s, plain, 1 << 24), "");
  CHECK_STR(held_by(s, plain, 20000), EVERYTHING);
  CHECK_STR(held_by(s, plain, 1300000), "reach_far's `q`, add_scaled's `to`, 50% of add_scaled's `to` and the scalars");
  const uint64_t compiles = cx_scheduler_count(s, CX_COUNT_COMPILES);
  static const int64_t sizes[] = {900, 2500, 300000, 2000000, 1 << 25};
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) held_by(s, plain, sizes[k]);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_COMPILES), compiles);
}

/* ---- Results ---- */

static void check_same_bytes(cx_scheduler *s, const void *got, const void *wanted, size_t bytes) {
  void *copy = host_bytes(bytes);
  CHECK_RUN(s, cx_copy(copy, got, bytes));
  CHECK(memcmp(copy, wanted, bytes) == 0);
}

/* `a` must be as the solver leaves it on the CPU. */
static void check_problem(cx_scheduler *s, const problem *a, cx_sender *(*solver)(const problem *), uint64_t rounds) {
  cx_scheduler *cpu = test_open("threads");
  const problem b = new_problem(cpu, a->n, rounds);
  CHECK_RUN(cpu, solver(&b));
  const size_t bytes = (size_t)(a->n + 1) * sizeof(uint64_t);
  check_same_bytes(s, a->state, b.state, offsetof(progress, wanted));
  check_same_bytes(s, a->x, b.x, bytes);
  check_same_bytes(s, a->r, b.r, bytes);
  check_same_bytes(s, a->p, b.p, bytes);
  check_same_bytes(s, a->q, b.q, bytes);
  check_same_bytes(s, a->log, b.log, LOG_LENGTH * sizeof(uint64_t));
  check_same_bytes(s, a->particles, b.particles, (size_t)a->n * sizeof(particle));
}

/* For each team, and for all or only some of the elements on the chip. */
static const int64_t sizes[] = {37, 1024, 2345, 9001, 70001, 1300001};

static void check_solvers(cx_scheduler *s, int64_t work) {
  for (size_t k = 0; k < COUNT_OF(solvers); ++k) {
    for (size_t size = 0; size < COUNT_OF(sizes); ++size) {
      const uint64_t rounds = (uint64_t)(3 + work / (sizes[size] + 1000));
      const problem a = new_problem(s, sizes[size], rounds);
      CHECK_RUN(s, solvers[k](&a));
      check_problem(s, &a, solvers[k], rounds);
    }
  }
}

TEST_ON(held_data_reaches_memory, ON_CUDA_PERSISTENT) { check_solvers(s, 0); }

TEST_ON(held_data_outlasts_pauses, ON_CUDA_PERSISTENT | OWN_PROCESS) {
  static atomic_bool done;
  check_solvers(s, 0);
  const pthread_t pauser = start_thread(pause_again_and_again, &done);
  check_solvers(s, 2000000);
  atomic_store(&done, true);
  join_thread(pauser);
}

TEST_ON(stopped_loop_leaves_the_data_of_its_last_round, ON_CUDA_PERSISTENT) {
  for (size_t size = 0; size < COUNT_OF(sizes); ++size) {
    const problem a = new_problem(s, sizes[size], 0);
    int64_t *ticks = pinned_array(s, 1);
    cx_stop_source *stop = new_stop_source();
    cx_op *op = start_on(s, cx_stoppable(stop, cx_pipe(tick(ticks), plain(&a))));
    await_cell(ticks, 1);
    sleep_microseconds(500);
    cx_request_stop(stop);
    CHECK_ENDS(op, CX_STOPPED);
    const int64_t rounds = fetch(s, (const int64_t *)&a.state->rounds);
    CHECK_LT(0, rounds);
    check_problem(s, &a, plain, (uint64_t)rounds);
  }
}
