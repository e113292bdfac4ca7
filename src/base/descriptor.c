#include "base/descriptor.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/image.h"
#include "base/system.h"
#include "base/version.h"

#include <cexec/kernel.h>

#include <string.h>

/* Version 0.1 did not record it. */
enum { FIRST_FIELD_STRIDE = offsetof(cx_field_, is_pointer) + _Alignof(size_t) };

typedef struct stored_kernel {
  image_object object; /* anchored in the descriptor's memo */
  kernel_info kernel;
  kernel_memo memo;
  field_info fields[]; /* the parameters, and then the accumulators */
} stored_kernel;

/* A function's descriptor has no memo, so its source file keeps it. */
typedef struct stored_function {
  struct stored_function *next;
  const cx_function_ *descriptor;
  function_info function;
  field_info params[];
} stored_function;

typedef struct stored_block {
  source_block block;
  included_header header;
} stored_block;

typedef struct stored_source {
  image_object object; /* anchored in the memo of its first block */
  source_file source;
  host_variable *variables;
  _Atomic(stored_function *) functions; /* only ever added to */
  stored_block blocks[];
} stored_source;

/* ---- Fields ---- */

typedef struct field_list {
  const cx_field_ *first; /* may be NULL */
  size_t stride;
  size_t count;
} field_list;

static const cx_field_ *field_at(field_list list, size_t k) {
  return (const void *)((const char *)list.first + k * list.stride);
}

static cx_status find_fields(const cx_field_ *first, size_t stride, field_list *list, cx_error *err) {
  *list = (field_list){first, stride ? stride : FIRST_FIELD_STRIDE, 0};
  while (first && field_at(*list, list->count)->name) ++list->count;
  return list->count <= MAX_PARAMS ? CX_OK : error_needs_newer_library(err, "so many parameters or accumulators");
}

/* `room` is zeroed, and has one more element than `list`, which ends it. `find_pointee_sizes` may be NULL. */
static const field_info *read_fields(field_list list, cx_pointee_sizes_fn_ *find_pointee_sizes, field_info *room) {
  size_t pointee_sizes[MAX_PARAMS] = {0};
  if (find_pointee_sizes) find_pointee_sizes(pointee_sizes);
  for (size_t k = 0; k < list.count; ++k) {
    cx_field_ field;
    copy_common_members(&field, sizeof field, field_at(list, k), list.stride);
    room[k] = (field_info){.name = field.name,
                           .type_name = field.type_name,
                           .reducer = field.reducer,
                           .type = field.type,
                           .pointee = field.pointee,
                           .offset = field.offset,
                           .is_pointer = field.is_pointer,
                           .shape = field.shape_,
                           .pointee_size = field.pointee                  ? type_size(field.pointee)
                                           : pointee_sizes[k] == SIZE_MAX ? 0
                                                                          : pointee_sizes[k],
                           .merge = field.merge_};
  }
  return room;
}

/* ---- The compiler ---- */

static compiler_facts read_facts(uint32_t facts, uint32_t pack) {
  return (compiler_facts){.is_clang = facts & CX_FACT_CLANG_,
                          .has_short_enums = facts & CX_FACT_SHORT_ENUMS_,
                          .has_other_char_sign = facts & (CHAR_MIN < 0 ? CX_FACT_UNSIGNED_CHAR_ : CX_FACT_SIGNED_CHAR_),
                          .has_float_constants = facts & CX_FACT_FLOAT_CONSTANTS_,
                          .has_unsigned_fields = facts & CX_FACT_UNSIGNED_FIELDS_,
                          .has_microsoft_layout = facts & CX_FACT_MICROSOFT_LAYOUT_,
                          .has_wide_enumerators = facts & CX_FACT_WIDE_ENUMERATORS_,
                          .has_short_wchar = facts & CX_FACT_SHORT_WCHAR_,
                          .signed_wraps = facts & CX_FACT_SIGNED_WRAPS_,
                          .has_openmp = facts & CX_FACT_OPENMP_,
                          .pack = (uint8_t)pack};
}

/* ---- Source files ---- */

static void destroy_source(image_object *object) {
  stored_source *stored = CONTAINER_OF(object, stored_source, object);
  source_file_release(&stored->source);
  for (stored_function *f = stored->functions, *next; f; f = next) {
    next = f->next;
    heap_free(f);
  }
  heap_free(stored->variables);
  heap_free(stored);
}

static included_header read_header(const cx_header_ *descriptor) {
  cx_header_ header;
  copy_common_members(&header, sizeof header, descriptor, descriptor->size);
  return (included_header){.path = header.path,
                           .text = header.text,
                           .listed = {header.listed.names, header.listed.values},
                           .standard = {header.standard.names, header.standard.values}};
}

