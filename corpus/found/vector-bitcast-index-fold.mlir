// plumbline: 1
// id: crash-canonicalize-15e737e9
// kind: crash
// passes: --canonicalize
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in mlir::FloatType::getWidth < mlir::Type::getIntOrFloatBitWidth < mlir::vector::BitCastOp::fold
// why: the verifier accepts a bitcast from `index`, and the fold asks for its width.
func.func @main() -> vector<8xi8> {
  %cst = arith.constant dense<0> : vector<1xindex>
  %0 = vector.bitcast %cst : vector<1xindex> to vector<8xi8>
  return %0 : vector<8xi8>
}
