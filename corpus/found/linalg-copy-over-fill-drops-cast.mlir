// plumbline: 1
// id: wrong-result-canonicalize-5119e330
// kind: wrong-result
// passes: --canonicalize
// affects: mlir@19 mlir@21 mlir@22
// arg: 0
// arg: dense<0>
// arg: dense<-1>
// expect: dense<255>
// got: dense<-1>
// native: shows-it
// why: the copy extends -1 as unsigned, to 255, but it loses its `cast` when the fill under it is removed.
func.func @main(%arg0: i32, %arg1: tensor<i32>, %arg2: tensor<i8>) -> tensor<i32> {
  %0 = linalg.fill ins(%arg0 : i32) outs(%arg1 : tensor<i32>) -> tensor<i32>
  %1 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%arg2 : tensor<i8>) outs(%0 : tensor<i32>) -> tensor<i32>
  return %1 : tensor<i32>
}
