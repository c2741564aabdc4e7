from jaxlib.mlir import ir
from jaxlib.mlir._mlir_libs import _tpu_ext

try:
    from jaxlib.mlir._mlir_libs import _jax_mlir_ext as dialects
except ImportError:
    from jaxlib.mlir._mlir_libs import register_jax_dialects as dialects

registry = ir.DialectRegistry()
dialects.register_dialects(registry)
context = ir.Context()
context.enable_multithreading(False)
context.append_dialect_registry(registry)
context.load_all_available_dialects()
_tpu_ext.register_dialect(context)
