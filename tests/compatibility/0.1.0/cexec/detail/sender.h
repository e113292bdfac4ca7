/* What the macros of sender.h expand to. */
#ifndef CEXEC_DETAIL_SENDER_H
#define CEXEC_DETAIL_SENDER_H

#include <cexec/detail/preprocessor.h>
#include <cexec/detail/types.h>

/* A sentinel ends the list, since counting would double the text at each level. It is not NULL, which is reported. */
#define CX_LIST_END_ ((cx_sender *)sizeof(void *))
#define CX_SENDER_LIST_(...) ((cx_sender *const[]){__VA_ARGS__ CX_COMMA_AFTER_(__VA_ARGS__) CX_LIST_END_})

CX_API_ cx_sender *cx_pipe_list_(cx_sender *const *steps);
CX_API_ cx_sender *cx_when_all_list_(cx_sender *const *branches);
CX_API_ cx_sender *cx_when_any_list_(cx_sender *const *branches);

CX_API_ cx_sender *cx_just_value_(cx_type_ type, const void *value);

typedef struct cx_target_ {
  void *address;
  cx_type_ type;
} cx_target_;

#define CX_TARGET_(unused, pointer) {(pointer), CX_TYPE_OF_(*(pointer))},

CX_API_ cx_sender *cx_into_(const cx_target_ *targets, size_t n);

#endif
