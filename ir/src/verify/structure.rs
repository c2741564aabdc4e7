//! The walk over a module, with the rules of the language itself: dominance, terminators, branches and symbols.

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::{Definition, Scope, Verdict, Violation, verify_op};
use crate::decl::Blocks;
use crate::{Attr, Block, Module, Op, Region, Type, Value, ValueId};

/// A rule's name, what it demands, and its section of the language reference.
type LanguageRule = (&'static str, &'static str, &'static str);

const DOMINANCE: LanguageRule =
    ("ssa.dominance", "a value is defined before each use", "MLIR Language Reference, Value Scoping");
const USE_TYPE: LanguageRule =
    ("ssa.use-type", "a use has the type of its definition", "MLIR Language Reference, Operations");
const TERMINATOR: LanguageRule =
    ("block.terminator", "a block ends in a terminator, and has no other", "MLIR Language Reference, Blocks");
const ENTRY: LanguageRule = ("block.entry", "nothing branches to an entry block", "MLIR Language Reference, Regions");
const UNIQUE: LanguageRule =
    ("symbol.unique", "a symbol is defined once in its module", "MLIR Symbols and Symbol Tables");
const SYMBOL_PARENT: LanguageRule =
    ("symbol.parent", "a symbol is defined directly inside a module", "MLIR Symbols and Symbol Tables");

#[derive(Default)]
pub(super) struct Walk<'a> {
    scope: Scope<'a>,
    types: FxHashMap<ValueId, &'a Type>,
    /// The values in scope, in order of definition, so that leaving a block can drop its own.
    defined: Vec<ValueId>,
    /// Values with fewer ancestors than this lie outside the nearest isolated op.
    isolation: usize,
    /// Descriptions count like declarations.
    trusting: bool,
    verdict: Verdict,
}

