//! Runs a GPU kernel in the `llvm` dialect, thread by thread, as Triton leaves it for NVIDIA's and AMD's back ends.
//!
//! The threads of a block go through the ops together, so each op is read once and a value is a column with a word for
//! each thread. That is one legal order. [`races`] finds the reads of shared memory that another order would change.

mod access;
mod amd;
mod integers;
mod library;
mod llvm;
mod matrix;
mod memory;
mod nvvm;
mod ptx;
mod races;
mod schedule;
mod threads;
mod word;

use plumbline_ir::dialects::llvm::{Llvm, is_pointer};
use plumbline_ir::{Attr, Attrs, Op};

use crate::datum::for_each_index;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Output};
use memory::Memory;
use races::{Races, RacyReads};
use schedule::Schedule;
use threads::Threads;
use word::{Column, Word};

const RACE: Stop = Stop::Undefined("warps race on shared memory for lack of a barrier");

const MOST_THREADS: usize = 1024;
/// More than any GPU gives a block.
const MOST_SHARED_BYTES: usize = 1 << 20;

/// What the module's attributes say about how the kernel is started.
struct Launch {
    warps: usize,
    warp_size: usize,
    shared_bytes: usize,
    grid: [usize; 3],
}

/// Triton's attributes have the prefix `ttg`, which was `triton_gpu` before 3.3.
fn setting<'a>(module: &'a Attrs, name: &str) -> Option<&'a Attr> {
    ["ttg", "triton_gpu"].iter().find_map(|prefix| module.get(&format!("{prefix}.{name}")))
}

impl Launch {
    fn of(module: &Attrs) -> Result<Launch> {
        let number = |name, default| match setting(module, name) {
            Some(value) => value.as_int().and_then(|value| usize::try_from(value).ok()).verified(),
            None => Ok(default),
        };
        let (warps, warp_size) = (number("num-warps", 0)?, number("threads-per-warp", 32)?);
        if number("num-ctas", 1)? != 1 || number("total-num-warps", warps)? != warps {
            return Err(Stop::unsupported("clusters of blocks, and warps with code of their own"));
        }
        let shared_bytes = number("shared", 0)?;
        ensure(matches!(warp_size, 32 | 64) && (1..=MOST_THREADS / warp_size).contains(&warps))?;
        ensure(shared_bytes <= MOST_SHARED_BYTES)?;
        let sizes = module.get("plumbline.grid").map_or(Some(Vec::new()), Attr::as_ints).verified()?;
        let mut grid = [1; 3];
        for (axis, size) in sizes.into_iter().enumerate() {
            *grid.get_mut(axis).verified()? = usize::try_from(size).ok().verified()?;
        }
        Ok(Launch { warps, warp_size, shared_bytes, grid })
    }
}

pub(crate) fn is_kernel(module: &Attrs, function: &Op) -> bool {
    function.is(Llvm::Func) && setting(module, "num-warps").is_some()
}

/// Runs the kernel over its grid. A pointer's input is the contents of its buffer, and each such buffer is an output.
/// The pointers to scratch memory, which Triton appends, need no inputs.
pub(crate) fn launch(m: &mut Machine<'_>, module: &Attrs, kernel: &Op, inputs: &[Attr]) -> Result<Vec<Output>> {
    let (launch, schedule) = (Launch::of(module)?, Schedule::of(kernel.regions.first().verified()?)?);
    let (outputs, mut races) = run(m, &launch, &schedule, inputs, RacyReads::default())?;
    if races.found.is_empty() {
        return Ok(outputs);
    }
    // Triton also reads what it then throws away. So a race counts only if garbage in its place reaches an output.
    match run(m, &launch, &schedule, inputs, std::mem::take(&mut races.found)) {
        Ok((spoiled, _)) if spoiled == outputs => Ok(outputs),
        Err(stop @ Stop::Limit(_)) => Err(stop),
        _ => {
            m.site = races.site;
            Err(RACE)
        }
    }
}

fn run(
    m: &mut Machine<'_>,
    launch: &Launch,
    schedule: &Schedule<'_>,
    inputs: &[Attr],
    spoiled: RacyReads,
) -> Result<(Vec<Output>, Races)> {
    let unfit = || Stop::unsupported("a signature that the inputs do not fit");
    let mut memory = Memory::new(launch.shared_bytes, spoiled);
    let (mut args, mut buffers) = (Vec::new(), Vec::new());
    let (given, scratch) = schedule.blocks[0].args.split_at_checked(inputs.len()).ok_or_else(unfit)?;
    for (position, (parameter, input)) in given.iter().zip(inputs).enumerate() {
        let (ty, datum) = (input.ty().ok_or_else(unfit)?, Datum::from_attr(input)?);
        let width = word::width(ty)?;
        let bits = match datum {
            Datum::Array(array) if is_pointer(&parameter.ty) => {
                let address = memory.allocate(&array.lanes, width);
                buffers.push((position, ty, address, array));
                address
            }
            Datum::Scalar(lane) if ty.representation() == parameter.ty.representation() => lane.bits as u64,
            _ => return Err(unfit()),
        };
        args.push(Column::exact(bits));
    }
    if !scratch.iter().all(|parameter| is_pointer(&parameter.ty)) {
        return Err(unfit());
    }
    args.extend(scratch.iter().map(|_| Column::uniform(Word::UNKNOWN)));

    let mut threads = Threads::new(m, launch, memory);
    let [x, y, z] = launch.grid;
    for_each_index(&[z, y, x], |at| threads.run(schedule, [at[2], at[1], at[0]], &args))?;

    let mut outputs = Vec::new();
    for (position, ty, address, array) in buffers {
        let lanes = threads.memory.contents(address, word::width(ty)?)?;
        let datum = Array { dims: array.dims.clone(), lanes }.into();
        outputs.push(Output { ty: ty.clone(), argument: Some(position), datum });
    }
    Ok((outputs, threads.memory.races))
}
