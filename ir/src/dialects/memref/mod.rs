//! The `memref` dialect.

mod layout;
mod syntax;

pub use layout::Layout;

use super::func::VISIBILITY;
use super::scf::same_types;
use super::tensor::shapes::{
    SAME_ELEMENTS, SIZE_COUNT, Slice, agree, all_agree, casting, collapsing, dynamic_count, expanding, indexed,
    kept_dims, measuring, regrouped, reshaping, same_elements, sized, slicing, with_slice_lists,
};
use crate::decl::Typing::{ElemOf, Same};
use crate::decl::{ANY, AttrKind, Blocks, INDEX, MEMREF, OpDef, RANKED_MEMREF, TypeSet, elems, op, shapes};
use crate::{Attr, Container, Op, Scope, Shaped, Type};

/// The kinds of `atomic_rmw`, in the order of their numbers.
pub const ATOMIC_KINDS: &[&str] = &[
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
    "mulf", "muli", "ori", "xori",
];

const STRIDED: TypeSet = RANKED_MEMREF.such_that("with a strided layout", is_strided);
const STATIC: TypeSet = RANKED_MEMREF.such_that("of static shape", |ty| ty.static_dims().is_some());
const FLAT: TypeSet = RANKED_MEMREF.such_that("of rank 1", |ty| ty.rank() == Some(1));
const ATOMIC: TypeSet = TypeSet::new(shapes::RANKED_MEMREF, elems::SIGNLESS | elems::FLOAT);
const SAME_SPACE: &str = "the memory space does not change";
const IDENTITY: &str = "the source and the result have the identity layout";
const RESULT_LAYOUT: &str = "the result has the offset and strides that follow from the source's";

