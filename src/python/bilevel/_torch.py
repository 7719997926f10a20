"""A solved lower level as a layer of PyTorch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _trees
from ._library import numbers_of
from ._problem import Function, Problem, split_keywords
from ._solver import Solver
from ._trees import Tree


def torch_layer(f: Function, x0: Tree, y0: Tree, **keywords: Any) -> Callable[[Tree], Tree]:
    """A function from tensors like x0 to the y that minimises f(x, y), which autograd can pass.

    The keywords are those of Problem, but for data, and of Solver. The method is "rhg" unless given.
    """
    import torch

    def weighted(x: Tree, y: Tree, cotangents: Tree) -> Any:
        return sum(
            np.sum(part * weights) for (_, part), weights in zip(_trees.leaves(y), cotangents)
        )

    def without_data(function: Function) -> Function:
        return lambda x, y, _: function(x, y)

    declarations, options = split_keywords(keywords)
    for name in declarations.keys() & {"g", "lower_constraints"}:
        declarations[name] = without_data(declarations[name])
    zeros = [np.zeros(numbers_of(part).shape) for _, part in _trees.leaves(y0)]
    problem = Problem(weighted, without_data(f), x0, y0, data=zeros, **declarations)
    solver = Solver(problem, **{"method": "rhg", **options})

    def tensors(tree: Tree, like: Any) -> tuple[Any, ...]:
        return tuple(torch.as_tensor(np.asarray(part)).to(like) for _, part in _trees.leaves(tree))

    def forward(context: Any, *x: Any) -> tuple[Any, ...]:
        context.save_for_backward(*x)
        solver.x = _trees.rebuild(x0, iter(x))
        return tensors(solver.y, x[0])

    def backward(context: Any, *cotangents: Any) -> tuple[Any, ...]:
        x = context.saved_tensors
        problem.bind(list(cotangents))
        return tensors(solver.hypergradient(_trees.rebuild(x0, iter(x)))[1], x[0])

    rules = {"forward": forward, "backward": torch.autograd.function.once_differentiable(backward)}
    layer: Any = type(
        "Solve", (torch.autograd.Function,), {k: staticmethod(v) for k, v in rules.items()}
    )
    return lambda x: _trees.rebuild(y0, iter(layer.apply(*_trees.leaves_like(x0, x, "x"))))
