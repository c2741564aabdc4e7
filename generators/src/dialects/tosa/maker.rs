//! What the builders of all `tosa` ops share: finding operands, and typing the result.

use std::ops::RangeInclusive;

use plumbline_ir::dialects::tensor::shapes::all_agree;
use plumbline_ir::dialects::tosa::{self, Tosa};
use plumbline_ir::{Attr, Container, Float, Op, Shaped, Type, Value};

use crate::builder::Builder;
use crate::constants::{self, Numbers};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// Larger inputs leave an op no room to grow.
const LARGEST_INPUT: i64 = 96;

pub(super) struct Maker<'m, 'a, 'u> {
    pub b: &'m mut Builder<'a, 'u>,
    pub kind: Tosa,
    /// Whether the op may go beyond the specification.
    pub wide: bool,
    pub numbers: Numbers,
}

/// An op's main operand, and the element type of its result.
pub(super) struct Input {
    pub value: Value,
    pub sizes: Vec<i64>,
    pub elem: Type,
    pub result: Type,
}

fn is_exact(b: &Builder<'_, '_>, value: &Value) -> bool {
    b.data(value).all(|(datum, _)| datum.lanes().iter().all(|lane| lane.is_exact()))
}

/// A constant with these whole numbers in it.
pub(super) fn whole_numbers(elem: &Type, dims: &[i64], values: &[i64]) -> Attr {
    let bits = |&value: &i64| match elem.float() {
        Some(format) => format.encode(value as f64),
        None => plumbline_ir::int::wrap(value.into(), elem.width().unwrap_or(64)),
    };
    Attr::dense(Type::tensor(dims, elem.clone()), values.iter().map(bits).collect())
}

