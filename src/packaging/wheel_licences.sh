#!/usr/bin/env bash
# In an unpacked wheel, adds the licence of each bundled library from the Debian package it came in.
# Usage: wheel_licences.sh LIBRARY, where LIBRARY is libbilevel.so as it was linked.
set -euo pipefail

# A copyright file covers a whole source tree, so someone has to read which terms are the library's.
# None may be the plain GPL.
declare -A terms=(
    [amd]="BSD-3-Clause"
    [bz2]="bzip2-1.0.6"
    [Clp]="EPL-1.0"
    [CoinUtils]="EPL-1.0"
    [gfortran]="GPL-3.0-or-later WITH GCC-exception-3.1"
    [gomp]="GPL-3.0-or-later WITH GCC-exception-3.1"
    [ldl]="LGPL-2.1-or-later"
    [nlopt]="MIT AND BSD-3-Clause AND LGPL-2.1-or-later"
    [openblasp]="BSD-3-Clause"
    [quadmath]="LGPL-2.1-or-later"
    [sleef]="BSL-1.0"
    [suitesparseconfig]="no restrictions"
    [unistring]="LGPL-3.0-or-later"
)

fail() {
    echo "The wheel cannot carry $library: $1." >&2
    exit 1
}

# Usage: add_notice NAME PACKAGE TERMS
add_notice() {
    local notice=/usr/share/doc/${2%:*}/copyright text source
    [[ -s $notice ]] || fail "$notice is missing"
    cp "$notice" "$licences/$1.copyright"
    while read -r text; do
        cp "/usr/share/$text" "$licences/$text" || fail "the text of $text is missing"
    done < <(grep -o 'common-licenses/[[:alnum:].-]*[[:alnum:]]' "$notice" | sort -u)
    source=$(dpkg-query -W -f '${source:Package}=${source:Version}\n' "$2" | sort -u)
    printf '\n%s.copyright\n  licence: %s\n  source: %s\n' "$1" "$3" "$source" >>"$licences/README"
}

linked=$(ldd "$1" | awk '$3 ~ /^\// { print $3 }' | xargs realpath)
licences=$(echo ./*.dist-info)/licenses/bundled
mkdir -p "$licences/common-licenses"
cat >"$licences/README" <<TEXT
The libraries in libbilevel.libs come from $(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release).
Only the names of their files and symbols are changed, by src/packaging/wheel.sh in libbilevel's source,
which also builds the wheel with other versions of them. "apt-get source" fetches the source of each.
Where a notice refers to /usr/share/common-licenses, the text is in common-licenses here.
TEXT

for path in libbilevel.libs/*; do
    library=${path##*/}
    name=${library%%[-.]*}
    [[ -v terms[${name#lib}] ]] || fail "read its licence, and add it to $0"
    original=$(grep "/${name}[-.][^/]*$" <<<"$linked") || fail "libbilevel.so does not link it"
    # A package may still name /lib for what lies in /usr/lib.
    package=$(dpkg-query -S "*${original#/usr}") || fail "$original is in no Debian package"
    add_notice "$name" "${package%%: *}" "${terms[${name#lib}]}"
    # Debian links LAPACK into OpenBLAS, whose notice leaves it out.
    [[ $name != libopenblasp ]] || add_notice liblapack liblapack3 BSD-3-Clause
done
