"""Small random problems with a linear or quadratic follower, and their optima over all faces."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

import bilevel

KINDS = ["linear", "tolls", "prices", "convex", "quadratic follower", "products", "smooth"]


@dataclass
class Draw:
    """f = (d + D x) y + y Q y / 2, with A x + B y <= b, of which the first `equal` hold exactly.

    F is a function of z = (x, y, u), and G z <= g couples the levels.
    """

    d: np.ndarray
    D: np.ndarray
    Q: np.ndarray
    A: np.ndarray
    B: np.ndarray
    b: np.ndarray
    equal: int
    top: np.ndarray
    whole: np.ndarray
    G: np.ndarray
    g: np.ndarray
    c: np.ndarray
    H: np.ndarray
    is_soft: bool

    def F(self, z):
        soft = np.sum(np.exp(z[: self.whole.size + 1] / 2)) if self.is_soft else 0
        return self.c @ z + (z @ self.H @ z / 2 if self.H.any() else 0) + soft

    def solve(self, x_unit=1.0, y_unit=1.0, f_unit=1.0, F_unit=1.0, **options):
        """The units multiply what they name."""
        uses_prices = np.r_[self.c[None], self.H, self.G][:, -self.b.size :].any()

        def z_of(x, y):
            u = np.zeros(self.b.size)
            if uses_prices:
                u = np.concatenate([bilevel.multiplier(name) for name in rows(x, y)])
            return np.concatenate([x / x_unit, y / y_unit, u * y_unit / f_unit])

        def rows(x, y):
            room, n = (self.b - self.A @ x / x_unit) * y_unit - self.B @ y, self.equal
            return ({"equal": room[:n] == 0} if n else {}) | {"rest": room[n:] >= 0}

        def f(x, y):
            y = y / y_unit
            square = y @ self.Q @ y / 2 if self.Q.any() else 0
            return f_unit * ((self.d + self.D @ x / x_unit) @ y + square)

        return bilevel.solve(
            lambda x, y: F_unit * self.F(z_of(x, y)),
            f,
            np.zeros(self.whole.size),
            np.zeros(self.d.size),
            x_bounds=(0, 2 * x_unit),
            y_bounds=(0, self.top * y_unit),
            integer=self.whole,
            lower_constraints=rows,
            upper_constraints=(lambda x, y: self.G @ z_of(x, y) <= self.g) if self.g.size else None,
            progress=False,
            **options,
        )


def draw(seed):
    """Small whole coefficients, so that ties and degeneracy are the rule."""
    r = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    nx, ny, m = r.integers(1, 3), r.integers(1, 4), r.integers(1, 4)
    n = nx + ny + m

    def some(*shape, share=0.7):
        return r.integers(-3, 4, shape) * (r.random(shape) < share) * 1.0

    B = some(m, ny)
    B = np.sign(B) if r.random() < 0.4 else B  # often a network
    B[~B.any(axis=1), 0] = 1
    D = some(ny, nx, share=0.7 if kind in ("tolls", "prices") or r.random() < 0.3 else 0)
    root = some(ny, r.integers(1, 3), share=0.8 if kind == "quadratic follower" else 0)
    H, c, G = np.zeros((n, n)), some(n), some(r.integers(2), n)
    c[-m:] *= kind == "prices"
    G[:, -m:] *= kind == "prices"
    whole = r.random(nx) < (1 if kind == "products" else 0.3)
    if kind == "tolls":
        H[nx:-m, :nx] = -D
    if kind == "products":
        H[nx:-m, :nx] = some(ny, nx)
    if kind in ("convex", "quadratic follower"):
        H[:-m, :-m] = (half := some(n - m, 2)) @ half.T / 2
    return Draw(
        some(ny),
        D,
        root @ root.T,
        some(m, nx, share=0 if kind == "tolls" else 0.6),
        B,
        r.integers(0, 7, m) * 1.0,
        int(m > 1 and r.random() < 0.3),
        np.where(r.random(ny) < (1 if kind in ("products", "smooth") else 0.8), 3.0, np.inf),
        whole,
        G,
        r.integers(0, 5, len(G)) * 1.0,
        c,
        H + H.T,
        kind == "smooth",
    )


def faces(p):
    """Each as rows on (x, y, u) with their two bounds, and the columns' bounds."""
    m = p.b.size
    rows = np.r_[np.c_[p.A, p.B, np.zeros((m, m))], np.c_[p.D, p.Q, p.B.T], p.G]
    values = [range(3) if whole else [None] for whole in p.whole]
    tight = [[True] if i < p.equal else [False, True] for i in range(m)]
    places = [[0, None] + [top] * bool(np.isfinite(top)) for top in p.top]
    for x, t, y in itertools.product(*(itertools.product(*one) for one in (values, tight, places))):
        t, at_zero = np.array(t), np.array([v == 0 for v in y])
        at_top = np.array([bool(v) for v in y])
        low = np.r_[np.where(t, p.b, -np.inf), np.where(at_top, -np.inf, -p.d), p.g - np.inf]
        high = np.r_[p.b, np.where(at_zero, np.inf, -p.d), p.g]
        box = [(0, 2) if v is None else (v, v) for v in x]
        box += [(0, top) if v is None else (v, v) for v, top in zip(y, p.top)]
        box += [(-np.inf if i < p.equal else 0, np.inf if t[i] else 0) for i in range(m)]
        yield optimize.LinearConstraint(rows, low, high), optimize.Bounds(*np.transpose(box))