impl Maker<'_, '_, '_> {
    /// The pairs of data and result types to choose from. A wide op stretches the specification's to the other
    /// types of the same kind.
    fn type_pairs(&self) -> Vec<(Type, Type)> {
        let listed = tosa::supported_types(if matches!(self.kind, Tosa::CondIf | Tosa::WhileLoop) {
            Tosa::Select
        } else {
            self.kind
        });
        if !self.wide {
            return listed;
        }
        let (ints, floats) = ([1, 8, 16, 32, 64].map(Type::int), Float::ALL.map(Type::Float));
        let akin = |ty: &Type| if ty.float().is_some() { &floats[..] } else { &ints[..] };
        let mut pairs = Vec::new();
        for (from, to) in &listed {
            for other in akin(from) {
                let results = if self.kind == Tosa::Cast {
                    akin(to)
                } else {
                    std::slice::from_ref(if from == to { other } else { to })
                };
                pairs.extend(
                    results
                        .iter()
                        .map(|to| (other.clone(), to.clone()))
                        .filter(|pair| !pairs.contains(pair))
                        .collect::<Vec<_>>(),
                );
            }
        }
        pairs
    }

    /// A tensor of a rank in this range for the op to work on: mostly one in scope, reshaped if need be.
    pub fn input(&mut self, ranks: RangeInclusive<i64>) -> Result<Input> {
        let (pairs, any_state) = (self.type_pairs(), self.b.chance(8));
        let suits = |b: &Builder<'_, '_>, value: &Value| {
            let typed = value.ty.is_tensor() && pairs.iter().any(|(from, _)| from == value.ty.elem());
            typed && (1..=LARGEST_INPUT).contains(&b.sizes(value).iter().product()) && (any_state || is_exact(b, value))
        };
        let fixed_rank = ranks.start() == ranks.end();
        let old = self.b.pick(suits);
        let value = match self.b.sometimes(80, old) {
            Some(old) if ranks.contains(&(self.b.sizes(&old).len() as i64)) => old,
            Some(old) if self.b.chance(40) => self.reshaped(&old, *ranks.start())?,
            _ => {
                // Code that was written for the specification's integers is least ready for a boolean.
                let boolean = self.wide && pairs.iter().any(|(from, _)| *from == Type::I1) && self.b.chance(30);
                let elem = if boolean { Type::I1 } else { self.b.any_of(&pairs).candidate()?.0.clone() };
                let most = if fixed_rank || self.b.chance(25) { *ranks.end() } else { 3.min(*ranks.end()) };
                let sizes = self.b.filled_shape(*ranks.start()..=most);
                self.fresh(&elem, &sizes, self.numbers)?
            }
        };
        let elem = value.ty.elem().clone();
        let results: Vec<Type> = pairs.into_iter().filter(|(from, _)| *from == elem).map(|(_, to)| to).collect();
        Ok(Input { sizes: self.b.sizes(&value), result: self.b.any_of(&results).candidate()?.clone(), value, elem })
    }

    /// The value under random sizes of this rank, one of which may be left open.
    pub fn reshaped(&mut self, value: &Value, rank: i64) -> Result<Value> {
        let mut sizes = vec![1; rank as usize];
        let mut left: i64 = self.b.sizes(value).iter().product();
        while let Some(factor) = (2..=left).find(|factor| left % factor == 0) {
            let dim = self.b.below(sizes.len());
            *sizes.get_mut(dim).candidate()? *= factor;
            left /= factor;
        }
        if rank > 0 && (self.wide || value.ty.static_dims().is_none()) && self.b.chance(40) {
            sizes[self.b.below(rank as usize)] = -1;
        }
        let shape = self.shape(&sizes)?;
        self.finish(Op::new(Tosa::Reshape, &[value.clone(), shape]), value.ty.elem())
    }

    /// A tensor with these elements and run-time sizes, old or new.
    pub fn operand(&mut self, elem: &Type, sizes: &[i64]) -> Result<Value> {
        let suits = |b: &Builder<'_, '_>, value: &Value| {
            value.ty.is_tensor() && value.ty.elem() == elem && b.sizes(value) == sizes && is_exact(b, value)
        };
        match self.b.pick(suits) {
            Some(old) if self.b.chance(45) => Ok(old),
            _ => self.fresh(elem, sizes, self.numbers),
        }
    }

    pub fn fresh(&mut self, elem: &Type, sizes: &[i64], numbers: Numbers) -> Result<Value> {
        let ty = Type::tensor(sizes, elem.clone());
        self.supplied(&ty, self.b.profile.constant_percent, |b| constants::constant(b.u, &ty, numbers, 30))
    }

    /// A constant, with this chance in percent, or else an argument. `make` gives its elements.
    pub fn supplied(
        &mut self,
        ty: &Type,
        percent: usize,
        mut make: impl FnMut(&mut Builder<'_, '_>) -> Attr,
    ) -> Result<Value> {
        if !self.b.chance(percent) {
            // An operand of one element has to say so in its type.
            let sizes = ty.dims().candidate()?;
            let stated = if ty.element_count() == Some(1) { ty.clone() } else { ty.with_dims(&self.b.blur(sizes)) };
            if let Ok(argument) = self.b.argument_with(&stated, &mut make) {
                return Ok(argument);
            }
        }
        let values = make(self.b);
        self.constant(values)
    }

    /// An operand that the specification wants to be a constant.
    pub fn parameter(&mut self, elem: &Type, values: &[i64]) -> Result<Value> {
        let dims = [values.len() as i64];
        self.supplied(&Type::tensor(&dims, elem.clone()), if self.wide { 75 } else { 100 }, |_| {
            whole_numbers(elem, &dims, values)
        })
    }

    pub fn zero_point(&mut self, elem: &Type) -> Result<Value> {
        let any = self.b.within(-128..=127);
        let point = if *elem == Type::I8 { self.b.one_of([0, 0, 1, -1, -128, 127, any, any]) } else { 0 };
        self.parameter(elem, &[point])
    }

    pub fn constant(&mut self, values: Attr) -> Result<Value> {
        let ty = values.ty().candidate()?.clone();
        self.helper(Op::new(Tosa::Const, &[]).with_attr("values", values), ty)
    }

    pub fn shape(&mut self, entries: &[i64]) -> Result<Value> {
        let values = whole_numbers(&Type::Index, &[entries.len() as i64], entries);
        self.helper(Op::new(Tosa::ConstShape, &[]).with_attr("values", values), Type::TosaShape(entries.len() as u32))
    }

    fn helper(&mut self, op: Op, ty: Type) -> Result<Value> {
        self.b.emit_one(op, ty).inspect(|value| self.b.mark_used(value))
    }

    pub fn lone_constant(&mut self) -> Result<Value> {
        let elem = self.b.any_of(&self.type_pairs()).candidate()?.0.clone();
        let ty = Type::tensor(&self.b.filled_shape(0..=4), elem);
        let values = constants::constant(self.b.u, &ty, self.numbers, 30);
        self.b.emit_one(Op::new(Tosa::Const, &[]).with_attr("values", values), ty)
    }

    /// Emits an op with a result of the shape that follows from its operands, stated in full or in part.
    pub fn finish(&mut self, mut op: Op, elem: &Type) -> Result<Value> {
        let unranked: Type = Shaped::new(Container::Tensor, None, elem.clone()).into();
        op.results = vec![self.b.module.new_value(unranked.clone())];
        let known = |value: &Value| match value.ty {
            Type::TosaShape(_) => self.b.definition(value)?.constant()?.as_ints(),
            _ => Some(self.b.sizes(value)),
        };
        let sizes = tosa::infer(&op, &op.operands.iter().map(known).collect::<Vec<_>>()).dims.candidate()?;
        let stated =
            |value: &Value| if value.ty.is_tensor() { value.ty.dims().map(<[i64]>::to_vec) } else { known(value) };
        let inferred = tosa::infer(&op, &op.operands.iter().map(stated).collect::<Vec<_>>()).dims;
        let dynamic = self.b.profile.dynamic_percent;
        // Releases differ on whether the result of `mul` may state a size that only an unranked operand has.
        let must_follow = op.is(Tosa::Mul) && op.operands.iter().any(|operand| operand.ty.rank().is_none());
        let ty = match inferred.filter(|dims| all_agree(dims, &sizes)) {
            _ if self.b.chance(dynamic / 20) => unranked,
            Some(dims) if must_follow || !self.b.chance(dynamic / 5) => Type::tensor(&dims, elem.clone()),
            _ => Type::tensor(&self.b.blur(&sizes), elem.clone()),
        };
        if op.attr("nan_mode").is_some() && self.b.chance(if op.operands[0].ty.float().is_some() { 40 } else { 5 }) {
            let ignoring = op.clone().with_keyword("nan_mode", "IGNORE");
            op = if self.b.spelling.lacks(&ignoring) { op } else { ignoring };
        }
        let result = self.b.emit_one(op, ty)?;
        // A result that cannot be judged still tries the verifier and the passes, but it must not be the rule.
        let judged = self.b.datum(&result).candidate()?.lanes().iter().any(|lane| lane.is_bounded());
        (judged || self.b.chance(15)).then_some(result).candidate()
    }
}
