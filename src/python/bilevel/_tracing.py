"""Traces a user's function, and checks the graph against a run of it on plain numbers."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import math
import pickle
import random
import threading
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from . import _callers, _data, _products, _reductions, _trees  # noqa: F401 (two register rules)
from ._bounds import is_scipy_bounds
from ._declarations import Penalty
from ._graph import Graph, Handle
from ._library import Array, Error, InputError, TraceError, lib
from ._replay import ancestry, rounding_errors, substituted
from ._slack import Watched, watched
from ._tracer import Tracer, array_of, graph_of, lift_into
from ._trees import Tree

Function = Callable[..., Any]
AGREEMENT = 0.6  # of the digits, above which no estimate of the rounding errors is needed
SAFETY = 8  # times that estimate
PROX_STEP = 0.37  # any number that hides no factor
MOST_ELEMENTS = 2**24  # of a value that outgrows the inputs, in a run on plain numbers
_filters_lock = threading.RLock()
traced_graph: ContextVar[Graph | None] = ContextVar("traced graph", default=None)


def _call_in(graph: Graph | None, function: Function, arguments: tuple[Tree, ...]) -> Any:
    """Tells `scan` and `grad` of the graph, as their function may use traced values from outside."""
    token = traced_graph.set(graph)
    try:
        return function(*arguments)
    finally:
        traced_graph.reset(token)


def _parts(result: Any) -> list[Any]:
    """The arrays in what a function returns."""
    if isinstance(result, Penalty):
        result = [
            (t.variable, t.weight, t.value, t.prox and t.prox(t.variable, _step_like(t.variable)))
            for t in result.terms
        ]
    elif is_scipy_bounds(result):
        result = [result.lb, result.ub]
    elif isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, (list, tuple)):
        return [part for item in result for part in _parts(item)]
    return [] if result is None else [result]


def _step_like(point: Any) -> Any:
    return lift_into(point.graph, PROX_STEP) if isinstance(point, Tracer) else np.float64(PROX_STEP)


def _numbers(part: Any) -> Array:
    if isinstance(part, Tracer):
        raise TypeError("a traced value was kept")
    if isinstance(part, np.ma.MaskedArray):
        return part.astype(float).filled(np.nan)
    return array_of(part).real.astype(float)


def _random_states(function: Function) -> bytes:
    """Of the global generators, and of those that the function names."""
    named: list[Any] = []
    if inspect.isfunction(function):
        variables = inspect.getclosurevars(function)
        named = [*variables.nonlocals.values(), *variables.globals.values()]
    kinds = (np.random.Generator, np.random.RandomState, random.Random)
    own = [one for one in named if isinstance(one, kinds)]
    return pickle.dumps([np.random.get_state(), random.getstate(), own])


def _outgrows_memory(graph: Graph, parts: list[Any]) -> bool:
    """A solver takes a large value a few rows at a time, where NumPy would hold all of it."""
    values = ancestry(graph, [part.handle for part in parts if isinstance(part, Tracer)])
    sizes = {value: math.prod(graph.shape(value)) for value in values}
    inputs = sum(size for value, size in sizes.items() if not graph.recipes[value][1])
    return max(sizes.values(), default=0) > max(inputs, MOST_ELEMENTS)


@contextlib.contextmanager
def _quiet_tensors() -> Iterator[None]:
    """NumPy 2 complains about PyTorch wherever a tensor meets an array."""
    with _filters_lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "__array_wrap__", DeprecationWarning)
        yield


class Trace:
    """One call of a function on traced values, each of which it may change in place.

    A start may draw random numbers, since it is meant to be called once. A constraint is judged by
    its slack.
    """

    def __init__(
        self, graph: Graph, name: str, function: Function, arguments: tuple[Tree, ...]
    ) -> None:
        self._graph, self._name, self._function = graph, name, function
        self._arguments = arguments
        self._is_start, self._is_constraint = name == "y0", name.endswith("constraints")
        states = _random_states(function) if self._is_start else b""
        values = [value for _, value in _trees.leaves(arguments)]
        given = [copy.copy(value) for value in values]
        graph.refusal = ""
        try:
            self.result = _call_in(graph, function, _trees.rebuild(arguments, iter(given)))
            parts = _parts(self.result)
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            if isinstance(error, InputError) or type(error) is TraceError:
                raise
            if not (advice := _callers.explanation(error, Tracer) or graph.refusal):
                raise
            raise TraceError(advice).with_traceback(error.__traceback__) from None
        self._changed = {old.handle for old, new in zip(values, given) if old.handle != new.handle}
        self._parts = [copy.copy(lift_into(graph, p)) if graph_of(p) else p for p in parts]
        # A second call of a start would draw from the user's generators again.
        is_final = self._is_start and (not graph_of(parts) or states != _random_states(function))
        self._is_exempt = is_final or _outgrows_memory(graph, self._parts)

    def check(
        self, inputs: dict[Handle, Any], twins: dict[Handle, Handle], is_strict: bool = False
    ) -> bool:
        """Refuses the function if it differs from its graph. Tells whether this point settles it.

        It does not where either side fails or, unless `is_strict`, is not finite.
        """
        if self._is_exempt:
            return True
        with np.errstate(all="ignore"):
            expected = self._run_plain(inputs)
            if expected is None:
                return False
            try:
                difference, is_finite = self._compare(expected, twins, is_strict)
            except Error:
                return False
            if difference and not (self._is_start and self._varies(inputs, expected)):
                raise TraceError(self._complaint(difference))
        return is_finite

    def _run_plain(self, inputs: dict[Handle, Any]) -> list[tuple[Array, Array]] | None:
        """The parts of the result, each with its slack if it has one."""
        handles = [value.handle for _, value in _trees.leaves(self._arguments)]
        try:
            given = (_data.plain(inputs[handle], handle in self._changed) for handle in handles)
            given = (watched(one) if self._is_constraint else one for one in given)
            with _quiet_tensors() if self._graph.has_tensors else contextlib.nullcontext():
                parts = _parts(
                    _call_in(None, self._function, _trees.rebuild(self._arguments, given))
                )
            return [(_numbers(p), p.slack if isinstance(p, Watched) else None) for p in parts]
        except Exception:  # noqa: BLE001 (it may be outside a domain, or need traced values)
            return None

    def _varies(self, inputs: dict[Handle, Any], first: list[tuple[Array, Array]]) -> bool:
        second = self._run_plain(inputs) or []
        return not all(np.array_equal(a, b, True) for (a, _), (b, _) in zip(first, second))

    def _slack(self, left: Handle, relation: int, right: Handle) -> Handle:
        sides = (right, left) if relation == lib.BL_AT_MOST else (left, right)
        slack = self._graph.build("sub", *sides)
        return self._graph.build("abs", slack) if relation == lib.BL_EQUAL_TO else slack

    def _compare(
        self, plain: list[tuple[Array, Array]], twins: dict[Handle, Handle], is_strict: bool
    ) -> tuple[str, bool]:
        """How the two differ, if they do, and whether all the numbers could be compared."""
        if len(plain) != len(self._parts):
            return f"{len(plain)} values on plain numbers, but {len(self._parts)} when traced", True
        handles, expected, constants = [], [], []
        for part, (numbers, slack) in zip(self._parts, plain):
            if not isinstance(part, Tracer):
                constants.append((_numbers(part), numbers))
            elif part.relation and slack is not None:
                handles.append(self._slack(*part.relation))
                expected.append(slack)
            else:
                handles.append(part.handle)
                expected.append(numbers)
        handles = substituted(self._graph, handles, twins)
        results = self._graph.run(handles) if handles else []
        pairs = [*zip(results, expected), *constants]
        differ = functools.partial(_difference, self._graph, is_strict)
        found = [differ(got, wanted, 0) for got, wanted in pairs]
        if any(found[: len(handles)]):
            for i, errors in enumerate(rounding_errors(self._graph, handles, results)):
                found[i] = found[i] and differ(*pairs[i], SAFETY * errors)
        is_finite = all(np.isfinite(array).all() for array in [*results, *expected])
        return next(filter(None, found), ""), is_finite

    def _complaint(self, difference: str) -> str:
        code = getattr(inspect.unwrap(self._function), "__code__", None)
        place = f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""
        return (
            f"{self._name}{place} gives {difference}. It must depend on its arguments alone: draw "
            "random numbers outside it, and test no types in it. Otherwise it uses something that "
            "tracing does not follow; give it plain arrays, as with .to_numpy() or np.asarray"
        )


def _difference(graph: Graph, is_strict: bool, got: Array, wanted: Array, errors: Array) -> str:
    if got.shape != wanted.shape and (got.size, wanted.size) != (1, 1):
        return f"the shape {wanted.shape} on plain numbers, but {got.shape} when traced"
    got, wanted, errors = np.ravel(got), np.ravel(wanted), np.ravel(errors)
    are_finite = np.isfinite(got) & np.isfinite(wanted)
    # One tolerance serves a whole array, as a few trials may miss an element's error.
    tolerance = graph.epsilon**AGREEMENT * np.max(abs(wanted), where=are_finite, initial=0)
    tolerance += math.sqrt(np.finfo(graph.dtype).tiny)  # below this, a square underflows
    tolerance += np.max(errors, where=np.isfinite(errors), initial=0)
    differs = are_finite & np.isfinite(errors) & (abs(got - wanted) > tolerance)
    if is_strict:
        differs |= ~are_finite & (got != wanted) & ~(np.isnan(got) & np.isnan(wanted))
    if not differs.any():
        return ""
    at = np.argmax(differs)
    return f"{wanted[at]:.12g} on plain numbers, but {got[at]:.12g} when traced"
