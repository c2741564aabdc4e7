//! How tensors travel to and from a worker. The other half is `workers/arrays.py`.

use plumbline_ir::{Attr, Float, Sign, Type, int};
use serde::{Deserialize, Serialize};

const MOST_ELEMENTS: usize = 1 << 22;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Array {
    dtype: String,
    shape: Vec<i64>,
    bits: Vec<u64>,
}

/// What numpy calls the elements of a tensor that can be passed.
pub(super) fn dtype(ty: &Type) -> Option<String> {
    Some(match Some(ty).filter(|ty| ty.is_tensor() && ty.rank().is_some() && ty.encoding().is_none())?.elem() {
        Type::Int(1, Sign::Signless) => "bool".to_owned(),
        Type::Int(width @ (8 | 16 | 32 | 64), Sign::Signless) => format!("int{width}"),
        Type::Int(width @ (8 | 16 | 32 | 64), Sign::Unsigned) => format!("uint{width}"),
        Type::Float(Float::BF16) => "bfloat16".to_owned(),
        Type::Float(format) if !format.is_narrow() => format!("float{}", format.width()),
        _ => return None,
    })
}

/// Each element of a constant, with a splat written out.
pub(super) fn elements(value: &Attr) -> Option<impl Iterator<Item = u128>> {
    let count = value.ty()?.element_count().filter(|&count| count <= MOST_ELEMENTS)?;
    Some(value.bits()?.iter().copied().cycle().take(count))
}

impl Array {
    pub fn new(value: &Attr) -> Option<Array> {
        let (ty, bits) = (value.ty()?, elements(value)?.map(|bits| bits as u64).collect());
        Some(Array { dtype: dtype(ty)?, shape: ty.dims()?.to_vec(), bits })
    }

    /// As a constant with the elements of `ty`, and the sizes that it really has. IREE forgets signedness.
    pub fn read(&self, ty: &Type) -> Option<Attr> {
        let (ty, width) = (ty.with_dims(&self.shape), ty.width()?);
        let element = |&bits: &u64| if width == 1 { (bits != 0).into() } else { u128::from(bits) & int::mask(width) };
        (ty.element_count() == Some(self.bits.len())).then(|| Attr::dense(ty, self.bits.iter().map(element).collect()))
    }
}

#[cfg(test)]
mod tests {
    use plumbline_ir::{parse_attr, parse_type};

    use super::*;

    #[test]
    fn a_value_comes_back_with_its_bits_and_its_real_sizes() {
        let value = parse_attr("dense<-0.0> : tensor<2x1xbf16>").unwrap();
        let array = Array::new(&value).unwrap();
        assert_eq!((array.dtype.as_str(), &array.bits[..]), ("bfloat16", &[0x8000, 0x8000][..]));
        assert_eq!(array.read(&parse_type("tensor<?x1xbf16>").unwrap()), Some(value));
        assert!(Array::new(&parse_attr("dense<1> : tensor<2xi7>").unwrap()).is_none());
    }
}
