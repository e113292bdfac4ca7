/* Makes terms, each only once, and simplifies them where that is certain. */
#include "lang/effects/follower.h"

#include <string.h>

enum { BUCKETS = 1024, FIRST_CAPACITY = 128, MAX_MADE_TERMS = 1 << 15, MAX_KEPT_TERMS = 2048 };

static term_id append(follower *f, term t) {
  if (f->term_count == f->term_capacity) {
    if (f->term_count == MAX_MADE_TERMS) stop_following(f);
    f->term_capacity = f->term_count ? 2 * f->term_count : FIRST_CAPACITY;
    term_entry *more = job_alloc(f->job, f->term_capacity * sizeof *more);
    f->terms = f->term_count ? memcpy(more, f->terms, f->term_count * sizeof *more) : more;
  }
  f->terms[f->term_count].term = t;
  return (term_id)f->term_count++;
}

void start_terms(follower *f) {
  f->buckets = job_alloc(f->job, BUCKETS * sizeof *f->buckets);
  append(f, (term){.kind = TERM_ANY});
  append(f, (term){.kind = TERM_NONE});
}

static term_id find_or_add(follower *f, term t) {
  const uint64_t mixed = ((uint64_t)t.value * 31 + t.a) * 31 + (uint64_t)t.b * 8191 + t.kind;
  term_id *bucket = &f->buckets[(mixed * UINT64_C(0x9e3779b97f4a7c15) >> 32) % BUCKETS];
  for (term_id id = *bucket; id; id = f->terms[id].next_in_bucket) {
    const term known = term_at(f, id);
    if (known.kind == t.kind && known.a == t.a && known.b == t.b && known.value == t.value && known.bits == t.bits &&
        known.is_unsigned == t.is_unsigned)
      return id;
  }
  const term_id id = append(f, t);
  f->terms[id].next_in_bucket = *bucket;
  return *bucket = id;
}

static bool is_the_constant(term t, int64_t value) { return t.kind == TERM_CONSTANT && t.value == value; }

static term_id of_constants(follower *f, term t) {
  term three[] = {term_at(f, t.a), term_at(f, t.b), t};
  three[2].a = 0;
  three[2].b = 1;
  affine values[3];
  evaluate_terms(&(kernel_accesses){.terms = three, .term_count = 3}, NULL, &(index_box){.end = {1, 1, 1}}, values);
  if (values[2].kind != AFFINE_KNOWN) return values[2].kind == AFFINE_NONE ? NO_TERM : ANY_TERM;
  return values[2].spreads[0].last ? find_or_add(f, t) : constant_term(f, values[2].base);
}

static term_id make_either(follower *f, term t) {
  const term a = term_at(f, t.a), b = term_at(f, t.b);
  if (t.a == NO_TERM || t.a == t.b) return t.b;
  if (t.b == NO_TERM) return t.a;
  if (t.a == ANY_TERM || t.b == ANY_TERM) return ANY_TERM;
  const bool covers_both_ways =
      a.kind == TERM_WHEN && b.kind == TERM_WHEN && a.b == b.b && (a.a == negation(f, b.a) || b.a == negation(f, a.a));
  return covers_both_ways ? a.b : find_or_add(f, t);
}

term_id make_term(follower *f, term t) {
  if (t.kind < TERM_SUM) return find_or_add(f, t);
  if (t.kind == TERM_EITHER) return make_either(f, t);
  const term a = term_at(f, t.a), b = term_at(f, t.b);
  if (t.a == NO_TERM || t.b == NO_TERM) return NO_TERM;
  if (t.kind == TERM_WHEN && (t.a == ANY_TERM || a.kind == TERM_CONSTANT)) return is_the_constant(a, 0) ? NO_TERM : t.b;
  if (a.kind == TERM_CONSTANT && b.kind == TERM_CONSTANT) return of_constants(f, t);
  const bool bounds_anything =
      t.kind == TERM_REMAINDER || t.kind == TERM_AND || t.kind == TERM_WHEN || t.kind == TERM_ELEMENT;
  if ((t.a == ANY_TERM || t.b == ANY_TERM) && (!bounds_anything || t.a == t.b)) return ANY_TERM;
  if (t.kind != TERM_SUM && t.kind != TERM_PRODUCT) return find_or_add(f, t);
  const int64_t neutral = t.kind == TERM_PRODUCT;
  return is_the_constant(a, neutral) ? t.b : is_the_constant(b, neutral) ? t.a : find_or_add(f, t);
}

term_id converted(follower *f, term_id a, const ctype *to) {
  if (!is_integer(to) || to->bits > 64) return ANY_TERM;
  if (to->kind == TYPE_BOOL) return negation(f, negation(f, a));
  return to->bits == 64 ? a : make_term(f, (term){TERM_WRAP, (uint8_t)to->bits, to->is_unsigned, a, a, 0});
}

kernel_accesses finish_terms(follower *f) {
  bool *is_needed = job_alloc(f->job, f->term_count);
  for (size_t k = 0; k < f->access_count; ++k) is_needed[f->accesses[k].offset] = true;
  for (int k = 0; k < f->loop_count; ++k) is_needed[f->loops[k].distance] = true;
  size_t count = 0;
  for (size_t id = f->term_count; id-- > 0;) {
    const term t = f->terms[id].term;
    count += is_needed[id];
    if (is_needed[id] && t.kind >= TERM_SUM) is_needed[t.a] = is_needed[t.b] = true;
  }
  if (count > MAX_KEPT_TERMS) stop_following(f);
  term *kept = job_alloc(f->job, (count + 1) * sizeof *kept);
  term_id *new_ids = job_alloc(f->job, f->term_count * sizeof *new_ids), next = 0;
  for (size_t id = 0; id < f->term_count; ++id) {
    if (!is_needed[id]) continue;
    term *t = &kept[new_ids[id] = next++];
    *t = f->terms[id].term;
    t->a = new_ids[t->a];
    t->b = new_ids[t->b];
  }
  for (size_t k = 0; k < f->access_count; ++k) f->accesses[k].offset = new_ids[f->accesses[k].offset];
  for (int k = 0; k < f->loop_count; ++k) f->loops[k].distance = new_ids[f->loops[k].distance];
  return (kernel_accesses){f->accesses, f->access_count, kept, count};
}
