/* Kernels, their source files and their ranges, as the library knows them.
 *
 * base/descriptor.h makes these objects from the descriptors in a program. They do not change, apart from their memos,
 * and they last as long as the program or plugin that they describe. Their strings point into it. */
#ifndef CEXEC_BASE_KERNEL_H
#define CEXEC_BASE_KERNEL_H

#include "base/attachment.h"

#include <cexec/detail/algorithm.h>

#include <string.h>

/* Of a kernel's parameters, and of its accumulators. A set of parameters is a uint64_t. */
enum { MAX_PARAMS = 64 };

enum { KERNEL_NAME_BYTES = 256 };

static inline size_t type_size(cx_type_ type) { return (size_t)(type >> 8); }

/* ---- Source files ---- */

/* Macros as they were written, "N, SQUARE(x)", and as the compiler expanded them, "16, ((x) * (x))". */
typedef struct macro_list {
  const char *names;
  const char *values;
} macro_list;

/* The file that a CX_INCLUDE names. */
typedef struct included_header {
  const char *path;    /* absolute, or from the folder of its block's file */
  const char *text;    /* as it was on disk */
  macro_list listed;   /* the arguments of CX_INCLUDE, so the path comes first */
  macro_list standard; /* those of the compiler and the C library */
} included_header;

/* One CX_SHARED or CX_INCLUDE. */
typedef struct source_block {
  struct source_block *next;
  const char *text; /* empty for a header */
  const char *file;
  int line;
  const included_header *header; /* NULL for CX_SHARED */
  uint8_t pack;                  /* the `#pragma pack` or -fpack-struct in force at its start, or 0 */
} source_block;

/* A variable at file scope that the kernels of its file read. */
typedef struct host_variable {
  const char *name; /* NULL ends a list */
  const void *address;
  size_t size;
} host_variable;

/* The text that the kernels and functions of one file see. All files that have none share one empty object. */
typedef struct source_file {
  source_block *blocks;           /* in the order of the text */
  const char *preprocessed;       /* from cexec-cc: the declarations that its kernels reach. Otherwise NULL */
  const host_variable *variables; /* never NULL if there is `preprocessed`, though it may be empty */
  attachment_slot parsed;
  attachment_slot typed_kernels; /* the algorithms' kernels that use this text */
} source_file;

/* ---- Kernels ---- */

/* A parameter, placed in the kernel's argument struct; or an accumulator, placed in its result struct. An accumulator
 * that is an array is a parameter with a `shape` and a `reducer`; see base/array_accumulators.h. */
typedef struct field_info {
  const char *name; /* NULL ends a list */
  const char *type_name;
  const char *reducer; /* accumulators: "CX_SUM" and so on */
  cx_type_ type;
  cx_type_ pointee; /* 0 unless it points to an arithmetic type */
  size_t offset;
  bool is_pointer;
  const char *shape;   /* "[ny][nx]" or NULL. With a shape, `type_name` is that of an element */
  size_t pointee_size; /* of what it points to. 0 for void, a function or an incomplete type, or if not recorded */
  cx_merge_fn_ *merge; /* of an array accumulator */
} field_info;

/* What the user's compiler did where C leaves it a choice. All zero is GCC with no flags. */
typedef struct compiler_facts {
  bool is_clang;
  bool has_short_enums;      /* -fshort-enums */
  bool has_other_char_sign;  /* plain char is not signed as it is in the library */
  bool has_float_constants;  /* -fsingle-precision-constant */
  bool has_unsigned_fields;  /* -funsigned-bitfields */
  bool has_microsoft_layout; /* -mms-bitfields */
  bool has_wide_enumerators; /* since GCC 13, if one enumerator is beyond an int, all have their enum's type */
  bool has_short_wchar;      /* -fshort-wchar */
  bool signed_wraps;         /* -fwrapv */
  bool has_openmp;           /* -fopenmp */
  uint8_t pack;              /* as for a source_block, at the kernel */
} compiler_facts;

enum { REMEMBERED_TEXTS = 8 };
enum { TEAM_SIZES = 11 }; /* the powers of two that a team of lanes can have */

/* What the library has learnt about a kernel. It starts as zeros. Threads may race to fill a word, but only with the
 * same value. */
