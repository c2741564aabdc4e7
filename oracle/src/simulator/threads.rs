//! The threads of one block: which of them run, what values they hold, and which way they branch.

use std::ops::Range;
use std::rc::Rc;

use plumbline_ir::decl::SEGMENT_SIZES;
use plumbline_ir::dialects::llvm::{Llvm, structure};
use plumbline_ir::{Attr, Op, Type, ValueId};
use rustc_hash::FxHashMap;

use super::access::Copies;
use super::memory::Memory;
use super::schedule::Schedule;
use super::word::{Column, Word};
use super::{Launch, amd, llvm, nvvm};
use crate::Site;
use crate::machine::{Machine, check_understood};
use crate::stop::{Result, Stop, Verified, ensure};

/// A step is one op in one warp, which takes longer than a step of the interpreter. So there is a lower limit too.
const MOST_STEPS: usize = 1 << 22;
/// Of a vector.
const MOST_ELEMENTS: usize = 64;

/// A column for each element of a scalar, a vector or a struct.
pub(super) type Value = Rc<[Column]>;

pub(super) struct Threads<'t, 'm> {
    pub machine: &'t mut Machine<'m>,
    pub launch: &'t Launch,
    pub memory: Memory,
    /// The block's place in the grid.
    pub position: [usize; 3],
    /// The threads that run the current op.
    pub active: Vec<bool>,
    /// Whether those are all that have not returned.
    pub converged: bool,
    pub copies: Copies,
    values: FxHashMap<ValueId, Value>,
    /// A struct's type is text, and is read only once.
    members: FxHashMap<Type, Rc<[Type]>>,
    steps: usize,
}

/// The operands of an op that takes `N` scalars.
pub(super) fn scalars<const N: usize>(args: &[Value]) -> Result<[&Column; N]> {
    ensure(args.len() == N && args.iter().all(|arg| arg.len() == 1))?;
    Ok(std::array::from_fn(|at| &args[at][0]))
}

pub(super) fn result_type(op: &Op) -> Result<&Type> {
    op.results.first().map(|result| &result.ty).verified()
}

/// For an op that is not declared: any other attribute that is not a dialect's own may change what it means.
pub(super) fn understands(op: &Op, names: &[&str]) -> Result<()> {
    let is_unknown = |name: &&str| !names.contains(name) && *name != SEGMENT_SIZES && !name.contains('.');
    match op.all_attrs().map(|(name, _)| name).find(is_unknown) {
        Some(name) => Err(Stop::unsupported(format_args!("the attribute `{name}` of {}", op.name()))),
        None => Ok(()),
    }
}

/// The case of an enum attribute, as in `#nvvm<shfl_kind bfly>` or `#nvvm.mma_layout<row>`.
pub(super) fn keyword<'o>(op: &'o Op, name: &str) -> Option<&'o str> {
    op.attr(name).and_then(Attr::body)?.split_whitespace().last()
}

