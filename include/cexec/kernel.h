/* Kernels: one source for the CPU and the GPU. docs/kernels.md says what a body may contain. */
#ifndef CEXEC_KERNEL_H
#define CEXEC_KERNEL_H

#include <cexec/detail/array_accumulator.h>
#include <cexec/detail/atomic.h>
#include <cexec/detail/each.h>
#include <cexec/detail/kernel.h>
#include <cexec/status.h>

/* ---- Ranges. A cx_range is passed by value, and its members are private. ---- */

/** The indices 0..n-1 in each dimension; the last is fastest. A negative extent is empty. */
CX_API_ cx_range cx_range1(int64_t n);
CX_API_ cx_range cx_range2(int64_t rows, int64_t cols);
CX_API_ cx_range cx_range3(int64_t planes, int64_t rows, int64_t cols);

/** The indices begin..end-1 in each dimension. */
CX_API_ cx_range cx_slice(int64_t begin, int64_t end);
CX_API_ cx_range cx_slice2(int64_t row_begin, int64_t row_end, int64_t col_begin, int64_t col_end);
CX_API_ cx_range cx_slice3(int64_t plane_begin, int64_t plane_end, int64_t row_begin, int64_t row_end,
                           int64_t col_begin, int64_t col_end);

/** The indices 0..min(*n, most)-1. `*n` is read when the step runs, where the kernel runs; `n` may be a CX_IN. */
CX_API_ cx_range cx_range_at(const int64_t *n, int64_t most);

/** The same range, with the advice to give each iteration `lanes_` threads of a GPU for its CX_EACH loops. That is
 *  rounded up to a power of two, and is at most 1,024. With 0, the library chooses, as it does without advice. */
CX_API_ cx_range cx_lanes(cx_range range, int64_t lanes_);

/* ---- Defining kernels, at file scope ---- */

/** Types, constants and functions that the kernels of this file see, on both sides. */
#define CX_SHARED(...) CX_SHARED_(__COUNTER__, __VA_ARGS__)

/** CX_INCLUDE("physics.h", MACRO, ...), after the #include: the kernels of this file see that header on both sides.
 *  The path is absolute or starts at this file's folder. List the macros that the header takes from outside. */
#define CX_INCLUDE(...) CX_INCLUDE_(__COUNTER__, CX_FIRST_(__VA_ARGS__, ~), #__VA_ARGS__, __VA_ARGS__)

/** CX_FOR_KERNEL(name, (row, col), ((type, param), ...), { body }): one to three indices, up to 64 parameters.
 *  A parameter (double, u, [ny][nx]) is an array with that shape; its argument points to the first element.
 *  Iterations are independent and may be vectorised. `return` ends one iteration. */
#define CX_FOR_KERNEL(name, indices, params, ...)                    \
  CX_UNLESS_SLIP_(CX_CHECKED_, name, CX_FOR_SLIPS_(indices, params)) \
  (CX_RANGE_KERNEL_, name, indices, params, ())(name, CX_KIND_FOR_, indices, params, (), __VA_ARGS__)

/** CX_REDUCE_KERNEL(name, (i), (params), (type, acc, CX_SUM), { body }), or with a list of such accumulators.
 *  The body folds its iteration into each accumulator. One such as (double, h, CX_SUM, [m]) is an array: its
 *  totals are not sent, but stored where the argument `h` points. */
#define CX_REDUCE_KERNEL(name, indices, params, accumulators, ...)                                 \
  CX_UNLESS_SLIP_(CX_CHECKED_, name, CX_REDUCE_SLIPS_(indices, params, accumulators, __VA_ARGS__)) \
  (CX_REDUCTION_, name, indices, params, CX_AS_TUPLES_(accumulators))(name, indices, params,       \
                                                                      CX_AS_TUPLES_(accumulators), __VA_ARGS__)

