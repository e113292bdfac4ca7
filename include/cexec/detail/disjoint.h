/* A third version of a CX_FOR kernel with rows, in which each pointer parameter is `restrict`. It starts a row without
 * checking for overlap. The library runs it only where it has proved that promise: see segment/disjoint.h. */
#ifndef CEXEC_DETAIL_DISJOINT_H
#define CEXEC_DETAIL_DISJOINT_H

#include <cexec/detail/interior.h>
#include <cexec/detail/parameter.h>

/* `yes` if the kernel has this version, else `no`. With one index, the checks are made only once in a call.
 * Clang would take up to 60% longer to compile it, and not every kernel would gain. */
#if CX_TUNES_GCC_
#define CX_IF_DISJOINT_(kind, rank, yes, no) CX_PASTE_(CX_DISJOINT_IN_##kind, rank)(yes, no)
#else
#define CX_IF_DISJOINT_(kind, rank, yes, no) no
#endif
#define CX_DISJOINT_IN_CX_KIND_FOR_1(yes, no) no
#define CX_DISJOINT_IN_CX_KIND_FOR_2(yes, no) yes
#define CX_DISJOINT_IN_CX_KIND_FOR_3(yes, no) yes
#define CX_DISJOINT_IN_CX_KIND_REDUCE_1(yes, no) no
#define CX_DISJOINT_IN_CX_KIND_REDUCE_2(yes, no) no
#define CX_DISJOINT_IN_CX_KIND_REDUCE_3(yes, no) no
#define CX_DISJOINT_IN_CX_KIND_THEN_0(yes, no) no

/* For the descriptor. A body with an `if` would gain a tenth and take a third longer to compile, so it goes without. */
#define CX_DISJOINT_IF_WORTH_IT_(name, text) (__extension__(CX_HAS_IF_(text) ? NULL : cx_run_disjoint_of_##name))
#define CX_NO_DISJOINT_(name, text) NULL

/* This version knows the first columns of a row, where many kernels never run. The others warn of real mistakes. */
/* clang-format off */
#define CX_BEGIN_DISJOINT_                                       \
  _Pragma("GCC diagnostic push")                                 \
  _Pragma("GCC diagnostic ignored \"-Warray-bounds\"")           \
  _Pragma("GCC diagnostic ignored \"-Wstringop-overflow\"")      \
  _Pragma("GCC diagnostic ignored \"-Wstringop-overread\"")      \
  _Pragma("GCC diagnostic ignored \"-Wnull-dereference\"")       \
  _Pragma("GCC diagnostic ignored \"-Wuninitialized\"")          \
  _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
#define CX_END_DISJOINT_ _Pragma("GCC diagnostic pop")
/* clang-format on */

/* A pointer travels as a `void *restrict`, since one to a function cannot be `restrict`. */
#define CX_CAST_IF_POINTER_(like, to, value) \
  __builtin_choose_expr(CX_IS_POINTER_(like), (to)(cx_uptr_)CX_POINTER_OR_NULL_(value), value)

#define CX_PARAM_RESTRICTED_(...) CX_BY_SHAPE_(RESTRICTED_, __VA_ARGS__)
#define CX_SHAPED_RESTRICTED_(unused, type, param, shape) , void *restrict param
#define CX_UNSHAPED_RESTRICTED_(name, type, param)                                                  \
  , __typeof__(*__builtin_choose_expr(CX_IS_POINTER_(CX_MEMBER_(name, param)), (void *restrict *)0, \
                                      (__typeof__(CX_MEMBER_(name, param)) *)0)) param

#define CX_PARAM_TO_RESTRICTED_(...) CX_BY_SHAPE_(TO_RESTRICTED_, __VA_ARGS__)
#define CX_SHAPED_TO_RESTRICTED_ CX_SHAPED_ARG_
#define CX_UNSHAPED_TO_RESTRICTED_(args, type, param) , CX_CAST_IF_POINTER_((args).param, void *, (args).param)

#define CX_PARAM_FROM_RESTRICTED_(...) CX_BY_SHAPE_(FROM_RESTRICTED_, __VA_ARGS__)
#define CX_SHAPED_FROM_RESTRICTED_(unused, type, param, shape) , param
#define CX_UNSHAPED_FROM_RESTRICTED_(name, type, param) \
  , CX_CAST_IF_POINTER_(CX_MEMBER_(name, param), CX_POINTER_TYPE_(CX_MEMBER_(name, param)), param)

/* The comma turns an array, to which nothing can be cast, into a pointer. */
#define CX_POINTER_TYPE_(value) __typeof__((void)0, CX_POINTER_OR_NULL_(value))

#endif
