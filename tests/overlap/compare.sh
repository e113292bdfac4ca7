#!/bin/sh
# usage: compare.sh GENERATOR FIRST_SEED COUNT COMPILER FLAG...
# Compiles the generated bodies as kernels, with the flags, and as loops, without optimisation. They must agree.
set -eu
generator=$1 first=$2 count=$3 compiler=$4
shift 4
here=$(dirname "$0")

if ! command -v "$compiler" >/dev/null; then
  echo "skipped: $compiler is not installed"
  exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$generator" "$first" "$count" >"$scratch/bodies.c"
"$compiler" "$@" -I"$here" -I"$here/../../include" -c "$scratch/bodies.c" -o "$scratch/kernels.o"
"$compiler" -O0 -DAS_LOOPS -I"$here" "$scratch/bodies.c" "$here/compare.c" "$scratch/kernels.o" -o "$scratch/compare"
"$scratch/compare"
