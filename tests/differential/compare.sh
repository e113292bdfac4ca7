#!/bin/sh
# usage: compare.sh BUILD/tests/differential csmith|layouts FIRST_SEED COUNT SPEC COMPILER [FLAG...]
# Runs a random program for each seed as a kernel on SPEC. It must give what the compiler's own code gives.
# The spec `nvrtc` only compiles the kernels for a GPU. The files of a seed that fails are kept.
#   JOBS          how many run at once; one for each core by default
#   CSMITH_FLAGS  replaces the flags that keep Csmith's programs small
#   KEEP          a folder in which to work, and to leave all files
set -eu
here=$(cd "$(dirname "$0")" && pwd)
tools=$(cd "$1" && pwd) kind=$2 first=$3 count=$4 spec=$5
shift 5
csmith_headers=/usr/include/csmith

skip() {
  echo "skipped: $1 is not installed"
  exit 77
}

# Csmith's arithmetic functions, and its checksum without the table.
write_csmith_header() {
  printf '#include "program.h"\n#include <string.h>\nCX_SHARED(\n'
  printf '#include <csmith.h>\n' | "$@" -I$csmith_headers -DUNSAFE_FLOAT -E - |
    awk '/^# [0-9]/ { is_wanted = /safe_math\.h/; next } is_wanted'
  echo 'static void add_to_crc(uint32_t *crc, uint64_t value) {
    for (int k = 0; k < 64; ++k) *crc = *crc >> 1 ^ ((*crc ^ value >> k) & 1 ? 0xedb88320 : 0);
  })'
}

build_plugin() {
  "$@" -w -Wno-psabi -Wno-packed-bitfield-compat -I"$here" -I"$here/../../include" -I. -shared -fPIC "$seed.c" -o "$seed.so"
}

# Each of these two writes SEED.so and SEED.wanted. Status 124 leaves the seed out.
make_csmith() {
  # shellcheck disable=SC2086 # several flags
  csmith --seed "$seed" --concise --no-argc --bitfields --packed-struct --unions \
    ${CSMITH_FLAGS---max-funcs 4 --max-array-len-per-dim 4} >"$seed.original.c" &&
    "$@" -w -I$csmith_headers "$seed.original.c" -o "$seed.original" &&
    checksum=$(timeout 0.25 "./$seed.original") &&
    echo "./$seed.so 0 ${checksum#checksum = }" >"$seed.wanted" &&
    awk -f "$here/csmith.awk" "$seed.original.c" >"$seed.c" &&
    build_plugin "$@"
}

make_layouts() {
  "$tools/differential-layouts" "$seed" >"$seed.c" &&
    build_plugin "$@" &&
    "$tools/differential-run" serial 60 "./$seed.so" >"$seed.wanted"
}

# Prints what became of the seed.
outcome() {
  status=0
  "make_$kind" "$@" >&2 || status=$?
  if [ $status = 124 ]; then
    echo endless
  elif [ $status != 0 ]; then
    echo unbuilt
  elif ! "$tools/differential-run" "$spec" 120 "./$seed.so" >"$seed.got"; then
    echo failed
  elif [ "$spec" = nvrtc ] || diff "$seed.wanted" "$seed.got" >&2; then
    echo passed
  else
    echo wrong
  fi
}

try_seed() {
  result=$(outcome "$@" 2>"$seed.log")
  echo "$seed $result"
  case $result in
  passed | endless) [ -n "${KEEP-}" ] || rm -f "$seed".* ;;
  *) { echo "seed $seed: $result; see $PWD/$seed.c" && head -n 20 "$seed.log"; } >&2 ;;
  esac
}

tally() { grep -c "$1" outcomes || true; }

command -v "$1" >/dev/null || skip "$1"
"$tools/differential-run" "$spec" 0 # ends the script as skipped if the scheduler is not available
if [ "$kind" = csmith ]; then
  command -v csmith >/dev/null || skip csmith
  [ -d $csmith_headers ] || skip libcsmith-dev
fi

folder=${KEEP:-$(mktemp -d)}
mkdir -p "$folder"
cd "$folder"
export CEXEC_CACHE_DIR="$PWD/cache"
[ "$kind" != csmith ] || write_csmith_header "$@" >csmith_kernel.h

jobs=${JOBS:-$(nproc)}
: >outcomes
for job in $(seq 0 $((jobs - 1))); do
  for seed in $(seq $((first + job)) "$jobs" $((first + count - 1))); do try_seed "$@"; done >>outcomes &
done
wait

echo "$kind on $spec: $(tally passed) passed, $(tally wrong) wrong, $(tally failed) refused or failed," \
  "$(tally unbuilt) not built, $(tally endless) left out since the plain program runs too long"
[ "$(tally passed)" -gt 0 ] && [ $(($(tally passed) + $(tally endless))) = "$count" ] || exit 1
[ -n "${KEEP-}" ] || rm -r "$folder"
