/* What cexec-info says about CUDA. */
#ifndef CEXEC_CUDA_DESCRIBE_H
#define CEXEC_CUDA_DESCRIBE_H

#include <stdio.h>

void cuda_describe(FILE *out);

#endif
