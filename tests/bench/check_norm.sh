#!/usr/bin/env bash
# Runs one workload in float and checks its norm. Usage: check_norm.sh BENCH WORKLOAD [MNIST]
set -euo pipefail
bench=$1 workload=$2 mnist=${3:-.}

if [[ ! -d $mnist ]]; then
    echo "skipped: $workload needs MNIST, and $mnist is not there (set BILEVEL_MNIST in CMake)"
    exit 77
fi
"$bench" --data "$mnist" --repeats 1 "$workload" | jq -rsf "$(dirname "$0")/summary.jq"
