//! The `tt` dialect. Its custom syntax is read through a `triton` target.

use super::rules::{self, INT_TENSOR, INTS, NUMBER_TENSOR, POINTERS, TENSOR, VALUE, on_tensors};
use crate::decl::Typing::{BoolOf, ElemOf, Same, ShapeOf};
use crate::decl::{ANY, AttrKind, Blocks, I32, OpDef, Role, op};
use crate::dialects::func::{ARGUMENT_ATTRS, SIGNATURE, VISIBILITY};
use crate::{Attr, Type, is_public, signature, types_of};

/// What `atomic_rmw_op` counts through, from 1.
pub const ATOMICS: [&str; 10] = ["and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch"];
/// The `inputPrecision` that keeps all the bits of an `f32`.
pub const IEEE: i64 = 2;
/// The one that lets tensor cores drop some.
pub const TF32: i64 = 0;

const AXIS: AttrKind = AttrKind::int_enum(Type::I32, &["x", "y", "z"]);
const ATOMIC: AttrKind = AttrKind::Such("an i32 from 1 to 10", |attr| {
    AttrKind::I32.allows(attr) && attr.as_int().is_some_and(|number| (1..=ATOMICS.len() as i64).contains(&number))
});

fn through_pointers(def: OpDef) -> OpDef {
    def.rule("pointee-type", "the values have the shape, layout and pointee of `ptr`", rules::pointed_at)
}

fn access(def: OpDef) -> OpDef {
    through_pointers(def)
        .role(Role::PointerAccess)
        .tolerates(&["cache", "evict", "cachePolicy", "isVolatile"])
        .tolerates_if("boundaryCheck", |dims| dims.as_ints().is_some_and(|dims| dims.is_empty()))
}

fn keeps_elements(def: OpDef) -> OpDef {
    def.rule("element-type", "the result has the elements of the first operand", rules::same_elem)
}

fn rearranging() -> OpDef {
    keeps_elements(on_tensors().operand("src", TENSOR).result("result", TENSOR))
}

fn combining(end: Tt) -> OpDef {
    on_tensors()
        .operands("srcs", TENSOR)
        .results("results", VALUE)
        .attr("axis", AttrKind::I32)
        .region("combineOp", Blocks::One, Some(end.into()))
        .rule("sources", "there are operands, and they have one shape and one layout", rules::alike_sources)
        .rule("axis", "`axis` is a dimension of the operands", rules::has_axis)
        .rule("combiner", "the region takes two elements of each operand, and returns one", rules::combiner)
}

fn ending(parent: Tt) -> OpDef {
    op().operands("operands", ANY).terminator().inside(&[parent.into()])
}

