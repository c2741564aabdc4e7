//! What the builders of all `stablehlo` ops share: finding operands, building regions, and typing the results.

use std::ops::RangeInclusive;

use plumbline_ir::dialects::stablehlo::{self, Stablehlo};
use plumbline_ir::{Attr, Block, Float, Op, Sign, Type, Value, int};

use crate::NoCandidate;
use crate::builder::{Builder, Sample};
use crate::constants::{self, Numbers};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// Larger inputs leave an op no room to grow.
const LARGEST_INPUT: i64 = 96;

pub(super) struct Maker<'m, 'a, 'u> {
    pub b: &'m mut Builder<'a, 'u>,
    pub kind: Stablehlo,
    /// Whether the op is to become its dynamic twin.
    pub as_dynamic: bool,
    pub numbers: Numbers,
}

/// An op's main operand.
pub(super) struct Input {
    pub value: Value,
    pub sizes: Vec<i64>,
    pub elem: Type,
}

fn is_exact(b: &Builder<'_, '_>, value: &Value) -> bool {
    b.data(value).all(|(datum, _)| datum.lanes().iter().all(|lane| lane.is_exact()))
}

/// StableHLO's stand-in for one of the profile's types. Those that it lacks become its unsigned integers.
fn akin(elem: &Type) -> Type {
    match elem.width() {
        Some(2 | 4) if is_integer(elem) => Type::int(4),
        _ if stablehlo::is_element(elem) => elem.clone(),
        _ if *elem == Type::Index => Type::Int(32, Sign::Unsigned),
        width => Type::Int([8, 16, 8, 64, 32, 64, 8][width.unwrap_or(0) as usize % 7], Sign::Unsigned),
    }
}

pub(super) fn scalar(elem: &Type) -> Type {
    Type::tensor(&[], elem.clone())
}

pub(super) fn is_integer(elem: &Type) -> bool {
    matches!(elem, Type::Int(2.., _))
}

