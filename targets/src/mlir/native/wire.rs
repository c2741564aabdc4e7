//! How values travel to and from native code.
//!
//! Inputs are 64-bit words: the sizes of a tensor or memref, then its layout if it has one, then the elements. Outputs
//! are one line for each value, in hexadecimal: `2x1x7f 0` is a tensor of two rows, and `1:0` is 2 to the 64.

use plumbline_ir::{Attr, DYNAMIC, Signature, Type};

/// Vectors are built and printed by straight-line code.
const MOST_LANES: usize = 2048;
const MOST_ELEMENTS: usize = 1 << 20;
const HIGHEST_RANK: usize = 16;

/// Says why the harness cannot pass a value of this type.
pub(super) fn check(ty: &Type) -> Result<(), String> {
    let element = ty.elem().is_scalar() && ty.width().is_some_and(|width| (1..=128).contains(&width));
    let shape = ty.shaped().is_none_or(|shaped| {
        let lanes = !ty.is_vector() || (!ty.is_scalable() && ty.element_count().is_some_and(|n| n <= MOST_LANES));
        let layout = shaped.layout.is_none() || ty.strides_and_offset().is_some();
        lanes && layout && ty.rank().is_some_and(|rank| rank <= HIGHEST_RANK)
    });
    if element && shape { Ok(()) } else { Err(format!("the harness cannot pass {ty}")) }
}

/// Appends the words for one argument. `None` if the value does not fit the type, or is too large.
pub(super) fn encode(value: &Attr, ty: &Type, words: &mut Vec<u64>) -> Option<()> {
    let (actual, bits) = (value.ty()?, value.bits()?);
    let sizes = actual.dims().unwrap_or_default();
    let count = count(sizes)?;
    let fits =
        actual.elem() == ty.elem() && actual.shaped().is_some() == ty.shaped().is_some() && actual.shape_fits(ty);
    if !fits || (bits.len() != count && bits.len() != 1) {
        return None;
    }
    if !ty.is_vector() {
        words.extend(sizes.iter().map(|&size| size as u64));
    }
    if ty.shaped().is_some_and(|shaped| shaped.layout.is_some()) {
        words.extend(layout(ty, sizes)?.into_iter().map(|word| word as u64));
    }
    for &element in bits.iter().cycle().take(count) {
        words.push(element as u64);
        words.extend((ty.width() > Some(64)).then_some((element >> 64) as u64));
    }
    Some(())
}

fn count(sizes: &[i64]) -> Option<usize> {
    let product = sizes.iter().try_fold(1usize, |count, &size| count.checked_mul(size.try_into().ok()?));
    product.filter(|&count| count <= MOST_ELEMENTS)
}

/// The length of a buffer, an offset and strides. What the type leaves open is as tight as can be, because that is what
/// the reference interpreter chooses, and a program can see it.
pub(super) fn layout(ty: &Type, sizes: &[i64]) -> Option<Vec<i64>> {
    let (mut strides, offset) = ty.strides_and_offset()?;
    let offset = if offset == DYNAMIC { 0 } else { offset };
    let (mut lowest, mut highest, mut tight) = (offset, offset, 1);
    for (stride, &size) in strides.iter_mut().zip(sizes).rev() {
        if *stride == DYNAMIC {
            *stride = tight;
        }
        tight = stride.abs().checked_mul(size)?;
        let end = if *stride < 0 { &mut lowest } else { &mut highest };
        *end = end.checked_add(stride.checked_mul((size - 1).max(0))?)?;
    }
    (lowest >= 0 && highest < 16 * MOST_ELEMENTS as i64).then(|| [&[highest + 1, offset], &strides[..]].concat())
}

/// What the driver printed for `inputs` inputs. `None` if it is not what the signature calls for.
pub(super) fn decode(printed: &str, signature: &Signature, inputs: usize) -> Option<Vec<Vec<Attr>>> {
    let mut lines = printed.lines();
    let types = || signature.results.iter().chain(signature.inputs.iter().filter(|ty| ty.is_memref()));
    let values = (0..inputs).map(|_| types().map(|ty| value(lines.next()?, ty)).collect()).collect();
    if lines.next().is_none() { values } else { None }
}

fn value(line: &str, ty: &Type) -> Option<Attr> {
    let number = |text: &str| {
        text.split(':').try_fold(0u128, |high, word| Some(high << 64 | u128::from(u64::from_str_radix(word, 16).ok()?)))
    };
    let mut parts: Vec<&str> = line.split('x').collect();
    let bits: Vec<u128> = parts.pop()?.split_whitespace().map(number).collect::<Option<_>>()?;
    let sizes: Vec<i64> = parts.into_iter().map(|size| number(size)?.try_into().ok()).collect::<Option<_>>()?;
    let ty = match ty {
        Type::Shaped(_) if ty.is_vector() => ty.clone(),
        Type::Shaped(_) => Type::tensor(&sizes, ty.elem().clone()),
        _ => return if let [bits] = bits[..] { Some(Attr::Scalar(bits, ty.clone())) } else { None },
    };
    (ty.element_count() == Some(bits.len())).then(|| Attr::dense(ty, bits))
}

#[cfg(test)]
mod tests {
    use plumbline_ir::{parse_attr, parse_type};

    use super::*;

    #[test]
    fn a_view_lies_inside_its_buffer() {
        let layout = |ty: &str| layout(&parse_type(ty).unwrap(), &[2, 3]);
        assert_eq!(layout("memref<2x3xi8, strided<[?, ?], offset: ?>>"), Some(vec![6, 0, 3, 1]));
        assert_eq!(layout("memref<2x3xi8, strided<[?, 2], offset: 4>>"), Some(vec![15, 4, 6, 2]));
        assert_eq!(layout("memref<2x3xi8, strided<[3, -1], offset: 1>>"), None);
    }

    #[test]
    fn a_line_is_read_by_its_type() {
        let value = |line: &str, ty: &str| value(line, &parse_type(ty).unwrap());
        assert_eq!(value("2x1x7f 0 ", "tensor<?x1xi8>"), parse_attr("dense<[[127], [0]]> : tensor<2x1xi8>").ok());
        assert_eq!(value("1:0 ", "i65"), Some(Attr::Scalar(1 << 64, Type::int(65))));
        assert_eq!(value("2x7f ", "tensor<?xi8>"), None);
    }
}
