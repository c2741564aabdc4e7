//! The `tpu` dialect of Mosaic, the compiler behind Pallas on TPUs.
//!
//! The first half of the table is what kernels are written in. The second half appears only once layouts have been
//! applied and every vector is one register. Those ops change from release to release and nobody writes them, so they
//! are declared loosely and have no rules: the simulator skips a form that it does not understand.

pub mod kernel;
mod rules;
mod syntax;
mod tiling;

pub use rules::DotDims;
pub use tiling::Tiling;

use crate::decl::Typing::Same;
use crate::decl::{
    ANY, AttrKind, Blocks, I32, INDEX, OpDef, RANKED_MEMREF, SEGMENT_SIZES, TypeSet, VECTOR, elems, op, shapes,
};
use crate::{Attr, Sign, Type};

const fn ranked(elems: u16) -> TypeSet {
    TypeSet::new(shapes::VECTOR, elems).such_that("of rank 1 or more", |ty| ty.rank() != Some(0))
}

const VALUES: TypeSet = ranked(elems::ANY);
const NUMBERS: TypeSet = TypeSet::new(shapes::SCALAR | shapes::VECTOR, elems::ANY);

/// The type of the attributes of rotations.
pub const SI32: Type = Type::Int(32, Sign::Signed);
const SIGNED: AttrKind = AttrKind::Scalar(SI32);
const I32S: AttrKind = AttrKind::List(Type::I32);
const BOOLS: AttrKind = AttrKind::List(Type::I1);
const DOT_DIMS: AttrKind = AttrKind::Such("#tpu.dot_dimension_numbers", |attr| DotDims::read(attr).is_some());
const PACK_FORMAT: AttrKind = AttrKind::dialect_enum("tpu.pack_format", &["compressed", "interleaved"]);
const PRECISION: AttrKind = AttrKind::dialect_enum("tpu.contract_precision", &["bf16", "fp32", "bf16x3"]);
const ROUNDING: AttrKind = AttrKind::dialect_enum("tpu.rounding_mode", &["towards_zero", "to_nearest_even"]);
const REDUCTION: AttrKind = AttrKind::dialect_enum(
    "tpu.reduction_kind",
    &["sum", "max", "min", "maxf", "minf", "maxsi", "minsi", "maxui", "minui", "arg_max", "arg_min", "find_first_set"],
);

/// An op whose custom syntax lists its operands, then the attributes that it was declared with first.
fn plain() -> OpDef {
    op().custom_syntax(syntax::plain)
}

fn unary(set: TypeSet) -> OpDef {
    plain().operand("source", set).result("result", set)
}

fn conversion() -> OpDef {
    unary(NUMBERS).optional_attr("rounding_mode", ROUNDING).elementwise()
}

fn load() -> OpDef {
    op().operand("base", RANKED_MEMREF)
        .operands("indices", INDEX)
        .result("result", VALUES)
        .custom_syntax(syntax::access)
}

fn store() -> OpDef {
    let def = op().operand("value", VALUES).operand("base", RANKED_MEMREF).operands("indices", INDEX);
    def.writes_memrefs().custom_syntax(syntax::access)
}

fn masked(def: OpDef) -> OpDef {
    def.optional_operand("mask", VALUES).segments()
}

fn indexed(def: OpDef) -> OpDef {
    def.attr("strides", I32S).rule("index-count", "there is one index for each dimension of the memref", rules::indices)
}

fn strided(def: OpDef) -> OpDef {
    indexed(def).rule("stride-count", "there is one stride for each dimension of the memref", rules::stride_count).rule(
        "vector-rank",
        "the vector has the memref's rank",
        rules::access_rank,
    )
}

fn general(def: OpDef) -> OpDef {
    indexed(masked(def)).rule("element-type", "the vector has the memref's element type", rules::access_elem)
}

fn rotation(def: OpDef) -> OpDef {
    def.result("result", Same("source")).optional_attr("stride", SIGNED).optional_attr("stride_dimension", SIGNED)
}

