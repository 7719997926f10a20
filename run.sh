#!/usr/bin/env bash
# Installs what is missing, builds, and runs the demo, the tests or a measurement.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: ./run.sh demo                   compare the methods on the counter-example and on real data
       ./run.sh test [CMAKE_FLAG...]   run the tests
       ./run.sh wheel                  build a Python wheel that carries its libraries
       ./run.sh coverage               measure the library's line coverage in its own tests
       ./run.sh bench [--data MNIST] [WORKLOAD...]
                                       time hypergradients beside PyTorch and JAX
       ./run.sh models [WORKLOAD...]   the same for imported modules and loops
       ./run.sh specialists [WORD...]  time whole solves beside scikit-learn and others
       ./run.sh estimators             compare the estimators with scikit-learn's grids
       ./run.sh bolib FOLDER [LEAST]   score the defaults on BOLIB's problem files; fail under LEAST
       ./run.sh growth MNIST           measure how time and memory grow with K and the rows
       ./run.sh table1 MNIST           measure the cells of Table 1 that docs/table1.jsonl lacks
       ./run.sh few-rows MNIST         compare the methods where y has more elements than f has rows
       ./run.sh table2 OMNIGLOT        train the methods of Table 2 that docs/table2.jsonl lacks

MNIST is the folder of its four IDX files, and OMNIGLOT that of images_background.zip and
images_evaluation.zip.

BILEVEL_BUILD    the build folder (build)
BILEVEL_FASHION  for the demo: Fashion-MNIST's folder (/usr/share/datasets/fashion-mnist)
BILEVEL_MNIST    MNIST's folder, for the benchmark and for the tests that skip without it
BILEVEL_PYTHON   for the specialists and the estimators: a Python with scikit-learn and cffi
                 (/usr/bin/python3)
BILEVEL_PEERS    for the benchmarks: a Python environment with PyTorch, JAX and cffi (build/peers,
                 which micromamba creates)
BILEVEL_PACKERS  for the wheel: a Python environment with pip, wheel, scikit-build-core, auditwheel
                 and patchelf 0.18 or later (build/packers, which micromamba creates)
TEXT
}

cd "$(dirname "$0")"
# shellcheck source=src/packaging/debian.sh
source src/packaging/debian.sh

build=${BILEVEL_BUILD:-build}
peers=${BILEVEL_PEERS:-$build/peers}

install_for_program() {
    install_packages build-essential cmake pkg-config libopenblas-openmp-dev libsleef-dev \
        libnlopt-dev zlib1g-dev libpopt-dev libjansson-dev libzip-dev libpng-dev libjpeg-dev \
        libexif-dev libcsv-dev libunistring-dev libsuitesparse-dev coinor-libclp-dev "$@"
}

build_all() {
    install_for_program jq time libopenmpi-dev openmpi-bin libcmocka-dev locales git file \
        python3-numpy python3-cffi python3-pytest python3-scipy python3-pandas python3-matplotlib \
        python3-mpi4py python3-joblib
    cmake -B "$build" --log-level=WARNING -DBILEVEL_TESTS=ON "$@" >&2
    cmake --build "$build" --parallel "$(nproc)" >&2
}

# Shows how far the build is on one line, and its output only if it fails.
build_program() {
    local log=$build/build.log line flags=()
    mkdir -p "$build"
    [[ -f $build/CMakeCache.txt ]] || flags=(-DBILEVEL_TESTS=OFF)
    printf 'Building' >&2
    if ! { cmake -B "$build" "${flags[@]}" &&
        cmake --build "$build" --parallel "$(nproc)" --target bilevel_program; } 2>&1 | tee "$log" |
        while read -r line; do
            [[ $line != *'0%] Building'* ]] || printf . >&2
        done; then
        cat "$log" >&2
        exit 1
    fi
    echo >&2
}

run_demo() {
    local fashion=${BILEVEL_FASHION:-/usr/share/datasets/fashion-mnist} data=()
    [[ -d $fashion ]] || data=(dataset-fashion-mnist)
    install_for_program "${data[@]}"
    build_program
    printf '\nThe counter-example. Its lower level has many solutions, and the optimum is x = 1.\n\n'
    "$build/bilevel" solve examples/problems/counter-example.blp --method rhg,bda
    printf '\nHyper-cleaning on Fashion-MNIST. Half the training labels are wrong.\n\n'
    "$build/bilevel" clean --data "$fashion" --train-rows 4000 --valid-rows 4000 --iters 10 \
        --lr 0.6 --out "$build/demo"
    printf '\nOpen %s for the curves.\n' "$(realpath "$build/demo/report.html")"
}