impl Maker<'_, '_, '_> {
    /// An element type that passes `test`: mostly one like the profile's.
    pub fn elem(&mut self, test: impl Fn(&Type) -> bool) -> Result<Type> {
        let mut fitting: Vec<_> = self.b.profile.elems.iter().map(|(elem, weight)| (akin(elem), *weight)).collect();
        fitting.retain(|(elem, _)| test(elem));
        if fitting.is_empty() || self.b.chance(20) {
            let integers = [8, 16, 32, 64].map(|width| [Type::int(width), Type::Int(width, Sign::Unsigned)]);
            let all = integers.into_iter().flatten().chain(Float::ALL.map(Type::Float)).chain([Type::I1]);
            fitting = all.filter(test).map(|elem| (elem, 1)).collect();
        }
        self.b.weighted(&fitting).cloned().candidate()
    }

    /// A tensor of a rank in this range that the op's first operand may be: mostly one in scope.
    pub fn input(&mut self, ranks: RangeInclusive<i64>) -> Result<Input> {
        let set = self.kind.def().operands.first().and_then(|group| group.typing.set());
        let is_data = matches!(self.kind, Stablehlo::If | Stablehlo::Case);
        let allowed =
            |elem: &Type| stablehlo::is_element(elem) && (is_data || set.is_none_or(|set| set.allows_elem(elem)));
        let any_state = self.b.chance(8);
        let suits = |b: &Builder<'_, '_>, value: &Value| {
            let typed = value.ty.is_tensor() && value.ty.encoding().is_none() && allowed(value.ty.elem());
            let rank = value.ty.rank().is_some_and(|rank| ranks.contains(&(rank as i64)));
            typed
                && rank
                && b.sizes(value).iter().product::<i64>() <= LARGEST_INPUT
                && (any_state || is_exact(b, value))
        };
        let old = self.b.pick(suits);
        let value = match self.b.sometimes(80, old) {
            Some(old) => old,
            None => {
                let (elem, sizes) = (self.elem(allowed)?, self.shape(ranks));
                self.fresh(&elem, &sizes, self.numbers)?
            }
        };
        Ok(Input { sizes: self.b.sizes(&value), elem: value.ty.elem().clone(), value })
    }

    /// Sizes for a rank in this range. High ranks and empty tensors are rare.
    pub fn shape(&mut self, ranks: RangeInclusive<i64>) -> Vec<i64> {
        let most = if self.b.chance(25) { *ranks.end() } else { 3.clamp(*ranks.start(), *ranks.end()) };
        if self.b.chance(30) { self.b.shape(*ranks.start()..=most) } else { self.b.filled_shape(*ranks.start()..=most) }
    }

    /// A tensor with these elements and run-time sizes, old or new.
    pub fn operand(&mut self, elem: &Type, sizes: &[i64]) -> Result<Value> {
        let suits = |b: &Builder<'_, '_>, value: &Value| {
            let plain = value.ty.is_tensor() && value.ty.rank().is_some() && value.ty.encoding().is_none();
            plain && value.ty.elem() == elem && b.sizes(value) == sizes && is_exact(b, value)
        };
        match self.b.pick(suits) {
            Some(old) if self.b.chance(50) => Ok(old),
            _ => self.fresh(elem, sizes, self.numbers),
        }
    }

    /// A new constant or argument.
    pub fn fresh(&mut self, elem: &Type, sizes: &[i64], numbers: Numbers) -> Result<Value> {
        let ty = Type::tensor(sizes, elem.clone());
        if !self.b.chance(self.b.profile.constant_percent)
            && let Ok(argument) = self.b.argument_with(&ty, |b| constants::constant(b.u, &ty, numbers, 5))
        {
            return Ok(argument);
        }
        let value = constants::constant(self.b.u, &ty, numbers, 35);
        self.constant(value)
    }

    pub fn constant(&mut self, value: Attr) -> Result<Value> {
        let ty = value.ty().candidate()?.clone();
        let constant = self.b.emit_one(Op::new(Stablehlo::Constant, &[]).with_attr("value", value), ty);
        constant.inspect(|value| self.b.mark_used(value))
    }

    pub fn integers(&mut self, elem: &Type, dims: &[i64], values: &[i64]) -> Result<Value> {
        let bits = values.iter().map(|&value| int::wrap(value.into(), elem.width().unwrap_or(64)));
        self.constant(Attr::dense(Type::tensor(dims, elem.clone()), bits.collect()))
    }

    pub fn lone_constant(&mut self) -> Result<Value> {
        let (elem, sizes) = (self.elem(|_| true)?, self.shape(0..=4));
        let ty = Type::tensor(&sizes, elem);
        let value = constants::constant(self.b.u, &ty, self.numbers, 30);
        self.b.emit_one(Op::new(Stablehlo::Constant, &[]).with_attr("value", value), ty)
    }

    /// The numbers below `count`, in a random order.
    pub fn permutation(&mut self, count: usize) -> Vec<i64> {
        let mut order: Vec<i64> = (0..count as i64).collect();
        self.b.shuffle(&mut order);
        order
    }

    /// An op whose result has its last operand's type.
    pub fn apply(&mut self, kind: Stablehlo, operands: &[&Value]) -> Result<Value> {
        let operands: Vec<Value> = operands.iter().map(|&value| value.clone()).collect();
        self.b.emit_one(Op::new(kind, &operands), operands.last().candidate()?.ty.clone())
    }

    pub fn compare(&mut self, direction: &str, lhs: &Value, rhs: &Value) -> Result<Value> {
        let op =
            Op::new(Stablehlo::Compare, &[lhs.clone(), rhs.clone()]).with_keyword("comparison_direction", direction);
        self.b.emit_one(op, lhs.ty.with_elem(Type::I1))
    }

    /// A block with arguments like `samples`, which returns what `fill` gives.
    pub fn region(
        &mut self,
        samples: &[Sample],
        isolated: bool,
        fill: impl FnOnce(&mut Maker<'_, '_, '_>, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<Block> {
        let (kind, numbers) = (self.kind, self.numbers);
        let build = |b: &mut Builder<'_, '_>, args: &[Value]| {
            Ok(Op::new(Stablehlo::Return, &fill(&mut Maker { b, kind, as_dynamic: false, numbers }, args)?))
        };
        if isolated { self.b.isolated_block(samples, build) } else { self.b.block(samples, build) }
    }

    /// Emits an op whose results have these elements, and the sizes that follow from its operands.
    pub fn finish(&mut self, op: Op, elems: &[Type]) -> Result<Value> {
        let mut sized = Op::named(op.name.clone());
        sized.attrs = op.attrs.clone();
        sized.operands =
            op.operands.iter().map(|old| Value { ty: old.ty.with_dims(&self.b.sizes(old)), id: old.id }).collect();
        let sizes = stablehlo::result_dims(&sized).candidate()?;
        self.finish_sized(op, &sizes, elems)
    }

    /// Emits an op whose results have these sizes and elements, and returns the last of them.
    pub fn finish_sized(&mut self, mut op: Op, sizes: &[i64], elems: &[Type]) -> Result<Value> {
        if sizes.iter().any(|&size| size < 0) {
            return Err(NoCandidate);
        }

        if self.as_dynamic {
            let elem = self.b.one_of([Type::I64, Type::I32]);
            op = stablehlo::dynamic_form(&op, sizes, |dims, values| self.integers(&elem, dims, values).ok())
                .candidate()?;
        }
        let typed = |dims: &[i64]| elems.iter().map(|elem| Type::tensor(dims, elem.clone())).collect::<Vec<_>>();
        // The op or the target may need static sizes.
        let open = Some(self.b.blur(sizes)).filter(|open| open != sizes && (self.as_dynamic || self.b.chance(20)));
        let results = open.and_then(|open| self.b.emit(op.clone(), &typed(&open)).ok());
        let result = results.map_or_else(|| self.b.emit(op, &typed(sizes)), Ok)?.pop().candidate()?;
        // A result that cannot be judged still tries the verifier and the passes, but it must not be the rule.
        let lanes = self.b.datum(&result).candidate()?.lanes();
        let judged = lanes.iter().filter(|lane| lane.is_bounded()).count();
        (2 * judged >= lanes.len() || self.b.chance(15)).then_some(result).candidate()
    }
}
