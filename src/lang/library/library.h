/* The C library and the compiler's builtins, as a kernel sees them. This is C for the front end, not for the host: the
 * build preprocesses it and embeds the result. A kernel's code holds only what it reaches.
 *
 * A function with no body is a primitive, which each target's prelude or compiler provides under the same name. One
 * that takes a pointer touches one element there, or as many bytes as its last argument says if that is a `void *`. */
#include "types.h"

#include "bits.h"
#include "complex.h"
#include "math.h"
#include "stdlib.h"
#include "x86.h"
