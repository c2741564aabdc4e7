//! Runs a function on constants, and collects what its caller could see.

use std::fmt;

use plumbline_ir::{Attr, Literal, Module, Op, Type, ValueId};
use rustc_hash::FxHashMap;

use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, State, World, dialects};

/// About one step for each op and for each lane that it computes.
pub const DEFAULT_STEPS: u64 = 50_000_000;

#[derive(Debug)]
pub struct Interpreter<'m> {
    symbols: FxHashMap<&'m str, &'m Op>,
    steps: u64,
    loose_floats: bool,
}

/// A result, or the final contents of a memref argument.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    pub ty: Type,
    /// The argument's position, if it is one.
    pub argument: Option<usize>,
    #[doc(hidden)]
    pub datum: Datum,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The results, then the memref arguments.
    pub outputs: Vec<Output>,
    pub steps: u64,
    /// Whether poison or uninitialised data arose anywhere, even if it reached no output.
    pub saw_poison: bool,
}

impl<'m> Interpreter<'m> {
    pub fn new(module: &'m Module) -> Interpreter<'m> {
        let symbols = module.ops.iter().filter_map(|op| Some((op.symbol()?, op))).collect();
        Interpreter { symbols, steps: DEFAULT_STEPS, loose_floats: false }
    }

    pub fn with_step_limit(self, steps: u64) -> Interpreter<'m> {
        Interpreter { steps, ..self }
    }

