#include "run/reuse/open_plan.h"

#include "backend/cpu/execute.h"
#include "run/steps/fork.h"
#include "segment/tiling/meetings.h"

_Static_assert((int64_t)(2 * (FIRST_STAND_IN_WINDOW + MAX_STAND_IN_REGIONS)) << STAND_IN_WINDOW_BITS < MAX_GRID_ADDRESS,
               "all proofs must take stand-ins");

/* Of the scheduler's memory. Work that needs more takes far longer than its planning. */
enum { MAX_HELD_BYTES = 1 << 20 };

typedef enum blank_kind { BLANK_ADDRESS, BLANK_WORD, BLANK_SIZE } blank_kind;

typedef struct blank {
  char *at;
  uint32_t index; /* of the region, the word or the size */
  blank_kind kind;
  uintptr_t offset; /* from the region's first byte, modulo 2^64 */
} blank;

/* ---- Everywhere that arguments may be ---- */

static bool show_nodes(node *n, argument_viewer *v) {
  bool shown = true;
  for (; n && shown; n = n->next) {
    const bool is_kernel = n->kind == NODE_KERNEL;
    show_choice(v, n->kind | (is_kernel && n->kernel.fused) << 8 | !n->next << 9);
    if (is_kernel) show_choice(v, (uintptr_t)n->kernel.kernel);
    switch (n->kind) {
    case NODE_KERNEL: v->see(v, n->kernel.args, n->kernel.kernel->args_size); break;
    case NODE_COPY:
      v->see(v, (void *)&n->copy.dst, sizeof n->copy.dst);
      v->see(v, (void *)&n->copy.src, sizeof n->copy.src);
      break;
    case NODE_FORK:
      for (size_t k = 0; k < n->fork.count && shown; ++k) shown = show_nodes(n->fork.branches[k], v);
      break;
    case NODE_LOOP: shown = !n->loop.tiled && show_nodes(n->loop.head, v) && show_nodes(n->loop.tail, v); break;
    case NODE_BRANCH: shown = show_nodes(n->branch.yes, v) && show_nodes(n->branch.no, v); break;
    case NODE_FOREIGN:
    case NODE_TILES: shown = false; break;
    }
  }
  return shown;
}

/* A fork has its own copy of the `user` of each branch that is a lone cx_then. One inside a segment has no state. */
static void show_host_forks(const plan *p, argument_viewer *v) {
  for (const step *s = p->steps; s->kind != STEP_END; ++s) {
    fork_state *fork = s->kind == STEP_FORK ? s->state : NULL;
    for (size_t k = 0; fork && k < fork->count; ++k) v->see(v, (void *)&fork->branches[k].user, sizeof(void *));
  }
}

static bool show_plan(const open_plan *open, const pattern *p, argument_viewer *v) {
  v->see(v, open->senders, p->senders.size);
  show_host_forks(&open->frame->plan, v);
  size_t held_bytes = 0;
  for (planned_segment *s = open->frame->plan.segments; s; s = s->next) {
    segment *seg = &s->segment;
    if (seg->takes_new_sizes != open->has_free_sizes || !show_nodes(seg->first, v)) return false;
    for (size_t k = 0; k < s->staged_count; ++k) v->see(v, (void *)&s->staged[k].host, sizeof(char *));
    const device_ops *device = seg->scheduler->backend->device;
    if (!device && cpu_has_tiles(seg)) return false;
    held_bytes += seg->slot_bytes + s->pinned_bytes + (device ? device->show_arguments(seg, v) : cpu_held_bytes(seg));
  }
  return held_bytes <= MAX_HELD_BYTES;
}

/* ---- Comparing them ---- */

/* All that a plan has shown. */
typedef struct record {
  argument_viewer viewer;
  text_buffer bytes;
} record;

typedef struct comparison {
  argument_viewer viewer; /* of the second plan */
  stand_ins sets[2];
  size_t word_count;
  size_list tops, bottoms; /* without free sizes, both are the exact ones */
  const record *first;
  const record *smallest; /* with the first one's stand-ins, at the bottoms; or the first itself */
  size_t compared;
  text_buffer *blanks;
  bool has_failed;
} comparison;

static void remember(argument_viewer *v, void *bytes, size_t count) {
  text_add_bytes(&CONTAINER_OF(v, record, viewer)->bytes, bytes, count);
}

static void add_blank(const comparison *c, blank b) { text_add_bytes(c->blanks, &b, sizeof b); }

static bool follows_region(const comparison *c, char *at, uint64_t first, uint64_t second) {
  const size_t region = stand_in_near(&c->sets[0], first);
  if (region == c->sets[0].count) return false;
  const uintptr_t offset = first - stand_in_begin(&c->sets[0], region);
  if (second != stand_in_begin(&c->sets[1], region) + offset) return false;
  add_blank(c, (blank){at, (uint32_t)region, BLANK_ADDRESS, offset});
  return true;
}

static bool follows_size(const comparison *c, char *at, uint32_t top, uint32_t bottom) {
  const uint32_t k = find_size(&c->tops, top);
  const bool follows = k < c->tops.count && bottom == c->bottoms.at[k];
  if (follows) add_blank(c, (blank){at, k, BLANK_SIZE, 0});
  return follows;
}

/* Here and below, `at` is in the second plan, and `place` is where the records have the same bytes. */
static bool is_half_explained(const comparison *c, char *at, size_t place) {
  uint32_t first = 0, second = 0, smallest = 0;
  memcpy(&first, c->first->bytes.data + place, sizeof first);
  memcpy(&smallest, c->smallest->bytes.data + place, sizeof smallest);
  memcpy(&second, at, sizeof second);
  if (smallest != first) return first == second && follows_size(c, at, first, smallest);
  const uint32_t k = first - stand_in_word(&c->sets[0], 0);
  const bool follows = k < c->word_count && second == stand_in_word(&c->sets[1], k);
  if (follows) add_blank(c, (blank){at, k, BLANK_WORD, 0});
  return follows || first == second;
}

