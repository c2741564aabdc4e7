//! A wrong result, lane by lane.

use plumbline_oracle::{Comparison, Mismatch, Output, compare};
use plumbline_reports::{Lane, LaneRow, Lanes};

use crate::judge::Wrong;

/// The most lanes in a row, and rows in a value, that are shown.
const WIDTH: usize = 8;
const ROWS: usize = 16;

fn lane_text(output: &Output, position: usize) -> String {
    let Some(&lane) = output.datum.lanes().get(position) else { return String::new() };
    let mut scalar = output.clone();
    (scalar.ty, scalar.datum) = (output.ty.elem().clone(), lane.into());
    scalar.to_string()
}

pub(super) fn index(dims: &[usize], mut position: usize) -> Vec<usize> {
    let mut index = vec![0; dims.len()];
    for (at, &dim) in index.iter_mut().zip(dims).rev() {
        (*at, position) = (position % dim, position / dim);
    }
    index
}

/// `wrong` is sorted.
fn table(label: String, expected: &Output, actual: &Output, wrong: &[usize]) -> Lanes {
    let (dims, total) = (expected.datum.dims(), expected.datum.lanes().len());
    let length = dims.last().copied().unwrap_or(1);
    let starts = (0..total).filter(|position| (position % length).is_multiple_of(WIDTH));
    let rows: Vec<_> = starts.map(|start| start..start + WIDTH.min(length - start % length)).collect();
    let is_wrong = |position: usize| wrong.binary_search(&position).is_ok();
    let shown = rows.iter().filter(|&row| rows.len() <= ROWS || row.clone().any(is_wrong)).take(ROWS);
    let lane = |at| Lane { expected: lane_text(expected, at), actual: lane_text(actual, at), wrong: is_wrong(at) };
    let rows = shown.map(|row| LaneRow { at: index(dims, row.start), lanes: row.clone().map(lane).collect() });
    Lanes { label, wrong: wrong.len(), total, rows: rows.collect() }
}

/// One table for each output that has the right shape and wrong lanes.
pub(super) fn of(wrong: &Wrong) -> Vec<Lanes> {
    let Mismatch::Output { actual, .. } = &wrong.actual else { return Vec::new() };
    let alone = |output: &Output| {
        let mut evaluation = wrong.expected.clone();
        evaluation.outputs = vec![output.clone()];
        evaluation
    };
    let tables = wrong.expected.outputs.iter().enumerate().filter_map(|(position, expected)| {
        let mut actual = actual.iter().filter(|actual| actual.argument == expected.argument);
        let actual = actual.nth(if expected.argument.is_some() { 0 } else { position })?;
        let Comparison::Differs { lanes, .. } = compare(&alone(expected), &alone(actual)) else { return None };
        let name = expected.argument.map_or_else(|| format!("result {position}"), |argument| format!("%arg{argument}"));
        let plain = !lanes.is_empty() && !expected.datum.lanes().is_empty();
        plain.then(|| table(format!("{name}: {}", expected.ty), expected, actual, &lanes))
    });
    tables.collect()
}
