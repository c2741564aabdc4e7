//! Calls of functions that have no body.
//!
//! Such a function may do anything with its arguments, so a compiler must be right for any one behaviour. The one chosen
//! here looks at all of them, overwrites every memref, and gives values that differ from call to call.

mod libc;
mod library;
mod printed;
mod runner;

use plumbline_ir::dialects::{func, llvm};
use plumbline_ir::source_signature::{SOURCE_SIGNATURE, source_signature};
use plumbline_ir::{Op, Signature, Type};

use crate::dialects::llvm::boundary::serve_lowered;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, Output};

/// The attributes of a declaration that promise nothing about what the function does.
const NEUTRAL: &[&str] = &[
    "sym_name",
    "function_type",
    "sym_visibility",
    "llvm.emit_c_interface",
    "linkage",
    "CConv",
    "visibility_",
    "unnamed_addr",
    SOURCE_SIGNATURE,
];

fn signature(function: &Op) -> Option<Signature> {
    source_signature(function).or_else(|| func::signature(function)).cloned().or_else(|| llvm::signature(function))
}

pub(crate) fn call(m: &mut Machine<'_>, function: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match source_signature(function) {
        Some(source) => serve_lowered(m, function, source, args, |m, args| serve(m, function, args)),
        None => serve(m, function, args),
    }
}

fn serve(m: &mut Machine<'_>, function: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let (name, signature) = function.symbol().zip(signature(function)).verified()?;
    if let Some(results) = libc::call(m, name, &signature, args)? {
        return Ok(results);
    }
    if let Some(utility) = runner::Utility::named(name) {
        return utility.call(m, name, &signature, args);
    }
    if let Some(result) = crate::dialects::complex::library_call(name, &signature, args) {
        return Ok(vec![result]);
    }
    if library::has(name) {
        return Err(Stop::unsupported(format_args!("the library function @{name}")));
    }
    if let Some((attr, _)) = function.attrs.iter().find(|(attr, _)| !NEUTRAL.contains(attr)) {
        return Err(Stop::unsupported(format_args!("`{attr}` on a function without a body")));
    }
    let seen = seen(m, &signature, args)?;
    m.trace.call(name, seen)?;
    m.world.memory.external_calls += 1;
    let mut numbers =
        Numbers(name.bytes().fold(m.world.memory.external_calls, |state, byte| mix(state ^ u64::from(byte))));
    for (arg, ty) in args.iter().zip(&signature.inputs) {
        let Datum::MemRef(memref) = arg else { continue };
        // A tensor that is a view, and a constant, are not the callee's to write.
        if ty.is_memref() && m.world.memory.buffers[memref.buffer].storage != crate::memory::Storage::Constant {
            m.world.memory.write(memref, &Array::from_fn(&memref.sizes, |_| numbers.lane(ty.elem()))?)?;
        }
    }
    signature.results.iter().map(|ty| numbers.value(ty)).collect()
}

/// The arguments as the callee sees them.
fn seen(m: &mut Machine<'_>, signature: &Signature, args: &[Datum]) -> Result<Vec<Output>> {
    let mut seen = Vec::new();
    for (arg, ty) in args.iter().zip(&signature.inputs) {
        if !ty.elem().is_scalar() && ty.complex().is_none() {
            return Err(Stop::unsupported(format_args!("passing {ty} to a function without a body")));
        }
        let contents = m.world.memory.contents(arg)?;
        m.spend(contents.lanes().len())?;
        seen.push(Output::new(ty, contents));
    }
    Ok(seen)
}

/// Whether a call of `callee` means the same in two programs, given their declarations of it. A pass may bring in
/// functions of its own, or change how arguments are passed.
pub(crate) fn means_the_same(callee: &str, before: Option<&Op>, after: Option<&Op>) -> bool {
    let lowered = |function: Option<&Op>| {
        let signature = signature(function.filter(|function| function.block(0).is_none())?)?;
        let lower = |ty: &Type| if *ty.elem() == Type::Index { ty.with_elem(Type::I64) } else { ty.clone() };
        Some([&signature.inputs, &signature.results].map(|types| types.iter().map(lower).collect::<Vec<_>>()))
    };
    runner::Utility::named(callee).is_some() || lowered(before) == lowered(after)
}

/// SplitMix64's output function.
fn mix(state: u64) -> u64 {
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

/// Whole numbers below 8, which keep loops short and float arithmetic exact.
struct Numbers(u64);

impl Numbers {
    fn lane(&mut self, ty: &Type) -> Result<Lane> {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let number = mix(self.0) % 8;
        Ok(match ty.float() {
            Some(format) => Lane::exact(format.encode(number as f64)),
            None => Lane::int(number.into(), ty.width().verified()?),
        })
    }

    fn value(&mut self, ty: &Type) -> Result<Datum> {
        match ty.static_dims() {
            _ if ty.is_scalar() => self.lane(ty).map(Datum::from),
            Some(dims) if ty.shaped().is_some() && !ty.is_memref() && ty.elem().is_scalar() => {
                Array::from_fn(&dims, |_| self.lane(ty.elem())).map(Datum::from)
            }
            _ => Err(Stop::unsupported(format_args!("{ty} from a function without a body"))),
        }
    }
}