/* Not the distance between two regions, which changes by whole windows. */
static bool are_own_addresses(uint64_t first, uint64_t second) {
  return (first | second) >> REAL_ADDRESS_BITS == 0 && (first - second) % (UINT64_C(1) << STAND_IN_WINDOW_BITS) != 0;
}

static bool is_explained(const comparison *c, char *at, size_t place) {
  uint64_t first = 0, second = 0, smallest = 0;
  memcpy(&first, c->first->bytes.data + place, sizeof first);
  memcpy(&smallest, c->smallest->bytes.data + place, sizeof smallest);
  memcpy(&second, at, sizeof second);
  if (smallest == first && (first == second || follows_region(c, at, first, second))) return true;
  const bool one_half = is_half_explained(c, at, place);
  const bool other_half = is_half_explained(c, at + sizeof(uint32_t), place + sizeof(uint32_t));
  return (one_half && other_half) || are_own_addresses(first, second);
}

static void compare(argument_viewer *v, void *bytes, size_t count) {
  comparison *c = CONTAINER_OF(v, comparison, viewer);
  c->has_failed |= count % sizeof(uint64_t) != 0 || count > c->first->bytes.size - c->compared;
  for (size_t k = 0; k < count && !c->has_failed; k += sizeof(uint64_t), c->compared += sizeof(uint64_t))
    c->has_failed = !is_explained(c, (char *)bytes + k, c->compared);
}

/* ---- The whole ---- */

static THREAD_LOCAL bool has_read_a_stand_in;

static void watch_argument(uint32_t word) {
  has_read_a_stand_in |= word - stand_in_word(planning_with, 0) < MAX_FREE_WORDS;
}

static bool plan_and_show(open_plan *made, const pattern *p, const plan_context *context, const stand_ins *set,
                          const size_list *sizes, argument_viewer *v) {
  *made = (open_plan){.senders = pattern_with_stand_ins(p, set, sizes), .has_free_sizes = set->has_free_sizes};
  if (!made->senders) return false;
  planning_with = set;
  argument_watcher = watch_argument;
  has_read_a_stand_in = false;
  made->frame = frame_create(made->senders, context, &(cx_error){0});
  argument_watcher = NULL;
  planning_with = NULL;
  return made->frame && !has_read_a_stand_in && !made->frame->plan.tracing && show_plan(made, p, v);
}

static bool record_plan(open_plan *made, const pattern *p, const plan_context *context, const comparison *c,
                        const size_list *sizes, record *r) {
  return plan_and_show(made, p, context, &c->sets[0], sizes, &r->viewer) && !r->bytes.failed;
}

bool open_plan_make(open_plan *made, const pattern *p, bool has_free_sizes, const plan_context *context) {
  record first = {.viewer.see = remember}, smallest = first;
  comparison c = {.viewer.see = compare,
                  .word_count = p->word_count,
                  .tops = has_free_sizes ? ends_of_bands(&p->sizes, top_of_band) : p->sizes,
                  .bottoms = has_free_sizes ? ends_of_bands(&p->sizes, bottom_of_band) : p->sizes,
                  .first = &first,
                  .smallest = has_free_sizes ? &smallest : &first,
                  .blanks = &made->blanks};
  const stand_in_region *regions = has_free_sizes ? p->grown_regions : p->memory.regions;
  for (unsigned k = 0; k < 2; ++k)
    c.sets[k] = (stand_ins){p->memory.scheduler->backend, regions, p->memory.region_count, k, has_free_sizes};
  open_plan other = *made = (open_plan){0};
  bool is_open = !has_free_sizes || record_plan(&other, p, context, &c, &c.bottoms, &smallest);
  open_plan_free(&other);
  /* The first lives on, so that every address of the second's own differs from it. */
  is_open =
      is_open && record_plan(&other, p, context, &c, &c.tops, &first) && c.smallest->bytes.size == first.bytes.size &&
      digests_equal(c.smallest->viewer.choices, first.viewer.choices) &&
      plan_and_show(made, p, context, &c.sets[1], &c.tops, &c.viewer) && !c.has_failed &&
      c.compared == first.bytes.size && digests_equal(c.viewer.choices, first.viewer.choices) && !made->blanks.failed;
  open_plan_free(&other);
  text_free(&first.bytes);
  text_free(&smallest.bytes);
  if (!is_open) open_plan_free(made);
  return is_open;
}

bool open_plan_fill(const open_plan *open, const pattern *p) {
  const blank *blanks = (const blank *)(const void *)open->blanks.data;
  for (size_t k = 0; k < open->blanks.size / sizeof *blanks; ++k) {
    const blank *b = &blanks[k];
    if (b->kind == BLANK_WORD) memcpy(b->at, &p->words[b->index], sizeof(uint32_t));
    else if (b->kind == BLANK_SIZE) memcpy(b->at, &p->sizes.at[b->index], sizeof(uint32_t));
    else memcpy(b->at, &(uintptr_t){p->memory.begins[b->index] + b->offset}, sizeof(uintptr_t));
  }
  for (planned_segment *s = open->frame->plan.segments; s; s = s->next) {
    s->has_constants = false;
    if (open->has_free_sizes && !s->segment.scheduler->backend->device->resize(&s->segment)) return false;
  }
  return true;
}

void open_plan_free(open_plan *open) {
  if (open->frame) frame_destroy(open->frame);
  heap_free(open->senders);
  text_free(&open->blanks);
  *open = (open_plan){0};
}
