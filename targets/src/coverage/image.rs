//! Builds the image: a copy of the compiler's code with a breakpoint on each block. `protocol.rs` has its layout.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use object::{Object, ObjectSection};

use super::protocol::{BREAKPOINT, Mapping, PAGE};
use super::{BlockId, Elf, HookKind, blocks, hooks};

/// MLIR's type ids hold class names, so even a stripped binary without RTTI has these.
const MLIR: [&str; 2] = ["mlir::", "N4mlir"];

#[derive(Default)]
pub(super) struct Image {
    /// Each segment's position among the copies, its mapping, and its code.
    segments: Vec<(usize, String, Vec<u8>)>,
    length: usize,
    /// From the start of the first copy.
    positions: Vec<usize>,
    true_bytes: Vec<u8>,
    pub hooks: BTreeMap<(HookKind, String), Vec<BlockId>>,
}

impl Image {
    /// Adds a segment, if it is the code of a binary that has to do with MLIR.
    pub fn add(&mut self, mapping: Mapping<'_>) -> Option<()> {
        let bytes = std::fs::read(mapping.path).ok()?;
        MLIR.iter().find_map(|name| memchr::memmem::find(&bytes, name.as_bytes()))?;
        let elf = Elf::parse(&*bytes).ok()?;
        let text = elf.section_by_name(".text")?;
        let (address, (offset, _)) = (text.address(), text.file_range()?);
        let place = |at: u64| (at.checked_sub(address)?.checked_add(offset)? as usize).checked_sub(mapping.offset);
        let mut code = bytes.get(mapping.offset..)?.get(..mapping.length.min(bytes.len() - mapping.offset))?.to_vec();
        for at in blocks::of(&elf).into_iter().filter_map(place) {
            if let Some(byte) = code.get_mut(at).filter(|byte| **byte != BREAKPOINT) {
                self.positions.push(self.length + at);
                self.true_bytes.push(std::mem::replace(byte, BREAKPOINT));
            }
        }
        for (hook, functions) in hooks::of(&elf) {
            let block = |at: u64| self.positions.binary_search(&(self.length + place(at)?)).ok();
            let entries: Vec<BlockId> = functions.into_iter().filter_map(block).map(|at| BlockId(at as u32)).collect();
            if !entries.is_empty() {
                self.hooks.entry(hook).or_default().extend(entries);
            }
        }
        self.segments.push((self.length, format!("{} {} {}", mapping.offset, mapping.length, mapping.path), code));
        self.length += mapping.length;
        Some(())
    }

    pub fn blocks(&self) -> usize {
        self.positions.len()
    }

    pub fn write(&self, mut file: &File) -> io::Result<()> {
        const ROOM_FOR_A_NUMBER: usize = 16;
        let text_room: usize = self.segments.iter().map(|(_, mapping, _)| mapping.len() + ROOM_FOR_A_NUMBER).sum();
        let start = (8 + 5 * self.blocks() + text_room).next_multiple_of(PAGE);
        let end = u32::try_from(start + self.length).map_err(|_| io::Error::other("the code is over 4 GB"))?;
        let line = |(position, mapping, _): &(usize, String, _)| format!("{} {mapping}\n", start + position);
        let text: String = self.segments.iter().map(line).collect();
        let numbers = [self.blocks(), text.len()].into_iter().chain(self.positions.iter().map(|at| start + at));
        let numbers: Vec<[u8; 4]> = numbers.map(|number| (number as u32).to_ne_bytes()).collect();
        file.set_len(end.into())?;
        file.write_all(&[numbers.as_flattened(), &self.true_bytes, text.as_bytes()].concat())?;
        self.segments.iter().try_for_each(|(position, _, code)| file.write_all_at(code, (start + position) as u64))
    }
}
