//! The `complex` dialect.

use super::arith::fast_math;
use crate::decl::Typing::Same;
use crate::decl::{ANY, AttrKind, BOOL, OpDef, TypeSet, elems, op, shapes};
use crate::parse::{Parser, Result};
use crate::{Op, Type};

pub const COMPLEX: TypeSet = TypeSet::new(shapes::SCALAR, elems::COMPLEX);
pub const PART: TypeSet = TypeSet::new(shapes::SCALAR, elems::FLOAT);
const EXPONENT: TypeSet = TypeSet::new(shapes::SCALAR, elems::SIGNLESS);

dialect! {
    Complex "complex", docs: "Complex dialect documentation (ComplexOps.td)";

    Constant "constant" => op()
        .result("complex", COMPLEX)
        .attr("value", AttrKind::ANY)
        .constant("value")
        .syntax("$value attrs : type:complex")
        .rule("value-type", "`value` lists two constants that have the type of the result's parts", |op, _| {
            Some(op.attr("value")?.ty() == op.ty("complex"))
        }),
    Create "create" => op()
        .operand("real", PART)
        .operand("imaginary", Same("real"))
        .result("complex", COMPLEX)
        .custom_syntax(parse_create)
        .rule("part-type", "`real` has the type of the result's parts", |op, _| {
            Some(op.ty("real")?.float() == op.ty("complex")?.complex())
        }),
    Bitcast "bitcast" => op()
        .operand("operand", ANY)
        .result("result", ANY)
        .syntax("$operand attrs : type:operand to type:result")
        .rule("same-width", "it changes no type, or casts between a complex type and an integer or float as wide", |op, _| {
            let (from, to) = (op.ty("operand")?, op.ty("result")?);
            let fits = |complex: &Type, other: &Type| {
                let is_number = matches!(other, Type::Int(..) | Type::Float(_));
                matches!(complex, Type::Complex(_)) && is_number && complex.stored_width() == other.width()
            };
            Some(from == to || fits(from, to) || fits(to, from))
        }),

    Re "re" => real_valued(),
    Im "im" => real_valued(),
    Abs "abs" => real_valued(),
    Angle "angle" => real_valued(),

    Neg "neg" => unary(),
    Conj "conj" => unary(),
    Sign "sign" => unary(),
    Sqrt "sqrt" => unary(),
    Rsqrt "rsqrt" => unary(),
    Exp "exp" => unary(),
    Expm1 "expm1" => unary(),
    Log "log" => unary(),
    Log1p "log1p" => unary(),
    Sin "sin" => unary(),
    Cos "cos" => unary(),
    Tan "tan" => unary(),
    Tanh "tanh" => unary(),

    Add "add" => binary(),
    Sub "sub" => binary(),
    Mul "mul" => binary(),
    Div "div" => binary(),
    Pow "pow" => binary(),
    Atan2 "atan2" => binary(),
    Powi "powi" => fast_math(op().operand("lhs", COMPLEX).operand("rhs", EXPONENT))
        .result("result", Same("lhs"))
        .elementwise()
        .syntax("$lhs , $rhs (? fastmath $fastmath ?) attrs : type:lhs , type:rhs"),

    Eq "eq" => comparison(),
    Neq "neq" => comparison(),
}

fn of_one() -> OpDef {
    fast_math(op().operand("complex", COMPLEX)).elementwise()
}

fn unary() -> OpDef {
    let def = of_one().result("result", Same("complex")).family("elementwise");
    def.syntax("$complex (? fastmath $fastmath ?) attrs : type:complex")
}

fn real_valued() -> OpDef {
    of_one()
        .result("result", PART)
        .family("real_valued")
        .infer(|op| Some(vec![op.ty("complex")?.held()?]))
        .syntax("$complex (? fastmath $fastmath ?) attrs : type:complex")
        .rule("part-type", "the result has the type of the operand's parts", |op, _| {
            Some(op.ty("result")?.float() == op.ty("complex")?.complex())
        })
}

fn pair() -> OpDef {
    op().operand("lhs", COMPLEX).operand("rhs", Same("lhs")).elementwise()
}

fn binary() -> OpDef {
    let def = fast_math(pair()).result("result", Same("lhs")).family("elementwise");
    def.syntax("$lhs , $rhs (? fastmath $fastmath ?) attrs : type:lhs")
}

fn comparison() -> OpDef {
    pair().result("result", BOOL).family("compare").syntax("$lhs , $rhs attrs : type:lhs")
}

/// `%real, %imaginary : complex<part>`.
fn parse_create(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let (at, ty) = (parser.offset(), parser.ty()?);
    let Some(part) = ty.held() else { return parser.error_at(at, "expected a complex type") };
    parser.bind(&mut op.operands, &[part.clone(), part], at)?;
    Ok(vec![ty])
}
