/* Loads a shared object from memory, so that no folder need allow the running of its files. */
#ifndef CEXEC_JIT_SHARED_OBJECT_H
#define CEXEC_JIT_SHARED_OBJECT_H

#include "base/text.h"
#include "jit/digest.h"

#include <cexec/status.h>

/* Sets `*handle` for dlsym. Objects with different contents need different keys. They are never unloaded. */
cx_status shared_object_load(const text_buffer *contents, digest key, void **handle, cx_error *err);

#endif
