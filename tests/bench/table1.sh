#!/usr/bin/env bash
# Measures the runs of the paper's Table 1 that the results file lacks, and prints the mean of each
# cell over three seeds.
# Usage: table1.sh PROGRAM MNIST RESULTS
set -euo pipefail
program=$1 mnist=$2 results=$3

touch "$results"
for seed in 0 1 2; do
    for steps in 50 100 200 800; do
        for method in rhg trhg bda; do
            run=".method == \"$method\" and .K == $steps and .seed == $seed"
            [[ $(jq -s "any($run)" "$results") == false ]] || continue
            echo "$method, K = $steps, seed $seed" >&2
            line=$("$program" clean --data "$mnist" --method "$method" -K "$steps" --seed "$seed" \
                --diagnose off --json --quiet)
            jq -c "{method, K, seed: $seed, iterations, accuracy, f1, F, baselines}" \
                <<<"$line" >>"$results"
        done
    done
done
jq -rs 'def mean(figure): map(figure) | add / length * 100 | round / 100;
    (["method", "K", "accuracy", "F1"],
     (group_by(.method, .K)[] | [.[0].method, .[0].K, mean(.accuracy), mean(.f1)]))
    | map(tostring | (. + " " * 10)[:10]) | add' "$results"