impl<'t, 'm> Threads<'t, 'm> {
    pub fn new(machine: &'t mut Machine<'m>, launch: &'t Launch, memory: Memory) -> Threads<'t, 'm> {
        Threads {
            machine,
            launch,
            memory,
            position: [0; 3],
            active: vec![true; launch.warps * launch.warp_size],
            converged: true,
            copies: Copies::default(),
            values: FxHashMap::default(),
            members: FxHashMap::default(),
            steps: 0,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > MOST_STEPS { Err(Stop::Limit("steps")) } else { self.machine.spend(steps) }
    }

    /// The threads of the warp that `thread` is in.
    pub fn warp_of(&self, thread: usize) -> Range<usize> {
        let first = thread - self.lane_of(thread);
        first..first + self.launch.warp_size
    }

    pub fn lane_of(&self, thread: usize) -> usize {
        thread % self.launch.warp_size
    }

    /// A word for each thread that runs. The others get garbage.
    pub fn each(&self, mut word: impl FnMut(usize) -> Result<Word>) -> Result<Column> {
        let words = self.active.iter().enumerate();
        words.map(|(thread, &is_active)| if is_active { word(thread) } else { Ok(Word::GARBAGE) }).collect()
    }

    /// A number that each thread knows of itself, such as its lane.
    pub fn numbered(&self, number: impl Fn(usize) -> usize) -> Column {
        (0..self.active.len()).map(|thread| Word::exact(number(thread) as u64)).collect()
    }

    /// `new` in the threads that run, and `old` in the others.
    pub fn merged(&self, new: &Column, old: &Column) -> Column {
        let words = self.active.iter().enumerate();
        words.map(|(thread, &is_active)| if is_active { new.at(thread) } else { old.at(thread) }).collect()
    }

    /// For an op that `size` threads must run together.
    pub fn ensure_groups_of(&self, size: usize) -> Result<()> {
        let is_whole = |group: &[bool]| group.len() == size && group.iter().all(|&is_active| is_active == group[0]);
        match self.active.chunks(size).all(is_whole) {
            true => Ok(()),
            false => Err(Stop::Unclear("only some of the threads that share an op run it")),
        }
    }

    /// A bit for each lane of the thread's warp, set where the lane runs and `predicate` holds.
    pub fn ballot(&self, thread: usize, predicate: &Column) -> Word {
        let voters = (0..).zip(self.warp_of(thread)).filter(|&(_, voter)| self.active[voter]);
        voters.fold(Word::exact(0), |votes, (lane, voter)| votes.with_field(lane, predicate.at(voter).field(0, 1)))
    }

    pub fn barrier(&mut self) -> Result<()> {
        if !self.converged {
            return Err(Stop::Unclear("the threads of a block do not reach a barrier together"));
        }
        self.memory.races.barrier();
        Ok(())
    }

    /// The fields of a struct. Any other type is its own only member, and `void` has none.
    pub fn members(&mut self, ty: &Type) -> Rc<[Type]> {
        let read = || match structure(ty) {
            Type::Tuple(fields) => fields.iter().cloned().collect(),
            Type::Opaque(text) if &*text == "!llvm.void" => Rc::default(),
            other => [other].into(),
        };
        self.members.entry(ty.clone()).or_insert_with(read).clone()
    }

    /// How many columns hold values of these types.
    pub fn columns(types: &[Type]) -> Result<usize> {
        let count = |ty: &Type| match ty {
            Type::Tuple(_) => Err(Stop::unsupported("a struct in a struct")),
            _ if amd::is_buffer(ty) => Ok(2),
            _ => ty.element_count().filter(|count| (1..=MOST_ELEMENTS).contains(count)).verified(),
        };
        types.iter().map(count).sum()
    }

    /// Runs the block of the grid at `position`.
    pub fn run(&mut self, schedule: &Schedule<'_>, position: [usize; 3], args: &[Column]) -> Result<()> {
        let parameters = schedule.blocks[0].args.iter().zip(args);
        self.values = parameters.map(|(parameter, arg)| (parameter.id, [arg.clone()].into())).collect();
        (self.position, self.copies) = (position, Copies::default());
        self.spend(self.launch.shared_bytes / 256)?;
        self.memory.start_block();
        // The block that each thread waits for, until it returns.
        let mut waiting = vec![Some(0); self.active.len()];
        while let Some(&place) = waiting.iter().flatten().min() {
            self.active = waiting.iter().map(|&at| at == Some(place)).collect();
            self.converged = waiting.iter().flatten().all(|&at| at == place);
            let ops = &schedule.blocks[place].ops;
            ensure(!ops.is_empty())?;
            for (at, op) in ops.iter().enumerate() {
                let args = op.operands.iter().map(|operand| self.values.get(&operand.id).cloned());
                let args = args.collect::<Option<Vec<_>>>().verified()?;
                for dead in op.operands.iter().filter(|it| schedule.last_uses.get(&it.id) == Some(&(place, at))) {
                    self.values.remove(&dead.id);
                }
                self.spend(self.launch.warps)?;
                let ran = if at + 1 < ops.len() {
                    self.step(op, &args)
                } else {
                    self.branch(schedule, op, &args, &mut waiting)
                };
                ran.inspect_err(|_| self.machine.site = Some(Site::new(op, &[])))?;
            }
        }
        Ok(())
    }

    fn step(&mut self, op: &Op, args: &[Value]) -> Result<()> {
        check_understood(op)?;
        let columns = match op.name().split_once('.') {
            Some(("llvm", _)) => llvm::eval(self, op, args)?,
            Some(("nvvm", name)) if self.launch.warp_size == 32 => nvvm::eval(self, name, op, args)?,
            Some(("rocdl", name)) if self.launch.warp_size == 64 => amd::eval(self, name, op, args)?,
            _ => return Err(Stop::unsupported(op.name())),
        };
        if self.memory.races.site.is_none() && !self.memory.races.found.is_empty() {
            self.memory.races.site = Some(Site::new(op, &[]));
        }
        match &op.results[..] {
            [] => Ok(()),
            [result] => self.set(result, columns.into()),
            _ => None.verified(),
        }
    }

    fn set(&mut self, name: &plumbline_ir::Value, value: Value) -> Result<()> {
        let members = self.members(&name.ty);
        ensure(value.len() == Threads::columns(&members)?)?;
        let value = match self.values.get(&name.id) {
            Some(old) if !self.converged => value.iter().zip(&**old).map(|(new, old)| self.merged(new, old)).collect(),
            _ => value,
        };
        self.values.insert(name.id, value);
        Ok(())
    }

    fn branch(
        &mut self,
        schedule: &Schedule<'_>,
        op: &Op,
        args: &[Value],
        waiting: &mut [Option<usize>],
    ) -> Result<()> {
        check_understood(op)?;
        let threads: Vec<usize> = (0..waiting.len()).filter(|&thread| self.active[thread]).collect();
        if op.is(Llvm::Return) {
            threads.iter().for_each(|&thread| waiting[thread] = None);
            return Ok(());
        }
        let mut taken = vec![None; waiting.len()];
        for &thread in &threads {
            taken[thread] = Some(match args.first().and_then(|condition| condition.first()) {
                _ if op.is(Llvm::Br) => 0,
                Some(condition) if op.is(Llvm::CondBr) => {
                    usize::from(condition.at(thread).decided("a condition")? == 0)
                }
                _ => return Err(Stop::unsupported(op.name())),
            });
        }
        let (passed, was_converged) = (op.successor_ranges().verified()?, self.converged);
        ensure(passed.len() == 1 + usize::from(op.is(Llvm::CondBr)))?;
        for (edge, (passed, &successor)) in passed.into_iter().zip(&op.successors).enumerate() {
            self.active = taken.iter().map(|&taken| taken == Some(edge)).collect();
            let followers: Vec<usize> = threads.iter().copied().filter(|&thread| self.active[thread]).collect();
            if followers.is_empty() {
                continue;
            }
            self.converged = was_converged && followers.len() == threads.len();
            let place = schedule.places[successor];
            followers.iter().for_each(|&thread| waiting[thread] = Some(place));
            for (parameter, arg) in schedule.blocks[place].args.iter().zip(&args[passed]) {
                self.set(parameter, arg.clone())?;
            }
        }
        Ok(())
    }
}
