#!/bin/sh
# usage: lifetime_test.sh LAUNCHER PROGRAM
launcher=$1
program=$2

exits_with() {
    "$launcher" run -n 2 "$program" "$2"
    status=$?
    [ "$status" = "$1" ] && return
    echo "$2: the job's status is $status, not $1"
    exit 1
}

exits_with 0 init
exits_with 0 init_thread
exits_with 42 abort
# After MPI_Finalize errors are fatal, and the status is the class, MPI_ERR_OTHER.
exits_with 16 finalize_twice
