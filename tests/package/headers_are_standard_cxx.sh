#!/bin/sh
# The headers compile as C++, and their functions keep C linkage.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v "${CXX:=c++}" >/dev/null || skip "there is no C++ compiler"

export CPLUS_INCLUDE_PATH="$MPI_INCLUDES"
for header in $(headers); do echo "#include <cexec/$header>"; done >user.cpp
cat >>user.cpp <<'END'
CX_SHARED(struct point { double x, y; };) // as in a header that C files use too
int main() {
  cx_sender *steps[] = {cx_just(), cx_delay(1)};
  return cx_sync_wait(cx_pipe_n(steps, 2), nullptr);
}
END
echo '#include <cexec/cexec.h>' >older.cpp
"$CXX" -std=c++11 -Wall -Wextra -Wold-style-cast -pedantic-errors -Werror -I"$SOURCE/include" -fsyntax-only older.cpp
"$CXX" -std=c++17 -Wall -Wextra -Wshadow -pedantic-errors -Werror -I"$SOURCE/include" -c user.cpp
"$NM" -u user.o | grep -q ' cx_sync_wait$' || fail "cx_sync_wait has C++ linkage"
