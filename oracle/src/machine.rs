//! Runs ops, regions and calls. What each op means is in `dialects`.

use plumbline_ir::{Block, Op, Region, Type, Value, ValueId};
use rustc_hash::FxHashMap;

use crate::cycle::CycleFinder;
use crate::effects::Trace;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Memory, Site, State, dialects, external};

/// Regions and calls inside one another. The interpreter recurses, so this bounds its stack.
const MAX_DEPTH: usize = 400;

/// All that changes during a run.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// The values of the function that is running.
    pub values: FxHashMap<ValueId, Datum>,
    pub memory: Memory,
    pub steps_left: u64,
    /// Whether any op computed poison or an uninitialised lane. Merely holding or moving one does not count.
    pub(crate) saw_poison: bool,
    /// Whether the compiler flushes subnormals and regroups float arithmetic.
    pub(crate) loose_floats: bool,
    /// Whether `bufferization.to_tensor` gives a view of its buffer, as it does in finished code, and not a copy.
    pub(crate) tensors_are_views: bool,
    /// Whether a cast or a view that is undefined stops the run only when its result is used.
    pub(crate) defers_views: bool,
}

pub(crate) struct Machine<'a> {
    pub symbols: &'a FxHashMap<&'a str, &'a Op>,
    pub world: &'a mut World,
    pub trace: Trace,
    /// The innermost op that stopped the run.
    pub site: Option<Site>,
    depth: usize,
}

fn check_supported(ty: &Type) -> Result<()> {
    if ty.is_scalable() {
        Err(Stop::unsupported("scalable vectors"))
    } else if matches!(ty.elem(), Type::Int(0 | 129.., _)) || ty.elem().shaped().is_some() {
        Err(Stop::unsupported(ty))
    } else {
        Ok(())
    }
}

/// An attribute that plumbline does not know may change what the op means.
pub(crate) fn check_understood(op: &Op) -> Result<()> {
    match op.unknown_attribute() {
        Some(name) => Err(Stop::unsupported(format_args!("the attribute `{name}` of {}", op.name()))),
        None => Ok(()),
    }
}

