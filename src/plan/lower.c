#include "plan/lower_parts.h"

#include "backend/memory.h"
#include "sender/copy.h"
#include "sender/placeholder.h"
#include "sender/swap.h"

enum { MOST_SLOT_ALIGNMENT = 64 };

void *lowering_alloc(lowering *l, size_t bytes) {
  void *p = arena_alloc_zero(l->memory, bytes);
  l->out_of_memory |= !p;
  return p;
}

/* Returns element `index` of `v`, which grows with zeros as needed. */
static void *vector_at(lowering *l, vector *v, size_t index, size_t size) {
  if (index >= v->capacity) {
    const size_t capacity = index < 8 ? 8 : 2 * index;
    void *items = lowering_alloc(l, capacity * size);
    if (!items) return NULL;
    if (v->items) memcpy(items, v->items, v->capacity * size);
    *v = (vector){items, capacity};
  }
  return (char *)v->items + index * size;
}

#define APPEND(l, name, type, ...)                                             \
  do {                                                                         \
    type *const added = vector_at(l, &(l)->name, (l)->now.name, sizeof(type)); \
    if (added) *added = (type){__VA_ARGS__};                                   \
    (l)->now.name += added != NULL;                                            \
  } while (0)

size_t new_slot(lowering *l, cx_type_ type) {
  const size_t size = type_size(type) > 0 ? type_size(type) : 1;
  const size_t alignment = size & -size;
  const size_t offset = round_up(l->now.slot_bytes, alignment < MOST_SLOT_ALIGNMENT ? alignment : MOST_SLOT_ALIGNMENT);
  l->now.slot_bytes = offset + size;
  return offset;
}

void use_slot(lowering *l, void *pointer, size_t offset) { APPEND(l, uses, slot_use, pointer, offset); }

node *add_node(lowering *l, node_kind kind) {
  node *n = lowering_alloc(l, sizeof *n);
  if (!n) return NULL;
  n->kind = kind;
  *l->now.end = n;
  l->now.end = &n->next;
  return n;
}

static void note_work(lowering *l, const cx_sender *s) {
  if (!l->now.first_work) l->now.first_work = s;
  l->now.last_work = s;
  l->now.needs_guards |= l->now.failing_kernels > 0;
}

static size_t add_import(lowering *l, import_kind kind, size_t k, cx_type_ type, const cx_sender *s) {
  const size_t offset = new_slot(l, type);
  APPEND(l, imports, import, .kind = kind, .k = k, .type = type, .offset = offset, .sender = s);
  return offset;
}

item item_at(const lowering *l, const item_list *values, size_t k) {
  return values->items ? values->items[k] : (item){l->incoming ? l->incoming->types[k] : 0, true, k};
}

/* The slot of a value, which is imported if need be. */
size_t slot_of(lowering *l, item value_item, const cx_sender *s) {
  if (!value_item.is_incoming) return value_item.at;
  size_t *known = vector_at(l, l->import_of_value, value_item.at, sizeof *known);
  if (!known) return 0;
  const import *earlier = *known < l->now.imports ? (const import *)l->imports.items + *known : NULL;
  if (earlier && earlier->kind == IMPORT_VALUE && earlier->k == value_item.at && earlier->type == value_item.type)
    return earlier->offset;
  *known = l->now.imports;
  return add_import(l, IMPORT_VALUE, value_item.at, value_item.type, s);
}

/* False if value `k` is missing or has another type. The step then stays with the host, to fail if it is reached. */
static bool bind_value(lowering *l, void *pointer, size_t k, cx_type_ type, const cx_sender *s) {
  if (k >= l->now.values.count) return false;
  item found = item_at(l, &l->now.values, k);
  if (found.type != 0 && found.type != type) return false;
  found.type = type;
  use_slot(l, pointer, slot_of(l, found, s));
  return true;
}

item *send_items(lowering *l, size_t count) {
  item *items = lowering_alloc(l, count * sizeof *items);
  if (items) l->now.values = (item_list){items, count, true};
  return items;
}

static bool send_slot(lowering *l, cx_type_ type, size_t offset) {
  item *sent = send_items(l, 1);
  if (sent) *sent = (item){type, false, offset};
  return sent != NULL;
}

/* Binds the last value, and leaves the others. */
bool bind_condition(lowering *l, const bool **condition, const cx_sender *s) {
  item_list *values = &l->now.values;
  if (values->count == SIZE_MAX || !bind_value(l, (void *)condition, values->count - 1, BOOL_TYPE, s)) return false;
  --values->count;
  values->sent = true;
  return true;
}

