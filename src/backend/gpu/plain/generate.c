/* No barrier here stands behind a condition, since PoCL compiles that wrongly. Behind a shut gate, or in another phase
 * of an array accumulator, a pass has no iterations, and still passes its barriers. */
#include "backend/gpu/plain/generate.h"

#include "backend/gpu/tuning.h"

unsigned plain_block_threads(size_t sums_bytes) {
  unsigned threads = LAUNCH_THREADS;
  while (threads > 1 && threads * sums_bytes > MAX_PLAIN_SUMS_BYTES) threads /= 2;
  return threads;
}

static unsigned threads_for_pass(const draft *d, const group *g) {
  size_t own_bytes = g->argument_bytes + g->sums_bytes;
  for (size_t k = 0; d->is_cpu && k < d->kernel_count; ++k) {
    const kernel_code *code = NULL;
    if (code_of_kernel(d->kernels[k], &code, NULL) == CX_OK) own_bytes += code->aggregate_bytes;
  }
  unsigned threads = plain_block_threads(g->sums_bytes);
  while (d->is_cpu && threads > 1 && threads * own_bytes > MAX_BLOCK_STACK_BYTES) threads /= 2;
  return threads;
}

static void set_threads(draft *d, unsigned threads) {
  d->plain_threads = threads;
  TEXT_NUMBERS(&d->definitions, "#define THREADS %u\n", threads);
}

void emit_plain_block_memory(draft *d, unsigned threads) {
  set_threads(d, threads);
  emit(d,
       "CX_GPU_BLOCK_MEMORY widest_unit all_units[BLOCK_MEMORY_UNITS];\n#define block_memory() ((char *)all_units)\n");
}

/* ---- Accumulators ---- */

static void define_sums(draft *d, const group *g) {
  text_buffer *out = &d->definitions;
  text_add(out, "typedef struct all_sums {\n");
  for (size_t k = 0; k < g->ranged; ++k)
    if (reduces(d, k)) TEXT_NUMBERS(out, "  k%zu_sums s%zu;\n", code_of(d, k), k);
  text_add(out, "} all_sums;\nCX_GPU_INLINE void clear_sums(all_sums *sums) {");
  for (size_t k = 0; k < g->ranged; ++k)
    if (reduces(d, k)) TEXT_NUMBERS(out, " k%zu_clear(&sums->s%zu);", code_of(d, k), k);
  text_add(out, " }\nCX_GPU_INLINE void merge_sums(all_sums *sums, const all_sums *later) {");
  for (size_t k = 0; k < g->ranged; ++k)
    if (reduces(d, k)) TEXT_NUMBERS(out, " k%zu_merge(&sums->s%zu, &later->s%zu);", code_of(d, k), k, k);
  text_add(out, " }\n");
  /* Scratch memory has room for the members, but not for all the padding that they could need together. */
  text_add(out, "#define EACH_MEMBER(X)");
  for (size_t k = 0, at = 0; k < g->ranged; at += reduces(d, k) ? round_up(d->kernels[k]->results_size, 16) : 0, ++k)
    if (reduces(d, k) && d->kernels[k]->results_size) TEXT_NUMBERS(out, " X(s%zu, %zu)", k, at);
  TEXT_NUMBERS(out, "\n#define PART_BYTES %zu\n#define UNROLLS_MERGING %d\n#include \"sums.h\"\n", g->sums_bytes,
               !d->is_cpu && g->sums_bytes <= MAX_UNROLLED_SUMS_BYTES);
}

static void begin_body(draft *d, const group *g) {
  set_threads(d, g->team ? (unsigned)g->team->lanes : g->ranged ? threads_for_pass(d, g) : 1);
  if (!g->reductions) return;
  define_sums(d, g);
  if (d->plain_threads > 1) emit(d, "CX_GPU_BLOCK_MEMORY all_sums places[THREADS];\n");
  emit(d, "CX_GPU_BLOCK_MEMORY u32 is_last;\nall_sums sums;\nclear_sums(&sums);\n");
}

static void emit_gathering(draft *d, const group *g, const char *takes_part) {
  if (g->reductions)
    text_printf(&d->code, "if (!gather_sums(&sums, %s, &is_last, p.header.scratch, %s)) return;\n",
                d->plain_threads > 1 ? "places" : "nullptr", takes_part);
  else if (g->ranged && group_gathers(g)) emit(d, "if (!gather(p.header.scratch)) return;\n");
  else emit(d, "if (!leads()) return;\n");
}

