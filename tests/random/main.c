/* Runs random pipelines, and checks each against the model. */
#include "model.h"
#include "stage.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77, MOST_SIZE = 200, MOST_JOBS = 256, MOST_FAILURES = 5 };

static const char usage[] =
    "usage: test-random [OPTION]...\n"
    "  --count N    how many pipelines (3000)\n"
    "  --seed N     the first seed (1). A seed, a size and the list of specs decide a pipeline\n"
    "  --size N     about the most steps, up to 200 (40). A small size finds small failures\n"
    "  --spec SPEC  a scheduler to draw from, or `executor`; repeat it (the CPU schedulers and shuffle)\n"
    "  --gpu        draw from every mode of cuda, and two CPU schedulers\n"
    "  --observe    attach an observer, and put regions round some steps\n"
    "  --jobs N     how many processes (1)\n"
    "  --timeout N  the seconds after which a pipeline counts as hung (60)\n"
    "  --print      print every pipeline\n";

/* Each list ends with NULL. */
static const char *const default_specs[] = {
    "serial",  "threads,count=2",  "threads,count=3,fuse=off", "loop", "executor", "shuffle",
    "shuffle", "shuffle,fuse=off", "shuffle,mode=stream",      NULL};
static const char *const gpu_specs[] = {"serial",
                                        "threads,count=2",
                                        "cuda",
                                        "cuda,mode=stream",
                                        "cuda,mode=graph",
                                        "cuda,mode=persistent",
                                        "cuda,mode=graph,fuse=off",
                                        NULL};

typedef struct options {
  machine machine;
  uint64_t count, seed, size, jobs, timeout;
  bool prints;
} options;

typedef struct tally {
  long run, failed, undecided, raced, rotated;
  long straight, fused; /* pipelines of several kernels and no loops: all, and those with fewer launches */
} tally;

/* Written ahead of time, for the signal handler. */
static char description[1 << 16];
static size_t description_length;

static void describe_and_die(int number) {
  static const char hung[] = "FAILED: the pipeline hangs\n";
  if (number == SIGALRM && write(STDERR_FILENO, hung, sizeof hung - 1) < 0) _Exit(EXIT_FAILURE);
  _Exit(write(STDERR_FILENO, description, description_length) < 0 ? EXIT_USAGE : EXIT_FAILURE);
}

