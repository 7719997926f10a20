"""Which three roads of a grid should be slowed, so that the quickest way across takes longest?"""

import numpy as np

import bilevel

side = 6
roads = [(a, b) for a in range(side**2) for b in (a + 1, a + side) if b < side**2]
roads = [(a, b) for a, b in roads if b == a + side or b % side]
towns = np.eye(side**2)
incidence = np.array([towns[a] - towns[b] for a, b in roads]).T
minutes, delay = np.random.default_rng(0).integers(1, 20, (2, len(roads)))

result = bilevel.solve(
    F=lambda slowed, flow: (minutes + delay * slowed) @ flow,
    f=lambda slowed, flow: (minutes + delay * slowed) @ flow,
    x0=np.zeros(len(roads)),
    y0=np.zeros(len(roads)),
    maximize="F",
    integer=True,
    x_bounds=(0, 1),
    y_bounds=(0, None),
    upper_constraints=lambda slowed, flow: np.sum(slowed) <= 3,
    lower_constraints=lambda slowed, flow: incidence @ flow == towns[0] - towns[-1],
)
print(f"Slow {[roads[i] for i in np.flatnonzero(result.x)]}, and it takes {result.F:.0f} minutes.")
assert result.proved and result.F > result.history["F"][0]
