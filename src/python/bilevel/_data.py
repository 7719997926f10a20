"""Data that the functions take as an argument, and that can be replaced."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._alignment import Axis, Table, is_pandas
from ._frames import Labelled
from ._graph import Graph
from ._library import InputError
from ._matrices import is_matrix, is_sparse_matrix, matrix
from ._tracer import Tracer, array_of


def traced(graph: Graph, name: str, data: Any) -> Tracer:
    """A value of the same kind as the data."""
    handle = graph.data(name, array_of(data) if is_pandas(data) else data)
    value = Tracer(graph, handle, _is_mask(data))
    if is_pandas(data):
        axes = [Axis(labels, (name, axis)) for axis, labels in enumerate(data.axes)]
        return Labelled(Table(value, axes))
    return matrix(value, is_sparse_matrix(data)) if is_matrix(data) else value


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
        if value.is_truth and not _is_mask(data) and not np.isin(array_of(data), (0, 1)).all():
            raise InputError(f"{name} was traced as a mask, so it must stay one", "bad_data")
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
