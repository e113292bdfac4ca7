#!/bin/sh
# Each library defines exactly the names in its list under exports/, and those are what the headers declare.
# Programs depend on every name there, so one may leave a list only with a new major version, and so a new soname.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

export LC_ALL=C
install_and_move

exports() {
  "$NM" --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort
}

# check NAME UNWANTED_LIBRARIES
check() {
  list=$SOURCE/tests/package/exports/$1.txt
  library=prefix/$LIBDIR/lib$1
  exports -D "$library.so" | diff "$list" - || fail "lib$1.so (>) differs from $list (<)"
  exports -g "$library.a" | diff "$list" - || fail "lib$1.a (>) differs from $list (<)"
  cat "$list" >>listed

  "$OBJDUMP" -p "$library.so.$VERSION" >dynamic
  grep -q "SONAME  *lib$1\.so\.${VERSION%%.*}\$" dynamic || fail "the soname of lib$1 is wrong"
  if grep -E "NEEDED.*($2)" dynamic; then fail "lib$1 must load without that"; fi
}

check cexec 'cuda|nvrtc|stdc|mpi'
if with_mpi; then check cexec-mpi 'cuda|nvrtc|stdc'; fi

# polled.h is between the two libraries, and is not installed.
find prefix "$SOURCE/include/cexec/detail/polled.h" -name '*.h' -exec sed -n \
  -e 's/^CX_API_ [^(]*\(cx_[a-z0-9_]*\)(.*/\1/p' -e 's/^CX_API_DATA_ .* \(cx_[a-z0-9_]*\);/\1/p' {} + | sort >declared
sort listed | diff declared - || fail "the lists (>) differ from the installed headers (<)"
