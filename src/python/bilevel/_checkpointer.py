"""Resumes a solve from its checkpoint, and saves it as it goes."""

from __future__ import annotations

import contextlib
import math
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _checkpoint_file, _options
from ._checkpoint_file import ENDINGS, Checkpoint, refusal
from ._library import RELEASE, Array, InputError, lib

if TYPE_CHECKING:
    from ._solver import Solver

COMMAND = "bilevel solve"
MAY_CHANGE = ("iters", "time_limit", "threads", "memory", "tape")
NOT_TAKEN = ("time_limit", "threads")  # from a checkpoint, as they concern one call
MOST_TRACKED = 5  # elements of an x that the history has too
SINGLE_LOOP_ITERS = "20000"


def _are_same(a: str | None, b: str | None) -> bool:
    with contextlib.suppress(TypeError, ValueError):
        return float(a or "") == float(b or "")
    return str(a).lower() == str(b).lower()


def _is_single_loop(options: dict[str, str]) -> bool:
    return bool(lib.bl_is_single_loop(options["method"].lower().encode()))


def _completed(options: dict[str, str]) -> dict[str, str]:
    usual = {"iters": SINGLE_LOOP_ITERS} if _is_single_loop(_options.DEFAULTS | options) else {}
    return _options.DEFAULTS | usual | options


