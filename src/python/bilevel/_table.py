"""Hands frames, arrays and labels to the library's table, which is the program's encoder too."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._library import Array, InputError, doubles, ffi, lib, text

BLOCK_CELLS = 1 << 20


def refuse(message: str) -> InputError:
    return InputError(message, "bad_data")


def sentences(read: Callable[[Any, int], Any], owner: Any) -> list[str]:
    found: list[str] = []
    while read(owner, len(found)):
        found.append(text(read(owner, len(found))))
    return found


def array_of(data: Any) -> Array:
    """With None for what a mask or pandas marks as missing, unless NaN can stand for it."""
    data = data.detach() if hasattr(data, "detach") else data
    gaps = np.asarray(data.isna()) if hasattr(data, "isna") else np.ma.getmask(data)
    array = np.asarray(data)
    if array.dtype.kind == "c":
        raise refuse(f"expected real numbers, not {array.dtype}")
    if not gaps.any():
        return array
    return np.where(gaps, np.nan if array.dtype.kind == "f" else None, array)


def _is_exact(value: Any) -> bool:
    """Whether the value is a number that a double holds."""
    if isinstance(value, np.timedelta64):
        return False
    if isinstance(value, (int, np.integer)):
        return abs(int(value)) < 2**53
    return isinstance(value, (float, np.floating, np.bool_))


class Cells:
    """One column of any values, of which each distinct one is converted once."""

    def __init__(self, column: Array) -> None:
        if column.dtype == object:
            seen: dict[Any, int] = {}
            keys = (cell if cell is None or _is_exact(cell) else str(cell) for cell in column)
            self.codes = np.fromiter((seen.setdefault(key, len(seen)) for key in keys), np.intp)
            values = list(seen)
        else:
            unique, self.codes = np.unique(column, return_inverse=True)
            values = list(np.char.decode(unique, "utf-8") if column.dtype.kind == "S" else unique)
        self._numbers = np.array([one if _is_exact(one) else np.nan for one in values], float)
        self._texts = [
            ffi.NULL
            if one is None or _is_exact(one)
            else ffi.new("char[]", str(one).strip().encode(errors="replace"))
            for one in values
        ]
        self._addresses = np.array([int(ffi.cast("uintptr_t", t)) for t in self._texts], np.uintp)

    def of(self, rows: Array) -> tuple[Any, Any]:
        """The numbers and the texts of some rows."""
        codes = self.codes[rows]
        return doubles(self._numbers[codes]), ffi.from_buffer("char *[]", self._addresses[codes])


def _parts_of(X: Any) -> list[Any]:
    """Matrices of numbers, and the Cells of any other column."""
    if hasattr(X, "tocsr"):
        return []
    if hasattr(X, "columns") and hasattr(X, "items"):
        columns = [array_of(column) for _, column in X.items()]
    elif X.dtype.kind in "biuf":
        return [X]
    else:
        columns = list(X.T)
    return [one[:, None] if one.dtype.kind in "biuf" else Cells(one) for one in columns]


class Table:
    """The `features` and `labels` of the rows in some order, of which the last are trusted.

    X is a frame or a matrix. A sparse one needs no encoding, and gives no features here.
    """

    def __init__(self, X: Any, y: Array, order: Array, doubted: int) -> None:
        self._order = order
        self._parts = _parts_of(X)
        self._names = [str(name) for name in getattr(X, "columns", [])]
        count = X.shape[1] if self._parts else 0
        names = [
            ffi.new("char[]", name.encode(errors="replace"))
            for name in self._names or (f"column {j} (from 0)" for j in range(count))
        ]
        self.handle = ffi.gc(lib.bl_table_create(count, names), lib.bl_table_destroy)
        for j, dtype in enumerate(X.dtypes if self._names else []):
            if dtype.name == "category":
                lib.bl_table_set_role(self.handle, j, lib.BL_COLUMN_CATEGORIES)

        labels = Cells(y)
        for is_trusted, rows in enumerate((order[:doubted], order[doubted:])):
            cells = labels.of(rows)
            if lib.bl_table_add_labels(self.handle, len(rows), *cells, 0, is_trusted) < 0:
                raise self._error(f"row {rows[lib.bl_table_error_cell(self.handle)]} (from 0): ")
        self._visit(lambda _, *cells: lib.bl_table_survey(self.handle, *cells))
        if lib.bl_table_settle(self.handle) < 0:
            raise self._error("")
        self.features = np.zeros((len(order), lib.bl_table_width(self.handle)), np.float32)
        if not self.features.size and not hasattr(X, "tocsr"):
            raise refuse("no column beside the labels holds numbers or categories")
        self._visit(self._encode)

        size = 4 * len(order)
        self.labels = np.frombuffer(ffi.buffer(lib.bl_table_labels(self.handle), size), np.int32)
        # Each class is shown by a row that has its commonest spelling.
        uses = np.bincount(labels.codes)[labels.codes[order]]
        ranked = np.lexsort((-labels.codes[order], -uses, self.labels))
        self.classes = y[order[ranked[np.unique(self.labels[ranked], return_index=True)[1]]]]

    def _error(self, place: str) -> InputError:
        return refuse(place + text(lib.bl_table_error(self.handle)))

    def _encode(self, start: int, *cells: Any) -> int:
        rows = ffi.from_buffer("float[]", self.features[start:])
        return int(lib.bl_table_encode(self.handle, *cells, rows))

    def _blocks(self) -> Iterator[tuple[int, int, int, int, Any, Any]]:
        """The first row, the rows, the first column, the columns, the numbers and the texts."""
        first = 0
        for part in self._parts:
            count = 1 if isinstance(part, Cells) else part.shape[1]
            step = BLOCK_CELLS // max(count, 1) + 1
            for start in range(0, len(self._order), step):
                rows = self._order[start : start + step]
                cells = (
                    part.of(rows)
                    if isinstance(part, Cells)
                    else (doubles(np.ascontiguousarray(part[rows], float)), ffi.NULL)
                )
                yield start, len(rows), first, count, *cells
            first += count

    def _visit(self, call: Callable[..., int]) -> None:
        for start, rows, first, count, numbers, texts in self._blocks():
            if call(start, rows, first, count, numbers, texts) < 0:
                row, column = divmod(lib.bl_table_error_cell(self.handle), count)
                name = repr(self._names[first + column]) if self._names else first + column
                raise self._error(f"column {name}, row {self._order[start + row]} (from 0): ")
