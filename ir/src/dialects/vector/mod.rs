//! The `vector` dialect.

mod access;
mod reduce;
mod shape;
mod syntax;

pub use access::{Transfer, minor_identity};
pub use reduce::{Contraction, FLOAT_KINDS, INT_KINDS, iterator_types, mask_type};

use crate::decl::Typing::{ElemOf, Same};
use crate::decl::{ANY, AttrKind, Blocks, INDEX, Role, TypeSet, VECTOR, elems, op, shapes};
use crate::{Attr, Op, Type};
use access::{Base, addressed, contiguous, indexed, masked_load, masked_store, transfer, updates_tensor};
use reduce::{KIND, combining};
use shape::{Dim, dims, dims_of, positioned, same_elements, unit_strides};

const fn with_lanes(elems: u16) -> TypeSet {
    TypeSet::new(shapes::VECTOR, elems).such_that("of rank 1 or more", |ty| ty.rank() != Some(0))
}

const LANES: TypeSet = with_lanes(elems::ANY);
const MASK: TypeSet = with_lanes(elems::I1);
const ANY_MASK: TypeSet = TypeSet::new(shapes::VECTOR, elems::I1);
const FIXED: TypeSet = VECTOR.such_that("not scalable", |ty| !ty.is_scalable());
const ROW: TypeSet = VECTOR.such_that("of rank 1", |ty| ty.rank() == Some(1));
const SCALABLE_ROW: TypeSet = VECTOR.such_that("scalable and of rank 1", |ty| ty.rank() == Some(1) && ty.is_scalable());
const SCALAR_OR_VECTOR: TypeSet = TypeSet::new(shapes::SCALAR | shapes::VECTOR, elems::ANY);
const POSITION: TypeSet = TypeSet::new(shapes::SCALAR, elems::SIGNLESS | elems::INDEX);
const PUNCTUATION: AttrKind =
    AttrKind::dialect_enum("vector.punctuation", &["no_punctuation", "newline", "comma", "open", "close"]);

/// The position or shuffle index that selects poison.
pub const POISON_INDEX: i64 = -1;

