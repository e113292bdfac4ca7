#include "algorithm/choice.h"

#include "algorithm/generic/versions.h"
#include "algorithm/own_versions.h"
#include "algorithm/teams/versions.h"
#include "sender/call.h"

static version_fn *generic_version_of(cx_algorithm_kind kind) {
  switch (kind) {
  case CX_ALGORITHM_FILL: return compose_fill;
  case CX_ALGORITHM_SEQUENCE: return compose_sequence;
  case CX_ALGORITHM_GATHER:
  case CX_ALGORITHM_SCATTER: return compose_permute;
  case CX_ALGORITHM_REVERSE: return compose_reverse;
  case CX_ALGORITHM_REDUCE_ARRAY:
  case CX_ALGORITHM_INNER_PRODUCT: return compose_reduce;
  case CX_ALGORITHM_MIN_ELEMENT:
  case CX_ALGORITHM_MAX_ELEMENT: return compose_extreme;
  case CX_ALGORITHM_COUNT_IF:
  case CX_ALGORITHM_FIND_IF:
  case CX_ALGORITHM_EQUAL:
  case CX_ALGORITHM_MISMATCH:
  case CX_ALGORITHM_IS_SORTED: return compose_search;
  case CX_ALGORITHM_HISTOGRAM: return compose_histogram;
  case CX_ALGORITHM_INCLUSIVE_SCAN:
  case CX_ALGORITHM_EXCLUSIVE_SCAN: return compose_scan;
  case CX_ALGORITHM_INCLUSIVE_SCAN_BY_KEY:
  case CX_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY:
  case CX_ALGORITHM_REDUCE_BY_KEY: return compose_by_key;
  case CX_ALGORITHM_COPY_IF:
  case CX_ALGORITHM_REMOVE_IF:
  case CX_ALGORITHM_PARTITION:
  case CX_ALGORITHM_UNIQUE: return compose_select;
  case CX_ALGORITHM_SORT:
  case CX_ALGORITHM_SORT_BY_KEY: return compose_sort;
  case CX_ALGORITHM_MERGE: return compose_merge;
  case CX_ALGORITHM_LOWER_BOUND:
  case CX_ALGORITHM_UPPER_BOUND: return compose_bounds;
  case CX_ALGORITHM_ADJACENT_DIFFERENCE: return compose_differences;
  case CX_ALGORITHM_UNIQUE_BY_KEY: return compose_unique_by_key;
  case CX_ALGORITHM_SEGMENTED_REDUCE: return compose_segmented_reduce;
  case CX_ALGORITHM_SEGMENTED_SORT: return compose_segmented_sort;
  case CX_ALGORITHM_SET_UNION:
  case CX_ALGORITHM_SET_INTERSECTION:
  case CX_ALGORITHM_SET_DIFFERENCE:
  case CX_ALGORITHM_SET_SYMMETRIC_DIFFERENCE: return compose_set;
  }
  __builtin_unreachable(); /* other kinds are refused when they are read */
}

static cx_sender *own_version(composer *c, version_fn *generic) {
  if (c->a->n == 0 || c->a->n_at || c->call->only_inspected) return NULL;
  if (c->for_device) return device_version(c);
  if (c->needs_text) return NULL;
  return generic == compose_scan ? cpu_scan(c) : generic == compose_sort ? cpu_sort(c) : NULL;
}

static cx_sender *team_version(composer *c, version_fn *generic) {
  if (generic == compose_sort) return team_sort(c);
  if (generic == compose_merge) return team_merge(c);
  if (generic == compose_segmented_sort) return team_segmented_sort(c);
  if (generic == compose_set) return team_set(c);
  if (generic == compose_histogram) return team_histogram(c);
  if (generic == compose_reverse) return team_reverse(c);
  if (generic == compose_differences) return team_differences(c);
  return generic == compose_extreme ? team_extreme(c) : NULL;
}

cx_sender *best_version(composer *c) {
  version_fn *generic = generic_version_of(c->a->kind);
  cx_sender *own = own_version(c, generic);
  if (!own) own = team_version(c, generic);
  return own ? own : generic(c);
}
