//! Programs that are a given row of ops, each of which mostly takes what the one before it gave.

use arbitrary::Unstructured;
use plumbline_ir::{Dialect, Module, Op, OpKind, Type};

use super::{Point, Sweep};
use crate::constants::Numbers;
use crate::dialects::{companions, is_generated, traits};
use crate::draw::Draw;
use crate::profile::available;
use crate::{Discard, Generator, Profile, Program, config};

/// The two dialects of a sweep, in either order.
pub(super) fn dialects(generator: &Generator, u: &mut Unstructured<'_>) -> Option<Sweep> {
    let usable = |dialect: &Dialect| !available(*dialect, &generator.spelling).is_empty();
    let selected: Vec<Dialect> = generator.selection.dialects.iter().copied().filter(usable).collect();
    let first = *u.weighted(&Vec::from_iter(selected.iter().map(|&dialect| (dialect, traits(dialect).share))))?;
    let other = u.weighted(companions(first)).copied().filter(|other| selected.contains(other));
    let second = u.sometimes(config::MIXED_CHAIN_PERCENT, other).unwrap_or(first);
    Some(if u.coin() { Sweep::Chains(first, second) } else { Sweep::Chains(second, first) })
}

fn with_small_types(u: &mut Unstructured<'_>, profile: &mut Profile) {
    let elems = [
        Type::int(u.one_of(config::SMALL_INTEGER_WIDTHS)),
        u.one_of(config::SMALL_COMPANIONS),
        Type::Float(u.one_of(config::SMALL_FLOATS)),
    ];
    profile.elems = elems.into_iter().zip([4, 1, 1]).collect();
    profile.numbers = Numbers::Extreme;
}

pub(super) fn program(
    generator: &Generator,
    u: &mut Unstructured<'_>,
    dialects: [Dialect; 2],
    position: u64,
) -> Result<Program, Discard> {
    let [firsts, seconds] = dialects.map(|dialect| available(dialect, &generator.spelling));
    if firsts.is_empty() || seconds.is_empty() {
        return Err(Discard::DeadEnd);
    }
    let mut point = Point::at(position, firsts.len() * seconds.len());
    let mut ops = vec![point.next(&firsts).0, point.next(&seconds).0];
    if u.chance(config::THIRD_OP_PERCENT) {
        ops.extend(if u.coin() { u.any_of(&ops).copied() } else { u.weighted(&seconds).copied() });
    }
    let mut profile = Profile::new(u, &generator.selection, &generator.spelling, &ops);
    profile.longest = 0;
    if u.chance(config::SMALL_TYPES_PERCENT) {
        with_small_types(u, &mut profile);
    }
    generator.program_with(u, &profile, &ops)
}

impl Generator {
    /// A new program with the ops of this one in their order, and at times another or two. All else is drawn afresh.
    #[doc(hidden)]
    pub fn relative(&self, u: &mut Unstructured<'_>, program: &Module) -> Result<Program, Discard> {
        let body = program.functions().take(1).flat_map(Op::blocks).flat_map(|block| &block.ops);
        let working = body.filter(|op| op.constant().is_none() && !op.is_terminator()).filter_map(Op::kind);
        let kinds: Vec<OpKind> = working.filter(|&op| is_generated(op) && self.spelling.has(op)).collect();
        let first = u.below(kinds.len().saturating_sub(config::SHARED_OPS) + 1);
        let ops: Vec<OpKind> = kinds.into_iter().skip(first).take(config::SHARED_OPS).collect();
        if ops.is_empty() {
            return Err(Discard::DeadEnd);
        }
        let mut profile = Profile::new(u, &self.selection, &self.spelling, &ops);
        profile.longest = u.one_of(config::NEW_OPS_OF_A_RELATIVE);
        self.program_with(u, &profile, &ops)
    }
}