typedef struct kernel_memo {
  _Atomic uint64_t digest[2];                               /* of the text, which names the kernel's compiled code */
  attachment_slot effects, summary, code, movable, checked; /* from lang/ */
  attachment_slot for_arrays[2];                            /* likewise: with private copies, and with a shared one */
  attachment_slot team_survey, team_code[TEAM_SIZES];
  _Atomic(const struct native_code *) native[4]; /* for jit=on, by native_variant */

  /* Literals of the kernel's own file: initialisers that were found sound. Any thread may replace one with another. */
  _Atomic(const char *) sound_texts[REMEMBERED_TEXTS];
} kernel_memo;

typedef struct kernel_info {
  int kind; /* CX_KIND_FOR_ and so on */
  int rank; /* 0 for a run-once kernel */
  const field_info *params;
  const field_info *results;
  size_t args_size; /* the argument struct starts with a cx_range */
  size_t args_align;
  size_t results_size;
  cx_run_fn_ *run;          /* the version that suits this CPU */
  cx_run_fn_ *run_disjoint; /* NULL, or a quicker one for the launches that pass segment/disjoint.h */
  cx_fold_fn_ *fold;
  cx_subscript_fn_ *subscript; /* for base/array_shape.h; NULL if no parameter has a shape */
  uint64_t array_accumulators; /* bit k: parameter k is one */
  const char *name;
  const char *file;
  int line;
  const char *indices; /* "row, col" */
  const char *body;    /* with its braces, after macro expansion */
  source_file *source;
  kernel_memo *memo;
  compiler_facts compiler;
  bool is_only_text; /* cexec-cc read it before any compiler had: it has no sizes, offsets or functions */
  bool is_host_only; /* an algorithm's, whose text is incomplete: `run` is called under jit=on too */
} kernel_info;

/* An algorithm's predicate, order or reducer. */
typedef struct function_info {
  int role;    /* CX_ROLE_PREDICATE_ and so on */
  int builtin; /* if `source` is NULL: CX_SUM, CX_ORDER_ASCENDING_ and so on */
  const char *name;
  source_file *source;
  cx_type_ type;
  const field_info *params; /* NULL for a reducer and for a built-in order */
  size_t args_size, args_align;
  cx_test_fn_ *test;
  cx_fold_fn_ *fold;
  cx_scan_fn_ *scan;
  compiler_facts compiler;
} function_info;

/* These free what is attached, for the owner of a memo or a source file that is going. */
void kernel_memo_release(kernel_memo *memo);
void source_file_release(source_file *source);

size_t field_count(const field_info *fields);

/* Whether its step sends nothing, so that the incoming values go on. */
static inline bool kernel_passes(const kernel_info *kernel) {
  return kernel->kind == CX_KIND_FOR_ || (kernel->array_accumulators && !kernel->results[0].name);
}

/* The pointer at an offset in an argument struct. */
static inline char *pointer_in(const void *args, size_t offset) {
  char *pointer = NULL;
  memcpy((void *)&pointer, (const char *)args + offset, sizeof pointer);
  return pointer;
}

/* The value of a pointer parameter. */
static inline void *field_pointer(const field_info *field, const void *args) { return pointer_in(args, field->offset); }

/* Writes "axpy (solver.c:41)" and returns `buffer`. */
const char *kernel_name(const kernel_info *kernel, char buffer[KERNEL_NAME_BYTES]);

/* ---- Ranges ---- */

typedef enum range_flaw {
  RANGE_SOUND,
  RANGE_OVERFLOWS,
  RANGE_WITHOUT_LIMIT,
  RANGE_WITHOUT_NUMBER,
  RANGE_WITHOUT_LANES
} range_flaw;

/* The number of iterations; for cx_range_at, the most. It cannot overflow in a sound range. */
static inline int64_t range_most(const cx_range *range) {
  return range->extent_[0] * range->extent_[1] * range->extent_[2];
}

/* The number of iterations now. The caller must be able to read the range's limit. */
static inline int64_t range_count(const cx_range *range) {
  const int64_t most = range_most(range);
  if (!range->limit_) return most;
  const int64_t limit = *range->limit_;
  return limit < 0 ? 0 : limit < most ? limit : most;
}

#endif
