/* cexec: senders and receivers for C. This header includes all the others. */
#ifndef CEXEC_CEXEC_H
#define CEXEC_CEXEC_H

#include <cexec/algorithm.h>
#include <cexec/call.h>
#include <cexec/detail/counted_calls.h>
#include <cexec/kernel.h>
#include <cexec/memory.h>
#include <cexec/operation.h>
#include <cexec/scheduler.h>
#include <cexec/scope.h>
#include <cexec/sender.h>
#include <cexec/status.h>
#include <cexec/stop.h>
#include <cexec/trace.h>

#endif
