//! The ops of the `llvm` dialect that compute on values. They are read in generic form, as conversions print them,
//! so that a conversion can be judged. Those that touch memory are among the [`super::unverified`] ops.

mod stored;
mod syntax;
mod types;

pub use stored::{Stored, bit_width, byte_size, pointee, stored};
pub(crate) use syntax::syntax;
pub use types::{at_vscale, is_held_as_integer, is_pointer, structure};

use super::arith::{FLOAT_PREDICATES, INT_PREDICATES, no_flags};
use super::cf;
use super::func::ARGUMENT_ATTRS;
use crate::decl::Typing::{BoolOf, ElemOf, Same, ShapeOf};
use crate::decl::{ANY, AttrKind, Blocks, OpDef, SEGMENT_SIZES, TypeSet, elems, op, shapes};
use crate::{Attr, Op, Signature, Type, Value};

const FAST_MATH: AttrKind =
    AttrKind::Flags("llvm.fastmath", &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"]);
/// The bits of `overflowFlags`, lowest first.
pub const OVERFLOW_FLAGS: [&str; 2] = ["nsw", "nuw"];
const ROUNDING_MODES: &[&str] = &["towardzero", "tonearest", "upward", "downward", "tonearestaway"];

/// How code is called, linked and tuned. What changes float arithmetic or adds code, as `passthrough` can, is left out.
const CALL_HINTS: &[&str] = &[
    "CConv",
    "always_inline",
    "cold",
    "convergent",
    "hot",
    "inline_hint",
    "memory",
    "memory_effects",
    "minsize",
    "no_inline",
    "no_unwind",
    "noduplicate",
    "optsize",
    "will_return",
];
const FUNCTION_HINTS: &[&str] = &[
    "alignment",
    "disable_tail_calls",
    "dso_local",
    "frame_pointer",
    "function_entry_count",
    "linkage",
    "optimize_none",
    "prefer_vector_width",
    "sym_visibility",
    "target_cpu",
    "target_features",
    "tune_cpu",
    "unnamed_addr",
    "uwtable_kind",
    "visibility_",
];

const INTS: TypeSet = values_of(elems::SIGNLESS);
const FLOATS: TypeSet = values_of(elems::FLOAT);
const POSITION: TypeSet = TypeSet::new(shapes::SCALAR, elems::SIGNLESS);
const VECTORS: TypeSet = vectors_of(elems::ANY);

const fn values_of(elems: u16) -> TypeSet {
    TypeSet::new(shapes::SCALAR | shapes::VECTOR, elems)
        .such_that("of rank 1 if a vector", |ty| !ty.is_vector() || ty.rank() == Some(1))
}

const fn vectors_of(elems: u16) -> TypeSet {
    TypeSet::new(shapes::VECTOR, elems).such_that("of rank 1", |ty| ty.rank() == Some(1))
}

dialect! {
    Llvm "llvm", docs: "LLVM dialect documentation (LLVMOps.td, LLVMIntrinsicOps.td)";

    Func "func" => op()
        .attr("sym_name", AttrKind::Str)
        .attr("function_type", AttrKind::Type)
        .tolerates(ARGUMENT_ATTRS)
        .tolerates(CALL_HINTS)
        .tolerates(FUNCTION_HINTS)
        .returns_with(Llvm::Return)
        .region("body", Blocks::Any, None)
        .isolated()
        .effects()
        .rule("entry-arguments", "the entry block's arguments have the function's input types", |op, _| {
            Some(have_types(&op.block(0)?.args, &signature(op)?.inputs))
        }),
    Return "return" => op()
        .optional_operand("arg", ANY)
        .terminator()
        .rule("result-type", "the operand has the function's result type", |op, scope| {
            Some(have_types(&op.operands, &signature(scope.parent()?)?.results))
        }),
    Call "call" => op()
        .operands("callee_operands", ANY)
        .optional_result("result", ANY)
        .optional_attr("callee", AttrKind::Symbol)
        .tolerates(ARGUMENT_ATTRS)
        .tolerates(CALL_HINTS)
        .tolerates(&[SEGMENT_SIZES, "TailCallKind", "branch_weights", "var_callee_type"])
        .tolerates_if("fastmathFlags", no_flags)
        .tolerates_if("op_bundle_sizes", |sizes| sizes.as_ints().is_some_and(|sizes| sizes.is_empty()))
        .effects()
        .rule("callee-signature", "the operands and the result have the callee's types", |op, scope| {
            let callee = signature(scope.symbol(op.attr("callee")?.as_str()?)?)?;
            Some(have_types(&op.operands, &callee.inputs) && have_types(&op.results, &callee.results))
        }),
    AddressOf "mlir.addressof" => op().result("res", ANY).attr("global_name", AttrKind::Symbol),
    Br "br" => cf::branch().tolerates(&["loop_annotation"]),
    CondBr "cond_br" => cf::conditional_branch().tolerates(&["loop_annotation"]),
    Switch "switch" => cf::multiway_branch().tolerates(&["branch_weights"]),

    Constant "mlir.constant" => op().result("res", ANY).attr("value", AttrKind::ANY).constant("value"),
    Poison "mlir.poison" => op().result("res", ANY),
    Undef "mlir.undef" => op().result("res", ANY),
    Zero "mlir.zero" => op().result("res", ANY),

    Add "add" => wrapping(binary(INTS)),
    Sub "sub" => wrapping(binary(INTS)),
    Mul "mul" => wrapping(binary(INTS)),
    Shl "shl" => wrapping(binary(INTS)),
    UDiv "udiv" => exact(),
    SDiv "sdiv" => exact(),
    LShr "lshr" => exact(),
    AShr "ashr" => exact(),
    URem "urem" => binary(INTS),
    SRem "srem" => binary(INTS),
    And "and" => binary(INTS),
    Or "or" => binary(INTS).optional_attr("isDisjoint", AttrKind::Unit),
    Xor "xor" => binary(INTS),
    FNeg "fneg" => float_unary(),
    FAdd "fadd" => float_binary(),
    FSub "fsub" => float_binary(),
    FMul "fmul" => float_binary(),
    FDiv "fdiv" => float_binary(),
    FRem "frem" => float_binary(),
    ICmp "icmp" => comparison(values_of(elems::SIGNLESS | elems::OTHER), INT_PREDICATES),
    FCmp "fcmp" => fast_math(comparison(FLOATS, FLOAT_PREDICATES)),
    Select "select" => fast_math(op().operand("condition", values_of(elems::I1)))
        .operand("trueValue", ANY)
        .operand("falseValue", Same("trueValue"))
        .result("res", Same("trueValue")),

    ZExt "zext" => widening(cast(INTS, INTS)).optional_attr("nonNeg", AttrKind::Unit),
    SExt "sext" => widening(cast(INTS, INTS)),
    Trunc "trunc" => wrapping(cast(INTS, INTS)),
    // The conversion from `arith` leaves its `fastmath` behind on these, where it means nothing.
    FPExt "fpext" => fast_math(cast(FLOATS, FLOATS)).tolerates(&["fastmath"]),
    FPTrunc "fptrunc" => fast_math(cast(FLOATS, FLOATS)).tolerates(&["fastmath"]),
    UIToFP "uitofp" => cast(INTS, FLOATS).optional_attr("nonNeg", AttrKind::Unit),
    SIToFP "sitofp" => cast(INTS, FLOATS),
    FPToUI "fptoui" => cast(FLOATS, INTS),
    FPToSI "fptosi" => cast(FLOATS, INTS),
    Bitcast "bitcast" => op().operand("arg", ANY).result("res", ANY),
    ConstrainedFPTrunc "intr.experimental.constrained.fptrunc" => fast_math(cast(FLOATS, FLOATS))
        .attr("roundingmode", AttrKind::I64)
        .tolerates(&["fpExceptionBehavior", "fastmath"]),

    InsertValue "insertvalue" => op()
        .operand("container", ANY)
        .operand("value", ANY)
        .result("res", Same("container"))
        .attr("position", AttrKind::I64S)
        .rule("member-type", "`value` has the type of the member at `position`", |op, _| is_member(op, "value")),
    ExtractValue "extractvalue" => op()
        .operand("container", ANY)
        .result("res", ANY)
        .attr("position", AttrKind::I64S)
        .rule("member-type", "the result has the type of the member at `position`", |op, _| is_member(op, "res")),
    InsertElement "insertelement" => op()
        .operand("vector", VECTORS)
        .operand("value", ElemOf("vector"))
        .operand("position", POSITION)
        .result("res", Same("vector")),
    ExtractElement "extractelement" => op().operand("vector", VECTORS).operand("position", POSITION).result("res", ElemOf("vector")),
    ShuffleVector "shufflevector" => op()
        .operand("v1", VECTORS)
        .operand("v2", Same("v1"))
        .result("res", VECTORS)
        .attr("mask", AttrKind::List(Type::I32))
        .rule("result-type", "the result has one element of the operands' type for each entry of `mask`", |op, _| {
            Some(*op.ty("res")? == op.ty("v1")?.with_dims(&[op.ints("mask")?.len() as i64]))
        }),

    SMax "intr.smax" => binary(INTS),
    SMin "intr.smin" => binary(INTS),
    UMax "intr.umax" => binary(INTS),
    UMin "intr.umin" => binary(INTS),
    Abs "intr.abs" => unary(INTS).attr("is_int_min_poison", AttrKind::BOOL),
    Ctlz "intr.ctlz" => unary(INTS).attr("is_zero_poison", AttrKind::BOOL),
    Cttz "intr.cttz" => unary(INTS).attr("is_zero_poison", AttrKind::BOOL),
    CtPop "intr.ctpop" => unary(INTS),
    SAddWithOverflow "intr.sadd.with.overflow" => with_overflow(),
    UAddWithOverflow "intr.uadd.with.overflow" => with_overflow(),
    SSubWithOverflow "intr.ssub.with.overflow" => with_overflow(),
    USubWithOverflow "intr.usub.with.overflow" => with_overflow(),
    SMulWithOverflow "intr.smul.with.overflow" => with_overflow(),
    UMulWithOverflow "intr.umul.with.overflow" => with_overflow(),

    Maximum "intr.maximum" => float_binary(),
    Minimum "intr.minimum" => float_binary(),
    MaxNum "intr.maxnum" => float_binary(),
    MinNum "intr.minnum" => float_binary(),
    CopySign "intr.copysign" => float_binary(),
    Pow "intr.pow" => float_binary(),
    Atan2 "intr.atan2" => float_binary(),
    PowI "intr.powi" => fast_math(op().operand("val", FLOATS).operand("power", INTS).result("res", Same("val"))),
    Fma "intr.fma" => float_binary().operand("addend", Same("lhs")),
    FMulAdd "intr.fmuladd" => float_binary().operand("addend", Same("lhs")),
    FAbs "intr.fabs" => float_unary(),
    Ceil "intr.ceil" => float_unary(),
    Floor "intr.floor" => float_unary(),
    Round "intr.round" => float_unary(),
    RoundEven "intr.roundeven" => float_unary(),
    FTrunc "intr.trunc" => float_unary(),
    Sqrt "intr.sqrt" => float_unary(),
    Exp "intr.exp" => float_unary(),
    Exp2 "intr.exp2" => float_unary(),
    Log "intr.log" => float_unary(),
    Log2 "intr.log2" => float_unary(),
    Log10 "intr.log10" => float_unary(),
    Sin "intr.sin" => float_unary(),
    Cos "intr.cos" => float_unary(),
    Tan "intr.tan" => float_unary(),
    Asin "intr.asin" => float_unary(),
    Acos "intr.acos" => float_unary(),
    Atan "intr.atan" => float_unary(),
    Sinh "intr.sinh" => float_unary(),
    Cosh "intr.cosh" => float_unary(),
    Tanh "intr.tanh" => float_unary(),
    SinCos "intr.sincos" => fast_math(op().operand("val", FLOATS).result("res", ANY))
        .rule("result-type", "the result is a struct of two values of the operand's type", |op, _| {
            is_pair(op, op.ty("val")?.clone())
        }),
    IsFPClass "intr.is.fpclass" => op().operand("in", FLOATS).result("res", BoolOf("in")).attr("bit", AttrKind::I32),

    StepVector "intr.stepvector" => op().result("res", vectors_of(elems::SIGNLESS)),
    Interleave "intr.vector.interleave2" => op().operand("vec1", VECTORS).operand("vec2", Same("vec1")).result("res", VECTORS),
    ReduceAdd "intr.vector.reduce.add" => reduction(elems::SIGNLESS),
    ReduceMul "intr.vector.reduce.mul" => reduction(elems::SIGNLESS),
    ReduceAnd "intr.vector.reduce.and" => reduction(elems::SIGNLESS),
    ReduceOr "intr.vector.reduce.or" => reduction(elems::SIGNLESS),
    ReduceXor "intr.vector.reduce.xor" => reduction(elems::SIGNLESS),
    ReduceSMax "intr.vector.reduce.smax" => reduction(elems::SIGNLESS),
    ReduceSMin "intr.vector.reduce.smin" => reduction(elems::SIGNLESS),
    ReduceUMax "intr.vector.reduce.umax" => reduction(elems::SIGNLESS),
    ReduceUMin "intr.vector.reduce.umin" => reduction(elems::SIGNLESS),
    ReduceFMax "intr.vector.reduce.fmax" => fast_math(reduction(elems::FLOAT)),
    ReduceFMin "intr.vector.reduce.fmin" => fast_math(reduction(elems::FLOAT)),
    ReduceFMaximum "intr.vector.reduce.fmaximum" => fast_math(reduction(elems::FLOAT)),
    ReduceFMinimum "intr.vector.reduce.fminimum" => fast_math(reduction(elems::FLOAT)),
    ReduceFAdd "intr.vector.reduce.fadd" => accumulation(),
    ReduceFMul "intr.vector.reduce.fmul" => accumulation(),
}

/// The inputs and the result of an `llvm.func`, as [`structure`] reads them.
pub fn signature(function: &Op) -> Option<Signature> {
    if !function.is(Llvm::Func) {
        return None;
    }
    structure(function.attr("function_type")?.as_type()?).signature().cloned()
}

/// The keyword of a constrained op's rounding mode. `None` when the environment chooses it.
pub fn rounding_mode(op: &Op) -> Option<&'static str> {
    ROUNDING_MODES.get(usize::try_from(op.int("roundingmode")?).ok()?).copied()
}

