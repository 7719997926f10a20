"""Each function is run on plain numbers too: a true difference is refused, and nothing else is."""

import random

import numpy as np
import pytest

import bilevel

generator = np.random.default_rng(0)
A, b = generator.normal(size=(50, 3)), generator.normal(size=50)
pytestmark = pytest.mark.filterwarnings("error")


def near(x, y, *data):
    return np.sum((y - x) ** 2)


def sly(a):
    """It differs when traced, though not at zero."""
    return a * (1.001 if isinstance(a, (np.ndarray, float)) else 1)


def problem(F=near, f=near, x0=(0.0, 0.0, 0.0), y0=np.zeros(3), **keywords):  # noqa: B008
    return bilevel.Problem(F, f, np.array(x0), y0, **keywords)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("F", {"F": lambda x, y: near(x, sly(y))}),
        ("F", {"F": lambda x, y: near(x, 9 * sly(y)), "dtype": np.float32}),
        ("F", {"F": lambda x, y: np.log(sly(y)).sum()}),
        ("F", {"F": lambda x, y: np.sqrt(sly(y) - 5).sum(), "y_bounds": (6, None)}),
        ("f", {"f": lambda x, y, d: np.mean((sly(d) @ y) ** 2), "data": A, "batch": 8}),
        ("f", {"f": lambda x, y: near(x, y + np.random.default_rng().normal(size=3))}),
        ("y0", {"y0": sly}),
        ("y_bounds", {"y_bounds": lambda x: (None, sly(x))}),
        ("g", {"g": lambda x, y: np.exp(sly(x)) * bilevel.l1(y)}),
        ("g", {"g": lambda x, y: bilevel.proximal(y, lambda p, step: p / (1 + sly(step)))}),
        ("upper_constraints", {"upper_constraints": lambda x, y: [y <= 9, sly(y)[0] >= -9]}),
        ("lower_constraints", {"lower_constraints": lambda x, y: {"a": 1 == sly(y).sum()}}),
        ("lower_constraints", {"lower_constraints": lambda x, y: b >= A @ np.where(x, sly(y), 0)}),
        ("step", {"step": lambda x, y, k: sly(y)}),
        ("the schedule alpha", {"schedules": {"alpha": lambda x, k: 1 / sly(k)}}),
    ],
)
def test_a_function_that_differs_from_its_graph_is_refused(name, keywords):
    with pytest.raises(bilevel.TraceError, match=rf"^{name} \(.*test_plain_check.py, line \d+\)"):
        problem(**keywords)


def test_evaluate_and_the_layer_check_too():
    with pytest.raises(bilevel.TraceError, match="2.002 on plain numbers, but 2 when traced"):
        bilevel.evaluate(sly, 2.0)
    with pytest.raises(bilevel.TraceError, match="nan when traced"):
        bilevel.evaluate(lambda a: 0 if isinstance(a, float) else np.log(a), -1.0)
    pytest.importorskip("torch")
    with pytest.raises(bilevel.TraceError, match="on plain numbers"):
        bilevel.torch_layer(lambda x, y: near(x, sly(y)), 0.0, 0.0)


FAR = 1e7 + b
HILBERT = 1 / (np.arange(3)[:, None] + np.arange(3) + 1e3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "text",
    [
        "np.mean((FAR + y[0]) ** 2) - np.mean(FAR + y[0]) ** 2",
        "np.sum(A @ y) - A.sum(0) @ y",
        "np.sum((y + 1e9) - 1e9)",
        "np.sum(np.sin(1e6 * (A @ y)))",
        "np.sum(np.tanh(A @ y) == np.sinh(A @ y) / np.cosh(A @ y))",
        "np.sum(np.exp(np.log(A @ y + 9)) <= A @ y + 9)",
        "np.sum(np.sign((A @ y) / 3 * 3 - A @ y))",
        "np.argmax(np.exp(np.log(y[0] + b + 9)) - b) + y[np.argmax(y) - 1]",
        "np.linalg.solve(HILBERT + 1e-9 * np.diag(y), y).sum()",
        "np.sum(np.log(y) + np.sqrt(-1 - x))",
        "np.linalg.cholesky(np.diag(-1 - y * y)).sum()",
        "np.sum(np.exp(1000 * abs(y)))",
        "np.exp(-110 - y @ y)",
        "np.linalg.norm(1e-25 * y)",
        "np.prod(1 / (9 + np.exp(A @ y)))",
        "np.sum(A.astype(np.float32) * y[0]) + y.astype(np.float32).sum()",
        "np.sum(A.astype(np.float16) * y[0])",
        "y.exp().sum()",
        "bilevel.cross_entropy(A * y, np.arange(50) % 3).mean() + bilevel.stop_gradient(y)[0]",
    ],
)
def test_rounding_underflow_ties_and_domains_are_no_differences(text, dtype):
    for seed in range(5):
        problem(eval(f"lambda x, y: {text}"), y0=np.full(3, seed / 7), dtype=dtype)


def test_it_runs_once_on_plain_numbers_and_leaves_all_as_it_was():
    calls, data, own = [], A.copy(), np.random.default_rng(1)

    def f(x, y, d):
        calls.append(type(y))
        d -= d.mean(0)
        y += 1
        return np.sum((d @ y) ** 2)

    state, start = (np.random.get_state()[1:3], random.getstate()), np.zeros(3)
    problem(f=f, y0=start, data=data)
    assert len(calls) == 2 and calls[1] is np.ndarray and (data == A).all() and not start.any()
    np.testing.assert_equal((np.random.get_state()[1:3], random.getstate()), state)

    solver = bilevel.Solver(
        problem(y0=lambda x: x + own.normal(size=3)), method="rhg", K=1, lower_step=1e-12
    )
    expected = np.random.default_rng(1).normal(size=4)
    assert solver.y == pytest.approx(expected[:3]) and own.normal() == expected[3]
    problem(y0=lambda x: x + np.random.default_rng().normal(size=3))


def test_a_run_on_plain_numbers_holds_no_value_far_larger_than_the_inputs():
    def plain_runs(column, width):
        calls = []

        def f(x, y):
            calls.append(isinstance(y, np.ndarray))
            return np.tanh(column * y).mean()

        problem(lambda x, y: y[0], f, y0=np.zeros(width), batch=8, dtype=np.float32)
        return sum(calls)

    assert plain_runs(np.ones((5000, 1)), 100) == 1
    assert plain_runs(np.ones((5000, 1)), 5000) == 0


def test_narrow_data_counts_as_its_numbers():
    pixels = np.array([3, 200], np.uint8)
    assert bilevel.evaluate(lambda p: np.log1p(p * p), pixels) == pytest.approx(np.log([10, 40001]))
