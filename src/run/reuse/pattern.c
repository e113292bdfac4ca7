/* Here, a function returns false if the pipeline has no pattern. */
#include "run/reuse/pattern.h"

#include "backend/memory.h"
#include "backend/scheduler.h"
#include "base/array_shape.h"
#include "segment/footprint.h"
#include "sender/call.h"
#include "sender/copy.h"
#include "sender/placeholder.h"
#include "sender/swap.h"

enum {
  MAX_PATTERN_STEPS = 1024,
  MAX_PATTERN_BYTES = 256 << 10,
  MAX_PATTERN_DEPTH = 32,
  MAX_FREE_VALUE_BYTES = 64,
  MAX_FREE_PARAMETER_BYTES = 128,
  LIKELY_BYTES_PER_STEP = 192,
  SENDER_ALIGNMENT = 16,
  TERMS_ON_STACK = 48
};

typedef enum hole_kind {
  HOLE_LINK,    /* `index` is a place among the senders */
  HOLE_POINTER, /* of a reach */
  HOLE_WORD,
  HOLE_SIZE /* a word too: the low one of an extent, or of an argument that equals it */
} hole_kind;

typedef struct hole {
  uint32_t kind, at, index;
} hole;

static bool add_hole(pattern *p, hole_kind kind, size_t at, size_t index) {
  if (!text_make_room(&p->holes, sizeof(hole))) return false;
  *(hole *)(void *)(p->holes.data + p->holes.size) = (hole){kind, (uint32_t)at, (uint32_t)index};
  p->holes.size += sizeof(hole);
  if (kind == HOLE_WORD || kind == HOLE_SIZE) memset(p->senders.data + at, 0, sizeof(uint32_t));
  else memset(p->senders.data + at, 0, sizeof(void *));
  return true;
}

static bool take_words(pattern *p, size_t at, size_t bytes) {
  for (const size_t end = at + bytes; at + sizeof(uint32_t) <= end; at += sizeof(uint32_t)) {
    if (p->word_count == MAX_FREE_WORDS) return false;
    memcpy(&p->words[p->word_count], p->senders.data + at, sizeof(uint32_t));
    if (!add_hole(p, HOLE_WORD, at, p->word_count++)) return false;
  }
  return true;
}

/* Leaves the word in the key unless it is one of the sizes. */
static bool take_if_size(pattern *p, size_t at) {
  uint32_t word = 0;
  memcpy(&word, p->senders.data + at, sizeof word);
  const uint32_t k = find_size(&p->sizes, word);
  return k == p->sizes.count || add_hole(p, HOLE_SIZE, at, k);
}

/* Returns its reach, or NULL. */
static reach *take_pointer(pattern *p, size_t at, const void *pointer) {
  reach *r = at % sizeof pointer == 0 ? reach_of(&p->memory, pointer) : NULL;
  return r && add_hole(p, HOLE_POINTER, at, (size_t)(r - p->memory.list)) ? r : NULL;
}

static bool take_range(pattern *p, size_t at, const void *pointer, size_t bytes) {
  reach *r = take_pointer(p, at, pointer);
  return r && reach_add_bytes(r, bytes);
}

/* ---- Kernels. `at` is the place of their arguments among the senders ---- */

static bool is_address(const void *pointer) { return pointer && !is_placeholder(pointer); }

static bool meet(size_t at, size_t bytes, size_t other, size_t other_bytes) {
  return at < other + other_bytes && other < at + bytes;
}

static bool has_number_at(const kernel_accesses *seen, size_t at, size_t bytes) {
  for (size_t k = 0; k < seen->term_count; ++k) {
    const term *t = &seen->terms[k];
    if (t->kind == TERM_ARGUMENT && meet(at, bytes, (size_t)t->value, t->bits / 8U)) return true;
  }
  return false;
}

static bool has_pointer_at(const kernel_accesses *seen, size_t at, size_t bytes) {
  for (size_t k = 0; k < seen->count; ++k)
    if (meet(at, bytes, seen->list[k].pointer_at, sizeof(void *))) return true;
  return false;
}

static bool has_shapes(const kernel_info *kernel) {
  const field_info *param = kernel->params;
  while (param->name && !param->shape) ++param;
  return param->name != NULL;
}

