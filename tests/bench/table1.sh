#!/usr/bin/env bash
# Tunes and measures the cells of the paper's Table 1, and prints each beside the paper's. Runs that
# the results file has are not repeated.
# Usage: table1.sh PROGRAM MNIST RESULTS [K...]
set -euo pipefail
shopt -s inherit_errexit
program=$1 mnist=$2 results=$3
shift 3
(($#)) || set -- 50 100 200 800

# Usage: measure PURPOSE SEED FLAGS
measure() {
    local words line key="{method: \"$method\", K: $steps, purpose: \"$1\", seed: $2, flags: \"$3\"}"
    [[ $(jq -s "any({method, K, purpose, seed, flags} == $key)" "$results") == false ]] || return 0
    echo "$method, K = $steps, $1 on seed $2: $3" >&2
    read -ra words <<<"$3"
    [[ $1 == test ]] || words+=(--hold-out 3500)
    line=$("$program" clean --data "$mnist" --method "$method" -K "$steps" --seed "$2" \
        "${words[@]}" --diagnose off --json --quiet)
    jq -c "$key + {accuracy, test_loss, f1, baselines}" <<<"$line" >>"$results"
}

# Prints the rival's flags if they beat the holder's by 7 held-out rows, which is about the standard
# error of a difference, and else the holder's. Usage: contest HOLDER RIVAL
contest() {
    measure tuning 0 "$1"
    measure tuning 0 "$2"
    jq -rs --arg holder "$1" --arg rival "$2" "
        map(select(.method == \"$method\" and .K == $steps and .purpose == \"tuning\"))
        | INDEX(.flags) | if .[\$rival].accuracy - .[\$holder].accuracy > 0.19
                          then \$rival else \$holder end" "$results"
}

# Seven trials: the steps are chosen on short runs, and then those meet other outer budgets.
tune() {
    local short="--iters 20 --lr 0.6" best
    if [[ $method == bda ]]; then
        best=$(contest "$short" "$short --alpha min(0.5,$((steps / 2))/k)")
        local mixed=$best
        best=$(contest "$best" "$mixed --lower-step 2 --upper-step 2")
        best=$(contest "$best" "$mixed --lower-step 1 --upper-step 1")
        best=$(contest "$best" "$mixed --lower-step 0.5 --upper-step 0.5")
    else
        best=$(contest "$short" "$short --lower-step 2")
        best=$(contest "$best" "$short --lower-step 1")
        best=$(contest "$best" "$short --lower-step 0.5")
        best=$(contest "$best" "$short --lower-step 0.5+3*(k/$steps)^8")
    fi
    contest "$(contest "${best/$short/--iters 40 --lr 0.3}" "$best")" "${best/$short/--iters 20 --lr 0.3}"
}

touch "$results"
for seed in 0 1 2; do
    for steps; do
        for method in rhg trhg bda; do
            flags=$(tune)
            measure test "$seed" "$flags"
        done
    done
done

jq -rs 'def mean(figure): map(figure) | add / length * 100 | round / 100;
    {rhg: [88.96, 89.73, 90.13, 90.15], trhg: [87.9, 88.28, 88.5, 89.99],
     bda: [89.12, 90.12, 90.57, 90.86]} as $paper
    | (["method", "K", "accuracy", "paper", "F1", "noisy", "valid", "clean", "flags"],
       (map(select(.purpose == "test")) | group_by(.method, .K)[] | .[0] as $run
        | [$run.method, $run.K, mean(.accuracy),
           $paper[$run.method][[50, 100, 200, 800] | index($run.K)], mean(.f1),
           mean(.baselines.noisy), mean(.baselines.valid), mean(.baselines.clean),
           $run.flags]))
    | (.[:-1] | map(tostring | (. + " " * 10)[:10]) | add) + .[-1]' "$results"
