//! The functions that lowered code calls to manage memory, to print a string and to fail an assertion. The interpreter
//! only acts them out on its own memory.

use plumbline_ir::dialects::llvm::is_pointer;
use plumbline_ir::dialects::memref::Layout;
use plumbline_ir::{Signature, Type};

use crate::datum::{for_each_index, lane_count};
use crate::dialects::llvm::descriptors::{layout, ranked_words, words_at};
use crate::dialects::llvm::memory::{copy, fill, length};
use crate::dialects::tensor::to_sizes;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::pointers::moved;
use crate::stop::{Result, Stop};
use crate::{Datum, Event, Lane};

/// The results of a call. `None` if it is none of these functions, or is declared in another way.
pub(super) fn call(m: &mut Machine<'_>, name: &str, ty: &Signature, args: &[Datum]) -> Result<Option<Vec<Datum>>> {
    let letter = |ty: &Type| match ty {
        Type::Int(32 | 64, _) => 'n',
        _ if is_pointer(ty) => 'p',
        _ => '?',
    };
    let [inputs, results] = [&ty.inputs, &ty.results].map(|types| types.iter().map(letter).collect::<String>());
    if args.len() != inputs.len() {
        return Ok(None);
    }
    let result = match (name.trim_start_matches("_mlir_memref_to_llvm_"), &*inputs, &*results) {
        ("malloc" | "alloc", "n", "p") => m.world.memory.allocate_bytes(length(&args[0])?, Storage::Heap)?,
        ("aligned_alloc", "nn", "p") => m.world.memory.allocate_bytes(length(&args[1])?, Storage::Heap)?,
        ("calloc", "nn", "p") => {
            let bytes = length(&args[0])?.saturating_mul(length(&args[1])?);
            let pointer = m.world.memory.allocate_bytes(bytes, Storage::Heap)?;
            fill(m, &[pointer, Lane::exact(0), Lane::exact(bytes.into())].map(Datum::from)).map(|()| pointer)?
        }
        ("free", "p", "") => m.world.memory.free_at(args[0].lane()?).map(|()| Lane::UNKNOWN)?,
        ("memcpy" | "memmove", "ppn", "p" | "") => copy(m, args, name == "memmove").and(args[0].lane())?,
        ("memset", "pnn", "p" | "") => fill(m, args).and(args[0].lane())?,
        ("memrefCopy", "npp", "") => copy_memref(m, args).map(|()| Lane::UNKNOWN)?,
        ("puts", "p", "n" | "") => {
            let line = string_at(m, args[0].lane()?)? + "\n";
            m.trace.text(&line)?;
            m.trace.last_line = line;
            Lane::UNKNOWN
        }
        ("printString" | "printCString", "p", "") => {
            let text = string_at(m, args[0].lane()?)?;
            m.trace.text(&text).map(|()| Lane::UNKNOWN)?
        }
        ("abort", "", "") => {
            return Err(Stop::AssertionFailed { message: take_message(m), offset: 0, unordered: m.trace.unordered });
        }
        _ => return Ok(None),
    };
    Ok(Some(vec![result.into(); results.len()]))
}

fn string_at(m: &mut Machine<'_>, pointer: Lane) -> Result<String> {
    let mut bytes = Vec::new();
    loop {
        m.spend(1)?;
        let byte = m.world.memory.load_at(moved(pointer, Lane::exact(bytes.len() as u128)), &Type::I8)?;
        match byte.decided("a character")? {
            0 => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
            byte => bytes.push(byte as u8),
        }
    }
}

/// A line that was put just before an abort is the message of a lowered assertion, and no event.
fn take_message(m: &mut Machine<'_>) -> String {
    let line = std::mem::take(&mut m.trace.last_line);
    if let Some(Event::Text(text)) = m.trace.events.last_mut() {
        text.truncate(text.len().saturating_sub(line.len()));
        if text.is_empty() {
            m.trace.events.pop();
        }
    }
    line.trim_end().to_owned()
}

/// `memrefCopy`: the size of an element, and the addresses of two unranked descriptors.
fn copy_memref(m: &mut Machine<'_>, args: &[Datum]) -> Result<()> {
    let mut describe = |address: &Datum| -> Result<(Lane, Layout)> {
        let unranked = words_at(m, address.lane()?, 2)?;
        let words = ranked_words(m, &unranked)?;
        Ok((words[1], layout(&words, None)?))
    };
    let (size, source, target) = (length(&args[0])?, describe(&args[1])?, describe(&args[2])?);
    let sizes = to_sizes(&source.1.sizes)?;
    m.spend(lane_count(&sizes)?)?;
    for_each_index(&sizes, |index| {
        let [to, from] = [&target, &source].map(|(pointer, layout)| {
            let steps = index.iter().zip(&layout.strides).map(|(&i, stride)| stride.wrapping_mul(i as i64));
            moved(*pointer, Lane::index(steps.fold(layout.offset, i64::wrapping_add).wrapping_mul(size as i64)))
        });
        m.world.memory.copy_bytes(to, from, size)
    })
}