/* ---- Passes ---- */

static void emit_count(draft *d, const group *g, const char *runs) {
  text_printf(&d->code, "const u64 count = %s ? %s : 0;\n", runs,
              group_range(g)->limit_ ? "limited_count(&p.a0.space)" : "p.a0.space.count");
}

static void emit_iteration(draft *d, const group *g, const char *number) {
  const kernel_node *step = &g->first->kernel;
  text_add(&d->code, "  const indices at = ");
  if (step->parts)
    text_printf(&d->code, "indices_in_parts(%d, &p.m%zu, %s);\n", step->kernel->rank, draft_add_parts(d, step), number);
  else text_printf(&d->code, "indices_of(%d, &p.a0.space, %s);\n", step->kernel->rank, number);
  for (size_t k = 0; k < g->ranged; ++k) emit_step_call(d, 0, k);
  emit(d, "}\n");
}

static void emit_pass_of_threads(draft *d, const group *g) {
  emit(d, "const u64 step = launch_threads();\nu64 next = thread_in_launch();\n");
  const int unroll = group_unroll(g);
  if (unroll > 1) {
    TEXT_NUMBERS(&d->code,
                 "for (; next + %d * step < count; next += %d * step)\nCX_UNROLL for (u32 k = 0; k < %d; ++k) {\n",
                 unroll - 1, unroll, unroll);
    emit_iteration(d, g, "next + k * step");
  }
  emit(d, "CX_GPU_NO_UNROLL for (; next < count; next += step) {\n");
  emit_iteration(d, g, "next");
}

static void emit_team_memory(draft *d, const team_code *code) {
  const size_t alignment = code->memory_align > sizeof(uint64_t) ? code->memory_align : sizeof(uint64_t);
  const size_t bytes = round_up(code->memory_bytes, alignment);
  const size_t taken = MAX_PLAIN_SUMS_BYTES + MAX_TEAM_EXCHANGE_BYTES + 2 * MAX_TEAM_ALIGNMENT;
  const bool is_far = bytes && bytes + taken > d->block_memory_limit;
  d->lanes = (team_launch){.layout = {.teams = 1, .alignment = alignment, .far_bytes = is_far ? bytes : 0}};
  if (is_far) {
    const size_t member = draft_add_member(d, "char *", NULL, sizeof(char *));
    d->lanes.far_memory_offset = d->params.size - sizeof(char *);
    TEXT_NUMBERS(&d->code, "char *const memory = aligned_up(p.m%zu, %zu) + block_index() * %zuUL;\n", member, alignment,
                 bytes);
  } else {
    TEXT_NUMBERS(&d->code, "CX_GPU_BLOCK_MEMORY char memory[%zu] __attribute__((aligned(%zu)));\n", bytes ? bytes : 1,
                 alignment);
  }
}

/* A block is one team. */
static void emit_pass_of_teams(draft *d, const group *g) {
  emit_team_memory(d, g->team);
  TEXT_NUMBERS(&d->code, "CX_GPU_BLOCK_MEMORY u64 exchange[%zu];\n",
               plain_exchange_bytes(g->team) / sizeof(uint64_t) + 1);
  emit(d, "cx_team team = {thread_index(), 0, memory, (char *)exchange}, *const lanes = &team;\n"
          "CX_GPU_NO_UNROLL for (u64 next = block_index(); next < count; next += block_count()) {\n");
  emit_iteration(d, g, "next");
}

void emit_plain_range_kernels(draft *d, const group *g, bool steers) {
  begin_body(d, g);
  if (g->ranged) emit_count(d, g, "is_open");
  if (g->team) emit_pass_of_teams(d, g);
  else if (g->ranged) emit_pass_of_threads(d, g);
  emit_gathering(d, g, "true");
  if (steers) emit(d, "if (!is_open) shut_gates(&p.steering);\n");
  emit(d, "if (!is_open) return;\n");
}

/* ---- Array accumulators. Their copies are all in scratch memory. ---- */

