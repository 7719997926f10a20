#!/usr/bin/env bash
# Packs the .deb and the tarball, and solves the counter-example from each, outside the checkout.
# Usage: check_archives.sh CHECKOUT BUILD
set -euo pipefail
checkout=$1 build=$2

if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "skipped: a .deb needs dpkg-dev"
    exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout/examples/counter_example.c" "$checkout/tests/install/consumer/CMakeLists.txt" .

cpack --config "$build/CPackConfig.cmake" -B packages
[[ $(dpkg-deb --field packages/*.deb Depends) == libopenblas0-openmp,*libsleef* ]]
dpkg-deb --extract packages/*.deb deb
mkdir tarball
tar -xzf packages/*.tar.gz -C tarball --strip-components 1

for prefix in deb/usr tarball; do
    echo "== from $prefix"
    [[ -f $prefix/share/man/man1/bilevel.1 ]]
    "$prefix/bin/bilevel" solve "$checkout/examples/problems/counter-example.blp"
    cmake -B "consumer/$prefix" -DCMAKE_PREFIX_PATH="$scratch/$prefix"
    cmake --build "consumer/$prefix"
    "consumer/$prefix/counter_example"
done
