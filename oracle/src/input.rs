//! Turns constants into the arguments of a run, and places those for memrefs in memory.

use plumbline_ir::dialects::llvm::structure;
use plumbline_ir::{Attr, Placement, Type};

use crate::memory::Storage;
use crate::stop::{Result, Stop};
use crate::{Datum, MemRef, Memory, World};

fn unfit() -> Stop {
    Stop::unsupported("a signature that the inputs do not fit")
}

/// The value of a constant for an argument of type `ty`; for a memref, its contents.
fn value(ty: &Type, input: &Attr) -> Result<Datum> {
    let datum = Datum::from_attr(input)?;
    let alike = input.ty().is_some_and(|given| {
        (given.representation(), given.shaped().is_some()) == (ty.representation(), ty.shaped().is_some())
    });
    if alike && datum.fits(ty) && !ty.is_scalable() { Ok(datum) } else { Err(unfit()) }
}

impl World {
    /// The value of an argument of type `ty`, given as a constant. A memref gets a buffer of its own, which the program
    /// may not free.
    pub fn argument(&mut self, ty: &Type, input: &Attr) -> Result<Datum> {
        let datum = value(&crate::scalable::fixed_type(ty, 1), input)?;
        if !ty.is_memref() {
            return Ok(datum);
        }
        let memref = self.memory.allocate(ty, datum.dims(), Storage::Borrowed)?;
        self.memory.write(&memref, datum.array()?)?;
        Ok(memref.into())
    }
}

/// A buffer of the caller's, before it is allocated.
struct Planned<'a> {
    name: Option<&'a str>,
    elem: &'a Type,
    lanes: usize,
}

/// The entry's arguments. Where views of one buffer overlap, the later argument's contents stand.
pub(crate) fn arguments(memory: &mut Memory, parameters: &[Type], inputs: &[Attr]) -> Result<Vec<Datum>> {
    if parameters.len() != inputs.len() {
        return Err(unfit());
    }
    let (mut args, mut views, mut buffers) = (Vec::new(), Vec::new(), Vec::<Planned<'_>>::new());
    for (position, (parameter, input)) in parameters.iter().zip(inputs).enumerate() {
        let (contents, placement) = Placement::split(input);
        let datum = value(&structure(parameter), contents)?;
        if parameter.is_memref() {
            let placed = placement.applied_to(parameter, contents).ok_or_else(unfit)?;
            let (view, lanes) = MemRef::laid_out(&placed, datum.dims())?;
            let (name, elem) = (placement.buffer, parameter.elem());
            let buffer = buffers.iter().position(|other| name.is_some() && other.name == name).unwrap_or_else(|| {
                buffers.push(Planned { name, elem, lanes });
                buffers.len() - 1
            });
            if buffers[buffer].elem != elem {
                return Err(Stop::unsupported("arguments of different element types in one buffer"));
            }
            buffers[buffer].lanes = buffers[buffer].lanes.max(lanes);
            views.push((position, MemRef { buffer: memory.buffers.len() + buffer, ..view }));
        } else if !placement.is_plain() {
            return Err(unfit());
        }
        args.push(datum);
    }
    for buffer in buffers {
        memory.allocate_lanes(buffer.lanes, Storage::Caller)?;
    }
    for (position, view) in views {
        memory.write(&view, args[position].array()?)?;
        args[position] = view.into();
    }
    Ok(args)
}
