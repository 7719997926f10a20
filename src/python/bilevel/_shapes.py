"""NumPy's functions on traced values: indexing, joining, and all that only moves elements."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dispatch import RULES, rule
from ._elementwise import numbers
from ._library import Array, InputError, TraceError
from ._tracer import Tracer, array_of, graph_of, lift, like, op


def axes_of(a: Any, axis: Any) -> list[int]:
    axes = range(a.ndim) if axis is None else [axis] if np.isscalar(axis) else axis
    if any(not -a.ndim <= one < a.ndim for one in axes):
        raise InputError(f"the shape {a.shape} has no axis {axis}", "bad_shape")
    return [int(one) % a.ndim for one in axes]


def _outline(a: Any) -> Array:
    """An array of the same shape that takes no memory."""
    return np.broadcast_to(False, a.shape)


@rule("reshape")
def _reshape(a: Tracer, shape: Any = None, order: str = "C", *, newshape: Any = None) -> Tracer:
    shape = newshape if shape is None else shape
    lengths = [int(shape)] if np.isscalar(shape) else [int(length) for length in shape]
    if order == "F":
        return _transpose(_reshape(_transpose(a), lengths[::-1]))
    if order != "C":
        raise TraceError(f'a traced value has no layout in memory; write "C" or "F", not {order!r}')
    if tuple(lengths) == a.shape:
        return a
    return like(a.build("reshape", len(lengths), lengths), a)


@rule("transpose", "permute_dims")
def _transpose(a: Tracer, axes: Any = None) -> Tracer:
    order = list(range(a.ndim))[::-1] if axes is None else axes_of(a, axes)
    return like(a.build("permute", len(order), order), a)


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
    if lengths == array.shape:
        return array
    return like(array.build("broadcast", len(lengths), lengths), array)


@rule("broadcast_arrays")
def _broadcast_arrays(*arrays: Any) -> list[Tracer]:
    values = lift(*arrays)
    return [_broadcast_to(a, np.broadcast_shapes(*(a.shape for a in values))) for a in values]


@rule("concatenate", "concat")
def _concatenate(arrays: Any, axis: int | None = 0) -> Tracer:
    parts = lift(*(a for a in arrays if graph_of(a) or np.size(a)))
    if axis is None:
        parts, axis = [_reshape(part, -1) for part in parts], 0
    while len(parts) > 1:  # in pairs, so that no element is copied often
        joined = [like(a.build("concat", b, axis), a, b) for a, b in zip(parts[::2], parts[1::2])]
        parts = joined + parts[2 * len(joined) :]
    return parts[0]


@rule("stack")
def _stack(arrays: Any, axis: int = 0) -> Tracer:
    return _concatenate([np.expand_dims(a, axis) for a in lift(*arrays)], axis)


@rule("hstack")
def _hstack(tup: Any) -> Tracer:
    parts = [np.atleast_1d(a) for a in lift(*tup)]
    return _concatenate(parts, min(parts[0].ndim - 1, 1))


@rule("column_stack")
def _column_stack(tup: Any) -> Tracer:
    return _concatenate([a if a.ndim > 1 else _reshape(a, (-1, 1)) for a in lift(*tup)], 1)


def _rows(a: Tracer, rows: Any) -> Tracer:
    index = lift(a, rows)[1]
    if index.is_truth:
        raise TraceError("a traced condition would make the shape vary; write np.where(it, a, 0)")
    if graph_of(rows):
        index = op("where", (index < 0) & (index >= -len(a)), index + len(a), index)
    return like(a.build("gather", index.build("as_labels", len(a))), a)


def _rearrange(function: Callable[..., Any], a: Tracer, *arguments: Any, **keywords: Any) -> Any:
    """Any function that only moves elements, learned from what it does to their positions."""
    if graph_of((*arguments, *keywords.values())):
        raise TraceError("only the array may be traced here, not where its elements go")
    positions = function(np.arange(a.size).reshape(a.shape), *arguments, **keywords)
    if isinstance(positions, list):
        return [_rows(_reshape(a, -1), part) for part in positions]
    return _rows(_reshape(a, -1), positions)


def _reshaping(function: Callable[..., Any], a: Tracer, *arguments: Any, **keywords: Any) -> Tracer:
    return _reshape(a, function(_outline(a), *arguments, **keywords).shape)


for _name in (
    "flip fliplr flipud roll tile repeat diagonal delete split array_split hsplit vsplit"
).split():
    RULES[_name] = functools.partial(_rearrange, getattr(np, _name))
for _name in "squeeze expand_dims atleast_1d atleast_2d".split():
    RULES[_name] = functools.partial(_reshaping, getattr(np, _name))
RULES.update(
    shape=lambda a: a.shape,
    ndim=lambda a: a.ndim,
    size=lambda a, axis=None: np.size(_outline(a), axis),
    zeros_like=lambda a, dtype=None: np.zeros(a.shape, dtype or a.dtype),
    ones_like=lambda a, dtype=None: np.ones(a.shape, dtype or a.dtype),
    ravel=lambda a, order="C": _reshape(a, -1, order),
    flatten=lambda a, order="C": _reshape(a, -1, order),
    item=lambda a: _reshape(a, ()),
    matrix_transpose=lambda a: _swapaxes(a, -1, -2),
    vstack=lambda tup: _concatenate([np.atleast_2d(a) for a in lift(*tup)]),
    append=lambda arr, values, axis=None: _concatenate([arr, values], axis),
    tril=lambda m, k=0: np.where(np.tri(*m.shape[-2:], k=k, dtype=bool), m, False),
    triu=lambda m, k=0: np.where(np.tri(*m.shape[-2:], k=k - 1, dtype=bool), False, m),
)
RULES["linalg.diagonal"] = lambda a, *, offset=0: np.diagonal(a, offset, -2, -1)


@rule("diag")
def _diag(v: Any, k: int = 0) -> Any:
    if k == 0:
        return like(op("diag", v), v)
    if v.ndim == 2:
        return np.diagonal(v, k)
    positions = np.diag(np.arange(1, len(v) + 1), k)
    return _rows(_concatenate([[False], v]), positions)


def _pad_widths(a: Tracer, pad_width: Any) -> list[list[int]]:
    """The numbers of elements before and after each axis."""
    if isinstance(pad_width, dict):
        named = dict(zip(axes_of(a, list(pad_width)), pad_width.values()))
        pad_width = [np.broadcast_to(named.get(axis, 0), 2) for axis in range(a.ndim)]
    widths = np.asarray(pad_width)
    if widths.dtype.kind not in "iu" or (widths < 0).any():
        raise InputError(f"pad takes whole numbers from 0, not {pad_width!r}", "bad_argument")
    return list(np.broadcast_to(widths, (a.ndim, 2)).tolist())


def _pad_with(a: Tracer, axis: int, widths: list[int], values: Any) -> Tracer:
    if not graph_of(values) and not np.any(values):
        return like(a.build("pad", axis, *widths), a)

    def border(end: int) -> list[Tracer]:
        value = lift(a, values[end] != 0 if a.is_truth else values[end])[1]
        shape = (*a.shape[:axis], widths[end], *a.shape[axis + 1 :])
        return [_broadcast_to(value, shape)] if widths[end] else []

    return _concatenate([*border(0), a, *border(1)], axis)


@rule("pad")
def _pad(
    array: Tracer,
    pad_width: Any,
    mode: Any = "constant",
    *,
    constant_values: Any = 0,
    reflect_type: str = "even",
) -> Tracer:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap") or reflect_type != "even":
        raise TraceError(
            'pad can only be traced in the modes "constant", "edge", "wrap", and the even "reflect" '
            'and "symmetric"'
        )
    values = lift(constant_values)[0] if graph_of(constant_values) else array_of(constant_values)
    for axis, widths in enumerate(_pad_widths(array, pad_width)):
        if mode == "constant":
            array = _pad_with(array, axis, widths, np.broadcast_to(values, (array.ndim, 2))[axis])
        elif any(widths):
            sources = np.pad(np.arange(array.shape[axis]), widths, mode)
            array = _moveaxis(_rows(_moveaxis(array, axis, 0), sources), 0, axis)
    return array


@rule("take")
def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    table = lift(a, indices)[0]
    # Unlike brackets, take reads a mask as the indices 0 and 1.
    rows = numbers(lift(indices)[0]) if graph_of(indices) else array_of(indices).astype(int)
    if axis is None:
        return table.reshape(-1)[rows]
    axis = axes_of(table, axis)[0]
    if not isinstance(rows, Tracer):
        return table[(slice(None),) * axis + (rows,)]
    taken = _rows(_moveaxis(table, axis, 0), rows)
    return _moveaxis(taken, range(rows.ndim), range(axis, axis + rows.ndim))


@rule("take_along_axis")
def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    table = lift(arr, indices)[0]
    if axis is None:
        table, axis = _reshape(table, -1), 0
    key = list(np.ix_(*map(np.arange, table.shape)))
    key[axis] = indices
    return table[tuple(key)]


def _by_slices(a: Tracer, key: tuple[Any, ...]) -> Tracer:
    shape = np.shape(_outline(a)[key])
    parts = [part for part in key if part is not None]
    if ... in parts:
        at = parts.index(...)
        parts[at : at + 1] = [slice(None)] * (a.ndim - len(parts) + 1)
    for axis, part in enumerate(parts):
        picked = range(a.shape[axis])[part]
        ends = (picked, picked + 1) if isinstance(picked, int) else (picked.start, picked.stop)
        a = like(a.build("slice", axis, *ends), a)
    return _reshape(a, shape)


def _by_traced(a: Tracer, key: tuple[Any, ...]) -> Tracer:
    if any(part is None or part is ... or isinstance(part, slice) for part in key):
        raise TraceError("traced indices must be for the first axes; transpose the value first")
    position: Any = 0
    for length, part in zip(a.shape, key):
        # This checks that each index is within its own axis.
        places = np.arange(length)
        picked = _rows(lift(a, places)[1], part) if graph_of(part) else places[part]
        position = position * length + picked
    return _rows(_reshape(a, (-1, *a.shape[len(key) :])), position)


@rule("index")
def _index(a: Tracer, key: Any) -> Any:
    key = key if isinstance(key, tuple) else (key,)
    if any(graph_of((p.start, p.stop, p.step)) for p in key if isinstance(p, slice)):
        raise TraceError("a traced end of a slice would make the shape vary; use np.where")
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