dialect! {
    Tpu "tpu", docs: "Mosaic's TPU dialect (tpu_ops.td, and the verifiers in tpu_ops.cc)";

    VectorLoad "vector_load" => general(load()),
    VectorStore "vector_store" => general(store())
        .default_attr("add", AttrKind::BOOL, Attr::bool(false))
        .rule("mask-shape", "the mask has the shape of the stored vector", rules::mask_shape),
    StridedLoad "strided_load" => strided(load()),
    StridedStore "strided_store" => strided(store()),
    Iota "iota" => plain()
        .result("result", ranked(elems::INTEGER | elems::INDEX))
        .attr("dimensions", I32S)
        .rule("dimensions", "the dimensions are distinct dimensions of the result", |op, _| {
            Some(rules::are_dimensions(&op.ints("dimensions")?, op.ty("result")?.rank()?))
        }),
    Concatenate "concatenate" => plain()
        .operands("sources", VALUES)
        .result("result", VALUES)
        .attr("dimension", AttrKind::I32)
        .rule("operand-count", "there are at least two operands", |op, _| Some(op.operands.len() >= 2))
        .rule("dimension", "`dimension` is a dimension of the result", rules::dimension)
        .rule("element-type", "the operands and the result have one element type", rules::same_elem)
        .rule("shape", "the sizes add up along `dimension`, and are equal elsewhere", rules::concatenated),
    DynamicRotate "dynamic_rotate" => rotation(
        plain().operand("source", VALUES).operand("amount", I32).optional_attr("dimension", SIGNED)
    )
        // After lowering, a rotation can run over several dimensions taken as one.
        .optional_attr("dimensions", I32S)
        .rule("dimension", "`dimension` is a dimension of the operand", |op, scope| match op.attr("dimensions") {
            Some(_) => None,
            None => Some(rules::dimension(op, scope) == Some(true)),
        })
        .rule("stride", "a stride is not negative, and comes with the dimension that it runs along", rules::rotate_stride),
    Transpose "transpose" => unary(VECTOR)
        .attr("permutation", AttrKind::I64S)
        .rule("element-type", "the operand and the result have one element type", rules::same_elem)
        .rule("shape", "`permutation` turns the operand's shape into the result's", rules::transposed),
    Reshape "reshape" => unary(VALUES)
        .rule("element-type", "the operand and the result have one element type", rules::same_elem)
        .rule("element-count", "the operand and the result have the same number of elements", |op, _| {
            Some(op.ty("source")?.element_count()? == op.ty("result")?.element_count()?)
        }),
    Repeat "repeat" => unary(VALUES).attr("dimension", AttrKind::I32).attr("times", AttrKind::I32),
    Bitcast "bitcast" => unary(VALUES)
        .rule("shape", "only the second-minor size changes, by the ratio of the widths", rules::bitcast),
    DynamicGather "dynamic_gather" => plain()
        .operand("source", VALUES)
        .operand("indices", ranked(elems::INTEGER))
        .result("result", VALUES)
        .attr("dimensions", I32S)
        .rule("dimensions", "the dimensions are distinct dimensions of the source", |op, _| {
            Some(rules::are_dimensions(&op.ints("dimensions")?, op.ty("source")?.rank()?))
        })
        .rule("result-type", "the result has the shape of the indices and the elements of the source", rules::gathered),
    Matmul "matmul" => plain()
        .operand("lhs", VALUES)
        .operand("rhs", VALUES)
        .operand("acc", VALUES)
        .result("result", Same("acc"))
        .optional_attr("dimension_numbers", DOT_DIMS)
        .optional_attr("precision", PRECISION)
        .default_attr("transpose_lhs", AttrKind::BOOL, Attr::bool(false))
        .default_attr("transpose_rhs", AttrKind::BOOL, Attr::bool(false))
        .attr("transpose_lhs_hint", AttrKind::BOOL)
        .rule("accumulator-width", "the accumulator has 32-bit elements", |op, _| Some(op.ty("acc")?.width()? == 32))
        .rule("contraction", "the dimension numbers cover both operands, and paired sizes are equal", |op, _| {
            Some(DotDims::read(op.attr("dimension_numbers")?)?.fits(op.ty("lhs")?.dims()?, op.ty("rhs")?.dims()?))
        }),
    MemRefSlice "memref_slice" => op()
        .operand("source", RANKED_MEMREF)
        .operands("indices", I32)
        .operands("dynamic_sizes", I32)
        .result("result", RANKED_MEMREF)
        .segments()
        .custom_syntax(syntax::view)
        .rule("rank", "the source and the result have one dimension for each index", |op, _| {
            Some(op.types().filter(|ty| ty.is_memref()).all(|ty| ty.rank() == Some(op.group("indices").len())))
        }),
    MemRefSqueeze "memref_squeeze" => unary(RANKED_MEMREF)
        .rule("element-type", "the operand and the result have one element type", rules::same_elem)
        .rule("shape", "only dimensions of size 1 are dropped", |op, _| {
            Some(kernel::kept_dims(op.ty("source")?.dims()?, op.ty("result")?.dims()?).is_some())
        }),
    AssumeMultiple "assume_multiple" => plain()
        .operand("source", TypeSet::new(shapes::SCALAR, elems::INTEGER | elems::INDEX))
        .result("result", Same("source"))
        .attr("multiple", AttrKind::I32),
    Region "region" => op().results("results", ANY).region("body", Blocks::Any, Some(Tpu::Yield.into())),
    Yield "yield" => op().operands("results", ANY).terminator().syntax("attrs (? $results : type:results ?)"),

    Relayout "relayout" => plain().operand("source", VALUES).result("result", Same("source")),
    Load "load" => load().attr("sublane_mask", BOOLS).default_attr("sublane_stride", AttrKind::I32, Attr::i32(1)),
    Store "store" => masked(store())
        .attr("sublane_mask", BOOLS)
        .default_attr("sublane_stride", AttrKind::I32, Attr::i32(1))
        .default_attr("add", AttrKind::BOOL, Attr::bool(false)),
    ShuffledLoad "shuffled_load" => load().attr("sublane_mask", BOOLS).attr("sublane_offsets", I32S),
    ShuffledStore "shuffled_store" => store().attr("sublane_mask", BOOLS).attr("sublane_offsets", I32S),
    InternalScratch "internal_scratch" => plain().result("result", RANKED_MEMREF),
    MemRefBitcast "memref_bitcast" => unary(RANKED_MEMREF),
    MemRefReshape "memref_reshape" => unary(RANKED_MEMREF),
    EraseLayout "erase_memref_layout" => unary(RANKED_MEMREF),
    ReinterpretCast "reinterpret_cast" => op()
        .operand("source", RANKED_MEMREF)
        .operands("offset_and_sizes", I32)
        .result("result", RANKED_MEMREF)
        .tolerates(&[SEGMENT_SIZES])
        .custom_syntax(syntax::view),
    CreateMask "create_mask" => plain().operands("low", INDEX).operands("high", INDEX).result("result", VALUES),
    CreateSubelementMask "create_subelement_mask" => plain()
        .result("result", VALUES)
        .attr("from", AttrKind::I32)
        .attr("to", AttrKind::I32)
        .optional_attr("num_subelems", AttrKind::I32),
    PackMask "pack_vmsk" => plain().operands("sources", VALUES).result("result", VALUES).optional_attr("positions", I32S),
    MaskCast "mask_cast" => unary(VALUES),
    Rotate "rotate" => rotation(plain().operand("source", VALUES).attr("amount", SIGNED).attr("dimension", SIGNED)),
    Gather "gather" => unary(VALUES).attr("indices", I32S).attr("dimensions", I32S),
    SublaneShuffle "sublane_shuffle" => plain()
        .operand("lhs", VALUES)
        .operand("rhs", VALUES)
        .result("result", VALUES)
        .attr("pattern", I32S),
    BroadcastInSublanes "broadcast_in_sublanes" => unary(VALUES).attr("lane", AttrKind::I32),
    AllReduce "all_reduce" => unary(VALUES).attr("dim", AttrKind::I64).attr("kind", REDUCTION)
        .optional_attr("start_sublane", AttrKind::I64)
        .optional_attr("num_sublanes", AttrKind::I64),
    RollVectors "roll_vectors" => plain().operands("sources", VECTOR).result("result", VECTOR),
    UnrollVectors "unroll_vectors" => plain().operand("source", VECTOR).results("results", VECTOR),
    PackSubelements "pack_subelements" => plain()
        .operands("sources", VALUES)
        .result("result", VALUES)
        .optional_attr("positions", I32S)
        .attr("pack_format", PACK_FORMAT)
        .default_attr("unsigned_integers", AttrKind::BOOL, Attr::bool(false)),
    UnpackSubelements "unpack_subelements" => unary(VALUES)
        .attr("index", AttrKind::I32)
        .default_keyword("pack_format", PACK_FORMAT, "compressed")
        .default_attr("integer_extended", AttrKind::BOOL, Attr::bool(true))
        .default_attr("unsigned_integers", AttrKind::BOOL, Attr::bool(false)),
    BitcastVreg "bitcast_vreg" => unary(VALUES),
    SIToFP "sitofp" => conversion(),
    UIToFP "uitofp" => conversion(),
    FPToSI "fptosi" => conversion(),
    FPToUI "fptoui" => conversion(),
    ExtF "extf" => conversion(),
    TruncF "truncf" => conversion(),
}
