#!/usr/bin/env bash
# Runs one workload in float and checks its norm. Usage: check_norm.sh BENCH WORKLOAD [--data=MNIST]
set -euo pipefail

if [[ $# == 3 && ! -d ${3#--data=} ]]; then
    echo "skipped: $2 needs MNIST; set BILEVEL_MNIST to its folder"
    exit 77
fi
"$@" --repeats 1 | jq -rsf "$(dirname "$0")/summary.jq"
