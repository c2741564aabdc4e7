//! Names a binary's rewrite patterns, folders and verifiers, as far as its symbols or its RTTI tell.

use std::collections::BTreeMap;

use cpp_demangle::{DemangleOptions, Symbol};
use object::{Object, ObjectSymbol, SymbolKind};

use super::Elf;
use super::vtables::{self, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HookKind {
    Pattern,
    Folder,
    Verifier,
}

/// A method's mangled name, and what that makes its class. Only a pattern's class need not be an op.
const METHODS: [(&str, HookKind); 3] =
    [("15matchAndRewriteE", HookKind::Pattern), ("Op4foldE", HookKind::Folder), ("Op6verifyEv", HookKind::Verifier)];
/// MLIR's own bases of patterns, whose methods only forward.
const BASES: [&str; 5] = [
    "mlir::detail::",
    "mlir::OpConversionPattern<",
    "mlir::OpInterface",
    "mlir::ConvertOpToLLVMPattern<",
    "mlir::OpRewritePattern<",
];
/// MLIR calls an op's folder and verifier through these methods of its `RegisteredOperationName::Model`. They may be
/// inlined there, and their own symbols are then never entered.
const MODEL_METHODS: [(HookKind, usize); 2] = [(HookKind::Folder, 0), (HookKind::Verifier, 6)];

fn demangled(name: &str) -> Option<String> {
    Symbol::new(name).ok()?.demangle(&DemangleOptions::new().no_params().no_return_type()).ok()
}

fn of_symbol(name: &str) -> Option<(HookKind, String)> {
    // Not a lambda inside the method, nor a part that the optimiser split off.
    if !name.starts_with("_ZN") || name.contains('.') {
        return None;
    }
    let (method, kind) = METHODS.iter().find(|(method, _)| name.contains(method))?;
    let name = demangled(name)?;
    let (class, own) = name.rsplit_once("::")?;
    let is_base = BASES.iter().any(|base| class.starts_with(base));
    if method.contains(own) && !is_base { Some((*kind, class.to_owned())) } else { None }
}

/// The op's class, if the symbol is the vtable of its model.
fn modelled_op(name: &str) -> Option<String> {
    let model = name.strip_prefix("_ZTV").filter(|it| it.starts_with("N4mlir23RegisteredOperationName5ModelI"))?;
    Some(demangled(&format!("_Z{model}"))?.split_once('<')?.1.strip_suffix('>')?.to_owned())
}

/// Each hook, with the addresses of the functions by which it is entered.
pub(super) fn of(elf: &Elf<'_>) -> BTreeMap<(HookKind, String), Vec<u64>> {
    let mut hooks = BTreeMap::<_, Vec<u64>>::new();
    for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
        if symbol.kind() == SymbolKind::Text
            && let Some(hook) = symbol.name().ok().and_then(of_symbol)
            && !symbol.is_undefined()
        {
            hooks.entry(hook).or_default().push(symbol.address());
        }
    }
    let Some(table) = Words::new(elf) else { return hooks };
    for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
        let Some(op) = symbol.name().ok().and_then(modelled_op) else { continue };
        for (kind, nth) in MODEL_METHODS {
            hooks.entry((kind, op.clone())).and_modify(|entries| entries.extend(table.method(symbol.address(), nth)));
        }
    }
    for (class, entries) in vtables::patterns(&table) {
        if let Some(name) = demangled(&format!("_Z{class}")) {
            hooks.entry((HookKind::Pattern, name)).or_default().extend(entries);
        }
    }
    hooks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_named_by_its_class() {
        let pattern = "_ZNK12_GLOBAL__N_17FuseTap15matchAndRewriteEN3dsp5TapOpERN4mlir15PatternRewriterE";
        assert_eq!(of_symbol(pattern), Some((HookKind::Pattern, "(anonymous namespace)::FuseTap".to_owned())));
        assert_eq!(of_symbol("_ZN3dsp5TapOp4foldEi"), Some((HookKind::Folder, "dsp::TapOp".to_owned())));
        assert_eq!(of_symbol("_ZN3dsp5TapOp6verifyEv"), Some((HookKind::Verifier, "dsp::TapOp".to_owned())));
        assert_eq!(["_ZN3dsp5TapOp6verifyEv.cold", "_ZN3dsp5TapOp5printEv"].map(of_symbol), [None, None]);
    }
}
