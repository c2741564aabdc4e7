//! Makes a reduced case ordinary again. Reduction favours zeros and tiny types, on which a bug looks like a quibble.

use std::time::{Duration, Instant};

use plumbline_ir::{Attr, Op, Placement, Type, int, update_signature, verify};
use plumbline_oracle::Interpreter;
use plumbline_reducer::Case;
use plumbline_reports::Kind;
use plumbline_targets::Speed;

use super::Failing;
use super::confirm::{confirm, judge_again};
use super::features::{self, Feature, Features};
use crate::Result;
use crate::judge::Judge;

/// Each is one run of the compiler.
const ROUNDS: usize = 3;
const CANDIDATES: usize = 40;
const INTEGERS: [i128; 12] = [2, -2, 3, -3, 5, 1, -1, 7, 100, -100, 300, 70000];
const FLOATS: [f64; 12] = [2.0, -2.0, 3.0, 0.5, -2.5, 1.0, -1.0, 1.5, 100.0, -100.0, 0.25, -0.5];

type Retyping = fn(&Type) -> Type;

/// For each feature that the reducer leaves, or even brings in: what a type is without it.
const RETYPINGS: [(Feature, Retyping); 5] = [
    (Feature::Unranked, |ty| with_two_lanes_if(ty, ty.shaped().is_some() && ty.dims().is_none())),
    (Feature::RankZero, |ty| with_two_lanes_if(ty, features::is_rank_zero(ty))),
    (Feature::Boolean, |ty| with_i32_if(ty, *ty.elem() == Type::I1)),
    (Feature::IndexElements, |ty| with_i32_if(ty, *ty.elem() == Type::Index)),
    (Feature::IndexElements, |ty| with_i32_if(ty, *ty.elem() == Type::Index && ty.shaped().is_some())),
];

fn with_two_lanes_if(ty: &Type, is_odd: bool) -> Type {
    if is_odd { ty.with_dims(&[2]) } else { ty.clone() }
}

fn with_i32_if(ty: &Type, is_odd: bool) -> Type {
    if is_odd { ty.with_elem(Type::I32) } else { ty.clone() }
}

/// A case that has been made as ordinary as it can be, and what stays unusual about it.
pub(super) struct Ordinary {
    pub failing: Failing,
    pub needs: Features,
}

fn retyped(case: &Case, change: Retyping, all_attrs: bool) -> Case {
    let value = |attr: &Attr| {
        let (ty, lanes) = (change(attr.ty()?), attr.bits()?);
        let wrap = |&bits: &u128| if *ty.elem() == Type::I32 { bits & int::mask(32) } else { bits };
        Some(with_lanes(&ty, lanes.iter().map(wrap).collect()))
    };
    let mut case = case.clone();
    case.module.ops.iter_mut().for_each(|op| op.walk_values_mut(&mut |value| value.ty = change(&value.ty)));
    case.module.walk_mut(&mut |op| {
        if op.is_function() {
            update_signature(op);
        } else if all_attrs || op.constant().is_some() {
            op.attrs.values_mut().for_each(|attr| *attr = value(attr).unwrap_or_else(|| attr.clone()));
        }
    });
    case.args.iter_mut().for_each(|arg| *arg = value(arg).unwrap_or_else(|| arg.clone()));
    case
}

fn with_lanes(ty: &Type, lanes: Vec<u128>) -> Attr {
    if let [bits] = lanes[..] { Attr::splat(ty, bits) } else { Attr::dense(ty.clone(), lanes) }
}

/// The inputs, and then the constants.
fn values(case: &Case) -> Vec<&Attr> {
    let mut values: Vec<&Attr> = case.args.iter().map(|arg| Placement::split(arg).0).collect();
    case.module.walk(&mut |op| values.extend(op.constant()));
    values
}

/// Whether it holds floats that are all zero, or one that is not round.
fn is_particular(value: &Attr) -> bool {
    let Some((format, lanes)) = value.ty().and_then(|ty| ty.elem().float()).zip(value.bits()) else { return false };
    let floats = || lanes.iter().map(|&bits| format.decode(bits));
    !lanes.is_empty() && (floats().all(|it| it == 0.0) || floats().any(|it| (it * 64.0).fract() != 0.0))
}

/// How far each of [`values`] is from plain. Zero is a plain index, and often the right integer constant.
fn oddities(case: &Case) -> Vec<usize> {
    let oddity = |(at, value): (usize, &Attr)| {
        let is_data = at < case.args.len() && matches!(value.ty().map(Type::elem), Some(Type::Int(2.., _)));
        let is_zero = value.bits().is_some_and(|lanes| !lanes.is_empty() && lanes.iter().all(|&bits| bits == 0));
        let is_dull = is_particular(value) || (is_data && is_zero);
        if features::of_value(value).is_empty() { usize::from(is_dull) } else { 10 }
    };
    values(case).into_iter().enumerate().map(oddity).collect()
}

/// Plain numbers in the place of `old`: the one at `first` of their table, and those after it if `varied`.
fn plain(old: &Attr, first: usize, varied: bool) -> Option<Attr> {
    let ty = old.ty()?;
    let lane = |at: usize| match ty.elem().float() {
        Some(format) => Some(format.encode(FLOATS[at % FLOATS.len()])),
        None => Some(int::wrap(INTEGERS[at % INTEGERS.len()], ty.elem().width()?)),
    };
    let count = if varied { ty.element_count().unwrap_or(1).max(1) } else { 1 };
    Some(with_lanes(ty, (first..first + count).map(lane).collect::<Option<_>>()?))
}

