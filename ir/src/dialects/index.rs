//! The `index` dialect.

use super::arith::{INT_PREDICATES, index_cast};
use crate::Type;
use crate::decl::{AttrKind, BOOL, EnumForm, INDEX, OpDef, TypeSet, elems, op, shapes};

const PREDICATE: AttrKind =
    AttrKind::Enum(EnumForm::Dialect { name: "index", prefix: "cmp_predicate" }, INT_PREDICATES);

dialect! {
    Index "index", docs: "Index dialect documentation (IndexOps.td)";

    Add "add" => binary(),
    Sub "sub" => binary(),
    Mul "mul" => binary(),
    DivS "divs" => binary(),
    DivU "divu" => binary(),
    CeilDivS "ceildivs" => binary(),
    CeilDivU "ceildivu" => binary(),
    FloorDivS "floordivs" => binary(),
    RemS "rems" => binary(),
    RemU "remu" => binary(),
    MaxS "maxs" => binary(),
    MaxU "maxu" => binary(),
    MinS "mins" => binary(),
    MinU "minu" => binary(),
    Shl "shl" => binary(),
    ShrS "shrs" => binary(),
    ShrU "shru" => binary(),
    And "and" => binary(),
    Or "or" => binary(),
    Xor "xor" => binary(),
    CastS "casts" => cast(),
    CastU "castu" => cast(),
    Cmp "cmp" => op()
        .operand("lhs", INDEX)
        .operand("rhs", INDEX)
        .result("result", BOOL)
        .attr("pred", PREDICATE)
        .syntax("$pred ( $lhs , $rhs ) attrs"),
    SizeOf "sizeof" => op().result("result", INDEX).syntax("attrs"),
    Constant "constant" => op()
        .result("result", INDEX)
        .attr("value", AttrKind::Scalar(Type::Index))
        .constant("value")
        .syntax("attrs $value"),
    BoolConstant "bool.constant" => op().result("result", BOOL).attr("value", AttrKind::BOOL).constant("value").syntax("attrs $value"),
}

fn binary() -> OpDef {
    op().operand("lhs", INDEX)
        .operand("rhs", INDEX)
        .result("result", INDEX)
        .family("binary")
        .syntax("$lhs , $rhs attrs")
}

fn cast() -> OpDef {
    let types = TypeSet::new(shapes::SCALAR, elems::INTEGER | elems::INDEX);
    index_cast(op().operand("input", types).result("output", types))
        .family("cast")
        .syntax("$input attrs : type:input to type:output")
}