/* An integer can also decide a shape, the rounds of a loop or the length of a swap. If a proof reads a word that is
 * taken all the same, the plan is not kept. */
static bool take_numbers(pattern *p, size_t at, const cx_sender *s, const field_info *param,
                         const kernel_effects *effects) {
  const size_t bytes = type_size(param->type), end = param->offset + bytes;
  if (s->kernel->array_accumulators || param->offset % sizeof(uint32_t) != 0) return true;
  if ((param->type & UINT8_MAX) == CX_CLASS_FLOAT_) return take_words(p, at + param->offset, bytes);
  if (bytes > MAX_FREE_PARAMETER_BYTES || effects->has_loop || effects->has_each || has_shapes(s->kernel) ||
      read_swap(s, &(swapped_pair){0}))
    return true;
  const kernel_accesses *seen = &effects->accesses;
  const bool is_unread = !has_number_at(seen, param->offset, bytes) && !has_pointer_at(seen, param->offset, bytes);
  if (is_unread) return take_words(p, at + param->offset, bytes);
  bool taken = true;
  for (size_t word = param->offset; taken && word + sizeof(uint32_t) <= end; word += sizeof(uint32_t)) {
    if (has_pointer_at(seen, word, sizeof(uint32_t))) continue;
    if (has_number_at(seen, word, sizeof(uint32_t))) taken = take_if_size(p, at + word);
    else if (bytes > sizeof(int64_t)) taken = take_words(p, at + word, sizeof(uint32_t));
  }
  return taken;
}

static reach *take_argument(pattern *p, size_t at, const void *pointer) {
  reach *r = take_pointer(p, at, pointer);
  return r && (r->kind != MEMORY_HOST || !scheduler_is_device(p->memory.scheduler)) ? r : NULL;
}

/* The padding between parameters is left out. */
static bool take_parameter(pattern *p, size_t at, const cx_sender *s, const field_info *param,
                           const kernel_effects *effects) {
  const char *args = sender_data(s);
  copy_value_bytes(p->senders.data + at + param->offset, args + param->offset, type_size(param->type));
  if (!param->is_pointer) return take_numbers(p, at, s, param, effects);
  const void *pointer = field_pointer(param, args);
  if (!is_address(pointer)) return !param->shape;
  if (param->shape && array_shape_check(s->kernel, param, args, memory_room_at(pointer), "", NULL) != CX_OK)
    return false;
  reach *r = take_argument(p, at + param->offset, pointer);
  return r && (!effects->doubt || reach_add_allocation(r));
}

/* False if the access grows downwards, which would move the start of its region. */
static bool note_growth(reach *r, const affine *offset, const index_box *box, uintptr_t end) {
  const int64_t scale = offset->scale[DIMENSIONS - 1], size = box->end[DIMENSIONS - 1] - box->begin[DIMENSIONS - 1];
  const bool moves = scale && size > GREATEST_EXACT_SIZE;
  reach_add_growth(r, end, moves, moves ? (size_t)scale * (size_t)(top_of_band((uint32_t)size) - size) : 0);
  return !moves || scale > 0;
}

/* Without `offset`, it may go anywhere. */
static bool take_access(pattern *p, size_t at, const cx_sender *s, const kernel_access *access, const affine *offset,
                        const index_box *box) {
  const char *pointer = accessed_pointer(access, sender_data(s));
  if (!is_address(pointer)) return true;
  const bool is_member = !s->kernel->params[access->param].is_pointer;
  /* As a member of a union, it may also be a number. */
  if (is_member && has_number_at(&effects_of_kernel(s->kernel)->accesses, access->pointer_at, sizeof pointer))
    return false;
  reach *r = is_member ? take_argument(p, at + access->pointer_at, pointer) : reach_of(&p->memory, pointer);
  if (!r || !offset) return r && reach_add_allocation(r);
  if (offset->kind == AFFINE_NONE) return true;
  int64_t least = 0, greatest = 0;
  uintptr_t begin = 0, end = 0;
  if (!affine_bounds(offset, box, &least, &greatest) || __builtin_add_overflow(r->pointer, least, &begin) ||
      __builtin_add_overflow(r->pointer + (uintptr_t)access->size, greatest, &end)) {
    p->has_free_sizes &= offset->kind == AFFINE_ANY;
    return reach_add_allocation(r);
  }
  p->has_free_sizes = p->has_free_sizes && note_growth(r, offset, box, end);
  return reach_add_bounds(r, begin, end);
}

