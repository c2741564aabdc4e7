//! Places in a program, and the values that can be used there.

use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::dialects::func::signature;
use plumbline_ir::{Attr, Attrs, Block, Module, Op, Type, Value, types_of};
use rustc_hash::FxHashSet;

use super::Editor;
use crate::draw::Draw;
use crate::is_stock_op;

/// How much likelier an edit is at one of the project's own ops than at another.
const OWN_WEIGHT: usize = 4;

/// The place of an op, or the place just before it.
#[derive(Clone, Debug)]
pub(super) struct Site {
    /// From the top: the position of an op, and which of its blocks to enter.
    path: Vec<(usize, usize)>,
    pub at: usize,
}

fn is_isolated(op: &Op) -> bool {
    op.is_function() || op.is(Builtin::Module) || op.description().is_some_and(|it| it.traits.isolated)
}

/// Every op inside another that is no module.
pub(super) fn sites(module: &Module) -> Vec<(Site, &Op)> {
    fn collect<'m>(ops: &'m [Op], path: &[(usize, usize)], found: &mut Vec<(Site, &'m Op)>) {
        for (position, parent) in ops.iter().enumerate() {
            for (number, block) in parent.blocks().enumerate() {
                let path = [path, &[(position, number)]].concat();
                let inner = block.ops.iter().enumerate().filter(|(_, op)| op.symbol().is_none());
                if !parent.is(Builtin::Module) {
                    found.extend(inner.map(|(at, op)| (Site { path: path.clone(), at }, op)));
                }
                collect(&block.ops, &path, found);
            }
        }
    }
    let mut found = Vec::new();
    collect(&module.ops, &[], &mut found);
    found
}

impl Site {
    /// The ops around it from the outermost, each with the block that leads here.
    fn levels<'m>(&self, module: &'m Module) -> Vec<(&'m Op, &'m Block)> {
        let (mut ops, mut levels) = (&module.ops, Vec::new());
        for &(position, number) in &self.path {
            let Some(level) = ops.get(position).and_then(|op| Some((op, op.blocks().nth(number)?))) else { break };
            ops = &level.1.ops;
            levels.push(level);
        }
        levels
    }

    pub fn parent<'m>(&self, module: &'m Module) -> Option<&'m Op> {
        self.levels(module).last().map(|(parent, _)| *parent)
    }

    pub fn parent_mut<'m>(&self, module: &'m mut Module) -> Option<&'m mut Op> {
        let (&(last, _), above) = self.path.split_last()?;
        let mut ops = &mut module.ops;
        for &(position, number) in above {
            ops = &mut ops.get_mut(position)?.blocks_mut().nth(number)?.ops;
        }
        ops.get_mut(last)
    }

    pub fn block_mut<'m>(&self, module: &'m mut Module) -> Option<&'m mut Block> {
        self.parent_mut(module)?.blocks_mut().nth(self.path.last()?.1)
    }

    pub fn op_mut<'m>(&self, module: &'m mut Module) -> Option<&'m mut Op> {
        self.block_mut(module)?.ops.get_mut(self.at)
    }

    /// Puts an op here, and moves past it.
    pub fn insert(&mut self, module: &mut Module, op: Op) -> Option<()> {
        let ops = &mut self.block_mut(module)?.ops;
        ops.insert(self.at.min(ops.len()), op);
        self.at += 1;
        Some(())
    }

    /// The values that are certainly defined here, the nearest last.
    pub fn scope(&self, module: &Module) -> Vec<Value> {
        let ends = self.path.iter().skip(1).map(|&(position, _)| position).chain([self.at]);
        let mut values = Vec::new();
        for ((parent, block), end) in self.levels(module).into_iter().zip(ends) {
            if is_isolated(parent) {
                values.clear();
            }
            values.extend(block.args.iter().chain(block.ops.iter().take(end).flat_map(|op| &op.results)).cloned());
        }
        values
    }

    /// The start of the function whose arguments can be used here, if nothing depends on its signature.
    pub fn function(&self, module: &Module) -> Option<Site> {
        let levels = self.levels(module);
        let depth = levels.iter().rposition(|(op, _)| is_isolated(op))?;
        let function = levels[depth].0;
        if !function.is_function() || module.used_symbols().contains(function.symbol()?) {
            return None;
        }
        Some(Site { path: [&self.path[..depth], &[(self.path[depth].0, 0)]].concat(), at: 0 })
    }

    pub fn is_in_a_functions_only_block(&self, module: &Module) -> bool {
        self.parent(module).is_some_and(|parent| parent.is_function() && parent.blocks().count() == 1)
    }
}

impl Editor<'_, '_> {
    /// An op that passes the test, and a copy of it.
    pub fn pick(&mut self, test: impl Fn(&Op) -> bool) -> Option<(Site, Op)> {
        let weight = |op: &Op| if is_stock_op(op.name()) || op.is_terminator() { 1 } else { OWN_WEIGHT };
        let fitting = sites(&self.module).into_iter().filter(|(_, op)| test(op));
        let choices: Vec<_> = fitting.map(|(site, op)| ((site, op), weight(op))).collect();
        self.u.weighted(&choices).map(|(site, op)| (site.clone(), Op::clone(op)))
    }

