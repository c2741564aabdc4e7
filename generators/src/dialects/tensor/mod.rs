//! Generates `tensor` ops.

pub(super) mod shapes;

use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::dialects::tensor::shapes::plus;
use plumbline_ir::dialects::tensor::{PADDING, Tensor, gathered_dims, padded_dims};
use plumbline_ir::{Attr, Block, DYNAMIC, Op, OpKind, Type, Value};

use self::shapes::{Cut, Mixed, same_slice};
use super::Recipe;
use crate::builder::{Builder, Sample};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn recipe(op: Tensor) -> Recipe {
    match op {
        Tensor::Empty => Recipe::Built(10, empty),
        Tensor::Splat => Recipe::Built(6, splat),
        Tensor::FromElements => Recipe::Built(8, from_elements),
        Tensor::Generate => Recipe::Built(8, generate),
        Tensor::Yield => Recipe::PartOf(Tensor::Generate.into()),
        Tensor::Cast => Recipe::Built(18, cast),
        Tensor::Bitcast => Recipe::Built(3, bitcast),
        Tensor::Dim => Recipe::Built(10, |b, kind| any_tensor(b).and_then(|source| b.measure(kind, source))),
        Tensor::Rank => Recipe::Built(2, |b, kind| {
            any_tensor(b).and_then(|source| b.emit(Op::new(kind, &[source]), &[Type::Index])).map(drop)
        }),
        Tensor::Extract => Recipe::Built(14, extract),
        Tensor::Insert => Recipe::Built(12, insert),
        Tensor::ExtractSlice => Recipe::Built(20, extract_slice),
        Tensor::InsertSlice => Recipe::Built(20, insert_slice),
        Tensor::ParallelInsertSlice => Recipe::Built(6, tiled_loop),
        Tensor::Reshape => Recipe::Built(6, |b, kind| any_tensor(b).and_then(|source| b.reshape(kind, source))),
        Tensor::ExpandShape | Tensor::CollapseShape => Recipe::Built(14, regroup),
        Tensor::Pad => Recipe::Built(14, pad),
        Tensor::Concat => Recipe::Built(10, concat),
        Tensor::Gather | Tensor::Scatter => Recipe::Built(3, gather_or_scatter),
    }
}

/// A new tensor type, with the sizes to give it at run time.
pub(super) fn new_type(b: &mut Builder<'_, '_>) -> (Type, Vec<i64>) {
    let ranks = b.one_of([1..=2, 1..=3, 0..=4]);
    let (sizes, elem) = (b.shape(ranks), b.elem());
    (b.tensor_type(&sizes, elem), sizes)
}

/// A ranked tensor whose run-time sizes pass `test`.
pub(super) fn tensor_such(b: &mut Builder<'_, '_>, test: fn(&[i64]) -> bool) -> Result<Value> {
    b.pick_or(
        |b, value| value.ty.is_tensor() && value.ty.rank().is_some() && test(&b.sizes(value)),
        |b| {
            let (ty, sizes) = (0..4).map(|_| new_type(b)).find(|(_, sizes)| test(sizes)).candidate()?;
            b.fresh_sized(&ty, &sizes, b.profile.numbers)
        },
    )
}

pub(super) fn tensor(b: &mut Builder<'_, '_>) -> Result<Value> {
    tensor_such(b, |_| true)
}

/// A tensor, ranked or not.
fn any_tensor(b: &mut Builder<'_, '_>) -> Result<Value> {
    b.pick_or(|_, value| value.ty.is_tensor(), tensor)
}

/// The type and sizes of a tensor in scope, so that the new one can meet it, or else new ones.
pub(super) fn likely_type(b: &mut Builder<'_, '_>) -> (Type, Vec<i64>) {
    match b.pick(|_, value| value.ty.is_tensor() && value.ty.rank().is_some()) {
        Some(model) if b.chance(40) => (model.ty.clone(), b.sizes(&model)),
        _ => new_type(b),
    }
}

pub(super) fn empty_sized(b: &mut Builder<'_, '_>, ty: Type, sizes: &[i64]) -> Result<Value> {
    let sizes = b.size_operands(ty.dims().candidate()?, sizes)?;
    b.emit_one(Op::new(Tensor::Empty, &sizes), ty)
}

fn empty(b: &mut Builder<'_, '_>, _: OpKind) -> Result<()> {
    let (ty, sizes) = likely_type(b);
    empty_sized(b, ty, &sizes).map(drop)
}

fn splat(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (ty, sizes) = likely_type(b);
    let operands = [vec![b.value(ty.elem())?], b.size_operands(ty.dims().candidate()?, &sizes)?].concat();
    b.emit(Op::new(kind, &operands), &[ty]).map(drop)
}

