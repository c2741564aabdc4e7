//! The `tosa` dialect.
//!
//! The dialect is wider than the TOSA specification: `tosa.add` verifies on `i8`, which the specification lacks. The
//! rules here are the dialect's. Those that only the specification has are in [`specification_violations`].

mod rules;
mod shape;
mod specification;
mod syntax;

pub use shape::{Inference, ShapeRule, infer};
pub use specification::{specification_violations, supported_types};

use crate::decl::{AttrKind, Blocks, OpDef, Role, TypeSet, elems, op, shapes};
use crate::{Attr, Type};

const SPECIFICATION: &str = "TOSA specification 1.0, the operator's ERROR_IF conditions";

const INTEGER: u16 = elems::SIGNLESS | elems::UNSIGNED;
const NUMBER: u16 = INTEGER | elems::FLOAT;

fn not_empty(ty: &Type) -> bool {
    ty.dims().is_none_or(|dims| !dims.contains(&0))
}

fn of_rank<const RANK: usize>(ty: &Type) -> bool {
    not_empty(ty) && ty.rank().is_none_or(|rank| rank == RANK)
}

fn one_element(ty: &Type) -> bool {
    ty.dims().is_none_or(|dims| dims == [1])
}

const fn tensor(elems: u16) -> TypeSet {
    TypeSet::new(shapes::TENSOR, elems).such_that("with no dimension of size 0", not_empty)
}

const fn shape(wording: &'static str, test: fn(&Type) -> bool) -> TypeSet {
    TypeSet::new(shapes::SCALAR, elems::OTHER).such_that(wording, test)
}

const TENSOR: TypeSet = tensor(NUMBER);
const BOOLS: TypeSet = tensor(elems::I1);
const RANK_1_UP: TypeSet = TENSOR.such_that("of rank 1 or more, not empty", |ty| not_empty(ty) && ty.rank() != Some(0));
const RANK_1: TypeSet = TENSOR.such_that("of rank 1, not empty", of_rank::<1>);
const RANK_3: TypeSet = TENSOR.such_that("of rank 3, not empty", of_rank::<3>);
const RANK_4: TypeSet = TENSOR.such_that("of rank 4, not empty", of_rank::<4>);
const RANK_5: TypeSet = TENSOR.such_that("of rank 5, not empty", of_rank::<5>);
const SCALAR: TypeSet = TENSOR.such_that("of shape [1]", one_element);
const INDICES: TypeSet = TENSOR.such_that("of rank 2, not empty, with i32 or i64 elements", |ty| {
    of_rank::<2>(ty) && (ty.rank().is_none() || [Type::I32, Type::I64].contains(ty.elem()))
});
const LIST: TypeSet = TypeSet::new(shapes::RANKED_TENSOR, elems::SIGNLESS);
const SHAPE: TypeSet = shape("a !tosa.shape", |ty| matches!(ty, Type::TosaShape(_)));
const SHAPE_2: TypeSet = shape("a !tosa.shape<2>", |ty| *ty == Type::TosaShape(2));
const INT_LIKE: TypeSet = TypeSet::new(shapes::LIKE, INTEGER)
    .such_that("not empty and no 0-d vector", |ty| not_empty(ty) && !(ty.is_vector() && ty.rank() == Some(0)));

const BOUND: AttrKind = AttrKind::Such("an integer or a float", |attr| matches!(attr, Attr::Scalar(..)));
const ROUNDING: AttrKind =
    AttrKind::dialect_enum("tosa.rounding_mode", &["SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"]);
const ACCUMULATOR: AttrKind = AttrKind::Such("one of the types i32, i48, f16 and f32", |attr| {
    attr.as_type().is_some_and(|ty| [Type::I32, Type::int(48), Type::F16, Type::F32].contains(ty))
});

