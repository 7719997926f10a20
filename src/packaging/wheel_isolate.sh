#!/usr/bin/env bash
# In an unpacked wheel, gives the bundled libraries and their symbols names of our own.
#
# PyTorch makes its BLAS and its OpenMP global, so they would answer our calls if it came first. An
# older OpenMP would answer only some, and a fork would then release the wrong runtime's threads.
# The files are renamed too, since threadpoolctl expects the usual symbols under the usual names.
set -euo pipefail
symbols=$(mktemp)
trap 'rm -f "$symbols"' EXIT
cd libbilevel.libs
bundled=(lib*) ours=../bilevel/libbilevel.so

nm --dynamic --defined-only --without-symbol-versions "${bundled[@]}" |
    awk 'NF == 3 && $2 != "A" { print $3, "bilevel_" $3 }' | sort -u >"$symbols"
needed=(--replace-needed liblapack.so.3 bilevel-"$(echo libopenblas*)")
for library in "${bundled[@]}"; do
    needed+=(--replace-needed "$library" "bilevel-$library")
done

for library in "${bundled[@]}" "$ours"; do
    patchelf --rename-dynamic-symbols "$symbols" "$library"
    patchelf "${needed[@]}" "$library"
done
for library in "${bundled[@]}"; do
    patchelf --set-soname "bilevel-$library" "$library"
    mv "$library" "bilevel-$library"
done

if ldd -r "$ours" 2>&1 | grep -E 'not found|undefined symbol' >&2; then
    exit 1
fi
