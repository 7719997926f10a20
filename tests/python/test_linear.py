"""Linear and quadratic followers, to a proved optimum; multipliers in F; whole numbers in x."""

import concurrent.futures
import itertools

import numpy as np
import pytest

import bilevel

optimize = pytest.importorskip("scipy.optimize")

import enumeration


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(12 * len(enumeration.KINDS)))
def test_small_problems_agree_with_enumeration_in_any_units(seed):
    problem = enumeration.draw(seed)
    best = enumeration.optimum(problem)
    x_unit, *others = 10 ** np.random.default_rng(seed).uniform(-5, 5, 4)
    for units in ([1, 1, 1, 1], [1 if problem.whole.any() else x_unit, *others]):
        if np.isinf(best):
            with pytest.raises(
                bilevel.Error, match="^it is proved" if best > 0 else "^F falls without"
            ):
                problem.solve(*units)
            continue
        got, slack = problem.solve(*units), 1e-6 * (1 + abs(best))
        assert (got.status, got.proved) == ("converged", True)
        assert got.F / units[-1] == pytest.approx(best, abs=10 * slack)
        assert got.F_bound / units[-1] <= best + slack


def knapsacks(size, seed=0):
    """A linear problem that takes a tree."""
    r = np.random.default_rng(seed)
    A, B = r.integers(-2, 6, (2, size // 2, size)) * (r.random((2, size // 2, size)) < 4 / size)
    c, d = r.integers(-9, 10, (2, size)), r.integers(1, 20, size)
    return bilevel.Problem(
        lambda x, y: c[0] @ x / 4 + c[1] @ y,
        lambda x, y: -d @ y,
        np.zeros(size),
        np.zeros(size),
        x_bounds=(0, 4),
        y_bounds=(0, 10),
        lower_constraints=lambda x, y: A @ x + B @ y <= 4 * np.maximum(A, 0).sum(axis=1) + 9,
    )


def test_a_budget_ends_the_search_with_a_gap_that_a_larger_one_closes():
    solver, seen = bilevel.Solver(knapsacks(60), iters=2), []
    with pytest.warns(bilevel.ResultWarning, match="F is proved to be at least"):
        early = solver.solve()
    solver.set(iters=1000)
    whole = solver.solve(lambda solver: seen.append(solver.iterations))
    assert (early.status, early.proved, whole.proved) == ("out_of_iterations", False, True)
    assert early.F_bound < whole.F <= early.F and early.gap > whole.gap
    assert seen[0] == 2 and np.all(np.diff(whole.history["F"]) <= 1e-9)


def test_two_threads_search_at_once_and_nothing_is_printed(capfd):
    def solve(seed):
        got = bilevel.Solver(knapsacks(30, seed)).solve()
        return got.F, got.F_bound, got.iterations

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        assert list(pool.map(solve, range(6))) == list(map(solve, range(6)))
    assert capfd.readouterr() == ("", "")


def market(bid=10.0, **keywords):
    return bilevel.Problem(
        lambda bid, p: (bilevel.multiplier("balance") - 10) * p[0],
        lambda bid, p: bid * p[0] + [20, 30, 50] @ p[1:],
        bid,
        np.zeros(4),
        x_bounds=(10, 100),
        y_bounds=(0, np.array([100, 50, 50, 100])),
        lower_constraints=lambda bid, p: {"balance": np.sum(p) == keywords.get("demand", 120)},
        upper_constraints=keywords.get("upper"),
        maximize="F",
    )


def test_a_bidder_sets_the_price():
    got = bilevel.Solver(market()).solve()
    assert (got.x, got.F, got.F_bound) == pytest.approx((30, 1400, 1400))
    assert got.constraints["balance"]["multiplier"] == pytest.approx(30)
    capped = market(upper=lambda bid, p: bilevel.multiplier("balance") <= 25)
    assert bilevel.Solver(capped).solve().F == pytest.approx(15 * 70)


def test_of_many_prices_the_best_for_the_leader_counts():
    # The first two plants just meet the demand, so any price from 20 to 30 clears it.
    F, slope = bilevel.Solver(market(demand=150)).hypergradient()
    assert (F, slope) == pytest.approx((2000, 0), abs=0.01)
    with pytest.raises(bilevel.Error, match='rises without end with the multiplier of "balance"'):
        bilevel.Solver(market(demand=300)).solve()


@pytest.mark.parametrize("method", ["auto", "bda", "rhg"])
@pytest.mark.parametrize("size", [3, 50])
def test_the_multiplier_of_any_convex_follower_has_a_hypergradient(size, method):
    r = np.random.default_rng(size)
    x, c = r.normal(size=size), r.normal(size=size)

    def right(x):
        """y is a softmax, and the multiplier 1 - logsumexp."""
        return (1 - np.log(np.sum(np.exp(x)))) ** 2 + c @ np.exp(x) / np.sum(np.exp(x))

    got = bilevel.hypergradient(
        lambda x, y: bilevel.multiplier(0) ** 2 + c @ y,
        lambda x, y: np.sum(y * np.log(y)) - x @ y,
        x,
        np.full(size, 0.1),
        y_bounds=(0, None),
        lower_constraints=lambda x, y: np.sum(y) == 1,
        method=method,
    )
    slopes = [(right(x + step) - right(x - step)) / 2e-6 for step in 1e-6 * np.eye(size)]
    assert np.hstack(got) == pytest.approx([right(x), *slopes], abs=1e-6)


def test_a_price_of_a_curved_follower_is_steered_and_capped():
    def solve(**keywords):
        return bilevel.solve(
            lambda x, y: (bilevel.multiplier("least") - 5) ** 2,
            lambda x, y: np.exp(y),
            0.0,
            0.0,
            lower_constraints=lambda x, y: {"least": y >= x},
            **keywords,
        )

    free = solve()
    capped = solve(upper_constraints=lambda x, y: bilevel.multiplier("least") <= 3)
    assert (free.status, capped.status) == ("converged", "converged")
    assert (free.x, capped.x) == pytest.approx(np.log([5, 3]), abs=1e-5)


def test_a_maximum_flow_is_interdicted():
    r = np.random.default_rng(0)
    arcs = [(a, b) for a, b in itertools.combinations(range(7), 2) if r.random() < 0.7]
    N = np.array([np.eye(7)[a] - np.eye(7)[b] for a, b in arcs]).T
    room = r.integers(1, 20, len(arcs))

    def flow(cut):
        tops = np.where(np.isin(range(len(arcs)), cut), 0, room)
        return -optimize.linprog(
            -N[0], A_eq=N[1:-1], b_eq=np.zeros(5), bounds=np.c_[0 * tops, tops]
        ).fun

    got = bilevel.solve(
        lambda x, y: N[0] @ y,
        lambda x, y: N[0] @ y,
        0.0 * room,
        0.0 * room,
        integer=True,
        x_bounds=(0, 1),
        y_bounds=lambda x: (0, room * (1 - x)),
        lower_constraints=lambda x, y: N[1:-1] @ y == 0,
        upper_constraints=lambda x, y: np.sum(x) <= 2,
        maximize="f",
    )
    best = min(map(flow, itertools.combinations(range(len(arcs)), 2)))
    assert (got.proved, got.F) == (True, pytest.approx(best))
    assert flow(np.flatnonzero(got.x)) == pytest.approx(best) and set(got.x) <= {0, 1}


def test_new_data_is_solved_anew_even_if_it_needs_another_driver():
    problem = bilevel.Problem(
        lambda x, y, q: (x - 1) ** 2 + y,
        lambda x, y, q: q * y**2 / 2 - x * y,
        0.0,
        0.5,
        data=1.0,
        x_bounds=(0, 2),
        y_bounds=(-1, 1),
    )
    solver = bilevel.Solver(problem)
    for q, F, proved in ((1.0, 0.75, True), (4.0, 15 / 64, True), (-1.0, 0, False)):
        problem.bind(q)
        got = solver.solve(diagnose=False)
        assert (got.proved, got.F) == (proved, pytest.approx(F, abs=1e-5))


@pytest.mark.parametrize(
    ("f", "keywords", "cause"),
    [
        (lambda x, y: np.exp(y) - x * y, {"integer": True}, "not a linear or quadratic"),
        (lambda x, y: -(y**2) + x * y, {"integer": True, "y_bounds": (0, 1)}, "not convex"),
        (lambda x, y: (y - x) ** 2, {"integer": True, "K": 5}, "a method or K is given"),
        (lambda x, y: (y - x) ** 2, {"integer": [1, 0]}, "a mask of the shape"),
        (lambda x, y: y * bilevel.multiplier(0), {}, "for F and upper_constraints"),
    ],
)
def test_what_no_driver_takes_is_refused(f, keywords, cause):
    with pytest.raises((bilevel.Error, bilevel.InputError, bilevel.TraceError), match=cause):
        bilevel.solve(lambda x, y: (y - 1) ** 2, f, 0.0, 0.0, **keywords)


def test_a_multiplier_needs_a_solved_lower_level():
    with pytest.raises(bilevel.InputError, match="only with K = auto"):
        bilevel.Solver(market(), K=10).solve()


@pytest.mark.parametrize("big", [1e3, 1e9])
def test_a_huge_coefficient_hides_no_cost(big):
    for seed in range(10):
        r = np.random.default_rng(seed)
        rent, (near, serve) = r.integers(5, 30, 5), r.uniform(1, 20, (2, 6, 5))

        def cost(x, near=near, serve=serve, rent=rent):
            return rent @ x + serve[range(6), np.argmin(np.where(x, near, np.inf), axis=1)].sum()

        got = bilevel.solve(
            lambda x, y, data: data[0] @ x + np.sum(data[2] * y),
            lambda x, y, data: np.sum(data[1] * y),
            np.zeros(5),
            np.zeros((6, 5)),
            data=(rent, near, serve),
            integer=True,
            x_bounds=(0, 1),
            y_bounds=(0, None),
            lower_constraints=lambda x, y, data: [y.sum(axis=1) == 1, y.sum(axis=0) <= big * x],
        )
        best = min(map(cost, list(itertools.product([0, 1], repeat=5))[1:]))
        assert (got.proved, got.F) == (True, pytest.approx(best))


def test_a_security_game_agrees_with_a_programme_for_each_response():
    ours, theirs = np.random.default_rng(0).uniform(0, 10, (2, 12, 12))
    got = bilevel.solve(
        lambda x, y: x @ ours @ y,
        lambda x, y: x @ theirs @ y,
        np.full(12, 1 / 12),
        np.zeros(12),
        x_set=bilevel.Simplex(),
        y_bounds=(0, None),
        lower_constraints=lambda x, y: np.sum(y) == 1,
        maximize=("F", "f"),
    )
    each = [
        optimize.linprog(-ours[:, j], theirs.T - theirs[:, j], np.zeros(12), np.ones((1, 12)), 1)
        for j in range(12)
    ]
    assert (got.proved, got.F) == (True, pytest.approx(-min(s.fun for s in each if s.success)))


def test_kinks_of_the_leader_are_proved_too():
    # y = clip(x, 0, 2), so the budget on |x| goes to the first two elements.
    got = bilevel.solve(
        lambda x, y: np.sum(abs(y - [3, 1, -1]) * [3, 2, 1]) + np.max(x) / 10,
        lambda x, y: np.sum((y - x) ** 2),
        np.zeros(3),
        np.zeros(3),
        y_bounds=(0, 2),
        upper_constraints=lambda x, y: np.sum(abs(x)) <= 2.5,
    )
    assert (got.proved, got.F) == (True, pytest.approx(3 + 1 + 1 + 0.2))
    assert got.x == pytest.approx([2, 0.5, 0], abs=1e-7)


def test_a_search_without_end_gives_up():
    with pytest.raises(bilevel.Error, match="nor proved not to exist"):
        bilevel.solve(
            lambda x, y: y,
            lambda x, y: (y - x[0]) ** 2,
            np.zeros(2),
            0.0,
            integer=True,
            x_bounds=(0, None),
            upper_constraints=lambda x, y: 2 * x[0] - 2 * x[1] == 1,
            iters=20,
        )


@pytest.mark.parametrize("offset", [0, 1e3, 2e9])
def test_a_small_sum_of_large_squares_is_proved_to_its_own_digits(offset):
    # y = min(x, [1, 2]) above the offset, and F is least at x = 1.9.
    size = max(offset / 1e4, 1)
    got = bilevel.solve(
        lambda x, y: np.sum((y - offset - size * np.array([0.2, 1.9])) ** 2),
        lambda x, y: np.sum((y - x) ** 2),
        0.0,
        np.zeros(2),
        x_bounds=(0, 2 * offset + 5),
        y_bounds=(0, offset + size * np.array([1, 2])),
    )
    assert (got.proved, got.F) == (True, pytest.approx(0.64 * size**2, rel=1e-6))


def test_an_unbounded_relaxation_proves_nothing():
    got = bilevel.solve(
        lambda x, y: x * (100 - x - np.sum(y)),
        lambda x, y: (100 - x) * np.sum(y) - (np.sum(y) ** 2 + y @ y) / 2,
        0.0,
        np.zeros(85),
        x_bounds=(0, None),
        y_bounds=(0, None),
        maximize="F f",
    )
    assert (got.status, got.x) == ("converged", pytest.approx(50))
    assert got.F_bound >= got.F - 1e-9