impl<'a> Machine<'a> {
    pub fn new(symbols: &'a FxHashMap<&'a str, &'a Op>, world: &'a mut World) -> Machine<'a> {
        Machine { symbols, world, trace: Trace::default(), site: None, depth: 0 }
    }

    /// For ops that run on their own, among values that a call must leave as they are.
    pub fn inside_function(self) -> Machine<'a> {
        Machine { depth: 1, ..self }
    }

    /// Charges work to the step limit. An op costs one step and one for each lane of its results; one that does more
    /// work than that, such as a matmul, charges the rest before it starts.
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.world.steps_left = self.world.steps_left.checked_sub(steps as u64).ok_or(Stop::Limit("steps"))?;
        Ok(())
    }

    pub fn symbol(&self, name: &str) -> Result<&'a Op> {
        let symbol = self.symbols.get(name).ok_or_else(|| Stop::unsupported(format_args!("the symbol @{name}")))?;
        check_understood(symbol)?;
        Ok(symbol)
    }

    pub fn value(&self, value: &Value) -> Result<Datum> {
        self.world.values.get(&value.id).cloned().verified()
    }

    pub fn values(&self, values: &[Value]) -> Result<Vec<Datum>> {
        // Every step comes here, and collecting into a `Result` would copy each datum several times.
        let mut data = Vec::with_capacity(values.len());
        data.extend(values.iter().filter_map(|value| self.world.values.get(&value.id)).cloned());
        (data.len() == values.len()).then_some(data).verified()
    }

    pub fn bind(&mut self, values: &[Value], data: Vec<Datum>) -> Result<()> {
        ensure(values.len() == data.len())?;
        for (value, datum) in values.iter().zip(data) {
            match self.world.values.get_mut(&value.id) {
                Some(earlier) => *earlier = datum,
                None => drop(self.world.values.insert(value.id, datum)),
            }
        }
        Ok(())
    }

    /// The results of an op that is not a terminator, for these operands.
    pub fn apply(&mut self, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
        check_understood(op)?;
        if let Some(results) = dialects::vector::on_memref_of_vectors(self, op, args) {
            return results;
        }
        op.types().try_for_each(check_supported)?;
        let eval = if self.world.loose_floats { crate::loose::eval } else { dialects::eval };
        let results = match dialects::bufferization::read_views(self, op, args)? {
            Some(contents) => eval(self, op, &contents)?,
            None => eval(self, op, args)?,
        };
        let computes = !dialects::only_moves_values(op);
        for (result, value) in results.iter().zip(&op.results) {
            if !result.fits(&value.ty) {
                return Err(Stop::Undefined("a result's run-time shape is not the one in its type"));
            }
            self.world.saw_poison |= computes && result.lanes().iter().any(|lane| lane.state >= State::Uninitialised);
            self.spend(result.lanes().len())?;
        }
        self.spend(1).map(|()| results)
    }

    pub fn step(&mut self, op: &Op) -> Result<()> {
        let stepped = self.step_strictly(op);
        if stepped.is_err() && self.world.defers_views && op.kind().is_some_and(dialects::is_pure_view) {
            // Any other op that asks for the missing value stops.
            op.results.iter().for_each(|result| drop(self.world.values.remove(&result.id)));
            return Ok(());
        }
        stepped
    }

    fn step_strictly(&mut self, op: &Op) -> Result<()> {
        let args = self.values(&op.operands)?;
        let results = self.apply(op, &args).inspect_err(|_| self.stopped_at(op, &args))?;
        self.bind(&op.results, results)
    }

    #[cold]
    fn stopped_at(&mut self, op: &Op, args: &[Datum]) {
        self.site.get_or_insert_with(|| Site::new(op, args));
    }

    /// Runs a block up to its terminator, and returns that.
    pub fn run_block<'b>(&mut self, block: &'b Block, args: Vec<Datum>) -> Result<&'b Op> {
        let (terminator, body) = block.ops.split_last().verified()?;
        check_understood(terminator)?;
        self.spend(1)?;
        self.bind(&block.args, args)?;
        if self.depth == MAX_DEPTH {
            return Err(Stop::Limit("nested calls"));
        }
        self.depth += 1;
        let ran = body.iter().try_for_each(|op| self.step(op));
        self.depth -= 1;
        ran.map(|()| terminator)
    }

    /// Runs a region, following its branches, and returns the operands of the terminator that leaves it.
    pub fn run_region(&mut self, region: &Region, mut args: Vec<Datum>) -> Result<Vec<Datum>> {
        let (mut block, mut cycles) = (region.blocks.first().verified()?, CycleFinder::default());
        loop {
            let terminator = self.run_block(block, args)?;
            let operands = self.values(&terminator.operands)?;
            let taken = dialects::branch(terminator, &operands).inspect_err(|_| self.stopped_at(terminator, &operands));
            let Some(taken) = taken? else { return Ok(operands) };
            args = operands[terminator.successor_ranges().verified()?.get(taken).verified()?.clone()].to_vec();
            block = region.blocks.get(terminator.successors[taken]).verified()?;
            cycles.visit(self.world, terminator.successors[taken], &args)?;
        }
    }

    /// Runs a function in a frame of its own, or as an external one if it has no body.
    pub fn call(&mut self, function: &Op, args: Vec<Datum>) -> Result<Vec<Datum>> {
        let Some(body) = function.regions.first().filter(|body| !body.blocks.is_empty()) else {
            return external::call(self, function, &args);
        };
        let (caller, buffers) = (std::mem::take(&mut self.world.values), self.world.memory.buffers.len());
        let results = self.run_region(body, args);
        // The entry's frame stays, for those who want to see the values in it.
        if self.depth > 0 {
            self.world.values = caller;
        }
        self.world.memory.leave_scope(buffers);
        results
    }

    /// Runs iterations that may happen in any order: forwards, then backwards (`run`'s flag) from the same memory. If
    /// the two disagree the program has a race, or a reduction that is not commutative, and cannot be judged.
    pub fn in_any_order(&mut self, run: impl FnMut(&mut Self, bool) -> Result<Vec<Datum>>) -> Result<Vec<Datum>> {
        self.unordered(|m| m.in_both_orders(run))
    }

    /// Runs code that has no defined place in the order of events, and so must cause none.
    pub fn unordered<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.trace.unordered, true);
        let result = run(self);
        self.trace.unordered = outer;
        result
    }

    fn in_both_orders(&mut self, mut run: impl FnMut(&mut Self, bool) -> Result<Vec<Datum>>) -> Result<Vec<Datum>> {
        let before = self.world.memory.clone();
        let shared = before.buffers.len();
        let backwards = run(self, true)?;
        let after_backwards = std::mem::replace(&mut self.world.memory, before);
        let forwards = run(self, false)?;
        let same = |a: &[crate::Lane], b: &[crate::Lane]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || !(a.is_bounded() || b.is_bounded()))
        };
        let buffers = self.world.memory.buffers.iter().zip(&after_backwards.buffers).take(shared);
        let agree = forwards.iter().zip(&backwards).all(|(a, b)| same(a.lanes(), b.lanes()))
            && buffers.into_iter().all(|(a, b)| std::sync::Arc::ptr_eq(&a.lanes, &b.lanes) || same(&a.lanes, &b.lanes));
        if agree { Ok(forwards) } else { Err(Stop::Unclear("the order of parallel iterations matters")) }
    }
}
