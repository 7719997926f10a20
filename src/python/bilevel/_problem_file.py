"""A problem from a file in the language of docs/problem-files.md."""

from __future__ import annotations

import itertools
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import _data, _options
from ._data_files import DataFiles
from ._graph import Graph, Handle, bindable, numpy_type, real_type
from ._library import InputError, error_of, ffi, lib, text
from ._pickling import State
from ._problem import Problem
from ._tracer import Tracer
from ._trees import Tree

READING = ["dtype", "batch", "header", "encoding"]
# The program's other flags, which concern what it runs beside the solve, and its output.
OF_THE_PROGRAM = "seeds out resume save-every profile check diagnose json quiet".split()
DTYPES = {"f32": np.float32, "f64": np.float64}
Lines = dict[str, tuple[str, str]]  # the text and the place of each option
Source = Callable[[str, str, Lines], Any]  # gives a `data` line's numbers, from its name and path


class FileProblem(Problem):
    """Its x, y and data are dicts, by the names in the file."""

    def _parse(self, name: str, content: bytes, source: Source, dtype: Any) -> Lines:
        self._begin(graph := Graph(dtype), None)
        self._name, self._content = name, content
        file = ffi.gc(lib.bl_problem_file_create(real_type(dtype)), lib.bl_problem_file_destroy)
        loaded: dict[str, Handle] = {}
        checksum = [zlib.crc32(content)]
        failed = ffi.new("char[]", b"cannot use this file")

        def serve(pointer: Any, name: Any, path: Any, value: Any, user: Any) -> Any:
            numbers = source(text(name), os.fsdecode(ffi.string(path)), _lines(file))
            with graph.building_in(pointer):
                value[0] = loaded[text(name)] = graph.data(text(name), numbers)
            checksum[0] = _crc(numbers, checksum[0])
            return ffi.NULL

        loader = self._callbacks.make("bl_data_loader", serve, failed)
        lib.bl_problem_file_set_loader(file, loader, ffi.NULL)
        status = lib.bl_problem_file_parse(file, os.fsencode(name), content, len(content))
        lib.bl_problem_file_set_loader(file, ffi.NULL, ffi.NULL)
        try:
            self._callbacks.reraise()
        except InputError as error:
            place = text(lib.bl_problem_file_error(file)).rpartition(": ")[0]
            raise InputError(f"{place}: {error}", error.status) from None
        if status < 0:
            raise error_of(status, lib.bl_problem_file_error(file))
        graph.become(lib.bl_problem_file_graph(file), file)

        def named(name_at: Any) -> dict[str, Tracer]:
            return {
                one: Tracer(graph, Handle(lib.bl_problem_file_value(file, one.encode())))
                for one in _listed(name_at, file)
            }

        self._x, self._y = named(lib.bl_problem_file_upper), named(lib.bl_problem_file_lower)
        self._reports = named(lib.bl_problem_file_report)
        data = {one: Tracer(graph, handle) for one, handle in loaded.items()}
        self._take_data(data or None, list(data.items()))
        self._constraints = []
        for index, one in enumerate(_listed(lib.bl_constraint_name, graph.pointer)):
            size = lib.bl_constraint_size(graph.pointer, index)
            # Lines of the same text are constraints of their own.
            key = f"{one} [{index}]" if one in dict(self._constraints) else one
            self._constraints.append((key, (size,) * (size > 1)))
        self._checksum: int | None = checksum[0]
        return _lines(file)

    def _settle(self, lines: Lines, batch: int | None) -> None:
        for name, (word, place) in lines.items():
            if option := _options.option_named(name):
                self._options[option] = word, place
            elif name == "minutes":
                seconds = 60 * _number(float, name, word, place)
                self._options.setdefault("time_limit", (str(seconds), place))
            elif name not in READING + OF_THE_PROGRAM:
                known = [one.replace("_", "-") for one in _options.INDICES]
                error = _options.unknown(name, [*known, *READING, *OF_THE_PROGRAM, "minutes"])
                raise InputError(f"{place}: {error}", "bad_option")
        self._batch = batch
        if batch is not None:
            self._graph.declare("estimate_by_batches", batch)

    def bind(self, data: Tree) -> None:
        super().bind(data)
        self._checksum = None

    def _with_other_rows(self, leaves: list[Any]) -> Problem:
        numbers = {
            name: _data.like(name, value, leaf)
            for (name, value), leaf in zip(self._data_leaves, leaves)
        }
        other = object.__new__(FileProblem)
        other._restore(self._described() | {"data": numbers, "checksum": None})
        return other

    def _fingerprint(self) -> dict[str, str]:
        """The program's, which is of the numbers as they were read."""
        checksum = self._checksum
        if checksum is None:
            checksum = zlib.crc32(self._content)
            for _, value in self._data_leaves:
                checksum = _crc(bindable(self._graph.read(value.handle)), checksum)
        return {"data": f"{checksum:08x}"}

    def _described(self) -> State:
        dtype = self._graph.dtype.name
        return {"name": self._name, "text": self._content, "dtype": dtype, "batch": self._batch}

    def _saved(self, is_pickled: bool) -> State:
        data = {name: self._graph.read(value.handle) for name, value in self._data_leaves}
        return self._described() | {"data": data, "checksum": self._checksum}

    def _restore(self, state: State) -> None:
        def source(name: str, *_: Any) -> Any:
            return bindable(state["data"][name])

        lines = self._parse(state["name"], state["text"], source, state["dtype"])
        self._settle(lines, state["batch"])
        self._checksum = state["checksum"]


