//! Reductions, scans and contractions.

use plumbline_ir::dialects::vector::{Contraction, Vector};
use plumbline_ir::{Float, Op, Rounding, Type};

use super::Masking;
use super::lanes::{positions, row_major};
use crate::machine::Machine;
use crate::scalar::fastmath::FastMath;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::{self, IntOp};
use crate::scalar::sum::{Sum, Term, in_any_order};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

/// A combining kind, for one element type.
#[derive(Clone, Copy)]
enum Combiner {
    Int(IntOp, u32),
    Float(FloatOp, Float),
}

impl Combiner {
    fn new(kind: &str, ty: &Type) -> Result<Combiner> {
        let int = |op| Ok(Combiner::Int(op, ty.width().ok_or_else(|| Stop::unsupported(ty.elem()))?));
        let float = |op| Ok(Combiner::Float(op, ty.float().verified()?));
        match kind {
            "add" if ty.float().is_some() => float(FloatOp::Add),
            "mul" if ty.float().is_some() => float(FloatOp::Mul),
            "add" => int(IntOp::Add),
            "mul" => int(IntOp::Mul),
            "minui" => int(IntOp::MinU),
            "minsi" => int(IntOp::MinS),
            "maxui" => int(IntOp::MaxU),
            "maxsi" => int(IntOp::MaxS),
            "and" => int(IntOp::And),
            "or" => int(IntOp::Or),
            "xor" => int(IntOp::Xor),
            "minnumf" => float(FloatOp::MinNum),
            "maxnumf" => float(FloatOp::MaxNum),
            "minimumf" => float(FloatOp::Minimum),
            "maximumf" => float(FloatOp::Maximum),
            _ => None.verified(),
        }
    }

    fn of(op: &Op) -> Result<Combiner> {
        Combiner::new(op.keyword("kind").verified()?, &op.results.first().verified()?.ty)
    }

    /// Combines the terms in any order. Nothing says what no terms give.
    fn all(self, terms: &[Lane]) -> Result<Lane> {
        let Some((&first, rest)) = terms.split_first() else { return Ok(Lane::UNKNOWN) };
        match self {
            Combiner::Int(op, width) => rest.iter().try_fold(first, |total, &term| op.apply(width, total, term)),
            Combiner::Float(op, format) => Ok(in_any_order(op, format, terms)),
        }
    }
}

/// For an operand with these strides along the loops, its positions along the chosen ones.
fn along(loops: &[usize], extents: &[usize], strides: &[i64]) -> Result<Vec<usize>> {
    let (dims, strides): (Vec<usize>, Vec<i64>) = loops.iter().map(|&at| (extents[at], strides[at])).unzip();
    positions(0, &dims, &strides)
}

/// Where each run of lanes along `reduced` starts, and the offsets within a run.
fn runs(dims: &[usize], reduced: &[i64]) -> Result<(Vec<usize>, Vec<usize>)> {
    let (inner, outer): (Vec<usize>, Vec<usize>) = (0..dims.len()).partition(|&dim| reduced.contains(&(dim as i64)));
    let strides = row_major(dims);
    Ok((along(&outer, dims, &strides)?, along(&inner, dims, &strides)?))
}

pub(super) fn reduce(m: &mut Machine<'_>, op: &Op, args: &[Datum], masking: Masking<'_>) -> Result<Vec<Lane>> {
    let (source, acc) = (args[0].array()?, args.get(1).map_or(&[][..], Datum::lanes));
    let reduced = if op.is(Vector::Reduction) { vec![0] } else { op.ints("reduction_dims").verified()? };
    if reduced.is_empty() {
        return Err(Stop::Unclear("a multi_reduction has no dimensions"));
    }
    m.spend(source.lanes.len())?;
    let (combiner, fast, (starts, offsets)) =
        (Combiner::of(op)?, FastMath::of(op, "fastmath"), runs(&source.dims, &reduced)?);
    let mut terms = Vec::new();
    let lane = |(position, start): (usize, usize)| {
        terms.clear();
        terms.extend(
            offsets.iter().map(|offset| start + offset).filter(|&at| masking.allows(at)).map(|at| source.lanes[at]),
        );
        if terms.is_empty() && op.results[0].ty.is_vector() {
            return Ok(Lane::UNKNOWN);
        }
        terms.extend(acc.get(position));
        let total = combiner.all(&terms)?;
        Ok(if let Combiner::Float(_, format) = combiner {
            fast.apply(format, &terms, total, Some(format))
        } else {
            total
        })
    };
    starts.into_iter().enumerate().map(lane).collect()
}

