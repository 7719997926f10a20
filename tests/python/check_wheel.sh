#!/usr/bin/env bash
# Installs the package from a wheel and from a git URL, and tests each outside the checkout.
# Usage: check_wheel.sh CHECKOUT PYTHON, where PYTHON has pip, scikit-build-core, cffi and pytest.
set -euo pipefail
checkout=$(realpath "$1") python=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

offline=(--quiet --no-build-isolation --no-deps --no-index)
"$python" -m pip wheel "${offline[@]}" --wheel-dir . "$checkout"
"$python" -m pip install "${offline[@]}" --target from-wheel ./libbilevel-*.whl
"$python" -m pip install "${offline[@]}" --target from-git "git+file://$checkout"
PYTHONPATH=from-wheel "$python" -B -m pytest -q -rs -p no:cacheprovider "$checkout/tests/python"
PYTHONPATH=from-git "$python" -B "$checkout/examples/python/tolls.py"
