/* What guards a kept plan against a pattern that leaves too much open. */
#include "harness/kernels.h"
#include "run/reuse/open_plan.h"

enum { N = GREATEST_EXACT_SIZE };

TEST_ON(a_plan_is_not_kept_if_a_proof_reads_a_stand_in, ON_SHUFFLE) {
  if (!s->spec.fuse || s->spec.check) return;
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  cx_sender *work = cx_starts_on(s, cx_pipe(fill(x, N, 1), mirror(y, x, N)));
  const plan_context context = {.scheduler = &unnamed_scheduler, .incoming = &no_values};
  pattern p;
  open_plan made;
  CHECK(pattern_read(&p, work) && open_plan_make(&made, &p, false, &context));
  open_plan_free(&made);
  /* The last word of the copy that is N is mirror's `n`. */
  char *n = p.senders.data + p.senders.size - sizeof(int64_t);
  while (pointer_in(n, 0) != (char *)N) n -= sizeof(int64_t);
  memcpy(n, &(uint32_t){stand_in_word(&(stand_ins){.variant = 1}, 0)}, sizeof(uint32_t));
  CHECK(!open_plan_make(&made, &p, false, &context));
  pattern_free(&p);
  cx_unref(work);
}