impl<'a> Walk<'a> {
    pub(super) fn new(module: &'a Module, trusting: bool) -> Walk<'a> {
        let mut walk = Walk { trusting, ..Walk::default() };
        walk.scope.attrs = Some(&module.attrs);
        walk.scope.symbols = walk.symbol_table(&module.ops);
        walk
    }

    pub(super) fn run(mut self, module: &'a Module) -> Verdict {
        module.ops.iter().for_each(|op| self.define(&op.results, Definition::Result(op)));
        for op in &module.ops {
            if self.is_terminator(op) == Some(true) {
                self.report(TERMINATOR, op);
            }
            self.op(op);
        }
        self.verdict
    }

    /// `None` when that is not known.
    fn is_terminator(&self, op: &Op) -> Option<bool> {
        match op.description() {
            // A description that lacks the trait may be partial.
            Some(description) if self.trusting && description.traits.terminator => Some(true),
            _ => op.def().map(|def| def.terminator),
        }
    }

    fn is_isolated(&self, op: &Op) -> bool {
        let assumed = || op.is_function() || op.description().is_some_and(|description| description.traits.isolated);
        op.def().map_or_else(|| self.trusting && assumed(), |def| def.isolated)
    }

    /// Whether dominance holds in a region, and its blocks end in terminators.
    fn has_control_flow(&self, op: &Op, position: usize) -> bool {
        match (op.def(), op.description().and_then(|description| description.body(position))) {
            (Some(def), _) => def.region_def(position).is_some_and(|declared| declared.blocks != Blocks::Graph),
            (None, Some(body)) => self.trusting && body.needs_terminator(),
            (None, None) => self.trusting && op.is_function(),
        }
    }

    fn report(&mut self, (rule, says, source): LanguageRule, op: &Op) {
        let violation =
            Violation { op: None, rule: rule.into(), says: says.into(), source: source.into(), offset: op.offset };
        self.verdict.violations.push(violation);
    }

    fn symbol_table(&mut self, ops: &'a [Op]) -> FxHashMap<&'a str, &'a Op> {
        let mut symbols = FxHashMap::default();
        for op in ops {
            if op.symbol().is_some_and(|name| symbols.insert(name, op).is_some()) {
                self.report(UNIQUE, op);
            }
        }
        symbols
    }

    fn define(&mut self, values: &'a [Value], definition: Definition<'a>) {
        for value in values {
            self.scope.values.insert(value.id, (definition, self.scope.ancestors.len()));
            self.types.insert(value.id, &value.ty);
            self.defined.push(value.id);
        }
    }

    fn forget_after(&mut self, kept: usize) {
        for id in self.defined.drain(kept..) {
            self.scope.values.remove(&id);
        }
    }

    fn op(&mut self, op: &'a Op) {
        let visible =
            |value: &Value| self.scope.values.get(&value.id).is_some_and(|&(_, depth)| depth >= self.isolation);
        if !op.operands.iter().all(visible) {
            self.report(DOMINANCE, op);
        } else if op.operands.iter().any(|value| self.types.get(&value.id) != Some(&&value.ty)) {
            self.report(USE_TYPE, op);
        }
        let is_symbol = op.symbol().is_some() && op.def().is_some_and(|def| def.attr_def("sym_name").is_some());
        if is_symbol && self.scope.parent().is_some_and(|parent| parent.kind().is_some() && !parent.is_module()) {
            self.report(SYMBOL_PARENT, op);
        }
        let broken = verify_op(op, &self.scope);
        // The rules cannot tell what an unknown type or attribute stands for: tf32 is a float, but not to them.
        let foreign = || {
            let opaque = |name| matches!(op.attrs.get(name), Some(Attr::Opaque(..)));
            op.types().any(|ty| op.kind().is_none_or(|kind| !kind.dialect().has_rules_for(ty)))
                || op.def().is_some_and(|def| def.attrs.iter().any(|attr| opaque(attr.name)))
        };
        if op.kind().is_none() || op.unknown_attribute().is_some() || (!broken.is_empty() && foreign()) {
            self.verdict.unchecked.push((op.offset, op.name().to_owned()));
        } else {
            self.verdict.violations.extend(broken);
        }
        if !op.regions.is_empty() {
            self.regions(op);
        }
    }

    fn regions(&mut self, op: &'a Op) {
        self.scope.ancestors.push(op);
        let isolation = self.isolation;
        if self.is_isolated(op) {
            self.isolation = self.scope.ancestors.len();
        }
        // An unknown op may be a symbol table too, and holding symbols is the only sign of that.
        let inner = op.block(0).map(|block| block.ops.as_slice()).unwrap_or_default();
        let is_table = op.is_module() || (op.kind().is_none() && inner.iter().any(|op| op.symbol().is_some()));
        let outer =
            is_table.then(|| self.symbol_table(inner)).map(|table| std::mem::replace(&mut self.scope.symbols, table));
        for (position, region) in op.regions.iter().enumerate() {
            let kept = self.defined.len();
            if self.has_control_flow(op, position) {
                self.control_flow(op, region);
            } else {
                self.unordered(op, region, 0..region.blocks.len(), false);
            }
            self.forget_after(kept);
        }
        if let Some(outer) = outer {
            self.scope.symbols = outer;
        }
        self.isolation = isolation;
        self.scope.ancestors.pop();
    }

    /// Checks some blocks with all the values of their region in scope, as in a graph region or in dead code.
    fn unordered(&mut self, owner: &'a Op, region: &'a Region, blocks: impl Iterator<Item = usize>, terminated: bool) {
        for block in &region.blocks {
            self.define(&block.args, Definition::Argument(owner));
            block.ops.iter().for_each(|op| self.define(&op.results, Definition::Result(op)));
        }
        for block in blocks.map(|position| &region.blocks[position]) {
            block.ops.iter().for_each(|op| self.op(op));
            if terminated {
                self.exit(owner, region, block);
            }
        }
    }

    /// Walks the dominator tree, so that the values in scope are exactly those that dominate.
    fn control_flow(&mut self, owner: &'a Op, region: &'a Region) {
        let (children, dead) = match region.blocks.len() {
            0 => return,
            1 => (vec![Vec::new()], Vec::new()),
            _ => dominator_tree(region),
        };
        let mut pending = vec![(0, self.defined.len())];
        while let Some((position, kept)) = pending.pop() {
            self.forget_after(kept);
            let block = &region.blocks[position];
            self.define(&block.args, Definition::Argument(owner));
            for op in &block.ops {
                self.op(op);
                self.define(&op.results, Definition::Result(op));
            }
            self.exit(owner, region, block);
            pending.extend(children[position].iter().rev().map(|&child| (child, self.defined.len())));
        }
        if !dead.is_empty() {
            self.unordered(owner, region, dead.into_iter(), true);
        }
    }

    fn exit(&mut self, owner: &Op, region: &Region, block: &Block) {
        let Some((last, body)) = block.ops.split_last() else { return self.report(TERMINATOR, owner) };
        if let Some(early) = body.iter().find(|op| self.is_terminator(op) == Some(true)) {
            self.report(TERMINATOR, early);
        } else if self.is_terminator(last) == Some(false) {
            self.report(TERMINATOR, last);
        }
        if last.successors.contains(&0) {
            return self.report(ENTRY, last);
        }
        let mut passed = last.successors.iter().zip(last.successor_ranges().unwrap_or_default());
        let fits = |(&target, range): (&usize, std::ops::Range<usize>)| {
            let types = last.operands[range].iter().map(|value| &value.ty);
            region.blocks.get(target).is_some_and(|target| types.eq(target.args.iter().map(|arg| &arg.ty)))
        };
        if !passed.all(fits) {
            let says = "the values passed to a block match its arguments in number and type";
            self.verdict.violations.push(Violation::of(last, "block-arguments", says));
        }
    }
}

/// The blocks that each block immediately dominates, and those that nothing reaches.
fn dominator_tree(region: &Region) -> (Vec<Vec<usize>>, Vec<usize>) {
    let count = region.blocks.len();
    let mut graph = DiGraph::<(), ()>::with_capacity(count, count);
    let nodes: Vec<NodeIndex> = (0..count).map(|_| graph.add_node(())).collect();
    for (block, &from) in region.blocks.iter().zip(&nodes) {
        for &to in block.ops.iter().flat_map(|op| &op.successors).filter_map(|&target| nodes.get(target)) {
            graph.add_edge(from, to, ());
        }
    }
    let dominators = dominators::simple_fast(&graph, nodes[0]);
    let (mut children, mut dead) = (vec![Vec::new(); count], Vec::new());
    for (position, &node) in nodes.iter().enumerate().skip(1) {
        match dominators.immediate_dominator(node) {
            Some(parent) => children[parent.index()].push(position),
            None => dead.push(position),
        }
    }
    (children, dead)
}