/* Leaves out the memo, which another thread may be writing. A block of version 0.1 has a zero for `size`. */
static cx_shared_ copy_block(const cx_shared_ *descriptor) {
  const size_t tail = offsetof(cx_shared_, size);
  cx_shared_ block = {0};
  memcpy(&block, descriptor, offsetof(cx_shared_, memo));
  if (descriptor->size > tail)
    copy_common_members((char *)&block + tail, sizeof block - tail, (const char *)descriptor + tail,
                        descriptor->size - tail);
  return block;
}

static source_block *read_block(const cx_shared_ *d, stored_block *stored) {
  stored->block = (source_block){.text = d->text, .file = d->file, .line = d->line, .pack = (uint8_t)d->pack_};
  if (d->header) {
    stored->header = read_header(d->header);
    stored->block.header = &stored->header;
  }
  return &stored->block;
}

static cx_variable_ variable_at(const cx_shared_ *d, size_t k) {
  cx_variable_ variable;
  copy_common_members(&variable, sizeof variable, (const char *)d->variables_ + k * d->variable_stride_,
                      d->variable_stride_);
  return variable;
}

static cx_status read_preprocessed(const cx_shared_ *d, stored_source *stored, cx_error *err) {
  size_t count = 0;
  while (d->variables_ && variable_at(d, count).name) ++count;
  stored->variables = heap_alloc_zero(count + 1, sizeof *stored->variables);
  if (!stored->variables) return error_no_memory(err);
  for (size_t k = 0; k < count; ++k) {
    const cx_variable_ variable = variable_at(d, k);
    stored->variables[k] = (host_variable){variable.name, (const void *)variable.address_, variable.size};
  }
  stored->source.blocks = NULL; /* what kernels need of them is in that text */
  stored->source.preprocessed = d->preprocessed_;
  stored->source.variables = stored->variables;
  return CX_OK;
}

static cx_status read_blocks(const cx_shared_ *first, stored_source *stored, cx_error *err) {
  source_block **end = &stored->source.blocks;
  stored_block *room = stored->blocks;
  for (const cx_shared_ *block = first; block; block = block->next) {
    const cx_shared_ d = copy_block(block);
    const cx_status status = check_features(d.features_, err);
    if (status != CX_OK) return status;
    if (d.preprocessed_) return read_preprocessed(&d, stored, err); /* always the last */
    *end = read_block(&d, room++);
    end = &(*end)->next;
  }
  return CX_OK;
}

static stored_source *make_source(const cx_shared_ *first, cx_error *err) {
  size_t count = 0;
  for (const cx_shared_ *block = first; block; block = block->next) ++count;
  stored_source *stored = heap_alloc_zero(1, sizeof *stored + count * sizeof *stored->blocks);
  if (!stored) {
    error_no_memory(err);
    return NULL;
  }
  stored->object.destroy = destroy_source;
  if (read_blocks(first, stored, err) == CX_OK) return stored;
  destroy_source(&stored->object);
  return NULL;
}

static stored_source *read_source(cx_shared_ *first, cx_error *err) {
  static stored_source empty;
  if (!first) return &empty;
  image_anchor *anchor = (image_anchor *)&first->memo;
  image_object *object = image_object_at(anchor);
  if (!object) {
    stored_source *made = make_source(first, err);
    if (!made) return NULL;
    object = image_object_publish(anchor, &made->object);
  }
  return CONTAINER_OF(object, stored_source, object);
}

/* ---- Kernels ---- */

static void destroy_kernel(image_object *object) {
  stored_kernel *stored = CONTAINER_OF(object, stored_kernel, object);
  kernel_memo_release(&stored->memo);
  heap_free(stored);
}

static void choose_code_for_this_cpu(kernel_info *kernel, const cx_kernel_ *d) {
  kernel->run = d->run;
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2")) return;
  kernel->run = d->run_wide;
#endif
  kernel->run_disjoint = d->run_disjoint_;
}

static cx_status make_kernel(const cx_kernel_ *descriptor, stored_kernel **made, cx_error *err) {
  cx_kernel_ d;
  copy_common_members(&d, sizeof d, descriptor, descriptor->size);
  if (d.kind < CX_KIND_FOR_ || d.kind > CX_KIND_THEN_ || d.rank < 0 || d.rank > 3)
    return error_needs_newer_library(err, "this kind of kernel");
  field_list params;
  field_list results;
  cx_status status = check_features(d.features_, err);
  if (status == CX_OK) status = find_fields(d.params, d.field_stride_, &params, err);
  if (status == CX_OK) status = find_fields(d.results, d.field_stride_, &results, err);
  if (status != CX_OK) return status;
  stored_source *file = read_source(*d.shared, err);
  if (!file) return err->code;
  stored_kernel *stored = heap_alloc_zero(1, sizeof *stored + (params.count + results.count + 2) * sizeof(field_info));
  if (!stored) return error_no_memory(err);
  stored->object.destroy = destroy_kernel;
  stored->kernel = (kernel_info){.kind = d.kind,
                                 .rank = d.rank,
                                 .params = read_fields(params, d.pointee_sizes_, stored->fields),
                                 .results = read_fields(results, NULL, stored->fields + params.count + 1),
                                 .args_size = d.args_size,
                                 .args_align = d.args_align,
                                 .results_size = d.results_size,
                                 .fold = d.fold,
                                 .subscript = d.subscript_,
                                 .name = d.name,
                                 .file = d.file,
                                 .line = d.line,
                                 .indices = d.indices,
                                 .body = d.body,
                                 .source = &file->source,
                                 .memo = &stored->memo,
                                 .compiler = read_facts(d.facts_, d.pack_)};
  for (size_t k = 0; k < params.count; ++k)
    stored->kernel.array_accumulators |= (uint64_t) !!stored->fields[k].merge << k;
  choose_code_for_this_cpu(&stored->kernel, &d);
  *made = stored;
  return CX_OK;
}

