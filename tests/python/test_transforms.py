"""scan and grad, against loops written out and derivatives by hand."""

import numpy as np
import pytest

import bilevel

random = np.random.default_rng(0)


def written_out(step, state, xs, reverse=False):
    outputs = [None] * len(xs)
    for t in range(len(xs))[:: -1 if reverse else 1]:
        state, outputs[t] = step(state, xs[t])
    return state, np.stack(outputs)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("options", [{"method": "bda", "K": 4, "lower_step": 0.05}, {}])
def test_a_scan_has_the_hypergradient_of_its_steps(reverse, options):
    def objectives(loop):
        def path(u):
            def step(state, push):
                speed = state["speed"] + 0.1 * (push - np.sin(state["angle"]))
                return {"angle": state["angle"] + 0.1 * speed, "speed": speed}, state["angle"]

            return loop(step, {"angle": 1.0, "speed": 0.0}, u, reverse=reverse)

        def f(x, u):
            last, angles = path(u)
            return np.exp(x[0]) * angles @ angles + np.exp(x[1]) * last["speed"] ** 2 + u @ u

        return lambda x, u: np.sum((path(u)[1] - 0.5) ** 2), f

    got, expected = (
        bilevel.hypergradient(*objectives(loop), np.zeros(2), np.zeros(15), **options)
        for loop in (bilevel.scan, written_out)
    )
    assert got[0] == pytest.approx(expected[0], rel=1e-9)
    np.testing.assert_allclose(got[1], expected[1], rtol=1e-7)


def test_a_scan_takes_plain_arrays_trees_masks_and_labels():
    table, picks = random.normal(size=(4, 2)), np.array([3, 0, 0, 2, 1])

    def step(state, row):
        total, seen = state
        total += bilevel.take(table, row["pick"]) * row["weight"]
        return (total, seen | (row["pick"] == 2)), [total, None, seen]

    rows = {"pick": picks, "weight": np.arange(5.0)}
    start = np.zeros(2)
    (total, seen), (totals, nothing, flags) = bilevel.scan(step, (start, False), rows)
    np.testing.assert_allclose(totals, np.cumsum(table[picks] * np.arange(5)[:, None], 0))
    np.testing.assert_array_equal(total, totals[-1])
    assert seen and nothing is None and flags.tolist() == [False] * 4 + [True] and not start.any()
    assert bilevel.scan(lambda a, _: (2 * a, None), 1, length=10) == (1024, None)
    assert bilevel.scan(lambda _, a: (None, a * a), None, [1, 2, 3])[1].tolist() == [1, 4, 9]


def test_a_scan_on_plain_arrays_may_use_traced_values_from_outside():
    def f(x, y):
        return (bilevel.scan(lambda a, _: (a * y, None), 1.0, length=3)[0] - x) ** 2

    result = bilevel.solve(lambda x, y: (y - 2) ** 2, f, 1.0, 1.0)
    assert result.status == "converged" and result.x == pytest.approx(8, rel=1e-5)


@pytest.mark.parametrize(
    "step, xs, message",
    [
        (lambda a, b: a + b, np.ones(3), r"must return \(state, output\)"),
        (
            lambda a, b: (a + b, None),
            np.ones((3, 2)),
            r"starts as \[\], but the step makes it \[2\]",
        ),
        (lambda a, b: (a, None), (np.ones(3), np.ones(4)), "one number of steps"),
        (lambda a, b: (a, None), None, "one number of steps"),
        (lambda a, b: (a + random.normal(), None), np.ones(3), "on plain numbers"),
        (lambda a, b: (a if b > 0 else b, None), np.ones(3), "np.where"),
    ],
)
def test_a_scans_mistakes_are_named(step, xs, message):
    with pytest.raises((bilevel.TraceError, bilevel.InputError), match=message):
        bilevel.scan(step, 0.0, xs)


def test_gradients_nest_without_confusing_their_variables():
    def outer(a):
        return a * bilevel.grad(lambda b: a + b)(a)

    assert bilevel.grad(outer)(3.0) == 1
    assert bilevel.grad(bilevel.grad(np.sin))(1) == pytest.approx(-np.sin(1))
    slopes = bilevel.grad(lambda c, w, k: c * np.sum(w["a"] ** k), (1, 0))(2, {"a": [1, 2]}, k=3)
    assert slopes[0]["a"].tolist() == [6, 24] and slopes[1] == 9
    with pytest.raises(bilevel.InputError, match="one element"):
        bilevel.grad(np.sin)(np.ones(2))


def test_gradient_matching_has_the_hypergradient_of_its_formula():
    A, b, S = random.normal(size=(9, 3)), random.normal(size=9), random.normal(size=(4, 3))

    def loss(w, rows, targets):
        return np.mean((rows @ w - targets) ** 2)

    def by_hand(w, rows, targets):
        return 2 * rows.T @ (rows @ w - targets) / len(rows)

    got, expected = (
        bilevel.hypergradient(
            lambda x, w, slope=slope: np.sum((slope(w, S, x) - slope(w, A, b)) ** 2),
            lambda x, w: loss(w, S, x),
            np.ones(4),
            np.zeros(3),
        )
        for slope in (bilevel.grad(loss), by_hand)
    )
    np.testing.assert_allclose(got[1], expected[1], rtol=1e-9)


def test_a_physics_informed_loss_finds_the_rate():
    times = np.linspace(0, 1, 30)

    def curve(w, t):
        return 1 + sum(w[i] * t ** (i + 1) for i in range(6))

    def residual(rate, w):
        slopes = bilevel.grad(lambda t: np.sum(curve(w, t)))(times)
        return np.mean((slopes + rate * curve(w, times)) ** 2)

    result = bilevel.solve(
        lambda rate, w: np.sum((curve(w, times) - np.exp(-1.5 * times)) ** 2),
        residual,
        0.5,
        np.zeros(6),
    )
    assert result.status == "converged" and result.x == pytest.approx(1.5, abs=1e-3)


def test_grad_passes_on_what_is_auxiliary():
    slope, aux = bilevel.grad(lambda a: (np.sum(a**2), {"twice": 2 * a}), has_aux=True)(np.ones(2))
    np.testing.assert_array_equal([slope, aux["twice"]], np.full((2, 2), 2))


@pytest.mark.filterwarnings("ignore::bilevel.ResultWarning")
def test_a_lower_level_that_stops_being_solved_midway_still_gives_a_result():
    draws, times = np.random.default_rng(0), np.linspace(0, 1, 20)
    start = {
        "a": draws.normal(size=12),
        "b": draws.normal(size=12),
        "c": draws.normal(size=12) * 0.3,
    }

    def u(w, t):
        return np.tanh(t[:, None] * w["a"] + w["b"]) @ w["c"]

    def f(x, w):
        bend = bilevel.grad(lambda t: bilevel.grad(lambda t: u(w, t).sum())(t).sum())(times)
        ends = u(w, np.array([0.0, 1]))
        return np.mean((bend + x * np.sin(np.pi * times)) ** 2) + 10 * np.sum(ends**2)

    result = bilevel.solve(
        lambda x, w: np.mean((u(w, times) - np.sin(np.pi * times)) ** 2), f, 5.0, start
    )
    assert result.x == pytest.approx(np.pi**2, rel=0.01)
