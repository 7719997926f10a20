# Turns the JSON lines of bilevel-bench and its peers into a table (jq --slurp --raw-output), and
# fails when one of the library's norms is not within 1e-4 of the reference.

# Norms of the hypergradient in double, on MNIST.
def reference: {
  "tiny-bda": 0.490839933964,
  "clean-rhg": 0.005455076142,
  "clean-bda": 0.005054175451,
  "clean-mlp-bda": 0.003987049373,
  "fewshot-bda": 6.668907993,
  "maml": 7.583568884
}[.workload];

def norm_error: .norm / reference - 1 | fabs;
def three_digits: if . == 0 then . else pow(10; 2 - (log10 | floor)) as $scale | (. * $scale | round) / $scale end;
def cell: if type == "number" then three_digits else . // "-" end | tostring | (. + " " * 15)[:15];
def row: map(cell) | add;

map(select(.peer == "bilevel")) as $own
| map(select(.peer != "bilevel")) as $peers
| if $own == [] then error("bilevel-bench gave no result") else . end
| (["workload", "bilevel, s", "PyTorch, s", "JAX, s", "speed-up", "norm error"] | row),
  ($own[]
   | .workload as $name
   | ($peers | map(select(.workload == $name) | {(.peer): .seconds}) | add // {}) as $times
   | ([$times[]] | min) as $fastest
   | [$name, .seconds, $times.torch, $times.jax, (if $fastest then $fastest / .seconds else null end), norm_error]
   | row),
  ($own[]
   | select(norm_error > 1e-4)
   | error("\(.workload): the norm is \(.norm), and should be \(reference)"))
