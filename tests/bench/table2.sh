#!/usr/bin/env bash
# Trains a network by each method that the results file lacks, and prints the paper's Table 2 beside
# ours. A run that was interrupted goes on from its checkpoint, which lies beside the program.
# Usage: table2.sh PROGRAM OMNIGLOT RESULTS [METHOD...]
set -euo pipefail
program=$1 omniglot=$2 results=$3
shift 3
(($#)) || set -- bda rhg trhg maml meta-sgd reptile
declare -A budget=([rhg]=20000 [trhg]=20000 [bda]=20000 [maml]=100000 [meta-sgd]=100000 [reptile]=8000)

touch "$results"
for method; do
    [[ $(jq -s "any(.method == \"$method\")" "$results") == false ]] || continue
    folder=$(dirname "$program")/table2-$method
    lines=$("$program" fewshot --data "$omniglot" --method "$method" --iters "${budget[$method]}" \
        --transductive --also 5x5,20x1,20x5 --out "$folder" --resume --json)
    jq -c '{method, ways, shots, K, iterations, seconds, accuracy, ci95, strict_accuracy, F}' \
        <<<"$lines" >>"$results"
    rm -r "$folder"
done

jq -rs 'def two: . * 100 | round / 100;
    {maml: [98.7, 99.91, 95.8, 98.9], "meta-sgd": [97.97, 98.96, 93.98, 98.4],
     reptile: [97.68, 99.48, 89.43, 97.12], rhg: [98.6, 99.5, 95.5, 98.4],
     trhg: [98.74, 99.52, 95.82, 98.95], bda: [99.04, 99.62, 96.5, 99.1]} as $paper
    | (["method", "ways", "shots", "accuracy", "+-95%", "paper", "strict", "iters"],
       (group_by(.method)[] | sort_by(.ways, .shots) | to_entries[] | .key as $column | .value
        | [.method, .ways, .shots, (.accuracy | two), (.ci95 | two), $paper[.method][$column],
           (.strict_accuracy | two), .iterations]))
    | map(tostring | (. + " " * 10)[:10]) | add' "$results"
