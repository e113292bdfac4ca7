#!/bin/sh
# ccache works on either side of cexec-cc, and mpicc after it.
# shellcheck source=tests/launcher/common.sh
. "$SOURCE/tests/launcher/common.sh"

command -v ccache >/dev/null || skip "there is no ccache"
export CCACHE_DIR="$scratch/ccache" CCACHE_CONFIGPATH=/dev/null
unset CCACHE_DISABLE CCACHE_BASEDIR
"$CC" -c main.c
quietly "$LAUNCHER" "$CC" -DDIGIT=1 -c ones.c

# check_cached TEXT COMMAND...: the second compile is a hit.
check_cached() {
  wanted=$1
  shift
  quietly "$@" -DDIGIT=2 -MD -c tens.c
  rm tens.o
  ccache -z >/dev/null
  quietly "$@" -DDIGIT=2 -MD -c tens.c
  ccache --print-stats | grep -q 'cache_hit.1$' || fail "$* is not cached"
  "$CC" main.o tens.o ones.o -lcexec
  prints ./a.out "$wanted"
}

ccache "$CC" -DDIGIT=2 -MD -c tens.c # which must not be taken for the launcher's object
check_cached 32 "$LAUNCHER" ccache "$CC"
check_cached 32 ccache "$LAUNCHER" "$CC"
sed -i 's/10 \*/20 */' tens.c
check_cached 62 "$LAUNCHER" ccache "$CC"
check_cached 62 ccache "$LAUNCHER" "$CC"

command -v mpicc >/dev/null || skip "there is no mpicc"
sed -i '1i #include <mpi.h>' kernel.h
OMPI_CC=$CC MPICH_CC=$CC quietly "$LAUNCHER" mpicc '-DDIGIT=MPI_SUCCESS + 3' tens.c ones.c main.o -lcexec
prints ./a.out 84