dialect! {
    MemRef "memref", docs: "MemRef dialect documentation (MemRefOps.td)";

    Alloc "alloc" => allocating(),
    Alloca "alloca" => allocating(),
    AllocaScope "alloca_scope" => op()
        .results("results", ANY)
        .region("body", Blocks::One, Some(MemRef::AllocaScopeReturn.into()))
        .custom_syntax(syntax::alloca_scope)
        .rule("no-arguments", "its region takes no arguments", |op, _| Some(op.block(0)?.args.is_empty()))
        .rule("return-types", "the region returns the result types", |op, _| Some(same_types(op.block(0)?.yielded()?, &op.results))),
    AllocaScopeReturn "alloca_scope.return" => op()
        .operands("results", ANY)
        .terminator()
        .inside(&[MemRef::AllocaScope.into()])
        .syntax("attrs (? $results : type:results ?)"),
    Dealloc "dealloc" => op().operand("memref", MEMREF).effects().syntax("$memref attrs : type:memref"),
    Realloc "realloc" => same_memory(aligned(op()))
        .operand("source", FLAT)
        .optional_operand("dynamicResultSize", INDEX)
        .result("result", FLAT)
        .effects()
        .syntax("$source (? ( $dynamicResultSize ) ?) attrs : type:source to type:result")
        .rule("size-count", SIZE_COUNT, |op, _| sized(op, "dynamicResultSize", "result"))
        .rule("identity-layout", IDENTITY, |op, _| identity_layouts(op)),
    Global "global" => aligned(op())
        .attr("sym_name", AttrKind::Str)
        .optional_attr("sym_visibility", VISIBILITY)
        .attr("type", AttrKind::Such("a memref type of static shape", |attr| attr.as_type().is_some_and(|ty| STATIC.contains(ty))))
        .optional_attr("initial_value", AttrKind::Such("unit or a shaped constant", |attr| *attr == Attr::Unit || AttrKind::ELEMENTS.allows(attr)))
        .optional_attr("constant", AttrKind::Unit)
        .effects()
        .custom_syntax(syntax::global)
        .rule("initial-type", "the initial value has the global's shape and element type", |op, _| {
            let (value, ty) = (op.attr("initial_value")?.ty()?, op.attr("type")?.as_type()?);
            Some(value.dims() == ty.dims() && value.elem() == ty.elem())
        }),
    GetGlobal "get_global" => op()
        .result("result", STATIC)
        .attr("name", AttrKind::Symbol)
        .syntax("$name : type:result attrs")
        .rule("global-exists", "`name` names a memref.global", |op, scope| Some(global(op, scope).is_some()))
        .rule("global-type", "the result has the global's type", |op, scope| {
            Some(global(op, scope)?.attr("type")?.as_type()? == op.ty("result")?)
        }),

    Load "load" => accessing(op())
        .result("result", ElemOf("memref"))
        .tolerates_if("invariant", |flag| flag.as_int() == Some(0))
        .syntax("$memref [ $indices ] attrs : type:memref"),
    Store "store" => accessing(op().operand("value", ElemOf("memref")))
        .effects()
        .syntax("$value , $memref [ $indices ] attrs : type:memref"),
    Copy "copy" => op()
        .operand("source", MEMREF)
        .operand("target", MEMREF)
        .effects()
        .syntax("$source , $target attrs : type:source to type:target")
        .rule("element-type", SAME_ELEMENTS, |op, _| same_elements(op, "source", "target"))
        .rule("same-shape", "the source and the target have the same shape", |op, _| Some(op.ty("source")?.shape_fits(op.ty("target")?))),
    Prefetch "prefetch" => indexed(op().operand("memref", RANKED_MEMREF))
        .attr("isWrite", AttrKind::BOOL)
        .attr("localityHint", AttrKind::I32)
        .attr("isDataCache", AttrKind::BOOL)
        .effects()
        .custom_syntax(syntax::prefetch)
        .rule("locality", "the locality hint is 0 to 3", |op, _| Some((0..=3).contains(&op.int("localityHint")?))),
    AtomicRmw "atomic_rmw" => atomic(op().operand("value", ElemOf("memref")))
        .attr("kind", AttrKind::int_enum(Type::I64, ATOMIC_KINDS))
        .syntax("$kind $value , $memref [ $indices ] attrs : ( type:value , type:memref ) -> type:result")
        .rule("kind-suits-type", "a float kind takes floats, and an integer kind integers", |op, _| {
            let kind = op.keyword("kind")?;
            Some(kind == "assign" || kind.ends_with('f') == op.ty("value")?.float().is_some())
        }),
    GenericAtomicRmw "generic_atomic_rmw" => atomic(op())
        .region("body", Blocks::One, Some(MemRef::AtomicYield.into()))
        .syntax("$memref [ $indices ] : type:memref $body attrs")
        .rule("body-argument", "the body takes the stored element", |op, _| Some(same_types(&op.block(0)?.args, &op.results)))
        .rule("yield-type", "the body yields the element type", |op, _| Some(same_types(op.block(0)?.yielded()?, &op.results)))
        .rule("pure-body", "no op in the body has a side effect", |op, _| {
            let known = op.block(0)?.ops.iter().filter(|inner| inner.kind().is_some() && inner.regions.is_empty());
            Some(known.into_iter().all(|inner| inner.is_pure() && !inner.is(MemRef::Load)))
        }),
    AtomicYield "atomic_yield" => op()
        .operand("result", ANY)
        .terminator()
        .inside(&[MemRef::GenericAtomicRmw.into()])
        .syntax("$result attrs : type:result"),

    Dim "dim" => measuring(shapes::MEMREF),
    Rank "rank" => op().operand("memref", MEMREF).result("result", INDEX).syntax("$memref attrs : type:memref"),
    ExtractAlignedPointerAsIndex "extract_aligned_pointer_as_index" => op()
        .operand("source", MEMREF)
        .result("aligned_pointer", INDEX)
        .syntax("$source : type:source -> type:aligned_pointer attrs"),
    ExtractStridedMetadata "extract_strided_metadata" => same_memory(op())
        .operand("source", STRIDED)
        .result("base_buffer", RANKED_MEMREF.such_that("of rank 0", |ty| ty.rank() == Some(0)))
        .result("offset", INDEX)
        .results("sizes", INDEX)
        .results("strides", INDEX)
        .custom_syntax(syntax::strided_metadata)
        .rule("size-count", "there is one size and one stride for each dimension", |op, _| {
            Some(op.group("sizes").len() == op.ty("source")?.rank()?)
        }),

    Cast "cast" => same_memory(casting(MEMREF))
        .rule("compatible-layout", "the offset and the strides are equal where both types state them", |op, _| {
            let (source, dest) = (op.ty("source")?, op.ty("dest")?);
            source.shape_fits(dest).then_some(Layout::of(source)?.agrees_with(&Layout::of(dest)?))
        }),
    MemorySpaceCast "memory_space_cast" => op()
        .operand("source", MEMREF)
        .result("dest", MEMREF)
        .syntax("$source attrs : type:source to type:dest")
        .rule("only-space", "the shape, the element type and the layout do not change", |op, _| {
            let plain = |name| Some(op.ty(name)?.modified(|shaped| shaped.space = None));
            Some(plain("source")? == plain("dest")?)
        }),
    AssumeAlignment "assume_alignment" => aligned_to(op().attr("alignment", AttrKind::I32))
        .operand("memref", RANKED_MEMREF)
        .result("result", Same("memref"))
        .syntax("$memref , $alignment attrs : type:memref"),
    DistinctObjects "distinct_objects" => op()
        .operands("operands", RANKED_MEMREF)
        .results("results", RANKED_MEMREF)
        .infer(|op| Some(crate::types_of(&op.operands)))
        .syntax("$operands attrs : type:operands")
        .rule("not-empty", "there is an operand", |op, _| Some(!op.operands.is_empty()))
        .rule("same-types", "the results have the types of the operands", |op, _| Some(same_types(&op.operands, &op.results))),
    SubView "subview" => same_space(slicing(op().operand("source", STRIDED)))
        .result("result", RANKED_MEMREF)
        .syntax("$source mixed:offsets:static_offsets mixed:sizes:static_sizes mixed:strides:static_strides \
                 attrs : type:source to type:result")
        .rule("result-layout", RESULT_LAYOUT, |op, _| {
            let (full, result) = (unreduced_subview(op)?, Layout::of(op.ty("result")?)?);
            kept_dims(&full.sizes, &result.sizes)?;
            Some(full.offset == result.offset && full.kept_in(&result).is_some())
        }),
    ReinterpretCast "reinterpret_cast" => same_memory(with_slice_lists(op().operand("source", MEMREF)))
        .result("result", STRIDED)
        .syntax("$source to offset : mixed:offsets:static_offsets , sizes : mixed:sizes:static_sizes , \
                 strides : mixed:strides:static_strides attrs : type:source to type:result")
        .rule("entry-count", "there is one offset, and a size and a stride for each dimension of the result", |op, _| {
            Some(reinterpreted(op).is_some())
        })
        .rule("result-shape", "the result has the given sizes", |op, _| Some(all_agree(&reinterpreted(op)?.sizes, op.ty("result")?.dims()?)))
        .rule("result-layout", "the result has the given offset and strides", |op, _| {
            let (given, result) = (reinterpreted(op)?, Layout::of(op.ty("result")?)?);
            Some(agree(given.offset, result.offset) && all_agree(&given.strides, &result.strides))
        }),
    ExpandShape "expand_shape" => same_space(expanding(STRIDED)).rule("result-layout", RESULT_LAYOUT, |op, _| {
        regroups_layout(op, Layout::of(op.ty("src")?)?.expand(&regrouped(op)?, op.ty("result")?.dims()?)?)
    }),
    CollapseShape "collapse_shape" => same_space(collapsing(STRIDED))
        .rule("contiguous", "the dimensions of a group are not known to lie apart", |op, _| {
            Some(Layout::of(op.ty("src")?)?.collapse(&regrouped(op)?).is_some())
        })
        .rule("result-layout", RESULT_LAYOUT, |op, _| regroups_layout(op, Layout::of(op.ty("src")?)?.collapse(&regrouped(op)?)?)),
    Reshape "reshape" => same_space(reshaping(shapes::MEMREF)).rule("identity-layout", IDENTITY, |op, _| identity_layouts(op)),
    Transpose "transpose" => same_memory(op())
        .operand("in", STRIDED)
        .result("result", STRIDED)
        .attr("permutation", AttrKind::Map)
        .custom_syntax(syntax::transpose)
        .rule("permutation", "the map is a permutation of the dimensions", |op, _| Some(permutation(op).is_some()))
        .rule("result-layout", "the result has the source's offset, and its sizes and strides permuted", |op, _| {
            Some(Layout::of(op.ty("in")?)?.select(&permutation(op)?)? == Layout::of(op.ty("result")?)?)
        }),
    View "view" => same_space(op())
        .operand("source", RANKED_MEMREF.such_that("of rank 1 with i8 elements", |ty| ty.rank() == Some(1) && *ty.elem() == Type::I8))
        .operand("byte_shift", INDEX)
        .operands("sizes", INDEX)
        .result("result", RANKED_MEMREF)
        .syntax("$source [ $byte_shift ] [ $sizes ] attrs : type:source to type:result")
        .rule("size-count", SIZE_COUNT, |op, _| sized(op, "sizes", "result"))
        .rule("identity-layout", IDENTITY, |op, _| identity_layouts(op)),
}

