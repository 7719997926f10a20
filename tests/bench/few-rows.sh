#!/usr/bin/env bash
# Hyper-cleaning on so few rows that f has many solutions. Prints each test accuracy over five splits.
# Runs that the results file has are not repeated. Usage: few-rows.sh PROGRAM MNIST RESULTS
set -euo pipefail
program=$1 mnist=$2 results=$3

touch "$results"
for seed in 0 1 2 3 4; do
    for run in rhg trhg cg bamm bda "bda --alpha min(0.5,100/k)"; do
        [[ $(jq -s "any(.run == \"$run\" and .seed == $seed)" "$results") == false ]] || continue
        echo "$run, seed $seed" >&2
        read -ra flags <<<"$run"
        # A method that fails, with status 1, is a result too.
        line=$("$program" clean --data "$mnist" --train-rows 300 --valid-rows 300 -K 200 \
            --seed "$seed" --method "${flags[@]}" --diagnose off --json --quiet) || (($? == 1))
        jq -c "{run: \"$run\", seed, status, accuracy, f1, baselines}" <<<"$line" >>"$results"
    done
done
jq -rs 'def one: . * 10 | round / 10;
    def spread: if all then "\(add / length | one) (\(min | one) to \(max | one))" else "fails" end;
    (group_by(.run)[] | [.[0].run, (map(.accuracy) | spread), (map(.f1) | spread)]),
    (("noisy", "valid", "both") as $name
     | [$name, (map(select(.run == "rhg").baselines[$name]) | spread)])
    | map((. + " " * 28)[:28]) | add' "$results"
