/* The schedulers and memory that all programs of a process share. */
#include "stage.h"

#include "../harness/grain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ARRAY_BYTES = (MOST_ELEMENTS + SPARE_ELEMENTS) * sizeof(int64_t) };

void require(bool holds, const char *what, const cx_error *err) {
  if (holds) return;
  fprintf(stderr, "FAILED: expected %s%s%s\n", what, err ? ", but: " : "", err ? err->message : "");
  abort();
}

static void *allocated(void *memory) {
  require(memory, "memory", NULL);
  return memory;
}

static bool is_loop(const cx_scheduler *s) { return s && strcmp(cx_scheduler_name(s), "loop") == 0; }

static void *serve(void *loop) {
  require(cx_loop_run(loop) == CX_OK, "cx_loop_run", NULL);
  return NULL;
}

typedef struct posted {
  void (*run)(void *task);
  void *task;
} posted;

static cx_status run_posted(cx_call *call, void *user) {
  const posted work = *(posted *)user;
  (void)call;
  free(user);
  work.run(work.task);
  return CX_OK;
}

static cx_status post_to_outsider(void (*run)(void *task), void *task, void *user) {
  posted *work = allocated(malloc(sizeof *work));
  *work = (posted){run, task};
  send_outsider(user, run_posted, work);
  return CX_OK;
}

static cx_scheduler *open_scheduler(stage *st, const char *spec, cx_error *err) {
  if (strcmp(spec, "executor") != 0) return cx_scheduler_open(spec, err);
  return cx_scheduler_from_executor(spec, post_to_outsider, st, NULL, err);
}

static void allocate_memory(stage *st) {
  const unsigned devices = st->machine->devices;
  cx_scheduler *owner = st->schedulers[devices ? __builtin_ctz(devices) : 0];
  const size_t cell_bytes = MOST_STEPS * sizeof *st->cells;
  st->cells = allocated(cx_alloc_host(st->machine->is_coarse ? st->outsider : owner, cell_bytes));
  st->device_cells = st->machine->is_coarse ? allocated(cx_alloc(owner, cell_bytes)) : st->cells;
  for (int array = 0; array < ARRAYS; ++array) {
    st->record.arrays[array] = allocated(malloc(ARRAY_BYTES));
    if (array >= first_heap_array(st->machine)) st->arrays[array] = allocated(malloc(ARRAY_BYTES));
    else st->arrays[array] = allocated((array < FIRST_PINNED_ARRAY ? cx_alloc : cx_alloc_host)(owner, ARRAY_BYTES));
  }
}

stage *open_stage(machine *m, cx_error *err) {
  stage *st = allocated(calloc(1, sizeof *st));
  st->machine = m;
  st->outsider = cx_scheduler_open("threads,count=1", err);
  require(st->outsider, "a thread", err);
  for (int k = 0; k < m->count; ++k) {
    st->schedulers[k] = open_scheduler(st, m->specs[k], err);
    if (!st->schedulers[k]) {
      close_stage(st);
      return NULL;
    }
    m->is_coarse |= has_coarse_memory(st->schedulers[k]);
    if (is_loop(st->schedulers[k]))
      require(!pthread_create(&st->loop_servers[k], NULL, serve, st->schedulers[k]), "a thread", NULL);
  }
  allocate_memory(st);
  return st;
}

void close_stage(stage *st) {
  if (st->device_cells != st->cells) cx_free(st->device_cells);
  cx_free(st->cells);
  for (int array = 0; array < ARRAYS; ++array) {
    free(st->record.arrays[array]);
    (array < first_heap_array(st->machine) ? cx_free : free)(st->arrays[array]);
  }
  for (int k = 0; k < st->machine->count; ++k) {
    if (is_loop(st->schedulers[k])) {
      cx_loop_finish(st->schedulers[k]);
      pthread_join(st->loop_servers[k], NULL);
    }
    cx_scheduler_close(st->schedulers[k]);
  }
  cx_scheduler_close(st->outsider);
  free(st);
}

void reseed_schedulers(stage *st, const program *p) {
  for (int k = 0; k < st->machine->count; ++k) {
    const char *spec = st->machine->specs[k];
    if (!(p->schedulers_used >> k & 1) || !strstr(spec, "shuffle") || strstr(spec, "seed=")) continue;
    char seeded[200];
    snprintf(seeded, sizeof seeded, "%s,seed=%" PRIu64, spec, (p->seed * MOST_SCHEDULERS + (uint64_t)k) % INT32_MAX);
    cx_error err;
    cx_scheduler_close(st->schedulers[k]);
    st->schedulers[k] = cx_scheduler_open(seeded, &err);
    require(st->schedulers[k], "cx_scheduler_open", &err);
  }
}
