//! Checks for `arith`, `index` and `math`.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::index::Index;
use plumbline_ir::dialects::math::Math;
use plumbline_ir::{Attr, Op, Sign, Type};

use super::{Checked, TYPES, optional, require, types};
use crate::fault::{Fault, Faults};

type Elements = fn(&Type) -> bool;

pub(crate) fn is_signless(elem: &Type) -> bool {
    matches!(elem, Type::Int(_, Sign::Signless) | Type::Index)
}

fn is_fixed(elem: &Type) -> bool {
    matches!(elem, Type::Int(_, Sign::Signless))
}

fn is_float(elem: &Type) -> bool {
    matches!(elem, Type::Float(_))
}

/// A scalar, vector or tensor of such elements.
fn holds(ty: &Type, elements: Elements) -> bool {
    !ty.is_memref() && elements(ty.elem())
}

fn uniform<const N: usize>(op: &Op, results: usize, elements: Elements) -> Checked {
    let types = types::<N>(op, results)?;
    require(types.iter().all(|ty| *ty == types[0]) && holds(types[0], elements), TYPES)
}

fn comparison(op: &Op, elements: Elements) -> Checked {
    let [a, b, result] = types(op, 1)?;
    require(op.keyword("predicate").is_some(), "unknown predicate")?;
    require(a == b && holds(a, elements) && *result == a.with_elem(Type::I1), TYPES)
}

fn cast(op: &Op, faults: Faults, legal: impl Fn(&Type, &Type) -> bool) -> Checked {
    let [from, to] = types(op, 1)?;
    let takes_memrefs = op.is(Arith::Bitcast) || op.is(Arith::IndexCast) || op.is(Arith::IndexCastUI);
    let container = |ty: &Type| !ty.is_memref() || (takes_memrefs && ty.rank().is_some());
    require(container(from) && container(to) && legal(from.elem(), to.elem()), TYPES)?;
    let form = |ty: &Type| ty.shaped().map(|shaped| (shaped.container, shaped.scalable));
    let ranked = from.rank().is_some() && to.rank().is_some();
    let dims = if from.is_tensor() { from.dims() == to.dims() } else { from.shape_fits(to) };
    require(form(from) == form(to) && dims, "a cast must keep the shape")?;
    let encoding = !ranked || from.encoding() == to.encoding() || faults.has(Fault::CastIgnoresEncoding);
    require(encoding, "a cast must keep the encoding")
}

fn flags(op: &Op, name: &str, attribute: &str, known: &[&str]) -> Checked {
    optional(op, name, |attr| {
        let is_flag = |flag: &str| flag.trim() == "none" || known.contains(&flag.trim());
        matches!(attr, Attr::Dialect(found, body) if **found == *attribute && body.split(',').all(is_flag))
    })
}

fn overflow(op: &Op) -> Checked {
    flags(op, "overflowFlags", "arith.overflow", &["nsw", "nuw"])
}

