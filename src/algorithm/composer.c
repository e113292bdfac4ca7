#include "algorithm/composer.h"

#include "algorithm/element_text.h"
#include "algorithm/signature.h"
#include "backend/scheduler.h"
#include "base/heap.h"
#include "sender/call.h"

/* A GPU wants many short iterations. On a CPU a tile stays in the second cache, and repays its calls. */
enum { DEVICE_TILE = 32, CPU_TILE = 8192 };

/* A call's copy of a kernel. If it needs text it has its own, and so its own memo. */
typedef struct own_kernel {
  struct own_kernel *next;
  kernel_info kernel;
  source_file source;
  kernel_memo memo;
} own_kernel;

/* What the steps of one call point to. */
typedef struct call_memory {
  element_types types;
  text_buffer element_text; /* empty until a kernel needs it */
  own_kernel *kernels;
  arena memory;
} call_memory;

static call_memory *memory_of(const composer *c) { return CONTAINER_OF(c->memory, call_memory, memory); }

static void *checked(composer *c, void *p) {
  if (!p) call_refuse(c->call, CX_ERR_NO_MEMORY, "out of memory");
  return p;
}

void *compose_scratch(composer *c, int64_t count, size_t size) {
  size_t bytes = 0;
  if (count == 0 || size == 0 || c->call->doomed) return NULL;
  return __builtin_mul_overflow(count, size, &bytes) ? checked(c, NULL) : cx_call_temp(c->call, bytes);
}

void *compose_room_for(composer *c, cx_array array) {
  /* A hook aligns only as malloc does. */
  if (array.align_ <= _Alignof(max_align_t)) return compose_scratch(c, c->a->n, array.element_size);
  char *room = compose_scratch(c, c->a->n + 1, array.element_size);
  return room ? room + -(uintptr_t)room % array.align_ : NULL;
}

/* Returns the place of the next block, or NULL. */
static source_block **append_block(composer *c, source_block **end, source_block block) {
  *end = checked(c, arena_alloc(c->memory, sizeof block));
  if (!*end) return NULL;
  **end = block;
  return &(*end)->next;
}

/* The user's text means what the user's compiler made of it. The library's own is the same under all of its flags, but
 * the kernel itself was not under the user's `#pragma pack`. */
static void adopt_users_file(own_kernel *own, const function_info *user) {
  own->source.preprocessed = user->source->preprocessed;
  own->source.variables = user->source->variables;
  const uint8_t pack = own->kernel.compiler.pack;
  own->kernel.compiler = user->compiler;
  own->kernel.compiler.pack = pack;
}

/* The text of the function's file, then that of the call's types, then that of the kernel's file. */
static bool bind_text(composer *c, own_kernel *own) {
  const function_info *function = &c->how.types->function;
  text_buffer *text = &memory_of(c)->element_text;
  if (text->size == 0) write_element_text(text, c->how.types);
  source_block **end = checked(c, text->failed ? NULL : &own->source.blocks);
  for (const source_block *block = function->source ? function->source->blocks : NULL; block && end;
       block = block->next)
    end = append_block(c, end, *block);
  const source_block of_types = {.next = own->kernel.source->blocks, .text = text->data, .file = c->a->name, .line = 1};
  if (!end || !append_block(c, end, of_types)) return false;
  if (function->source) adopt_users_file(own, function);
  own->kernel.source = &own->source;
  own->kernel.memo = &own->memo;
  return true;
}

kernel_info *compose_own_kernel(composer *c, cx_sender *step) {
  own_kernel *own = step->kind == SENDER_KERNEL ? checked(c, arena_alloc_zero(c->memory, sizeof *own)) : NULL;
  if (!own) return NULL;
  call_memory *held = memory_of(c);
  own->next = held->kernels;
  held->kernels = own;
  own->kernel = *step->kernel;
  if (c->needs_text && !bind_text(c, own)) return NULL;
  step->kernel = &own->kernel;
  return &own->kernel;
}

cx_sender *compose_step(composer *c, cx_sender *step) {
  if (c->needs_text) compose_own_kernel(c, step);
  return step;
}

CX_THEN_KERNEL(send_result, ((int64_t *, result), (const int64_t *, from)), { *result = *from; })

cx_sender *compose_result(const int64_t *result) {
  return CX_THEN(send_result, .result = CX_OUT(int64_t), .from = result);
}

int64_t compose_tile(const composer *c) { return c->for_device ? DEVICE_TILE : CPU_TILE; }

cx_sender *compose_inner(const composer *c, cx_algorithm inner) {
  inner.function_ = c->a->function_;
  return c->inner(inner);
}

cx_sender *compose_running_totals(const composer *c, int64_t *counts, int64_t n) {
  static const function_info sum = {.role = CX_ROLE_REDUCER_, .builtin = CX_SUM, .name = "CX_SUM"};
  const cx_array array = CX_WRITES_(counts);
  return c->inner(
      (cx_algorithm){.kind = CX_ALGORITHM_INCLUSIVE_SCAN, .out = array, .in = array, .n = n, .function_ = &sum});
}

static cx_how_ how_for(const cx_algorithm *a, const element_types *types) {
  cx_how_ how = {.types = types};
  cx_sum_ identity = {{0}};
  if (types->function.params) {
    memcpy(how.args, a->args_, types->function.args_size);
  } else if (types->function.role == CX_ROLE_REDUCER_) {
    cx_start_(&how, &identity);
    memcpy(how.args, &identity, sizeof how.args);
  } else if (a->constants && constants_size(a) <= sizeof how.args) {
    memcpy(how.args, a->constants, constants_size(a));
  }
  return how;
}

static void free_call_memory(void *p) {
  call_memory *held = p;
  for (own_kernel *own = held->kernels; own; own = own->next) {
    kernel_memo_release(&own->memo);
    source_file_release(&own->source);
  }
  text_free(&held->element_text);
  arena_free(&held->memory);
  heap_free(held);
}

cx_sender *compose(const cx_algorithm *a, cx_call *call, version_fn *version, algorithm_fn *inner) {
  call_memory *held = heap_alloc(sizeof *held);
  if (!held) return sender_no_memory(NULL);
  *held = (call_memory){.types = types_of(a)};
  const bool for_device = call->only_inspected || scheduler_is_device(call->scheduler);
  composer c = {.a = a,
                .call = call,
                .for_device = for_device,
                .needs_text = for_device,
                .how = how_for(a, &held->types),
                .memory = &held->memory,
                .inner = inner};
  return cx_owning(version(&c), held, free_call_memory);
}
