//! What each elementwise TOSA op does to one element, in `arith` and `math`.

use std::cmp::Ordering;

use plumbline_ir::dialects::arith::Arith::{self, *};
use plumbline_ir::dialects::math::Math;
use plumbline_ir::dialects::tosa::Tosa;
use plumbline_ir::{Op, OpKind, Type, Value};

use crate::fault::Fault;
use crate::number::{Format, Int};
use crate::rewrite::Rewriter;

/// How many of an elementwise op's operands are data. Zero points and shifts follow them.
pub(super) fn data_operands(kind: Tosa) -> Option<usize> {
    use Tosa::*;
    match kind {
        Abs | BitwiseNot | Ceil | Clz | Cos | Erf | Exp | Floor | Log | LogicalNot | Reciprocal | Rsqrt | Sigmoid
        | Sin | Tanh | Negate | Clamp | Cast | Identity => Some(1),
        Add | Sub | Mul | IntDiv | Pow | Maximum | Minimum | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd
        | LogicalOr | LogicalXor | LogicalLeftShift | LogicalRightShift | ArithmeticRightShift | Equal | Greater
        | GreaterEqual => Some(2),
        Select => Some(3),
        _ => None,
    }
}

struct Scalars<'r, 'm>(&'r mut Rewriter<'m>);

/// `None` where the op has no meaning on such elements.
pub(super) fn compute(rewriter: &mut Rewriter<'_>, kind: Tosa, op: &Op, elements: &[Value]) -> Option<Value> {
    let (mut s, to) = (Scalars(rewriter), op.results[0].ty.elem());
    match (kind, elements) {
        (Tosa::Identity, [x]) => Some(x.clone()),
        (Tosa::Cast, [x]) => s.cast(x, to),
        (Tosa::Select, [condition, a, b]) => Some(s.op(Select, [condition, a, b])),
        (_, [x, ..]) if x.ty.float().is_some() => s.of_floats(kind, op, elements),
        _ => s.of_ints(kind, op, elements),
    }
}

impl Scalars<'_, '_> {
    /// An op whose result has the type of its last operand.
    fn op<const N: usize>(&mut self, kind: impl Into<OpKind>, operands: [&Value; N]) -> Value {
        self.0.emit(Op::new(kind, &operands.map(Value::clone)), &operands[N - 1].ty)
    }

    fn turn(&mut self, kind: Arith, x: &Value, to: &Type) -> Value {
        self.0.emit(Op::new(kind, std::slice::from_ref(x)), to)
    }

    fn compare(&mut self, predicate: &str, a: &Value, b: &Value) -> Value {
        let op = Op::new(if a.ty.float().is_some() { CmpF } else { CmpI }, &[a.clone(), b.clone()]);
        self.0.emit(op.with_keyword("predicate", predicate), &Type::I1)
    }

    fn int(&mut self, ty: &Type, value: i128) -> Option<Value> {
        self.0.emit_constant(ty, vec![Int::of(value as u128, ty)?.bits])
    }

    fn float(&mut self, ty: &Type, value: f64) -> Option<Value> {
        self.0.emit_constant(ty, vec![Format::of(ty)?.round(value)?])
    }

    fn bounds(&mut self, clamp: &Op, ty: &Type) -> Option<[Value; 2]> {
        let mut bound = |name| self.0.emit_constant(ty, clamp.attr(name)?.bits()?.to_vec());
        Some([bound("min_val")?, bound("max_val")?])
    }

    /// Integers are signed, except for booleans.
    fn resize(&mut self, x: &Value, to: &Type) -> Value {
        match x.ty.width().cmp(&to.width()) {
            Ordering::Less => self.turn(if x.ty == Type::I1 { ExtUI } else { ExtSI }, x, to),
            Ordering::Equal => x.clone(),
            Ordering::Greater => self.turn(TruncI, x, to),
        }
    }

