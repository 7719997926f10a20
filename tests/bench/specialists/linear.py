"""A linear bi-level problem, beside its optimality conditions with a big-M, by SciPy's HiGHS."""

import numpy as np
from race import Array, Race
from scipy import optimize

import bilevel

SIZE, ROWS, TOP, BIG_M = 40, 20, 10.0, 500.0


def linear_follower(seed: int) -> Race:
    """The follower fills 20 sparse rows, whose room the leader changes."""
    random = np.random.default_rng(seed)
    A = random.integers(-3, 4, (ROWS, ROWS)) * (random.random((ROWS, ROWS)) < 0.12)
    B = random.integers(-2, 7, (ROWS, SIZE)) * (random.random((ROWS, SIZE)) < 0.12)
    room = TOP * np.maximum(A, 0).sum(axis=1) + random.integers(1, 20, ROWS)
    gain, cost = random.integers(1, 20, SIZE), random.integers(-9, 10, ROWS + SIZE)

    def peer() -> Array:
        """Its columns are x, y, the multipliers, and a switch for each."""
        by_y = np.r_[B, np.eye(SIZE), -np.eye(SIZE)]
        rows = np.c_[np.r_[A, np.zeros((2 * SIZE, ROWS))], by_y]
        limits = np.r_[room, np.full(SIZE, TOP), np.zeros(SIZE)]
        widest = limits - TOP * np.minimum(rows, 0).sum(axis=1)
        none, unit = np.zeros((limits.size,) * 2), np.eye(limits.size)
        stationary = np.c_[np.zeros((SIZE, ROWS + SIZE)), by_y.T, 0 * by_y.T]
        counts = [ROWS + SIZE, limits.size, limits.size]
        return optimize.milp(
            np.r_[cost, np.zeros(2 * limits.size)],
            integrality=np.repeat([0, 0, 1], counts),
            bounds=optimize.Bounds(0, np.repeat([TOP, BIG_M, 1], counts)),
            constraints=[
                (np.c_[rows, none, none], -np.inf, limits),
                (stationary, gain, gain),
                (np.c_[0 * rows, unit, -BIG_M * unit], -np.inf, 0),
                (np.c_[rows, none, -np.diag(widest)], limits - widest, np.inf),
            ],
            options={"mip_rel_gap": 1e-7},
        ).x[:ROWS]

    def judge(x: Array) -> float:
        most = optimize.linprog(-gain, B, room - A @ x, bounds=(0, TOP)).fun
        limits = np.r_[room - A @ x, most + 1e-7]
        best = optimize.linprog(cost[ROWS:], np.r_[B, [-gain]], limits, bounds=(0, TOP))
        return float(cost[:ROWS] @ x + best.fun)

    return Race(
        "its optimality conditions with a big-M, by HiGHS",
        peer,
        lambda: bilevel.solve(
            lambda x, y: cost[:ROWS] @ x + cost[ROWS:] @ y,
            lambda x, y: -gain @ y,
            np.zeros(ROWS),
            np.zeros(SIZE),
            x_bounds=(0, TOP),
            y_bounds=(0, TOP),
            lower_constraints=lambda x, y: A @ x + B @ y <= room,
            progress=False,
        ),
        judge,
    )
