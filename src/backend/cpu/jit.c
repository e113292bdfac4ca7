#include "backend/cpu/jit.h"

#include "base/error.h"
#include "jit/c_compiler.h"
#include "lang/lang.h"

cx_status jit_open(cx_scheduler *s, cx_error *err) {
  if (s->spec.fma && !s->spec.jit && !s->backend->device)
    return error_set(err, CX_ERR_INVALID,
                     "%s: fma=on needs jit=on, since the kernels are otherwise compiled with your program", s->name);
  cx_error cause;
  if (!s->spec.jit || c_compiler_find(&cause)) return CX_OK;
  error_prefix(&cause, s->name);
  return error_copy(err, &cause);
}

static bool is_compiled(const kernel_node *launch) { return !launch->is_mark && !launch->kernel->is_host_only; }

static native_variant variant_for(const spec *wanted) {
  return (wanted->fma ? NATIVE_FMA : 0U) | (wanted->check ? NATIVE_CHECKED : 0U);
}

static cx_status request_kernel(cx_scheduler *s, const kernel_node *launch, native_batch *batch, cx_error *err) {
  const cx_status status = native_batch_add(batch, launch->kernel, variant_for(&s->spec), &s->counters, err);
  const kernel_code *code = NULL;
  if (status != CX_OK || code_of_kernel(launch->kernel, &code, err) != CX_OK) return status;
  /* The planner gives it these, unless memory ran out when it asked for the code. */
  const bool lacks_slot =
      (code->can_fail && s->backend->device && !launch->can_fail) || (code->variable_count && !launch->globals);
  return lacks_slot ? error_no_memory(err) : CX_OK;
}

static cx_status request_list(cx_scheduler *s, const node *n, native_batch *batch, cx_error *err);

static cx_status request_lists(cx_scheduler *s, node *const *lists, size_t count, native_batch *batch, cx_error *err) {
  cx_status status = CX_OK;
  for (size_t k = 0; k < count && status == CX_OK; ++k) status = request_list(s, lists[k], batch, err);
  return status;
}

static cx_status request_node(cx_scheduler *s, const node *n, native_batch *batch, cx_error *err) {
  switch (n->kind) {
  case NODE_KERNEL: return is_compiled(&n->kernel) ? request_kernel(s, &n->kernel, batch, err) : CX_OK;
  case NODE_FORK: return request_lists(s, n->fork.branches, n->fork.count, batch, err);
  case NODE_LOOP: return request_lists(s, (node *const[]){n->loop.head, n->loop.tail}, 2, batch, err);
  case NODE_BRANCH: return request_lists(s, (node *const[]){n->branch.yes, n->branch.no}, 2, batch, err);
  default: return CX_OK;
  }
}

static cx_status request_list(cx_scheduler *s, const node *n, native_batch *batch, cx_error *err) {
  cx_status status = CX_OK;
  for (; n && status == CX_OK; n = n->next) status = request_node(s, n, batch, err);
  return status;
}

cx_status jit_request_segment(const segment *seg, native_batch *batch, cx_error *err) {
  return request_list(seg->scheduler, seg->first, batch, err);
}

const native_code *jit_code_of(const segment *seg, const kernel_node *launch) {
  const spec *wanted = &seg->scheduler->spec;
  return wanted->jit && is_compiled(launch) ? native_code_of(launch->kernel, variant_for(wanted)) : NULL;
}

void jit_explain(const segment *seg, FILE *out) {
  if (seg->scheduler->spec.check) (void)fputs(", with every access checked", out);
  else if (seg->scheduler->spec.jit) (void)fputs(", with kernels compiled for this CPU", out);
}
