#include "backend/gpu/generate.h"

#include "backend/gpu/common_arguments.h"
#include "backend/gpu/kernel_text.h"
#include "backend/gpu/plain/generate.h"
#include "backend/gpu/tuning.h"
#include "base/error.h"
#include "base/heap.h"

#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(gpu_space) == sizeof(cx_range), "a gpu_space takes the place of a cx_range");
_Static_assert(sizeof(gpu_signals) == sizeof(loop_signals), "the device's view of loop_signals");

/* ---- Parameters ---- */

size_t draft_add_bytes(draft *d, const void *data, size_t bytes, size_t alignment) {
  const size_t offset = round_up(d->params.size, alignment);
  if (text_extend(&d->params, offset + bytes - d->params.size) && data) memcpy(d->params.data + offset, data, bytes);
  if (alignment > d->params_align) d->params_align = alignment;
  return offset;
}

size_t draft_add_member(draft *d, const char *type, const void *data, size_t bytes) {
  draft_add_bytes(d, data, bytes, sizeof(void *));
  text_printf(&d->members, "  %s m%zu;\n", type, d->member_count);
  return d->member_count++;
}

/* For any n < 2^63, n / divisor is the high word of 2n * magic, shifted right. */
static void prepare_division(uint64_t divisor, unsigned long long *magic, unsigned char *shift) {
  __extension__ typedef unsigned __int128 wide;
  *shift = divisor > 1 ? (unsigned char)(64 - __builtin_clzll(divisor - 1)) : 0;
  *magic = divisor ? (uint64_t)(((wide)1 << (63 + *shift)) / divisor) + 1 : 0;
}

gpu_space space_of(const cx_range *range, bool backwards) {
  gpu_space space = {.begin = {range->begin_[0], range->begin_[1], range->begin_[2]},
                     .rows = (uint64_t)range->extent_[1],
                     .cols = (uint64_t)range->extent_[2],
                     .count = (uint64_t)range_most(range),
                     .limit = (const long long *)range->limit_,
                     .backwards = backwards};
  if (range->rank_ > 1) prepare_division(space.cols, &space.cols_magic, &space.cols_shift);
  if (range->rank_ > 2) prepare_division(space.rows, &space.rows_magic, &space.rows_shift);
  return space;
}

/* A pass starts where the last one ended. Reductions always go forwards, so that their bits depend on nothing else. */
static void set_space(draft *d, const group *g, size_t offset) {
  d->went_forwards = g->reductions || !d->went_forwards || group_iterations(g) < MIN_REVERSED_ITERATIONS;
  const gpu_space space = space_of(group_range(g), !d->went_forwards);
  if (!d->params.failed) memcpy(d->params.data + offset, &space, sizeof space);
  d->space_offset = offset;
}

static void add_slot(draft *d, const char *name, size_t number, const void *slot) {
  if (!slot) return;
  draft_add_bytes(d, (const void *)&slot, sizeof slot, sizeof slot);
  text_printf(&d->members, "  char *%s%zu;\n", name, number);
}

static void add_failure_sink(draft *d, size_t number, const kernel_node *step) {
  add_slot(d, "f", number, step);
  if (d->failures_offset) return;
  d->failures_offset = draft_add_bytes(d, NULL, sizeof(gpu_failures), _Alignof(gpu_failures));
  text_add(&d->members, "  gpu_failures failures;\n");
}

void declare_arguments(draft *d, size_t k) {
  const kernel_info *kernel = d->kernels[k];
  if (d->is_plain)
    TEXT_NUMBERS(&d->members, "  ARGUMENTS(%zu, %zu, %zu) a%zu;\n", k, kernel->args_size, kernel->args_align, k);
  else TEXT_NUMBERS(&d->members, "  arguments<%zu, %zu> a%zu;\n", kernel->args_size, kernel->args_align, k);
}

void emit_copy_of_arguments(draft *d, size_t k) {
  if (d->is_plain) TEXT_NUMBERS(&d->code, " union arguments%zu a = p.a%zu;", k, k);
  else TEXT_NUMBERS(&d->code, " auto a = p.a%zu;", k);
}

