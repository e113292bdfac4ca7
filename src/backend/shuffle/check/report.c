/* The words of a finding: "KERNEL: `EXPRESSION` at INDICES reads ELEMENT, CAUSE; REMEDY". */
#include "backend/shuffle/check/launch.h"
#include "base/division.h"
#include "base/error.h"
#include "base/lexer.h"

#include <inttypes.h>
#include <stdio.h>

/* Adds to the message, as far as there is room. */
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...) {
  char *message = running.err->message;
  const size_t used = strlen(message);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message + used, sizeof running.err->message - used, format, arguments);
  va_end(arguments);
}

static _Noreturn void end_report(void) { longjmp(running.failed, 1); }

static const checked_site *site_in(const launch_record *launch, int site) {
  return launch->code && site > 0 && site <= launch->code->site_count && site < MAX_CHECK_SITES
             ? &launch->code->sites[site - 1]
             : NULL;
}

/* ---- Who ---- */

static void say_expression(const launch_record *launch, int number) {
  const checked_site *site = site_in(launch, number);
  static const char *const others[] = {"cx_range_at", "the store of the totals", "a copy", "cx_swap"};
  if (site) say("`%s`", site->text);
  else say("%s", number >= SITE_OF_LIMIT ? others[number - SITE_OF_LIMIT] : "an expression");
  const char *slash = site ? strrchr(launch->kernel->file, '/') : NULL;
  if (site && (site->line != launch->kernel->line || strcmp(site->file, slash ? slash + 1 : launch->kernel->file) != 0))
    say(" (%.60s:%d)", site->file, site->line);
}

static void say_indices(const launch_record *launch, int64_t iteration) {
  int64_t indices[DIMENSIONS] = {0};
  const int first = DIMENSIONS - launch->kernel->rank;
  for (int d = DIMENSIONS - 1; d >= first && launch->extent[d] > 0; iteration /= launch->extent[d--])
    indices[d] = launch->first[d] + iteration % launch->extent[d];
  const char *cursor = launch->kernel->indices;
  int d = first;
  for (token t = next_token(&cursor); t.kind != TOKEN_END && d < DIMENSIONS; t = next_token(&cursor)) {
    if (t.kind != TOKEN_NAME) continue;
    say("%s %.*s = %" PRId64, d == first ? " at" : ",", (int)t.length, t.text, indices[d]);
    ++d;
  }
}

static void say_moment(cx_stamp stamp, int depth) {
  if (!running.record.kernel || stamp < running.record.begin + FIRST_ITERATION_TIME) return;
  say_indices(&running.record, iteration_at(stamp));
  for (int d = 1; d <= depth; ++d) {
    const checked_site *index = site_in(&running.record, site_of_each(d));
    say("%s %s = %ld", d == 1 && !running.record.kernel->rank ? " at" : ",", index ? index->text : "round",
        round_at(d, stamp));
  }
}

static void begin_report(int site) {
  char name[KERNEL_NAME_BYTES];
  error_set(running.err, CX_ERR_CHECK, "%s", "");
  if (running.node && running.node->label) say("%.200s: ", running.node->label);
  if (running.record.kernel) say("%s: ", kernel_name(running.record.kernel, name));
  say_expression(&running.record, site);
  say_moment(running.state->now, running.state->depth);
}

/* ---- What ---- */

static const char *verb_of_access(cx_access access) {
  return access < CX_STORE ? "reads" : access <= CX_MODIFY ? "writes" : "atomically updates";
}

static const char *verb_of_stamp(cx_stamp stamp) {
  return verb_of_access(stamp & CX_STAMP_IS_ATOMIC ? CX_UPDATE : stamp & CX_STAMP_WRITES ? CX_STORE : CX_LOAD);
}

