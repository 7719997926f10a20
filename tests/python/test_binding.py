"""Data is replaced by more of any length, or else all stays as it was."""

import copy
import pickle

import numpy as np
import pytest

import bilevel

random = np.random.default_rng(0)
A = random.normal(size=(40, 3))
a = A @ np.ones(3) + random.normal(size=40)
OPTIONS = {"method": "rhg", "K": 8, "lower_step": 0.1}


def F(x, w, data):
    return np.sum((w - 1) ** 2)


def f(x, w, data):
    return np.sum((data[0] @ w - data[1]) ** 2) / len(data[1]) + np.exp(x) * np.sum(w**2)


def ridge(rows, lower=f, **keywords):
    return bilevel.Problem(F, lower, 0.0, np.zeros(3), data=(A[:rows], a[:rows]), **keywords)


def value(problem, x=0.0):
    return bilevel.Solver(problem, **OPTIONS).hypergradient(x)


@pytest.mark.parametrize("keywords", [{}, {"batch": 4}, {"x_set": lambda x: np.minimum(x, 9)}])
def test_solvers_follow_to_other_rows_with_their_options_and_x(keywords):
    problem = ridge(10, **keywords)
    used, unused = bilevel.Solver(problem, **OPTIONS), bilevel.Solver(problem, **OPTIONS)
    used.hypergradient(-1.0)
    for rows in (40, 7):
        problem.bind((A[:rows], a[:rows]))
        assert used.hypergradient() == value(ridge(rows, **keywords), -1.0)
    assert unused.hypergradient() == value(ridge(7, **keywords))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ((A[:20], a[:21]), r"data\[1\] from \(10,\) to \(21,\)"),
        ((A[:20, :2], a[:20]), "do not take the new shapes"),
        ((A[:20], a[:20, None]), r"has the shape \(20, 1\)"),
        ((A[:20], np.full(20, np.nan)), "not a finite number"),
        ((A[10:20], np.full(10, np.inf)), "not a finite number"),
        ((A[10:20], ["one"] * 10), "real numbers"),
    ],
)
def test_a_failed_bind_changes_nothing(data, cause):
    solver = bilevel.Solver(problem := ridge(10), **OPTIONS)
    before = solver.hypergradient(0.5)
    with pytest.raises(bilevel.InputError, match=cause):
        problem.bind(data)
    assert solver.hypergradient() == value(problem, 0.5) == before


def test_a_variable_for_each_row_is_named_as_the_cause():
    def weighted(x, w, data):
        return np.sum(np.exp(x) * (data[0] @ w - data[1]) ** 2)

    problem = bilevel.Problem(F, weighted, np.zeros(10), np.zeros(3), data=(A[:10], a[:10]))
    with pytest.raises(bilevel.InputError, match="if one depends on the rows, make a new Problem"):
        problem.bind((A, a))


def test_functions_that_have_changed_meanwhile_are_refused():
    weight, shift = 1.0, np.zeros(3)
    problem = ridge(10, lambda x, w, data: weight * f(x, w - shift, data))
    for weight, shift[0] in ((2.0, 0), (1.0, 1)):
        with pytest.raises(bilevel.InputError, match="has changed since"):
            problem.bind((A, a))
    shift[0] = 0
    problem.bind((A, a))
    assert value(problem) == pytest.approx(value(ridge(40)))


def test_starts_are_kept_as_they_were_and_may_be_random():
    start = np.zeros(3)
    problem = bilevel.Problem(F, f, 0.0, start, data=(A[:9], a[:9]))
    start += 5
    problem.bind((A, a))
    assert value(problem) == value(ridge(40))
    problem = bilevel.Problem(F, f, 0.0, lambda x: x + random.normal(size=3), data=(A[:9], a[:9]))
    problem.bind((A, a))
    assert bilevel.Solver(problem).y == pytest.approx(bilevel.Solver(ridge(40)).y, abs=1e-6)


def test_a_pickle_takes_other_rows_if_its_functions_came_along():
    local = ridge(10, lambda *arguments: f(*arguments))
    for problem in (pickle.loads(pickle.dumps(ridge(10))), copy.deepcopy(local)):
        problem.bind((A, a))
        assert value(problem) == value(ridge(40))
    problem = pickle.loads(pickle.dumps(local))
    with pytest.raises(bilevel.InputError, match="did not come with this problem's pickle.*lambda"):
        problem.bind((A, a))
    problem.bind((A[:10], a[:10]))


class Model:
    def __init__(self):
        self.problem = ridge(10, self.loss)

    def loss(self, *arguments):
        return f(*arguments)


def test_an_object_that_holds_a_problem_of_its_own_methods_pickles():
    assert value(pickle.loads(pickle.dumps(Model())).problem) == value(ridge(10))


def test_other_rows_keep_the_meaning_of_the_first():
    pandas = pytest.importorskip("pandas")

    def loss(x, y, data):
        return (y - x) ** 2 + (y - data["frame"]["q"].var() - np.sum(~data["mask"])) ** 2

    frame = pandas.DataFrame(A, columns=["p", "q", "r"])
    problem = bilevel.Problem(loss, loss, 0.0, 0.0, data={"frame": frame[:5], "mask": a[:5] > 0})
    for rows, data in ((40, frame[["r", "p", "q"]]), (5, frame[:5]), (30, A[:30])):
        problem.bind({"frame": data, "mask": 1 * (a[:rows] > 0)})
        wanted = np.var(A[:rows, 1], ddof=1) + np.sum(a[:rows] <= 0)
        assert bilevel.Solver(problem).y == pytest.approx(wanted / 2)


def test_shapes_stay_during_a_solve():
    solver = bilevel.Solver(problem := ridge(10), **OPTIONS)
    with pytest.raises(bilevel.InputError, match="during a solve"):
        solver.solve(lambda _: problem.bind((A, a)))
    assert value(problem) == value(ridge(10))
