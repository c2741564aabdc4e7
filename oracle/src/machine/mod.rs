//! Runs ops and calls. What each op means is in `dialects`.

mod regions;

use std::sync::Arc;

use plumbline_ir::{Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::effects::Trace;
use crate::resolved::{Function, Functions};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Lane, Memory, Site, State, Values, dialects, external};

/// Small step limits are there to cut long loops short, and large ones to bound time. So light work counts in full for
/// this many steps of a run, and from then on by the time that it takes.
const LIGHT_IN_FULL: u64 = 1 << 20;
pub(crate) const LIGHT_PER_STEP: u64 = 32;

pub(crate) const ORDER_MATTERS: Stop = Stop::Unclear("the order of parallel iterations matters");

/// All that changes during a run.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// The values of the function that is running.
    pub values: Values,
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
    /// Whether a lane that is masked off may lie out of bounds in a transfer that says `in_bounds`.
    pub(crate) masks_excuse_bounds: bool,
    /// Whether tensors stay after their last use, to be looked at when the run is over.
    pub(crate) keeps_values: bool,
    /// Whether iterations that have no order run only once, as those of an ordinary loop.
    pub(crate) only_forwards: bool,
    /// The Triton kernel that is running.
    pub(crate) launch: Option<Box<dialects::triton::Launch>>,
    /// The thread of a launch that is running.
    pub(crate) thread: Option<Box<dialects::gpu::Thread>>,
}

pub(crate) struct Machine<'a> {
    pub symbols: &'a FxHashMap<&'a str, &'a Op>,
    pub world: &'a mut World,
    pub trace: Trace,
    /// The innermost op that stopped the run.
    pub site: Option<Site>,
    /// The iteration of the structured op that is running.
    pub point: Vec<i64>,
    depth: usize,
    functions: &'a Functions,
    /// The function that is running, if it is resolved.
    function: Option<&'a Function>,
    light_work: u64,
    /// Empty lists, kept to spare the allocator.
    spare: Vec<Vec<Datum>>,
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

/// Whether [`Machine::apply`] would go straight on to evaluate the op. Resolved code asks this only once.
pub(crate) fn is_ordinary(op: &Op) -> bool {
    check_understood(op).is_ok() && op.types().all(|ty| check_supported(ty).is_ok())
}

impl<'a> Machine<'a> {
    pub fn new(symbols: &'a FxHashMap<&'a str, &'a Op>, functions: &'a Functions, world: &'a mut World) -> Machine<'a> {
        Machine {
            symbols,
            world,
            trace: Trace::default(),
            site: None,
            point: Vec::new(),
            depth: 0,
            functions,
            function: None,
            light_work: 0,
            spare: Vec::new(),
        }
    }

    /// For ops that run on their own, among values that a call must leave as they are.
    pub fn inside_function(self) -> Machine<'a> {
        Machine { depth: 1, ..self }
    }

