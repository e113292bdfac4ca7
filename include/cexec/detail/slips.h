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

/* The name of the macro `define`; or the assertion, and a macro that drops the two lists of arguments that follow. */
#define CX_UNLESS_SLIP_(define, name, slips) CX_PASTE_(CX_UNLESS_SLIP_, CX_STARTS_GROUP_(slips))(define, name, slips ~)
#define CX_UNLESS_SLIP_0(define, ...) define
#define CX_UNLESS_SLIP_1(define, name, first, ...) _Static_assert(0, #name ": " CX_OPEN_ first); CX_IGNORE_TWO_
#define CX_IGNORE_TWO_(...) CX_IGNORE_

/* The macro that `prefix` and `key` name together, if that is defined as `~, MACRO`; else `otherwise`. */
#define CX_CASE_(prefix, key, otherwise) CX_SECOND_(CX_PASTE_(prefix, key), otherwise, ~)

/* ---- Parentheses ---- */

/* What follows the pair of parentheses that x starts with: 01 for nothing, 11 for another pair, else 00. */
#define CX_REST_OF_(x) CX_PASTE_(CX_IS_GROUP_(CX_IGNORE_ x), CX_IS_GROUP_(CX_IGNORE_ x()))

/* `then(x)` if x is one pair of parentheses with nothing after it. Else a slip, whose message starts with `what`. */
#define CX_IN_PARENTHESES_(x, then, what, example) \
  CX_PASTE_(CX_IN_PARENTHESES_, CX_IS_GROUP_(x))(x, then, what, example)
#define CX_IN_PARENTHESES_0(x, then, what, example) \
  ("parentheses are missing round " what ", as in " example ", or a comma is missing earlier"),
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

/* ---- The elements of a predicate, a comparator or a reducer ---- */

#define CX_ELEMENT_SLIPS_(element) CX_IN_PARENTHESES_(element, CX_ONE_ELEMENT_, "the element", "(double, x)")
#define CX_ONE_ELEMENT_(list) CX_CASE_(CX_ONE_ELEMENT_OF_, CX_COUNT_ list, CX_BAD_ELEMENT_)(list)
#define CX_ONE_ELEMENT_OF_2 ~, CX_IGNORE_
#define CX_BAD_ELEMENT_(list) ("the element " #list " needs a comma before it and one inside, as in (double, x)"),

