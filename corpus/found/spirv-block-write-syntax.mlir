// plumbline: 1
// id: invalid-output-53b520f7
// kind: invalid-output
// passes: none
// run: round-trip
// affects: mlir@16 mlir@19 mlir@21 mlir@22
// expect: compiles
// got: its own parser refuses the output: expected attribute value
// why: the printer leaves out the storage class, which the parser needs.
func.func @main(%0: !spirv.ptr<i32, StorageBuffer>, %1: i32) {
  "spirv.INTEL.SubgroupBlockWrite"(%0, %1) : (!spirv.ptr<i32, StorageBuffer>, i32) -> ()
  return
}
