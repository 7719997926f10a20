"""Convex lower levels with kinks, cones and many constraints, written the natural way."""

import numpy as np
import pytest

import bilevel

optimize = pytest.importorskip("scipy.optimize")
norm = np.linalg.norm


def followers(r, n):
    """By name: f, and the keywords. x is a target for y, and then a weight."""
    A, t = r.normal(size=(2 * n + 1, n)), r.choice([-1.0, 1.0], 2 * n + 1)
    B, w = r.normal(size=(2 * n + 1, n)), r.uniform(0.5, 2, n - 1)

    def near(x, y):
        return np.sum((y - x[:-1]) ** 2) / 2

    def within(*rules):
        return near, {"lower_constraints": lambda x, y: [rule(x[-1], y) for rule in rules]}

    def plus(term):
        return lambda x, y: near(x, y) + x[-1] * term(y), {}

    return {
        "deviations": (lambda x, y: np.sum(abs(A @ y - B @ x[:-1] - x[-1])), {}),
        "largest deviation": (lambda x, y: np.max(abs(A @ y - B @ x[:-1] - t * x[-1])), {}),
        "hinge": plus(lambda y: np.mean(np.maximum(0, 1 - t * (A @ y)))),
        "quantile": plus(lambda y: np.mean(np.maximum(0.2 * (A @ y - t), 0.8 * (t - A @ y)))),
        "variation": plus(lambda y: bilevel.l1(np.diff(y), w)),
        "norm": plus(lambda y: norm(A @ y - t)),
        "pairs": plus(lambda y: np.sum(np.hypot(y[1:], y[:-1]))),
        "columns": plus(lambda y: np.sum(norm(np.stack([y[1:], np.diff(y)]), axis=0))),
        "concave": (lambda x, y: np.sum(np.minimum(y, x[-1])) - near(x, y), {"maximize": "f"}),
        "logistic": (
            lambda x, y: np.sum(np.logaddexp(0, A @ (y - x[:-1]))) + x[-1] * np.sum(abs(y)),
            {},
        ),
        "l1 ball": within(lambda s, y: np.sum(abs(y)) <= s),
        "ball": within(lambda s, y: norm(y) <= s, lambda s, y: y[0] >= -0.1),
        "repeated": within(
            lambda s, y: np.max(y) <= s, lambda s, y: y <= s, lambda s, y: 2 * y <= 2 * s
        ),
        "order": within(lambda s, y: y[1:] >= y[:-1], lambda s, y: np.sum(y) == s),
        "ellipsoid": within(lambda s, y: np.sum((A @ y) ** 2) <= s),
        "entropy": (
            lambda x, y: np.sum(y * np.log(y)) - x[:-1] @ y,
            {"y_bounds": (0, None), "lower_constraints": lambda x, y: np.sum(y) == x[-1]},
        ),
    }


@pytest.mark.parametrize("n", [3, 12, 45])
@pytest.mark.parametrize("name", followers(np.random.default_rng(0), 2))
def test_hypergradients_match_finite_differences(name, n):
    r = np.random.default_rng([n, len(name)])
    f, keywords = followers(r, n)[name]
    x, c = np.r_[r.normal(size=n), r.uniform(0.3, 0.8)], r.normal(size=n)
    problem = bilevel.Problem(lambda x, y: c @ y + np.sum(y**2), f, x, np.full(n, 0.01), **keywords)
    solver = bilevel.Solver(problem)
    gradient = solver.hypergradient(x)[1]
    for _ in range(2):
        move = 1e-4 * r.normal(size=n + 1)
        change = (solver.hypergradient(x + move)[0] - solver.hypergradient(x - move)[0]) / 2
        assert gradient @ move == pytest.approx(change, abs=1e-3 * norm(gradient) * 1e-4 + 1e-9)