#define CX_ELEMENTS_SLIPS_(elements) CX_IN_PARENTHESES_(elements, CX_TWO_ELEMENTS_, "the elements", "(double, a, b)")
#define CX_TWO_ELEMENTS_(list) CX_CASE_(CX_TWO_ELEMENTS_OF_, CX_COUNT_ list, CX_BAD_ELEMENTS_)(list)
#define CX_TWO_ELEMENTS_OF_3 ~, CX_IGNORE_
#define CX_BAD_ELEMENTS_(list) \
  ("the elements " #list " need a comma before them and two inside, as in (double, a, b)"),

/* ---- Accumulators ---- */

/* `next` starts the body. If it is one more tuple, it was meant to be in a list with the first. */
#define CX_ACCUMULATOR_SLIPS_(accumulators, next)                                               \
  CX_IN_PARENTHESES_(accumulators, CX_ACCUMULATORS_, "the accumulator", "(double, sum, CX_SUM)") \
  CX_PASTE_(CX_BEFORE_BODY_, CX_IS_GROUP_(next))(next)
#define CX_BEFORE_BODY_0(next)
#define CX_BEFORE_BODY_1(next) CX_CASE_(CX_BEFORE_BODY_REST_, CX_REST_OF_(next), CX_IGNORE_)(next)
#define CX_BEFORE_BODY_REST_01 ~, CX_GROUP_BEFORE_BODY_
#define CX_GROUP_BEFORE_BODY_(next) CX_CASE_(CX_GROUP_BEFORE_BODY_OF_, CX_COUNT_ next, CX_BARE_ACCUMULATORS_)()
#define CX_GROUP_BEFORE_BODY_OF_1 ~, CX_IGNORE_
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
#define CX_PREDICATE_SLIPS_(element, params) CX_ELEMENT_SLIPS_(element) CX_FUNCTION_SLIPS_(params)
#define CX_COMPARATOR_SLIPS_(elements, params) CX_ELEMENTS_SLIPS_(elements) CX_FUNCTION_SLIPS_(params)
#define CX_REDUCER_SLIPS_(elements, identity) \
  CX_ELEMENTS_SLIPS_(elements) CX_IN_PARENTHESES_(identity, CX_IGNORE_, "the identity", "(0)")

/* ---- Names and shapes ----
 *
 * Only the compiler can look into these, so it reports the slip, and the rest of the definition is then silenced. Each
 * assertion covers a whole list, because a slip tends to be repeated along it. */

/* Makes the assertions, and ends in the name of the macro `define` or of one that drops the arguments that follow. */
#define CX_CHECKED_(define, name, indices, params, accumulators)                                                   \
  CX_BEGIN_REQUIRING_                                                                                              \
  CX_REQUIRE_(CX_IF_SURE_(!__builtin_strlen(__builtin_FUNCTION())),                                                \
              #name ": it is inside a function; move it to file scope, or close a brace before it")                \
  CX_REQUIRE_(CX_IF_SURE_(!__builtin_strchr(CX_EACH_INDEX_(CX_INDEX_TEXT_, ~, CX_OPEN_ indices), ' ')),            \
              #name ": an index has no type, and a comma before the next: " CX_TEXT_ indices)                      \
  CX_REQUIRE_(CX_ARE_NAMES_("" CX_EACH_PART_(CX_NAME_TEXT_, params)),                                              \
              #name ": a comma is missing or misplaced among the names " CX_EACH_PART_(CX_NAME_TEXT_, params)      \
              " so write (double *, x) or (double, x, [n])")                                                       \
  CX_REQUIRE_(1 CX_EACH_PART_(CX_AND_BRACKETS_, params),                                                           \
              #name ": a shape needs brackets, as in (double, x, [n]): " CX_TEXT_ params)                          \
  CX_REQUIRE_(1 CX_EACH_PART_(CX_AND_IN_ORDER_, accumulators),                                                     \
              #name ": a comma, name, reducer or shape is missing or misplaced in " CX_TEXT_ accumulators          \
              ". Write (double, sum, CX_SUM) or (double, h, CX_SUM, [m])")                                         \
  CX_END_REQUIRING_                                                                                                \
  CX_WITNESS_SHAPES_(name, params, accumulators)                                                                   \
  CX_UNLESS_NON_NAME_(define, name, CX_EACH_INDEX_(CX_INDEX_WORD_, ~, CX_OPEN_ indices)                            \
                      CX_EACH_PART_(CX_PARAM_WORD_, params) CX_EACH_PART_(CX_ACCUMULATOR_WORDS_, accumulators))

/* m(type, name, third, fourth, ...) for each tuple of a list, with [] for the parts that it lacks. */
#define CX_EACH_PART_(m, list) CX_EACH_TUPLE_(CX_PARTS_, m, list)
#define CX_PARTS_(m, ...) m(__VA_ARGS__, [], [], ~)

#define CX_INDEX_TEXT_(unused, index) #index
#define CX_NAME_TEXT_(type, name, ...) #name ","
#define CX_AND_BRACKETS_(type, name, shape, ...) && CX_IF_SURE_(CX_HAS_BRACKETS_(#shape))
#define CX_AND_LAST_BRACKETS_(type, name, op, shape, ...) && CX_IF_SURE_(CX_HAS_BRACKETS_(#shape))
#define CX_AND_IN_ORDER_(type, name, op, shape, ...) \
  && CX_ARE_NAMES_(#name #op) && CX_IF_SURE_(!CX_IS_OPERATOR_(#op) && CX_HAS_BRACKETS_(#shape))

#define CX_HAS_BRACKETS_(text) (__builtin_strchr(text, '[') || __builtin_strchr(text, ':')) /* <: is a bracket too */
#define CX_OPERATORS_ "+-*&|^<>\""

#ifdef __clang__
#define CX_IF_SURE_(condition) (condition)
#define CX_ARE_NAMES_(text) \
  (!__builtin_strchr(text, ' ') && !__builtin_strchr(text, '*') && !__builtin_strchr(text, '['))
#define CX_IS_OPERATOR_(text) (*text && __builtin_strchr(CX_OPERATORS_, *text))

/* Clang says nothing after a fatal error, and a warning can be made one. It would quote any condition but a literal,
 * and takes this one for a constant only after __builtin_constant_p. Each further macro round it adds six lines. */
#define CX_BEGIN_REQUIRING_ _Pragma("clang diagnostic push") _Pragma("clang diagnostic fatal \"-Wzero-length-array\"")
#define CX_END_REQUIRING_ _Pragma("clang diagnostic pop")
#define CX_REQUIRE_(condition, message)                                                            \
  _Static_assert(__builtin_choose_expr(__builtin_constant_p(0) ? (condition) : 0, 1, 0), message); \
  _Static_assert(sizeof(char[__builtin_constant_p(0) ? (condition) : 0]), "this only stops Clang");

#define CX_WITNESS_SHAPES_(name, params, accumulators)
#define CX_WITH_SHAPES_(name, use) use
#define CX_SILENCE_STEPS_(name)
#else
/* True also if the compiler cannot tell. */
#define CX_IF_SURE_(condition) (__builtin_constant_p(condition) ? (condition) : 1)
#define CX_ARE_NAMES_(text) CX_IF_SURE_(!__builtin_strpbrk(text, " *["))
#define CX_IS_OPERATOR_(text) __builtin_strpbrk(text, CX_OPERATORS_)

#define CX_BEGIN_REQUIRING_
#define CX_END_REQUIRING_
#define CX_REQUIRE_(condition, message) __extension__ _Static_assert(condition, message);

/* GCC cannot be stopped, but it skips the rest of a _Generic that an invalid variable controls: an array of voids. */
#define CX_WITNESS_SHAPES_(name, params, accumulators)                                              \
  __extension__ extern __typeof__(*__builtin_choose_expr(                                           \
      1 CX_EACH_PART_(CX_AND_BRACKETS_, params) CX_EACH_PART_(CX_AND_LAST_BRACKETS_, accumulators), \
      "", (void *)0)) cx_shapes_of_##name[1];
#define CX_WITH_SHAPES_(name, use) _Generic(cx_shapes_of_##name, default: use)

/* One error here, in place of one in each function that uses the dropped kernel. */
#define CX_SILENCE_STEPS_(name) CX_REQUIRE_KNOWN_(kernel, name, cx_dropped_##name)
#endif

/* ---- Dropping a definition that has such a slip in a name ----
 *
 * Pasting anything to `*x` or `x[n]` is an error, after which the two tokens stay apart. Only then is CX_NOT_A_NAME_
 * seen as a macro. That error is obscure, so it comes after the assertions, and the walk along the words ends there. */

#define CX_INDEX_WORD_(unused, index) (index)
#define CX_PARAM_WORD_(type, name, ...) (name)
#define CX_ACCUMULATOR_WORDS_(type, name, op, ...) (name)(op)

#define CX_UNLESS_NON_NAME_(define, name, words) \
  CX_FIRST_NON_NAME_(define, name, CX_SECOND_(CX_WORD_ words, ~, ~))
#define CX_FIRST_NON_NAME_(define, name, found) CX_PASTE_(CX_NON_NAME_, CX_IS_GROUP_(found))(define, name, found)
#define CX_NON_NAME_0(define, name, found) define
#define CX_NON_NAME_1(define, name, found) \
  _Static_assert(0, #name ": " CX_OPEN_ found); CX_SILENCE_STEPS_(name) CX_IGNORE_

#define CX_WORD_(word) CX_SECOND_(CX_NOT_A_NAME_##word, CX_END_OF_WORD_, ~)(word, CX_NEXT_WORD_)
#define CX_NEXT_WORD_(word) CX_SECOND_(CX_NOT_A_NAME_##word, CX_END_OF_WORD_, ~)(word, CX_WORD_)
#define CX_END_OF_WORD_(word, next) CX_SECOND_(word##CX_NOT_A_NAME_, CX_TO_NEXT_WORD_, ~)(word, next)
#define CX_TO_NEXT_WORD_(word, next) next
#define CX_NON_NAME_(word, next) ~, ("`" #word "` stands where a name belongs"),

/* The keywords that start a type are no names either. A typedef such as size_t is one. */
#define CX_NOT_A_NAME_ ~, CX_NON_NAME_,
#define CX_NOT_A_NAME__Bool CX_NOT_A_NAME_
#define CX_NOT_A_NAME_char CX_NOT_A_NAME_
#define CX_NOT_A_NAME_short CX_NOT_A_NAME_
#define CX_NOT_A_NAME_int CX_NOT_A_NAME_
#define CX_NOT_A_NAME_long CX_NOT_A_NAME_
#define CX_NOT_A_NAME_signed CX_NOT_A_NAME_
#define CX_NOT_A_NAME_unsigned CX_NOT_A_NAME_
#define CX_NOT_A_NAME_float CX_NOT_A_NAME_
#define CX_NOT_A_NAME_double CX_NOT_A_NAME_
#define CX_NOT_A_NAME_void CX_NOT_A_NAME_
#define CX_NOT_A_NAME_const CX_NOT_A_NAME_
#define CX_NOT_A_NAME_restrict CX_NOT_A_NAME_
#define CX_NOT_A_NAME_struct CX_NOT_A_NAME_

/* ---- Types that may be misspelt ---- */

/* After `doubel *`, GCC would drop the members that follow, unless it is given something to skip first. */
#ifdef __clang__
#define CX_SPELT_(type) __typeof__(type)
#else
#define CX_SPELT_(type) __typeof__(*_Generic(0, default: (__typeof__(type) *)0, char: 0))
#endif

/* ---- Names that may be unknown ----
 *
 * CX_KNOWN_(kernel, axpy) is an error unless there was a CX_MAKE_KNOWN_(kernel, axpy). Both compilers then skip the
 * rest of a _Generic that it controls, with all the errors in there. Clang would take a similar identifier instead and
 * go on, but it does not guess at a tag.
 *
 * For a name with many uses, CX_REQUIRE_KNOWN_ gives the error once, at file scope, and CX_KNOWN_QUIETLY_ then fails
 * without another. GCC remembers the undeclared name, and Clang that `witness` is invalid.
 *
 * Each pastes `what` itself. Passing it on would expand a program's macro of that name. */
#ifdef __clang__
#define CX_MAKE_KNOWN_(what, name) struct cx_unknown_##what##_##name { char cx_none_; };
#define CX_KNOWN_(what, name) _Generic(0, struct cx_unknown_##what##_##name: 0, default: 0)
#define CX_KNOWN_QUIETLY_(what, name, witness) witness
#define CX_REQUIRE_KNOWN_(what, name, witness) \
  extern __typeof__(_Generic(0, struct cx_unknown_##what##_##name: 0, default: 0)) witness;
#else
#define CX_MAKE_KNOWN_(what, name) enum { cx_##what##_named_##name };
#define CX_KNOWN_(what, name) cx_##what##_named_##name
#define CX_KNOWN_QUIETLY_(what, name, witness) cx_##what##_named_##name
#define CX_REQUIRE_KNOWN_(what, name, witness) extern __typeof__(cx_##what##_named_##name) witness;
#endif

/* clang-format on */

#endif
