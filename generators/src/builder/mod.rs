//! Builds a program one op at a time, running each op on a few inputs as it goes. An op that is ill-typed, undefined on
//! one of them, or missing from the target is turned down, so a dialect's builders may simply try things.
//!
//! A builder that fails needs no cleaning up: whatever it added is rolled back.

mod operands;
mod regions;
mod regular;
mod stand_ins;
mod types;

pub(crate) use regions::Sample;

use arbitrary::Unstructured;

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Module, Op, OpKind, Scope, Type, Value, ValueId, update_signature, verify_op};
use plumbline_oracle::{Datum, Interpreter, Memory, State, World};
use rustc_hash::FxHashSet;

use crate::config::{self, WORLDS};
use crate::dialects::{self, Recipe};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};
use crate::{NoCandidate, Profile, Program, learned};

#[derive(Clone)]
struct Entry {
    value: Value,
    used: bool,
    retired: bool,
}

pub(crate) struct Builder<'a, 'u> {
    pub u: &'a mut Unstructured<'u>,
    pub profile: &'a Profile,
    pub spelling: &'a Spelling,
    /// Holds the symbols defined so far. The entry function joins it last.
    pub module: Module,
    /// The program so far, run on each of a few inputs. All have the same run-time shapes.
    worlds: Vec<World>,
    /// The entry's arguments, each with its input in every world.
    parameters: Vec<(Value, Vec<Attr>)>,
    /// The ops of each open block, outermost first.
    open: Vec<Vec<Op>>,
    /// The values in scope, oldest first. Those before `floor` are outside an isolated op.
    pool: Vec<Entry>,
    floor: usize,
    isolated: bool,
    /// Regions to be spliced into the function's body, by the id of their op's first result.
    spliced: Vec<ValueId>,
    /// Only scalars are made and picked.
    scalar: bool,
    /// The values that have no data in any world. As arguments they have no inputs either.
    dataless: FxHashSet<ValueId>,
}

/// What [`Builder::attempt`] goes back to.
struct Checkpoint {
    symbols: usize,
    ops: usize,
    pool: Vec<Entry>,
    memories: Vec<Memory>,
}

impl Draw for Builder<'_, '_> {
    fn below(&mut self, count: usize) -> usize {
        self.u.below(count)
    }

    fn seed(&mut self) -> u64 {
        self.u.seed()
    }
}

impl<'a, 'u> Builder<'a, 'u> {
    pub fn new(u: &'a mut Unstructured<'u>, profile: &'a Profile, spelling: &'a Spelling) -> Self {
        Builder {
            u,
            profile,
            spelling,
            module: Module::default(),
            worlds: vec![World::default(); WORLDS],
            parameters: Vec::new(),
            open: vec![Vec::new()],
            pool: Vec::new(),
            floor: 0,
            isolated: false,
            spliced: Vec::new(),
            scalar: false,
            dataless: FxHashSet::default(),
        }
    }

    /// Builds the entry function. It returns every value that nothing else uses.
    pub fn program(mut self, required: &[OpKind]) -> Result<Program> {
        let length = self.profile.longest.min(1) + self.below(self.profile.longest);
        if self.profile.ranges {
            for _ in 0..self.within(config::BOUNDED_VALUES) {
                _ = self.attempt(dialects::bounded);
            }
        }
        self.ops(length / 2);
        for &kind in required {
            (0..config::REQUIRED_TRIES).find(|_| self.build(kind).is_ok()).candidate()?;
        }
        for description in &self.profile.learned.required {
            (0..config::REQUIRED_TRIES).find(|_| learned::add(&mut self, description).is_ok()).candidate()?;
        }
        self.ops(length - length / 2);
        let results = self.observe()?;
        let ops = self.open.pop().candidate()?;
        self.module.ops.push(dialects::entry_function(ops, &self.spliced, &results));
        self.module.remove_dead_ops();
        if self.module.counted_ops().is_empty() && required.is_empty() && !self.module.has_described_ops() {
            return Err(NoCandidate);
        }

        let mut used = std::collections::BTreeSet::new();
        self.module.walk(&mut |op| used.extend(op.operands.iter().map(|operand| operand.id)));
        self.parameters.retain(|(parameter, _)| used.contains(&parameter.id));
        let entry = self.module.function_mut(Program::ENTRY).candidate()?;
        entry.regions[0].blocks[0].args = self.parameters.iter().map(|(parameter, _)| parameter.clone()).collect();
        update_signature(entry);
        let input = |world: usize| self.parameters.iter().map(|(_, inputs)| inputs.get(world).cloned()).collect();
        let mut inputs: Vec<Vec<Attr>> = (0..WORLDS).filter_map(input).collect();
        inputs.dedup();
        Ok(Program { module: self.module, inputs })
    }

