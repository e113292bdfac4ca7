/* Treats a connector as Kokkos does, under the symbols of Kokkos's that cexec looks for. */
#ifndef CEXEC_TESTS_TRACE_KOKKOS_STAND_IN_H
#define CEXEC_TESTS_TRACE_KOKKOS_STAND_IN_H

/* `step` is "initialize", "kernel" or "finalize". The connector is the one that KOKKOS_PROFILE_LIBRARY names. */
void kokkos_stand_in(const char *step);

#endif