/// The tensor type with a memref's shape and elements.
pub fn tensor_of(memref: &Type) -> Type {
    Shaped::new(Container::Tensor, memref.dims().map(<[i64]>::to_vec), memref.elem().clone()).into()
}

/// `strided<[1]>` is the identity map too.
pub fn has_identity_layout(ty: &Type) -> bool {
    ty.shaped().is_some_and(|shaped| match &shaped.layout {
        Some(Attr::Strided(strides, 0)) => **strides == [1],
        layout => layout.is_none(),
    })
}

/// Another dialect's layout may be strided too; only that dialect knows.
fn is_strided(ty: &Type) -> bool {
    ty.shaped().is_some_and(|shaped| !matches!(shaped.layout, Some(Attr::Map(_)))) || Layout::of(ty).is_some()
}

/// The layout of a `subview` before any dimension is dropped.
pub fn unreduced_subview(op: &Op) -> Option<Layout> {
    let source = Layout::of(&op.operands.first()?.ty)?;
    Some(source.slice(&Slice::of(op, source.sizes.len())?))
}

/// For each dimension of a `transpose`'s result, the source's dimension that it is.
pub fn permutation(op: &Op) -> Option<Vec<usize>> {
    let (map, rank) = (op.attr("permutation")?.as_map()?, op.operands.first()?.ty.rank()?);
    let dims: Vec<usize> = map.results.iter().map(|result| result.as_dim()).collect::<Option<_>>()?;
    (map.dims == rank && dims.len() == rank && (0..rank).all(|dim| dims.contains(&dim))).then_some(dims)
}

