//! The `shape` dialect, but for its function libraries and `!shape.value_shape`.

use super::dialect_type;
use crate::decl::{ANY, AttrKind, BOOL, Blocks, INDEX, OpDef, op};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Type};

dialect! {
    Shape "shape", docs: "Shape dialect documentation (ShapeOps.td)";

    ConstShape "const_shape" => op().result("result", ANY).attr("shape", AttrKind::ELEMENTS).custom_syntax(parse_constant),
    ConstSize "const_size" => size(op()).attr("value", AttrKind::Scalar(Type::Index)).syntax("$value attrs"),
    ShapeOf "shape_of" => unary(),
    ValueAsShape "value_as_shape" => unary(),
    FromExtents "from_extents" => listing(shape(variadic())),
    FromExtentTensor "from_extent_tensor" => shape(op().operand("input", ANY)).syntax("$input attrs : type:input"),
    ToExtentTensor "to_extent_tensor" => unary(),
    IndexToSize "index_to_size" => size(op().operand("arg", INDEX)).syntax("$arg attrs"),
    SizeToIndex "size_to_index" => op().operand("arg", ANY).result("result", INDEX).syntax("$arg attrs : type:arg"),

    Rank "rank" => unary(),
    NumElements "num_elements" => unary(),
    GetExtent "get_extent" => binary(),
    Dim "dim" => binary(),
    Add "add" => binary(),
    Mul "mul" => binary(),
    Div "div" => binary(),
    Max "max" => binary(),
    Min "min" => binary(),
    Meet "meet" => binary()
        .optional_attr("error", AttrKind::Str)
        .syntax("$lhs , $rhs (? , error = $error ?) attrs : type:lhs , type:rhs -> type:result"),
    Concat "concat" => binary(),
    SplitAt "split_at" => op().operand("operand", ANY).operand("index", ANY).result("head", ANY).result("tail", ANY),
    Broadcast "broadcast" => combination().tolerates(&["error"]),
    Any "any" => combination(),
    ShapeEq "shape_eq" => listing(variadic().result("result", BOOL)),
    IsBroadcastable "is_broadcastable" => listing(variadic().result("result", BOOL)),
    Reduce "reduce" => op()
        .operand("shape", ANY)
        .operands("initVals", ANY)
        .results("result", ANY)
        .region("region", Blocks::One, None)
        .syntax("( $shape (? , $initVals ?) ) : type:shape (? -> (? ( ?) type:result (? ) ?) ?) $region attrs"),
    Yield "yield" => exit(),

    ConstWitness "const_witness" => witness(op()).attr("passing", AttrKind::ANY).syntax("$passing attrs"),
    CstrBroadcastable "cstr_broadcastable" => listing(witness(variadic())),
    CstrEq "cstr_eq" => listing(witness(variadic())),
    CstrRequire "cstr_require" => witness(op().operand("pred", BOOL)).attr("msg", AttrKind::Str).syntax("$pred , $msg attrs"),
    AssumingAll "assuming_all" => witness(variadic()).syntax("$operands attrs"),
    Assuming "assuming" => op()
        .operand("witness", ANY)
        .results("results", ANY)
        .region("doRegion", Blocks::One, None)
        .syntax("$witness (? -> (? ( ?) type:results (? ) ?) ?) $doRegion attrs"),
    AssumingYield "assuming_yield" => exit(),
}

fn shape(def: OpDef) -> OpDef {
    def.result("result", ANY).infer(|_| Some(vec![dialect_type("!shape.shape")]))
}

fn size(def: OpDef) -> OpDef {
    def.result("result", ANY).infer(|_| Some(vec![dialect_type("!shape.size")]))
}

fn witness(def: OpDef) -> OpDef {
    def.result("result", ANY).infer(|_| Some(vec![dialect_type("!shape.witness")]))
}

fn variadic() -> OpDef {
    op().operands("operands", ANY)
}

fn listing(def: OpDef) -> OpDef {
    def.syntax("$operands attrs : type:operands")
}

fn combination() -> OpDef {
    variadic().result("result", ANY).syntax("$operands attrs : type:operands -> type:result")
}

fn unary() -> OpDef {
    op().operand("arg", ANY).result("result", ANY).syntax("$arg attrs : type:arg -> type:result")
}

fn binary() -> OpDef {
    let def = op().operand("lhs", ANY).operand("rhs", ANY).result("result", ANY);
    def.syntax("$lhs , $rhs attrs : type:lhs , type:rhs -> type:result")
}

fn exit() -> OpDef {
    variadic().terminator().syntax("attrs (? $operands : type:operands ?)")
}

/// `[1, 2] : type`.
fn parse_constant(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    parser.attr_dict(op)?;
    let extents = parser.list("[", "]", Parser::integer)?;
    let bits = extents.iter().map(|&extent| crate::int::wrap(extent.into(), 64)).collect();
    op.attrs.set("shape", Attr::dense(Type::tensor(&[extents.len() as i64], Type::Index), bits));
    parser.expect(":")?;
    parser.types()
}
