//! Runs a kernel once for each program of its grid, and reads its buffers back.

use plumbline_ir::dialects::triton::kernel::{buffer_type, grid, is_kernel};
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::{Attr, Attrs, Op, Type, int};
use rustc_hash::FxHashSet;

use super::global::{self, Access};
use crate::datum::for_each_index;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Output};

#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    pub(super) grid: [usize; 3],
    pub(super) program: [usize; 3],
    /// For each buffer of the caller's, what has been done to each element.
    pub(super) accesses: Vec<Vec<Access>>,
    /// Whether the kernel looks at what an atomic found, which depends on the atomics before it.
    pub(super) uses_old_values: bool,
}

pub(super) fn running<'m>(m: &'m mut Machine<'_>) -> Result<&'m mut Launch> {
    m.world.launch.as_deref_mut().ok_or_else(|| Stop::unsupported("a kernel that is not launched"))
}

/// `None` when the function is no Triton kernel. The input for a pointer is the buffer that it points to the start of.
pub(crate) fn launch(
    m: &mut Machine<'_>,
    module: Option<&Attrs>,
    function: &Op,
    inputs: &[Attr],
) -> Option<Result<Vec<Output>>> {
    is_kernel(function).then(|| run(m, module.unwrap_or(&Attrs::default()), function, inputs))
}

fn run(m: &mut Machine<'_>, module: &Attrs, function: &Op, inputs: &[Attr]) -> Result<Vec<Output>> {
    let unfit = || Stop::unsupported("a signature that the inputs do not fit");
    let parameters = &function.block(0).verified()?.args;
    if parameters.len() != inputs.len() {
        return Err(unfit());
    }
    let grid = grid(module).ok_or_else(|| Stop::unsupported("a grid that is not three sizes"))?;
    let mut launch = Launch { grid, uses_old_values: check_uses(function)?, ..Launch::default() };
    let (mut args, mut buffers) = (Vec::new(), Vec::new());
    for (position, (parameter, input)) in parameters.iter().zip(inputs).enumerate() {
        let (datum, given) = (Datum::from_attr(input)?, input.ty().ok_or_else(unfit)?);
        match buffer_type(&parameter.ty) {
            Some(ty) if ty.elem() == given.elem() && given.rank() == Some(1) => {
                let buffer = m.world.memory.allocate_lanes(datum.lanes().len(), Storage::Caller)?;
                m.world.memory.lanes_mut(buffer)?.copy_from_slice(datum.lanes());
                launch.accesses.resize(buffer, Vec::new());
                launch.accesses.push(vec![Access::Untouched; datum.lanes().len()]);
                args.push(global::start_of(buffer, ty.elem())?.into());
                buffers.push((position, buffer, given));
            }
            None if parameter.ty.is_scalar() && *given == parameter.ty => {
                check_divisibility(function, position, datum.lane()?.bits, given)?;
                args.push(datum);
            }
            _ => return Err(unfit()),
        }
    }
    m.world.launch = Some(Box::new(launch));
    for_each_index(&grid, |program| {
        running(m)?.program.copy_from_slice(program);
        m.call(function, args.clone()).map(drop)
    })?;
    let output = |(position, buffer, ty): (usize, usize, &Type)| {
        let lanes = m.world.memory.lanes(buffer)?.to_vec();
        Ok(Output { ty: ty.clone(), argument: Some(position), datum: Array { dims: vec![lanes.len()], lanes }.into() })
    };
    buffers.into_iter().map(output).collect()
}

fn check_divisibility(function: &Op, position: usize, bits: u128, ty: &Type) -> Result<()> {
    let attrs = function.attr("arg_attrs").and_then(Attr::as_array).and_then(|attrs| attrs.get(position));
    let Some(Attr::Dict(attrs)) = attrs else { return Ok(()) };
    match attrs.get("tt.divisibility").and_then(Attr::as_int) {
        Some(divisor @ 1..) if int::signed(bits, ty.width().verified()?) % i128::from(divisor) != 0 => {
            Err(Stop::Undefined("an argument is not as divisible as the kernel states"))
        }
        _ => Ok(()),
    }
}

/// Says whether the result of an atomic is used. A reshape that may reorder has to end in a reduction of everything,
/// and promises about values are not checked, so a kernel with one is not run.
fn check_uses(function: &Op) -> Result<bool> {
    let (mut old_values, mut unordered) = (FxHashSet::default(), FxHashSet::default());
    let (mut uses_old_values, mut needs_order, mut promises) = (false, false, false);
    function.walk(&mut |op| {
        let sums_up = op.is(Tt::Reduce) && op.operands.len() == 1 && op.types().all(|ty| ty.rank() <= Some(1));
        uses_old_values |= op.operands.iter().any(|operand| old_values.contains(&operand.id));
        needs_order |= !sums_up && op.operands.iter().any(|operand| unordered.contains(&operand.id));
        promises |= ["tt.divisibility", "tt.contiguity", "tt.constancy"].iter().any(|hint| op.attr(hint).is_some());
        if op.attr("atomic_rmw_op").is_some() {
            old_values.extend(op.results.iter().map(|result| result.id));
        } else if op.is(Tt::Reshape) && op.is_set("allow_reorder") {
            unordered.extend(op.results.iter().map(|result| result.id));
        }
    });
    match (needs_order, promises) {
        (true, _) => Err(Stop::Unclear("a reshape may reorder the elements")),
        (_, true) => Err(Stop::unsupported("hints such as `tl.multiple_of`")),
        _ => Ok(uses_old_values),
    }
}
