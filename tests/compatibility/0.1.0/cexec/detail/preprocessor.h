/* Loops for the preprocessor. */
#ifndef CEXEC_DETAIL_PREPROCESSOR_H
#define CEXEC_DETAIL_PREPROCESSOR_H

#define CX_PASTE_(a, b) CX_PASTE_NOW_(a, b)
#define CX_PASTE_NOW_(a, b) a##b
#define CX_TEXT_(...) #__VA_ARGS__
#define CX_OPEN_(...) __VA_ARGS__
#define CX_FIRST_(first, ...) first
#define CX_SECOND_(...) CX_SECOND_NOW_(__VA_ARGS__)
#define CX_SECOND_NOW_(first, second, ...) second

/* 1 if the first argument starts with a parenthesis, else 0. */
#define CX_STARTS_GROUP_(...) CX_IS_GROUP_(CX_FIRST_(__VA_ARGS__, ~))
#define CX_IS_GROUP_(x) CX_SECOND_(CX_GROUP_PROBE_ x, 0, ~)
#define CX_GROUP_PROBE_(...) ~, 1,

/* A comma, unless there are no arguments. Only nothing, followed by (), turns into a group. */
#define CX_COMMA_AFTER_(...) CX_COMMA_AFTER_FIRST_(CX_FIRST_(__VA_ARGS__, ~))
#define CX_COMMA_AFTER_FIRST_(x) CX_PASTE_(CX_PASTE_(CX_COMMA_, CX_IS_GROUP_(x)), CX_IS_GROUP_(x()))
#define CX_COMMA_00 ,
#define CX_COMMA_01
#define CX_COMMA_11 ,

#define CX_COUNT_(...) \
  CX_COUNT_NOW_(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define CX_COUNT_NOW_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, \
                      _22, _23, _24, n, ...)                                                                          \
  n

/* m(c, x) for each of 1 to 24 arguments. */
#define CX_EACH_(m, c, ...) CX_PASTE_(CX_EACH_, CX_COUNT_(__VA_ARGS__))(m, c, __VA_ARGS__)
#define CX_EACH_1(m, c, x) m(c, x)
#define CX_EACH_2(m, c, x, ...) m(c, x) CX_EACH_1(m, c, __VA_ARGS__)
#define CX_EACH_3(m, c, x, ...) m(c, x) CX_EACH_2(m, c, __VA_ARGS__)
#define CX_EACH_4(m, c, x, ...) m(c, x) CX_EACH_3(m, c, __VA_ARGS__)
#define CX_EACH_5(m, c, x, ...) m(c, x) CX_EACH_4(m, c, __VA_ARGS__)
#define CX_EACH_6(m, c, x, ...) m(c, x) CX_EACH_5(m, c, __VA_ARGS__)
#define CX_EACH_7(m, c, x, ...) m(c, x) CX_EACH_6(m, c, __VA_ARGS__)
#define CX_EACH_8(m, c, x, ...) m(c, x) CX_EACH_7(m, c, __VA_ARGS__)
#define CX_EACH_9(m, c, x, ...) m(c, x) CX_EACH_8(m, c, __VA_ARGS__)
#define CX_EACH_10(m, c, x, ...) m(c, x) CX_EACH_9(m, c, __VA_ARGS__)
#define CX_EACH_11(m, c, x, ...) m(c, x) CX_EACH_10(m, c, __VA_ARGS__)
#define CX_EACH_12(m, c, x, ...) m(c, x) CX_EACH_11(m, c, __VA_ARGS__)
#define CX_EACH_13(m, c, x, ...) m(c, x) CX_EACH_12(m, c, __VA_ARGS__)
#define CX_EACH_14(m, c, x, ...) m(c, x) CX_EACH_13(m, c, __VA_ARGS__)
#define CX_EACH_15(m, c, x, ...) m(c, x) CX_EACH_14(m, c, __VA_ARGS__)
#define CX_EACH_16(m, c, x, ...) m(c, x) CX_EACH_15(m, c, __VA_ARGS__)
#define CX_EACH_17(m, c, x, ...) m(c, x) CX_EACH_16(m, c, __VA_ARGS__)
#define CX_EACH_18(m, c, x, ...) m(c, x) CX_EACH_17(m, c, __VA_ARGS__)
#define CX_EACH_19(m, c, x, ...) m(c, x) CX_EACH_18(m, c, __VA_ARGS__)
#define CX_EACH_20(m, c, x, ...) m(c, x) CX_EACH_19(m, c, __VA_ARGS__)
#define CX_EACH_21(m, c, x, ...) m(c, x) CX_EACH_20(m, c, __VA_ARGS__)
#define CX_EACH_22(m, c, x, ...) m(c, x) CX_EACH_21(m, c, __VA_ARGS__)
#define CX_EACH_23(m, c, x, ...) m(c, x) CX_EACH_22(m, c, __VA_ARGS__)
#define CX_EACH_24(m, c, x, ...) m(c, x) CX_EACH_23(m, c, __VA_ARGS__)

/* m(c, a, b, ...) for each tuple of the list ((a, b, ...), ...), which may be (). */
#define CX_EACH_TUPLE_(m, c, list) CX_PASTE_(CX_EACH_TUPLE_, CX_STARTS_GROUP_ list)((m, c), CX_OPEN_ list)
#define CX_EACH_TUPLE_0(...)
#define CX_EACH_TUPLE_1(mc, ...) CX_EACH_(CX_SPREAD_, mc, __VA_ARGS__)
#define CX_SPREAD_(mc, tuple) CX_APPLY_(CX_OPEN_ mc, CX_OPEN_ tuple)
#define CX_APPLY_(...) CX_APPLY_NOW_(__VA_ARGS__)
#define CX_APPLY_NOW_(m, ...) m(__VA_ARGS__)

/* A list of tuples, from such a list or from one bare tuple. */
#define CX_AS_TUPLES_(list) CX_PASTE_(CX_AS_TUPLES_, CX_STARTS_GROUP_ list)(list)
#define CX_AS_TUPLES_0(tuple) (tuple)
#define CX_AS_TUPLES_1(list) list

#endif
