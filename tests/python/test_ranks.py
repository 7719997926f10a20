"""Two ranks under mpirun give one process's result to rounding. Each runs this file."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pytest

import bilevel

random = np.random.default_rng(0)
A, B = random.normal(size=(2, 41, 4))
a, b = A @ np.ones(4) + 2 * random.normal(size=41), B @ np.ones(4) + random.normal(size=41)


def own_rows(comm, cut=17):
    rows = slice(None) if comm is None else (slice(cut), slice(cut, None))[comm.rank]
    return [array[rows] for array in (A, a, B, b)]


def F(x, w, data):
    return bilevel.mean_across((data[2] @ w - data[3]) ** 2)


def f(x, w, data):
    center = bilevel.sum_across(data[0].sum(0)) / bilevel.sum_across(len(data[0]))
    losses = np.sqrt(1 + ((data[0] - center) @ w - data[1]) ** 2)
    return bilevel.mean_across(losses) + np.sum(np.exp(x) * w**2)


def shared(comm, F=F, f=f, x0=(-1.0,) * 4, **keywords):
    data = own_rows(comm)
    return bilevel.Problem(
        F, f, [*x0], np.zeros(4), data=data, comm=comm, x_bounds=(-5, 2), **keywords
    )


def assert_close(got, wanted, tolerance=1e-9):
    assert (got.status, got.iterations) == (wanted.status, wanted.iterations)
    for name in ("x", "y", "F", "f"):
        np.testing.assert_allclose(getattr(got, name), getattr(wanted, name), tolerance, 1e-13)


def rows(comm, folder):
    for options in ({"method": "bda", "K": 20}, {"method": "rhg", "K": 9}, {"method": "cg"}):
        results = (bilevel.Solver(shared(c), iters=5, **options).solve() for c in (comm, None))
        assert_close(*results)
    together, alone = (bilevel.Solver(shared(c)).solve() for c in (comm, None))
    assert together.status == "converged" and together.F == pytest.approx(alone.F, rel=1e-8)


def tasks(comm, folder):
    def loader(iteration, index):
        asked.add(index)
        return [array[iteration + 5 * index :][:5] for array in (A, a)]

    def solved(comm):
        loss = lambda x, w, task: np.mean((task[0] @ w - task[1]) ** 2)
        first = loader(0, comm.rank if comm else 0)
        problem = bilevel.Problem(loss, loss, np.zeros(4), lambda x: x, data=first, comm=comm)
        options = {"method": "maml", "K": 2, "lower_step": 0.1, "tasks": 5, "iters": 4}
        return bilevel.Solver(problem, loader=loader, **options).solve()

    asked = set()
    together = solved(comm)
    assert asked - {0} == ({2, 4}, {1, 3})[comm.rank]
    assert_close(together, solved(None))


def stops_and_checkpoints(comm, folder):
    def solver():
        return bilevel.Solver(shared(comm), method="bda", K=5, iters=6)

    path = f"{folder}/rank-{comm.rank}.npz"
    stopped = solver().solve(lambda one: comm.rank == 1 and one.iterations == 2, checkpoint=path)
    assert stopped.status == "stopped" and stopped.iterations == 2
    resumed, whole = solver().solve(checkpoint=path), solver().solve()
    assert resumed.x.tobytes() == whole.x.tobytes() and os.listdir(folder) == ["rank-0.npz"]
    with pytest.raises((bilevel.Error, ZeroDivisionError)[comm.rank], match="division"):
        solver().solve(lambda _: 1 / (1 - comm.rank) < 0)


def other_rows(comm, folder):
    solver = bilevel.Solver(problem := shared(comm), method="rhg", K=9)
    before = solver.hypergradient()[0]
    with pytest.raises(bilevel.Error, match="not a finite number"):
        problem.bind([one * (2, np.nan)[comm.rank] for one in own_rows(comm)])
    assert solver.hypergradient()[0] == before
    problem.bind([one[: (17, 9)[comm.rank]] for one in own_rows(comm)])
    alone = shared(None)
    alone.bind([one[:26] for one in own_rows(None)])
    wanted = bilevel.Solver(alone, method="rhg", K=9).hypergradient()[1]
    np.testing.assert_allclose(solver.hypergradient()[1], wanted, 1e-9)


def slips(comm, folder):
    def local(x, w, data):
        return np.mean((data[2] @ w - data[3]) ** 2)

    for keywords in ({"F": local}, {"f": local}, {"F": local, "f": local}):
        with pytest.raises(bilevel.InputError, match="differs among the ranks.*mean_across"):
            bilevel.Solver(shared(comm, **keywords))
    with pytest.raises(bilevel.InputError, match="x must have the same shape, start"):
        shared(comm, x0=[-0.5 * comm.rank] * 4)
    with pytest.raises((bilevel.Error, IndexError)[comm.rank], match="index"):
        shared(comm, F=lambda x, w, data: F(x, w, data) + data[9 * comm.rank].sum() * 0)
    with pytest.raises(pickle.PicklingError, match="several ranks"):
        pickle.dumps(shared(comm))


@pytest.mark.parametrize("case", [rows, tasks, stops_and_checkpoints, other_rows, slips])
def test_two_ranks(case, tmp_path):
    if not (importlib.util.find_spec("mpi4py") and shutil.which("mpirun")):
        pytest.skip("it needs mpi4py and mpirun")
    # Open MPI refuses root and more ranks than cores unless told.
    allowed = ["ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"]
    variables = os.environ | {f"OMPI_{name}": "1" for name in allowed} | {"MPIEXEC_TIMEOUT": "100"}
    line = ["mpirun", "-n", "2", sys.executable, "-B", "-m", "mpi4py", __file__, case.__name__]
    done = subprocess.run(
        [*line, tmp_path], env=variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and done.stdout.count("passed") == 2, done.stderr


def test_without_a_communicator_there_is_one_rank():
    w, data = np.ones(4), own_rows(None)
    assert F(0, w, data) == np.mean((B @ w - b) ** 2)
    assert bilevel.sum_across(a).tolist() == a.tolist()


if __name__ == "__main__":
    from mpi4py import MPI

    warnings.simplefilter("ignore", bilevel.ResultWarning)
    globals()[sys.argv[1]](MPI.COMM_WORLD, sys.argv[2])
    print("passed")
