/* Host memory for a segment's copy of its gates. A copy to locked memory is quicker: with NVIDIA's runtime a wait for
 * one takes 13 us, and otherwise 27. A coarse-grained pinned block would have to be lent for each copy, so this memory
 * is a buffer of the device's that stays mapped. */
#ifndef CEXEC_OPENCL_GATE_COPIES_H
#define CEXEC_OPENCL_GATE_COPIES_H

#include "backend/opencl/device.h"

enum { GATES_IN_A_COPY = 16, GATE_COPIES = 1024 };

/* While the device is set up. After a failure, it may be called again. */
cl_int make_gate_copies(opencl_device *d);

/* NULL if the gates are too many, or all copies are taken. */
unsigned *take_gate_copy(opencl_device *d, size_t gate_count);

/* Ignores NULL, and other memory. */
void give_back_gate_copy(opencl_device *d, unsigned *gates);

#endif
