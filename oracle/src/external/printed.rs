//! Events as MLIR's runner utilities print them, so that the `CHECK` lines of a test that runs natively match.

use std::fmt::Write;

use plumbline_ir::{Float, Type, int};

use crate::{Datum, Event, Lane, MemRef, Output, State};

/// The precision of C's `%g`.
const DIGITS: i32 = 6;

impl Event {
    /// What native code prints for it. `None` for the call of a function that is not known to print.
    pub fn printed(&self) -> Option<String> {
        match self {
            Event::Text(text) => Some(text.clone()),
            Event::Number(number) => Some(element(*number.datum.lanes().first()?, &number.ty)),
            Event::Call { callee, args } => match (callee.strip_prefix("printMemref")?, &args[..]) {
                (suffix, [memref]) if memref.ty.shaped().is_some() => Some(report(suffix, memref)),
                _ => None,
            },
        }
    }
}

/// As C's `%g`.
fn float(format: Float, bits: u128) -> String {
    let value = format.decode(bits);
    if value.is_nan() {
        return if bits & format.sign_bit() == 0 { "nan" } else { "-nan" }.to_owned();
    }
    let scientific = format!("{value:.*e}", DIGITS as usize - 1);
    let Some((digits, Ok(exponent))) = scientific.split_once('e').map(|(digits, rest)| (digits, rest.parse::<i32>()))
    else {
        return scientific;
    };
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    if (-4..DIGITS).contains(&exponent) {
        trimmed(&format!("{value:.*}", (DIGITS - 1 - exponent) as usize))
    } else {
        format!("{}e{exponent:+03}", trimmed(digits))
    }
}

fn element(lane: Lane, ty: &Type) -> String {
    match *ty {
        Type::Complex(format) => {
            format!("({})", lane.parts(format).map(|part| element(part, &Type::Float(format))).join(","))
        }
        Type::Float(format) if lane.state <= State::Inexact => float(format, lane.bits),
        Type::Int(width, _) if lane.state <= State::Inexact && !ty.is_unsigned() => {
            int::signed(lane.bits, width).to_string()
        }
        _ if lane.state <= State::Inexact => lane.bits.to_string(),
        _ => Output::new(ty, Datum::Scalar(lane)).to_string(),
    }
}

/// What `printMemref<suffix>` prints. The address is made up.
fn report(suffix: &str, memref: &Output) -> String {
    let (sizes, ty) = (memref.datum.dims(), memref.ty.elem());
    let stated = memref.ty.shaped().and_then(|shaped| shaped.layout.as_ref()).and(memref.ty.strides_and_offset());
    let (strides, offset) = stated.unwrap_or_else(|| (MemRef::row_major(sizes).strides, 0));
    let is_ranked = suffix.starts_with(|c: char| c.is_ascii_digit());
    let mut text = if is_ranked { "Memref" } else { "Unranked Memref" }.to_owned();
    _ = writeln!(
        text,
        " base@ = 0x1000 rank = {} offset = {offset} sizes = {sizes:?} strides = {strides:?} data = ",
        sizes.len()
    );
    // C++ prints a byte as a character.
    let show = |lane: &Lane| match ty {
        Type::Int(8, _) if lane.is_exact() => char::from(lane.bits as u8).to_string(),
        _ => element(*lane, ty),
    };
    let elements: Vec<String> = memref.datum.lanes().iter().map(show).collect();
    rows(&mut text, &elements, if sizes.is_empty() { &[1] } else { sizes }, 1);
    text + "\n"
}

fn rows(text: &mut String, elements: &[String], sizes: &[usize], depth: usize) {
    let Some((_, inner)) = sizes.split_first() else { return text.extend(elements.iter().map(String::as_str)) };
    text.push('[');
    for (position, row) in elements.chunks(inner.iter().product::<usize>().max(1)).enumerate() {
        if position > 0 {
            _ = write!(text, ", {}{}", if inner.is_empty() { "" } else { "\n" }, " ".repeat(depth));
        }
        rows(text, row, inner, depth + 1);
    }
    text.push(']');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_have_six_digits_as_in_c() {
        let values = [0.0, -0.0, 100.0, 1.5, 999999.5, 123456.7, 0.0001, 0.00001234567, -1e100, f64::NEG_INFINITY];
        let printed = values.map(|value| float(Float::F64, value.to_bits().into()));
        assert_eq!(printed, ["0", "-0", "100", "1.5", "1e+06", "123457", "0.0001", "1.23457e-05", "-1e+100", "-inf"]);
    }
}
