//! The PTX instructions that compute within a thread.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::math::Math;
use plumbline_ir::{Float, OpKind, Rounding};

use super::{packed, unknown};
use crate::scalar::float;
use crate::scalar::int::{Flags, IntOp};
use crate::simulator::integers;
use crate::simulator::library::{approximate, convert, least_magnitude, on_floats};
use crate::simulator::matrix::Element;
use crate::simulator::threads::Threads;
use crate::simulator::word::{Column, Word, regrouped};
use crate::stop::{Result, ensure};

/// Gives `count` registers, which is one for all but a `mov` that unpacks.
pub(super) fn eval(t: &mut Threads<'_, '_>, opcode: &[&str], sources: &[Column], count: usize) -> Result<Vec<Column>> {
    let Some(((element, elements), name)) = opcode.split_last().and_then(|(ty, name)| Some((packed(ty)?, name))) else {
        return Err(unknown(opcode));
    };
    let (width, whole) = (element.width(), element.width() * elements);
    let cut = |column: &Column, width| column.map(|word| word.field(0, width));
    let bitwise = |operator, a, b| integers::binary(operator, Flags::default(), whole, &cut(a, whole), &cut(b, whole));
    let mut floats = |kind: OpKind, format: Float| {
        let part = |at: u32| {
            let parts: Vec<Column> = sources.iter().map(|it| it.map(|word| word.field(at * width, width))).collect();
            on_floats(t, kind, format, &parts.iter().collect::<Vec<_>>())
        };
        regrouped(&(0..elements).map(part).collect::<Result<Vec<_>>>()?, width, whole)
    };
    let result = match (name, element, sources) {
        (["mov"], _, [source]) => {
            ensure(matches!(count, 1 | 2 | 4))?;
            return regrouped(&[cut(source, whole)], whole, whole / count as u32);
        }
        (["mov"], _, [_, _] | [_, _, _, _]) => {
            let part = whole / sources.len() as u32;
            return regrouped(&sources.iter().map(|source| cut(source, part)).collect::<Vec<_>>(), part, whole);
        }
        (["prmt"], Element::Unsigned(32), [a, b, c]) => Column::zip([a, b, c], integers::permute),
        (["and"], _, [a, b]) => bitwise(IntOp::And, a, b),
        (["or"], _, [a, b]) => bitwise(IntOp::Or, a, b),
        (["xor"], _, [a, b]) => bitwise(IntOp::Xor, a, b),
        (["add"] | ["add", "rn"], Element::Float(format), [_, _]) => return floats(Arith::AddF.into(), format),
        (["sub"] | ["sub", "rn"], Element::Float(format), [_, _]) => return floats(Arith::SubF.into(), format),
        (["mul"] | ["mul", "rn"], Element::Float(format), [_, _]) => return floats(Arith::MulF.into(), format),
        (["div", "rn"], Element::Float(format), [_, _]) => return floats(Arith::DivF.into(), format),
        (["fma", "rn"], Element::Float(format), [_, _, _]) => return floats(Math::Fma.into(), format),
        (["ex2", "approx"], Element::Float(format), [_]) => return floats(Math::Exp2.into(), format),
        (["div", "full"], Element::Float(format), [_, _]) => {
            approximate(&floats(Arith::DivF.into(), format)?[0], format)
        }
        (["min", "xorsign", "abs"], Element::Float(format), [a, b]) if elements == 1 => least_magnitude(format, a, b),
        (["cvt", rounding @ .., to], _, [source]) if elements == 1 => {
            let (Some(Element::Float(to)), [] | ["rn" | "rz"]) = (Element::named(to), rounding) else {
                return Err(unknown(opcode));
            };
            let rounding = if rounding == ["rz"] { Rounding::TowardZero } else { Rounding::NearestEven };
            match element {
                Element::Float(from) => convert(source, from, to, rounding),
                Element::Signed(_) | Element::Unsigned(_) if rounding == Rounding::NearestEven => source.map(|word| {
                    let is_signed = element == Element::Signed(width);
                    Word::of(float::from_int(word.field(0, width).lane(), width, is_signed, to), to.width())
                }),
                _ => return Err(unknown(opcode)),
            }
        }
        _ => return Err(unknown(opcode)),
    };
    Ok(vec![result])
}
