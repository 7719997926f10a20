"""help() lists every keyword, and a mistyped one names the nearest."""

import inspect
import pydoc
import re
from pathlib import Path

import pytest

import bilevel


def f(x, y):
    return (y - x) ** 2


def test_help_lists_every_argument():
    table = (Path(__file__).parents[2] / "docs/options.md").read_text()
    options = [name.replace("-", "_") for name in re.findall(r"(?m)^\| `(.*?)`", table)]
    keywords = list(inspect.signature(bilevel.Problem).parameters)[4:-1]
    listed = inspect.signature(bilevel.solve).parameters
    assert len(options) > 25 and {*options, *keywords, "loader", "callback"} <= listed.keys()
    for shown in (bilevel.solve, bilevel.Solver):
        text = pydoc.render_doc(shown)
        assert all(f" {name}=" in text for name in options) and "the most outer steps" in text
    assert all(name in bilevel.solve.__doc__ for name in listed if name != "keywords")


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        ("lowerstep", '"lower_step"'),
        ("x_bound", '"x_bounds"'),
        ("maxiter", '"iters"'),
        ("bounds", '"x_bounds"'),
        ("tolerance", '"tol"'),
        ("args", '"data"'),
        ("resume", '"checkpoint"'),
        ("optimiser", '"optimizer"'),
        ("calback", '"callback"'),
        ("zzz", r"help\(bilevel.solve\)"),
    ],
)
def test_a_mistyped_keyword_names_the_nearest_before_any_work(wrong, advice):
    with pytest.raises(bilevel.InputError, match=f'"{wrong}"; .*{advice}'):
        bilevel.solve(None, None, 0.0, 0.0, **{wrong: 1})


def test_a_keyword_in_the_wrong_call_names_the_right_one():
    with pytest.raises(TypeError, match="give it to Solver"):
        bilevel.Problem(f, f, 0.0, 0.0, method="bda")
    with pytest.raises(TypeError, match='did you mean "y_bounds"'):
        bilevel.Problem(f, f, 0.0, 0.0, ybounds=(0, 1))
    with pytest.raises(bilevel.InputError, match="give it to Problem"):
        bilevel.Solver(bilevel.Problem(f, f, 0.0, 0.0), x_bounds=(0, 1))
