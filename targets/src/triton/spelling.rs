//! What a release has, and its older names. Those also stand inside types and attributes, so they are changed as text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use plumbline_ir::dialects::triton::Gpu;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Dialect, OpKind};
use regex::Regex;

use crate::mlir::spelling_from;
use crate::normalise::regex;

/// The dialects that Triton loads and lowers.
pub(super) const DIALECTS: [Dialect; 7] =
    [Dialect::Arith, Dialect::Cf, Dialect::Math, Dialect::Scf, Dialect::Tt, Dialect::Ttg, Dialect::Ub];
/// Rows of the version tables give Triton's versions from this number up, and MLIR's below it.
const FIRST_TRITON_NUMBER: u32 = 100;

/// The first release with today's spelling, a pattern of that, and what older releases have in its place.
const OLDER: [(u32, &str, &str); 6] = [
    (306, r"(amd_mfma<\{[^}]*instrShape = \[\d+, \d+), \d+\]", "$1]"),
    (305, r"amd_mfma<\{version = (\d+),", "amd_mfma<{versionMajor = $1, versionMinor = 0,"),
    (303, r"swizzled_shared<\{([^}]*)\}", "shared<{$1, hasLeadingOffset = false}"),
    (303, r"!ttg\.memdesc", "!tt.memdesc"),
    (303, r"\bttg\.", "triton_gpu."),
    (303, r"\bttng\.", "triton_nvidia_gpu."),
];
/// The way back, as far as the interpreter needs it. It cares for no layout.
const TODAY: [(&str, &str); 4] = [
    ("triton_gpu.", "ttg."),
    ("triton_nvidia_gpu.", "ttng."),
    ("!tt.memdesc", "!ttg.memdesc"),
    ("\"amdgpu.", "\"amdg."),
];

pub(super) fn of(gpu: Gpu) -> Spelling {
    let has = |op: OpKind| DIALECTS.contains(&op.dialect()) && (op != Tt::Gather.into() || gpu.release >= 303);
    let mlir = match gpu.release {
        ..=302 => 20,
        303..=305 => 21,
        _ => 22,
    };
    let before = |version| version > if version < FIRST_TRITON_NUMBER { mlir } else { gpu.release };
    let mut spelling =
        spelling_from(OpKind::all(), &|name| !OpKind::named(name).is_some_and(has), &BTreeMap::new(), &before);
    spelling.gpu = gpu;
    spelling
}

pub(super) fn write(text: String, gpu: Gpu) -> String {
    static PATTERNS: LazyLock<[Regex; OLDER.len()]> = LazyLock::new(|| OLDER.map(|(_, today, _)| regex(today)));
    let changes = OLDER.iter().zip(&*PATTERNS).filter(|((since, ..), _)| gpu.release < *since);
    changes.fold(text, |text, ((.., older), today)| today.replace_all(&text, *older).into_owned())
}

pub(super) fn read(text: &str) -> String {
    TODAY.iter().fold(text.to_owned(), |text, (older, today)| text.replace(older, today))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_releases_get_their_own_names_for_layouts() {
        let written = |text: &str, release| write(text.to_owned(), Gpu { release, ..Gpu::default() });
        let shared = "!ttg.memdesc<2xi8, #ttg.swizzled_shared<{vec = 1}>>";
        assert_eq!(written(shared, 302), "!tt.memdesc<2xi8, #triton_gpu.shared<{vec = 1, hasLeadingOffset = false}>>");
        assert_eq!(written(shared, 303), shared);
        let mfma = "#ttg.amd_mfma<{version = 3, instrShape = [32, 32, 8]}>";
        assert_eq!(written(mfma, 304), "#ttg.amd_mfma<{versionMajor = 3, versionMinor = 0, instrShape = [32, 32]}>");
        assert_eq!(read("\"triton_gpu.local_load\" !tt.memdesc"), "\"ttg.local_load\" !ttg.memdesc");
    }
}
