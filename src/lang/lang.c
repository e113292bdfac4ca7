/* Runs the phases of the front end on one kernel, and keeps their answers. A tree lasts only for one question. */
#include "lang/lang.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/system.h"
#include "lang/arrays/arrays.h"
#include "lang/effects/effects.h"
#include "lang/emit/emit.h"
#include "lang/parse/parse.h"
#include "lang/teams/teams.h"

#include <string.h>

/* ---- Questions ---- */

/* Copies what it finds into `memory`, since the job's own is freed afterwards. */
typedef void answer_fn(job *j, const program *whole, arena *memory, void *result);

typedef struct question {
  parser_input input;
  answer_fn *answer; /* or NULL */
  arena *memory;
  void *result;
} question;

static void parse_and_answer(job *j, void *context) {
  question *q = context;
  const program whole = parse_kernel(j, &q->input);
  if (q->answer) q->answer(j, &whole, q->memory, q->result);
}

static cx_status ask(question q, cx_error *err) {
  const source *user = q.input.user = source_of(q.input.kernel->source, ORIGIN_COMPILER);
  q.input.library = source_of_library();
  if (!user || !q.input.library) return error_no_memory(err);
  if (user->refusal.code != CX_OK) return error_copy(err, &user->refusal);
  arena scratch = {0};
  const cx_status status = job_run(&scratch, err, parse_and_answer, &q);
  arena_free(&scratch);
  text_free(&q.input.lexemes);
  text_free(&q.input.spare_lexemes);
  return status;
}

/* An answer or a refusal, in a kernel's memo. */
typedef struct kept_answer {
  attachment attachment;
  const attachment_slot *slot; /* for which it is made */
  arena memory;
  cx_error refusal;
  union {
    kernel_effects effects;
    kernel_summary summary;
    kernel_code code;
    movable_code movable;
    const team_survey *survey;
    team_code team;
    instrumented_code checked;
  };
} kept_answer;

static void destroy_answer(attachment *self) {
  kept_answer *kept = CONTAINER_OF(self, kept_answer, attachment);
  arena_free(&kept->memory);
  heap_free(kept);
}

/* NULL if there is no memory. */
static const kept_answer *ask_once(attachment_slot *slot, const kernel_info *kernel,
                                   bool (*fill)(const kernel_info *, kept_answer *)) {
  attachment *known = attachment_get(slot);
  if (!known) {
    kept_answer *made = heap_alloc_zero(1, sizeof *made);
    if (!made) return NULL;
    made->attachment.destroy = destroy_answer;
    made->slot = slot;
    if (fill(kernel, made)) known = attachment_publish(slot, &made->attachment);
    else destroy_answer(&made->attachment);
  }
  return known ? CONTAINER_OF(known, kept_answer, attachment) : NULL;
}

/* ---- Effects ---- */

static kernel_accesses keep_accesses(job *j, arena *memory, kernel_accesses found) {
  kernel_access *list = job_keep(j, memory, found.list, found.count * sizeof *list);
  for (kernel_access *access = list; access < list + found.count; ++access) {
    access->pointer_name = job_keep_text(j, memory, access->pointer_name);
    access->text = job_keep_text(j, memory, access->text);
  }
  return (kernel_accesses){list, found.count, job_keep(j, memory, found.terms, found.term_count * sizeof *found.terms),
                           found.term_count};
}

static void answer_effects(job *j, const program *whole, arena *memory, void *result) {
  kernel_effects found = find_effects(j, whole);
  found.accesses = keep_accesses(j, memory, found.accesses);
  found.doubt = job_keep_text(j, memory, found.doubt);
  found.misused_each = job_keep_text(j, memory, found.misused_each);
  *(kernel_effects *)result = found;
}

static bool fill_effects(const kernel_info *kernel, kept_answer *kept) {
  const cx_status status =
      ask((question){{.kernel = kernel}, answer_effects, &kept->memory, &kept->effects}, &kept->refusal);
  if (status != CX_ERR_COMPILE) return status == CX_OK;
  error_prefix(&kept->refusal, "has text that cannot be followed");
  kept->effects = (kernel_effects){.doubt = kept->refusal.message, .can_fail = true, .reads_variables = true};
  return true;
}

const kernel_effects *effects_of_kernel(const kernel_info *kernel) {
  static const kernel_effects unknown = {
      .doubt = "could not be read, for lack of memory", .can_fail = true, .reads_variables = true, .has_each = true};
  const kept_answer *kept = ask_once(&kernel->memo->effects, kernel, fill_effects);
  return kept ? &kept->effects : &unknown;
}

