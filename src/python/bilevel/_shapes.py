"""NumPy's functions on traced values: indexing, joining, and all that only moves elements."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ._library import Array, InputError, TraceError
from ._tracer import RULES, Tracer, graph_of, lift, op

Rule = TypeVar("Rule", bound=Callable[..., Any])


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def axes_of(a: Any, axis: Any) -> list[int]:
    axes = range(a.ndim) if axis is None else [axis] if np.isscalar(axis) else axis
    if any(not -a.ndim <= one < a.ndim for one in axes):
        raise InputError(f"the shape {a.shape} has no axis {axis}", "bad_shape")
    return [int(one) % a.ndim for one in axes]


def _outline(a: Any) -> Array:
    """An array of the same shape that takes no memory."""
    return np.broadcast_to(False, a.shape)


def _like(a: Tracer, moved: Tracer) -> Tracer:
    moved.is_truth = a.is_truth
    return moved


@rule("reshape")
def _reshape(a: Tracer, shape: Any = None, *, newshape: Any = None) -> Tracer:
    shape = newshape if shape is None else shape
    lengths = [int(shape)] if np.isscalar(shape) else [int(length) for length in shape]
    if tuple(lengths) == a.shape:
        return a
    return _like(a, a.graph.build("reshape", a, len(lengths), lengths))


@rule("transpose", "permute_dims")
def _transpose(a: Tracer, axes: Any = None) -> Tracer:
    order = list(range(a.ndim))[::-1] if axes is None else axes_of(a, axes)
    return _like(a, a.graph.build("permute", a, len(order), order))


@rule("moveaxis")
def _moveaxis(a: Tracer, source: Any, destination: Any) -> Tracer:
    numbered = np.broadcast_to(False, range(1, a.ndim + 1))
    return _transpose(a, [n - 1 for n in np.moveaxis(numbered, source, destination).shape])


@rule("swapaxes")
def _swapaxes(a: Tracer, axis1: int, axis2: int) -> Tracer:
    order = list(range(a.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return _transpose(a, order)


@rule("broadcast_to")
def _broadcast_to(array: Tracer, shape: Any) -> Tracer:
    lengths = np.broadcast_shapes(shape)
    return _like(array, array.graph.build("broadcast", array, len(lengths), lengths))


@rule("broadcast_arrays")
def _broadcast_arrays(*arrays: Any) -> list[Tracer]:
    values = lift(*arrays)
    return [_broadcast_to(a, np.broadcast_shapes(*(a.shape for a in values))) for a in values]


@rule("concatenate", "concat")
def _concatenate(arrays: Any, axis: int | None = 0) -> Tracer:
    parts = lift(*(a for a in arrays if isinstance(a, Tracer) or np.size(a)))
    if axis is None:
        parts, axis = [_reshape(part, -1) for part in parts], 0
    while len(parts) > 1:  # in pairs, so that no element is copied often
        pairs = zip(parts[::2], parts[1::2])
        parts = [a.graph.build("concat", a, b, axis) for a, b in pairs] + parts[len(parts) & ~1 :]
    return parts[0]


@rule("stack")
def _stack(arrays: Any, axis: int = 0) -> Tracer:
    return _concatenate([np.expand_dims(a, axis) for a in lift(*arrays)], axis)


@rule("hstack")
def _hstack(tup: Any) -> Tracer:
    parts = [np.atleast_1d(a) for a in lift(*tup)]
    return _concatenate(parts, min(parts[0].ndim - 1, 1))


def _rows(a: Tracer, rows: Any) -> Tracer:
    if isinstance(rows, Tracer) and rows.is_truth:
        raise TraceError("a traced condition would make the shape vary; write np.where(it, a, 0)")
    labels = a.graph.build("as_labels", a.graph.lift(rows), a.shape[0])
    return _like(a, a.graph.build("gather", a, labels))


def _rearrange(function: Callable[..., Any], a: Tracer, *arguments: Any, **keywords: Any) -> Any:
    """Any function that only moves elements, learned from what it does to their positions."""
    positions = function(np.arange(a.size).reshape(a.shape), *arguments, **keywords)
    if isinstance(positions, list):
        return [_rows(_reshape(a, -1), part) for part in positions]
    return _rows(_reshape(a, -1), positions)


def _reshaping(function: Callable[..., Any], a: Tracer, *arguments: Any, **keywords: Any) -> Tracer:
    return _reshape(a, function(_outline(a), *arguments, **keywords).shape)


for _name in "flip fliplr flipud roll tile repeat diagonal delete split array_split".split():
    RULES[_name] = functools.partial(_rearrange, getattr(np, _name))
for _name in "squeeze expand_dims atleast_1d atleast_2d".split():
    RULES[_name] = functools.partial(_reshaping, getattr(np, _name))
RULES.update(
    shape=lambda a: a.shape,
    ndim=lambda a: a.ndim,
    size=lambda a, axis=None: np.size(_outline(a), axis),
    zeros_like=lambda a: np.zeros(a.shape),
    ones_like=lambda a: np.ones(a.shape),
    ravel=lambda a: _reshape(a, -1),
    flatten=lambda a: _reshape(a, -1),
    item=lambda a: _reshape(a, ()),
    vstack=lambda tup: _concatenate([np.atleast_2d(a) for a in lift(*tup)]),
    column_stack=lambda tup: _concatenate([_reshape(a, (len(a), -1)) for a in lift(*tup)], 1),
    append=lambda arr, values, axis=None: _concatenate([arr, values], axis),
    diag=lambda v: op("diag", v),
    tril=lambda m, k=0: op("where", np.tril(np.ones(m.shape), k), m, 0),
    triu=lambda m, k=0: op("where", np.triu(np.ones(m.shape), k), m, 0),
)


@rule("take")
def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    table = lift(a, indices)[0]
    if axis is None:
        return table.reshape(-1)[indices]
    return table[(slice(None),) * axes_of(table, axis)[0] + (indices,)]


@rule("take_along_axis")
def _take_along_axis(arr: Any, indices: Any, axis: int) -> Any:
    key = list(np.ix_(*map(np.arange, arr.shape)))
    key[axis] = indices
    return lift(arr, indices)[0][tuple(key)]


def _by_slices(a: Tracer, key: tuple[Any, ...]) -> Tracer:
    shape = np.shape(_outline(a)[key])
    parts = [part for part in key if part is not None]
    if ... in parts:
        at = parts.index(...)
        parts[at : at + 1] = [slice(None)] * (a.ndim - len(parts) + 1)
    for axis, part in enumerate(parts):
        picked = range(a.shape[axis])[part]
        ends = (picked, picked + 1) if isinstance(picked, int) else (picked.start, picked.stop)
        a = _like(a, a.graph.build("slice", a, axis, *ends))
    return _reshape(a, shape)


def _by_traced(a: Tracer, key: tuple[Any, ...]) -> Tracer:
    if any(part is None or part is ... or isinstance(part, slice) for part in key):
        raise TraceError("traced indices must be for the first axes; transpose the value first")
    position: Any = 0
    for length, part in zip(a.shape, key):
        # This checks that each index is within its own axis.
        position = position * length + _rows(a.graph.lift(np.arange(length)), part)
    return _rows(_reshape(a, (-1, *a.shape[len(key) :])), position)


@rule("index")
def _index(a: Tracer, key: Any) -> Any:
    key = key if isinstance(key, tuple) else (key,)
    is_plain = [
        part is None
        or part is ...
        or type(part) is int
        or isinstance(part, np.integer)
        or (isinstance(part, slice) and part.step in (None, 1))
        for part in key
    ]
    if all(is_plain):
        return _by_slices(a, key)
    while isinstance(key[-1], slice) and key[-1] == slice(None) and not any(p is ... for p in key):
        key = key[:-1]
    if graph_of(key):
        return _rows(a, key[0]) if len(key) == 1 else _by_traced(a, key)
    if len(key) == 1 and (np.ndim(key[0]) == 1 or isinstance(key[0], slice)):
        return _rows(a, np.arange(len(a))[key[0]])
    return _rearrange(lambda positions: positions[key], a)
