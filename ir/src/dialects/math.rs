//! The `math` dialect.

use super::arith::{fast_math, float_binary, float_unary, int_binary, unary};
use crate::decl::Typing::{BoolOf, Same, ShapeOf};
use crate::decl::{FLOAT_LIKE, INT_LIKE, OpDef, op};

dialect! {
    Math "math", docs: "Math dialect documentation (MathOps.td)";

    AbsI "absi" => int_unary(),
    Ctlz "ctlz" => int_unary(),
    Cttz "cttz" => int_unary(),
    CtPop "ctpop" => int_unary(),
    IPowI "ipowi" => int_binary(),

    AbsF "absf" => float_unary(),
    Ceil "ceil" => float_unary(),
    Floor "floor" => float_unary(),
    Round "round" => float_unary(),
    RoundEven "roundeven" => float_unary(),
    Trunc "trunc" => float_unary(),
    Sqrt "sqrt" => float_unary(),
    Rsqrt "rsqrt" => float_unary(),
    Cbrt "cbrt" => float_unary(),
    Exp "exp" => float_unary(),
    Exp2 "exp2" => float_unary(),
    ExpM1 "expm1" => float_unary(),
    Log "log" => float_unary(),
    Log2 "log2" => float_unary(),
    Log10 "log10" => float_unary(),
    Log1p "log1p" => float_unary(),
    Sin "sin" => float_unary(),
    Cos "cos" => float_unary(),
    Tan "tan" => float_unary(),
    Asin "asin" => float_unary(),
    Acos "acos" => float_unary(),
    Atan "atan" => float_unary(),
    Sinh "sinh" => float_unary(),
    Cosh "cosh" => float_unary(),
    Tanh "tanh" => float_unary(),
    Asinh "asinh" => float_unary(),
    Acosh "acosh" => float_unary(),
    Atanh "atanh" => float_unary(),
    Erf "erf" => float_unary(),
    Erfc "erfc" => float_unary(),
    Atan2 "atan2" => float_binary(),
    CopySign "copysign" => float_binary(),
    PowF "powf" => float_binary(),
    FPowI "fpowi" => fast_math(op().operand("lhs", FLOAT_LIKE).operand("rhs", ShapeOf("lhs", INT_LIKE)))
        .result("result", Same("lhs"))
        .elementwise()
        .syntax("$lhs , $rhs (? fastmath $fastmath ?) attrs : type:lhs , type:rhs"),
    SinCos "sincos" => fast_math(op().operand("operand", FLOAT_LIKE))
        .result("sin", Same("operand"))
        .result("cos", Same("operand"))
        .elementwise()
        .syntax("$operand (? fastmath $fastmath ?) attrs : type:operand"),
    Fma "fma" => ternary(["a", "b", "c"]).syntax("$a , $b , $c (? fastmath $fastmath ?) attrs : type:result"),
    ClampF "clampf" => ternary(["value", "min", "max"])
        .syntax("$value to [ $min , $max ] (? fastmath $fastmath ?) attrs : type:result"),

    IsFinite "isfinite" => classification(),
    IsInf "isinf" => classification(),
    IsNan "isnan" => classification(),
    IsNormal "isnormal" => classification(),
}

fn int_unary() -> OpDef {
    unary(INT_LIKE).syntax("$operand attrs : type:result")
}

fn ternary([first, second, third]: [&'static str; 3]) -> OpDef {
    let def = op().operand(first, FLOAT_LIKE).operand(second, Same(first)).operand(third, Same(first));
    fast_math(def).result("result", Same(first)).elementwise().family("elementwise")
}

fn classification() -> OpDef {
    let def = fast_math(op().operand("operand", FLOAT_LIKE)).result("result", BoolOf("operand"));
    def.elementwise().family("classify").syntax("$operand attrs : type:operand")
}
