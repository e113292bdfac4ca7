/* An algorithm as a sender, and the hooks that may replace it at connect. */
#include "algorithm/bins.h"
#include "algorithm/check.h"
#include "algorithm/choice.h"
#include "algorithm/signature.h"
#include "backend/scheduler.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/heap.h"
#include "base/version.h"
#include "sender/call.h"
#include "sender/placeholder.h"

/* A call with all that it pointed to. */
typedef struct kept_call {
  cx_algorithm algorithm;
  _Alignas(cx_how_) unsigned char args[MOST_ARGS_BYTES];
  _Alignas(CACHE_LINE) unsigned char constants[];
} kept_call;

static algorithm_fn algorithm_sender;

/* The most derived scheduler, unless a hook of it or of a base has already been offered the call. */
static const cx_scheduler *first_to_ask(const cx_scheduler *s, const cx_scheduler *offered_to) {
  for (const cx_scheduler *level = s; level; level = level->base)
    if (level == offered_to) return level->base;
  return s;
}

/* A hook is never offered a call that did not exist when it was written. */
static bool understands(const cx_hooks *hooks, const cx_algorithm *a) {
  return hooks->algorithm_version >= 2 || (a->kind <= CX_ALGORITHM_UPPER_BOUND && !a->n_at);
}

static cx_sender *dispatch(cx_call *call, void *user) {
  cx_algorithm offer = ((const kept_call *)user)->algorithm;
  for (const cx_scheduler *level = first_to_ask(call->scheduler, offer.offered_to_); level; level = level->base) {
    if (!level->hooks.algorithm || !understands(&level->hooks, &offer)) continue;
    offer.offered_to_ = level;
    cx_sender *replacement = level->hooks.algorithm(level->hook_state, call, &offer);
    if (replacement || call->failure) return replacement;
  }
  cx_error flaw;
  if (!call->only_inspected && check_algorithm_memory(&offer, call->scheduler, &flaw) != CX_OK)
    return sender_broken(NULL, flaw.code, "%s", flaw.message);
  return compose(&offer, call, best_version, algorithm_sender);
}

static kept_call *keep(const cx_algorithm *a) {
  kept_call *kept = heap_alloc_aligned(sizeof *kept + constants_size(a));
  if (!kept) return NULL;
  *kept = (kept_call){.algorithm = *a};
  if (a->constants) kept->algorithm.constants = memcpy(kept->constants, a->constants, constants_size(a));
  const function_info *function = a->function_;
  if (!function) return kept;
  kept->algorithm.function = function->name;
  kept->algorithm.args_ = kept->args;
  if (function->params) memcpy(kept->args, a->args_, function->args_size);
  return kept;
}

/* With no scratch memory, so that cx_run can keep its plan. */
static bool is_one_kernel(const cx_algorithm *a) { return a->kind <= CX_ALGORITHM_INNER_PRODUCT && !a->n_at; }

static cx_sender *algorithm_sender(cx_algorithm a) {
  a.size = sizeof a;
  a.name = signature_of(a.kind)->name;
  if (is_not_a_count(a.n) || is_not_a_count(a.m))
    return sender_broken(NULL, CX_ERR_INVALID, "%s: a size" IS_NOT_A_COUNT, a.name);
  a.n = a.n < 0 ? 0 : a.n;
  a.m = a.m < 0 ? 0 : a.m;
  cx_error flaw;
  if (check_algorithm(&a, &flaw) != CX_OK) return sender_broken(NULL, flaw.code, "%s: %s", a.name, flaw.message);
  kept_call *kept = keep(&a);
  if (!kept) return sender_no_memory(NULL);
  cx_sender *deferred = cx_defer(dispatch, kept);
  if (deferred->kind == SENDER_DEFER && is_one_kernel(&a)) deferred->flags |= SENDER_IS_PURE;
  return cx_owning(cx_label(a.name, deferred), kept, heap_free);
}

static cx_status read_algorithm(const cx_algorithm *descriptor, cx_algorithm *a, cx_error *err) {
  copy_common_members(a, sizeof *a, descriptor, descriptor->size);
  if (!signature_of(a->kind)) return error_needs_newer_library(err, "this algorithm");
  cx_status status = check_features(a->features_, err);
  if (status == CX_OK && a->function_) {
    a->function_ = read_function(a->function_, err);
    if (!a->function_) status = err->code;
  }
  if (status != CX_OK) error_prefix(err, signature_of(a->kind)->name);
  return status;
}

cx_sender *cx_algorithm_(const cx_algorithm *algorithm) {
  cx_algorithm a;
  cx_error flaw;
  if (read_algorithm(algorithm, &a, &flaw) != CX_OK) return sender_broken(NULL, flaw.code, "%s", flaw.message);
  if (a.kind != CX_ALGORITHM_HISTOGRAM) return algorithm_sender(a);
  if (a.constants) {
    a.cx_low_ = bound_of_rounded(((const double *)a.constants)[0]);
    a.cx_high_ = bound_of_rounded(((const double *)a.constants)[1]);
  }
  a.constants = (const double[]){a.cx_low_.rounded_, a.cx_high_.rounded_};
  return algorithm_sender(a);
}

cx_sender *cx_algorithm_base(const cx_algorithm *algorithm) {
  if (algorithm && algorithm->offered_to_) return algorithm_sender(*algorithm);
  return sender_broken(NULL, CX_ERR_INVALID, "cx_algorithm_base: it takes the algorithm that a hook was given");
}

/* The call that algorithm_sender made `s` from, or NULL. */
static const cx_algorithm *call_of(const cx_sender *s) {
  if (s->kind != SENDER_OWNING || s->child_count == 0 || s->children[0]->kind != SENDER_LABEL) return NULL;
  const cx_sender *body = s->children[0]->children[0];
  return body->kind == SENDER_DEFER && body->let == dispatch ? &((const kept_call *)body->user)->algorithm : NULL;
}

cx_sender *cx_sized_at(const int64_t *n, cx_sender *algorithm) {
  if (!algorithm) return sender_broken(NULL, CX_ERR_INVALID, "cx_sized_at: the algorithm is NULL");
  if (algorithm->flags & SENDER_HAS_FLAW) return algorithm;
  const cx_algorithm *call = call_of(algorithm);
  if (!call)
    return sender_broken(algorithm, CX_ERR_INVALID,
                         "cx_sized_at: it takes one algorithm, such as CX_SORT(keys, n), with nothing around it; for a "
                         "kernel, use cx_range_at");
  if (call->kind == CX_ALGORITHM_SEGMENTED_REDUCE)
    return sender_broken(algorithm, CX_ERR_INVALID, "cx_sized_at: %s has no n; its offsets give its size", call->name);
  if (call->n_at) return sender_broken(algorithm, CX_ERR_INVALID, "cx_sized_at: this %s is already sized", call->name);
  if (!n) return sender_broken(algorithm, CX_ERR_INVALID, "cx_sized_at: the size of %s is NULL", call->name);
  cx_algorithm sized = *call;
  sized.n_at = n;
  cx_sender *result = algorithm_sender(sized);
  cx_unref(algorithm);
  return result;
}