__attribute__((cold, noinline)) static image_object *read_new_kernel(const cx_kernel_ *descriptor, cx_error *err) {
  stored_kernel *made = NULL;
  make_kernel(descriptor, &made, err);
  if (made) return image_object_publish((image_anchor *)descriptor->memo, &made->object);
  const kernel_info place = {.name = descriptor->name, .file = descriptor->file, .line = descriptor->line};
  char name[KERNEL_NAME_BYTES];
  error_prefix(err, kernel_name(&place, name));
  return NULL;
}

const kernel_info *read_kernel(const cx_kernel_ *descriptor, cx_error *err) {
  image_object *object = image_object_at((image_anchor *)descriptor->memo);
  if (!object) object = read_new_kernel(descriptor, err);
  return object ? &CONTAINER_OF(object, stored_kernel, object)->kernel : NULL;
}

/* ---- Functions ---- */

static const function_info *find_builtin(const cx_function_ *d, cx_error *err) {
  static const function_info builtins[] = {
      {.role = CX_ROLE_ORDER_, .builtin = CX_ORDER_ASCENDING_, .name = "CX_ASCENDING"},
      {.role = CX_ROLE_ORDER_, .builtin = CX_ORDER_DESCENDING_, .name = "CX_DESCENDING"},
      {.role = CX_ROLE_REDUCER_, .builtin = CX_SUM, .name = "CX_SUM"},
      {.role = CX_ROLE_REDUCER_, .builtin = CX_PRODUCT, .name = "CX_PRODUCT"},
      {.role = CX_ROLE_REDUCER_, .builtin = CX_MIN, .name = "CX_MIN"},
      {.role = CX_ROLE_REDUCER_, .builtin = CX_MAX, .name = "CX_MAX"}};
  for (size_t k = 0; k < sizeof builtins / sizeof *builtins; ++k)
    if (builtins[k].role == d->role && builtins[k].builtin == d->builtin) return &builtins[k];
  error_needs_newer_library(err, "this built-in function");
  return NULL;
}

static const function_info *make_function(const cx_function_ *descriptor, const cx_function_ *d, stored_source *file,
                                          cx_error *err) {
  field_list params;
  if (d->role < CX_ROLE_PREDICATE_ || d->role > CX_ROLE_REDUCER_) {
    error_needs_newer_library(err, "this kind of function");
    return NULL;
  }
  if (find_fields(d->params, d->field_stride_, &params, err) != CX_OK) return NULL;
  stored_function *stored = heap_alloc_zero(1, sizeof *stored + (params.count + 1) * sizeof(field_info));
  if (!stored) {
    error_no_memory(err);
    return NULL;
  }
  stored->descriptor = descriptor;
  stored->function =
      (function_info){.role = d->role,
                      .name = d->name,
                      .source = &file->source,
                      .type = d->type,
                      .params = d->params ? read_fields(params, d->pointee_sizes_, stored->params) : NULL,
                      .args_size = d->args_size,
                      .args_align = d->args_align,
                      .test = d->test,
                      .fold = d->fold,
                      .scan = d->scan,
                      .compiler = read_facts(d->facts_, d->pack_)};
  /* Threads that race may each add a copy, which does no harm. */
  stored->next = atomic_load(&file->functions);
  while (!atomic_compare_exchange_weak(&file->functions, &stored->next, stored)) continue;
  return &stored->function;
}

static const function_info *find_function(const cx_function_ *descriptor, cx_error *err) {
  cx_function_ d;
  copy_common_members(&d, sizeof d, descriptor, descriptor->size);
  if (check_features(d.features_, err) != CX_OK) return NULL;
  if (!d.shared) return find_builtin(&d, err);
  stored_source *file = read_source(*d.shared, err);
  if (!file) return NULL;
  for (const stored_function *known = atomic_load(&file->functions); known; known = known->next)
    if (known->descriptor == descriptor) return &known->function;
  return make_function(descriptor, &d, file, err);
}

const function_info *read_function(const cx_function_ *descriptor, cx_error *err) {
  const function_info *function = find_function(descriptor, err);
  if (!function) error_prefix(err, descriptor->name);
  return function;
}
