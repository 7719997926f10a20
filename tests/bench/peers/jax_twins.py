"""Times a workload's twin in JAX."""

import harness
import jax
import jax_general
import jax_named
import numpy as np

flags = harness.read_flags([*jax_named.WORKLOADS, *jax_general.WORKLOADS])
jax.config.update("jax_enable_x64", flags.f64)
if flags.workload in jax_named.WORKLOADS:
    phi, *inputs = jax_named.WORKLOADS[flags.workload](flags.data)
else:
    phi, *inputs = jax_general.WORKLOADS[flags.workload]()
x, data = jax.tree.map(jax.numpy.asarray, inputs)
del inputs
hypergradient = jax.jit(lambda x, data: jax.tree.leaves(jax.grad(phi)(x, *data)))
harness.report(flags.workload, "jax", lambda: list(map(np.asarray, hypergradient(x, data))))