size_t draft_add_kernels(draft *d, const group *g) {
  const size_t first = d->kernel_count;
  for (const node *n = g->first; n != g->after; n = n->next) {
    const kernel_info *kernel = n->kernel.kernel;
    const size_t number = d->kernel_count++, results = field_count(kernel->results);
    d->kernels[number] = kernel;
    d->digests[number] = kernel_digest(kernel);
    d->steps[number] = &n->kernel;
    d->moved[number] = NULL;
    d->teams[number] = n == g->first ? g->team : NULL;
    if (d->teams[number]) d->digests[number] = digest_add_text(d->digests[number], g->team->code.text);
    const size_t offset = draft_add_bytes(d, n->kernel.args, kernel->args_size, kernel->args_align);
    if (n == g->first && g->ranged) set_space(d, g, offset);
    declare_arguments(d, number);
    add_slot(d, "g", number, n->kernel.globals);
    if (n->kernel.can_fail) add_failure_sink(d, number, &n->kernel);
    if (!results) continue;
    draft_add_bytes(d, n->kernel.results, results * sizeof(void *), sizeof(void *));
    TEXT_NUMBERS(&d->members, "  void *r%zu[%zu];\n", number, results);
  }
  return first;
}

/* ---- Groups ---- */

size_t code_of(const draft *d, size_t kernel) {
  size_t n = d->moved[kernel] ? kernel : 0;
  while (n < kernel && (d->moved[n] || !digests_equal(d->digests[n], d->digests[kernel]))) ++n;
  return n;
}

void emit_sums(draft *d, const group *g, size_t first) {
  if (!g->reductions) {
    emit(d, "no_sums sums;\n");
    return;
  }
  const size_t end = first + g->ranged;
  emit(d, "struct all_sums {\n");
  for (size_t k = first; k < end; ++k)
    if (reduces(d, k)) TEXT_NUMBERS(&d->code, "  k%zu_sums s%zu;\n", code_of(d, k), k);
  emit(d, "  all_sums() {");
  for (size_t k = first; k < end; ++k)
    if (reduces(d, k)) TEXT_NUMBERS(&d->code, " k%zu_clear(&s%zu);", code_of(d, k), k);
  emit(d, " }\n  void merge(const all_sums &later) {");
  for (size_t k = first; k < end; ++k)
    if (reduces(d, k)) TEXT_NUMBERS(&d->code, " k%zu_merge(&s%zu, &later.s%zu);", code_of(d, k), k, k);
  emit(d, " }\n} sums;\n");
}

static void *pointer_argument(const kernel_node *step, size_t param) {
  const field_info *field = &step->kernel->params[param];
  return field->is_pointer ? field_pointer(field, step->args) : NULL;
}

/* Lets a run-once kernel read a total where the leader holds it, and not back from its slot. */
static void emit_own_total(draft *d, size_t first, size_t k, size_t param, const void *p) {
  for (size_t earlier = first; earlier < k; ++earlier)
    for (size_t result = 0; d->kernels[earlier]->results[result].name; ++result)
      if (d->steps[earlier]->results[result] == p)
        TEXT_NUMBERS(&d->code, " point(a, %zu, (const char *)&sums.s%zu + %zu);", d->kernels[k]->params[param].offset,
                     earlier, d->kernels[earlier]->results[result].offset);
}

/* Makes the kernel read the launch's unchanged arrays through their own parameters, q<n>. */
static void emit_unchanged_arrays(draft *d, size_t k) {
  const kernel_accesses *seen = &effects_of_kernel(d->kernels[k])->accesses;
  for (const kernel_access *access = seen->list; access < seen->list + seen->count; ++access) {
    const int n = find_unchanged(&d->unchanged, pointer_in(d->steps[k]->args, access->pointer_at));
    if (n >= 0) TEXT_NUMBERS(&d->code, " point(a, %zu, q%d + zero);", access->pointer_at, n);
  }
}

static int place_of_scalar(const draft *d, const void *p) {
  return d->scalars.find ? d->scalars.find(d->scalars.data, p) : -1;
}

