"""Runs the installed package in one process with others, imported in the order given.

Usage: check_neighbours.py MODULE..., where one of them is bilevel.
"""

import ctypes
import importlib.util
import multiprocessing
import os
import re
import sys
from pathlib import Path

import numpy as np

PACKAGE = Path(importlib.util.find_spec("bilevel").origin).resolve().parent
BUNDLE = PACKAGE.parent / "libbilevel.libs"
# What every manylinux system must have.
PLATFORM = re.compile(r"(libc|libm|libgcc_s|libstdc\+\+|libz)\.so")


def mapped():
    lines = Path("/proc/self/maps").read_text().splitlines()
    return {Path(line[line.index("/") :]) for line in lines if ".so" in line}


def load_library():
    """Apart from the import, which loads Python's own modules too."""
    before = mapped()
    ctypes.CDLL(str(PACKAGE / "libbilevel.so"))
    new = {path for path in mapped() - before if not PLATFORM.match(path.name)}
    foreign = sorted(str(path) for path in new if path.parent not in (PACKAGE, BUNDLE))
    assert not foreign, f"loaded from the system: {foreign}"
    assert new == {PACKAGE / "libbilevel.so", *BUNDLE.iterdir()}, "the wheel has a needless library"


def run_readme():
    names = {}
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    for block in re.findall(r"(?s)```python\n(.*?)```", readme):
        exec(block, names)  # noqa: S102
    assert names["result"].status == "converged"


def run_neighbours():
    A = np.random.default_rng(0).normal(size=(600, 600))
    if torch := sys.modules.get("torch"):
        np.testing.assert_allclose(torch.tensor(A) @ torch.tensor(A), A @ A, atol=1e-10)
    if "sklearn" in sys.modules:
        from sklearn.cluster import KMeans  # it looks for every BLAS and OpenMP in the process

        labels = KMeans(2, n_init=1, random_state=0).fit_predict(np.vstack([A, A + 9]))
        assert (labels[:600] != labels[600:]).all()


def solve_on_threads():
    """With products that are large enough for OpenBLAS."""
    import bilevel

    A, B = np.random.default_rng(0).normal(size=(2, 600, 600)) / 25
    _, gradient = bilevel.hypergradient(
        F=lambda x, y: np.sum(B * y),
        f=lambda x, y: np.sum((y - A @ x) ** 2) / 2,
        x0=B,
        y0=0 * B,
        method="rhg",
        K=1,
        lower_step=1.0,
        threads=2,
    )
    assert abs(gradient - np.einsum("ki,kj->ij", A, B)).max() < 1e-12


def threads():
    return set(os.listdir("/proc/self/task"))


if __name__ == "__main__":
    for module in sys.argv[1:]:
        if module == "bilevel":
            load_library()
        importlib.import_module(module)
    library = sys.modules["bilevel._library"]
    assert library.text(library.lib.bl_blas_threading()) == "openmp"

    idle = threads()
    solve_on_threads()
    assert threads() - idle, "the solve started no thread"
    run_neighbours()
    run_readme()
    solve_on_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(solve_on_threads).get(timeout=120)
    solve_on_threads()
