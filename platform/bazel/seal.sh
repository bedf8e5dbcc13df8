#!/bin/sh
# usage: seal.sh CC OBJCOPY AR NM EXPORTS OUTPUT LINK_ARGUMENT...
# Links the arguments into one object and hides all of it but what matches EXPORTS, so that a
# program may bring its own Abseil, libnl, hwloc or C++ library.
set -eu
cc=$1 objcopy=$2 ar=$3 nm=$4 exports=$5 output=$6
shift 6
work=$output.work
mkdir -p "$work"
trap 'rm -rf "$work"' EXIT

# Section groups are dissolved, or the final link would swap ours for the program's. Common
# symbols get their room, or they could not be hidden.
"$cc" -r -nostdlib -fuse-ld=bfd -Wl,-d,--force-group-allocation -o "$work/ingot.o" \
    -Wl,--start-group "$@" -Wl,--end-group
# objcopy cannot hide a unique symbol, but can once it is weak.
"$nm" "$work/ingot.o" | awk '$2 == "u" { print $3 } END { print "none" }' >"$work/unique"
# The C++ library's SystemTap probes refer to a section that the final link would discard.
"$objcopy" --weaken-symbols="$work/unique" -R .note.stapsdt "$work/ingot.o"
"$objcopy" --wildcard --keep-global-symbols="$exports" "$work/ingot.o"
"$ar" rcsD "$output" "$work/ingot.o"
