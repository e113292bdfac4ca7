/* How calls and operations report their outcome. */
#ifndef CEXEC_STATUS_H
#define CEXEC_STATUS_H

#include <cexec/detail/api.h>

/** CX_OK, one of the library's codes (-10999..-10000), or any other value, which is the user's own error.
 *  Later versions may add codes in that range. */
typedef int cx_status;

enum {
  CX_OK = 0,
  CX_STOPPED = -10000,          /**< stopped on request; not an error */
  CX_ERR_INVALID = -10001,      /**< a bad argument, or a call at the wrong time */
  CX_ERR_NO_MEMORY = -10002,    /**< memory, a thread or another resource ran out */
  CX_ERR_TYPE = -10003,         /**< a step asked for a value that is missing or has another type */
  CX_ERR_MEMORY_SPACE = -10004, /**< a kernel was given memory that its scheduler cannot reach */
  CX_ERR_UNAVAILABLE = -10005,  /**< the scheduler cannot work in this process */
  CX_ERR_COMPILE = -10006,      /**< a kernel does not compile for the GPU, or for jit=on */
  CX_ERR_DEVICE = -10007,       /**< the GPU or its driver failed */
  CX_ERR_LIMIT = -10008,        /**< a documented limit was passed */
  CX_ERR_CHECK = -10009         /**< check=on found a race or a bad access */
};

/** A status with a message that names the step, the cause and the remedy. Every `err` argument may be NULL. */
typedef struct cx_error {
  cx_status code;
  char message[1020];
} cx_error;

#endif
