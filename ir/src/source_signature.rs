//! What a function's signature was before its memrefs became pointers and descriptors.
//!
//! A descriptor tells neither the type of the elements nor the layout that the lowered code takes for granted, so the
//! function could not be called without this note. It is a discardable attribute, which later passes keep.

use rustc_hash::FxHashMap;

use crate::dialects::llvm::Llvm;
use crate::dialects::triton::kernel;
use crate::{Attr, Module, Op, Signature, Type, signature, types_of};

pub const SOURCE_SIGNATURE: &str = "plumbline.source_signature";
/// The prefix of a function that takes each descriptor by its address.
pub const C_INTERFACE: &str = "_mlir_ciface_";

pub fn source_signature(function: &Op) -> Option<&Signature> {
    function.attrs.get(SOURCE_SIGNATURE)?.as_type()?.signature()
}

/// The types of the constants that a function is called with.
pub fn parameter_types(function: &Op) -> Vec<Type> {
    let own = || function.block(0).map(|entry| types_of(&entry.args)).unwrap_or_default();
    if kernel::is_kernel(function) {
        return own().into_iter().map(|ty| kernel::buffer_type(&ty).unwrap_or(ty)).collect();
    }
    source_signature(function).map_or_else(own, |source| source.inputs.clone())
}

/// Notes on each `llvm.func` of `lowered` the signature that it had in `source`, where its own does not tell that.
pub fn note_source_signatures(source: &Module, lowered: &mut Module) {
    note(&source.ops, &mut lowered.ops);
}

fn note(source: &[Op], lowered: &mut [Op]) {
    let symbols: FxHashMap<&str, &Op> = source.iter().filter_map(|op| Some((op.symbol()?, op))).collect();
    let mut modules = source.iter().filter(|op| op.is_module());
    for op in lowered {
        if op.is_module() {
            let before =
                modules.next().filter(|before| before.symbol() == op.symbol()).and_then(|before| before.block(0));
            if let Some((before, after)) = before.zip(op.blocks_mut().next()) {
                note(&before.ops, &mut after.ops);
            }
        } else if op.is(Llvm::Func)
            && let Some(Signature { inputs, results }) = signature_among(&symbols, op)
            && inputs.iter().chain(results).any(changes_form)
        {
            op.attrs.set(SOURCE_SIGNATURE, Attr::Type(Type::function(inputs.clone(), results.clone())));
        }
    }
}

fn changes_form(ty: &Type) -> bool {
    ty.shaped().is_some() || ty.complex().is_some() || ty.float().is_some_and(|format| format.width() <= 8)
}

fn signature_among<'m>(symbols: &FxHashMap<&str, &'m Op>, lowered: &Op) -> Option<&'m Signature> {
    let name = lowered.symbol()?;
    let before = symbols.get(name).or_else(|| symbols.get(name.strip_prefix(C_INTERFACE)?))?;
    source_signature(before).or_else(|| signature(before))
}