run_tests() {
    build_all "$@"
    ctest --test-dir "$build" --output-on-failure --no-tests=error
}

run_wheel() {
    local packers=${BILEVEL_PACKERS:-$build/packers}
    local tools=(pip wheel scikit-build-core auditwheel patchelf)
    if [[ ! -x $packers/bin/python ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "This needs ${tools[*]}: install micromamba, or set BILEVEL_PACKERS." >&2
            exit 2
        fi
        micromamba create -y -q -p "$(realpath -m "$packers")" -c conda-forge "${tools[@]}" >&2
    fi
    install_for_program liblapack3
    src/packaging/wheel.sh "$packers" "$build/wheel"
}

run_coverage() {
    install_packages gcovr
    build=$build-coverage
    build_all -DBILEVEL_PROGRAM=OFF -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=--coverage
    OMP_NUM_THREADS=1 ctest --test-dir "$build" --output-on-failure
    gcovr "$build/src" --filter src/ --fail-under-line 90
}

# Prints the whole path of a folder that the user named: find_data WHAT FOLDER
find_data() {
    local -A contents=(
        [MNIST]="the four gzipped IDX files of LeCun, Cortes and Burges"
        [BOLIB]="the problems of Zhou, Zemkoho and Tin, restate them as tests/bench/bolib.py says"
        [Omniglot]="images_background.zip and images_evaluation.zip from brendenlake/omniglot"
    )
    if ! (cd "$OLDPWD" && [[ -d $2 ]] && realpath "$2"); then
        echo "This needs $1: get ${contents[$1]}, and name their folder." >&2
        exit 2
    fi
}

install_peers() {
    [[ ! -x $peers/bin/python ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "This needs PyTorch and JAX: install micromamba, or set BILEVEL_PEERS." >&2
        exit 2
    fi
    micromamba create -y -p "$(realpath -m "$peers")" -c conda-forge \
        python=3.11 pytorch-cpu jax 'jaxlib=*=cpu*' numpy cffi >&2
}

run_models() {
    install_peers
    install_for_program
    build_program
    PYTHONPATH=$build/python "$peers/bin/python" -B tests/bench/models/beside_peers.py "$@"
}

run_bench() {
    local mnist=${BILEVEL_MNIST:-}
    if [[ ${1:-} == --data ]]; then
        mnist=${2:-}
        shift "$(($# > 1 ? 2 : 1))"
    fi
    if [[ $# == 0 || $* =~ clean-|fewshot-|maml ]]; then
        mnist=$(find_data MNIST "$mnist")
    fi
    install_peers
    build_all
    tests/bench/compare.sh "$build/bilevel-bench" "$peers/bin/python" "$mnist" "$@" \
        >"$build/bench.jsonl"
    jq -rsf tests/bench/summary.jq "$build/bench.jsonl"
    echo "Each ratio is over the better peer. The full figures are in $build/bench.jsonl."
    (($# == 0)) || return 0
    local soba=("$peers/bin/python" tests/bench/single_loop.py "$build/bilevel" "$mnist")
    printf '\nSOBA\n' && "${soba[@]}"
    [[ $(uname -m) == x86_64 ]] || return 0
    printf '\nSOBA on AVX2\n' && XLA_FLAGS=--xla_cpu_max_isa=AVX2 "${soba[@]}" --kernels avx2
}

# Usage: run_beside_sklearn SCRIPT [ARGUMENT...]
run_beside_sklearn() {
    install_for_program python3-cffi python3-sklearn
    build_program
    PYTHONPATH=$build/python "${BILEVEL_PYTHON:-/usr/bin/python3}" -B "$@"
}

run_bolib() {
    local problems
    problems=$(find_data BOLIB "${1:-}")
    install_for_program python3-scipy
    build_program
    /usr/bin/python3 tests/bench/bolib.py "$build/bilevel" "$problems" "${2:-0}"
}

# Usage: run_on_data SCRIPT WHAT FOLDER
run_on_data() {
    local data
    data=$(find_data "$2" "$3")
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
wheel) run_wheel ;;
coverage) run_coverage ;;
bench) run_bench "${@:2}" ;;
models) run_models "${@:2}" ;;
specialists) run_beside_sklearn tests/bench/specialists/compare.py "${@:2}" ;;
estimators) run_beside_sklearn tests/bench/estimators.py ;;
bolib) run_bolib "${@:2}" ;;
growth | table1 | few-rows) run_on_data "$1" MNIST "${2:-}" ;;
table2) run_on_data "$1" Omniglot "${2:-}" ;;
-h | --help | help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
