/* What the macros of kernel.h expand to: the CPU code of a kernel, and its descriptor. */
#ifndef CEXEC_DETAIL_KERNEL_H
#define CEXEC_DETAIL_KERNEL_H

#include <cexec/detail/disjoint.h>
#include <cexec/detail/interior.h>
#include <cexec/detail/parameter.h>
#include <cexec/detail/preprocessor.h>
#include <cexec/detail/reducer.h>
#include <cexec/detail/shared.h>

/* ---- Walking a range, row by row ---- */

/* A reduction keeps this many partial results, on every CPU. */
enum { CX_LANES_ = 16 };

typedef struct cx_cursor_ {
  int64_t plane, row, col; /* from the range's corner */
} cx_cursor_;

CX_INLINE_ cx_cursor_ cx_cursor_at_(const cx_range *range, int rank, int64_t at) {
  cx_cursor_ cursor = {0, 0, at};
  if (rank > 1 && at > 0) {
    cursor.row = at / range->extent_[2];
    cursor.col = at % range->extent_[2];
  }
  if (rank > 2 && at > 0) {
    cursor.plane = cursor.row / range->extent_[1];
    cursor.row %= range->extent_[1];
  }
  return cursor;
}

CX_INLINE_ void cx_cursor_next_row_(const cx_range *range, int rank, cx_cursor_ *cursor) {
  cursor->col = 0;
  if (++cursor->row == range->extent_[1] && rank > 2) {
    cursor->row = 0;
    ++cursor->plane;
  }
}

/* How many whole rows of the cursor's plane are among the `cx_later_` iterations after its own row. They run together
 * with that one, so that the compiler works out their bounds once. */
CX_INLINE_ int64_t cx_cursor_rows_after_(const cx_range *range, int rank, const cx_cursor_ *cursor, int64_t cx_later_) {
  const int64_t cx_rows_ = rank > 1 && cursor->col == 0 && cx_later_ > 0 ? cx_later_ / range->extent_[2] : 0;
  return rank > 2 && cx_rows_ >= range->extent_[1] - cursor->row ? range->extent_[1] - cursor->row - 1 : cx_rows_;
}

/* The compiler is not told that iterations are independent, and checks for overlap at run time instead. Under `ivdep`
 * or `omp simd`, iterations would share a body's local arrays, and GCC reorders overlapping accesses within one
 * iteration. */
#ifdef __clang__
#define CX_PARTLY_UNROLLED_
#define CX_OVER_LANES_ _Pragma("clang loop unroll(disable)")
#define CX_UNROLLED_
#else
#define CX_PARTLY_UNROLLED_ _Pragma("GCC unroll 4")
#define CX_OVER_LANES_ CX_PARTLY_UNROLLED_
#define CX_UNROLLED_ _Pragma("GCC unroll 16")
#endif

/* An array may have rows that are shorter than the lanes. The loop over lanes then never runs, but GCC would warn that
 * it goes too far. */
/* clang-format off */
#ifdef __clang__
#define CX_BEGIN_LANES_
#define CX_END_LANES_
#else
#define CX_BEGIN_LANES_ \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Waggressive-loop-optimizations\"")
#define CX_END_LANES_ _Pragma("GCC diagnostic pop")
#endif
/* clang-format on */

/* Without FMA, so that both versions give the same bits. The library chooses: ifuncs upset the sanitizers. */
#ifdef __x86_64__
#define CX_WIDE_ __attribute__((target("avx2")))
#define CX_HAS_WIDE_ 1
#else
#define CX_WIDE_
#define CX_HAS_WIDE_ 0
#endif

/* Vectorises loops that leave a remainder or need up to ten checks for overlap, and splits them at a test such as
 * `col > 0`. Keeps a short inner loop within one cache line: straddling two, a sparse product takes 45% longer.
 * Before GCC 12 this would undo the user's flags. */
#if CX_TUNES_GCC_
#define CX_TUNED_LOOPS_ __attribute__((optimize("vect-cost-model=dynamic", "split-loops", "align-loops=64:32:8")))
#else
#define CX_TUNED_LOOPS_
#endif

