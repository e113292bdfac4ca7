/* What a device cannot run, and what fails a step. */
#include "language/case.h"

#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static double normcdf(double x) { return 42 + x; }
static const int warpSize = 64;
static double y1 = 2;

CX_SHARED(int rand(void); static inline int checked(int n) {
  assert(n > 0);
  return n;
})

REFUSED(a_function_of_the_hosts_is_not_taken_from_cuda, ("`normcdf`", "not visible", "cexec-cc"),
        { SHOW(normcdf(zero)); })
REFUSED(a_variable_of_the_hosts_is_not_taken_from_cuda, ("`warpSize`", "not visible", "cexec-cc"), { SHOW(warpSize); })
REFUSED(a_variable_of_the_hosts_is_not_taken_from_libm, ("`y1`", "not visible", "cexec-cc"), { SHOW(y1 ? 1 : 2); })
REFUSED(a_function_with_no_body_is_refused, ("`rand`", "no body", "host function"), { SHOW(rand()); })

REFUSED(an_unbounded_local_array_is_refused, ("`scratch`", "no bound", "cx_alloc"), {
  double scratch[one];
  SHOW(scratch[0] = 1);
})

REFUSED(assembly_language_is_refused, ("nop", "assembly language", "write it in C"), { __asm__("nop"); })
REFUSED(the_address_of_a_label_is_refused, ("`&&there`", "address of a label", "use a switch"), {
there:
  SHOW(!&&there);
})

#ifndef __clang__
REFUSED(an_alignment_that_depends_on_flags_is_refused, ("`_Alignof(wide)`", "AVX", "use __alignof__"), {
  typedef double wide __attribute__((vector_size(32)));
  SHOW(_Alignof(wide));
})
#endif

REFUSED(an_atomic_type_is_refused, ("`count`", "_Atomic", "cx_atomic_"), {
  _Atomic int count;
  count = 1;
})

REFUSED(a_cleanup_function_is_refused, ("`cleanup`", "not available", "without it"),
        { __attribute__((cleanup(free))) char c; })

enum { CALL_LINE = __LINE__ + 1 };
CX_THEN_KERNEL(call_argument, ((shown_values *, shown), (__typeof__(double (*)(double)), f)), { SHOW(f(1)); })
static cx_sender *pass_host_function(shown_values *shown) {
  return CX_THEN(call_argument, .shown = shown, .f = normcdf);
}

TEST_ON(a_host_function_as_an_argument_is_refused, ON_GENERATED_CODE) {
  check_is_refused(s, pass_host_function, REFUSAL(CALL_LINE, ("`f`", "host function", "by name")));
}

CASE(what_does_not_run_does_not_fail, {
  if (zero) abort();
  if (zero) exit(1);
  if (zero) fprintf(stderr, "%d %s %g\n", one, "two", 3.f);
  if (0) rand();
  SHOW(checked(one));
})

FAILING(a_failed_assertion_fails_the_step, "the assertion `n > 0` failed", { SHOW(checked(zero)); })
FAILING(abort_fails_the_step, "abort was called", { abort(); })
FAILING(exit_fails_the_step, "exit was called", { exit(3); })
