"""What goes on between the steps of a solve."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import ffi, lib, text

if TYPE_CHECKING:
    from ._checkpointer import Checkpointer
    from ._solver import Solver

HISTORY = ("iteration", "F", "f", "hypergradient_norm", "seconds")
QUIET_SECONDS = 2  # before a run shows its progress


class Watcher:
    """Keeps a solve's history, shows its progress, and has it saved."""

    def __init__(
        self,
        solver: Solver,
        callback: Callable[[Solver], Any] | None,
        shows: bool,
        keeper: Checkpointer | None,
    ) -> None:
        self.solver, self.callback, self.keeper = solver, callback, keeper
        self.ranks = solver._problem._ranks
        self.shows = shows and self.ranks.index == 0
        self.has_callback = any(self.ranks.gather(bool(callback)))
        self.is_single_loop = lib.bl_is_single_loop(solver.method.encode())
        self.rows: list[list[float]] = keeper.rows if keeper else []
        self.start = time.perf_counter()
        self.earlier = keeper.seconds if keeper else 0.0  # of a run that is resumed
        self.last_shown = 0.0
        self.bound = np.nan

    @property
    def seconds(self) -> float:
        return self.earlier + time.perf_counter() - self.start

    def run(self) -> int:
        """Solves, and returns the status."""
        solver, keeper = self.solver, self.keeper
        try:
            hook = solver._callbacks.make("bl_callback", self, 1)
            status = solver._check(lib.bl_solver_solve(solver._pointer, hook, ffi.NULL))
        except BaseException:
            if keeper:
                keeper.save()
            raise
        if keeper and keeper.ending:
            return int(getattr(lib, f"BL_{keeper.ending.upper()}"))
        if keeper:
            if status != lib.BL_OUT_OF_TIME:  # which may be in the middle of a step
                self.record()
                keeper.copy(self.seconds)
            keeper.save(text(lib.bl_status_name(status)))
        return status

    def __call__(self, pointer: Any, user: Any) -> bool:
        if self.keeper and self.keeper.ending:
            return True
        iteration = self.solver.iterations
        # Figures on all the rows cost a single loop many iterations.
        if not self.is_single_loop or iteration % (1 << max(iteration.bit_length() - 3, 0)) == 0:
            self.record()
        self.show()
        if self.keeper:
            self.keeper.tend(self.seconds)
        return self.solver._has_raised() or (self.has_callback and self.is_told_to_stop())

    def is_told_to_stop(self) -> bool:
        with self.ranks.together():
            stops = bool(self.callback and self.callback(self.solver))
        return any(self.ranks.gather(stops))

    def show(self) -> None:
        """It does not use the solver, so a long step can call it too."""
        seconds = time.perf_counter() - self.start
        if self.shows and seconds > max(QUIET_SECONDS, self.last_shown + 0.5):
            self.last_shown = seconds
            state = "working on a first result"
            if self.rows:
                state = f"iteration {self.rows[-1][0]:.0f}, F = {self.rows[-1][1]:.6g}"
                state += f", bound {self.bound:.6g}" if np.isfinite(self.bound) else ""
            line = f"{self.solver.method}: {state}, {seconds:.0f} s"
            print(f"\r{line:60}", end="", file=sys.stderr, flush=True)

    def record(self) -> None:
        figures = [lib.bl_solver_stat(self.solver._pointer, which) for which in range(4)]
        self.bound = lib.bl_solver_stat(self.solver._pointer, lib.BL_STAT_UPPER_BOUND)
        x = self.solver.flat_x.tolist() if self.keeper and self.keeper.tracks_x else []
        is_again = bool(self.rows) and self.rows[-1][0] == figures[0]
        self.rows[len(self.rows) - is_again :] = [[*figures, self.seconds, *x]]
