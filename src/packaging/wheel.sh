#!/usr/bin/env bash
# Builds a wheel that carries its libraries and their licences, and prints its path.
# Usage: wheel.sh TOOLS FOLDER, where TOOLS is a Python environment as run.sh describes it.
# FOLDER/plain gets the wheel that `pip install .` would make.
set -euo pipefail
here=$(realpath "$(dirname "$0")") tools=$(realpath "$1")/bin folder=$(realpath -m "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -f "$folder"/{,plain/}libbilevel-*.whl

# Debian prefers OpenBLAS's pthread build where both are installed.
PKG_CONFIG_PATH=/usr/lib/$(cc -print-multiarch)/openblas-openmp/pkgconfig \
    CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} \
    "$tools/python" -m pip wheel --quiet --no-build-isolation --no-deps --no-index \
    -C build-dir="$folder/cmake" -C cmake.define.CMAKE_C_FLAGS="-include '$here/old_glibc.h'" \
    --wheel-dir "$folder/plain" "$here/../.." >&2

export PATH=$tools:$PATH
cd "$scratch"
# Clp's LAPACK would be a second copy of what OpenBLAS holds.
auditwheel repair --exclude liblapack.so.3 -z 0 -w . "$folder"/plain/libbilevel-*.whl 2>log ||
    { cat log >&2 && exit 1; }
python -m wheel unpack ./*.whl >/dev/null
cd libbilevel-*/
"$here/wheel_licences.sh" "$folder/cmake/libbilevel.so"
"$here/wheel_isolate.sh"
python -m wheel pack --dest-dir "$folder" . >/dev/null
ls "$folder"/libbilevel-*.whl
