/* Which version of an algorithm a call gets, once no hook has replaced it. */
#ifndef CEXEC_ALGORITHM_CHOICE_H
#define CEXEC_ALGORITHM_CHOICE_H

#include "algorithm/composer.h"

/* The back end's own version, or else the generic one. It never declines. */
version_fn best_version;

#endif
