//! The driver that passes are written against: it offers each op to a pattern, in order, and applies what it answers.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Attr, Block, Dialect, Module, Op, Type, Value, ValueId};
use rustc_hash::FxHashMap;

use crate::fault::Faults;

/// Returns the values that replace the op's results, which removes the op. It emits ops only if it does so.
pub(crate) type Pattern = fn(&mut Rewriter<'_>, &Op) -> Option<Vec<Value>>;

pub(crate) struct Rewriter<'a> {
    pub faults: Faults,
    module: &'a mut Module,
    /// The ops without regions seen so far, by result.
    definitions: FxHashMap<ValueId, Op>,
    replacements: FxHashMap<ValueId, Value>,
    /// The ops that precede the current one in its block and in those around it, outermost first.
    preceding: Vec<Vec<Op>>,
    changed: bool,
}

/// Applies `pattern` once to each op in each function, and says whether anything changed.
pub(crate) fn apply(module: &mut Module, faults: Faults, pattern: Pattern) -> bool {
    let mut ops = std::mem::take(&mut module.ops);
    let (definitions, replacements) = Default::default();
    let mut rewriter = Rewriter { faults, module, definitions, replacements, preceding: Vec::new(), changed: false };
    for op in &mut ops {
        rewriter.regions(op, pattern);
        // This reaches the uses in regions that were not entered, and in blocks that precede their definition's.
        op.walk_mut(&mut |op| rewriter.update_operands(op));
    }
    let changed = rewriter.changed;
    module.ops = ops;
    changed
}

impl Rewriter<'_> {
    /// Other dialects may have rules about what stands in their regions, so those are not entered.
    fn regions(&mut self, op: &mut Op, pattern: Pattern) {
        if op.kind().is_some_and(|kind| matches!(kind.dialect(), Dialect::Func | Dialect::Scf | Dialect::Tosa)) {
            op.blocks_mut().for_each(|block| self.block(block, pattern));
        }
    }

    fn block(&mut self, block: &mut Block, pattern: Pattern) {
        self.preceding.push(Vec::with_capacity(block.ops.len()));
        for mut op in std::mem::take(&mut block.ops) {
            self.update_operands(&mut op);
            self.regions(&mut op, pattern);
            // In dead code an op can use its own result.
            let circular = op.results.iter().any(|result| op.operands.contains(result));
            match (!circular).then(|| pattern(self, &op)).flatten() {
                Some(values) => {
                    op.results.iter().zip(values).for_each(|(result, value)| self.replace(result, value));
                    self.changed = true;
                }
                None => self.insert(op),
            }
        }
        block.ops = self.preceding.pop().unwrap_or_default();
    }

    fn current(&self, value: &Value) -> Value {
        let mut value = value;
        while let Some(next) = self.replacements.get(&value.id) {
            value = next;
        }
        value.clone()
    }

    fn update_operands(&self, op: &mut Op) {
        op.operands.iter_mut().for_each(|operand| *operand = self.current(operand));
    }

    fn replace(&mut self, old: &Value, new: Value) {
        let new = self.current(&new);
        if new.id != old.id {
            self.replacements.insert(old.id, new);
        }
    }

    fn insert(&mut self, op: Op) {
        if op.regions.is_empty() {
            self.definitions.extend(op.results.iter().map(|result| (result.id, op.clone())));
        }
        if let Some(ops) = self.preceding.last_mut() {
            ops.push(op);
        }
    }

    /// Puts an op with one result before the current one.
    pub fn emit(&mut self, op: Op, ty: &Type) -> Value {
        self.emit_all(op, std::slice::from_ref(ty)).remove(0)
    }

    pub fn emit_all(&mut self, op: Op, types: &[Type]) -> Vec<Value> {
        let results = self.module.new_values(types);
        self.insert(op.with_results(results.clone()));
        results
    }

    /// A block with arguments of these types. What `fill` emits goes into it, and `fill` returns its terminator.
    pub fn build(&mut self, types: &[Type], fill: impl FnOnce(&mut Self, &[Value]) -> Option<Op>) -> Option<Block> {
        let args = self.module.new_values(types);
        self.preceding.push(Vec::new());
        let terminator = fill(self, &args);
        let mut ops = self.preceding.pop()?;
        ops.push(terminator?);
        Some(Block { args, ops })
    }

    /// A constant with the given lanes, or with one for all. A type whose shape is not static has no constants.
    pub fn emit_constant(&mut self, ty: &Type, lanes: Vec<u128>) -> Option<Value> {
        if ty.is_memref() || ty.element_count().is_none() {
            return None;
        }

        let value = if let [bits] = lanes[..] { Attr::splat(ty, bits) } else { Attr::dense(ty.clone(), lanes) };
        Some(self.emit(Op::new(Arith::Constant, &[]).with_attr("value", value), ty))
    }

    /// Puts a block's ops before the current one, and returns what its terminator hands back.
    pub fn inline(&mut self, block: &Block, args: &[Value]) -> Option<Vec<Value>> {
        let (end, body) = block.ops.split_last()?;
        block.args.iter().zip(args).for_each(|(arg, value)| self.replace(arg, value.clone()));
        body.iter().for_each(|op| self.insert(op.clone()));
        Some(end.operands.clone())
    }

    pub fn definition(&self, value: &Value) -> Option<&Op> {
        self.definitions.get(&value.id)
    }

    /// The ops that certainly ran before the current one, nearest first.
    pub fn preceding(&self) -> impl Iterator<Item = &Op> {
        self.preceding.iter().flatten().rev()
    }

    /// The lanes of a constant. A splat has one.
    pub fn constant(&self, value: &Value) -> Option<&[u128]> {
        self.definition(value)?.constant()?.bits()
    }

    /// The bits of a constant whose lanes are all the same.
    pub fn splat(&self, value: &Value) -> Option<u128> {
        if let &[bits] = self.constant(value)? { Some(bits) } else { None }
    }
}
