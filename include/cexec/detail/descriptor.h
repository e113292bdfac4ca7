/* What a program tells the library about its kernels.
 *
 * Compiled programs hold these layouts, so a member is only ever added at the end, and zero must mean what its absence
 * did. A library reads as much of a descriptor as it knows. So a member that an older library must not ignore comes
 * with a bit in `features_`, which that library refuses. A struct with no `features_` uses those of its owner. */
#ifndef CEXEC_DETAIL_DESCRIPTOR_H
#define CEXEC_DETAIL_DESCRIPTOR_H

#include <cexec/detail/types.h>

/* The bits of `features_` that this version understands. */
#define CX_FEATURE_PREPROCESSED_ UINT64_C(1)       /* a block with `preprocessed_` and `variables_` */
#define CX_FEATURE_SHAPES_ UINT64_C(2)             /* a kernel with `subscript_`, and a `shape_` in some parameter */
#define CX_FEATURE_ARRAY_ACCUMULATORS_ UINT64_C(4) /* a kernel with `reducer` and `merge_` in some parameter */
#define CX_KNOWN_FEATURES_ (CX_FEATURE_PREPROCESSED_ | CX_FEATURE_SHAPES_ | CX_FEATURE_ARRAY_ACCUMULATORS_)

/* Version 0.1.0 reads neither sizes nor features. It lacks this symbol, so the loader refuses to pair it with a program
 * whose descriptors hold the address. */
CX_API_DATA_ const char cx_needs_libcexec_0_2_or_later_;

/* Unused dimensions come first, with one index each, so that dimension 2 is always the fastest. */
typedef struct cx_range {
  int64_t begin_[3];
  int64_t extent_[3];
  const int64_t *limit_; /* cx_range_at: caps extent_[2] when the step runs */
  int32_t rank_;
  int32_t flaw_; /* why the range cannot be used, or 0 */
  int64_t reserved_[1];
  int64_t lanes_; /* cx_lanes, or 0 */
} cx_range;

/* A list of macros as it was written, "N, SQUARE(x)", and as the compiler expanded it, "16, ((x) * (x))". */
typedef struct cx_macros_ {
  const char *names;
  const char *values;
} cx_macros_;

/* The file that a CX_INCLUDE names. */
typedef struct cx_header_ {
  size_t size;         /* sizeof(cx_header_) */
  const char *path;    /* absolute, or from the folder of its block's file */
  const char *text;    /* as it was on disk */
  cx_macros_ listed;   /* the arguments of CX_INCLUDE, so the path comes first */
  cx_macros_ standard; /* those of the compiler and the C library */
} cx_header_;

/* A variable at file scope that kernels read. */
typedef struct cx_variable_ {
  const char *name; /* NULL ends a list */
  const volatile void *address_;
  size_t size;
} cx_variable_;

/* One CX_SHARED or CX_INCLUDE, or what cexec-cc adds. The blocks of a source file form a list, in the order of the
 * text. */
typedef struct cx_shared_ {
  struct cx_shared_ *next;
  const char *text; /* empty for a header */
  const char *file;
  int line;
  int order;
  const cx_header_ *header; /* NULL for CX_SHARED */
  void *memo;               /* NULL; for the library */
  size_t size;              /* sizeof(cx_shared_); 0 in version 0.1, whose blocks end here */
  uint64_t features_;
  size_t pack_; /* the n of a `#pragma pack(n)` or -fpack-struct=n that is in force at its start, or 0 */

  /* Only in the block of cx_add_preprocessed_, which has no text or header. */
  const char *preprocessed_;
  const cx_variable_ *variables_; /* may be NULL */
  size_t variable_stride_;        /* sizeof(cx_variable_) */
} cx_shared_;

/* Combines each of `count` elements of `into_` with that of `later_`. Without `later_`, it sets them to the identity.
 */
typedef void cx_merge_fn_(void *into_, const void *later_, int64_t count);

/* A parameter, placed in the kernel's argument struct; or an accumulator, placed in its result struct. An accumulator
 * that is an array counts as a parameter. */
