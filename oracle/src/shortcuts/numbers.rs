//! Shortcuts for arithmetic that the host has: on integers of up to 64 bits, `f32` and `f64`.

use std::cmp::Ordering;

use plumbline_ir::dialects::arith::Arith as A;
use plumbline_ir::dialects::builtin::Builtin as B;
use plumbline_ir::dialects::index::Index as I;
use plumbline_ir::dialects::llvm::Llvm as L;
use plumbline_ir::int::{mask, signed};
use plumbline_ir::{Attr, Float, Op, OpKind, Rounding, Type};

use super::Shortcut;
use crate::scalar::fastmath::FastMath;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::{self, IntOp};
use crate::values::Slot;
use crate::{Lane, State};

fn is_native(ty: &Type) -> bool {
    matches!(ty, Type::Int(1..=64, _) | Type::Index | Type::Float(Float::F32 | Float::F64))
}

struct Scalar<'a> {
    op: &'a Op,
    operands: &'a [Slot],
    result: Slot,
}

pub(super) fn find(op: &Op, operands: &[Slot], result: Slot) -> Option<Shortcut> {
    use OpKind::{Arith, Builtin, Index, Llvm};
    if !op.types().all(is_native) {
        return None;
    }
    let scalar = Scalar { op, operands, result };
    match op.kind()? {
        Arith(A::Constant) | Index(I::Constant | I::BoolConstant) | Llvm(L::Constant) => scalar.constant(),
        Arith(A::AddI) | Index(I::Add) | Llvm(L::Add) => scalar.wrapping(u64::overflowing_add),
        Arith(A::SubI) | Index(I::Sub) | Llvm(L::Sub) => scalar.wrapping(u64::overflowing_sub),
        Arith(A::MulI) | Index(I::Mul) | Llvm(L::Mul) => scalar.wrapping(u64::overflowing_mul),
        Arith(A::DivSI) | Index(I::DivS) | Llvm(L::SDiv) => scalar.integer(IntOp::DivS),
        Arith(A::DivUI) | Index(I::DivU) | Llvm(L::UDiv) => scalar.integer(IntOp::DivU),
        Arith(A::RemSI) | Index(I::RemS) | Llvm(L::SRem) => scalar.integer(IntOp::RemS),
        Arith(A::RemUI) | Index(I::RemU) | Llvm(L::URem) => scalar.integer(IntOp::RemU),
        Arith(A::AndI) | Index(I::And) | Llvm(L::And) => scalar.integer(IntOp::And),
        Arith(A::OrI) | Index(I::Or) | Llvm(L::Or) => scalar.integer(IntOp::Or),
        Arith(A::XOrI) | Index(I::Xor) | Llvm(L::Xor) => scalar.integer(IntOp::Xor),
        Arith(A::ShLI) | Index(I::Shl) | Llvm(L::Shl) => scalar.integer(IntOp::Shl),
        Arith(A::ShRSI) | Index(I::ShrS) | Llvm(L::AShr) => scalar.integer(IntOp::ShrS),
        Arith(A::ShRUI) | Index(I::ShrU) | Llvm(L::LShr) => scalar.integer(IntOp::ShrU),
        Arith(A::MaxSI) | Index(I::MaxS) | Llvm(L::SMax) => scalar.integer(IntOp::MaxS),
        Arith(A::MinSI) | Index(I::MinS) | Llvm(L::SMin) => scalar.integer(IntOp::MinS),
        Arith(A::MaxUI) | Index(I::MaxU) | Llvm(L::UMax) => scalar.integer(IntOp::MaxU),
        Arith(A::MinUI) | Index(I::MinU) | Llvm(L::UMin) => scalar.integer(IntOp::MinU),
        Arith(A::CmpI) | Llvm(L::ICmp) => scalar.compare_integers(op.keyword("predicate")?),
        Index(I::Cmp) => scalar.compare_integers(op.keyword("pred")?),
        Arith(A::ExtSI | A::IndexCast) | Index(I::CastS) | Llvm(L::SExt) => scalar.resize(true),
        Arith(A::ExtUI | A::IndexCastUI | A::TruncI) | Index(I::CastU) | Llvm(L::ZExt | L::Trunc) => {
            scalar.resize(false)
        }
        Builtin(B::UnrealizedConversionCast) => scalar.same_integer(),
        Arith(A::Select) | Llvm(L::Select) => {
            let format = op.results[0].ty.float();
            scalar.lanes(move |[condition, a, b]| Some(Lane::select(condition, a, b, format)))
        }
        Arith(A::AddF) | Llvm(L::FAdd) => scalar.basic(FloatOp::Add, |a, b| a + b),
        Arith(A::SubF) | Llvm(L::FSub) => scalar.basic(FloatOp::Sub, |a, b| a - b),
        Arith(A::MulF) | Llvm(L::FMul) => scalar.basic(FloatOp::Mul, |a, b| a * b),
        Arith(A::DivF) | Llvm(L::FDiv) => scalar.floats(|format, [a, b]| FloatOp::Div.apply(format, a, b)),
        Arith(A::MaximumF) | Llvm(L::Maximum) => scalar.floats(|format, [a, b]| FloatOp::Maximum.apply(format, a, b)),
        Arith(A::MinimumF) | Llvm(L::Minimum) => scalar.floats(|format, [a, b]| FloatOp::Minimum.apply(format, a, b)),
        Arith(A::NegF) | Llvm(L::FNeg) => scalar.floats(|format, [a]| float::negate(format, a)),
        Arith(A::ExtF) | Llvm(L::FPExt) => {
            let to = op.results[0].ty.float()?;
            scalar.floats(move |from, [a]| float::convert(a, from, to, Rounding::NearestEven))
        }
        _ => None,
    }
}

