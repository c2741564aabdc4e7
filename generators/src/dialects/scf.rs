//! Generates `scf` ops.

use std::ops::RangeInclusive;

use plumbline_ir::decl::{TypeSet, elems, shapes};
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Attr, Block, DYNAMIC, Op, OpKind, Region, Type, Value, types_of};

use super::Recipe;
use crate::builder::{Builder, Sample};
use crate::constants::{self, Numbers};
use crate::draw::Draw;
use crate::generator::Result;

const VALUES: TypeSet = TypeSet::new(shapes::LIKE, elems::SIGNLESS | elems::INDEX | elems::FLOAT);
const SCALAR_INTS: TypeSet = TypeSet::new(shapes::SCALAR, elems::SIGNLESS | elems::INDEX);

pub(super) fn recipe(op: Scf) -> Recipe {
    match op {
        Scf::For => Recipe::Built(25, for_loop),
        Scf::If => Recipe::Built(15, conditional),
        Scf::While => Recipe::Built(12, while_loop),
        Scf::IndexSwitch => Recipe::Built(8, index_switch),
        Scf::Parallel => Recipe::Built(8, parallel),
        Scf::ExecuteRegion => Recipe::Built(4, execute_region),
        Scf::Forall => Recipe::Built(3, forall),
        Scf::Yield => Recipe::PartOf(Scf::If.into()),
        Scf::Condition => Recipe::PartOf(Scf::While.into()),
        Scf::Reduce | Scf::ReduceReturn => Recipe::PartOf(Scf::Parallel.into()),
        Scf::InParallel => Recipe::PartOf(Scf::Forall.into()),
    }
}

/// Some values to pass into a region, or to model its results on.
pub(crate) fn carried(b: &mut Builder<'_, '_>, count: RangeInclusive<i64>) -> Result<Vec<Value>> {
    let one = |b: &mut Builder<'_, '_>| match b.pick(|_, value| value.ty.is_memref()) {
        Some(buffer) if b.chance(10) => Ok(buffer),
        _ => b.value_in(&VALUES),
    };
    (0..b.within(count)).map(|_| one(b)).collect()
}

/// Like [`carried`], but there may be none where the region can work on memory instead.
fn results(b: &mut Builder<'_, '_>) -> Result<Vec<Value>> {
    let has_memory = !b.visible(|value| value.ty.is_memref()).is_empty();
    carried(b, i64::from(!has_memory)..=2)
}

/// A block without arguments that yields values like `like`.
fn arm(b: &mut Builder<'_, '_>, like: &[Value]) -> Result<Block> {
    b.block(&[], |b, _| {
        b.body();
        Ok(Op::new(Scf::Yield, &b.all_yielded(like)?))
    })
}

pub(super) fn condition(b: &mut Builder<'_, '_>) -> Result<Value> {
    if b.chance(50) {
        _ = b.scalars_only(|b| b.build(Arith::CmpI));
    }
    b.pick_or(|_, value| value.ty == Type::I1, |b| b.fresh(&Type::I1))
}

fn conditional(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (condition, like) = (condition(b)?, results(b)?);
    let then = arm(b, &like)?;
    let otherwise = if like.is_empty() && b.chance(50) { Region::default() } else { arm(b, &like)?.into() };
    b.emit(Op::new(kind, &[condition]).with_region(then).with_region(otherwise), &types_of(&like)).map(drop)
}

/// Distinct values for the cases of a switch.
pub(super) fn case_values(b: &mut Builder<'_, '_>, ty: &Type) -> Vec<u128> {
    let numbers = b.one_of([Numbers::Small, Numbers::Any]);
    let mut cases: Vec<u128> =
        (0..b.one_of([1, 2, 3, 1, 2, 0])).map(|_| constants::element(b.u, ty, numbers)).collect();
    cases.sort_unstable();
    cases.dedup();
    b.shuffle(&mut cases);
    cases
}

