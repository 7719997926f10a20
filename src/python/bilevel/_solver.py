"""A compiled solver."""

from __future__ import annotations

import copy
import itertools
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _options, _pickling, _trees
from ._checkpointer import Checkpointer
from ._graph import shaped
from ._library import Array, Callbacks, InputError, doubles, elements_of, error_of, ffi, lib, text
from ._pickling import State
from ._problem import KEYWORDS, Problem
from ._results import Result
from ._trees import Tree
from ._watcher import HISTORY, Watcher

Loader = Callable[[int, int], Tree]
Parts = Sequence[Array]
SOLVE_KEYWORDS = ["callback", "progress", "diagnose", "checkpoint", "save_every"]


class ResultWarning(UserWarning):
    """A result may be wrong, and the message says what to do."""


class Solver(_pickling.Stored):
    """One method at work on a problem. It compiles once, at its first run.

    The options are the library's, with _ for -, such as method="rhg", K=50 or lower_step=0.1.
    `loader(iteration, index)` gives the data of a task, for the option `tasks`.

    Called with a flat x, it gives F and its flat gradient, as `scipy.optimize.minimize` wants with
    `jac=True`. Use a solver from one thread at a time.

    A pickle or a copy has the options, x and the progress, and goes on as the original would.
    """

    def __init__(self, problem: Problem, *, loader: Loader | None = None, **options: Any) -> None:
        if not isinstance(problem, Problem):
            raise InputError(f"a Solver takes a Problem, not {problem!r:.60}", "bad_argument")
        self._begin(problem, loader)
        self._take(self._created(problem, _words(options)), _words(options))

    def _begin(self, problem: Problem, loader: Loader | None) -> None:
        if problem._unshared and not loader:
            raise InputError(problem._unshared, "bad_argument")
        self._problem, self._loader = problem, loader
        self._options: dict[str, str] = {}  # those that were given, as the library takes them
        self._has_run = False
        # The library counts a solve after a restore as the rest of the one that was saved.
        self._is_resumed = self._is_copy = False
        self._is_moved = False  # by the user, so that x may lie outside its set
        callbacks = self._callbacks = Callbacks()
        # A callback that the solver keeps must not refer to it, or neither would be freed.
        self._has_raised: Callable[..., bool] = lambda *_: bool(
            callbacks.raised or problem._callbacks.raised
        )
        has_raised = self._has_raised
        watchers = self._watchers = list[Watcher]()

        def poll(user: Any) -> bool:
            for watcher in watchers:
                watcher.show()
            return has_raised()

        is_alone = problem._ranks.count == 1
        self._poll = callbacks.make("int(void *)", poll, 1) if is_alone else ffi.NULL
        self._bind = loader and callbacks.make("bl_task_loader", self._binder(problem, loader), 1)

    def set(self, **options: Any) -> None:
        """Changes options, at any time."""
        for name, word in _words(options).items():
            self._expect(self._pointer, _set(self._pointer, name, word))
            self._options[name] = word

    @property
    def method(self) -> str:
        return self._settings().get("method", "auto").lower()

    @property
    def x(self) -> Tree:
        """The current x. Assign to it to move."""
        return self._read(self._problem._x, lib.bl_solver_read)

    @x.setter
    def x(self, tree: Tree) -> None:
        for (name, x), leaf in zip(self._x, _trees.leaves_like(self._problem._x, tree, "x")):
            array = shaped(name, leaf, x.shape).astype(np.float64, copy=False)
            self._check(lib.bl_solver_write(self._pointer, x.handle, doubles(array), x.size))
            self._is_moved = True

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
        self._is_moved = False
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
        *,
        checkpoint: str | os.PathLike[str] | None = None,
        save_every: float = 30,
    ) -> Result:
        """Steps to the end. `callback(solver)` is called after each step, and stops by a true result.

        After Ctrl-C, the solver and the KeyboardInterrupt both have the last x as `.x`.

        With a `checkpoint`, the solve goes on from that file if it exists. It saves there every
        `save_every` seconds, at its end, and on Ctrl-C or another exception.
        """
        if checkpoint is None:
            return self._solve(callback, progress, diagnose, None)
        with Checkpointer(self, checkpoint, float(save_every)) as keeper:
            keeper.begin()
            return self._solve(callback, progress, diagnose, keeper)

    def _solve(
        self,
        callback: Callable[[Solver], Any] | None,
        progress: bool,
        diagnose: bool,
        keeper: Checkpointer | None,
    ) -> Result:
        if self._is_copy:
            self._take(self._created(self._problem, self._options, _anew(self._parts())))
        self._is_copy = self._is_resumed = self._is_moved = False
        watcher = Watcher(self, callback, progress, keeper)
        self._watchers.append(watcher)
        try:
            status = watcher.run()
            reason = text(lib.bl_solver_error(self._pointer))
            result = self._result(status, watcher)
            if diagnose and status != lib.BL_OUT_OF_TIME:
                self._diagnose(result)
            elif status == lib.BL_LOWER_UNSOLVED:
                reason = reason or "the lower level was not solved"
                result.warnings.append(f"This may not be the answer: {reason}.")
        except KeyboardInterrupt as interrupt:
            interrupt.x = self.x  # type: ignore[attr-defined]
            raise
        finally:
            self._watchers.remove(watcher)
            if watcher.last_shown:
                print(file=sys.stderr)
        has_budget = "iters" in self._settings() or watcher.is_single_loop
        if status == lib.BL_OUT_OF_ITERATIONS and not has_budget:
            result.warnings.append(f"It has not converged in {self.iterations} steps; raise iters.")
        result.warnings.extend(keeper.warnings.values() if keeper else ())
        for warning in result.warnings:
            self._warn(warning)
        return result

    def _warn(self, warning: str) -> None:
        warnings.warn(f"{self.method}: {warning}", ResultWarning, stacklevel=_users_level())

    def _created(
        self, problem: Problem, options: dict[str, str], parts: Parts = (), is_own: bool = True
    ) -> Any:
        """A solver of the library, with x and the progress if they are given."""
        graph = problem._graph.pointer
        # The destructor holds the graph, which must outlive the solver.
        pointer = ffi.gc(
            lib.bl_solver_create(graph), lambda pointer, keeps=graph: lib.bl_solver_destroy(pointer)
        )
        lib.bl_solver_set_poll(pointer, self._poll, ffi.NULL)
        if self._bind:
            lib.bl_solver_set_loader(pointer, self._bind, ffi.NULL)
        for name, (word, place) in problem._options.items():
            if name not in options and _set(pointer, name, word) < 0:
                reason = text(lib.bl_solver_error(pointer))
                if name in ("method", "K") and "," in word:
                    reason = f"a Solver has one {name}, so give it one of {word} as {name}="
                raise InputError(f"{place}: {reason}", "bad_option")
        for name, word in options.items():
            self._expect(pointer, _set(pointer, name, word))
        for part, numbers in enumerate(parts):
            array = np.ascontiguousarray(numbers, float)
            self._expect(pointer, lib.bl_solver_restore(pointer, part, doubles(array), array.size))
        for _, x in _trees.leaves(problem._x) if parts and is_own and self._is_moved else ():
            array = np.empty(x.size)  # a restored x would be taken to be within its set
            for call in (lib.bl_solver_read, lib.bl_solver_write):
                self._expect(pointer, call(pointer, x.handle, doubles(array), x.size))
        return pointer

    def _take(self, pointer: Any, options: dict[str, str] | None = None) -> None:
        self._pointer, self._options = pointer, dict(options or self._options)
        self._x = _trees.leaves(self._problem._x, "x")
        self._ends = list(itertools.accumulate(x.size for _, x in self._x))
        self._problem._solvers.add(self)

    def _settings(self) -> dict[str, str]:
        """The options that are not left to the library."""
        return {name: word for name, (word, _) in self._problem._options.items()} | self._options

    def _parts(self, count: int = 2) -> list[Array]:
        """x and the progress, if there is any."""
        parts = []
        for part in range(count if self._has_run else 0):
            array = np.empty(self._check(lib.bl_solver_part_size(self._pointer, part)))
            self._check(lib.bl_solver_save(self._pointer, part, doubles(array), array.size))
            parts.append(array)
        return parts

    def _prepare_for(self, other: Problem) -> Callable[[], None]:
        """Does all that can fail in following the problem to another graph, and returns the rest."""
        if self._watchers:
            raise InputError("data cannot change its shapes during a solve", "bad_shape")
        pointer = self._created(other, self._options, self._parts(1))

        def follow() -> None:
            self._take(pointer)
            self._is_resumed = self._is_copy = False

        return follow

    def __deepcopy__(self, memo: dict[int, Any]) -> Solver:
        twin = memo[id(self)] = object.__new__(type(self))
        state = self._saved(False)
        twin._restore(state | copy.deepcopy({k: state[k] for k in ("problem", "loader")}, memo))
        return twin

    def _saved(self, is_pickled: bool) -> State:
        if is_pickled:
            _pickling.require(self._loader, "the loader")
        return {
            "problem": self._problem,
            "loader": self._loader,
            "options": self._options,
            "parts": self._parts(),
            "is moved": self._is_moved,
            "is solving": bool(self._watchers) or self._is_resumed,
        }

    def _restore(self, state: State) -> None:
        self._begin(state["problem"], state["loader"])
        self._is_moved = state["is moved"]
        self._take(self._created(self._problem, state["options"], state["parts"]), state["options"])
        self._has_run, self._is_resumed = bool(state["parts"]), state["is solving"]
        self._is_copy = self._has_run and not self._is_resumed

    def _expect(self, pointer: Any, status: int) -> int:
        self._callbacks.reraise()
        self._problem._callbacks.reraise()
        if status < 0:
            raise error_of(status, lib.bl_solver_error(pointer))
        return status

    def _check(self, status: int) -> int:
        """For any call that runs the solver."""
        self._has_run |= status >= 0 or self.iterations > 0
        return self._expect(self._pointer, status)

    def _read(self, variables: Tree, reader: Any) -> Tree:
        arrays = []
        for _, value in _trees.leaves(variables):
            array = np.empty(value.shape)
            self._check(reader(self._pointer, value.handle, doubles(array), value.size))
            arrays.append(array if value.ndim else float(array))
        return _trees.rebuild(variables, iter(arrays))

    @staticmethod
    def _binder(problem: Problem, loader: Loader) -> Callable[..., int]:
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

    def _result(self, status: int, watcher: Watcher) -> Result:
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
        _, F, f, _, seconds, *_ = watcher.rows[-1]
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
            self._read(self._problem._reports, lib.bl_solver_read),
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


def _words(options: dict[str, Any]) -> dict[str, str]:
    words = {}
    for keyword, value in options.items():
        if not (name := _options.option_named(keyword)):
            known = ["loader", *_options.INDICES]
            raise _options.unknown(keyword, known, Problem=KEYWORDS, solve=SOLVE_KEYWORDS)
        words[name] = _options.word_of(value)
    return words


def _set(pointer: Any, name: str, word: str) -> int:
    return int(lib.bl_solver_set(pointer, name.replace("_", "-").encode(), word.encode()))


def _anew(parts: list[Array]) -> list[Array]:
    """The same state, but such that the next solve has all of `iters` before it."""
    progress, at, places = parts[1], 2, {}
    while at < len(progress) and (length := int(progress[at])):
        places["".join(chr(int(c)) for c in progress[at + 1 : at + 1 + length])] = at + length + 2
        at += length + 2 + int(progress[at + length + 1])
    progress[places["call began at"]] = progress[places["iterations"]]
    return parts


def _users_level() -> int:
    level = 1
    while sys._getframe(level).f_globals.get("__package__") == __package__:
        level += 1
    return level
