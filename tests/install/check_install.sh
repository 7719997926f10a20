#!/usr/bin/env bash
# Installs the library, moves it, and uses it from outside the checkout as a user would.
# Usage: check_install.sh CHECKOUT BUILD LIBDIR VERSION
set -euo pipefail
checkout=$1 build=$2 libdir=$3 version=$4

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
prefix=$scratch/moved
library=$prefix/$libdir/libbilevel.so.$version

fail() {
    echo "$1" >&2
    exit 1
}

cmake --install "$build" --prefix "$scratch/installed"
mv installed "$prefix"
cp "$checkout/examples/counter_example.c" "$checkout/tests/install/consumer/CMakeLists.txt" .

echo "== the library is versioned, and exports its API and nothing else"
[[ $(objdump -p "$library") =~ SONAME\ +libbilevel\.so\.${version%%.*} ]] || fail "wrong soname"
grep -hoE '\bbl_[a-z0-9_]+\(' "$prefix"/include/bilevel/*.h | tr -d '(' | sort -u >declared
nm -D --defined-only --format=just-symbols "$library" | sort >exported
diff declared exported

echo "== no installed text names the place it came from"
if grep -rIF -e "$scratch/installed" -e "$build" "$prefix"; then
    fail "the installed tree cannot be moved"
fi

echo "== the program finds the library"
[[ $("$prefix/bin/bilevel" --version) == "bilevel $version" ]] || fail "wrong version"

echo "== through CMake"
cmake -B consumer -DCMAKE_PREFIX_PATH="$prefix"
cmake --build consumer
consumer/counter_example

echo "== through pkg-config"
export PKG_CONFIG_PATH=$prefix/$libdir/pkgconfig LD_LIBRARY_PATH=$prefix/$libdir
read -ra cflags <<<"$(pkg-config --cflags "bilevel = $version")"
read -ra libs <<<"$(pkg-config --libs bilevel)"
cc counter_example.c "${cflags[@]}" "${libs[@]}" -o counter_example
./counter_example

echo "== each header stands alone in C++, and all functions link from there"
for header in "$prefix"/include/bilevel/*.h; do
    c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "${cflags[@]}" -x c++ "$header"
done
{
    echo '#include <bilevel/bilevel.h>'
    sed 's/.*/auto use_& = &;/' declared
    echo 'int main() {}'
} >everything.cpp
c++ everything.cpp "${cflags[@]}" "${libs[@]}" -o everything
./everything
