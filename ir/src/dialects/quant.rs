//! The `quant` dialect. Its types are kept as text, like those of other dialects, and read when they are needed.

use std::ops::RangeInclusive;

use crate::decl::{OpDef, TypeSet, elems, op, shapes};
use crate::{DYNAMIC, Float, Op, Sign, Type, int};

const SHAPES: u8 = shapes::SCALAR | shapes::TENSOR;
const FLOATS: TypeSet = TypeSet::new(SHAPES, elems::FLOAT);
const QUANTIZED: TypeSet = TypeSet::new(SHAPES, elems::QUANTIZED);
const STORED: TypeSet = TypeSet::new(SHAPES, elems::SIGNLESS | elems::QUANTIZED);

dialect! {
    Quant "quant", docs: "Quant dialect documentation (QuantOps.td)";

    QCast "qcast" => expressing(cast(FLOATS, QUANTIZED)),
    DCast "dcast" => expressing(cast(QUANTIZED, FLOATS)),
    SCast "scast" => cast(STORED, STORED)
        .rule("storage-type", "one side is quantized, and the other is an integer as wide as its storage", |op, _| {
            let (from, to) = (op.ty("input")?, op.ty("result")?);
            Some(from.width().is_some() != to.width().is_some() && from.stored_width() == to.stored_width())
        }),
}

fn cast(from: TypeSet, to: TypeSet) -> OpDef {
    op().operand("input", from)
        .result("result", to)
        .family("cast")
        .syntax("$input attrs : type:input to type:result")
        .rule("same-shape", "`input` and the result are both scalars, or tensors of one shape", |op, _| {
            let (from, to) = (op.ty("input")?, op.ty("result")?);
            Some(from.container() == to.container() && from.dims() == to.dims())
        })
        .rule("per-axis", "a type with a scale for each channel is a tensor's, with as many channels", |op, _| {
            Some(op.types().all(|ty| Quantized::of(ty).is_none_or(|quantized| quantized.suits(ty))))
        })
}

fn expressing(def: OpDef) -> OpDef {
    def.rule("expressed-type", "the floats are those that the quantized type expresses", |op: &Op, _| {
        Some(op.types().find_map(Quantized::of)?.expressed == op.types().find_map(Type::float)?)
    })
}

/// `!quant.uniform<..>`: integers that stand for `(stored - zero_point) * scale`.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantized {
    pub storage: Type,
    /// The stored values that may occur.
    pub range: RangeInclusive<i64>,
    pub expressed: Float,
    /// The axes along which the scale varies, in order, each with how many elements in a row share one.
    pub blocks: Vec<(usize, usize)>,
    /// The scale and zero point of each block, in row-major order.
    pub steps: Vec<(f64, i64)>,
}

/// The storage type of a uniformly quantized one, and the text that follows it.
fn split_storage(elem: &Type) -> Option<(Type, &str)> {
    let Type::Opaque(text) = elem else { return None };
    let body = text.strip_prefix("!quant.uniform<")?.strip_suffix('>')?;
    let (name, rest) = body.split_at(body.find([':', '<'])?);
    let (sign, width) = name.trim().split_at(name.trim().find(|c: char| c.is_ascii_digit())?);
    let sign = match sign {
        "i" | "si" => Sign::Signless,
        "u" | "ui" => Sign::Unsigned,
        _ => return None,
    };
    Some((Type::Int(width.parse().ok().filter(|width| (2..=32).contains(width))?, sign), rest))
}

pub(crate) fn storage_type(elem: &Type) -> Option<Type> {
    split_storage(elem).map(|(storage, _)| storage)
}

fn pair<A: std::str::FromStr, B: std::str::FromStr>(text: &str) -> Option<(A, B)> {
    let (first, second) = text.split_once(':')?;
    Some((first.parse().ok()?, second.parse().ok()?))
}

