#include "backend/gpu/arrays.h"

#include "backend/gpu/kernel_text.h"
#include "backend/gpu/plain/generate.h"
#include "backend/gpu/tuning.h"
#include "base/division.h"
#include "base/error.h"
#include "base/extremes.h"
#include "base/heap.h"

enum {
  MAX_ELEMENT_ALIGNMENT = 16, /* the most that a GPU's loads need */
  BANK_BYTES = 4
};

/* ---- The copies ---- */

static bool has_reducer(const field_info *field, const char *name) { return strcmp(field->reducer, name) == 0; }

static bool is_word(const field_info *field) { return field->pointee_size == 4 || field->pointee_size == 8; }

static bool is_real(const field_info *field) { return (field->pointee & 0xff) == CX_CLASS_FLOAT_; }

static bool is_number_word(const field_info *field) {
  const int kind = (int)(field->pointee & 0xff);
  return is_word(field) && (kind == CX_CLASS_SIGNED_ || kind == CX_CLASS_UNSIGNED_ || is_real(field));
}

/* The start of the name of the prelude's atomic for this accumulator, or NULL if the GPU has no such instruction. */
static const char *atomic_operation(const field_info *field) {
  if (!is_number_word(field)) return NULL;
  if (has_reducer(field, "CX_SUM")) return "add";
  return is_real(field) ? NULL : has_reducer(field, "CX_MIN") ? "min" : has_reducer(field, "CX_MAX") ? "max" : NULL;
}

bool write_atomic_name(text_buffer *out, const field_info *field) {
  const char *operation = atomic_operation(field);
  const bool is_wide = field->pointee_size == 8, is_signed = (field->pointee & 0xff) == CX_CLASS_SIGNED_;
  if (operation && is_real(field)) text_printf(out, "cx_atomic_add_%s_", is_wide ? "double" : "float");
  else if (operation) text_printf(out, "cx_atomic_%s_%s%s_", operation, is_signed ? "" : "u", is_wide ? "long" : "int");
  return operation != NULL;
}

void plan_arrays(array_plan *plan, const kernel_node *step, const gpu_traits *traits) {
  const array_accumulators *arrays = &plan->arrays;
  lay_out_array_accumulators(step->kernel, step->args, MAX_ELEMENT_ALIGNMENT, &plan->arrays);
  bool has_only_words = true, has_only_numbers = true, is_quick_and_exact = true;
  for (const array_accumulator *a = arrays->list; a < arrays->list + arrays->count; ++a) {
    has_only_words &= is_word(a->field);
    has_only_numbers &= is_number_word(a->field);
    is_quick_and_exact &= atomic_operation(a->field) && !is_real(a->field);
  }
  const fold_facts folds = effects_of_kernel(step->kernel)->folds;
  const size_t most_private = is_quick_and_exact && folds.is_sparse ? MAX_PRIVATE_COUNTER_BYTES
                              : has_only_words                      ? MAX_PRIVATE_COPY_BYTES
                                                                    : MAX_PRIVATE_BYTES_WITHOUT_ATOMICS;
  plan->is_shared = folds.only_folds && arrays->bytes > most_private && (has_only_numbers || !step->most_plain_lanes);

  /* An odd number of units puts the same element of neighbouring threads in different banks. */
  const size_t unit = arrays->alignment > BANK_BYTES ? arrays->alignment : BANK_BYTES;
  plan->stride = round_up(arrays->bytes, unit) | unit;
  const int64_t room =
      traits->block_memory_bytes - (step->kernel->results[0].name ? DECLARED_BLOCK_BYTES : RESERVED_BLOCK_BYTES);
  plan->is_in_block = plan->is_shared
                          ? has_only_words && (int64_t)arrays->bytes <= least(room / 2, MAX_SHARED_BLOCK_COPY_BYTES)
                          : (int64_t)plan->stride <= room / traits->warp_threads;
  if (step->most_plain_lanes) plan->is_in_block = false;
}

/* ---- The code ---- */

static void write_element(text_buffer *out, int n) {
  text_printf(out, "struct element%d {\n  k0_element%d value;\n", n, n);
  text_printf(out, "  element%d() { k0_clear_element(%d, &value); }\n", n, n);
  text_printf(out, "  void merge(const element%d &later) { k0_merge_element(%d, &value, &later.value); }\n};\n", n, n);
}

