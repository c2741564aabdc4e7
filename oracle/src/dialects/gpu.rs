//! The meaning of `gpu` ops. The host's ops run at once, in the order in which they stand. The threads of a launch run
//! one after another, up to each barrier, and must leave the same behind in the opposite order.

use plumbline_ir::dialects::unverified::gpu::{Gpu, SHARED_BUFFERS, axis, is_token, kernel};
use plumbline_ir::{Attr, Op, Type, Value, signature, types_of};

use super::memref::{allocate, copy};
use super::unverified::understood;
use crate::datum::{for_each_index, indices, lane_count, resolve_dims};
use crate::machine::{Machine, ORDER_MATTERS};
use crate::memory::Storage;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane, Memory};

/// Unwinds a thread that has to wait at a barrier.
const WAITS: Stop = Stop::Unclear("a thread waits at a barrier");
/// The most lanes in the copies of memory that one block's barriers need.
const MAX_KEPT: usize = 1 << 23;
/// The ids of the block and of the thread, then the sizes of the grid and of a block.
const COORDINATES: usize = 12;

/// The thread that is running.
///
/// The interpreter cannot suspend a thread. So to go on after a barrier, it runs the thread again from its start, each
/// time on the memory that it had then, which leads it the same way.
#[derive(Clone, Debug)]
pub(crate) struct Thread {
    coordinates: [usize; COORDINATES],
    /// The memory that it finds after each barrier that it has reached before, last first. `None` if none is kept.
    after_barriers: Option<Vec<Memory>>,
    /// The memory that it left at the barrier where it waits.
    left: Option<Memory>,
}

/// What each thread of a launch runs.
struct Kernel<'o> {
    /// A `gpu.launch`, or a `gpu.func`.
    op: &'o Op,
    /// For a function, its arguments.
    args: Option<&'o [Datum]>,
    shared: &'o [Value],
    private: &'o [Value],
    has_barrier: bool,
}

pub(super) fn eval(m: &mut Machine<'_>, kind: Gpu, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let dependencies = op.operands.iter().take_while(|operand| is_token(&operand.ty)).count();
    let coordinate = |group: usize| {
        let thread = m.world.thread.as_ref().ok_or_else(|| Stop::unsupported("a kernel that is not launched"))?;
        Ok::<usize, Stop>(thread.coordinates[3 * group + axis(op).verified()?])
    };
    let id = |id: usize| match op.int("upper_bound") {
        Some(bound) if id as i64 > bound || (id as i64 == bound && !matches!(kind, Gpu::GridDim | Gpu::BlockDim)) => {
            Err(Stop::Undefined("a launch is larger than an op's upper bound"))
        }
        _ => Ok(vec![Lane::index(id as i64).into()]),
    };
    let mut results = Vec::new();
    match (kind, &args[dependencies..]) {
        (Gpu::BlockId, _) => return id(coordinate(0)?),
        (Gpu::ThreadId, _) => return id(coordinate(1)?),
        (Gpu::GridDim, _) => return id(coordinate(2)?),
        (Gpu::BlockDim, _) => return id(coordinate(3)?),
        (Gpu::GlobalId, _) => return id(coordinate(0)? * coordinate(3)? + coordinate(1)?),
        (Gpu::Barrier, _) => barrier(m)?,
        // A seventh operand is the size of dynamic shared memory. More are the sizes of clusters.
        (Gpu::Launch, args) if matches!(args.len(), 6 | 7) => launch(m, &Kernel::new(op, None)?, &args[..6])?,
        (Gpu::LaunchFunc, args) => launch_function(m, op, args)?,
        (Gpu::Alloc, sizes) => {
            let ty = op.results.first().map(|result| &result.ty).filter(|ty| ty.is_memref()).verified()?;
            results.push(allocate(m, ty, &resolve_dims(ty, sizes)?, Storage::Heap)?.into());
        }
        (Gpu::Dealloc, [memref]) => m.world.memory.free(memref.memref()?.buffer)?,
        (Gpu::Memcpy, [target, source]) => {
            super::twin::ensure_alike(&op.operands[dependencies..])?;
            copy(m, source.memref()?, target.memref()?)?;
        }
        (Gpu::Memset, [target, value]) => {
            super::twin::ensure_alike(&op.operands[dependencies..])?;
            m.spend(lane_count(target.dims())?)?;
            m.world.memory.write(target.memref()?, &Array::filled(target.dims(), value.lane()?)?)?;
        }
        (Gpu::Wait | Gpu::HostRegister | Gpu::HostUnregister, _) => {}
        _ => return Err(Stop::unsupported(format_args!("this form of {}", op.name()))),
    }
    results.extend(op.results.iter().filter(|result| is_token(&result.ty)).map(|_| Datum::from(Lane::UNKNOWN)));
    Ok(results)
}

