"""Problems with known answers, and a solver among Python's habits."""

import gc
import os
import re
import runpy
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bilevel

ROOT = Path(__file__).parents[2]
generator = np.random.default_rng(0)
A, B = generator.normal(size=(2, 30, 8))
a, b = generator.normal(size=(2, 30)) + np.array([A, B]) @ np.full(8, 0.3)
pytestmark = pytest.mark.filterwarnings("error::bilevel.ResultWarning")


def f(x, w):
    return np.mean((A @ w - a) ** 2) + np.exp(x) * np.sum(w**2)


def F(x, w):
    return np.mean((B @ w - b) ** 2)


def ridge(x):
    return np.linalg.solve(A.T @ A / 30 + np.exp(x) * np.eye(8), A.T @ a / 30)


def phi(x):
    return F(x, ridge(x))


BEST = min(np.linspace(-6, 3, 9001), key=phi)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/python/*.py")), ids=lambda p: p.name)
def test_an_example_passes_its_own_check(path):
    assert len(path.read_text().splitlines()) < 40
    if "import torch" in path.read_text():
        pytest.importorskip("torch")
    runpy.run_path(str(path))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/models.md"])
def test_the_manuals_code_runs(page):
    pytest.importorskip("matplotlib").use("agg")
    pytest.importorskip("scipy")
    names = {}
    for block in re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text()):
        if "import torch" in block:
            pytest.importorskip("torch")
        exec(block, names)  # noqa: S102
    assert names["result"].status == ("out_of_iterations" if "models" in page else "converged")


def test_ridge_has_its_closed_form():
    result = bilevel.solve(F, f, 0.0, np.zeros(8))
    assert result.status == "converged" and result.x == pytest.approx(BEST, abs=1e-3)
    np.testing.assert_allclose(result.y, ridge(result.x), atol=1e-7)
    assert result.history["F"][[0, -1]] == pytest.approx([phi(0), result.F], rel=1e-3)
    value, gradient = bilevel.hypergradient(F, f, 0.0, np.zeros(8))
    assert (value, gradient) == pytest.approx((phi(0), (phi(1e-5) - phi(-1e-5)) / 2e-5))


def test_a_comparison_warns_of_rhg_and_shows_both():
    with pytest.warns(bilevel.ResultWarning, match="rhg is biased") as caught:
        results = bilevel.compare(
            lambda x, y: (x - y["<b>"]) ** 2 / 2 + (y["a"] - 1) ** 2 / 2,
            lambda x, y: y["a"] ** 2 / 2 - x * y["a"],
            0,
            {"a": 0, "<b>": 0},
        )
    assert caught[0].filename == __file__
    assert [one.x for one in results.values()] == pytest.approx([0.5, 1], abs=1e-6)
    assert "converged" in repr(results) and "&lt;b&gt;" in results._repr_html_()


def near(y, x):
    return np.sum((y - x) ** 2) / 2


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"g": lambda x, y: 0.5 * bilevel.l1(y) + bilevel.sumsq(y) / 2}, [1.25, -1.75]),
        ({"g": lambda x, y: bilevel.group_l2(y, 1)}, [2.4, -3.2]),
        ({"g": lambda x, y: bilevel.proximal(y, lambda p, _: np.maximum(p, [0, -1]))}, [3, -1]),
        ({"y_bounds": lambda x: (None, x / 2)}, [1.5, -4]),
        ({"lower_constraints": lambda x, y: y.sum() == 1}, [4, -3]),
        ({"step": lambda x, y, k: y + x, "K": 2, "method": "rhg"}, [6, -8]),
        ({"schedules": {"lower_step": lambda x, k: 0.5 / k}, "K": 1, "method": "rhg"}, [1.5, -2]),
        ({"dtype": np.float32}, [3, -4]),
    ],
)
def test_the_lower_level_takes_each_declaration(keywords, expected):
    options = {name: keywords[name] for name in keywords.keys() & {"K", "method"}}
    rest = {name: keywords[name] for name in keywords.keys() - options.keys()}
    problem = bilevel.Problem(lambda x, y: y[0], near, [3, -4], np.zeros(2), **rest)
    np.testing.assert_allclose(bilevel.Solver(problem, **options).y, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"x_set": bilevel.Ball(1)}, [0.6, 0.8]),
        ({"x_set": bilevel.Simplex(2)}, [0.5, 1.5]),
        ({"x_set": lambda point: np.minimum(point, 1)}, [1, 1]),
        ({"x_bounds": (None, [2, np.inf])}, [2, 4]),
    ],
)
def test_x_stays_in_its_set(keywords, expected):
    result = bilevel.solve(lambda x, y: near(y, np.array([3, 4])), near, [0, 0], [0, 0], **keywords)
    np.testing.assert_allclose(result.x, expected, atol=1e-5)


def test_mini_batches_reach_the_answer():
    result = bilevel.solve(F, f, 0.0, np.zeros(8), method="saba", batch=8)
    assert result.x == pytest.approx(BEST, abs=1e-3) and len(result.history["F"]) < 70


def test_tasks_come_from_a_loader_and_data_can_be_replaced():
    problem = bilevel.Problem(
        lambda x, y, task: near(y, task["goal"]),
        lambda x, y, task: near(y, task["goal"]),
        0.0,
        lambda x: x,
        data={"goal": 0.0},
    )
    options = {"method": "maml", "K": 1, "lower_step": 0.5}
    batch = bilevel.Solver(problem, loader=lambda _, i: {"goal": i + 1}, tasks=3, **options)
    assert batch.hypergradient() == pytest.approx((14 / 8, -6 / 4))
    problem.bind({"goal": 2})
    assert bilevel.Solver(problem, **options).hypergradient() == pytest.approx((0.5, -0.5))
    with pytest.raises(ZeroDivisionError):
        bilevel.Solver(problem, loader=lambda _, i: {"goal": 1 / (2 - i)}, tasks=3).hypergradient()


def test_an_exception_in_a_callback_comes_out_as_itself():
    solver = bilevel.Solver(bilevel.Problem(F, f, 0.0, np.zeros(8)), method="bda")
    with pytest.raises(KeyError, match="mine"):
        solver.solve(lambda _: {}["mine"])
    assert solver.solve(lambda one: one.iterations == 1, diagnose=False).status == "stopped"
    with pytest.raises(bilevel.InputError, match="no option"):
        solver.set(itres=3)
    assert solver.solve().status == "converged"


def test_ctrl_c_stops_a_long_step_and_keeps_x():
    problem = bilevel.Problem(lambda x, y: y.sum(), near, 2.0, np.zeros(100000))
    solver = bilevel.Solver(problem, method="trhg", K=5000000, lower_step=0.5)
    # The timer's thread runs only if the solve lets go of the GIL.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.perf_counter()
    with pytest.raises(KeyboardInterrupt) as caught:
        solver.solve()
    assert caught.value.x == 2 and time.perf_counter() - start < 30  # the steps take minutes
    solver.set(K=100)
    assert solver.hypergradient()[0] == pytest.approx(200000)


def test_a_trial_step_may_leave_the_positive_definite_matrices():
    result = bilevel.solve(
        lambda x, y: (np.trace(y) - 1) ** 2,
        lambda x, y: (
            np.exp(x) * np.trace(y)
            + np.sum((y - y.T) ** 2)
            - 2 * np.log(np.diag(np.linalg.cholesky(y))).sum()
        ),
        0.0,
        9 * np.eye(2),
        method="rhg",
    )
    assert result.x == pytest.approx(np.log(2), abs=1e-5)
    with pytest.raises(bilevel.Error, match="singular"):
        bilevel.solve(
            lambda x, y: y[0, 0], lambda x, y: bilevel.logdet(y), 0, np.zeros((2, 2)), method="rhg"
        )


def highest(x0, **keywords):
    """The x within the bounds that is nearest to (9, 9, ...)."""

    def distance(x, y):
        return sum(np.sum((part - 9) ** 2) for part in (x.values() if isinstance(x, dict) else x))

    return bilevel.solve(distance, lambda x, y: y**2, x0, 0.0, **keywords).x


@pytest.mark.parametrize(
    ("x0", "bounds", "expected"),
    [
        ([0, 0], ([0, 1], [2, 3]), [2, 3]),
        ([0, 0], [np.array([0, 1]), np.array([2, 3])], [2, 3]),
        ([0, 0], (np.array([0, 1]), np.array([0, 1])), [0, 1]),
        ([0, 0], ((0, 0), (1, 1)), [1, 1]),
        ([0, 0], ((1, 0), (2, 3)), [2, 3]),
        ([0, 0], ((0, 1), (1, 2)), [1, 2]),
        ([0, 0], (0, (1, 2)), [1, 2]),
        ([0, 0], [(0, 1), (2, 3)], [1, 3]),
        ([0, 0], [(0, 1)] * 2, [1, 1]),
        ([0, 0], ((0, 5), (1, 2)), [5, 2]),
        ([0, 0], ((0, None), (0, 1)), [9, 1]),
        ([0], [(0, 1)], [1]),
        ([0, 0, 0], ((0, 1), (None, 2), (0, None)), [1, 2, 9]),
        ([0, 0, 0], np.array([[0, 1]] * 3), [1, 1, 1]),
        ((0, 0), [(0, 1), (2, 3)], (1, 3)),
        ((0, 0), (None, (1, 2)), (1, 2)),
        ({"a": 0, "b": 0}, {"a": (0, 1)}, {"a": 1, "b": 9}),
        ({"a": 0, "b": 0}, (0, {"b": 2}), {"a": 9, "b": 2}),
    ],
)
def test_bounds_with_one_reading_are_taken(x0, bounds, expected):
    assert highest(x0, x_bounds=bounds) == pytest.approx(expected, abs=1e-5)


def test_scipys_bounds_are_taken():
    bounds = pytest.importorskip("scipy.optimize").Bounds([0, 2], [1, 3])
    assert highest([0, 0], x_bounds=bounds) == pytest.approx([1, 3])
    assert highest((0, 0), x_bounds=bounds) == pytest.approx((1, 3))


@pytest.mark.parametrize("x0", [[0, 0], (0, 0)])
@pytest.mark.parametrize(
    "bounds",
    [((0, 1), (0, 1)), ([0, 1], [0, 1]), ((0, 1), (2, 3)), [[0, 1], [2, 3]], [(0, 0), (1, 1)]],
)
def test_bounds_with_two_readings_are_refused(x0, bounds):
    with pytest.raises(bilevel.InputError, match="x_bounds has two readings"):
        highest(x0, x_bounds=bounds)


def test_bounds_on_y_are_read_as_those_on_x():
    def y(bounds):
        problem = bilevel.Problem(
            lambda x, y: x, lambda x, y: near(y, 9), 2, [0, 0], y_bounds=bounds
        )
        return bilevel.Solver(problem).y

    assert y(lambda x: [(0, x), (0, 2 * x)]) == pytest.approx([2, 4])
    assert y(lambda x: ((0, 0), (x, 2 * x))) == pytest.approx([2, 4])
    with pytest.raises(bilevel.InputError, match="y_bounds has two readings"):
        y(lambda x: ((0, x), (0, x)))


def test_one_set_for_several_parts_is_refused():
    with pytest.raises(bilevel.InputError, match="all together or each alone"):
        highest((0, 0), x_set=bilevel.Ball(1))
    assert highest((0, 0), x_set=(bilevel.Ball(1), bilevel.Ball(2))) == pytest.approx((1, 2))


def test_threads_may_share_a_problem_with_a_prox():
    def prox(point, step):
        time.sleep(0.001)  # so that the threads build at once
        return np.maximum(point, [0, -1])

    problem = bilevel.Problem(
        lambda x, y: y[0], near, [3, -4], [0, 0], g=lambda x, y: bilevel.proximal(y, prox)
    )
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: bilevel.Solver(problem).y, range(12)))
    np.testing.assert_allclose(answers, [[3, -1]] * 12, atol=1e-5)


def with_all_callbacks():
    problem = bilevel.Problem(
        lambda x, y, d: near(y, d),
        lambda x, y, d: near(y[::-1], x),
        [0, 0],
        [0, 0],
        data=np.ones(2),
        g=lambda x, y, d: bilevel.proximal(y, lambda p, _: np.maximum(p, x - 9)),
        x_set=lambda point: np.minimum(point, 5),
    )
    solver = bilevel.Solver(problem, loader=lambda *_: np.ones(2), tasks=2, method="rhg", K=3)
    return solver.solve(lambda _: False, diagnose=False)


def failing():
    for function in (
        lambda: bilevel.solve(F, f, 0.0, np.zeros(8), callback=lambda _: 1 / 0),
        lambda: bilevel.solve(F, f, 0.0, np.zeros(7)),
    ):
        try:
            function()
        except (ZeroDivisionError, bilevel.InputError):
            pass


def through_a_layer():
    x = pytest.importorskip("torch").zeros((), requires_grad=True)
    bilevel.torch_layer(f, 0.0, np.zeros(8))(x).sum().backward()


def with_a_frame():
    frame = pytest.importorskip("pandas").DataFrame(A)
    bilevel.evaluate(lambda w: (frame @ w).iloc[1:].var(), np.ones(8))


@pytest.mark.parametrize(
    "call",
    [
        lambda: bilevel.solve(F, f, 0.0, np.zeros(8)),
        lambda: bilevel.hypergradient(
            F, f, 0.0, np.zeros(8), lower_constraints=lambda x, y: y <= 9
        ),
        lambda: bilevel.sigmoid(A),
        with_all_callbacks,
        failing,
        through_a_layer,
        with_a_frame,
    ],
)
def test_a_call_frees_its_data_without_the_collector(call, monkeypatch):
    graphs, create = [], bilevel._graph.Graph.__init__

    def watch(graph, *arguments, **keywords):
        create(graph, *arguments, **keywords)
        graphs.append(weakref.ref(graph.pointer))

    call()  # imports leave cycles of their own
    monkeypatch.setattr(bilevel._graph.Graph, "__init__", watch)
    gc.disable()
    try:
        call()
        assert graphs and all(graph() is None for graph in graphs)
    finally:
        gc.enable()
