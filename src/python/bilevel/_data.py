"""Data that the functions take as an argument, and that can be replaced."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from ._alignment import Axis, Table, is_pandas, pandas_object
from ._frames import Labelled
from ._graph import Graph, Handle
from ._library import InputError, numbers_of
from ._matrices import is_matrix, is_sparse_matrix, matrix
from ._tracer import Tracer, array_of

# Whether it is a mask; pandas' labels, if any; whether * is the matrix product; and if it is SciPy's.
Kind = tuple[bool, list[Any] | None, bool, bool]


def traced(graph: Graph, name: str, data: Any) -> Tracer:
    """A value of the same kind as the data."""
    handle = graph.data(name, array_of(data) if is_pandas(data) else data)
    labels = list(data.axes) if is_pandas(data) else None
    kind = _is_mask(data), labels, is_matrix(data), is_sparse_matrix(data)
    return of_kind(graph, name, handle, kind)


def kind_of(value: Tracer) -> Kind:
    labels = [axis.labels for axis in value.table().axes] if isinstance(value, Labelled) else None
    return value.is_truth, labels, is_matrix(value), is_sparse_matrix(value)


def of_kind(graph: Graph, name: str, handle: Handle, kind: Kind) -> Tracer:
    is_mask, labels, multiplies, is_sparse = kind
    value = Tracer(graph, handle, is_mask)
    if labels is not None:
        return Labelled(Table(value, [Axis(one, (name, axis)) for axis, one in enumerate(labels)]))
    return matrix(value, is_sparse) if multiplies else value


def like(name: str, value: Tracer, data: Any) -> Any:
    """Data of other lengths, made of the kind that was traced, so that it means the same."""
    is_mask, labels, multiplies, _ = kind_of(value)
    _check_mask(name, value, data)
    if np.ndim(data) != value.ndim:
        raise InputError(f"{name} has the shape {np.shape(data)}, not {value.shape}", "bad_shape")
    if hasattr(data, "tocsr") and labels is None:
        sparse = sys.modules["scipy.sparse"]
        data = (sparse.csr_matrix if multiplies else sparse.csr_array)(data)
    elif labels is None:
        data = (np.asmatrix if multiplies else np.asarray)(numbers_of(array_of(data)))
    elif not is_pandas(data):
        kept = [one if len(one) == n else None for one, n in zip(labels, np.shape(data))]
        data = pandas_object(numbers_of(array_of(data)), kept)
    return data if _is_mask(data) == is_mask else data.astype(bool if is_mask else float)


def fits(value: Tracer, data: Any) -> bool:
    shape = tuple(np.shape(data))
    return shape == value.shape or (math.prod(shape), value.size) == (1, 1)


def _check_mask(name: str, value: Tracer, data: Any) -> None:
    if value.is_truth and not _is_mask(data) and not np.isin(array_of(data), (0, 1)).all():
        raise InputError(f"{name} was traced as a mask, so it must stay one", "bad_data")


def _is_mask(data: Any) -> bool:
    if is_pandas(data):
        return all(dtype.kind == "b" for dtype in (data.dtypes if data.ndim == 2 else [data.dtype]))
    return bool((data if hasattr(data, "tocsr") else array_of(data)).dtype == bool)


def plain(data: Any, is_changed: bool) -> Any:
    """For a run on plain numbers: as wide as a graph's, and such that the user's stay as they are."""
    if hasattr(data, "tocsr"):
        return data.astype(_widest(data), copy=is_changed)
    if is_pandas(data):
        return data.astype(bool if _is_mask(data) else _widest(array_of(data[:1])))
    array = data if isinstance(data, np.matrix) else array_of(data)
    array = array.astype(_widest(array), copy=is_changed).view()
    array.flags.writeable = is_changed
    return array[()]


def _widest(array: Any) -> type:
    return {"b": bool, "i": int, "u": int}.get(array.dtype.kind, float)


def check_replacement(graph: Graph, old: list[tuple[str, Tracer]], new: list[Any]) -> None:
    """The trace holds for other data only where that has the masks and labels that it relied on."""
    before, after = {}, {}
    for (name, value), data in zip(old, new):
        _check_mask(name, value, data)
        if isinstance(value, Labelled) and is_pandas(data):
            for axis, labels in zip(value.table().axes, data.axes):
                before[axis.origin], after[axis.origin] = axis.labels, labels
    for one, other in graph.matched_axes:
        if one is None or one not in after:
            continue
        if other in after:
            holds = after[one].equals(after[other]) or all(
                after[axis].equals(before[axis]) for axis in (one, other)
            )
        else:
            holds = other is not None or after[one].equals(before[one])
        if not holds:
            wanted = f"that of {other[0]}" if other else "what it was when the problem was made"
            raise InputError(
                f"the {('index', 'column index')[one[1]]} of {one[0]} must equal {wanted}, as the "
                "functions go by its labels. Reindex it, or give .to_numpy() to go by position",
                "bad_data",
            )
