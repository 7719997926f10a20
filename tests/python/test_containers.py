"""Frames, masked arrays and matrices keep their own meanings when they meet a traced value."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bilevel

pd, sp = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
generator = np.random.default_rng(0)
A, W, V = generator.normal(size=(5, 3)), generator.normal(size=(3, 3)), generator.normal(size=3)
b = generator.normal(size=5)
X = pd.DataFrame(A, list("vwxyz"), list("cab"))
y = pd.Series(b, X.index)
shuffled, gappy, scales = y.sort_values(), y.where(y > y.min()), pd.Series(V, list("abc"))
hidden = np.ma.masked_greater(A, 0.5)
csr, square, M = sp.csr_matrix(A * (A > -0.5)), sp.csr_matrix(np.triu(W)), np.asmatrix(W)
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

FRAMES = """
X @ v - y; y - X @ v; X.dot(v) - shuffled; shuffled * (X @ v); X @ w; y @ (X @ w); v @ X.T - shuffled
(X @ v) @ shuffled; shuffled.dot(X @ v); X.T @ (X @ v - shuffled); scales @ v; scales.dot(w); A.T @ (X @ v)
(v * X).sum(); (v * X).sum(axis=1); (v * X).mean(); (v * X).var(); (v * X).max(axis="columns"); (v * X).prod()
np.sum(v * X); np.mean(v * X); np.max(v * X, axis=0); np.var(v * X); (X @ v).var(); np.var(X @ v)
(X @ v).std(); (X @ v).std(ddof=0); np.std(X @ v); (v * X).sum().sum(); v * X - scales; (v * X) @ scales
np.exp(X @ v) - shuffled; np.maximum(X @ v, shuffled); np.logaddexp(0, -shuffled * (X @ v))
np.where(X @ v > 0, shuffled, 0); np.dot(X @ v, shuffled); np.linalg.norm(X @ v - shuffled)
(X @ v - gappy).mean(); (X @ v - gappy).var(); np.sum((X @ v - y[:3]) ** 2); (X @ v - y[1:]).dropna()
(X @ v - gappy).fillna(9); (X @ v - gappy).cumsum().sum(); (X @ v).diff().abs().sum(); (X @ w).diff().min()
(X @ v).to_numpy() - shuffled; (X @ v).values[::-1]; (X @ v)["x"]; (X @ v)[y > 0]; (X @ v)[shuffled > 0]
(X @ v).iloc[1:3]; (X @ v).loc["w":"y"]; (v * X)["a"]; (v * X).b; (v * X)[["b", "c"]]; (v * X).iloc[:, 0]
(v * X).loc["x"] - scales; (v * X).T.sum(); (X @ v).shift(1).sum(); (X @ v - shuffled).head(2)
(X @ v)[1:] - shuffled[::-1].reindex(list("wxyz")); (X @ v).reset_index(drop=True) - pd.Series(b)[::-1]
(v * X).mul(shuffled, axis=0); (v * X).sub(b, axis=0); (X @ v).pow(2); (X @ v).clip(lower=0) - shuffled
np.clip(X @ v, 0, 1) - shuffled; (X @ v).where(shuffled > 0, 0); (v * X).cumsum(); np.cumsum(X @ v) - shuffled
(X @ v > 0).mean(); ((X @ v > 0) & (y > 0)).sum(); (X > 0) @ v; v[0] * y - shuffled; y * v[0]; y / v[0]
bilevel.sigmoid(X @ v) - shuffled; bilevel.softmax(X @ w); bilevel.logsumexp(X @ w, 1); sum(X @ v)
X.assign(d=y > 0, e=np.arange(5)) @ np.append(v, [1, 2]); X @ pd.Series(v, list("abc")); v[pd.Series([2, 0])]
np.average(X @ v, weights=shuffled**2); np.concatenate([X @ v, shuffled]); (X @ w).T @ (X @ w); y < X @ v
np.flip(X @ v) - shuffled; np.squeeze(X @ v) - shuffled; np.copy(X @ v) - shuffled; (X @ w > 0).any()
(X @ v).copy() - shuffled; np.take(X @ v, [1, 0, 2, 3, 4], 0) - shuffled; (X @ w > -1).all(axis=1)
"""
MASKED = """
np.sum(v * hidden); (hidden * v).mean(); (v - hidden).mean(0); np.var(hidden + v); (v / hidden).max()
np.exp(v * hidden).sum(1, keepdims=True).filled(0); (v * hidden).std(ddof=1); (v * hidden).filled(3)
(v * hidden)[1:].T.min(); (v * hidden).compressed(); np.prod(v + hidden); (v * hidden * hidden[::-1]).sum()
np.ma.array(A) * v; (v > hidden).sum()
np.mean((A @ v - np.ma.masked_invalid(gappy.to_numpy())) ** 2); (v * hidden).count()
"""
MATRICES = """
csr @ v; csr * v; square * v; square * w; v * square; csr.dot(v); csr.T * (csr * v - b); (csr * v[0]) * v
(v[0] * square) @ v; (square @ w) * w; M * w; w * M; M * v[:, None]; M @ v; (M @ w) * w; np.dot(M, w) * w
np.multiply(M, w); (M + w) * w; (M + w) ** 2; (M + w) ** -1; (M + w).sum(0); np.exp(M * w).mean(1) * v
(M + w)[0] * w; (M + w)[:, 0]; (M + w).T * w; (M @ v).A1 * v; np.square(M * v[:, None] - 1); M * v[0]
sp.csr_array(square) @ v; csr.todense() @ v - b; csr.tocoo() * v; (M + w).ravel(); (M + w)[1, 2]
(csr > 0) @ (v > -9); (csr > 0) @ v
"""


def cases(text):
    return text.strip().replace("\n", "; ").split("; ")


def assert_agrees(function, *arguments):
    expected, traced = (
        np.asarray(function(*arguments), float),
        bilevel.evaluate(function, *arguments),
    )
    assert np.shape(traced) == expected.shape
    np.testing.assert_allclose(traced, expected, rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("text", cases(FRAMES) + cases(MASKED) + cases(MATRICES))
def test_an_expression_has_its_plain_value(text):
    assert_agrees(eval(f"lambda v, w: {text}"), V, W)


@pytest.mark.parametrize(
    "text",
    cases("""X @ v - shuffled; (X * v).var(); X["a"] * v[0] + X.b; (X - X.mean()) / X.std() @ v
