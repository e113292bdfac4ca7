/* Parallel algorithms, as senders. docs/algorithms.md has the details.
 *
 * Element types come from the pointers, and arrays are borrowed. An output may be its input only where that is said.
 * `op` is CX_SUM, CX_PRODUCT, CX_MIN, CX_MAX or a reducer. `[order]` is CX_ASCENDING (the default), CX_DESCENDING or a
 * comparator. A predicate or a comparator is followed by its arguments: CX_COUNT_IF(x, n, above, .limit = 3).
 * Counts and indices are sent as int64_t. An algorithm that is not said to send passes. */
#ifndef CEXEC_ALGORITHM_H
#define CEXEC_ALGORITHM_H

#include <cexec/detail/algorithm.h>
#include <cexec/kernel.h>

/* ---- Your own functions, at file scope. Each is also a function `name` that the file's kernels can call. ---- */

/** CX_PREDICATE(above, (double, x), ((double, limit)), { return x > limit; }) */
#define CX_PREDICATE(name, element, params, ...)                           \
  CX_UNLESS_SLIP_(CX_CHECKED_, name, CX_PREDICATE_SLIPS_(element, params)) \
  (CX_PREDICATE_, name, (cx_none_), params, ())(name, CX_OPEN_ element, params, __VA_ARGS__)

/** CX_COMPARATOR(by_age, (person, a, b), (), { return a.age < b.age; }) says whether `a` goes strictly before `b`. */
#define CX_COMPARATOR(name, elements, params, ...)                           \
  CX_UNLESS_SLIP_(CX_CHECKED_, name, CX_COMPARATOR_SLIPS_(elements, params)) \
  (CX_COMPARATOR_, name, (cx_none_), params, ())(name, CX_OPEN_ elements, params, __VA_ARGS__)

/** CX_REDUCER(widen, (interval, a, b), (INFINITY, -INFINITY), { return ...; }) is associative, and its identity has
 *  that initialiser. CX_REDUCE_KERNEL and CX_REDUCE_ARRAY also need it to be commutative. */
#define CX_REDUCER(name, elements, identity, ...)                        \
  CX_UNLESS_SLIP_(CX_OPEN_, name, CX_REDUCER_SLIPS_(elements, identity)) \
  (CX_REDUCER_)(name, CX_OPEN_ elements, identity, __VA_ARGS__)

/* ---- Filling and moving ---- */

/** CX_FILL(out, n, value) */
#define CX_FILL(out_, n_, ...)                                        \
  CX_ALGORITHM_(FILL, .out = CX_WRITES_(out_), .n = cx_count_of_(n_), \
                .constants = CX_TEMPORARY_(*(out_), __VA_ARGS__), CX_ARGS_TEXT_(__VA_ARGS__))

/** out[i] = first + i * step */
#define CX_SEQUENCE(out_, n_, first, step)                                                                        \
  CX_ALGORITHM_(SEQUENCE, .out = CX_WRITES_(out_), .n = cx_count_of_(n_),                                         \
                .constants = (__typeof__(*(out_))[2]){(__typeof__(*(out_)))(first), (__typeof__(*(out_)))(step)}, \
                CX_ARGS_TEXT_(first, step))

/** out[i] = in[indices[i]], and out[indices[i]] = in[i]. The indices may have any integer type. */
#define CX_GATHER(out_, in_, indices, n_) CX_ALGORITHM_(GATHER, CX_MAPS_(out_, in_, n_), .other = CX_READS_(indices))
#define CX_SCATTER(out_, in_, indices, n_) CX_ALGORITHM_(SCATTER, CX_MAPS_(out_, in_, n_), .other = CX_READS_(indices))

/** `out` may be `in`. */
#define CX_REVERSE(out_, in_, n_) CX_ALGORITHM_(REVERSE, CX_MAPS_(out_, in_, n_))

