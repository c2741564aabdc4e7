//! A function as it is run: all that does not depend on its inputs is looked up and checked once.
//!
//! Resolved code stands beside the ops that it came from, and means what they mean. Code that belongs to no function of
//! the module, such as the op that a generator is trying out, is run without it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use plumbline_ir::{Block, Op, Region, Value, ValueId};
use rustc_hash::FxHashMap;

use crate::dialects::{self, Prepared};
use crate::machine::{check_understood, is_ordinary};
use crate::shortcuts::{self, Shortcut};
use crate::values::{Slot, Slots, Values};
use crate::{Datum, World};

/// Ops and blocks are known by where they lie, which nothing else can share while the module is borrowed.
fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}

/// The module's functions. Each is resolved when it is first called.
#[derive(Default)]
pub(crate) struct Functions(OnceLock<FxHashMap<usize, OnceLock<Function>>>);

impl fmt::Debug for Functions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Functions")
    }
}

impl Functions {
    /// Resolves nothing.
    pub fn none() -> Functions {
        Functions(FxHashMap::default().into())
    }

    pub fn get(&self, symbols: &FxHashMap<&str, &Op>, function: &Op) -> Option<&Function> {
        let all = self.0.get_or_init(|| symbols.values().map(|&op| (address(op), OnceLock::new())).collect());
        Some(all.get(&address(function))?.get_or_init(|| Function::new(function)))
    }
}

pub(crate) struct Function {
    pub slots: Arc<Slots>,
    /// The blocks of one region follow one another.
    blocks: Vec<Code>,
    positions: FxHashMap<usize, usize>,
}

/// A block.
pub(crate) struct Code {
    pub args: Vec<Slot>,
    /// One for each op but the terminator.
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

pub(crate) enum Instruction {
    /// With the steps that it costs.
    Shortcut(Shortcut, usize),
    Ordinary(Box<Ordinary>),
    /// It has to be checked each time, because it may stop the run or is run in a way of its own.
    Unresolved,
}

pub(crate) struct Ordinary {
    pub operands: Vec<Use>,
    pub results: Vec<Slot>,
    pub prepared: Option<Prepared>,
}

#[derive(Clone, Copy)]
pub(crate) struct Use {
    slot: Slot,
    /// The last use of a tensor takes it away. That frees it, or lets an update work in place.
    is_last: bool,
}

pub(crate) enum Exit {
    /// Out of the region, or to the only successor.
    Always(Edge),
    /// To the first successor if the condition holds.
    Either(Slot, [Edge; 2]),
    Unresolved,
}

pub(crate) struct Edge {
    pub target: Option<usize>,
    pub passed: Vec<Use>,
    /// Where the one value that is passed goes, if it is a scalar of at most 64 bits.
    only: Option<Slot>,
}

impl World {
    /// Appends what the uses read to `data`.
    #[inline]
    pub(crate) fn read(&mut self, uses: &[Use], data: &mut Vec<Datum>) -> Option<()> {
        for &Use { slot, is_last } in uses {
            data.push(match self.values.at(slot)? {
                &Datum::Scalar(lane) => Datum::Scalar(lane),
                _ if is_last && !self.keeps_values => self.values.take(slot)?,
                datum => datum.clone(),
            });
        }
        Some(())
    }
}

impl Exit {
    /// `None` leaves the terminator to be run.
    #[inline(always)]
    pub fn edge(&self, values: &Values) -> Option<&Edge> {
        match self {
            Exit::Always(edge) => Some(edge),
            Exit::Either(condition, edges) => Some(&edges[usize::from(values.exact(*condition)? == 0)]),
            Exit::Unresolved => None,
        }
    }
}

impl Edge {
    /// Says whether nothing is left to pass: most edges carry no more than an induction variable.
    #[inline(always)]
    pub fn pass_directly(&self, values: &mut Values) -> bool {
        match (&self.passed[..], self.only) {
            ([], _) => true,
            ([from], Some(to)) => values.exact(from.slot).map(|bits| values.set_exact(to, bits)).is_some(),
            _ => false,
        }
    }
}

impl Function {
    fn new(function: &Op) -> Function {
        let mut resolver = Resolver::default();
        function.walk(&mut |op| {
            for tensor in op.operands.iter().filter(|operand| operand.ty.is_tensor()) {
                *resolver.uses_left.entry(tensor.id).or_default() += 1;
            }
        });
        resolver.regions(function);
        let Resolver { slots, blocks, positions, .. } = resolver;
        Function { slots: Arc::new(slots), blocks: blocks.into_iter().flatten().collect(), positions }
    }

