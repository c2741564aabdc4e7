// plumbline: 1
// id: invalid-output-affine-simplify-min-max-05bd39fb
// kind: invalid-output
// passes: --affine-simplify-min-max
// affects: mlir@21 mlir@22
// expect: compiles
// got: dimensional operand cannot be used as a symbol
// why: a value that depends on the induction variable is made a symbol.
func.func @main(%arg0: memref<f32>, %arg1: index) {
  affine.for %arg2 = 0 to %arg1 {
    %0 = affine.apply affine_map<(d0) -> (d0 mod 4)>(%arg2)
    %1 = affine.min affine_map<(d0) -> (4, d0)>(%0)
    %2 = arith.index_cast %1 : index to i32
    %3 = arith.sitofp %2 : i32 to f32
    affine.store %3, %arg0[] : memref<f32>
  }
  return
}
