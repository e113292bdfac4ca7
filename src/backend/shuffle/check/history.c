/* Vector clocks. Each launch extends a chain of launches that are in order, or else starts one. A past holds the latest
 * launch of each chain that comes before it. */
#include "backend/shuffle/check/history.h"

#include "base/heap.h"

atomic_bool checks_are_in_use;

/* Launches are numbered from 1 as they run. 0 is none. */
typedef struct chain {
  uint32_t first, last;
} chain;

typedef struct reliance {
  uint32_t launch, lent;
  cx_error race;
} reliance;

typedef struct history {
  atomic_size_t refs;
  text_buffer launches, chains, crowds, reliances;
  atomic_bool has_reliances;
} history;

struct past {
  atomic_size_t refs;
  history *history;
  past *lent; /* counted; what also comes before, but is not passed on by a join */
  uint32_t chain_count;
  uint32_t latest[];
};

static history no_history;
static past out_of_memory = {.history = &no_history};

/* ---- Pasts ---- */

past *past_ref(past *p) {
  if (p && p != &out_of_memory) atomic_fetch_add(&p->refs, 1);
  return p;
}

static void unref_history(history *h) {
  if (atomic_fetch_sub(&h->refs, 1) != 1) return;
  text_free(&h->launches);
  text_free(&h->chains);
  text_free(&h->crowds);
  text_free(&h->reliances);
  heap_free(h);
}

void past_drop(past **p) {
  for (past *at = *p, *next; at && at != &out_of_memory && atomic_fetch_sub(&at->refs, 1) == 1; at = next) {
    next = at->lent;
    unref_history(at->history);
    heap_free(at);
  }
  *p = NULL;
}

static past *empty_past(history *h, past *lent, uint32_t chain_count) {
  past *p = h == &no_history ? NULL : heap_alloc_zero(1, sizeof *p + chain_count * sizeof *p->latest);
  if (!p) return &out_of_memory;
  atomic_init(&p->refs, 1);
  atomic_fetch_add(&h->refs, 1);
  p->history = h;
  p->lent = past_ref(lent);
  p->chain_count = chain_count;
  return p;
}

past *past_create(void) {
  history *h = heap_alloc_zero(1, sizeof *h);
  past *p = h ? empty_past(h, NULL, 0) : &out_of_memory;
  if (p == &out_of_memory) heap_free(h);
  return p;
}

past *past_lend(past *starter) { return starter ? empty_past(starter->history, starter, 0) : NULL; }

static uint32_t own_latest(const past *p, uint32_t chain_number) {
  return chain_number < p->chain_count ? p->latest[chain_number] : 0;
}

/* Replaces `*p` by a copy with room for so many chains, which nobody else has seen. */
static bool make_room(past **p, uint32_t chain_count) {
  past *old = *p;
  if (old != &out_of_memory && atomic_load(&old->refs) == 1 && chain_count <= old->chain_count) return true;
  *p = empty_past(old->history, old->lent, chain_count > old->chain_count ? chain_count : old->chain_count);
  if (*p != &out_of_memory) memcpy((*p)->latest, old->latest, old->chain_count * sizeof *old->latest);
  past_drop(&old);
  return *p != &out_of_memory;
}

void past_join(past **p, past *other) {
  if (*p && other == &out_of_memory) {
    past_drop(p);
    *p = other;
  }
  if (!*p || !other || *p == other || (*p)->history != other->history || !make_room(p, other->chain_count)) return;
  for (uint32_t k = 0; k < other->chain_count; ++k)
    if (other->latest[k] > (*p)->latest[k]) (*p)->latest[k] = other->latest[k];
}

/* ---- Launches ---- */

static launch_record *launch_at(const history *h, uint32_t number) {
  return (launch_record *)(void *)h->launches.data + (number - 1);
}

static uint32_t launch_count(const history *h) { return (uint32_t)(h->launches.size / sizeof(launch_record)); }
static chain *chain_at(const history *h, uint32_t number) { return (chain *)(void *)h->chains.data + number; }
static uint32_t chain_count(const history *h) { return (uint32_t)(h->chains.size / sizeof(chain)); }

void place_launch(const past *p, launch_record *launch, cx_check_state *state) {
  cx_stamp *until = state->ordered_on_track;
  for (int track = 0; track < CX_TRACK_COUNT; ++track) until[track] = launch->begin;
  launch->chain = p ? chain_count(p->history) : 0;
  launch->first_crowd = p ? p->history->crowds.size / sizeof(crowd) : 0;
  for (uint32_t k = launch->chain; k-- > 0;) {
    const uint32_t latest = own_latest(p, k);
    const uint32_t next = latest ? launch_at(p->history, latest)->next_in_chain : chain_at(p->history, k)->first;
    const cx_stamp unordered = next ? launch_at(p->history, next)->begin : launch->begin;
    if (!next) launch->chain = k;
    if (unordered < until[k % MARKERS_TRACK]) until[k % MARKERS_TRACK] = unordered;
    if (unordered < until[MARKERS_TRACK]) until[MARKERS_TRACK] = unordered;
  }
  state->all_ordered = until[MARKERS_TRACK];
  launch->begin += (cx_stamp)(launch->chain % MARKERS_TRACK) << CX_TRACK_SHIFT;
}

