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
    assert "left out as identifiers or free text: name" in found.notes
    assert "-9999 in up" in found.notes[-1]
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


@pytest.mark.parametrize("kind", [bool, int, float])
def test_a_mask_of_any_type_trusts_its_rows(kind):
    X, truth, y, wrong = squares()
    mask = (np.arange(500) >= 400).astype(kind)
    y[400:] = truth[400:]
    found = bilevel.find_wrong_labels(X, y, trusted=mask)
    assert (found.flagged == (wrong & (mask == 0))).all()
    assert (found.weight[400:] == 1).all()
    with pytest.raises(bilevel.InputError, match="mask of 499 rows"):
        bilevel.find_wrong_labels(X, y, trusted=mask[1:])


def test_an_index_that_may_be_positions_is_refused():
    pd = pytest.importorskip("pandas")
    X, _, y, _ = squares(200)
    frame = pd.DataFrame(X).iloc[::-1]
    with pytest.raises(bilevel.InputError, match="positions, or labels"):
        bilevel.find_wrong_labels(frame, y, trusted=frame.index[:20])


def test_text_identifiers_and_old_verdicts_change_nothing():
    pd = pytest.importorskip("pandas")
    X, _, y, _ = squares(200)
    frame = pd.DataFrame(X, columns=["a", "b"])
    first = bilevel.find_wrong_labels(frame, y)
    messy = frame.assign(a=frame.a.map(repr), id=range(200), label_weight=first.weight)
    assert (bilevel.find_wrong_labels(messy, y).weight == first.weight).all()


def test_long_identifiers_stay_apart_and_copies_are_named():
    X, _, y, wrong = squares(200)
    labels = 2**60 + (y == "odd")
    rows = np.r_[:200, 5, 6]
    found = bilevel.find_wrong_labels(X[rows], np.r_[labels, labels[5], labels[7]])
    assert list(found.classes) == [2**60, 2**60 + 1]
    assert (found.flagged == np.r_[wrong, False, True]).all()
    assert (found.original == rows).all()
    assert list(np.flatnonzero(found.disputed)) == [6, 201]


def test_features_that_say_nothing_get_the_accuracy_of_a_guess():
    random = np.random.default_rng(1)
    for X in np.zeros((400, 2)), random.integers(4, size=(400, 2)):
        with pytest.warns(bilevel.ResultWarning, match="better than guessing"):
            assert bilevel.find_wrong_labels(X, random.integers(5, size=400)).accuracy < 0.35


def test_many_slips_to_the_next_class_are_no_overlap():
    random = np.random.default_rng(0)
    truth = np.arange(1500) % 10
    wrong = random.random(1500) < 0.4
    X = random.normal(size=(1500, 30)) + 6 * np.eye(30)[truth]
    found = bilevel.find_wrong_labels(X, (truth + wrong) % 10)
    assert (found.flagged != wrong).mean() < 0.02


def test_a_noisy_leak_does_not_hide_a_few_wrong_labels():
    random = np.random.default_rng(0)
    truth = np.arange(180) % 3
    wrong = np.arange(180) < 5
    y = (truth + wrong) % 3
    X = random.normal(size=(180, 12)) + 2 * np.tile(np.eye(3), 4)[truth]
    found = bilevel.find_wrong_labels(np.c_[X, y + random.normal(0, 0.25, 180)], y)
    assert (found.flagged == wrong).all()


def test_a_rare_class_far_off_is_no_family_of_copies():
    random = np.random.default_rng(0)
    y = np.arange(8000) < 70
    X = random.normal(size=(8000, 10)) + 3 * y[:, None] * (np.arange(10) < 7)
    assert (bilevel.find_wrong_labels(X, y).original == np.arange(8000)).all()
