"""The numbers of the files that a problem file names: tables, NumPy's files and sparse matrices."""

from __future__ import annotations

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from . import _text_tables
from ._graph import Rows
from ._library import Array, InputError

# The first line that has more than a label has an index or a query next.
LIBSVM = re.compile(
    r"(?:[ \t]*(?:[-+.,\deE]+[ \t]*)?(?:#.*)?\n){0,100}[ \t]*[-+.,\deE]+[ \t]+(\d+|qid):"
)
MOST_COLUMNS = 10**8


class DataFiles:
    """LIBSVM files state neither their width nor their first index, so they settle both together."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[tuple[Any, ...], Any] = {}  # a problem file may be parsed again
        self._first, self._end = 1, 0  # the indices of LIBSVM's columns
        self._layouts: set[tuple[int, int]] = set()  # that were used

    def take_new_layout(self) -> bool:
        """Whether a file has to be given again, since a later one was wider."""
        used, self._layouts = self._layouts, set()
        return len(used) > 1

    def read(self, name: str, written: str, header: str | None, encoding: str) -> Any:
        path, member = self._folder / written, ""
        if not path.exists():
            stem, _, member = written.rpartition(":")
            path, member = (self._folder / stem, member) if stem else (path, "")
        key = path, header, encoding
        try:
            if key not in self._read:
                self._read[key] = _contents(path, header, encoding)
            return self._chosen(self._read[key], name, member)
        except (
            OSError,
            EOFError,
            LookupError,
            ValueError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            cause = getattr(error, "strerror", None) or error
            if isinstance(error, UnicodeError):
                cause = f"it is not text in {encoding}; name its encoding, as in encoding='cp1252'"
            raise InputError(f"{path}: {cause}", "bad_data") from None

    def _chosen(self, found: Any, name: str, member: str) -> Any:
        if isinstance(found, tuple):
            labels, rows = found
            self._first = min(self._first, int(rows.indices.min()))
            self._end = max(self._end, rows.shape[1])
            self._layouts.add((self._first, self._end))
            shape = len(labels), self._end - self._first
            matrix = Rows(shape, rows.indptr, rows.indices - self._first, rows.data)
            found = {"labels": labels} if member else matrix
        if isinstance(found, np.lib.npyio.NpzFile | dict):
            member = member or (next(iter(found)) if len(found) == 1 else name)
            if member not in found:
                raise ValueError(f"it holds {sorted(found)}; choose one, as in FILE:NAME")
            found = found[member]
        elif member:
            raise ValueError(f"it has no parts, such as {member}")
        if not isinstance(found, Rows) and np.asarray(found).dtype.kind not in "biuf":
            raise ValueError("it does not hold real numbers")
        return found


def _contents(path: Path, header: str | None, encoding: str) -> Any:
    """An array, an archive of them, a sparse matrix, or LIBSVM's labels and matrix."""
    content = path.read_bytes()
    content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    if content.startswith((b"\x93NUM", b"PK\3\4")):
        found = np.load(io.BytesIO(content))
        if isinstance(found, np.lib.npyio.NpzFile) and not any(
            name.endswith(".npy") for name in found.zip.namelist()
        ):
            raise ValueError("it is a zip archive or a workbook; unpack it, or save it as CSV")
        is_sparse = {"format", "shape", "data"} <= set(getattr(found, "files", ()))
        return _scipy_matrix(found) if is_sparse else found
    text = re.sub(r"\r\n?", "\n", content.decode(encoding).removeprefix("\ufeff"))
    if "\0" in text:
        raise UnicodeError
    if text.startswith("%%MatrixMarket"):  # whose entries look like a table
        raise ValueError("its format is Matrix Market; save the matrix with scipy.sparse.save_npz")
    return _libsvm(text) if LIBSVM.match(text) else _text_tables.numbers(text, path, header)


def _scipy_matrix(parts: Any) -> Rows:
    """In the order that the file has them, as the program takes them."""
    kind, shape, data = parts["format"].astype(str).item(), parts["shape"].tolist(), parts["data"]
    if kind == "coo":
        rows, columns = parts["coords"] if "coords" in parts else (parts["row"], parts["col"])
    elif kind in ("csr", "csc"):
        counts = np.diff(parts["indptr"])
        places = np.repeat(np.arange(len(counts)), counts), parts["indices"]
        rows, columns = places if kind == "csr" else places[::-1]
    else:
        raise ValueError(f"its format is {kind}; save matrix.tocsr() instead")
    np.ravel_multi_index((rows, columns), shape)  # refuses indices outside the shape
    if len(rows) != len(data):
        raise ValueError("its indices do not fit its data")
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(shape[0] + 1))
    return Rows(tuple(shape), starts, columns[order], data[order])


def _libsvm(text: str) -> tuple[Array, Rows]:
    labels, starts, columns, values = [], [0], [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        word = words[0]
        try:
            labels.append(float(word))
            for word in words[1:]:
                index, _, value = word.partition(":")
                if index != "qid":
                    values.append(float(value))
                    columns.append(range(MOST_COLUMNS).index(int(index)))
        except ValueError:
            raise ValueError(
                f'line {number}: "{word}" does not fit a label and then pairs such as 3:0.5'
            ) from None
        starts.append(len(values))
    shape = len(labels), max(columns) + 1
    return np.array(labels), Rows(shape, np.array(starts), np.array(columns), np.array(values))
