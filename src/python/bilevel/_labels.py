"""Finds wrong labels, by the library's audit."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._library import Array, InputError, error_of, ffi, lib, numbers_of, text
from ._solver import ResultWarning

MOST_CATEGORIES = 100


@dataclass(repr=False)
class Verdicts:
    """A verdict on each row, in the order given.

    weight: the chance that the label is right. A row is `flagged` when that is under 0.5.
    suggested: the likeliest other class for a flagged row, and otherwise its label.
    confusion: the share of the rows truly of classes[i] that are labelled classes[j].
    model: "linear", "kernel" or "forest"; or "none" when none beats guessing, and nothing is flagged.
    accuracy: the share of the labels that the model predicts when they are held out.
    """

    weight: Array
    flagged: Array
    suggested: Array
    classes: Array
    confusion: Array
    model: str
    accuracy: float
    notes: list[str]
    warnings: list[str]

    def __repr__(self) -> str:
        count = f"{self.flagged.sum()} of {self.flagged.size} rows are flagged."
        return "\n".join([count, *self.notes, *(f"warning: {one}" for one in self.warnings)])


def _refuse(message: str) -> InputError:
    return InputError(message, "bad_data")


def _encode(frame: Any, notes: list[str]) -> tuple[Array, list[str]]:
    """A frame's numbers, and a column for each category of its text, with their names."""
    parts, names = [], []
    for name, column in frame.items():
        if column.dtype == object:
            column = column.infer_objects()
        if column.dtype.kind in "biuf":
            part = column.to_numpy(np.float64, na_value=np.nan)[:, None]
        else:
            codes, values = column.factorize()
            if len(values) > min(MOST_CATEGORIES, len(codes) // 2):
                notes.append(f"Left out as identifiers, dates or free text: {name}.")
                continue
            part = codes[:, None] == np.arange(len(values))
        parts.append(part)
        names += [str(name)] * part.shape[1]
    if not names:
        raise _refuse("no column beside the labels holds numbers or categories")
    return numbers_of(np.hstack(parts)), names


def _classes_of(y: Any) -> tuple[Array, Array]:
    labels = np.asarray(y.detach() if hasattr(y, "detach") else y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.ndim != 1:
        raise _refuse(f"y must hold one label for each row, but has the shape {labels.shape}")
    if hasattr(y, "isna"):
        gaps = np.ravel(y.isna())
    else:
        gaps = np.array(
            [one is None or (isinstance(one, float) and np.isnan(one)) for one in labels.tolist()]
        )
    if gaps.any():
        raise _refuse(f"the label of row {gaps.argmax()} (from 0) is missing")
    if labels.dtype == object and len(set(map(type, labels))) > 1:
        labels = labels.astype(str)
    classes, codes = np.unique(labels, return_inverse=True)
    are_many = classes.dtype.kind in "iuf" and len(classes) > 20
    if are_many and ((classes % 1).any() or len(labels) < 4 * len(classes)):
        raise _refuse(
            f"y holds {len(classes)} different numbers; this is for classes, and not for a "
            "numeric target"
        )
    return classes, codes.astype(np.int32)


def _lend(audit: Any, X: Any, order: Array) -> tuple[int, Array, list[Array]]:
    """Returns the status, what was subtracted from each column, and the arrays that are lent."""
    if hasattr(X, "tocsr"):
        rows = X.tocsr()[order]
        lent = [rows.indptr.astype(np.int64), rows.indices.astype(np.int32)]
        lent.append(rows.data.astype(np.float32))
        pointers = map(ffi.from_buffer, ("int64_t[]", "int32_t[]", "float[]"), lent)
        return lib.bl_audit_lend_csr(audit, *rows.shape, *pointers), np.zeros(X.shape[1]), lent
    rows = X.reshape(len(X), -1)[order]
    # A float keeps the differences of large numbers, such as times, only about their middle.
    sample = np.ma.masked_invalid(rows[:: len(rows) // 255 + 1])
    origins = np.ma.median(sample, axis=0).filled(0)
    rows -= origins
    rows = np.ascontiguousarray(rows, np.float32)
    return lib.bl_audit_lend(audit, *rows.shape, ffi.from_buffer("float[]", rows)), origins, [rows]


def _sentences(read: Callable[[Any, int], Any], audit: Any) -> list[str]:
    found: list[str] = []
    while read(audit, len(found)):
        found.append(text(read(audit, len(found))))
    return found


def _placeholders(audit: Any, origins: Array, names: list[str]) -> list[str]:
    found = [
        (j, lib.bl_audit_placeholder(audit, j, k)) for j in range(len(origins)) for k in (0, 1)
    ]
    return [
        f"{value + origins[j]:g} in column {names[j] if names else j} looks like a placeholder, "
        "and was taken as missing."
        for j, value in found
        if not np.isnan(value)
    ]


def find_wrong_labels(
    X: Any, y: Any, trusted: Any = None, *, seed: int = 0, threads: int | str = "auto"
) -> Verdicts:
    """Judges each label by a model that has not seen it, as `bilevel clean --train` does.

    X: an array, a SciPy sparse matrix or a pandas frame, with NaN for what is missing.
    y: the labels, or the name of the frame's column that holds them.
    trusted: a mask, or the positions, of rows whose labels are known to be right.
    """
    notes: list[str] = []
    names: list[str] = []
    if hasattr(X, "columns") and hasattr(X, "items"):
        if np.ndim(y) == 0:
            if y not in X.columns:
                raise _refuse(f"the frame has no column {y!r}; its columns are {list(X.columns)}")
            X, y = X.drop(columns=y), X[y]
        X, names = _encode(X, notes)
    elif not hasattr(X, "tocsr"):
        X = np.atleast_1d(numbers_of(X))
    classes, labels = _classes_of(y)
    if X.shape[0] != len(labels) or not len(labels):
        raise _refuse(f"X has {X.shape[0]} rows, and y has {len(labels)} labels")
    is_trusted = np.zeros(len(labels), bool)
    if trusted is not None and np.size(trusted):
        is_trusted[np.asarray(trusted)] = True
    order = np.argsort(is_trusted, kind="stable")

    audit = ffi.gc(lib.bl_audit_create(), lib.bl_audit_destroy)
    raised: list[BaseException] = []

    def check(status: int) -> None:
        if raised:
            raise raised[0]
        if status < 0:
            raise error_of(status, lib.bl_audit_error(audit))

    poll = ffi.callback("int(void *)", lambda _: 0, 1, lambda _, error, __: raised.append(error))
    check(lib.bl_audit_set_poll(audit, poll, ffi.NULL))
    check(lib.bl_audit_set(audit, b"seed", str(seed).encode()))
    check(lib.bl_audit_set(audit, b"threads", str(threads).encode()))
    status, origins, _lent = _lend(audit, X, order)
    check(status)
    count, sure = len(classes), int(is_trusted.sum())
    ordered = ffi.from_buffer("int32_t[]", labels[order])
    check(lib.bl_audit_run(audit, ordered, count, len(labels) - sure, sure))

    back = np.argsort(order)
    weight = np.frombuffer(ffi.buffer(lib.bl_audit_weights(audit), 8 * len(back)))[back]
    suggested = np.frombuffer(ffi.buffer(lib.bl_audit_suggestions(audit), 4 * len(back)), np.int32)
    cells = (lib.bl_audit_confusion(audit, i, j) for i in range(count) for j in range(count))
    found = Verdicts(
        weight,
        weight < 0.5,
        classes[suggested[back]],
        classes,
        np.fromiter(cells, float).reshape(count, count),
        text(lib.bl_audit_model(audit)),
        lib.bl_audit_stat(audit, lib.BL_AUDIT_ACCURACY),
        notes + _placeholders(audit, origins, names) + _sentences(lib.bl_audit_note, audit),
        _sentences(lib.bl_audit_warning, audit),
    )
    for warning in found.warnings:
        warnings.warn(warning, ResultWarning, stacklevel=2)
    return found
