#!/usr/bin/env bash
# Builds the wheel, and tests it outside the checkout: alone, and beside PyTorch and scikit-learn.
# Usage: check_wheel.sh CHECKOUT PYTHON, where PYTHON has those two, cffi and pytest.
set -euo pipefail
checkout=$(realpath "$1") python=$2
BILEVEL_PACKERS=$(realpath -m "${BILEVEL_PACKERS:-$checkout/build/packers}")
export BILEVEL_PACKERS
wheel=$("$checkout/run.sh" wheel)
du -h "$wheel"
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "$1" >&2
    exit 1
}

pip() {
    "$BILEVEL_PACKERS/bin/python" -m pip --quiet "$@" --no-index --no-compile --root-user-action ignore
}

# Also has the loader tell where each symbol came from: run_beside PYTHON MODULE...
run_beside() {
    echo "Importing ${*:2}"
    rm -f bindings.*
    LD_DEBUG=bindings LD_DEBUG_OUTPUT=bindings "$1" -B "$checkout/tests/python/check_neighbours.py" "${@:2}"
    local ours='[^ ]*/(libbilevel\.so|bilevel-lib[^ /]*) '
    local platform='[^ ]*/(libc|libm|libgcc_s|libstdc\+\+|libz|ld-linux[^ /]*)\.so'
    grep -hE "binding file $ours" bindings.* >bound
    # A program may hold its own copy of a variable of glibc's, such as stdout.
    ! grep -vE " to ($ours|$platform)|\[GLIBC_" bound || fail "Those symbols came from the host."
}

[[ $(getconf GNU_LIBC_VERSION) != "glibc 2.36" || $wheel == *manylinux_2_34_* ]] ||
    fail "On Debian 12, the wheel must need no more than glibc 2.34."

micromamba create -y -q -p "$scratch/bare" -c conda-forge python=3.10 numpy cffi
pip --python bare/bin/python install "$wheel"
run_beside bare/bin/python bilevel

pip install --no-deps --target carried "$wheel"
for library in carried/libbilevel.libs/*; do
    name=${library##*/bilevel-}
    test -s carried/*.dist-info/licenses/bundled/"${name%%[-.]*}".copyright
done
PYTHONPATH=carried run_beside "$python" bilevel torch sklearn
PYTHONPATH=carried run_beside "$python" torch sklearn bilevel
PYTHONPATH=carried "$python" -B -m pytest -q -rs -p no:cacheprovider "$checkout/tests/python"

# What `pip install .` makes must work, and the check must notice that it uses the system.
pip install --no-deps --target plain "${wheel%/*}"/plain/*.whl
PYTHONPATH=plain "$python" -B "$checkout/examples/python/tolls.py"
PYTHONPATH=plain "$python" -B "$checkout/tests/python/check_neighbours.py" bilevel 2>refusal || true
grep -q '^AssertionError: loaded from the system' refusal || fail "The check missed a plain wheel."

# A git URL gives the modules. check_fetch.sh compiles the library from one.
pip install --no-deps --no-build-isolation -C wheel.cmake=false --target cloned "git+file://$checkout"
cp -rn plain/bilevel/{libbilevel.so,include} cloned/bilevel
PYTHONPATH=cloned "$python" -B "$checkout/examples/python/tolls.py"
