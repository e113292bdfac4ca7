/* The Kokkos that a program may use beside cexec. It loads the same connector, which must begin and end only once.
 * Kokkos starts and ends its tools once however often it is asked, so where it is present cexec leaves both to it. */
#ifndef CEXEC_TRACE_KOKKOS_CORE_H
#define CEXEC_TRACE_KOKKOS_CORE_H

#include <stdbool.h>
#include <stdint.h>

/* A connector's first and last function. Either may be NULL. */
typedef struct connector_ends {
  void (*init)(int, uint64_t, uint32_t, void *);
  void (*finalize)(void);
} connector_ends;

/* Whether the process has a Kokkos. The other functions need one. */
bool kokkos_core_find(void);

/* Has Kokkos start the connector at `path`, unless it has started its tools before. Returns whether it now calls that
 * connector. If so, it will call `finalize` in place of the connector's own. */
bool kokkos_core_share(const char *path, connector_ends connector, void (*finalize)(void));

/* Has Kokkos call that `finalize` now, unless it has done so. It calls no connector afterwards. */
void kokkos_core_end_tools(void);

#endif
