//! Ops whose regions work on single elements.

use std::ops::RangeInclusive;

use plumbline_ir::dialects::stablehlo::Stablehlo::{self, *};
use plumbline_ir::dialects::stablehlo::{self, is_promotable};
use plumbline_ir::{Attr, Block, Op, Type, Value, int};
use plumbline_oracle::Array;

use super::maker::{Input, Maker, is_integer, scalar};
use crate::NoCandidate;
use crate::builder::Sample;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// The element that `kind` leaves every other one unchanged by.
fn identity(kind: Stablehlo, elem: &Type) -> Option<u128> {
    let (width, is_signed) = (elem.stored_width()?, is_integer(elem) && !elem.is_unsigned());
    Some(match (kind, elem.float().or(elem.complex())) {
        (Multiply, Some(format)) => format.encode(1.0),
        (Maximum, Some(format)) => format.encode(f64::NEG_INFINITY),
        (Minimum, Some(format)) => format.infinity(),
        (Multiply, None) => 1,
        (Maximum, None) if is_signed => int::wrap(int::min_signed(width), width),
        (Minimum, None) if is_signed => int::max_signed(width) as u128,
        (Minimum | And, None) => int::mask(width),
        _ => 0,
    })
}

fn elems_of(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty.elem().clone()).collect()
}

