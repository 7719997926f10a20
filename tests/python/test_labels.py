"""find_wrong_labels takes arrays, frames and sparse matrices, and answers in the rows' order."""

import numpy as np
import pytest

import bilevel


def squares(rows=500):
    X = np.random.default_rng(0).uniform(0.2, 1, (rows, 2)) * np.resize(
        [[1, 1], [1, -1], [-1, -1], [-1, 1]], (rows, 2)
    )
    truth = np.where(X[:, 0] * X[:, 1] > 0, "even", "odd")
    wrong = np.arange(rows) % 11 == 0
    return X, truth, np.where(wrong, np.roll(truth, 1), truth), wrong


def test_arrays_with_scattered_trusted_rows():
    X, truth, y, wrong = squares()
    X[:, 0] += 1e9
    kept = X.copy()
    found = bilevel.find_wrong_labels(X, y, trusted=np.arange(1, 500, 11))
    assert (found.flagged == wrong).all()
    assert (found.suggested == truth).all()
    assert list(found.classes) == ["even", "odd"]
    assert found.confusion[0, 1] == pytest.approx(0.1, abs=0.03)
    assert "46 of 500" in repr(found)
    assert (X == kept).all()


def test_a_frame_with_categories_gaps_and_names():
    pd = pytest.importorskip("pandas")
    X, _, y, wrong = squares()
    frame = pd.DataFrame({"side": np.where(X[:, 0] > 0, "east", "west"), "up": X[:, 1], "kind": y})
    frame["name"] = [f"row {i}" for i in frame.index]
    frame.loc[3, "up"], frame.loc[4, "up"] = -9999, None
    found = bilevel.find_wrong_labels(frame, "kind")
    assert (found.flagged == wrong).all()
    assert "free text: name" in found.notes[0]
    assert "-9999 in column up" in found.notes[1]
    assert bilevel.find_wrong_labels(frame[["side"]], X[:, 0] > 0).accuracy == pytest.approx(1)


def test_a_sparse_matrix():
    sparse = pytest.importorskip("scipy.sparse")
    X, _, y, wrong = squares()
    assert (bilevel.find_wrong_labels(sparse.coo_matrix(X), y).flagged == wrong).all()


def test_noise_warns_and_faults_are_named():
    X, _, y, _ = squares(200)
    with pytest.warns(bilevel.ResultWarning, match="guessing"):
        assert not bilevel.find_wrong_labels(
            X, np.random.default_rng(1).permutation(y)
        ).flagged.any()
    for labels, cause in [
        (X[:, 0], "for classes"),
        (y[1:], "199 labels"),
        ([None, *y[1:]], "row 0"),
    ]:
        with pytest.raises(bilevel.InputError, match=cause):
            bilevel.find_wrong_labels(X, labels)
