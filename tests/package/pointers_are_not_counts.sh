#!/bin/sh
# Wherever a macro or a function takes a count, a number compiles cleanly and a pointer is an error, whatever the flags.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

# One call a line, with one @ for the count under test.
cat >calls <<'END'
cx_range1(@)
cx_range2(@, 1)
cx_range2(1, @)
cx_range3(1, 1, @)
cx_slice(@, 1)
cx_slice(0, @)
cx_slice2(0, 1, 0, @)
cx_slice3(0, 1, 0, 1, 0, @)
cx_range_at(NULL, @)
cx_alloc(NULL, @)
cx_alloc_host(NULL, @)
cx_call_temp(NULL, @)
cx_copy(x, x, @)
cx_copy(x, (int[]){1, 2}, @)
cx_copy2d(x, @, x, 1, 1, 1)
cx_copy2d(x, 1, (int[]){1, 2}, 1, 1, @)
cx_swap(x, x, @)
cx_pipe_n(NULL, @)
cx_when_all_n(NULL, @)
cx_when_any_n(NULL, @)
cx_repeat_n(@, NULL)
cx_bulk(@, NULL, NULL)
cx_delay(@)
CX_FILL(x, @, 0)
CX_SEQUENCE(x, @, 0, 1)
CX_REVERSE(x, x, @)
CX_REDUCE_ARRAY(int, x, @, CX_SUM)
CX_INNER_PRODUCT(int, x, x, @)
CX_COUNT_IF(x, @, is_odd)
CX_FIND_IF(x, @, is_odd)
CX_HISTOGRAM(x, @, x, 1, 0, 1)
CX_SORT(x, @)
CX_SORT(x, @, CX_DESCENDING)
CX_MERGE(x, x, 1, x, @)
END
header=cexec.h
if with_mpi; then
  header=mpi.h
  cat >>calls <<'END'
cx_mpi_send(x, @, MPI_INT, 0, 0, MPI_COMM_WORLD)
cx_mpi_recv(x, @, MPI_INT, 0, 0, MPI_COMM_WORLD, NULL)
cx_mpi_allreduce(x, x, @, MPI_INT, MPI_SUM, MPI_COMM_WORLD)
cx_mpi_bcast(x, @, MPI_INT, 0, MPI_COMM_WORLD)
END
fi

# compile TYPE FLAG...: with $count as each count.
count=n
compile() {
  {
    echo "#include <cexec/$header>"
    echo 'CX_PREDICATE(is_odd, (int, x), (), { return x % 2; })'
    echo "void user(int *x, $1 n) {"
    sed "s|@|$count|; s/.*/(void)&;/" calls
    echo '}'
  } >user.c
  shift
  C_INCLUDE_PATH="$MPI_INCLUDES" "$CC" -std=c11 -fsyntax-only -I"$SOURCE/include" "$@" user.c >said 2>&1
}

for type in _Bool short int unsigned size_t int64_t float double; do
  compile $type -Wall -Wextra -Wconversion -pedantic-errors -Werror || fail "$type: $(cat said)"
done

# Clang stops after 20 errors.
unlimited=
if "$CC" --version | grep -q clang; then unlimited=-ferror-limit=0; fi
if compile 'const int64_t *' -w $unlimited; then fail "pointers compile"; fi
[ "$(grep -c ' error: ' said)" -eq "$(wc -l <calls)" ] || fail "not each call is refused: $(cat said)"
grep -q cx_number_not_pointer_ said || fail "the message does not name the cause: $(cat said)"

for count in 'n++' '(struct { unsigned bits : 3; }){n > 0}.bits'; do
  compile int -Wall -Wextra -Wconversion -pedantic-errors -Werror || fail "$count: $(cat said)"
done