/// `scale` or `scale:zero_point`. A scale that has no short decimal form is written as the bits of an `f64`.
fn step(text: &str) -> Option<(f64, i64)> {
    let (scale, zero_point) = text.split_once(':').unwrap_or((text, "0"));
    let scale = match scale.strip_prefix("0x") {
        Some(bits) => f64::from_bits(u64::from_str_radix(bits, 16).ok()?),
        None => scale.parse().ok()?,
    };
    (scale > 0.0 && scale.is_finite()).then_some((scale, zero_point.parse().ok()?))
}

impl Quantized {
    /// The parameters of a type's elements.
    pub fn of(ty: &Type) -> Option<Quantized> {
        let (storage, rest) = split_storage(ty.elem())?;
        let rest: String = rest.split_whitespace().collect();
        let (range, rest) = match rest.strip_prefix('<') {
            Some(rest) => {
                let (limits, rest) = rest.split_once('>')?;
                (pair(limits).map(|(least, most)| least..=most)?, rest)
            }
            None => (Quantized::whole_range(&storage), rest.as_str()),
        };
        let (expressed, rest) = rest.strip_prefix(':')?.split_at(rest[1..].find([':', ','])?);
        let (mut blocks, steps) = if let Some(rest) = rest.strip_prefix(":{") {
            let (blocks, steps) = rest.split_once("},")?;
            (blocks.split(',').map(pair).collect::<Option<Vec<_>>>()?, steps)
        } else if let Some(rest) = rest.strip_prefix(':') {
            let (axis, steps) = rest.split_once(',')?;
            (vec![(axis.parse().ok()?, 1)], steps)
        } else {
            (Vec::new(), &rest[1..])
        };
        blocks.sort_unstable();
        let steps = steps.split(',').map(|text| step(text.trim_matches(['{', '}']))).collect::<Option<_>>()?;
        let whole = Quantized::whole_range(&storage);
        let is_sound = !range.is_empty() && whole.contains(range.start()) && whole.contains(range.end());
        if !is_sound || blocks.iter().any(|&(_, size)| size == 0) {
            return None;
        }
        Some(Quantized { storage, range, expressed: Float::named(expressed)?, blocks, steps })
    }

    /// All that a storage type holds.
    pub fn whole_range(storage: &Type) -> RangeInclusive<i64> {
        let width = storage.width().unwrap_or(32);
        match storage.is_unsigned() {
            true => 0..=int::mask(width) as i64,
            false => int::min_signed(width) as i64..=int::max_signed(width) as i64,
        }
    }

    /// The integer that these bits store.
    pub fn stored(&self, bits: u128) -> i64 {
        if self.storage.is_unsigned() {
            bits as i64
        } else {
            int::signed(bits, self.storage.width().unwrap_or(32)) as i64
        }
    }

    /// Whether a value of this type may have as many blocks as there are scales.
    fn suits(&self, ty: &Type) -> bool {
        let Some(dims) = ty.dims() else { return true };
        let mut count = Some(1usize);
        for &(axis, size) in &self.blocks {
            count = match dims.get(axis) {
                None => return false,
                Some(&DYNAMIC) => None,
                Some(&dim) => count.map(|count| count.saturating_mul(dim as usize / size)),
            };
        }
        count.is_none_or(|count| count == self.steps.len())
    }

    /// How many blocks a tensor of these sizes has.
    pub fn block_count(&self, dims: &[usize]) -> Option<usize> {
        self.blocks.iter().try_fold(1usize, |count, &(axis, size)| count.checked_mul(dims.get(axis)?.div_ceil(size)))
    }

    /// The scale and zero point of the element at `index`, in a tensor of the sizes `dims`.
    pub fn step_at(&self, index: &[usize], dims: &[usize]) -> Option<(f64, i64)> {
        let inner = |position: usize, &(axis, size): &(usize, usize)| {
            position.checked_mul(dims.get(axis)?.div_ceil(size))?.checked_add(index.get(axis)? / size)
        };
        self.steps.get(self.blocks.iter().try_fold(0, inner)?).copied()
    }
}
