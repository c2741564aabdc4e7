//! The newest releases that the version tables describe. A later one may have changed a typing rule.

/// The major version of LLVM. IREE's verifier is judged by this too.
pub(crate) const NEWEST_LLVM: u32 = 22;
/// The release of jaxlib, which holds StableHLO, MHLO, XLA and Mosaic's verifier.
const NEWEST_JAXLIB: [u32; 3] = [0, 12, 1];

pub(crate) fn is_newer_jaxlib(version: &str) -> bool {
    version.split('.').map(|part| part.parse().unwrap_or(u32::MAX)).gt(NEWEST_JAXLIB)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_by_number() {
        assert_eq!(["0.8.1", "0.12.1", "0.12.10", "1.0"].map(is_newer_jaxlib), [false, false, true, true]);
    }
}
