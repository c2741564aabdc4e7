//! The ops of the `llvm` dialect that touch memory, and some intrinsics that few conversions use.

use crate::decl::Typing::Same;
use crate::decl::{ANY, AttrKind, Blocks, OpDef, op};
use crate::dialects::func::ARGUMENT_ATTRS;
use crate::dialects::llvm::{Stored, stored};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Region, Type};

/// In the indices of `llvm.getelementptr`: the next operand.
pub const DYNAMIC_INDEX: i64 = i32::MIN as i64;

/// How an access is carried out, which a single thread cannot tell. Promises about aliasing are left out.
const ACCESS_HINTS: &[&str] = &[
    "access_groups",
    "alignment",
    "failure_ordering",
    "isVolatile",
    "nontemporal",
    "ordering",
    "success_ordering",
    "syncscope",
    "volatile_",
];
const GLOBAL_ATTRS: &[&str] = &[
    "addr_space",
    "alignment",
    "constant",
    "dso_local",
    "global_type",
    "linkage",
    "sym_name",
    "sym_visibility",
    "unnamed_addr",
    "value",
    "visibility_",
];
const LINKAGES: &[&str] =
    &["private", "internal", "external", "linkonce", "linkonce_odr", "weak", "weak_odr", "common"];
const ORDERINGS: &[&str] = &["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"];
pub const ATOMIC_OPERATORS: &[&str] = &[
    "xchg",
    "add",
    "sub",
    "_and",
    "nand",
    "_or",
    "_xor",
    "max",
    "min",
    "umax",
    "umin",
    "fadd",
    "fsub",
    "fmax",
    "fmin",
    "uinc_wrap",
    "udec_wrap",
    "usub_cond",
    "usub_sat",
    "fmaximum",
    "fminimum",
];

dialect! {
    LowLevel "llvm", docs: "LLVM dialect documentation (LLVMOps.td, LLVMIntrinsicOps.td)";

    Global "mlir.global" => op().tolerates(GLOBAL_ATTRS).region("initializer", Blocks::Any, None).custom_syntax(parse_global),
    Null "mlir.null" => op().result("res", ANY).syntax("attrs : type:res"),
    Unreachable "unreachable" => op().terminator().syntax("attrs"),
    Alloca "alloca" => access()
        .operand("arraySize", ANY)
        .result("res", ANY)
        .optional_attr("elem_type", AttrKind::Type)
        .syntax("$arraySize x $elem_type attrs : signature"),
    GetElementPtr "getelementptr" => op()
        .operand("base", ANY)
        .operands("dynamicIndices", ANY)
        .result("res", ANY)
        .tolerates(&["elem_type", "rawConstantIndices", "inbounds", "noWrapFlags"])
        .custom_syntax(parse_element_pointer),
    Load "load" => access().operand("addr", ANY).result("res", ANY).syntax("(? volatile ?) $addr attrs : type:addr -> type:res"),
    Store "store" => access()
        .operand("value", ANY)
        .operand("addr", ANY)
        .syntax("(? volatile ?) $value , $addr attrs : type:value , type:addr"),
    AtomicRmw "atomicrmw" => access()
        .operand("ptr", ANY)
        .operand("val", ANY)
        .result("res", Same("val"))
        .attr("bin_op", AttrKind::int_enum(Type::I64, ATOMIC_OPERATORS))
        .optional_attr("ordering", AttrKind::int_enum(Type::I64, ORDERINGS))
        .syntax("(? volatile ?) $bin_op $ptr , $val $ordering attrs : type:ptr , type:val"),
    CmpXchg "cmpxchg" => access().operand("ptr", ANY).operand("cmp", ANY).operand("val", ANY).result("res", ANY),
    PtrToInt "ptrtoint" => cast(),
    IntToPtr "inttoptr" => cast(),
    AddrSpaceCast "addrspacecast" => cast(),
    Freeze "freeze" => op().operand("val", ANY).result("res", Same("val")).syntax("$val attrs : type:val"),

    // Before 17, `isVolatile` was a fourth operand.
    Memcpy "intr.memcpy" => intrinsic(3).operands("isVolatile", ANY),
    Memmove "intr.memmove" => intrinsic(3).operands("isVolatile", ANY),
    Memset "intr.memset" => intrinsic(3).operands("isVolatile", ANY),
    MaskedLoad "intr.masked.load" => masked_read().custom_syntax(parse_masked_read),
    Gather "intr.masked.gather" => masked_read().custom_syntax(parse_masked_read),
    ExpandLoad "intr.masked.expandload" => masked_read(),
    MaskedStore "intr.masked.store" => masked_write(),
    Scatter "intr.masked.scatter" => masked_write(),
    CompressStore "intr.masked.compressstore" => intrinsic(3),
    StackSave "intr.stacksave" => op().result("res", ANY).syntax("attrs : type:res"),
    StackRestore "intr.stackrestore" => op().operand("ptr", ANY).syntax("$ptr attrs : type:ptr"),
    Prefetch "intr.prefetch" => intrinsic(1).operands("hints", ANY).tolerates(&["cache", "hint", "rw"]),
    Assume "intr.assume" => intrinsic(1).operands("bundles", ANY).tolerates(&["op_bundle_sizes", "op_bundle_tags"]),

    VScale "intr.vscale" => op().result("res", ANY),
    Deinterleave "intr.vector.deinterleave2" => intrinsic(1).result("res", ANY),
    MatrixTranspose "intr.matrix.transpose" => op()
        .operand("matrix", ANY)
        .result("res", ANY)
        .tolerates(&["rows", "columns"])
        .syntax("$matrix attrs : type:matrix into type:res"),
    MatrixMultiply "intr.matrix.multiply" => op()
        .operand("lhs", ANY)
        .operand("rhs", ANY)
        .result("res", ANY)
        .tolerates(&["lhs_rows", "lhs_columns", "rhs_columns"])
        .syntax("$lhs , $rhs attrs : signature"),
    MaskedAdd "intr.vp.reduce.add" => masked_reduction(),
    MaskedMul "intr.vp.reduce.mul" => masked_reduction(),
    MaskedAnd "intr.vp.reduce.and" => masked_reduction(),
    MaskedOr "intr.vp.reduce.or" => masked_reduction(),
    MaskedXor "intr.vp.reduce.xor" => masked_reduction(),
    MaskedSMax "intr.vp.reduce.smax" => masked_reduction(),
    MaskedSMin "intr.vp.reduce.smin" => masked_reduction(),
    MaskedUMax "intr.vp.reduce.umax" => masked_reduction(),
    MaskedUMin "intr.vp.reduce.umin" => masked_reduction(),
    MaskedFAdd "intr.vp.reduce.fadd" => masked_reduction(),
    MaskedFMul "intr.vp.reduce.fmul" => masked_reduction(),
    MaskedFMax "intr.vp.reduce.fmax" => masked_reduction(),
    MaskedFMin "intr.vp.reduce.fmin" => masked_reduction(),
}

