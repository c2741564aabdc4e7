// plumbline: 1
// id: wrong-result-stablehlo-refine-shapes-4c9c128c
// kind: wrong-result
// passes: --stablehlo-refine-shapes
// affects: stablehlo@0.12.1
// expect: dense<-0.0>
// got: dense<0.0>
// native: shows-it
// why: the specification gives -0 as the sign of -0.
module {
  func.func @main() -> tensor<f32> {
    %cst = stablehlo.constant dense<-0.000000e+00> : tensor<f32>
    %0 = stablehlo.sign %cst : tensor<f32>
    return %0 : tensor<f32>
  }
}
