"""Problems, solvers and results survive pickle and deepcopy, and go on to the same bits."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bilevel

pytestmark = pytest.mark.filterwarnings("ignore::bilevel.ResultWarning")
random = np.random.default_rng(0)
A, B = random.normal(size=(2, 30, 4))
a, b = A @ np.ones(4) + 2 * random.normal(size=30), B @ np.ones(4)


def ridge(**keywords):
    return bilevel.Problem(
        lambda x, w: np.mean((B @ w - b) ** 2),
        lambda x, w: np.mean((A @ w - a) ** 2) + np.sum(np.exp(x) * w**2),
        np.zeros(4),
        np.zeros(4),
        **keywords,
    )


def in_parts():
    return bilevel.Problem(
        lambda x, y, d: np.sum((y[0] - d["goal"]) ** 2) + (y[1] - x["b"]) ** 2,
        lambda x, y, d: np.sum((y[0] - x["a"]) ** 2) + (y[1] - 2) ** 2,
        {"a": [0, 0], "b": 0.0},
        lambda x: (x["a"], 1.0),
        data={"goal": np.array([1.0, 3.0])},
        x_bounds=(None, {"a": np.array([np.inf, 2]), "b": 5}),
        g=lambda x, y, d: bilevel.proximal(y[0], lambda p, step: np.maximum(p, x["b"] - step - 9)),
    )


def linear():
    return bilevel.Problem(
        lambda x, y: x - 4 * y,
        lambda x, y: y,
        1.0,
        0.0,
        x_bounds=(0, 10),
        integer=True,
        lower_constraints=lambda x, y: {
            "low": x + y >= 3,
            "high": y <= 2 * x,
            "cap": 2 * x + y <= 12,
            "slope": 3 * x - 2 * y <= 4,
        },
    )


def looped():
    def f(x, y):
        last, _ = bilevel.scan(lambda s, u: (np.tanh(s * y + u), None), np.zeros(4), A[:5])
        return np.sum((y - x) ** 2) + 0.1 * np.sum(last * bilevel.grad(lambda v: v @ v)(y))

    return bilevel.Problem(lambda x, y: np.sum((y - 1) ** 2), f, np.zeros(4), np.zeros(4))


def sparse():
    matrix = pytest.importorskip("scipy.sparse").csr_matrix
    problem = bilevel.Problem(
        lambda x, w, d: np.mean((matrix(B * (B > 0)) @ w - b) ** 2),
        lambda x, w, d: np.mean((d * w - a) ** 2) + np.exp(x) * np.sum(w**2),
        0.0,
        np.zeros(4),
        data=matrix(A * (A > 1)),
    )
    problem.bind(matrix(A * (A > 0)))
    return problem


def at_most_one(point):
    return np.minimum(point, 1)


def task(iteration, index):
    return {"goal": np.array([iteration % 3, index])}


SOLVERS = {
    "auto": lambda: bilevel.Solver(ridge()),
    "bda": lambda: bilevel.Solver(ridge(), method="bda", K=7, optimizer="adam", warm_start=True),
    "float": lambda: bilevel.Solver(ridge(dtype=np.float32), method="rhg", K=9),
    "batches": lambda: bilevel.Solver(ridge(batch=8), method="saba", seed=3),
    "meta-sgd": lambda: bilevel.Solver(
        in_parts(), method="meta-sgd", K=2, lower_step=0.1, loader=task, tasks=2
    ),
    "prox": lambda: bilevel.Solver(in_parts(), method="rhg", K=5, optimizer="gd"),
    "projection": lambda: bilevel.Solver(ridge(x_set=at_most_one), method="cg"),
    "linear": lambda: bilevel.Solver(linear()),
    "looped": lambda: bilevel.Solver(looped(), method="rhg", K=5, optimizer="adam"),
    "sparse": lambda: bilevel.Solver(sparse(), method="rhg", K=5, optimizer="adam"),
}


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def bits(result):
    return pickle.dumps([result.x, result.y, result.F, result.status, result.iterations])


@pytest.mark.parametrize("twin_of", [pickled, copy.deepcopy])
@pytest.mark.parametrize("name", SOLVERS)
def test_a_solver_goes_on_to_the_same_bits(name, twin_of):
    solver = SOLVERS[name]()
    solver.set(iters=6)
    twins = [twin_of(solver)]
    first = solver.solve(lambda one: twins.append(twin_of(one)) if one.iterations == 2 else None)
    assert [bits(twin.solve()) for twin in twins] == [bits(first)] * len(twins)
    twin = twin_of(solver)
    assert bits(twin_of(twin).solve()) == bits(twin.solve()) == bits(solver.solve())
    twin = twin_of(solver)
    assert [twin.step() for _ in range(3)] == [solver.step() for _ in range(3)]
    assert twin.flat_x.tobytes() == solver.flat_x.tobytes()


def test_a_solver_goes_on_in_another_process():
    solver = SOLVERS["bda"]()
    solver.set(iters=5)
    solver.solve()
    code = (
        "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer).solve(), sys.stdout.buffer)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(solver), capture_output=True, check=True
    )
    result = pickle.loads(done.stdout)
    assert result.iterations == 10 and repr(result.x) == repr((own := solver.solve()).x)
    assert (result.x.tobytes(), result.F) == (own.x.tobytes(), own.F)


def test_joblib_sends_solvers_with_their_lambdas(tmp_path):
    joblib = pytest.importorskip("joblib")
    solver = bilevel.Solver(ridge(x_set=lambda point: np.minimum(point, -1)), method="cg")
    results = joblib.Parallel(2)(joblib.delayed(bilevel.Solver.solve)(solver) for _ in range(2))
    assert {result.F for result in results} == {solver.solve().F}
    joblib.dump(solver := SOLVERS["sparse"](), tmp_path / "solver")
    assert joblib.load(tmp_path / "solver", "r").hypergradient() == solver.hypergradient()


def test_an_x_that_was_moved_outside_its_set_is_still_projected():
    solver = bilevel.Solver(ridge(x_set=bilevel.Ball(1)), method="rhg", K=5, iters=0)
    solver.x = np.full(4, 3.0)
    assert pickled(solver).solve().x == pytest.approx(np.full(4, 0.5))


def test_copies_have_data_of_their_own_and_solvers_keep_sharing_theirs():
    problem = in_parts()
    solver = bilevel.Solver(problem, method="rhg", K=20)
    before = solver.hypergradient()[0]
    for twin_of in (pickled, copy.deepcopy):
        other, its_solver = twin_of((problem, solver))
        other.bind({"goal": np.zeros(2)})
        assert its_solver.hypergradient()[0] == pytest.approx(before - 10)
    assert solver.hypergradient()[0] == before


def test_a_frames_labels_are_still_checked():
    frame = pytest.importorskip("pandas").DataFrame({"p": [1.0, 2.0], "q": [3.0, 5.0]})
    loss = lambda x, y, d: np.sum((y - x * d["q"]) ** 2)
    problem = pickled(bilevel.Problem(loss, loss, 0.0, 0.0, data=frame))
    with pytest.raises(bilevel.InputError, match="column index"):
        problem.bind(frame[["q", "p"]])


def test_a_function_that_a_solve_calls_must_pickle():
    problem = ridge(x_set=lambda point: point)
    with pytest.raises(pickle.PicklingError, match="x_set is called during a solve"):
        pickle.dumps(problem)
    with pytest.raises(pickle.PicklingError, match="the loader is called during a solve"):
        pickle.dumps(bilevel.Solver(in_parts(), loader=lambda *_: None))
    solver = bilevel.Solver(problem, iters=3)
    assert bits(copy.deepcopy(solver).solve()) == bits(solver.solve())


def test_results_and_errors_pickle():
    both = bilevel.Comparison({name: SOLVERS[name]().solve() for name in ("auto", "bda")})
    assert repr(pickled(both)) == repr(both)
    assert pickled(bilevel.InputError("why", "bad_data")).status == "bad_data"


def test_a_stored_pickle_opens_and_a_newer_one_is_refused():
    """It holds SOLVERS["prox"] after three steps, and SOLVERS["linear"] with its result."""
    stored, whole, result = pickle.loads((Path(__file__).parent / "samples/1.pickle").read_bytes())
    solver = SOLVERS["prox"]()
    assert [solver.step() for _ in range(4)][-1] == stored.step()
    assert stored.iterations == 4 and stored.flat_x == pytest.approx(solver.flat_x, rel=1e-9)
    assert whole.solve().F == pytest.approx(result.F) == -12
    with pytest.raises(bilevel.InputError, match="format version 2"):
        stored.__setstate__(stored.__getstate__() | {"version": 2})
