"""The labels of traced series and frames. pandas itself works out where elements go.

It is given a twin that holds each element's position, and NaN for one that is missing.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._graph import Graph
from ._library import Array, TraceError
from ._tracer import array_of, lift_into


@dataclass(frozen=True)
class Axis:
    labels: Any
    origin: tuple[str, int] | None = None  # the axis of data that they come from, which may change


@dataclass(frozen=True)
class Table:
    """The parts of a series or a frame."""

    values: Any
    axes: list[Axis]
    holes: Array = None

    def twin(self) -> Any:
        positions = np.arange(self.values.size, dtype=float).reshape(self.values.shape)
        if self.holes is not None:
            positions[self.holes] = np.nan
        return pandas_object(positions, [axis.labels for axis in self.axes])

    def rely_on(self, axis: int, other: Axis | None = None) -> None:
        """Notes that data bound later must keep these labels, or keep them equal to the other's."""
        self.values.graph.matched_axes.add((self.axes[axis].origin, other and other.origin))


def pandas_object(values: Array, labels: list[Any]) -> Any:
    pandas = sys.modules["pandas"]
    return (pandas.Series if len(labels) == 1 else pandas.DataFrame)(values, *labels)


def is_pandas(a: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(a, (pandas.Series, pandas.DataFrame)))


def captured(graph: Graph, data: Any) -> Table:
    axes = [Axis(labels) for labels in data.axes]
    if not (holes := data.isna().to_numpy()).any():
        return Table(lift_into(graph, array_of(data)), axes)
    # Ones keep quotients and logarithms finite in the holes.
    filled = np.where(holes, 1, data.to_numpy(float, na_value=1))
    return Table(lift_into(graph, filled), axes, holes)


def _rows(values: Any, rows: Array) -> Any:
    is_a_run = np.array_equal(rows, rows[0] + np.arange(len(rows)))
    return values[rows[0] : rows[0] + len(rows)] if is_a_run else values[rows]


def _gathered(values: Any, positions: Array) -> Any:
    """Whole rows and columns are taken as such, which is quicker and suits mini-batches."""
    if positions.size > 1:
        grid = values.reshape(len(values), -1)
        rows, columns = np.divmod(positions.reshape(len(positions), -1), grid.shape[1])
        if (rows == rows[:, :1]).all() and (columns == columns[:1]).all():
            return _rows(_rows(grid, rows[:, 0]).T, columns[0]).T.reshape(positions.shape)
    return values.reshape(-1)[positions]


def following(table: Table, twin: Any) -> Table:
    """The table that pandas' moves of the twin lead to."""
    positions = np.asarray(twin, float)
    holes = np.isnan(positions)
    values = _gathered(table.values, np.where(holes, 0, positions).astype(int))
    origins = [axis.origin for axis in table.axes]
    if not is_pandas(twin):
        return Table(values, [], holes if holes.any() else None)
    if twin.ndim < len(origins) and twin.index.equals(table.axes[1].labels):
        origins.reverse()  # a row of a frame
    axes = [Axis(*pair) for pair in zip(twin.axes, [*origins, None])]
    return Table(values, axes, holes if holes.any() else None)


def moved(table: Table, move: Callable[[Any], Any], by_labels: bool) -> Table:
    result = following(table, move(table.twin()))
    if by_labels:
        table.rely_on(-1)
        if not (result.axes and result.axes[0].labels.equals(table.axes[0].labels)):
            table.rely_on(0)
    return result


def _match(a: Table, i: int, b: Table, j: int) -> bool:
    is_equal = bool(a.axes[i].labels.equals(b.axes[j].labels))
    a.rely_on(i, b.axes[j] if is_equal else None)
    b.rely_on(j, a.axes[i] if is_equal else None)
    return is_equal


def aligned(a: Table, b: Table, axis: int, join: str = "outer") -> tuple[Table, Table]:
    """With the same labels. A series is matched with this axis of a frame."""
    if len(a.axes) < len(b.axes):
        return aligned(b, a, axis, join)[::-1]
    is_mixed = len(a.axes) > len(b.axes)
    pairs = [(axis, 0)] if is_mixed else [(i, i) for i in range(len(a.axes))]
    matches = [_match(a, i, b, j) for i, j in pairs]
    if all(matches):
        return a, b
    left, right = a.twin().align(b.twin(), join=join, axis=axis if is_mixed else None)
    return following(a, left), following(b, right)


def matching_columns(left: Table, right: Table) -> Table:
    """The right factor of a product, with its rows in the order of the left one's columns."""
    if _match(left, -1, right, 0):
        return right
    labels = left.axes[-1].labels
    if len(labels.symmetric_difference(right.axes[0].labels)):
        raise TraceError("these factors' labels differ; write .to_numpy() to pair them by position")
    return following(right, right.twin().reindex(labels))
