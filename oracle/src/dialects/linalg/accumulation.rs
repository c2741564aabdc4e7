//! The float sums and products in a structured op's body. Passes split, reorder and fuse them.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Block, Float, OpKind, Value};

use crate::Lane;
use crate::machine::Machine;
use crate::scalar::sum::{Sum, Term, around_product};
use crate::stop::Result;

/// How a body combines an output's element with a term.
pub(super) struct Accumulation {
    kind: Arith,
    format: Float,
    /// The term, or its two factors if it is a product that may be fused with the sum.
    factors: Vec<Value>,
}

/// What one element of the output has taken in.
pub(super) enum Total {
    Sum(Float, Sum),
    Product(Float, Vec<Lane>),
}

impl Accumulation {
    /// What the body does to its argument `total` to yield `yielded`, if that is to add, subtract or multiply.
    pub fn of(body: &Block, total: &Value, yielded: &Value) -> Option<Accumulation> {
        let definition = |value: &Value| body.ops.iter().find(|op| op.results.contains(value));
        let op = definition(yielded)?;
        let (kind, term) = match (op.kind()?, op.operands.as_slice()) {
            (OpKind::Arith(kind @ (Arith::AddF | Arith::SubF | Arith::MulF)), [a, b]) if a == total && b != total => {
                (kind, b)
            }
            (OpKind::Arith(kind @ (Arith::AddF | Arith::MulF)), [a, b]) if b == total && a != total => (kind, a),
            _ => return None,
        };
        let factors = match definition(term) {
            Some(product) if product.is(Arith::MulF) && kind != Arith::MulF => &product.operands[..],
            _ => std::slice::from_ref(term),
        };
        Some(Accumulation { kind, format: total.ty.float()?, factors: factors.to_vec() })
    }

    pub fn start(&self, initial: Lane) -> Total {
        match self.kind {
            Arith::MulF => Total::Product(self.format, vec![initial]),
            _ => Total::Sum(self.format, Sum::of(self.format, [Term::new(self.format, initial)])),
        }
    }

    /// Takes in the term of the iteration that has just run.
    pub fn record(&self, m: &Machine<'_>, total: &mut Total) -> Result<()> {
        let mut lanes = self.factors.iter().map(|factor| m.lane(factor));
        match total {
            Total::Product(_, factors) => lanes.try_for_each(|lane| lane.map(|lane| factors.push(lane))),
            Total::Sum(format, sum) => {
                let sign = Term::constant(if self.kind == Arith::SubF { -1.0 } else { 1.0 });
                let term = lanes.try_fold(sign, |term, lane| lane.map(|lane| term.times(Term::new(*format, lane))))?;
                sum.add(term);
                Ok(())
            }
        }
    }
}

impl Total {
    /// The result of the increasing order, with the bounds of all orders.
    pub fn around(&self, result: Lane) -> Lane {
        match self {
            Total::Sum(format, sum) => sum.around(*format, result),
            Total::Product(format, factors) => around_product(*format, factors, result),
        }
    }
}