/** CX_THEN_KERNEL(name, (params), { body }): runs once, where the scheduler runs. */
#define CX_THEN_KERNEL(name, params, ...)                     \
  CX_UNLESS_SLIP_(CX_CHECKED_, name, CX_PARAM_SLIPS_(params)) \
  (CX_ONCE_KERNEL_, name, (cx_none_), params, ())(name, params, __VA_ARGS__)

/** How the parts of an accumulator are combined. CX_REDUCER defines other ways. */
enum { CX_SUM = 0, CX_PRODUCT = 1, CX_MIN = 2, CX_MAX = 3 };

/** In a body, or in a function that it calls: `for (int64_t k = begin; k < end; ++k)`, with independent rounds.
 *  A GPU shares them among a team of threads. Do not leave the loop early, or assign an outer variable in it. */
#define CX_EACH(k, begin, end) CX_EACH_LOOP_(k, begin, end, ++k)

/** The same, where the rounds fold into the outer local `acc`. `op` is as for a kernel's accumulator. */
#define CX_EACH_REDUCE(k, begin, end, acc, op) CX_EACH_LOOP_(k, begin, end, CX_FOLDING_STEP_(k, acc, op))

/** In a body: updates `*p` atomically and returns its old value. For 32- and 64-bit integers, float and double. */
#define cx_atomic_add(p, value) CX_ATOMIC_(add, p)((p), (value))
#define cx_atomic_min(p, value) CX_ATOMIC_(min, p)((p), (value))
#define cx_atomic_max(p, value) CX_ATOMIC_(max, p)((p), (value))
#define cx_atomic_exchange(p, value) CX_ATOMIC_(exchange, p)((p), (value))

/** The same, storing `desired` only if `*p` has the bits of `expected`. */
#define cx_atomic_cas(p, expected, desired) CX_ATOMIC_(cas, p)((p), (expected), (desired))

/** The same, for the integers only. */
#define cx_atomic_and(p, value) CX_BITWISE_ATOMIC_(cx_atomic_and_, p)((p), (value))
#define cx_atomic_or(p, value) CX_BITWISE_ATOMIC_(cx_atomic_or_, p)((p), (value))
#define cx_atomic_xor(p, value) CX_BITWISE_ATOMIC_(cx_atomic_xor_, p)((p), (value))

/** In a body, or in a function that it calls: records a failure, and returns. When the kernel has finished, its step
 *  fails with `code` and the message "KERNEL (FILE:LINE): TEXT NUMBER". The least `number_` is the one reported. */
CX_API_ CX_COLD_ void cx_kernel_fail(cx_status code, const char *text, int64_t number_);

/* ---- Kernels as steps. Arguments are copied, and leaving one out is an error at connect. ---- */

/** CX_FOR(name, range, .param = value, ...) passes. */
#define CX_FOR(name, ...) CX_LAUNCH_(name, CX_KIND_FOR_, .cx_range_ = __VA_ARGS__)

/** CX_REDUCE(name, range, .param = value, ...) sends its accumulators, other than arrays. If all are arrays, it passes.
 */
#define CX_REDUCE(name, ...) CX_LAUNCH_(name, CX_KIND_REDUCE_, .cx_range_ = __VA_ARGS__)

/** CX_THEN(name, .param = value, ...) sends its CX_OUT values, in parameter order. */
#define CX_THEN(...) CX_LAUNCH_ONCE_(__VA_ARGS__, )

/** As a whole pointer argument: the k-th incoming value, read-only, wherever it lives. */
#define CX_IN(k, type) ((__typeof__(type) const *)cx_in_(k, CX_TYPE_(type)))

/** As a whole pointer argument of CX_THEN: a value to send. The kernel must write all of it. */
#define CX_OUT(type) ((__typeof__(type) *)cx_out_(CX_TYPE_(type)))

/** Compiles the kernels of `work` for a GPU, and runs nothing. Needs NVRTC but no GPU. Takes `work`.
 *  Returns CX_ERR_COMPILE with the kernel's name, file and line, or CX_ERR_UNAVAILABLE without NVRTC. */
CX_API_ cx_status cx_check_kernels(cx_sender *work, cx_error *err);

#endif
