"""Seeded problems whose answers are known, and a judge that does not use the library's word."""

import warnings

import numpy as np

import bilevel

from . import coupled, separable  # noqa: F401
from .problem import FAMILIES

LOCAL_MOVES = 40


def draw(seed):
    """The family's name, and a problem with 1 to 500 elements at each level."""
    name, make, largest, takes_float = FAMILIES[seed % len(FAMILIES)]
    random = np.random.default_rng(seed)
    size = round(largest ** random.uniform())
    is_float = takes_float and random.uniform() < 0.25
    problem = make(random, size)
    problem.keywords["dtype"] = np.float32 if is_float else np.float64
    return f"{name}, {size} elements{', float' * is_float}", problem


def has_lower_neighbour(problem, x, slack):
    """Looks toward the answer, along axes and at random, within a thousandth of the way there."""
    random = np.random.default_rng(0)
    here, way = problem.phi(x), problem.best_x - x
    for move in range(LOCAL_MOVES):
        axis = np.arange(x.size) == random.integers(x.size)
        shares = [1, axis, axis * random.normal(), random.normal(size=x.size)][
            min(move, 3 - move % 3)
        ]
        if problem.phi(x + 1e-3 * shares * way) < here - slack / 10:
            return True
    return False


def judge(seed):
    """ "right", "local" at another minimum, "told" by a status or an error, or "false"; and why."""
    name, problem = draw(seed)
    try:
        with warnings.catch_warnings(action="ignore"):
            got = bilevel.solve(*problem.arguments, progress=False, **problem.keywords)
    except bilevel.Error as error:
        return "told", f"{seed}: {name}: {error}"
    with np.errstate(all="ignore"):
        best, true = problem.phi(problem.best_x), problem.phi(np.ravel(got.x))
        share = 1e-5 if problem.keywords["dtype"] == np.float64 else 3e-3
        slack = share * (abs(best) + problem.unit)
        is_valid = abs(problem.sign * got.F - true) <= slack
        text = f"{seed}: {name}: {got.status}, F = {got.F:.9g}, phi = {true:.9g}, best {best:.9g}"
        if got.status != "converged":
            return "told", f"{text} {got.warnings}"
        if is_valid and true <= best + slack:
            return "right", text
        is_local = is_valid and not has_lower_neighbour(problem, np.ravel(got.x), slack)
    return "local" if is_local else "false", text
