#!/bin/sh
# usage: calls_test.sh LAUNCHER PROGRAM RANKS [FILE OF FUNCTION NAMES]
[ $# -lt 4 ] || export MPI_FUNCTIONS="$4"
export INGOT_NAMES_DIR="$TEST_TMPDIR"
exec "$1" run -n "$3" "$2"