static void write_atomic_fold(text_buffer *out, const array_accumulator *a) {
  const int n = a->param;
  text_printf(out, "  if (n == %d) {\n    element%d later;\n    later.value = *(k0_element%d *)value;\n", n, n, n);
  text_add(out, "    if (cx_gpu::merge_within_warp(at, later)) ");
  if (write_atomic_name(out, a->field)) text_add(out, "(at, later.value);\n  }\n");
  else text_printf(out, "cx_gpu::merge_atomically((element%d *)at, later);\n  }\n", n);
}

static void write_elements(text_buffer *out, const array_plan *plan) {
  const array_accumulator *first = plan->arrays.list, *end = first + plan->arrays.count;
  for (const array_accumulator *a = first; a < end; ++a) write_element(out, a->param);
  if (!plan->is_shared) return;
  text_add(out, "CX_GPU_INLINE void cx_fold_element(int n, char *at, char *value) {\n");
  for (const array_accumulator *a = first; a < end; ++a) write_atomic_fold(out, a);
  text_add(out, "}\n");
}

/* Writes `function<element<n>>(first_arguments p.m<its number>);` for each array. */
static void emit_for_each_array(draft *d, const array_plan *plan, const char *function, const char *first_arguments) {
  for (int k = 0; k < plan->arrays.count; ++k)
    text_printf(&d->code, "%s<element%d>(%sp.m%d);\n", function, plan->arrays.list[k].param, first_arguments, k + 1);
}

static void emit_other_phase(draft *d, const array_plan *plan, const char *phase, const char *function) {
  text_printf(&d->code, "if (p.m0.phase == %s) {\nfollow_previous_kernel();\n", phase);
  emit_for_each_array(d, plan, function, "p.m0, ");
  emit(d, "return;\n}\n");
}

static void emit_array_pass(draft *d, const group *g, const array_plan *plan) {
  const kernel_info *kernel = g->first->kernel.kernel;
  TEXT_NUMBERS(&d->code, "const array_pass<%d, %d> pass = {p.m0};\n", plan->is_in_block, plan->is_shared);
  emit_for_each_array(d, plan, "pass.begin", "");
  for (int k = 0; k < plan->arrays.count; ++k) {
    const int n = plan->arrays.list[k].param;
    TEXT_NUMBERS(&d->code, "void *const copy%d = pass.own<element%d>(p.m%d);\n", n, n, k + 1);
  }
  emit(d, "sync_block();\nfollow_previous_kernel();\n");
  emit_sums(d, g, 0);
  /* A loop through the elements has enough loads in flight by itself. */
  TEXT_NUMBERS(&d->code, "pass.walk<%d, %d>(p.a0.space, ", kernel->rank,
               effects_of_kernel(kernel)->folds.is_sparse ? group_unroll(g) : 1);
  emit(d, group_range(g)->limit_ ? "team.read_limit(p.a0.space)" : "p.a0.space.count");
  emit(d, ", [&](indices at) CX_GPU_INLINE_LAMBDA {\n");
  emit_step_call(d, 0, 0);
  emit(d, "});\nsync_block();\n");
  emit_for_each_array(d, plan, "pass.end", "");
  if (!kernel->results[0].name) return;
  emit(d, "if (!team.gather(sums)) return;\n");
  emit_ending(d, g, 0);
}

cx_status generate_array_launch(draft *d, const launch *l, cx_error *err) {
  array_plan *plan = l->arrays;
  const kernel_node *step = &l->group.first->kernel;
  const kernel_code *code = NULL;
  const cx_status status = code_for_arrays(step->kernel, plan->is_shared, &code, err);
  if (status != CX_OK) return blame_kernel(step->kernel, status, err);
  draft_begin(d);
  d->has_copies = true;
  draft_add_kernels(d, &l->group);
  draft_add_member(d, "gpu_copies", NULL, sizeof(gpu_copies));
  plan->copies_offset = d->params.size - sizeof(gpu_copies);
  for (const array_accumulator *a = plan->arrays.list; a < plan->arrays.list + plan->arrays.count; ++a) {
    const gpu_array array = {field_pointer(a->field, step->args), (uint64_t)a->length, a->offset};
    draft_add_member(d, "gpu_array", &array, sizeof array);
  }
  /* The entry is named after the kernel, so that belongs in the draft's key. */
  text_printf(&d->own_kernels, "// %s\n", step->kernel->name);
  write_kernel_code(code, "k0", &d->own_kernels);
  if (d->is_plain) {
    emit_plain_array_phases(d, &l->group, plan);
  } else {
    if (!plan->is_in_block) emit_other_phase(d, plan, "PHASE_CLEAR", "clear_parts");
    emit_other_phase(d, plan, "PHASE_STORE", "store_totals");
    emit_array_pass(d, &l->group, plan);
    write_elements(&d->own_kernels, plan);
  }
  return draft_finish(d) ? CX_OK : error_no_memory(err);
}

