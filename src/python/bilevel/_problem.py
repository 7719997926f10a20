"""Traces a problem's functions into a graph."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import _data, _multipliers, _trees
from ._bounds import ends_of
from ._declarations import PLAIN, Ball, Penalty, Simplex
from ._graph import Graph, Handle
from ._library import Callbacks, InputError, TraceError, ffi
from ._probes import Probes, Variable
from ._tracer import Tracer, lift_into
from ._tracing import Trace
from ._trees import Tree

Function = Callable[..., Any]
SCHEDULES = ["lower_step", "upper_step", "alpha", "lower_weight"]


class Problem:
    """Minimise F(x, y) over x, where y minimises f(x, y).

    The functions are traced here, and then run on plain numbers near the start to check the trace.

    x0 and y0 are arrays, or dicts and lists of them; y0 may also be a function of x. With `data`,
    F, f, g and the constraints take it as a third argument, and `bind` can replace it.

    g: a term beside f, which K steps take by its prox, such as `np.exp(x) * bilevel.l1(y)`.
    x_bounds, y_bounds: a pair (low, high), each None, a number or like the variable; or as in SciPy,
        a pair for each element or part. y_bounds may be a function of x that gives them.
    x_set: a Ball, a Simplex, or a function that projects an array. For x in parts, one for each.
    integer: True to keep x in whole numbers; or like x, with True or a mask for each part.
    upper_constraints, lower_constraints: give a comparison, or a list or dict of them. F and the
        upper ones may use a lower one's `bilevel.multiplier`.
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
        integer: Any = False,
        upper_constraints: Function | None = None,
        lower_constraints: Function | None = None,
        maximize: str | Iterable[str] = "",
        batch: int | None = None,
        step: Function | None = None,
        schedules: dict[str, Function] | None = None,
        dtype: Any = np.float64,
    ) -> None:
        graph = self._graph = Graph(dtype)
        maximize = maximize if isinstance(maximize, str) else " ".join(maximize)
        self._callbacks = Callbacks()
        self._kept: list[Any] = []  # for the library to call
        self._constraints: list[tuple[str, tuple[int, ...]]] = []
        self._lower_indices: dict[Any, int] = {}  # of the constraints, by name
        self._variables: dict[Handle, Variable] = {}
        given = [] if data is None else _trees.leaves(data, "data")
        self._data_leaves = [(name, _data.traced(graph, name, leaf)) for name, leaf in given]
        self._data = (
            None if data is None else _trees.rebuild(data, (v for _, v in self._data_leaves))
        )
        traces: list[Trace] = []

        def trace(name: str, function: Function, *arguments: Tree) -> Any:
            traces.append(Trace(graph, name, function, arguments))
            return traces[-1].result

        x = self._x = self._declare("upper", "x", x0)
        y = self._y = self._declare("lower", "y", trace("y0", y0, x) if callable(y0) else y0)
        at = (x, y) if data is None else (x, y, self._data)
        # They are declared last, unless a multiplier is asked for sooner.
        undeclared = [lower_constraints] if lower_constraints else []

        def constrain_lower() -> None:
            with _multipliers.given_by(None):
                while undeclared:
                    self._constrain("lower", trace("lower_constraints", undeclared.pop(), *at))

        def multiplier(name: Any) -> Tracer:
            constrain_lower()
            return Tracer(graph, self._multiplier(name))

        with _multipliers.given_by(multiplier):
            upper = self._scalar("F", trace("F", F, *at))
        lower = self._scalar("f", trace("f", f, *at), declares="f" not in maximize)
        graph.call("set_objectives", upper, lower)
        self._bound("x", x, x_bounds)
        self._bound("y", y, trace("y_bounds", y_bounds, x) if callable(y_bounds) else y_bounds)
        self._confine(x_set)
        self._make_whole(integer)
        if g:
            rest = self._scalar("g", trace("g", g, *at), declares=True)
            lower = graph.build("sub" if "f" in maximize else "add", lower, rest)
            graph.call("set_objectives", upper, lower)
        if upper_constraints:
            with _multipliers.given_by(multiplier):
                self._constrain("upper", trace("upper_constraints", upper_constraints, *at))
        constrain_lower()
        k = Tracer(graph, graph.build("step_number"))
        if step:
            self._set_step(trace("step", step, x, y, k))
        for name, schedule in (schedules or {}).items():
            if name not in SCHEDULES:
                raise InputError(
                    f"there is no schedule {name!r}; they are {SCHEDULES}", "bad_option"
                )
            value = self._lift(trace(f"the schedule {name}", schedule, x, k))
            graph.call("set_schedule", SCHEDULES.index(name), value)
        self._check(traces, k.handle, [leaf for _, leaf in given])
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
        leaves = self._replacements(data, "data")
        for (name, value), leaf in zip(self._data_leaves, leaves):
            self._graph.bind(name, value.handle, leaf)

    def _replacements(self, data: Tree, name: str) -> list[Any]:
        leaves = _trees.leaves_like(self._data, data, name)
        _data.check_replacement(self._graph, self._data_leaves, leaves)
        return leaves

    def _check(self, traces: list[Trace], k: Handle, data: list[Any]) -> None:
        inputs = {value.handle: leaf for (_, value), leaf in zip(self._data_leaves, data)}
        probes = Probes(self._graph, list(self._variables.values()), k)
        unsettled = set(traces)
        for point in probes:
            # All run at each point and in order, as one may use what another has kept.
            at = inputs | point
            with _multipliers.given_by(functools.partial(self._plain_multiplier, at)):
                unsettled -= {trace for trace in traces if trace.check(at, probes.twins)}
            if not unsettled:
                break
        self._graph.recipes.clear()

    def _multiplier(self, name: Any) -> Handle:
        index = self._lower_indices.get(name, self._lower_indices.get(f"lower[{name}]"))
        if index is None:
            raise InputError(
                f"there is no lower constraint {name!r}; they are {list(self._lower_indices)}",
                "bad_argument",
            )
        handle = self._graph.build("multiplier", index)
        if handle not in self._variables:
            self._variables[handle] = Variable(
                handle, self._lift(np.ones(self._graph.shape(handle)))
            )
        return handle

    def _plain_multiplier(self, point: dict[Handle, Any], name: Any) -> Any:
        return _data.plain(point[self._multiplier(name)], True)

    def _make_whole(self, integer: Any) -> None:
        masks = _trees.leaves_like(self._x, integer, "integer", True)
        for (name, x), mask in zip(_trees.leaves(self._x, "x"), masks):
            if mask is None or not np.any(mask):
                continue
            if np.shape(mask) not in ((), x.shape) or not np.isin(mask, (0, 1)).all():
                raise InputError(
                    f"integer must be True, False or a mask of the shape of {name}, {x.shape}",
                    "bad_shape",
                )
            self._graph.call("set_integer", x.handle, self._lift(np.array(mask, float)))

    def _lift(self, value: Any) -> Handle:
        return lift_into(self._graph, value).handle

    def _declare(self, level: str, name: str, start: Tree) -> Tree:
        parts = []
        for path, leaf in _trees.leaves(start, name):
            first = self._lift(leaf)
            parts.append(Tracer(self._graph, self._graph.build(level, path.encode(), first)))
            self._variables[parts[-1].handle] = Variable(parts[-1].handle, first)
        return _trees.rebuild(start, iter(parts))

    def _scalar(self, name: str, value: Any, declares: bool = False) -> Handle:
        if value is None:
            raise TraceError(f"{name} returned None; it must return one number")
        if isinstance(value, Penalty):
            terms = (term for term in value.terms if not (declares and self._penalise(term)))
            value = sum(term.written_out() for term in terms)
        traced = lift_into(self._graph, value)
        if traced.size != 1:
            raise TraceError(f"{name} must be one number, but has the shape {traced.shape}; sum it")
        return traced.handle

    def _bound(self, name: str, variables: Tree, bounds: Any) -> None:
        if bounds is None:
            return
        for (_, part), ends in zip(
            _trees.leaves(variables), ends_of(variables, bounds, f"{name}_bounds")
        ):
            variable = self._variables[part.handle]
            variable.low, variable.high = (None if e is None else self._lift(e) for e in ends)
            self._graph.call("set_bounds", part.handle, variable.low or 0, variable.high or 0)

    def _confine(self, sets: Any) -> None:
        parts = _trees.leaves(self._x)
        if len(parts) > 1 and isinstance(sets, (Ball, Simplex)):
            raise InputError(
                f"x has {len(parts)} parts, so x_set may mean all together or each alone. For all, "
                "make x one array. For each, give x_set in the form of x, with a set for each part",
                "bad_argument",
            )
        for (_, x), one in zip(parts, _trees.leaves_like(self._x, sets, "x_set", True)):
            if isinstance(one, Ball):
                self._graph.call("set_ball", x.handle, one.radius)
            elif isinstance(one, Simplex):
                self._graph.call("set_simplex", x.handle, one.total)
            elif one is not None:
                self._project(x, one)

    def _project(self, x: Tracer, projection: Function) -> None:
        def project(point: Any, count: int, user: Any) -> None:
            array = np.frombuffer(ffi.buffer(point, 8 * count)).reshape(x.shape)
            array[...] = projection(array.copy())

        self._kept.append(self._callbacks.make("bl_projection", project))
        self._graph.call("set_projection", x.handle, self._kept[-1], ffi.NULL)

    def _penalise(self, term: Any) -> bool:
        """Declares a penalty on a whole lower variable, whose prox is known, and no other term."""
        is_whole = isinstance(term.variable, Tracer) and any(
            term.variable.handle == y.handle for _, y in _trees.leaves(self._y)
        )
        if not is_whole or term.kind == PLAIN:
            return False
        y = term.variable.handle
        if term.prox:
            value = 0 if term.value is None else self._lift(term.value)
            self._kept.append(self._callbacks.make("bl_prox", _prox(self._graph, term.prox), 0))
            self._graph.call("set_prox", y, value, self._kept[-1], ffi.NULL)
        else:
            self._graph.call("add_penalty", y, term.kind, self._lift(term.weight))
        return True

    def _constrain(self, level: str, comparisons: Any) -> None:
        if not isinstance(comparisons, dict):
            listed = comparisons if isinstance(comparisons, (list, tuple)) else [comparisons]
            comparisons = {f"{level}[{i}]": one for i, one in enumerate(listed)}
        for key, one in comparisons.items():
            if not isinstance(one, Tracer) or not one.relation:
                raise TraceError(f"the constraint {key} must be a comparison, such as y <= x")
            self._graph.call("add_constraint", level == "lower", str(key).encode(), *one.relation)
            if level == "lower":
                self._lower_indices[key] = len(self._constraints)
            self._constraints.append((key, one.shape))

    def _set_step(self, after: Tree) -> None:
        values = _trees.leaves_like(self._y, after, "the step's result")
        for (_, y), value in zip(_trees.leaves(self._y), values):
            self._graph.call("set_step", y.handle, self._lift(value))


def _prox(graph: Graph, prox: Function) -> Function:
    def build(copy: Any, point: int, step: int, user: Any) -> int:
        with graph.building_in(copy):
            result = prox(Tracer(graph, Handle(point)), Tracer(graph, Handle(step)))
            return lift_into(graph, result).handle

    return build


def split_keywords(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for Problem, and the rest."""
    names = inspect.signature(Problem).parameters
    own = {name: value for name, value in keywords.items() if name in names}
    return own, {name: value for name, value in keywords.items() if name not in own}