def test_least_absolute_deviations_agree_with_a_linear_programme():
    r = np.random.default_rng(0)
    A, b = r.normal(size=(300, 8)), r.normal(size=300)
    equations = np.c_[A, np.eye(300), -np.eye(300)]
    bounds = [(None, None)] * 8 + [(0, None)] * 600
    right = optimize.linprog(np.r_[np.zeros(8), np.ones(600)], None, None, equations, b, bounds)
    problem = bilevel.Problem(lambda x, y: y[0], lambda x, y: bilevel.l1(A @ y - x), b, np.zeros(8))
    assert bilevel.Solver(problem).y == pytest.approx(right.x[:8], abs=1e-7)


def test_of_many_medians_the_best_for_the_leader_is_taken():
    got = bilevel.hypergradient(
        lambda x, y: y, lambda x, y: np.sum(abs(y - x)), [1.0, 2.0, 5.0, 9.0], 0.0
    )
    assert np.hstack(got) == pytest.approx([2, 0, 1, 0, 0], abs=1e-5)


def test_an_isotonic_fit_of_thousands():
    d = np.random.default_rng(0).normal(size=2000)
    got = bilevel.solve(
        lambda x, y: np.mean((y - 1) ** 2) + (x - 1) ** 2,
        lambda x, y: np.sum((y - d - x) ** 2),
        1.0,
        np.zeros(2000),
        lower_constraints=lambda x, y: y[1:] >= y[:-1],
    )
    assert (got.status, got.F) == ("converged", pytest.approx(0.00221667, abs=1e-8))


@pytest.mark.parametrize("start", [0.0, 2.0])
def test_an_optimum_on_the_edge_of_feasibility_is_found_from_either_side(start):
    d = np.random.default_rng(1).uniform(-1, 3, 31)
    got = bilevel.solve(
        lambda x, y: np.sum((x - d) ** 2) + np.sum(y),
        lambda x, y: np.sum(y**2),
        np.full(31, start),
        np.zeros(31),
        lower_constraints=lambda x, y: [y >= 1, y <= x],
    )
    assert got.status == "converged"
    assert got.x == pytest.approx(np.maximum(d, 1), abs=1e-4)


@pytest.mark.parametrize("start", [0.0, 0.5])
def test_capacities_shrink_until_they_just_carry_the_demand(start):
    n = 80
    price = np.random.default_rng(2).uniform(1, 2, n)
    got = bilevel.solve(
        lambda x, y: np.sum(price * x**2),
        lambda x, y: np.sum((y - 1) ** 2),
        np.full(n, start),
        np.zeros(n),
        x_bounds=(0, 1),
        lower_constraints=lambda x, y: [y <= x, np.sum(y) == 20],
    )
    assert (got.status, got.F) == ("converged", pytest.approx(400 / np.sum(1 / price), rel=1e-5))


def test_lower_levels_without_a_solution_are_told_apart():
    def F(x, y):
        return np.sum(y)

    with pytest.raises(bilevel.Error, match="falls without end"):
        bilevel.hypergradient(F, lambda x, y: np.sum(abs(y) - x * y), 2.0, np.zeros(3))
    with pytest.raises(bilevel.Error, match="no feasible point"):
        bilevel.hypergradient(
            F,
            lambda x, y: np.sum(abs(y)),
            2.0,
            np.zeros(3),
            lower_constraints=lambda x, y: [y >= x, np.sum(y) <= 1],
        )


def soft(a, threshold):
    return np.sign(a) * np.maximum(abs(a) - threshold, 0)


def test_a_huge_cost_hides_no_other():
    problem = bilevel.Problem(
        lambda x, y: (x - 0.5) ** 2 + 2 * y[0],
        lambda x, y: np.array([1, 4 / 3, 1e9]) @ y,
        0.8,
        np.zeros(3),
        x_bounds=(0.5, 1.5),
        y_bounds=(0, 1),
        lower_constraints=lambda x, y: np.sum(y) == x,
    )
    assert bilevel.Solver(problem).solve().y == pytest.approx([0.5, 0, 0], abs=1e-6)


