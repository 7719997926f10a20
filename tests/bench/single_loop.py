"""Time to a result on MNIST: `bilevel clean --method soba` beside SOBA in JAX.

Usage: single_loop.py PROGRAM MNIST [FLAG...]
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = Any
ROWS, BATCH, ROUND = 6976, 64, 500  # the rows make whole batches, which JAX takes fastest
GOALS = (90.2, 93.0)  # accuracy and F1


def own_run(program: str, mnist: Path, *flags: str) -> tuple[float, dict[str, Any]]:
    """The seconds spent on iterations, and the result."""
    with tempfile.TemporaryDirectory() as out:
        command = [program, "clean", "--data", str(mnist), "--method", "soba", "--out", out]
        line = subprocess.check_output([*command, "--json", "--quiet", *sys.argv[3:], *flags])
        return float(np.load(f"{out}/soba.npz")["history"][-1, 4]), json.loads(line)


def read(mnist: Path, kind: str, header: int) -> Array:
    files = [mnist / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
    return np.frombuffer(b"".join(gzip.decompress(f.read_bytes())[header:] for f in files), "u1")


def row_losses(model: Array, pixels: Array, hot: Array) -> Array:
    logits = (model[0].T @ pixels.T).T + model[1]
    return jax.nn.logsumexp(logits, 1) - (hot * logits).sum(1)


def lower(model: Array, trust: Array, pixels: Array, hot: Array) -> Array:
    fit = jnp.mean(jax.nn.sigmoid(trust) * row_losses(model, pixels, hot))
    return fit + 2e-4 * jnp.sum(model[0] ** 2)


def peer_round(state: Array, first: Array, picks: Array, pixels: Array, hot: Array) -> Array:
    def iterate(t: Array, state: Array) -> Array:
        x, y, v = state
        i, j = picks[t]
        pace = jax.lax.rsqrt(1 + (first + t) / 500)
        f_y, back = jax.vjp(lambda y, w: jax.grad(lower)(y, w, pixels[0, i], hot[0, i]), y, x[i])
        f_yy_v, f_xy_v = back(v)
        upper_y = jax.grad(lambda y: row_losses(y, pixels[1, j], hot[1, j]).mean())(y)
        y = [y[n] - 0.3 * pace * f_y[n] for n in (0, 1)]
        v = [v[n] - 0.3 * pace * (f_yy_v[n] + upper_y[n]) for n in (0, 1)]
        return x.at[i].add(-100 * pace * f_xy_v), y, v

    return jax.lax.fori_loop(0, ROUND, iterate, state)


def peer_run(mnist: Path) -> tuple[float, int]:
    """The seconds and iterations until it first meets the goals, without compiling."""
    random = np.random.default_rng(0)
    order = random.permutation(70000)
    pixels = read(mnist, "images-idx3", 16).reshape(-1, 784)[order].astype("f4") / 255
    labels = read(mnist, "labels-idx1", 8)[order].astype(int)
    pixels -= pixels[: 2 * ROWS].mean(0)
    is_wrong = np.arange(ROWS) % 2 == 0
    labels[:ROWS] = (labels[:ROWS] + is_wrong * random.integers(1, 10, ROWS)) % 10
    sets = [
        jnp.asarray(pixels[: 2 * ROWS].reshape(2, -1, BATCH, 784)),
        jax.nn.one_hot(labels[: 2 * ROWS].reshape(2, -1, BATCH), 10),
    ]
    model = [jnp.zeros((784, 10)), jnp.zeros(10)]
    state = jnp.zeros((ROWS // BATCH, BATCH)), model, model
    compiled = jax.jit(peer_round)
    jax.block_until_ready(compiled(state, 0, np.zeros((ROUND, 2), int), *sets))
    seconds = 0.0
    for first in range(0, 40000, ROUND):
        picks = random.integers(0, ROWS // BATCH, (ROUND, 2))
        start = time.perf_counter()
        state = jax.block_until_ready(compiled(state, first, picks, *sets))
        seconds += time.perf_counter() - start
        weights, bias = map(np.asarray, state[1])
        right = (pixels[2 * ROWS :] @ weights + bias).argmax(1) == labels[2 * ROWS :]
        flags = np.ravel(state[0]) < 0
        f1 = 200 * np.sum(flags & is_wrong) / (flags.sum() + is_wrong.sum())
        if 100 * right.mean() >= GOALS[0] and f1 >= GOALS[1]:
            break
    return seconds, first + ROUND


def main() -> None:
    program, mnist = sys.argv[1], Path(sys.argv[2])
    seconds, result = min((own_run(program, mnist) for _ in range(3)), key=lambda run: run[0])
    each = seconds / result["iterations"]
    print(f"libbilevel: {result['accuracy']:.2f}% and an F1 of {result['f1']:.1f}", end=" ")
    print(f"in {seconds:.2f} s, {1e6 * each:.0f} us an iteration")
    seconds, iterations = min(peer_run(mnist) for _ in range(3))
    print(f"JAX: {GOALS[0]}% and {GOALS[1]} after {iterations} iterations", end=" ")
    print(f"in {seconds:.2f} s, {1e6 * seconds / iterations:.0f} us an iteration")
    print(f"An iteration is {seconds / iterations / each:.2f} times as fast.")
    for rows in ("6000", "60000"):
        seconds = min(own_run(program, mnist, "--train-rows", rows)[0] for _ in range(3))
        print(f"libbilevel on {rows} training rows: {1e6 * seconds / result['iterations']:.0f} us")


main()
