#!/bin/sh
# What a program compiled against 0.1.0 has built in still holds: prototypes, constants and the places of members.
# tests/compatibility/released/ runs its macros, and must leave none of them out.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

released=$SOURCE/tests/compatibility/0.1.0
export C_INCLUDE_PATH="$MPI_INCLUDES"

sed -n 's/^#define \([A-Za-z0-9_]*\).*/\1/p' "$released"/cexec/*.h | grep -v '^CEXEC_.*_H$' >macros
grep -qx CX_FOR_KERNEL macros || fail "the released macros were not found"
while read -r macro; do
  grep -qw "$macro" "$SOURCE"/tests/compatibility/released/*.c || fail "no test uses $macro as it was released"
done <macros

for header in "$released"/cexec/*.h; do
  if with_mpi || [ "${header##*/}" != mpi.h ]; then
    echo "#include <cexec/${header##*/}>" >>includes.h
    cat "$header" >>released.txt
  fi
done
cat "$released"/cexec/detail/*.h >>released.txt

# C lets a function or a type be declared again, but only with a compatible type.
sed -n 's/^CX_API_ [^(]*\(cx_[a-z0-9_]*\)(.*/\1/p' released.txt >functions
grep -qx cx_launch_ functions || fail "the released functions were not found"
{
  cat includes.h
  sed 's/^/#undef /' functions
  awk '/^CX_API_ |^typedef [^{]*_fn_?\(/ { copying = 1 } copying { print } /;/ { copying = 0 }' released.txt
} >again.c
"$CC" -std=c11 -fsyntax-only -Werror -I"$SOURCE/include" again.c || fail "a declaration has changed"
if grep -vxFh -f "$SOURCE/tests/package/exports/cexec.txt" -f "$SOURCE/tests/package/exports/cexec-mpi.txt" functions; then
  fail "those functions are no longer exported"
fi

# members TYPE NAME...
members() {
  type=$1
  shift
  for member; do echo "SHOW(offsetof($type, $member)); SHOW(sizeof((($type *)0)->$member));"; done
}

{
  cat includes.h
  printf '%s\n' '#define SHOW(number) printf("%s %lld\n", #number, (long long)(number))' 'int main(void) {'
  grep -oE '\bCX_[A-Z0-9_]*[A-Z0-9] = -?[0-9]' released.txt | sed 's/\(.*\) =.*/SHOW(\1);/'
  # These cannot grow: the library writes them, or they are passed by value or lie inside another.
  for type in cx_error cx_range cx_array; do echo "SHOW(sizeof($type));"; done
  members cx_error code message
  members cx_receiver size set_value set_error set_stopped user
  members cx_hooks size temp_alloc temp_free destroy algorithm
  members cx_event kind name scheduler begin_ns end_ns count bytes
  members cx_array data element_size type_
  members cx_algorithm size kind name function out out_keys in other keys values n m constants
  echo '}'
} >numbers.c
"$CC" -I"$released" numbers.c -o numbers && ./numbers >before
"$CC" -I"$SOURCE/include" numbers.c -o numbers && ./numbers >today
grep -qx 'CX_ERR_LIMIT -10008' before || fail "the released constants were not found"
diff before today || fail "today's headers (>) differ from the released ones (<)"