static void emit_held_scalars(draft *d, size_t k) {
  const kernel_effects *effects = effects_of_kernel(d->kernels[k]);
  const kernel_access *list = effects->accesses.list;
  for (size_t n = 0; n < effects->accesses.count && !effects->reveals_addresses; ++n) {
    if (!is_first_through_its_pointer(list, n)) continue;
    const int place = place_of_scalar(d, pointer_in(d->steps[k]->args, list[n].pointer_at));
    if (place >= 0) TEXT_NUMBERS(&d->code, " point(a, %zu, held_scalars + %d);", list[n].pointer_at, place);
  }
}

void emit_step_call(draft *d, size_t first, size_t k) {
  const kernel_info *kernel = d->kernels[k];
  emit(d, "  {");
  emit_copy_of_arguments(d, k);
  if (d->scalars.find) emit_held_scalars(d, k);
  if (kernel->rank) emit_common_arguments(d, first, k);
  for (size_t param = 0; kernel->params[param].name; ++param) {
    if (d->has_copies && kernel->params[param].merge)
      TEXT_NUMBERS(&d->code, " point(a, %zu, copy%zu);", kernel->params[param].offset, param);
    else if (!kernel->rank && d->steps[k]->inputs >> param & 1)
      emit_own_total(d, first, k, param, pointer_argument(d->steps[k], param));
  }
  if (kernel->rank && d->unchanged.count) emit_unchanged_arrays(d, k);
  if (d->steps[k]->can_fail)
    TEXT_NUMBERS(&d->code, " const failure_sink sink = {p.failures, p.f%zu}; const int failure =", k);
  TEXT_NUMBERS(&d->code, " k%zu_run(&a, ", code_of(d, k));
  if (d->steps[k]->globals) TEXT_NUMBERS(&d->code, "p.g%zu, ", k);
  else emit(d, "nullptr, ");
  emit(d, kernel->rank ? "at.plane, at.row, at.col, " : "0, 0, 0, ");
  if (reduces(d, k)) TEXT_NUMBERS(&d->code, "&sums.s%zu", k);
  else emit(d, "nullptr");
  emit(d, d->moved[k] ? ", own" : d->teams[k] ? ", lanes" : "");
  emit(d, d->steps[k]->can_fail ? ", &sink); record_assertion(&sink, failure);" : ");");
  emit(d, " }\n");
}

static void emit_pass_over_bricks(draft *d, const group *g) {
  const size_t member = draft_add_member(d, "gpu_bricks", NULL, sizeof(gpu_bricks));
  d->bricks_offset = d->params.size - sizeof(gpu_bricks);
  TEXT_NUMBERS(&d->code, "team.walk_bricks<%d, %d, %d>(p.a0.space, p.m%zu, ", d->kernels[0]->rank,
               column_length(group_range(g)), group_gathers(g), member);
  emit(d, "[&](indices at, u32 zero) CX_GPU_INLINE_LAMBDA {\n");
  for (size_t k = 0; k < g->ranged; ++k) emit_step_call(d, 0, k);
  emit(d, "});\n");
}

size_t draft_add_parts(draft *d, const kernel_node *step) {
  gpu_parts parts = {0};
  for (int k = 0; k < step->part_count; ++k) parts.spaces[k] = space_of(&step->parts[k], false);
  return draft_add_member(d, "gpu_parts", &parts, sizeof parts);
}

/* The pass itself only counts the iterations. */
static void emit_pass_over_parts(draft *d, const kernel_node *step) {
  const size_t member = draft_add_parts(d, step);
  emit(d, "team.walk<1, 1>(p.a0.space, p.a0.space.count, [&](indices number) {\n");
  TEXT_NUMBERS(&d->code, "  const indices at = indices_of<%d>(p.m%zu, number.col);\n", step->kernel->rank, member);
  emit_step_call(d, 0, 0);
  emit(d, "});\n");
}

