//! Integer arithmetic, with the poison and undefined behaviour that `arith`, `index` and LLVM agree on.

use plumbline_ir::int::{mask, max_signed, min_signed, signed, wrap};

use crate::stop::{Result, Stop, Verified};
use crate::{Lane, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IntOp {
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    CeilDivS,
    CeilDivU,
    FloorDivS,
    RemS,
    RemU,
    And,
    Or,
    Xor,
    MaxS,
    MaxU,
    MinS,
    MinU,
    Shl,
    ShrS,
    ShrU,
    /// The high half of the double-width product.
    MulHighS,
    MulHighU,
}

/// Promises that an op makes. Breaking one gives poison.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flags {
    pub nsw: bool,
    pub nuw: bool,
    pub exact: bool,
}

pub(crate) fn fits_signed(value: i128, width: u32) -> bool {
    (min_signed(width)..=max_signed(width)).contains(&value)
}

/// The high 128 bits of an unsigned 128-bit product.
fn high_product(a: u128, b: u128) -> u128 {
    let (a1, a0, b1, b0) = (a >> 64, a & mask(64), b >> 64, b & mask(64));
    let middle = a1 * b0 + ((a0 * b0) >> 64);
    a1 * b1 + (middle >> 64) + ((a0 * b1 + (middle & mask(64))) >> 64)
}

impl IntOp {
    pub fn apply(self, width: u32, lhs: Lane, rhs: Lane) -> Result<Lane> {
        self.apply_with(Flags::default(), width, lhs, rhs)
    }

    pub fn apply_with(self, flags: Flags, width: u32, lhs: Lane, rhs: Lane) -> Result<Lane> {
        use IntOp::*;
        let (a, b) = (lhs.bits, rhs.bits);
        let (sa, sb) = (signed(a, width), signed(b, width));
        if matches!(self, DivS | DivU | CeilDivS | CeilDivU | FloorDivS | RemS | RemU) {
            if rhs.decided("a divisor")? == 0 {
                return Err(Stop::Undefined("division by zero"));
            }
            if matches!(self, DivS | CeilDivS | FloorDivS | RemS)
                && sb == -1
                && (sa == min_signed(width) || !lhs.is_exact())
            {
                // The remainder folds to 0 but traps in native code.
                let certain = lhs.is_exact() && self != RemS;
                return Err(if certain { Stop::Undefined } else { Stop::Unclear }("signed division overflows"));
            }
        }
        let wraps = |exact_signed: Option<i128>, exact_unsigned: Option<u128>| {
            (flags.nsw && !exact_signed.is_some_and(|value| fits_signed(value, width)))
                || (flags.nuw && exact_unsigned.is_none_or(|value| value > mask(width)))
        };
        let high = || {
            let full = high_product(a, b);
            if width == 128 { full } else { full << (128 - width) | a.wrapping_mul(b) >> width }
        };
        let (bits, poison) = match self {
            Add => (a.wrapping_add(b), wraps(sa.checked_add(sb), a.checked_add(b))),
            Sub => (a.wrapping_sub(b), wraps(sa.checked_sub(sb), a.checked_sub(b))),
            Mul => (a.wrapping_mul(b), wraps(sa.checked_mul(sb), a.checked_mul(b))),
            DivS => ((sa / sb) as u128, flags.exact && sa % sb != 0),
            DivU => (a / b, flags.exact && a % b != 0),
            CeilDivS => ((sa / sb + i128::from(sa % sb != 0 && (sa < 0) == (sb < 0))) as u128, false),
            FloorDivS => ((sa / sb - i128::from(sa % sb != 0 && (sa < 0) != (sb < 0))) as u128, false),
            CeilDivU => (a.div_ceil(b), false),
            RemS => ((sa % sb) as u128, false),
            RemU => (a % b, false),
            And => (a & b, false),
            Or => (a | b, false),
            Xor => (a ^ b, false),
            MaxS => (sa.max(sb) as u128, false),
            MinS => (sa.min(sb) as u128, false),
            MaxU => (a.max(b), false),
            MinU => (a.min(b), false),
            Shl | ShrS | ShrU if b >= width.into() => (0, true),
            Shl => {
                let bits = a << b & mask(width);
                (bits, (flags.nuw && bits >> b != a) || (flags.nsw && signed(bits, width) >> b != sa))
            }
            ShrS => ((sa >> b) as u128, flags.exact && a & mask(b as u32) != 0),
            ShrU => (a >> b, flags.exact && a & mask(b as u32) != 0),
            MulHighU => (high(), false),
            MulHighS => {
                (high().wrapping_sub(if sa < 0 { b } else { 0 }).wrapping_sub(if sb < 0 { a } else { 0 }), false)
            }
        };
        let result = if poison { Lane::POISON } else { Lane::exact(bits & mask(width)) }.given(&[lhs, rhs]);
        // Masking off uninitialised bits is legitimate, and lanes do not record which of their bits are known.
        let masks = matches!(self, And | Or | Mul | Shl | ShrS | ShrU) && (lhs.is_exact() || rhs.is_exact());
        let absorbs = |lane: Lane| lane.is_exact() && (self != Mul || lane.bits == 0);
        if matches!(result.state, State::Unspecified | State::Uninitialised) && masks && (absorbs(lhs) || absorbs(rhs))
        {
            return Ok(Lane::new(result.bits, State::Unknown));
        }
        Ok(result)
    }
}

/// Compares by a predicate's keyword: `eq`, `slt`, `uge` and so on.
pub(crate) fn compare(predicate: &str, width: u32, lhs: Lane, rhs: Lane) -> Result<Lane> {
    let order = match predicate.starts_with('s') {
        true => signed(lhs.bits, width).cmp(&signed(rhs.bits, width)),
        false => lhs.bits.cmp(&rhs.bits),
    };
    let holds = super::float::relation(predicate.strip_prefix(['s', 'u']).unwrap_or(predicate), order).verified()?;
    Ok(Lane::bool(holds).given(&[lhs, rhs]))
}

/// Extends or truncates.
pub(crate) fn resize(lane: Lane, from: u32, to: u32, is_signed: bool) -> Lane {
    Lane::exact(if is_signed { wrap(signed(lane.bits, from), to) } else { lane.bits & mask(to) }).given(&[lane])
}

pub(crate) fn truncate(flags: Flags, lane: Lane, from: u32, to: u32) -> Lane {
    let loses = (flags.nuw && lane.bits > mask(to)) || (flags.nsw && !fits_signed(signed(lane.bits, from), to));
    if loses { Lane::POISON.given(&[lane]) } else { resize(lane, from, to, false) }
}

pub(crate) fn leading_zeros(width: u32, lane: Lane) -> Lane {
    Lane::int((lane.bits.leading_zeros() - (128 - width)).into(), width).given(&[lane])
}

pub(crate) fn trailing_zeros(width: u32, lane: Lane) -> Lane {
    Lane::int(lane.bits.trailing_zeros().min(width).into(), width).given(&[lane])
}

pub(crate) fn population(width: u32, lane: Lane) -> Lane {
    Lane::int(lane.bits.count_ones().into(), width).given(&[lane])
}