fn from_elements(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (ty, sizes) =
        (0..4).map(|_| likely_type(b)).find(|(_, sizes)| sizes.iter().product::<i64>() <= 6).candidate()?;
    let elements = (0..sizes.iter().product()).map(|_| b.value(ty.elem())).collect::<Result<Vec<_>>>()?;
    b.emit(Op::new(kind, &elements), &[ty.with_dims(&sizes)]).map(drop)
}

/// A block that gives an element for an index. A `uniform` one gives the same for all.
fn element_body(b: &mut Builder<'_, '_>, ty: &Type, uniform: bool) -> Result<Block> {
    let like = b.value(ty.elem())?;
    b.block(&vec![Sample::index(0); ty.rank().candidate()?], |b, index| {
        if uniform {
            return Ok(Op::new(Tensor::Yield, &[like]));
        }
        if let Some(position) = b.any_of(index) {
            _ = b.attempt(|b| b.convert(position, &like.ty));
        }
        let count = b.below(3);
        b.scalar_ops(count);
        if b.chance(25) {
            _ = b.build(Tensor::Extract);
        }
        Ok(Op::new(Tensor::Yield, &[b.yielded(&like)?]))
    })
}

fn generate(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (ty, sizes) = likely_type(b);
    let (sizes, uniform) = (b.size_operands(ty.dims().candidate()?, &sizes)?, b.chance(10));
    let body = element_body(b, &ty, uniform)?;
    b.emit(Op::new(kind, &sizes).with_region(body), &[ty]).map(drop)
}

fn cast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = any_tensor(b)?;
    let ty = match source.ty.encoding() {
        None if b.chance(10) => source.ty.modified(|tensor| tensor.dims = None),
        _ => source.ty.with_dims(&b.restate(&source)),
    };
    b.emit(Op::new(kind, &[source]), &[ty]).map(drop)
}

/// Casts a new result to the sizes that it has at run time, as shape inference does. Most ops have a pattern that folds
/// such a cast into them.
pub(crate) fn refine_result(b: &mut Builder<'_, '_>) -> Result<()> {
    let is_dynamic =
        |value: &Value| value.ty.is_tensor() && value.ty.dims().is_some_and(|dims| dims.contains(&DYNAMIC));
    let newest = b.unused(is_dynamic).pop();
    let source = b.sometimes(25, newest).candidate()?;
    let ty = source.ty.with_dims(&b.sizes(&source));
    b.emit(Op::new(Tensor::Cast, &[source]), &[ty]).map(drop)
}

fn bitcast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = any_tensor(b)?;
    let ty = source.ty.with_elem(b.elem_such(|elem| *elem != Type::Index && elem.width() == source.ty.width())?);
    b.emit(Op::new(kind, &[source]), &[ty]).map(drop)
}

/// A tensor that has elements, then the index of one.
fn element(b: &mut Builder<'_, '_>) -> Result<Vec<Value>> {
    let source = tensor_such(b, |sizes| !sizes.contains(&0))?;
    let inserted = b.definition(&source).filter(|op| op.is(Tensor::Insert)).map(|op| op.group("indices").to_vec());
    let index = match inserted {
        Some(index) if b.chance(30) => index,
        _ => b.indices_within(&b.sizes(&source))?,
    };
    Ok([vec![source], index].concat())
}

fn extract(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let operands = element(b)?;
    b.emit(Op::new(kind, &operands), &[operands[0].ty.elem().clone()]).map(drop)
}

fn insert(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let mut operands = element(b)?;
    let ty = operands[0].ty.clone();
    operands.insert(0, b.value(ty.elem())?);
    b.emit(Op::new(kind, &operands), &[ty]).map(drop)
}

fn part_type(whole: &Value, cut: &Cut) -> Type {
    whole.ty.with_dims(&cut.reduce(&cut.slice().sizes))
}

/// An op of this kind whose result is in scope.
fn earlier(b: &mut Builder<'_, '_>, kind: Tensor) -> Option<Op> {
    let result = b.pick(|b, value| value.ty.is_tensor() && b.definition(value).is_some_and(|op| op.is(kind)))?;
    b.definition(&result).cloned()
}

fn extract_slice(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    if let Some(insertion) = earlier(b, Tensor::InsertSlice)
        && b.chance(30)
    {
        return b.emit(same_slice(&insertion, kind, &insertion.results), &[insertion.operands[0].ty.clone()]).map(drop);
    }
    let source = tensor(b)?;
    let cut = b.cut(&source)?;
    b.emit(cut.op(kind, std::slice::from_ref(&source)), &[part_type(&source, &cut)]).map(drop)
}

