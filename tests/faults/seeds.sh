#!/usr/bin/env bash
# usage: seeds.sh INGOT SIMULATION      FAULT_SEED and FAULT_ROUNDS choose the seeds.
set -euo pipefail
ingot=$1 simulation=$2
file=${TEST_TMPDIR:-/tmp}/world.$$
trap 'rm -f "$file"' EXIT

simulate() {
    rm -f "$file"
    INGOT_WARN=none "$ingot" run -n 3 "$simulation" "$file" "$1" ||
        { echo "replay it with --test_env=FAULT_SEED=$1" >&2 && exit 1; }
}

first=${FAULT_SEED:-1} outcomes=''
for ((seed = first; seed < first + ${FAULT_ROUNDS:-40}; seed++)); do
    outcome=$(simulate $seed)
    echo "seed $seed: $outcome"
    outcomes+=$outcome$'\n'
    if ((seed < first + 5)) && [[ $(simulate $seed) != "$outcome" ]]; then
        echo "seed $seed does not replay" && exit 1
    fi
done
grep -q 'resent [1-9]' <<<"$outcomes" || { echo "no channel broke with records in flight" && exit 1; }
