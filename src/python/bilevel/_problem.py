"""Traces a problem's functions into a graph."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _trees
from ._declarations import Ball, Penalty, Simplex
from ._library import InputError, TraceError, ffi
from ._tracer import Graph, Tracer
from ._trees import Tree

Function = Callable[..., Any]


class Problem:
    """Minimise F(x, y) over x, where y minimises f(x, y). The functions are traced once, here.

    x0 and y0 are arrays, or dicts and lists of them; y0 may also be a function of x. With `data`,
    F, f, g and the constraints take it as a third argument, and `bind` can replace it.

    g: gives the nonsmooth part of the lower level, such as `np.exp(x) * bilevel.l1(y)`.
    x_bounds, y_bounds: a pair (low, high), each None, a number or like the variable. y_bounds may
        be a function of x that gives one.
    x_set: a Ball, a Simplex, or a function that projects an array; or one for each part of x.
    upper_constraints, lower_constraints: give a comparison, or a list or dict of them.
    maximize: "F", "f" or both, as in "F f".
    batch: sums and means over rows of data are taken over mini-batches of this size.
    step: step(x, y, k) gives the next y, in place of a step on f.
    schedules: for "lower_step", "upper_step", "alpha" or "lower_weight", a function of x and k.
    """

    def __init__(
        self,
        F: Function,
        f: Function,
        x0: Tree,
        y0: Tree,
        *,
        data: Tree = None,
        g: Function | None = None,
        x_bounds: Any = None,
        y_bounds: Any = None,
        x_set: Any = None,
        upper_constraints: Function | None = None,
        lower_constraints: Function | None = None,
        maximize: str = "",
        batch: int | None = None,
        step: Function | None = None,
        schedules: dict[str, Function] | None = None,
        dtype: Any = np.float64,
    ) -> None:
        graph = self._graph = Graph(dtype)
        self._callbacks: list[Any] = []
        self._raised: BaseException | None = None
        self._constraints: list[tuple[str, tuple[int, ...]]] = []
        self._data_leaves = (
            []
            if data is None
            else [(name, graph.data(name, leaf)) for name, leaf in _trees.leaves(data, "data")]
        )
        self._data = (
            None if data is None else _trees.rebuild(data, (v for _, v in self._data_leaves))
        )
        with graph.tracing():
            x = self._x = self._declare("upper", "x", x0)
            y = self._y = self._declare("lower", "y", y0(x) if callable(y0) else y0)
            at = (x, y) if data is None else (x, y, self._data)
            graph.call("set_objectives", self._scalar("F", F(*at)), self._scalar("f", f(*at)))
            self._bound("x", x, x_bounds)
            self._bound("y", y, y_bounds(x) if callable(y_bounds) else y_bounds)
            self._confine(x_set)
            if g:
                self._penalise(g(*at))
            for level, name, rule in (
                (0, "upper", upper_constraints),
                (1, "lower", lower_constraints),
            ):
                self._constrain(level, name, rule(*at) if rule else {})
            self._steer(step, schedules or {})
        for name in maximize.replace(",", " ").split():
            if name not in ("F", "f"):
                raise InputError('maximize takes "F", "f" or "F f"', "bad_option")
            graph.call("maximize", name == "f")
        if batch is not None:
            graph.call("estimate_by_batches", batch)

    def bind(self, data: Tree) -> None:
        """Replaces the data by more of the same shapes. No solver has to compile again."""
        if self._data is None:
            raise InputError("this problem was made without data=", "bad_argument")
        for (name, value), leaf in zip(
            self._data_leaves, _trees.leaves_like(self._data, data, "data")
        ):
            self._graph.bind(name, value, leaf)

    def _callback(self, signature: str, function: Function, failed: Any = None) -> Any:
        """For the library to call. An exception waits in `_raised` until the library returns."""

        def keep(kind: Any, error: BaseException, traceback: Any) -> None:
            self._raised = self._raised or error

        return ffi.callback(signature, function, error=failed, onerror=keep)

    def _declare(self, level: str, name: str, start: Tree) -> Tree:
        graph = self._graph
        parts = (
            graph.build(level, path.encode(), graph.lift(leaf))
            for path, leaf in _trees.leaves(start, name)
        )
        return _trees.rebuild(start, parts)

    def _scalar(self, name: str, value: Any) -> Tracer:
        if value is None:
            raise TraceError(f"{name} returned None; it must return one number")
        traced = self._graph.lift(value)
        if traced.size != 1:
            raise TraceError(f"{name} must be one number, but has the shape {traced.shape}; sum it")
        return traced

    def _bound(self, name: str, variables: Tree, bounds: Any) -> None:
        if bounds is None:
            return
        if (
            not isinstance(bounds, (tuple, list))
            or len(bounds) != 2
            or (isinstance(bounds, list) and isinstance(bounds[0], tuple))
        ):
            raise InputError(f"{name}_bounds must be one pair, (low, high)", "bad_argument")
        sides = [_trees.leaves_like(variables, side, f"{name}_bounds", True) for side in bounds]
        for (_, variable), *ends in zip(_trees.leaves(variables), *sides):
            values = [0 if end is None else self._graph.lift(end) for end in ends]
            self._graph.call("set_bounds", variable, *values)

    def _confine(self, sets: Any) -> None:
        for (_, x), one in zip(
            _trees.leaves(self._x), _trees.leaves_like(self._x, sets, "x_set", True)
        ):
            if isinstance(one, Ball):
                self._graph.call("set_ball", x, one.radius)
            elif isinstance(one, Simplex):
                self._graph.call("set_simplex", x, one.total)
            elif one is not None:
                self._project(x, one)

    def _project(self, x: Tracer, projection: Function) -> None:
        def project(point: Any, count: int, user: Any) -> None:
            array = np.frombuffer(ffi.buffer(point, 8 * count)).reshape(x.shape)
            array[...] = projection(array.copy())

        self._callbacks.append(self._callback("bl_projection", project))
        self._graph.call("set_projection", x, self._callbacks[-1], ffi.NULL)

    def _penalise(self, g: Any) -> None:
        if not isinstance(g, Penalty):
            raise TraceError("g must add up penalties, as in np.exp(x) * bilevel.l1(y)")
        for term in g.terms:
            if term.prox:
                value = 0 if term.value is None else self._graph.lift(term.value)
                self._callbacks.append(self._callback("bl_prox", self._traced_prox(term.prox), 0))
                self._graph.call("set_prox", term.variable, value, self._callbacks[-1], ffi.NULL)
            else:
                self._graph.call(
                    "add_penalty", term.variable, term.kind, self._graph.lift(term.weight)
                )

    def _traced_prox(self, prox: Function) -> Function:
        def build(copy: Any, point: int, step: int, user: Any) -> int:
            with self._graph.building_in(copy) as graph:
                return graph.lift(prox(Tracer(graph, point), Tracer(graph, step))).handle

        return build

    def _constrain(self, level: int, name: str, comparisons: Any) -> None:
        if not isinstance(comparisons, dict):
            listed = comparisons if isinstance(comparisons, (list, tuple)) else [comparisons]
            comparisons = {f"{name}[{i}]": one for i, one in enumerate(listed)}
        for key, one in comparisons.items():
            if not isinstance(one, Tracer) or not one.relation:
                raise TraceError(f"the constraint {key} must be a comparison, such as y <= x")
            self._graph.call("add_constraint", level, str(key).encode(), *one.relation)
            self._constraints.append((key, one.shape))

    def _steer(self, step: Function | None, schedules: dict[str, Function]) -> None:
        graph, names = self._graph, ["lower_step", "upper_step", "alpha", "lower_weight"]
        k = graph.build("step_number")
        if step:
            after = _trees.leaves_like(self._y, step(self._x, self._y, k), "the step's result")
            for (_, y), value in zip(_trees.leaves(self._y), after):
                graph.call("set_step", y, graph.lift(value))
        for name, schedule in schedules.items():
            if name not in names:
                raise InputError(f"there is no schedule {name!r}; they are {names}", "bad_option")
            graph.call("set_schedule", names.index(name), graph.lift(schedule(self._x, k)))


def split_keywords(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for Problem, and the rest."""
    names = inspect.signature(Problem).parameters
    own = {name: value for name, value in keywords.items() if name in names}
    return own, {name: value for name, value in keywords.items() if name not in own}