    /// The values for the function to return. Buffers and functions cannot be returned, so buffers are read.
    fn observe(&mut self) -> Result<Vec<Value>> {
        for buffer in self.visible(|value| value.ty.is_memref()) {
            if !self.is_argument(&buffer) {
                _ = self.attempt(|b| dialects::observe_buffer(b, &buffer));
            }
        }
        for value in self.unused(|value| self.profile.ranges && value.ty.is_scalar() && value.ty.width() > Some(1)) {
            for _ in 0..self.within(config::RANGE_PROBES) {
                _ = self.attempt(|b| dialects::probe_range(b, &value));
            }
        }
        let computed = |value: &Value| {
            !self.is_argument(value) && self.definition(value).is_none_or(|op| !dialects::is_literal(op))
        };
        let returnable = |value: &Value| value.ty.has_numbers() && !value.ty.is_memref() && computed(value);
        let mut results = self.unused(returnable);
        if results.is_empty() {
            results.extend(self.visible(returnable).pop());
        }
        results.extend(self.loose_results().into_iter().filter(|value| self.dataless.contains(&value.id)));
        let writes = self.parameters.iter().any(|(parameter, _)| parameter.ty.is_memref())
            || self.open.iter().flatten().chain(&self.module.ops).any(Op::has_described_ops);
        (writes || !results.is_empty()).then_some(results).candidate()
    }

    /// Adds about `count` ops from the profile.
    pub fn ops(&mut self, count: usize) {
        if self.profile.learned.ops.is_empty() {
            return self.ops_from(&self.profile.ops, count);
        }
        for _ in 0..count {
            let added = self.chance(self.profile.learned_percent)
                && (0..config::OP_TRIES).any(|_| learned::add_any(self).is_ok());
            if !added {
                self.ops_from(&self.profile.ops, 1);
            }
        }
    }

    /// Adds about `count` ops of scalar arithmetic, which is all that many regions may hold.
    pub fn scalar_ops(&mut self, count: usize) {
        self.scalars_only(|b| b.ops_from(&b.profile.fillers, count));
    }