/** out[0] = in[0], and out[i] = in[i] - in[i - 1]. `out` may be `in`. */
#define CX_ADJACENT_DIFFERENCE(out_, in_, n_) CX_ALGORITHM_(ADJACENT_DIFFERENCE, CX_MAPS_(out_, in_, n_))

/* ---- Reducing and searching ---- */

/** These send a `type`, to which each element is converted first. */
#define CX_REDUCE_ARRAY(type, in_, n_, op) \
  CX_ALGORITHM_(REDUCE_ARRAY, .out = CX_SENDS_(type), .in = CX_READS_(in_), .n = cx_count_of_(n_), CX_USES_(op))
#define CX_INNER_PRODUCT(type, in_, other_, n_)                                                          \
  CX_ALGORITHM_(INNER_PRODUCT, .out = CX_SENDS_(type), .in = CX_READS_(in_), .other = CX_READS_(other_), \
                .n = cx_count_of_(n_), CX_USES_(CX_SUM))

/** (in, n, [order]) send the index of the first least or greatest element; 0 if there is none. */
#define CX_MIN_ELEMENT(in_, ...) CX_ALGORITHM_(MIN_ELEMENT, .in = CX_READS_(in_), .n = CX_ORDERED_(__VA_ARGS__))
#define CX_MAX_ELEMENT(in_, ...) CX_ALGORITHM_(MAX_ELEMENT, .in = CX_READS_(in_), .n = CX_ORDERED_(__VA_ARGS__))

/** (in, n, predicate) send how many match, and the index of the first that does, or n. */
#define CX_COUNT_IF(in_, n_, ...) \
  CX_ALGORITHM_(COUNT_IF, .in = CX_READS_(in_), .n = cx_count_of_(n_), CX_USES_(__VA_ARGS__))
#define CX_FIND_IF(in_, n_, ...) \
  CX_ALGORITHM_(FIND_IF, .in = CX_READS_(in_), .n = cx_count_of_(n_), CX_USES_(__VA_ARGS__))

/** CX_EQUAL(in, other, n, [order]) and CX_IS_SORTED(in, n, [order]) send a bool. */
#define CX_EQUAL(in_, other_, ...) \
  CX_ALGORITHM_(EQUAL, .in = CX_READS_(in_), .other = CX_READS_(other_), .n = CX_ORDERED_(__VA_ARGS__))
#define CX_IS_SORTED(in_, ...) CX_ALGORITHM_(IS_SORTED, .in = CX_READS_(in_), .n = CX_ORDERED_(__VA_ARGS__))

/** (in, other, n, [order]) sends the first index at which the two differ, or n. */
#define CX_MISMATCH(in_, other_, ...) \
  CX_ALGORITHM_(MISMATCH, .in = CX_READS_(in_), .other = CX_READS_(other_), .n = CX_ORDERED_(__VA_ARGS__))

/** Sets out[0..m-1] to the number of elements in each of m equal parts of [low, high).
 *  Integers between whole bounds are counted exactly. */
#define CX_HISTOGRAM(out_, m_, in_, n_, low, high)                                                       \
  CX_ALGORITHM_(HISTOGRAM, CX_MAPS_(out_, in_, n_), .m = cx_count_of_(m_), .cx_low_ = cx_bound_of_(low), \
                .cx_high_ = cx_bound_of_(high))

/* ---- Scans. The accumulator has the type of `out`. In a scan, `out` may be `in`. ---- */

#define CX_INCLUSIVE_SCAN(out_, in_, n_, op) CX_ALGORITHM_(INCLUSIVE_SCAN, CX_MAPS_(out_, in_, n_), CX_USES_(op))
#define CX_EXCLUSIVE_SCAN(out_, in_, n_, op) CX_ALGORITHM_(EXCLUSIVE_SCAN, CX_MAPS_(out_, in_, n_), CX_USES_(op))

/** These start again at each run of equal keys. */
#define CX_INCLUSIVE_SCAN_BY_KEY(out_, keys_, in_, n_, op) \
  CX_ALGORITHM_(INCLUSIVE_SCAN_BY_KEY, CX_MAPS_(out_, in_, n_), .keys = CX_READS_(keys_), CX_USES_(op))
