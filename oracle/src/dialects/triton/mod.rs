//! The meaning of Triton's ops. A program works on whole tensors, so layouts mean nothing here.

mod combine;
mod dot;
mod global;
mod launch;
mod shapes;
mod shared;

use plumbline_ir::Op;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::ttg::Ttg;
use plumbline_ir::dialects::unverified::amdg::Amdg;
use plumbline_ir::dialects::unverified::ttng::Ttng;

pub(crate) use self::launch::{Launch, launch};
use super::arith::width;
use crate::datum::lanewise;
use crate::machine::Machine;
use crate::scalar::float;
use crate::scalar::int::IntOp;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Lane};

/// The operand that the declaration calls `group`, if the op has it.
fn operand<'a>(op: &Op, args: &'a [Datum], group: &str) -> Option<&'a Datum> {
    args.get(op.range(group))?.first()
}

pub(super) fn eval_tt(m: &mut Machine<'_>, kind: Tt, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let mask = || operand(op, args, "mask");
    let result = match kind {
        Tt::GetProgramId | Tt::GetNumPrograms => {
            let launch = launch::running(m)?;
            let sizes = if kind == Tt::GetProgramId { launch.program } else { launch.grid };
            Lane::int(*sizes.get(op.int("axis").verified()? as usize).verified()? as i128, 32).into()
        }
        Tt::AddPtr => global::advance(&op.operands[0].ty, &op.operands[1].ty, args)?,
        Tt::Load => {
            global::load(m, &op.operands[0].ty, &args[0], mask(), operand(op, args, "other"), Lane::UNSPECIFIED)?
        }
        Tt::Store => return global::store(m, &op.operands[0].ty, &args[0], &args[1], mask()).map(|()| Vec::new()),
        Tt::AtomicRmw => global::atomic(m, op, &op.operands[0].ty, &args[0], &args[1], mask())?,
        Tt::Bitcast => {
            let (from, to) = (&op.operands[0].ty, &op.results[0].ty);
            ensure(from.width() == to.width())?;
            lanewise(args, |[lane]| Ok(float::bitcast(lane, from.float(), to.float())))?
        }
        Tt::MulHiUI => {
            let width = width(&op.operands)?;
            lanewise(args, |[x, y]| IntOp::MulHighU.apply(width, x, y))?
        }
        Tt::MakeRange => shapes::range(op)?,
        Tt::Splat => Datum::filled(&op.results[0].ty, args[0].lane()?)?,
        Tt::Unsplat => match args[0].lanes() {
            [lane] => (*lane).into(),
            _ => return None.verified(),
        },
        Tt::ExpandDims | Tt::Reshape => shapes::reshape(op, args[0].array()?)?,
        Tt::Broadcast => shapes::broadcast(op, args[0].array()?)?,
        Tt::Trans => shapes::transpose(op, args[0].array()?)?,
        Tt::Join => shapes::join(args[0].array()?, args[1].array()?),
        Tt::Split => return shapes::split(op, args[0].array()?),
        Tt::Gather => shapes::gather(op, args[0].array()?, args[1].array()?)?,
        Tt::Histogram => shapes::histogram(op, &args[0], mask())?,
        Tt::Reduce | Tt::Scan => return combine::along_axis(m, op, args),
        Tt::Dot => dot::dot(m, op, args)?,
        Tt::Func | Tt::Return | Tt::ReduceReturn | Tt::ScanReturn => return Err(Stop::unsupported(op.name())),
    };
    Ok(vec![result])
}

/// An asynchronous copy is done at once. Whether the code waits for it shows only after lowering.
pub(super) fn eval_ttg(m: &mut Machine<'_>, kind: Ttg, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let token = || vec![Datum::from(Lane::UNKNOWN)];
    Ok(match kind {
        Ttg::ConvertLayout => args.to_vec(),
        Ttg::LocalAlloc => vec![shared::allocate(m, &op.results[0].ty, args.first())?],
        Ttg::LocalLoad => vec![m.world.memory.read(args[0].memref()?)?.into()],
        Ttg::LocalStore => shared::store(m, &args[1], &args[0]).map(|()| Vec::new())?,
        Ttg::LocalDealloc => m.world.memory.free(args[0].memref()?.buffer).map(|()| Vec::new())?,
        Ttg::MemDescTrans | Ttg::MemDescIndex | Ttg::MemDescSubslice | Ttg::MemDescSubview => {
            vec![shared::view(kind, op, args)?]
        }
        Ttg::AsyncCopy => {
            let (mask, other) = (operand(op, args, "mask"), operand(op, args, "other"));
            let loaded = global::load(m, &op.operands[0].ty, &args[0], mask, other, Lane::exact(0))?;
            shared::store(m, &args[1], &loaded).map(|()| token())?
        }
        Ttg::AsyncCommitGroup | Ttg::AsyncWait => token(),
        Ttg::Barrier => Vec::new(),
    })
}

pub(super) fn eval_ttng(m: &mut Machine<'_>, kind: Ttng, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match (kind, args) {
        (Ttng::WarpGroupDot, [_, _, _]) => Ok(vec![dot::dot(m, op, args)?]),
        (Ttng::WarpGroupDot, _) => Err(Stop::unsupported("a product that may ignore its accumulator")),
        (Ttng::WarpGroupDotWait | Ttng::FenceAsyncShared, _) => Ok(args.to_vec()),
    }
}

/// A buffer access has one pointer and a tensor of offsets. What is masked off loads as zero.
pub(super) fn eval_amdg(m: &mut Machine<'_>, kind: Amdg, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    if kind == Amdg::InThreadTranspose {
        return Ok(args.to_vec());
    }
    let (sizes, base) = (op.ints("operandSegmentSizes").verified()?, usize::from(kind == Amdg::BufferStore));
    ensure(sizes.len() == 5 && sizes.iter().all(|size| (0..=1).contains(size)))?;
    ensure(sizes[..=base + 1].iter().all(|&size| size == 1) && sizes.iter().sum::<i64>() == args.len() as i64)?;
    let group = |at: usize| (sizes[at] == 1).then(|| &args[sizes[..at].iter().sum::<i64>() as usize]);
    let ty = &op.operands[base].ty;
    let pointers = global::advance(ty, &op.operands[base + 1].ty, &args[base..])?;
    Ok(match kind {
        Amdg::BufferLoad => vec![global::load(m, ty, &pointers, group(3), group(4), Lane::exact(0))?],
        Amdg::BufferStore => global::store(m, ty, &pointers, &args[0], group(4)).map(|()| Vec::new())?,
        _ => vec![global::atomic(m, op, ty, &pointers, group(2).verified()?, group(4))?],
    })
}
