"""Families in which every element bears on every other."""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import lsq_linear

import bilevel

from .problem import Planted, family, least_on_grid


def sumsq(v):
    return np.sum(v**2)


def rotation(r, n):
    return np.linalg.qr(r.normal(size=(n, n)))[0]


def fit(M, t, bounds=(-np.inf, np.inf)):
    """Minimises |M x - t|^2 + |x|^2 / 10."""
    n = M.shape[1]
    stacked = np.vstack([M, np.sqrt(0.1) * np.eye(n)]), np.r_[t, np.zeros(n)]
    return lsq_linear(*stacked, bounds, method="bvls", tol=1e-14).x


def drawn(r, m):
    n = int(r.integers(1, min(m, 40) + 1))
    return n, r.normal(size=(m, n)) / np.sqrt(n), r.normal(size=m)


def tracking(r, m, loss, weight=1.0, x_unit=1.0, y_unit=1.0, shift=0.0, start=0.0):
    """The follower makes y = M x, by any loss that is least at 0, and in any units."""
    n, M, t = drawn(r, m)
    x_unit, y_unit = (u(size) if callable(u) else u for u, size in ((x_unit, n), (y_unit, m)))
    return Planted(
        lambda x, y: weight * (sumsq(y / y_unit - t) + 0.1 * sumsq(x / x_unit - shift)),
        lambda x, y: loss(y / y_unit - M @ (x / x_unit - shift)),
        start * r.normal(size=n),
        start * r.normal(size=m),
        lambda x: y_unit * (M @ (x / x_unit - shift)),
        x_unit * (fit(M, t) + shift),
        weight,
    )


@family(takes_float=True)
def quadratic(r, m):
    return tracking(r, m, sumsq)


@family(takes_float=True)
def quadratic_form(r, m):
    U = rotation(r, m)
    Q = U * r.uniform(0.1, 2, m) @ U.T
    return tracking(r, m, lambda e: e @ Q @ e)


@family(200)
def ill_conditioned(r, m):
    U = rotation(r, m) * 10 ** r.uniform(-4, 0, m)
    return tracking(r, m, lambda e: sumsq(e @ U))


@family(100, takes_float=True)
def mixed_units_of_x(r, m):
    return tracking(r, m, sumsq, x_unit=lambda n: 10 ** r.uniform(-5, 5, n))


@family()
def mixed_units_of_y(r, m):
    return tracking(r, m, sumsq, y_unit=lambda n: 10 ** r.uniform(-5, 5, n))


@family(takes_float=True)
def scaled_objectives(r, m):
    upper, lower = 10 ** r.uniform(-8, 8, 2)
    return tracking(r, m, lambda e: lower * sumsq(e), weight=upper)


@family()
def scaled_variables(r, m):
    return tracking(r, m, sumsq, x_unit=10 ** r.uniform(-8, 9), y_unit=10 ** r.uniform(-8, 9))


@family()
def far_optimum(r, m):
    return tracking(r, m, sumsq, shift=10 ** r.uniform(2, 6))


@family()
def far_start(r, m):
    return tracking(r, m, sumsq, start=10 ** r.uniform(2, 6))


@family(60)
def flat_follower(r, m):
    power = r.choice([4, 6])
    return tracking(r, m, lambda e: np.sum(e**power))


@family()
def weak_curvature(r, m):
    weights = 10 ** r.uniform(-12, 0, m)
    return tracking(r, m, lambda e: np.sum(weights * e**2))


@family(takes_float=True)
def robust_loss(r, m):
    return tracking(r, m, lambda e: np.sum(np.sqrt(1 + e**2)))


@family(100)
def not_convex_with_one_minimum(r, m):
    return tracking(r, m, lambda e: np.sum(np.log1p(e**2)))


@family()
def large_constant_in_f(r, m):
    return tracking(r, m, lambda e: 1e6 + sumsq(e))


def constrained(M, t, best_x, **keywords):
    m, n = M.shape
    return Planted(
        lambda x, y: sumsq(y - t) + 0.1 * sumsq(x),
        lambda x, y: sumsq(y - M @ x),
        keywords.pop("x0", np.zeros(n)),
        np.zeros(m),
        lambda x: M @ x,
        best_x,
        **keywords,
    )


@family(takes_float=True)
def bounds_on_x(r, m):
    _, M, t = drawn(r, m)
    return constrained(M, t, fit(M, t, (-0.1, 0.2)), x_bounds=(-0.1, 0.2))


@family(200)
def upper_equality(r, m):
    n, M, t = drawn(r, m)
    a, H = M.sum(0), M.T @ M + 0.1 * np.eye(n)
    best = np.linalg.solve(np.block([[H, a[:, None]], [a, 0]]), np.r_[M.T @ t, 1])[:n]
    unit = 10 ** r.uniform(-4, 4)
    return constrained(
        M,
        t,
        best,
        upper_constraints=lambda x, y: unit * np.sum(y) == unit,
        holds=lambda x, y: abs(y.sum() - 1) < 1e-5,
    )


