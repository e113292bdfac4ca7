/* The part of input.h that needs libarchive. */
#ifndef APPS_CG_INPUT_UNPACK_H
#define APPS_CG_INPUT_UNPACK_H

#include "cg/input/input.h"

cx_status unpack_and_parse(byte_stream *file, const input_request *request, cx_error *err);

/** What to do with a file that is still not text when it reaches the parser. */
extern const char unpack_advice[];

#endif