static bool take_accesses(pattern *p, size_t at, const cx_sender *s, const kernel_effects *effects) {
  const kernel_accesses *seen = &effects->accesses;
  const cx_range *range = sender_data(s);
  const bool is_bounded = !effects->doubt && (!s->kernel->rank || range_most(range) > 0);
  const index_box box = box_of_kernel(s->kernel, range);
  affine few[TERMS_ON_STACK];
  affine *values = seen->term_count <= TERMS_ON_STACK ? few : heap_alloc(seen->term_count * sizeof *values);
  bool taken = values != NULL;
  if (taken && is_bounded) evaluate_terms(seen, range, &box, values);
  p->has_free_sizes &= taken && is_bounded;
  if (p->has_free_sizes) p->forms = digest_add_forms(p->forms, seen, values);
  for (size_t k = 0; taken && k < seen->count; ++k)
    taken = take_access(p, at, s, &seen->list[k], is_bounded ? &values[seen->list[k].offset] : NULL, &box);
  if (values != few) heap_free(values);
  return taken;
}

/* The planner compares the variables' addresses with those of copies. One file's are enough for most pipelines. */
static bool note_variables(pattern *p, const source_file *source) {
  if (!source->variables || !source->variables->name) return true;
  if (!p->source_with_variables) p->source_with_variables = source;
  return p->source_with_variables == source;
}

static bool reaches_a_variable(const pattern *p) {
  for (const host_variable *v = p->source_with_variables ? p->source_with_variables->variables : NULL; v && v->name;
       ++v)
    if (reaches_overlap(&p->memory, v->address, v->size)) return true;
  return false;
}

/* Tiles, teams, array accumulators and the renaming of swapped arrays all weigh the exact size. */
static bool take_extent(pattern *p, size_t at, const cx_sender *s, const kernel_effects *effects) {
  const kernel_info *kernel = s->kernel;
  p->has_free_sizes = p->has_free_sizes && kernel->rank <= 1 && !effects->has_each && !effects->has_device_code &&
                      !kernel->array_accumulators && !read_swap(s, &(swapped_pair){0});
  const int64_t extent = p->has_free_sizes && kernel->rank ? range_most(sender_data(s)) : 0;
  if (extent <= GREATEST_EXACT_SIZE) return true;
  p->has_free_sizes = add_size(&p->sizes, extent);
  return !p->has_free_sizes || take_if_size(p, at + offsetof(cx_range, extent_[DIMENSIONS - 1]));
}

static bool take_kernel(pattern *p, size_t at, const cx_sender *s) {
  const kernel_info *kernel = s->kernel;
  /* Effects that could not be kept, for lack of memory, might be others when the planner asks. */
  if (!attachment_get(&kernel->memo->effects)) effects_of_kernel(kernel);
  if (!attachment_get(&kernel->memo->effects) || kernel->is_host_only || !note_variables(p, kernel->source))
    return false;
  const kernel_effects *effects = effects_of_kernel(kernel);
  const cx_range *range = sender_data(s);
  memcpy(p->senders.data + at, range, sizeof *range);
  if (!take_extent(p, at, s, effects)) return false;
  if (is_address(range->limit_)) {
    reach *r = take_argument(p, at + offsetof(cx_range, limit_), range->limit_);
    if (!r || !reach_add_bytes(r, sizeof *range->limit_)) return false;
  }
  for (const field_info *param = kernel->params; param->name; ++param)
    if (!take_parameter(p, at, s, param, effects)) return false;
  return take_accesses(p, at, s, effects);
}

/* ---- Senders. `at` is the place of the copy of `s` ---- */

static bool take_targets(pattern *p, size_t at, const cx_sender *s) {
  const cx_target_ *targets = sender_data(s);
  for (int64_t k = 0; k < s->count; ++k, at += sizeof *targets)
    if (!take_range(p, at + offsetof(cx_target_, address), targets[k].address, type_size(targets[k].type)))
      return false;
  return true;
}

