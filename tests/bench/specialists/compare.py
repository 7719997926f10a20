"""Prints the time to a checked answer beside each specialist's tool, as a Markdown table.

Usage: compare.py [WORD...]    only the jobs whose names hold one of the words
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import images
import linear
import numpy as np
import regression
import traffic
from race import Race
from threadpoolctl import threadpool_limits

SEEDS = range(3)
JOBS: dict[str, Callable[[int], Race]] = {
    "a lasso, five folds of 200 × 1,000": partial(regression.sparse_regression, has_ridge=False),
    "an elastic net, the same": partial(regression.sparse_regression, has_ridge=True),
    "total variation, 128 × 128": partial(images.total_variation, is_isotropic=False),
    "the same, isotropic": partial(images.total_variation, is_isotropic=True),
    "network design, 2,000 flows": traffic.network_design,
    "a linear follower of 40, proved": linear.linear_follower,
    "an isotonic fit of 10,000": regression.isotonic_regression,
}


def timed(run: Callable[[], Any], threads: int | None = None) -> tuple[float, Any]:
    with threadpool_limits(threads):
        start = time.perf_counter()
        result = run()
        return time.perf_counter() - start, result


def measure(race: Race) -> tuple[float, float, float]:
    """Our seconds, the peer's on its best number of threads, and our F over the peer's."""
    seconds, result = min((timed(race.ours) for _ in range(2)), key=lambda run: run[0])
    peer_seconds, peer_x = min((timed(race.peer, n) for n in (1, None)), key=lambda run: run[0])
    value = race.judge(result.x)
    if result.status != "converged" or abs(result.F / value - 1) > 1e-3:
        sys.exit(f"{result.status} at F = {result.F}, which should be {value}")
    return seconds, peer_seconds, value / race.judge(peer_x)


def main(words: list[str]) -> None:
    warnings.simplefilter("ignore")
    print("| Job | The specialist's tool | Its seconds | Ours | Times faster | Our F over its |")
    print("| --- " * 6 + "|")
    for name, job in JOBS.items():
        if not words or any(word in name for word in words):
            races = [job(seed) for seed in SEEDS]
            ours, theirs, ratio = np.mean([measure(race) for race in races], axis=0)
            figures = f"{theirs:.2g} | {ours:.2g} | {theirs / ours:.2g} | {ratio:.4f}"
            print(f"| {name} | {races[0].peer_name} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
