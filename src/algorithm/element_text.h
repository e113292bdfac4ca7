/* What elements.h gives the generic kernels, as C text for the types of one call. */
#ifndef CEXEC_ALGORITHM_ELEMENT_TEXT_H
#define CEXEC_ALGORITHM_ELEMENT_TEXT_H

#include "algorithm/elements.h"
#include "base/text.h"

/* The text goes after that of the function's file. It also defines the types cx_key_, cx_value_ and cx_sum_; and for
 * a reducer, cx_term_(how, values, i) and cx_join_(a, b), with cx_multiply_(a, b) if that is built in. */
void write_element_text(text_buffer *out, const element_types *types);

#endif
