// plumbline: 1
// id: wrong-result-canonicalize-edd0b168
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: false
// arg: dense<false>
// expect: dense<[[true, false]]>
// got: dense<[[true, true]]>
// native: shows-it
// why: the padded element must be the padding value, but the fold fills it with the source's splat.
func.func @main(%arg0: i1, %arg1: tensor<1x2xi1>) -> tensor<1x2xi1> {
  %cst = arith.constant dense<true> : tensor<1xi1>
  %pack = linalg.pack %cst padding_value(%arg0 : i1) inner_dims_pos = [0] inner_tiles = [2] into %arg1 : tensor<1xi1> -> tensor<1x2xi1>
  return %pack : tensor<1x2xi1>
}
