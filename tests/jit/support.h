/* What the tests of jit=on share. A process keeps its compiler and its kernels, so each test needs one of its own. */
#ifndef CEXEC_TESTS_JIT_SUPPORT_H
#define CEXEC_TESTS_JIT_SUPPORT_H

#include "apps/shell.h"
#include "harness/kernels.h"

#include <sys/types.h>

/* Makes the scratch folders "cache" and "tmp" this process's own. Skips the test if there is no `cc`. */
void isolate(void);

/* Makes the compiler a shell script with this body. */
void use_compiler_script(const char *body);

/* Runs two kernels on a new scheduler, checks their result, and returns how often the compiler ran for them. */
int run_two_kernels(const char *spec);

/* The same on `serial` in a child, whose count `compiles_of` waits for. */
pid_t start_process(void);
int compiles_of(pid_t child);

/* In a scratch folder. */
int count_files(const char *folder);

#endif