dialect! {
    Tt "tt", docs: "Triton's TritonOps.td";

    Func "func" => op()
        .attr("sym_name", AttrKind::Str)
        .attr("function_type", SIGNATURE)
        .optional_attr("sym_visibility", VISIBILITY)
        .tolerates(ARGUMENT_ATTRS)
        .tolerates(&["noinline"])
        .returns_with(Tt::Return)
        .kernel_if(is_public)
        .region("body", Blocks::Any, None)
        .isolated()
        .effects()
        .rule("entry-arguments", "the entry block's arguments have the function's input types", |op, _| {
            Some(types_of(&op.block(0)?.args) == signature(op)?.inputs)
        }),
    Return "return" => ending(Tt::Func).rule("result-types", "the operands have the function's result types", |op, scope| {
        Some(types_of(&op.operands) == signature(scope.parent()?)?.results)
    }),
    GetProgramId "get_program_id" => op().result("result", I32).attr("axis", AXIS),
    GetNumPrograms "get_num_programs" => op().result("result", I32).attr("axis", AXIS),

    AddPtr "addptr" => on_tensors()
        .operand("ptr", POINTERS)
        .operand("offset", ShapeOf("ptr", INTS))
        .result("result", Same("ptr")),
    Load "load" => access(on_tensors())
        .operand("ptr", POINTERS)
        .optional_operand("mask", BoolOf("ptr"))
        .optional_operand("other", VALUE)
        .result("result", VALUE)
        .segments(),
    Store "store" => access(on_tensors())
        .operand("ptr", POINTERS)
        .operand("value", VALUE)
        .optional_operand("mask", BoolOf("ptr"))
        .effects(),
    AtomicRmw "atomic_rmw" => through_pointers(on_tensors())
        .operand("ptr", POINTERS)
        .operand("value", VALUE)
        .optional_operand("mask", BoolOf("ptr"))
        .result("result", VALUE)
        .attr("atomic_rmw_op", ATOMIC)
        .attr("sem", AttrKind::I32)
        .attr("scope", AttrKind::I32)
        .effects(),

    Bitcast "bitcast" => on_tensors()
        .operand("src", VALUE)
        .result("result", ShapeOf("src", VALUE))
        .elementwise()
        .rule("same-width", "numbers keep their width", |op, _| Some(op.ty("src")?.width()? == op.ty("result")?.width()?)),
    MulHiUI "mulhiui" => on_tensors().operand("x", INTS).operand("y", Same("x")).result("result", Same("x")).elementwise(),

    MakeRange "make_range" => on_tensors()
        .result("result", INT_TENSOR)
        .attr("start", AttrKind::I32)
        .attr("end", AttrKind::I32)
        .rule("result-shape", "the result has one i32 for each number from `start` up to `end`", rules::range),
    Splat "splat" => keeps_elements(on_tensors().operand("src", VALUE).result("result", TENSOR)),
    Unsplat "unsplat" => on_tensors().operand("src", TENSOR).result("result", ElemOf("src")),
    ExpandDims "expand_dims" => rearranging()
        .attr("axis", AttrKind::I32)
        .rule("shape", "the result has a new dimension of size 1 at `axis`", rules::expanded),
    Broadcast "broadcast" => rearranging().rule("shape", "only dimensions of size 1 change", rules::broadcast),
    Reshape "reshape" => rearranging()
        .optional_attr("allow_reorder", AttrKind::Unit)
        .tolerates(&["efficient_layout"])
        .rule("element-count", "the operand and the result have the same number of elements", |op, _| {
            Some(op.ty("src")?.element_count()? == op.ty("result")?.element_count()?)
        }),
    Trans "trans" => rearranging()
        .attr("order", AttrKind::List(Type::I32))
        .rule("shape", "`order` is a permutation that turns the operand's shape into the result's", rules::transposed),
    Join "join" => keeps_elements(on_tensors())
        .operand("lhs", TENSOR)
        .operand("rhs", Same("lhs"))
        .result("result", TENSOR)
        .rule("shape", "the result has a new last dimension of size 2", |op, _| rules::is_pair_of(op, "result", "lhs")),
    Split "split" => keeps_elements(on_tensors())
        .operand("src", TENSOR)
        .result("outLHS", TENSOR)
        .result("outRHS", Same("outLHS"))
        .rule("shape", "the results lack the last dimension, whose size is 2", |op, _| rules::is_pair_of(op, "src", "outLHS")),
    Gather "gather" => on_tensors()
        .operand("src", TENSOR)
        .operand("indices", INT_TENSOR)
        .result("result", TENSOR)
        .attr("axis", AttrKind::I32)
        .tolerates(&["efficient_layout"])
        .rule("axis", "`axis` is a dimension of the source", rules::has_axis)
        .rule("result-shape", "the result is like the indices, with the rank and elements of the source", rules::gathered),
    Histogram "histogram" => on_tensors()
        .operand("src", INT_TENSOR)
        .optional_operand("mask", BoolOf("src"))
        .result("result", INT_TENSOR),

    Reduce "reduce" => combining(Tt::ReduceReturn)
        .rule("result-types", "each result is its operand without `axis`", rules::reduced),
    ReduceReturn "reduce.return" => ending(Tt::Reduce),
    Scan "scan" => combining(Tt::ScanReturn)
        .attr("reverse", AttrKind::BOOL)
        .rule("result-types", "the results have the types of the operands", |op, _| {
            Some(types_of(&op.operands) == types_of(&op.results))
        }),
    ScanReturn "scan.return" => ending(Tt::Scan),
    Dot "dot" => on_tensors()
        .operand("a", NUMBER_TENSOR)
        .operand("b", NUMBER_TENSOR)
        .operand("c", NUMBER_TENSOR)
        .result("d", Same("c"))
        .default_attr("inputPrecision", AttrKind::I32, Attr::i32(IEEE))
        .default_attr("maxNumImpreciseAcc", AttrKind::I32, Attr::i32(0))
        .rule("shapes", "`a` times `b` is a matrix product with the shape of `c`", rules::product),
}
