//! Cuts one op out of a program.

use std::collections::BTreeMap;

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Block, Module, Op, Value, ValueId, verify};

use crate::Program;
use crate::dialects::mutation;
use crate::generator::{Candidate, Result};

/// A well-typed program around `op`, and the op's position in a walk of it. An op that cannot stand alone, such as a
/// branch or a terminator, keeps the program that it came from.
pub(super) fn isolate(program: &Module, op: &Op, spelling: &Spelling) -> Result<(Module, usize)> {
    for keep_constants in [false, true] {
        let module = alone(program, op, keep_constants);
        if verify(&module).is_well_typed() && spelling.spell(&module).is_ok() {
            let body = &module.ops.last().and_then(|function| function.block(0)).candidate()?.ops;
            let position = position_of(&module, &body[body.len() - 2]).candidate()?;
            return Ok((module, position));
        }
    }
    Ok((program.clone(), position_of(program, op).candidate()?))
}

fn position_of(module: &Module, wanted: &Op) -> Option<usize> {
    let mut ops = Vec::new();
    module.walk(&mut |op| ops.push(op));
    ops.iter().position(|&op| std::ptr::eq(op, wanted))
}

/// A function that takes what the op uses and returns what it gives.
fn alone(program: &Module, op: &Op, keep_constants: bool) -> Module {
    let mut module = program.clone();
    let mut constants = BTreeMap::new();
    program.walk(&mut |op| {
        if let (Some(_), [result]) = (op.constant(), op.results.as_slice()) {
            constants.insert(result.id, op);
        }
    });
    let mut inside = Vec::new();
    op.walk(&mut |op| {
        inside.extend(op.results.iter().chain(op.blocks().flat_map(|block| &block.args)).map(|value| value.id))
    });

    let mut block = Block::default();
    let mut supply = |value: &Value| {
        let fresh = module.new_value(value.ty.clone());
        match constants.get(&value.id).filter(|constant| keep_constants || !mutation::is_data(constant, op)) {
            Some(&constant) => block.ops.push(constant.clone().with_results(vec![fresh.clone()])),
            None => block.args.push(fresh.clone()),
        }
        fresh
    };
    let mut op = op.clone();
    // Each operand gets a value of its own, so that one can change without the others.
    op.operands = op.operands.iter().map(&mut supply).collect();
    // With nothing else in a region, one of its types can change alone.
    for block in op.blocks_mut().filter(|block| mutation::may_only_yield(block)) {
        block.ops.drain(..block.ops.len() - 1);
        block.ops[0].operands = block.ops[0].operands.iter().map(&mut supply).collect();
        inside.extend(block.ops[0].operands.iter().map(|value| value.id));
    }
    let mut captured: BTreeMap<ValueId, Value> = BTreeMap::new();
    for inner in op.blocks_mut().flat_map(|block| &mut block.ops) {
        inner.walk_mut(&mut |inner| {
            for operand in inner.operands.iter_mut().filter(|operand| !inside.contains(&operand.id)) {
                *operand = captured.entry(operand.id).or_insert_with(|| supply(operand)).clone();
            }
        });
    }
    let results: Vec<Value> = op.results.iter().filter(|result| result.ty.elem().is_scalar()).cloned().collect();
    block.ops.push(op);
    module.ops.retain(|op| op.symbol() != Some(Program::ENTRY));
    module.ops.push(mutation::entry_around(program, block, &results));
    let used: Vec<String> = module.used_symbols().into_iter().map(str::to_owned).collect();
    module
        .ops
        .retain(|op| op.symbol().is_some_and(|name| name == Program::ENTRY || used.iter().any(|used| used == name)));
    module
}
