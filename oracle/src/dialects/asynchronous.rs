//! The meaning of `async` ops. A task runs to its end as soon as it is made. A program that makes tasks is then run in
//! two other legal orders, and is not judged unless all agree.
//!
//! A coroutine always resumes at once, and references are not counted.

use std::ops::Range;
use std::sync::Arc;

use plumbline_ir::dialects::func::function;
use plumbline_ir::dialects::unverified::asynchronous::{Async, holds_value};
use plumbline_ir::{Attr, Op, Value};
use rustc_hash::FxHashSet;

use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Comparison, Datum, Evaluation, Interpreter, Lane, State, World, compare};

const MAX_HANDLES: usize = 1 << 20;
/// Any number would do.
const WORKER_THREADS: i64 = 4;
const NOT_READY: Stop = Stop::Unclear("a task waits for what is not ready in the order that the interpreter takes");

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Order {
    #[default]
    AtOnce,
    WhenAwaited,
    /// Any wait runs all the tasks that are left, the newest first.
    NewestFirst,
}

/// A token, a value or a group.
#[derive(Clone, Debug, PartialEq)]
enum Handle {
    Deferred(Arc<Task>),
    Unavailable(Option<Datum>),
    Available(Option<Datum>),
    Group { size: usize, members: Vec<usize> },
}

/// An `async.execute` that is put off.
#[derive(Debug, PartialEq)]
struct Task {
    /// Its body, which takes the captured values after its own arguments.
    function: Op,
    operands: Vec<usize>,
    captured: Vec<Datum>,
    results: Range<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tasks {
    order: Order,
    handles: Vec<Handle>,
    /// The tokens of the deferred tasks, oldest first.
    deferred: Vec<usize>,
    is_in_task: bool,
    were_made: bool,
}

impl Tasks {
    /// Which handle it is must not show in any result.
    fn add(&mut self, handle: Handle) -> Result<Datum> {
        if self.handles.len() == MAX_HANDLES {
            return Err(Stop::Limit("tasks"));
        }
        self.handles.push(handle);
        Ok(Lane::new(self.handles.len() as u128, State::Unknown).into())
    }

    fn position(&self, handle: &Datum) -> Result<usize> {
        (handle.lane()?.bits as usize).checked_sub(1).filter(|&position| position < self.handles.len()).verified()
    }

    fn get(&mut self, handle: &Datum) -> Result<&mut Handle> {
        let position = self.position(handle)?;
        Ok(&mut self.handles[position])
    }

    /// What the last `count` of some available handles hold.
    fn values(&self, handles: &[usize], count: usize) -> Result<Vec<Datum>> {
        let value = |&handle: &usize| match &self.handles[handle] {
            Handle::Available(value) => value.clone().verified(),
            _ => Err(NOT_READY),
        };
        handles[handles.len().checked_sub(count).verified()?..].iter().map(value).collect()
    }
}

pub(super) fn eval(m: &mut Machine<'_>, kind: Async, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    use Async::*;
    let tasks = &mut m.world.memory.tasks;
    let result = match kind {
        Execute => return execute(m, op, args),
        Call => {
            let mut values = in_task(m, |m| super::unverified::call(m, op, args))?.into_iter();
            let wrap = |result: &Value| {
                let value = if holds_value(&result.ty) { Some(values.next().verified()?) } else { None };
                m.world.memory.tasks.add(Handle::Available(value))
            };
            return op.results.iter().map(wrap).collect();
        }
        Await | AwaitAll | RuntimeAwait | AwaitAndResume | Load => {
            let handle = tasks.position(&args[0])?;
            wait(m, handle)?;
            return m.world.memory.tasks.values(&[handle], op.results.len());
        }
        Create => tasks.add(Handle::Unavailable(None))?,
        CreateGroup | RuntimeCreateGroup => {
            tasks.add(Handle::Group { size: args[0].index()? as usize, members: Vec::new() })?
        }
        AddToGroup | RuntimeAddToGroup => {
            let member = tasks.position(&args[0])?;
            ensure(!matches!(tasks.handles[member], Handle::Group { .. }))?;
            let Handle::Group { members, .. } = tasks.get(&args[1])? else { return None.verified() };
            members.push(member);
            Lane::index(members.len() as i64 - 1).into()
        }
        SetAvailable | Store => {
            let handle = tasks.get(&args[args.len() - 1])?;
            let Handle::Unavailable(value) = handle else { return Err(Stop::Unclear("a value is set twice")) };
            *handle = if kind == Store {
                Handle::Unavailable(Some(args[0].clone()))
            } else {
                Handle::Available(value.take())
            };
            return Ok(Vec::new());
        }
        // The op that sets an error has no meaning.
        IsError => Lane::bool(false).into(),
        WorkerThreads => Lane::index(WORKER_THREADS).into(),
        CoroId | CoroBegin | CoroSave => Lane::UNKNOWN.into(),
        Resume | AddRef | DropRef | CoroFree | CoroEnd => return Ok(Vec::new()),
        Yield | Func | Return | CoroSuspend => return Err(Stop::unsupported(op.name())),
    };
    Ok(vec![result])
}

fn in_task(m: &mut Machine<'_>, run: impl FnOnce(&mut Machine<'_>) -> Result<Vec<Datum>>) -> Result<Vec<Datum>> {
    let outer = std::mem::replace(&mut m.world.memory.tasks.is_in_task, true);
    let results = run(m);
    m.world.memory.tasks.is_in_task = outer;
    match results {
        // Lowered, it only marks the task's results as errors.
        Err(Stop::AssertionFailed { .. }) => Err(Stop::Unclear("an assertion fails in a task")),
        Err(Stop::Endless) => Err(Stop::Unclear("a task may be waiting for another")),
        results => results,
    }
}