fn index_switch(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (selector, like) = (b.value(&Type::Index)?, results(b)?);
    let cases: Vec<i64> = case_values(b, &Type::Index).into_iter().map(|bits| bits as i64).collect();
    let mut op = Op::new(kind, &[selector]).with_attr("cases", Attr::i64s(&cases));
    for _ in 0..=cases.len() {
        op = op.with_region(arm(b, &like)?);
    }
    b.emit(op, &types_of(&like)).map(drop)
}

fn execute_region(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let like = results(b)?;
    let mut op = Op::new(kind, &[]).with_region(arm(b, &like)?);
    if b.chance(b.profile.flag_percent) {
        op.attrs.set("no_inline", Attr::Unit);
    }
    b.emit(op, &types_of(&like)).map(drop)
}

/// A lower bound, an upper bound and a step that give a few iterations, or none.
pub(crate) fn bounds(b: &mut Builder<'_, '_>, ty: &Type) -> Result<[Value; 3]> {
    let (low, high, step) = match b.below(8) {
        0..=3 => ((0, 0), (0, 6), (1, 1)),
        4 | 5 => ((0, 3), (0, 9), (1, 4)),
        6 => ((-6, 3), (-4, 7), (1, 3)),
        // Far apart, with a step to match: differences overflow before the bounds do.
        _ => {
            let far = 1i64 << (ty.width().unwrap_or(64).clamp(5, 62) - 2);
            ((-far - 2, -far + 2), (far - 2, far + 2), (far / 2 - 1, far / 2 + 1))
        }
    };
    Ok([b.int_between(ty, low.0, low.1)?, b.int_between(ty, high.0, high.1)?, b.int_between(ty, step.0, step.1)?])
}

/// Makes sure that a loop's body does something with its induction variable.
fn use_variable(b: &mut Builder<'_, '_>, variable: &Value) {
    match b.below(10) {
        0..=2 => {}
        3..=5 => {
            let kind = b.one_of([Arith::AddI, Arith::MulI, Arith::SubI, Arith::CmpI, Arith::RemUI, Arith::MinSI]);
            _ = b.attempt(|b| b.regular(kind.into(), Some(variable)));
        }
        _ => _ = b.attempt(|b| rescale(b, variable)),
    }
}

/// Puts a linear function of the variable in its place, as tiling and normalising do. The loop may then count down.
fn rescale(b: &mut Builder<'_, '_>, variable: &Value) -> Result<()> {
    let mut position = variable.clone();
    for _ in 0..b.within(1..=2) {
        b.retire(&position);
        let kind = b.one_of([Arith::MulI, Arith::AddI, Arith::MulI, Arith::SubI]);
        let mut operands = [position, b.int_between(&variable.ty, -4, 4)?];
        b.shuffle(&mut operands);
        position = b.emit_one(Op::new(kind, &operands), variable.ty.clone())?;
    }
    Ok(())
}

fn for_loop(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let ty = if b.chance(30) {
        b.elem_such(|elem| matches!(elem, Type::Int(4.., plumbline_ir::Sign::Signless)))?
    } else {
        Type::Index
    };
    let (bounds, inits) = (bounds(b, &ty)?, results(b)?);
    let body = b.block(&b.samples(&[&bounds[..1], &inits].concat()), |b, args| {
        use_variable(b, &args[0]);
        b.body();
        Ok(Op::new(Scf::Yield, &b.all_yielded(&args[1..])?))
    })?;
    let mut op = Op::new(kind, &[&bounds[..], &inits].concat()).with_region(body);
    if b.chance(b.profile.flag_percent) {
        op.attrs.set("unsignedCmp", Attr::Unit);
    }
    b.emit(op, &types_of(&inits)).map(drop)
}

