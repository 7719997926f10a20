"""Reads bounds, whether given as one pair (low, high) or, as in SciPy, as a pair for each element."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from . import _trees
from ._library import InputError
from ._tracer import graph_of
from ._trees import Tree

Ends = list[tuple[Any, Any]]  # the low and the high one of each part; None leaves a side open


def is_scipy_bounds(bounds: Any) -> bool:
    optimize = sys.modules.get("scipy.optimize")
    return bool(optimize and isinstance(bounds, optimize.Bounds))


def _is_sequence(a: Any, length: int) -> bool:
    is_listed = isinstance(a, (list, tuple)) or (isinstance(a, np.ndarray) and a.ndim > 0)
    return is_listed and len(a) == length


def _has_none(side: Any) -> bool:
    return isinstance(side, (list, tuple, np.ndarray)) and (
        getattr(side, "dtype", object) == object and any(end is None for end in side)
    )


def _as_sides(variables: Tree, bounds: Any, name: str) -> Ends | None:
    """The reading (low, high)."""
    if not _is_sequence(bounds, 2):
        return None
    ends = list(zip(*(_trees.leaves_like(variables, side, name, True) for side in bounds)))
    return None if any(_has_none(end) for pair in ends for end in pair) else ends


def _as_pairs(variables: Tree, bounds: Any) -> Ends | None:
    """The reading with a pair for each part or, in one array, for each element."""
    parts = [part for _, part in _trees.leaves(variables)]
    if parts[0] is variables:
        if not _is_sequence(bounds, variables.size) or not all(
            _is_sequence(pair, 2) and all(np.ndim(end) == 0 for end in pair) for pair in bounds
        ):
            return None
        low, high = (
            np.reshape([open_ if p[i] is None else p[i] for p in bounds], variables.shape)
            for i, open_ in enumerate((-np.inf, np.inf))
        )
        return [(low, high)]
    try:
        pairs = _trees.leaves_like(variables, bounds, "", True)
    except InputError:
        return None
    if isinstance(bounds, dict):
        pairs = [(None, None) if pair is None else pair for pair in pairs]
    elif not _is_sequence(bounds, len(variables)):
        return None
    return list(map(tuple, pairs)) if all(_is_sequence(pair, 2) for pair in pairs) else None


def _widths(ends: Ends) -> Any:
    """high - low for all elements, and infinity where that is open or depends on x."""
    widths = []
    for low, high in ends:
        is_listed = all(isinstance(end, (list, tuple)) for end in (low, high))
        if graph_of((low, high)) and is_listed and len(low) == len(high):
            widths.append(_widths(list(zip(low, high))))
        elif graph_of((low, high)) and isinstance(low, np.ndarray) and low.size == np.size(high):
            widths.append(_widths(list(zip(low.flat, np.ravel(high)))))
        elif low is None or high is None or graph_of((low, high)):
            widths.append([np.inf])
        else:
            with np.errstate(invalid="ignore"):
                widths.append(np.ravel(np.asarray(high, float) - np.asarray(low, float)))
    return np.concatenate(widths)


def _choose(bounds: Any, sides: Ends, pairs: Ends) -> Ends | None:
    """Between the two readings of two pairs, if the numbers or the brackets rule one out."""
    side_widths, pair_widths = _widths(sides), _widths(pairs)
    if (pair_widths < 0).any() or ((pair_widths == 0).any() and (side_widths > 0).all()):
        # SciPy's own brackets around what would pin an element are no proof either way.
        return None if _is_scipys(bounds) and (pair_widths >= 0).all() else sides
    if (side_widths < 0).any() or _is_scipys(bounds):
        return pairs
    inner = bounds[0][1], bounds[1][0]
    if not graph_of(inner) and np.array_equal(*inner):
        return sides  # both say the same
    are_arrays = not isinstance(bounds, np.ndarray) and all(
        isinstance(side, np.ndarray) for side in bounds
    )
    are_lists = isinstance(bounds, tuple) and not any(isinstance(side, tuple) for side in bounds)
    return sides if are_arrays or (are_lists and (side_widths > 0).any()) else None


def _is_scipys(bounds: Any) -> bool:
    return isinstance(bounds, list) and all(isinstance(pair, tuple) for pair in bounds)


def _from_flat(variables: Tree, low: Any, high: Any, name: str) -> Ends:
    """For all the parts in one vector, as a solver's flat_x has them."""
    parts = [part for _, part in _trees.leaves(variables)]
    stops = np.cumsum([part.size for part in parts])
    if {np.size(low), np.size(high)} - {1, stops[-1]}:
        raise InputError(f"{name} must have 1 or {stops[-1]} numbers on each side", "bad_shape")
    sides = (np.split(np.broadcast_to(np.ravel(s), stops[-1]), stops[:-1]) for s in (low, high))
    return [(a.reshape(part.shape), b.reshape(part.shape)) for part, a, b in zip(parts, *sides)]


def ends_of(variables: Tree, bounds: Any, name: str) -> Ends:
    if is_scipy_bounds(bounds):
        return _from_flat(variables, bounds.lb, bounds.ub, name)
    pairs = _as_pairs(variables, bounds)
    try:
        sides = _as_sides(variables, bounds, name)
    except InputError:
        if not pairs:
            raise
        sides = None
    if not sides and not pairs:
        raise InputError(
            f"{name} must be one pair (low, high), or a list with a pair for each element or part",
            "bad_argument",
        )
    if chosen := _choose(bounds, sides, pairs) if sides and pairs else sides or pairs:
        return chosen
    (a, b), (c, d) = bounds
    side = "[{}, {}]" if isinstance(variables, (list, tuple)) else "np.array([{}, {}])"
    raise InputError(
        f"{name} has two readings. If it is all the lows and then all the highs, write "
        f"({side.format(a, b)}, {side.format(c, d)}). If it is a pair (low, high) for each, as in "
        f"SciPy, write ({side.format(a, c)}, {side.format(b, d)})",
        "bad_argument",
    )
