"""Prints a hypergradient of imported networks and of a loop beside the peer's, as a Markdown table.

Usage: beside_peers.py [WORKLOAD...]

Each side runs in a process of its own. A peer runs in two spellings, and its best figures count.
"""

import importlib
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import control
import numpy as np

WORKLOADS = [
    "mlp",
    "resnet-18",
    "lstm",
    "transformer",
    "cartpole-20",
    "cartpole-2000",
    "pendulum-2000",
]
SIDES = ["ours", "peer", "peer-turned"]


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def measure(name: str, side: str) -> dict[str, Any]:
    is_loop = name.split("-")[0] in control.SYSTEMS
    module = importlib.import_module("control" if is_loop else "networks")
    if side == "ours" or is_loop:
        importlib.import_module("bilevel" if side == "ours" else "jax")
    imported, start = megabytes("VmRSS"), time.perf_counter()
    if side == "ours":
        solver = module.ours(name)
        x = solver.x

        def hypergradient() -> Any:
            return solver.hypergradient(x)[1]

    else:
        hypergradient = module.peer(name, side == "peer-turned")
    seconds = []
    for _ in range(50 if is_loop else 3):
        gradient = hypergradient()
        seconds.append(time.perf_counter() - start)
        start = time.perf_counter()
    figures = {"seconds": min(seconds[1:]), "first": seconds[0]}
    return {**figures, "memory": megabytes("VmHWM") - imported, "gradient": gradient.tolist()}


def compare(name: str) -> str:
    ours, *peers = (
        json.loads(subprocess.check_output([sys.executable, "-B", __file__, "--one", name, side]))
        for side in SIDES
    )
    expected = np.array(peers[0]["gradient"])
    error = np.linalg.norm(ours["gradient"] - expected) / np.linalg.norm(expected)
    # In float, rounding moves some inputs of a relu across its kink.
    if not error < (1e-9 if name.split("-")[0] in control.SYSTEMS else 0.05):
        sys.exit(f"{name}: the hypergradients differ by {error:.2g}")
    cells = [name]
    for figure in ("seconds", "first", "memory"):
        best = min(peer[figure] for peer in peers)
        cells += (
            [f"{ours[figure]:.3g}", f"{best:.3g}"]
            if figure != "memory"
            else [f"{ours[figure]:.0f}", f"{best:.0f}"]
        )
        cells += [f"{best / ours[figure]:.1f}"] * (figure != "first")
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        print(
            "| Workload | Seconds | The peer's | Times faster | First call, s | The peer's | MB "
            "| The peer's | Times less |"
        )
        print("| --- " * 9 + "|")
        for workload in sys.argv[1:] or WORKLOADS:
            print(compare(workload), flush=True)