/* NULL if the planner has no use for it, or if there is none, which the back end then reports. A stand-in for a GPU
 * runs the host's code, but must plan for its variables as a GPU does. */
static const kernel_code *emitted_code(const cx_scheduler *scheduler, const kernel_info *kernel) {
  const kernel_code *code = NULL;
  if (kernel->is_host_only) return NULL;
  if (scheduler_runs_emitted_code(scheduler) ||
      (scheduler_is_device(scheduler) && effects_of_kernel(kernel)->reads_variables))
    code_of_kernel(kernel, &code, NULL);
  return code;
}

/* False if an earlier step of the segment stores into one of them, which the copy at submit would miss. */
static bool bind_variables(lowering *l, kernel_node *launch, const kernel_code *code, const cx_sender *s) {
  const staged_range *staged = l->staged.items;
  for (size_t k = 0; k < l->now.staged; ++k)
    if (staged[k].copy_out && variables_overlap(code, staged[k].host, staged[k].bytes)) return false;
  const size_t bytes = round_up(code->globals_size, code->globals_align);
  const size_t offset = new_slot(l, CX_MAKE_TYPE_(bytes, CX_CLASS_OTHER_));
  APPEND(l, imports, import, .kind = IMPORT_VARIABLES, .type = CX_MAKE_TYPE_(bytes, CX_CLASS_OTHER_), .offset = offset,
         .sender = s, .code = code, .variables = lowering_alloc(l, bytes));
  use_slot(l, (void *)&launch->globals, offset);
  l->now.reads_variables = true;
  return true;
}

static bool can_fail_on_device(const lowering *l, const kernel_info *kernel, const kernel_code *code) {
  return scheduler_is_device(l->scheduler) && (code ? code->can_fail : effects_of_kernel(kernel)->can_fail);
}

static void describe_for_checks(lowering *l, kernel_node *launch, const cx_sender *s) {
  const field_info *params = s->kernel->params;
  size_t *value_bytes = lowering_alloc(l, (field_count(params) + 1) * sizeof *value_bytes);
  for (size_t k = 0; value_bytes && params[k].name; ++k)
    if (params[k].is_pointer)
      value_bytes[k] = type_size(placeholder_read(field_pointer(&params[k], sender_data(s))).type);
  launch->value_bytes = value_bytes;
  swapped_pair pair;
  if (read_swap(s, &pair)) launch->swapped_bytes = pair.bytes;
}

bool lower_kernel(lowering *l, const cx_sender *s) {
  const kernel_info *kernel = s->kernel;
  const size_t result_count = field_count(kernel->results);
  node *n = add_node(l, NODE_KERNEL);
  char *args = arena_alloc_aligned(l->memory, kernel->args_size, kernel->args_align);
  void **results = result_count > 0 ? lowering_alloc(l, result_count * sizeof(void *)) : NULL;
  l->out_of_memory |= !args;
  if (!n || l->out_of_memory) return false;
  n->kernel =
      (kernel_node){.kernel = kernel, .args = memcpy(args, sender_data(s), kernel->args_size), .results = results};
  if (l->renaming) rename_arguments(l->renaming, kernel, args);
  if (l->scheduler->spec.check) describe_for_checks(l, &n->kernel, s);
  note_work(l, s);
  const kernel_code *code = emitted_code(l->scheduler, kernel);
  if (code && code->variable_count > 0 && !bind_variables(l, &n->kernel, code, s)) return false;
  n->kernel.label = l->label;
  n->kernel.can_fail = can_fail_on_device(l, kernel, code);
  l->now.failing_kernels += n->kernel.can_fail;

  cx_range *range = n->kernel.args;
  const placeholder limit = placeholder_read(range->limit_);
  if (limit.kind == PLACEHOLDER_IN && !bind_value(l, (void *)&range->limit_, limit.k, limit.type, s)) return false;
  item sent[MAX_PARAMS];
  size_t count = 0;
  for (unsigned k = 0; kernel->params[k].name; ++k) {
    const field_info *param = &kernel->params[k];
    const placeholder p = placeholder_read(param->is_pointer ? field_pointer(param, args) : NULL);
    if (p.kind == PLACEHOLDER_IN) {
      n->kernel.inputs |= UINT64_C(1) << k;
      if (!bind_value(l, args + param->offset, p.k, p.type, s)) return false;
    } else if (p.kind == PLACEHOLDER_OUT) {
      n->kernel.outputs |= UINT64_C(1) << k;
      sent[count] = (item){p.type, false, new_slot(l, p.type)};
      use_slot(l, args + param->offset, sent[count++].at);
    }
  }
  for (size_t r = 0; r < result_count; ++r) {
    sent[count] = (item){kernel->results[r].type, false, new_slot(l, kernel->results[r].type)};
    use_slot(l, (void *)&results[r], sent[count++].at);
  }
  if (kernel_passes(kernel)) return true;
  item *items = send_items(l, count);
  return items && memcpy(items, sent, count * sizeof *items);
}

