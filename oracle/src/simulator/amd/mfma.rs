//! AMD's matrix products, of which those that make one square matrix are understood.
//!
//! A lane holds some neighbours along `k` in one row of `a` and in one column of `b`, and part of one column of the
//! result.

use plumbline_ir::{Float, Op};

use super::{WAVE, elements};
use crate::simulator::matrix::{Element, Product};
use crate::simulator::threads::{Threads, Value, keyword, understands};
use crate::simulator::word::Column;
use crate::stop::{Result, Stop, ensure};

/// The side of the result, `k`, and the types, from a name such as `f32.32x32x8f16`.
fn form(name: &str) -> Option<(usize, usize, Product)> {
    let (sum, shape) = name.split_once('.')?;
    let (side, rest) =
        [(16, "16x16x"), (32, "32x32x")].iter().find_map(|(side, it)| Some((*side, shape.strip_prefix(it)?)))?;
    let (k, factor) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let element = |name| match name {
        "i8" => Some(Element::Signed(8)),
        "i32" => Some(Element::Signed(32)),
        "xf32" => Some(Element::Tf32),
        "bf16.1k" => Some(Element::Float(Float::BF16)),
        _ => Element::named(name),
    };
    let factor = element(factor.trim_start_matches('.'))?;
    let product = Product { a: factor, b: factor, d: element(sum)?, saturates: false };
    product.is_consistent().then_some((side, k.parse::<u16>().ok()?.into(), product))
}

/// Whether it asks for no broadcast and no negation. Before Triton 3.9 those options were operands.
fn is_plain(op: &Op, options: &[Value]) -> bool {
    let is_off = |name: &&str| op.attr(name).is_none() || op.int(name) == Some(0) || keyword(op, name) == Some("none");
    ["abid", "blgp", "cbsz"].iter().all(is_off)
        && options.iter().flat_map(|it| &**it).all(|it| it.constant() == Some(0))
}

pub(super) fn eval(t: &mut Threads<'_, '_>, name: &str, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    understands(op, &["abid", "blgp", "cbsz"])?;
    let (side, k, product) = form(name).ok_or_else(|| Stop::unsupported(op.name()))?;
    let (a, b) = (elements(op, args, 0, product.a)?, elements(op, args, 1, product.b)?);
    let (c, held) = (elements(op, args, 2, product.d)?, a.len());
    ensure(held * WAVE == side * k && b.len() == held && c.len() * WAVE == side * side && is_plain(op, &args[3..]))?;
    t.ensure_groups_of(WAVE)?;
    t.spend(t.launch.warps * c.len() * k / 4)?;
    // A lane's rows come in runs of four, but for `f64`.
    let run = if product.d.width() == 64 { 1 } else { 4 };
    let element = |(at, c): (usize, &Column)| {
        t.each(|thread| {
            let (first, lane) = (t.warp_of(thread).start, t.lane_of(thread));
            let (row, column) = ((at / run * (WAVE / side) + lane / side) * run + at % run, lane % side);
            let factor = |of: &[Column], line: usize, k: usize| of[k % held].at(first + k / held * side + line);
            Ok(product.element((0..k).map(|k| (factor(&a, row, k), factor(&b, column, k))), c.at(thread)))
        })
    };
    c.iter().enumerate().map(element).collect()
}
