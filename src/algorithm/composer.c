#include "algorithm/composer.h"

#include "algorithm/signature.h"
#include "algorithm/sizing.h"
#include "algorithm/typed_kernel.h"
#include "backend/scheduler.h"
#include "base/heap.h"
#include "sender/call.h"

/* A GPU wants many short iterations. On a CPU a tile stays in the second cache, and repays its calls. */
enum { DEVICE_TILE = 32, CPU_TILE = 8192 };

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

cx_sender *compose_typed_step(composer *c, cx_sender *step) {
  if (step->kind != SENDER_KERNEL) return step;
  const kernel_typing typing = {step->kernel, c->a->name, *c->how.types, c->needs_text};
  const kernel_info *kernel = checked(c, (void *)typed_kernel(&typing));
  if (kernel) step->kernel = kernel;
  return step;
}

cx_sender *compose_step(composer *c, cx_sender *step) {
  return c->needs_text || c->call->scheduler->spec.jit ? compose_typed_step(c, step) : step;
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

/* On a CPU, compiling inlines a user's predicate or comparator. Without one, the library's own loops are faster, and
 * keep the order in which sums are added. */
static bool repays_compiling(const element_types *types) { return types->function.params != NULL; }

cx_sender *compose(const cx_algorithm *a, cx_call *call, version_fn *version, algorithm_fn *inner) {
  element_types *types = heap_alloc(sizeof *types);
  if (!types) return sender_no_memory(NULL);
  *types = types_of(a);
  const bool for_device = call->only_inspected || scheduler_is_device(call->scheduler);
  composer c = {.a = a,
                .call = call,
                .for_device = for_device,
                .has_teams = call->only_inspected || (for_device && call->scheduler->backend->device->has_quick_teams),
                .needs_text = for_device || (call->scheduler->spec.jit && repays_compiling(types)),
                .how = how_for(a, types),
                .inner = inner};
  if (!a->n_at) return cx_owning(version(&c), types, heap_free);
  cx_sender *sizing = compose_sizing(&c);
  return cx_owning(cx_pipe(sizing, version(&c)), types, heap_free);
}