/* A sanitizer's own report of a bad address says more. */
static void catch_fatal_signals(void) {
  static const int fatal[] = {SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t k = 0; k < sizeof fatal / sizeof *fatal; ++k) {
    struct sigaction action;
    sigaction(fatal[k], NULL, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_handler = describe_and_die;
    sigaction(fatal[k], &action, NULL);
  }
}

static void describe(const program *p, const machine *m) {
  FILE *out = fmemopen(description, sizeof description, "w");
  require(out, "a stream", NULL);
  print_program(out, p, m);
  fclose(out);
  description_length = strlen(description);
}

/* Loops and branches on a device count their launches once, however often they run. */
static bool is_straight(const program *p) {
  for (const step *s = p->steps; s < p->steps + p->step_count; ++s)
    if (s->kind >= STEP_WHEN_ANY && s->kind <= STEP_IF) return false;
  return p->flavour == FLAVOUR_KERNELS;
}

static void check_seed(stage *st, const options *o, uint64_t seed, tally *t) {
  static program p;
  generate_program(&p, &o->machine, seed, (int)o->size);
  describe(&p, &o->machine);
  if (o->prints) fputs(description, stderr);
  alarm((unsigned)o->timeout);
  perform(st, &p);
  alarm(0);
  const verdict v = judge(&p, &o->machine, &st->record);
  if (o->prints) fprintf(stderr, "%ld runs of the model\n", v.attempts);
  if (!v.allowed)
    fprintf(stderr, "%s: %s (the closest of %ld runs of the model)\n%s\n", v.gave_up ? "UNDECIDED" : "FAILED", v.why,
            v.attempts, description);
  const bool is_telling = !o->machine.observed && is_straight(&p) && v.kernels >= 4 * p.starts;
  ++t->run;
  t->failed += !v.allowed && !v.gave_up;
  t->undecided += v.gave_up;
  t->raced += v.attempts > 1;
  t->rotated += st->is_rotated;
  t->straight += is_telling;
  t->fused += is_telling && (int64_t)st->launches < v.kernels;
}

/* Why the run shows less than it should, or NULL. */
static const char *find_weakness(const machine *m, const tally *t) {
  int fusing = 0;
  for (int k = 0; k < m->count; ++k) fusing += !strstr(m->specs[k], "fuse=off");
  if (t->straight >= 100 && 2 * fusing >= m->count && 4 * t->fused < t->straight) return "too few pipelines fused";
  if (t->run >= 1000 && 2 * fusing >= m->count && 100 * t->rotated < t->run) return "too few loops were rotated";
  return t->undecided > 1 + t->run / 2000 ? "too many pipelines were undecided" : NULL;
}

static void check_event(const cx_event *e, void *unused) {
  (void)unused;
  require(!e->scheduler || *cx_scheduler_name(e->scheduler), "a living scheduler", NULL);
  require(e->name && e->count > 0 && e->begin_ns <= e->end_ns, "a sound event", NULL);
}

static int run_job(options *o, uint64_t job) {
  cx_error err;
  stage *st = open_stage(&o->machine, &err);
  if (!st) {
    fprintf(stderr, "%s\n", err.message);
    return err.code == CX_ERR_UNAVAILABLE ? EXIT_SKIPPED : EXIT_USAGE;
  }
  catch_fatal_signals();
  if (o->machine.observed) cx_observe(check_event, NULL);
  tally t = {0};
  for (uint64_t k = job; k < o->count && t.failed < MOST_FAILURES; k += o->jobs) check_seed(st, o, o->seed + k, &t);
  close_stage(st);
  printf("%ld pipelines, %ld failed, %ld undecided; %ld needed a choice of the model; %ld of %ld chains of kernels "
         "fused; %ld with a rotated loop\n",
         t.run, t.failed, t.undecided, t.raced, t.fused, t.straight, t.rotated);
  const char *weakness = find_weakness(&o->machine, &t);
  if (weakness) fprintf(stderr, "FAILED: %s\n", weakness);
  return t.failed == 0 && !weakness ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Forks before any scheduler is opened. A failure outranks a skip. */
static int run_jobs(options *o) {
  for (uint64_t job = 0; job < o->jobs; ++job) {
    const pid_t child = fork();
    require(child >= 0, "a process", NULL);
    if (child == 0) return run_job(o, job);
  }
  int result = EXIT_SUCCESS;
  for (int status = 0; wait(&status) > 0;) {
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
    if (code != EXIT_SUCCESS && (result == EXIT_SUCCESS || result == EXIT_SKIPPED)) result = code;
  }
  return result;
}

static bool add_spec(machine *m, const char *spec) {
  if (m->count == MOST_SCHEDULERS) return false;
  if (strstr(spec, "cuda") || strstr(spec, "opencl") || strstr(spec, "shuffle")) m->devices |= 1U << m->count;
  if (strstr(spec, "serial")) m->serials |= 1U << m->count;
  m->specs[m->count++] = spec;
  return true;
}

static bool add_specs(machine *m, const char *const *specs) {
  while (*specs && add_spec(m, *specs)) ++specs;
  return !*specs;
}

static bool read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
  char *end = NULL;
  *number = strtoull(text, &end, 10);
  return end != text && !*end && *number >= least && *number <= most;
}

static bool read_option(options *o, int letter) {
  switch (letter) {
  case 'c': return read_number(optarg, 1, INT64_MAX, &o->count);
  case 'f': return read_number(optarg, 0, INT64_MAX, &o->seed);
  case 'n': return read_number(optarg, 1, MOST_SIZE, &o->size);
  case 'j': return read_number(optarg, 1, MOST_JOBS, &o->jobs);
  case 't': return read_number(optarg, 0, INT32_MAX, &o->timeout);
  case 's': return add_spec(&o->machine, optarg);
  case 'g': return add_specs(&o->machine, gpu_specs);
  case 'o': return o->machine.observed = true;
  case 'p': return o->prints = true;
  default: return false;
  }
}

int main(int argc, char **argv) {
  static const struct option known[] = {
      {"count", required_argument, NULL, 'c'},   {"seed", required_argument, NULL, 'f'},
      {"size", required_argument, NULL, 'n'},    {"jobs", required_argument, NULL, 'j'},
      {"timeout", required_argument, NULL, 't'}, {"spec", required_argument, NULL, 's'},
      {"gpu", no_argument, NULL, 'g'},           {"observe", no_argument, NULL, 'o'},
      {"print", no_argument, NULL, 'p'},         {NULL, 0, NULL, 0}};
  options o = {.count = 3000, .seed = 1, .size = 40, .jobs = 1, .timeout = 60};
  bool understood = true;
  for (int letter = 0; understood && (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
    understood = read_option(&o, letter);
  if (!understood || optind < argc) {
    fputs(usage, stderr);
    return EXIT_USAGE;
  }
  if (o.machine.count == 0) add_specs(&o.machine, default_specs);
  return o.jobs == 1 ? run_job(&o, 0) : run_jobs(&o);
}
