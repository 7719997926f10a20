"""What goes on between the steps of a solve."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import lib

if TYPE_CHECKING:
    from ._solver import Solver

HISTORY = ("iteration", "F", "f", "hypergradient_norm", "seconds")
QUIET_SECONDS = 2  # before a run shows its progress


class Watcher:
    """Keeps a solve's history, and shows its progress."""

    def __init__(
        self, solver: Solver, callback: Callable[[Solver], Any] | None, shows: bool
    ) -> None:
        self.solver, self.callback, self.ranks = solver, callback, solver._problem._ranks
        self.shows = shows and self.ranks.index == 0
        self.has_callback = any(self.ranks.gather(bool(callback)))
        self.is_single_loop = lib.bl_is_single_loop(solver.method.encode())
        self.rows: list[list[float]] = []
        self.start = time.perf_counter()
        self.last_shown = 0.0
        self.bound = np.nan

    def __call__(self, pointer: Any, user: Any) -> bool:
        iteration = self.solver.iterations
        # Figures on all the rows cost a single loop many iterations.
        if not self.is_single_loop or iteration % (1 << max(iteration.bit_length() - 3, 0)) == 0:
            self.record()
        self.show()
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
        if self.rows and self.rows[-1][0] == self.solver.iterations:
            self.rows.pop()
        figures = [lib.bl_solver_stat(self.solver._pointer, which) for which in range(4)]
        self.bound = lib.bl_solver_stat(self.solver._pointer, lib.BL_STAT_UPPER_BOUND)
        self.rows.append([*figures, time.perf_counter() - self.start])
