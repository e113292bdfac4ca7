/* Finds slips in the use of the kernel macros, so that each gives one short error and not a flood from deep inside.
 *
 * The preprocessor looks at the form of a definition first. Each CX_..._SLIPS_ macro expands to nothing, or to one
 * `("message"),` for each slip. If there is any, the definition becomes a failed assertion and nothing else. */
#ifndef CEXEC_DETAIL_SLIPS_H
#define CEXEC_DETAIL_SLIPS_H

#include <cexec/detail/preprocessor.h>

/* Keeps GCC from listing these macros under each error. */
#pragma GCC system_header

/* clang-format off */

/* The name of the macro `define`, for the arguments that follow; or the assertion, and a macro that drops them. */
#define CX_UNLESS_SLIP_(define, name, slips) CX_PASTE_(CX_UNLESS_SLIP_, CX_STARTS_GROUP_(slips))(define, name, slips ~)
#define CX_UNLESS_SLIP_0(define, ...) define
#define CX_UNLESS_SLIP_1(define, name, first, ...) _Static_assert(0, #name ": " CX_OPEN_ first); CX_IGNORE_

/* The macro that `prefix` and `key` name together, if that is defined as `~, MACRO`; else `otherwise`. */
#define CX_CASE_(prefix, key, otherwise) CX_SECOND_(CX_PASTE_(prefix, key), otherwise, ~)

/* ---- Parentheses ---- */

/* What follows the pair of parentheses that x starts with: 01 for nothing, 11 for another pair, else 00. */
#define CX_REST_OF_(x) CX_PASTE_(CX_IS_GROUP_(CX_IGNORE_ x), CX_IS_GROUP_(CX_IGNORE_ x()))

/* `then(x)` if x is one pair of parentheses with nothing after it. Else a slip, whose message starts with `what`. */
#define CX_IN_PARENTHESES_(x, then, what, example) \
  CX_PASTE_(CX_IN_PARENTHESES_, CX_IS_GROUP_(x))(x, then, what, example)
#define CX_IN_PARENTHESES_0(x, then, what, example) ("parentheses are missing round " what ", as in " example),
#define CX_IN_PARENTHESES_1(x, then, what, example) CX_PASTE_(CX_REST_, CX_REST_OF_(x))(x, then, what)
#define CX_REST_01(x, then, what) then(x)
#define CX_REST_00(x, then, what) ("a comma is missing after " what),
#define CX_REST_11 CX_REST_00

/* The same for an item of a list. */
#define CX_ITEM_SLIPS_(then, x) CX_PASTE_(CX_ITEM_, CX_IS_GROUP_(x))(then, x)
#define CX_ITEM_0(then, x) ("parentheses are missing round an item of a list, at: " #x),
#define CX_ITEM_1(then, x) CX_PASTE_(CX_ITEM_REST_, CX_REST_OF_(x))(then, x)
#define CX_ITEM_REST_01(then, x) then(x)
#define CX_ITEM_REST_00(then, x) ("a comma is missing between two items of a list: " #x),
#define CX_ITEM_REST_11 CX_ITEM_REST_00

/* Past 64 items, CX_COUNT_ gives the next item and not a number. */
#define CX_LIST_SLIPS_(list, then, what) CX_PASTE_(CX_LIST_, CX_IS_GROUP_(CX_COUNT_ list))(list, then, what)
#define CX_LIST_0(list, then, what) CX_EACH_(CX_ITEM_SLIPS_, then, CX_OPEN_ list)
#define CX_LIST_1(list, then, what) ("it has more than 64 " what),

/* `yes` for () and (void), else `no`. The list does not start with a parenthesis. */
#define CX_IF_NOTHING_(list, yes, no) CX_SECOND_(CX_PASTE_(CX_NOTHING_, CX_FIRST_OF_ list)(yes), no, ~)
#define CX_FIRST_OF_(...) CX_FIRST_(__VA_ARGS__, ~)
#define CX_NOTHING_(yes) ~, yes
#define CX_NOTHING_void(yes) ~, yes

/* ---- Indices ---- */

