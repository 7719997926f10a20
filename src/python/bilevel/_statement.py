"""Traces a problem's functions into a graph."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _data, _multipliers, _trees
from ._bounds import ends_of
from ._declarations import PLAIN, Ball, Penalty, Simplex
from ._graph import Graph, Handle
from ._library import Array, Error, InputError, TraceError
from ._probes import Probes, Variable
from ._processes import Ranks
from ._replay import substituted
from ._tracer import Tracer, lift_into
from ._tracing import Trace
from ._trees import Tree

Function = Callable[..., Any]
SCHEDULES = ["lower_step", "upper_step", "alpha", "lower_weight"]


class Statement:
    """Declares in a graph what was `given` to Problem, but for the functions that a solver calls.

    Those are listed: `projections` by their variable, and `proxes` as the values of the variable,
    the term, the point, the step and the result.
    """

    def __init__(self, graph: Graph, given: SimpleNamespace, data: Tree) -> None:
        self._graph = graph
        self.constraints: list[tuple[str, tuple[int, ...]]] = []
        self.projections: dict[Handle, Function] = {}
        self.proxes: list[tuple[Handle, ...]] = []
        self._lower_indices: dict[Any, int] = {}  # of the constraints, by name
        self._variables: dict[Handle, Variable] = {}
        traces = self._traces = list[Trace]()

        def trace(name: str, function: Function, *arguments: Tree) -> Any:
            traces.append(Trace(graph, name, function, arguments))
            return traces[-1].result

        x = self.x = self._declare("upper", "x", given.x0)
        y0 = trace("y0", given.y0, x) if callable(given.y0) else given.y0
        y = self.y = self._declare("lower", "y", y0)
        after_starts = len(graph.journal)
        at = (x, y) if data is None else (x, y, data)
        # They are declared last, unless a multiplier is asked for sooner.
        undeclared = [given.lower_constraints] if given.lower_constraints else []

        def constrain_lower() -> None:
            with _multipliers.given_by(None):
                while undeclared:
                    self._constrain("lower", trace("lower_constraints", undeclared.pop(), *at))

        def multiplier(name: Any) -> Tracer:
            constrain_lower()
            return Tracer(graph, self._multiplier(name))

        with _multipliers.given_by(multiplier):
            upper = self._scalar("F", trace("F", given.F, *at))
        lower = self._scalar("f", trace("f", given.f, *at), declares="f" not in given.maximize)
        graph.declare("set_objectives", upper, lower)
        self._bound("x", x, given.x_bounds)
        bounds = given.y_bounds
        self._bound("y", y, trace("y_bounds", bounds, x) if callable(bounds) else bounds)
        self._confine(given.x_set)
        self._make_whole(given.integer)
        if given.g:
            rest = self._scalar("g", trace("g", given.g, *at), declares=True)
            lower = graph.build("sub" if "f" in given.maximize else "add", lower, rest)
            graph.declare("set_objectives", upper, lower)
        self._objectives = {"F": upper, "f": lower}
        if constraints := given.upper_constraints:
            with _multipliers.given_by(multiplier):
                self._constrain("upper", trace("upper_constraints", constraints, *at))
        constrain_lower()
        k = self._k = Tracer(graph, graph.build("step_number"))
        if given.step:
            self._set_step(trace("step", given.step, x, y, k))
        for name, schedule in (given.schedules or {}).items():
            if name not in SCHEDULES:
                raise InputError(
                    f"there is no schedule {name!r}; they are {SCHEDULES}", "bad_option"
                )
            value = self._lift(trace(f"the schedule {name}", schedule, x, k))
            graph.declare("set_schedule", SCHEDULES.index(name), value)
        for name in given.maximize.replace(",", " ").split():
            if name not in ("F", "f"):
                raise InputError('maximize takes "F", "f" or "F f"', "bad_option")
            graph.declare("maximize", name == "f")
        # It tells whether a later trace means the same. The starts may be random.
        self.digest = "" if data is None else graph.digest(after_starts)

    def check(self, data: dict[Handle, Any], ranks: Ranks) -> dict[str, Array]:
        """Runs the functions on plain numbers. Returns what all the ranks must have alike."""
        common: dict[str, Array] = {}
        with self._graph.journal.probing(), ranks.apart():
            probes = Probes(self._graph, list(self._variables.values()), self._k.handle)
            unsettled = set(self._traces)
            for point in probes:
                if ranks.count > 1 and not common:
                    common = self._sampled(point, probes.twins)
                # All run at each point and in order, as one may use what another has kept.
                at = data | point
                with _multipliers.given_by(functools.partial(self._plain_multiplier, at)):
                    unsettled -= {one for one in self._traces if one.check(at, probes.twins)}
                if not unsettled:
                    break
        self._graph.recipes.clear()
        return common

    def _sampled(self, point: dict[Handle, Array], twins: dict[Handle, Handle]) -> dict[str, Array]:
        variables = _trees.leaves(self.x, "x") + _trees.leaves(self.y, "y")
        found = {name: point[value.handle] for name, value in variables}
        for name, value in self._objectives.items():
            with contextlib.suppress(Error), Ranks.blind():
                twin = substituted(self._graph, [value], twins)
                found[name] = self._graph.run(twin, self._graph.dtype)[0]
        return found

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
        masks = _trees.leaves_like(self.x, integer, "integer", True)
        for (name, x), mask in zip(_trees.leaves(self.x, "x"), masks):
            if mask is None or not np.any(mask):
                continue
            if np.shape(mask) not in ((), x.shape) or not np.isin(mask, (0, 1)).all():
                raise InputError(
                    f"integer must be True, False or a mask of the shape of {name}, {x.shape}",
                    "bad_shape",
                )
            self._graph.declare("set_integer", x.handle, self._lift(np.array(mask, float)))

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
            self._graph.declare("set_bounds", part.handle, variable.low or 0, variable.high or 0)

    def _confine(self, sets: Any) -> None:
        parts = _trees.leaves(self.x)
        if len(parts) > 1 and isinstance(sets, (Ball, Simplex)):
            raise InputError(
                f"x has {len(parts)} parts, so x_set may mean all together or each alone. For all, "
                "make x one array. For each, give x_set in the form of x, with a set for each part",
                "bad_argument",
            )
        for (_, x), one in zip(parts, _trees.leaves_like(self.x, sets, "x_set", True)):
            if isinstance(one, Ball):
                self._graph.declare("set_ball", x.handle, one.radius)
            elif isinstance(one, Simplex):
                self._graph.declare("set_simplex", x.handle, one.total)
            elif one is not None:
                self.projections[x.handle] = one

    def _penalise(self, term: Any) -> bool:
        """Declares a penalty on a whole lower variable, whose prox is known, and no other term."""
        is_whole = isinstance(term.variable, Tracer) and any(
            term.variable.handle == y.handle for _, y in _trees.leaves(self.y)
        )
        if not is_whole or term.kind == PLAIN:
            return False
        y = term.variable.handle
        if term.prox:
            value = Handle(0) if term.value is None else self._lift(term.value)
            # Traced once, on stand-ins. A solver has it built again on its own point and step.
            point, step = (
                Tracer(self._graph, self._graph.build("stand_in", shape))
                for shape in (term.variable.shape, ())
            )
            stand_ins = point.handle, step.handle
            self.proxes.append((y, value, *stand_ins, self._lift(term.prox(point, step))))
        else:
            self._graph.declare("add_penalty", y, term.kind, self._lift(term.weight))
        return True

    def _constrain(self, level: str, comparisons: Any) -> None:
        if not isinstance(comparisons, dict):
            listed = comparisons if isinstance(comparisons, (list, tuple)) else [comparisons]
            comparisons = {f"{level}[{i}]": one for i, one in enumerate(listed)}
        for key, one in comparisons.items():
            if not isinstance(one, Tracer) or not one.relation:
                raise TraceError(f"the constraint {key} must be a comparison, such as y <= x")
            self._graph.declare(
                "add_constraint", level == "lower", str(key).encode(), *one.relation
            )
            if level == "lower":
                self._lower_indices[key] = len(self.constraints)
            self.constraints.append((key, one.shape))

    def _set_step(self, after: Tree) -> None:
        values = _trees.leaves_like(self.y, after, "the step's result")
        for (_, y), value in zip(_trees.leaves(self.y), values):
            self._graph.declare("set_step", y.handle, self._lift(value))
