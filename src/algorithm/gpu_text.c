#include "algorithm/gpu_text.h"

#include <stdarg.h>
#include <stdio.h>

/* Each part is C, like any kernel's text. FUNCTION stands for the name of the call's function. */
#define CODE(...) CX_TEXT_(__VA_ARGS__)

/* clang-format off */
static const char moving[] = CODE(
  static inline void cx_move_key_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
    ((cx_key_ *)to)[i] = ((const cx_key_ *)from)[j];
  }
  static inline void cx_move_value_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
    if (cx_has_values_) ((cx_value_ *)to)[i] = ((const cx_value_ *)from)[j];
  }
  static inline void cx_swap_keys_(const cx_how_ *how, void *keys, int64_t i, int64_t j) {
    const cx_key_ held = ((cx_key_ *)keys)[i];
    cx_move_key_(how, keys, i, keys, j);
    ((cx_key_ *)keys)[j] = held;
  });

static const char number_keys[] = CODE(
  static inline int cx_nan_side_(const cx_key_ *x) {
    return *x == *x ? 0 : ((const signed char *)x)[sizeof *x - 1] < 0 ? -1 : 1;
  }
  static inline bool cx_test_of_CX_ASCENDING_(const void *args, const void *left, const void *right) {
    const cx_key_ *a = (const cx_key_ *)left, *b = (const cx_key_ *)right;
    return *a != *a || *b != *b ? cx_nan_side_(a) < cx_nan_side_(b) : *a < *b;
  }
  static inline bool cx_test_of_CX_DESCENDING_(const void *args, const void *a, const void *b) {
    return cx_test_of_CX_ASCENDING_(args, b, a);
  }
  static inline double cx_real_key_(const cx_how_ *how, const void *keys, int64_t i) {
    return (double)((const cx_key_ *)keys)[i];
  }
  static inline uint64_t cx_whole_key_(const cx_how_ *how, const void *keys, int64_t i) {
    return (uint64_t)((const cx_key_ *)keys)[i];
  }
  static inline void cx_count_up_(const cx_how_ *how, void *keys, int64_t i) {
    const cx_key_ *terms = (const cx_key_ *)how->args;
    ((cx_key_ *)keys)[i] = (cx_key_)(terms[0] + i * terms[1]);
  });

static const char testing[] = CODE(
  static inline bool cx_matches_(const cx_how_ *how, const void *keys, int64_t i) {
    return cx_test_of_FUNCTION_(how->args, (const cx_key_ *)keys + i, keys);
  }
  static inline bool cx_before_(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) {
    return cx_test_of_FUNCTION_(how->args, (const cx_key_ *)a + i, (const cx_key_ *)b + j);
  });

static const char same_by_function[] = CODE(
  static inline bool cx_same_(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) {
    return !cx_before_(how, a, i, b, j) && !cx_before_(how, b, j, a, i);
  });

static const char same_by_value[] = CODE(
  static inline bool cx_same_(const cx_how_ *how, const void *a, int64_t i, const void *b, int64_t j) {
    return ((const cx_key_ *)a)[i] == ((const cx_key_ *)b)[j];
  });

static const char indexing[] = CODE(
  static inline int64_t cx_get_index_(const cx_how_ *how, const void *indices, int64_t i) {
    return (int64_t)((const cx_sum_ *)indices)[i];
  }
  static inline void cx_put_index_(const cx_how_ *how, void *indices, int64_t i, int64_t index) {
    ((cx_sum_ *)indices)[i] = (cx_sum_)index;
  });

#define BUILTIN_REDUCER(op) CODE(                                                                         \
  static inline cx_sum_ cx_join_(cx_sum_ a, cx_sum_ b) { return (cx_sum_)TAKE_##op(a, b); }               \
  static inline void cx_start_(const cx_how_ *how, cx_sum_ *sum) { *sum = *(const cx_sum_ *)how->args; })

static const char *const builtin_reducers[BUILTIN_REDUCERS] = {
  BUILTIN_REDUCER(CX_SUM), BUILTIN_REDUCER(CX_PRODUCT), BUILTIN_REDUCER(CX_MIN), BUILTIN_REDUCER(CX_MAX)};

