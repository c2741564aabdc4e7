//! The numbers that constants and inputs are made of.

use arbitrary::Unstructured;
use plumbline_ir::dialects::quant::Quantized;
use plumbline_ir::int::{mask, max_signed, min_signed, wrap};
use plumbline_ir::{Attr, Float, Type};

use crate::config::{self, FloatValue, IntegerValue};
use crate::draw::{Draw, entropy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numbers {
    /// Boundary values above all.
    Any,
    /// Nothing but the ends of a type's range and the neutral elements, so that every two of them soon meet.
    Extreme,
    /// Whole numbers near zero: they rarely overflow, and keep float sums exact in any order.
    Small,
    /// Floats as measurements and weights are: of modest size, with every digit in use. Integers are small.
    Ordinary,
    /// Whole numbers from the first to the second, for values that must stay in range.
    Between(i64, i64),
}

fn any_bits(u: &mut Unstructured<'_>, width: u32) -> u128 {
    let high = if width > 64 { u128::from(u.seed()) << 64 } else { 0 };
    (high | u128::from(u.seed())) & mask(width)
}

fn integer(u: &mut Unstructured<'_>, width: u32) -> u128 {
    let value = match u.one_by_weight(config::INTEGER_VALUES) {
        IntegerValue::Neutral => u.one_of([0, 1, -1, 2]),
        IntegerValue::NearZero => u.within(-3..=9).into(),
        IntegerValue::Limit => u.one_of([
            min_signed(width),
            max_signed(width),
            min_signed(width),
            min_signed(width) + 1,
            max_signed(width) - 1,
        ]),
        IntegerValue::BitCount => u.below(width as usize + 1) as i128,
        IntegerValue::WordLimit => {
            (1i128 << u.one_of([7, 8, 15, 16, 31, 32, 63, 64])) * u.one_of([1, 1, -1]) + i128::from(u.within(-1..=1))
        }
        IntegerValue::Power => (1i128 << u.below(width as usize)).wrapping_sub(u.below(2) as i128),
        IntegerValue::Moderate => u.within(-300..=1100).into(),
        IntegerValue::AnyBits => return any_bits(u, width),
    };
    wrap(value, width)
}

/// Between -2 and 2, and more often near zero.
fn ordinary(u: &mut Unstructured<'_>, format: Float) -> u128 {
    let seed = u.seed();
    let uniform = |bits: u64| f64::from(bits as u32) / f64::from(u32::MAX);
    format.encode(2.0 * (uniform(seed) - uniform(seed >> 32)))
}

fn float(u: &mut Unstructured<'_>, format: Float) -> u128 {
    let negative = u.chance(config::NEGATIVE_FLOAT_PERCENT);
    let magnitude = match u.one_by_weight(config::FLOAT_VALUES) {
        FloatValue::Neutral => format.encode(u.one_of([0.0, 1.0, 0.0, 2.0])),
        FloatValue::Whole => format.encode(u.within(0..=8) as f64),
        FloatValue::Ordinary => return ordinary(u, format),
        FloatValue::Quarters => format.encode(u.within(1..=20) as f64 / 4.0),
        FloatValue::Infinity => format.infinity(),
        FloatValue::NaN => return format.quiet_nan(),
        FloatValue::Limit => u.one_of([
            1,
            1 << format.fraction_bits(),
            format.greatest(),
            format.encode(0.5) - 1,
            format.encode(1.0) + 1,
        ]),
        FloatValue::Power => {
            format.encode(f64::from(u.one_of([7, 8, 10, 11, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64])).exp2())
                - u.below(2) as u128
        }
        FloatValue::Hundredths => format.encode(u.within(1..=4000) as f64 / 100.0),
        FloatValue::AnyBits => any_bits(u, format.width() - 1).min(format.infinity()),
    };
    format.with_sign(magnitude, negative)
}

/// The bits of one element.
pub(crate) fn element(u: &mut Unstructured<'_>, elem: &Type, numbers: Numbers) -> u128 {
    if let Some(format) = elem.complex() {
        return format.join([(); 2].map(|()| element(u, &Type::Float(format), numbers)));
    }
    let width = elem.width().unwrap_or(64).clamp(1, 128);
    let whole = match (numbers, elem.float()) {
        (Numbers::Any, Some(format)) => return float(u, format),
        (Numbers::Any, None) => return if width == 1 { u.below(2) as u128 } else { integer(u, width) },
        (Numbers::Extreme, Some(format)) => {
            let (one, infinity) = (format.encode(1.0), format.infinity());
            let magnitude = u.one_of([0, one, infinity, 0, one, infinity, format.quiet_nan(), format.greatest()]);
            return format.with_sign(magnitude, magnitude <= infinity && u.coin());
        }
        (Numbers::Extreme, None) => {
            let (min, max) = (min_signed(width), max_signed(width));
            return wrap(u.one_of([0, 1, -1, min, max, 2, min, -2, min + 1, 3, i128::from(width) - 1]), width);
        }
        (Numbers::Ordinary, Some(format)) => return ordinary(u, format),
        (Numbers::Small | Numbers::Ordinary, _) => u.within(if elem.is_unsigned() || *elem == Type::Index {
            config::SMALL_UNSIGNED
        } else {
            config::SMALL_SIGNED
        }),
        (Numbers::Between(low, high), _) => u.within(low..=high),
    };
    elem.float().map_or(wrap(whole.into(), width), |format| format.encode(whole as f64))
}

/// A constant of a scalar or statically shaped type.
pub(crate) fn constant(u: &mut Unstructured<'_>, ty: &Type, numbers: Numbers, splat_percent: usize) -> Attr {
    let count = ty.element_count().unwrap_or(1);
    if ty.shaped().is_none() || u.chance(splat_percent) {
        return Attr::splat(ty, element(u, ty.elem(), numbers));
    }
    let fill = |u: &mut Unstructured<'_>| (0..count).map(|_| element(u, ty.elem(), numbers)).collect();
    let bits = if count <= config::INLINE_ELEMENTS {
        fill(u)
    } else {
        fill(&mut Unstructured::new(&entropy(&[u.seed()], count * 8)))
    };
    Attr::dense(ty.clone(), bits)
}

/// The same constant, with only the values that a quantized type `ty` may store.
pub(crate) fn within_range(value: Attr, ty: &Type) -> Attr {
    let (Some(quantized), Some(held), Some(bits)) = (Quantized::of(ty), value.ty(), value.bits()) else { return value };
    let (range, width) = (&quantized.range, held.width().unwrap_or(64));
    let clamp = |&bits: &u128| wrap(quantized.stored(bits).clamp(*range.start(), *range.end()).into(), width);
    match bits {
        [only] => Attr::splat(held, clamp(only)),
        _ => Attr::dense(held.clone(), bits.iter().map(clamp).collect()),
    }
}

/// The type of a constant that holds a value of type `ty` with these run-time sizes.
pub(crate) fn literal_type(ty: &Type, dims: &[i64]) -> Type {
    let ty = &*ty.stored();
    match ty.shaped() {
        None => ty.clone(),
        Some(_) if ty.is_vector() => Type::vector(dims, ty.elem().clone()),
        Some(_) => Type::tensor(dims, ty.elem().clone()),
    }
}
