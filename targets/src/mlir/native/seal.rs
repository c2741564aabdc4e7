//! Which programs may run natively. A user's file is data, so it must not reach the C library.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::dialects::cf::Cf;
use plumbline_ir::dialects::llvm::Llvm;
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::{Attr, Dialect, Module, Op, Type};

use crate::harmless;

/// A plain name that no function of the harness or of the C library has.
pub(super) fn symbol(name: &str) -> String {
    let escape =
        |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.to_string() } else { format!("${:x}$", u32::from(c)) };
    format!("case_{}", name.chars().map(escape).collect::<String>())
}

/// Why native code must not run this op, or would be no witness of its meaning.
fn objection(op: &Op) -> Option<String> {
    let defined = if op.is(MemRef::Global) { op.attr("initial_value").is_some() } else { op.block(0).is_some() };
    let why = match op.kind() {
        None => "is not known to be harmless",
        Some(kind) if kind.dialect() == Dialect::Check || op.is(Builtin::Module) => "has no lowering",
        _ if op.name() == "vector.print" => "writes to the harness's output",
        _ if op.symbol().is_some() && !defined => "is defined outside the program",
        _ if op.is(Llvm::Call) && op.attrs.get("callee").is_none() => "calls an address",
        // LLVM takes the mode as a promise about the processor's state, and does not set it.
        _ if op.is(Arith::TruncF) && op.attrs.get("roundingmode").is_some() => "has a rounding mode",
        _ => return harmless::objection(op),
    };
    Some(format!("{} {why}", op.name()))
}

/// The type without encodings. They change no value, and most lowerings fail on them.
fn plain(ty: &Type) -> Type {
    let all = |types: &[Type]| types.iter().map(plain).collect();
    match ty.signature() {
        Some(signature) => Type::function(all(&signature.inputs), all(&signature.results)),
        None if ty.encoding().is_some() => ty.modified(|shaped| shaped.encoding = None),
        None => ty.clone(),
    }
}

/// The program with its symbols renamed and its types plain, or why it cannot be run.
pub(super) fn sealed(program: &Module) -> Result<Module, String> {
    let (mut sealed, mut refused) = (program.clone(), None);
    sealed.attrs = Default::default();
    sealed.walk_mut(&mut |op| {
        refused = refused.take().or_else(|| objection(op));
        // A failed assertion prints its message among the results.
        if op.is(Cf::Assert) {
            op.attrs.set("msg", Attr::str("assertion"));
        }
        // Their lowering keeps the attribute, which the runner cannot read. It only grants freedoms.
        if op.is(Arith::ExtF) || op.is(Arith::TruncF) {
            op.attrs.remove("fastmath");
        }
        if let Some(name) = op.symbol().map(symbol) {
            op.attrs.set("sym_name", Attr::str(&name));
        }
        for attr in op.attrs.values_mut() {
            match attr {
                Attr::Symbol(name) => *name = symbol(name).into(),
                Attr::Type(ty) => *ty = plain(ty),
                Attr::Dense(dense) if dense.ty.encoding().is_some() => {
                    *attr = Attr::dense(plain(&dense.ty), dense.bits.clone());
                }
                _ => {}
            }
        }
    });
    sealed.ops.iter_mut().for_each(|op| op.walk_values_mut(&mut |value| value.ty = plain(&value.ty)));
    refused.map_or(Ok(sealed), Err)
}