static void emit_walk_of_teams(draft *d, const group *g, size_t first, bool persistent) {
  const size_t declared = persistent || g->reductions ? DECLARED_BLOCK_BYTES : 0;
  const size_t room = d->block_memory_limit > declared ? d->block_memory_limit - declared : 0;
  const team_layout l = d->lanes.layout = lay_out_teams(g->team, room, persistent);
  const bool is_light = g->cost <= MAX_UNROLLED_COST && !team_survey_of_kernel(d->kernels[first])->array_bytes;
  d->lanes.resident_blocks = is_light ? RESIDENT_LIGHT_LANES / l.threads : 0;
  if (l.block_bytes > d->block_memory_bytes) d->block_memory_bytes = l.block_bytes;
  text_printf(&d->code, "lane_teams<%d, %u, %zu, %zu, %zu, %zu>::walk<%d, %d>(space, count, ", g->team->lanes, l.teams,
              l.stride, l.exchange_at, l.alignment, l.far_bytes, d->kernels[first]->rank, persistent);
  if (l.far_bytes) TEXT_NUMBERS(&d->code, "p.m%zu", draft_add_member(d, "char *", NULL, sizeof(char *)));
  else emit(d, "nullptr");
  d->lanes.far_memory_offset = d->params.size - sizeof(char *);
  emit(d, ", [&](indices at, cx_team *lanes) CX_GPU_INLINE_LAMBDA {\n");
}

void emit_pass(draft *d, const group *g, size_t first, bool persistent) {
  TEXT_NUMBERS(&d->code, "const gpu_space &space = p.a%zu.space;\nconst u64 count = ", first);
  const int limit = place_of_scalar(d, group_range(g)->limit_);
  if (limit >= 0) TEXT_NUMBERS(&d->code, "limited_count(space, *(long long *)(held_scalars + %d));\n", limit);
  else emit(d, group_range(g)->limit_ ? "team.read_limit(space);\n" : "space.count;\n");
  if (persistent && group_limit_may_change(g, d->seg)) emit(d, "team.sync();\n");
  const int rank = d->kernels[first]->rank;
  if (g->team) emit_walk_of_teams(d, g, first, persistent);
  else if (persistent) TEXT_NUMBERS(&d->code, "team.walk<%d, %d>", rank, d->in_loop);
  else if (group_takes_runs(g)) TEXT_NUMBERS(&d->code, "team.walk_run<%d>", rank);
  else TEXT_NUMBERS(&d->code, "team.walk<%d, %d>", rank, group_unroll(g));
  if (!g->team) emit(d, "(space, count, [&](indices at) {\n");
  for (size_t k = first; k < first + g->ranged; ++k) emit_step_call(d, first, k);
  emit(d, "});\n");
}

static void emit_tile(draft *d) {
  emit(d, "follow_previous_kernel();\nconst indices at = {};\n");
  emit_step_call(d, 0, 0);
}

static void emit_results(draft *d, size_t k) {
  if (!d->scalars.find) {
    TEXT_NUMBERS(&d->code, "  k%zu_store(&sums.s%zu, p.r%zu);\n", code_of(d, k), k, k);
    return;
  }
  emit(d, "  { void *const slots[] = {");
  for (size_t n = 0; d->kernels[k]->results[n].name; ++n)
    TEXT_NUMBERS(&d->code, "held_scalars + %d, ", place_of_scalar(d, d->steps[k]->results[n]));
  TEXT_NUMBERS(&d->code, "}; k%zu_store(&sums.s%zu, slots); }\n", code_of(d, k), k);
}

void emit_ending(draft *d, const group *g, size_t first) {
  for (size_t k = first; k < first + g->ranged; ++k)
    if (d->kernels[k]->results[0].name) emit_results(d, k);
  for (size_t k = first + g->ranged; k < first + g->ranged + g->once; ++k) emit_step_call(d, first, k);
}

/* ---- Drafts ---- */