#define CX_EXCLUSIVE_SCAN_BY_KEY(out_, keys_, in_, n_, op) \
  CX_ALGORITHM_(EXCLUSIVE_SCAN_BY_KEY, CX_MAPS_(out_, in_, n_), .keys = CX_READS_(keys_), CX_USES_(op))

/** Writes the key and the total of each run of equal keys, and sends the number of runs. */
#define CX_REDUCE_BY_KEY(out_keys_, out_, keys_, in_, n_, op)                                                        \
  CX_ALGORITHM_(REDUCE_BY_KEY, CX_MAPS_(out_, in_, n_), .out_keys = CX_WRITES_(out_keys_), .keys = CX_READS_(keys_), \
                CX_USES_(op))

/* ---- Selecting. All keep the order, and `out` may be `in`. ---- */

/** (out, in, n, predicate) keep the elements that match, or those that do not, and send how many they kept. */
#define CX_COPY_IF(out_, in_, n_, ...) CX_ALGORITHM_(COPY_IF, CX_MAPS_(out_, in_, n_), CX_USES_(__VA_ARGS__))
#define CX_REMOVE_IF(out_, in_, n_, ...) CX_ALGORITHM_(REMOVE_IF, CX_MAPS_(out_, in_, n_), CX_USES_(__VA_ARGS__))

/** (out, in, n, predicate) puts those that match before the others, and sends how many match. */
#define CX_PARTITION(out_, in_, n_, ...) CX_ALGORITHM_(PARTITION, CX_MAPS_(out_, in_, n_), CX_USES_(__VA_ARGS__))

/** (out, in, n, [order]) keeps the first of each run of equal elements, and sends how many it kept. */
#define CX_UNIQUE(out_, in_, ...) \
  CX_ALGORITHM_(UNIQUE, .out = CX_WRITES_(out_), .in = CX_READS_(in_), .n = CX_ORDERED_(__VA_ARGS__))

/** (out_keys, out, keys, in, n, [order]) does that to the keys, and keeps their values. `out_keys` may be `keys`. */
#define CX_UNIQUE_BY_KEY(out_keys_, out_, keys_, in_, ...)                                                           \
  CX_ALGORITHM_(UNIQUE_BY_KEY, .out_keys = CX_WRITES_(out_keys_), .out = CX_WRITES_(out_), .keys = CX_READS_(keys_), \
                .in = CX_READS_(in_), .n = CX_ORDERED_(__VA_ARGS__))

/* ---- Sorting, and sorted arrays ---- */

/** CX_SORT(keys, n, [order]) and CX_SORT_BY_KEY(keys, values, n, [order]) are stable, and work in place. */
#define CX_SORT(keys_, ...) CX_ALGORITHM_(SORT, .keys = CX_WRITES_(keys_), .n = CX_ORDERED_(__VA_ARGS__))
#define CX_SORT_BY_KEY(keys_, values_, ...) \
  CX_ALGORITHM_(SORT_BY_KEY, .keys = CX_WRITES_(keys_), .values = CX_WRITES_(values_), .n = CX_ORDERED_(__VA_ARGS__))

/** (out, in, n, other, m, [order]). Of equal elements, those of `in` come first. */
#define CX_MERGE(out_, in_, n_, other_, ...) \
  CX_ALGORITHM_(MERGE, CX_MAPS_(out_, in_, n_), .other = CX_READS_(other_), .m = CX_ORDERED_(__VA_ARGS__))

/** (out, in, n, sorted, m, [order]) set out[i] to the first, or the last, place in `sorted` where in[i] could go. */
#define CX_LOWER_BOUND(out_, in_, n_, sorted, ...) \
  CX_ALGORITHM_(LOWER_BOUND, CX_MAPS_(out_, in_, n_), .other = CX_READS_(sorted), .m = CX_ORDERED_(__VA_ARGS__))
