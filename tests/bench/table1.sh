#!/usr/bin/env bash
# Tunes and measures the cells of the paper's Table 1, and prints each beside the paper's. Runs that
# the results file has are not repeated.
# Usage: table1.sh PROGRAM MNIST RESULTS [K...]
set -euo pipefail
program=$1 mnist=$2 results=$3
shift 3
(($#)) || set -- 50 100 200 800

# Usage: measure PURPOSE SEED FLAGS
measure() {
    local flags line key="{method: \"$method\", K: $steps, purpose: \"$1\", seed: $2, flags: \"$3\"}"
    [[ $(jq -s "any({method, K, purpose, seed, flags} == $key)" "$results") == false ]] || return 0
    echo "$method, K = $steps, $1 on seed $2: $3" >&2
    read -ra flags <<<"$3"
    [[ $1 == test ]] || flags+=(--hold-out 3500)
    line=$("$program" clean --data "$mnist" --method "$method" -K "$steps" --seed "$2" \
        "${flags[@]}" --diagnose off --json --quiet)
    jq -c "$key + {accuracy, test_loss, f1, baselines}" <<<"$line" >>"$results"
}

# Tries the flags, and makes them the best if their held-out accuracy is higher.
try() {
    measure tuning 0 "$1"
    best=$(jq -rs --arg best "${best:-$1}" --arg tried "$1" "
        map(select(.method == \"$method\" and .K == $steps and .purpose == \"tuning\"
                   and (.flags == \$best or .flags == \$tried))) | max_by(.accuracy, -.test_loss).flags" "$results")
}

touch "$results"
for steps; do
    for method in rhg trhg bda; do
        best=
        start="--iters 20 --lr 0.6"
        try "$start"
        if [[ $method == bda ]]; then
            try "$best --alpha min(0.5,$((steps / 2))/k)"
            try "$best --lower-step 2 --upper-step 2"
        else
            try "$start --lower-step 2"
            try "$start --lower-step 1"
        fi
        try "${best/$start/--iters 30 --lr 0.4}"
        for seed in 0 1 2; do
            measure test "$seed" "$best"
        done
    done
done

jq -rs 'def mean(figure): map(figure) | add / length * 100 | round / 100;
    {rhg: [88.96, 89.73, 90.13, 90.15], trhg: [87.9, 88.28, 88.5, 89.99],
     bda: [89.12, 90.12, 90.57, 90.86]} as $paper
    | (["method", "K", "accuracy", "paper", "F1", "noisy", "valid", "clean", "both", "flags"],
       (map(select(.purpose == "test")) | group_by(.method, .K)[] | .[0] as $run
        | [$run.method, $run.K, mean(.accuracy),
           $paper[$run.method][[50, 100, 200, 800] | index($run.K)], mean(.f1),
           mean(.baselines.noisy), mean(.baselines.valid), mean(.baselines.clean),
           mean(.baselines.both), $run.flags]))
    | (.[:-1] | map(tostring | (. + " " * 10)[:10]) | add) + .[-1]' "$results"