def least_by_slsqp(p, rows, box, inside):
    """Within the equalities, since SLSQP fails on redundant ones."""
    A = np.r_[rows.A, np.eye(inside.size)]
    low, high = np.maximum(np.r_[rows.lb, box.lb], -1e4), np.minimum(np.r_[rows.ub, box.ub], 1e4)
    ways = linalg.null_space(A[low == high]) if (low == high).any() else np.eye(inside.size)
    moves = abs(A @ ways).sum(axis=1) > 1e-9
    if not moves.any():
        return p.F(inside)
    at = A @ inside
    rest = optimize.LinearConstraint(
        (A @ ways)[moves], (low - at)[moves] - 1e-9, (high - at)[moves] + 1e-9
    )
    found = optimize.minimize(
        lambda t: p.F(inside + ways @ t), 0 * ways[0], method="SLSQP", constraints=rest, tol=1e-13
    )
    value = found.fun if min(map(min, rest.residual(found.x))) > -1e-7 else p.F(inside)
    return -np.inf if value < -1e3 else value


def least_on(p, rows, box):
    """The least F on a face, on which it is convex."""
    nx, ny = p.whole.size, p.d.size
    inside = optimize.milp(np.zeros(p.c.size), constraints=rows, bounds=box)
    if inside.x is None:
        return np.inf
    cost, constant = p.c, 0
    if p.is_soft or p.H[:nx, :nx].any() or p.H[nx:, nx:].any():
        return least_by_slsqp(p, rows, box, inside.x)
    if p.H.any() and p.whole.all():
        cost = p.c + np.r_[np.zeros(nx), p.H[nx:, :nx] @ inside.x[:nx]]
    elif p.H.any():  # tolls: -y D x = d y + b u - (the upper bounds' share), by strong duality
        at_top = (box.lb[nx : nx + ny] > 0) * box.lb[nx : nx + ny]
        cost = p.c + np.r_[np.zeros(nx), p.d, p.b] - at_top @ np.c_[p.D, p.Q, p.B.T]
        constant = -at_top @ p.d
    found = optimize.milp(cost, constraints=rows, bounds=box)
    return -np.inf if found.x is None else found.fun + constant


def optimum(p):
    return min(least_on(p, *face) for face in faces(p))
