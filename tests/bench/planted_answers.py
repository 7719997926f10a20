"""Solves seeded problems with planted answers, and counts how they end.

usage: planted_answers.py DRAWS [FIRST_SEED]
"""

import collections
import importlib
import multiprocessing
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
planted = importlib.import_module("planted")


def timed(seed: int) -> tuple[str, str, float]:
    start = time.perf_counter()
    verdict, text = planted.judge(seed)
    return verdict, text, time.perf_counter() - start


def main(draws: int, first: int = 0) -> int:
    counts: collections.Counter[str] = collections.Counter()
    with multiprocessing.Pool() as pool:
        for verdict, text, seconds in pool.imap_unordered(timed, range(first, first + draws)):
            counts[verdict] += 1
            if verdict != "right" or seconds > 5:
                print(f"{verdict}, {seconds:.1f} s, seed {text}", flush=True)
    print(f"{len(planted.FAMILIES)} families, {draws} draws: {dict(counts)}")
    return int(counts["false"] > 0 or counts["right"] < 0.97 * draws)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
