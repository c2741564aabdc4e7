//! What a program may hold if code is to be made from it. A file is data: it must not name a function of the C
//! library, a file or a program to the compiler. So all that is not listed here is refused.

use plumbline_ir::decl::SEGMENT_SIZES;
use plumbline_ir::{Attr, Attrs, Module, Op, Type};

/// The ops that plumbline declares in these only compute, use the program's own memory, or call its own functions.
const DIALECTS: [&str; 18] = [
    "affine",
    "arith",
    "bufferization",
    "builtin",
    "cf",
    "chlo",
    "func",
    "index",
    "linalg",
    "llvm",
    "math",
    "memref",
    "scf",
    "stablehlo",
    "tensor",
    "tosa",
    "ub",
    "vector",
];
/// Ops of these compute on tensors, so they are harmless undeclared too, as long as no attribute names anything.
const TENSOR_DIALECTS: [&str; 4] = ["chlo", "mhlo", "stablehlo", "tosa"];

/// Attributes whose text is a symbol of the program itself, or is only shown to people.
const LABELS: [&str; 11] = [
    "doc",
    "jax.arg_info",
    "jax.global_constant",
    "jax.result_info",
    "mhlo.layout_mode",
    "mhlo.memory_kind",
    "mhlo.sharding",
    "msg",
    "name",
    "sym_name",
    "sym_visibility",
];
/// Attributes that passes and front ends add, and that no op here declares.
const HINTS: [&str; 27] = [
    SEGMENT_SIZES,
    "CConv",
    "TailCallKind",
    "alignment",
    "arg_attrs",
    "bufferization.access",
    "bufferization.buffer_layout",
    "bufferization.escape",
    "bufferization.manual_deallocation",
    "bufferization.writable",
    "fastmathFlags",
    "jax.buffer_donor",
    "jax.uses_shape_polymorphism",
    "linalg.memoized_indexing_maps",
    "linkage",
    "llvm.emit_c_interface",
    "llvm.linkage",
    "llvm.readnone",
    "mhlo.num_partitions",
    "mhlo.num_replicas",
    "no_inline",
    "nontemporal",
    "op_bundle_sizes",
    "res_attrs",
    "tf.aliasing_output",
    "unnamed_addr",
    "visibility_",
];
/// From this number on, x86 takes an address space for a segment register.
const FIRST_SEGMENT: i64 = 256;

/// Whether an attribute has no string or symbol in it, by which it could name something outside the program.
fn is_nameless(attr: &Attr) -> bool {
    match attr {
        Attr::Unit | Attr::Scalar(..) | Attr::Dense(_) | Attr::List(..) | Attr::Type(_) => true,
        Attr::Map(_) | Attr::Set(_) | Attr::Strided(..) => true,
        Attr::Array(items) => items.iter().all(is_nameless),
        Attr::Dict(entries) => entries.iter().all(|(name, value)| is_listed(name, value)),
        Attr::Dialect(_, text) | Attr::Opaque(text, _) => !text.contains(['"', '@']),
        _ => false,
    }
}

fn is_listed(name: &str, value: &Attr) -> bool {
    LABELS.contains(&name) || (HINTS.contains(&name) && is_nameless(value))
}

fn is_harmless(op: &Op, name: &str, value: &Attr) -> bool {
    let inherent = match op.def() {
        Some(def) => def.attr_def(name).is_some(),
        None => !name.contains('.'),
    };
    is_listed(name, value) || (inherent && (is_nameless(value) || matches!(value, Attr::Symbol(_))))
}

fn is_in_plain_memory(ty: &Type) -> bool {
    let space = ty.shaped().and_then(|shaped| shaped.space.as_ref()?.as_int());
    space.is_none_or(|space| (0..FIRST_SEGMENT).contains(&space))
}

/// Why no code may be made from this op, leaving aside its regions.
pub(crate) fn objection(op: &Op) -> Option<String> {
    let (name, none) = (op.name(), Attrs::default());
    let dialects: &[&str] = if op.kind().is_some() { &DIALECTS } else { &TENSOR_DIALECTS };
    if !name.split_once('.').is_some_and(|(dialect, _)| dialects.contains(&dialect)) {
        return Some(format!("{name} is not known to be harmless"));
    }
    if !op.types().all(is_in_plain_memory) {
        return Some(format!("{name} uses a memory space that is not known to be harmless"));
    }
    let properties = match &op.properties {
        None => &none,
        Some(Attr::Dict(properties)) => properties,
        Some(_) => return Some(format!("{name} has properties that are not known to be harmless")),
    };
    let (attr, _) = op.attrs.iter().chain(properties.iter()).find(|(attr, value)| !is_harmless(op, attr, value))?;
    Some(format!("`{attr}` of {name} is not known to be harmless"))
}

/// Holds a whole program to the lists, but for the ops that the caller takes out before any compiler sees them.
pub(crate) fn check(program: &Module, is_left_out: fn(&Op) -> bool) -> Result<(), String> {
    let unlisted = program.attrs.iter().find(|(name, value)| !is_listed(name, value));
    let mut first = unlisted.map(|(name, _)| format!("`{name}` of the module is not known to be harmless"));
    program.walk(&mut |op| {
        if first.is_none() && !is_left_out(op) {
            first = objection(op);
        }
    });
    first.map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(text: &str) -> Result<(), String> {
        check(&plumbline_ir::parse(text).unwrap(), |_| false)
    }

    #[test]
    fn what_could_name_something_outside_the_program_is_refused() {
        for (text, culprit) in [
            (r#"func.func @f() attributes {passthrough = [["probe-stack", "getpid"]]} { return }"#, "`passthrough`"),
            (r#"func.func @f() attributes {personality = @f} { return }"#, "`personality`"),
            (r#"func.func @f() attributes {linkage = #llvm.linkage<"x">} { return }"#, "`linkage`"),
            (r#"func.func @f(%x: i8 {llvm.byval = i8}) { return }"#, "`arg_attrs`"),
            (r#"func.func @f() { %m = memref.alloca() : memref<i8, 257>  return }"#, "memory space"),
            (r#"module attributes {hal.device.targets = []} {}"#, "`hal.device.targets`"),
            (
                r#"%p = "llvm.mlir.null"() : () -> !llvm.ptr  "llvm.store"(%p, %p) : (!llvm.ptr, !llvm.ptr) -> ()"#,
                "llvm.mlir.null",
            ),
            (r#""emitc.call_opaque"() {callee = "getpid"} : () -> ()"#, "emitc.call_opaque"),
            (r#""util.initializer"() ({}) : () -> ()"#, "util.initializer"),
            (r#""stablehlo.custom_call"() {call_target_name = "f"} : () -> ()"#, "`call_target_name`"),
            (r#""mhlo.new_op"() <{library = "f"}> : () -> ()"#, "`library`"),
        ] {
            assert!(verdict(text).is_err_and(|why| why.contains(culprit)), "{text}: {:?}", verdict(text));
        }
    }

    #[test]
    fn an_export_of_jax_is_harmless() {
        let export = r#"module @jit_f attributes {mhlo.num_replicas = 1 : i32} {
          func.func public @main(%x: tensor<f32>) -> (tensor<f32> {jax.result_info = "result"}) {
            %y = "stablehlo.new_op"(%x) <{size = 3}> : (tensor<f32>) -> tensor<f32>
            return %y : tensor<f32>
          }
        }"#;
        assert_eq!(verdict(export), Ok(()));
    }
}
