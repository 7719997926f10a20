"""What a hypergradient costs through the Python package, beside bilevel-bench.

Usage: through_python.py BENCH MNIST
"""

import json
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import cleaning_sets

import bilevel


def tiny() -> bilevel.Solver:
    problem = bilevel.Problem(
        lambda x, y: 0.5 * ((x - y[1]) ** 2 + (y[0] - 1) ** 2),
        lambda x, y: 0.5 * y[0] ** 2 - x * y[0],
        0.3,
        np.zeros(2),
        dtype=np.float32,
    )
    return bilevel.Solver(
        problem, method="bda", K=16, lower_step=0.2, upper_step=0.7, alpha="0.5/k"
    )


def cleaning() -> bilevel.Solver:
    pixels, labels = cleaning_sets(Path(sys.argv[2]))

    def losses(y: Any, which: int) -> Any:
        return bilevel.cross_entropy(pixels[which] @ y[0] + y[1], labels[which])

    problem = bilevel.Problem(
        lambda x, y: losses(y, 1).mean() + 1e-4 * sum(np.sum(part**2) for part in y),
        lambda x, y: np.mean(bilevel.sigmoid(x) * losses(y, 0)),
        np.zeros(7000),
        [np.zeros((784, 10)), np.zeros(10)],
        dtype=np.float32,
    )
    return bilevel.Solver(problem, method="rhg", K=50, lower_step=0.3)


for name, solver, runs in (("tiny-bda", tiny(), 500), ("clean-rhg", cleaning(), 5)):
    x, from_c, from_python = solver.x, [], []
    for _ in range(8):
        line = subprocess.check_output([sys.argv[1], name, "--data", sys.argv[2]])
        from_c.append(json.loads(line)["seconds"])
        from_python += timeit.repeat(partial(solver.hypergradient, x), number=1, repeat=runs)
    print(f"{name}: {min(from_c):.3g} s from C, {min(from_python):.3g} s from Python")