@pytest.mark.parametrize(("weight", "offset"), [(0, 0), (0.3, 1e6), (1e10, 0)])
def test_variation_at_extreme_weights_and_offsets(weight, offset):
    a = np.array([0.0, 2.0])
    got = bilevel.hypergradient(
        lambda x, y: y[1] - offset,
        lambda x, y: np.sum((y - a - offset) ** 2) / 2 + x * abs(y[1] - y[0]),
        float(weight),
        np.zeros(2),
    )
    assert got == pytest.approx((max(2 - weight, 1), -(weight < 1)), abs=1e-6)


def test_mixed_units_and_a_square_in_any_spelling():
    s, a = np.logspace(-3, 3, 40), np.random.default_rng(0).normal(size=40)

    def f(x, y):
        return (y / s - a) @ np.eye(40) @ (y / s - a) / 2 + x * np.sum(abs(y / s))

    y = bilevel.Solver(bilevel.Problem(lambda x, y: y[0], f, 0.5, np.zeros(40))).y
    assert y / s == pytest.approx(soft(a, 0.5), abs=1e-6)


def test_a_long_norm():
    a = np.random.default_rng(0).normal(size=3000)
    got = bilevel.hypergradient(
        lambda x, y: a @ y,
        lambda x, y: np.sum((y - a) ** 2),
        2.0,
        np.zeros(3000),
        lower_constraints=lambda x, y: norm(y) <= x,
    )
    assert got == pytest.approx((2 * norm(a), norm(a)))


def ista(gradient, weight, size, step):
    w = np.zeros(size)
    for _ in range(20000):
        w, before = soft(w - step * gradient(w), step * weight), w
        if norm(w - before) < 1e-14:
            break
    return w


def assert_slope(solver, x, share=1e-4, step=1e-5):
    gradient = solver.hypergradient(x)[1]
    move = step * np.random.default_rng(0).normal(size=np.shape(x))
    change = (solver.hypergradient(x + move)[0] - solver.hypergradient(x - move)[0]) / 2
    assert np.sum(gradient * move) == pytest.approx(change, abs=share * norm(gradient) * norm(move))


@pytest.mark.parametrize("start", [0.0, 1.0])
@pytest.mark.parametrize("is_logistic", [False, True])
def test_a_wide_lasso_agrees_with_proximal_descent(is_logistic, start):
    r = np.random.default_rng(3)
    A = r.normal(size=(60, 400))
    t = np.sign(A[:, :4].sum(axis=1))

    def f(x, w):
        fit = np.logaddexp(0, -t * (A @ w)) if is_logistic else (A @ w - t) ** 2 / 2
        return np.mean(fit) + np.exp(x[1]) * (w @ w) / 2 + bilevel.l1(w, np.exp(x[0]))

    def gradient(w):
        return A.T @ (-t / (1 + np.exp(t * (A @ w))) if is_logistic else A @ w - t) / 60 + 0.01 * w

    x = np.log([0.08, 0.01])
    solver = bilevel.Solver(bilevel.Problem(lambda x, w: w @ A[0], f, x, np.full(400, start)))
    assert solver.y == pytest.approx(ista(gradient, 0.08, 400, 60 / norm(A, 2) ** 2), abs=1e-6)
    assert_slope(solver, x)


def picture(side):
    row, column = np.mgrid[:side, :side] / side
    clean = 1.0 * (np.hypot(row - 0.5, column - 0.4) < 0.3)
    return clean, clean + 0.2 * np.random.default_rng(0).normal(size=clean.shape)


ROUGHNESS = {
    "abs": lambda a, b: abs(a) + abs(b),
    "hypot": np.hypot,
    "root": lambda a, b: np.sqrt(a**2 + 2 * b**2),
    "one-sided": lambda a, b: np.maximum(a, 0) - np.minimum(b, a),
}