/* Only kinds whose connecting runs no code of the user's, and which name no other scheduler. */
static bool take_contents(pattern *p, size_t at, const cx_sender *s) {
  const size_t head = (size_t)((const char *)sender_data(s) - (const char *)s), data_bytes = s->bytes - head;
  if (s->kind == SENDER_KERNEL) return take_kernel(p, at + head, s);
  memcpy(p->senders.data + at + head, sender_data(s), data_bytes);
  switch (s->kind) {
  case SENDER_COPY:
    return take_range(p, at + offsetof(cx_sender, dst), s->dst, dst_span(sender_rows(s), s->size)) &&
           take_range(p, at + offsetof(cx_sender, src), s->src, src_span(sender_rows(s), s->size));
  case SENDER_INTO: return take_targets(p, at + head, s);
  case SENDER_JUST:
    return add_hole(p, HOLE_LINK, at + offsetof(cx_sender, sends.types), at + offsetof(cx_sender, type)) &&
           (data_bytes > MAX_FREE_VALUE_BYTES || take_words(p, at + head, data_bytes));
  case SENDER_THEN:
  case SENDER_OWNING: return take_words(p, at + offsetof(cx_sender, user), sizeof s->user);
  case SENDER_STARTS_ON: return at == 0;
  case SENDER_PIPE:
  case SENDER_GROUP:
  case SENDER_LABEL:
  case SENDER_WHEN_ALL:
  case SENDER_DAG:
  case SENDER_REPEAT_N:
  case SENDER_REPEAT_WHILE:
  case SENDER_REPEAT_UNTIL:
  case SENDER_IF: return true;
  default: return false;
  }
}

static bool has_algorithm_hook(const cx_scheduler *s) {
  while (s && !s->hooks.algorithm) s = s->base;
  return s != NULL;
}

/* What connecting would put in the place of `s`, or NULL. It fails if it asks for temporary memory. */
static const cx_sender *expand(pattern *p, const cx_sender *s) {
  if (!(s->flags & SENDER_IS_PURE) || has_algorithm_hook(p->memory.scheduler)) return NULL;
  cx_call call = {.scheduler = (cx_scheduler *)p->memory.scheduler};
  cx_sender *expansion = s->let(&call, s->user);
  text_add_bytes(&p->expansions, (const void *)&expansion, sizeof(cx_sender *));
  if (p->expansions.failed) cx_unref(expansion);
  const bool is_sound = expansion && !p->expansions.failed && !call.failure && !(expansion->flags & SENDER_HAS_FLAW);
  failure_unref(call.failure);
  if (is_sound) p->added_steps += expansion->steps;
  return is_sound ? expansion : NULL;
}

static bool take_sender(pattern *p, const cx_sender *s, int depth) {
  const size_t at = p->senders.size;
  if (depth == MAX_PATTERN_DEPTH || at + s->bytes > MAX_PATTERN_BYTES) return false;
  cx_sender *copy = (cx_sender *)(void *)text_extend(&p->senders, round_up(s->bytes, SENDER_ALIGNMENT));
  if (!copy) return false;
  copy->kind = s->kind;
  copy->channel = s->channel;
  copy->flags = s->flags | SENDER_IS_STATIC;
  copy->child_count = s->child_count;
  copy->steps = s->steps;
  memcpy((char *)copy + offsetof(cx_sender, then), (const char *)s + offsetof(cx_sender, then),
         sizeof *s - offsetof(cx_sender, then));
  const uint32_t added_before = p->added_steps;
  bool taken = take_contents(p, at, s);
  for (size_t k = 0; taken && k < s->child_count; ++k) {
    const cx_sender *child = s->children[k]->kind == SENDER_DEFER ? expand(p, s->children[k]) : s->children[k];
    if (!child) return false;
    const size_t link = at + offsetof(cx_sender, children) + k * sizeof(cx_sender *);
    if (child->flags & SENDER_IS_STATIC) memcpy(p->senders.data + link, (const void *)&child, sizeof(cx_sender *));
    else taken = add_hole(p, HOLE_LINK, link, p->senders.size) && take_sender(p, child, depth + 1);
  }
  ((cx_sender *)(void *)(p->senders.data + at))->steps += p->added_steps - added_before;
  return taken;
}

static size_t offset_in_region(const reaches *all, const reach *r) { return r->pointer - all->begins[r->region]; }

static digest add_measures(digest key, const size_list *sizes, const stand_in_region *regions, size_t region_count) {
  return digest_add(digest_add(key, sizes->at, sizes->count * sizeof *sizes->at), regions,
                    region_count * sizeof *regions);
}