/* For the spare version, which few CPUs run, and for folding a few parts. These passes gain little there, and take a
 * tenth of the time to compile. -O1 would save more, but GCC would not inline the user's functions into it.
 * One of them forms FMAs, so where the user's flags allow those, the two versions would round differently. */
#if CX_TUNES_GCC_ && CX_HAS_WIDE_ && !defined __FP_FAST_FMA
#define CX_LIGHT_LOOPS_                                                                                          \
  __attribute__((optimize("vect-cost-model=dynamic", "split-loops", "align-loops=64:32:8", "no-schedule-insns2", \
                          "no-gcse", "no-expensive-optimizations", "no-rerun-cse-after-loop", "no-dse",          \
                          "no-cprop-registers", "no-tree-vrp", "no-tree-pre", "no-tree-dse", "no-tree-bit-ccp",  \
                          "no-forward-propagate")))
#else
#define CX_LIGHT_LOOPS_ CX_TUNED_LOOPS_
#endif

/* ---- Bodies and steps ---- */

/* clang-format off */
/* The body as a function of one iteration. Its accumulators are plain locals, and the clean-up of cx_watch_ stores
 * them back into their lane, also on `return`. */
#define CX_ITERATION_(name, indices, params, results, ...)                                                          \
  CX_INLINE_ void cx_store_##name(CX_UNUSED_ const struct cx_watch_of_##name *cx_watch_) {                          \
    CX_EACH_TUPLE_(CX_RESULT_STORE_, cx_watch_, results)                                                            \
  }                                                                                                                 \
  CX_INLINE_ CX_BODY_ATTRIBUTES_(params) void cx_body_##name(                                                       \
      struct cx_lanes_of_##name *cx_lanes_, int cx_lane_                                                            \
      CX_EACH_INDEX_(CX_INDEX_PARAM_, ~, CX_OPEN_ indices) CX_EACH_TUPLE_(CX_PARAM_OF_BODY_, name, params)) {       \
    CX_EACH_TUPLE_(CX_RESULT_LOAD_, name, results)                                                                  \
    __attribute__((cleanup(cx_store_##name), unused))                                                               \
    const struct cx_watch_of_##name cx_watch_ = {cx_lanes_, cx_lane_ CX_EACH_TUPLE_(CX_RESULT_WATCH_, ~, results)}; \
    __VA_ARGS__                                                                                                     \
  }

#define CX_ONCE_BODY_(name, params, ...)                                         \
  CX_INLINE_ CX_BODY_ATTRIBUTES_(params) void cx_body_##name(                    \
      CX_UNUSED_ int cx_none_ CX_EACH_TUPLE_(CX_PARAM_OF_BODY_, name, params)) { \
    __VA_ARGS__                                                                  \
  }

#define CX_LAUNCH_(name, kind, ...)                                                                        \
  _Generic(CX_KNOWN_(kernel, name), default: cx_launch_(                                                   \
      &cx_kernel_of_##name, cx_##kind##of_##name, &(const struct cx_args_##name){__VA_ARGS__},             \
      __extension__ #__VA_ARGS__))
/* clang-format on */
#define CX_LAUNCH_ONCE_(name, ...) CX_LAUNCH_(name, CX_KIND_THEN_, .cx_range_ = {.rank_ = 0}, __VA_ARGS__)

/* Keeps GCC from listing the macros below under each error. Further up, it would hide the user's own warnings. */
#pragma GCC system_header

/* ---- One piece of text for each index or accumulator ---- */

#define CX_INDEX_PARAM_(unused, index) , CX_UNUSED_ const int64_t index
#define CX_INDEX_ARGS_1(col) col
#define CX_INDEX_ARGS_2(col) cx_row_, col
#define CX_INDEX_ARGS_3(col) cx_plane_, cx_row_, col

#define CX_RESULT_MEMBER_(name, type, acc, op) \
  CX_NEXT_ALIGNED_(__alignof__(CX_RESULT_TYPE_(name, acc))) CX_RESULT_TYPE_(name, acc) acc;
#define CX_RESULT_ALIGNMENT_(name, type, acc, op) CX_STRUCT_ALIGNED_(__alignof__(CX_RESULT_TYPE_(name, acc)))
#define CX_RESULT_LANES_(name, type, acc, op) CX_RESULT_TYPE_(name, acc) acc[CX_LANES_];
#define CX_RESULT_ADDRESS_(name, type, acc, op) CX_RESULT_TYPE_(name, acc) * acc;
#define CX_RESULT_LOAD_(name, type, acc, op) CX_RESULT_TYPE_(name, acc) acc = cx_lanes_->acc[cx_lane_];
#define CX_RESULT_WATCH_(unused, type, acc, op) , &acc
#define CX_RESULT_STORE_(watch, type, acc, op) \
  (watch)->cx_lanes_->acc[(watch)->cx_lane_] = \
      CX_AFTER_ITERATION_(op, (watch)->cx_lanes_->acc[(watch)->cx_lane_], *(watch)->acc);
#define CX_RESULT_CLEAR_LANES_(name, type, acc, op) \
  CX_UNROLLED_                                      \
  for (int cx_l_ = 0; cx_l_ < CX_LANES_; ++cx_l_) cx_lanes_.acc[cx_l_] = CX_IDENTITY_(name, acc, op);
#define CX_RESULT_HALVE_(half, name, acc, op)  \
  CX_UNROLLED_                                 \
  for (int cx_l_ = 0; cx_l_ < (half); ++cx_l_) \
    cx_lanes_.acc[cx_l_] = CX_COMBINE_(name, acc, op, cx_lanes_.acc[cx_l_], cx_lanes_.acc[cx_l_ + (half)]);
#define CX_RESULT_FOLD_LANES_(name, type, acc, op) \
  CX_RESULT_HALVE_(8, name, acc, op)               \
  CX_RESULT_HALVE_(4, name, acc, op)               \
  CX_RESULT_HALVE_(2, name, acc, op)               \
  ((struct cx_results_##name *)cx_part_)->acc = CX_COMBINE_(name, acc, op, cx_lanes_.acc[0], cx_lanes_.acc[1]);
#define CX_RESULT_FOLD_PARTS_(name, type, acc, op)                                                     \
  {                                                                                                    \
    CX_UNUSED_ const struct cx_results_##name *cx_each_ = (const struct cx_results_##name *)cx_parts_; \
    CX_RESULT_TYPE_(name, acc) cx_sofar_ = CX_IDENTITY_(name, acc, op);                                \
    for (int64_t cx_k_ = 0; cx_k_ < cx_count_; ++cx_k_)                                                \
      cx_sofar_ = CX_COMBINE_(name, acc, op, cx_sofar_, cx_each_[cx_k_].acc);                          \
    ((struct cx_results_##name *)cx_total_)->acc = cx_sofar_;                                          \
  }
#define CX_RESULT_FIELD_(name, type, acc, op)                                                              \
  {#acc,  #type, #op, CX_TYPE_OF_(*cx_like_##name##_cx_##acc), 0, offsetof(struct cx_results_##name, acc), \
   false, NULL,  NULL},

/* A misspelt type, an unknown reducer or one that does not take the type is reported once, by the check. Such a misfit
 * is then given operands of a type that it takes, and its result is not used. The variables are never defined. */
/* clang-format off */
#define CX_RESULT_CHECK_(name, type, acc, op)                                                                   \
  extern CX_SPELT_(type) *cx_like_##name##_cx_##acc;                                                            \
  CX_REQUIRE_KNOWN_(reducer, op, cx_reducer_of_##name##_cx_##acc)                                               \
  enum {                                                                                                        \
    cx_misfit_##name##_cx_##acc = CX_WITH_REDUCER_(name, acc, op, !CX_SUITS_(op, *cx_like_##name##_cx_##acc))   \
  };                                                                                                            \
  _Static_assert(!cx_misfit_##name##_cx_##acc, #name ": " #op " does not take " #type "; define a CX_REDUCER"); \
  extern __typeof__(CX_WITH_REDUCER_(name, acc, op, __builtin_choose_expr(                                      \
      cx_misfit_##name##_cx_##acc, (cx_element_of_##op##_ *)0, cx_like_##name##_cx_##acc)))                     \
      cx_operand_##name##_cx_##acc;
#define CX_WITH_REDUCER_(name, acc, op, use) \
  _Generic(CX_KNOWN_QUIETLY_(reducer, op, cx_reducer_of_##name##_cx_##acc), default: use)

#define CX_RESULT_TYPE_(name, acc) __typeof__(*cx_like_##name##_cx_##acc)
#define CX_IDENTITY_(name, acc, op)                                                                             \
  CX_WITH_REDUCER_(name, acc, op, __builtin_choose_expr(cx_misfit_##name##_cx_##acc, *cx_like_##name##_cx_##acc, \
                   cx_identity_##op((__typeof__(cx_operand_##name##_cx_##acc))0)))
#define CX_COMBINE_(name, acc, op, a, b)                                                                        \
  CX_WITH_REDUCER_(name, acc, op, __builtin_choose_expr(cx_misfit_##name##_cx_##acc, *cx_like_##name##_cx_##acc, \
                   __extension__(__typeof__(*cx_operand_##name##_cx_##acc)) cx_combine_##op(                    \
                       __builtin_choose_expr(cx_misfit_##name##_cx_##acc, *cx_operand_##name##_cx_##acc, a),    \
                       __builtin_choose_expr(cx_misfit_##name##_cx_##acc, *cx_operand_##name##_cx_##acc, b))))
/* clang-format on */

/* ---- Whole kernels ---- */

/* clang-format off */
#define CX_ARGS_STRUCT_(name, params)              \
  CX_BEGIN_UNPACKED_                               \
  struct cx_args_##name {                          \
    cx_range cx_range_;                            \
    CX_EACH_TUPLE_(CX_PARAM_MEMBER_, name, params) \
  } CX_STRUCT_ALIGNED_(CX_PARAM_ALIGNMENT_);       \
  CX_END_UNPACKED_

#define CX_RESULT_STRUCTS_(name, results)                         \
  CX_BEGIN_UNPACKED_                                              \
  struct cx_results_##name {                                      \
    CX_EACH_TUPLE_(CX_RESULT_MEMBER_, name, results) char cx_end_;\
  } CX_ALIGNED_BY_(CX_RESULT_ALIGNMENT_, name, results);          \
  struct cx_lanes_of_##name {                                     \
    CX_EACH_TUPLE_(CX_RESULT_LANES_, name, results) char cx_end_; \
  };                                                              \
  struct cx_watch_of_##name {                                     \
    struct cx_lanes_of_##name *cx_lanes_;                         \
    int cx_lane_;                                                 \
    CX_EACH_TUPLE_(CX_RESULT_ADDRESS_, name, results)             \
  };                                                              \
  CX_END_UNPACKED_
/* clang-format on */

/* The members that both a kernel and a function have had since version 0.2. */
#define CX_SINCE_0_2_(features, pointee_sizes) \
  features, sizeof(cx_field_), &cx_needs_libcexec_0_2_or_later_, CX_FACTS_, CX_PACK_, pointee_sizes

/* A step of the wrong kind names a deprecated constant. That is only a warning, because version 0.1 compiled such
 * a step. Connecting refuses it. */
#define CX_STEP_(name, kind) cx_##kind##of_##name = kind
#define CX_WRONG_STEP_(name, kind, right) \
  cx_##kind##of_##name __attribute__((__deprecated__(#name " is a " right "_KERNEL, so use " right))) = kind
#define CX_STEPS_(name, right, text, wrong, also_wrong) \
  CX_STEP_(name, right), CX_WRONG_STEP_(name, wrong, text), CX_WRONG_STEP_(name, also_wrong, text)
#define CX_STEPS_OF_CX_KIND_FOR_(name) CX_STEPS_(name, CX_KIND_FOR_, "CX_FOR", CX_KIND_REDUCE_, CX_KIND_THEN_)
#define CX_STEPS_OF_CX_KIND_REDUCE_(name) CX_STEPS_(name, CX_KIND_REDUCE_, "CX_REDUCE", CX_KIND_FOR_, CX_KIND_THEN_)
#define CX_STEPS_OF_CX_KIND_THEN_(name) CX_STEPS_(name, CX_KIND_THEN_, "CX_THEN", CX_KIND_FOR_, CX_KIND_REDUCE_)

/* clang-format off */
#define CX_DESCRIPTOR_(name, kind, rank, indices, params, results, results_size, run_wide, fold, ...)              \
  CX_PARAM_LIST_(name, params)                                                                                     \
  CX_IF_ANY_SHAPE_(params, CX_SUBSCRIPT_FUNCTION_, CX_IGNORE_)(name, params)                                       \
  static const cx_field_ cx_result_list_##name[] = {CX_EACH_TUPLE_(CX_RESULT_FIELD_, name, results) CX_NO_FIELD_}; \
  CX_MAKE_KNOWN_(kernel, name)                                                                                     \
  enum { CX_STEPS_OF_##kind(name) };                                                                               \
  static uint64_t cx_memo_##name;                                                                                  \
  static CX_UNUSED_ const cx_kernel_ cx_kernel_of_##name = {                                                       \
      CX_SIZE_OF_(cx_kernel_), kind, rank, #name, __FILE__, __LINE__, CX_TEXT_ indices,                            \
      __extension__ #__VA_ARGS__, CX_LIST_FOR_(cx_kernel_of_##name),                                               \
      cx_param_list_##name, cx_result_list_##name,                                                                 \
      sizeof(struct cx_args_##name), _Alignof(struct cx_args_##name), results_size,                                \
      cx_run_of_##name, run_wide, fold, &cx_memo_##name,                                                           \
      CX_SINCE_0_2_(0 CX_EACH_TUPLE_(CX_PARAM_FEATURE_, ~, params), CX_POINTEE_SIZES_(name, params)),              \
      CX_IF_ANY_SHAPE_(params, cx_subscript_of_##name, NULL),                                                      \
      CX_IF_DISJOINT_(kind, rank, CX_DISJOINT_IF_WORTH_IT_, CX_NO_DISJOINT_)(name, #__VA_ARGS__)};                 \
  CX_EMBEDDING_POINT_(cx_kernel_of_##name)
/* clang-format on */

/* `names` is (, a, b, ...) for the parameters. Such lists are made once and passed on, which is quicker to compile. */
#define CX_CALL_BODY_(name, rank, names, lane, col) \
  cx_body_##name(&cx_lanes_, lane, CX_INDEX_ARGS_##rank(col) CX_OPEN_ names)

#define CX_RANGE_LOOP_(name, kind, rank, params, results, declared, names)                                             \
  CX_INLINE_ void cx_loop_of_##name(CX_UNUSED_ int cx_version_, const cx_range *cx_space_, int64_t cx_at_,             \
                                    int64_t cx_end_, CX_UNUSED_ void *cx_part_ CX_OPEN_ declared) {                    \
    enum { cx_reduces_ = (int)(kind) == CX_KIND_REDUCE_ };                                                             \
    struct cx_lanes_of_##name cx_lanes_;                                                                               \
    CX_EACH_TUPLE_(CX_RESULT_CLEAR_LANES_, name, results)                                                              \
    for (cx_cursor_ cx_where_ = cx_cursor_at_(cx_space_, rank, cx_at_); cx_at_ < cx_end_;                              \
         cx_cursor_next_row_(cx_space_, rank, &cx_where_)) {                                                           \
      CX_UNUSED_ const cx_i64_ cx_plane_ = cx_space_->begin_[0] + cx_where_.plane;                                     \
      CX_UNUSED_ cx_i64_ cx_row_ = cx_space_->begin_[1] + cx_where_.row;                                               \
      const cx_i64_ cx_col_ = cx_space_->begin_[2] + cx_where_.col;                                                    \
      cx_i64_ cx_left_ = cx_end_ - cx_at_;                                                                             \
      if ((rank) > 1 && cx_left_ > cx_space_->extent_[2] - cx_where_.col)                                              \
        cx_left_ = cx_space_->extent_[2] - cx_where_.col;                                                              \
      cx_at_ += cx_left_;                                                                                              \
      const cx_i64_ cx_more_ = cx_reduces_ ? 0 : cx_cursor_rows_after_(cx_space_, rank, &cx_where_, cx_end_ - cx_at_); \
      const cx_i64_ cx_last_ = cx_row_ + cx_more_;                                                                     \
      cx_where_.row += cx_more_;                                                                                       \
      cx_at_ += cx_more_ * cx_left_;                                                                                   \
      CX_TRY_INTERIOR_(name, kind, rank, params, names);                                                               \
      const cx_i64_ cx_whole_ = cx_reduces_ ? cx_left_ & -CX_LANES_ : cx_left_;                                        \
      if (!cx_reduces_ && cx_col_ < cx_col_ + cx_whole_) {                                                             \
        cx_i64_ cx_next_row_ = cx_row_;                                                                                \
        do {                                                                                                           \
          cx_row_ = CX_NEXT_ROW_(rank, cx_next_row_);                                                                  \
          CX_ALONG_ROW_(rank)                                                                                          \
          for (cx_i64_ cx_c_ = cx_col_; cx_c_ < cx_col_ + cx_whole_; ++cx_c_)                                          \
            CX_CALL_BODY_(name, rank, names, 0, cx_c_);                                                                \
        } while ((rank) > 1 && ++cx_next_row_ <= cx_last_);                                                            \
      }                                                                                                                \
      for (cx_i64_ cx_k_ = 0; cx_reduces_ && cx_k_ < cx_whole_; cx_k_ += CX_LANES_) {                                  \
        CX_OVER_LANES_                                                                                                 \
        for (int cx_l_ = 0; cx_l_ < CX_LANES_; ++cx_l_)                                                                \
          CX_CALL_BODY_(name, rank, names, cx_l_, cx_col_ + cx_k_ + cx_l_);                                            \
      }                                                                                                                \
      for (cx_i64_ cx_k_ = cx_whole_; cx_k_ < cx_left_; ++cx_k_) CX_CALL_BODY_(name, rank, names, 0, cx_col_ + cx_k_); \
    }                                                                                                                  \
    CX_EACH_TUPLE_(CX_RESULT_FOLD_LANES_, name, results)                                                               \
  }

/* Defines `run`, a cx_run_fn_. GCC heeds `restrict` only on the parameters of a function that is not inlined, so the
 * loop is in one of its own. The last three lists declare its parameters, pass them in, and pass them on. */
#define CX_RUN_FUNCTION_(run, loop, target, tuning, version, name, declared, passed_in, passed_on)                  \
  static target tuning __attribute__((__noinline__)) void loop(const cx_range *cx_space_, int64_t cx_at_,           \
                                                               int64_t cx_end_, void *cx_part_ CX_OPEN_ declared) { \
    cx_loop_of_##name(version, cx_space_, cx_at_, cx_end_, cx_part_ CX_OPEN_ passed_on);                            \
  }                                                                                                                 \
  static target void run(const void *cx_packed_, int64_t cx_at_, int64_t cx_end_, void *cx_part_) {                 \
    const struct cx_args_##name *cx_args_ = (const struct cx_args_##name *)cx_packed_;                              \
    loop(&cx_args_->cx_range_, cx_at_, cx_end_, cx_part_ CX_OPEN_ passed_in);                                       \
  }

/* clang-format off */
#define CX_CHECKED_RUNS_(name, kind, rank, params, results, declared, passed_in, names)                          \
  CX_BEGIN_LANES_                                                                                                \
  CX_RANGE_LOOP_(name, kind, rank, params, results, declared, names)                                             \
  CX_END_LANES_                                                                                                  \
  CX_RUN_FUNCTION_(cx_run_of_##name, cx_plain_loop_of_##name, , CX_LIGHT_LOOPS_,                                 \
                   CX_HAS_WIDE_ ? CX_SPARE_ : CX_USUAL_, name, declared, passed_in, names)                       \
  CX_RUN_FUNCTION_(cx_run_wide_of_##name, cx_wide_loop_of_##name, CX_WIDE_, CX_TUNED_LOOPS_,                     \
                   CX_HAS_WIDE_ ? CX_USUAL_ : CX_SPARE_, name, declared, passed_in, names)

#define CX_DISJOINT_RUN_(name, params)                                                                           \
  CX_BEGIN_DISJOINT_                                                                                             \
  CX_RUN_FUNCTION_(cx_run_disjoint_of_##name, cx_disjoint_loop_of_##name, CX_WIDE_, CX_TUNED_LOOPS_,             \
                   CX_DISJOINT_, name, (CX_EACH_TUPLE_(CX_PARAM_RESTRICTED_, name, params)),                     \
                   (CX_EACH_TUPLE_(CX_PARAM_TO_RESTRICTED_, *cx_args_, params)),                                 \
                   (CX_EACH_TUPLE_(CX_PARAM_FROM_RESTRICTED_, name, params)))                                    \
  CX_END_DISJOINT_

#define CX_RANGE_KERNEL_(name, kind, indices, params, results, ...)                             \
  CX_EACH_TUPLE_(CX_RESULT_CHECK_, name, results)                                               \
  CX_ARGS_STRUCT_(name, params)                                                                 \
  CX_RESULT_STRUCTS_(name, results)                                                             \
  CX_ITERATION_(name, indices, params, results, __VA_ARGS__)                                    \
  CX_IF_SEEKS_INTERIOR_(kind, params, CX_WIDTH_FUNCTION_)(name, CX_RANK_OF_ indices, params,    \
                                                          __VA_ARGS__)                          \
  CX_CHECKED_RUNS_(name, kind, CX_RANK_OF_ indices, params, results,                            \
                   (CX_EACH_TUPLE_(CX_PARAM_OF_LOOP_, name, params)),                           \
                   (CX_EACH_TUPLE_(CX_PARAM_ARG_, *cx_args_, params)),                          \
                   (CX_EACH_TUPLE_(CX_PARAM_NAME_, ~, params)))                                 \
  CX_IF_DISJOINT_(kind, CX_RANK_OF_ indices, CX_DISJOINT_RUN_, CX_IGNORE_)(name, params)        \
  static CX_LIGHT_LOOPS_ void cx_fold_##name(                                                   \
      CX_UNUSED_ void *cx_total_, CX_UNUSED_ const void *cx_parts_,                             \
      CX_UNUSED_ int64_t cx_count_) {                                                           \
    CX_EACH_TUPLE_(CX_RESULT_FOLD_PARTS_, name, results)                                        \
  }                                                                                             \
  CX_DESCRIPTOR_(name, kind, CX_RANK_OF_ indices, indices, params, results,                     \
                 sizeof(struct cx_results_##name), cx_run_wide_of_##name,                       \
                 (int)(kind) == CX_KIND_REDUCE_ ? cx_fold_##name : NULL, __VA_ARGS__)
/* clang-format on */

#define CX_ONCE_KERNEL_(name, params, ...)                                                                    \
  CX_ARGS_STRUCT_(name, params)                                                                               \
  CX_ONCE_BODY_(name, params, __VA_ARGS__)                                                                    \
  static void cx_run_of_##name(const void *cx_packed_, CX_UNUSED_ int64_t cx_at_, CX_UNUSED_ int64_t cx_end_, \
                               CX_UNUSED_ void *cx_part_) {                                                   \
    CX_UNUSED_ const struct cx_args_##name *cx_args_ = (const struct cx_args_##name *)cx_packed_;             \
    cx_body_##name(0 CX_EACH_TUPLE_(CX_PARAM_ARG_, *cx_args_, params));                                       \
  }                                                                                                           \
  CX_DESCRIPTOR_(name, CX_KIND_THEN_, 0, (), params, (), 0, cx_run_of_##name, NULL, __VA_ARGS__)

#endif