fn have_types(values: &[Value], types: &[Type]) -> bool {
    values.iter().map(|value| structure(&value.ty)).eq(types.iter().cloned())
}

fn is_member(op: &Op, name: &str) -> Option<bool> {
    Some(types::member(op.ty("container")?, &op.ints("position")?) == Some(structure(op.ty(name)?)))
}

/// Whether the result is a struct of the first operand's type and `second`.
fn is_pair(op: &Op, second: Type) -> Option<bool> {
    Some(structure(op.ty("res")?) == Type::Tuple([op.operands.first()?.ty.clone(), second].into()))
}

fn fast_math(def: OpDef) -> OpDef {
    def.default_keyword("fastmathFlags", FAST_MATH, "none")
}

fn wrapping(def: OpDef) -> OpDef {
    def.default_attr("overflowFlags", AttrKind::I32, Attr::i32(0))
}

fn unary(types: TypeSet) -> OpDef {
    op().operand("in", types).result("res", Same("in")).elementwise()
}

fn pair(types: TypeSet) -> OpDef {
    op().operand("lhs", types).operand("rhs", Same("lhs"))
}

fn binary(types: TypeSet) -> OpDef {
    pair(types).result("res", Same("lhs")).elementwise()
}

fn exact() -> OpDef {
    binary(INTS).optional_attr("isExact", AttrKind::Unit)
}

