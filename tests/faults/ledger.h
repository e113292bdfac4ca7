/* Sees the program's own calls of malloc and its kin, through the linker's --wrap, so that leaks show without ASan. */
#ifndef CEXEC_TESTS_LEDGER_H
#define CEXEC_TESTS_LEDGER_H

#include <stddef.h>

size_t live_blocks(void);
size_t allocations_so_far(void);
size_t bytes_allocated_so_far(void);

#endif