static copy_node *add_copy(lowering *l, void *dst, const void *src, size_t bytes) {
  node *n = add_node(l, NODE_COPY);
  if (!n) return NULL;
  n->copy = (copy_node){.dst = l->renaming ? renamed_address(l->renaming, dst) : dst,
                        .src = l->renaming ? renamed_address(l->renaming, src) : src,
                        .bytes = bytes};
  return &n->copy;
}

copy_node *lower_copy_out(lowering *l, void *dst, size_t offset, size_t bytes) {
  copy_node *copy = add_copy(l, dst, NULL, bytes);
  if (copy) use_slot(l, (void *)&copy->src, offset);
  return copy;
}

/* A write inside a loop or a branch, or after a loop that may halt or a kernel that may fail, might not happen. */
static void stage_if_needed(lowering *l, copy_node *copy, const void *address, bool is_write) {
  if (!scheduler_is_device(l->scheduler) || memory_locate(l->scheduler, address) != MEMORY_HOST) return;
  const bool certain = l->conditions == 0 && !l->now.has_loop && !l->now.failing_kernels;
  const size_t span = is_write ? dst_span(&copy->rows, copy->bytes) : src_span(&copy->rows, copy->bytes);
  APPEND(l, staged, staged_range, .host = (char *)address, .bytes = span, .copy_in = !is_write || !certain,
         .copy_out = is_write, .copy = copy);
}

/* Whether a kernel of a later round would miss this store, since its copy of the host's variables is taken at submit.
 */
static bool is_hidden_from_later_rounds(const lowering *l, const copy_node *store) {
  const import *imports = l->imports.items;
  for (size_t k = 0; l->loop && l->now.reads_variables && k < l->now.imports; ++k)
    if (imports[k].kind == IMPORT_VARIABLES &&
        variables_overlap(imports[k].code, store->dst, dst_span(&store->rows, store->bytes)))
      return true;
  return false;
}

static bool lower_copy(lowering *l, const cx_sender *s) {
  copy_node *copy = add_copy(l, s->dst, s->src, s->size);
  if (copy) copy->rows = *sender_rows(s);
  if (!copy || is_hidden_from_later_rounds(l, copy)) return false;
  note_work(l, s);
  stage_if_needed(l, copy, copy->src, false);
  stage_if_needed(l, copy, copy->dst, true);
  return true;
}

static bool lower_into(lowering *l, const cx_sender *s) {
  const cx_target_ *targets = sender_data(s);
  note_work(l, s);
  for (size_t k = 0; k < (size_t)s->count; ++k) {
    copy_node *copy = add_copy(l, targets[k].address, NULL, type_size(targets[k].type));
    if (!copy || is_hidden_from_later_rounds(l, copy) || !bind_value(l, (void *)&copy->src, k, targets[k].type, s))
      return false;
    stage_if_needed(l, copy, copy->dst, true);
  }
  return true;
}

static bool lower_foreign(lowering *l, const step *s) {
  node *n = add_node(l, NODE_FOREIGN);
  if (!n) return false;
  n->foreign = (foreign_node){call_foreign,  s->sender, s->policy, step_name(s), (foreign_timing)s->sender->count,
                              s->environment};
  note_work(l, s->sender);
  l->now.has_foreign = true;
  return true;
}

/* A loop that renames has several of the user's rounds in each of its own. */
static bool lower_round(lowering *l) {
  l->loop->round_is_read = true;
  if (!send_slot(l, ROUND_TYPE, l->round_slot)) return false;
  if (l->loop != l->renamed_loop) return true;
  const lowering_state before = l->now;
  renaming *r = l->renaming;
  cx_sender *scaling = scaled_round(r->round_scale, r->round_offset);
  l->renaming = NULL; /* it touches only slots */
  l->out_of_memory |= scaling->kind != SENDER_KERNEL;
  const bool lowered = !l->out_of_memory && lower_kernel(l, scaling);
  l->renaming = r;
  l->now.first_work = before.first_work;
  l->now.last_work = before.last_work;
  cx_unref(scaling);
  return lowered;
}

