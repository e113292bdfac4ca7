#include "algorithm/cuda/versions.h"
#include "algorithm/gpu_text.h"
#include "algorithm/signature.h"
#include "backend/scheduler.h"
#include "base/heap.h"
#include "sender/call.h"

/* A GPU wants many short iterations. On a CPU a tile stays in the second cache, and repays its calls. */
enum { DEVICE_TILE = 32, CPU_TILE = 8192 };

/* A call's copy of a kernel. For a device it has its own text, and so its own memo. */
typedef struct own_kernel {
  struct own_kernel *next;
  kernel_info kernel;
  source_file source;
  kernel_memo memo;
} own_kernel;

/* What the steps of one call point to. */
typedef struct call_memory {
  element_types types;
  own_kernel *kernels;
  arena memory;
} call_memory;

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

/* The text of the function's file, then that of the call's types, then that of the kernel's file. */
static bool bind_text(composer *c, own_kernel *own) {
  const element_types *types = c->how.types;
  if (!c->gpu_text) c->gpu_text = checked(c, (char *)gpu_text_for(types, c->memory));
  source_block **end = c->gpu_text ? &own->source.blocks : NULL;
  for (const source_block *block = types->function.source ? types->function.source->blocks : NULL; block && end;
       block = block->next)
    end = append_block(c, end, *block);
  const source_block of_types = {
      .next = own->kernel.source->blocks, .text = c->gpu_text, .file = c->a->name, .line = 1};
  if (!end || !append_block(c, end, of_types)) return false;
  own->kernel.source = &own->source;
  own->kernel.unit = own;
  own->kernel.memo = &own->memo;
  return true;
}

kernel_info *compose_own_kernel(composer *c, cx_sender *step) {
  own_kernel *own = step->kind == SENDER_KERNEL ? checked(c, arena_alloc_zero(c->memory, sizeof *own)) : NULL;
  if (!own) return NULL;
  call_memory *held = CONTAINER_OF(c->memory, call_memory, memory);
  own->next = held->kernels;
  held->kernels = own;
  own->kernel = *step->kernel;
  if (c->for_device && !bind_text(c, own)) return NULL;
  step->kernel = &own->kernel;
  return &own->kernel;
}

cx_sender *compose_step(composer *c, cx_sender *step) {
  if (c->for_device) compose_own_kernel(c, step);
  return step;
}

CX_THEN_KERNEL(send_result, ((int64_t *, result), (const int64_t *, from)), { *result = *from; })

cx_sender *compose_result(const int64_t *result) {
  return CX_THEN(send_result, .result = CX_OUT(int64_t), .from = result);
}

int64_t compose_tile(const composer *c) { return c->for_device ? DEVICE_TILE : CPU_TILE; }

cx_sender *compose_inner(const composer *c, cx_algorithm inner) {
  inner.function_ = c->a->function_;
  return algorithm_sender(inner);
}

/* The scheduler's own version, or NULL. */
static cx_sender *own_version(composer *c) {
  if (c->a->n == 0 || c->call->only_inspected) return NULL;
  if (c->for_device) return c->call->scheduler->backend == &cuda_backend ? cuda_version(c) : NULL;
  const signature *sig = signature_of(c->a->kind);
  return sig->generic == compose_scan ? cpu_scan(c) : sig->generic == compose_sort ? cpu_sort(c) : NULL;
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
  arena_free(&held->memory);
  heap_free(held);
}

cx_sender *compose(const cx_algorithm *a, cx_call *call) {
  call_memory *held = heap_alloc(sizeof *held);
  if (!held) return sender_no_memory(NULL);
  *held = (call_memory){.types = types_of(a)};
  composer c = {.a = a,
                .call = call,
                .for_device = call->only_inspected || scheduler_is_device(call->scheduler),
                .how = how_for(a, &held->types),
                .memory = &held->memory};
  cx_sender *own = own_version(&c);
  return cx_owning(own ? own : signature_of(a->kind)->generic(&c), held, free_call_memory);
}
