#!/bin/sh
# Runs every CUDA check and benchmark on this machine's GPUs, and ends with status 0 if all passed.
# The programs follow this text as an archive, and need only glibc and the driver.
set -u
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
tail -n "+$(awk '/^exit$/ { print NR + 1; exit }' "$0")" "$0" | tar -xzC "$folder" || exit
ingot=$folder/ingot
failed=

check() {
    title=$1
    shift
    echo "== $title"
    "$@" || failed="$failed, $title"
}

"$ingot" probe --require cuda || exit
export INGOT_REPORT=1
check "two ranks" "$ingot" run -n 2 "$folder/suite" --threads --gtest_brief=1 "$@"
check "three ranks over TCP without IPC" env TEST_DEVICE_FIRST=1 INGOT_TRANSPORTS=tcp \
    INGOT_CUDA_IPC=0 "$ingot" run -n 3 "$folder/suite" --light --gtest_brief=1 "$@"
unset INGOT_REPORT
check "the benchmark" "$ingot" bench --memory cuda

echo "== ${failed:+failed:}${failed:-all passed}" | sed 's/:,/:/'
test -z "$failed"
exit
