//! The meaning of `emitc` ops: that of the C which they are written as.
//!
//! A signless integer is a signed one there, and `i1` is `bool`. Where C's arithmetic is undefined the result is poison,
//! so that it matters only if it is used.

use plumbline_ir::dialects::math::Math;
use plumbline_ir::dialects::unverified::emitc::{Emitc, PREDICATES, as_memref, builtin_type};
use plumbline_ir::int::{max_signed, signed, wrap};
use plumbline_ir::{Attr, Op, OpKind, Type};

use super::twin;
use crate::cycle::CycleFinder;
use crate::datum::{indices, resolve_dims};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::{self, Flags, IntOp};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Lane, MemRef};

/// Narrower integers are promoted to `int`, in which they cannot overflow.
const INT_WIDTH: u32 = 32;

pub(super) fn eval(m: &mut Machine<'_>, kind: Emitc, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let nothing = |()| Vec::new();
    let result = match kind {
        Emitc::Call => return super::unverified::call(m, op, args),
        Emitc::If => {
            return match op.regions.get(usize::from(!args[0].condition()?)) {
                Some(region) if !region.blocks.is_empty() => m.run_region(region, Vec::new()),
                _ => Ok(Vec::new()),
            };
        }
        Emitc::For => return for_loop(m, op, args).map(nothing),
        Emitc::Do => {
            let mut cycles = CycleFinder::default();
            loop {
                cycles.visit(m.world, 0, &[])?;
                m.run_region(&op.regions[0], Vec::new())?;
                if !m.run_region(&op.regions[1], Vec::new())?.first().verified()?.condition()? {
                    return Ok(Vec::new());
                }
            }
        }
        Emitc::Switch => {
            let (value, width) =
                (args[0].lane()?.decided("a condition")?, c_type(&op.operands[0].ty)?.width().verified()?);
            let case = op.ints("cases").verified()?.iter().position(|&case| wrap(case.into(), width) == value);
            return m.run_region(op.regions.get(case.map_or(0, |case| case + 1)).verified()?, Vec::new());
        }
        Emitc::Expression => {
            return match m.run_region(&op.regions[0], args.to_vec()) {
                Err(Stop::Undefined(_) | Stop::UsesPoison(_))
                    if op.blocks().flat_map(|it| &it.ops).any(short_circuits) =>
                {
                    Err(Stop::Unclear("a part of an expression is undefined, but may never be evaluated"))
                }
                results => results,
            };
        }
        Emitc::Variable => variable(m, op)?,
        Emitc::Subscript => {
            as_memref(&op.results[0].ty).ok_or_else(|| Stop::unsupported("a subscript that is no lvalue"))?;
            let array = args[0].memref()?;
            let offset = array.address(&indices(&args[1..])?)? as i64;
            MemRef { buffer: array.buffer, offset, sizes: Vec::new(), strides: Vec::new() }.into()
        }
        Emitc::Load => m.world.memory.load::<usize>(args[0].memref()?, &[])?.into(),
        Emitc::Assign => {
            return match &args[0] {
                Datum::MemRef(place) => m.world.memory.store::<usize>(place, &[], args[1].lane()?).map(nothing),
                // Before 20, a variable was the value itself.
                _ => {
                    ensure(op.operands[0].ty == op.operands[1].ty)?;
                    m.bind(&op.operands[..1], vec![args[1].clone()]).map(nothing)
                }
            };
        }
        Emitc::Func | Emitc::Return | Emitc::Yield => return Err(Stop::unsupported(op.name())),
        Emitc::CallOpaque => library_call(op, args)?,
        _ => compute(kind, op, &args.iter().map(Datum::lane).collect::<Result<Vec<_>>>()?)?.into(),
    };
    Ok(vec![result])
}

fn short_circuits(op: &Op) -> bool {
    [Emitc::Conditional, Emitc::LogicalAnd, Emitc::LogicalOr].into_iter().any(|kind| op.is_unverified(kind))
}

fn c_type(ty: &Type) -> Result<Type> {
    builtin_type(ty).ok_or_else(|| Stop::unsupported(ty))
}

fn is_signed(ty: &Type) -> bool {
    !ty.is_unsigned() && ty.width() != Some(1)
}