/// Adds rules about shapes to a declaration.
macro_rules! shaped {
    ($($rule:ident),+; $def:expr) => {
        $def$(
            .rule(ShapeRule::$rule.name(), ShapeRule::$rule.says(), |op, scope| ShapeRule::$rule.holds(op, scope))
            .stated_in(SPECIFICATION)
        )+
    };
}

/// The syntax that nearly all of these ops share.
fn plain() -> OpDef {
    op().custom_syntax(syntax::plain)
}

impl OpDef {
    fn nan_mode(self) -> OpDef {
        self.default_keyword("nan_mode", AttrKind::dialect_enum("tosa.nan_mode", &["PROPAGATE", "IGNORE"]), "PROPAGATE")
    }

    fn keeps_element_type(self) -> OpDef {
        self.rule(
            "same-element-type",
            "the data operands and the result have one element type",
            rules::same_element_type,
        )
    }

    fn takes_shapes(self) -> OpDef {
        self.rule("resolvable-shapes", "each !tosa.shape operand comes from a shape op", rules::resolvable_shapes)
    }

    fn zero_points(self, first: &'static str, second: &'static str) -> OpDef {
        self.operand(first, SCALAR)
            .operand(second, SCALAR)
            .rule("zero-point-types", "a zero point has the element type of its tensor", rules::zero_point_types)
            .stated_in(SPECIFICATION)
            .rule(
                "zero-point-values",
                "a constant zero point is 0, except on i8, or 32768 on unsigned i16",
                rules::zero_point_values,
            )
            .stated_in(SPECIFICATION)
    }

    fn accumulates(self) -> OpDef {
        self.attr("acc_type", ACCUMULATOR)
            .rule("accumulator", "`acc_type` is one that the input's element type accumulates in", rules::accumulator)
            .stated_in("TOSA specification 1.0, the operator's supported data types")
    }
}

fn unary(types: TypeSet) -> OpDef {
    shaped!(SameShape; plain().operand("input1", types).result("output", types).keeps_element_type().family("unary"))
}

fn broadcasting(def: OpDef) -> OpDef {
    shaped!(SameRank, Broadcast, ResultShape; def)
}

fn binary(types: TypeSet) -> OpDef {
    let def = plain().operand("input1", types).operand("input2", types).result("output", types);
    broadcasting(def).keeps_element_type().family("binary")
}

fn comparison() -> OpDef {
    broadcasting(plain().operand("input1", TENSOR).operand("input2", TENSOR).result("output", BOOLS))
        .rule("same-element-type", "the operands have one element type", rules::same_operand_elements)
        .family("comparison")
}

fn along_axis(result: TypeSet) -> OpDef {
    shaped!(Axis, ResultShape; plain().operand("input", RANK_1_UP).attr("axis", AttrKind::I32).result("output", result))
}

fn reduction() -> OpDef {
    along_axis(RANK_1_UP).keeps_element_type().family("reduction")
}

