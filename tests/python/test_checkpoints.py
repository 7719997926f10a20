"""A solve is saved and resumed, in the program's format."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from test_pickles import SOLVERS, A, B, a, b, bits, ridge

import bilevel

pytestmark = pytest.mark.filterwarnings("ignore::bilevel.ResultWarning")
TESTS = Path(__file__).parents[1]
SAMPLES = TESTS / "cli/samples"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run" / "saved.npz"


def solver_of(name, iters=9):
    solver = SOLVERS[name]()
    solver.set(iters=iters)
    return solver


def press_ctrl_c(solver):
    if solver.iterations == 3:
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("name", SOLVERS)
def test_a_resumed_solve_reaches_the_bits_of_an_unbroken_one(name, path):
    whole = solver_of(name).solve()
    solver_of(name).solve(lambda solver: solver.iterations == 1, checkpoint=path)
    try:
        solver_of(name).solve(press_ctrl_c, checkpoint=path)
        assert whole.iterations < 3
    except KeyboardInterrupt:
        assert np.load(path)["status"] == b"unfinished"
    steps = []
    for _ in range(2):  # the second finds it finished
        resumed = solver_of(name).solve(lambda one: steps.append(one.iterations), checkpoint=path)
        assert bits(resumed) == bits(whole)
        np.testing.assert_array_equal(resumed.history["F"], whole.history["F"])
    assert 0 not in steps and len(steps) == len(set(steps))
    assert [one.name for one in path.parent.iterdir()] == ["saved.npz"]


def test_ctrl_c_within_a_step_saves_the_step_before(path):
    def project(point):
        if armed and solver.iterations >= 3:
            signal.raise_signal(signal.SIGINT)
        return point

    armed, options = True, {"method": "rhg", "K": 5, "iters": 8, "optimizer": "adam"}
    solver = bilevel.Solver(problem := ridge(x_set=project), **options)
    with pytest.raises(KeyboardInterrupt):
        solver.solve(checkpoint=path)
    armed = False
    assert len(np.load(path)["history"]) >= 3
    resumed = bilevel.Solver(problem).solve(checkpoint=path)
    assert bits(resumed) == bits(bilevel.Solver(problem, **options).solve())


def test_it_saves_as_it_goes_and_a_larger_budget_extends_it(path):
    rows = []
    solver_of("bda", 4).solve(
        lambda _: rows.append(len(np.load(path)["history"])), checkpoint=path, save_every=0
    )
    assert rows == [1, 2, 3, 4, 5]
    assert bits(solver_of("bda", 9).solve(checkpoint=path)) == bits(solver_of("bda", 9).solve())


def variant(scale=1.0, rows=A, **keywords):
    return bilevel.Problem(
        lambda x, w: np.mean((B @ w - b) ** 2),
        lambda x, w: scale * np.mean((rows @ w - a) ** 2) + np.sum(np.exp(x) * w**2),
        np.zeros(4),
        np.zeros(4),
        **keywords,
    )


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        ({}, {"lr": 0.1}, "lr is 0.3 there and 0.1 here"),
        ({}, {"method": "bda", "seed": 1}, "method is rhg there and bda here; seed is 0"),
        ({}, {"iters": 2}, "it has taken 4 steps"),
        ({"scale": 2.0}, {}, "another problem"),
        ({"rows": A + 1e-9}, {}, "other data"),
        ({"dtype": np.float32}, {}, "dtype is f64 there and f32 here"),
        ({"batch": 5}, {}, "batch is not set there and 5 here"),
    ],
)
def test_a_checkpoint_of_something_else_is_refused_and_kept(path, problem, options, cause):
    bilevel.Solver(variant(), method="rhg", K=3, lr=0.3, iters=4).solve(checkpoint=path)
    before = path.read_bytes()
    solver = bilevel.Solver(variant(**problem), **options)
    with pytest.raises(bilevel.InputError, match=f"cannot resume from .*saved.npz: .*{cause}"):
        solver.solve(checkpoint=path)
    assert path.read_bytes() == before and solver.iterations == 0 and not solver.x.any()


def test_a_damaged_or_newer_file_is_refused_and_kept(path):
    solver_of("bda").solve(checkpoint=path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    flipped = whole.replace(arrays["x"].tobytes(), arrays["x"][::-1].tobytes(), 1)
    for content in (whole[:-99], flipped, b"", b"notes"):
        path.write_bytes(content)
        with pytest.raises(bilevel.InputError, match="damaged"):
            solver_of("bda").solve(checkpoint=path)
        assert path.read_bytes() == content
    np.savez(path, **arrays | {"version": 4})
    with pytest.raises(bilevel.InputError, match="format version 4"):
        solver_of("bda").solve(checkpoint=path)
    shutil.copy(SAMPLES / "colours-3.npz", path)
    with pytest.raises(bilevel.InputError, match="comes from `bilevel clean`"):
        solver_of("bda").solve(checkpoint=path)


def test_a_failed_save_keeps_the_last_one_and_the_result(path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"PK")
        raise OSError("No space left on device")

    solver_of("bda", 3).solve(checkpoint=path)
    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)
    result = solver_of("bda").solve(checkpoint=path, save_every=0)
    assert result.iterations == 9 and "No space left" in result.warnings[-1]
    assert path.read_bytes() == before and len(list(path.parent.iterdir())) == 1


def test_two_solves_cannot_share_a_file(path):
    with pytest.raises(bilevel.Error, match="another solve is using"):
        solver_of("bda").solve(lambda _: solver_of("bda").solve(checkpoint=path), checkpoint=path)


@pytest.mark.parametrize(
    ("sample", "problem", "options"),
    [
        (SAMPLES / "version-1.npz", "version-1.blp", {"iters": 8}),
        (SAMPLES / "default-K-1.npz", "two-scales.blp", {"method": "bda", "K": 1000, "iters": 99}),
        (SAMPLES / "progress-2.npz", "two-scales.blp", {"method": "bda", "iters": 99}),
        (SAMPLES / "version-2.npz", "batches.blp", {"iters": 20000}),
        (SAMPLES / "search-2.npz", "version-2.blp", {"iters": 99}),
        (SAMPLES / "search-4.npz", "version-2.blp", {"iters": 99}),
        (TESTS / "python/samples/3.npz", "version-1.blp", {"iters": 8}),
    ],
)
def test_stored_checkpoints_open(tmp_path, sample, problem, options):
    path, saved = shutil.copy(sample, tmp_path), np.load(sample)
    problem = bilevel.load(SAMPLES / problem)
    solver = bilevel.Solver(problem)
    again = solver.solve(checkpoint=path)
    assert again.status == "out_of_iterations" and solver.flat_x.tolist() == saved["x"].tolist()
    assert again.method == json.loads(saved["settings"].item())["method"]
    further = bilevel.Solver(problem, iters=options["iters"]).solve(checkpoint=path)
    assert further.iterations > again.iterations or further.status == "converged"
    assert further.F == pytest.approx(bilevel.Solver(problem, **options).solve().F, abs=1e-5)


@pytest.mark.parametrize(
    ("problem", "name", "options"),
    [
        (
            TESTS.parent / "examples/problems/lasso.blp",
            "bda-K5",
            {"method": "bda", "K": 5, "lr": 1},
        ),
        (TESTS.parent / "examples/problems/lasso.blp", "auto-Kauto", {}),
        (SAMPLES / "batches.blp", "saba", {}),
    ],
)
def test_python_and_the_program_take_turns(tmp_path, program, problem, name, options):
    whole = bilevel.Solver(bilevel.load(problem), iters=6, **options).solve()
    path = tmp_path / f"{name}.npz"
    bilevel.Solver(bilevel.load(problem), iters=2, **options).solve(checkpoint=path)
    run = program(problem, "--out", tmp_path, "--resume", "--iters", 4)
    assert "resumes from iteration 2" in run["messages"]
    assert bits(bilevel.Solver(bilevel.load(problem), iters=6).solve(checkpoint=path)) == bits(
        whole
    )
