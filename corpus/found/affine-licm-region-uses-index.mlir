// plumbline: 1
// id: invalid-output-affine-loop-invariant-code-motion-48ea800b
// kind: invalid-output
// passes: --affine-loop-invariant-code-motion
// affects: mlir@22
// expect: compiles
// got: operand #0 does not dominate this use
// why: an op is hoisted though its region uses the loop's induction variable.
func.func @main() {
  affine.for %arg0 = 2 to 5 step 2 {
    %0 = scf.execute_region -> index {
      scf.yield %arg0 : index
    }
  }
  return
}
