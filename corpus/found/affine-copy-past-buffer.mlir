// plumbline: 1
// id: wrong-result-affine-data-copy-generate-abd3fa3a
// kind: wrong-result
// passes: --affine-data-copy-generate
// affects: mlir@21 mlir@22
// arg: dense<0>
// arg: 0
// arg: 0
// arg: 0
// expect: %arg0 = dense<[0]>
// got: undefined behaviour: an access is out of bounds
// native: not-run
// why: the store touches element 0, but the copy covers the whole range of `d0 mod 4`, past the buffer's end.
func.func @main(%0: memref<1xi32>, %1: i32, %2: index, %3: index) {
  "affine.store"(%1, %0, %2, %3) {map = affine_map<(d0, d1) -> (d0 mod 4)>} : (i32, memref<1xi32>, index, index) -> ()
  return
}
