#include "run/reuse/kept_plans.h"

#include "base/image.h"
#include "run/polled/polled.h"
#include "run/reuse/open_plan.h"

enum {
  REMEMBERED_PATTERNS = 128,
  /* Making a kept plan costs two or three usual ones. So when more patterns take turns than there is room for, those
   * that came first stay; one gives way only after this many runs without it. */
  RUNS_BEFORE_EVICTION = 256,
  /* A pattern that could not be kept is tried again after this many of its runs, in case memory was short. */
  RUNS_BEFORE_RETRY = 1024
};

struct kept_plan {
  open_plan open;
  struct kept_plans *owner;
  digest key;
  uint64_t last_run; /* 0 once a plugin has been unloaded */
  bool is_taken;
  text_buffer expansions; /* of the run that has taken it */
};

typedef struct sighting {
  uint64_t key;
  uint64_t exact_key; /* that it first came with */
  unsigned runs_to_wait;
} sighting;

/* What a run's plan may be kept under. */
typedef struct keys {
  digest exact, band;
  bool has_band;
} keys;

typedef struct kept_plans {
  attachment attachment;
  mutex lock; /* guards the rest; but a taken plan's `open` and `expansions` are its taker's */
  uint64_t runs, hits;
  uint64_t unloads; /* what image_free_the_unloaded returned before the plans were made */
  kept_plan plans[MAX_KEPT_PLANS];
  sighting sightings[REMEMBERED_PATTERNS];
  size_t next_sighting;
} kept_plans;

static void destroy_plans(attachment *self) {
  kept_plans *all = CONTAINER_OF(self, kept_plans, attachment);
  for (size_t k = 0; k < MAX_KEPT_PLANS; ++k) open_plan_free(&all->plans[k].open);
  heap_free(all);
}

static kept_plans *plans_of(cx_scheduler *s) {
  attachment *found = attachment_get(&s->kept_plans);
  if (!found) {
    kept_plans *made = heap_alloc_zero(1, sizeof *made);
    if (!made) return NULL;
    made->attachment.destroy = destroy_plans;
    found = attachment_publish(&s->kept_plans, &made->attachment);
  }
  return CONTAINER_OF(found, kept_plans, attachment);
}

/* ---- Under the lock ---- */

/* A kernel of a new plugin may lie where an unloaded one's did. A plan that is taken goes when it is given back. */
static size_t remove_if_unloaded(kept_plans *all, uint64_t unloads, open_plan removed[MAX_KEPT_PLANS]) {
  if (unloads <= all->unloads) return 0;
  all->unloads = unloads;
  size_t count = 0;
  for (kept_plan *kept = all->plans; kept < all->plans + MAX_KEPT_PLANS; ++kept) {
    kept->last_run = 0;
    if (kept->is_taken) continue;
    removed[count++] = kept->open;
    kept->open = (open_plan){0};
  }
  return count;
}

static kept_plan *find_plan(kept_plans *all, digest key) {
  for (kept_plan *kept = all->plans; kept < all->plans + MAX_KEPT_PLANS; ++kept)
    if (!kept->is_taken && kept->open.frame && digests_equal(kept->key, key)) return kept;
  return NULL;
}

static sighting *find_sighting(kept_plans *all, digest key) {
  for (sighting *seen = all->sightings; seen < all->sightings + REMEMBERED_PATTERNS; ++seen)
    if (seen->key == key.low) return seen;
  return NULL;
}

/* A band is worth a plan only once it has come with two sizes. */
static bool is_worth_keeping(kept_plans *all, digest key, digest exact) {
  sighting *seen = find_sighting(all, key);
  if (!seen) all->sightings[all->next_sighting++ % REMEMBERED_PATTERNS] = (sighting){key.low, exact.low, 0};
  else if (seen->runs_to_wait > 0) --seen->runs_to_wait;
  else return digests_equal(key, exact) || seen->exact_key != exact.low;
  return false;
}

static kept_plan *find_room(kept_plans *all) {
  kept_plan *oldest = NULL;
  for (kept_plan *kept = all->plans; kept < all->plans + MAX_KEPT_PLANS; ++kept) {
    if (kept->is_taken) continue;
    if (!kept->open.frame) return kept;
    if (!oldest || kept->last_run < oldest->last_run) oldest = kept;
  }
  return oldest && all->runs - oldest->last_run > RUNS_BEFORE_EVICTION ? oldest : NULL;
}

