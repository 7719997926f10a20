#!/usr/bin/env bash
# Measures the cells of the paper's Table 2 that the results file lacks, and prints the table.
# Usage: table2.sh PROGRAM OMNIGLOT RESULTS [MINUTES]
set -euo pipefail
program=$1 omniglot=$2 results=$3 minutes=${4:-2}

touch "$results"
for size in "5 1" "20 1" "5 5" "20 5"; do
    read -r ways shots <<<"$size"
    for method in maml meta-sgd reptile rhg trhg bda; do
        cell=".method == \"$method\" and .ways == $ways and .shots == $shots"
        [[ $(jq -s "any($cell)" "$results") == false ]] || continue
        echo "$method, $ways-way $shots-shot: $minutes minutes" >&2
        line=$("$program" fewshot --data "$omniglot" --method "$method" --ways "$ways" \
            --shots "$shots" --minutes "$minutes" --json --quiet)
        jq -c "{method, ways, shots, K, minutes: $minutes, iterations, accuracy, ci95, F}" \
            <<<"$line" >>"$results"
    done
done
jq -rs 'def two: . * 100 | round / 100;
    (["method", "ways", "shots", "accuracy", "+-95%", "iters"],
     (sort_by(.method, .ways, .shots)[]
      | [.method, .ways, .shots, (.accuracy | two), (.ci95 | two), .iterations]))
    | map(tostring | (. + " " * 10)[:10]) | add' "$results"
