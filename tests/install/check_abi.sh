#!/usr/bin/env bash
# Compares a library, built by GCC with -g, with the recorded ABI. Additions pass.
# Usage: check_abi.sh LIBRARY [--record]
set -euo pipefail
here=$(dirname "$0")
baseline=$here/libbilevel.abi

describe() {
    abidw --headers-dir "$here/../../include/bilevel" --drop-private-types \
        --exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-show-locs \
        --no-elf-needed --no-parameter-names --short-locs --type-id-style hash "$1"
}

if [[ ${2:-} == --record ]]; then
    describe "$1" >"$baseline"
    exit
fi
current=$(mktemp)
trap 'rm -f "$current"' EXIT
describe "$1" >"$current"
if ! grep -q '<function-decl' "$current"; then
    echo "$1 has no debugging information" >&2
    exit 1
fi
abidiff --no-added-syms --suppressions "$here/private.abignore" "$baseline" "$current"
