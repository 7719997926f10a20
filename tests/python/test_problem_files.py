"""Problem files mean in Python what they mean to the program."""

import gc
import gzip
import pickle
import weakref
import zipfile
from pathlib import Path

import numpy as np
import pytest

import bilevel

pytestmark = pytest.mark.filterwarnings("ignore::bilevel.ResultWarning")
EXAMPLES = Path(__file__).parents[2] / "examples/problems"
A = np.array([[1.5, -2.0], [0.25, 1234.5], [3.0, 4.0]])
ECHO = "upper x\nlower y\nF = (y - 1)^2\nf = (y - x)^2\n"


def written(folder, text, **files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "p.blp").write_text(text + ECHO)
    return folder / "p.blp"


def seen(folder, content, **keywords):
    path = written(folder, 'data A = "A"\nreport seen = A + 0\n', A=content)
    return bilevel.Solver(bilevel.load(path, **keywords)).solve().reports["seen"]


def test_variables_constraints_and_reports_are_by_name():
    problem = bilevel.load(EXAMPLES / "bidding.blp")
    for one in (problem, pickle.loads(pickle.dumps(problem))):
        result = bilevel.Solver(one).solve()
        assert result.proved and result.x["bid"].shape == (4, 2) and [*result.y] == ["own", "rival"]
        supply = result.y["own"].sum(1) + result.y["rival"].sum(1)
        assert supply == pytest.approx([120, 180, 260, 330])
        assert result.reports["price"] == pytest.approx(result.constraints["balance"]["multiplier"])


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.blp")), ids=lambda path: path.name)
def test_the_examples_give_the_programs_result(path, program):
    run, result = program(path), bilevel.Solver(bilevel.load(path)).solve()
    assert (result.F, result.status, result.iterations) == (
        run["F"],
        run["status"],
        run["iterations"],
    )


def test_option_lines_are_defaults(tmp_path):
    lines = "option method = rhg,bda\noption K = 1\noption lower-step = 0.25\noption json = true\n"
    problem = bilevel.load(written(tmp_path, lines + "option dtype = f32\n"))
    assert bilevel.Solver(problem, method="rhg").hypergradient({"x": 1}) == (0.25, {"x": -0.5})
    assert bilevel.Solver(problem, method="rhg", lower_step=0.5).hypergradient({"x": 1})[0] == 0
    assert bilevel.Solver(problem, method="rhg").hypergradient({"x": 0.1})[0] != 0.95**2
    with pytest.raises(bilevel.InputError, match=r"p.blp:1:17: .*one of rhg,bda"):
        bilevel.Solver(problem)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("let a = sqtr(2)\n", r'p.blp:1:9: unknown function "sqtr"'),
        ("option itres = 2\n", r'p.blp:1:16: .*did you mean "iters"'),
        ("option iters = many\n", r"p.blp:1:16: iters cannot be"),
        ('data A = "gone.csv"\n', r"p.blp:1:10: .*gone.csv: No such file"),
    ],
)
def test_a_fault_has_its_place(tmp_path, text, message):
    with pytest.raises(bilevel.InputError, match=message):
        bilevel.Solver(bilevel.load(written(tmp_path, text)))


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2\n0.25,1234.5\n3,4",
        '\ufeffSales\r\n\r\n"p";"q"\r\n1,5;(2)\r\n0,25;1.234,5\r\np;q\r\n3;4\r\n',
        ",p,q\n0,1.5,-2.0\n1,0.25,1234.5\n2,3.0,4.0\n",
        '"p" "q"\n"1" 1.5 -2\n"2" 0.25 1234.5\n"3" 3 4\n',
        "# p q\n 1.5   -2\n 0.25  1234.5\n 3     4\n# the end\n",
        gzip.compress(b"p\tq\t\n1.5\t-2\t\n25%\t1,234.5\t\n3\t4\t\n".replace(b"25%", b".25")),
    ],
)
def test_tables_are_read_however_they_are_spelled(tmp_path, content):
    assert seen(tmp_path, content).tolist() == A.tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0,1\n1.5,2.5\n3.5,4.5\n", "line 1 may be a header or data"),
        ("2019,2020\n1,2\n3,4\n", "line 1 may be a header or data"),
        ("1.5,2..5\n1,2\n3,4\n", "line 1 may be a header or data"),
        ("p,q\n1,2\n3,NA\n", 'line 3, column 2: "NA" is not a number'),
        ("p,q\n1,2\n3,4\n5\n", "line 4 has 1 cells"),
        ("p\tq\n1,234\t2\n3\t4\n", "decimal mark"),
        ("größe,q\n1,2\n".encode("cp1252"), "name its encoding"),
        ("", "empty"),
        ("%%MatrixMarket matrix coordinate real general\n%\n2 2 1\n1 2 0.5\n", "Matrix Market"),
    ],
)
def test_a_doubt_about_a_table_is_an_error(tmp_path, content, message):
    with pytest.raises(bilevel.InputError, match=message):
        seen(tmp_path, content)


@pytest.mark.parametrize("title", ["sep=,", "Sales,", ",Sales", "Sales, north"])
def test_a_title_with_a_comma_costs_no_column(tmp_path, title):
    content = f"{title}\n1.5,0.25,3\n-2,1234.5,4\n"
    assert seen(tmp_path, content).tolist() == A.T.tolist()