    /// The code of the block, and of those after it in its region.
    #[inline]
    pub fn code_from(&self, block: &Block) -> Option<&[Code]> {
        self.blocks.get(*self.positions.get(&address(block))?..)
    }
}

#[derive(Default)]
struct Resolver {
    slots: Slots,
    blocks: Vec<Option<Code>>,
    positions: FxHashMap<usize, usize>,
    /// For each tensor, the uses that are still to come.
    uses_left: FxHashMap<ValueId, usize>,
    /// For each tensor that is defined in a region of one block, that block.
    homes: FxHashMap<ValueId, usize>,
}

impl Resolver {
    fn regions(&mut self, op: &Op) {
        for region in &op.regions {
            let first = self.blocks.len();
            self.blocks.extend(region.blocks.iter().map(|_| None));
            for (position, block) in (first..).zip(&region.blocks) {
                if region.blocks.len() == 1 {
                    let defined = block.args.iter().chain(block.ops.iter().flat_map(|op| &op.results));
                    self.homes.extend(defined.filter(|value| value.ty.is_tensor()).map(|value| (value.id, position)));
                }
                self.positions.insert(address(block), position);
                self.blocks[position] = Some(self.block(region, block, position));
            }
        }
    }

    fn block(&mut self, region: &Region, block: &Block, position: usize) -> Code {
        let args = self.slots_of(&block.args);
        let Some((terminator, body)) = block.ops.split_last() else {
            return Code { args, instructions: Vec::new(), exit: Exit::Unresolved };
        };
        let instructions = body.iter().map(|op| self.instruction(op, position)).collect();
        let operands = self.uses(terminator, position);
        Code { args, instructions, exit: self.exit(region, terminator, operands).unwrap_or(Exit::Unresolved) }
    }

    fn slots_of(&mut self, values: &[Value]) -> Vec<Slot> {
        values.iter().map(|value| self.slots.of(value.id)).collect()
    }

    /// The op's operands. Its regions are resolved after them, so an operand that they use too is not taken away.
    fn uses(&mut self, op: &Op, block: usize) -> Vec<Use> {
        let mut uses = Vec::with_capacity(op.operands.len());
        for operand in &op.operands {
            let mut is_last = false;
            if let Some(left) = self.uses_left.get_mut(&operand.id) {
                *left = left.saturating_sub(1);
                is_last = *left == 0 && self.homes.get(&operand.id) == Some(&block);
            }
            uses.push(Use { slot: self.slots.of(operand.id), is_last });
        }
        self.regions(op);
        uses
    }

    fn instruction(&mut self, op: &Op, block: usize) -> Instruction {
        let (operands, results) = (self.uses(op, block), self.slots_of(&op.results));
        if !is_ordinary(op) {
            return Instruction::Unresolved;
        }
        let slots: Vec<Slot> = operands.iter().map(|operand| operand.slot).collect();
        match shortcuts::find(op, &slots, results.first().copied()) {
            Some(shortcut) => Instruction::Shortcut(shortcut, 1 + results.len()),
            None => Instruction::Ordinary(Box::new(Ordinary { operands, results, prepared: dialects::prepare(op) })),
        }
    }

    fn exit(&mut self, region: &Region, terminator: &Op, operands: Vec<Use>) -> Option<Exit> {
        check_understood(terminator).ok()?;
        if terminator.successors.is_empty() && dialects::branch(terminator, &[]) == Ok(None) {
            return Some(Exit::Always(Edge { target: None, passed: operands, only: None }));
        }
        let ranges = terminator.successor_ranges()?;
        let mut edge = |at: usize| {
            let (target, passed) = (terminator.successors[at], operands[ranges[at].clone()].to_vec());
            let only = match &region.blocks.get(target)?.args[..] {
                args if args.len() != passed.len() => return None,
                [arg] if arg.ty.width().is_some_and(|width| width <= 64) => Some(self.slots.of(arg.id)),
                _ => None,
            };
            Some(Edge { target: Some(target), passed, only })
        };
        match (ranges.len(), &operands[terminator.range("condition")]) {
            (1, []) if ranges[0].len() == operands.len() => Some(Exit::Always(edge(0)?)),
            (2, [condition]) => Some(Exit::Either(condition.slot, [edge(0)?, edge(1)?])),
            _ => None,
        }
    }
}