    /// Runs `build` with regular ops held to scalars.
    pub fn scalars_only<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scalar, true);
        let built = build(self);
        self.scalar = outer;
        built
    }

    fn ops_from(&mut self, kinds: &[(OpKind, usize)], count: usize) {
        let (mut built, mut last) = (0, None);
        for _ in 0..count * config::OP_TRIES {
            if built == count {
                return;
            }
            let follower = self.sometimes(config::FOLLOWER_PERCENT, last).map(|last| dialects::follower(self, last));
            let Some(kind) = follower.or_else(|| self.weighted(kinds).copied()) else { return };
            last = self.build(kind).ok().map(|()| kind);
            built += usize::from(last.is_some());
            if let Some(kind) = last {
                dialects::follow_up(self, kind);
            }
        }
    }

    /// Adds an op of this kind, by its recipe, or changes nothing.
    pub fn build(&mut self, kind: impl Into<OpKind>) -> Result<()> {
        let kind = kind.into();
        match dialects::recipe(kind) {
            _ if !self.spelling.has(kind) => Err(NoCandidate),
            Recipe::Regular(_) => self.attempt(|b| b.regular(kind, None).map(drop)),
            Recipe::Built(_, build) => self.attempt(|b| build(b, kind)),
            Recipe::PartOf(whole) => self.build(whole),
            Recipe::Never => Err(NoCandidate),
        }
    }

    /// Runs `build`, and takes back everything that it added if it fails.
    pub fn attempt<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let checkpoint = Checkpoint {
            symbols: self.module.ops.len(),
            ops: self.open.last().map_or(0, Vec::len),
            pool: self.pool.clone(),
            memories: self.memories(),
        };
        let parameters = self.parameters.len();
        build(self).inspect_err(|_| {
            self.module.ops.truncate(checkpoint.symbols);
            self.open.last_mut().into_iter().for_each(|ops| ops.truncate(checkpoint.ops));
            self.parameters.truncate(parameters);
            self.pool = checkpoint.pool;
            self.restore(checkpoint.memories);
        })
    }

    fn memories(&self) -> Vec<Memory> {
        self.worlds.iter().map(|world| world.memory.clone()).collect()
    }

    fn restore(&mut self, memories: Vec<Memory>) {
        self.worlds.iter_mut().zip(memories).for_each(|(world, memory)| world.memory = memory);
    }

    /// Appends `op` with results of these types, if it is well-typed and defined on every input. After a failure,
    /// memory may be half written: give up, or call this inside [`Builder::attempt`].
    pub fn emit(&mut self, mut op: Op, results: &[Type]) -> Result<Vec<Value>> {
        op.results = self.module.new_values(results);
        op.drop_defaults();
        let defines_operand = |earlier: &&Op| {
            earlier.results.iter().any(|result| op.operands.iter().any(|operand| operand.id == result.id))
        };
        let scope = match op.def().candidate()? {
            def if def.rules.is_empty() => Scope::default(),
            _ => Scope::partial(&self.module, self.open.iter().flatten().filter(defines_operand)),
        };
        if self.spelling.lacks(&op) || !dialects::suits_its_types(&op) || !verify_op(&op, &scope).is_empty() {
            return Err(NoCandidate);
        }
        if !self.profile.learned.is_empty() && op.has_described_ops() {
            return self.emit_unrun(op);
        }
        let interpreter = Interpreter::new(&self.module).with_step_limit(config::OP_STEPS);
        for world in &mut self.worlds {
            interpreter.step(world, &op).ok().candidate()?;
        }
        let unusable = |datum: &Datum| {
            let poisoned = op.constant().is_none() && datum.lanes().iter().any(|lane| lane.state == State::Poison);
            let extent = datum.dims().iter().map(|&size| size.max(1)).fold(1, usize::saturating_mul);
            poisoned
                || extent > if datum.dims().contains(&0) { config::LARGEST_EMPTY_EXTENT } else { config::LARGEST_VALUE }
        };
        if op.results.iter().filter_map(|result| self.datum(result)).any(unusable) {
            return Err(NoCandidate);
        }
        self.append(&op.results.clone(), op)
    }

    pub fn emit_one(&mut self, op: Op, result: Type) -> Result<Value> {
        self.emit(op, &[result])?.pop().candidate()
    }

    /// Appends an op that cannot run on its own, such as `linalg.index`. Its results act like `samples` from here on.
    pub fn emit_like(&mut self, op: Op, samples: &[Sample]) -> Result<Vec<Value>> {
        if self.spelling.lacks(&op) {
            return Err(NoCandidate);
        }
        let results = self.sampled(samples);
        self.append(&results, op.with_results(results.clone()))
    }

    fn append(&mut self, results: &[Value], op: Op) -> Result<Vec<Value>> {
        op.walk(&mut |inner| inner.operands.iter().for_each(|operand| self.mark_used(operand)));
        self.offer(results);
        self.open.last_mut().candidate()?.push(op);
        Ok(results.to_vec())
    }

    fn offer(&mut self, values: &[Value]) {
        self.pool.extend(values.iter().map(|value| Entry { value: value.clone(), used: false, retired: false }));
    }

    pub fn mark_used(&mut self, value: &Value) {
        self.pool.iter_mut().filter(|entry| entry.value.id == value.id).for_each(|entry| entry.used = true);
    }

    /// Takes a value out of reach of later ops, as after freeing it.
    pub fn retire(&mut self, value: &Value) {
        self.pool.iter_mut().filter(|entry| entry.value.id == value.id).for_each(|entry| entry.retired = true);
    }

    /// The value on the first input.
    pub fn datum(&self, value: &Value) -> Option<&Datum> {
        self.worlds[0].values.get(&value.id)
    }

    /// The value on each input, with that input's memory.
    pub fn data(&self, value: &Value) -> impl Iterator<Item = (&Datum, &Memory)> {
        self.worlds.iter().filter_map(|world| Some((world.values.get(&value.id)?, &world.memory)))
    }

    /// The run-time sizes of a shaped value.
    pub fn sizes(&self, value: &Value) -> Vec<i64> {
        match self.datum(value) {
            Some(datum) => datum.dims().iter().map(|&size| size as i64).collect(),
            None => value.ty.dims().unwrap_or_default().to_vec(),
        }
    }

    /// The op that defines a value, if it is in an open block.
    pub fn definition(&self, value: &Value) -> Option<&Op> {
        self.open.iter().flatten().rev().find(|op| op.results.iter().any(|result| result.id == value.id))
    }

    pub fn is_argument(&self, value: &Value) -> bool {
        self.parameters.iter().any(|(parameter, _)| parameter.id == value.id)
    }

    /// How many regions lie between here and the entry function's body.
    pub fn depth(&self) -> usize {
        self.open.len() - 1
    }

    /// A symbol name that is not taken.
    pub fn fresh_symbol(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.module.ops.len())
    }

    /// Has the blocks of the op that gave `result` become blocks of the function itself.
    pub fn splice(&mut self, result: &Value) {
        self.spliced.push(result.id);
    }
}
