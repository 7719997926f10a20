"""What a result promises: it has passed the check, or says that it has not."""

import warnings

import numpy as np
import pytest

import bilevel


def ridge(rows, features, seed=0):
    r = np.random.default_rng(seed)
    A, V = r.normal(size=(rows, features)), r.normal(size=(20, features))
    w = r.normal(size=features)
    return A, A @ w + r.normal(size=rows), V, V @ w + r.normal(size=20)


def test_a_penalty_on_more_features_than_rows_does_not_fit_the_validation_set():
    A, a, V, v = ridge(10, 15)
    got = bilevel.solve(
        lambda x, w: np.mean((V @ w - v) ** 2),
        lambda x, w: np.mean((A @ w - a) ** 2) + np.exp(x) * np.sum(w**2),
        0.0,
        np.zeros(15),
    )
    assert (got.status, got.warnings) == ("converged", [])
    assert got.F == pytest.approx(8.2334, abs=1e-3)
    assert got.plan.startswith("The lower level is a strictly convex quadratic.")


def test_an_optimum_at_a_penalty_of_exactly_zero_is_warned_of():
    A, a, V, v = ridge(10, 40)
    with pytest.warns(bilevel.ResultWarning, match="only at this very x.*Beside it, F is"):
        got = bilevel.solve(
            lambda x, w: np.mean((V @ w - v) ** 2),
            lambda x, w: np.mean((A @ w - a) ** 2) + x * np.sum(w**2),
            0.0,
            np.zeros(40),
            x_bounds=(0, None),
        )
    assert got.F < 1e-6


def test_the_plan_follows_data_that_is_bound_again():
    problem = bilevel.Problem(
        lambda x, y, w: np.sum((y - 1) ** 2),
        lambda x, y, w: np.sum(w * np.exp(y) + (y - x) ** 4),
        np.zeros(3),
        np.zeros(3),
        data=np.ones(3),
        y_bounds=(-2, 2),
    )
    solver = bilevel.Solver(problem)
    assert "is strictly convex, and the problem has 3 independent" in solver.solve().plan
    problem.bind(np.array([1, -0.01, 1]))
    assert "not known to be convex" in solver.solve().plan


def test_each_solve_has_its_own_budget():
    A, a, V, v = ridge(30, 8)

    def F(x, w, d):
        return np.mean((V @ w - v) ** 2)

    def f(x, w, d):
        return np.mean((A @ w - d) ** 2) + np.exp(x) * np.sum(w**2)

    problem = bilevel.Problem(F, f, 0.0, np.zeros(8), data=a)
    solver = bilevel.Solver(problem, iters=100)
    for noise in range(2, 7):
        d = a + noise * np.random.default_rng(noise).normal(size=30)
        problem.bind(d)
        fresh = bilevel.solve(F, f, 0.0, np.zeros(8), data=d)
        assert solver.solve().F == pytest.approx(fresh.F, rel=1e-7)


def test_a_hypergradient_leaves_a_saddle_and_fails_without_a_minimum():
    for method in ("auto", "rhg"):
        got = bilevel.hypergradient(
            lambda x, y: (y**2 - 1.5) ** 2, lambda x, y: (y**2 - x) ** 2, 2.0, 0.0, method=method
        )
        assert got == pytest.approx((0.25, 1))
    with pytest.raises(bilevel.Error, match="no minimiser") as raised:
        bilevel.hypergradient(lambda x, y: y, lambda x, y: np.exp(x - y), 0.0, 0.0)
    assert raised.value.status == "unsolved"


def test_a_response_does_not_depend_on_the_call_before():
    problem = bilevel.Problem(lambda x, y: y, lambda x, y: (y * y - 1) ** 2 / 4 - x * y, 0.0, 0.0)
    used = bilevel.Solver(problem, method="rhg")
    used.hypergradient(0.2)
    assert used.hypergradient(-0.1) == bilevel.Solver(problem, method="rhg").hypergradient(-0.1)


