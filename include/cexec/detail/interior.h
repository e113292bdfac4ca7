/* Runs the interior of a row apart from its ends.
 *
 * A periodic or clamped stencil tests its last index, as in `x + 1 < nx ? x + 1 : 0`, and a loop with such a test is
 * not vectorised. So the columns from 1 to nx - 3 get a loop of their own, in which the compiler can see how each of
 * those tests turns out; GCC cannot see that for nx - 2. nx is taken from an array's shape. A wrong guess only costs
 * speed: the loop's bounds make all that the compiler is told true. tests/package/kernels_vectorise.sh checks that the
 * compilers follow. */
#ifndef CEXEC_DETAIL_INTERIOR_H
#define CEXEC_DETAIL_INTERIOR_H

#include <cexec/detail/parameter.h>

/* ---- The width of a row ---- */

/* The preprocessor cannot take a shape apart, so it serves as subscripts. What they leave of 2 x ... x 2 bytes tells
 * how many there are. */
#define CX_EXTENTS_LEFT_(shape) sizeof(((char(*)[2][2][2][2][2][2][2])0)shape)
#define CX_HAS_EXTENTS_(count) (cx_extents_left_ == 256 >> (count))

/* Takes the last extent of the first array that has one for each index. In cx_probe_, that dimension has a stride of 1
 * and those before it have 0. */
#define CX_PARAM_WIDTH_(...) CX_BY_SHAPE_(WIDTH_, __VA_ARGS__)
#define CX_UNSHAPED_WIDTH_(name, type, param)
/* clang-format off */
#define CX_SHAPED_WIDTH_(name, type, param, shape)                                                            \
  {                                                                                                           \
    enum { cx_extents_left_ = CX_WITH_SHAPES_(name, CX_EXTENTS_LEFT_(shape)) };                               \
    __extension__ struct cx_probe_ {                                                                          \
      char cx_[1][!CX_HAS_EXTENTS_(2)][!CX_HAS_EXTENTS_(3)][!CX_HAS_EXTENTS_(4)][!CX_HAS_EXTENTS_(5)]         \
              [!CX_HAS_EXTENTS_(6)][!CX_HAS_EXTENTS_(7)][!CX_HAS_EXTENTS_(8)];                                \
    };                                                                                                        \
    if (cx_extents_left_ <= 256 >> cx_rank_)                                                                  \
      return (cx_i64_)CX_WITH_SHAPES_(name, __builtin_offsetof(struct cx_probe_, cx_ shape));                 \
  }

#define CX_HAS_IF_(text) (__builtin_strstr(text, "if (") || __builtin_strstr(text, "if("))

/* It gives 0 for a body with no test, which keeps its single loop: that is aligned, and quicker to compile. */
#define CX_WIDTH_FUNCTION_(name, rank, params, ...)                                                           \
  enum { cx_is_short_##name = sizeof(__extension__ #__VA_ARGS__) <= CX_SHORT_BODY_ };                         \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Warray-bounds\"")                         \
  CX_INLINE_ int64_t cx_width_of_##name(                                                                      \
      CX_UNUSED_ int cx_none_ CX_EACH_TUPLE_(CX_PARAM_OF_LOOP_, name, params)) {                              \
    enum { cx_rank_ = rank };                                                                                 \
    static const char cx_text_[] = __extension__ #__VA_ARGS__;                                                \
    if (!__builtin_strchr(cx_text_, '?') && !CX_HAS_IF_(cx_text_)) return 0;                                  \
    CX_EACH_TUPLE_(CX_PARAM_WIDTH_, name, params)                                                             \
    return 0;                                                                                                 \
  }                                                                                                           \
  _Pragma("GCC diagnostic pop")
/* clang-format on */

/* ---- The rows ---- */

/* The versions of a kernel's loop. Few CPUs run the spare one, so an interior is not worth compiling there. */
enum { CX_SPARE_, CX_USUAL_, CX_DISJOINT_ };

/* The interior of a long row starts where its vectors are aligned, if the row's are. That saves more than the columns
 * before it cost. In the disjoint version they are unrolled and become a vector, so a row of any length starts there.
 * That takes too long to compile if the body has more than CX_SHORT_BODY_ characters. */
enum { CX_LONG_ROW_ = 200, CX_ALIGNED_COLUMN_ = 8, CX_SHORT_BODY_ = 400 };

/* Many kernels never run at a row's end. If GCC knew the column there, it would warn that `u[y][x - 1]` is out of
 * bounds. */
CX_INLINE_ int64_t cx_hidden_(int64_t cx_value_) {
  __asm__("" : "+r"(cx_value_));
  return cx_value_;
}

/* GCC would keep a running address for each subscript, and spill them, and copy the loop for a test such as `y > 0`. It
 * does neither if the row's number is hidden. Unrolling costs each row about what it saves, and doubles the time to
 * compile. */
#if CX_TUNES_GCC_
#define CX_NEXT_ROW_(rank, row) ((rank) > 1 ? cx_hidden_(row) : (row))
#define CX_ALONG_ROW_(rank) CX_PASTE_(CX_ALONG_ROW_OF_RANK_, rank)
#define CX_ALONG_ROW_OF_RANK_1 CX_PARTLY_UNROLLED_
#define CX_ALONG_ROW_OF_RANK_2
#define CX_ALONG_ROW_OF_RANK_3
#else
#define CX_NEXT_ROW_(rank, row) (row)
#define CX_ALONG_ROW_(rank) CX_PARTLY_UNROLLED_
#endif