/// The documentation leaves the use of the initial value to the one lowering: only an exclusive scan starts from it.
pub(super) fn scan(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    if op.operands[0].ty.elem() != op.operands[1].ty.elem() {
        return Err(Stop::Unclear("a scan's initial value has another element type"));
    }
    let (source, combiner, inclusive) = (args[0].array()?, Combiner::of(op)?, op.is_set("inclusive"));
    let (starts, offsets) = runs(&source.dims, &[op.int("reduction_dim").verified()?])?;
    m.spend(source.lanes.len().saturating_mul(offsets.len()))?;
    let (mut scanned, mut last): (Array, Array) = (source.clone(), args[1].array()?.clone());
    for (start, carried) in starts.into_iter().zip(&mut last.lanes) {
        let mut terms: Vec<Lane> = if inclusive { Vec::new() } else { vec![*carried] };
        terms.extend(offsets.iter().map(|offset| source.lanes[start + offset]));
        for (taken, offset) in offsets.iter().enumerate() {
            *carried = combiner.all(&terms[..=taken])?;
            scanned.lanes[start + offset] = *carried;
        }
    }
    Ok(vec![scanned.into(), last.into()])
}

/// The lanes of `lhs` or `rhs`, promoted to the element type of the result.
fn promoted(lanes: &[Lane], from: &Type, to: &Type) -> Result<Vec<Lane>> {
    let (narrow, wide) = from.width().zip(to.width()).verified()?;
    match (from.float(), to.float()) {
        _ if from.elem() == to.elem() => Ok(lanes.to_vec()),
        (None, None) if narrow < wide => Ok(lanes.iter().map(|&lane| int::resize(lane, narrow, wide, true)).collect()),
        (Some(from), Some(to)) if narrow < wide => {
            Ok(lanes.iter().map(|&lane| float::convert(lane, from, to, Rounding::NearestEven)).collect())
        }
        _ => Err(Stop::Unclear("a contraction's operands do not promote to its result")),
    }
}

/// The two sides of a contraction.
struct Factors {
    lanes: [Vec<Lane>; 2],
    /// Floats, decoded once.
    terms: [Vec<Term>; 2],
    kind: Combiner,
    add: Combiner,
    mul: Combiner,
}

impl Factors {
    fn new(op: &Op, args: &[Datum]) -> Result<Factors> {
        let ty = &op.results[0].ty;
        let side = |at: usize| promoted(args[at].lanes(), &op.operands[at].ty, ty);
        let lanes = [side(0)?, side(1)?];
        let decoded = |lanes: &Vec<Lane>| lanes.iter().filter_map(|lane| Some(Term::new(ty.float()?, *lane))).collect();
        let (kind, add, mul) = (Combiner::of(op)?, Combiner::new("add", ty)?, Combiner::new("mul", ty)?);
        Ok(Factors { terms: lanes.each_ref().map(decoded), lanes, kind, add, mul })
    }

