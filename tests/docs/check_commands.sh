#!/usr/bin/env bash
# Runs the docs' quick commands as they are written, in a folder that looks like the checkout. One
# that needs MNIST or Omniglot must say so and exit with 2. Links must lead somewhere.
# Usage: check_commands.sh CHECKOUT BUILD
set -euo pipefail
checkout=$1 build=$2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ln -s "$build" build
ln -s "$checkout"/{docs,examples,src,run.sh} .
pages=("$checkout"/*.md docs/*.md)

# Runs on Fashion-MNIST take minutes, and cli.mpi covers mpirun.
mapfile -t commands < <(
    sed -nE 's,^    ((build/|\./run\.sh .*(MNIST|OMNIGLOT)).*),\1,p' "${pages[@]}" | grep -v fashion
)
((${#commands[@]} > 10))
for command in "${commands[@]}"; do
    echo "$command"
    status=0
    bash -c "$command" >output 2>&1 || status=$?
    if [[ $command =~ MNIST|OMNIGLOT ]]; then
        ((status == 2)) && grep -qi "${BASH_REMATCH[0]}.*get\|get ${BASH_REMATCH[0]}" output && continue
    elif ((status == 0)); then
        continue
    fi
    cat output
    exit 1
done

for page in "${pages[@]}"; do
    while IFS='#' read -r file anchor; do
        target=$(dirname "$(realpath "$page")")/${file:-$(basename "$page")}
        [[ -e $target && -z $anchor ]] && continue
        grep '^#' "$target" | tr -d ',?`:' | grep -iE "^#+ ${anchor//-/[- ]}$" >/dev/null && continue
        echo "$page links to $file#$anchor, which is not there"
        exit 1
    done < <(grep -oP '\]\(\K(?!https:)[^)]+' "$page")
done
