"""Answers pandas, SciPy and np.ma where they convert a traced value instead of leaving an operator to it.

Each answer concerns one call on one thread. Nothing of theirs is changed.
"""

from __future__ import annotations

import ctypes
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from ._dispatch import apply
from ._library import Array, TraceError

NO_ARRAY = (
    "a traced value cannot become an array. Leave out np.asarray, join values with np.stack, and "
    "take bilevel.logsumexp and its like in place of SciPy's"
)
# For a package that was handed a traced value, the more particular first.
ADVICE = {
    "scipy.sparse": "Scale the other factor or the product, as in A @ (s * w) or s * (A @ w)",
    "pandas": "Put the traced value first, as in w * frame, or use the frame's .to_numpy()",
    "numpy.ma": "Put the traced value first, as in w < masked, or use the array's .filled(0)",
    "scipy": "Write it with NumPy, or with bilevel.logsumexp and its like",
    "sklearn": "Write it with NumPy, or with bilevel.cross_entropy and its like",
    "torch": "Write it with NumPy",
}


def _module(call: FrameType) -> str:
    return str(call.f_globals.get("__name__", ""))


def _calls_within(package: str, call: FrameType | None) -> list[str]:
    """The names of the package's functions that led here, innermost first."""
    names = []
    while call and _module(call).startswith(package):
        names.append(call.f_code.co_name)
        call = call.f_back
    return names


def _cannot_take(package: str) -> str:
    return f"{package} cannot take a traced value here. {ADVICE[package]}"


def explanation(error: BaseException, traced: type) -> str:
    """What to write, if the error arose in another package's function on a traced value."""
    for call, _ in traceback.walk_tb(error.__traceback__):
        package = next((name for name in ADVICE if _module(call).startswith(name)), "")
        if package and any(isinstance(value, traced) for value in call.f_locals.values()):
            return _cannot_take(package)
    return ""


class UfuncHook:
    """For __array_ufunc__. A masked array leaves its operators only to a value where that is None."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __get__(self, value: Any, kind: Any = None) -> Any:
        if value is not None and sys._getframe(1).f_code.co_name == "_delegate_binop":
            return None
        return self._function.__get__(value, kind)


def asks_whether_to_defer(call: FrameType) -> bool:
    """Before pandas 2.1, a series leaves its operators only to what says that it is a frame."""
    names = _calls_within("pandas", call)
    return [name for name in names if "check" not in name][:1] == ["new_method"]


class _Product:
    """Takes the place of the left operand in pandas' `dot`, and answers all with the product."""

    def __init__(self, shape: tuple[int, ...], product: Any) -> None:
        self.shape, self._product = shape, product

    def _answer(self, *arguments: Any, **keywords: Any) -> Any:
        return self._product

    __array_function__ = _constructor = _constructor_sliced = _answer


def _redirect_dot(value: Any, call: FrameType) -> Array:
    """`frame @ value` has no hook, and on an array of objects would take an op for each element."""
    variables = call.f_locals
    left = variables["self"]
    variables["self"] = variables["lvals"] = _Product(left.shape, apply("matmul", left, value))
    if sys.version_info < (3, 13):
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(call), 0)
    return np.broadcast_to(np.nan, value.shape)


def stand_in(value: Any, call: FrameType) -> Array:
    """What np.asarray(value) gives within this call, or None for an array of its elements."""
    if pandas := _calls_within("pandas", call):
        if pandas[0] == "dot" and "lvals" in call.f_locals:
            return _redirect_dot(value, call)
        if pandas[-1] != "__init__":
            raise TraceError(_cannot_take("pandas"))
    sparse = _calls_within("scipy.sparse", call)
    is_operator = bool(sparse) and (sparse[-1] == "dot" or sparse[-1].endswith("__"))
    if sparse and (not is_operator or "__init__" in sparse):
        raise TraceError(_cannot_take("scipy.sparse"))
    if sparse or value.ndim == 0:  # a sparse matrix leaves an operator to one object
        whole = np.empty((), object)
        whole[()] = value
        return whole
    if "_comparison" in _calls_within("numpy.ma", call):
        raise TraceError(_cannot_take("numpy.ma"))
    if _module(call).startswith("scipy"):
        raise TraceError(NO_ARRAY)
    return None
