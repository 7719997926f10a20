#!/usr/bin/env bash
# Times workloads in the library and in its peers, each in a process of its own, and prints a JSON
# line for each run.
# Usage: compare.sh BENCH PYTHON MNIST [WORKLOAD...]
set -euo pipefail
bench=("$1" --data "$3")
in_torch=("$2" "$(dirname "$0")/peers/torch_twins.py" --data "$3")
in_jax=("$2" "$(dirname "$0")/peers/jax_twins.py" --data "$3")
shift 3
named=(tiny-bda clean-rhg clean-bda clean-cg clean-mlp-bda fewshot-bda maml)
general=(logistic sparse lasso classes-3 classes-10 classes-26 classes-100 ragged narrow swapped
    by-hand)
(($#)) || set -- "${named[@]}" "${general[@]}"
scratch=$(mktemp)
trap 'rm -f "$scratch"' EXIT

# Adds the variant and the peak memory to a command's line: measure VARIANT COMMAND...
measure() {
    local line
    line=$(/usr/bin/time -f %M -o "$scratch" "${@:2}")
    jq -c --arg variant "$1" ". + {\$variant, bytes: ($(<"$scratch") * 1024)}" <<<"$line"
}

# Runs a peer in both spellings of its products with the data: spell VARIANT COMMAND...
spell() {
    measure "$@"
    [[ ${*: -1} =~ tiny-bda|fewshot-bda|maml|sparse ]] || measure "$@" --turned
}

# Holds the library and its peers to AVX2: compare_on_avx2 WORKLOAD [torch]
compare_on_avx2() {
    [[ $(uname -m) == x86_64 ]] || return 0
    local -x XLA_FLAGS=--xla_cpu_max_isa=AVX2 ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2
    local -x MKL_ENABLE_INSTRUCTIONS=AVX2 OPENBLAS_CORETYPE=Haswell
    measure avx2 "${bench[@]}" --kernels avx2 "$1"
    spell avx2 "${in_jax[@]}" "$1"
    [[ ${2:-} != torch ]] || spell avx2 "${in_torch[@]}" "$1"
}

compare_named() {
    measure float "${bench[@]}" "$1"
    spell float "${in_torch[@]}" "$1"
    spell float "${in_jax[@]}" "$1"
    compare_on_avx2 "$1" torch
    [[ $1 != clean-* ]] || measure dense "${bench[@]}" --sparse off "$1"
    measure one-thread "${bench[@]}" --sparse off --threads 1 "$1"
    measure peak "${bench[@]}" --sparse off --peak "$1"
}

compare_general() {
    measure float "${bench[@]}" "$1"
    spell float "${in_jax[@]}" "$1"
    measure double "${bench[@]}" --f64 "$1"
    spell double "${in_jax[@]}" --f64 "$1"
    compare_on_avx2 "$1"
}

for workload; do
    echo "$workload" >&2
    if [[ " ${general[*]} " == *" $workload "* ]]; then
        compare_general "$workload"
    else
        compare_named "$workload"
    fi
done
