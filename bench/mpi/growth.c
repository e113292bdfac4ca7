/* How the cost of many waiting steps grows: each case at N and at ten times N, as senders and as plain MPI calls.
 * Usage: mpirun -n 2 bench-mpi-growth [SPEC [N [CASE]]]. It prints rank 0's processor time, the best of three runs. */
#include <cexec/cexec.h>
#include <cexec/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RUNS = 3 };

typedef struct problem {
  cx_scheduler *s;
  MPI_Comm comm;
  int rank, n;
  int *in, *out;
  cx_sender **branches; /* room for n + 1, as in `requests` */
  MPI_Request *requests;
} problem;

static void run(const problem *p, cx_sender *work) {
  cx_error err;
  if (cx_run(p->s, work, &err) == CX_OK) return;
  (void)fprintf(stderr, "%s\n", err.message);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void wait_for_all(const problem *p) {
  for (int k = 0; k < p->n; ++k) MPI_Wait(&p->requests[k], MPI_STATUS_IGNORE);
}

/* ---- n receives lie idle beside n rounds of a message to the rank itself, and are then cancelled ---- */

static void idle_senders(const problem *p) {
  for (int k = 0; k < p->n; ++k)
    p->branches[k] = cx_mpi_recv(&p->in[k], 1, MPI_INT, 1 - p->rank, k, p->comm, MPI_STATUS_IGNORE);
  p->branches[p->n] =
      cx_repeat_n(p->n, cx_when_all(cx_mpi_recv(&p->in[p->n], 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE),
                                    cx_mpi_send(p->out, 1, MPI_INT, 0, 0, MPI_COMM_SELF)));
  run(p, cx_when_any_n(p->branches, (size_t)p->n + 1));
}

static void idle_plain(const problem *p) {
  for (int k = 0; k < p->n; ++k) MPI_Irecv(&p->in[k], 1, MPI_INT, 1 - p->rank, k, p->comm, &p->requests[k]);
  for (int k = 0; k < p->n; ++k)
    MPI_Sendrecv(p->out, 1, MPI_INT, 0, 0, &p->in[p->n], 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  for (int k = 0; k < p->n; ++k) MPI_Cancel(&p->requests[k]);
  wait_for_all(p);
}

/* ---- n receives from the rank itself are posted at once, and each sends the message of the next ---- */

static void chain_senders(const problem *p) {
  for (int k = 0; k < p->n; ++k) {
    cx_sender *next = k + 1 < p->n ? cx_mpi_send(p->out, 1, MPI_INT, 0, k + 1, MPI_COMM_SELF) : cx_pass();
    p->branches[k] = cx_pipe(cx_mpi_recv(&p->in[k], 1, MPI_INT, 0, k, MPI_COMM_SELF, MPI_STATUS_IGNORE), next);
  }
  p->branches[p->n] = cx_mpi_send(p->out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  run(p, cx_when_all_n(p->branches, (size_t)p->n + 1));
}

static void chain_plain(const problem *p) {
  for (int k = 0; k < p->n; ++k) MPI_Irecv(&p->in[k], 1, MPI_INT, 0, k, MPI_COMM_SELF, &p->requests[k]);
  for (int k = 0; k < p->n; ++k) {
    MPI_Send(p->out, 1, MPI_INT, 0, k, MPI_COMM_SELF);
    MPI_Wait(&p->requests[k], MPI_STATUS_IGNORE);
  }
}

/* ---- n / 2 receives and as many sends, between the ranks ---- */

static void exchange_senders(const problem *p) {
  const int half = p->n / 2;
  for (int k = 0; k < half; ++k) {
    p->branches[k] = cx_mpi_recv(&p->in[k], 1, MPI_INT, 1 - p->rank, k, p->comm, MPI_STATUS_IGNORE);
    p->branches[half + k] = cx_mpi_send(p->out, 1, MPI_INT, 1 - p->rank, k, p->comm);
  }
  run(p, cx_when_all_n(p->branches, 2 * (size_t)half));
}

static void exchange_plain(const problem *p) {
  const int half = p->n / 2;
  for (int k = 0; k < half; ++k) MPI_Irecv(&p->in[k], 1, MPI_INT, 1 - p->rank, k, p->comm, &p->requests[k]);
  for (int k = 0; k < half; ++k) MPI_Isend(p->out, 1, MPI_INT, 1 - p->rank, k, p->comm, &p->requests[half + k]);
  for (int k = 0; k < 2 * half; ++k) MPI_Wait(&p->requests[k], MPI_STATUS_IGNORE);
}

/* ---- n collectives in one fork ---- */

static cx_sender *reduction(const problem *p, int k) {
  return cx_mpi_allreduce(&p->out[k], &p->in[k], 1, MPI_INT, MPI_MAX, p->comm);
}

static void collectives_senders(const problem *p) {
  for (int k = 0; k < p->n; ++k) p->branches[k] = reduction(p, k);
  run(p, cx_when_all_n(p->branches, (size_t)p->n));
}

/* Delays of up to a millisecond make the branches reach their collectives in a scrambled order. */
static void scrambled_senders(const problem *p) {
  for (int k = 0; k < p->n; ++k) p->branches[k] = cx_pipe(cx_delay((int64_t)k * 618033 % 1000000), reduction(p, k));
  run(p, cx_when_all_n(p->branches, (size_t)p->n));
}

static void collectives_plain(const problem *p) {
  for (int k = 0; k < p->n; ++k) MPI_Iallreduce(&p->out[k], &p->in[k], 1, MPI_INT, MPI_MAX, p->comm, &p->requests[k]);
  wait_for_all(p);
}

static double best_milliseconds(problem p, int n, void (*work)(const problem *)) {
  p.n = n;
  double best = 0;
  for (int k = 0; k < RUNS; ++k) {
    MPI_Barrier(p.comm);
    const clock_t began = clock();
    work(&p);
    const double took = (double)(clock() - began) * 1e3 / CLOCKS_PER_SEC;
    if (k == 0 || took < best) best = took;
  }
  return best;
}

static void measure(problem p, const char *only) {
  static const struct {
    const char *name;
    void (*senders)(const problem *), (*plain)(const problem *);
  } cases[] = {{"idle", idle_senders, idle_plain},
               {"chain", chain_senders, chain_plain},
               {"exchange", exchange_senders, exchange_plain},
               {"collectives", collectives_senders, collectives_plain},
               {"scrambled", scrambled_senders, collectives_plain}};
  if (p.rank == 0) printf("ms at %d and %d:         cexec            plain MPI\n", p.n, 10 * p.n);
  for (size_t k = 0; k < sizeof cases / sizeof *cases; ++k) {
    if (only && strcmp(only, cases[k].name) != 0) continue;
    double ms[4];
    for (int j = 0; j < 4; ++j)
      ms[j] = best_milliseconds(p, j % 2 ? 10 * p.n : p.n, j < 2 ? cases[k].senders : cases[k].plain);
    if (p.rank == 0) printf("%-16s %9.2f %9.2f  %9.2f %9.2f\n", cases[k].name, ms[0], ms[1], ms[2], ms[3]);
    (void)fflush(stdout);
  }
}

int main(int argc, char **argv) {
  int level = 0;
  int ranks = 0;
  problem p = {0};
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_dup(MPI_COMM_WORLD, &p.comm);
  MPI_Comm_rank(p.comm, &p.rank);
  MPI_Comm_size(p.comm, &ranks);
  const long n = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;
  cx_error err = {.message = "it needs two ranks, and an N from 2 to 100,000"};
  if (ranks == 2 && n >= 2 && n <= 100000) p.s = cx_scheduler_open(argc > 1 ? argv[1] : "serial", &err);
  if (p.s) {
    p.n = (int)n;
    const size_t room = 10 * (size_t)n + 1;
    p.in = calloc(room, sizeof(int));
    p.out = calloc(room, sizeof(int));
    p.branches = calloc(room, sizeof(cx_sender *));
    p.requests = calloc(room, sizeof(MPI_Request));
  }
  const bool ready = p.in && p.out && p.branches && p.requests;
  if (ready) measure(p, argc > 3 ? argv[3] : NULL);
  else (void)fprintf(stderr, "bench-mpi-growth: %s\n", p.s ? "out of memory" : err.message);
  free(p.in);
  free(p.out);
  free(p.branches);
  free(p.requests);
  if (!ready) MPI_Abort(MPI_COMM_WORLD, 2);
  cx_scheduler_close(p.s);
  MPI_Comm_free(&p.comm);
  MPI_Finalize();
  return 0;
}