impl<'o> Kernel<'o> {
    fn new(op: &'o Op, args: Option<&'o [Datum]>) -> Result<Kernel<'o>> {
        let buffers = op.block(0).verified()?.args.get(args.map_or(COORDINATES, <[Datum]>::len)..).verified()?;
        let (shared, private) = buffers.split_at_checked(op.int(SHARED_BUFFERS).unwrap_or(0) as usize).verified()?;
        let mut has_barrier = false;
        op.walk(&mut |inner| has_barrier |= inner.is_unverified(Gpu::Barrier));
        Ok(Kernel { op, args, shared, private, has_barrier })
    }

    /// Runs the thread that `world` holds.
    fn run(&self, m: &mut Machine<'_>, coordinates: &[usize], shared: &[Datum]) -> Result<()> {
        let private = buffers(m, self.private)?;
        match self.args {
            Some(args) => m.call(self.op, [args, shared, &private].concat()).map(drop),
            None => {
                let ids: Vec<Datum> = coordinates.iter().map(|&id| Lane::index(id as i64).into()).collect();
                m.run_region(&self.op.regions[0], [&ids, shared, &private].concat()).map(drop)
            }
        }
    }
}

fn buffers(m: &mut Machine<'_>, values: &[Value]) -> Result<Vec<Datum>> {
    let buffer = |value: &Value| {
        ensure(value.ty.is_memref())?;
        allocate(m, &value.ty, &resolve_dims(&value.ty, &[])?, Storage::Stack).map(Datum::from)
    };
    values.iter().map(buffer).collect()
}

