#!/usr/bin/env bash
# Builds the library alone through FetchContent, from a git URL, and solves the counter-example.
# Usage: check_fetch.sh CHECKOUT [CMAKE_FLAG...]
set -euo pipefail
checkout=$(realpath "$1")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout/examples/counter_example.c" "$checkout/tests/install/consumer/CMakeLists.txt" .

# A repository of the files as they stand, committed or not.
git init -q -b main origin
cp -r "$checkout"/{CMakeLists.txt,LICENSE,include,src} origin
git -C origin add .
git -C origin -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm "Add the library"

cmake -B consumer -DREPOSITORY="file://$scratch/origin" "${@:2}"
cmake --build consumer --parallel "$(nproc)"
consumer/counter_example

echo "== it looked for none of the program's dependencies, and shows only its API"
if grep -E '^(JANSSON|POPT|ZIP|CSV|MPI|CMOCKA)_' consumer/CMakeCache.txt; then
    exit 1
fi
library=(consumer/_deps/bilevel-build/libbilevel.*)
scope=--dynamic
[[ ${library[0]} != *.a ]] || scope=--extern-only
nm "$scope" --defined-only --format=just-symbols "${library[0]}" >symbols
grep -qx bl_solver_solve symbols
if grep -v '^bl_' symbols; then
    exit 1
fi
