/* Queues single pieces of work. Callable from any thread. Call take_back_loans before waiting for them. */
#ifndef CEXEC_OPENCL_COMMANDS_H
#define CEXEC_OPENCL_COMMANDS_H

#include "backend/gpu/actions.h"
#include "backend/opencl/device.h"

/* An idle launch is left out. */
cl_int command_launch(opencl_device *d, cl_command_queue queue, const launch *l);

/* Either side may also be ordinary host memory, which must then last until the copy is done. */
cl_int command_copy(opencl_device *d, cl_command_queue queue, const copy_node *copy);

/* Does not wait, and has read a host value by the time it returns. */
cl_int command_fill_slot(opencl_device *d, cl_command_queue queue, const slot_input *input);

/* After a failure: returns when nothing is left on the queue. */
void drain_commands(opencl_device *d, cl_command_queue queue);

#endif
