#include "algorithm/typed_kernel.h"

#include "algorithm/element_text.h"
#include "base/arena.h"
#include "base/heap.h"
#include "base/system.h"

typedef struct stored_kernel {
  struct stored_kernel *next;
  kernel_typing typing;
  kernel_info kernel;
  field_info total[2];

  /* These are used only if it needs text. `source` stays empty if it shares another's. */
  kernel_memo memo;
  source_file source;
  text_buffer element_text;
  arena blocks;
} stored_kernel;

/* What is attached to a source file. */
typedef struct kernel_list {
  attachment attachment;
  _Atomic(stored_kernel *) first; /* only ever added to; threads that race may each add a copy, which does no harm */
} kernel_list;

/* ---- The list ---- */

static void destroy_kernel(stored_kernel *stored) {
  kernel_memo_release(&stored->memo);
  source_file_release(&stored->source);
  text_free(&stored->element_text);
  arena_free(&stored->blocks);
  heap_free(stored);
}

static void destroy_list(attachment *self) {
  kernel_list *list = CONTAINER_OF(self, kernel_list, attachment);
  for (stored_kernel *stored = list->first, *next; stored; stored = next) {
    next = stored->next;
    destroy_kernel(stored);
  }
  heap_free(list);
}

/* The user's file keeps the kernels that use its text, so that they go when a plugin is unloaded. */
static kernel_list *list_for(const kernel_typing *typing) {
  source_file *keeper = typing->types.function.source ? typing->types.function.source : typing->generic->source;
  attachment *held = attachment_get(&keeper->typed_kernels);
  if (!held) {
    kernel_list *made = heap_alloc_zero(1, sizeof *made);
    if (!made) return NULL;
    made->attachment.destroy = destroy_list;
    held = attachment_publish(&keeper->typed_kernels, &made->attachment);
  }
  return CONTAINER_OF(held, kernel_list, attachment);
}

static bool arrays_alike(cx_array a, cx_array b) {
  return a.type_ == b.type_ && a.element_size == b.element_size && a.align_ == b.align_;
}

/* Within one list, a function's name tells it from all others. */
static bool types_alike(const element_types *a, const element_types *b) {
  return arrays_alike(a->key, b->key) && arrays_alike(a->value, b->value) && arrays_alike(a->sum, b->sum) &&
         a->key_number == b->key_number && a->value_number == b->value_number && a->sum_number == b->sum_number &&
         a->function.name == b->function.name;
}

/* Whether the two see the same text. */
static bool sources_alike(const kernel_typing *a, const kernel_typing *b) {
  return a->generic->source == b->generic->source && a->algorithm == b->algorithm && a->needs_text == b->needs_text &&
         types_alike(&a->types, &b->types);
}

/* ---- Making one ---- */

/* Returns the place of the next block, or NULL. */
static source_block **append_block(arena *memory, source_block **end, source_block block) {
  *end = arena_alloc(memory, sizeof block);
  if (!*end) return NULL;
  **end = block;
  return &(*end)->next;
}

/* The text of the function's file, then that of the call's types, then that of the kernel's file. */
static bool make_source(stored_kernel *stored) {
  const kernel_typing *typing = &stored->typing;
  const source_file *users = typing->types.function.source;
  source_block **end = &stored->source.blocks;
  if (users) {
    stored->source.preprocessed = users->preprocessed;
    stored->source.variables = users->variables;
    for (const source_block *block = users->blocks; block && end; block = block->next)
      end = append_block(&stored->blocks, end, *block);
  }
  write_element_text(&stored->element_text, &typing->types);
  const source_block of_types = {
      .next = typing->generic->source->blocks, .text = stored->element_text.data, .file = typing->algorithm, .line = 1};
  return end && !stored->element_text.failed && append_block(&stored->blocks, end, of_types);
}

/* `sibling` is another kernel that sees the same text, or NULL. */
static bool bind_text(stored_kernel *stored, const stored_kernel *sibling) {
  kernel_info *kernel = &stored->kernel;
  kernel->memo = &stored->memo;
  kernel->source = sibling ? sibling->kernel.source : &stored->source;
  /* The user's text means what the user's compiler made of it. The library's own is the same under all of its flags,
   * but the kernel itself was not under the user's `#pragma pack`. */
  if (stored->typing.types.function.source) {
    kernel->compiler = stored->typing.types.function.compiler;
    kernel->compiler.pack = stored->typing.generic->compiler.pack;
  }
  return sibling || make_source(stored);
}

static void add_total(stored_kernel *stored) {
  const element_types *types = &stored->typing.types;
  stored->total[0] =
      (field_info){.name = "total", .type_name = "cx_sum_", .reducer = types->function.name, .type = types->sum.type_};
  stored->kernel.results = stored->total;
  stored->kernel.results_size = types->sum.element_size;
  stored->kernel.fold = types->function.fold;
}

static stored_kernel *make_kernel(const kernel_typing *typing, const stored_kernel *sibling) {
  stored_kernel *stored = heap_alloc_zero(1, sizeof *stored);
  if (!stored) return NULL;
  stored->typing = *typing;
  stored->kernel = *typing->generic;
  stored->kernel.is_host_only = !typing->needs_text;
  if (stored->kernel.kind == CX_KIND_REDUCE_ && field_count(stored->kernel.results) == 0) add_total(stored);
  if (!typing->needs_text || bind_text(stored, sibling)) return stored;
  destroy_kernel(stored);
  return NULL;
}

const kernel_info *typed_kernel(const kernel_typing *typing) {
  kernel_list *list = list_for(typing);
  if (!list) return NULL;
  const stored_kernel *sibling = NULL;
  for (const stored_kernel *known = atomic_load(&list->first); known; known = known->next) {
    if (!sources_alike(&known->typing, typing)) continue;
    if (known->typing.generic == typing->generic) return &known->kernel;
    sibling = known;
  }
  stored_kernel *made = make_kernel(typing, sibling);
  if (!made) return NULL;
  made->next = atomic_load(&list->first);
  while (!atomic_compare_exchange_weak(&list->first, &made->next, made)) continue;
  return &made->kernel;
}