@pytest.mark.parametrize("bounds", [None, (0, 0.9)])
@pytest.mark.parametrize("name", ROUGHNESS)
def test_dual_ascent_agrees_with_the_interior_point(name, bounds):
    clean, noisy = picture(46)

    def f(x, u):
        rough = ROUGHNESS[name](np.diff(u, axis=0)[:, :-1], np.diff(u, axis=1)[:-1])
        return np.sum((u - x[1] * noisy) ** 2) / 2 + x[0] * np.sum(rough)

    def solver(**keywords):
        x, F = np.array([0.1, 0.9]), lambda x, u: np.mean((u - clean) ** 2)
        return bilevel.Solver(bilevel.Problem(F, f, x, noisy, y_bounds=bounds, **keywords))

    # A constraint, though idle, leaves only the interior point.
    dual, interior = solver(), solver(lower_constraints=lambda x, u: u[0, 0] <= 9)
    (F, gradient), (right_F, right_gradient) = dual.hypergradient(), interior.hypergradient()
    assert F == pytest.approx(right_F, rel=1e-5)
    assert gradient == pytest.approx(right_gradient, abs=2e-3 * norm(right_gradient))
    assert dual.y == pytest.approx(interior.y, abs=1e-3)


def test_an_image_is_denoised_by_dual_ascent_in_either_precision():
    clean, noisy = picture(50)

    def f(x, u):
        return np.sum((u - noisy) ** 2) + np.exp(x) * sum(
            np.sum(abs(np.diff(u, axis=axis))) for axis in (0, 1)
        )

    got = [
        bilevel.solve(lambda x, u: np.mean((u - clean) ** 2), f, -3.0, noisy, dtype=dtype)
        for dtype in (np.float64, np.float32)
    ]
    assert "Ascent on its dual" in " ".join(got[0].notes)
    assert [one.status for one in got] == ["converged"] * 2
    assert got[1].F == pytest.approx(got[0].F, rel=3e-3)


def test_tolls_on_every_road_reach_the_system_optimum():
    r = np.random.default_rng(4)
    free, slope = r.uniform(1, 3, 60), r.uniform(0.5, 2, 60)

    def marginal(level):
        return np.maximum(level - free, 0) / (2 * slope)

    best = marginal(optimize.brentq(lambda level: marginal(level).sum() - 20, 0, 9))
    got = bilevel.solve(
        lambda x, v: (free + slope * v) @ v,
        lambda x, v: (free + x + slope * v / 2) @ v,
        np.zeros(60),
        np.zeros(60),
        x_bounds=(0, None),
        y_bounds=(0, None),
        lower_constraints=lambda x, v: np.sum(v) == 20,
    )
    assert (got.status, got.F) == (
        "converged",
        pytest.approx((free + slope * best) @ best, rel=2e-6),
    )


L1_SPELLINGS = {
    "g": lambda w, u: bilevel.l1(w, abs(u)),
    "abs": lambda w, u: np.sum(abs(u * w)),
    "norm": lambda w, u: np.linalg.norm(-w / (1 / u), 1),
    "parts": lambda w, u: bilevel.l1(u[1:] * w[1:]) + abs(u[0]) * abs(w[0]),
    "mean": lambda w, u: w.size * np.mean(abs(u).reshape(2, -1).T * abs(w.reshape(2, -1).T)),
}


@pytest.mark.parametrize("name", L1_SPELLINGS)
def test_a_lasso_with_copied_columns_in_any_spelling(name):
    r = np.random.default_rng(5)
    A, B = r.normal(size=(2, 80, 150))
    u = np.tile(r.choice([-1.0, 0.5, 2.0], 150), 2)
    t = A[:, :5].sum(axis=1) + r.normal(size=80)

    def f(x, w):
        return np.mean((np.c_[A, A] @ w - t) ** 2) / 2 + np.exp(x) * L1_SPELLINGS[name](w, u)

    def right(x):
        step = 80 / norm(A, 2) ** 2
        w = ista(lambda w: A.T @ (A @ w - t) / 80, np.exp(x) * abs(u[:150]), 150, step)
        return np.mean((B @ w - t) ** 2)

    def F(x, w):
        return np.mean((B @ (w[:150] + w[150:]) - t) ** 2)

    solver = bilevel.Solver(bilevel.Problem(F, f, -1.5, np.zeros(300)))
    slope = (right(-1.5 + 1e-5) - right(-1.5 - 1e-5)) / 2e-5
    assert solver.hypergradient() == pytest.approx((right(-1.5), slope), rel=1e-5)
    assert "kinks" not in solver.solve().plan
