# Turns the JSON lines of bilevel-bench and its peers into tables (jq --slurp --raw-output), and
# fails when one of the library's norms is not within 1e-4 of the reference.

# Norms of the hypergradient, from the peers in double.
def reference: {
  "tiny-bda": 0.490839933964,
  "clean-rhg": 0.005455076142,
  "clean-bda": 0.005054175451,
  "clean-cg": 0.008251954548,
  "clean-mlp-bda": 0.003987049373,
  "fewshot-bda": 6.668907993,
  "maml": 7.583568884,
  "logistic": 0.002763590243,
  "sparse": 1.853655782e-06,
  "lasso": 0.07672786154,
  "classes-3": 0.0006307832082,
  "classes-10": 0.0005605014063,
  "classes-26": 0.0004314100537,
  "classes-100": 0.0003196164449,
  "ragged": 0.0007334980353,
  "narrow": 1.661512367e-05,
  "swapped": 0.0005605014063,
  "by-hand": 0.0005605014063
}[.workload];

def norm_error: .norm / reference - 1 | fabs;
def three_digits: if . == 0 then . else pow(10; 2 - (log10 | floor)) as $scale | (. * $scale | round) / $scale end;
def cell: if type == "number" then three_digits else . // "-" end | tostring | (. + " " * 14)[:14];
def row: map(cell) | add;
def ratio(above; below): if above and below then above / below else null end;

map({variant: "float"} + .) as $all
| ($all | map(select(.peer == "bilevel"))) as $own
| def beside($variant): .workload as $name | $all | map(select(.workload == $name and .variant == $variant));
  def peers: beside(.variant) | map(select(.peer != "bilevel"));
  def seconds_of($peer): peers | map(select(.peer == $peer))[0].seconds;
  def advantage(figure): ratio(peers | map(figure) | min; figure);
  if $own == [] then error("bilevel-bench gave no result") else . end
| (["workload", "variant", "bilevel, s", "PyTorch, s", "JAX, s", "speed-up", "first call", "less memory", "norm error"] | row),
  (("float", "double", "avx2") as $variant
   | $own[]
   | select(.variant == $variant)
   | [.workload, .variant, .seconds, seconds_of("torch"), seconds_of("jax"),
      advantage(.seconds), advantage(.first), advantage(.bytes), norm_error]
   | row),
  ($own
   | map(select(.variant == "peak"))
   | select(. != [])
   | "",
     (["workload", "over 1 thread", "GFLOP/s", "of the peak", "GB/s", "of the peak"] | row),
     (.[]
      | [.workload, ratio(beside("one-thread")[0].seconds; .seconds),
         ratio(.flops; 1e9), ratio(.flops; .peak_flops),
         ratio(.bandwidth; 1e9), ratio(.bandwidth; .peak_bandwidth)]
      | row)),
  ($own[]
   | select(norm_error > 1e-4)
   | error("\(.workload): the norm is \(.norm), and should be \(reference)"))