fn fast_math(op: &Op) -> Checked {
    flags(op, "fastmath", "arith.fastmath", &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"])
}

pub(super) fn arith(kind: Arith, op: &Op, faults: Faults) -> Option<Checked> {
    use Arith::*;
    let binary = || uniform::<3>(op, 1, is_signless);
    let widens = |elements: Elements| move |a: &Type, b: &Type| elements(a) && elements(b) && a.width() < b.width();
    Some(match kind {
        Constant => types(op, 1).and_then(|[ty]| {
            require(op.attr("value").and_then(Attr::ty) == Some(ty), "the value must have the result's type")?;
            require(!matches!(ty, Type::Int(..)) || is_fixed(ty), TYPES)
        }),
        AddI | SubI | MulI | ShLI => binary().and(overflow(op)),
        DivUI | DivSI | ShRUI | ShRSI => binary().and(optional(op, "isExact", |attr| *attr == Attr::Unit)),
        CeilDivUI | CeilDivSI | FloorDivSI | RemUI | RemSI | AndI | OrI | XOrI | MaxSI | MaxUI | MinSI | MinUI => {
            binary()
        }
        MulSIExtended | MulUIExtended => uniform::<4>(op, 2, is_signless),
        AddUIExtended => types(op, 2).and_then(|[a, b, sum, carry]| {
            require(a == b && a == sum && holds(a, is_signless) && *carry == a.with_elem(Type::I1), TYPES)
        }),
        NegF => uniform::<2>(op, 1, is_float).and(fast_math(op)),
        AddF | SubF | MulF | DivF | RemF | MaximumF | MinimumF | MaxNumF | MinNumF => {
            uniform::<3>(op, 1, is_float).and(fast_math(op))
        }
        ExtUI | ExtSI => cast(op, faults, widens(is_fixed)),
        TruncI => cast(op, faults, |a, b| widens(is_fixed)(b, a)).and(overflow(op)),
        ExtF => cast(op, faults, widens(is_float)).and(fast_math(op)),
        TruncF => {
            cast(op, faults, |a, b| widens(is_float)(b, a))
                .and(fast_math(op))
                .and(optional(op, "roundingmode", |_| op.keyword("roundingmode").is_some()))
        }
        UIToFP | SIToFP => cast(op, faults, |a, b| is_fixed(a) && is_float(b)),
        FPToUI | FPToSI => cast(op, faults, |a, b| is_float(a) && is_fixed(b)),
        IndexCast | IndexCastUI if faults.has(Fault::IndexCastScalarOnly) && op.types().any(Type::is_tensor) => {
            Err(TYPES)
        }
        IndexCast | IndexCastUI => {
            cast(op, faults, |a, b| is_signless(a) && is_signless(b) && is_fixed(a) != is_fixed(b))
        }
        Bitcast => {
            cast(op, faults, |a, b| [a, b].iter().all(|ty| is_fixed(ty) || is_float(ty)) && a.width() == b.width())
        }
        CmpI => comparison(op, is_signless),
        CmpF => comparison(op, is_float).and(fast_math(op)),
        Select => types(op, 1).and_then(|[condition, a, b, result]| {
            let lanewise = !condition.is_memref() && *condition == result.with_elem(Type::I1);
            require(a == result && b == result && (*condition == Type::I1 || lanewise), TYPES)
        }),
        ScalingExtF | ScalingTruncF => return None,
    })
}

pub(super) fn math(kind: Math, op: &Op) -> Option<Checked> {
    use Math::*;
    Some(match kind {
        AbsI | Ctlz | Cttz | CtPop => uniform::<2>(op, 1, is_signless),
        AbsF | Ceil | Floor | Round | RoundEven | Trunc | Sqrt | Rsqrt | Exp | Exp2 | Log | Log2 | Sin | Cos | Tanh
        | Erf => uniform::<2>(op, 1, is_float).and(fast_math(op)),
        PowF | CopySign => uniform::<3>(op, 1, is_float).and(fast_math(op)),
        _ => return None,
    })
}

pub(super) fn index(kind: Index, op: &Op) -> Checked {
    let constant = |ty: Type| {
        let valued = matches!(op.attr("value"), Some(Attr::Scalar(_, found)) if *found == ty);
        require(types(op, 1)? == [&ty] && valued, TYPES)
    };
    match kind {
        Index::Constant => constant(Type::Index),
        Index::BoolConstant => constant(Type::I1),
        Index::SizeOf => require(types(op, 1)? == [&Type::Index], TYPES),
        Index::CastS | Index::CastU => {
            require(matches!(types(op, 1)?, [Type::Index, Type::Int(..)] | [Type::Int(..), Type::Index]), TYPES)
        }
        Index::Cmp => {
            require(op.keyword("pred").is_some(), "unknown predicate")?;
            require(types(op, 1)? == [&Type::Index, &Type::Index, &Type::I1], TYPES)
        }
        _ => require(types(op, 1)? == [&Type::Index; 3], TYPES),
    }
}
