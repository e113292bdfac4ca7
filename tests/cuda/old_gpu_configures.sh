#!/bin/sh
# On a machine whose GPU is too old for its nvcc, cexec configures without the CUB module.
# Arguments: cmake, the source folder, nvcc.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf '#!/bin/sh\necho 3.0\n' >"$work/nvidia-smi"
chmod +x "$work/nvidia-smi"
cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.18)
project(user C)
add_subdirectory("$2" cexec)
END
PATH="$work:$PATH" "$1" -S "$work" -B "$work/build" -DCEXEC_CUB=ON -DCMAKE_CUDA_COMPILER="$3" >"$work/log"
grep 'cannot compile for sm_30' "$work/log"
grep 'building without CUB' "$work/log"
