/* What tests know of the fake driver. */
#ifndef CEXEC_TESTS_CUDA_FAKE_DRIVER_H
#define CEXEC_TESTS_CUDA_FAKE_DRIVER_H

/* A context's handle is one of these plus the number of its device. */
enum { FAKE_PRIMARY_CONTEXT = 0x10, FAKE_OTHER_CONTEXT = 0x20 };

/* The outermost level of the graph whose capture ended last. The driver exports it as `fake_captured`. */
typedef struct fake_graph {
  int nodes, roots, leaves;
} fake_graph;

#endif