static void say_holder(const holder *in) {
  const checked_site *name = in->object ? site_in(&running.record, in->object->name) : NULL;
  const field_info *param =
      in->object && in->object->name < 0 ? &running.record.kernel->params[~in->object->name] : NULL;
  if (name) say("the local `%s`", name->text);
  else if (!in->object) say("%s", region_near(in->begin) ? "an allocation" : "an object");
  else if (param) say("the %s `%s`", param->reducer ? "accumulator" : "value", param->name);
  else say("a local");
}

static void say_touch(const touch *t, const holder *in) {
  begin_report(t->site);
  const checked_site *site = site_in(&running.record, t->site);
  const int64_t offset = (int64_t)((uintptr_t)t->at - (uintptr_t)in->begin);
  const size_t element = site && site->element_size && in->bytes % site->element_size == 0 ? site->element_size : 0;
  say(" %s ", verb_of_access(t->access));
  if (element) say("element %" PRId64 " of ", divide_down(offset, (int64_t)element));
  else say("%zu bytes from byte %" PRId64 " of ", t->bytes, offset);
  say_holder(in);
  if (element) say(" of %zu", in->bytes / element);
  else say(" of %zu bytes", in->bytes);
}

/* ---- Findings ---- */

void report_no_memory(void) {
  error_no_memory(running.err);
  end_report();
}

void report_subscript(long subscript, long length, int site) {
  begin_report(site);
  say(" has the subscript %ld, which is outside an extent of %ld", subscript, length);
  end_report();
}

void report_outside(const touch *t, const holder *in) {
  say_touch(t, in);
  say(", which is outside it");
  end_report();
}

void report_unreachable(const touch *t) {
  enum { NULL_PAGE_BYTES = 4096 };
  begin_report(t->site);
  say(" %s ", verb_of_access(t->access));
  if ((uintptr_t)t->at < NULL_PAGE_BYTES) say("through a null pointer");
  else if (cx_tag_of(t->at) && cx_tag_of(t->at) < CX_MAX_OBJECTS) say("a local of a function that has returned");
  else
    say("%p, which the device cannot reach; point to memory from cx_alloc on this scheduler, and keep it until the "
        "step has run",
        (const void *)t->at);
  end_report();
}

void report_bad_free(int site) {
  begin_report(site);
  say(" is given a pointer that is not from a kernel's malloc, or is already free");
  end_report();
}

void report_unwritten(const touch *t, const holder *in) {
  say_touch(&(touch){t->at, t->bytes, t->access == CX_MODIFY ? CX_LOAD : t->access, t->site}, in);
  say(", which nothing has written; cx_alloc does not clear memory");
  end_report();
}

static void say_other_branch(cx_stamp earlier) {
  char name[KERNEL_NAME_BYTES];
  const launch_record *other = find_launch(running.past, earlier, &(cx_period){0});
  say_expression(other, (int)(earlier & CX_STAMP_SITE));
  if (other->kernel) say(" in %s", kernel_name(other->kernel, name));
  say(" %s", verb_of_stamp(earlier));
  if (other->kernel && !other->code->has_rounds && earlier >= other->begin + FIRST_ITERATION_TIME)
    say_indices(other, (int64_t)((earlier - other->begin - FIRST_ITERATION_TIME) / CX_TICK));
}

void note_reliance(const touch *t, const holder *in, cx_stamp earlier) {
  say_touch(t, in);
  say(", which ");
  say_other_branch(earlier);
  say("; any consumer may start a cx_split, and one of them does not come after that");
  if (!rely_on(find_launch(running.past, earlier, &(cx_period){0}), running.past, running.err)) report_no_memory();
}

void report_race(const touch *t, const holder *in, cx_stamp earlier) {
  say_touch(t, in);
  say(", which ");
  if (earlier < running.record.begin) {
    say_other_branch(earlier);
    say("; the two are in branches with no order between them");
    end_report();
  }
  const int depth = depth_of_parting(earlier);
  say_expression(&running.record, (int)(earlier & CX_STAMP_SITE));
  say(" %s", verb_of_stamp(earlier));
  say_moment(earlier, depth);
  say("; %s must be independent", depth > 0 ? "the rounds of a CX_EACH" : "iterations");
  end_report();
}