static void answer_summary(job *j, const program *whole, arena *memory, void *result) {
  kernel_summary found = summarise(j, whole);
  found.accesses = keep_accesses(j, memory, found.accesses);
  found.loops = job_keep(j, memory, found.loops, (size_t)found.loop_count * sizeof *found.loops);
  *(kernel_summary *)result = found;
}

static bool fill_summary(const kernel_info *kernel, kept_answer *kept) {
  return ask((question){{.kernel = kernel}, answer_summary, &kept->memory, &kept->summary}, &kept->refusal) !=
         CX_ERR_NO_MEMORY;
}

const kernel_summary *summary_of_kernel(const kernel_info *kernel) {
  const kept_answer *kept = ask_once(&kernel->memo->summary, kernel, fill_summary);
  return kept && kept->refusal.code == CX_OK ? &kept->summary : NULL;
}

/* ---- Code ---- */

typedef struct code_request {
  kept_answer *kept;
  emitter_buffers buffers;
} code_request;

/* `answer` is given a code_request, whose buffers must be freed even if the job fails. */
static bool fill_by_emitter(const kernel_info *kernel, kept_answer *kept, answer_fn *answer) {
  code_request request = {.kept = kept};
  const cx_status status = ask((question){{.kernel = kernel}, answer, &kept->memory, &request}, &kept->refusal);
  emitter_buffers_free(&request.buffers);
  return status != CX_ERR_NO_MEMORY;
}

static void answer_code(job *j, const program *whole, arena *memory, void *result) {
  code_request *request = result;
  const checked_effects checked = check_effects(j, whole);
  request->kept->code = emit_program(j, whole, checked.can_fail, NULL, &request->buffers, memory);
  if (checked.refusal_on_cpu) request->kept->code.refusal_on_cpu = job_keep_text(j, memory, checked.refusal_on_cpu);
}

static bool fill_code(const kernel_info *kernel, kept_answer *kept) {
  return fill_by_emitter(kernel, kept, answer_code);
}

static cx_status code_in(const kept_answer *kept, const kernel_code **code, cx_error *err) {
  if (!kept) return error_no_memory(err);
  if (kept->refusal.code != CX_OK) return error_copy(err, &kept->refusal);
  *code = &kept->code;
  return CX_OK;
}

cx_status code_of_kernel(const kernel_info *kernel, const kernel_code **code, cx_error *err) {
  return code_in(ask_once(&kernel->memo->code, kernel, fill_code), code, err);
}

void write_kernel_code(const kernel_code *code, const char *prefix, text_buffer *out) {
  for (const char *at = code->text;; ++at) {
    const size_t plain = strcspn(at, "$");
    text_add_bytes(out, at, plain);
    at += plain;
    if (!*at) return;
    text_add(out, prefix);
  }
}

static void answer_for_arrays(job *j, const program *whole, arena *memory, code_request *request, bool is_shared) {
  const bool can_fail = check_effects(j, whole).can_fail;
  if (is_shared) make_folds_atomic(j, whole);
  else if (!can_fail) batch_counted_loops(j, whole); /* copies of a failure would change the numbers */
  request->kept->code = emit_program(j, whole, can_fail, NULL, &request->buffers, memory);
}

static void answer_private(job *j, const program *whole, arena *memory, void *result) {
  answer_for_arrays(j, whole, memory, result, false);
}

static void answer_shared(job *j, const program *whole, arena *memory, void *result) {
  answer_for_arrays(j, whole, memory, result, true);
}

static bool fill_private(const kernel_info *kernel, kept_answer *kept) {
  return fill_by_emitter(kernel, kept, answer_private);
}

static bool fill_shared(const kernel_info *kernel, kept_answer *kept) {
  return fill_by_emitter(kernel, kept, answer_shared);
}

cx_status code_for_arrays(const kernel_info *kernel, bool is_shared, const kernel_code **code, cx_error *err) {
  return code_in(ask_once(&kernel->memo->for_arrays[is_shared], kernel, is_shared ? fill_shared : fill_private), code,
                 err);
}

static void answer_movable(job *j, const program *whole, arena *memory, void *result) {
  code_request *request = result;
  kernel_accesses accesses;
  route_map map;
  if (!follow_accesses(j, whole, &accesses, &map)) job_refuse(j, "", 0, "cannot be followed");
  const kernel_code code = emit_program(j, whole, check_effects(j, whole).can_fail, &map, &request->buffers, memory);
  accesses = keep_accesses(j, memory, accesses);
  const access_site *sites = job_keep(j, memory, map.sites, (size_t)map.site_count * sizeof *sites);
  request->kept->movable = (movable_code){code, accesses, sites, map.site_count, map.data_cost};
}