fn windowed(types: TypeSet, lists: &[&'static str]) -> OpDef {
    let def = lists.iter().fold(plain(), |def, name| def.attr(name, AttrKind::I64S));
    shaped!(WindowLists, Window, ResultShape; def.operand("input", types).result("output", types))
}

fn pooling() -> OpDef {
    shaped!(WholeSteps; windowed(RANK_4, &["kernel", "stride", "pad"])).family("pooling")
}

fn weighted(types: TypeSet, lists: &[&'static str]) -> OpDef {
    shaped!(Bias; windowed(types, lists))
        .operand("weight", types)
        .operand("bias", RANK_1)
        .zero_points("input_zp", "weight_zp")
        .accumulates()
        .default_attr("local_bound", AttrKind::BOOL, Attr::bool(false))
        .rule(
            "element-types",
            "input and weight are both floats or neither; a float bias has a float result's type",
            rules::convolution_types,
        )
        .stated_in("TOSA specification 1.0, the operator's supported data types")
}

fn convolution(types: TypeSet) -> OpDef {
    shaped!(WholeSteps; weighted(types, &["pad", "stride", "dilation"])).family("convolution")
}

fn layout(types: TypeSet) -> OpDef {
    shaped!(ResultShape; plain().operand("input1", types).result("output", types).keeps_element_type())
}

fn control_flow(def: OpDef, regions: [&'static str; 2]) -> OpDef {
    let def = def.operands("input_list", TENSOR).results("output_list", TENSOR);
    regions
        .iter()
        .fold(def, |def, name| def.region(name, Blocks::One, Some(Tosa::Yield.into())))
        .rule("region-arguments", "each region takes the inputs", rules::region_arguments)
        .stated_in(SPECIFICATION)
        .rule("yield-types", "tosa.yield hands back the results", rules::yield_types)
        .stated_in(SPECIFICATION)
        .rule("one-condition", "the condition is a single boolean", rules::one_condition)
        .stated_in(SPECIFICATION)
}

dialect! {
    Tosa "tosa", docs: "TOSA dialect documentation (TosaOps.td)";

    Const "const" => plain()
        .role(Role::DemandedConstant)
        .attr("values", AttrKind::ELEMENTS)
        .result("output", TENSOR)
        .constant("values")
        .rule("value-type", "the result has the shape and element type of `values`", |op, _| {
            let (values, output) = (op.attr("values")?.ty()?, op.ty("output")?);
            Some(values.is_tensor() && values.dims() == output.dims() && values.elem() == output.elem())
        }),
    ConstShape "const_shape" => plain()
        .role(Role::ShapeConstant)
        .attr("values", AttrKind::Such("a shaped constant of indices", |attr| attr.as_dense().is_some_and(|dense| *dense.ty.elem() == Type::Index)))
        .result("output", SHAPE)
        .constant("values")
        .rule("value-count", "`values` is a list with one entry for each of the shape's dimensions", |op, _| {
            let Type::TosaShape(rank) = *op.ty("output")? else { return None };
            let dims = op.attr("values")?.ty()?.dims()?;
            Some(dims == [i64::from(rank)] || (rank == 0 && dims == [1]))
        }),
    Identity "identity" => shaped!(SameShape; plain().operand("input1", TENSOR).result("output", TENSOR).keeps_element_type()),

    Abs "abs" => unary(TENSOR),
    BitwiseNot "bitwise_not" => unary(TENSOR),
    Ceil "ceil" => unary(TENSOR),
    Clz "clz" => unary(TENSOR),
    Cos "cos" => unary(tensor(elems::FLOAT)),
    Erf "erf" => unary(TENSOR),
    Exp "exp" => unary(TENSOR),
    Floor "floor" => unary(TENSOR),
    Log "log" => unary(TENSOR),
    LogicalNot "logical_not" => unary(BOOLS),
    Reciprocal "reciprocal" => unary(TENSOR),
    Rsqrt "rsqrt" => unary(TENSOR),
    Sigmoid "sigmoid" => unary(TENSOR),
    Sin "sin" => unary(tensor(elems::FLOAT)),
    Tanh "tanh" => unary(TENSOR),
    Negate "negate" => OpDef { family: None, ..unary(TENSOR) }.zero_points("input1_zp", "output_zp"),
    Clamp "clamp" => OpDef { family: None, ..unary(TENSOR) }
        .attr("min_val", BOUND)
        .attr("max_val", BOUND)
        .nan_mode()
        .rule("bound-types", "the bounds have the input's element type", |op, _| {
            let elem = op.ty("input1")?.elem();
            Some(op.attr("min_val")?.ty()? == elem && op.attr("max_val")?.ty()? == elem)
        })
        .rule("ordered-bounds", "`min_val` is at most `max_val`, and neither is NaN", rules::ordered_bounds)
        .stated_in(SPECIFICATION),
    Cast "cast" => shaped!(SameShape; plain().operand("input", TENSOR).result("output", TENSOR))
        .tolerates_if("input_unsigned", |flag| flag.as_int() == Some(0)),

    Add "add" => binary(TENSOR),
    Sub "sub" => binary(TENSOR),
    IntDiv "intdiv" => binary(tensor(elems::I32 | elems::I64)),
    Pow "pow" => binary(TENSOR),
    Maximum "maximum" => binary(TENSOR).nan_mode(),
    Minimum "minimum" => binary(TENSOR).nan_mode(),
    BitwiseAnd "bitwise_and" => binary(TENSOR),
    BitwiseOr "bitwise_or" => binary(TENSOR),
    BitwiseXor "bitwise_xor" => binary(TENSOR),
    LogicalAnd "logical_and" => binary(BOOLS),
    LogicalOr "logical_or" => binary(BOOLS),
    LogicalXor "logical_xor" => binary(BOOLS),
    LogicalLeftShift "logical_left_shift" => binary(TENSOR),
    LogicalRightShift "logical_right_shift" => binary(TENSOR),
    ArithmeticRightShift "arithmetic_right_shift" => binary(TENSOR).attr("round", AttrKind::BOOL),
    Mul "mul" => broadcasting(plain().operand("input1", TENSOR).operand("input2", TENSOR).result("output", TENSOR))
        .operand("shift", SCALAR.such_that("of shape [1], with i8 elements", |ty| one_element(ty) && *ty.elem() == Type::I8))
        .rule("element-types", "the factors have one element type; the result has it too, or is a wider integer", rules::product_types)
        .stated_in("TOSA specification 1.0, the operator's supported data types")
        .rule("float-shift", "on floats, a constant `shift` is 0", |op, scope| {
            op.ty("output")?.float()?;
            Some(scope.constant(op.operands.get(2)?)?.bits()? == [0])
        })
        .stated_in(SPECIFICATION),
    Equal "equal" => comparison(),
    Greater "greater" => comparison(),
    GreaterEqual "greater_equal" => comparison(),
    Select "select" => broadcasting(plain().operand("input1", BOOLS).operand("input2", TENSOR).operand("input3", TENSOR))
        .result("output", TENSOR)
        .keeps_element_type(),
    Table "table" => shaped!(SameShape; plain().operand("input1", TENSOR).operand("table", RANK_1).result("output", TENSOR)),
    Rescale "rescale" => shaped!(Scales, SameShape; plain())
        .operand("input", TENSOR)
        .operand("multiplier", LIST.such_that("of rank 1, with i16 or i32 elements", |ty| ty.rank() == Some(1) && matches!(ty.width(), Some(16 | 32))))
        .operand("shift", LIST.such_that("of rank 1, with i8 elements", |ty| ty.rank() == Some(1) && ty.width() == Some(8)))
        .zero_points("input_zp", "output_zp")
        .result("output", TENSOR)
        .attr("scale32", AttrKind::BOOL)
        .attr("rounding_mode", ROUNDING)
        .attr("per_channel", AttrKind::BOOL)
        .attr("input_unsigned", AttrKind::BOOL)
        .attr("output_unsigned", AttrKind::BOOL)
        .rule("integers", "the input and the result hold integers", |op, _| Some(op.ty("input")?.float().or(op.ty("output")?.float()).is_none()))
        .rule("multiplier-width", "the multiplier is i32 with `scale32`, and i16 without", |op, _| {
            Some((op.ty("multiplier")?.width()? == 32) == op.is_set("scale32"))
        }),
    ApplyScale "apply_scale" => plain()
        .operand("value", INT_LIKE)
        .operand("multiplier", INT_LIKE)
        .operand("shift", INT_LIKE.such_that("with i8 elements", |ty| INT_LIKE.contains(ty) && *ty.elem() == Type::I8))
        .result("output", INT_LIKE)
        .attr("rounding_mode", ROUNDING)
        .rule("same-shape", "the operands that are not scalars have the result's shape", rules::mappable),

    ArgMax "argmax" => along_axis(tensor(INTEGER)).nan_mode(),
    ReduceAll "reduce_all" => reduction(),
    ReduceAny "reduce_any" => reduction(),
    ReduceMax "reduce_max" => reduction().nan_mode(),
    ReduceMin "reduce_min" => reduction().nan_mode(),
    ReduceProduct "reduce_product" => reduction(),
    ReduceSum "reduce_sum" => reduction(),

    AvgPool2d "avg_pool2d" => pooling().zero_points("input_zp", "output_zp").accumulates(),
    MaxPool2d "max_pool2d" => pooling().nan_mode().keeps_element_type(),
    Conv2d "conv2d" => convolution(RANK_4),
    Conv3d "conv3d" => convolution(RANK_5),
    DepthwiseConv2d "depthwise_conv2d" => convolution(RANK_4),
    TransposeConv2d "transpose_conv2d" => weighted(RANK_4, &["out_pad", "stride"]),
    MatMul "matmul" => plain()
        .operand("a", RANK_3)
        .operand("b", RANK_3)
        .zero_points("a_zp", "b_zp")
        .result("output", RANK_3),
    Resize "resize" => shaped!(Positive, WholeSteps, ResultShape; plain())
        .operand("input", RANK_4)
        .operand("scale", shape("a !tosa.shape<4>", |ty| *ty == Type::TosaShape(4)))
        .operand("offset", SHAPE_2)
        .operand("border", SHAPE_2)
        .result("output", RANK_4)
        .attr("mode", AttrKind::dialect_enum("tosa.resize_mode", &["NEAREST_NEIGHBOR", "BILINEAR"]))
        .takes_shapes(),

    Concat "concat" => shaped!(Axis, SameRank, OtherDims, ResultShape; plain())
        .operands("input1", RANK_1_UP)
        .attr("axis", AttrKind::I32)
        .result("output", RANK_1_UP)
        .keeps_element_type()
        .rule("not-empty", "there is at least one input", |op, _| Some(!op.operands.is_empty())),
    Pad "pad" => shaped!(ListLength, Padding; layout(RANK_1_UP)).operand("padding", SHAPE).operand("pad_const", SCALAR).takes_shapes(),
    Reshape "reshape" => shaped!(Positive, ElementCount; layout(TENSOR)).operand("shape", SHAPE).takes_shapes(),
    Reverse "reverse" => shaped!(Axis; layout(RANK_1_UP)).attr("axis", AttrKind::I32),
    Slice "slice" => shaped!(ListLength, InBounds; layout(RANK_1_UP)).operand("start", SHAPE).operand("size", SHAPE).takes_shapes(),
    Tile "tile" => shaped!(ListLength, Positive; layout(RANK_1_UP)).operand("multiples", SHAPE).takes_shapes(),
    Transpose "transpose" => shaped!(Permutation; layout(RANK_1_UP)).attr("perms", AttrKind::List(Type::I32)),
    Gather "gather" => shaped!(OtherDims, ResultShape; plain())
        .operand("values", RANK_3)
        .operand("indices", INDICES)
        .result("output", RANK_3)
        .keeps_element_type(),
    Scatter "scatter" => shaped!(OtherDims, Room, ResultShape; plain())
        .operand("values_in", RANK_3)
        .operand("indices", INDICES)
        .operand("input", RANK_3)
        .result("values_out", RANK_3)
        .keeps_element_type(),

    CondIf "cond_if" => control_flow(op().operand("condition", BOOLS), ["then_graph", "else_graph"]).custom_syntax(syntax::conditional),
    WhileLoop "while_loop" => control_flow(op(), ["cond_graph", "body_graph"])
        .role(Role::GuardedLoop)
        .custom_syntax(syntax::while_loop)
        .rule("result-types", "the results have the types of the inputs", |op, _| Some(rules::compatible(&op.operands, &op.results)))
        .stated_in(SPECIFICATION),
    Yield "yield" => op().operands("inputs", TENSOR).terminator().syntax("$inputs attrs (? : type:inputs ?)"),
}
