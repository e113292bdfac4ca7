#!/bin/sh
# check.sh PROGRAM SOURCE [SPEC...]: the program must print what its source's first comment promises,
# on the default scheduler and on each one named, also in $EXAMPLE_SPEC. $LAUNCH, if set, is a command that starts it.
set -eu
program=$1
promised=$(sed -n '/^ \* Prints:/,/^ \*\//s/^ \*   //p' "$2")
shift 2

check() {
  printed=$(${LAUNCH:-} "$program")
  [ -n "$promised" ] && [ "$printed" = "$promised" ] && return
  printf 'On %s it printed:\n%s\nbut it promises:\n%s\n' "${CEXEC_SCHEDULER:-the default}" "$printed" "$promised"
  exit 1
}

unset CEXEC_SCHEDULER
check
for spec in "$@" ${EXAMPLE_SPEC:+"$EXAMPLE_SPEC"}; do
  export CEXEC_SCHEDULER="$spec"
  check
done
