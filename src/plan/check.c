/* What connecting checks about kernels and values. */
#include "backend/memory.h"
#include "base/array_shape.h"
#include "base/error.h"
#include "lang/lang.h"
#include "plan/builder.h"
#include "plan/member_pointers.h"
#include "sender/placeholder.h"

void check_incoming(builder *b, const cx_sender *s, size_t k, cx_type_ wanted) {
  const shape *values = b->values;
  if (b->status != CX_OK || !values || (k < values->count && values->types[k] == wanted)) return;
  builder_blame(b, s, type_mismatch(b->err, k, values->count, wanted, k < values->count ? values->types[k] : 0));
}

const shape *take_condition(builder *b, const cx_sender *s) {
  const shape *values = b->values;
  if (b->status != CX_OK || !values) return NULL;
  const cx_type_ last = values->count > 0 ? values->types[values->count - 1] : 0;
  if (last != BOOL_TYPE) {
    builder_blame(b, s, condition_mismatch(b->err, values->count, last));
    return NULL;
  }
  shape *rest = builder_alloc(b, sizeof *rest);
  if (rest) *rest = (shape){values->count - 1, values->types};
  return rest;
}

static void check_memory(builder *b, const cx_sender *s, const char *name, const char *pointer) {
  const cx_status status = memory_check_argument(b->scheduler, name, pointer, &b->kernel_reads_host, b->err);
  if (status == CX_OK) return;
  /* The pointer may be to a host function, for which the front end knows the remedy. */
  const kernel_code *code = NULL;
  const cx_status refusal =
      scheduler_runs_emitted_code(b->scheduler) ? code_of_kernel(s->kernel, &code, b->err) : CX_OK;
  builder_blame(b, s, refusal != CX_OK ? refusal : status);
}

static placeholder check_pointer(builder *b, const cx_sender *s, const char *name, const void *pointer) {
  const placeholder p = placeholder_read(pointer);
  if (b->status != CX_OK || b->context->only_inspected) return p;
  if (p.kind == PLACEHOLDER_IN) check_incoming(b, s, p.k, p.type);
  else if (p.kind == PLACEHOLDER_NONE && pointer) check_memory(b, s, name, pointer);
  return p;
}

static void check_array_shape(builder *b, const cx_sender *s, const field_info *param, placeholder p) {
  if (b->status != CX_OK || b->context->only_inspected) return;
  const bool is_value = p.kind != PLACEHOLDER_NONE;
  const size_t room = is_value ? type_size(p.type) : memory_room_at(field_pointer(param, sender_data(s)));
  cx_status status =
      array_shape_check(s->kernel, param, sender_data(s), room, is_value ? "its value" : "its allocation", b->err);
  if (status == CX_OK && param->merge && !field_pointer(param, sender_data(s)) &&
      array_shape_length(s->kernel, param, sender_data(s)) > 0)
    status = error_set(b->err, CX_ERR_INVALID, "argument %s is NULL, but totals are stored there", param->name);
  if (status != CX_OK) builder_blame(b, s, status);
}

/* A stand-in for a GPU refuses these too, though it runs the loops one round after another. */
static void check_each_loops(builder *b, const cx_sender *s) {
  if (b->status != CX_OK || b->context->only_inspected || !scheduler_is_device(b->scheduler)) return;
  const char *misuse = s->kernel->is_host_only ? NULL : effects_of_kernel(s->kernel)->misused_each;
  if (misuse) builder_blame(b, s, error_set(b->err, CX_ERR_COMPILE, "%s", misuse));
}

/* Such a stand-in also runs kernels that a GPU would refuse, and nothing says which variables those use. */
static void note_unknown_variables(builder *b, const kernel_info *kernel) {
  if (b->status != CX_OK || b->context->only_inspected || !scheduler_is_device(b->scheduler) ||
      scheduler_runs_emitted_code(b->scheduler) || kernel->is_host_only)
    return;
  const kernel_code *code = NULL;
  b->kernel_reads_host |= effects_of_kernel(kernel)->reads_variables && code_of_kernel(kernel, &code, NULL) != CX_OK;
}

static void check_pointers_in_structs(builder *b, const cx_sender *s) {
  if (b->status != CX_OK || b->context->only_inspected || !scheduler_is_device(b->scheduler)) return;
  const char *name = NULL;
  const char *address = find_unreachable_member(b->scheduler, s->kernel, sender_data(s), &name);
  if (address) check_memory(b, s, name, address);
}

const shape *check_kernel(builder *b, const cx_sender *s) {
  const kernel_info *kernel = s->kernel;
  const cx_range *range = sender_data(s);
  cx_type_ sent[MAX_PARAMS];
  size_t count = 0;
  check_pointer(b, s, "n of cx_range_at", range->limit_);
  for (const field_info *param = kernel->params; param->name; ++param) {
    if (!param->is_pointer) continue;
    const placeholder p = check_pointer(b, s, param->name, field_pointer(param, sender_data(s)));
    if (param->shape) check_array_shape(b, s, param, p);
    if (p.kind == PLACEHOLDER_OUT) sent[count++] = p.type;
  }
  check_each_loops(b, s);
  note_unknown_variables(b, kernel);
  check_pointers_in_structs(b, s);
  for (const field_info *result = kernel->results; result->name; ++result) sent[count++] = result->type;
  if (count == 0) return &no_values;
  cx_type_ *types = NULL;
  const shape *result = builder_shape(b, count, &types);
  if (result) memcpy(types, sent, count * sizeof *types);
  return result;
}