fn access() -> OpDef {
    op().tolerates(ACCESS_HINTS)
}

fn cast() -> OpDef {
    op().operand("arg", ANY).result("res", ANY).syntax("$arg attrs : type:arg to type:res")
}

fn intrinsic(operands: usize) -> OpDef {
    (0..operands).fold(access().tolerates(ARGUMENT_ATTRS), |def, _| def.operand("argument", ANY))
}

/// Pointers, a mask, and what the other lanes get.
fn masked_read() -> OpDef {
    intrinsic(2).operands("pass_thru", ANY).result("res", ANY)
}

fn masked_write() -> OpDef {
    let def = intrinsic(0).operand("value", ANY).operand("pointers", ANY).operand("mask", ANY);
    def.syntax("$value , $pointers , $mask attrs : type:value , type:mask into type:pointers")
}

/// `%pointers, %mask, %pass_thru : (types) -> type`.
fn parse_masked_read(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    parser.attr_dict(op)?;
    parser.expect(":")?;
    parser.functional_type(&mut op.operands)
}

/// A start value, a vector, a mask and a length.
fn masked_reduction() -> OpDef {
    intrinsic(4).result("res", ANY)
}

/// Whether other modules can name the global.
pub fn is_exported(global: &Op) -> bool {
    !matches!(global.attr("linkage").and_then(Attr::body), Some("private" | "internal"))
}

/// The memref that has the layout of a global, if that is a scalar or arrays of one.
pub fn as_memref(global: &Op) -> Option<Type> {
    let (mut ty, mut dims) = (stored(global.attr("global_type")?.as_type()?)?, Vec::new());
    while let Stored::Array(count, element) = ty {
        dims.push(i64::try_from(count).ok()?);
        ty = *element;
    }
    match ty {
        Stored::Scalar(element) if element.is_scalar() => Some(Type::memref(&dims, element)),
        _ => None,
    }
}

pub(crate) fn parse_linkage(parser: &mut Parser<'_>, op: &mut Op) {
    if let Some(linkage) = LINKAGES.iter().find(|linkage| parser.eat(linkage)) {
        op.attrs.set("linkage", Attr::dialect("llvm.linkage", linkage));
    }
}

/// `linkage constant @name(value) {..} : type { initializer }`. A string needs no type.
fn parse_global(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    parse_linkage(parser, op);
    _ = parser.eat("unnamed_addr") || parser.eat("local_unnamed_addr");
    if parser.eat("constant") {
        op.attrs.set("constant", Attr::Unit);
    }
    op.attrs.set("sym_name", Attr::str(&parser.symbol()?));
    let value = parser.list("(", ")", Parser::attr)?.pop();
    parser.attr_dict(op)?;
    let ty = match value.as_ref().and_then(Attr::as_str) {
        Some(text) if !parser.peek(":") => super::dialect_type(&format!("!llvm.array<{} x i8>", text.len())),
        _ => parser.expect(":").and_then(|()| parser.ty())?,
    };
    op.attrs.set("global_type", Attr::Type(ty));
    op.attrs.absorb(value.map(|value| ("value", value)).into_iter().collect());
    op.regions.push(if parser.peek("{") { parser.region(Vec::new())? } else { Region::default() });
    Ok(Vec::new())
}

/// `inbounds|nuw %base[0, %i] : (types) -> type, element`.
fn parse_element_pointer(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    while ["inbounds", "nusw", "nuw", "|"].iter().any(|flag| parser.eat(flag)) {}
    op.operands.push(parser.operand()?);
    let (values, indices) = parser.mixed_list("[", "]")?;
    op.operands.extend(values);
    let indices: Vec<i64> = indices.as_ints().into_iter().flatten().map(|index| index.max(DYNAMIC_INDEX)).collect();
    op.attrs.set("rawConstantIndices", Attr::i32s(&indices));
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let results = parser.functional_type(&mut op.operands)?;
    if parser.eat(",") {
        op.attrs.set("elem_type", Attr::Type(parser.ty()?));
    }
    Ok(results)
}
