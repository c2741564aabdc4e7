// plumbline: 1
// id: invalid-output-3d64e07f
// kind: invalid-output
// passes: --convert-to-emitc
// affects: mlir@22
// expect: compiles
// got: 'emitc.assign' op requires value's type ('index') to match variable's type ('!emitc.size_t')
// why: a loop that carries an `index` gets a variable of the converted type and a value of the old one.
func.func @main(%arg0: i1, %arg1: index, %arg2: index) {
  scf.while (%arg3 = %arg2) : (index) -> () {
    scf.condition(%arg0)
  } do {
    scf.yield %arg1 : index
  }
  return
}
