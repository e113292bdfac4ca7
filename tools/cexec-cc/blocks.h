/* What kernels see under plain cc. A CX_INCLUDE may show them definitions that the compiler itself never reads. */
#ifndef CEXEC_CC_BLOCKS_H
#define CEXEC_CC_BLOCKS_H

#include "lang/source.h"

/* The CX_SHARED and CX_INCLUDE of a preprocessed file. NULL if it has no CX_INCLUDE, or one that cannot be read. */
source_block *find_blocks(job *j, const source *text);

/* Whether a kernel needs a definition that only the blocks have, and runs as widely with them as with its whole file.
 * The arguments are that kernel with each of the two sources. */
bool needs_blocks(job *j, const kernel_info *with_whole_file, const kernel_info *with_blocks);

#endif
