//! The `spirv` dialect: arithmetic on scalars and on the lanes of vectors, a function's variables, and control flow.

use std::ops::Range;

use super::{parameters, segment_sizes};
use crate::decl::Typing::{BoolOf, Same};
use crate::decl::{ANY, AttrKind, Blocks, OpDef, op};
use crate::dialects::{cf, func};
use crate::{Op, Type, parse_type};

dialect! {
    Spirv "spirv", docs: "SPIR-V specification, and its extended instructions GLSL.std.450";

    Func "func" => func::unverified_function().tolerates(&["function_control"]),
    FunctionCall "FunctionCall" => func::unverified_call(),
    Return "Return" => op().terminator().syntax("attrs"),
    ReturnValue "ReturnValue" => op().operand("value", ANY).terminator().syntax("$value attrs : type:value"),
    Unreachable "Unreachable" => op().terminator().syntax("attrs"),
    Branch "Branch" => op()
        .operands("targetOperands", ANY)
        .branch(|op| Some(std::iter::once(0..op.operands.len()).collect()))
        .syntax("^targetOperands attrs"),
    BranchConditional "BranchConditional" => cf::conditional_branch().branch(arm_operands),
    Selection "mlir.selection" => structured().tolerates(&["selection_control"]),
    Loop "mlir.loop" => structured().tolerates(&["loop_control"]),
    Merge "mlir.merge" => op().operands("operands", ANY).terminator().syntax("attrs (? $operands : type:operands ?)"),

    Variable "Variable" => op()
        .optional_operand("initializer", ANY)
        .result("pointer", ANY)
        .tolerates(&["storage_class"])
        .syntax("(? init ( $initializer ) ?) attrs : type:pointer"),
    Load "Load" => access().result("value", ANY).syntax("$storage_class $ptr attrs : type:value"),
    Store "Store" => access().operand("value", ANY).syntax("$storage_class $ptr , $value attrs : type:value"),

    Constant "Constant" => op()
        .result("constant", ANY)
        .attr("value", AttrKind::ANY)
        .infer(|op| Some(vec![op.attr("value")?.ty()?.clone()]))
        .syntax("$value"),
    Undef "Undef" => op().result("result", ANY).syntax("attrs : type:result"),
    Select "Select" => op()
        .operand("condition", ANY)
        .operand("true_value", ANY)
        .operand("false_value", ANY)
        .result("result", ANY)
        .syntax("$condition , $true_value , $false_value attrs : type:condition , type:result"),

    IAdd "IAdd" => binary(),
    ISub "ISub" => binary(),
    IMul "IMul" => binary(),
    SDiv "SDiv" => binary(),
    UDiv "UDiv" => binary(),
    SRem "SRem" => binary(),
    SMod "SMod" => binary(),
    UMod "UMod" => binary(),
    BitwiseAnd "BitwiseAnd" => binary(),
    BitwiseOr "BitwiseOr" => binary(),
    BitwiseXor "BitwiseXor" => binary(),
    LogicalAnd "LogicalAnd" => binary(),
    LogicalOr "LogicalOr" => binary(),
    FAdd "FAdd" => binary(),
    FSub "FSub" => binary(),
    FMul "FMul" => binary(),
    FDiv "FDiv" => binary(),
    FRem "FRem" => binary(),
    SNegate "SNegate" => unary(),
    Not "Not" => unary(),
    LogicalNot "LogicalNot" => unary(),
    BitCount "BitCount" => unary(),
    FNegate "FNegate" => unary(),
    ShiftLeftLogical "ShiftLeftLogical" => shift(),
    ShiftRightLogical "ShiftRightLogical" => shift(),
    ShiftRightArithmetic "ShiftRightArithmetic" => shift(),
    IAddCarry "IAddCarry" => extended(),
    SMulExtended "SMulExtended" => extended(),
    UMulExtended "UMulExtended" => extended(),
    CompositeExtract "CompositeExtract" => op()
        .operand("composite", ANY)
        .result("component", ANY)
        .attr("indices", AttrKind::ARRAY),
    CompositeConstruct "CompositeConstruct" => op()
        .operands("constituents", ANY)
        .result("result", ANY)
        .syntax("$constituents attrs : signature"),

    IEqual "IEqual" => comparison(),
    INotEqual "INotEqual" => comparison(),
    SLessThan "SLessThan" => comparison(),
    SLessThanEqual "SLessThanEqual" => comparison(),
    SGreaterThan "SGreaterThan" => comparison(),
    SGreaterThanEqual "SGreaterThanEqual" => comparison(),
    ULessThan "ULessThan" => comparison(),
    ULessThanEqual "ULessThanEqual" => comparison(),
    UGreaterThan "UGreaterThan" => comparison(),
    UGreaterThanEqual "UGreaterThanEqual" => comparison(),
    LogicalEqual "LogicalEqual" => comparison(),
    LogicalNotEqual "LogicalNotEqual" => comparison(),
    FOrdEqual "FOrdEqual" => comparison(),
    FOrdNotEqual "FOrdNotEqual" => comparison(),
    FOrdLessThan "FOrdLessThan" => comparison(),
    FOrdLessThanEqual "FOrdLessThanEqual" => comparison(),
    FOrdGreaterThan "FOrdGreaterThan" => comparison(),
    FOrdGreaterThanEqual "FOrdGreaterThanEqual" => comparison(),
    FUnordEqual "FUnordEqual" => comparison(),
    FUnordNotEqual "FUnordNotEqual" => comparison(),
    FUnordLessThan "FUnordLessThan" => comparison(),
    FUnordLessThanEqual "FUnordLessThanEqual" => comparison(),
    FUnordGreaterThan "FUnordGreaterThan" => comparison(),
    FUnordGreaterThanEqual "FUnordGreaterThanEqual" => comparison(),
    Ordered "Ordered" => comparison(),
    Unordered "Unordered" => comparison(),
    IsNan "IsNan" => test(),
    IsInf "IsInf" => test(),
    IsFinite "IsFinite" => test(),

    SConvert "SConvert" => cast(),
    UConvert "UConvert" => cast(),
    FConvert "FConvert" => cast(),
    ConvertFToS "ConvertFToS" => cast(),
    ConvertFToU "ConvertFToU" => cast(),
    ConvertSToF "ConvertSToF" => cast(),
    ConvertUToF "ConvertUToF" => cast(),
    Bitcast "Bitcast" => cast(),

    GlSMax "GL.SMax" => binary(),
    GlSMin "GL.SMin" => binary(),
    GlUMax "GL.UMax" => binary(),
    GlUMin "GL.UMin" => binary(),
    GlFMax "GL.FMax" => binary(),
    GlFMin "GL.FMin" => binary(),
    GlPow "GL.Pow" => binary(),
    GlSAbs "GL.SAbs" => unary(),
    GlFAbs "GL.FAbs" => unary(),
    GlFindUMsb "GL.FindUMsb" => unary(),
    GlFloor "GL.Floor" => unary(),
    GlCeil "GL.Ceil" => unary(),
    GlRoundEven "GL.RoundEven" => unary(),
    GlSqrt "GL.Sqrt" => unary(),
    GlInverseSqrt "GL.InverseSqrt" => unary(),
    GlExp "GL.Exp" => unary(),
    GlLog "GL.Log" => unary(),
    GlSin "GL.Sin" => unary(),
    GlCos "GL.Cos" => unary(),
    GlTan "GL.Tan" => unary(),
    GlAsin "GL.Asin" => unary(),
    GlAcos "GL.Acos" => unary(),
    GlAtan "GL.Atan" => unary(),
    GlSinh "GL.Sinh" => unary(),
    GlCosh "GL.Cosh" => unary(),
    GlTanh "GL.Tanh" => unary(),
    GlAsinh "GL.Asinh" => unary(),
    GlAcosh "GL.Acosh" => unary(),
    GlAtanh "GL.Atanh" => unary(),
    GlFma "GL.Fma" => binary().operand("addend", ANY).syntax("$lhs , $rhs , $addend attrs : type:lhs"),
}