impl Maker<'_, '_, '_> {
    /// One or two tensors of one shape, and its sizes.
    pub fn inputs(&mut self, ranks: RangeInclusive<i64>) -> Result<(Vec<Value>, Vec<i64>)> {
        let Input { value, sizes, .. } = self.input(ranks)?;
        let mut inputs = vec![value];
        if self.b.chance(25) {
            let elem = self.elem(|_| true)?;
            inputs.push(self.operand(&elem, &sizes)?);
        }
        Ok((inputs, sizes))
    }

    /// The same type or, with this chance in percent, a wider one of its kind.
    pub fn promoted(&mut self, elem: &Type, percent: usize) -> Result<Type> {
        let wider =
            |to: &Type| is_promotable(elem, to) && to.is_unsigned() == elem.is_unsigned() && to.width() > elem.width();
        Ok(self.b.chance(percent).then(|| self.elem(wider).ok()).flatten().unwrap_or_else(|| elem.clone()))
    }

    /// For each input, the elements to combine it as, and a commutative op on them.
    pub fn monoids(&mut self, inputs: &[Value]) -> Result<(Vec<Type>, Vec<Stablehlo>)> {
        let monoid = |input: &Value| {
            let kind = match input.ty.float() {
                None if input.ty.complex().is_some() => Add,
                Some(_) => self.b.one_of([Add, Add, Maximum, Minimum, Multiply]),
                None => self.b.one_of([Add, Add, Maximum, Minimum, Multiply, And, Or, Xor]),
            };
            Ok((self.promoted(input.ty.elem(), if kind == Add { 15 } else { 0 })?, kind))
        };
        inputs.iter().map(monoid).collect()
    }

    /// A block that sees nothing but its arguments, which are tensors of rank 0 with these elements.
    pub fn on_elements(
        &mut self,
        elems: &[Type],
        fill: impl FnOnce(&mut Maker<'_, '_, '_>, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<Block> {
        let sample = |elem: &Type| {
            let data = self.b.scalar_sample(elem).data.into_iter();
            Sample {
                ty: scalar(elem),
                data: data.map(|datum| Array { dims: Vec::new(), lanes: datum.lanes().to_vec() }.into()).collect(),
            }
        };
        let samples: Vec<Sample> = elems.iter().map(sample).collect();
        self.region(&samples, true, fill)
    }

    pub fn combiner(&mut self, elems: &[Type], kinds: &[Stablehlo]) -> Result<Block> {
        self.on_elements(&[elems, elems].concat(), |inside, args| {
            let combine = |(i, &kind): (usize, &Stablehlo)| {
                let mut pair = [&args[i], &args[i + kinds.len()]];
                if inside.b.chance(15) {
                    pair.reverse();
                }
                inside.apply(kind, &pair)
            };
            kinds.iter().enumerate().map(combine).collect()
        })
    }

    /// An element of each of these types, computed from two of the arguments in no particular way.
    pub fn mixed(&mut self, args: &[Value], elems: &[Type]) -> Result<Vec<Value>> {
        let element = |elem: &Type| {
            let mut pair =
                [args.first().candidate()?.clone(), self.b.any_of(&args[args.len() / 2..]).candidate()?.clone()];
            for arg in pair.iter_mut().filter(|arg| arg.ty.elem() != elem) {
                *arg = self.b.emit_one(Op::new(Convert, std::slice::from_ref(arg)), scalar(elem))?;
            }
            self.b.shuffle(&mut pair);
            let kind = if *elem == Type::I1 { Xor } else { self.b.one_of([Subtract, Add, Multiply, Minimum]) };
            self.apply(kind, &[&pair[0], &pair[1]])
        };
        elems.iter().map(element).collect()
    }

    fn initial(&mut self, kind: Stablehlo, elem: &Type) -> Result<Value> {
        if self.b.chance(10) {
            return self.operand(elem, &[]);
        }
        self.constant(Attr::splat(&scalar(elem), identity(kind, elem).candidate()?))
    }

    /// The extreme of the first input, with the least index of it from the second.
    fn arg_extreme(&mut self, kind: Stablehlo, elems: &[Type]) -> Result<Block> {
        self.on_elements(&[elems, elems].concat(), |inside, args| {
            let [a, i, b, j] = args else { return Err(crate::NoCandidate) };
            let wins = inside.compare(if kind == Maximum { "GT" } else { "LT" }, a, b)?;
            let (ties, earlier) = (inside.compare("EQ", a, b)?, inside.compare("LT", i, j)?);
            let wins_tie = inside.apply(And, &[&ties, &earlier])?;
            let keeps = inside.apply(Or, &[&wins, &wins_tie])?;
            Ok(vec![inside.apply(Select, &[&wins, a, b])?, inside.apply(Select, &[&keeps, i, j])?])
        })
    }

    fn window(&mut self, op: &mut Op, sizes: &[i64], paddings: [i64; 8]) {
        let window: Vec<i64> = sizes.iter().map(|&size| self.b.within(1..=size.clamp(1, 3))).collect();
        op.attrs.set("window_dimensions", Attr::i64s(&window));
        self.sliding(op, sizes.len(), paddings);
    }

    /// `reduce` and `reduce_window`.
    pub fn reduce(&mut self) -> Result<Value> {
        let (mut operands, sizes) = self.inputs(1..=4)?;
        let (elems, mut kinds) = self.monoids(&operands)?;
        let body = match kinds[..] {
            [kind @ (Maximum | Minimum), _] if elems == elems_of(&operands) && self.b.chance(70) => {
                kinds[1] = Minimum;
                self.arg_extreme(kind, &elems)?
            }
            _ => self.combiner(&elems, &kinds)?,
        };
        for (kind, elem) in kinds.into_iter().zip(elems_of(&operands)) {
            operands.push(self.initial(kind, &elem)?);
        }
        let mut op = Op::new(self.kind, &operands).with_region(body);
        if self.kind == Reduce {
            let mut dims = self.permutation(sizes.len());
            dims.truncate(self.b.one_of([1, 1, 1, 2, 2, 3, 4, 0]));
            op.attrs.set("dimensions", Attr::i64s(&dims));
        } else {
            self.window(&mut op, &sizes, [0, 0, 0, 0, 1, 1, 2, -1]);
            self.maybe_list(&mut op, "base_dilations", sizes.len(), [1, 1, 1, 2]);
            self.maybe_list(&mut op, "window_dilations", sizes.len(), [1, 1, 1, 2]);
        }
        self.finish(op, &elems)
    }

    pub fn select_and_scatter(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(1..=4)?;
        let mut op = Op::new(SelectAndScatter, &[value]);
        self.window(&mut op, &sizes, [0, 0, 0, 0, 0, 0, 1, 1]);
        let counts: Vec<i64> = stablehlo::window(&op).candidate()?.iter().map(|axis| axis.count()).collect();
        if counts.iter().any(|&count| count < 0) {
            return Err(NoCandidate);
        }

        let (elems, kinds) = self.monoids(&op.operands)?;
        op.operands.extend([self.operand(&elem, &counts)?, self.initial(kinds[0], &elem)?]);
        let direction = self.b.one_of(["GE", "LE", "GT", "LT"]);
        let select = self.on_elements(&[elem.clone(), elem], |inside, args| {
            Ok(vec![inside.compare(direction, &args[0], &args[1])?])
        })?;
        let scatter = self.combiner(&elems, &kinds)?;
        self.finish(op.with_region(select).with_region(scatter), &elems)
    }

    pub fn map(&mut self) -> Result<Value> {
        let (inputs, sizes) = self.inputs(0..=3)?;
        let result = [if self.b.chance(30) { self.elem(|_| true)? } else { inputs[0].ty.elem().clone() }];
        let body = self.on_elements(&elems_of(&inputs), |inside, args| inside.mixed(args, &result))?;
        let dims: Vec<i64> = (0..sizes.len() as i64).collect();
        self.finish(Op::new(Map, &inputs).with_attr("dimensions", Attr::i64s(&dims)).with_region(body), &result)
    }

    pub fn sort(&mut self) -> Result<Value> {
        let (inputs, sizes) = self.inputs(1..=3)?;
        let (elems, rank) = (elems_of(&inputs), sizes.len() as i64);
        let pairs: Vec<Type> = elems.iter().flat_map(|elem| [elem.clone(), elem.clone()]).collect();
        let comparator = self.on_elements(&pairs, |inside, args| {
            let (direction, key) = (inside.b.one_of(["LT", "GT"]), 2 * inside.b.below(args.len() / 2));
            let first = inside.compare(direction, &args[key], &args[key + 1])?;
            if args.len() == 2 || inside.b.chance(60) {
                return Ok(vec![first]);
            }
            let (ties, second) = (
                inside.compare("EQ", &args[key], &args[key + 1])?,
                inside.compare("LT", &args[2 - key], &args[3 - key])?,
            );
            Ok(vec![inside.apply(Select, &[&ties, &second, &first])?])
        })?;
        let op = Op::new(Sort, &inputs)
            .with_attr("dimension", Attr::i64(self.b.within(-rank..=rank - 1)))
            .with_attr("is_stable", Attr::bool(self.b.chance(60)));
        self.finish(op.with_region(comparator), &elems)
    }
}