static bool lower_plain(lowering *l, const step *s) {
  const cx_sender *sender = s->sender;
  switch (s->kind) {
  case STEP_KERNEL: return (l->renaming && rename_instead(l->renaming, sender)) || lower_kernel(l, sender);
  case STEP_COPY: return lower_copy(l, sender);
  case STEP_FOREIGN: return lower_foreign(l, s);
  case STEP_INTO: return lower_into(l, sender);
  case STEP_FORWARD: l->now.values.sent = true; return true;
  case STEP_JUST:
    if (sender->sends.count == 0) return send_items(l, 0) != NULL;
    return send_slot(l, sender->type, add_import(l, IMPORT_CONSTANT, 0, sender->type, sender));
  case STEP_ITERATION:
    if (!l->loop) return send_slot(l, ROUND_TYPE, add_import(l, IMPORT_ROUND, 0, ROUND_TYPE, sender));
    return lower_round(l);
  default: return true; /* a move to the same scheduler, or a body with no handlers */
  }
}

static bool lower_region(lowering *l, const step *s) {
  if (!trace_needs_probes(l->tracing)) return lower_steps(l, s, s + s->jump, l->now.end);
  node *n = add_node(l, NODE_FORK);
  node **body = lowering_alloc(l, sizeof(node *));
  if (l->out_of_memory) return false;
  n->fork = (fork_node){.branches = body, .count = 1, .region = s->sender};
  const bool lowered = lower_steps(l, s, s + s->jump, body);
  l->now.end = &n->next;
  return lowered;
}

/* To skip the steps after a failure, a device needs control flow. For one run, a host wait costs less than a graph. */
static bool host_looks_for_failure(const lowering *l) {
  if (!l->now.failing_kernels || l->loop || l->conditions) return false;
  const cx_scheduler *s = l->scheduler;
  if (!s->backend->device->takes_control_flow(s)) return true;
  return l->runs_once && !l->now.has_loop && s->spec.mode != MODE_GRAPH && !s->spec.borrows_stream;
}

const step *lower_step(lowering *l, const step *s) {
  if (host_looks_for_failure(l)) return NULL;
  l->label = s->label;
  const bool lowered = s->kind == STEP_REGION ? lower_region(l, s)
                       : step_opens(s)        ? lower_nested(l, s)
                                              : lower_plain(l, s);
  return lowered && !l->out_of_memory ? s + step_length(s) : NULL;
}

void lowering_begin(lowering *l, arena *memory, vector *import_of_value, const step *first) {
  *l = (lowering){
      .memory = memory, .scheduler = first->scheduler, .incoming = first->incoming, .import_of_value = import_of_value};
  l->now.end = &l->first;
  l->now.values.count = l->incoming ? l->incoming->count : SIZE_MAX;
}

void lowering_undo(lowering *l, const lowering_state *to) {
  l->now = *to;
  *l->now.end = NULL;
  l->loop = l->renamed_loop = NULL;
  l->renaming = NULL;
  l->depth = l->forks = l->conditions = 0;
}

const step *lower_next(lowering *l, const step *s) {
  const lowering_state before = l->now;
  const step *next = lower_step(l, s);
  if (!next) lowering_undo(l, &before);
  return next;
}

void lowering_finish(lowering *l, planned_segment *s, bool drops_values) {
  const item_list values = l->now.values;
  s->imports = l->imports.items;
  s->import_count = l->now.imports;
  s->inputs = lowering_alloc(l, s->import_count * sizeof *s->inputs);
  s->staged = l->staged.items;
  s->staged_count = l->now.staged;
  s->has_loop = l->now.has_loop;
  s->reads_variables = l->now.reads_variables;
  s->segment.needs_guards = l->now.needs_guards || (l->now.failing_kernels && l->now.has_loop);
  s->segment.has_foreign = l->now.has_foreign;
  s->sends = values.sent;
  s->forwards = values.count == SIZE_MAX;
  if (!s->sends || s->forwards || drops_values) return;
  s->exports = lowering_alloc(l, values.count * sizeof *s->exports);
  for (; s->exports && s->export_count < values.count; ++s->export_count)
    s->exports[s->export_count] = item_at(l, &values, s->export_count);
}