typedef struct cx_field_ {
  const char *name; /* NULL ends a list */
  const char *type_name;
  const char *reducer; /* accumulators: "CX_SUM" and so on */
  cx_type_ type;
  cx_type_ pointee; /* 0 unless it points to an arithmetic type */
  size_t offset;
  bool is_pointer;

  /* Since version 0.2. */
  const char *shape_; /* "[ny][nx]" or NULL. With one, `type_name` is an element's, and the rest describes a pointer */
  cx_merge_fn_ *merge_; /* NULL unless it is an array accumulator */
} cx_field_;

enum { CX_KIND_FOR_ = 0, CX_KIND_REDUCE_ = 1, CX_KIND_THEN_ = 2 };

/* Runs the iterations begin..end-1, counted through the whole range. A reduction stores their results in `part`. */
typedef void cx_run_fn_(const void *args, int64_t begin, int64_t end, void *part);

/* Combines `count` result structs, in order, into `total`. No parts give the identity. */
typedef void cx_fold_fn_(void *total, const void *parts, int64_t count);

/* Stores, for each parameter, the size of what it points to; or SIZE_MAX if the compiler knows none. */
typedef void cx_pointee_sizes_fn_(size_t *sizes_);

enum { CX_MAX_EXTENTS_ = 8 };

/* Takes the shape of the parameter at `offset` as subscripts. For [ny][nx], it returns how many bytes a[ny][nx] lies
 * after `a`, modulo 2^64, given `char a[][lengths_[0]]...[lengths_[6]]`. From that the library works out the extents.
 * `*rest_` becomes the size of a[ny][nx], which shows how many extents there are.
 * `args` may have any alignment. */
typedef uint64_t cx_subscript_fn_(const void *args, size_t offset, const int *lengths_, size_t *rest_);

/* The bits of `facts_`: what the compiler did where C leaves it a choice. */
enum {
  CX_FACT_CLANG_ = 1 << 0,
  CX_FACT_SHORT_ENUMS_ = 1 << 1,
  CX_FACT_SIGNED_CHAR_ = 1 << 2,
  CX_FACT_UNSIGNED_CHAR_ = 1 << 3,
  CX_FACT_FLOAT_CONSTANTS_ = 1 << 4,
  CX_FACT_UNSIGNED_FIELDS_ = 1 << 5,
  CX_FACT_MICROSOFT_LAYOUT_ = 1 << 6,
  CX_FACT_WIDE_ENUMERATORS_ = 1 << 7,
  CX_FACT_SHORT_WCHAR_ = 1 << 8,
  CX_FACT_SIGNED_WRAPS_ = 1 << 9,
  CX_FACT_OPENMP_ = 1 << 10
};

typedef struct cx_kernel_ {
  size_t size; /* sizeof(cx_kernel_) */
  int kind;
  int rank; /* 0 for a run-once kernel */
  const char *name;
  const char *file;
  int line;
  const char *indices; /* "row, col" */
  const char *body;    /* with its braces, after macro expansion */
  cx_shared_ *const *shared;
  const cx_field_ *params;
  const cx_field_ *results;
  size_t args_size; /* the argument struct starts with a cx_range */
  size_t args_align;
  size_t results_size;
  cx_run_fn_ *run;
  cx_run_fn_ *run_wide; /* the same, for CPUs with AVX2 */
  cx_fold_fn_ *fold;    /* may be NULL unless it reduces */
  uint64_t *memo;       /* a zeroed word for the library */

  /* Since version 0.2. */
  uint64_t features_;
  size_t field_stride_; /* sizeof(cx_field_) */
  const char *library_; /* &cx_needs_libcexec_0_2_or_later_ */
  uint32_t facts_;
  uint32_t pack_; /* as in cx_shared_, at the body. The argument and result structs are never packed below 8 */
  cx_pointee_sizes_fn_ *pointee_sizes_; /* NULL if the fields tell them all */
  cx_subscript_fn_ *subscript_;         /* NULL if no parameter has a shape */
  cx_run_fn_ *run_disjoint_;            /* NULL, or `run_wide` with every pointer parameter `restrict` */
} cx_kernel_;

/* `text` is the initialiser of `args`, from which a missing argument is found. */
CX_API_ cx_sender *cx_launch_(const cx_kernel_ *kernel, int kind, const void *args, const char *text);

/* Stand-ins for pointers. No real address looks like them, and connecting replaces them. */
CX_API_ void *cx_in_(size_t k, cx_type_ type);
CX_API_ void *cx_out_(cx_type_ type);

#endif