    /// Charges work to the step limit. An op costs one step and one for each lane of its results; one that does more
    /// work than that, such as a matmul, charges the rest before it starts.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        let Some(left) = self.world.steps_left.checked_sub(steps as u64) else { return Err(Stop::Limit("steps")) };
        self.world.steps_left = left;
        Ok(())
    }

    /// Charges work that takes a few nanoseconds a step: a shortcut, a lane that is only copied.
    #[inline]
    pub fn spend_light(&mut self, steps: usize) -> Result<()> {
        let counted = |work: u64| work.min(LIGHT_IN_FULL) + work.saturating_sub(LIGHT_IN_FULL) / LIGHT_PER_STEP;
        let before = self.light_work;
        self.light_work = before.saturating_add(steps as u64);
        self.spend((counted(self.light_work) - counted(before)) as usize)
    }

    pub fn symbol(&self, name: &str) -> Result<&'a Op> {
        let symbol = self.symbols.get(name).ok_or_else(|| Stop::unsupported(format_args!("the symbol @{name}")))?;
        check_understood(symbol)?;
        Ok(symbol)
    }

    pub fn value(&self, value: &Value) -> Result<Datum> {
        self.world.values.get(&value.id).cloned().verified()
    }

    #[inline]
    pub fn lane(&self, value: &Value) -> Result<Lane> {
        self.world.values.get(&value.id).verified()?.lane()
    }

    pub fn values(&self, values: &[Value]) -> Result<Vec<Datum>> {
        // Every step comes here, and collecting into a `Result` would copy each datum several times.
        let mut data = Vec::with_capacity(values.len());
        data.extend(values.iter().filter_map(|value| self.world.values.get(&value.id)).cloned());
        (data.len() == values.len()).then_some(data).verified()
    }

    pub fn bind(&mut self, values: &[Value], data: Vec<Datum>) -> Result<()> {
        ensure(values.len() == data.len())?;
        values.iter().zip(data).for_each(|(value, datum)| self.world.values.insert(value.id, datum));
        Ok(())
    }

    /// The results of an op that is not a terminator, for these operands.
    pub fn apply(&mut self, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
        check_understood(op)?;
        if let Some(results) = dialects::vector::on_memref_of_vectors(self, op, args) {
            return results;
        }
        op.types().try_for_each(check_supported)?;
        self.evaluate(op, args, if self.world.loose_floats { &crate::loose::eval } else { &dialects::eval })
    }

    fn evaluate(&mut self, op: &Op, args: &[Datum], eval: &dialects::Eval) -> Result<Vec<Datum>> {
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
            if dialects::hands_on(op, value) {
                self.spend_light(result.lanes().len())?;
            } else {
                self.spend(result.lanes().len())?;
            }
        }
        self.spend(1).map(|()| results)
    }

    pub fn updates_in_place(&self) -> bool {
        !self.world.tensors_are_views && !self.world.loose_floats && !self.world.masks_excuse_bounds
    }

    /// [`Machine::apply`] for an op that writes part of a tensor, in place if nothing else holds that.
    pub fn update(&mut self, op: &Op, args: &mut [Datum], dest: usize, writes: dialects::Writes) -> Result<Datum> {
        let writes = writes(op, args)?;
        let Datum::Array(array) = &mut args[dest] else { return None.verified() };
        self.spend(1 + writes.len())?;
        if Arc::strong_count(array) > 1 {
            self.spend_light(array.lanes.len())?;
        }
        Arc::make_mut(array).write(&writes)?;
        Ok(args[dest].clone())
    }

    pub fn step(&mut self, op: &Op) -> Result<()> {
        let stepped = self.step_strictly(op);
        self.deferring(op, stepped)
    }

    fn deferring(&mut self, op: &Op, stepped: Result<()>) -> Result<()> {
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

    /// Runs a function in a frame of its own, or as an external one if it has no body.
    pub fn call(&mut self, function: &Op, args: Vec<Datum>) -> Result<Vec<Datum>> {
        let Some(body) = function.regions.first().filter(|body| !body.blocks.is_empty()) else {
            return external::call(self, function, &args);
        };
        // Loose floats change what every op does, so resolved code would save nothing.
        let resolved = if self.world.loose_floats { None } else { self.functions.get(self.symbols, function) };
        let frame = resolved.map_or_else(Values::default, |resolved| Values::new(&resolved.slots));
        let (caller, buffers) = (std::mem::replace(&mut self.world.values, frame), self.world.memory.buffers.len());
        let calling = std::mem::replace(&mut self.function, resolved);
        let results = self.run_region(body, args);
        self.function = calling;
        // The entry's frame stays, for those who want to see the values in it.
        if self.depth > 0 {
            self.world.values = caller;
        }
        self.world.memory.leave_scope(buffers);
        results
    }

    /// Runs iterations that may happen in any order: forwards, then backwards (`run`'s flag) from the same memory. If
    /// the two disagree the program has a race, or a reduction that is not commutative, and cannot be judged.
    pub fn in_any_order(&mut self, mut run: impl FnMut(&mut Self, bool) -> Result<Vec<Datum>>) -> Result<Vec<Datum>> {
        self.unordered(|m| if m.world.only_forwards { run(m, false) } else { m.in_both_orders(run) })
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
        let same = |a: &[Lane], b: &[Lane]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || !(a.is_bounded() || b.is_bounded()))
        };
        let buffers = self.world.memory.buffers.iter().zip(&after_backwards.buffers).take(shared);
        let agree = forwards.iter().zip(&backwards).all(|(a, b)| same(a.lanes(), b.lanes()))
            && buffers.into_iter().all(|(a, b)| Arc::ptr_eq(&a.lanes, &b.lanes) || same(&a.lanes, &b.lanes));
        if agree { Ok(forwards) } else { Err(ORDER_MATTERS) }
    }
}
