/* The branches of a fork share phases. When a kernel has failed in one, the others must still finish, since a step such
 * as a sort is several passes. As on a device, a branch ends after any kernel that can fail. */
#include "backend/cpu/program.h"
#include "lang/lang.h"

static bool has_ended(const pass *p, unsigned failure) {
  uint32_t level = p->level;
  for (const branch_path *b = p->branch; b; level = b->first_level, b = b->outer)
    if (b->failure == failure && b->last_level < level) return true;
  return false;
}

static void end_branch_if_it_can_fail(const pass *p, unsigned failure, const kernel_node *failed) {
  bool ends = false;
  for (const pass_kernel *k = p->kernels; k && k < p->kernels + p->kernel_count; ++k)
    ends |= k->node == failed || effects_of_kernel(k->node->kernel)->can_fail;
  for (branch_path *b = p->branch; ends && b && b->failure != failure; b = b->outer) {
    b->failure = failure;
    b->last_level = p->level;
  }
}

static void run_alone(pass *p) {
  if (p->size_varies) pass_measure(p);
  pass_refresh_variables(p);
  pass_run(p, 0, p->blocks);
  pass_finish(p);
}

void finish_other_branches(program *whole, const instruction *failed, const failure_report *report) {
  const unsigned failure = ++whole->failures;
  for (const instruction *at = failed; at->code == OP_PHASE; at = at->next) {
    const phase *ph = &at->phase;
    if (at != failed && ph->passes[0].level == 0) return;
    for (pass *p = ph->passes; p < ph->passes + ph->pass_count; ++p) {
      if (has_ended(p, failure)) continue;
      if (at != failed) run_alone(p);
      end_branch_if_it_can_fail(p, failure, report->what.launch);
    }
  }
}
