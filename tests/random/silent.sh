#!/bin/sh
# usage: silent.sh [NAME=VALUE...] COMMAND...
# Fails if the command fails, or writes anything to its standard error.
{ errors=$(env "$@" 2>&1 >&3); } 3>&1
status=$?
[ -z "$errors" ] && exit "$status"
printf '%s\n' "$errors" >&2
exit 1
