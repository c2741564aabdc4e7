// plumbline: 1
// id: invalid-output-650800f9
// kind: invalid-output
// passes: --convert-vector-to-llvm
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: 'arith.mulf' op operand #0 must be floating-point-like, but got 'vector<1xindex>'
// why: a contraction of `index` values is lowered with `mulf`.
func.func @main(%arg0: vector<1x1xindex>, %arg1: vector<1xindex>) -> vector<1xindex> {
  %0 = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %arg0, %arg0, %arg1 : vector<1x1xindex>, vector<1x1xindex> into vector<1xindex>
  return %0 : vector<1xindex>
}
