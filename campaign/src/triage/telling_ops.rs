//! The ops that tell one failure from another, where the compiler's words do not.

use std::collections::BTreeSet;

use plumbline_generators::{acts_on, follows_data_flow, rewrites_comparisons};
use plumbline_ir::decl::Role;
use plumbline_ir::{Attrs, Module, Op, Type};

use super::Failing;
use crate::judge::Wrong;

pub(super) fn names<'a>(ops: impl IntoIterator<Item = &'a Op>) -> BTreeSet<String> {
    ops.into_iter().map(|op| op.name().to_owned()).collect()
}

/// A kernel cannot do without ops that get its data and carry it to memory, so those tell only where nothing else is left.
fn drop_plumbing(ops: &mut Vec<&Op>) {
    let tests: [fn(&&Op) -> bool; 2] = [|op| !op.types().any(Type::is_memref), |op| !op.operands.is_empty()];
    for computes in tests {
        if ops.iter().any(computes) {
            ops.retain(computes);
        }
    }
    let carries = |op: &&Op| op.has_role(Role::Carrier);
    ops.truncate(ops.iter().rposition(|op| !carries(op)).map_or(ops.len(), |last| last + 1));
}

/// The ops that count. In a kernel that only copies through pointers, those are its loads and stores.
pub(super) fn beside_addressing(module: &Module) -> Vec<&Op> {
    let ops = module.ops_beside_addressing();
    if ops.is_empty() {
        module.counted_ops().into_iter().filter(|op| op.has_role(Role::PointerAccess)).collect()
    } else {
        ops
    }
}

/// In a kernel that works through pointers, the ops that move data between threads tell more than those that compute.
fn keep_data_movers(ops: &mut Vec<&Op>) {
    let moves_data = |op: &&Op| op.def().is_none_or(|def| !def.elementwise) && !op.operands.is_empty();
    let tests: [fn(&&Op) -> bool; 2] = [moves_data, |op| !op.has_role(Role::Carrier)];
    for tells in tests {
        if ops.iter().any(tells) {
            ops.retain(tells);
        }
    }
}

/// The ops that tell this failure from others in its pass.
pub(super) fn of_reduced(failing: &Failing) -> BTreeSet<String> {
    let mut ops = failing.case.module.counted_ops();
    if ops.iter().any(|op| op.has_role(Role::PointerAccess)) {
        ops = beside_addressing(&failing.case.module);
        keep_data_movers(&mut ops);
    } else if failing.case.module.has_kernel() {
        drop_plumbing(&mut ops);
    }
    let Some(pass) = failing.pass() else { return names(ops) };
    if pass.runs_schedule() {
        return plumbline_generators::schedules::telling_ops(&failing.case.module);
    }
    if follows_data_flow(pass) {
        // Any op can set up a range, and a comparison only shows it. The op in between is the one that was got wrong.
        ops.retain(|op| op.successors.is_empty());
        if !rewrites_comparisons(pass)
            && ops.len() > 1
            && ops.last().is_some_and(|last| last.has_role(Role::IntegerComparison))
        {
            ops.pop();
        }
        return names(ops.pop());
    }
    let sought = names(ops.iter().copied().filter(|op| acts_on(pass, op.name())));
    let rewritten: BTreeSet<String> = sought.iter().filter(|name| is_rewritten(failing, name)).cloned().collect();
    [rewritten, sought].into_iter().find(|ops| !ops.is_empty()).unwrap_or_else(|| names(ops))
}

/// Whether the pass replaced or changed an op of this name. One that it left alone only sets the scene.
pub(super) fn is_rewritten(failing: &Failing, name: &str) -> bool {
    fn forms<'m>(module: &'m Module, name: &str) -> Vec<(&'m Attrs, Vec<&'m Type>)> {
        let ops = module.counted_ops().into_iter().filter(|op| op.name() == name);
        ops.map(|op| (&op.attrs, op.types().collect())).collect()
    }
    let Some(after) = failing.failure.wrong.as_ref().and_then(|wrong| wrong.compiled.as_ref()) else { return false };
    let mut left = forms(after, name);
    !forms(&failing.case.module, name)
        .iter()
        .all(|form| left.iter().position(|other| other == form).map(|at| left.swap_remove(at)).is_some())
}

/// Whether the pass lost part of the body of an op that it rewrote, which is another bug than getting the op wrong.
pub(super) fn loses_a_body(failing: &Failing, rewritten: &BTreeSet<String>) -> bool {
    let Some(after) = failing.failure.wrong.as_ref().and_then(|wrong| wrong.compiled.as_ref()) else { return false };
    let (left, mut lost) = (after.op_names(), false);
    for op in failing.case.module.counted_ops().into_iter().filter(|op| rewritten.contains(op.name())) {
        let inner = op.blocks().flat_map(|block| &block.ops).filter(|inner| !inner.is_terminator());
        let (kept, gone): (Vec<&Op>, Vec<&Op>) = inner.partition(|inner| left.contains(inner.name()));
        lost |= op.has_role(Role::Payload) && !kept.is_empty() && gone.iter().any(|inner| inner.constant().is_none());
    }
    lost
}

/// What a wrong output depends on. Known bugs elsewhere in the program must not hide a new one here.
pub(super) fn slice(module: &Module, wrong: &Wrong) -> Option<Module> {
    let (position, mut module) = (wrong.output()?, module.clone());
    let last_ops = module.function_mut(&wrong.entry)?.blocks_mut().filter_map(|block| block.ops.last_mut());
    for exit in last_ops.filter(|op| op.is_terminator() && op.successors.is_empty()) {
        exit.operands = vec![exit.operands.get(position)?.clone()];
    }
    module.remove_dead_ops();
    Some(module)
}

/// The dialects of these ops.
pub(super) fn dialects(ops: &BTreeSet<String>) -> BTreeSet<String> {
    ops.iter().map(|op| op.split('.').next().unwrap_or(op).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use plumbline_ir::OpKind;

    use super::*;

    #[test]
    fn the_ops_that_feed_a_kernel_and_carry_its_result_do_not_name_a_cause() {
        let telling = |listed: &[&str]| {
            let value = Module::default().new_value(Type::I32);
            let op = |name: &&str| {
                let operands = if *name == "tpu.iota" { &[] } else { std::slice::from_ref(&value) };
                Op::new(OpKind::named(name).unwrap(), operands)
            };
            let ops: Vec<Op> = listed.iter().map(op).collect();
            let mut ops = ops.iter().collect();
            drop_plumbing(&mut ops);
            Vec::from_iter(names(ops)).join(" ")
        };
        assert_eq!(
            telling(&["vector.multi_reduction", "vector.shape_cast", "vector.extract"]),
            "vector.multi_reduction"
        );
        assert_eq!(telling(&["vector.broadcast", "vector.transpose"]), "vector.broadcast vector.transpose");
        assert_eq!(telling(&["tpu.iota", "vector.extract"]), "vector.extract");
        assert_eq!(telling(&["tpu.iota"]), "tpu.iota");
    }
}