class Checkpointer(contextlib.ExitStack):
    """It holds the file's lock from `begin` on. Only the first rank sees the file.

    ending: the status of a run that has nothing left to do, or "".
    """

    def __init__(self, solver: Solver, path: str | os.PathLike[str], interval: float) -> None:
        super().__init__()
        self._solver, self._ranks, self._interval = solver, solver._problem._ranks, interval
        self._path = Path(os.path.realpath(os.path.expanduser(path)))
        self._latest: tuple[list[Array], int, float] | None = None  # parts, rows and seconds
        self._next_copy, self._saved_at = -math.inf, time.perf_counter()
        self.ending, self.seconds = "", 0.0
        self.rows: list[list[float]] = []
        self.warnings: dict[str, str] = {}  # by their subject
        self.tracks_x = solver._ends[-1] <= MOST_TRACKED

    def begin(self) -> None:
        problem, saved = self._solver._problem, None
        prints = self._ranks.gather(problem._fingerprint())
        self._prints = prints if problem._shares_rows() else prints[:1]
        with self._ranks.together():
            if self._path.is_dir():
                found = sorted(one.name for one in self._path.glob("*.npz")) or ["run.npz"]
                raise refusal(self._path, f"it is a folder; name a file in it, such as {found[0]}")
            if self._ranks.index == 0:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    self.enter_context(_checkpoint_file.locked(self._path))
                except OSError:
                    if not self._path.exists():  # else it can still be read
                        raise
                saved = _checkpoint_file.read(self._path) if self._path.exists() else None
        if saved := self._ranks.from_first(saved):
            self._resume(saved)

    def tend(self, seconds: float) -> None:
        """After a step, it keeps a copy, since Ctrl-C may come in the middle of the next."""
        now = time.perf_counter()
        is_due = now - self._saved_at >= self._interval
        if self._ranks.index == 0 and (is_due or now >= self._next_copy):
            self.copy(seconds)
            if self._solver._watchers[-1].is_single_loop:  # whose iteration costs less than a copy
                self._next_copy = now + 100 * (time.perf_counter() - now)
            if is_due:
                self.save()

    def copy(self, seconds: float) -> None:
        if self._ranks.index == 0:
            self._solver._has_run = True
            self._latest = self._solver._parts(), len(self.rows), seconds

    def save(self, status: str = "") -> None:
        """A solve goes on after a failure, since the disk may have room by the next time."""
        if not self._latest:
            return
        (x, progress), count, seconds = self._latest
        status = status if status in ENDINGS else "unfinished"
        saved = Checkpoint(self._settings(), status, seconds, x, progress, self._history(count))
        try:
            _checkpoint_file.write(self._path, saved)
            self.warnings.pop("save", None)
        except OSError as error:
            message = f"Cannot write {self._path}: {error}. Any earlier checkpoint stays."
            if "save" not in self.warnings and status == "unfinished":
                self._solver._warn(message)
            self.warnings["save"] = message
        self._saved_at = time.perf_counter()

    def _history(self, count: int) -> Array:
        """With a row for each step, also for those that were taken before this solve."""
        rows = np.array(self.rows[:count]).reshape(
            count, 5 + self._solver._ends[-1] * self.tracks_x
        )
        if _is_single_loop(_completed(self._solver._settings())):
            return rows
        every = np.full((int(rows[-1, 0]) + 1, rows.shape[1]), np.nan)
        every[:, 0] = np.arange(len(every))
        every[rows[:, 0].astype(int)] = rows
        return every

    def _settings(self) -> dict[str, Any]:
        given = self._solver._settings()
        options = _completed(given) | {"method": self._solver.method}
        # The program passes over what is not text.
        own = {"release": RELEASE, "given": list(given), "fingerprints": self._prints}
        return {
            "command": COMMAND,
            "data": self._prints[0]["data"],
            **self._declared(),
            **{k.replace("_", "-"): word for k, word in options.items() if k not in NOT_TAKEN},
            "python": own,
        }

    def _declared(self) -> dict[str, str | None]:
        problem = self._solver._problem
        batch = None if problem._batch is None else str(problem._batch)
        return {"dtype": f"f{8 * problem._graph.dtype.itemsize}", "batch": batch}

    def _resume(self, saved: Checkpoint) -> None:
        solver, settings = self._solver, saved.settings
        if settings["command"] != COMMAND:
            raise refusal(self._path, f"it comes from `{settings['command']}`")
        stored = {
            name: word
            for key, word in settings.items()
            if (name := _options.option_named(key)) and isinstance(word, str)
        }
        there = _completed(stored)
        given = settings.get("python", {}).get("given", stored)
        # The checkpoint settles what is left unsaid here, also against a problem file's lines
        # and against a default that has changed since.
        now = _options.DEFAULTS
        changed = [n for n in stored if n not in MAY_CHANGE and not _are_same(stored[n], now[n])]
        taken = {*given, *solver._settings(), *changed}.intersection(stored).difference(NOT_TAKEN)
        options = {name: stored[name] for name in stored if name in taken} | solver._options
        here = _completed(solver._settings() | options)
        free = {*MAY_CHANGE, "K"} if _is_single_loop(there) else set(MAY_CHANGE)
        free -= {"iters"} if there["method"] == "reptile" else set()  # its step falls with them
        pairs = [(name, settings.get(name), word) for name, word in self._declared().items()]
        pairs += [(name, there[name], here[name]) for name in here if name not in free]
        causes = [
            f"{name} is {old or 'not set'} there and {new or 'not set'} here"
            for name, old, new in pairs
            if not _are_same(old, new)
        ]
        if causes := causes or self._other_problem(settings):
            raise refusal(self._path, "; ".join(causes))
        try:
            pointer = solver._created(solver._problem, options, [saved.x, saved.progress], False)
        except InputError as error:
            raise refusal(self._path, str(error)) from None
        taken_steps = lib.bl_solver_stat(pointer, lib.BL_STAT_ITERATIONS)
        before, budget = float(there["iters"]), float(here["iters"])
        if budget < min(before, taken_steps):
            raise refusal(self._path, f"it has taken {taken_steps:.0f} steps, more than iters")
        solver._take(pointer, options)
        solver._has_run, solver._is_copy = True, False
        width = 5 + solver._ends[-1] * self.tracks_x
        self.rows[:] = [[*row, *[math.nan] * width][:width] for row in saved.history.tolist()]
        self.seconds = saved.seconds
        # A run that its budget ended goes on when that has grown, and so does an open gap.
        has_gap = saved.status == "converged" and budget > before and self._is_unproved()
        is_cut = saved.status == "out_of_iterations" or taken_steps >= before
        may_go_on = (budget > before or "iters" in options.keys() - given) and is_cut
        self.ending = saved.status if saved.status in ENDINGS and not (may_go_on or has_gap) else ""

    def _is_unproved(self) -> bool:
        pointer = self._solver._pointer
        is_known = lib.bl_solver_evaluate(pointer) == lib.BL_OK
        return bool(is_known and lib.bl_solver_stat(pointer, lib.BL_STAT_PROVED) == 0)

    def _other_problem(self, settings: dict[str, Any]) -> list[str]:
        own = settings.get("python", {})
        there, here = own.get("fingerprints", [{"data": settings.get("data")}]), self._prints
        if there == here:
            return []
        if here[0].keys() != there[0].keys() or "functions" not in here[0]:
            return ["it is of another problem, or its problem file or data have changed"]
        if len(there) != len(here) or own["release"] != RELEASE:
            self.warnings["check"] = (
                f"{self._path} is from another release or number of ranks, so the problem cannot "
                "be checked against it."
            )
            return []
        if [one["functions"] for one in there] != [one["functions"] for one in here]:
            return ["it is of another problem: the functions, or a shape or number, differ"]
        return ["it is of other data, or other starts or bounds; seed those that are random"]
