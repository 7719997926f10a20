"""What pickles of problems and solvers share: a version, and care for the user's functions."""

from __future__ import annotations

import inspect
import io
import pickle
from typing import Any

from ._library import InputError

VERSION = 1  # users store pickles, so a change to what a state holds needs a new one
State = dict[str, Any]


class Stored:
    """Something of the library's that is pickled and copied through a state of plain values."""

    def _saved(self, is_pickled: bool) -> State:
        raise NotImplementedError

    def _restore(self, state: State) -> None:
        raise NotImplementedError

    def __getstate__(self) -> State:
        return {"version": VERSION, **self._saved(True)}

    def __setstate__(self, state: State) -> None:
        if state["version"] > VERSION:
            raise InputError(
                f"this {type(self).__name__} was pickled in format version {state['version']}, and "
                f"this release reads up to {VERSION}; use a newer one",
                "bad_data",
            )
        self._restore(state)

    def __copy__(self) -> Any:
        twin = object.__new__(type(self))
        twin._restore(self._saved(False))
        return twin


def _pickler() -> Any:
    """That which is at work: joblib, Dask and Ray use cloudpickle, which can send a lambda."""
    frame = inspect.currentframe()
    while frame and "cloudpickle" not in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    return frame.f_globals.get("CloudPickler", pickle.Pickler) if frame else pickle.Pickler


def _dump(value: Any) -> tuple[bytes, bool]:
    """A pickle that leaves out problems and solvers, which may hold it; and whether it had none."""
    left_out = []

    def name_of(pickler: Any, one: Any) -> int | None:
        if not isinstance(one, Stored):
            return None
        left_out.append(one)
        return 0

    file = io.BytesIO()
    type("Pickler", (_pickler(),), {"persistent_id": name_of})(file).dump(value)
    is_whole = not left_out
    left_out.clear()
    return file.getvalue(), is_whole


def sealed(value: Any) -> bytes | str:
    """A pickle of its own, to be opened only if it is needed; or else why there is none."""
    try:
        pickled, is_whole = _dump(value)
    except Exception as error:  # noqa: BLE001 (each object fails in its own way)
        return str(error)
    return pickled if is_whole else "they hold a problem or a solver"


def require(function: Any, role: str) -> None:
    """For a function that is called during a solve, and so cannot be left behind."""
    try:
        _dump(function)
    except Exception as error:
        raise pickle.PicklingError(
            f"{role} is called during a solve, so it must be pickled too, but cannot be: {error}. "
            "Define it at the top of a module, or pickle with cloudpickle"
        ) from error
