/* Stands in for unpack.c in a build without libarchive. */
#include "cg/input/unpack.h"

const char unpack_advice[] = "if it is packed, unpack it, since this build has no libarchive; or install "
                             "libarchive-dev and zlib1g-dev and build again";

cx_status unpack_and_parse(byte_stream *file, const input_request *request, cx_error *err) {
  return request->parse(file, request->result, err);
}
