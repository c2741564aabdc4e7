//! Runs blocks and regions: their resolved code where they have any, or else op by op.

use plumbline_ir::{Block, Op, Region};

use super::{Machine, check_understood};
use crate::cycle::CycleFinder;
use crate::dialects::{self, Prepared};
use crate::resolved::{Code, Exit, Instruction, Ordinary};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Lane};

/// Regions and calls inside one another. The interpreter recurses, so this bounds its stack.
const MAX_DEPTH: usize = 400;

/// A region with its code, looked up once for all iterations of a loop.
pub(crate) struct Body<'b> {
    blocks: &'b [Block],
    code: Option<&'b [Code]>,
}

impl<'b> Body<'b> {
    #[inline(always)]
    fn block(&self, position: usize) -> Result<(&'b Block, Option<&'b Code>)> {
        Ok((self.blocks.get(position).verified()?, self.code.map(|code| &code[position])))
    }
}

impl<'a> Machine<'a> {
    pub fn body<'b>(&self, blocks: &'b [Block]) -> Body<'b>
    where
        'a: 'b,
    {
        Body { blocks, code: self.function.and_then(|function| function.code_from(blocks.first()?)) }
    }

    /// Runs a block up to its terminator, and returns that.
    pub fn run_block<'b>(&mut self, block: &'b Block, mut args: Vec<Datum>) -> Result<&'b Op> {
        self.run_block_on(block, &mut args)
    }

    /// [`Machine::run_block`], which leaves the list empty for the next iteration.
    pub fn run_block_on<'b>(&mut self, block: &'b Block, args: &mut Vec<Datum>) -> Result<&'b Op> {
        let code = self.function.and_then(|function| function.code_from(block)?.first());
        self.enter(block, code, 0, args)?;
        self.run_code(block, code)
    }

    /// Runs a region, following its branches, and returns the operands of the terminator that leaves it.
    pub fn run_region(&mut self, region: &Region, mut args: Vec<Datum>) -> Result<Vec<Datum>> {
        self.run_region_on(region, &mut args).map(|()| args)
    }

    /// [`Machine::run_region`], with the results in the place of the arguments.
    pub fn run_region_on(&mut self, region: &Region, data: &mut Vec<Datum>) -> Result<()> {
        let body = self.body(&region.blocks);
        let (block, code) = body.block(0)?;
        self.enter(block, code, 0, data)?;
        self.follow(&body, data)
    }

    /// One iteration of a loop whose first argument is its induction variable. It updates `carried`.
    #[inline(always)]
    pub fn iterate(&mut self, body: &Body<'_>, variable: u128, carried: &mut Vec<Datum>) -> Result<()> {
        let (block, code) = body.block(0)?;
        self.enter(block, code, 1, carried)?;
        match (code, u64::try_from(variable)) {
            (Some(code), Ok(bits)) => self.world.values.set_exact(code.args[0], bits),
            _ => self.world.values.insert(block.args[0].id, Lane::exact(variable).into()),
        }
        self.follow(body, carried)
    }

    /// Moves `args` into the block's arguments, from the one at `first` on.
    #[inline(always)]
    fn enter(&mut self, block: &Block, code: Option<&Code>, first: usize, args: &mut Vec<Datum>) -> Result<()> {
        ensure(first + args.len() == block.args.len())?;
        while let Some(datum) = args.pop() {
            match code {
                Some(code) => self.world.values.set(code.args[first + args.len()], datum),
                None => self.world.values.insert(block.args[first + args.len()].id, datum),
            }
        }
        Ok(())
    }

    /// Runs a region whose entry block has its arguments. `data` is empty, and gets the results.
    #[inline(always)]
    fn follow(&mut self, body: &Body<'_>, data: &mut Vec<Datum>) -> Result<()> {
        let (block, code) = body.block(0)?;
        match self.run_to_next(body, block, code, data)? {
            Some(next) => self.follow_branches(body, next, data),
            None => Ok(()),
        }
    }

    fn follow_branches(&mut self, body: &Body<'_>, mut position: usize, data: &mut Vec<Datum>) -> Result<()> {
        let mut cycles = CycleFinder::default();
        loop {
            cycles.visit(self.world, position, &[])?;
            let (block, code) = body.block(position)?;
            let Some(next) = self.run_to_next(body, block, code, data)? else { return Ok(()) };
            position = next;
        }
    }

    /// Runs a block and its terminator. Gives the next block, with its arguments set, or else the results in `data`.
    #[inline(always)]
    fn run_to_next(
        &mut self,
        body: &Body<'_>,
        block: &Block,
        code: Option<&Code>,
        data: &mut Vec<Datum>,
    ) -> Result<Option<usize>> {
        let terminator = self.run_code(block, code)?;
        let next = match code.and_then(|code| code.exit.edge(&self.world.values)) {
            Some(edge) if edge.pass_directly(&mut self.world.values) => return Ok(edge.target),
            Some(edge) => self.world.read(&edge.passed, data).verified().map(|()| edge.target)?,
            None => self.branch(terminator, data)?,
        };
        if let Some(next) = next {
            let (block, code) = body.block(next)?;
            self.enter(block, code, 0, data)?;
        }
        Ok(next)
    }

    /// The block that a terminator goes to, if any. `data` becomes what it passes on.
    fn branch(&mut self, terminator: &Op, data: &mut Vec<Datum>) -> Result<Option<usize>> {
        *data = self.values(&terminator.operands)?;
        let taken = dialects::branch(terminator, data).inspect_err(|_| self.stopped_at(terminator, data))?;
        let Some(taken) = taken else { return Ok(None) };
        *data = data[terminator.successor_ranges().verified()?.get(taken).verified()?.clone()].to_vec();
        Ok(Some(terminator.successors[taken]))
    }

    #[inline(always)]
    fn run_code<'b>(&mut self, block: &'b Block, code: Option<&Code>) -> Result<&'b Op> {
        let (terminator, ops) = block.ops.split_last().verified()?;
        if code.is_none_or(|code| matches!(code.exit, Exit::Unresolved)) {
            check_understood(terminator)?;
        }
        if self.depth == MAX_DEPTH {
            return Err(Stop::Limit("nested calls"));
        }
        self.depth += 1;
        let ran = match code {
            Some(code) => self.run_instructions(ops, &code.instructions),
            None => self.run_ops(ops),
        };
        self.depth -= 1;
        ran.map(|()| terminator)
    }

    fn run_ops(&mut self, ops: &[Op]) -> Result<()> {
        self.spend(1)?;
        ops.iter().try_for_each(|op| self.step(op))
    }

    #[inline(always)]
    fn run_instructions(&mut self, ops: &[Op], instructions: &[Instruction]) -> Result<()> {
        let mut light = 1;
        for (op, instruction) in ops.iter().zip(instructions) {
            match instruction {
                Instruction::Shortcut(shortcut, steps) if shortcut(self.world).is_some() => light += steps,
                _ => self.run_in_full(op, instruction)?,
            }
        }
        self.spend_light(light)
    }

    #[inline(never)]
    fn run_in_full(&mut self, op: &Op, instruction: &Instruction) -> Result<()> {
        let Instruction::Ordinary(resolved) = instruction else { return self.step(op) };
        let stepped = self.step_resolved(op, resolved);
        self.deferring(op, stepped)
    }

    fn step_resolved(&mut self, op: &Op, resolved: &Ordinary) -> Result<()> {
        let mut args = self.spare.pop().unwrap_or_default();
        self.world.read(&resolved.operands, &mut args).verified()?;
        let results = match &resolved.prepared {
            Some(Prepared::Eval(eval)) => self.evaluate(op, &args, &**eval),
            &Some(Prepared::Update(dest, writes)) if self.updates_in_place() => {
                self.update(op, &mut args, dest, writes).map(|updated| vec![updated])
            }
            _ => self.evaluate(op, &args, &dialects::eval),
        };
        let results = results.inspect_err(|_| self.stopped_at(op, &args))?;
        ensure(results.len() == resolved.results.len())?;
        resolved.results.iter().zip(results).for_each(|(&slot, datum)| self.world.values.set(slot, datum));
        args.clear();
        self.spare.push(args);
        Ok(())
    }
}