fn execute(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let tasks = &mut m.world.memory.tasks;
    let operands = args.iter().map(|arg| tasks.position(arg)).collect::<Result<Vec<_>>>()?;
    tasks.were_made = true;
    if tasks.order != Order::AtOnce {
        return defer(m, op, operands);
    }
    operands.iter().try_for_each(|&operand| wait(m, operand))?;
    let args = m.world.memory.tasks.values(&operands, op.block(0).verified()?.args.len())?;
    let values = in_task(m, |m| m.run_region(&op.regions[0], args))?;
    let held = [None].into_iter().chain(values.into_iter().map(Some));
    held.map(|value| m.world.memory.tasks.add(Handle::Available(value))).collect()
}

fn defer(m: &mut Machine<'_>, op: &Op, operands: Vec<usize>) -> Result<Vec<Datum>> {
    let mut body = op.block(0).verified()?.clone();
    let (mut known, mut used) = (FxHashSet::default(), Vec::new());
    op.walk(&mut |inner| {
        known.extend(inner.results.iter().chain(inner.blocks().flat_map(|block| &block.args)).map(|value| value.id));
    });
    body.ops.iter().for_each(|op| op.walk(&mut |inner| used.extend(inner.operands.iter().cloned())));
    m.spend(used.len())?;
    used.retain(|value| known.insert(value.id));
    let captured = m.values(&used)?;
    body.args.extend(used);
    let tasks = &mut m.world.memory.tasks;
    let results = tasks.handles.len()..tasks.handles.len() + op.results.len();
    tasks.deferred.push(results.start);
    let task = Arc::new(Task { function: function("task", vec![body], Vec::new()), operands, captured, results });
    op.results.iter().map(|_| tasks.add(Handle::Deferred(Arc::clone(&task)))).collect()
}

fn wait(m: &mut Machine<'_>, handle: usize) -> Result<()> {
    if m.world.memory.tasks.order == Order::NewestFirst && !m.world.memory.tasks.is_in_task {
        finish(m)?;
    }
    if !matches!(m.world.memory.tasks.handles[handle], Handle::Group { .. }) {
        return complete(m, handle);
    }
    // Its members may add more members.
    let mut done = 0;
    while let Handle::Group { size, members } = &m.world.memory.tasks.handles[handle] {
        match members.get(done) {
            Some(&member) => complete(m, member)?,
            None if done == *size => break,
            None => return Err(Stop::Unclear("a group is awaited that has not the size that it was made with")),
        }
        done += 1;
    }
    m.spend(done)
}

/// Runs the task that makes a handle available, after those that it depends on.
fn complete(m: &mut Machine<'_>, handle: usize) -> Result<()> {
    let mut wanted = vec![handle];
    while let Some(handle) = wanted.pop() {
        let tasks = &mut m.world.memory.tasks;
        let task = match &tasks.handles[handle] {
            Handle::Available(_) => continue,
            Handle::Deferred(task) => Arc::clone(task),
            Handle::Unavailable(_) | Handle::Group { .. } => return Err(NOT_READY),
        };
        if let Some(&first) = task.operands.iter().find(|&&it| !matches!(tasks.handles[it], Handle::Available(_))) {
            wanted.extend([handle, first]);
            continue;
        }
        tasks.handles[task.results.clone()].fill(Handle::Unavailable(None));
        let count = task.function.block(0).verified()?.args.len() - task.captured.len();
        let args = [tasks.values(&task.operands, count)?, task.captured.clone()].concat();
        let values = in_task(m, |m| m.call(&task.function, args))?;
        for (handle, value) in task.results.clone().zip([None].into_iter().chain(values.into_iter().map(Some))) {
            m.world.memory.tasks.handles[handle] = Handle::Available(value);
        }
    }
    Ok(())
}

/// Runs the tasks that nothing has waited for.
pub(crate) fn finish(m: &mut Machine<'_>) -> Result<()> {
    while let Some(token) = m.world.memory.tasks.deferred.pop() {
        complete(m, token)?;
    }
    Ok(())
}

impl Interpreter<'_> {
    /// Checks that a run, which left `world` behind, gives the same in other orders of its tasks.
    pub(crate) fn check_other_orders(
        &self,
        world: &World,
        entry: &str,
        inputs: &[Attr],
        run: &Evaluation,
    ) -> Result<()> {
        if !world.memory.tasks.were_made {
            return Ok(());
        }
        let agree = |a, b| matches!(compare(a, b), Comparison::Refines | Comparison::NothingToCompare);
        let others = [Order::WhenAwaited, Order::NewestFirst].map(|order| {
            let mut world = World::default();
            world.memory.tasks.order = order;
            self.run_in(&mut world, entry, inputs)
        });
        for other in &others {
            match other {
                Ok(other) if agree(run, other) && agree(other, run) => {}
                Err(stopped) if matches!(stopped.stop, Stop::Limit(_)) => return Err(stopped.stop.clone()),
                _ => return Err(Stop::Unclear("the order of tasks matters")),
            }
        }
        Ok(())
    }
}