fn insert_slice(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let model = b.one_of([Tensor::ExtractSlice, Tensor::ExtractSlice, Tensor::InsertSlice]);
    let old = earlier(b, model);
    let op = match b.sometimes(50, old) {
        // Putting something back where a slice came from is what bufferization does in place.
        Some(model) => {
            let ends = [&model.operands[0], &model.results[0]];
            let [whole, part] = if model.is(Tensor::ExtractSlice) { ends } else { [ends[1], ends[0]] };
            let dest = if b.chance(70) { whole.clone() } else { b.value_sized(&whole.ty, &b.sizes(whole))? };
            same_slice(&model, kind, &[b.value_sized(&part.ty, &b.sizes(part))?, dest])
        }
        None => match tensor(b)? {
            source if b.chance(40) => into_larger(b, kind, source)?,
            dest => {
                let cut = b.cut(&dest)?;
                cut.op(kind, &[b.value_sized(&part_type(&dest, &cut), &cut.reduce(&cut.sizes))?, dest])
            }
        },
    };
    let ty = op.operands[1].ty.clone();
    b.emit(op, &[ty]).map(drop)
}

/// An `insert_slice` of `source` into a tensor made to hold it.
fn into_larger(b: &mut Builder<'_, '_>, kind: OpKind, source: Value) -> Result<Op> {
    let mut shape: Vec<(i64, i64)> = source.ty.dims().candidate()?.iter().copied().zip(b.sizes(&source)).collect();
    if b.chance(30) {
        shape.insert(b.below(shape.len() + 1), (1, 1));
    }
    let (mut cut, mut whole) = (Cut::default(), Vec::new());
    let [offsets, sizes, strides] = &mut cut.lists;
    for (dim, size) in shape {
        let (offset, stride) = (b.one_of([0, 0, 1, 2]), b.one_of([1, 1, 1, 2]));
        b.push_mixed(offsets, offset, (0, offset))?;
        b.push_mixed(strides, stride, (1, stride))?;
        sizes.operands.extend(b.size_operands(&[dim], &[size])?);
        sizes.constants.push(dim);
        whole.push(offset + (size - 1).max(0) * stride + b.one_of([1, 1, 2]));
    }
    let ty = source.ty.with_dims(&b.blur(&whole));
    let dest = if b.chance(30) { empty_sized(b, ty, &whole)? } else { b.value_sized(&ty, &whole)? };
    Ok(cut.op(kind, &[source, dest]))
}

/// An `scf.forall` whose iterations each rewrite one tile of a shared tensor.
fn tiled_loop(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let dest = tensor_such(b, |sizes| !sizes.is_empty() && !sizes.contains(&0))?;
    let whole = b.sizes(&dest);
    let (along, mut tile) = (b.below(whole.len()), whole.clone());
    tile[along] = b.factors(whole[along], 2)[0];
    let (mut upper, end) = (Mixed::default(), if b.chance(20) { whole[along] - tile[along] } else { whole[along] });
    b.push_mixed(&mut upper, end, (0, end))?;
    let body = b.block(&[Sample::index(0), b.sample(&dest)], |b, args| {
        let constant = |constants| Mixed { constants, operands: Vec::new() };
        let mut offsets = Mixed { constants: vec![0; tile.len()], operands: vec![args[0].clone()] };
        offsets.constants[along] = DYNAMIC;
        let kept = (0..tile.len()).filter(|&dim| tile[dim] != 1 || b.chance(70)).collect();
        let cut =
            Cut { lists: [offsets, constant(tile.clone()), constant(vec![1; tile.len()])], sizes: tile.clone(), kept };
        // The other tiles belong to other iterations.
        b.retire(&args[1]);
        let from = if b.chance(70) { &args[1] } else { &dest };
        let old = b.emit_one(cut.op(Tensor::ExtractSlice, std::slice::from_ref(from)), part_type(&dest, &cut))?;
        _ = b.attempt(|b| b.convert(&args[0], dest.ty.elem()));
        if b.chance(60) {
            _ = b.build(Tensor::Insert);
        }
        b.body();
        let write = cut.op(kind, &[b.yielded(&old)?, args[1].clone()]);
        Ok(Op::new(Scf::InParallel, &[]).with_region(Block { args: Vec::new(), ops: vec![write] }))
    })?;
    let op = Op::grouped(Scf::Forall, &[&[], &upper.operands, &[], std::slice::from_ref(&dest)])
        .with_attr("staticLowerBound", Attr::i64s(&[0]))
        .with_attr("staticUpperBound", Attr::i64s(&upper.constants))
        .with_attr("staticStep", Attr::i64s(&[tile[along]]));
    b.emit(op.with_region(body), &[dest.ty]).map(drop)
}

