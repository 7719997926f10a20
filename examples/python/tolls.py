"""An operator tolls one of two roads for the most revenue. Drivers then take the cheaper one."""

from typing import Any

import numpy as np

import bilevel

free_time, congestion, drivers = np.array([1.0, 4.0]), np.array([1.0, 0.5]), 10


def equilibrium(toll: Any, flow: Any) -> Any:
    return free_time @ flow + congestion @ flow**2 / 2 + toll * flow[0]


result = bilevel.solve(
    F=lambda toll, flow: toll * flow[0],
    f=equilibrium,
    x0=1.0,
    y0=np.zeros(2),
    maximize="F",
    x_bounds=(0, None),
    y_bounds=(0, None),
    lower_constraints=lambda toll, flow: {"all travel": flow.sum() == drivers},
    upper_constraints=lambda toll, flow: {"capacity": flow[1] <= 7},
)
print(result, result.constraints["capacity"], sep="\n")
# The first road carries (8 - toll) / 1.5. The best toll would be 4, but the capacity allows 3.5.
assert abs(result.x - 3.5) < 1e-6 and abs(result.F - 10.5) < 1e-6
