//! Runs a function on constants, and collects what its caller could see.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use plumbline_ir::source_signature::{parameter_types, source_signature};
use plumbline_ir::{Attr, Attrs, Module, Op, ValueId};
use rustc_hash::FxHashMap;

use crate::machine::Machine;
use crate::memory::Storage;
use crate::resolved::Functions;
use crate::stop::{Result, Stop, Stopped, Verified};
use crate::{Abort, Effects, Global, Output, State, World, dialects, input, scalable, simulator};

/// About one step for each op and for each lane that it computes. In a long run, scalar ops and contractions count less.
pub const DEFAULT_STEPS: u64 = 50_000_000;

#[derive(Debug)]
pub struct Interpreter<'m> {
    pub(crate) symbols: FxHashMap<&'m str, &'m Op>,
    /// Those of the module.
    attrs: Option<&'m Attrs>,
    functions: Functions,
    steps: u64,
    loose_floats: bool,
    vscale: usize,
    is_scalable: OnceLock<bool>,
    taken: AtomicU64,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The results, then the memref arguments that are still alive. None after a failed assertion.
    pub outputs: Vec<Output>,
    pub effects: Effects,
    pub steps: u64,
    /// Whether any op computed poison or computed with uninitialised data, even if that reached no output.
    pub saw_poison: bool,
}

impl<'m> Interpreter<'m> {
    pub fn new(module: &'m Module) -> Interpreter<'m> {
        Interpreter { attrs: Some(&module.attrs), ..Interpreter::of(&module.ops) }
    }

    fn of(ops: impl IntoIterator<Item = &'m Op>) -> Interpreter<'m> {
        let symbols = ops.into_iter().filter_map(|op| Some((op.symbol()?, op))).collect();
        Interpreter {
            symbols,
            attrs: None,
            functions: Functions::default(),
            steps: DEFAULT_STEPS,
            loose_floats: false,
            vscale: 1,
            is_scalable: OnceLock::new(),
            taken: AtomicU64::new(0),
        }
    }

    /// The same program on hardware whose scalable vectors are `vscale` times their least length. The default is 1.
    pub fn at_vscale(&self, vscale: usize) -> Interpreter<'m> {
        let (steps, loose_floats) = (self.steps, self.loose_floats);
        Interpreter { steps, loose_floats, vscale, ..Interpreter::of(self.symbols.values().copied()) }
    }

    pub(crate) fn is_scalable(&self) -> bool {
        *self.is_scalable.get_or_init(|| self.symbols.values().any(|op| scalable::is_scalable(op)))
    }

    pub fn with_step_limit(self, steps: u64) -> Interpreter<'m> {
        Interpreter { steps, ..self }
    }