fn launch_function(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<()> {
    let (module, name) = kernel(op).verified()?;
    let symbols = &m.symbol(module)?.block(0).verified()?.ops;
    let function = symbols.iter().find(|symbol| symbol.symbol() == Some(name)).verified()?;
    ensure(understood(function)? == Gpu::Func.into())?;
    let mut names_symbols = false;
    function.walk(&mut |op| names_symbols |= op.all_attrs().any(|(_, value)| matches!(value, Attr::Symbol(_))));
    if names_symbols {
        return Err(Stop::unsupported("a kernel that uses other symbols of its module"));
    }
    let inputs: &[Type] = &signature(function).verified()?.inputs;
    let (sizes, passed) = args.split_at_checked(args.len().saturating_sub(inputs.len())).verified()?;
    ensure(matches!(sizes.len(), 6 | 7) && types_of(&op.operands).ends_with(inputs))?;
    let given = indices(&sizes[..6])?;
    for (name, given) in ["known_grid_size", "known_block_size"].into_iter().zip(given.chunks(3)) {
        let known = function.ints(name).or_else(|| function.ints(&format!("gpu.{name}")));
        if known.is_some_and(|known| known != given) && given.iter().all(|&size| size > 0) {
            return Err(Stop::Undefined("a kernel is launched with other sizes than it states"));
        }
    }
    launch(m, &Kernel::new(function, Some(passed))?, &sizes[..6])
}

/// The points of a grid, with `x` the fastest.
fn points(sizes: &[usize], backwards: bool) -> Result<Vec<[usize; 3]>> {
    let mut points = Vec::new();
    for_each_index(&[sizes[2], sizes[1], sizes[0]], |at| {
        points.push([at[2], at[1], at[0]]);
        Ok(())
    })?;
    if backwards {
        points.reverse();
    }
    Ok(points)
}

fn launch(m: &mut Machine<'_>, kernel: &Kernel<'_>, sizes: &[Datum]) -> Result<()> {
    let size = |size: i64| usize::try_from(size).map_err(|_| Stop::Unclear("the size of a launch is negative"));
    let sizes = indices(sizes)?.into_iter().map(size).collect::<Result<Vec<usize>>>()?;
    ensure(m.world.thread.is_none())?;
    m.spend(lane_count(&sizes)?)?;
    let ran = m.in_any_order(|m, backwards| {
        let threads = points(&sizes[3..], backwards)?;
        for block in points(&sizes[..3], backwards)? {
            let coordinates = |thread: &[usize; 3]| {
                let all = [&block, thread, &sizes[..]].concat();
                std::array::from_fn(|at| all[at])
            };
            run_block(m, kernel, &threads.iter().map(coordinates).collect::<Vec<_>>())?;
        }
        Ok(Vec::new())
    });
    m.world.thread = None;
    match ran {
        Err(Stop::Endless) => Err(Stop::Unclear("a thread may be waiting for another")),
        Err(stop) if stop == ORDER_MATTERS => Err(Stop::Unclear("the order of threads matters")),
        ran => ran.map(drop),
    }
}

fn run_block(m: &mut Machine<'_>, kernel: &Kernel<'_>, threads: &[[usize; COORDINATES]]) -> Result<()> {
    let first_buffer = m.world.memory.buffers.len();
    let shared = buffers(m, kernel.shared)?;
    // For each thread, the memory at its start and after each barrier.
    let (mut histories, mut kept) = (vec![Vec::<Memory>::new(); threads.len()], 0);
    loop {
        let mut waiting = 0;
        for (&coordinates, history) in threads.iter().zip(&mut histories) {
            let mut after_barriers = None;
            if kernel.has_barrier {
                kept += m.world.memory.allocated;
                if kept > MAX_KEPT {
                    return Err(Stop::Limit("the barriers of a block"));
                }
                history.push(std::mem::take(&mut m.world.memory));
                m.spend(history.len() * history[0].allocated / 16)?;
                m.world.memory = history[0].clone();
                after_barriers = Some(history[1..].iter().rev().cloned().collect());
            }
            m.world.thread = Some(Box::new(Thread { coordinates, after_barriers, left: None }));
            let ran = kernel.run(m, &coordinates, &shared);
            let Some(mut left) = m.world.thread.take().and_then(|thread| thread.left) else {
                ran?;
                continue;
            };
            // Its buffers must outlive the calls of the threads that started before it.
            let on_stack = left.buffers.iter_mut().skip(first_buffer).filter(|it| it.storage == Storage::Stack);
            on_stack.for_each(|buffer| buffer.storage = Storage::Borrowed);
            (m.world.memory, m.site, waiting) = (left, None, waiting + 1);
        }
        if waiting == 0 {
            m.world.memory.leave_scope(first_buffer);
            return Ok(());
        }
        if waiting < threads.len() {
            return Err(Stop::Unclear("only some threads of a block reach a barrier"));
        }
    }
}

fn barrier(m: &mut Machine<'_>) -> Result<()> {
    let outside = || Stop::unsupported("a barrier outside the body of a kernel");
    let thread = m.world.thread.as_mut().ok_or_else(outside)?;
    if let Some(memory) = thread.after_barriers.as_mut().ok_or_else(outside)?.pop() {
        m.world.memory = memory;
        return Ok(());
    }
    thread.left = Some(m.world.memory.clone());
    Err(WAITS)
}
