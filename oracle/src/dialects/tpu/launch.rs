//! Runs a kernel: places its arguments in memory, runs it for each point of its grid, and reads them back.

use plumbline_ir::dialects::tpu::kernel::{SUBLANES, grid, is_kernel, scratch_count};
use plumbline_ir::dialects::tpu::{Tiling, Tpu};
use plumbline_ir::{Attr, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::memory::{Elements, allocate};
use super::shifts::saturate_shift;
use crate::datum::for_each_index;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, Output};

/// A lowered kernel computes whole registers however short its vectors were. Its steps count for less, so that a limit
/// that suits the kernel as written suits it too.
const LANES_PER_STEP: u64 = 32;

/// Runs `function` as a kernel and reads its buffers back. `None` when it is not a kernel.
///
/// There is one input for each argument. Those for grid positions and for scratch memory are ignored.
pub(crate) fn launch(m: &mut Machine<'_>, function: &Op, inputs: &[Attr]) -> Option<Result<Vec<Output>>> {
    if !is_kernel(function) {
        return None;
    }
    let parameters = &function.block(0)?.args;
    if !parameters.iter().any(|parameter| Tiling::is_layout_of(&parameter.ty)) {
        return Some(run(m, function, inputs));
    }
    m.world.steps_left = m.world.steps_left.saturating_mul(LANES_PER_STEP);
    let outputs = run(m, &with_tiled_accesses(function), inputs);
    m.world.steps_left /= LANES_PER_STEP;
    Some(outputs.map_err(|stop| match stop {
        // Registers are computed whole, so padding may be divided by zero, and nothing traps.
        Stop::Undefined("division by zero" | "signed division overflows") => Stop::Unclear("a division in a register"),
        stop => stop,
    }))
}

fn run(m: &mut Machine<'_>, function: &Op, inputs: &[Attr]) -> Result<Vec<Output>> {
    let unfit = || Stop::unsupported("a signature that the inputs do not fit");
    let parameters = &function.block(0).verified()?.args;
    let grid = grid(function).into_iter().map(usize::try_from).collect::<std::result::Result<Vec<_>, _>>();
    let grid = grid.map_err(|_| Stop::unsupported("a dynamic grid"))?;
    let (positions, references) = parameters.split_at_checked(grid.len()).ok_or_else(unfit)?;
    let visible = references.len().checked_sub(scratch_count(function)).ok_or_else(unfit)?;
    if inputs.len() != parameters.len() || positions.iter().any(|position| position.ty != Type::I32) {
        return Err(unfit());
    }
    if has_windows(m, function, references) {
        return Err(Stop::unsupported("a kernel that sees its arguments in blocks"));
    }
    let (mut args, mut shapes) = (Vec::new(), Vec::new());
    for (position, (parameter, input)) in references.iter().zip(&inputs[grid.len()..]).enumerate() {
        let memref = allocate(&mut m.world.memory, &parameter.ty)?;
        if position < visible {
            let alike = input.ty().is_some_and(|ty| ty.elem() == parameter.ty.elem());
            let contents = Datum::from_attr(input)?;
            // Old releases pad the type of an argument to whole tiles.
            let fits =
                |(given, size): (&usize, &usize)| given == size || given < size && Tiling::is_layout_of(&parameter.ty);
            if !alike
                || contents.dims().len() != memref.sizes.len()
                || !contents.dims().iter().zip(&memref.sizes).all(fits)
            {
                return Err(unfit());
            }
            let (elements, contents) = (Elements::of(&memref, &parameter.ty)?, contents.array()?);
            for_each_index(&contents.dims, |index| elements.store(&mut m.world.memory, index, contents.get(index)?))?;
            shapes.push(contents.dims.clone());
        }
        args.push(Datum::from(memref));
    }
    for_each_index(&grid, |point| {
        let point = point.iter().map(|&at| Lane::int(at as i128, 32).into());
        m.call(function, point.chain(args.iter().cloned()).collect()).map(drop)
    })?;
    let output = |(position, dims): (usize, &Vec<usize>)| {
        let ty = &references[position].ty;
        let elements = Elements::of(args[position].memref()?, ty)?;
        let contents = Array::from_fn(dims, |index| elements.load(&m.world.memory, index))?;
        let ty = ty.with_dims(&dims.iter().map(|&dim| dim as i64).collect::<Vec<_>>());
        Ok(Output { ty, argument: Some(grid.len() + position), datum: contents.into() })
    };
    shapes.iter().enumerate().map(output).collect()
}

/// Whether an argument may be a block that moves over a larger array. Those moves are made outside the kernel.
fn has_windows(m: &Machine<'_>, function: &Op, references: &[Value]) -> bool {
    let windows = function.attr("window_params").and_then(Attr::as_array).unwrap_or_default();
    let moves = |window: &Attr| {
        let Attr::Dict(keys) = window else { return false };
        let Some(origin) = keys.get("transform_indices") else { return false };
        let origin = origin.as_str().and_then(|name| m.symbols.get(name));
        // An element window may start in padding.
        keys.get("window_kind").is_some() || !origin.is_some_and(|origin| returns_only_zeros(origin))
    };
    windows.iter().any(moves) && !references.iter().any(|reference| Tiling::is_layout_of(&reference.ty))
}

fn returns_only_zeros(function: &Op) -> bool {
    let Some((last, ops)) = function.block(0).and_then(|body| body.ops.split_last()) else { return false };
    let is_zero = |value: &Value| {
        ops.iter().any(|op| op.results.contains(value) && op.constant().and_then(Attr::as_int) == Some(0))
    };
    last.successors.is_empty() && last.operands.iter().all(is_zero)
}

/// A copy in which each use of a tiled memref says so in its type and is a `tpu` op. Lowering leaves some standard
/// loads and stores behind, and hides the layout from them. Shifts of registers get their own meaning too.
fn with_tiled_accesses(function: &Op) -> Op {
    let (mut function, mut erased) = (function.clone(), FxHashMap::<_, Type>::default());
    function.walk_mut(&mut |op| {
        saturate_shift(op);
        for operand in &mut op.operands {
            operand.ty = erased.get(&operand.id).unwrap_or(&operand.ty).clone();
        }
        let Some(base) = op.operands.iter().position(|operand| Tiling::is_layout_of(&operand.ty)) else { return };
        let ty = op.operands[base].ty.clone();
        let (value, rest) = op.operands.split_at(base);
        let (base, indices) = rest.split_at(1);
        let access = match op.name() {
            "tpu.erase_memref_layout" => {
                op.results.iter_mut().for_each(|result| result.ty = ty.clone());
                return erased.extend(op.results.first().map(|result| (result.id, ty)));
            }
            "memref.load" | "vector.load" => Op::grouped(Tpu::VectorLoad, &[base, indices, &[]]),
            "memref.store" | "vector.store" => Op::grouped(Tpu::VectorStore, &[value, base, indices, &[]]),
            "vector.transfer_read" if repeats_one_row(op) => Op::grouped(Tpu::Load, &[base, op.group("indices")])
                .with_attr("sublane_mask", Attr::List(Type::I1, [1; SUBLANES].into()))
                .with_attr("sublane_stride", Attr::i32(0)),
            _ => return,
        };
        *op = access.with_results(std::mem::take(&mut op.results));
    });
    function
}

fn repeats_one_row(read: &Op) -> bool {
    let Some(map) = read.attr("permutation_map").and_then(Attr::as_map) else { return false };
    let row = format!("-> (0, d{})>", map.dims.saturating_sub(1));
    read.group("mask").is_empty() && Attr::from(map.clone()).to_string().ends_with(&row)
}