impl Scalar<'_> {
    /// The width of the first operand, if it is an integer.
    fn width(&self) -> Option<u32> {
        self.op.operands.first().filter(|operand| operand.ty.float().is_none())?.ty.width()
    }

    fn lanes<const N: usize>(
        &self,
        compute: impl Fn([Lane; N]) -> Option<Lane> + Send + Sync + 'static,
    ) -> Option<Shortcut> {
        let (operands, result) = (<[Slot; N]>::try_from(self.operands).ok()?, self.result);
        Some(Box::new(move |world| {
            let mut lanes = [Lane::UNKNOWN; N];
            for (lane, slot) in lanes.iter_mut().zip(operands) {
                *lane = *world.values.lane(slot)?;
            }
            let lane = compute(lanes).filter(|lane| lane.state < State::Uninitialised)?;
            world.values.set_lane(result, lane);
            Some(())
        }))
    }

    fn exact(&self, compute: impl Fn(u64, u64) -> Option<u64> + Send + Sync + 'static) -> Option<Shortcut> {
        let ([a, b], result) = (<[Slot; 2]>::try_from(self.operands).ok()?, self.result);
        Some(Box::new(move |world| {
            let bits = compute(world.values.exact(a)?, world.values.exact(b)?)?;
            world.values.set_exact(result, bits);
            Some(())
        }))
    }

    fn constant(&self) -> Option<Shortcut> {
        let (&Attr::Scalar(bits, ref ty), result) = (self.op.constant()?, &self.op.results[0].ty) else { return None };
        if (ty.width(), ty.float()) != (result.width(), result.float()) {
            return None;
        }
        let slot = self.result;
        Some(Box::new(move |world| {
            world.values.set_exact(slot, bits as u64);
            Some(())
        }))
    }

    fn wrapping(&self, compute: impl Fn(u64, u64) -> (u64, bool) + Send + Sync + 'static) -> Option<Shortcut> {
        let mask = mask(self.width()?) as u64;
        if self.op.attrs.is_empty() {
            return self.exact(move |a, b| Some(compute(a, b).0 & mask));
        }
        // Whatever the flags promise holds where nothing is negative and nothing wraps.
        self.exact(move |a, b| match compute(a, b) {
            (bits, false) if a | b | bits <= mask >> 1 => Some(bits),
            _ => None,
        })
    }

    fn integer(&self, operator: IntOp) -> Option<Shortcut> {
        if !self.op.attrs.is_empty() {
            return None;
        }
        let width = self.width()?;
        self.lanes(move |[a, b]| operator.apply(width, a, b).ok())
    }

    fn compare_integers(&self, predicate: &str) -> Option<Shortcut> {
        let (width, is_signed) = (self.width()?, predicate.starts_with('s'));
        let holds = |a, b| Some(int::compare(predicate, 8, Lane::exact(a), Lane::exact(b)).ok()?.bits as u64);
        let (less, equal, greater) = (holds(0, 1)?, holds(0, 0)?, holds(1, 0)?);
        // Flipping the sign bit turns signed order into unsigned order.
        let bias = u64::from(is_signed) << (width - 1);
        self.exact(move |a, b| match (a ^ bias).cmp(&(b ^ bias)) {
            Ordering::Less => Some(less),
            Ordering::Equal => Some(equal),
            Ordering::Greater => Some(greater),
        })
    }

    fn resize(&self, is_signed: bool) -> Option<Shortcut> {
        let (from, to) = (self.width()?, self.op.results[0].ty.width()?);
        let has_flags = !self.op.attrs.is_empty();
        let keeps_any_promise = move |bits| signed(bits, from) >= 0 && bits <= mask(to) >> 1;
        self.lanes(move |[a]| (!has_flags || keeps_any_promise(a.bits)).then(|| int::resize(a, from, to, is_signed)))
    }

    fn same_integer(&self) -> Option<Shortcut> {
        let to = &self.op.results[0].ty;
        if to.float().is_some() || to.width()? != self.width()? {
            return None;
        }
        let ([from], result) = (<[Slot; 1]>::try_from(self.operands).ok()?, self.result);
        Some(Box::new(move |world| world.values.exact(from).map(|bits| world.values.set_exact(result, bits))))
    }

    /// `on_host` is the operator, for exact operands.
    fn basic(&self, operator: FloatOp, on_host: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Option<Shortcut> {
        let otherwise = self.floats(move |format, [a, b]| operator.apply(format, a, b))?;
        let ([a, b], result) = (<[Slot; 2]>::try_from(self.operands).ok()?, self.result);
        if !self.op.attrs.is_empty() {
            return Some(otherwise);
        }
        let is_single = self.op.results[0].ty == Type::F32;
        Some(Box::new(move |world| {
            let (Some(a), Some(b)) = (world.values.exact(a), world.values.exact(b)) else { return otherwise(world) };
            let compute = |format: Float| on_host(format.decode(a.into()), format.decode(b.into()));
            let value = if is_single { compute(Float::F32) } else { compute(Float::F64) };
            // Which NaN the host gives depends on how plumbline was compiled.
            if value.is_nan() {
                return otherwise(world);
            }
            let bits = if is_single { Float::F32.encode(value) } else { Float::F64.encode(value) };
            world.values.set_exact(result, bits as u64);
            Some(())
        }))
    }

    fn floats<const N: usize>(
        &self,
        compute: impl Fn(Float, [Lane; N]) -> Lane + Send + Sync + 'static,
    ) -> Option<Shortcut> {
        let (from, to) = (self.op.operands.first()?.ty.float()?, self.op.results[0].ty.float());
        let fast = FastMath::of(self.op, "fastmath");
        match from {
            _ if !FastMath::of(self.op, "fastmathFlags").is_strict() => None,
            _ if !fast.is_strict() => self.lanes(move |lanes| Some(fast.apply(from, &lanes, compute(from, lanes), to))),
            _ => self.lanes(move |lanes| Some(compute(from, lanes))),
        }
    }
}