    /// The start of a function whose signature may change.
    pub fn pick_function(&mut self) -> Option<Site> {
        self.pick(|_| true)?.0.function(&self.module)
    }

    /// A new argument of the function around a site. It gets the attributes of one that has its type.
    pub fn add_argument(&mut self, site: &Site, ty: &Type) -> Option<Value> {
        let (start, value) = (site.function(&self.module)?, self.module.new_value(ty.clone()));
        let args = &mut start.block_mut(&mut self.module)?.args;
        let twin = args.iter().position(|arg| arg.ty == *ty);
        args.push(value.clone());
        let function = start.parent_mut(&mut self.module)?;
        edit_list(function, "arg_attrs", |list| {
            list.push(twin.and_then(|at| list.get(at).cloned()).unwrap_or(Attr::Dict(Attrs::default())));
        });
        refit_signature(function).map(|()| value)
    }

    /// Has the function return these values too.
    pub fn return_also(&mut self, site: &Site, values: &[Value]) -> Option<()> {
        if !site.is_in_a_functions_only_block(&self.module) {
            return None;
        }
        let function = site.function(&self.module)?.parent_mut(&mut self.module)?;
        function.returns_mut().next()?.operands.extend_from_slice(values);
        refit_signature(function)
    }

    /// Gives every value that the op defines a new name.
    pub fn rename_values(&mut self, op: &mut Op) {
        let free: FxHashSet<_> = free_values(op).iter().map(|value| value.id).collect();
        let mut new = rustc_hash::FxHashMap::default();
        op.walk_values_mut(&mut |value| {
            if !free.contains(&value.id) {
                value.id = *new.entry(value.id).or_insert_with(|| self.module.new_value(Type::Index).id);
            }
        });
    }
}

pub(super) fn edit_list(op: &mut Op, name: &str, edit: impl FnOnce(&mut Vec<Attr>)) {
    if let Some(mut list) = op.attr(name).and_then(Attr::as_array).map(<[Attr]>::to_vec) {
        edit(&mut list);
        op.set_attr(name.to_owned(), Attr::array(list));
    }
}

/// Makes a function's type agree with its body. A list with an item for each result is kept as long as they are.
pub(super) fn refit_signature(function: &mut Op) -> Option<()> {
    let (old, inputs) = (signature(function)?.results.clone(), types_of(&function.block(0)?.args));
    let results = function.returns().next().map_or(old.clone(), |exit| types_of(&exit.operands));
    let is_by_result = |(name, value): &(&str, &Attr)| {
        *name != "arg_attrs" && value.as_array().is_some_and(|list| list.len() == old.len())
    };
    let lists: Vec<String> = function.all_attrs().filter(is_by_result).map(|(name, _)| name.to_owned()).collect();
    for name in lists.iter().filter(|_| old.len() != results.len()) {
        match function.attr(name)?.as_array()?.last().cloned() {
            Some(last) => edit_list(function, name, |list| list.resize(results.len(), last)),
            None => _ = function.remove_attr(name),
        }
    }
    function.set_attr("function_type", Attr::Type(Type::function(inputs, results)));
    Some(())
}

/// Has the ops, and those under them, use `new` in place of `old`. Gives the number of uses.
pub(super) fn replace_uses(ops: &mut [Op], old: &Value, new: &Value) -> usize {
    let mut count = 0;
    for op in ops {
        op.walk_mut(&mut |op| {
            for operand in op.operands.iter_mut().filter(|operand| operand.id == old.id) {
                *operand = new.clone();
                count += 1;
            }
        });
    }
    count
}

/// The values that the op, or one under it, takes from outside.
pub(crate) fn free_values(op: &Op) -> Vec<Value> {
    let (mut known, mut used) = (FxHashSet::default(), Vec::new());
    op.walk(&mut |op| {
        known.extend(op.results.iter().chain(op.blocks().flat_map(|block| &block.args)).map(|value| value.id));
        used.extend(&op.operands);
    });
    used.into_iter().filter(|value| known.insert(value.id)).cloned().collect()
}

pub(crate) fn refers_to_a_symbol(op: &Op) -> bool {
    fn refers(attr: &Attr) -> bool {
        match attr {
            Attr::Symbol(_) => true,
            Attr::Array(items) => items.iter().any(refers),
            Attr::Dict(entries) => entries.iter().any(|(_, item)| refers(item)),
            Attr::Dialect(_, text) | Attr::Opaque(text, _) => text.contains('@'),
            _ => false,
        }
    }
    let mut found = false;
    op.walk(&mut |op| found |= op.all_attrs().any(|(_, attr)| refers(attr)));
    found
}

/// The op and those under it.
pub(crate) fn size_of(op: &Op) -> usize {
    let mut size = 0;
    op.walk(&mut |_| size += 1);
    size
}
