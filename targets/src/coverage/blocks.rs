//! Finds the basic blocks of an x86-64 binary. It needs no symbols, because the unwind tables list every function.

use std::ops::Range;

use gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic};
use object::{Object, ObjectSection};

use super::Elf;

fn functions(elf: &Elf<'_>) -> Option<Vec<Range<u64>>> {
    let section = elf.section_by_name(".eh_frame")?;
    let (frames, bases) = (EhFrame::new(section.data().ok()?, LittleEndian), BaseAddresses::default());
    let bases = bases.set_eh_frame(section.address());
    let (mut entries, mut functions) = (frames.entries(&bases), Vec::new());
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(partial) = entry
            && let Ok(function) = partial.parse(EhFrame::cie_from_offset)
        {
            functions.push(function.initial_address()..function.end_address());
        }
    }
    Some(functions)
}

/// Adds the function's entry, both sides of each branch, and the cases of jump tables, which follow a jump or a return.
fn add_blocks(code: &[u8], address: u64, blocks: &mut Vec<u64>) {
    let mut decoder = Decoder::with_ip(64, code, address, DecoderOptions::NONE);
    let (mut starts, mut leaders, mut instruction) = (Vec::new(), Vec::new(), Instruction::default());
    let mut leads = true;
    while decoder.can_decode() {
        decoder.decode_out(&mut instruction);
        match instruction.mnemonic() {
            // Hand-written code may have data inside, which a breakpoint would corrupt.
            Mnemonic::INVALID => return,
            Mnemonic::Nop | Mnemonic::Int3 if leads => {}
            mnemonic => {
                if leads {
                    leaders.push(instruction.ip());
                }
                let branches = instruction.is_jcc_short_or_near();
                if branches {
                    leaders.push(instruction.near_branch_target());
                }
                leads = branches || matches!(mnemonic, Mnemonic::Jmp | Mnemonic::Ret);
            }
        }
        starts.push(instruction.ip());
    }
    blocks.extend(leaders.into_iter().filter(|leader| starts.binary_search(leader).is_ok()));
}

/// The address of each block, in order.
pub(super) fn of(elf: &Elf<'_>) -> Vec<u64> {
    let Some(text) = elf.section_by_name(".text") else { return Vec::new() };
    let mut blocks = Vec::new();
    for function in functions(elf).unwrap_or_default() {
        if let Ok(Some(code)) = text.data_range(function.start, function.end.saturating_sub(function.start)) {
            add_blocks(code, function.start, &mut blocks);
        }
    }
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks(code: &[u8]) -> Vec<u64> {
        let mut blocks = Vec::new();
        add_blocks(code, 100, &mut blocks);
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    #[test]
    fn blocks_start_at_both_sides_of_a_branch_and_after_padding() {
        // test edi, edi; je +2; inc eax; ret; nop; inc eax; ret
        assert_eq!(blocks(&[0x85, 0xFF, 0x74, 0x02, 0xFF, 0xC0, 0xC3, 0x90, 0xFF, 0xC0, 0xC3]), [100, 104, 106, 108]);
    }

    #[test]
    fn no_breakpoint_goes_inside_an_instruction_or_into_data() {
        assert_eq!(blocks(&[0x74, 0x01, 0xFF, 0xC0, 0xC3]), [100, 102]);
        assert_eq!(blocks(&[0xC3, 0x06, 0x06]), [0; 0]);
    }
}