fn float_unary() -> OpDef {
    fast_math(unary(FLOATS))
}

fn float_binary() -> OpDef {
    fast_math(binary(FLOATS))
}

fn comparison(types: TypeSet, predicates: &'static [&'static str]) -> OpDef {
    pair(types).result("res", BoolOf("lhs")).attr("predicate", AttrKind::int_enum(Type::I64, predicates)).elementwise()
}

fn cast(from: TypeSet, to: TypeSet) -> OpDef {
    op().operand("arg", from).result("res", ShapeOf("arg", to)).elementwise()
}

fn widening(def: OpDef) -> OpDef {
    def.rule("widens", "the result has wider elements than `arg`", |op, _| {
        Some(op.ty("arg")?.width()? < op.ty("res")?.width()?)
    })
}

fn with_overflow() -> OpDef {
    pair(INTS).result("res", ANY).rule(
        "result-type",
        "the result is a struct of the value and its overflow bits",
        |op, _| is_pair(op, op.ty("lhs")?.with_elem(Type::I1)),
    )
}

fn reduction(elems: u16) -> OpDef {
    op().operand("in", vectors_of(elems)).result("res", ElemOf("in"))
}

fn accumulation() -> OpDef {
    fast_math(
        op().operand("start_value", ElemOf("in")).operand("in", vectors_of(elems::FLOAT)).result("res", ElemOf("in")),
    )
}
