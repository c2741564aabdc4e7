//! What a compiler may make of float arithmetic when it has leave to rewrite it.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::chlo::Chlo;
use plumbline_ir::dialects::complex::Complex;
use plumbline_ir::dialects::math::Math;
use plumbline_ir::dialects::stablehlo::Stablehlo;
use plumbline_ir::dialects::tosa::Tosa;
use plumbline_ir::{Float, Op, OpKind};

use super::float::{either_of_two_zeros, either_zero};
use super::interval::{Interval, epsilon, greatest, least_normal};
use crate::{Lane, State};

/// What such a compiler may do to an op with a float result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freedom {
    /// Regroup it with the sums around it.
    Sum,
    /// Regroup it with the products around it, or fuse it with a sum.
    Product,
    /// Compute it in another way altogether, or cancel it against its inverse.
    Expansion,
    /// Leave its rounding out.
    Conversion,
    /// Give either of two zeros.
    Choice,
}

impl Freedom {
    pub fn of(op: &Op) -> Option<Freedom> {
        use Stablehlo as Hlo;
        Some(match op.kind()? {
            OpKind::Arith(Arith::AddF | Arith::SubF)
            | OpKind::Complex(Complex::Add | Complex::Sub)
            | OpKind::Math(Math::Fma)
            | OpKind::Stablehlo(Hlo::Add | Hlo::Subtract)
            | OpKind::Tosa(Tosa::Add | Tosa::Sub) => Freedom::Sum,
            OpKind::Arith(Arith::MulF)
            | OpKind::Chlo(Chlo::Square)
            | OpKind::Stablehlo(Hlo::Multiply)
            | OpKind::Tosa(Tosa::Mul) => Freedom::Product,
            OpKind::Arith(Arith::DivF)
            | OpKind::Math(Math::Sqrt | Math::Exp | Math::Exp2 | Math::PowF)
            | OpKind::Stablehlo(Hlo::Divide | Hlo::Sqrt | Hlo::Exponential | Hlo::Power)
            | OpKind::Tosa(Tosa::Reciprocal | Tosa::Exp | Tosa::Pow) => Freedom::Expansion,
            OpKind::Arith(Arith::TruncF) | OpKind::Stablehlo(Hlo::Convert) | OpKind::Tosa(Tosa::Cast) => {
                Freedom::Conversion
            }
            OpKind::Stablehlo(Hlo::Maximum | Hlo::Minimum | Hlo::Clamp)
            | OpKind::Tosa(
                Tosa::Maximum | Tosa::Minimum | Tosa::Clamp | Tosa::ReduceMax | Tosa::ReduceMin | Tosa::MaxPool2d,
            ) => Freedom::Choice,
            _ => return None,
        })
    }

    /// `result` with the bounds of what a rewrite may give. It is of the format `to`, and the operands of `from`.
    pub fn loosen(self, from: Float, lanes: &[Lane], result: Lane, to: Float) -> Lane {
        /// A regrouped op takes its share of the rounding errors of its neighbours.
        const ULPS: f64 = 4.0;
        let (operands, results) = (lanes.iter().map(|lane| lane.interval(from)), result.interval(to));
        let sizes = || operands.clone().map(Interval::magnitude).filter(|size| size.is_finite());
        // Beyond these sizes another grouping may overflow or underflow where this one does not.
        let (least, most) = (least_normal(to).sqrt(), greatest(to).sqrt());
        let (in_range, absolute) = match self {
            Freedom::Choice => return either_of_two_zeros(to, lanes, result),
            Freedom::Conversion => return unrounded(operands, result, to),
            Freedom::Sum => (sizes().all(|size| size < greatest(to) / 4.0), sizes().fold(0.0, f64::max)),
            Freedom::Product | Freedom::Expansion => {
                (sizes().all(|size| size == 0.0 || (least..most).contains(&size)), 0.0)
            }
        };
        // A quotient may become a product with an infinite reciprocal, and `x / x` may become 1.
        if !in_range || (!results.is_finite() && operands.clone().all(Interval::is_finite)) {
            return result.at_most(State::Inexact);
        }
        let error = ULPS * epsilon(to);
        result.or_within(
            to,
            if absolute > 0.0 { results.widened(0.0, error * absolute) } else { results.widened(error, 0.0) },
        )
    }
}

/// A result whose rounding may be left out, or go the other way: its true value lies between its neighbours.
pub(crate) fn unrounded(mut operands: impl Iterator<Item = Interval>, result: Lane, format: Float) -> Lane {
    let results = result.interval(format);
    if results.has_infinity() && operands.all(Interval::is_finite) {
        return result.at_most(State::Inexact);
    }
    result.or_within(format, results.widened(epsilon(format), format.decode(1)))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FastMath {
    no_nans: bool,
    no_infinities: bool,
    no_signed_zeros: bool,
    contracts: bool,
    /// `reassoc`, `arcp` or `afn`.
    pub rewrites: bool,
    freedom: Option<Freedom>,
}

impl FastMath {
    /// The flags in the op's attribute of that name.
    pub fn of(op: &Op, attr: &str) -> FastMath {
        if op.attrs.get(attr).is_none() {
            return FastMath::default();
        }
        let has = |flag| op.has_flag(attr, flag) || op.has_flag(attr, "fast");
        FastMath {
            no_nans: has("nnan"),
            no_infinities: has("ninf"),
            no_signed_zeros: has("nsz"),
            contracts: has("contract"),
            rewrites: ["reassoc", "arcp", "afn"].into_iter().any(has),
            freedom: Freedom::of(op),
        }
    }

    pub fn is_strict(self) -> bool {
        FastMath { freedom: None, ..self } == FastMath::default()
    }

    /// Weakens `result` as far as the flags allow. Its format is `to`, or none for a boolean.
    pub fn apply(self, from: Float, operands: &[Lane], result: Lane, to: Option<Float>) -> Lane {
        if self.is_strict() {
            return result;
        }
        let floats = || operands.iter().map(|&lane| (lane, from)).chain(to.map(|to| (result, to)));
        let breaks_promise = |&(lane, format): &(Lane, Float)| {
            let values = lane.interval(format);
            (self.no_nans && values.nan) || (self.no_infinities && values.has_infinity())
        };
        match floats().filter(breaks_promise).map(|(lane, _)| lane.state).min() {
            Some(State::Exact) => return Lane::POISON.given(operands),
            Some(_) => return result.at_most(State::Unknown),
            None => {}
        }
        let Some(to) = to else { return result };
        let intervals = || operands.iter().map(|lane| lane.interval(from));
        let result = match self.freedom {
            Some(freedom) if self.rewrites => freedom.loosen(from, operands, result, to),
            Some(Freedom::Product | Freedom::Conversion) if self.contracts => unrounded(intervals(), result, to),
            _ => result,
        };
        match self.freedom {
            _ if !self.no_signed_zeros => result,
            Some(Freedom::Sum | Freedom::Product) => either_zero(to, result),
            // The sign of a zero operand may decide that of the result, as it does in a division.
            _ if intervals().any(Interval::has_zero) && result.interval(to).magnitude() > 0.0 => {
                result.at_most(State::Inexact)
            }
            _ => either_zero(to, result),
        }
    }
}