def _listed(item_at: Any, owner: Any) -> list[str]:
    return [*map(text, itertools.takewhile(bool, (item_at(owner, i) for i in itertools.count())))]


def _lines(file: Any) -> Lines:
    parts = ("name", "text", "place")
    columns = (_listed(getattr(lib, f"bl_problem_file_option_{part}"), file) for part in parts)
    return {name.lower(): (word, place) for name, word, place in zip(*columns)}


def _crc(numbers: Any, crc: int) -> int:
    arrays = [(numbers, "f8")]
    if hasattr(numbers, "tocsr"):
        rows = numbers.tocsr()
        arrays = [(rows.indptr[:-1], "i8"), (rows.indices, "i4"), (rows.data, "f8")]
    for array, kind in arrays:
        crc = zlib.crc32(np.ascontiguousarray(array, kind).data, crc)
    return crc


def _number(kind: Callable[[str], Any], name: str, word: str, place: str) -> Any:
    try:
        return kind(word)
    except (KeyError, ValueError):
        raise InputError(f'{place}: {name} cannot be "{word}"', "bad_option") from None


def load(
    path: str | os.PathLike[str],
    *,
    dtype: Any = None,
    batch: int | None = None,
    header: bool | str | None = None,
    encoding: str | None = None,
) -> Problem:
    """The problem in a problem file, for a Solver. x, y and the data of files are dicts by name.

    Its `option` lines are a solver's defaults, and a result has its `report` lines in `reports`.
    The keywords replace the lines of their names. `header` tells whether tables start with one:
    True, False, or for single files as in "A.csv=yes,b.csv=no".
    """
    name = os.path.expanduser(os.fspath(path))
    content = Path(name).read_bytes()
    files = DataFiles(Path(name).parent)
    stated = {True: "yes", False: "no"}.get(header, header)  # type: ignore[arg-type]
    real, lines, ways = dtype or np.float64, Lines(), set()

    def way_to_read(known: Lines) -> tuple[Any, Any]:
        words = {name: word for name, (word, _) in known.items()}
        return stated or words.get("header"), encoding or words.get("encoding", "UTF-8")

    def source(name: str, path: str, above: Lines) -> Any:
        ways.add(way := way_to_read(above | lines))
        return files.read(name, path, *way)

    # The type, how to read tables, and the width of LIBSVM files may show only at the end.
    while True:
        problem = object.__new__(FileProblem)
        ways.clear()
        try:
            lines = problem._parse(name, content, source, real)
        except InputError:
            if files.take_new_layout():
                continue
            raise
        if dtype is None and "dtype" in lines:
            real = _number(lambda word: DTYPES[word.lower()], "dtype", *lines["dtype"])
        is_outdated = files.take_new_layout() or ways - {way_to_read(lines)}
        if not is_outdated and problem._graph.dtype == numpy_type(real):
            break
    if batch is None and "batch" in lines:
        batch = _number(int, "batch", *lines["batch"])
    problem._settle(lines, batch)
    return problem
