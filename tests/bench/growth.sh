#!/usr/bin/env bash
# Measures how time and memory grow. Takes ten minutes. Usage: growth.sh BUILD MNIST
set -euo pipefail
bench=$1/bilevel-bench program=$1/bilevel mnist=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Usage: show WHAT FORMULA
show() {
    printf '%-68s %8.2f\n' "$1" "$(jq -n "$2")"
}

seconds() {
    "$bench" --data "$mnist" "$@" | jq .seconds
}

# Prints the seconds of `bilevel clean`, its peak megabytes, and its seconds after the first line of
# output, which ends the loading, as a JSON array.
cost() {
    local loaded
    loaded=$(/usr/bin/time -f '[%e, %M * 1024 / 1e6]' -o "$scratch/cost" "$program" clean --quiet "$@" |
        { read -r && date +%s.%N && cat >/dev/null; })
    jq -cn "$(<"$scratch/cost") + [now - $loaded]"
}

# A table of 100 features and 5 classes: table ROWS WRONG_SHARE SEED
table() {
    awk -v rows="$1" -v wrong="$2" -v seed="$3" 'BEGIN {
        srand(seed)
        for (row = 0; row < rows; row++) {
            class = int(5 * rand())
            for (i = 0; i < 100; i++)
                printf "%d,", 1000 * rand() + (i % 5 == class ? 300 : 0)
            print (rand() < wrong ? (class + 1 + int(4 * rand())) % 5 : class)
        }
    }'
}

# A problem file with this many pairs of scalar variables, and the seconds to solve it.
pairs() {
    awk -v n="$1" 'BEGIN {
        for (i = 0; i < n; i++)
            printf "upper x%d = 0\nlower y%d = 0\n", i, i
        for (level = 0; level < 2; level++)
            for (i = 0; i < n; i++)
                printf "%s(y%d - %s)^2", i ? " + " : level ? "\nf = " : "F = ", i, level ? "x" i : 1
    }' >"$scratch/pairs.blp"
    { /usr/bin/time -f %e "$program" solve "$scratch/pairs.blp" --method rhg,bda --quiet >/dev/null; } 2>&1
}

some=$(pairs 3000)
show "a file's time at 3,000 pairs of variables over 300" "$some / $(pairs 300)"
show "the same at 30,000 over 3,000" "$(pairs 30000) / $some"

usual=$(seconds clean-bda)
show "clean-bda, time at K = 500 over K = 50" "$(seconds clean-bda -K 500 --repeats 2) / $usual"
show "clean-bda, time of a step at K = 10,000 in 64M over K = 50" \
    "$(seconds clean-bda -K 10000 --memory 64M --repeats 1) / 200 / $usual"
tall=$(seconds classes-10 --rows 50000)
show "classes-10, time at 50,000 rows over 5,000" "$tall / $(seconds classes-10)"
show "classes-10, time at 500,000 rows over 50,000" \
    "$(seconds classes-10 --rows 500000 --repeats 2) / $tall"
show "long-sum, seconds to build, differentiate, compile and run" \
    "$("$bench" long-sum | jq .first)"

for run in "bda -K 1000 --memory 64M" "trhg -K 50" "trhg -K 500"; do
    read -ra flags <<<"$run"
    show "clean on MNIST by $run, peak MB" \
        "$(cost --data "$mnist" --iters 1 --diagnose off --method "${flags[@]}")[1]"
done

for rows in 100000 1000000; do
    table "$rows" 0.2 1 >"$scratch/train.csv"
    table $((rows / 100)) 0 2 >"$scratch/valid.csv"
    figures=$(cost --train "$scratch/train.csv" --valid "$scratch/valid.csv" --out "$scratch/run")
    show "clean on a table of $rows rows, seconds" "${figures}[0]"
    show "clean on a table of $rows rows, seconds after loading" "${figures}[2]"
    show "clean on a table of $rows rows, peak MB" "${figures}[1]"
done
