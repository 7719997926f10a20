"""Bi-level optimisation: minimise F(x, y) over x, where y minimises f(x, y).

Write F and f with NumPy, and pass them to `solve`, `hypergradient` or `compare`. Their keywords are
those of `Problem` and of `Solver`, which are for when you own the loop.
"""

import os
from collections.abc import Callable, Iterable
from typing import Any

from . import _library
from ._declarations import Ball, Penalty, Simplex, group_l2, l1, proximal, sumsq
from ._functions import (
    batch_norm,
    conv1d,
    conv2d,
    cross_entropy,
    erf,
    evaluate,
    lgamma,
    log_softmax,
    logdet,
    logsumexp,
    max_pool,
    mean_pool,
    relu,
    sigmoid,
    softmax,
    softplus,
    stop_gradient,
    take,
)
from ._help import with_all_keywords
from ._labels import Verdicts, find_wrong_labels
from ._library import Error, InputError, TraceError
from ._modules import Model, from_torch
from ._multipliers import multiplier
from ._problem import Function, Problem, split_keywords
from ._problem_file import load
from ._processes import mean_across, sum_across
from ._results import Comparison, Result
from ._solver import SOLVE_KEYWORDS, ResultWarning, Solver
from ._torch import torch_layer
from ._transforms import grad, scan
from ._trees import Tree

__version__ = _library.RELEASE
__all__ = [
    "Ball",
    "Comparison",
    "Error",
    "InputError",
    "Model",
    "Penalty",
    "Problem",
    "Result",
    "ResultWarning",
    "Simplex",
    "Solver",
    "TraceError",
    "Verdicts",
    "batch_norm",
    "compare",
    "conv1d",
    "conv2d",
    "cross_entropy",
    "erf",
    "evaluate",
    "find_wrong_labels",
    "from_torch",
    "grad",
    "group_l2",
    "hypergradient",
    "l1",
    "lgamma",
    "load",
    "log_softmax",
    "logdet",
    "logsumexp",
    "max_pool",
    "mean_across",
    "mean_pool",
    "multiplier",
    "proximal",
    "relu",
    "scan",
    "sigmoid",
    "softmax",
    "softplus",
    "solve",
    "stop_gradient",
    "sum_across",
    "sumsq",
    "take",
    "torch_layer",
]


@with_all_keywords
def solve(
    F: Function,
    f: Function,
    x0: Tree,
    y0: Tree,
    *,
    callback: Callable[[Solver], Any] | None = None,
    progress: bool = True,
    diagnose: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
    save_every: float = 30,
    **keywords: Any,
) -> Result:
    """Solves the problem from x0 and y0, by the method "auto" unless another is given.

    callback: callback(solver) is called after each step, and stops the solve by a true result.
    progress: whether a solve that takes over two seconds shows how far it is.
    diagnose: whether to test the lower level at the end, for the result's notes and warnings.
    checkpoint: a file to go on from if it exists, and to save to at the end and on Ctrl-C.
    save_every: the seconds between saves on the way.
    """
    declarations, options = split_keywords(keywords, *SOLVE_KEYWORDS)
    return Solver(Problem(F, f, x0, y0, **declarations), **options).solve(
        callback, progress, diagnose, checkpoint=checkpoint, save_every=save_every
    )


@with_all_keywords
def hypergradient(
    F: Function, f: Function, x0: Tree, y0: Tree, **keywords: Any
) -> tuple[float, Tree]:
    """F and its gradient at x0, with the lower level solved unless K is given.

    This traces and compiles at each call. In a loop, keep a Solver.
    """
    declarations, options = split_keywords(keywords)
    return Solver(Problem(F, f, x0, y0, **declarations), **options).hypergradient()


@with_all_keywords
def compare(
    F: Function,
    f: Function,
    x0: Tree,
    y0: Tree,
    *,
    methods: Iterable[str] = ("rhg", "bda"),
    progress: bool = True,
    diagnose: bool = True,
    **keywords: Any,
) -> Comparison:
    """Solves the problem by each method, for a table or a plot."""
    declarations, options = split_keywords(keywords, "methods", "progress", "diagnose")
    problem = Problem(F, f, x0, y0, **declarations)
    solvers = {name: Solver(problem, method=name, **options) for name in methods}
    return Comparison({name: one.solve(None, progress, diagnose) for name, one in solvers.items()})
