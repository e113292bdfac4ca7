#include "program.h"

#include <inttypes.h>

#define AS_TEXT(name) #name,

static const char *const kind_names[] = {STEP_KINDS(AS_TEXT)};
static const char *const kernel_names[] = {RANGE_KERNELS(AS_TEXT)};

static void print_place(FILE *out, const char *name, place p) {
  const char *space = p.array < FIRST_PINNED_ARRAY ? "own" : p.array < FIRST_HEAP_ARRAY ? "pinned" : "heap";
  if (p.kind == IN_ARRAY) fprintf(out, " %s=%s%d[%" PRId64 "]", name, space, p.array, p.at);
  if (p.kind == IN_VALUES) fprintf(out, " %s=CX_IN(%" PRId64 ")", name, p.at);
}

static void print_details(FILE *out, const step *s) {
  const step_kind kind = s->kind;
  if (kind == STEP_KERNEL) fprintf(out, " %s from %" PRId64, kernel_names[s->kernel], s->first);
  if (kind >= STEP_SCHEDULE && kind <= STEP_ON) fprintf(out, " scheduler %d", s->target);
  if (kind == STEP_SPLIT || kind == STEP_STOPPABLE || kind == STEP_REQUEST_STOP) fprintf(out, " of %d", s->target);
  if (s->number) fprintf(out, " number=%" PRId64, s->number);
  if (s->mask) fprintf(out, " mask=%" PRId64, s->mask);
  if (s->flag) fprintf(out, " flag");
  if (s->sends) fprintf(out, " sends=%d", s->sends);
  if (s->fails) fprintf(out, " %s=0x%02x", s->failure == ERROR ? "fails" : "stops", s->fails);
  print_place(out, "y", s->y);
  print_place(out, "x", s->x);
  print_place(out, "by", s->by);
  print_place(out, "limit", s->limit);
}

static void print_step(FILE *out, const step *s, int depth) {
  fprintf(out, "%4d %*s%s", s->id, 2 * depth, "", kind_names[s->kind]);
  print_details(out, s);
  fputc('\n', out);
  for (int k = 0; k < s->child_count; ++k) print_step(out, s->children[k], depth + 1);
}

void print_program(FILE *out, const program *p, const machine *m) {
  fprintf(out, "seed %" PRIu64 ": %d steps, %" PRId64 " elements, %d starts%s\n", p->seed, p->step_count, p->elements,
          p->starts, p->receiver_restarts ? " by the receiver" : "");
  if (p->stop_in_start >= 0) fprintf(out, "a stop %" PRId64 " ns into start %d\n", p->stop_after_ns, p->stop_in_start);
  for (int k = 0; k < m->count; ++k)
    if (p->schedulers_used >> k & 1) fprintf(out, "scheduler %d: %s\n", k, m->specs[k]);
  for (int k = 0; k < p->split_count; ++k) {
    fprintf(out, "split %d:\n", k);
    print_step(out, p->splits[k], 1);
  }
  print_step(out, p->root, 0);
  print_step(out, p->receiver, 0);
}
