//! Integers of 1 to 128 bits.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::index::Index;
use plumbline_ir::{OpKind, Type};

use crate::fault::{Fault, Faults};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Int {
    pub bits: u128,
    pub width: u32,
}

impl Int {
    /// The low bits of `bits`, as an element of `ty`.
    pub fn of(bits: u128, ty: &Type) -> Option<Int> {
        let width = ty.width().filter(|width| (1..=128).contains(width) && ty.float().is_none())?;
        Some(Int { bits: 0, width }.with(bits))
    }

    pub fn with(self, bits: u128) -> Int {
        Int { bits: bits & u128::MAX >> (128 - self.width), ..self }
    }

    pub fn with_signed(self, value: i128) -> Int {
        self.with(value as u128)
    }

    pub fn signed(self) -> i128 {
        let negative = self.bits >> (self.width - 1) == 1;
        (if negative { self.bits | u128::MAX << (self.width - 1) } else { self.bits }) as i128
    }

    pub fn is_all_ones(self) -> bool {
        self.signed() == -1
    }

    fn is_min(self) -> bool {
        self.bits == 1 << (self.width - 1)
    }

    pub fn compare(self, predicate: &str, other: Int) -> Option<bool> {
        let signed = predicate.starts_with('s');
        let order = if signed { self.signed().cmp(&other.signed()) } else { self.bits.cmp(&other.bits) };
        Some(match predicate.trim_start_matches(['s', 'u']) {
            "eq" => order.is_eq(),
            "ne" => order.is_ne(),
            "lt" => order.is_lt(),
            "le" => order.is_le(),
            "gt" => order.is_gt(),
            "ge" => order.is_ge(),
            _ => return None,
        })
    }
}

/// The binary ops that `arith` and `index` share.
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
    Shl,
    ShrS,
    ShrU,
    MaxS,
    MaxU,
    MinS,
    MinU,
}

const SPELLINGS: [(IntOp, Arith, Index); 20] = [
    (IntOp::Add, Arith::AddI, Index::Add),
    (IntOp::Sub, Arith::SubI, Index::Sub),
    (IntOp::Mul, Arith::MulI, Index::Mul),
    (IntOp::DivS, Arith::DivSI, Index::DivS),
    (IntOp::DivU, Arith::DivUI, Index::DivU),
    (IntOp::CeilDivS, Arith::CeilDivSI, Index::CeilDivS),
    (IntOp::CeilDivU, Arith::CeilDivUI, Index::CeilDivU),
    (IntOp::FloorDivS, Arith::FloorDivSI, Index::FloorDivS),
    (IntOp::RemS, Arith::RemSI, Index::RemS),
    (IntOp::RemU, Arith::RemUI, Index::RemU),
    (IntOp::And, Arith::AndI, Index::And),
    (IntOp::Or, Arith::OrI, Index::Or),
    (IntOp::Xor, Arith::XOrI, Index::Xor),
    (IntOp::Shl, Arith::ShLI, Index::Shl),
    (IntOp::ShrS, Arith::ShRSI, Index::ShrS),
    (IntOp::ShrU, Arith::ShRUI, Index::ShrU),
    (IntOp::MaxS, Arith::MaxSI, Index::MaxS),
    (IntOp::MaxU, Arith::MaxUI, Index::MaxU),
    (IntOp::MinS, Arith::MinSI, Index::MinS),
    (IntOp::MinU, Arith::MinUI, Index::MinU),
];

impl IntOp {
    pub fn of(kind: OpKind) -> Option<IntOp> {
        SPELLINGS.iter().find(|&&(_, arith, index)| kind == arith.into() || kind == index.into()).map(|row| row.0)
    }

    pub fn commutes(self) -> bool {
        use IntOp::*;
        matches!(self, Add | Mul | And | Or | Xor | MaxS | MaxU | MinS | MinU)
    }

    pub fn apply(self, a: Int, b: Int, faults: Faults) -> Option<Int> {
        use IntOp::*;
        let (x, y) = (a.signed(), b.signed());
        match self {
            DivS | DivU | CeilDivS | CeilDivU | FloorDivS | RemS | RemU if b.bits == 0 => return None,
            DivS | CeilDivS | FloorDivS | RemS if a.is_min() && b.is_all_ones() => return None,
            Shl | ShrS | ShrU if b.bits >= a.width.into() => return None,
            _ => {}
        }
        Some(match self {
            Add => a.with(a.bits.wrapping_add(b.bits)),
            Sub => a.with(a.bits.wrapping_sub(b.bits)),
            Mul => a.with(a.bits.wrapping_mul(b.bits)),
            DivS => a.with_signed(x / y),
            DivU => a.with(a.bits / b.bits),
            CeilDivS if x < 0 && y > 0 && faults.has(Fault::CeilDivNegatesMin) => {
                a.with_signed((a.with_signed(x.wrapping_neg()).signed() / y).wrapping_neg())
            }
            CeilDivS => a.with_signed(x / y + i128::from(x % y != 0 && (x < 0) == (y < 0))),
            CeilDivU => a.with(a.bits.div_ceil(b.bits)),
            FloorDivS => a.with_signed(x / y - i128::from(x % y != 0 && (x < 0) != (y < 0))),
            RemS => a.with_signed(x % y),
            RemU => a.with(a.bits % b.bits),
            And => a.with(a.bits & b.bits),
            Or => a.with(a.bits | b.bits),
            Xor => a.with(a.bits ^ b.bits),
            Shl => a.with(a.bits << b.bits),
            ShrS => a.with_signed(x >> b.bits),
            ShrU => a.with(a.bits >> b.bits),
            MaxS => a.with_signed(x.max(y)),
            MaxU => a.with(a.bits.max(b.bits)),
            MinS => a.with_signed(x.min(y)),
            MinU => a.with(a.bits.min(b.bits)),
        })
    }
}
