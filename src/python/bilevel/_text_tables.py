"""A table of numbers in text, by the rules of docs/data-files.md. A doubt is an error."""

from __future__ import annotations

import collections
import csv
import io
import itertools
import math
import re
from pathlib import Path

import numpy as np

from ._library import Array, ffi, lib

SEPARATORS = "\t;|, "  # a tie goes to the earlier, since commas and spaces also occur in numbers
SAMPLE = 200  # rows that tell the layout
Row = tuple[int, list[str]]  # its line, and its cells


def _rows(text: str, separator: str, most: int | None = None) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=most is None
    )
    stripped = ([cell.strip() for cell in cells] for cells in reader)
    rows = ((reader.line_num, [c for c in cells if c or separator != " "]) for cells in stripped)
    try:
        return list(itertools.islice((row for row in rows if any(row[1])), most))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def _cell(text: str, mark: bytes = b"\0") -> tuple[int, float, bytes]:
    """Its kind, its number, and the decimal mark that it shows."""
    shown, number = ffi.new("char *", mark), ffi.new("double *")
    return lib.bl_read_cell(text.encode(), shown, number), number[0], shown[0]


def _count_numbers(cells: list[str]) -> int:
    return sum(not math.isnan(_cell(cell)[1]) for cell in cells)


def _typical(rows: list[Row]) -> tuple[list[str], int]:
    """The last row of the commonest length, and how many have that."""
    body = [cells for _, cells in rows if not cells[0].startswith("#")] or [rows[0][1]]
    length, votes = collections.Counter(map(len, reversed(body))).most_common(1)[0]
    return next(cells for cells in reversed(body) if len(cells) == length), votes


def _separator(text: str) -> str:
    def agreement(separator: str) -> int:
        cells, votes = _typical(_rows(text, separator, SAMPLE) or [(0, [""])])
        return votes * ((_count_numbers(cells) if separator == " " else len(cells)) > 1)

    best = max(SEPARATORS[:-1], key=agreement)
    return " " if not agreement(best) and agreement(" ") else best


def _used(cells: list[str]) -> int:
    return max(i for i, cell in enumerate(cells) if cell) + 1


def _stated(header: str | None, path: Path) -> bool | None:
    answers = {}
    for item in header.split(",") if header else ():
        name, _, answer = item.strip().rpartition("=")
        if answer.lower() not in ("yes", "no"):
            raise ValueError(f'header takes yes, no, FILE=yes or FILE=no, not "{item}"')
        if not name or f"/{path}".endswith(f"/{name}"):
            answers[bool(name)] = answer.lower() == "yes"
    return answers.get(True, answers.get(False))


def _is_header(first: list[str], below: list[Row]) -> bool | None:
    """None if it may be either."""
    filled = [cell for cell in first if cell]
    values = np.array([_cell(cell)[1] for cell in filled])
    counts_from_0 = len(filled) > 1 and filled == [str(i) for i in range(len(filled))]
    if np.isnan(values).all():
        is_slip = len(filled) == 1 and re.fullmatch(r"[-+\d.,]+.[-+\d.,]*|.[.,]\d+", filled[0])
        return None if is_slip or _cell(filled[0])[0] == lib.BL_CELL_MISSING else True
    if np.isnan(values).any():
        return None
    if not first[0]:
        return counts_from_0 or filled == ["0"] or None  # pandas' index has no name
    rest = [cells[: len(first)] for _, cells in below if len(cells) >= len(first)]
    has_marks = [bool(re.search("[.,]", cell)) for cells in rest for cell in cells]
    if counts_from_0 and any(has_marks):
        return None
    if len(filled) < 2 or not rest or len(set(np.sign(np.diff(values)))) > 1:
        return False
    # Years and wavelengths name columns too.
    numbers = np.array([[_cell(cell)[1] for cell in cells[: len(filled)]] for cells in rest])
    low, high = numbers.min(0), numbers.max(0)
    is_far = np.maximum(low - values, values - high) > high - low
    is_whole = not re.search("[.,]", "".join(filled))
    if len(rest) < 10:
        is_far &= is_whole & (values >= 1900) & (values <= 2100)
    return None if is_far.all() or (len(rest) >= 10 and is_whole and all(has_marks)) else False