/* ---- The sizes ---- */

typedef struct crowd {
  int64_t blocks, workers; /* on one multiprocessor, and in each of those blocks */
} crowd;

static int64_t room_in_each(const loaded_kernel *kernel, const gpu_traits *traits, int64_t blocks) {
  const int64_t declared = traits->block_memory_bytes - kernel->free_block_bytes;
  return (traits->block_memory_bytes + RESERVED_BLOCK_BYTES) / blocks - RESERVED_BLOCK_BYTES - declared;
}

/* The most workers that a multiprocessor's block memory has copies for. */
static crowd crowd_in_block_memory(const launch *l, const gpu_traits *traits) {
  const int64_t stride = (int64_t)l->arrays->stride, warp = traits->warp_threads;
  crowd best = {1, l->arrays->is_shared ? LAUNCH_THREADS : warp};
  for (int64_t blocks = 1; blocks <= l->kernel->resident_blocks; ++blocks) {
    const int64_t copies = room_in_each(l->kernel, traits, blocks) / stride;
    const int64_t workers =
        l->arrays->is_shared && copies > 0 ? LAUNCH_THREADS : least(copies / warp * warp, LAUNCH_THREADS);
    if (blocks * workers > best.blocks * best.workers) best = (crowd){blocks, workers};
  }
  return best;
}

static void size_pass(launch *l, const gpu_traits *traits) {
  array_plan *plan = l->arrays;
  const int64_t iterations = greatest(group_iterations(&l->group), 1);
  crowd c = plan->is_in_block ? crowd_in_block_memory(l, traits)
                              : (crowd){greatest(l->kernel->resident_blocks, 1), LAUNCH_THREADS};
  int64_t blocks = least(c.blocks * traits->multiprocessors, divide_up(iterations, c.workers));
  const bool parts_are_private = !plan->is_in_block && !plan->is_shared;
  if (parts_are_private) {
    const int64_t copies = least(iterations, greatest(MAX_PRIVATE_PARTS_BYTES / (int64_t)plan->stride, 1));
    c.workers = least(divide_up(copies, traits->multiprocessors), LAUNCH_THREADS);
    blocks = least(c.blocks * traits->multiprocessors, copies / c.workers);
  }
  l->blocks = (unsigned)blocks;
  if (plan->is_in_block) l->block_memory_bytes = (unsigned)(plan->stride * (size_t)(plan->is_shared ? 1 : c.workers));
  plan->copies = (gpu_copies){.stride = plan->stride,
                              .part_count = (unsigned)(parts_are_private   ? blocks * c.workers
                                                       : plan->is_in_block ? blocks
                                                                           : 1),
                              .workers = (unsigned)c.workers};
}

void choose_array_size(launch *l, const gpu_traits *traits) {
  const array_plan *plan = l->arrays;
  l->threads = LAUNCH_THREADS;
  size_pass(plan->pass, traits);
  if (l == plan->pass) return;
  const int64_t most = (int64_t)traits->multiprocessors * greatest(l->kernel->resident_blocks, 1);
  const int64_t parts = plan->copies.part_count, length = least(plan->arrays.length, most * LAUNCH_THREADS);
  const int64_t threads = length * (l->phase == PHASE_CLEAR         ? parts
                                    : parts >= traits->warp_threads ? traits->warp_threads
                                                                    : 1);
  l->blocks = (unsigned)least(most, greatest(divide_up(threads, LAUNCH_THREADS), 1));
}

/* ---- Scratch memory ---- */

static size_t parts_offset(const launch *pass) {
  return round_up(SCRATCH_HEADER_BYTES + pass->blocks * pass->group.sums_bytes, SCRATCH_HEADER_BYTES);
}

size_t array_scratch_need(const launch *l) {
  const array_plan *plan = l->arrays;
  return l == plan->pass ? parts_offset(l) + plan->copies.part_count * plan->stride : 0;
}

void bind_array_launch(launch *l, char *scratch) {
  const array_plan *plan = l->arrays;
  gpu_copies copies = plan->copies;
  copies.parts = scratch + plan->pass->scratch_offset + parts_offset(plan->pass);
  copies.phase = l->phase;
  memcpy(l->params + plan->copies_offset, &copies, sizeof copies);
}
