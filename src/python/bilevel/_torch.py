"""A solved lower level as a layer of PyTorch."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _trees
from ._library import Error, numbers_of
from ._problem import Function, Problem, split_keywords
from ._solver import Solver
from ._trees import Tree


def _weighted(x: Tree, y: Tree, cotangents: Tree) -> Any:
    return sum(np.sum(part * weights) for (_, part), weights in zip(_trees.leaves(y), cotangents))


def _without_data(function: Function) -> Function:
    @functools.wraps(function)
    def call(x: Tree, y: Tree, cotangents: Tree) -> Any:
        return function(x, y)

    return call


class _Layer:
    """The solution and its pullback, on flat lists of arrays."""

    def __init__(self, f: Function, x0: Tree, y0: Tree, keywords: dict[str, Any]) -> None:
        declarations, options = split_keywords(keywords)
        for name in declarations.keys() & {"g", "lower_constraints"}:
            declarations[name] = declarations[name] and _without_data(declarations[name])
        # A generic F tells whether there are many solutions, whatever the last cotangents were.
        normal = np.random.default_rng(0).normal
        self._generic = [normal(size=numbers_of(part).shape) for _, part in _trees.leaves(y0)]
        declarations["data"] = self._generic
        self.problem = Problem(_weighted, _without_data(f), x0, y0, **declarations)
        # Under auto the cotangents would pick among solutions. Starts have y searched all the same.
        defaults = {} if "method" in options else {"method": "rhg", "starts": 2}
        self._solver = Solver(self.problem, **{**defaults, **options})
        self._lock = threading.Lock()  # autograd has threads of its own

    def solve(self, x: tuple[Any, ...]) -> list[Any]:
        with self._lock:
            self.problem.bind(self._generic)
            self._solver.x = _trees.rebuild(self.problem._x, iter(x))
            return [part for _, part in _trees.leaves(self._solver.y)]

    def pull_back(self, x: tuple[Any, ...], cotangents: tuple[Any, ...]) -> list[Any]:
        with self._lock:
            self.problem.bind(list(cotangents))
            gradient = self._solver.hypergradient(_trees.rebuild(self.problem._x, iter(x)))[1]
            return [part for _, part in _trees.leaves(gradient)]


@functools.cache
def _function() -> Any:
    """One class serves all layers: a class is a cycle, and would keep a layer's data alive."""
    import torch

    def define(name: str, forward: Function, backward: Function) -> Any:
        rules = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        return type(name, (torch.autograd.Function,), rules)

    def solve(context: Any, layer: _Layer, *x: Any) -> tuple[Any, ...]:
        context.layer = layer
        context.save_for_backward(*x)
        kinds = [part.dtype for part in x if part.is_floating_point()]
        dtype = functools.reduce(torch.promote_types, kinds or [torch.get_default_dtype()])
        return tuple(torch.as_tensor(y, dtype=dtype, device=x[0].device) for y in layer.solve(x))

    def pull_back(context: Any, layer: _Layer, count: int, *tensors: Any) -> tuple[Any, ...]:
        x = tensors[:count]
        gradients = (torch.as_tensor(np.asarray(g)) for g in layer.pull_back(x, tensors[count:]))
        return tuple(gradient.to(part).reshape(part.shape) for gradient, part in zip(gradients, x))

    def refuse(context: Any, *cotangents: Any) -> None:
        raise Error("torch_layer has no second derivatives", "bad_argument")

    # The gradient is a function of x too, so that differentiating it cannot give a silent 0.
    gradient = define("SolveGradient", pull_back, refuse)

    def backward(context: Any, *cotangents: Any) -> tuple[Any, ...]:
        x = context.saved_tensors
        return None, *gradient.apply(context.layer, len(x), *x, *cotangents)

    return define("Solve", solve, backward)


def torch_layer(f: Function, x0: Tree, y0: Tree, **keywords: Any) -> Callable[[Tree], Tree]:
    """A function from tensors like x0 to the y that minimises f(x, y), which autograd can pass once.

    The keywords are those of Problem, but for data, and of Solver. Unless a method is given, y is the
    best response that a search finds, and of many the one nearest to y0. y has the widest floating type among the tensors.
    """
    import torch

    layer = _Layer(f, x0, y0, keywords)

    def call(x: Tree) -> Tree:
        parts = map(torch.as_tensor, _trees.leaves_like(layer.problem._x, x, "x"))
        return _trees.rebuild(layer.problem._y, iter(_function().apply(layer, *parts)))

    return call