const launch_record *find_launch(const past *p, cx_stamp stamp, cx_period *between) {
  const history *h = p->history;
  uint32_t low = 0; /* the last that began by then */
  for (uint32_t high = launch_count(h); low < high;) {
    const uint32_t middle = high - (high - low) / 2;
    if (launch_at(h, middle)->begin <= stamp) low = middle;
    else high = middle - 1;
  }
  const launch_record *found = low && stamp < launch_at(h, low)->end ? launch_at(h, low) : NULL;
  *between = found ? (cx_period){found->begin, found->end - found->begin} : (cx_period){0};
  return found;
}

bool past_add(past **p, launch_record launch) {
  if (!*p || *p == &out_of_memory) return !*p;
  history *h = (*p)->history;
  const bool is_new = launch.chain == chain_count(h);
  if (!text_make_room(&h->launches, sizeof launch) || !text_make_room(&h->chains, sizeof(chain)) ||
      !make_room(p, launch.chain + 1))
    return false;
  text_add_bytes(&h->launches, &launch, sizeof launch);
  const uint32_t number = (*p)->latest[launch.chain] = launch_count(h);
  if (is_new) text_add_bytes(&h->chains, &(chain){number, 0}, sizeof(chain));
  else launch_at(h, chain_at(h, launch.chain)->last)->next_in_chain = number;
  chain_at(h, launch.chain)->last = number;
  return true;
}

/* ---- Crowds. A marker's time and its site give the number of its crowd within the launch. ---- */

enum { CROWDS_PER_TICK = CX_STAMP_SITE + 1 };

cx_stamp add_crowd(const past *p, const launch_record *launch, crowd added) {
  text_buffer *crowds = &p->history->crowds;
  const size_t number = crowds->size / sizeof added - launch->first_crowd;
  const cx_stamp delay = number / CROWDS_PER_TICK * CX_TICK;
  text_add_bytes(crowds, &added, sizeof added);
  if (crowds->failed || delay >= MARKER_TIMES) return 0;
  const cx_stamp kind = added.latest & (CX_STAMP_WRITES | CX_STAMP_IS_ATOMIC);
  return (launch->begin | MARKERS_TRACK << CX_TRACK_SHIFT) + delay + kind + number % CROWDS_PER_TICK;
}

crowd crowd_at(const past *p, const launch_record *launch, cx_stamp marker) {
  const size_t number = (marker - launch->begin) / CX_TICK * CROWDS_PER_TICK + (marker & CX_STAMP_SITE);
  return ((const crowd *)(const void *)p->history->crowds.data)[launch->first_crowd + number];
}

/* ---- What a split's body is lent ---- */

static uint32_t number_of(const history *h, const launch_record *launch) {
  return (uint32_t)(launch - launch_at(h, 1)) + 1;
}

/* The running launch has no record yet, and is in no past. */
static bool is_own(const past *p, uint32_t number) {
  return number <= launch_count(p->history) && number <= own_latest(p, launch_at(p->history, number)->chain);
}

static bool is_own_or_lent(const past *p, uint32_t number) {
  while (p && !is_own(p, number)) p = p->lent;
  return p != NULL;
}

static const reliance *first_reliance(const history *h) { return (const reliance *)(const void *)h->reliances.data; }
static size_t reliance_count(const history *h) { return h->reliances.size / sizeof(reliance); }

launch_order order_of_launch(const launch_record *launch, const past *p) {
  const history *h = p->history;
  const uint32_t number = number_of(h, launch);
  if (is_own(p, number)) return LAUNCH_BEFORE;
  if (!is_own_or_lent(p->lent, number)) return LAUNCH_UNORDERED;
  for (size_t k = 0; k < reliance_count(h); ++k) {
    const reliance *r = first_reliance(h) + k;
    if (r->lent == number && (r->launch > launch_count(h) || is_own(p, r->launch))) return LAUNCH_BEFORE;
  }
  return LAUNCH_LENT;
}

bool rely_on(const launch_record *lent, const past *p, const cx_error *race) {
  history *h = p->history;
  text_add_bytes(&h->reliances, &(reliance){launch_count(h) + 1, number_of(h, lent), *race}, sizeof(reliance));
  atomic_store(&h->has_reliances, true);
  return !h->reliances.failed;
}

bool past_has_reliances(const past *p) { return atomic_load(&p->history->has_reliances); }

const cx_error *find_unmet_reliance(const past *consumer, const past *body) {
  const history *h = body->history;
  for (size_t k = 0; h == consumer->history && k < reliance_count(h); ++k) {
    const reliance *r = first_reliance(h) + k;
    const bool could_start_it = is_own(body, r->launch) && !is_own_or_lent(consumer, r->launch);
    if (could_start_it && !is_own(body, r->lent) && !is_own_or_lent(consumer, r->lent)) return &r->race;
  }
  return NULL;
}
