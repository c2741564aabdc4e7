//! Drops passes and their options. Each pipeline tried costs a start of the compiler.

use plumbline_ir::{Pass, PassOption};

use crate::{Case, Predicate};

/// Says whether anything was dropped.
pub(crate) fn shrink(case: &mut Case, predicate: &mut dyn Predicate) -> bool {
    let original = case.pipeline.clone();
    let mut fails = |passes: Vec<Pass>| {
        !predicate.exhausted() && predicate.first_failing(&[Case { pipeline: passes.into(), ..case.clone() }]).is_some()
    };
    let mut passes = fewest(original.passes.clone(), |passes| fails(passes.to_vec()));
    for position in 0..passes.len() {
        let with = |options: &[PassOption]| {
            let mut passes = passes.clone();
            passes[position].options = options.iter().cloned().collect();
            passes
        };
        passes = with(&fewest(passes[position].options.iter().cloned().collect(), |options| fails(with(options))));
    }
    case.pipeline = passes.into();
    case.pipeline != original
}

/// Removes runs of items, long ones first, for as long as the rest fails.
fn fewest<T: Clone>(mut items: Vec<T>, mut fails: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut run = items.len().div_ceil(2);
    while run > 0 {
        let mut start = 0;
        while start < items.len() {
            let rest = [&items[..start], items.get(start + run..).unwrap_or_default()].concat();
            if fails(&rest) {
                items = rest;
            } else {
                start += run;
            }
        }
        run = if run == 1 { 0 } else { run.div_ceil(2) };
    }
    items
}