dialect! {
    Vector "vector", docs: "Vector dialect documentation (VectorOps.td)";

    Broadcast "broadcast" => same_elements(op().operand("source", SCALAR_OR_VECTOR).result("vector", VECTOR))
        .role(Role::Carrier)
        .syntax("$source attrs : type:source to type:vector")
        .rule("trailing-dims", "each dimension of `source` is 1 or equals the matching trailing one of the result", |op, _| {
            let (from, to) = (dims_of(op, "source")?, dims_of(op, "vector")?);
            let mut pairs = from.iter().rev().zip(to.iter().rev());
            Some(from.len() <= to.len() && pairs.all(|(from, to)| from.size == to.size || from.size == 1))
        })
        .rule("scalable-dims", "only a fixed dimension of 1 stretches, or becomes scalable", |op, _| {
            let (from, to) = (dims_of(op, "source")?, dims_of(op, "vector")?);
            let mut pairs = from.iter().rev().zip(to.iter().rev()).filter(|(from, to)| from.scalable || to.scalable);
            Some(pairs.all(|(from, to)| from == to || *from == Dim::fixed(1)))
        }),
    Extract "extract" => positioned(op().operand("source", VECTOR).result("result", SCALAR_OR_VECTOR))
        .role(Role::Carrier)
        .custom_syntax(syntax::extract)
        .rule("result-shape", "the result has the dimensions of `source` that the position leaves", |op, _| {
            let (left, result) = (shape::after_position(op)?, op.ty("result")?);
            // The verifier lets a scalar and a vector of one lane stand for each other, on purpose.
            let lone = |dims: &[Dim]| matches!(dims, [] | [Dim { size: 1, .. }]);
            let found = dims(result);
            Some(found == left || (found.len() != left.len() && lone(&found) && lone(&left)))
        })
        .rule("scalar-not-0d", "a single element is extracted as a scalar", |op, _| Some(!is_0d(op.ty("result")?))),
    Insert "insert" => positioned(op().operand("valueToStore", SCALAR_OR_VECTOR).operand("dest", VECTOR))
        .result("result", Same("dest"))
        .syntax("$valueToStore , $dest mixed:dynamic_position:static_position attrs : type:valueToStore into type:dest")
        .rule("value-shape", "`valueToStore` has the dimensions of `dest` that the position leaves", |op, _| {
            Some(shape::after_position(op)? == dims_of(op, "valueToStore")?)
        })
        .rule("scalar-not-0d", "a single element is inserted as a scalar", |op, _| Some(!is_0d(op.ty("valueToStore")?))),
    FromElements "from_elements" => op()
        .operands("elements", ElemOf("dest"))
        .result("dest", FIXED)
        .syntax("$elements attrs : type:dest")
        .rule("element-count", "there is one operand for each element", |op, _| {
            Some(op.ty("dest")?.element_count() == Some(op.operands.len()))
        }),
    ToElements "to_elements" => op()
        // The description rules out scalable vectors, but the declaration was widened to take them.
        .operand("source", VECTOR)
        .results("elements", ANY)
        .infer(|op| {
            let source = op.ty("source")?;
            Some(vec![source.elem().clone(); source.element_count().filter(|&count| count <= 1 << 16)?])
        })
        .syntax("$source attrs : type:source")
        .rule("element-type", "each result has the element type of `source`", |op, _| {
            op.ty("source").map(|source| op.results.iter().all(|result| result.ty == *source.elem()))
        })
        .rule("element-count", "there is one result for each element", |op, _| {
            Some(op.ty("source")?.element_count() == Some(op.results.len()))
        }),
    Shuffle "shuffle" => same_elements(op().operand("v1", FIXED).operand("v2", FIXED).result("vector", LANES))
        .attr("mask", AttrKind::I64S)
        .infer(|op| Some(vec![shape::shuffled(op)?]))
        .syntax("$v1 , $v2 $mask attrs : type:v1 , type:v2")
        .rule("trailing-dims", "`v1` and `v2` have the same rank, and differ only in their leading dimension", |op, _| {
            Some(op.ty("v1")?.dims()?.get(1..) == op.ty("v2")?.dims()?.get(1..))
        })
        .rule("result-shape", "the result is `v1` with the length of `mask` as its leading dimension", |op, _| {
            Some(dims(&shape::shuffled(op)?) == dims_of(op, "vector")?)
        })
        .rule("mask-range", "each entry of `mask` is -1, or numbers a row of `v1` or `v2`", |op, _| {
            let rows = |name| Some(*op.ty(name)?.dims()?.first().unwrap_or(&1));
            let range = POISON_INDEX..rows("v1")?.saturating_add(rows("v2")?);
            Some(op.ints("mask")?.iter().all(|entry| range.contains(entry)))
        }),
    Interleave "interleave" => op()
        .operand("lhs", VECTOR)
        .operand("rhs", Same("lhs"))
        .result("result", LANES)
        .syntax("$lhs , $rhs attrs : type:lhs -> type:result")
        .rule("doubles", "the result is `lhs` with its trailing dimension doubled", |op, _| {
            Some(shape::doubled(op.ty("lhs")?)? == *op.ty("result")?)
        }),
    Deinterleave "deinterleave" => op()
        .operand("source", LANES)
        .result("res1", LANES)
        .result("res2", Same("res1"))
        .syntax("$source attrs : type:source -> type:res1")
        .rule("halves", "the results are `source` with its trailing dimension, which is even, halved", |op, _| {
            Some(shape::doubled(op.ty("res1")?)? == *op.ty("source")?)
        }),
    ShapeCast "shape_cast" => same_elements(op().operand("source", VECTOR).result("result", VECTOR))
        .role(Role::Carrier)
        .syntax("$source attrs : type:source to type:result")
        .rule("element-count", "`source` and the result have the same number of elements", |op, _| {
            Some(op.ty("source")?.element_count()? == op.ty("result")?.element_count()?)
        })
        .rule("scalable-count", "`source` and the result have the same number of scalable dimensions", |op, _| {
            let count = |name| Some(op.ty(name)?.shaped()?.scalable.count_ones());
            Some(count("source")? == count("result")?)
        }),
    BitCast "bitcast" => op()
        .operand("source", VECTOR)
        .result("result", VECTOR)
        .syntax("$source attrs : type:source to type:result")
        .rule("leading-dims", "`source` and the result have the same rank, and differ only in their last dimension", |op, _| {
            let leading = |name| Some(op.ty(name)?.dims()?.split_last().map(|(_, leading)| leading));
            Some(leading("source")? == leading("result")?)
        })
        .rule("row-width", "the last dimensions of `source` and the result hold the same number of bits", |op, _| {
            Some(shape::row_bits(op.ty("source")?)? == shape::row_bits(op.ty("result")?)?)
        }),
    Transpose "transpose" => same_elements(op().operand("vector", VECTOR).result("result", VECTOR))
        .attr("permutation", AttrKind::I64S)
        .syntax("$vector , $permutation attrs : type:vector to type:result")
        .rule("permutation", "`permutation` lists each dimension of `vector` once", |op, _| {
            Some(shape::permutation(op).is_some())
        })
        .rule("result-shape", "the result has the dimensions of `vector`, permuted", |op, _| {
            let (from, to) = (op.ty("vector")?.dims()?, op.ty("result")?.dims()?);
            Some(shape::permutation(op)?.iter().map(|&dim| &from[dim]).eq(to))
        }),
    ExtractStridedSlice "extract_strided_slice" => unit_strides(op().operand("source", LANES).result("result", LANES))
        .attr("sizes", AttrKind::IntArray)
        .syntax("$source attrs : type:source to type:result")
        .rule("list-lengths", "`offsets`, `sizes` and `strides` have one length, at most the rank of `source`", |op, _| {
            let length = op.ints("offsets")?.len();
            let same = op.ints("sizes")?.len() == length && op.ints("strides")?.len() == length;
            Some(same && length <= op.ty("source")?.rank()?)
        })
        .rule("in-bounds", "the slice lies inside `source`, and takes scalable dimensions whole", |op, _| {
            let (offsets, sizes, whole) = (op.ints("offsets")?, op.ints("sizes")?, dims_of(op, "source")?);
            Some(offsets.iter().zip(sizes).zip(whole).all(|((&offset, size), whole)| whole.holds(offset, Dim { size, ..whole })))
        })
        .rule("result-shape", "the result has the dimensions `sizes`, then the remaining ones of `source`", |op, _| {
            let mut wanted = dims_of(op, "source")?;
            wanted.iter_mut().zip(op.ints("sizes")?).for_each(|(dim, size)| dim.size = size);
            Some(wanted == dims_of(op, "result")?)
        }),
    InsertStridedSlice "insert_strided_slice" => unit_strides(op().operand("valueToStore", LANES).operand("dest", LANES))
        .result("result", Same("dest"))
        .syntax("$valueToStore , $dest attrs : type:valueToStore into type:dest")
        .rule("list-lengths", "`offsets` has the rank of `dest`, and `strides` that of `valueToStore`, which is no greater", |op, _| {
            let (part, whole) = (op.ty("valueToStore")?.rank()?, op.ty("dest")?.rank()?);
            Some(part <= whole && op.ints("offsets")?.len() == whole && op.ints("strides")?.len() == part)
        })
        .rule("in-bounds", "the slice lies inside `dest`, and takes scalable dimensions whole", |op, _| {
            let (offsets, whole, mut part) = (op.ints("offsets")?, dims_of(op, "dest")?, dims_of(op, "valueToStore")?);
            let mut pairs = offsets.iter().zip(whole).rev();
            (offsets.len() == pairs.len()).then(|| {
                pairs.all(|(&offset, whole)| match part.pop() {
                    Some(part) => whole.holds(offset, part),
                    None => (0..whole.size).contains(&offset),
                })
            })
        }),
    Step "step" => op()
        .result("result", TypeSet::new(shapes::VECTOR, elems::INDEX | elems::SIGNLESS).such_that(
            "of rank 1 and at least 8 bits wide",
            |ty| ty.rank() == Some(1) && ty.width() >= Some(8),
        ))
        .syntax("attrs : type:result"),

    ConstantMask "constant_mask" => op()
        .result("result", ANY_MASK)
        .attr("mask_dim_sizes", AttrKind::I64S)
        .syntax("$mask_dim_sizes attrs : type:result")
        .rule("size-count", "`mask_dim_sizes` has one entry for each dimension, and one for rank 0", |op, _| {
            Some(op.ints("mask_dim_sizes")?.len() == op.ty("result")?.rank()?.max(1))
        })
        .rule("size-range", "each size lies between 0 and its dimension, and is one of the two if that is scalable", |op, _| {
            let whole = dims_of(op, "result")?.into_iter().chain([Dim::fixed(1)]);
            let mut pairs = op.ints("mask_dim_sizes")?.into_iter().zip(whole);
            Some(pairs.all(|(size, whole)| size == 0 || whole.holds(0, Dim { size, ..whole })))
        })
        .rule("all-or-no-zeros", "if one size is 0, all are", |op, _| {
            let sizes = op.ints("mask_dim_sizes")?;
            Some(!sizes.contains(&0) || sizes.iter().all(|&size| size == 0))
        })
        .stated_in("the verifier of vector.constant_mask (VectorOps.cpp)"),
    CreateMask "create_mask" => op()
        .operands("operands", INDEX)
        .result("result", ANY_MASK)
        .syntax("$operands attrs : type:result")
        .rule("bound-count", "there is one operand for each dimension, and one for rank 0", |op, _| {
            Some(op.operands.len() == op.ty("result")?.rank()?.max(1))
        }),
    Mask "mask" => reduce::masking(
        op().operand("mask", MASK)
            .optional_operand("passthru", ANY)
            .results("results", ANY)
            .region("maskRegion", Blocks::One, Some(Vector::Yield.into()))
            .custom_syntax(syntax::mask),
    ),
    Yield "yield" => op().operands("operands", ANY).terminator().syntax("attrs (? $operands : type:operands ?)"),

    Reduction "reduction" => combining(same_elements(op().operand("vector", VECTOR)).attr("kind", KIND))
        .optional_operand("acc", Same("dest"))
        .result("dest", TypeSet::new(shapes::SCALAR, elems::ANY))
        .default_keyword("fastmath", super::arith::FAST_MATH, "none")
        .syntax("$kind , $vector (? , $acc ?) (? fastmath $fastmath ?) attrs : type:vector into type:dest")
        .rule("one-dimension", "`vector` has at most one dimension", |op, _| Some(op.ty("vector")?.rank()? <= 1)),
    MultiReduction "multi_reduction" => reduce::multi_reduction().tolerates_if("fastmath", super::arith::no_flags),
    Scan "scan" => reduce::scan(),
    Contract "contract" => reduce::contract().tolerates_if("fastmath", super::arith::no_flags).custom_syntax(syntax::contract),
    OuterProduct "outerproduct" => reduce::outer_product().custom_syntax(syntax::outer_product),
    Fma "fma" => op()
        .operand("lhs", TypeSet::new(shapes::VECTOR, elems::FLOAT))
        .operand("rhs", Same("lhs"))
        .operand("acc", Same("lhs"))
        .result("result", Same("lhs"))
        .elementwise()
        .syntax("$lhs , $rhs , $acc attrs : type:lhs"),

    Load "load" => contiguous(addressed(op(), Base::MemRef).result("result", VECTOR))
        .syntax("$base [ $indices ] attrs : type:base , type:result"),
    Store "store" => contiguous(addressed(op().operand("valueToStore", VECTOR), Base::MemRef))
        .effects()
        .syntax("$valueToStore , $base [ $indices ] attrs : type:base , type:valueToStore"),
    MaskedLoad "maskedload" => masked_load(addressed(op(), Base::MemRef), MASK)
        .syntax("$base [ $indices ] , $mask , $pass_thru attrs : type:base , type:mask , type:pass_thru into type:result"),
    MaskedStore "maskedstore" => masked_store(addressed(op(), Base::MemRef), MASK)
        .syntax("$base [ $indices ] , $mask , $valueToStore attrs : type:base , type:mask , type:valueToStore"),
    ExpandLoad "expandload" => masked_load(addressed(op(), Base::MemRef), access::FIXED_MASK)
        .syntax("$base [ $indices ] , $mask , $pass_thru attrs : type:base , type:mask , type:pass_thru into type:result"),
    CompressStore "compressstore" => masked_store(addressed(op(), Base::MemRef), access::FIXED_MASK)
        .syntax("$base [ $indices ] , $mask , $valueToStore attrs : type:base , type:mask , type:valueToStore"),
    Gather "gather" => masked_load(indexed(), MASK).syntax(
        "$base [ $indices ] [ $index_vec ] , $mask , $pass_thru attrs \
         : type:base , type:index_vec , type:mask , type:pass_thru into type:result",
    ),
    Scatter "scatter" => updates_tensor(masked_store(indexed(), MASK)).syntax(
        "$base [ $indices ] [ $index_vec ] , $mask , $valueToStore attrs \
         : type:base , type:index_vec , type:mask , type:valueToStore (? -> type:result ?)",
    ),
    TransferRead "transfer_read" => transfer(addressed(op(), Base::Either).operand("padding", ElemOf("base")))
        .result("vector", VECTOR)
        .custom_syntax(syntax::transfer_read),
    TransferWrite "transfer_write" => updates_tensor(transfer(addressed(op().operand("valueToStore", VECTOR), Base::Either)))
        .custom_syntax(syntax::transfer_write)
        .rule("no-broadcast", "`permutation_map` has no broadcast dimensions", |op, _| {
            Some(!Transfer::of(op)?.dims.contains(&None))
        }),
    TypeCast "type_cast" => access::type_cast().syntax("$memref attrs : type:memref to type:result"),

    Print "print" => op()
        .optional_operand("source", SCALAR_OR_VECTOR.such_that("not opaque", |ty| ty.is_vector() || ty.is_scalar()))
        .default_keyword("punctuation", PUNCTUATION, "newline")
        .optional_attr("stringLiteral", AttrKind::Str)
        .effects()
        .syntax("(? $source : type:source ?) (? str $stringLiteral ?) (? punctuation $punctuation ?) attrs")
        .rule("string-alone", "a string is printed without `source` or `punctuation`", |op, _| {
            op.attr("stringLiteral").map(|_| op.operands.is_empty() && op.keyword("punctuation") == Some("newline"))
        }),

    VScale "vscale" => op().result("res", INDEX).syntax("attrs"),
    ScalableExtract "scalable.extract" => same_elements(op().operand("source", SCALABLE_ROW).result("result", ROW))
        .attr("pos", AttrKind::I64)
        .syntax("$source [ $pos ] attrs : type:result from type:source")
        .rule("aligned", "`pos` is a multiple of the length of the result", |op, _| is_aligned(op, "result")),
    ScalableInsert "scalable.insert" => same_elements(op().operand("valueToStore", ROW).operand("dest", SCALABLE_ROW))
        .result("result", Same("dest"))
        .attr("pos", AttrKind::I64)
        .syntax("$valueToStore , $dest [ $pos ] attrs : type:valueToStore into type:dest")
        .rule("aligned", "`pos` is a multiple of the length of `valueToStore`", |op, _| is_aligned(op, "valueToStore")),

    // MLIR 22 has none of these three.
    Splat "splat" => op()
        .operand("input", ElemOf("aggregate"))
        .result("aggregate", TypeSet::new(shapes::VECTOR, elems::SIGNLESS | elems::INDEX | elems::FLOAT))
        .syntax("$input attrs : type:aggregate"),
    ExtractElement "extractelement" => op()
        .operand("vector", VECTOR)
        .optional_operand("position", POSITION)
        .result("result", ElemOf("vector"))
        .syntax("$vector [ (? $position : type:position ?) ] attrs : type:vector")
        .rule("position-count", ONE_POSITION, |op, _| Some(op.ty("vector")?.rank()? == op.group("position").len())),
    InsertElement "insertelement" => op()
        .operand("source", ElemOf("dest"))
        .operand("dest", VECTOR)
        .optional_operand("position", POSITION)
        .result("result", Same("dest"))
        .syntax("$source , $dest [ (? $position : type:position ?) ] attrs : type:result")
        .rule("position-count", ONE_POSITION, |op, _| Some(op.ty("dest")?.rank()? == op.group("position").len())),
}

const ONE_POSITION: &str = "the vector has rank 1 and there is a position, or rank 0 and there is none";

/// `[1, 2]`, as the strided slices hold their lists.
pub fn int_array(values: &[i64]) -> Attr {
    Attr::array(values.iter().map(|&value| Attr::i64(value)))
}

pub(crate) fn is_0d(ty: &Type) -> bool {
    ty.is_vector() && ty.rank() == Some(0)
}

fn is_aligned(op: &Op, part: &str) -> Option<bool> {
    Some((op.int("pos")? as u64).checked_rem(op.ty(part)?.element_count()? as u64)? == 0)
}
