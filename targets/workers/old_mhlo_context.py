from iree.compiler import ir
from iree.compiler.dialects import mhlo

context = ir.Context()
context.enable_multithreading(False)
mhlo.register_mhlo_dialect(context)
