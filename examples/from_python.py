"""Learn a ridge penalty from NumPy arrays: from_python.py [path of libbilevel.so]."""

import ctypes as ct
import sys
from contextlib import ExitStack
from typing import Any

import numpy as np

BL_F64 = 2
PTR, TEXT, INT, SIZE = ct.c_void_p, ct.c_char_p, ct.c_int, ct.c_int64
VALUE = ct.c_uint64  # Undeclared, ctypes would cut handles and pointers to 32 bits.
REALS = np.ctypeslib.ndpointer(np.float64, flags="C_CONTIGUOUS")
SIGNATURES: dict[str, list[Any]] = {  # the result, then the arguments
    "graph_create": [PTR, INT],
    "graph_destroy": [None, PTR],
    "constant": [VALUE, PTR, INT, ct.POINTER(SIZE), REALS],
    "upper lower": [VALUE, PTR, TEXT, VALUE],
    "exp": [VALUE, PTR, VALUE],
    "add sub mul dot matmul": [VALUE, PTR, VALUE, VALUE],
    "set_objectives": [INT, PTR, VALUE, VALUE],
    "solver_create": [PTR, PTR],
    "solver_destroy": [None, PTR],
    "solver_error": [TEXT, PTR],
    "solver_set": [INT, PTR, TEXT, TEXT],
    "solver_solve": [INT, PTR, PTR, PTR],
    "solver_read solver_read_hypergradient": [INT, PTR, VALUE, REALS, SIZE],
}


def main(path: str = "libbilevel.so.0") -> int:
    lib = ct.CDLL(path)
    for names, (result, *arguments) in SIGNATURES.items():
        for name in names.split():
            function = getattr(lib, "bl_" + name)
            function.restype, function.argtypes = result, arguments

    rng = np.random.default_rng(1)
    A, V, truth = rng.normal(size=(20, 8)), rng.normal(size=(99, 8)), rng.normal(size=8)
    b, t = A @ truth + 2 * rng.normal(size=20), V @ truth

    def closed_form(x: float) -> float:
        """dF/dx, where F = |Vw - t|^2 and w minimises |Aw - b|^2 + exp(x) |w|^2."""
        H = A.T @ A + np.exp(x) * np.eye(8)
        w = np.linalg.solve(H, A.T @ b)
        return float(-2 * np.exp(x) * (V @ w - t) @ V @ np.linalg.solve(H, w))

    def constant(array: Any) -> int:
        return int(lib.bl_constant(g, array.ndim, array.ctypes.shape_as(SIZE), array))

    def misfit(inputs: Any, targets: Any) -> int:
        r = lib.bl_sub(g, lib.bl_matmul(g, constant(inputs), w), constant(targets))
        return int(lib.bl_dot(g, r, r))

    def check(status: int) -> None:
        if status < 0:  # Errors in building the graph come out here too.
            raise RuntimeError(lib.bl_solver_error(solver).decode())

    with ExitStack() as cleanup:
        g = lib.bl_graph_create(BL_F64)
        cleanup.callback(lib.bl_graph_destroy, g)
        x = lib.bl_upper(g, b"log penalty", constant(np.zeros(1)))
        w = lib.bl_lower(g, b"w", constant(np.zeros(8)))
        penalty = lib.bl_mul(g, lib.bl_exp(g, x), lib.bl_dot(g, w, w))
        lib.bl_set_objectives(g, misfit(V, t), lib.bl_add(g, misfit(A, b), penalty))

        slope, best = np.zeros(1), np.zeros(1)
        solver = lib.bl_solver_create(g)
        cleanup.callback(lib.bl_solver_destroy, solver)
        check(lib.bl_solver_set(solver, b"method", b"rhg"))
        check(lib.bl_solver_read_hypergradient(solver, x, slope, slope.size))
        check(lib.bl_solver_solve(solver, None, None))
        check(lib.bl_solver_read(solver, x, best, best.size))

    exact, left = closed_form(0), closed_form(best[0])
    print(f"hypergradient at x = 0: {slope[0]:.9f}, closed form {exact:.9f}")
    print(f"learned penalty: {np.exp(best[0]):.6f}, closed-form slope there {left:.1e}")
    return 0 if abs(slope[0] - exact) < 1e-8 * abs(exact) and abs(left) < 1e-5 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
