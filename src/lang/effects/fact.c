#include "lang/effects/fact.h"

static const form unknown = {.kind = FORM_UNKNOWN};

/* The kind of a result, if either operand is not linear. */
static form without_line(form a, form b) {
  return a.kind == FORM_UNKNOWN || b.kind == FORM_UNKNOWN ? unknown : (form){0};
}

form form_sum(form a, form b) {
  if (a.kind != FORM_LINEAR || b.kind != FORM_LINEAR) return without_line(a, b);
  const bool overflows = __builtin_add_overflow(a.scale, b.scale, &a.scale) ||
                         __builtin_add_overflow(a.low, b.low, &a.low) ||
                         __builtin_add_overflow(a.high, b.high, &a.high);
  return overflows ? unknown : a;
}

static bool is_one_number(form f) { return !f.scale && f.low == f.high; }

form form_product(form a, form b) {
  if (a.kind != FORM_LINEAR || b.kind != FORM_LINEAR) return without_line(a, b);
  if (!is_one_number(b)) return is_one_number(a) ? form_product(b, a) : unknown;
  form result = a;
  const bool overflows = __builtin_mul_overflow(a.scale, b.low, &result.scale) ||
                         __builtin_mul_overflow(b.low < 0 ? a.high : a.low, b.low, &result.low) ||
                         __builtin_mul_overflow(b.low < 0 ? a.low : a.high, b.low, &result.high);
  return overflows ? unknown : result;
}

form form_union(form a, form b) {
  if (a.kind == FORM_NONE_YET || b.kind == FORM_NONE_YET) return a.kind == FORM_NONE_YET ? b : a;
  if (a.kind == FORM_UNKNOWN || b.kind == FORM_UNKNOWN || a.scale != b.scale) return unknown;
  return (form){FORM_LINEAR, a.scale, a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

fact fact_union(fact a, fact b) {
  return (fact){form_union(a.number, b.number), a.params | b.params, a.may_be_any || b.may_be_any,
                a.fixed ? a.fixed : b.fixed};
}

bool facts_equal(fact a, fact b) {
  return a.number.kind == b.number.kind && a.number.scale == b.number.scale && a.number.low == b.number.low &&
         a.number.high == b.number.high && a.params == b.params && a.may_be_any == b.may_be_any && a.fixed == b.fixed;
}
