#!/usr/bin/env bash
# Holds the source to one direction, in what it includes and in what it calls.
# Usage: check_layers.sh CHECKOUT OBJECT...
set -euo pipefail
export LC_ALL=C
cd "$1"
shift

# Each folder may use those before it.
layers="core kernels graph ops derive structure declare compile formula tape solvers/linear solvers/outer
    solvers/problem solvers/lower solvers/interior solvers/dual solvers/complementarity
    solvers/verify solvers/diagnosis solvers/methods solvers/hypergradient
    solvers/drivers solvers/batch solvers/api table labels"
status=0

# Fails with a reason and the offending lines, if there are any: refuse REASON LINES
refuse() {
    [[ -z $2 ]] || { printf '%s:\n%s\n' "$1" "$2" && status=1; }
}

# Prints "USER USED" for each pair of source files of which one calls the other.
calls() {
    nm -A -g -P "$@" | sed -E 's|^.*bilevel_cli\.dir/|cli/|; s|^.*bilevel_common\.dir/||; s|\./||; s|\.c\.o:||' |
        awk '$1 ~ /^cli/ { $2 = "cli:" $2 }
             $3 == "U" { wanted[$1 " " $2]; next }
             { home[$2] = $1 }
             END { for (use in wanted) { split(use, part, " ")
                       if (part[2] in home) print part[1], home[part[2]] } }' | sort -u
}

# The same for each file of the library that includes another.
includes() {
    grep -rE --include='*.[ch]' --exclude-dir=cli '^\s*#\s*include\s*"' src |
        sed -E 's|^src/||; s|:[^"]*"| |; s|".*||'
}

# Keeps the pairs that point upward, or that name a folder which is no layer.
upward() {
    awk -v layers="$layers" '
        function level(file) { sub("/[^/]*$", "", file); sub("^kernels/.*", "kernels", file)
                               sub("^solvers/drivers/.*", "solvers/drivers", file)
                               return file in rank ? rank[file] : -1 }
        BEGIN { for (i = split(layers, name); i > 0; i--) rank[name[i]] = i }
        $1 !~ /^cli\// && (level($2) > level($1) || level($2) < 0)'
}

uses=$(calls "$@")
[[ -n $uses ]]
refuse "these call what lies above them" "$(upward <<<"$uses")"
refuse "these include what lies above them" "$(includes | upward)"
# Only the rules of ops need each other.
refuse "these call each other" "$(grep -E '^(cli|solvers)/' <<<"$uses" | tsort 2>&1 >/dev/null || true)"
refuse "these define an op outside src/ops" \
    "$(grep -rlE 'op_def .*=|ELEMENTWISE_OP' src | grep -v '^src/ops/' |
        xargs -r grep -lE '\.run =|ELEMENTWISE_OP' || true)"
refuse "these see more of the engine than its public headers" \
    "$(includes | grep -E '^(labels|table)/' | grep -vE '^(\w+)/\S* (core|\1)/' || true)"
folders=$(tr -s ' \n' '|' <<<"$layers")
refuse "these see more of the library than its public headers" \
    "$(grep -rnE --include='*.[ch]' "^\s*#\s*include\s*[\"<]([^\">]*/)?(${folders}cli|\.\.)/" \
        include src/cli examples tests/bench || true)"
exit $status
