//! Matrix products. The order of the sum is open.

use plumbline_ir::dialects::triton::MemDesc;
use plumbline_ir::dialects::triton::tt::IEEE;
use plumbline_ir::{Float, Op, Type, int};

use crate::machine::Machine;
use crate::scalar::sum::{Sum, Term};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane, State};

/// The bits of an `f32` that every input precision keeps, which are those of a `bf16`.
const SURELY_KEPT: u128 = 0xffff_0000;

/// `args` are two factors, in registers or in shared memory, and the accumulator.
pub(super) fn dot(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Datum> {
    let elem = |at: usize| {
        MemDesc::read(&op.operands[at].ty).map_or(op.operands[at].ty.clone(), |it| it.tensor).elem().clone()
    };
    let (a, b) = (m.world.memory.contents(&args[0])?, m.world.memory.contents(&args[1])?);
    let (a, b, c) = (a.array()?, b.array()?, args[2].array()?);
    let ([.., rows, depth], [.., columns]) = (&a.dims[..], &b.dims[..]) else { return None.verified() };
    let (rows, depth, columns) = (*rows, *depth, *columns);
    ensure(elem(0) == elem(1) && !a.lanes.is_empty())?;
    ensure(c.lanes.len() * depth == a.lanes.len() * columns && b.lanes.len() * rows == c.lanes.len() * depth)?;
    m.spend(c.lanes.len() * depth / 4)?;
    // The positions of the factors of the element at `at`.
    let factors = |at: usize| {
        let (row, column) = (at / columns, at % columns);
        (0..depth).map(move |k| (row * depth + k, (row / rows * depth + k) * columns + column))
    };
    let starts = c.lanes.iter().enumerate();
    let lanes = match (elem(0), elem(2)) {
        (Type::I8, Type::I32) => {
            let add = |sum: Lane, (i, j): (usize, usize)| {
                let product = int::signed(a.lanes[i].bits, 8) * int::signed(b.lanes[j].bits, 8);
                // Tensor cores saturate where other units wrap.
                let total = i32::try_from(int::signed(sum.bits, 32) + product);
                total.map_or(Lane::UNKNOWN, |total| Lane::int(total.into(), 32)).given(&[sum, a.lanes[i], b.lanes[j]])
            };
            starts.map(|(at, &start)| factors(at).fold(start, add)).collect()
        }
        (Type::Float(from), Type::Float(to)) if !from.is_narrow() => {
            let drops_bits = from == Float::F32 && op.int("inputPrecision") != Some(IEEE);
            let term = |&lane: &Lane| {
                let may_change = drops_bits && (lane.bits & !SURELY_KEPT != 0 || !lane.is_exact());
                Term::new(from, if may_change { lane.at_most(State::Unknown) } else { lane })
            };
            let (a, b) = (Vec::from_iter(a.lanes.iter().map(term)), Vec::from_iter(b.lanes.iter().map(term)));
            let sum = |(at, &start): (usize, &Lane)| {
                Sum::of(to, [Term::new(to, start)].into_iter().chain(factors(at).map(|(i, j)| a[i].times(b[j]))))
                    .lane(to)
            };
            starts.map(sum).collect()
        }
        (from, to) => return Err(Stop::unsupported(format_args!("a product of {from} into {to}"))),
    };
    Ok(Array { dims: c.dims.clone(), lanes }.into())
}
