"""Functions of functions: loops and derivatives. Each works when traced, and on plain arrays."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _trees
from ._graph import Graph
from ._library import InputError, TraceError, lib
from ._tracer import Tracer, array_of, graph_of, lift_into
from ._tracing import Function, Trace, traced_graph
from ._trees import Tree


def _values(tree: Tree) -> list[Any]:
    return [leaf for _, leaf in _trees.leaves(tree) if leaf is not None]


def _with_values(tree: Tree, values: list[Any]) -> Tree:
    """A tree may hold None, which stays."""
    given = iter(values)
    return _trees.rebuild(
        tree, (None if leaf is None else next(given) for _, leaf in _trees.leaves(tree))
    )


class _Call:
    """One use of a transform: in the graph that is being traced, or else in one of its own."""

    def __init__(self, name: str, function: Function, arguments: Tree) -> None:
        outer = graph_of(_values(arguments)) or traced_graph.get()
        self._name, self._function, self._is_plain = name, function, outer is None
        self.graph = outer or Graph(merges_arrays=False)

    def trace(self, arguments: Tree, inputs: list[Tracer], first: list[Any]) -> Any:
        """Calls the function on the inputs. On plain arrays it is checked at their `first` numbers."""

        @functools.wraps(self._function)
        def flat(*values: Any) -> Any:
            return self._function(*_with_values(arguments, list(values)))

        if not self._is_plain:
            return flat(*map(copy.copy, inputs))
        trace = Trace(self.graph, self._name, flat, tuple(inputs))
        numbers = {one.handle: array for one, array in zip(inputs, first)}
        trace.check(numbers, {h: lift_into(self.graph, a).handle for h, a in numbers.items()})
        return trace.result

    def finish(self, tree: Tree, results: list[Tracer]) -> Tree:
        if not self._is_plain:
            return _with_values(tree, results)
        arrays = self.graph.run([result.handle for result in results])
        return _with_values(
            tree, [(a != 0 if r.is_truth else a)[()] for a, r in zip(arrays, results)]
        )


def _plain(value: Any) -> Any:
    return value if graph_of(value) else array_of(value)


def _steps(sequences: list[Tracer], length: int | None) -> int:
    lengths = {a.shape[0] if a.ndim else 0 for a in sequences} | ({length} - {None})
    if len(lengths) != 1 or 0 in lengths:
        shapes = [a.shape for a in sequences]
        raise InputError(
            f"scan needs one number of steps, of 1 or more, but xs has the shapes {shapes} and "
            f"length is {length}",
            "bad_shape",
        )
    return int(lengths.pop() or 0)


def scan(
    f: Callable[[Tree, Tree], tuple[Tree, Tree]],
    init: Tree,
    xs: Tree = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int = 1,
) -> tuple[Tree, Tree]:
    """A loop whose step is traced and compiled once, with the arguments of `jax.lax.scan`.

        state = init
        for t in range(length):
            state, ys[t] = f(state, xs[t])
        return state, ys

    Each of init, xs and ys may be None, an array, or a dict, list or tuple of them. The state keeps
    its shapes. `length` is needed only without xs, and `unroll` has no effect.
    """
    call = _Call("the step of a scan", f, (init, xs))
    graph = call.graph
    first, rows = ([_plain(a) for a in _values(tree)] for tree in (init, xs))
    starts, sequences = ([lift_into(graph, a) for a in given] for given in (first, rows))
    steps = _steps(sequences, length)
    inputs = [
        Tracer(graph, graph.build(name, a.handle), a.is_truth)
        for name, given in (("scan_state", starts), ("scan_row", sequences))
        for a in given
    ]
    pair = call.trace((init, xs), inputs, first + [a[-1 if reverse else 0] for a in rows])
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise TraceError("the step of a scan must return (state, output); the output may be None")
    after = _trees.leaves_like(init, pair[0], "the step's state")
    outputs = [
        lift_into(graph, a) for a in [*(a for a in after if a is not None), *_values(pair[1])]
    ]
    if len(outputs) != len(starts) + len(_values(pair[1])):
        raise TraceError("the step of a scan must return a state with None just where init has it")
    if any(start.is_truth and not after.is_truth for start, after in zip(starts, outputs)):
        raise TraceError("a state starts as a mask, but the step gives numbers; start it as 0.0")
    direction = lib.BL_BACKWARD if reverse else lib.BL_FORWARD
    handles = [value.handle for value in inputs + outputs]
    results = [
        Tracer(graph, graph.build("scan", i, steps, direction, len(inputs), *handles), a.is_truth)
        for i, a in enumerate(outputs)
    ]
    last, ys = call.finish((init, pair[1]), results)
    return last, ys


def grad(function: Function, argnums: int | tuple[int, ...] = 0, has_aux: bool = False) -> Function:
    """The gradient of a function that gives one number, with the arguments of `jax.grad`.

    It is by the argument at `argnums`, which may be a dict, list or tuple of arrays, and has its
    form. F and f may use it, and it may be nested. With `has_aux`, the function returns a pair,
    whose second part is passed on beside the gradient.
    """
    positions = argnums if isinstance(argnums, tuple) else (argnums,)

    @functools.wraps(function)
    def gradient(*arguments: Any, **keywords: Any) -> Tree:
        if not all(-len(arguments) <= i < len(arguments) for i in positions):
            raise InputError(
                f"argnums is {argnums}, but there are {len(arguments)} arguments", "bad_argument"
            )

        @functools.wraps(function)
        def of_chosen(*values: Any) -> Any:
            replaced = {i % len(arguments): value for i, value in zip(positions, values)}
            return function(*(replaced.get(i, a) for i, a in enumerate(arguments)), **keywords)

        chosen = tuple(arguments[i] for i in positions)
        call = _Call("the function given to grad", of_chosen, (arguments, keywords))
        first = [a if graph_of(a) else np.asarray(array_of(a), float) for a in _values(chosen)]
        watched = [lift_into(call.graph, a).build("watch") for a in first]
        result = call.trace(chosen, watched, first)
        if has_aux and not (isinstance(result, (tuple, list)) and len(result) == 2):
            raise TraceError("with has_aux, the function given to grad must return a pair")
        result, aux = result if has_aux else (result, None)
        value = lift_into(call.graph, _one_value(result))
        passed_on = [lift_into(call.graph, a) for a in _values(aux)]
        slopes, aux = call.finish(
            (chosen, aux), [value.build("gradient", a) for a in watched] + passed_on
        )
        slopes = slopes if isinstance(argnums, tuple) else slopes[0]
        return (slopes, aux) if has_aux else slopes

    return gradient


def _one_value(result: Any) -> Any:
    if result is None or isinstance(result, (tuple, dict)):
        raise TraceError("the function given to grad must return one number")
    return result
