//! Cuts a test down to one function, with the symbols that it needs and the ops that it stands in.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use plumbline_ir::{Attr, Module, Op};
use regex::Regex;

/// Each slice costs a walk over its piece, so the later functions of a huge one are used only as part of the whole.
const MOST_FUNCTIONS: usize = 1000;

type Names = BTreeSet<String>;

fn has_body(op: &Op) -> bool {
    op.is_function() && op.block(0).is_some()
}

fn children(op: &Op) -> impl Iterator<Item = &Op> {
    op.blocks().flat_map(|block| &block.ops)
}

/// The functions under an op, each as the ops from that one down to it.
fn paths<'a>(op: &'a Op, above: &[&'a Op], found: &mut Vec<Vec<&'a Op>>) {
    let path = [above, &[op]].concat();
    if has_body(op) { found.push(path) } else { children(op).for_each(|child| paths(child, &path, found)) }
}

/// Also the parts of nested references, and those inside a dialect's attributes.
fn names_in(attr: &Attr, names: &mut Names) {
    static REFERENCE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"@(?:"([^"]*)"|([\w$.-]+))"#).ok());
    match attr {
        Attr::Symbol(name) => _ = names.insert(name.to_string()),
        Attr::Array(items) => items.iter().for_each(|item| names_in(item, names)),
        Attr::Dict(entries) => entries.iter().for_each(|(_, item)| names_in(item, names)),
        Attr::Dialect(_, text) | Attr::Opaque(text, _) => {
            let references = REFERENCE.iter().flat_map(|pattern| pattern.captures_iter(text));
            names.extend(references.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned())));
        }
        _ => {}
    }
}

fn names_under(op: &Op) -> Names {
    let mut names = Names::new();
    op.walk(&mut |op| op.all_attrs().for_each(|(_, attr)| names_in(attr, &mut names)));
    names
}

/// An op that stands beside the function, or beside an op around it.
struct Neighbour<'a> {
    op: &'a Op,
    refers_to: Names,
}

impl Neighbour<'_> {
    /// An op with no name may be what initialises a global.
    fn is_needed(&self, names: &Names) -> bool {
        match self.op.symbol() {
            Some(name) => names.contains(name),
            None => self.op.regions.is_empty() || !self.refers_to.is_disjoint(names),
        }
    }
}

/// The ops of one block that the function at the end of `path` needs. `names` grows by those that they refer to.
fn needed(ops: &[Op], path: &[&Op], names: &mut Names) -> Vec<Op> {
    let Some(on_path) = ops.iter().find(|op| path.first().is_some_and(|first| std::ptr::eq(*op, *first))) else {
        return ops.to_vec();
    };
    let mut kept = on_path.clone();
    if path.len() == 1 {
        kept.remove_attr("sym_visibility");
    } else {
        for (block, original) in kept.blocks_mut().zip(on_path.blocks()) {
            block.ops = needed(&original.ops, &path[1..], names);
        }
    }
    names.extend(names_under(&kept));
    let others = ops.iter().filter(|op| !std::ptr::eq(*op, on_path));
    let others: Vec<Neighbour<'_>> = others.map(|op| Neighbour { op, refers_to: names_under(op) }).collect();
    loop {
        let needed = others.iter().filter(|other| other.is_needed(names));
        let new: Vec<&String> = needed.flat_map(|other| other.refers_to.difference(names)).collect();
        let new: Vec<String> = new.into_iter().cloned().collect();
        if new.is_empty() {
            break;
        }
        names.extend(new);
    }
    let others = others.iter().filter(|other| other.is_needed(names)).map(|other| other.op.clone());
    std::iter::once(kept).chain(others).collect()
}

/// One for each function that has a body. The function is first, and public so that no pass drops it.
pub(super) fn of_functions(whole: &Module) -> Vec<Option<Module>> {
    let mut found = Vec::new();
    whole.ops.iter().for_each(|op| paths(op, &[], &mut found));
    let mut empty = whole.clone();
    empty.ops.clear();
    let mut of_module = Names::new();
    whole.attrs.iter().for_each(|(_, attr)| names_in(attr, &mut of_module));
    let slice = |path: &Vec<&Op>| {
        let mut slice = empty.clone();
        slice.ops = needed(&whole.ops, path, &mut of_module.clone());
        Some(slice)
    };
    let mut slices: Vec<_> = found.iter().take(MOST_FUNCTIONS).map(slice).collect();
    slices.resize(found.len(), None);
    slices
}

/// Whether the target may refuse the slice, though it takes the whole. A function that stands alone is safe.
pub(super) fn is_doubtful(slice: &Module, whole: &Module) -> bool {
    slice.ops != whole.ops
        && !(slice.ops.len() == 1 && slice.ops.iter().all(has_body) && whole.ops.iter().all(has_body))
}

/// Whether the whole shows a pass nothing that the slices do not: one of them has all of it, or they share nothing.
pub(super) fn is_only_its_slices(whole: &Module, slices: &[Module]) -> bool {
    let has_all = |slice: &Module| whole.ops.iter().all(|op| slice.ops.contains(op));
    slices.iter().any(has_all) || (whole.ops.iter().all(has_body) && slices.iter().all(|slice| slice.ops.len() == 1))
}

pub(super) fn with_entry_first(mut whole: Module) -> Module {
    let is_public = |op: &Op| op.attr("sym_visibility").and_then(Attr::as_str).is_none_or(|it| it == "public");
    if let Some(entry) = whole.ops.iter().position(|op| has_body(op) && is_public(op)) {
        whole.ops[..=entry].rotate_right(1);
    }
    whole
}
