"""Loads the C library, with the declarations of its own headers."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cffi
import numpy as np

Array = Any  # a NumPy array, or a traced value
HEADERS = ["status", "graph", "ops", "autodiff", "problem", "solver", "tasks", "info"]
HEADERS += ["scan", "table", "labels", "batch"]
HEADERS += ["problem_file", "processes"]


class Error(RuntimeError):
    """The library could not do what was asked. `status` names the kind, such as "diverged"."""

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


class InputError(Error, ValueError):
    """A shape, a number or an option that cannot be used."""


class TraceError(TypeError):
    """A function does something that cannot be traced. The message says what to write."""


class Callbacks:
    """Makes functions for the library to call. An exception in one waits until the library returns."""

    def __init__(self) -> None:
        self.raised: list[BaseException] = []

    def make(self, signature: str, function: Callable[..., Any], failed: Any = None) -> Any:
        def keep(kind: Any, error: BaseException, traceback: Any) -> None:
            self.raised.append(error)

        return ffi.callback(signature, function, error=failed, onerror=keep)

    def reraise(self) -> None:
        if self.raised:
            del self.raised[1:]
            raise self.raised.pop()


def _declarations(folder: Path) -> str:
    text = "".join((folder / f"{name}.h").read_text() for name in HEADERS)
    return re.sub(r"(?s)#ifdef __cplusplus.*?#endif|#[^\n]*", "", text)


_folder = Path(__file__).parent
ffi: Any = cffi.FFI()
ffi.cdef(_declarations(_folder / "include"))
lib: Any = ffi.dlopen(str(_folder / "libbilevel.so"))


def text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


RELEASE = text(lib.bl_version())


def error_of(status: int, message: Any) -> Error:
    name = text(lib.bl_status_name(status))
    return (InputError if name.startswith("bad_") else Error)(text(message), name)


def doubles(array: Array) -> Any:
    """A pointer to a contiguous float64 array, which keeps it alive."""
    return ffi.from_buffer("double[]", array)


def numbers_of(data: Any) -> Array:
    """Anything like an array, such as a pandas frame or a CPU tensor, as contiguous floats."""
    if np.ma.is_masked(data):
        raise InputError("an array has masked elements; give its .filled(0) instead", "bad_data")
    array = np.asarray(data.detach() if hasattr(data, "detach") else data)
    if array.dtype.kind not in "biufO":
        raise InputError(f"expected real numbers, not {array.dtype}", "bad_data")
    return np.asarray(array, np.float32 if array.dtype == np.float32 else np.float64, order="C")


def elements_of(array: Array) -> tuple[int, Any, int]:
    """The last three arguments of a call that binds numbers."""
    kind = lib.BL_F32 if array.dtype == np.float32 else lib.BL_F64
    return kind, ffi.from_buffer(array), array.size