static void find_keys(pattern *p) {
  const reaches *all = &p->memory;
  uint64_t places[MAX_STAND_IN_REGIONS];
  for (size_t k = 0; k < all->count; ++k)
    places[k] = offset_in_region(all, &all->list[k]) * MAX_STAND_IN_REGIONS + all->list[k].region;
  digest key = digest_add(EMPTY_DIGEST, p->senders.data, p->senders.size);
  key = digest_add(key, p->holes.data, p->holes.size);
  key = digest_add(key, places, all->count * sizeof *places);
  p->key = add_measures(key, &p->sizes, all->regions, all->region_count);
  p->has_free_sizes = p->has_free_sizes && p->sizes.count > 0 && reaches_grow(all, p->grown_regions);
  if (!p->has_free_sizes) return;
  const size_list tops = ends_of_bands(&p->sizes, top_of_band);
  p->band_key = add_measures(digest_add(key, &p->forms, sizeof p->forms), &tops, p->grown_regions, all->region_count);
}

bool pattern_read(pattern *p, const cx_sender *work) {
  p->senders = p->holes = p->expansions = (text_buffer){0};
  p->added_steps = 0;
  p->memory.scheduler = work->scheduler;
  p->memory.count = p->word_count = 0;
  p->source_with_variables = NULL;
  p->sizes.count = 0;
  p->has_free_sizes = scheduler_is_device(work->scheduler) && work->scheduler->backend->device->resize;
  p->forms = EMPTY_DIGEST;
  if (work->steps > MAX_PATTERN_STEPS || !text_make_room(&p->senders, (size_t)work->steps * LIKELY_BYTES_PER_STEP) ||
      !take_sender(p, work, 0) || !reaches_gather(&p->memory) || reaches_a_variable(p))
    return false;
  find_keys(p);
  return true;
}

void release_expansions(text_buffer *expansions) {
  for (size_t at = 0; at < expansions->size; at += sizeof(cx_sender *))
    cx_unref((cx_sender *)(void *)pointer_in(expansions->data, at));
  text_free(expansions);
}

void pattern_free(pattern *p) {
  release_expansions(&p->expansions);
  text_free(&p->senders);
  text_free(&p->holes);
}

/* In the order of take_sender. False without memory. */
static bool add_forms(digest *forms, const cx_sender *s) {
  if (s->kind == SENDER_KERNEL) {
    const kernel_accesses *seen = &effects_of_kernel(s->kernel)->accesses;
    const index_box box = box_of_kernel(s->kernel, sender_data(s));
    affine *values = heap_alloc((seen->term_count + 1) * sizeof *values);
    if (!values) return false;
    evaluate_terms(seen, sender_data(s), &box, values);
    *forms = digest_add_forms(*forms, seen, values);
    heap_free(values);
  }
  for (size_t k = 0; k < s->child_count; ++k)
    if (!add_forms(forms, s->children[k])) return false;
  return true;
}

cx_sender *pattern_with_stand_ins(const pattern *p, const stand_ins *set, const size_list *sizes) {
  char *senders = heap_alloc(p->senders.size);
  if (!senders) return NULL;
  memcpy(senders, p->senders.data, p->senders.size);
  const hole *holes = (const hole *)(const void *)p->holes.data;
  for (size_t k = 0; k < p->holes.size / sizeof *holes; ++k) {
    const hole *h = &holes[k];
    if (h->kind == HOLE_WORD || h->kind == HOLE_SIZE) {
      const uint32_t word = h->kind == HOLE_WORD ? stand_in_word(set, h->index) : sizes->at[h->index];
      memcpy(senders + h->at, &word, sizeof word);
      continue;
    }
    const reach *r = h->kind == HOLE_POINTER ? &p->memory.list[h->index] : NULL;
    const uintptr_t address =
        r ? stand_in_begin(set, r->region) + offset_in_region(&p->memory, r) : (uintptr_t)senders + h->index;
    memcpy(senders + h->at, &address, sizeof address);
  }
  cx_sender *root = (cx_sender *)(void *)senders;
  digest forms = EMPTY_DIGEST;
  if (!set->has_free_sizes || (add_forms(&forms, root) && digests_equal(forms, p->forms))) return root;
  heap_free(senders);
  return NULL;
}