void draft_begin(draft *d) {
  d->members.size = d->code.size = d->params.size = d->own_kernels.size = d->moves.size = d->block_memory_bytes = 0;
  d->definitions.size = d->plain_threads = 0;
  d->kernel_count = d->member_count = d->params_align = d->failures_offset = 0;
  d->needs_barrier = d->has_copies = false;
  d->unchanged.count = 0;
  d->loads_ahead = false;
  d->scalars.find = NULL;
  draft_add_bytes(d, NULL, sizeof(gpu_header), _Alignof(gpu_header));
  text_add(&d->members, "  gpu_header header;\n");
}

bool draft_finish(draft *d) {
  draft_add_bytes(d, NULL, 0, d->params_align);
  d->key = digest_add(digest_add(EMPTY_DIGEST, d->members.data, d->members.size), d->code.data, d->code.size);
  d->key = d->own_kernels.size ? digest_add(d->key, d->own_kernels.data, d->own_kernels.size)
                               : digest_add(d->key, d->digests, d->kernel_count * sizeof *d->digests);
  if (d->moves.size) d->key = digest_add(d->key, d->moves.data, d->moves.size);
  if (d->definitions.size) d->key = digest_add(d->key, d->definitions.data, d->definitions.size);
  return !d->definitions.failed && !d->own_kernels.failed && !d->moves.failed && !d->members.failed &&
         !d->code.failed && !d->params.failed;
}

static void emit_range_kernels(draft *d, const group *g) {
  emit_sums(d, g, 0);
  find_arrays_for_bricks(d->seg, g, &d->unchanged);
  /* A long reduction does better with more blocks in flight, which leaves no registers for that. */
  d->loads_ahead = d->unchanged.count && (!g->reductions || column_length(group_range(g)) == SHORT_COLUMN_LENGTH);
  if (group_takes_tiles(g)) emit_tile(d);
  else if (d->unchanged.count) emit_pass_over_bricks(d, g);
  else if (g->ranged && g->first->kernel.parts) emit_pass_over_parts(d, &g->first->kernel);
  else if (g->ranged) emit_pass(d, g, 0, false);
  if (!group_gathers(g)) emit(d, "if (!team.leads()) return;\n");
  else if (g->gathers_by_mail) emit(d, "if (!team.gather_by_mail(sums)) return;\n");
  else if (!g->team) emit(d, "if (!team.gather(sums)) return;\n");
  else TEXT_NUMBERS(&d->code, "if (!team.gather<%u>(sums)) return;\n", d->lanes.layout.threads);
}

bool generate_launch(draft *d, const group *g, bool steers) {
  draft_begin(d);
  draft_add_kernels(d, g);
  if (steers) {
    d->steering_offset = draft_add_bytes(d, NULL, sizeof(gpu_steering), _Alignof(gpu_steering));
    text_add(&d->members, "  gpu_steering steering;\n");
  }
  if (d->is_plain) emit_plain_range_kernels(d, g, steers);
  else emit_range_kernels(d, g);
  if (steers && !g->ranged) emit(d, "if (!steer(&p.steering, &p.header, p.steering.before)) return;\n");
  emit_ending(d, g, 0);
  if (steers) emit(d, "steer(&p.steering, &p.header, p.steering.after);\n");
  return draft_finish(d);
}

void draft_free(draft *d) {
  text_free(&d->members);
  text_free(&d->code);
  text_free(&d->own_kernels);
  text_free(&d->moves);
  text_free(&d->definitions);
  text_free(&d->params);
}

static const struct {
  const char *prefix, *file, *bounds, *team;
} forms[] = {
    [FORM_LAUNCH] = {"cexec_step", "launch.hpp", "LAUNCH_THREADS", "launch_team"},
    [FORM_SWEEP] = {"cexec_tiles", "launch.hpp", "SWEEP_BOUNDS", "launch_team"},
    [FORM_ARRAYS] = {"cexec_arrays", "arrays.hpp", "LAUNCH_THREADS, 3", "launch_team"},
    [FORM_LANES] = {"cexec_lanes", "launch.hpp", NULL, "launch_team"},
    [TEAM_BLOCK] = {"cexec_block", "held.hpp", "TEAM_THREADS, 1", "persistent_team<TEAM_BLOCK, params>"},
    [TEAM_CLUSTER] = {"cexec_cluster", "held.hpp", "TEAM_THREADS, 1", "persistent_team<TEAM_CLUSTER, params>"},
    [TEAM_GRID] = {"cexec_grid", "held.hpp", "TEAM_THREADS, 1", "persistent_team<TEAM_GRID, params>"},
};

