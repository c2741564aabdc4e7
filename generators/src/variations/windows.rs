//! Cuts a function down to one op and a few of those that feed it. What the others gave becomes arguments.

use arbitrary::Unstructured;
use plumbline_ir::{Module, Op, Value, update_signature};

use super::site::{Site, free_values, refit_signature, replace_uses, sites, size_of};
use super::{Corpus, Editor};
use crate::draw::Draw;

/// The ops in a window. Few patterns look further back.
const WINDOW: usize = 3;
const MOST_WINDOWS: usize = 14;

/// Keeps the last of the first `length` ops, and up to `room` in all, not counting constants.
fn cut_down(e: &mut Editor<'_, '_>, start: &Site, length: usize, mut room: usize) -> Option<()> {
    let mut ops = std::mem::take(&mut start.block_mut(&mut e.module)?.ops);
    let mut exit = ops.pop().filter(|exit| exit.regions.is_empty())?;
    ops.truncate(length);
    exit.operands = ops.last().filter(|last| !last.operands.is_empty() || !last.regions.is_empty())?.results.clone();
    let (mut kept, mut needed) = (Vec::new(), Vec::<Value>::new());
    for op in ops.into_iter().rev() {
        let is_needed = kept.is_empty() || op.results.iter().any(|result| needed.contains(result));
        if is_needed && (room > 0 || op.constant().is_some()) {
            room -= usize::from(op.constant().is_none());
            needed.retain(|value| !op.results.contains(value));
            needed.extend(free_values(&op).into_iter().filter(|value| !needed.contains(value)).collect::<Vec<_>>());
            kept.push(op);
        }
    }
    let block = start.block_mut(&mut e.module)?;
    block.ops = kept.into_iter().rev().chain([exit]).collect();
    needed.retain(|value| !block.args.contains(value));
    for value in needed {
        let argument = e.add_argument(start, &value.ty)?;
        replace_uses(&mut e.module.ops, &value, &argument);
    }
    refit_signature(start.parent_mut(&mut e.module)?)
}

pub(super) fn trim(e: &mut Editor<'_, '_>) -> Option<()> {
    let start = e.pick_function().filter(|start| start.is_in_a_functions_only_block(&e.module))?;
    let length = 1 + e.u.below(start.block_mut(&mut e.module)?.ops.len().saturating_sub(1));
    let room = e.u.one_of([2, 4, 8, 16]);
    cut_down(e, &start, length, room)
}

fn drop_unused_arguments(function: &mut Op) {
    let mut used = Vec::new();
    function.walk(&mut |op| used.extend(op.operands.iter().map(|operand| operand.id)));
    function.blocks_mut().take(1).for_each(|entry| entry.args.retain(|argument| used.contains(&argument.id)));
    update_signature(function);
}

/// Empties the op's regions of all but their ends, which then hand on values from outside.
fn hollow(op: &mut Op) {
    op.blocks_mut().for_each(|block| _ = block.ops.drain(..block.ops.len().saturating_sub(1)));
}

/// The ops of a block up to the one at `site`, after all the constants that are defined outside it.
fn prefix(program: &mut Module, site: &Site) -> Option<Vec<Op>> {
    let (own, mut ops) = (site.block_mut(program)?.ops.get(..=site.at)?.to_vec(), Vec::new());
    let scope = site.scope(program);
    program.walk(&mut |op| {
        if op.constant().is_some() && op.results.iter().all(|result| scope.contains(result)) && !own.contains(op) {
            ops.push(op.clone());
        }
    });
    Some([ops, own].concat())
}

/// Smaller programs, each around one op of the first function: with its nearest feeders, taken out of any region, and
/// with its own regions full or empty. One of them mostly does what is new about the whole.
pub fn windows(program: &Module) -> Vec<Module> {
    let mut ops = sites(program);
    let start = ops.first().and_then(|(site, _)| site.function(program));
    let Some(start) = start.filter(|start| start.is_in_a_functions_only_block(program)) else { return Vec::new() };
    let (corpus, size, function) = (Corpus::default(), program.counted_ops().len(), start.parent(program));
    ops.truncate(function.map_or(0, |function| size_of(function) - 1));
    ops.retain(|(_, op)| op.constant().is_none() && !op.is_terminator());
    let mut forms: Vec<(&Site, bool)> = ops.iter().map(|(site, _)| (site, false)).collect();
    forms.extend(ops.iter().filter(|(_, op)| size_of(op) > 1 + op.blocks().count()).map(|(site, _)| (site, true)));
    let window = |&(site, is_hollow): &(&Site, bool)| {
        let mut editor = Editor { u: &mut Unstructured::new(&[]), corpus: &corpus, module: program.clone() };
        let mut kept = prefix(&mut editor.module, site)?;
        if is_hollow {
            hollow(kept.last_mut()?);
        }
        let (length, body) = (kept.len(), &mut start.block_mut(&mut editor.module)?.ops);
        body.splice(..body.len().checked_sub(1)?, kept);
        cut_down(&mut editor, &start, length, if is_hollow { 1 } else { WINDOW })?;
        drop_unused_arguments(start.parent_mut(&mut editor.module)?);
        Some(editor.module).filter(|window| window.counted_ops().len() < size)
    };
    forms.iter().step_by(forms.len().div_ceil(MOST_WINDOWS).max(1)).filter_map(window).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_has_an_op_with_its_nearest_feeders_and_is_well_typed() {
        let program = "func.func @f(%a: i8, %b: i8) -> i8 {
          %c = arith.addi %a, %a : i8
          %d = arith.muli %c, %c : i8
          %e = arith.xori %d, %d : i8
          %f = arith.subi %e, %b : i8
          return %f : i8
        }";
        let windows = windows(&plumbline_ir::parse(program).unwrap());
        let names = |window: &Module| Vec::from_iter(window.counted_ops().iter().map(|op| &op.name()[6..])).join(" ");
        assert_eq!(
            Vec::from_iter(windows.iter().map(names)),
            ["addi", "addi muli", "addi muli xori", "muli xori subi"]
        );
        assert!(windows.iter().all(|window| plumbline_ir::verify(window).is_well_typed()));
        assert_eq!(windows[0].signature("f").unwrap().inputs.len(), 1);
    }

    #[test]
    fn a_loop_and_its_body_each_get_a_window() {
        let program = "func.func @f(%a: i8, %n: index) -> i8 {
          %one = arith.constant 1 : index
          %r = scf.for %i = %one to %n step %one iter_args(%x = %a) -> i8 {
            %j = arith.addi %i, %one : index
            %y = arith.index_cast %j : index to i8
            scf.yield %y : i8
          }
          return %r : i8
        }";
        let windows = windows(&plumbline_ir::parse(program).unwrap());
        let names = |window: &Module| Vec::from_iter(window.counted_ops().iter().map(|op| op.name())).join(" ");
        assert_eq!(Vec::from_iter(windows.iter().map(names)), ["arith.addi", "arith.addi arith.index_cast", "scf.for"]);
        assert!(
            windows
                .iter()
                .all(|it| plumbline_ir::verify(it).is_well_typed() && it.op_names().contains("arith.constant"))
        );
    }
}
