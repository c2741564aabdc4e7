//! Integer ops on words. They follow each bit's state, since kernels mask and shift padding away.

use super::word::{Column, Word, mask};
use crate::scalar::int::{Flags, IntOp};
use crate::{Lane, State};

pub(super) fn binary(operator: IntOp, flags: Flags, width: u32, lhs: &Column, rhs: &Column) -> Column {
    use IntOp::*;
    // Much of Triton's address arithmetic is on zeros that it has not folded.
    match (operator, lhs.constant(), rhs.constant()) {
        (Add | Or | Xor | Sub | Shl | ShrU | ShrS, _, Some(0)) => lhs.clone(),
        (Add | Or | Xor, Some(0), _) => rhs.clone(),
        _ => Column::zip([lhs, rhs], |[a, b]| apply(operator, flags, width, a, b)),
    }
}

pub(super) fn apply(operator: IntOp, flags: Flags, width: u32, a: Word, b: Word) -> Word {
    use IntOp::*;
    // No division traps on a GPU, and threads whose results are dropped may divide by anything.
    let on_bits = |flags| {
        let result = operator.apply_with(flags, width, Lane::exact(a.bits.into()), Lane::exact(b.bits.into()));
        result.unwrap_or(Lane::POISON)
    };
    if a.is_exact() && b.is_exact() {
        return Word::of(on_bits(flags), width);
    }
    let (result, either) = (on_bits(Flags::default()), a.with_field(0, b));
    let known = |word: Word, bits: u64| bits & !(word.garbage | word.inexact);
    let states = match operator {
        And => either.moved(|doubt| doubt & !known(a, !a.bits) & !known(b, !b.bits)),
        Or => either.moved(|doubt| doubt & !known(a, a.bits) & !known(b, b.bits)),
        Xor => either,
        Mul if a == Word::exact(0) || b == Word::exact(0) => Word::exact(0),
        // A carry goes only upwards.
        Add | Sub | Mul => either.moved(|doubt| doubt | doubt.wrapping_neg()),
        Shl if b.is_exact() && result.is_exact() => a.moved(|doubt| doubt << b.bits),
        ShrU if b.is_exact() && result.is_exact() => a.moved(|doubt| doubt >> b.bits),
        ShrS if b.is_exact() && result.is_exact() => {
            a.moved(|doubt| doubt >> b.bits).sign_extended(width - b.bits as u32, width)
        }
        _ => return Word::of(result.given(&[a.lane(), b.lane()]), width),
    };
    Word { bits: result.bits as u64, ..states.field(0, width) }
}

/// `llvm.or disjoint`, which is poison where the operands share a bit.
pub(super) fn disjoint_or(width: u32, lhs: &Column, rhs: &Column) -> Column {
    Column::zip([lhs, rhs], |[a, b]| match a.is_exact() && b.is_exact() {
        true if a.bits & b.bits != 0 => Word::GARBAGE.field(0, width),
        true => Word::exact(a.bits | b.bits),
        false => apply(IntOp::Or, Flags::default(), width, a, b),
    })
}

pub(super) fn truncate(flags: Flags, word: Word, from: u32, to: u32) -> Word {
    if word.is_exact() {
        Word::of(crate::scalar::int::truncate(flags, word.lane(), from, to), to)
    } else {
        word.field(0, to)
    }
}

pub(super) fn select(width: u32, [condition, if_true, if_false]: [Word; 3]) -> Word {
    let (taken, other) = if condition.bits != 0 { (if_true, if_false) } else { (if_false, if_true) };
    match condition.lane().state {
        State::Exact => taken,
        _ if taken == other => taken,
        _ => taken.given(condition, width),
    }
}

/// PTX's `prmt`: each nibble of the selector picks one of the eight bytes, and its top bit asks for that byte's sign.
pub(super) fn permute([low, high, selector]: [Word; 3]) -> Word {
    let source = low.field(0, 32).with_field(32, high);
    let byte = |at: u32| {
        let nibble = (selector.bits >> (4 * at) & mask(4)) as u32;
        let byte = source.field(8 * (nibble & 7), 8);
        if nibble < 8 { byte } else { byte.field(7, 1).sign_extended(1, 8) }
    };
    (0..4).fold(Word::exact(0), |word, at| word.with_field(8 * at, byte(at))).given(selector.field(0, 16), 32)
}
