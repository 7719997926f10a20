# Turns the JSON lines of bilevel-bench and its peers into tables (jq --slurp --raw-output), and
# fails when one of the library's results is not within 1e-4 of the reference.

# The hypergradient's norm, and its slope along (sin 1, sin 2, ...), from the peers in double.
def reference: {
  "tiny-bda": [0.490839934, -0.4130275626],
  "clean-rhg": [0.005455076142, 0.001793778206],
  "clean-bda": [0.005054175451, 0.001826407665],
  "clean-cg": [0.008251868907, -0.001451941782],
  "clean-mlp-bda": [0.003987049373, 0.002328432085],
  "fewshot-bda": [6.668907993, 0.6500249583],
  "maml": [7.583568884, 6.477068969],
  "logistic": [0.002763590243, -0.004207606457],
  "sparse": [1.853655782e-06, -4.944516132e-07],
  "lasso": [0.07672786154, 0.06456426921],
  "classes-3": [0.0006307832082, -0.0004373510366],
  "classes-10": [0.0005605014063, 0.0001516427588],
  "classes-26": [0.0004314100537, 2.630642433e-08],
  "classes-100": [0.0003196164449, -7.918793226e-05],
  "ragged": [0.0007334980353, 0.0001491875159],
  "narrow": [1.661512367e-05, 3.348479518e-06],
  "swapped": [0.0005605014063, 0.0001516427588],
  "by-hand": [0.0005605014063, 0.0001516427588]
}[.workload];

def miss: [.norm - reference[0], .slope - reference[1]] as $gaps | ($gaps | map(fabs) | max) / reference[0];
def three_digits: if . == 0 then . else pow(10; 2 - (log10 | floor)) as $scale | (. * $scale | round) / $scale end;
def cell: if type == "number" then three_digits else . // "-" end | tostring | (. + " " * 14)[:14];
def row: map(cell) | add;
def ratio(above; below): if above and below then above / below else null end;

map({variant: "float"} + .) as $all
| ($all | map(select(.peer == "bilevel"))) as $own
| def beside($variant): .workload as $name | $all | map(select(.workload == $name and .variant == $variant));
  def peers: beside(.variant) | map(select(.peer != "bilevel" and miss < 0.01));
  def seconds_of($peer): peers | map(select(.peer == $peer).seconds) | min;
  def advantage(figure): ratio(peers | map(figure) | min; figure);
  if $own == [] then error("bilevel-bench gave no result") else . end
| (["workload", "variant", "bilevel, s", "PyTorch, s", "JAX, s", "speed-up", "as dense", "first call", "less memory", "error"] | row),
  (("float", "double", "avx2") as $variant
   | $own[]
   | select(.variant == $variant)
   | [.workload, .variant, .seconds, seconds_of("torch"), seconds_of("jax"),
      advantage(.seconds), ratio(peers | map(.seconds) | min; if .variant == "float" then beside("dense")[0].seconds else null end),
      advantage(.first), advantage(.bytes), miss]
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
  ($all[]
   | select(.peer != "bilevel" and miss >= 0.01)
   | "Left out as wrong: one spelling of \(.workload) in \(.peer), which misses by \(miss | three_digits)."),
  ($own[]
   | select(miss > 1e-4)
   | error("\(.workload): the norm and slope are \([.norm, .slope]), and should be \(reference)"))