#define CX_UPPER_BOUND(out_, in_, n_, sorted, ...) \
  CX_ALGORITHM_(UPPER_BOUND, CX_MAPS_(out_, in_, n_), .other = CX_READS_(sorted), .m = CX_ORDERED_(__VA_ARGS__))

/** (out, in, n, other, m, [order]) combine two sorted arrays, and send how many elements they wrote. Where elements
 *  repeat, the k-th of a run in `in` is matched with the k-th in `other`, and of such a pair that of `in` is kept. */
#define CX_SET_UNION(out_, in_, n_, other_, ...) \
  CX_ALGORITHM_(SET_UNION, CX_MAPS_(out_, in_, n_), .other = CX_READS_(other_), .m = CX_ORDERED_(__VA_ARGS__))
#define CX_SET_INTERSECTION(out_, in_, n_, other_, ...) \
  CX_ALGORITHM_(SET_INTERSECTION, CX_MAPS_(out_, in_, n_), .other = CX_READS_(other_), .m = CX_ORDERED_(__VA_ARGS__))
#define CX_SET_DIFFERENCE(out_, in_, n_, other_, ...) \
  CX_ALGORITHM_(SET_DIFFERENCE, CX_MAPS_(out_, in_, n_), .other = CX_READS_(other_), .m = CX_ORDERED_(__VA_ARGS__))
#define CX_SET_SYMMETRIC_DIFFERENCE(out_, in_, n_, other_, ...)                                \
  CX_ALGORITHM_(SET_SYMMETRIC_DIFFERENCE, CX_MAPS_(out_, in_, n_), .other = CX_READS_(other_), \
                .m = CX_ORDERED_(__VA_ARGS__))

/* ---- Segments. Segment s of m is offsets[s]..offsets[s+1]-1. The m + 1 offsets have any integer type, and must
 * not decrease. ---- */

/** Sets out[s] to the total of segment s. The accumulator has the type of `out`. */
#define CX_SEGMENTED_REDUCE(out_, in_, offsets, m_, op)                                                       \
  CX_ALGORITHM_(SEGMENTED_REDUCE, .out = CX_WRITES_(out_), .in = CX_READS_(in_), .other = CX_READS_(offsets), \
                .m = cx_count_of_(m_), CX_USES_(op))

/** (keys, n, offsets, m, [order]) sorts each segment, stably and in place. Segments end at n at the latest. */
#define CX_SEGMENTED_SORT(keys_, n_, offsets, ...)                                                             \
  CX_ALGORITHM_(SEGMENTED_SORT, .keys = CX_WRITES_(keys_), .n = cx_count_of_(n_), .other = CX_READS_(offsets), \
                .m = CX_ORDERED_(__VA_ARGS__))

/* ---- Sizes that are known only when the step runs ---- */

/** The same algorithm, on min(*n, its own n) elements; a negative size is empty. `*n` is read once each time that it
 *  runs, where it runs, and `n` may be a CX_IN. Takes `algorithm`, which comes straight from a macro that has an `n`.
 */
CX_API_ cx_sender *cx_sized_at(const int64_t *n, cx_sender *algorithm);

/* ---- What the `algorithm` hook of a derived scheduler sees ---- */