X[["a", "b"]] @ v[1:]; X.to_numpy() @ v; square * v; M * M; square.multiply(2) * v; square.T * v
mask + mask; (mask * shuffled).sum(); X.drop(columns="a").sum(axis=1); X.values[:, 0]"""),
)
def test_data_keeps_its_kind(text):
    function = eval(f"lambda v, X, shuffled, square, M, mask: {text}")
    assert_agrees(function, V, X, shuffled, square, M, y > 0)


@pytest.mark.skipif(not hasattr(X, "__pandas_priority__"), reason="needs pandas 2.1")
def test_a_frame_may_come_first():
    assert_agrees(lambda v: ((X * v).sum() ** 2).sum() + (X > v).sum().sum(), V)


def test_what_pandas_has_no_meaning_for_keeps_an_arrays():
    np.testing.assert_allclose(bilevel.evaluate(lambda d: d[:, 0] + d[0][1], X), A[:, 0] + A[0, 1])
    np.testing.assert_allclose(bilevel.evaluate(lambda v: (X @ v)[:, None], V), A @ V[:, None])


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda v: np.linalg.norm(X @ v - gappy), "dropna"),
        (lambda v: (X @ v).groupby(y > 0).mean(), "to_numpy"),
        (lambda v: (X @ v) @ pd.Series(b), "labels differ"),
        (lambda v: X.mul(v), "to_numpy"),
        (lambda v: hidden @ v, "filled"),
        (lambda v: np.concatenate([v, hidden.ravel()]), "filled"),
        (lambda v: hidden < v, "first"),
        (lambda v: M * v, "matrix product"),
        (lambda v: csr.multiply(v) @ v, "Scale the other"),
        (lambda v: sp.diags(v) @ v, "Scale the other"),
    ],
)
def test_what_cannot_be_followed_is_explained_at_the_users_line(function, advice):
    with pytest.raises(bilevel.TraceError, match=advice) as caught:
        bilevel.evaluate(function, V)
    assert any(entry.frame.code.raw is function.__code__ for entry in caught.traceback)


def test_a_large_masked_array_may_come_first():
    target = np.ma.masked_greater(np.arange(5000.0), 3000)
    assert_agrees(lambda v: np.mean((target - v) ** 2), np.ones(5000))


def test_a_masked_start_or_data_is_refused():
    with pytest.raises(bilevel.InputError, match="filled"):
        bilevel.evaluate(np.sum, hidden)


def regression(**keywords):
    return bilevel.Problem(
        lambda x, w, d: w[0], lambda x, w, d: ((d[0] @ w - d[1]) ** 2).mean(), 0, [0], **keywords
    )


@pytest.mark.parametrize("rows", [20, 3000])
def test_a_regression_on_a_sorted_target_finds_the_slope(rows):
    frame = pd.DataFrame({"a": np.random.default_rng(1).normal(size=rows)})
    target = (2 * frame["a"]).sort_values()
    assert bilevel.Solver(regression(data=(frame, target))).y == pytest.approx([2])
    problem = bilevel.Problem(
        lambda x, w: w[0], lambda x, w: np.mean((target - frame @ w) ** 2), 0, [0], batch=10
    )
    assert bilevel.Solver(problem, method="cg").y == pytest.approx([2])


def test_new_data_must_have_labels_that_pair_as_before():
    frame = X[["a"]]
    problem = regression(data=(frame, 2 * X["a"]))
    other = frame.reset_index(drop=True)
    problem.bind((other, 3 * other["a"]))
    assert bilevel.Solver(problem).y == pytest.approx([3])
    unsorted = (other, other["a"][::-1])
    with pytest.raises(bilevel.InputError, match="index of data"):
        problem.bind(unsorted)
    with pytest.raises(bilevel.InputError, match="index of data"):
        bilevel.Solver(problem, loader=lambda *_: unsorted, tasks=2).hypergradient()

    by_name = bilevel.Problem(
        lambda x, w, d: w, lambda x, w, d: (w - d["a"].sum()) ** 2, 0, 0, data=X
    )
    by_name.bind(2 * X.reset_index(drop=True))
    assert bilevel.Solver(by_name).y == pytest.approx(2 * X["a"].sum())
    with pytest.raises(bilevel.InputError, match="column index"):
        by_name.bind(X.sort_index(axis=1))


def test_threads_trace_at_once_and_pandas_is_left_alone():
    before, barrier = (dict(vars(pd.DataFrame)), dict(vars(pd.Series))), threading.Barrier(4)

    def job(scale):
        def function(v):
            if not isinstance(v, np.ndarray):
                barrier.wait(30)
                assert (dict(vars(pd.DataFrame)), dict(vars(pd.Series))) == before
            return (scale * X) @ v

        return bilevel.evaluate(function, V)

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(job, range(20))), np.outer(range(20), A @ V))
