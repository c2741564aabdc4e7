//! A whole program.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::{Attr, Attrs, Block, Op, Signature, Type, Value, ValueId};

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Module {
    pub ops: Vec<Op>,
    pub attrs: Attrs,
    /// The entries of the file's `{-# .. #-}` section that hold resources, as they were written.
    pub resources: Vec<String>,
    /// The pipeline of a crash reproducer.
    pub pipeline: Option<String>,
    pub(crate) next_value: u32,
}

impl Module {
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.next_value += 1;
        Value { id: ValueId(self.next_value - 1), ty }
    }

    pub fn new_values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|ty| self.new_value(ty.clone())).collect()
    }

    pub fn symbol(&self, name: &str) -> Option<&Op> {
        self.ops.iter().find(|op| op.symbol() == Some(name))
    }

    /// The functions that have a body, of any dialect.
    pub fn functions(&self) -> impl Iterator<Item = &Op> {
        self.ops.iter().filter(|op| op.is_function() && op.block(0).is_some())
    }

    pub fn function(&self, name: &str) -> Option<&Op> {
        self.functions().find(|op| op.symbol() == Some(name))
    }

    pub fn function_mut(&mut self, name: &str) -> Option<&mut Op> {
        self.ops.iter_mut().find(|op| op.is_function() && op.symbol() == Some(name))
    }

    pub fn signature(&self, function: &str) -> Option<&Signature> {
        crate::signature(self.function(function)?)
    }

    pub fn has_described_ops(&self) -> bool {
        self.ops.iter().any(Op::has_described_ops)
    }

    /// Whether one of its functions is a kernel.
    pub fn has_kernel(&self) -> bool {
        self.functions().any(Op::is_kernel)
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        self.ops.iter().for_each(|op| op.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        self.ops.iter_mut().for_each(|op| op.walk_mut(visit));
    }

    /// The ops that count towards a program's size: all but modules, functions, constants, and terminators that are
    /// not branches.
    pub fn counted_ops(&self) -> Vec<&Op> {
        let mut ops = Vec::new();
        self.walk(&mut |op| {
            let frame = op.is_module() || op.is_function() || op.frames_schedule();
            let constant = op.def().is_some_and(|def| def.constant.is_some());
            if !(frame || constant || (op.is_terminator() && op.successors.is_empty())) {
                ops.push(op);
            }
        });
        ops
    }

    pub fn op_names(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        self.walk(&mut |op| {
            names.insert(op.name());
        });
        names
    }

    /// Removes the pure ops inside functions whose results nothing uses.
    pub fn remove_dead_ops(&mut self) {
        fn sweep(block: &mut Block, used: &mut FxHashSet<ValueId>) {
            let mut kept = Vec::with_capacity(block.ops.len());
            for mut op in std::mem::take(&mut block.ops).into_iter().rev() {
                let needed = op.results.iter().any(|result| used.contains(&result.id));
                if needed || op.is_terminator() || !op.is_pure() {
                    sweep_regions(&mut op, used);
                    used.extend(op.operands.iter().map(|operand| operand.id));
                    kept.push(op);
                }
            }
            block.ops.extend(kept.into_iter().rev());
        }
        fn sweep_regions(op: &mut Op, used: &mut FxHashSet<ValueId>) {
            // A use may stand before its definition once there are branches, so those regions keep all that is used.
            if op.regions.iter().any(|region| region.blocks.len() > 1) {
                op.walk(&mut |inner| used.extend(inner.operands.iter().map(|operand| operand.id)));
            }
            op.blocks_mut().for_each(|block| sweep(block, used));
        }
        self.ops.iter_mut().for_each(|op| sweep_regions(op, &mut FxHashSet::default()));
    }

    /// Drops the resources. The constants that they gave elements to keep those, as plain `dense<..>`.
    pub fn inline_resources(&mut self) {
        self.resources.clear();
        self.walk_mut(&mut |op| {
            for attr in op.attrs.values_mut() {
                if let Attr::Dense(dense) = attr
                    && dense.resource.is_some()
                {
                    std::sync::Arc::make_mut(dense).resource = None;
                }
            }
        });
    }

    /// The names of the symbols that attributes refer to.
    pub fn used_symbols(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        self.ops.iter().for_each(|op| op.walk_symbol_uses(&mut |name| _ = names.insert(name)));
        names
    }
}

impl Op {
    /// Visits each name of a symbol in the attributes of this op and of those under it.
    pub fn walk_symbol_uses<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        fn within<'a>(attr: &'a Attr, visit: &mut impl FnMut(&'a str)) {
            match attr {
                Attr::Symbol(name) => visit(name),
                Attr::Array(items) => items.iter().for_each(|item| within(item, visit)),
                Attr::Dict(entries) => entries.iter().for_each(|(_, item)| within(item, visit)),
                _ => {}
            }
        }
        self.walk(&mut |op| {
            op.attrs.iter().map(|(_, attr)| attr).chain(&op.properties).for_each(|it| within(it, visit))
        });
    }
}
