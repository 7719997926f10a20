#!/usr/bin/env bash
# Holds includes to one direction: a layer sees those before it, and the library's users see none.
# Usage: check_includes.sh CHECKOUT
set -euo pipefail
cd "$1"

layers=(core kernels graph ops compile formula tape solvers)
users=(include src/cli examples tests/bench)
status=0

# forbid FOLDER LAYER...: FOLDER includes none of the layers, and no path that climbs with "..".
forbid() {
    local folder=$1 found=0 IFS='|'
    shift
    local banned=("$@" cli '\.\.')
    grep -rnE --include='*.[ch]' "^\s*#\s*include\s*[\"<]([^\">]*/)?(${banned[*]})/" "$folder" ||
        found=$?
    if ((found != 1)); then
        echo "$folder is missing, or includes what lies above it"
        status=1
    fi
}

for i in "${!layers[@]}"; do
    forbid "src/${layers[i]}" "${layers[@]:i+1}"
done
for folder in "${users[@]}"; do
    forbid "$folder" "${layers[@]}"
done
exit $status
