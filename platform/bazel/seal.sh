#!/bin/sh
# usage: seal.sh CC OBJCOPY AR NM OUTPUT LINK_ARGUMENT...
# Links the arguments into one object and hides all of it but the MPI interface, so that a
# program may bring its own Abseil or libnl.
set -eu
cc=$1 objcopy=$2 ar=$3 nm=$4 output=$5
shift 5
work=$output.work
mkdir -p "$work"
trap 'rm -rf "$work"' EXIT

# Section groups are dissolved, or the final link would swap ours for the program's.
"$cc" -r -nostdlib -fuse-ld=bfd -Wl,--force-group-allocation -o "$work/ingot.o" \
    -Wl,--start-group "$@" -Wl,--end-group
# objcopy cannot hide a unique symbol, but can once it is weak.
"$nm" "$work/ingot.o" | awk '$2 == "u" { print $3 } END { print "none" }' >"$work/unique"
"$objcopy" --weaken-symbols="$work/unique" "$work/ingot.o"
"$objcopy" --wildcard --keep-global-symbol='MPI_*' --keep-global-symbol='PMPI_*' \
    --keep-global-symbol='MPIX_*' --keep-global-symbol='ingot_checkpoint_*' "$work/ingot.o"
"$ar" rcsD "$output" "$work/ingot.o"
