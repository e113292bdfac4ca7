/* The counted object behind cx_stop_source. */
#ifndef CEXEC_BASE_STOP_SOURCE_H
#define CEXEC_BASE_STOP_SOURCE_H

#include "base/stop.h"

#include <cexec/stop.h>

struct cx_stop_source {
  atomic_size_t refs;
  stop_node node;
};

cx_stop_source *stop_source_ref(cx_stop_source *source);
void stop_source_unref(cx_stop_source *source);

/* Undoes each cx_stop_on_signal of `source`. */
void stop_source_release_signals(const cx_stop_source *source);

#endif
