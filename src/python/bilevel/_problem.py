"""A problem: its graph, its data, and what it takes to make them again."""

from __future__ import annotations

import inspect
import itertools
import pickle
import weakref
import zlib
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _data, _options, _pickling, _trees
from ._graph import Graph, Handle
from ._library import RELEASE, Callbacks, InputError, TraceError, ffi
from ._pickling import State
from ._processes import Ranks
from ._replay import mapped
from ._statement import Function as Function  # noqa: PLC0414
from ._statement import Statement
from ._tracer import Tracer, array_of
from ._trees import Tree


class Problem(_pickling.Stored):
    """Minimise F(x, y) over x, where y minimises f(x, y).

    The functions are traced here, and then run on plain numbers near the start to check the trace.

    x0 and y0 are arrays, or dicts and lists of them; y0 may also be a function of x. With `data`,
    F, f, g and the constraints take it as a third argument, and `bind` can replace it.

    g: a term beside f, which K steps take by its prox, such as `np.exp(x) * bilevel.l1(y)`.
    x_bounds, y_bounds: a pair (low, high), each None, a number or like the variable; or as in SciPy,
        a pair for each element or part. y_bounds may be a function of x that gives them.
    x_set: a Ball, a Simplex, or a function that projects an array. For x in parts, one for each.
    integer: True to keep x in whole numbers; or like x, with True or a mask for each part.
    upper_constraints, lower_constraints: give a comparison, or a list or dict of them. F and the
        upper ones may use a lower one's `bilevel.multiplier`.
    maximize: "F", "f" or both, as in "F f".
    batch: sums and means over rows of data are taken over mini-batches of this size.
    step: step(x, y, k) gives the next y, in place of a step on f.
    schedules: for "lower_step", "upper_step", "alpha" or "lower_weight", a function of x and k.
    dtype: np.float64 or np.float32.
    comm: a communicator of mpi4py. Its ranks share their rows through `bilevel.mean_across` and
        `bilevel.sum_across`, or else the tasks of a loader.

    It can be pickled and copied, with its data, even if its functions cannot.
    """

    def __init__(
        self,
        F: Function,
        f: Function,
        x0: Tree,
        y0: Tree,
        *,
        data: Tree = None,
        g: Function | None = None,
        x_bounds: Any = None,
        y_bounds: Any = None,
        x_set: Any = None,
        integer: Any = False,
        upper_constraints: Function | None = None,
        lower_constraints: Function | None = None,
        maximize: str | Iterable[str] = "",
        batch: int | None = None,
        step: Function | None = None,
        schedules: dict[str, Function] | None = None,
        dtype: Any = np.float64,
        comm: Any = None,
        **mistyped: Any,
    ) -> None:
        for name in mistyped:
            raise _options.unknown(name, KEYWORDS, Solver=["loader", *_options.INDICES])
        given = SimpleNamespace(F=F, f=f, g=g, x0=x0, y0=y0, x_bounds=x_bounds, y_bounds=y_bounds)
        given.x_set, given.integer, given.step, given.schedules = x_set, integer, step, schedules
        given.upper_constraints, given.lower_constraints = upper_constraints, lower_constraints
        given.maximize = maximize if isinstance(maximize, str) else " ".join(maximize)
        self._begin(Graph(dtype), batch, comm)
        self._trace(given, data)

    def bind(self, data: Tree) -> None:
        """Replaces the data. If that fails, all stays as it was.

        With the same shapes, nothing is compiled again. With others, such as more rows, the
        functions are traced again, and each solver starts anew from its x and with its options.
        """
        with self._ranks.together():
            if self._data is None:
                raise InputError("this problem was made without data=", "bad_argument")
            leaves = _trees.leaves_like(self._data, data, "data")
            pairs = list(zip(self._data_leaves, leaves))
            fits = all(_data.fits(value, leaf) for (_, value), leaf in pairs)
        if not all(self._ranks.gather(fits)):
            self._become(self._with_other_rows(leaves))
            return
        with self._ranks.together():
            _data.check_replacement(self._graph, self._data_leaves, leaves)
            for (name, value), leaf in pairs[self._ranks.count == 1 :]:
                if not self._graph.takes(value.handle, leaf):
                    self._graph.bind(name, value.handle, leaf)  # fails, and tells why
        for (name, value), leaf in pairs:
            self._graph.bind(name, value.handle, leaf)

    def _replacements(self, data: Tree, name: str) -> list[Any]:
        leaves = _trees.leaves_like(self._data, data, name)
        _data.check_replacement(self._graph, self._data_leaves, leaves)
        return leaves

    def _begin(self, graph: Graph, batch: int | None, comm: Any = None) -> None:
        self._graph, self._batch, self._ranks = graph, batch, Ranks(comm)
        self._callbacks = Callbacks()
        self._kept = [self._ranks.join(graph, self._callbacks)]  # for the library to call
        self._solvers = weakref.WeakSet[Any]()
        self._options: dict[str, tuple[str, str]] = {}  # a file's, each with its place
        self._reports: dict[str, Tracer] = {}
        self._unshared = ""  # why the ranks can share tasks only

    def _take_data(self, form: Tree, leaves: list[tuple[str, Tracer]]) -> None:
        self._data_leaves = leaves
        self._data = (
            None if form is None and not leaves else _trees.rebuild(form, (v for _, v in leaves))
        )

    def _trace(self, given: SimpleNamespace, data: Tree) -> None:
        graph = self._graph
        with self._ranks.together():
            leaves = [] if data is None else _trees.leaves(data, "data")
            self._take_data(data, [(name, _data.traced(graph, name, one)) for name, one in leaves])
            stated = Statement(graph, given, self._data)
            numbers = {value.handle: one for (_, value), (_, one) in zip(self._data_leaves, leaves)}
            common = stated.check(numbers, self._ranks)
            self._set_callbacks(stated.projections, stated.proxes)
            if self._batch is not None:
                graph.declare("estimate_by_batches", self._batch)
        self._x, self._y, self._constraints = stated.x, stated.y, stated.constraints
        self._compare_ranks(common)
        if leaves:
            given.x0, given.y0 = _copied(given.x0), _copied(given.y0)
        # For data of other shapes: what was given, its pickle, or why there is none.
        self._given: SimpleNamespace | bytes | str = given if leaves else ""
        self._digest = stated.digest

    def _shares_rows(self) -> bool:
        return any(name.endswith("_across") for name, _, _ in self._graph.journal)

    def _compare_ranks(self, common: dict[str, Any]) -> None:
        """Ranks that disagree would wait for each other without end, or solve another problem."""
        if self._ranks.count == 1:
            return
        for name in self._ranks.differing(common)[:1]:
            self._unshared = (
                f"{name} differs among the ranks. Write each mean or sum over a rank's own rows "
                "with bilevel.mean_across or bilevel.sum_across"
                if name in ("F", "f")
                else f"{name} must have the same shape, start and bounds on all the ranks"
            )
            if name.startswith("x") or any(self._ranks.gather(self._shares_rows())):
                raise InputError(self._unshared, "bad_argument")

    def _set_callbacks(
        self, projections: dict[Handle, Function], proxes: list[tuple[Handle, ...]]
    ) -> None:
        graph, self._projections, self._proxes = self._graph, projections, proxes
        for x, projection in projections.items():
            project = _in_place(projection, graph.shape(x))
            self._kept.append(self._callbacks.make("bl_projection", project))
            graph.call("set_projection", x, self._kept[-1], ffi.NULL)
        for y, term, *traced in proxes:
            self._kept.append(self._callbacks.make("bl_prox", _builder(graph, *traced), 0))
            graph.call("set_prox", y, term, self._kept[-1], ffi.NULL)

    def _with_other_rows(self, leaves: list[Any]) -> Problem:
        with self._ranks.together():
            pairs = list(zip(self._data_leaves, leaves))
            data = _trees.rebuild(self._data, (_data.like(*old, new) for old, new in pairs))
            given = self._unchanged_functions()
        other = object.__new__(Problem)
        other._begin(Graph(self._graph.dtype), self._batch, self._ranks.comm)
        try:
            other._trace(given, data)
        except (ValueError, IndexError, TraceError) as error:
            if getattr(error, "status", "") == "bad_data":
                raise
            changes = ", ".join(
                f"{name} from {value.shape} to {np.shape(leaf)}"
                for (name, value), leaf in pairs
                if not _data.fits(value, leaf)
            )
            raise InputError(
                f"the functions do not take the new shapes ({changes}): {error}. x, y and arrays "
                "outside data= keep their shapes, so if one depends on the rows, make a new Problem",
                "bad_shape",
            ) from error
        return other

    def _unchanged_functions(self) -> SimpleNamespace:
        """What they refer to may have changed since, and would silently make another problem."""
        given = self._given
        try:
            given = pickle.loads(given) if isinstance(given, bytes) else given
        except (AttributeError, ImportError) as error:
            given = str(error)
        cause = "data of other shapes needs the functions to be traced again, but"
        if not isinstance(given, SimpleNamespace):
            raise InputError(
                f"{cause} they did not come with this problem's pickle: {given}. Define them at "
                "the top of a module, or make a new Problem",
                "bad_shape",
            )
        graph = Graph(self._graph.dtype)
        kept = self._ranks.join(graph, Callbacks())  # noqa: F841
        values = (
            _data.of_kind(graph, name, graph.like(self._graph, one.handle), _data.kind_of(one))
            for name, one in self._data_leaves
        )
        data = _trees.rebuild(self._data, values)
        try:
            is_same = not self._digest or Statement(graph, given, data).digest == self._digest
        except (ValueError, IndexError):
            is_same = False
        if not is_same:
            raise InputError(
                f"{cause} something that they use has changed since this problem was made. Put it "
                "in data=, or make a new Problem",
                "bad_argument",
            )
        return given

    def _become(self, other: Problem) -> None:
        with self._ranks.together():
            for level, old, new in (("x", self._x, other._x), ("y", self._y, other._y)):
                for (name, a), (_, b) in zip(_trees.leaves(old, level), _trees.leaves(new)):
                    if a.shape != b.shape:
                        raise InputError(
                            f"{name} would have the shape {b.shape} in place of {a.shape}. Its "
                            "shape depends on the data's, so make a new Problem",
                            "bad_shape",
                        )
        moves = [solver._prepare_for(other) for solver in self._solvers]
        vars(self).update(vars(other), _solvers=self._solvers)
        for move in moves:
            move()

    def _fingerprint(self) -> dict[str, str]:
        """For a checkpoint: CRCs of the arrays, and of the rest."""
        data = 0
        for numbers in self._graph.inputs():
            for array in numbers[1:] if isinstance(numbers, tuple) else [numbers]:
                data = zlib.crc32(array, data)
        functions = zlib.crc32(repr(self._graph.journal.written()).encode())
        return {"data": f"{data:08x}", "functions": f"{functions:08x}"}

    def __deepcopy__(self, memo: Any) -> Any:
        return self.__copy__()

    def _saved(self, is_pickled: bool) -> State:
        if is_pickled and self._ranks.count > 1:
            raise pickle.PicklingError(
                "a problem that several ranks share cannot be pickled, as each holds only its "
                "part; give solve a checkpoint"
            )
        for projection in self._projections.values() if is_pickled else ():
            _pickling.require(projection, "the function in x_set")
        places, given = self._graph.journal.places(), self._given
        if is_pickled and isinstance(given, SimpleNamespace):
            given = _pickling.sealed(given)

        def flat(tree: Tree) -> tuple[Tree, list[int]]:
            values = [value for _, value in _trees.leaves(tree) if value is not None]
            return _trees.rebuild(tree, itertools.repeat(None)), [places[v.handle] for v in values]

        return {
            "release": RELEASE,
            "dtype": self._graph.dtype.name,
            "batch": self._batch,
            "comm": None if is_pickled else self._ranks.comm,
            "unshared": self._unshared,
            "calls": self._graph.journal.written(),
            "inputs": list(self._graph.inputs()),
            "trees": [flat(self._x), flat(self._y), flat(self._data)],
            "kinds": [(name, _data.kind_of(value)) for name, value in self._data_leaves],
            "matched axes": sorted(self._graph.matched_axes, key=repr),
            "constraints": self._constraints,
            "projections": {places[x]: one for x, one in self._projections.items()},
            "proxes": [[places[v] if v else None for v in prox] for prox in self._proxes],
            "given": given,
            "digest": self._digest,
        }

    def _restore(self, state: State) -> None:
        self._begin(graph := Graph(state["dtype"]), state["batch"], state["comm"])
        values = graph.replay(state["calls"], state["inputs"])
        *variables, (form, places) = state["trees"]
        self._x, self._y = (
            _trees.rebuild(form, (Tracer(graph, values[i]) for i in at)) for form, at in variables
        )
        kinds = zip(places, state["kinds"])
        self._take_data(form, [(n, _data.of_kind(graph, n, values[i], k)) for i, (n, k) in kinds])
        graph.matched_axes.update(state["matched axes"])
        self._set_callbacks(
            {values[place]: one for place, one in state["projections"].items()},
            [tuple(Handle(0) if i is None else values[i] for i in at) for at in state["proxes"]],
        )
        self._constraints, self._unshared = state["constraints"], state["unshared"]
        # Another release may trace the same functions otherwise.
        self._given, self._digest = state["given"], state["digest"] * (state["release"] == RELEASE)