@family(200)
def steep_upper_constraint(r, m):
    """A ball, written with a fourth power, from a start far outside it."""
    n, M, t = drawn(r, m)
    best = np.linalg.solve(M.T @ M + 3 * np.eye(n), M.T @ t)
    return constrained(
        M,
        t,
        best,
        x0=10 ** r.uniform(0, 3) * r.normal(size=n),
        upper_constraints=lambda x, y: sumsq(x) ** 2 <= sumsq(best) ** 2,
        holds=lambda x, y: sumsq(x) < sumsq(best) + 1e-5,
    )


@family(200)
def lower_equalities(r, m):
    n, M, t = drawn(r, m + 1)
    A = r.normal(size=(1 + m // 5, m + 1))
    P = null_space(A) @ null_space(A).T
    return Planted(
        lambda x, y: sumsq(y - t) + 0.1 * sumsq(x),
        lambda x, y: sumsq(y - M @ x),
        np.ones(n),
        np.zeros(m + 1),
        lambda x: P @ M @ x,
        fit(P @ M, t),
        lower_constraints=lambda x, y: A @ y == 0,
    )


@family(300, takes_float=True)
def many_solutions(r, m):
    """The follower sets only A y, and F picks the rest."""
    n, M, t = drawn(r, m + 1)
    A = rotation(r, m + 1)[: (m + 1) // 2]
    P = A.T @ A
    return Planted(
        lambda x, y: sumsq(y - t) + 0.1 * sumsq(x),
        lambda x, y: sumsq(A @ (y - M @ x)),
        np.ones(n),
        np.zeros(m + 1),
        lambda x: t + P @ (M @ x - t),
        fit(P @ M, P @ t),
    )


@family(takes_float=True)
def perfect_fit(r, m):
    """F reaches 0, on a whole line of x."""
    n, M, _ = drawn(r, m)
    M = np.c_[M, M[:, 0]]
    best = r.normal(size=n + 1)
    t = M @ best
    F, f = lambda x, y: sumsq(y - t), lambda x, y: sumsq(y - M @ x)
    return Planted(F, f, np.zeros(n + 1), np.zeros(m), lambda x: M @ x, best)


@family(200, takes_float=True)
def softmax_choice(r, m):
    n, M, _ = drawn(r, m + 1)
    best = r.normal(size=n)

    def respond(x):
        return np.exp(M @ x) / np.exp(M @ x).sum()

    t = respond(best)
    return Planted(
        lambda x, y: sumsq(np.exp(y) - t) + 0.01 * sumsq(x - best) + 1,
        lambda x, y: np.sum(np.exp(y)) - np.exp(M @ x - bilevel.logsumexp(M @ x)) @ y,
        np.zeros(n),
        np.zeros(m + 1),
        lambda x: np.log(respond(x)),
        best,
    )


@family(100)
def market_leader(r, m):
    """Stackelberg's leader, against followers whose Cournot game has a potential."""
    a, cost = r.uniform(50, 200), r.uniform(1, 10)
    return Planted(
        lambda x, y: x[0] * (a - cost - x[0] - np.sum(y)),
        lambda x, y: (a - cost - x[0]) * np.sum(y) - (np.sum(y) ** 2 + sumsq(y)) / 2,
        np.zeros(1),
        np.zeros(m),
        lambda x: np.full(m, max(a - cost - x[0], 0) / (m + 1)),
        (a - cost) / 2,
        x_bounds=(0, np.inf),
        y_bounds=(0, None),
        maximize="F f",
    )


def tuned(loss, F, f, m, respond, **keywords):
    """One penalty, whose logarithm is x."""
    best = least_on_grid(lambda grid: np.array([[loss(respond(x))] for x in grid]), [-14.0], [14.0])
    return Planted(F, f, np.zeros(1), np.zeros(m), respond, best, **keywords)


def ridge(r, rows, m):
    A, V, w = r.normal(size=(rows, m)), r.normal(size=(30, m)), r.normal(size=m) / np.sqrt(m)
    a, v = A @ w + r.normal(size=rows), V @ w + r.normal(size=30)
    U, s, W = np.linalg.svd(A, full_matrices=False)

    def loss(y):
        return np.mean((V @ y - v) ** 2)

    return tuned(
        loss,
        lambda x, y: loss(y),
        lambda x, y: np.mean((A @ y - a) ** 2) + np.exp(x[0]) * sumsq(y),
        m,
        lambda x: s / (s**2 + rows * np.exp(x[0])) * (a @ U) @ W,
    )


@family(200, takes_float=True)
def tall_ridge(r, m):
    return ridge(r, 2 * m + 3, m)


@family(takes_float=True)
def wide_ridge(r, m):
    return ridge(r, 1 + m // 2, m + 2)


@family(200)
def lasso(r, m):
    """The design is orthogonal, so the fit is a soft threshold."""
    A, w = rotation(r, m), r.normal(size=m) * (r.uniform(size=m) < 0.5)
    a = A @ w + 0.3 * r.normal(size=m)
    return tuned(
        lambda y: sumsq(y - w),
        lambda x, y: sumsq(y - w),
        lambda x, y: sumsq(A @ y - a) / 2,
        m,
        lambda x: np.sign(a @ A) * np.maximum(abs(a @ A) - np.exp(x[0]), 0),
        g=lambda x, y: np.exp(x[0]) * bilevel.l1(y),
    )
