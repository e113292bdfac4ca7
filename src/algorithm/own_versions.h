/* The versions that a back end has of its own. Each may decline, and none is asked under cx_sized_at. */
#ifndef CEXEC_ALGORITHM_OWN_VERSIONS_H
#define CEXEC_ALGORITHM_OWN_VERSIONS_H

#include "algorithm/composer.h"

/* Their kernels call the library's compiled code, so their text cannot be compiled again. */
version_fn cpu_scan, cpu_sort;

/* For any algorithm, on any device. */
version_fn device_version;

#endif
