//! The meaning of `tpu` ops: kernels as written, and a register-level simulator for what Mosaic makes of them.
//!
//! The register-level meanings are inferred from Mosaic's documentation and output. They are not checked on hardware.

mod launch;
mod memory;
mod registers;
mod shifts;
mod values;

pub(crate) use launch::launch;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Op, OpKind, Type};

use crate::datum::{indices, resolve_dims};
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

fn width(ty: &Type) -> Result<u32> {
    ty.width().filter(|width| (1..=64).contains(width)).verified()
}

fn int(op: &Op, attr: &str) -> Result<i64> {
    op.int(attr).verified()
}

/// The dimensions that the op's `dimensions`, or else its `dimension`, names.
fn dimensions(op: &Op, rank: usize) -> Result<Vec<usize>> {
    let dims = op.ints("dimensions").or_else(|| Some(vec![op.int("dimension")?])).verified()?;
    ensure(dims.len() <= rank)?;
    dims.into_iter().map(|dim| usize::try_from(dim).ok().filter(|&dim| dim < rank).verified()).collect()
}

fn signed_i32(datum: &Datum) -> Result<i64> {
    Ok(i64::from(datum.lane()?.decided("an offset")? as i32))
}

pub(super) fn eval(m: &mut Machine<'_>, kind: Tpu, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let source = || args.first().verified()?.array();
    let sources = || args.iter().map(Datum::array).collect::<Result<Vec<_>>>();
    let from = || Ok(&op.operands.first().verified()?.ty);
    let to = || Ok(&op.results.first().verified()?.ty);
    let dims = || resolve_dims(to()?, &[]);
    let result: Array = match kind {
        Tpu::VectorLoad | Tpu::StridedLoad => return Ok(vec![memory::load_elements(m, op, args)?]),
        Tpu::VectorStore | Tpu::StridedStore => return memory::store_elements(m, op, args).map(|()| Vec::new()),
        Tpu::Load | Tpu::ShuffledLoad => memory::load_register(m, op, args)?,
        Tpu::Store | Tpu::ShuffledStore => return memory::store_register(m, op, args).map(|()| Vec::new()),
        Tpu::InternalScratch => return Ok(vec![memory::allocate(&mut m.world.memory, to()?)?.into()]),
        Tpu::MemRefSlice
        | Tpu::MemRefSqueeze
        | Tpu::MemRefBitcast
        | Tpu::MemRefReshape
        | Tpu::EraseLayout
        | Tpu::ReinterpretCast => {
            return Ok(vec![memory::view(kind, op, args)?.into()]);
        }
        Tpu::AssumeMultiple => {
            let value =
                plumbline_ir::int::signed(args.first().verified()?.lane()?.decided("an offset")?, width(to()?)?);
            let holds = value.checked_rem(int(op, "multiple")?.into()) == Some(0);
            return if holds {
                Ok(args.to_vec())
            } else {
                Err(Stop::Undefined("a value is not the promised multiple"))
            };
        }
        Tpu::Relayout => return Ok(args.to_vec()),
        Tpu::Region => return m.run_region(op.regions.first().verified()?, Vec::new()),
        Tpu::Yield => return None.verified(),
        Tpu::SIToFP | Tpu::UIToFP | Tpu::FPToSI | Tpu::FPToUI | Tpu::ExtF | Tpu::TruncF => {
            return Ok(vec![values::convert(kind, op, args)?]);
        }
        Tpu::Iota => values::iota(op, &dims()?, width(to()?)?)?,
        Tpu::Concatenate => values::concatenate(op, &sources()?, &dims()?)?,
        Tpu::Rotate => values::rotate(op, source()?, int(op, "amount")?)?,
        Tpu::DynamicRotate => values::rotate(op, source()?, signed_i32(args.get(1).verified()?)?)?,
        Tpu::Transpose => values::transpose(source()?, &op.ints("permutation").verified()?, &dims()?)?,
        Tpu::Reshape => Array { dims: dims()?, lanes: source()?.lanes.clone() },
        Tpu::Repeat => values::repeat(source()?, &dims()?)?,
        Tpu::Bitcast => values::bitcast(source()?, from()?, to()?, &dims()?)?,
        Tpu::Gather => values::gather(op, source()?, &dims()?)?,
        Tpu::DynamicGather => values::dynamic_gather(op, source()?, args.get(1).verified()?.array()?, &dims()?)?,
        Tpu::Matmul => values::matmul(m, op, &sources()?)?,
        Tpu::AllReduce => values::all_reduce(op, source()?)?,
        Tpu::CreateMask => registers::box_mask(&indices(args)?, &dims()?)?,
        Tpu::CreateSubelementMask => registers::row_mask(op, &dims()?)?,
        Tpu::MaskCast => registers::cast_mask(source()?, &dims()?)?,
        Tpu::PackMask | Tpu::PackSubelements => registers::pack(op, &sources()?, &dims()?)?,
        Tpu::UnpackSubelements => registers::unpack(op, source()?, &dims()?)?,
        Tpu::BitcastVreg => registers::bitcast(source()?, from()?, to()?)?,
        Tpu::SublaneShuffle => registers::shuffle(op, &sources()?)?,
        Tpu::BroadcastInSublanes => registers::broadcast_in_sublanes(source()?, int(op, "lane")?)?,
        Tpu::RollVectors => registers::roll(op, &sources()?, &dims()?)?,
        Tpu::UnrollVectors => return registers::unroll(op, source()?),
    };
    Ok(vec![result.into()])
}