def test_a_workbook_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "book", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(bilevel.InputError, match="a workbook"):
        seen(tmp_path, (tmp_path / "book").read_bytes())


def test_the_header_and_the_encoding_can_be_stated(tmp_path):
    assert seen(tmp_path, "0,1\n1.5,2.5\n", header=True).tolist() == [1.5, 2.5]
    assert seen(tmp_path, "0,1\n1.5,2.5\n", header="yes,A=no").tolist() == [[0, 1], [1.5, 2.5]]
    assert seen(tmp_path, "p\n1\n2\n".encode("utf-16"), encoding="utf-16").tolist() == [1, 2]
    path = written(tmp_path, 'data A = "A"\nreport a = A\noption header = yes\n', A="7\n1\n2\n")
    assert bilevel.Solver(bilevel.load(path)).solve().reports["a"].tolist() == [1, 2]


@pytest.fixture
def every_kind(tmp_path):
    sparse = pytest.importorskip("scipy.sparse")
    np.save(tmp_path / "A.npy", np.asfortranarray(A, ">f4"))
    np.savez(tmp_path / "both.npz", B=A, other=A.T)
    sparse.save_npz(tmp_path / "S.npz", sparse.csc_matrix(A))
    lines = [
        'data A = "A.npy"\ndata B = "both.npz"\ndata C = "both.npz:other"\ndata S = "S.npz"',
        'data L = "one"\ndata l = "one:labels"\ndata M = "two"\ndata T = "table"',
        "report dense = (A + B + transpose(C) + T) @ [1, 1] + S @ [1, 1]",
        "report libsvm = concat(L @ [1, 10, 100] + l, M @ [1, 10, 100])\n",
    ]
    table = "\n".join(",".join(map(str, row)) for row in A)
    return written(
        tmp_path, "\n".join(lines), one="1 1:2 # a\n-1 qid:3 2:3\n", two="0 3:4\n", table=table
    )


def test_every_kind_of_file_is_read_and_pickled(every_kind):
    problem = bilevel.load(every_kind)
    stored = pickle.dumps(problem)
    for one in every_kind.parent.iterdir():
        one.unlink()
    for one in (problem, pickle.loads(stored)):
        reports = bilevel.Solver(one).solve().reports
        assert reports["dense"].tolist() == (5 * A.sum(1)).tolist()
        assert reports["libsvm"].tolist() == [3, 29, 400]


def test_the_program_knows_the_data_of_pythons_checkpoint(every_kind, program, tmp_path):
    problem = bilevel.load(every_kind, dtype=np.float32)
    bilevel.Solver(problem, iters=0).solve(checkpoint=tmp_path / "auto-Kauto.npz")
    assert "resumes" in program(every_kind, "--out", tmp_path, "--resume", "--iters", 9)["messages"]


def test_a_files_data_can_be_replaced_and_is_freed(tmp_path):
    problem = bilevel.load(written(tmp_path, 'data a = "a"\nreport m = mean(a)\n', a="1\n2\n"))
    solver = bilevel.Solver(problem)
    for numbers in ([3.0, 5.0], [1.0, 2.0, 6.0]):
        problem.bind({"a": numbers})
        assert solver.solve().reports == {"m": np.mean(numbers)}
    graph = weakref.ref(problem._graph.pointer)
    gc.disable()
    try:
        del problem, solver
        assert graph() is None
    finally:
        gc.enable()


def test_the_program_trains_a_network_as_python_does(tmp_path, program):
    random = np.random.default_rng(0)
    X = random.normal(size=(2, 80, 6))
    t = np.sin(X[..., 0]) + 0.5 * random.normal(size=(2, 80))
    np.savez(tmp_path / "d.npz", A=X[0], B=X[1], a=t[0], b=t[1], W0=random.normal(size=(6, 48)) / 3)
    (path := tmp_path / "n.blp").write_text(
        "".join(f'data {name} = "d.npz"\n' for name in ("A", "B", "a", "b", "W0"))
        + "upper x = -8\nlower W[6, 48] = W0\nlower v[48] = 0.01\n"
        + "F = mean((relu(B @ W) @ v - b)^2)\n"
        + "f = mean((relu(A @ W) @ v - a)^2) + exp(x) * (sum(W^2) + sum(v^2))\n"
    )
    run, result = program(path), bilevel.Solver(bilevel.load(path)).solve()
    assert (run["status"], run["F"], run["x"]) == ("trained", result.F, [result.x["x"]])


def test_the_program_takes_no_title_for_rs_header_nor_matrix_market_for_a_table(tmp_path, program):
    path = written(tmp_path, 'data A = "t.csv"\nreport r = 1 * A\n')
    (tmp_path / "t.csv").write_text("Sales, north\n1.5,2,3\n4.5,5,6\n")
    assert np.ravel(program(path)["reports"]["r"]).tolist() == [1.5, 2, 3, 4.5, 5, 6]
    (tmp_path / "t.csv").write_text("%%MatrixMarket matrix coordinate real\n2 2 1\n1 2 0.5\n")
    with pytest.raises(AssertionError, match="its format is Matrix Market"):
        program(path)
