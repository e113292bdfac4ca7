/* In a build without the cuda back end. */
#include "algorithm/own_versions.h"

cx_sender *device_version(composer *c) {
  (void)c;
  return NULL;
}