/// How many operands the symbols of a layout take.
pub fn layout_symbols(ty: &Type) -> usize {
    match ty.shaped().and_then(|shaped| shaped.layout.as_ref()) {
        Some(Attr::Map(map)) => map.symbols,
        Some(Attr::Strided(strides, offset)) => dynamic_count(strides) + dynamic_count(&[*offset]),
        _ => 0,
    }
}

fn reinterpreted(op: &Op) -> Option<Layout> {
    let rank = op.ty("result")?.rank()?;
    let [offset] = op.ints("static_offsets")?[..] else { return None };
    let list = |name| op.ints(name).filter(|list| list.len() == rank);
    Some(Layout { offset, sizes: list("static_sizes")?, strides: list("static_strides")? })
}

/// The identity layout stays the identity, whatever strides the arithmetic gives.
fn regroups_layout(op: &Op, expected: Layout) -> Option<bool> {
    let (result, found) = (op.ty("result")?, Layout::of(op.ty("result")?)?);
    let identity = has_identity_layout(op.ty("src")?) && has_identity_layout(result);
    (expected.sizes == found.sizes).then_some(identity || expected == found)
}

fn global<'a>(op: &Op, scope: &Scope<'a>) -> Option<&'a Op> {
    scope.symbol(op.attr("name")?.as_str()?).filter(|symbol| symbol.is(MemRef::Global))
}

/// The types of the first operand and the first result.
fn ends(op: &Op) -> Option<(&Shaped, &Shaped)> {
    op.operands.first()?.ty.shaped().zip(op.results.first()?.ty.shaped())
}

fn identity_layouts(op: &Op) -> Option<bool> {
    Some(has_identity_layout(&op.operands.first()?.ty) && has_identity_layout(&op.results.first()?.ty))
}

fn same_space(def: OpDef) -> OpDef {
    def.rule("same-space", SAME_SPACE, |op, _| ends(op).map(|(source, result)| source.space == result.space))
}

fn same_memory(def: OpDef) -> OpDef {
    same_space(def)
        .rule("element-type", SAME_ELEMENTS, |op, _| ends(op).map(|(source, result)| source.elem == result.elem))
}

fn aligned_to(def: OpDef) -> OpDef {
    def.rule("alignment", "the alignment is a power of two", |op, _| {
        Some(u64::try_from(op.int("alignment")?).is_ok_and(u64::is_power_of_two))
    })
}

fn aligned(def: OpDef) -> OpDef {
    aligned_to(def.optional_attr("alignment", AttrKind::I64))
}

fn allocating() -> OpDef {
    aligned(op())
        .operands("dynamicSizes", INDEX)
        .operands("symbolOperands", INDEX)
        .result("memref", RANKED_MEMREF)
        .segments()
        .family("alloc")
        .syntax("( $dynamicSizes ) (? [ $symbolOperands ] ?) attrs : type:memref")
        .rule("size-count", SIZE_COUNT, |op, _| sized(op, "dynamicSizes", "memref"))
        .rule("symbol-count", "there is one symbol operand for each symbol of the layout", |op, _| {
            let ty = op.ty("memref")?;
            let foreign = matches!(ty.shaped()?.layout, Some(Attr::Dialect(..) | Attr::Opaque(..)));
            Some(foreign || op.group("symbolOperands").len() == layout_symbols(ty))
        })
}

fn accessing(def: OpDef) -> OpDef {
    indexed(aligned(def).operand("memref", RANKED_MEMREF)).default_attr(
        "nontemporal",
        AttrKind::BOOL,
        Attr::bool(false),
    )
}

fn atomic(def: OpDef) -> OpDef {
    indexed(def.operand("memref", ATOMIC)).result("result", ElemOf("memref")).effects()
}
