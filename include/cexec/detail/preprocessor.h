/* Loops for the preprocessor. */
#ifndef CEXEC_DETAIL_PREPROCESSOR_H
#define CEXEC_DETAIL_PREPROCESSOR_H

/* Keeps GCC from listing these macros under each error. */
#pragma GCC system_header

#define CX_PASTE_(a, b) CX_PASTE_NOW_(a, b)
#define CX_PASTE_NOW_(a, b) a##b
#define CX_TEXT_(...) #__VA_ARGS__
#define CX_OPEN_(...) __VA_ARGS__
#define CX_FIRST_(first, ...) first
#define CX_SECOND_(...) CX_SECOND_NOW_(__VA_ARGS__)
#define CX_SECOND_NOW_(first, second, ...) second
#define CX_FOURTH_(first, second, third, fourth, ...) fourth
#define CX_FIFTH_(first, second, third, fourth, fifth, ...) fifth
#define CX_IGNORE_(...)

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

#define CX_COUNT_(...)                                                                                               \
  CX_COUNT_NOW_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, 46, 45, 44, 43, \
                42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18,  \
                17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define CX_COUNT_NOW_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, \
                      _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40,  \
                      _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59,  \
                      _60, _61, _62, _63, _64, n, ...)                                                                \
  n

/* m(c, x) for each of 1 to 64 arguments. */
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
#define CX_EACH_25(m, c, x, ...) m(c, x) CX_EACH_24(m, c, __VA_ARGS__)
#define CX_EACH_26(m, c, x, ...) m(c, x) CX_EACH_25(m, c, __VA_ARGS__)
#define CX_EACH_27(m, c, x, ...) m(c, x) CX_EACH_26(m, c, __VA_ARGS__)
#define CX_EACH_28(m, c, x, ...) m(c, x) CX_EACH_27(m, c, __VA_ARGS__)
#define CX_EACH_29(m, c, x, ...) m(c, x) CX_EACH_28(m, c, __VA_ARGS__)
#define CX_EACH_30(m, c, x, ...) m(c, x) CX_EACH_29(m, c, __VA_ARGS__)
#define CX_EACH_31(m, c, x, ...) m(c, x) CX_EACH_30(m, c, __VA_ARGS__)
#define CX_EACH_32(m, c, x, ...) m(c, x) CX_EACH_31(m, c, __VA_ARGS__)
#define CX_EACH_33(m, c, x, ...) m(c, x) CX_EACH_32(m, c, __VA_ARGS__)
#define CX_EACH_34(m, c, x, ...) m(c, x) CX_EACH_33(m, c, __VA_ARGS__)
#define CX_EACH_35(m, c, x, ...) m(c, x) CX_EACH_34(m, c, __VA_ARGS__)
#define CX_EACH_36(m, c, x, ...) m(c, x) CX_EACH_35(m, c, __VA_ARGS__)
#define CX_EACH_37(m, c, x, ...) m(c, x) CX_EACH_36(m, c, __VA_ARGS__)
#define CX_EACH_38(m, c, x, ...) m(c, x) CX_EACH_37(m, c, __VA_ARGS__)
#define CX_EACH_39(m, c, x, ...) m(c, x) CX_EACH_38(m, c, __VA_ARGS__)
#define CX_EACH_40(m, c, x, ...) m(c, x) CX_EACH_39(m, c, __VA_ARGS__)
#define CX_EACH_41(m, c, x, ...) m(c, x) CX_EACH_40(m, c, __VA_ARGS__)
#define CX_EACH_42(m, c, x, ...) m(c, x) CX_EACH_41(m, c, __VA_ARGS__)
#define CX_EACH_43(m, c, x, ...) m(c, x) CX_EACH_42(m, c, __VA_ARGS__)
#define CX_EACH_44(m, c, x, ...) m(c, x) CX_EACH_43(m, c, __VA_ARGS__)
#define CX_EACH_45(m, c, x, ...) m(c, x) CX_EACH_44(m, c, __VA_ARGS__)
#define CX_EACH_46(m, c, x, ...) m(c, x) CX_EACH_45(m, c, __VA_ARGS__)
#define CX_EACH_47(m, c, x, ...) m(c, x) CX_EACH_46(m, c, __VA_ARGS__)
#define CX_EACH_48(m, c, x, ...) m(c, x) CX_EACH_47(m, c, __VA_ARGS__)
#define CX_EACH_49(m, c, x, ...) m(c, x) CX_EACH_48(m, c, __VA_ARGS__)
#define CX_EACH_50(m, c, x, ...) m(c, x) CX_EACH_49(m, c, __VA_ARGS__)
#define CX_EACH_51(m, c, x, ...) m(c, x) CX_EACH_50(m, c, __VA_ARGS__)
#define CX_EACH_52(m, c, x, ...) m(c, x) CX_EACH_51(m, c, __VA_ARGS__)
#define CX_EACH_53(m, c, x, ...) m(c, x) CX_EACH_52(m, c, __VA_ARGS__)
#define CX_EACH_54(m, c, x, ...) m(c, x) CX_EACH_53(m, c, __VA_ARGS__)
#define CX_EACH_55(m, c, x, ...) m(c, x) CX_EACH_54(m, c, __VA_ARGS__)
#define CX_EACH_56(m, c, x, ...) m(c, x) CX_EACH_55(m, c, __VA_ARGS__)
#define CX_EACH_57(m, c, x, ...) m(c, x) CX_EACH_56(m, c, __VA_ARGS__)
#define CX_EACH_58(m, c, x, ...) m(c, x) CX_EACH_57(m, c, __VA_ARGS__)
#define CX_EACH_59(m, c, x, ...) m(c, x) CX_EACH_58(m, c, __VA_ARGS__)
#define CX_EACH_60(m, c, x, ...) m(c, x) CX_EACH_59(m, c, __VA_ARGS__)
#define CX_EACH_61(m, c, x, ...) m(c, x) CX_EACH_60(m, c, __VA_ARGS__)
#define CX_EACH_62(m, c, x, ...) m(c, x) CX_EACH_61(m, c, __VA_ARGS__)
#define CX_EACH_63(m, c, x, ...) m(c, x) CX_EACH_62(m, c, __VA_ARGS__)
#define CX_EACH_64(m, c, x, ...) m(c, x) CX_EACH_63(m, c, __VA_ARGS__)