    fn of_floats(&mut self, kind: Tosa, op: &Op, elements: &[Value]) -> Option<Value> {
        let (x, y, ignores_nan) = (&elements[0], elements.get(1), op.keyword("nan_mode") == Some("IGNORE"));
        Some(match kind {
            Tosa::Abs => self.op(Math::AbsF, [x]),
            Tosa::Ceil => self.op(Math::Ceil, [x]),
            Tosa::Floor => self.op(Math::Floor, [x]),
            Tosa::Cos => self.op(Math::Cos, [x]),
            Tosa::Sin => self.op(Math::Sin, [x]),
            Tosa::Tanh => self.op(Math::Tanh, [x]),
            Tosa::Erf => self.op(Math::Erf, [x]),
            Tosa::Exp => self.op(Math::Exp, [x]),
            Tosa::Log => self.op(Math::Log, [x]),
            Tosa::Rsqrt => self.op(Math::Rsqrt, [x]),
            Tosa::Pow => self.op(Math::PowF, [x, y?]),
            Tosa::Negate => self.op(NegF, [x]),
            Tosa::Add => self.op(AddF, [x, y?]),
            Tosa::Sub => self.op(SubF, [x, y?]),
            Tosa::Mul => self.op(MulF, [x, y?]),
            Tosa::Equal => self.compare("oeq", x, y?),
            Tosa::Greater => self.compare("ogt", x, y?),
            Tosa::GreaterEqual => self.compare("oge", x, y?),
            Tosa::Reciprocal => self.float(&x.ty, 1.0).map(|one| self.op(DivF, [&one, x]))?,
            Tosa::Sigmoid => {
                let (one, negated) = (self.float(&x.ty, 1.0)?, self.op(NegF, [x]));
                let decay = self.op(Math::Exp, [&negated]);
                let divisor = self.op(AddF, [&one, &decay]);
                self.op(DivF, [&one, &divisor])
            }
            Tosa::Maximum => self.extreme(MaximumF, x, y?, ignores_nan),
            Tosa::Minimum => self.extreme(MinimumF, x, y?, ignores_nan),
            Tosa::Clamp => {
                let [low, high] = self.bounds(op, &x.ty)?;
                let raised = self.extreme(MaximumF, x, &low, ignores_nan);
                self.op(MinimumF, [&raised, &high])
            }
            _ => return None,
        })
    }

    /// `maxnumf` would do for ignoring NaN, but says nothing of a signalling one.
    fn extreme(&mut self, kind: Arith, a: &Value, b: &Value, ignores_nan: bool) -> Value {
        let extreme = self.op(kind, [a, b]);
        if !ignores_nan {
            return extreme;
        }
        [(a, b), (b, a)].into_iter().fold(extreme, |extreme, (this, other)| {
            let is_nan = self.compare("uno", this, this);
            self.op(Select, [&is_nan, other, &extreme])
        })
    }

    fn of_ints(&mut self, kind: Tosa, op: &Op, elements: &[Value]) -> Option<Value> {
        let (x, y, to) = (elements.first()?, elements.get(1), op.results[0].ty.elem());
        Some(match kind {
            Tosa::BitwiseNot | Tosa::LogicalNot => self.int(to, -1).map(|ones| self.op(XOrI, [x, &ones]))?,
            Tosa::BitwiseAnd | Tosa::LogicalAnd => self.op(AndI, [x, y?]),
            Tosa::BitwiseOr | Tosa::LogicalOr => self.op(OrI, [x, y?]),
            Tosa::BitwiseXor | Tosa::LogicalXor => self.op(XOrI, [x, y?]),
            Tosa::Clz => self.op(Math::Ctlz, [x]),
            Tosa::Add => self.op(AddI, [x, y?]),
            Tosa::Sub => self.op(SubI, [x, y?]),
            Tosa::IntDiv => self.op(DivSI, [x, y?]),
            Tosa::Maximum => self.op(MaxSI, [x, y?]),
            Tosa::Minimum => self.op(MinSI, [x, y?]),
            Tosa::LogicalLeftShift => self.op(ShLI, [x, y?]),
            Tosa::LogicalRightShift => self.op(ShRUI, [x, y?]),
            Tosa::ArithmeticRightShift if op.is_set("round") => {
                self.rounding_shift(x, y?, !self.0.faults.has(Fault::RoundingShiftByZero))?
            }
            Tosa::ArithmeticRightShift => self.op(ShRSI, [x, y?]),
            Tosa::Equal => self.compare("eq", x, y?),
            Tosa::Greater => self.compare("sgt", x, y?),
            Tosa::GreaterEqual => self.compare("sge", x, y?),
            Tosa::Abs => {
                let negated = self.int(to, 0).map(|zero| self.op(SubI, [&zero, x]))?;
                self.op(MaxSI, [x, &negated])
            }
            Tosa::Negate => {
                // A narrow type is negated about its zero points with room to spare, and then clipped.
                let [x, from, onto] = [x, y?, elements.get(2)?].map(|value| self.resize(value, &Type::I64));
                let centred = self.op(SubI, [&from, &x]);
                let (negated, end) = (self.op(AddI, [&centred, &onto]), 1 << to.width()?.checked_sub(1)?);
                let (low, high) = (self.int(&Type::I64, -end)?, self.int(&Type::I64, end - 1)?);
                let raised = self.op(MaxSI, [&negated, &low]);
                let clipped = self.op(MinSI, [&raised, &high]);
                self.resize(&clipped, to)
            }
            Tosa::Clamp => {
                let unsigned = *to == Type::I1 && !self.0.faults.has(Fault::ClampBoolSigned);
                let [low, high] = self.bounds(op, to)?;
                let raised = self.op(if unsigned { MaxUI } else { MaxSI }, [x, &low]);
                self.op(if unsigned { MinUI } else { MinSI }, [&raised, &high])
            }
            Tosa::Mul => {
                let [a, b, shift] = [x, y?, elements.get(2)?].map(|value| self.resize(value, &Type::I64));
                let product = self.op(MulI, [&a, &b]);
                let scaled = self.rounding_shift(&product, &shift, true)?;
                self.resize(&scaled, to)
            }
            _ => return None,
        })
    }

