/* What every public header needs. Every name that starts with cx_ or CX_ belongs to cexec. Those that end in an
 * underscore, or that only detail/ knows, are for the macros and not for programs.
 *
 * A program may have a macro named like any word that version 0.1.0's headers lack. So a new member or parameter ends
 * in an underscore, and a new attribute is spelt __like_this__. A public member is shielded by push_macro instead. */
#ifndef CEXEC_DETAIL_API_H
#define CEXEC_DETAIL_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CX_API_ extern "C" __attribute__((visibility("default")))
#define CX_API_DATA_ CX_API_
#define CX_CAST_(type, value) static_cast<type>(value)
#else
#define CX_API_ __attribute__((visibility("default")))
#define CX_API_DATA_ extern CX_API_
#define CX_CAST_(type, value) ((type)(value))
#endif

#define CX_COLD_ __attribute__((__cold__))
#define CX_UNUSED_ __attribute__((unused))
#define CX_INLINE_ static inline __attribute__((always_inline, unused))

typedef struct cx_algorithm cx_algorithm;
typedef struct cx_call cx_call;
typedef struct cx_op cx_op;
typedef struct cx_scheduler cx_scheduler;
typedef struct cx_scope cx_scope;
typedef struct cx_sender cx_sender;
typedef struct cx_stop_source cx_stop_source;

#endif
