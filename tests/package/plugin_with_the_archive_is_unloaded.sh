#!/bin/sh
# A plugin that holds libcexec.a or libcexec-mpi.a leaves threads and handlers behind, which must outlive its dlclose.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

export C_INCLUDE_PATH="$SOURCE/include${MPI_INCLUDES:+:$MPI_INCLUDES}"
libraries=$BUILD/src

"$CC" "$SOURCE/tests/package/user/plugin_host.c" -o host -pthread -ldl
"$CC" -shared -fPIC "$SOURCE/tests/package/user/plugin.c" "$libraries/libcexec.a" -o whole.so -pthread -ldl -lm
./host ./whole.so || fail "the host of a plugin with libcexec.a"

# Here libcexec.so stays by itself, and asks the plugin's part of cexec-mpi about MPI whenever a thread waits.
with_mpi || exit 0
IFS=:
# shellcheck disable=SC2086 # a list of files
"$CC" -shared -fPIC "$SOURCE/tests/package/user/plugin.c" -Wl,-u,cx_mpi_barrier "$libraries/mpi/libcexec-mpi.a" \
  -L"$libraries" -lcexec $MPI_LIBRARIES -o with_mpi.so
"$CC" -shared -fPIC "$SOURCE/tests/package/user/plugin.c" -L"$libraries" -lcexec -o plain.so
LD_LIBRARY_PATH=$libraries ./host ./with_mpi.so ./plain.so || fail "the host of a plugin with libcexec-mpi.a"