static void define_fold(draft *d, const array_plan *plan) {
  text_buffer *out = &d->definitions;
  text_add(out, "CX_GPU_INLINE void cx_fold_element(int n, char *at, char *value) {\n");
  for (const array_accumulator *a = plan->arrays.list; a < plan->arrays.list + plan->arrays.count; ++a) {
    TEXT_NUMBERS(out, "  if (n == %d) ", a->param);
    if (write_atomic_name(out, a->field)) TEXT_NUMBERS(out, "(at, *(k0_element%d *)value);\n", a->param);
    else
      text_printf(out, "MERGE_BY_EXCHANGE(%s, %d, at, value);\n", a->field->pointee_size == 8 ? "ulong" : "uint",
                  a->param);
  }
  text_add(out, "}\n");
}

/* Writes `MACRO(its parameter, p.m0, p.m<its number>);` for each array. */
static void emit_for_each_array(draft *d, const array_plan *plan, const char *macro) {
  for (int k = 0; k < plan->arrays.count; ++k)
    text_printf(&d->code, "%s(%d, p.m0, p.m%d);\n", macro, plan->arrays.list[k].param, k + 1);
}

void emit_plain_array_phases(draft *d, const group *g, const array_plan *plan) {
  const bool sends = g->first->kernel.kernel->results[0].name;
  begin_body(d, g);
  TEXT_NUMBERS(&d->definitions, "#define IS_SHARED %d\n", plan->is_shared);
  if (plan->is_shared) define_fold(d, plan);
  emit(d, "if (is_open && p.m0.phase == PHASE_CLEAR) {\n");
  emit_for_each_array(d, plan, "CLEAR_PARTS");
  emit(d, "}\nif (is_open && p.m0.phase == PHASE_STORE) {\n");
  emit_for_each_array(d, plan, "STORE_TOTALS");
  emit(d, "}\nconst bool is_pass = is_open && p.m0.phase == PHASE_PASS;\n");
  emit_count(d, g, "is_pass");
  emit(d, "for (u32 own = thread_index(); own < p.m0.workers; own += THREADS) {\n"
          "const u64 worker = (u64)block_index() * p.m0.workers + own, step = (u64)block_count() * p.m0.workers;\n");
  for (int k = 0; k < plan->arrays.count; ++k)
    TEXT_NUMBERS(&d->code, "void *const copy%d = array_in(&p.m0, IS_SHARED ? 0 : worker, &p.m%d);\n",
                 plan->arrays.list[k].param, k + 1);
  emit(d, "CX_GPU_NO_UNROLL for (u64 next = worker; next < count; next += step) {\n");
  emit_iteration(d, g, "next");
  emit(d, "}\n");
  if (!plan->is_shared) emit(d, "sync_block();\n");
  if (!plan->is_shared) emit_for_each_array(d, plan, "if (is_pass) MERGE_IN_BLOCK");
  if (!sends) return;
  emit_gathering(d, g, "is_pass");
  emit_ending(d, g, 0);
}

/* ---- The source ---- */

void write_plain_source(const draft *d, const char *name, text_buffer *source) {
  text_add(source, "#include \"launch.h\"\n");
  if (d->failures_offset) text_add(source, "#include \"failure.h\"\n");
  if (d->kernel_count && d->teams[0]) text_add(source, "#include \"lanes.h\"\n");
  if (d->has_copies) text_add(source, "#include \"arrays.h\"\n");
  write_kernels(d, source);
  text_printf(source, "#define BLOCK_MEMORY_UNITS %zu\n", d->block_memory_bytes ? d->block_memory_bytes / 16 : 1);
  text_printf(source, "#line 1 \"generated\"\n%stypedef struct params {\n%s} params;\n", d->definitions.data,
              d->members.data);
  text_printf(source, "typedef char params_have_their_size[sizeof(params) == %zu ? 1 : -1];\n", d->params.size);
  const bool by_value = plain_params_go_by_value(d);
  if (by_value) text_add(source, "WORDS_OF(params);\n");
  const char *passing = by_value ? "BY_VALUE" : "IN_MEMORY";
  text_printf(source, "#define p CX_GPU_PARAMS_%s\nCX_GPU_ENTRY(%s, THREADS, CX_GPU_GIVEN_%s) {\n", passing, name,
              passing);
  text_printf(source, "const bool is_open = CX_GPU_GATE_IS_OPEN;\n%s}\n", d->code.data);
}