def _is_title(cells: list[str], after: list[str], width: int) -> bool:
    if _count_numbers(cells[:1]):
        return False
    is_sparse = 2 * sum(map(bool, cells)) <= width and _used(cells) < width
    if len(cells) < width or _used(cells) > width or is_sparse:
        return True
    return cells[0] == "#" or (width == 1 or cells[0][:1] == "#") and not _count_numbers(after)


def _columns(rows: list[Row], separator: str, first: int) -> Array:
    """A number such as 1,234 follows the decimal mark of its column, or else of the table."""
    numbers = np.empty((len(rows), len(rows[0][1]) - first))
    marks = ffi.new("char[]", numbers.shape[1])
    number, doubtful = ffi.new("double *"), []
    for i, (line, cells) in enumerate(rows):
        for j, cell in enumerate(cells[first:]):
            kind = lib.bl_read_cell(cell.encode(), marks + j, number)
            numbers[i, j] = number[0]
            if kind == lib.BL_CELL_DOUBTFUL:
                doubtful.append((i, j, cell))
            elif kind != lib.BL_CELL_NUMBER or not math.isfinite(number[0]):
                raise ValueError(f'line {line}, column {first + j + 1}: "{cell}" is not a number')
    shown, usual = set(marks) - {b"\0"}, "," if separator == ";" else "."
    for i, j, cell in doubtful:
        likely = min(shown) if len(shown) == 1 else usual.encode() if usual in cell else b"\0"
        kind, numbers[i, j], _ = _cell(cell, likely if marks[j] == b"\0" else marks[j])
        if kind != lib.BL_CELL_NUMBER:
            raise ValueError(
                f'line {rows[i][0]}, column {first + j + 1}: "{cell}" may have a decimal mark or '
                "group thousands, and no other number tells which"
            )
    return numbers


def numbers(text: str, path: Path, header: str | None) -> Array:
    """A matrix, or for one row or one column a vector."""
    text = text.rstrip().removesuffix("\x1a") + "\n" if not text.endswith("\n") else text
    separator = _separator(text)
    if not (rows := _rows(text, separator)):
        raise ValueError("the file is empty")
    length = len(_typical(rows[:SAMPLE])[0])
    width = max(_used(cells) for _, cells in rows[:SAMPLE] if len(cells) == length)
    titles = 0
    while titles + 1 < len(rows) and _is_title(rows[titles][1], rows[titles + 1][1], width):
        titles += 1
    line, first = rows[titles]
    is_header, names = _stated(header, path), None
    found = _is_header(first[:width], rows[titles + 1 : SAMPLE])
    above = rows[titles - 1][1] if titles and is_header is not False and not found else [""]
    are_names = all(above) and above[0][0] != "#" and not _count_numbers(above)
    leads = (cells[0] for _, cells in rows[titles:SAMPLE])
    are_names = are_names and all(one.isdigit() or not _count_numbers([one]) for one in leads)
    if width > 2 and len(above) == width - 1 and are_names:
        names, is_header = ["", *above], False  # R gives its row names no cell in the header
    elif above[0].startswith("#") and len(re.findall(r"[^\s,;|#]+", " ".join(above))) == width:
        is_header = False  # as NumPy writes one
    if is_header is None and (is_header := found) is None:
        raise ValueError(
            f"line {line} may be a header or data; say whether it is a header, as in "
            f"`option header = {path.name}=yes` or header=False"
        )
    names = first if is_header else names
    body = []
    for line, cells in rows[titles + is_header :]:
        is_comment = (
            cells[0] == "#" if separator == " " else cells[0][:2] == "# " and len(cells) == 1
        )
        if is_comment or (cells == names and not _count_numbers(cells)):
            continue
        if len(cells) < width or _used(cells) > width:
            raise ValueError(
                f"line {line} has {len(cells)} cells, but the table has {width} columns"
            )
        body.append((line, cells[:width]))
    has_index = bool(names and re.fullmatch(r"(?i)(unnamed:[ ._-]0.*)?", names[0]))
    if not body or width == has_index:
        raise ValueError("it holds no numbers")
    table = _columns(body, separator, has_index)
    return table.ravel() if 1 in table.shape else table
