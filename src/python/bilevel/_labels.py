"""Finds wrong labels, by the library's audit."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._library import Array, error_of, ffi, lib, text
from ._solver import ResultWarning
from ._table import Table, array_of, refuse, sentences


@dataclass(repr=False)
class Verdicts:
    """A verdict on each row, in the order given.

    weight: the chance that the label is right. A row is `flagged` when that is under 0.5.
    suggested: the likeliest other class for a flagged row, and otherwise its label.
    original: the first of the rows that it is a copy or near copy of, which may be itself.
    disputed: whether one of its copies has another label.
    confusion: the share of the rows truly of classes[i] that are labelled classes[j].
    model: "linear", "kernel", "forest" or "nearest"; or "none" when none beats guessing.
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
    original: Array
    disputed: Array

    def __repr__(self) -> str:
        count = f"{self.flagged.sum()} of {self.flagged.size} rows are flagged."
        return "\n".join([count, *self.notes, *(f"warning: {one}" for one in self.warnings)])


def _inputs_of(X: Any, y: Any) -> tuple[Any, Array]:
    if hasattr(X, "columns") and hasattr(X, "items"):
        if np.ndim(y) == 0:
            if y not in X.columns:
                raise refuse(f"the frame has no column {y!r}; its columns are {list(X.columns)}")
            X, y = X.drop(columns=y), X[y]
    elif not hasattr(X, "tocsr"):
        X = np.atleast_1d(array_of(X))
        X = X.reshape(len(X), -1) if X.size else X
    labels = array_of(y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.ndim != 1:
        raise refuse(f"y must hold one label for each row, but has the shape {labels.shape}")
    if X.shape[0] != len(labels) or not len(labels):
        raise refuse(f"X has {X.shape[0]} rows, and y has {len(labels)} labels")
    return X, labels


def _mask_of(trusted: Any, X: Any) -> Array:
    rows = X.shape[0]
    given = array_of([] if trusted is None else [*trusted] if isinstance(trusted, set) else trusted)
    given = np.ravel(given.tolist())
    if given.dtype.kind not in "biuf" or (given % 1 != 0).any():
        raise refuse("trusted must be a mask, or the positions of rows")
    # Positions do not repeat, so more than two 0s and 1s are a mask.
    if given.dtype == bool or (len(given) > 2 and np.isin(given, (0, 1)).all()):
        if len(given) != rows:
            raise refuse(f"trusted is a mask of {len(given)} rows, but X has {rows}")
        return given.astype(bool)
    positions = given.astype(np.intp)
    is_within = (-rows <= positions) & (positions < rows)
    if hasattr(trusted, "get_loc") and hasattr(X, "iloc"):
        is_same = is_within.all() and X.index[positions].equals(trusted)
        if not is_same and trusted.isin(X.index).all():
            raise refuse(
                "trusted may be positions, or labels of the frame's index; "
                "write X.index.isin(trusted) for labels, or list(trusted) for positions"
            )
    if not is_within.all():
        raise refuse(f"trusted names row {positions[~is_within][0]}, but X has {rows} rows")
    return np.isin(np.arange(rows), positions % rows)


def _lend(audit: Any, X: Any, table: Table, order: Array) -> tuple[int, list[Array]]:
    """Returns the status, and the arrays that are lent."""
    if not hasattr(X, "tocsr"):
        lib.bl_audit_set_table(audit, table.handle)
        values = ffi.from_buffer("float[]", table.features)
        return lib.bl_audit_lend(audit, *table.features.shape, values), []
    rows = X.tocsr()[order]
    rows.sum_duplicates()
    lent = [rows.indptr.astype(np.int64), rows.indices.astype(np.int32)]
    lent.append(rows.data.astype(np.float32))
    pointers = map(ffi.from_buffer, ("int64_t[]", "int32_t[]", "float[]"), lent)
    return lib.bl_audit_lend_csr(audit, *rows.shape, *pointers), lent


def _verdicts_of(audit: Any, table: Table, y: Array, order: Array) -> Verdicts:
    back = np.argsort(order)

    def by_row(pointer: Any, dtype: Any) -> Array:
        size = len(back) * np.dtype(dtype).itemsize
        return np.frombuffer(ffi.buffer(pointer, size), dtype)[back]

    weight = by_row(lib.bl_audit_weights(audit), np.float64)
    suggested = table.classes[by_row(lib.bl_audit_suggestions(audit), np.int32)]
    _, firsts, family = np.unique(
        by_row(lib.bl_audit_originals(audit), np.int32), return_index=True, return_inverse=True
    )
    labels = table.labels[back]
    count = len(table.classes)
    confusion = np.empty((count, count))
    lib.bl_audit_confusions(audit, ffi.from_buffer("double[]", confusion))
    return Verdicts(
        weight,
        weight < 0.5,
        np.where(weight < 0.5, suggested, y),
        table.classes,
        confusion,
        text(lib.bl_audit_model(audit)),
        lib.bl_audit_stat(audit, lib.BL_AUDIT_ACCURACY),
        sentences(lib.bl_table_note, table.handle) + sentences(lib.bl_audit_note, audit),
        sentences(lib.bl_audit_warning, audit),
        firsts[family],
        np.isin(family, family[labels != labels[firsts[family]]]),
    )


def find_wrong_labels(
    X: Any, y: Any, trusted: Any = None, *, seed: int = 0, threads: int | str = "auto"
) -> Verdicts:
    """Judges each label by a model that has not seen it, as `bilevel clean --train` does.

    X: an array, a SciPy sparse matrix or a pandas frame, with NaN for what is missing.
    y: the labels, or the name of the frame's column that holds them.
    trusted: a mask, or the positions, of rows whose labels are known to be right.
    """
    X, labels = _inputs_of(X, y)
    is_trusted = _mask_of(trusted, X)
    order = np.argsort(is_trusted, kind="stable")
    doubted = int((~is_trusted).sum())
    table = Table(X, labels, order, doubted)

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
    status, _lent = _lend(audit, X, table, order)
    check(status)
    codes = ffi.from_buffer("int32_t[]", table.labels)
    check(lib.bl_audit_run(audit, codes, len(table.classes), doubted, len(order) - doubted))
    found = _verdicts_of(audit, table, labels, order)
    for warning in found.warnings:
        warnings.warn(warning, ResultWarning, stacklevel=2)
    return found