/* m(c, a, b, ...) for each tuple of the list ((a, b, ...), ...), which may be (). */
#define CX_EACH_TUPLE_(m, c, list) CX_APPLY_(CX_WALK_OF_ list, m, c, CX_OPEN_ list)
#define CX_APPLY_(m, ...) m(__VA_ARGS__)

/* Up to four tuples have macros of their own. A kernel walks its lists some thirty times, and counting to 64 each time
 * would slow every compilation. The fifth argument is a macro's name, or else a tuple. */
#define CX_WALK_OF_(...) \
  CX_WALK_BY_(CX_FIFTH_(__VA_ARGS__, CX_TUPLES_4_, CX_TUPLES_3_, CX_TUPLES_2_, CX_TUPLES_0_OR_1_, ~))
#define CX_WALK_BY_(fifth) CX_SECOND_(CX_MANY_PROBE_ fifth, fifth, ~)
#define CX_MANY_PROBE_(...) ~, CX_MANY_TUPLES_,

#define CX_TUPLES_0_OR_1_(m, c, w) CX_SECOND_(CX_TUPLE_PROBE_ w, CX_IGNORE_, ~)(m, c, CX_OPEN_ w)
#define CX_TUPLE_PROBE_(...) ~, CX_CALL_,
#define CX_TUPLES_2_(m, c, w, x) CX_CALL_(m, c, CX_OPEN_ w) CX_CALL_(m, c, CX_OPEN_ x)
#define CX_TUPLES_3_(m, c, w, x, y) CX_TUPLES_2_(m, c, w, x) CX_CALL_(m, c, CX_OPEN_ y)
#define CX_TUPLES_4_(m, c, w, x, y, z) CX_TUPLES_2_(m, c, w, x) CX_TUPLES_2_(m, c, y, z)
#define CX_MANY_TUPLES_(m, c, ...) CX_EACH_(CX_SPREAD_, (m, c), __VA_ARGS__)
#define CX_SPREAD_(mc, tuple) CX_CALL_OPENED_(CX_OPEN_ mc, CX_OPEN_ tuple)
#define CX_CALL_OPENED_(...) CX_CALL_(__VA_ARGS__)
#define CX_CALL_(m, ...) m(__VA_ARGS__) /* CX_APPLY_ again, since no macro expands inside itself */

/* The number of one to three indices, and m(c, index) for each. */
#define CX_RANK_OF_(...) CX_FOURTH_(__VA_ARGS__, 3, 2, 1, ~)
#define CX_EACH_INDEX_(m, c, ...) CX_FOURTH_(__VA_ARGS__, CX_EACH_3, CX_EACH_2, CX_EACH_1, ~)(m, c, __VA_ARGS__)

/* A list of tuples, from such a list or from one bare tuple. */
#define CX_AS_TUPLES_(list) CX_PASTE_(CX_AS_TUPLES_, CX_STARTS_GROUP_ list)(list)
#define CX_AS_TUPLES_0(tuple) (tuple)
#define CX_AS_TUPLES_1(list) list

#endif
