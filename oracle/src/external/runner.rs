//! MLIR's runner utilities, as `CRunnerUtils.h` and `RunnerUtils.h` declare them.

use plumbline_ir::{Attr, Float, Sign, Signature, Type, int};

use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, MemRef, State};

pub(super) enum Utility {
    Text(&'static str),
    /// Prints its argument's bits as this type.
    Number(Type),
    /// Prints its arguments in a format of its own, with addresses, so the call itself is the event.
    Report,
    /// Prints only the layout of a memref.
    Shape,
    /// Gives the time, which is never compared.
    Clock,
    Verify,
    Sort,
}

impl Utility {
    pub fn named(name: &str) -> Option<Utility> {
        Some(match plain(name) {
            "printOpen" => Utility::Text("( "),
            "printClose" => Utility::Text(" )"),
            "printComma" => Utility::Text(", "),
            "printNewline" => Utility::Text("\n"),
            "printI64" => Utility::Number(Type::I64),
            "printU64" => Utility::Number(Type::Int(64, Sign::Unsigned)),
            "printF16" => Utility::Number(Type::Float(Float::F16)),
            "printBF16" => Utility::Number(Type::Float(Float::BF16)),
            "printF32" => Utility::Number(Type::F32),
            "printF64" => Utility::Number(Type::F64),
            "rtclock" | "nanoTime" => Utility::Clock,
            "printFlops" => Utility::Report,
            "stdSortI64" | "stdSortF32" | "stdSortF64" => Utility::Sort,
            name if name.starts_with("printMemrefShape") => Utility::Shape,
            name if name.starts_with("printMemref") => Utility::Report,
            name if name.starts_with("verifyMemRef") => Utility::Verify,
            _ => return None,
        })
    }

    pub fn call(self, m: &mut Machine<'_>, name: &str, signature: &Signature, args: &[Datum]) -> Result<Vec<Datum>> {
        match (self, &signature.inputs[..], &signature.results[..]) {
            (Utility::Text(text), [], []) => m.trace.text(text)?,
            // The 16-bit floats are passed as integers.
            (Utility::Number(ty), [given], []) if given.width() == ty.width() && given.is_scalar() => {
                let is_bits = ty.width() == Some(16) && given.float().is_none();
                if given.float() != ty.float() && !is_bits {
                    return Err(misdeclared(name));
                }
                m.trace.number(args[0].lane()?, &ty)?;
            }
            (Utility::Report, [_], []) => {
                let mut seen = super::seen(m, signature, args)?;
                // The layout is printed, but not compared: a compiler chooses it.
                if let [Datum::MemRef(view)] = args
                    && (view.offset, &view.strides) != (0, &MemRef::row_major(&view.sizes).strides)
                {
                    let layout = Attr::Strided(view.strides.as_slice().into(), view.offset);
                    seen[0].ty = seen[0].runtime_type().modified(|shaped| shaped.layout = Some(layout));
                } else {
                    seen[0].ty = seen[0].ty.modified(|shaped| shaped.layout = None);
                }
                m.trace.call(plain(name), seen)?;
            }
            (Utility::Clock, [], [ty]) if ty.is_scalar() => return Ok(vec![Lane::UNKNOWN.into()]),
            (Utility::Shape, [ty], []) if ty.shaped().is_some() => {
                let sizes = args[0]
                    .dims()
                    .iter()
                    .map(|&size| crate::Output::new(&Type::Index, Lane::index(size as i64).into()));
                m.trace.call(plain(name), sizes.collect())?;
            }
            (Utility::Verify, [a, b], [Type::Int(64, _)])
                if a.shaped().is_some() && a.elem() == b.elem() && a.has_numbers() =>
            {
                return Ok(vec![verify(m, a.elem(), &args[0], &args[1])?.into()]);
            }
            (Utility::Sort, [count, ty], []) if count.is_scalar() && ty.is_memref() && ty.rank() == Some(1) => {
                sort(m, ty.elem(), args[0].index()?, args[1].memref()?)?;
            }
            _ => return Err(misdeclared(name)),
        }
        Ok(Vec::new())
    }
}

/// The name without the prefix of its C interface.
fn plain(name: &str) -> &str {
    name.strip_prefix("_mlir_ciface_").unwrap_or(name)
}

fn misdeclared(name: &str) -> Stop {
    Stop::unsupported(format_args!("this signature of @{name}"))
}

/// How many elements differ, or -1 if the layouts do.
fn verify(m: &mut Machine<'_>, elem: &Type, actual: &Datum, expected: &Datum) -> Result<Lane> {
    // Where a buffer's elements lie is a compiler's choice, but its sizes are not.
    if actual.dims() != expected.dims() {
        return Ok(if actual.dims().is_empty() { Lane::UNSPECIFIED } else { Lane::index(-1) });
    }
    if let (Datum::MemRef(a), Datum::MemRef(b)) = (actual, expected)
        && (a.offset, &a.strides) != (b.offset, &b.strides)
    {
        return Ok(Lane::UNSPECIFIED);
    }
    let (actual, expected) = (m.world.memory.contents(actual)?, m.world.memory.contents(expected)?);
    let (actual, expected) = (actual.lanes(), expected.lanes());
    m.spend(actual.len())?;
    let agree = |a: &Lane, b: &Lane| match (elem.float(), elem.complex()) {
        (Some(Float::F32), _) => {
            let [a, b] = [a, b].map(|lane| f32::from_bits(lane.bits as u32));
            a.is_finite() && b.is_finite() && (a - b).abs() <= 1e-6 * b.abs()
        }
        (Some(Float::F64), _) => {
            let [a, b] = [a, b].map(|lane| f64::from_bits(lane.bits as u64));
            a.is_finite() && b.is_finite() && (a - b).abs() <= 1e-12 * b.abs()
        }
        (_, Some(format)) => {
            let [a, b] = [a, b].map(|lane| lane.parts(format).map(|part| format.decode(part.bits)));
            a == b
        }
        _ => a.bits == b.bits,
    };
    let errors = Lane::index(actual.iter().zip(expected).filter(|(a, b)| !agree(a, b)).count() as i64);
    let exact = actual.iter().chain(expected).all(|lane| lane.is_exact());
    Ok(if exact { errors } else { errors.at_most(State::Unspecified) })
}

/// Sorts the first `count` elements.
fn sort(m: &mut Machine<'_>, elem: &Type, count: i64, memref: &MemRef) -> Result<()> {
    if memref.strides != [1] {
        return Err(Stop::Unclear("a memref with gaps is sorted"));
    }
    let count = usize::try_from(count).map_err(|_| crate::datum::OUT_OF_BOUNDS)?;
    m.spend(count)?;
    let bits = (0..count).map(|at| m.world.memory.load(memref, &[at])?.decided("a key to sort by"));
    let mut bits = bits.collect::<Result<Vec<u128>>>()?;
    match elem.float() {
        Some(format) => {
            let has_both_zeros = bits.contains(&0) && bits.contains(&format.sign_bit());
            if has_both_zeros || bits.iter().any(|&bits| format.is_nan(bits)) {
                return Err(Stop::Unclear("floats that have no strict order are sorted"));
            }
            bits.sort_by(|&a, &b| format.decode(a).total_cmp(&format.decode(b)));
        }
        None => {
            let width = elem.width().verified()?;
            bits.sort_by_key(|&bits| int::signed(bits, width));
        }
    }
    bits.into_iter().enumerate().try_for_each(|(at, bits)| m.world.memory.store(memref, &[at], Lane::exact(bits)))
}
