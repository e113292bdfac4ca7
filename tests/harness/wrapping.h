/* For macros that wrap a function, whose parameters are given as a list of types. They are named p1, p2 and so on. */
#ifndef CEXEC_TESTS_WRAPPING_H
#define CEXEC_TESTS_WRAPPING_H

#define PARAMS_1(a) a p1
#define PARAMS_2(a, b) PARAMS_1(a), b p2
#define PARAMS_3(a, b, c) PARAMS_2(a, b), c p3
#define PARAMS_4(a, b, c, d) PARAMS_3(a, b, c), d p4
#define PARAMS_5(a, b, c, d, e) PARAMS_4(a, b, c, d), e p5
#define PARAMS_6(a, b, c, d, e, f) PARAMS_5(a, b, c, d, e), f p6
#define PARAMS_7(a, b, c, d, e, f, g) PARAMS_6(a, b, c, d, e, f), g p7
#define PARAMS_8(a, b, c, d, e, f, g, h) PARAMS_7(a, b, c, d, e, f, g), h p8
#define PARAMS_9(a, b, c, d, e, f, g, h, i) PARAMS_8(a, b, c, d, e, f, g, h), i p9

#define ARGS_1 p1
#define ARGS_2 ARGS_1, p2
#define ARGS_3 ARGS_2, p3
#define ARGS_4 ARGS_3, p4
#define ARGS_5 ARGS_4, p5
#define ARGS_6 ARGS_5, p6
#define ARGS_7 ARGS_6, p7
#define ARGS_8 ARGS_7, p8
#define ARGS_9 ARGS_8, p9

#endif