/* ---- Taking and giving back. Plans are made and freed outside the lock ---- */

/* Returns a plan for one of the keys, or with `*is_there` false a place for one, or NULL. */
static kept_plan *claim(kept_plans *all, const keys *wanted, bool *is_there) {
  open_plan removed[MAX_KEPT_PLANS];
  const uint64_t unloads = image_free_the_unloaded();
  mutex_lock(&all->lock);
  ++all->runs;
  size_t count = remove_if_unloaded(all, unloads, removed);
  kept_plan *kept = find_plan(all, wanted->exact);
  if (!kept && wanted->has_band) kept = find_plan(all, wanted->band);
  *is_there = kept != NULL;
  all->hits += *is_there;
  const bool makes_band = !kept && wanted->has_band && is_worth_keeping(all, wanted->band, wanted->exact);
  const digest key = kept ? kept->key : makes_band ? wanted->band : wanted->exact;
  if (makes_band || (!kept && is_worth_keeping(all, key, key))) kept = find_room(all);
  if (kept) *kept = (kept_plan){kept->open, all, key, all->runs, .is_taken = true};
  mutex_unlock(&all->lock);
  while (count > 0) open_plan_free(&removed[--count]);
  return kept;
}

static void give_up(kept_plans *all, kept_plan *kept) {
  mutex_lock(&all->lock);
  sighting *seen = find_sighting(all, kept->key);
  if (seen) seen->runs_to_wait = RUNS_BEFORE_RETRY;
  kept->is_taken = false;
  mutex_unlock(&all->lock);
}

static digest kept_under(digest key) { return poller ? digest_add_text(key, "polled") : key; }

static kept_plan *take_for(kept_plans *all, pattern *p, const plan_context *context) {
  bool is_there = false;
  const keys wanted = {kept_under(p->key), kept_under(p->has_free_sizes ? p->band_key : p->key), p->has_free_sizes};
  kept_plan *kept = claim(all, &wanted, &is_there);
  if (!kept) return NULL;
  if (!is_there) {
    open_plan_free(&kept->open);
    if (!open_plan_make(&kept->open, p, !digests_equal(kept->key, wanted.exact), context)) {
      give_up(all, kept);
      return NULL;
    }
  }
  if (!open_plan_fill(&kept->open, p)) {
    kept_plan_give_back(kept, false);
    return NULL;
  }
  kept->expansions = p->expansions;
  p->expansions = (text_buffer){0};
  return kept;
}

kept_plan *kept_plan_take(const cx_sender *work, const plan_context *context) {
  cx_scheduler *s = work->scheduler;
  if ((work->flags & SENDER_HAS_FLAW) || trace_now_needs() || s->spec.check ||
      (scheduler_is_device(s) && !s->backend->device->show_arguments) || scheduler_is_inherited(s))
    return NULL;
  pattern p;
  kept_plans *all = pattern_read(&p, work) ? plans_of(s) : NULL;
  kept_plan *kept = all ? take_for(all, &p, context) : NULL;
  pattern_free(&p);
  return kept;
}

frame *kept_plan_frame(const kept_plan *kept) { return kept->open.frame; }

void kept_plan_give_back(kept_plan *kept, bool has_failed) {
  kept_plans *all = kept->owner;
  open_plan dropped = {0};
  release_expansions(&kept->expansions);
  mutex_lock(&all->lock);
  if (has_failed || kept->last_run == 0) {
    dropped = kept->open;
    kept->open = (open_plan){0};
  }
  kept->is_taken = false;
  mutex_unlock(&all->lock);
  if (dropped.frame) open_plan_free(&dropped);
}

size_t kept_plan_count(cx_scheduler *s) {
  kept_plans *all = plans_of(s);
  size_t count = 0;
  if (!all) return 0;
  mutex_lock(&all->lock);
  for (size_t k = 0; k < MAX_KEPT_PLANS; ++k) count += all->plans[k].is_taken || all->plans[k].open.frame;
  mutex_unlock(&all->lock);
  return count;
}

uint64_t kept_plan_hits(cx_scheduler *s) {
  attachment *found = attachment_get(&s->kept_plans);
  if (!found) return 0;
  kept_plans *all = CONTAINER_OF(found, kept_plans, attachment);
  mutex_lock(&all->lock);
  const uint64_t hits = all->hits;
  mutex_unlock(&all->lock);
  return hits;
}
