from jaxlib.mlir import ir
from jaxlib.mlir._mlir_libs import _chlo, _jax_mlir_ext, _mlirHlo, _stablehlo

registry = ir.DialectRegistry()
_jax_mlir_ext.register_dialects(registry)
context = ir.Context()
context.enable_multithreading(False)
context.append_dialect_registry(registry)
context.load_all_available_dialects()
_stablehlo.register_dialect(context)
_stablehlo.register_stablehlo_passes()
_mlirHlo.register_mhlo_dialect(context)
_mlirHlo.register_mhlo_passes()
_chlo.register_dialect(context)
