//! What a worker's reply says about the compiler.

use std::sync::LazyLock;

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Module, Op};
use regex::Regex;

use super::kernel::entry;
use crate::normalise::{Source, regex};
use crate::python::Failure;
use crate::{Diagnostic, Outcome};

/// The sentence that says what went wrong, without the wrappers and locations around it.
pub(super) fn core(message: &str) -> &str {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"^(\s|Unable to parse module assembly:|Failure while executing pass pipeline:?|INTERNAL:|INVALID_ARGUMENT:",
            r"|Mosaic failed to compile TPU kernel[^:]*:|Pallas encountered an internal .*Error details:",
            r#"|error:|unknown:|fused\[[^\]]*\]:|"-":\d+:\d+:)*"#,
        ))
    });
    let start = WRAPPER.find(message).map_or(0, |wrapper| wrapper.end());
    let line = message[start..].lines().next().unwrap_or_default();
    // Some messages go on to print the op.
    line.find("': ").filter(|_| line.contains("failed to legalize")).map_or(line, |end| &line[..=end]).trim()
}

pub(super) fn outcome(failure: &Failure) -> Outcome {
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"unregistered (operation|dialect)|custom op '.*' is unknown|unknown +(attribute|type) `")
    });
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"(?i)not (\w+ )?(implemented|supported)|unimplemented|unsupported|(not|n't) support|only\b.*\b(support|implement)",
            r"|support\w* only|RESOURCE_EXHAUSTED|cannot statically prove|must have a shape divisible",
            // Older releases say these of a cast between two widths that they have no rule for.
            r"|Generic elementwise rule can't change element type width|Mismatched bitwidth in elementwise",
        ))
    });
    let core = core(&failure.message);
    if failure.message.starts_with("Unable to parse module assembly") {
        return if UNKNOWN.is_match(core) {
            Outcome::Lacks(core.to_owned())
        } else if REFUSAL.is_match(core) {
            Outcome::Refused(Source::Package.normalise(core).into())
        } else {
            Outcome::Rejected(core.into())
        };
    }
    // An older Pallas lacks some of the functions that kernels are written with.
    if failure.exception == "AttributeError" && core.starts_with("module 'jax.") {
        return Outcome::Lacks(core.to_owned());
    }
    let message = match (core, failure.exception.as_str()) {
        ("", "MLIRError") => format!("{} failed without a message", failure.stage),
        (_, "MLIRError" | "JaxRuntimeError" | "MosaicError") => Source::Package.normalise(core),
        (_, exception) => format!("{exception}: {}", Source::Package.normalise(core)),
    };
    // These are how Pallas tells its user that a kernel is outside what it takes.
    if matches!(failure.exception.as_str(), "NotImplementedError" | "ValueError" | "TypeError")
        || REFUSAL.is_match(core)
    {
        Outcome::Refused(message.into())
    } else {
        Outcome::InternalError(Diagnostic::quoting(message, &failure.message))
    }
}

/// Reads lowered IR. libtpu's dumps call the `tpu` dialect `xir`.
pub(super) fn lowered(text: &str, program: &Module, spelling: &Spelling) -> Outcome {
    static INTERNAL_NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"\bxir\."));
    if text.is_empty() {
        return Outcome::Unreadable("libtpu wrote no dump of the lowered kernel".to_owned());
    }
    let mut module = match plumbline_ir::parse(&INTERNAL_NAME.replace_all(text, "tpu.")) {
        Ok(module) => module,
        Err(error) => return Outcome::Unreadable(error.message),
    };
    spelling.read(&mut module);
    // Pallas names the kernel after its Python function.
    let name = |module| entry(module).and_then(Op::symbol).map(str::to_owned);
    if let (Some(given), Some(lowered)) = (name(program), name(&module))
        && let Some(function) = module.function_mut(&lowered)
    {
        function.attrs.set("sym_name", Attr::str(&given));
    }
    Outcome::Compiled(module)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(exception: &str, message: &str) -> Outcome {
        match outcome(&Failure { stage: "a-pass".into(), exception: exception.into(), message: message.into() }) {
            Outcome::InternalError(diagnostic) => {
                assert_eq!(diagnostic.context.as_deref(), Some(message));
                Outcome::InternalError(diagnostic.message.into())
            }
            other => other,
        }
    }

    fn from_libtpu(message: &str) -> Outcome {
        let wrapper = "INTERNAL: Mosaic failed to compile TPU kernel with MLIR module name `k` HLO name `call.1`";
        judge("JaxRuntimeError", &format!("{wrapper}: {message}\n\nThe MLIR operation involved: not implemented"))
    }

    #[test]
    fn only_the_first_sentence_decides_between_a_refusal_and_a_finding() {
        assert_eq!(
            from_libtpu("Only 32-bit loads are supported"),
            Outcome::Refused("Only 32-bit loads are supported".into())
        );
        assert_eq!(from_libtpu("Invalid cast"), Outcome::InternalError("Invalid cast".into()));
    }

    #[test]
    fn one_cause_has_one_message() {
        let message = |ty, layout| from_libtpu(&format!("Bad relayout of '{ty}' from {layout} at index 3"));
        assert_eq!(message("vector<8x128xf32>", "32,{0,0},(8,128)"), message("vector<7xi1>", "16,{*,4},(2,128),-2"));
        let stuck = Outcome::InternalError("failed to legalize operation 'scf.for'".into());
        assert_eq!(from_libtpu("failed to legalize operation 'scf.for': %3 = \"scf.for\"(%1) ({"), stuck);
    }

    #[test]
    fn the_verifier_and_pallas_are_told_from_the_passes() {
        let unread = |why| judge("MLIRError", &format!("Unable to parse module assembly:\nerror: \"-\":3:8: {why}"));
        assert_eq!(unread("'tpu.iota' op is wrong"), Outcome::Rejected("'tpu.iota' op is wrong".into()));
        assert!(matches!(unread("unregistered operation 'tpu.x' found"), Outcome::Lacks(_)));
        assert!(matches!(judge("NotImplementedError", "masked swap"), Outcome::Refused(_)));
        let older = "module 'jax.experimental.pallas.tpu' has no attribute 'store'";
        assert!(matches!(judge("AttributeError", older), Outcome::Lacks(_)));
        assert!(matches!(judge("AttributeError", "'int' object has no attribute 'type'"), Outcome::InternalError(_)));
        assert_eq!(judge("AssertionError", "(2, 3)"), Outcome::InternalError("AssertionError: _".into()));
        let silent = Outcome::InternalError("a-pass failed without a message".into());
        assert_eq!(judge("MLIRError", "Failure while executing pass pipeline"), silent);
    }
}