/// The op's `value`, as a scalar of type `ty`. A variable without one has an empty text there.
fn initial_value(op: &Op, ty: &Type) -> Result<Lane> {
    match op.attr("value").verified()? {
        Attr::Scalar(bits, stated) if (stated.width(), stated.float()) == (ty.width(), ty.float()) => {
            Ok(Lane::exact(*bits))
        }
        value if value.body() == Some("\"\"") => Ok(Lane::UNINITIALISED),
        _ => Err(Stop::unsupported("this kind of constant")),
    }
}

fn variable(m: &mut Machine<'_>, op: &Op) -> Result<Datum> {
    let Some(ty) = as_memref(&op.results[0].ty) else {
        return initial_value(op, &c_type(&op.results[0].ty)?).map(Datum::from);
    };
    let (sizes, lane) = (resolve_dims(&ty, &[])?, initial_value(op, ty.elem())?);
    let view = super::memref::allocate(m, &ty, &sizes, Storage::Stack)?;
    m.world.memory.lanes_mut(view.buffer)?.fill(lane);
    Ok(view.into())
}

fn for_loop(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<()> {
    let ty = c_type(&op.operands[0].ty)?;
    let width = ty.width().verified()?;
    let bound = |at: usize| Ok::<i128, Stop>(signed(args[at].lane()?.decided("a loop bound")?, width));
    let (mut position, end, step) = (bound(0)?, bound(1)?, bound(2)?);
    // The op speaks of signed bounds, but C compares those of an unsigned type in its own way.
    if step <= 0 || (!is_signed(&ty) && position.min(end) < 0) {
        return Err(Stop::Unclear("a step is not positive, or an unsigned bound has its sign bit set"));
    }
    while position < end {
        m.run_region(&op.regions[0], vec![Lane::int(position, width).into()])?;
        position += step;
        if position > max_signed(width) {
            return Err(Stop::Unclear("an induction variable overflows"));
        }
    }
    Ok(())
}

/// `sizeof`, and the functions of `<math.h>` that have the name of a `math` op.
fn library_call(op: &Op, args: &[Datum]) -> Result<Datum> {
    let callee = op.attr("callee").and_then(Attr::as_str).verified()?;
    if let ("sizeof", [operand]) = (callee, &op.operands[..]) {
        return Ok(Lane::exact(c_type(&operand.ty)?.width().verified()?.div_ceil(8).into()).into());
    }
    let name = match (callee.strip_prefix("std::"), op.results.first().map(|result| &result.ty)) {
        (Some(name), _) => name,
        (None, Some(&Type::F32)) => callee.strip_suffix('f').unwrap_or_default(),
        (None, Some(&Type::F64)) => callee,
        _ => "",
    };
    let (kind, operands) = match (name, OpKind::named(&format!("math.{name}"))) {
        ("fabs", _) => (Math::AbsF, 1),
        ("pow", _) => (Math::PowF, 2),
        ("atan2", _) => (Math::Atan2, 2),
        (
            "floor" | "ceil" | "round" | "sqrt" | "exp" | "log" | "sin" | "cos" | "asin" | "acos",
            Some(OpKind::Math(kind)),
        ) => (kind, 1),
        _ => return Err(Stop::unsupported(format_args!("the C function {callee:?}"))),
    };
    ensure(args.len() == operands && op.results.len() == 1 && op.types().all(|ty| *ty == op.results[0].ty))?;
    twin::run(&twin::of(kind, op), args)
}

fn compute(kind: Emitc, op: &Op, lanes: &[Lane]) -> Result<Lane> {
    use Emitc::*;
    let types = op.types().map(c_type).collect::<Result<Vec<_>>>()?;
    let (ty, result) = (&types[0], &types[types.len() - 1]);
    let width = ty.width().verified()?;
    let truth = |at: usize| converted(lanes[at], &types[at], &Type::I1);
    // Mixed types would go through C's usual conversions.
    let arithmetic = |[if_signed, if_unsigned]: [IntOp; 2], on_floats: Option<FloatOp>, a: Lane, b: Lane| {
        let is_shift = matches!(kind, LeftShift | RightShift);
        ensure(ty == result && (is_shift || types.iter().all(|other| other == ty)))?;
        if let Some(format) = ty.float() {
            return Ok(on_floats.verified()?.apply(format, a, b));
        }
        let (promoted, operator) = (width.max(INT_WIDTH), if is_signed(ty) { if_signed } else { if_unsigned });
        // C++20 lets a left shift wrap.
        let flags = Flags { nsw: is_signed(ty) && !is_shift, ..Flags::default() };
        let promote = |lane| int::resize(lane, width, promoted, is_signed(ty));
        let wide = operator.apply_with(flags, promoted, promote(a), if is_shift { b } else { promote(b) })?;
        converted(wide, &Type::int(promoted), result)
    };
    let binary = |operators, on_floats| arithmetic(operators, on_floats, lanes[0], lanes[1]);
    match kind {
        Constant => initial_value(op, result),
        Add => binary([IntOp::Add; 2], Some(FloatOp::Add)),
        Sub => binary([IntOp::Sub; 2], Some(FloatOp::Sub)),
        Mul => binary([IntOp::Mul; 2], Some(FloatOp::Mul)),
        Div => binary([IntOp::DivS, IntOp::DivU], Some(FloatOp::Div)),
        Rem => binary([IntOp::RemS, IntOp::RemU], None),
        And => binary([IntOp::And; 2], None),
        Or => binary([IntOp::Or; 2], None),
        Xor => binary([IntOp::Xor; 2], None),
        LeftShift => binary([IntOp::Shl; 2], None),
        RightShift => binary([IntOp::ShrS, IntOp::ShrU], None),
        Not if width > 1 => arithmetic([IntOp::Xor; 2], None, lanes[0], Lane::int(-1, width)),
        Minus => match ty.float() {
            Some(format) => converted(float::negate(format, lanes[0]), ty, result),
            None => arithmetic([IntOp::Sub; 2], None, Lane::exact(0), lanes[0]),
        },
        Plus | Cast => converted(lanes[0], ty, result),
        Cmp => {
            let predicate = PREDICATES.get(op.int("predicate").verified()? as usize).verified()?;
            ensure(types[1] == *ty)?;
            match (ty.float(), *predicate) {
                (Some(format), "ne") => float::compare("une", format, lanes[0], lanes[1]),
                (Some(format), _) => float::compare(&format!("o{predicate}"), format, lanes[0], lanes[1]),
                (None, _) => {
                    let sign = if is_signed(ty) { 's' } else { 'u' };
                    int::compare(&format!("{sign}{predicate}"), width, lanes[0], lanes[1])
                }
            }
        }
        LogicalAnd => Ok(Lane::select(truth(0)?, truth(1)?, Lane::bool(false), None)),
        LogicalOr => Ok(Lane::select(truth(0)?, Lane::bool(true), truth(1)?, None)),
        LogicalNot => IntOp::Xor.apply(1, truth(0)?, Lane::bool(true)),
        Conditional => Ok(Lane::select(truth(0)?, lanes[1], lanes[2], result.float())),
        _ => Err(Stop::unsupported(op.name())),
    }
}

/// C's conversion between arithmetic types.
fn converted(lane: Lane, from: &Type, to: &Type) -> Result<Lane> {
    let (old, new) = from.width().zip(to.width()).verified()?;
    Ok(match (from.float(), to.float()) {
        (Some(format), None) if new == 1 => float::compare("une", format, lane, Lane::exact(0))?,
        (None, None) if new == 1 => int::compare("ne", old, lane, Lane::exact(0))?,
        (None, None) => int::resize(lane, old, new, is_signed(from)),
        (None, Some(format)) => float::from_int(lane, old, is_signed(from), format),
        (Some(format), None) => float::to_int(lane, format, new, is_signed(to), Lane::UNSPECIFIED),
        (Some(from), Some(to)) if from == to => lane,
        (Some(from), Some(to)) => float::convert(lane, from, to, plumbline_ir::Rounding::NearestEven),
    })
}

/// `builtin.unrealized_conversion_cast` between `index` and a size, or a memref and an array. `None` for any other.
pub(super) fn conversion_cast(op: &Op, args: &[Datum]) -> Option<Datum> {
    let ([from], [to]) = (&op.operands[..], &op.results[..]) else { return None };
    let (c, builtin) = if from.ty.is_opaque() { (&from.ty, &to.ty) } else { (&to.ty, &from.ty) };
    let is_same = match as_memref(c) {
        Some(array) => array == builtin.with_elem(builtin_type(builtin.elem())?),
        None => *builtin == Type::Index && builtin_type(c)?.width() == Some(64),
    };
    is_same.then(|| args[0].clone())
}
