"""Reads, writes and locks a checkpoint, in the format of docs/checkpoints.md."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._library import Array, Error, InputError

VERSION = 3
ENDINGS = "converged stalled lower_unsolved trained out_of_iterations".split()
_ARRAYS = {"seconds": 0, "x": 1, "progress": 1, "history": 2}  # and their ranks


@dataclass
class Checkpoint:
    settings: dict[str, Any]
    status: str
    seconds: float
    x: Array
    progress: Array
    history: Array


def refusal(path: Path, cause: str) -> InputError:
    return InputError(f"cannot resume from {path}: {cause}", "bad_data")


def read(path: Path) -> Checkpoint:
    try:
        with zipfile.ZipFile(path) as archive:

            def member(name: str) -> Array:
                with archive.open(f"{name}.npy") as file:
                    return np.lib.format.read_array(file, allow_pickle=False)

            if not 1 <= (version := int(member("version").item())) <= VERSION:
                raise refusal(
                    path, f"it has format version {version}; this release reads 1 to {VERSION}"
                )
            settings = json.loads(member("settings").item())
            status = member("status").item().decode()
            seconds, *arrays = numbers = [member(name).astype(float) for name in _ARRAYS]
        is_sound = [a.ndim for a in numbers] == list(_ARRAYS.values()) and 0 <= seconds < np.inf
        if not is_sound or arrays[-1].shape[1] < 5 or not isinstance(settings["command"], str):
            raise ValueError("an array has the wrong shape or content")
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise refusal(path, f"it is damaged, or no checkpoint ({error})") from error
    return Checkpoint(settings, status, float(seconds), *arrays)


def write(path: Path, saved: Checkpoint) -> None:
    """Whole or not at all. The caller holds the lock."""
    temporary = path.with_name(f"{path.name}.tmp")
    try:
        with temporary.open("wb") as file:
            if path.exists():  # what its owner has made private stays so
                shutil.copymode(path, temporary)
            np.savez(
                file,
                version=np.int64(VERSION),
                settings=np.bytes_(json.dumps(saved.settings)),
                status=np.bytes_(saved.status),
                **{name: np.asarray(getattr(saved, name), float) for name in _ARRAYS},
            )
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """As the program locks it."""
    name = path.with_name(f"{path.name}.lock")
    while True:
        with name.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Error(f"another solve is using {path}", "bad_argument") from None
            except OSError:
                pass  # a file system that has no locks gets none
            # Its last holder may have removed it meanwhile.
            if name.exists() and os.path.samestat(os.fstat(file.fileno()), name.stat()):
                try:
                    yield
                finally:
                    name.unlink(missing_ok=True)
                return
