//! The `chlo` ops that JAX leaves in the StableHLO that it exports.

use crate::decl::{AttrKind, OpDef, TENSOR, TypeSet, Typing::ShapeOf, elems, op, shapes};

const FLOATS: TypeSet = TypeSet::new(shapes::TENSOR, elems::FLOAT);
const INTEGERS: TypeSet = TypeSet::new(shapes::TENSOR, elems::INTEGER);

dialect! {
    Chlo "chlo", docs: "CHLO dialect documentation (ChloOps.td)";

    Acos "acos" => unary(),
    Acosh "acosh" => unary(),
    Asin "asin" => unary(),
    Asinh "asinh" => unary(),
    Atan "atan" => unary(),
    Atanh "atanh" => unary(),
    Cosh "cosh" => unary(),
    Erf "erf" => unary(),
    Erfc "erfc" => unary(),
    ErfInv "erf_inv" => unary(),
    Lgamma "lgamma" => unary(),
    Sinh "sinh" => unary(),
    Square "square" => unary(),
    Tan "tan" => unary(),
    NextAfter "next_after" => binary(FLOATS).syntax("$lhs , $rhs attrs : type:lhs , type:rhs -> type:result"),
    MulHi "mulhi" => binary(INTEGERS).syntax("$lhs , $rhs attrs : type:lhs , type:rhs -> type:result"),
    TopK "top_k" => op()
        .operand("operand", TENSOR)
        .result("values", TENSOR)
        .result("indices", TypeSet::new(shapes::TENSOR, elems::I32))
        .attr("k", AttrKind::I64)
        .default_attr("is_stable", AttrKind::BOOL, crate::Attr::bool(true))
        .syntax("( $operand , k = $k (? , is_stable = $is_stable ?) ) attrs : type:operand -> ( type:values , type:indices )")
        .rule("k-fits", "the operand's last dimension has at least `k` elements", |op, _| {
            let last = op.ty("operand")?.dims()?.last().map(|&size| if size < 0 { i64::MAX } else { size });
            Some((0..=last.unwrap_or(-1)).contains(&op.int("k")?))
        })
        .rule("element-type", "`values` has the operand's element type", |op, _| {
            Some(op.ty("values")?.elem() == op.ty("operand")?.elem())
        }),
}

fn one_element_type(def: OpDef) -> OpDef {
    def.elementwise().rule("element-type", "the operands and the result have one element type", |op, _| {
        Some(op.types().all(|ty| ty.elem() == op.results[0].ty.elem()))
    })
}

fn unary() -> OpDef {
    one_element_type(op().operand("operand", FLOATS).result("result", ShapeOf("operand", FLOATS)))
        .syntax("$operand attrs : type:operand -> type:result")
}

fn binary(types: TypeSet) -> OpDef {
    one_element_type(
        op().operand("lhs", types).operand("rhs", ShapeOf("lhs", types)).result("result", ShapeOf("lhs", types)),
    )
}
