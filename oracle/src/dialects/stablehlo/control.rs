//! Control flow and custom calls. A condition that is only a guess is followed, and makes the results guesses too.

use plumbline_ir::dialects::stablehlo::Stablehlo;
use plumbline_ir::{Attr, Op};

use super::{BAD_SHAPES, chosen_by};
use crate::dialects::check;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

fn weakened(datum: Datum, state: State) -> Datum {
    match datum {
        Datum::Array(array) if state != State::Exact => {
            Array { dims: array.dims.clone(), lanes: array.lanes.iter().map(|lane| lane.at_most(state)).collect() }
                .into()
        }
        Datum::Tuple(items) => Datum::Tuple(items.iter().map(|item| weakened(item.clone(), state)).collect()),
        other => other,
    }
}

fn condition(tensor: &Datum) -> Result<Lane> {
    let lane = *tensor.lanes().first().verified()?;
    if lane.state <= State::Inexact { Ok(lane) } else { lane.decided("a condition").map(Lane::exact) }
}

/// `if` and `case`. An index out of range takes the last branch.
pub(super) fn branch(m: &mut Machine<'_>, op: &Op, selector: &Datum) -> Result<Vec<Datum>> {
    let lane = condition(selector)?;
    let taken = if op.is(Stablehlo::If) { lane.bits ^ 1 } else { lane.bits };
    let results = m.run_region(op.regions.get(taken as usize).or(op.regions.last()).verified()?, Vec::new())?;
    Ok(results.into_iter().map(|result| weakened(result, chosen_by(&[lane]))).collect())
}

pub(super) fn while_loop(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let mut enter = |region: usize, args: Vec<Datum>| {
        let fits = op.block(region).verified()?.args.iter().zip(&args).all(|(value, arg)| arg.fits(&value.ty));
        if fits { m.run_region(&op.regions[region], args) } else { Err(BAD_SHAPES) }
    };
    let (mut carried, mut state) = (args.to_vec(), State::Exact);
    loop {
        let goes_on = condition(enter(0, carried.clone())?.first().verified()?)?;
        state = state.max(chosen_by(&[goes_on]));
        if goes_on.bits == 0 {
            return Ok(carried.into_iter().map(|result| weakened(result, state)).collect());
        }
        carried = enter(1, carried)?;
    }
}

pub(super) fn custom_call(op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match op.attr("call_target_name").and_then(Attr::as_str).verified()? {
        // It only says how a value is spread over devices.
        "Sharding" if plumbline_ir::types_of(&op.operands) == plumbline_ir::types_of(&op.results) => Ok(args.to_vec()),
        target => check::custom_call(target, op, args)
            .unwrap_or_else(|| Err(Stop::unsupported(format_args!("the custom call @{target}")))),
    }
}
