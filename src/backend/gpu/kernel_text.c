#include "backend/gpu/kernel_text.h"

#include "backend/gpu/lanes.h"
#include "base/error.h"

cx_status blame_kernel(const kernel_info *kernel, cx_status status, cx_error *err) {
  if (status != CX_ERR_COMPILE) return status;
  char name[KERNEL_NAME_BYTES];
  error_prefix(err, "does not compile for the GPU");
  error_prefix(err, kernel_name(kernel, name));
  return status;
}

static cx_status check_code(const kernel_info *kernel, cx_error *err) {
  const kernel_code *code = NULL;
  const cx_status status = code_of_kernel(kernel, &code, err);
  if (status != CX_OK) return status;
  if (code->refusal_on_gpu) return error_set(err, CX_ERR_COMPILE, "%s", code->refusal_on_gpu);
  return CX_OK;
}

cx_status kernel_text_check(const kernel_info *kernel, cx_error *err) {
  return blame_kernel(kernel, check_code(kernel, err), err);
}

static const kernel_code *checked_code(const kernel_info *kernel) {
  const kernel_code *code = NULL;
  code_of_kernel(kernel, &code, NULL);
  return code;
}

static cx_status check_launch(const kernel_node *launch, cx_error *err) {
  const cx_status status = kernel_text_check(launch->kernel, err);
  if (status != CX_OK) return status;
  if (!settle_team_code(launch, &(const team_code *){NULL})) return error_no_memory(err);
  /* The planner gives it these, unless memory ran out when it asked for the code. */
  const kernel_code *code = checked_code(launch->kernel);
  return code->can_fail != launch->can_fail || (code->variable_count && !launch->globals) ? error_no_memory(err)
                                                                                          : CX_OK;
}

static cx_status check_for_device(kernel_node *launch, int most_plain_lanes, cx_error *err) {
  launch->most_plain_lanes = (int16_t)most_plain_lanes;
  const cx_status status = check_launch(launch, err);
  const char *refusal = status == CX_OK && most_plain_lanes ? checked_code(launch->kernel)->refusal_in_opencl : NULL;
  return refusal ? blame_kernel(launch->kernel, error_set(err, CX_ERR_COMPILE, "%s", refusal), err) : status;
}

static cx_status check_both(node *first, node *second, int most_lanes, cx_error *err) {
  const cx_status status = kernel_text_check_plain(first, most_lanes, err);
  return status == CX_OK ? kernel_text_check_plain(second, most_lanes, err) : status;
}

cx_status kernel_text_check_plain(node *list, int most_lanes, cx_error *err) {
  cx_status status = CX_OK;
  for (node *n = list; n && status == CX_OK; n = n->next) {
    if (n->kind == NODE_KERNEL) status = check_for_device(&n->kernel, most_lanes, err);
    if (n->kind == NODE_LOOP) status = check_both(n->loop.head, n->loop.tail, most_lanes, err);
    if (n->kind == NODE_BRANCH) status = check_both(n->branch.yes, n->branch.no, most_lanes, err);
    for (size_t b = 0; n->kind == NODE_FORK && b < n->fork.count && status == CX_OK; ++b)
      status = kernel_text_check_plain(n->fork.branches[b], most_lanes, err);
  }
  return status;
}

cx_status kernel_text_check_all(node *list, cx_error *err) { return kernel_text_check_plain(list, 0, err); }

void kernel_text_write(const kernel_info *kernel, const char *prefix, text_buffer *out) {
  write_kernel_code(checked_code(kernel), prefix, out);
}

digest kernel_digest(const kernel_info *kernel) {
  _Atomic uint64_t *low = kernel->memo->digest, *high = low + 1;
  digest d = {atomic_load_explicit(low, memory_order_relaxed), atomic_load_explicit(high, memory_order_relaxed)};
  if (d.low && d.high) return d;
  d = digest_add_text(digest_add_text(EMPTY_DIGEST, kernel->name), checked_code(kernel)->text);
  d = (digest){d.low | 1, d.high | 1}; /* zero means unknown */
  atomic_store_explicit(low, d.low, memory_order_relaxed);
  atomic_store_explicit(high, d.high, memory_order_relaxed);
  return d;
}