    /// For a compiler that flushes subnormals and regroups float arithmetic: what that may change gets wider bounds.
    pub fn with_loose_floats(self, loose_floats: bool) -> Interpreter<'m> {
        Interpreter { loose_floats, ..self }
    }

    /// Runs each op from its text, without resolved code. That is slower, and must give the same.
    #[doc(hidden)]
    pub fn unresolved(self) -> Interpreter<'m> {
        Interpreter { functions: Functions::none(), ..self }
    }

    /// Over all its runs so far, however they ended.
    pub fn steps_taken(&self) -> u64 {
        self.taken.load(Ordering::Relaxed)
    }

    pub fn set_step_limit(&mut self, steps: u64) {
        self.steps = steps;
    }

    /// Runs `entry` on one constant for each argument. That for a memref holds its contents.
    pub fn run(&self, entry: &str, inputs: &[Attr]) -> Result<Evaluation> {
        self.run_explained(entry, inputs).map_err(|stopped| stopped.stop)
    }

    /// [`Interpreter::run`], which also says where a run stopped and what it had printed by then.
    pub fn run_explained(&self, entry: &str, inputs: &[Attr]) -> std::result::Result<Evaluation, Box<Stopped>> {
        let mut world = World::default();
        let run = self.run_in(&mut world, entry, inputs)?;
        match self.check_other_orders(&world, entry, inputs, &run) {
            Ok(()) => Ok(run),
            Err(stop) => Err(Box::new(Stopped { stop, site: None, events: Vec::new() })),
        }
    }

    /// The last value of each of the entry's SSA values that ended up exact, as a constant.
    pub fn observe(&self, entry: &str, inputs: &[Attr]) -> FxHashMap<ValueId, Attr> {
        let mut world = World { keeps_values: true, ..World::default() };
        // What was computed before a stop is still worth having.
        _ = self.run_in(&mut world, entry, inputs);
        let mut observed = FxHashMap::default();
        let mut visit = |op: &Op| {
            for value in op.results.iter().chain(op.blocks().flat_map(|block| &block.args)) {
                let datum = world.values.get(&value.id).and_then(|datum| world.memory.contents(datum).ok());
                let exact = datum.filter(|datum| datum.lanes().iter().all(|lane| lane.state <= State::Inexact));
                observed.extend(exact.and_then(|datum| datum.to_attr(&value.ty)).map(|attr| (value.id, attr)));
            }
        };
        self.symbols.get(entry).into_iter().for_each(|function| function.walk(&mut visit));
        observed
    }

    /// Runs one op among the values that `world` holds. Generators build programs this way.
    #[doc(hidden)]
    pub fn step(&self, world: &mut World, op: &Op) -> Result<()> {
        world.steps_left = self.steps;
        if !scalable::is_scalable(op) {
            return Machine::new(&self.symbols, &self.functions, world).inside_function().step(op);
        }
        let (symbols, op) = (self.fixed_symbols(), scalable::fixed(op, self.vscale));
        let fixed = Interpreter::of(&symbols);
        Machine::new(&fixed.symbols, &fixed.functions, world).inside_function().step(&op)
    }

    fn fixed_symbols(&self) -> Vec<Op> {
        self.symbols.values().map(|op| scalable::fixed(op, self.vscale)).collect()
    }

    pub(crate) fn run_in(
        &self,
        world: &mut World,
        entry: &str,
        inputs: &[Attr],
    ) -> std::result::Result<Evaluation, Box<Stopped>> {
        if self.is_scalable() {
            let parameters = self.symbols.get(entry).map(|function| parameter_types(function)).unwrap_or_default();
            let mut inputs = inputs.to_vec();
            for (input, parameter) in inputs.iter_mut().zip(&parameters) {
                *input = scalable::fixed_input(input, parameter, self.vscale);
            }
            let (symbols, steps, loose_floats) = (self.fixed_symbols(), self.steps, self.loose_floats);
            let fixed = Interpreter { steps, loose_floats, is_scalable: false.into(), ..Interpreter::of(&symbols) };
            let run = fixed.run_in(world, entry, &inputs);
            self.taken.fetch_add(fixed.steps_taken(), Ordering::Relaxed);
            return run;
        }
        (world.steps_left, world.loose_floats) = (self.steps, self.loose_floats);
        let (mut machine, mut effects) = (Machine::new(&self.symbols, &self.functions, world), Effects::default());
        let ended = run_entry(&mut machine, self.attrs, entry, inputs, &mut effects);
        self.taken.fetch_add(self.steps.saturating_sub(machine.world.steps_left), Ordering::Relaxed);
        let (events, site) = (machine.trace.events, machine.site);
        let outputs = match ended {
            Ok(outputs) => outputs,
            Err(Stop::AssertionFailed { message, offset, unordered }) => {
                effects.abort = Some(Abort { message, offset, unordered });
                Vec::new()
            }
            Err(stop) => return Err(Box::new(Stopped { stop, site, events })),
        };
        effects.events = events;
        Ok(Evaluation {
            outputs,
            effects,
            steps: self.steps.saturating_sub(world.steps_left),
            saw_poison: world.saw_poison,
        })
    }
}

fn run_entry(
    machine: &mut Machine<'_>,
    attrs: Option<&Attrs>,
    entry: &str,
    inputs: &[Attr],
    effects: &mut Effects,
) -> Result<Vec<Output>> {
    if let (Some(attrs), Some(&function)) = (attrs, machine.symbols.get(entry))
        && simulator::is_kernel(attrs, function)
    {
        return simulator::launch(machine, attrs, function, inputs);
    }
    let function = machine.symbol(entry)?;
    let launched = dialects::tpu::launch(machine, function, inputs)
        .or_else(|| dialects::triton::launch(machine, attrs, function, inputs));
    let outputs = match launched {
        Some(outputs) => outputs?,
        None => call(machine, function, inputs, effects)?,
    };
    effects.globals = Global::all(machine)?;
    Ok(outputs)
}

fn call(machine: &mut Machine<'_>, function: &Op, inputs: &[Attr], effects: &mut Effects) -> Result<Vec<Output>> {
    function.block(0).ok_or_else(|| Stop::unsupported("a function without a body"))?;
    let (parameters, source) = (parameter_types(function), source_signature(function));
    let args = input::arguments(&mut machine.world.memory, &parameters, inputs)?;
    let results = match source {
        Some(source) => dialects::llvm::boundary::call_lowered(machine, function, source, &args)?,
        None => machine.call(function, args.clone())?,
    };
    dialects::asynchronous::finish(machine)?;
    let results = match source.or_else(|| plumbline_ir::signature(function)) {
        Some(signature) => signature.results.iter().cloned().zip(results).collect(),
        None => dialects::llvm::typed_results(function, results).verified()?,
    };
    let (memory, mut outputs) = (&machine.world.memory, Vec::new());
    for (ty, datum) in results {
        outputs.push(Output { ty, argument: None, datum: memory.contents(&datum)? });
    }
    for (position, (parameter, datum)) in parameters.iter().zip(&args).enumerate() {
        let Ok(memref) = datum.memref() else { continue };
        if memory.buffers[memref.buffer].storage == Storage::Freed {
            effects.freed.push(position);
        } else {
            outputs.push(Output { ty: parameter.clone(), argument: Some(position), datum: memory.contents(datum)? });
        }
    }
    Ok(outputs)
}
