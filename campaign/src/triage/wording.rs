//! The words of a failure that stay the same for one cause, whatever the program and the build.

use std::sync::LazyLock;

use plumbline_ir::OpKind;
use plumbline_reports::Kind;
use regex::{Captures, Regex};

use crate::judge::Failure;
use crate::judge::text::pattern;

/// Messages about an op that the pass did not mean to touch. Any other op would do as well, so the pass tells the cause.
pub(super) const OF_BYSTANDERS: [&str; 4] = [
    "to have _ or _ blocks",
    "cannot be used as a",
    "must be variadic of _, but",
    "to match type of corresponding result",
];

/// Puts each op's family in place of its name.
fn by_family(signature: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+(\.\w+)+"));
    NAME.replace_all(signature, |name: &Captures<'_>| {
        OpKind::named(&name[0]).map_or_else(|| name[0].to_owned(), OpKind::family)
    })
    .into_owned()
}

/// What of a crash's signature stays when the compiler is built again: its last words, and the frames that have names.
pub(super) fn portable(signature: &str) -> String {
    let (reason, frames) = signature.rsplit_once(" in ").unwrap_or((signature, ""));
    // A stray read gives a signal or an absurd size to allocate, as chance has it.
    const MUTE: [&str; 5] = ["SIG", "signal ", "exit status ", "LLVM ERROR: out of memory", "LLVM ERROR: SmallVector"];
    let is_mute = MUTE.iter().any(|start| reason.starts_with(start));
    let named = frames.split(" < ").flat_map(|frames| frames.split(", ")).filter(|frame| !frame.contains("+0x"));
    let parts = (!is_mute).then_some(reason).into_iter().chain(named);
    parts.filter(|part| !matches!(*part, "" | "nowhere")).collect::<Vec<_>>().join(" < ")
}

pub(super) fn is_in_analysis(frames: &str) -> bool {
    ["::dataflow::", "::inferResultRanges"].iter().any(|frame| frames.contains(frame))
}

/// The words that tell a failure from others. A crash with no names in it is told by its addresses, within one campaign.
pub(super) fn words(failure: &Failure) -> String {
    match failure.kind {
        Kind::RejectsValid => by_family(&failure.signature),
        Kind::InvalidOutput => {
            let words = OF_BYSTANDERS.into_iter().find(|words| failure.signature.contains(words));
            words.unwrap_or(&failure.signature).to_owned()
        }
        Kind::Crash if !portable(&failure.signature).is_empty() => {
            // The frames below an analysis only say how it got there.
            let frames = portable(&failure.signature);
            let frames: Vec<&str> = frames.split(" < ").collect();
            frames.split_inclusive(|frame| is_in_analysis(frame)).next().unwrap_or_default().join(" < ")
        }
        _ => failure.signature.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_keeps_its_name_when_the_compiler_is_built_again() {
        assert_eq!(portable("SIGSEGV in libMLIR+0x3ee < mlir::a < mlir::b"), "mlir::a < mlir::b");
        assert_eq!(portable("signal 7 in libMLIR+0x3ea < mlir::a < mlir::b"), "mlir::a < mlir::b");
        assert_eq!(portable("LLVM ERROR: out of memory in libLLVM+0xbf6 < mlir::a"), "mlir::a");
        assert_eq!(portable("Assertion `x in y' in opt+0x123 < f"), "Assertion `x in y' < f");
        assert_eq!(portable("SIGSEGV in libMLIR+0xaf5 < libMLIR+0x87c"), "");
    }
}