static bool fill_movable(const kernel_info *kernel, kept_answer *kept) {
  return fill_by_emitter(kernel, kept, answer_movable);
}

const movable_code *movable_code_of_kernel(const kernel_info *kernel) {
  const kept_answer *kept = ask_once(&kernel->memo->movable, kernel, fill_movable);
  return kept && kept->refusal.code == CX_OK ? &kept->movable : NULL;
}

/* ---- Teams ---- */

static void answer_survey(job *j, const program *whole, arena *memory, void *result) {
  team_survey found = survey_team(j, whole);
  found.obstacle = job_keep_text(j, memory, found.obstacle);
  ((kept_answer *)result)->survey = job_keep(j, memory, &found, sizeof found);
}

static bool fill_survey(const kernel_info *kernel, kept_answer *kept) {
  return ask((question){{.kernel = kernel}, answer_survey, &kept->memory, kept}, &kept->refusal) != CX_ERR_NO_MEMORY;
}

const team_survey *team_survey_of_kernel(const kernel_info *kernel) {
  static const team_survey unknown = {.obstacle = "its text could not be read"};
  const kept_answer *kept = ask_once(&kernel->memo->team_survey, kernel, fill_survey);
  return !kept ? NULL : kept->refusal.code == CX_OK ? kept->survey : &unknown;
}

static void answer_team_code(job *j, const program *whole, arena *memory, void *result) {
  code_request *request = result;
  team_plan *plan = plan_team(j, whole, 1 << (request->kept->slot - whole->kernel->memo->team_code));
  if (plan->obstacle) job_refuse(j, "", 0, plan->obstacle);
  const kernel_code *plain = NULL;
  if (code_of_kernel(whole->kernel, &plain, NULL) != CX_OK) job_refuse(j, "", 0, "has no plain code");
  const bool can_fail = effects_checked_by(plan->pointers).can_fail;
  request->kept->team = emit_team_program(plan, plain, can_fail, &request->buffers, memory);
}

static bool fill_team_code(const kernel_info *kernel, kept_answer *kept) {
  return ask_once(&kernel->memo->code, kernel, fill_code) && fill_by_emitter(kernel, kept, answer_team_code);
}

bool team_code_of_kernel(const kernel_info *kernel, int lanes, const team_code **code) {
  _Static_assert(MAX_LANES < 1 << TEAM_SIZES, "each size of team has a slot");
  const kept_answer *kept = ask_once(&kernel->memo->team_code[__builtin_ctz((unsigned)lanes)], kernel, fill_team_code);
  *code = kept && kept->refusal.code == CX_OK ? &kept->team : NULL;
  return kept != NULL;
}

/* ---- Checks ---- */

static void answer_checked(job *j, const program *whole, arena *memory, void *result) {
  code_request *request = result;
  request->kept->checked = emit_checked_program(j, whole, check_effects(j, whole).can_fail, &request->buffers, memory);
}

static bool fill_checked(const kernel_info *kernel, kept_answer *kept) {
  return fill_by_emitter(kernel, kept, answer_checked);
}

cx_status instrumented_code_of_kernel(const kernel_info *kernel, const instrumented_code **code, cx_error *err) {
  const kept_answer *kept = ask_once(&kernel->memo->checked, kernel, fill_checked);
  if (!kept) return error_no_memory(err);
  if (kept->refusal.code != CX_OK) return error_copy(err, &kept->refusal);
  *code = &kept->checked;
  return CX_OK;
}

/* ---- Declarations ---- */

cx_status write_used_declarations(const kernel_info *const *kernels, size_t count, text_buffer *out, cx_error *err) {
  if (!count) return CX_OK;
  const source *user = source_of(kernels[0]->source, ORIGIN_COMPILER);
  if (user && user->refusal.code != CX_OK) return error_copy(err, &user->refusal);
  bool *is_used = user ? heap_alloc_zero(user->declaration_count + 1, 2 * sizeof(bool)) : NULL;
  if (!is_used) return error_no_memory(err);
  bool *is_parsed = is_used + user->declaration_count, has_memory = true;
  for (size_t k = 0; k < count; ++k) {
    memset(is_parsed, 0, user->declaration_count);
    has_memory &= ask((question){.input = {.kernel = kernels[k], .is_parsed = is_parsed}}, NULL) != CX_ERR_NO_MEMORY;
    for (size_t n = 0; n < user->declaration_count; ++n) is_used[n] |= is_parsed[n];
  }
  source_write(user, is_used, out);
  heap_free(is_used);
  return has_memory && !out->failed ? CX_OK : error_no_memory(err);
}
