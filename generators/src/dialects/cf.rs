//! Generates `cf` ops. A graph of blocks is built and run as an `scf.execute_region`, and then mostly spliced into the
//! function's body.

use plumbline_ir::decl::{TypeSet, elems, shapes};
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::cf::{self, Cf};
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::dialects::ub::Ub;
use plumbline_ir::{Attr, Block, Op, OpKind, Region, Type, Value, ValueId, types_of};

use super::Recipe;
use super::scf::{carried, case_values, condition};
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn recipe(op: Cf) -> Recipe {
    match op {
        Cf::Assert => Recipe::Built(2, assertion),
        Cf::Br | Cf::CondBr | Cf::Switch => Recipe::Built(10, graph),
    }
}

fn assertion(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let holds = condition(b)?;
    b.emit(Op::new(kind, &[holds]).with_attr("msg", Attr::str("holds")), &[]).map(drop)
}

/// Ends block `from` with a branch of this kind. Most edges go forwards; a cycle that is entered and never left fails
/// the step limit. One edge goes to `needed`, if there is such a block.
fn branch(
    b: &mut Builder<'_, '_>,
    kind: OpKind,
    from: usize,
    mut needed: Option<usize>,
    arguments: &[Vec<Value>],
) -> Result<Op> {
    let mut edge = |b: &mut Builder<'_, '_>| {
        let first = if from > 0 && b.chance(25) { 1 } else { from + 1 };
        let target = needed.take().unwrap_or_else(|| first + b.below(arguments.len() - first));
        Ok((target, b.all_yielded(&arguments[target])?))
    };
    match kind {
        OpKind::Cf(Cf::CondBr) => {
            let (condition, mut edges) = (condition(b)?, [edge(b)?, edge(b)?]);
            b.shuffle(&mut edges);
            let [(if_true, a), (if_false, c)] = edges;
            Ok(Op::grouped(kind, &[&[condition], &a, &c]).with_successors(&[if_true, if_false]))
        }
        OpKind::Cf(Cf::Switch) => {
            let flag = b.value_in(&TypeSet::new(shapes::SCALAR, elems::SIGNLESS))?;
            let cases =
                case_values(b, &flag.ty).into_iter().map(|bits| edge(b).map(|(target, values)| (bits, target, values)));
            let cases = cases.collect::<Result<_>>()?;
            Ok(cf::switch(flag, edge(b)?, cases))
        }
        OpKind::Ub(_) => Ok(Op::new(kind, &[])),
        _ => edge(b).map(|(target, values)| Op::new(kind, &values).with_successors(&[target])),
    }
}

/// Counts the first argument up to a small limit, going round block `from` until then.
fn latch(b: &mut Builder<'_, '_>, from: usize, args: &[Value], arguments: &[Vec<Value>]) -> Result<Op> {
    let counter = args.first().filter(|arg| arg.ty.is_scalar() && arg.ty.float().is_none()).candidate()?;
    let (one, limit) = (b.constant(Attr::int(1, counter.ty.clone()))?, b.int_between(&counter.ty, 0, 5)?);
    let next = b.emit_one(Op::new(Arith::AddI, &[counter.clone(), one]), counter.ty.clone())?;
    let again = b.emit_one(Op::new(Arith::CmpI, &[next.clone(), limit]).with_keyword("predicate", "ult"), Type::I1)?;
    let (around, onwards) = ([vec![next], b.all_yielded(&args[1..])?].concat(), b.all_yielded(&arguments[from + 1])?);
    Ok(Op::grouped(Cf::CondBr, &[&[again], &around, &onwards]).with_successors(&[from, from + 1]))
}

pub(super) fn graph(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let last = b.within(2..=5) as usize;
    let mut arguments = vec![Vec::new()];
    for position in 1..=last {
        arguments.push(if position == last {
            carried(b, 1..=2)?
        } else if b.chance(50) {
            carried(b, 0..=2)?
        } else {
            Vec::new()
        });
    }
    let (featured, empty_percent) =
        (if kind == Ub::Unreachable.into() { 1 } else { b.below(last) }, b.one_of([20, 60]));
    let mut region = Region::default();
    // Several passes refuse a function that has an unreachable block.
    let connected = !b.chance(12);
    for (position, like) in arguments.iter().enumerate() {
        let mut ends = region.blocks.iter().filter_map(|block| block.ops.last());
        let needed = Some(position + 1).filter(|next| connected && !ends.any(|end| end.successors.contains(next)));
        region.blocks.push(b.block(&b.samples(like), |b, args| {
            if position == last {
                return Ok(Op::new(Scf::Yield, args));
            }
            if !b.chance(empty_percent) {
                b.body();
            }
            if position != featured && !args.is_empty() && b.chance(25) {
                return latch(b, position, args, &arguments);
            }
            let usual = if position == 0 {
                [Cf::CondBr, Cf::CondBr, Cf::Switch, Cf::Br]
            } else {
                [Cf::Br, Cf::Br, Cf::CondBr, Cf::Switch]
            };
            let kind = if position == featured { kind } else { b.one_of(usual).into() };
            branch(b, kind, position, needed, &arguments)
        })?);
    }
    let results = b.emit(Op::new(Scf::ExecuteRegion, &[]).with_region(region), &types_of(&arguments[last]))?;
    if b.depth() == 0 && !b.chance(10) {
        b.splice(&results[0]);
    }
    Ok(())
}

/// The blocks of a function with these ops, once the graphs marked for it are part of its body.
pub(crate) fn splice(ops: Vec<Op>, marked: &[ValueId]) -> Vec<Block> {
    let (mut blocks, mut current) = (Vec::new(), Block::default());
    for op in ops {
        if !op.results.first().is_some_and(|result| marked.contains(&result.id)) {
            current.ops.push(op);
            continue;
        }
        // The graph's entry continues the current block. Its last block only yields, so what follows takes its place.
        let base = blocks.len();
        let mut graph: Vec<Block> = op.regions.into_iter().flat_map(|region| region.blocks).collect();
        graph.pop();
        graph
            .iter_mut()
            .filter_map(|block| block.ops.last_mut())
            .flat_map(|end| &mut end.successors)
            .for_each(|target| *target += base);
        let mut graph = graph.into_iter();
        current.ops.extend(graph.next().unwrap_or_default().ops);
        blocks.push(std::mem::replace(&mut current, Block { args: op.results, ops: Vec::new() }));
        blocks.extend(graph);
    }
    blocks.push(current);
    blocks
}
