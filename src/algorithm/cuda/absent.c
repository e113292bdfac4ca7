/* In a build without the cuda back end. */
#include "algorithm/cuda/versions.h"

cx_sender *cuda_version(composer *c) {
  (void)c;
  return NULL;
}