/* clang-format off */
#ifdef __clang__
/* Clang has to be told what follows from the bounds. */
#define CX_INTERIOR_(rank, from, to, width, body)                            \
  for (cx_i64_ cx_c_ = from; cx_c_ < (to); ++cx_c_) {                        \
    __builtin_assume(cx_c_ > 0);                                             \
    __builtin_assume(cx_c_ + 1 < (width));                                   \
    __builtin_assume(cx_c_ < (width) - 1);                                   \
    body;                                                                    \
  }
#else
/* GCC 12 cannot be told, and draws its own conclusions only from this form: the loop counts from 0, and its exit
 * compares x + 1 with a bound that was seen to be below width - 1. */
#define CX_INTERIOR_(rank, from, to, width, body)                   \
  if ((to) < (width) - 1) {                                         \
    const cx_i64_ cx_second_ = (from) + 1;                          \
    CX_ALONG_ROW_(rank)                                             \
    for (cx_i64_ cx_k_ = 0; cx_second_ + cx_k_ <= (to); ++cx_k_) {  \
      const cx_i64_ cx_next_ = cx_second_ + cx_k_;                  \
      const cx_i64_ cx_c_ = cx_next_ - 1;                           \
      body;                                                         \
    }                                                               \
  }
#endif

/* A part of CX_RANGE_LOOP_, whose variables it uses. If the current rows lie within the width and reach its interior,
 * it runs them and continues the loop. Running the ends of all those rows afterwards would take fewer instructions, but
 * half as long again at a width of 512, where they compete for a few sets of the cache. */
#define CX_RUN_ROWS_WITH_INTERIOR_(name, rank, names)                                                              \
  const cx_i64_ cx_width_ = cx_width_of_##name(0 CX_OPEN_ names);                                                  \
  const cx_i64_ cx_stop_ = cx_col_ + cx_left_;                                                                     \
  if (cx_version_ != CX_SPARE_ && __builtin_expect(cx_width_ > 0 && cx_col_ >= 0 && cx_stop_ <= cx_width_, 1)) {   \
    const bool cx_unrolls_ = cx_version_ == CX_DISJOINT_ && cx_is_short_##name;                                    \
    const bool cx_aligns_ = cx_unrolls_ ? cx_col_ == 0 : cx_width_ >= CX_LONG_ROW_;                                \
    const cx_i64_ cx_head_ = cx_aligns_ ? CX_ALIGNED_COLUMN_ : 1;                                                  \
    const cx_i64_ cx_from_ = cx_col_ > cx_head_ ? cx_col_ : cx_head_;                                              \
    const cx_i64_ cx_to_ = cx_stop_ < cx_width_ - 2 ? cx_stop_ : cx_width_ - 2;                                    \
    if (__builtin_expect(cx_from_ < cx_to_ && (!cx_unrolls_ || cx_width_ > CX_ALIGNED_COLUMN_ + 2), 1)) {          \
      const cx_i64_ cx_rest_ = cx_hidden_(cx_to_);                                                                 \
      for (cx_i64_ cx_next_row_ = cx_row_; cx_next_row_ <= cx_last_; ++cx_next_row_) {                             \
        cx_row_ = CX_NEXT_ROW_(rank, cx_next_row_);                                                                \
        if (cx_unrolls_ && cx_aligns_) {                                                                           \
          CX_UNROLLED_                                                                                             \
          for (int cx_k_ = 0; cx_k_ < CX_ALIGNED_COLUMN_; ++cx_k_) CX_CALL_BODY_(name, rank, names, 0, cx_k_);     \
        }                                                                                                          \
        for (cx_i64_ cx_k_ = cx_col_; !cx_unrolls_ && cx_k_ < cx_from_; ++cx_k_)                                   \
          CX_CALL_BODY_(name, rank, names, 0, cx_hidden_(cx_k_));                                                  \
        CX_INTERIOR_(rank, cx_from_, cx_to_, cx_width_, CX_CALL_BODY_(name, rank, names, 0, cx_c_))                \
        for (int cx_k_ = 0; cx_k_ < 2; ++cx_k_)                                                                    \
          if (cx_rest_ + cx_k_ < cx_stop_) CX_CALL_BODY_(name, rank, names, 0, cx_rest_ + cx_k_);                  \
      }                                                                                                            \
      continue;                                                                                                    \
    }                                                                                                              \
  }
/* clang-format on */

/* `piece` for a CX_FOR kernel with shapes, else a macro that does nothing. A reduction's lanes fix its bits. */
#define CX_IF_SEEKS_INTERIOR_(kind, params, piece) CX_SEEKS_INTERIOR_##kind(params, piece)
#define CX_SEEKS_INTERIOR_CX_KIND_FOR_(params, piece) CX_IF_ANY_SHAPE_(params, piece, CX_IGNORE_)
#define CX_SEEKS_INTERIOR_CX_KIND_REDUCE_(params, piece) CX_IGNORE_

#define CX_TRY_INTERIOR_(name, kind, rank, params, names) \
  CX_IF_SEEKS_INTERIOR_(kind, params, CX_RUN_ROWS_WITH_INTERIOR_)(name, rank, names)(void)0

#endif
