/* Small kernels over int64_t, and memory for them. Suites share them so that a GPU compiles each just once. */
#ifndef CEXEC_TESTS_KERNELS_H
#define CEXEC_TESTS_KERNELS_H

#include "harness/steps.h"

/* ---- Zeroed memory, freed when the test ends ---- */

void *device_bytes(cx_scheduler *s, size_t bytes);
void *pinned_bytes(cx_scheduler *s, size_t bytes);
void *host_bytes(size_t bytes);
int64_t *device_array(cx_scheduler *s, int64_t n);
int64_t *pinned_array(cx_scheduler *s, int64_t n);

/* Reads one element, wherever it lives. */
int64_t fetch(cx_scheduler *s, const int64_t *cell);

/* The kernels of `work` must compile for a GPU. Skips the test if there is no compiler for one. */
void check_compiles(cx_sender *work);

/* ---- Kernels that pass ---- */

cx_sender *fill(int64_t *x, int64_t n, int64_t value);
cx_sender *add_to(int64_t *x, int64_t n, int64_t amount);

/* x[i] = from[n - 1 - i], so each iteration needs another one of the kernel that wrote `from`. */
cx_sender *mirror(int64_t *x, const int64_t *from, int64_t n);

/* x[i] += the first incoming value. */
cx_sender *add_incoming(int64_t *x, int64_t n);

/* ---- Kernels that send ---- */

cx_sender *sum_of(const int64_t *x, int64_t n);
cx_sender *device_emit(int64_t value);
cx_sender *device_load(const int64_t *cell);

/* The first incoming value plus `amount`; and whether it is below, or at least, `limit`. */
cx_sender *device_plus(int64_t amount);
cx_sender *device_below(int64_t limit);
cx_sender *device_at_least(int64_t limit);

/* ---- Handshakes with running kernels, through pinned cells ---- */

/* Skips the test if the host must leave pinned memory alone while a kernel has it, as on some OpenCL devices. */
void need_live_cells(cx_scheduler *s);

/* Passes, and adds one to the cell in a way that the host sees at once. */
cx_sender *tick(int64_t *cell);

/* A loop of ticks that only a stop ends. Its condition comes from a kernel. */
cx_sender *ticking_for_ever(int64_t *cell);

/* One kernel that sets cells[0], spins until the host has set cells[1], and then sets cells[2]. Sends nothing. */
cx_sender *spin_until_told(int64_t *cells);

void set_cell(int64_t *cell, int64_t value);
void await_cell(const int64_t *cell, int64_t least);

/* The same for the ticks of a loop, which needs no live cells: where there are none, a kernel reads between rounds. */
void await_ticks(cx_scheduler *s, const int64_t *cell, int64_t least);

#endif