def test_a_lower_level_without_a_minimum_says_so_and_gives_no_advice_in_force():
    with warnings.catch_warnings(action="ignore"):
        got = bilevel.solve(
            lambda x, y: (x - 1) ** 2 + np.sum(np.tanh(y)),
            lambda x, y: np.sum(np.exp(x - y)),
            0.0,
            np.zeros(20),
            iters=20,
        )
    assert got.status == "lower_unsolved"
    assert "no minimiser" in got.warnings[0]
    assert not any("K = auto" in text or "method auto" in text for text in got.warnings)


def test_a_time_limit_ends_a_solve_within_a_step():
    problem = bilevel.Problem(lambda x, y: (y - 1) ** 2, lambda x, y: (y - x) ** 2, 0.0, 0.0)
    endless = {"optimizer": "gd", "lr": 1e-12, "iters": 1e12, "time_limit": 0.5}
    assert bilevel.Solver(problem, method="rhg", **endless).solve().status == "out_of_time"
    with pytest.raises(bilevel.Error, match="time-limit passed before"):
        bilevel.Solver(problem, K=5000000, time_limit=1e-4).solve()


def test_starts_are_made_at_any_size_and_by_any_method():
    def F(x, y):
        return (np.mean(y) ** 2 - 4) ** 2 + np.mean(y) + 0.01 * np.sum((y - np.mean(y)) ** 2)

    arguments = F, lambda x, y: np.sum((y - x) ** 2), 2.0, np.zeros(400)
    for options in ({}, {"method": "rhg", "starts": 9}, {"method": "rhg", "K": 5, "starts": 9}):
        assert bilevel.solve(*arguments, x_bounds=(-3, 3), **options).x < 0
    assert bilevel.solve(*arguments, x_bounds=(-3, 3), starts=1).x > 0
    with pytest.raises(bilevel.InputError, match="starts needs"):
        bilevel.solve(*arguments, method="soba", starts=3)


def test_penalties_that_run_far_out_leave_y_solved_and_no_way_down():
    A, a, V, v = ridge(60, 30, seed=1)

    def phi(x):
        return np.mean((V @ np.linalg.solve(A.T @ A + np.diag(np.exp(x)), A.T @ a) - v) ** 2)

    arguments = (
        lambda x, w: np.mean((V @ w - v) ** 2),
        lambda x, w: np.sum((A @ w - a) ** 2) + np.sum(np.exp(x) * w**2),
    )
    far = np.where(np.arange(30) % 7, 1.0, 200.0)
    assert bilevel.hypergradient(*arguments, far, np.zeros(30))[0] == pytest.approx(phi(far))
    got = bilevel.solve(*arguments, np.zeros(30), np.zeros(30), starts=1)
    assert got.F == pytest.approx(phi(got.x))
    for i in np.flatnonzero(got.x < -15):
        assert phi(np.where(np.arange(30) == i, -8, got.x)) > got.F - 1e-8


def test_a_tiny_bound_does_not_trap_y():
    got = bilevel.hypergradient(
        lambda x, y: y, lambda x, y: y * np.log(y) + x * y, 2.0, 1.0, y_bounds=(1e-15, None)
    )
    assert got == pytest.approx((np.exp(-3), -np.exp(-3)))


def test_a_tie_between_wells_is_warned_of():
    with pytest.warns(bilevel.ResultWarning, match="only at this very x"):
        bilevel.solve(
            lambda x, y: x + (y - 1) ** 2,
            lambda x, y: (y**2 - 1) ** 2 + x * y,
            1.0,
            0.0,
            x_bounds=(0, 2),
        )


@pytest.mark.parametrize(
    "penalty",
    [lambda c, w: c * w @ w, lambda c, w: w @ (w * c * 2 / 2), lambda c, w: np.sum(c * w * w)],
)
def test_a_ridge_is_strictly_convex_wherever_its_weight_stands(penalty):
    a = np.array([0.1, -0.2, 0.6])
    got = bilevel.solve(
        lambda x, w: np.sum((w - 0.8) ** 2),
        lambda x, w: (a @ w - 0.7) ** 2 + penalty(np.exp(x), w),
        0.0,
        np.zeros(3),
    )
    assert got.plan.startswith("The lower level is a strictly convex quadratic.")
    assert got.y == pytest.approx(a * 0.8 * a.sum() / (a @ a))
