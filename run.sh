#!/usr/bin/env bash
# Installs what is missing, builds, and runs the demo, the tests or a measurement.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: ./run.sh demo                   compare the methods on the counter-example and on real data
       ./run.sh test [CMAKE_FLAG...]   run the tests
       ./run.sh bench [WORKLOAD...]    time hypergradients beside PyTorch and JAX
       ./run.sh growth MNIST           measure how time and memory grow with K and the rows
       ./run.sh table1 MNIST           measure the cells of Table 1 that docs/table1.jsonl lacks
       ./run.sh table2 OMNIGLOT        measure the cells of Table 2 that docs/table2.jsonl lacks

BILEVEL_BUILD      the build folder (build)
BILEVEL_FASHION    for the demo: Fashion-MNIST's folder (/usr/share/datasets/fashion-mnist)
BILEVEL_WORKLOADS  for the benchmark: the peers' script (../shared/peers/workloads.py)
BILEVEL_PEERS      for the benchmark: a Python environment with PyTorch and JAX (build/peers,
                   which micromamba creates)
TEXT
}

cd "$(dirname "$0")"
# shellcheck source=src/packaging/debian.sh
source src/packaging/debian.sh

build=${BILEVEL_BUILD:-build}

build_all() {
    install_packages build-essential cmake pkg-config jq time libopenblas-openmp-dev libsleef-dev \
        zlib1g-dev libpopt-dev libjansson-dev libzip-dev libpng-dev libjpeg-dev libcsv-dev \
        libunistring-dev libopenmpi-dev openmpi-bin libcmocka-dev locales
    cmake -B "$build" --log-level=WARNING "$@" >&2
    cmake --build "$build" --parallel "$(nproc)" >&2
}

run_demo() {
    local fashion=${BILEVEL_FASHION:-/usr/share/datasets/fashion-mnist}
    [[ -d $fashion ]] || install_packages dataset-fashion-mnist
    build_all
    printf '\nThe counter-example. Its lower level has many solutions, and the optimum is x = 1.\n\n'
    "$build/examples/counter_example"
    printf '\nHyper-cleaning on Fashion-MNIST. Half the training labels are wrong.\n\n'
    "$build/bilevel" clean --data "$fashion" --iters 20
    printf '\nThe figures from the paper are for MNIST, which is easier than Fashion-MNIST.\n'
}

run_tests() {
    build_all "$@"
    ctest --test-dir "$build" --output-on-failure --no-tests=error
}

# Prints the path of a Python that has the peers, or says why there is none.
find_peers() {
    local peers=${BILEVEL_PEERS:-$build/peers}
    if [[ ! -x $peers/bin/python ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "No peers: install micromamba, or set BILEVEL_PEERS." >&2
            return
        fi
        micromamba create -y -p "$(realpath -m "$peers")" -c conda-forge \
            python=3.11 pytorch-cpu jax 'jaxlib=*=cpu*' numpy >&2
    fi
    echo "$peers/bin/python"
}

run_bench() {
    build_all
    local python lines=$build/bench.jsonl
    python=$(find_peers)
    PYTHON=$python BILEVEL_WORKLOADS=${BILEVEL_WORKLOADS:-../shared/peers/workloads.py} \
        tests/bench/compare.sh "$build/bilevel-bench" "$@" >"$lines"
    jq -rsf tests/bench/summary.jq "$lines"
    echo "Each ratio is over the better peer. The full figures are in $lines."
}

# Usage: run_on_data growth|table1|table2 DATA_FOLDER
run_on_data() {
    if (($# != 2)); then
        echo "$1 needs the folder that holds its data; see docs/results.md." >&2
        exit 2
    fi
    local data
    data=$(cd "$OLDPWD" && realpath "$2")
    build_all
    if [[ $1 == growth ]]; then
        tests/bench/growth.sh "$build" "$data"
    else
        "tests/bench/$1.sh" "$build/bilevel" "$data" "docs/$1.jsonl"
    fi
}

case ${1:-} in
demo) run_demo ;;
test) run_tests "${@:2}" ;;
bench) run_bench "${@:2}" ;;
growth | table1 | table2) run_on_data "$@" ;;
-h | --help | help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
