#!/bin/sh
# The library learns of each flag that changes the meaning of C, and reads the descriptors that were made under it.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v "$CC" >/dev/null || skip "there is no $CC"

compile() {
  "$CC" -std=c11 -Wall -Wextra -Wpedantic -Wcast-qual -Wnested-externs -Werror -I"$SOURCE/include" -shared -fPIC \
    "$SOURCE/tests/macros/flagged.c" -o plugin.so "$@"
}

# records FACTS FLAG...
records() {
  wanted="$CC $1"
  shift
  compile "$@" || fail "it does not compile with $*"
  found=$("$SHOW" ./plugin.so) || fail "with $*: $found"
  [ "$found" = "$wanted" ] || fail "with $*: '$found', not '$wanted'"
}

# refuses FLAG...
refuses() {
  if compile -Wno-error "$@" 2>said; then fail "it compiles with $*"; fi
  grep -m1 'error:' said | grep -q 'the structs of cexec are packed' || fail "with $*: $(cat said)"
}

records 'pack=0' -O0
records 'pack=0' -O2 -g
records 'short_enums pack=0' -fshort-enums
records 'short_wchar pack=0' -fshort-wchar
records 'pack=8' -fpack-struct=8
records 'pack=16' -fpack-struct=16
case $("$CC" -dumpmachine) in
x86_64-*)
  records 'other_char_sign pack=0' -funsigned-char
  records 'microsoft_layout pack=0' -mms-bitfields
  ;;
aarch64-*) records 'other_char_sign pack=0' -fsigned-char ;;
esac
if [ "$CC" = gcc ]; then
  records 'float_constants pack=0' -fsingle-precision-constant
  records 'signed_wraps pack=0' -fwrapv
  records 'signed_wraps pack=0' -O2 -fno-strict-overflow
  records 'unsigned_fields pack=0' -funsigned-bitfields
fi

refuses -fpack-struct
refuses -fpack-struct=4
echo '#pragma pack(1)' >packed.h
refuses -include packed.h