KEYWORDS = [
    name
    for name, one in inspect.signature(Problem).parameters.items()
    if one.kind == one.KEYWORD_ONLY
]


def _copied(start: Tree) -> Tree:
    """The user may go on to change it in place, as by training a module."""
    if callable(start):
        return start
    return _trees.rebuild(start, (np.array(array_of(one)) for _, one in _trees.leaves(start)))


def _in_place(projection: Function, shape: tuple[int, ...]) -> Function:
    def project(point: Any, count: int, user: Any) -> None:
        array = np.frombuffer(ffi.buffer(point, 8 * count)).reshape(shape)
        array[...] = projection(array.copy())

    return project


def _builder(graph: Graph, point: Handle, step: Handle, result: Handle) -> Function:
    calls = graph.journal.built_on([point, step])

    def build(copy: Any, own_point: int, own_step: int, user: Any) -> int:
        twins: dict[Any, Handle] = {point: Handle(own_point), step: Handle(own_step)}
        with graph.building_in(copy):
            for name, arguments, value in calls:
                twins[value] = graph.build(name, *mapped(arguments, twins))
        return twins.get(result, result)

    return build


def split_keywords(keywords: dict[str, Any], *more: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for Problem, and those for Solver. The caller itself takes `more`."""
    own = {name: value for name, value in keywords.items() if name in KEYWORDS}
    rest = {name: value for name, value in keywords.items() if name not in own}
    for name in rest:
        if name != "loader" and not _options.option_named(name):
            raise _options.unknown(name, [*KEYWORDS, "loader", *_options.INDICES, *more])
    return own, rest
