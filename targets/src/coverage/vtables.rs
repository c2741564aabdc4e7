//! Reads vtables, and finds the classes that derive from `RewritePattern` through the RTTI that even a stripped binary keeps.
//!
//! A class's type information is three words: a vtable, its name, and its base. With several bases, a word of counts
//! stands before the first. Its own vtable is a zero, that type information, two destructors, and its other methods.

use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};
use rustc_hash::FxHashMap;

use super::Elf;

const ROOT: &str = "N4mlir14RewritePatternE";
const DESTRUCTORS: usize = 2;
/// Stands for the address of a symbol that another library defines, if that is a pattern's type information or not.
const FOREIGN_PATTERN: u64 = u64::MAX;
const FOREIGN: u64 = u64::MAX - 1;

/// The section that holds vtables, as it is once it has been relocated.
pub(super) struct Words<'e> {
    elf: &'e Elf<'e>,
    address: u64,
    words: Vec<u64>,
}

impl<'e> Words<'e> {
    pub fn new(elf: &'e Elf<'e>) -> Option<Words<'e>> {
        let section = elf.section_by_name(".data.rel.ro")?;
        let (address, (words, _)) = (section.address(), section.data().ok()?.as_chunks::<8>());
        let mut words: Vec<u64> = words.iter().map(|&word| u64::from_le_bytes(word)).collect();
        let symbols = elf.dynamic_symbol_table();
        for (place, relocation) in elf.dynamic_relocations().into_iter().flatten() {
            let Some(word) = words.get_mut((place.wrapping_sub(address) / 8) as usize) else { continue };
            let symbol = match (relocation.target(), &symbols) {
                (RelocationTarget::Symbol(index), Some(symbols)) => symbols.symbol_by_index(index).ok(),
                _ => None,
            };
            let is_pattern = |name: &str| name.starts_with("_ZTI") && name.contains("Pattern");
            *word = match symbol {
                Some(symbol) if !symbol.is_undefined() => symbol.address().wrapping_add_signed(relocation.addend()),
                Some(symbol) if symbol.name().is_ok_and(is_pattern) => FOREIGN_PATTERN,
                Some(_) => FOREIGN,
                None => relocation.addend() as u64,
            };
        }
        Some(Words { elf, address, words })
    }

    /// The Nth method, after the destructors, of the vtable at this address.
    pub fn method(&self, vtable: u64, nth: usize) -> Option<u64> {
        let start = usize::try_from(vtable.checked_sub(self.address)? / 8).ok()?;
        self.words.get(start + 2 + DESTRUCTORS + nth).copied().filter(|&word| word < FOREIGN)
    }

    /// The mangled name that a word points to.
    fn name(&self, at: usize) -> Option<&'e str> {
        let strings = self.elf.section_by_name(".rodata")?;
        let bytes = strings.data().ok()?.get(self.words.get(at)?.checked_sub(strings.address())? as usize..)?;
        // GCC marks a class that is private to its file.
        Some(std::ffi::CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()?.trim_start_matches('*'))
    }

    /// The address of the type information whose name is this word.
    fn class(&self, name_at: usize) -> u64 {
        (self.address + 8 * name_at as u64).wrapping_sub(8)
    }
}

/// The mangled name and the methods of each pattern that has no subclass.
fn leaves<'e>(table: &Words<'e>) -> Option<Vec<(&'e str, Vec<u64>)>> {
    let (words, text) = (&table.words, table.elf.section_by_name(".text")?);
    let is_method = |word: &&u64| **word == FOREIGN || word.wrapping_sub(text.address()) < text.size();
    let mut uses = FxHashMap::<u64, Vec<usize>>::default();
    (2..words.len()).filter(|&at| !is_method(&&words[at])).for_each(|at| uses.entry(words[at]).or_default().push(at));
    let strings = table.elf.section_by_name(".rodata")?;
    let roots = memchr::memmem::find_iter(strings.data().ok()?, ROOT).map(|at| strings.address() + at as u64);
    // With GCC's mark, or without.
    let names = roots.flat_map(|name| [name, name.wrapping_sub(1)]).filter_map(|name| uses.remove(&name));
    let mut open: Vec<_> = names.flatten().map(|at| (table.class(at), ROOT)).collect();
    open.push((FOREIGN_PATTERN, ROOT));
    let mut leaves = Vec::new();
    while let Some((class, name)) = open.pop() {
        let (before, mut methods) = (open.len(), Vec::new());
        for at in uses.remove(&class).unwrap_or_default() {
            if words[at - 1] == 0 {
                methods = words[at + 1..].iter().take_while(is_method).skip(DESTRUCTORS).copied().collect();
            } else {
                open.extend([at - 1, at - 2].into_iter().find_map(|at| Some((table.class(at), table.name(at)?))));
            }
        }
        if open.len() == before && name != ROOT {
            leaves.push((name, methods));
        }
    }
    Some(leaves)
}

/// Each pattern's mangled name, with the methods that it shares with the fewest others.
pub(super) fn patterns<'e>(table: &Words<'e>) -> Vec<(&'e str, Vec<u64>)> {
    let mut patterns = leaves(table).unwrap_or_default();
    let mut sharers = FxHashMap::<u64, usize>::default();
    for (_, methods) in &mut patterns {
        methods.retain(|&method| method != FOREIGN);
        methods.iter().for_each(|&method| *sharers.entry(method).or_default() += 1);
    }
    for (_, methods) in &mut patterns {
        let fewest = methods.iter().map(|method| sharers[method]).min();
        methods.retain(|method| Some(sharers[method]) == fewest);
    }
    patterns
}
