"""Solves a folder of BOLIB's problem files, and judges each x and y with SciPy alone.

Usage: bolib.py PROGRAM FOLDER [LEAST]

A file declares x[n] and y[m], names its best known F in a comment as "F: 1.5", and writes each
constraint as "... >= 0". The exit status is 1 after a false claim, or if fewer than LEAST are solved.
"""

import json
import re
import subprocess
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

Array = Any
Formulas = Callable[[Array, Array], Array]

FEASIBILITY = 1e-5
RESPONSE_GAP = 1e-4  # in f, over 1 + |f|
VALUE_GAP = 0.01  # in F, over 1 + |F|
STARTS = 40
SECONDS = 60
FUNCTIONS = {name: getattr(np, name) for name in ["abs", "cos", "exp", "log", "pi", "sin", "sqrt"]}


@dataclass
class Verdict:
    name: str
    fault: str  # empty if the problem is solved
    is_false_claim: bool
    seconds: float


def formulas(text: str, pattern: str) -> Formulas:
    """All the formulas that the pattern finds, as one function of x and y."""
    found = re.findall(pattern, text.replace("^", "**"), re.MULTILINE)
    code = compile(f"[{','.join(found)}]", "<formulas>", "eval")
    names = {"__builtins__": {}, **FUNCTIONS}
    return lambda x, y: np.array(eval(code, names, {"x": x, "y": y}), dtype=float)


def has_better_response(f: Formulas, slacks: Formulas, x: Array, y: Array) -> bool:
    value = f(x, y)[0]
    random = np.random.default_rng(1)
    constraints = [{"type": "ineq", "fun": lambda z: slacks(x, z)}] if len(slacks(x, y)) else []
    for spread in np.r_[0, np.geomspace(0.1, 30, STARTS - 1)]:
        start = random.normal(y, spread)
        rival = minimize(
            lambda z: f(x, z)[0], start, method="SLSQP", constraints=constraints, tol=1e-10
        )
        is_feasible = np.all(slacks(x, rival.x) >= -1e-9)
        if is_feasible and rival.fun < value - RESPONSE_GAP * (1 + abs(value)):
            return True
    return False


def invalidity(text: str, x: Array, y: Array) -> str:
    if not np.all(formulas(text, r"^\w+ subject to (.*)>= 0")(x, y) >= -FEASIBILITY):
        return "a constraint fails"
    f, slacks = formulas(text, r"^f =(.*)"), formulas(text, r"^lower subject to (.*)>= 0")
    return "y is not a best response" if has_better_response(f, slacks, x, y) else ""


def judge(path: Path, result: dict[str, Any]) -> Verdict:
    warnings.simplefilter("ignore")
    if not result.get("x"):
        return Verdict(path.stem, result["status"], False, result["seconds"])
    text, x, y = path.read_text(), np.array(result["x"]), np.array(result["y"])
    fault = invalidity(text, x, y)
    is_false_claim = bool(fault) and result["status"] == "converged"
    known = float(re.findall(r"F: (\S+)", text)[0])
    value = formulas(text, r"^F =(.*)")(x, y)[0]
    if not fault and not value <= known + VALUE_GAP * (1 + abs(known)):
        fault = f"F is {value:.6g}, and {known:.6g} is known"
    return Verdict(path.stem, fault, is_false_claim, result["seconds"])


def solve(program: str, path: Path) -> Any:
    command = [program, "solve", str(path), "--json", "--quiet"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return {"status": f"no answer in {SECONDS} s", "seconds": SECONDS}
    return json.loads(done.stdout or '{"status": "no result", "seconds": 0}')


def main(program: str, folder: str, least: str = "0") -> bool:
    paths = sorted(Path(folder).rglob("*.blp"))
    if not paths:
        sys.exit(f"{folder} holds no problem files")
    results = [solve(program, path) for path in paths]
    with ProcessPoolExecutor() as pool:
        verdicts = list(pool.map(judge, paths, results))
    for one in verdicts:
        if one.fault:
            print(f"{one.name}: {one.fault}{', yet it converged' * one.is_false_claim}")
    solved = sum(not one.fault for one in verdicts)
    false_claims = sum(one.is_false_claim for one in verdicts)
    median = np.median([one.seconds for one in verdicts])
    proved = sum(
        bool(result.get("proved")) and not one.fault for result, one in zip(results, verdicts)
    )
    print(
        f"{solved} of {len(paths)} solved, {proved} proved, {false_claims} false claims, median {median:.3f} s"
    )
    return solved >= int(least) and false_claims == 0


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
