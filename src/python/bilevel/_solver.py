"""A compiled solver."""

from __future__ import annotations

import itertools
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _trees
from ._graph import shaped
from ._library import Array, Callbacks, InputError, doubles, elements_of, error_of, ffi, lib, text
from ._problem import Problem
from ._results import Result
from ._trees import Tree

HISTORY = ("iteration", "F", "f", "hypergradient_norm", "seconds")
QUIET_SECONDS = 2  # before a run shows its progress


class ResultWarning(UserWarning):
    """A result may be wrong, and the message says what to do."""


class _Watcher:
    """Keeps a solve's history, and shows its progress."""

    def __init__(
        self, solver: Solver, callback: Callable[[Solver], Any] | None, shows: bool
    ) -> None:
        self.solver, self.callback, self.shows = solver, callback, shows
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
        return bool(self.solver._has_raised() or (self.callback and self.callback(self.solver)))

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


class Solver:
    """One method at work on a problem. It compiles once, at its first run.

    The options are the library's, with _ for -, such as method="rhg", K=50 or lower_step=0.1.
    `loader(iteration, index)` gives the data of a task, for the option `tasks`.

    Called with a flat x, it gives F and its flat gradient, as `scipy.optimize.minimize` wants with
    `jac=True`. Use a solver from one thread at a time.
    """

    def __init__(
        self, problem: Problem, *, loader: Callable[[int, int], Tree] | None = None, **options: Any
    ) -> None:
        graph = problem._graph
        self._problem = problem
        # The destructor holds the graph, which must outlive the solver.
        self._pointer = ffi.gc(
            lib.bl_solver_create(graph.pointer),
            lambda pointer, keeps=graph.pointer: lib.bl_solver_destroy(pointer),
        )
        self._x = _trees.leaves(problem._x, "x")
        self._ends = list(itertools.accumulate(x.size for _, x in self._x))
        self._has_budget = False
        self.method = "auto"
        callbacks = self._callbacks = Callbacks()
        # A callback that the solver keeps must not refer to it, or neither would be freed.
        self._has_raised: Callable[..., bool] = lambda *_: bool(
            callbacks.raised or problem._callbacks.raised
        )
        has_raised = self._has_raised
        watchers = self._watchers = list[_Watcher]()

        def poll(user: Any) -> bool:
            for watcher in watchers:
                watcher.show()
            return has_raised()

        self._poll = callbacks.make("int(void *)", poll, 1)
        lib.bl_solver_set_poll(self._pointer, self._poll, ffi.NULL)
        if loader:
            self._loader = callbacks.make("bl_task_loader", self._binder(problem, loader), 1)
            lib.bl_solver_set_loader(self._pointer, self._loader, ffi.NULL)
        self.set(**options)

    def set(self, **options: Any) -> None:
        """Changes options, at any time."""
        for name, value in options.items():
            word = (
                ("off", "on")[value]
                if isinstance(value, bool)
                else "auto"
                if value is None
                else str(value)
            )
            self._check(
                lib.bl_solver_set(self._pointer, name.replace("_", "-").encode(), word.encode())
            )
            self.method = word.lower() if name == "method" else self.method
            self._has_budget |= name == "iters"

    @property
    def x(self) -> Tree:
        """The current x. Assign to it to move."""
        return self._read(self._problem._x, lib.bl_solver_read)

    @x.setter
    def x(self, tree: Tree) -> None:
        for (name, x), leaf in zip(self._x, _trees.leaves_like(self._problem._x, tree, "x")):
            array = shaped(name, leaf, x.shape).astype(np.float64, copy=False)
            self._check(lib.bl_solver_write(self._pointer, x.handle, doubles(array), x.size))

    @property
    def y(self) -> Tree:
        """The lower level's answer at the current x."""
        return self._read(self._problem._y, lib.bl_solver_read)

    @property
    def flat_x(self) -> Array:
        """The current x as one vector."""
        return np.concatenate([np.ravel(part) for _, part in _trees.leaves(self.x)])

    @property
    def iterations(self) -> int:
        """The outer steps taken."""
        return int(lib.bl_solver_stat(self._pointer, lib.BL_STAT_ITERATIONS))

    def hypergradient(self, x: Tree = None) -> tuple[float, Tree]:
        """F and its gradient, like x, at the given x or else the current one."""
        if x is not None:
            self.x = x
        self._check(lib.bl_solver_hypergradient(self._pointer))
        gradient = self._read(self._problem._x, lib.bl_solver_read_hypergradient)
        return lib.bl_solver_stat(self._pointer, lib.BL_STAT_UPPER), gradient

    def __call__(self, flat_x: Array) -> tuple[float, Array]:
        parts = np.split(shaped("x", flat_x, (self._ends[-1],)).ravel(), self._ends[:-1])
        pieces = (part.reshape(x.shape) for part, (_, x) in zip(parts, self._x))
        value, gradient = self.hypergradient(_trees.rebuild(self._problem._x, pieces))
        return value, np.concatenate([np.ravel(part) for _, part in _trees.leaves(gradient)])

    def step(self) -> str:
        """Takes one outer step, and returns "ok", or without moving a status that ends a solve."""
        return text(lib.bl_status_name(self._check(lib.bl_solver_step(self._pointer))))

    def check(self) -> float:
        """The hypergradient's error against finite differences, relative to its norm."""
        error = ffi.new("double *")
        self._check(lib.bl_solver_check(self._pointer, error))
        return float(error[0])

    def solve(
        self,
        callback: Callable[[Solver], Any] | None = None,
        progress: bool = True,
        diagnose: bool = True,
    ) -> Result:
        """Steps to the end. `callback(solver)` is called after each step, and stops by a true result.

        After Ctrl-C, the solver and the KeyboardInterrupt both have the last x as `.x`.
        """
        watcher = _Watcher(self, callback, progress)
        self._watchers.append(watcher)
        try:
            hook = self._callbacks.make("bl_callback", watcher, 1)
            status = self._check(lib.bl_solver_solve(self._pointer, hook, ffi.NULL))
            reason = text(lib.bl_solver_error(self._pointer))
            result = self._result(status, watcher)
            if diagnose and status != lib.BL_OUT_OF_TIME:
                self._diagnose(result)
            elif status == lib.BL_LOWER_UNSOLVED:
                result.warnings.append(f"This may not be the answer: {reason}.")
        except KeyboardInterrupt as interrupt:
            interrupt.x = self.x  # type: ignore[attr-defined]
            raise
        finally:
            self._watchers.remove(watcher)
            if watcher.last_shown:
                print(file=sys.stderr)
        if status == lib.BL_OUT_OF_ITERATIONS and not (self._has_budget or watcher.is_single_loop):
            result.warnings.append(f"It has not converged in {self.iterations} steps; raise iters.")
        for warning in result.warnings:
            warnings.warn(f"{self.method}: {warning}", ResultWarning, stacklevel=_users_level())
        return result

    def _check(self, status: int) -> int:
        self._callbacks.reraise()
        self._problem._callbacks.reraise()
        if status < 0:
            raise error_of(status, lib.bl_solver_error(self._pointer))
        return status

    def _read(self, variables: Tree, reader: Any) -> Tree:
        arrays = []
        for _, value in _trees.leaves(variables):
            array = np.empty(value.shape)
            self._check(reader(self._pointer, value.handle, doubles(array), value.size))
            arrays.append(array if value.ndim else float(array))
        return _trees.rebuild(variables, iter(arrays))

    @staticmethod
    def _binder(problem: Problem, loader: Callable[[int, int], Tree]) -> Callable[..., int]:
        if problem._data is None:
            raise InputError(
                "a loader replaces the data, so give one task's as data=", "bad_argument"
            )

        def bind(task: Any, iteration: int, index: int, user: Any) -> int:
            given = problem._replacements(loader(iteration, index), "a task")
            for (name, value), leaf in zip(problem._data_leaves, given):
                lib.bl_task_bind(task, value.handle, *elements_of(shaped(name, leaf, value.shape)))
            return 0

        return bind

    def _result(self, status: int, watcher: _Watcher) -> Result:
        x, y, constraints = self.x, self.y, {}
        for index, (name, shape) in enumerate(self._problem._constraints):
            slack, multiplier = np.empty(shape), np.empty(shape)
            self._check(
                lib.bl_solver_read_constraint(
                    self._pointer, index, doubles(slack), doubles(multiplier), slack.size
                )
            )
            constraints[name] = {"slack": slack[()], "multiplier": multiplier[()]}
        watcher.record()
        _, F, f, _, seconds = watcher.rows[-1]
        ending = text(lib.bl_status_name(status))
        error = lib.bl_solver_stat(self._pointer, lib.BL_STAT_UPPER_ERROR)
        history = dict(zip(HISTORY, np.transpose(watcher.rows)))
        plan = ffi.new("const char **")
        self._check(lib.bl_solver_plan(self._pointer, plan))
        return Result(
            self.method,
            x,
            y,
            F,
            f,
            ending,
            error,
            self.iterations,
            seconds,
            constraints,
            history,
            [],
            [],
            text(plan[0]),
            lib.bl_solver_stat(self._pointer, lib.BL_STAT_UPPER_BOUND),
            lib.bl_solver_stat(self._pointer, lib.BL_STAT_GAP),
            lib.bl_solver_stat(self._pointer, lib.BL_STAT_PROVED) == 1,
        )

    def _diagnose(self, result: Result) -> None:
        """A result stands even when its diagnosis fails."""
        if lib.bl_solver_diagnose(self._pointer) < 0:
            result.warnings.append(
                f"The diagnosis failed: {text(lib.bl_solver_error(self._pointer))}"
            )
        self._check(lib.BL_OK)
        for found, read in (
            (result.notes, lib.bl_solver_note),
            (result.warnings, lib.bl_solver_warning),
        ):
            sentences = (read(self._pointer, index) for index in itertools.count())
            found.extend(map(text, itertools.takewhile(bool, sentences)))


def _users_level() -> int:
    level = 1
    while sys._getframe(level).f_globals.get("__package__") == __package__:
        level += 1
    return level