/// The case with plain numbers for the values at these positions. Each `draw` gives others.
fn redrawn(case: &Case, positions: &[usize], draw: usize) -> Case {
    let (mut case, mut position) = (case.clone(), 0);
    let mut next = |old: &Attr, varied: bool| {
        position += 1;
        let nth = positions.iter().position(|&wanted| wanted + 1 == position)?;
        plain(old, draw + nth * (1 + draw / 2 % 5), varied)
    };
    for arg in &mut case.args {
        let (contents, placement) = Placement::split(arg);
        if let Some(contents) = next(contents, true) {
            *arg = placement.join(contents);
        }
    }
    case.module.walk_mut(&mut |op: &mut Op| {
        // Many folders look only at splats.
        let Some((name, old)) = op.def().and_then(|def| def.constant).zip(op.constant()) else { return };
        if let Some(value) = next(old, old.bits().is_some_and(|lanes| lanes.len() > 1)) {
            op.set_attr(name, value);
        }
    });
    case
}

fn of_case(case: &Case) -> Features {
    features::of(&case.module, &case.args, &case.pipeline)
}

/// How far it is from ordinary: in its types, and in its values.
fn distance(case: &Case, is_run: bool) -> (u32, usize) {
    let types = of_case(case).into_iter().filter(|it| !it.is_of_values()).map(Feature::rarity).sum();
    (types, if is_run { oddities(case).into_iter().sum() } else { 0 })
}

/// More ordinary cases, the most ordinary first.
fn candidates(judge: Judge<'_>, case: &Case, is_run: bool) -> Vec<Case> {
    let (present, mut cases) = (of_case(case), Vec::new());
    for (_, change) in RETYPINGS.into_iter().filter(|(feature, _)| present.contains(feature)) {
        cases.extend([false, true].map(|all_attrs| retyped(case, change, all_attrs)));
    }
    let oddities = if is_run { oddities(case) } else { Vec::new() };
    let odd: Vec<usize> = (0..oddities.len()).filter(|&at| oddities[at] > 0).collect();
    if !odd.is_empty() {
        cases.extend((0..INTEGERS.len()).map(|draw| redrawn(case, &odd, draw)));
    }
    if odd.len() > 1 {
        let draws = (CANDIDATES - INTEGERS.len()) / odd.len();
        cases.extend(odd.iter().flat_map(|&at| (0..draws.clamp(1, 12)).map(move |draw| redrawn(case, &[at], draw))));
    }
    cases.dedup();
    let own = distance(case, is_run);
    let is_defined = |case: &Case| {
        let interpreter = Interpreter::new(&case.module).with_step_limit(judge.step_limit);
        case.entry.as_ref().is_some_and(|entry| interpreter.run(entry, &case.args).is_ok())
    };
    cases.retain(|it| {
        distance(it, is_run) < own && verify(&it.module).violations.is_empty() && (!is_run || is_defined(it))
    });
    cases.sort_by_cached_key(|case| distance(case, is_run));
    cases.truncate(CANDIDATES);
    cases
}

/// Whether other cases are cheap to try, and as sure to be fair as this one.
fn is_worth_trying(judge: Judge<'_>, Failing { case, failure }: &Failing) -> bool {
    judge.target.info().speed == Speed::Fast
        && matches!(failure.kind, Kind::WrongResult | Kind::InvalidOutput | Kind::Crash)
        && failure.lowered().is_none()
        && (!case.pipeline.is_empty() || failure.is_native())
        && !case.module.has_kernel()
}

/// The features of a failing case as it stands.
pub(super) fn features_of(Failing { case, failure }: &Failing) -> Features {
    let inputs = failure.wrong.as_ref().map_or(&case.args, |wrong| &wrong.input);
    let mut features = features::of(&case.module, inputs, &case.pipeline);
    if failure.kind == Kind::AcceptsInvalid || !verify(&case.module).violations.is_empty() {
        features.insert(Feature::IllTyped);
    }
    features
}

/// `original` is the failure before it was reduced.
pub(super) fn make_ordinary(
    judge: Judge<'_>,
    reduced: &Failing,
    original: &Failing,
    deadline: Instant,
) -> Result<Ordinary> {
    let (like, is_tried) = (&reduced.failure, is_worth_trying(judge, reduced));
    let steps = like.wrong.as_ref().map_or(0, |wrong| wrong.expected.steps);
    let quick = judge.within(Duration::from_secs(1)).within_steps(4 * steps + 20_000);
    let mut best = reduced.case.clone();
    for _ in 0..ROUNDS {
        if !is_tried || Instant::now() >= deadline {
            break;
        }
        let cases = candidates(quick, &best, like.wrong.is_some());
        let judgements = judge_again(quick, &cases, like)?;
        let Some(at) = judgements.iter().position(|it| it.failures.iter().any(|other| like.is_like(other))) else {
            break;
        };
        best = cases[at].clone();
    }
    let confirmed = if best == reduced.case { None } else { confirm(judge, best, like)? };
    let failing = confirmed.unwrap_or_else(|| reduced.clone());
    let mut needs = features_of(&failing);
    if !of_case(&original.case).contains(&Feature::RankZero) {
        needs.remove(&Feature::RankZero);
    }
    // Where there are inputs, a constant such as the zero of `x + 0.0` is what any program may have.
    let inputs = if failing.case.args.is_empty() { usize::MAX } else { failing.case.args.len() };
    let is_odd = |value: &Attr| is_particular(value) && features::of_value(value).is_empty();
    let has_odd_input = values(&failing.case).into_iter().take(inputs).any(is_odd);
    if is_tried && like.wrong.is_some() && has_odd_input && !needs.iter().any(|need| need.is_of_values()) {
        needs.insert(Feature::ParticularValues);
    }
    Ok(Ordinary { failing, needs })
}
