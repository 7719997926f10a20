#!/usr/bin/env bash
# Measures how time and memory grow. Takes several minutes. Usage: growth.sh BUILD MNIST
set -euo pipefail
bench=$1/bilevel-bench program=$1/bilevel mnist=$2

seconds() {
    "$bench" --data "$mnist" "$@" | jq .seconds
}

megabytes() {
    local kilobytes
    kilobytes=$(/usr/bin/time -f %M "$program" clean --data "$mnist" --iters 1 --diagnose off \
        --quiet "$@" 2>&1 >/dev/null | tail -n 1)
    echo "$kilobytes * 1024 / 1e6"
}

# Usage: show WHAT FORMULA
show() {
    printf '%-68s %8.2f\n' "$1" "$(jq -n "$2")"
}

usual=$(seconds clean-bda)
show "clean-bda, time at K = 500 over K = 50" "$(seconds clean-bda -K 500 --repeats 2) / $usual"
show "classes-10, time at 500,000 rows over 50,000" \
    "$(seconds classes-10 --rows 500000 --repeats 2) / $(seconds classes-10 --rows 50000)"
show "classes-10, time at 50,000 rows over 5,000" \
    "$(seconds classes-10 --rows 50000) / $(seconds classes-10)"
show "clean-bda, time of a step at K = 10,000 in 64M over K = 50" \
    "$(seconds clean-bda -K 10000 --memory 64M --repeats 1) / 200 / $usual"
show "clean --method bda -K 10000 --memory 64M, peak MB" \
    "$(megabytes --method bda -K 10000 --memory 64M)"
show "clean --method trhg -K 50, peak MB" "$(megabytes --method trhg -K 50)"
show "clean --method trhg -K 500, peak MB" "$(megabytes --method trhg -K 500)"
show "long-sum, seconds to build, differentiate, compile and run" \
    "$("$bench" long-sum | jq .first)"
