"""A quick share of the planted problems; tests/bench/planted_answers.py draws thousands."""

import collections

import pytest

pytest.importorskip("scipy")

import planted


def test_most_are_right_and_none_is_falsely_converged():
    verdicts = [planted.judge(seed) for seed in range(4 * len(planted.FAMILIES))]
    counts = collections.Counter(verdict for verdict, _ in verdicts)
    others = [text for verdict, text in verdicts if verdict != "right"]
    assert len(planted.FAMILIES) >= 30
    assert counts["false"] == 0, others
    assert counts["right"] >= 0.97 * len(verdicts), others


def test_the_judge_sees_a_point_that_is_not_a_minimum():
    _, problem = planted.draw(0)
    assert planted.has_lower_neighbour(problem, problem.best_x + 0.1, 1e-5)
    assert not planted.has_lower_neighbour(problem, problem.best_x, 1e-5)