fn structured() -> OpDef {
    op().results("results", ANY).region("body", Blocks::Any, None).syntax("(? -> type:results ?) $body")
}

fn access() -> OpDef {
    op().operand("ptr", ANY).optional_attr("storage_class", AttrKind::Str).tolerates(&["memory_access", "alignment"])
}

fn unary() -> OpDef {
    op().operand("operand", ANY).result("result", Same("operand")).syntax("$operand attrs : type:operand")
}

fn test() -> OpDef {
    op().operand("operand", ANY).result("result", BoolOf("operand")).syntax("$operand attrs : type:operand")
}

fn cast() -> OpDef {
    op().operand("operand", ANY).result("result", ANY).syntax("$operand attrs : type:operand to type:result")
}

fn pair() -> OpDef {
    op().operand("lhs", ANY).operand("rhs", ANY)
}

fn binary() -> OpDef {
    let def = pair().result("result", Same("lhs")).tolerates(&["no_signed_wrap", "no_unsigned_wrap"]);
    def.syntax("$lhs , $rhs attrs : type:lhs")
}

fn shift() -> OpDef {
    binary().syntax("$lhs , $rhs attrs : type:lhs , type:rhs")
}

fn comparison() -> OpDef {
    pair().result("result", BoolOf("lhs")).syntax("$lhs , $rhs attrs : type:lhs")
}

/// The result is a struct of the low and the high half.
fn extended() -> OpDef {
    pair().result("result", ANY).syntax("attrs $lhs , $rhs : type:result")
}

fn arm_operands(op: &Op) -> Option<Vec<Range<usize>>> {
    let end = usize::try_from(*segment_sizes(op)?.get(1)?).ok()?.checked_add(1)?;
    (end <= op.operands.len()).then(|| vec![1..end, end..op.operands.len()])
}

/// The type of a variable that belongs to one call of a function.
pub fn variable_type(pointer: &Type) -> Option<Type> {
    parse_type(parameters(pointer, "!spirv.ptr")?.strip_suffix("Function")?.trim_end().strip_suffix(',')?).ok()
}