    /// For a compiler that flushes subnormals and regroups float arithmetic: what that may change counts as inexact.
    pub fn with_loose_floats(self, loose_floats: bool) -> Interpreter<'m> {
        Interpreter { loose_floats, ..self }
    }

    pub fn set_step_limit(&mut self, steps: u64) {
        self.steps = steps;
    }

    /// Runs `entry` on one constant for each argument. That for a memref holds its contents.
    pub fn run(&self, entry: &str, inputs: &[Attr]) -> Result<Evaluation> {
        self.run_in(&mut World::default(), entry, inputs)
    }

    /// The last value of each of the entry's SSA values that ended up exact, as a constant.
    pub fn observe(&self, entry: &str, inputs: &[Attr]) -> FxHashMap<ValueId, Attr> {
        let mut world = World::default();
        // What was computed before a stop is still worth having.
        _ = self.run_in(&mut world, entry, inputs);
        let mut observed = FxHashMap::default();
        let mut visit = |op: &Op| {
            for value in op.results.iter().chain(op.blocks().flat_map(|block| &block.args)) {
                let datum = world.values.get(&value.id).and_then(|datum| contents(&world, datum).ok());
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
        Machine::new(&self.symbols, world).inside_function().step(op)
    }

    fn run_in(&self, world: &mut World, entry: &str, inputs: &[Attr]) -> Result<Evaluation> {
        (world.steps_left, world.loose_floats) = (self.steps, self.loose_floats);
        let mut machine = Machine::new(&self.symbols, world);
        let function = machine.symbol(entry)?;
        let outputs = match dialects::tpu::launch(&mut machine, function, inputs) {
            Some(outputs) => outputs?,
            None => call(&mut machine, function, inputs)?,
        };
        Ok(Evaluation { outputs, steps: self.steps - world.steps_left, saw_poison: world.saw_poison })
    }
}

impl World {
    /// The value of an argument of type `ty`, given as a constant. A memref gets a buffer of its own.
    pub fn argument(&mut self, ty: &Type, input: &Attr) -> Result<Datum> {
        let datum = Datum::from_attr(input)?;
        let alike = input.ty().is_some_and(|given| {
            (given.width(), given.float(), given.shaped().is_some()) == (ty.width(), ty.float(), ty.shaped().is_some())
        });
        if !alike || !datum.fits(ty) || ty.is_scalable() {
            return Err(Stop::unsupported("a signature that the inputs do not fit"));
        }
        if !ty.is_memref() {
            return Ok(datum);
        }
        let memref = self.memory.allocate(ty, datum.dims(), Storage::Argument)?;
        self.memory.write(&memref, datum.array()?)?;
        Ok(memref.into())
    }
}

/// What a memref shows; any other value as it is.
fn contents(world: &World, datum: &Datum) -> Result<Datum> {
    if let Datum::MemRef(memref) = datum { world.memory.read(memref).map(Datum::from) } else { Ok(datum.clone()) }
}

fn call(machine: &mut Machine<'_>, function: &Op, inputs: &[Attr]) -> Result<Vec<Output>> {
    let parameters = &function.block(0).ok_or_else(|| Stop::unsupported("a function without a body"))?.args;
    if parameters.len() != inputs.len() {
        return Err(Stop::unsupported("a signature that the inputs do not fit"));
    }
    let args = parameters.iter().zip(inputs).map(|(parameter, input)| {
        machine.world.argument(&plumbline_ir::dialects::llvm::structure(&parameter.ty), input)
    });
    let args = args.collect::<Result<Vec<_>>>()?;
    let results = machine.call(function, args.clone())?;
    let results = match plumbline_ir::dialects::func::signature(function) {
        Some(signature) => signature.results.iter().cloned().zip(results).collect(),
        None => dialects::llvm::typed_results(function, results).verified()?,
    };
    let results = results.into_iter().map(|(ty, datum)| (ty, None, datum));
    let arguments = parameters.iter().zip(args).enumerate().filter(|(_, (parameter, _))| parameter.ty.is_memref());
    let arguments = arguments.map(|(position, (parameter, datum))| (parameter.ty.clone(), Some(position), datum));
    results
        .chain(arguments)
        .map(|(ty, argument, datum)| Ok(Output { ty, argument, datum: contents(machine.world, &datum)? }))
        .collect()
}

fn write_lanes(f: &mut fmt::Formatter<'_>, lanes: &[Lane], dims: &[usize], elem: &Type) -> fmt::Result {
    let Some((&dim, inner)) = dims.split_first() else {
        return lanes.iter().try_for_each(|lane| {
            let literal = Attr::Scalar(lane.bits, elem.clone());
            match lane.state {
                State::Exact | State::Approximate | State::Inexact => write!(f, "{}", Literal(&literal)),
                State::Unspecified => f.write_str("unspecified"),
                State::Uninitialised => f.write_str("uninitialised"),
                State::Poison => f.write_str("poison"),
            }
        });
    };
    f.write_str("[")?;
    for (i, row) in lanes.chunks((lanes.len() / dim.max(1)).max(1)).enumerate() {
        f.write_str(if i > 0 { ", " } else { "" })?;
        write_lanes(f, row, inner, elem)?;
    }
    f.write_str("]")
}

fn write_datum(f: &mut fmt::Formatter<'_>, datum: &Datum, ty: &Type) -> fmt::Result {
    match (datum, ty) {
        (Datum::Scalar(lane), _) => write_lanes(f, &[*lane], &[], ty),
        (Datum::Array(array), _) => {
            f.write_str("dense<")?;
            if !array.lanes.is_empty() {
                write_lanes(f, &array.lanes, &array.dims, ty.elem())?;
            }
            f.write_str(">")
        }
        (Datum::Function(name), _) => write!(f, "@{name}"),
        (Datum::Tuple(items), Type::Tuple(types)) => {
            f.write_str("(")?;
            for (i, (item, ty)) in items.iter().zip(types.iter()).enumerate() {
                f.write_str(if i > 0 { ", " } else { "" })?;
                write_datum(f, item, ty)?;
            }
            f.write_str(")")
        }
        _ => f.write_str("opaque"),
    }
}

/// An MLIR literal without its type, with words in place of the lanes that have no value.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_datum(f, &self.datum, &self.ty)
    }
}

impl Output {
    /// Its type, with the sizes that it had at run time.
    pub fn runtime_type(&self) -> Type {
        self.ty.with_dims(&self.datum.dims().iter().map(|&dim| dim as i64).collect::<Vec<_>>())
    }
}