static const char own_reducer[] = CODE(
  static inline cx_sum_ cx_join_(cx_sum_ a, cx_sum_ b) { return cx_combine_FUNCTION(a, b); }
  static inline void cx_start_(const cx_how_ *how, cx_sum_ *sum) { *sum = cx_identity_FUNCTION(NULL); });

static const char summing[] = CODE(
  static inline cx_sum_ cx_term_(const void *values, int64_t i) { return (cx_sum_)((const cx_value_ *)values)[i]; }
  static inline void cx_move_sum_(const cx_how_ *how, void *to, int64_t i, const void *from, int64_t j) {
    ((cx_sum_ *)to)[i] = ((const cx_sum_ *)from)[j];
  }
  static inline void cx_add_(const cx_how_ *how, cx_sum_ *sum, const void *values, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) *sum = cx_join_(*sum, cx_term_(values, i));
  }
  static inline void cx_scan_(const cx_how_ *how, cx_sum_ *sum, void *out, const void *values, int64_t begin,
                              int64_t end, bool exclusive) {
    for (int64_t i = begin; i < end; ++i) {
      const cx_sum_ next = cx_join_(*sum, cx_term_(values, i));
      ((cx_sum_ *)out)[i] = exclusive ? *sum : next;
      *sum = next;
    }
  });
/* clang-format on */

/* With no `data` it only measures. */
typedef struct text {
  char *data;
  size_t size, capacity;
  const char *function;
} text;

__attribute__((format(printf, 2, 3))) static void print(text *t, const char *format, ...) {
  va_list args;
  va_start(args, format);
  t->size += (size_t)vsnprintf(t->data ? t->data + t->size : NULL, t->data ? t->capacity - t->size : 0, format, args);
  va_end(args);
}

static void add_part(text *t, const char *part) {
  static const char mark[] = "FUNCTION";
  for (const char *at; (at = strstr(part, mark)); part = at + strlen(mark))
    print(t, "%.*s%s", (int)(at - part), part, t->function);
  print(t, "%s ", part);
}

/* An element that is only moved becomes words of its alignment. */
static void add_type(text *t, const char *name, const cx_array *array, const number *arithmetic, int function_role) {
  const size_t word = array->align_ < sizeof(uint64_t) ? array->align_ : sizeof(uint64_t);
  if (array->element_size == 0) print(t, "typedef char %s; ", name);
  else if (arithmetic) print(t, "typedef %s %s; ", arithmetic->name, name);
  else if (function_role == CX_ROLE_REDUCER_) print(t, "typedef cx_element_of_%s_ %s; ", t->function, name);
  /* What a predicate or a comparator takes may be const or an array, which cannot be assigned. */
  else if (function_role != 0)
    print(t, "typedef struct { cx_mutable<cx_element_of_%s_> element; } %s; ", t->function, name);
  else print(t, "typedef struct { uint%zu_t words[%zu]; } %s; ", 8 * word, array->element_size / word, name);
}

static void add_all(text *t, const element_types *types) {
  const function_info *f = &types->function;
  const bool reduces = f->role == CX_ROLE_REDUCER_;
  const bool tests = f->role != 0 && !reduces;
  print(t, "typedef struct { unsigned char args[%d]; const void *types; } cx_how_; enum { cx_has_values_ = %d }; ",
        MOST_ARGS_BYTES, types->value.element_size > 0);
  add_type(t, "cx_key_", &types->key, types->key_number, tests ? f->role : 0);
  add_type(t, "cx_value_", &types->value, types->value_number, reduces ? f->role : 0);
  add_type(t, "cx_sum_", &types->sum, types->sum_number, reduces ? f->role : 0);
  add_part(t, moving);
  if (types->key_number) add_part(t, number_keys);
  if (tests) add_part(t, testing);
  if (f->params || types->key_number) add_part(t, f->params ? same_by_function : same_by_value);
  if (types->sum_number && !reduces) add_part(t, indexing);
  if (!reduces) return;
  add_part(t, f->source ? own_reducer : builtin_reducers[f->builtin]);
  add_part(t, summing);
}

const char *gpu_text_for(const element_types *types, arena *memory) {
  text measured = {.function = types->function.name};
  add_all(&measured, types);
  text t = {arena_alloc(memory, measured.size + 1), 0, measured.size + 1, measured.function};
  if (t.data) add_all(&t, types);
  return t.data;
}