fn regroup(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let expands = kind == Tensor::ExpandShape.into();
    let source = if expands { tensor(b)? } else { tensor_such(b, |sizes| sizes.len() > 1 || sizes == [1])? };
    let (op, _, dims) = if expands { b.expanding(kind, &source)? } else { b.collapsing(kind, &source)? };
    let result = b.emit_one(op, source.ty.with_dims(&dims))?;
    // Most rewrites of these two look for the other just before it.
    if b.chance(25) {
        let other = if expands { Tensor::CollapseShape } else { Tensor::ExpandShape }.into();
        _ = b.attempt(|b| {
            let (op, _, dims) = if expands { b.collapsing(other, &result)? } else { b.expanding(other, &result)? };
            b.emit(op, &[source.ty.with_dims(&dims)])
        });
    }
    Ok(())
}

fn pad(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = tensor(b)?;
    let (mut sizes, mut amounts) = (b.sizes(&source), [Mixed::default(), Mixed::default()]);
    for list in &mut amounts {
        let most = b.one_of([2, 1, 0]);
        for size in &mut sizes {
            let amount = b.within(0..=most);
            b.push_mixed(list, amount, (amount, amount))?;
            *size += amount;
        }
    }
    let mut op = Op::grouped(kind, &[std::slice::from_ref(&source), &amounts[0].operands, &amounts[1].operands]);
    for (list, (_, attr)) in amounts.iter().zip(PADDING) {
        op.attrs.set(attr, Attr::i64s(&list.constants));
    }
    if b.chance(10) {
        op.attrs.set("nofold", Attr::Unit);
    }
    let dims = if b.chance(20) { sizes } else { padded_dims(&op).candidate()? };
    let (ty, uniform) = (source.ty.with_dims(&dims), b.chance(70));
    let body = element_body(b, &ty, uniform)?;
    b.emit(op.with_region(body), &[ty]).map(drop)
}

fn concat(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let first = tensor_such(b, |sizes| !sizes.is_empty())?;
    let mut sizes = b.sizes(&first);
    let (along, mut inputs) = (b.below(sizes.len()), vec![first.clone()]);
    for _ in 0..b.one_of([1, 1, 2, 1, 2, 0]) {
        if b.chance(50) {
            sizes[along] = b.size();
        }
        let ty = first.ty.with_dims(&b.blur(&sizes));
        inputs.push(b.value_sized(&ty, &sizes)?);
    }
    b.shuffle(&mut inputs);
    sizes[along] = inputs.iter().map(|input| b.sizes(input)[along]).fold(0, plus);
    let ty = first.ty.with_dims(&b.blur(&sizes));
    b.emit(Op::new(kind, &inputs).with_attr("dim", Attr::i64(along as i64)), &[ty]).map(drop)
}

fn gather_or_scatter(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let whole = tensor_such(b, |sizes| !sizes.is_empty() && !sizes.contains(&0))?;
    let sizes = b.sizes(&whole);
    let surely = b.below(sizes.len());
    let addressed: Vec<i64> =
        (0..sizes.len()).filter(|&dim| dim == surely || b.chance(40)).map(|dim| dim as i64).collect();
    let mut point = |_| addressed.iter().map(|&dim| b.within(0..=sizes[dim as usize] - 1)).collect::<Vec<_>>();
    let mut points: Vec<Vec<i64>> = (0..3).map(&mut point).collect();
    let unique = kind == Tensor::Scatter.into() || b.chance(30);
    if unique {
        points.sort_unstable();
        points.dedup();
        b.shuffle(&mut points);
    }
    let shape = [points.len() as i64, addressed.len() as i64];
    let elem = b.one_of([Type::Index, Type::I32, Type::I64]);
    let indices = b.holding(&Type::tensor(&shape, elem), &shape, &points.concat())?;
    let reduced = b.chance(50);
    let slices = whole.ty.with_dims(&gathered_dims(whole.ty.dims().candidate()?, &shape, &addressed, reduced));
    let (op, ty) = if kind == Tensor::Gather.into() {
        (Op::new(kind, &[whole, indices]).with_attr("gather_dims", Attr::i64s(&addressed)), slices)
    } else {
        let source = b.value_sized(&slices, &gathered_dims(&sizes, &shape, &addressed, reduced))?;
        (Op::new(kind, &[source, whole.clone(), indices]).with_attr("scatter_dims", Attr::i64s(&addressed)), whole.ty)
    };
    b.emit(if unique { op.with_attr("unique", Attr::Unit) } else { op }, &[ty]).map(drop)
}