/** One for each macro. Later versions may add more, so a hook declines those that it does not know. */
typedef enum CX_NEVER_SHORT_ cx_algorithm_kind {
  CX_ALGORITHM_FILL = 0,
  CX_ALGORITHM_SEQUENCE = 1,
  CX_ALGORITHM_GATHER = 2,
  CX_ALGORITHM_SCATTER = 3,
  CX_ALGORITHM_REVERSE = 4,
  CX_ALGORITHM_REDUCE_ARRAY = 5,
  CX_ALGORITHM_INNER_PRODUCT = 6,
  CX_ALGORITHM_MIN_ELEMENT = 7,
  CX_ALGORITHM_MAX_ELEMENT = 8,
  CX_ALGORITHM_COUNT_IF = 9,
  CX_ALGORITHM_FIND_IF = 10,
  CX_ALGORITHM_EQUAL = 11,
  CX_ALGORITHM_IS_SORTED = 12,
  CX_ALGORITHM_HISTOGRAM = 13,
  CX_ALGORITHM_INCLUSIVE_SCAN = 14,
  CX_ALGORITHM_EXCLUSIVE_SCAN = 15,
  CX_ALGORITHM_INCLUSIVE_SCAN_BY_KEY = 16,
  CX_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY = 17,
  CX_ALGORITHM_REDUCE_BY_KEY = 18,
  CX_ALGORITHM_COPY_IF = 19,
  CX_ALGORITHM_REMOVE_IF = 20,
  CX_ALGORITHM_PARTITION = 21,
  CX_ALGORITHM_UNIQUE = 22,
  CX_ALGORITHM_SORT = 23,
  CX_ALGORITHM_SORT_BY_KEY = 24,
  CX_ALGORITHM_MERGE = 25,
  CX_ALGORITHM_LOWER_BOUND = 26,
  CX_ALGORITHM_UPPER_BOUND = 27,

  /* Offered only to hooks whose `algorithm_version` is 2 or more. */
  CX_ALGORITHM_ADJACENT_DIFFERENCE = 28,
  CX_ALGORITHM_MISMATCH = 29,
  CX_ALGORITHM_UNIQUE_BY_KEY = 30,
  CX_ALGORITHM_SEGMENTED_REDUCE = 31,
  CX_ALGORITHM_SEGMENTED_SORT = 32,
  CX_ALGORITHM_SET_UNION = 33,
  CX_ALGORITHM_SET_INTERSECTION = 34,
  CX_ALGORITHM_SET_DIFFERENCE = 35,
  CX_ALGORITHM_SET_SYMMETRIC_DIFFERENCE = 36
} cx_algorithm_kind;

/** An array of a call. Members that end in an underscore are private, here and in cx_algorithm. */
typedef struct cx_array {
  void *data;          /**< NULL in the `out` of an algorithm that sends its result */
  size_t element_size; /**< 0 if the algorithm has no such argument */
  cx_type_ type_;
  size_t align_;
} cx_array;

/** Whether the elements of `array` have the size and the arithmetic type of `type`. */
#define CX_ARRAY_IS(array, type) ((array).type_ == CX_TYPE_(type))

/** Only the library makes one; later versions may add members at the end. They are named after the macros' parameters,
 *  and `other` is also `indices`, `sorted` and `offsets`. */
struct cx_algorithm {
  size_t size; /**< sizeof(cx_algorithm), so that it can grow */
  cx_algorithm_kind kind;
  const char *name;     /**< "CX_SORT" */
  const char *function; /**< the name of its op, order or predicate, such as "CX_ASCENDING"; or NULL */
  cx_array out, out_keys, in, other, keys, values;
  int64_t n, m;
  const void *constants; /**< CX_FILL's value; CX_SEQUENCE's first and step; CX_HISTOGRAM's doubles low and high */
  const void *function_; /* from a macro, a cx_function_; in a hook, what the library has read from that */
  const void *args_;
  const char *args_text_;
  const cx_scheduler *offered_to_;

  /* Since version 0.2. */
  uint64_t features_;          /* see detail/descriptor.h */
  cx_bound_ cx_low_, cx_high_; /* of a histogram; version 0.1 gives only `constants` */

#pragma push_macro("n_at")
#undef n_at
  /** NULL, or the first argument of cx_sized_at; `n` is then only the most. Always NULL in a hook whose
   *  `algorithm_version` is below 2. */
  const int64_t *n_at;
#pragma pop_macro("n_at")
};

/** In the hook, with the hook's own `algorithm` and not a copy: the version of the scheduler's base. The algorithms and
 * the scratch memory inside it still go through the most derived scheduler. Under cx_on, it is that scheduler's
 * version. */
CX_API_ cx_sender *cx_algorithm_base(const cx_algorithm *algorithm);

#endif