    /// One lane of the result, from the positions of the factors that meet in it.
    fn combine(&self, pairs: &[(usize, usize)], acc: Option<Lane>) -> Result<Lane> {
        let [lhs, rhs] = &self.lanes;
        // No rule makes a dimension scalable in both factors.
        if pairs.iter().any(|&(a, b)| a >= lhs.len() || b >= rhs.len()) {
            return Err(Stop::Unclear("the factors of a contraction differ in size"));
        }
        match (self.kind, pairs, acc) {
            (Combiner::Float(FloatOp::Add, format), &[(a, b)], Some(acc)) => {
                let lane = float::multiply_add(format, [lhs[a], rhs[b], acc]);
                Ok(if lane.bits == format.sign_bit() { float::either_zero(format, lane) } else { lane })
            }
            (Combiner::Float(FloatOp::Add, format), [_, _, ..], Some(acc)) => {
                let products = pairs.iter().map(|&(a, b)| self.terms[0][a].times(self.terms[1][b]));
                Ok(Sum::of(format, products.chain([Term::new(format, acc)])).lane(format))
            }
            _ => {
                let product = |&(a, b): &(usize, usize)| self.mul.all(&[lhs[a], rhs[b]]);
                let mut terms = pairs.iter().map(product).collect::<Result<Vec<_>>>()?;
                let Some(acc) = acc else { return terms.pop().verified() };
                // The documentation applies `kind` to the sum of the products, and lowerings to the products.
                let documented = if terms.is_empty() { acc } else { self.kind.all(&[self.add.all(&terms)?, acc])? };
                terms.push(acc);
                let lowered = self.kind.all(&terms)?;
                Ok(match self.kind {
                    _ if lowered.bits != documented.bits => lowered.at_most(documented.state.max(State::Unknown)),
                    Combiner::Float(_, format) if documented.is_bounded() => {
                        lowered.or_within(format, documented.interval(format))
                    }
                    _ => lowered.at_most(documented.state),
                })
            }
        }
    }
}

/// `contract`, and `outerproduct` as one that reduces nothing.
pub(super) fn contract(m: &mut Machine<'_>, op: &Op, args: &[Datum], masking: Masking<'_>) -> Result<Vec<Lane>> {
    let Contraction { reduces, maps } = if op.is(Vector::Contract) {
        Contraction::of(op).verified()?
    } else {
        let rank = 1 + args[1].dims().len();
        Contraction { reduces: vec![false; rank], maps: [vec![0], (1..rank).collect(), (0..rank).collect()] }
    };
    let mut extents = vec![1; reduces.len()];
    let mut strides = [vec![0; reduces.len()], vec![0; reduces.len()]];
    for ((map, arg), strides) in maps.iter().zip(args).zip(&mut strides) {
        for ((&iterator, &dim), stride) in map.iter().zip(arg.dims()).zip(row_major(arg.dims())) {
            (extents[iterator], strides[iterator]) = (dim, stride);
        }
    }
    let points = extents.iter().try_fold(1usize, |points, &extent| points.checked_mul(extent));
    m.spend(points.ok_or(Stop::Limit("steps"))?)?;
    let inner: Vec<usize> = (0..reduces.len()).filter(|&iterator| reduces[iterator]).collect();
    let walk =
        |strides: &[i64]| Ok::<_, Stop>((along(&maps[2], &extents, strides)?, along(&inner, &extents, strides)?));
    let (lhs, rhs, mask) = (walk(&strides[0])?, walk(&strides[1])?, walk(&row_major(&extents))?);
    let (factors, acc, mut pairs) = (Factors::new(op, args)?, args.get(2).map_or(&[][..], Datum::lanes), Vec::new());
    let lane = |out: usize| {
        let active = (0..mask.1.len()).filter(|&at| masking.allows(mask.0[out] + mask.1[at]));
        pairs.clear();
        pairs.extend(active.map(|at| (lhs.0[out] + lhs.1[at], rhs.0[out] + rhs.1[at])));
        if pairs.is_empty() && op.results[0].ty.is_vector() {
            return Ok(Lane::UNKNOWN);
        }
        factors.combine(&pairs, acc.get(out).copied())
    };
    (0..mask.0.len()).map(lane).collect()
}