digest draft_key(const draft *d, kernel_form form) { return digest_add_text(d->key, forms[form].prefix); }

void draft_entry_name(const draft *d, kernel_form form, char name[ENTRY_NAME_BYTES]) {
  int used = snprintf(name, ENTRY_NAME_BYTES, "%s%s", forms[form].prefix, d->kernel_count ? "" : "_steer");
  for (size_t k = 0; k < d->kernel_count && used < ENTRY_NAME_BYTES; ++k) {
    const char *part = d->kernels[k]->name;
    const size_t ascii = strspn(part, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    used += snprintf(name + used, (size_t)(ENTRY_NAME_BYTES - used), "_%.*s", (int)ascii, part);
  }
}

void write_kernels(const draft *d, text_buffer *source) {
  if (d->own_kernels.size) {
    text_add(source, d->own_kernels.data);
    return;
  }
  if (d->moves.size) text_add(source, d->moves.data);
  for (size_t k = 0; k < d->kernel_count; ++k) {
    char prefix[32];
    (void)snprintf(prefix, sizeof prefix, "k%zu", k);
    if (d->moved[k]) write_kernel_code(&d->moved[k]->code, prefix, source);
    else if (code_of(d, k) != k) continue;
    else if (d->teams[k]) write_kernel_code(&d->teams[k]->code, prefix, source);
    else kernel_text_write(d->kernels[k], prefix, source);
  }
}

static bool has_teams(const draft *d) {
  size_t k = 0;
  while (k < d->kernel_count && !d->teams[k]) ++k;
  return k < d->kernel_count;
}

cx_status draft_source(const draft *d, kernel_form form, const gpu_dialect *dialect, text_buffer *source,
                       cx_error *err) {
  char name[ENTRY_NAME_BYTES];
  draft_entry_name(d, form, name);
  text_printf(source, "#include \"%s\"\n#include \"%s\"\n", dialect->primitives, dialect->prelude);
  if (d->is_plain) {
    write_plain_source(d, name, source);
    return source->failed ? error_no_memory(err) : CX_OK;
  }
  text_printf(source, "#include \"%s\"\n", forms[form].file);
  const bool takes_tiles = d->kernel_count > 0 && kernel_takes_tiles(d->kernels[0]);
  if (takes_tiles) text_printf(source, "#include \"%s\"\n", dialect->tiles);
  if (has_teams(d)) text_add(source, "#include \"lanes.hpp\"\n");
  if (d->failures_offset) text_add(source, "#include \"failure.hpp\"\n");
  write_kernels(d, source);
  text_printf(source, "#line 1 \"generated\"\nnamespace cx_gpu {\n%sstruct params {\n%s};\n",
              d->definitions.size ? d->definitions.data : "", d->members.data);
  text_printf(source, "static_assert(sizeof(params) == %zu);\n", d->params.size);
  text_add(source, "CX_GPU_KERNEL CX_GPU_BOUNDS(");
  if (form == FORM_LANES) text_printf(source, "%u", d->lanes.layout.threads);
  else if (d->loads_ahead) text_add(source, "LAUNCH_THREADS, RESIDENT_BRICKS");
  else text_add(source, takes_tiles ? "LAUNCH_THREADS, tiled::RESIDENT_TILES" : forms[form].bounds);
  if (form == FORM_LANES && d->lanes.resident_blocks) text_printf(source, ", %u", d->lanes.resident_blocks);
  text_printf(source, ") %s(const CX_GPU_IN_PLACE params p", name);
  for (int n = 0; n < d->unchanged.count; ++n) text_printf(source, ", const char *__restrict__ q%d", n);
  text_printf(source, ") {\n%s team(p.header);\n%s}\n}\n", forms[form].team, d->code.data);
  return source->failed ? error_no_memory(err) : CX_OK;
}
