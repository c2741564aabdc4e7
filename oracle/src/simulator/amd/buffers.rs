//! Accesses through a buffer resource. Beyond its end a load gives zero and a store does nothing, which is how Triton
//! masks them.

use plumbline_ir::{Op, Type};

use crate::dialects::llvm::memory::PACKED;
use crate::simulator::access::Access;
use crate::simulator::memory::Space;
use crate::simulator::threads::{Threads, Value, result_type, scalars};
use crate::simulator::word::{Column, Word, width};
use crate::stop::{Result, Stop, Verified, ensure};

/// A resource is held in two columns: its base, and its size in bytes.
pub(in crate::simulator) fn is_buffer(ty: &Type) -> bool {
    matches!(ty, Type::Opaque(text) if &**text == "!llvm.ptr<8>")
}

pub(super) fn resource(op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    /// Plain 32-bit data, with no thread number added to the offset.
    const RAW: u64 = 0x27000;
    let [base, stride, bytes, flags] = scalars(args)?;
    // Where its two high bits are 01, a stride only spreads the accesses over the cache.
    let is_raw = |stride: &Word| stride.is_exact() && (stride.bits == 0 || stride.bits >> 14 == 1);
    ensure(Space::of(&op.operands[0].ty)? == Space::Global)?;
    ensure(stride.words().iter().all(is_raw) && flags.constant() == Some(RAW))?;
    Ok(vec![base.clone(), bytes.clone()])
}

/// `name` follows `raw.ptr.buffer.`. The values to write come first, then the resource and two offsets.
pub(super) fn access(t: &mut Threads<'_, '_>, name: &str, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    let position = op.operands.iter().position(|operand| is_buffer(&operand.ty)).verified()?;
    let (values, [resource, offsets @ ..]) = args.split_at(position) else { return None.verified() };
    let ([base, bytes], [offset, shift]) = (&resource[..], scalars(offsets.get(..2).verified()?)?) else {
        return None.verified();
    };
    let ty = if values.is_empty() { result_type(op)? } else { &op.operands[0].ty };
    let (width, count) = (width(ty)?, Threads::columns(std::slice::from_ref(ty))?);
    if !width.is_multiple_of(8) {
        return Err(PACKED);
    }
    // The second offset has no part in the check.
    let is_inside = t.each(|thread| {
        let (start, end) = (offset.at(thread).decided("an address")?, bytes.at(thread).decided("a size")?);
        if start < end && end - start < count as u64 * u64::from(width / 8) {
            return Err(Stop::Unclear("an access lies across the end of a buffer resource"));
        }
        Ok(Word::exact((start < end).into()))
    })?;
    let address = Column::zip([base, offset, shift], |[base, offset, shift]| {
        Word::exact(base.bits.wrapping_add(offset.bits).wrapping_add(shift.bits)).given(base, 64).given(shift, 64)
    });
    let access = Access { space: Space::Global, address: &address, width, alignment: 1 };
    t.predicated(&is_inside, true, |t| {
        let found = match (name, values) {
            ("load", []) => t.load(access, count)?,
            ("store", [values]) => return t.store(access, values).map(|()| Vec::new()),
            ("atomic.cmpswap", [new, expected]) if count == 1 && expected.len() == 1 => {
                vec![t.compare_and_swap(access, &expected[0], &new[0])?]
            }
            (_, [values]) => t.atomic(access, atomic_operator(name)?, ty.elem(), values)?,
            _ => return None.verified(),
        };
        Ok(found.iter().map(|column| t.merged(column, &Column::exact(0))).collect())
    })
}

/// As `llvm.atomicrmw` spells it.
fn atomic_operator(name: &str) -> Result<&str> {
    Ok(match name.strip_prefix("atomic.") {
        Some("swap") => "xchg",
        Some("and") => "_and",
        Some("or") => "_or",
        Some("xor") => "_xor",
        Some("smax") => "max",
        Some("smin") => "min",
        Some(same @ ("add" | "sub" | "umax" | "umin" | "fadd" | "fmax" | "fmin")) => same,
        _ => return Err(Stop::unsupported(format_args!("the buffer access {name}"))),
    })
}