#define CX_INDEX_SLIPS_(indices) CX_IN_PARENTHESES_(indices, CX_INDEX_LIST_, "the indices", "(i) or (row, col)")
#define CX_INDEX_LIST_(list) CX_PASTE_(CX_INDEX_LIST_, CX_STARTS_GROUP_ list)(list)
#define CX_INDEX_LIST_1(list) ("the indices, such as (i), are missing, or the comma before them is"),
#define CX_INDEX_LIST_0(list) \
  CX_IF_NOTHING_(list, CX_NO_INDEX_, CX_CASE_(CX_INDICES_, CX_COUNT_ list, CX_TOO_MANY_INDICES_))(list)
#define CX_INDICES_1 ~, CX_IGNORE_
#define CX_INDICES_2 ~, CX_IGNORE_
#define CX_INDICES_3 ~, CX_IGNORE_
#define CX_NO_INDEX_(list) ("it has no index; give it one to three, or make it a CX_THEN_KERNEL"),
#define CX_TOO_MANY_INDICES_(list) ("it has more than three indices: " #list),

/* ---- Parameters ---- */

#define CX_PARAM_SLIPS_(params) CX_IN_PARENTHESES_(params, CX_KERNEL_PARAMS_, "the parameters", "((int, n)) or ()")
#define CX_KERNEL_PARAMS_(list) CX_PASTE_(CX_PARAMS_, CX_STARTS_GROUP_ list)(list, CX_KERNEL_PARAM_)
#define CX_PARAMS_1(list, then) CX_LIST_SLIPS_(list, then, "parameters; put some in a struct")
#define CX_PARAMS_0(list, then) CX_IF_NOTHING_(list, CX_IGNORE_, CX_BARE_PARAM_)(list)
#define CX_BARE_PARAM_(list) \
  ("a pair of parentheses is missing in " #list "; the parameters are a list, such as ((double *, x), (int, n))"),

#define CX_KERNEL_PARAM_(param) CX_CASE_(CX_KERNEL_PARAM_OF_, CX_COUNT_ param, CX_LONG_PARAM_)(param)
#define CX_KERNEL_PARAM_OF_1 ~, CX_SHORT_PARAM_
#define CX_KERNEL_PARAM_OF_2 ~, CX_IGNORE_
#define CX_KERNEL_PARAM_OF_3 ~, CX_IGNORE_
#define CX_SHORT_PARAM_(param) ("the parameter " #param " needs a type, a comma and a name"),
#define CX_LONG_PARAM_(param) \
  ("the parameter " #param " has too many parts; write (type, name), or in a kernel (type, name, [extent]...)"),

/* Those of a predicate or a comparator have no shape. */
#define CX_FUNCTION_SLIPS_(params) CX_IN_PARENTHESES_(params, CX_FUNCTION_PARAMS_, "the parameters", "((int, n)) or ()")
#define CX_FUNCTION_PARAMS_(list) CX_PASTE_(CX_PARAMS_, CX_STARTS_GROUP_ list)(list, CX_FUNCTION_PARAM_)
#define CX_FUNCTION_PARAM_(param) CX_CASE_(CX_FUNCTION_PARAM_OF_, CX_COUNT_ param, CX_LONG_PARAM_)(param)
#define CX_FUNCTION_PARAM_OF_1 ~, CX_SHORT_PARAM_
#define CX_FUNCTION_PARAM_OF_2 ~, CX_IGNORE_

/* ---- Accumulators ---- */

/* `next` starts the body. If it is one more pair of parentheses, it was meant to be in a list with the first. */
#define CX_ACCUMULATOR_SLIPS_(accumulators, next)                                               \
  CX_IN_PARENTHESES_(accumulators, CX_ACCUMULATORS_, "the accumulator", "(double, sum, CX_SUM)") \
  CX_PASTE_(CX_BEFORE_BODY_, CX_IS_GROUP_(next))(next)
#define CX_BEFORE_BODY_0(next)
#define CX_BEFORE_BODY_1(next) CX_CASE_(CX_BEFORE_BODY_REST_, CX_REST_OF_(next), CX_IGNORE_)()
#define CX_BEFORE_BODY_REST_01 ~, CX_BARE_ACCUMULATORS_
#define CX_BARE_ACCUMULATORS_() ("a pair of parentheses is missing round the list of accumulators"),

#define CX_ACCUMULATORS_(list) CX_LIST_SLIPS_(CX_AS_TUPLES_(list), CX_ACCUMULATOR_, "accumulators")
#define CX_ACCUMULATOR_(acc) CX_CASE_(CX_ACCUMULATOR_OF_, CX_COUNT_ acc, CX_BAD_ACCUMULATOR_)(acc)
#define CX_ACCUMULATOR_OF_3 ~, CX_IGNORE_
#define CX_ACCUMULATOR_OF_4 ~, CX_IGNORE_
#define CX_BAD_ACCUMULATOR_(acc)                                                              \
  ("the accumulator " #acc " needs three parts with commas between, (type, name, reducer), " \
   "or four for an array, (type, name, reducer, [extent]...)"),

/* ---- Whole definitions ---- */

#define CX_FOR_SLIPS_(indices, params) CX_INDEX_SLIPS_(indices) CX_PARAM_SLIPS_(params)
#define CX_REDUCE_SLIPS_(indices, params, accumulators, ...) \
  CX_FOR_SLIPS_(indices, params) CX_ACCUMULATOR_SLIPS_(accumulators, CX_FIRST_(__VA_ARGS__, ~))

/* ---- Names that are not single words. Only the compiler can see that, so more errors follow. ---- */

/* True also if the compiler cannot tell. */
#define CX_LACKS_(text, letter) \
  (__builtin_constant_p(!__builtin_strchr(text, letter)) ? !__builtin_strchr(text, letter) : 1)
#define CX_MAY_HAVE_(text, letter) \
  (__builtin_constant_p(!__builtin_strchr(text, letter)) ? !!__builtin_strchr(text, letter) : 1)

#define CX_CHECK_INDEX_(name, index)                   \
  __extension__ _Static_assert(CX_LACKS_(#index, ' '), \
                               #name ": an index has no type, and a comma before the next: " #index);

#define CX_CHECK_PARAM_(name, type, ...) CX_CHECK_PARAM_NAME_(name, CX_TEXT_OF_(CX_FIRST_(__VA_ARGS__, ~)))
#define CX_TEXT_OF_(x) CX_TEXT_(x)
#define CX_CHECK_PARAM_NAME_(name, text)                                                          \
  __extension__ _Static_assert(CX_LACKS_(text, '*') && CX_LACKS_(text, '['),                      \
                               #name ": " text " is not a name; a comma is missing or misplaced. " \
                               "Write (double *, x) or (double, x, [n])");

/* Takes (name, type, acc, op) and perhaps a shape. */
#define CX_CHECK_ACCUMULATOR_(...) CX_CHECK_ACCUMULATOR_PARTS_(__VA_ARGS__, [], ~)
#define CX_CHECK_ACCUMULATOR_PARTS_(name, type, acc, op, shape, ...)                                             \
  __extension__ _Static_assert(CX_LACKS_(#acc #op, '[') && CX_MAY_HAVE_(#shape, '['),                            \
                               #name ": the shape of the accumulator " #acc " is misplaced or lacks brackets. " \
                               "Write (double, h, CX_SUM, [m])");

/* ---- Names that may be unknown ----
 *
 * CX_KNOWN_(kernel, axpy) is an error unless there was a CX_MAKE_KNOWN_(kernel, axpy). Both compilers then skip the
 * rest of a _Generic that it controls, with all the errors in there. Clang would take a similar identifier instead and
 * go on, but it does not guess at a tag.
 *
 * For a name with many uses, CX_REQUIRE_KNOWN_ gives the error once, at file scope, and CX_KNOWN_QUIETLY_ then fails
 * without another. GCC remembers the undeclared name, and Clang that `witness` is invalid. */
#ifdef __clang__
#define CX_MAKE_KNOWN_(what, name) struct cx_unknown_##what##_##name { char cx_none_; };
#define CX_KNOWN_(what, name) _Generic(0, struct cx_unknown_##what##_##name: 0, default: 0)
#define CX_KNOWN_QUIETLY_(what, name, witness) witness
#else
#define CX_MAKE_KNOWN_(what, name) enum { cx_##what##_named_##name };
#define CX_KNOWN_(what, name) cx_##what##_named_##name
#define CX_KNOWN_QUIETLY_(what, name, witness) CX_KNOWN_(what, name)
#endif
#define CX_REQUIRE_KNOWN_(what, name, witness) extern __typeof__(CX_KNOWN_(what, name)) witness;

/* clang-format on */

#endif