    /// Adds the last bit that was shifted out. Adding half beforehand could overflow.
    fn rounding_shift(&mut self, x: &Value, amount: &Value, minds_zero: bool) -> Option<Value> {
        let (zero, one) = (self.int(&x.ty, 0)?, self.int(&x.ty, 1)?);
        let (shifted, fewer) = (self.op(ShRSI, [x, amount]), self.op(SubI, [amount, &one]));
        let almost = self.op(ShRSI, [x, &fewer]);
        let mut last = self.op(AndI, [&almost, &one]);
        if minds_zero {
            let none = self.compare("eq", amount, &zero);
            last = self.op(Select, [&none, &zero, &last]);
        }
        Some(self.op(AddI, [&shifted, &last]))
    }

    fn cast(&mut self, x: &Value, to: &Type) -> Option<Value> {
        let mut double = |x: &Value| if x.ty == Type::F64 { x.clone() } else { self.turn(ExtF, x, &Type::F64) };
        Some(match (x.ty.float(), to.float()) {
            _ if x.ty == *to => x.clone(),
            (Some(_), Some(_)) if *to == Type::F64 => double(x),
            (Some(_), Some(_)) => {
                let x = double(x);
                self.turn(TruncF, &x, to)
            }
            (Some(_), None) if *to == Type::I1 => self.float(&x.ty, 0.0).map(|zero| self.compare("une", x, &zero))?,
            (Some(_), None) => {
                let x = double(x);
                self.saturate(&x, to)?
            }
            (None, Some(_)) => self.turn(if x.ty == Type::I1 { UIToFP } else { SIToFP }, x, to),
            (None, None) if *to == Type::I1 => self.int(&x.ty, 0).map(|zero| self.compare("ne", x, &zero))?,
            (None, None) => self.resize(x, to),
        })
    }

    /// The nearest integer that the type has. Its greatest may not be a float, so the ends are chosen as integers.
    fn saturate(&mut self, x: &Value, to: &Type) -> Option<Value> {
        let (rounded, end) = (self.op(Math::RoundEven, [x]), 1i128 << to.width()?.checked_sub(1)?);
        let mut result = self.turn(FPToSI, &rounded, to);
        for (predicate, limit, nearest) in [("olt", -end, -end), ("oge", end, end - 1)] {
            let (limit, nearest) = (self.float(&x.ty, limit as f64)?, self.int(to, nearest)?);
            let beyond = self.compare(predicate, &rounded, &limit);
            result = self.op(Select, [&beyond, &nearest, &result]);
        }
        Some(result)
    }
}