/// A counted loop, so that it ends, with other values carried around the counter in any order.
fn while_loop(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let ty = b.elem_such(|elem| SCALAR_INTS.contains(elem) && elem.width() >= Some(4))?;
    let [start, end, step] = bounds(b, &ty)?;
    let inits = [vec![start], carried(b, 0..=2)?].concat();
    let (mut forwarded, mut counter) = (Vec::new(), 0);
    let before = b.block(&b.samples(&inits), |b, args| {
        if b.chance(40) {
            b.body();
        }
        let predicate = b.one_of(["slt", "slt", "sle", "ult", "ne"]);
        let test = Op::new(Arith::CmpI, &[args[0].clone(), end]).with_keyword("predicate", predicate);
        let go_on = b.emit_one(test, Type::I1)?;
        let mut values = if b.chance(40) { [&args[..1], &b.all_yielded(&args[1..])?].concat() } else { args.to_vec() };
        if b.chance(30) {
            values.extend(b.pick(|_, value| value.ty.is_scalar()));
            b.shuffle(&mut values);
        }
        counter = values.iter().position(|value| *value == args[0]).unwrap_or(0);
        forwarded = b.samples(&values);
        Ok(Op::new(Scf::Condition, &[vec![go_on], values].concat()))
    })?;
    let after = b.block(&forwarded, |b, args| {
        b.body();
        let others = b.all_yielded(&inits[1..])?;
        let next = b.emit_one(Op::new(Arith::AddI, &[args[counter].clone(), step]), ty)?;
        Ok(Op::new(Scf::Yield, &[vec![next], others].concat()))
    })?;
    let types: Vec<Type> = forwarded.into_iter().map(|sample| sample.ty).collect();
    b.emit(Op::new(kind, &inits).with_region(before).with_region(after), &types).map(drop)
}

/// The lower bounds, upper bounds and steps of one or two dimensions.
fn grid(b: &mut Builder<'_, '_>) -> Result<[Vec<Value>; 3]> {
    let dims = (0..b.within(1..=2)).map(|_| bounds(b, &Type::Index)).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|part| dims.iter().map(|dim| dim[part].clone()).collect()))
}

fn parallel(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let [lower, upper, step] = grid(b)?;
    let inits = (0..b.one_of([1, 1, 2, 0])).map(|_| b.value_in(&SCALAR_INTS)).collect::<Result<Vec<_>>>()?;
    let body = b.block(&b.samples(&lower), |b, variables| {
        use_variable(b, &variables[0]);
        b.body();
        let mut reduce = Op::new(Scf::Reduce, &b.all_yielded(&inits)?);
        for init in &inits {
            // Only these give one answer in every order.
            let combine =
                b.one_of([Arith::AddI, Arith::MulI, Arith::XOrI, Arith::AndI, Arith::OrI, Arith::MaxSI, Arith::MinUI]);
            let region = b.block(&[b.sample(init), b.sample(init)], |b, pair| {
                Ok(Op::new(Scf::ReduceReturn, &b.emit(Op::new(combine, pair), std::slice::from_ref(&init.ty))?))
            })?;
            reduce = reduce.with_region(region);
        }
        Ok(reduce)
    })?;
    b.emit(Op::grouped(kind, &[&lower, &upper, &step, &inits]).with_region(body), &types_of(&inits)).map(drop)
}

/// A loop that works on memory: it stores to a buffer of its own size. Those on tensors are built with `tensor`.
fn forall(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (size, elem) = (b.within(1..=6), b.elem());
    let buffer = b.fresh_sized(&Type::memref(&[size], elem.clone()), &[size], b.profile.numbers)?;
    let mut op = Op::new(kind, &[]);
    let mut groups = vec![Vec::new(); 4];
    for (part, (name, low, high)) in
        [("staticLowerBound", 0, 1), ("staticUpperBound", 0, size), ("staticStep", 1, 3)].into_iter().enumerate()
    {
        let constant = if b.chance(30) { DYNAMIC } else { b.within(low..=high) };
        if constant == DYNAMIC {
            groups[part].push(b.index_between(low, high)?);
        }
        op.attrs.set(name, Attr::i64s(&[constant]));
    }
    op.set_groups(&groups);
    let like = b.value(&elem)?;
    let body = b.block(&[Sample::index(0)], |b, variables| {
        use_variable(b, &variables[0]);
        b.scalar_ops(2);
        let operands = [b.yielded(&like)?, buffer, variables[0].clone()];
        b.emit(Op::new(crate::generator::Candidate::candidate(OpKind::named("memref.store"))?, &operands), &[])?;
        Ok(Op::new(Scf::InParallel, &[]).with_region(Block::default()))
    })?;
    b.emit(op.with_region(body), &[]).map(drop)
}
