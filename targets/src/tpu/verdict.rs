//! What a worker's reply says about the compiler.

use std::sync::LazyLock;

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Module, Op};
use regex::Regex;

use super::kernel::entry;
use crate::Outcome;
use crate::python::{Failure, regex, without_particulars};

/// The sentence that says what went wrong, without the wrappers and locations around it.
fn core(message: &str) -> &str {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"^(\s|Unable to parse module assembly:|Failure while executing pass pipeline:?|INTERNAL:|INVALID_ARGUMENT:",
            r"|Mosaic failed to compile TPU kernel[^:]*:|Pallas encountered an internal .*Error details:",
            r#"|error:|unknown:|"-":\d+:\d+:)*"#,
        ))
    });
    let start = WRAPPER.find(message).map_or(0, |wrapper| wrapper.end());
    message[start..].lines().next().unwrap_or_default().trim()
}

pub(super) fn outcome(failure: &Failure) -> Outcome {
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"unregistered (operation|dialect)|custom op '.*' is unknown|unknown +(attribute|type) `")
    });
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"(?i)not (\w+ )?(implemented|supported)|unimplemented|unsupported|(not|n't) support|only\b.*\b(support|implement)",
            r"|support\w* only|RESOURCE_EXHAUSTED",
            // Older releases say this of a cast between two widths that they have no rule for.
            r"|Generic elementwise rule can't change element type width",
        ))
    });
    let core = core(&failure.message);
    if failure.message.starts_with("Unable to parse module assembly") {
        return if UNKNOWN.is_match(core) {
            Outcome::Lacks(core.to_owned())
        } else if REFUSAL.is_match(core) {
            Outcome::Refused(without_particulars(core))
        } else {
            Outcome::Rejected(core.to_owned())
        };
    }
    let message = match (core, failure.exception.as_str()) {
        ("", "MLIRError") => format!("{} failed without a message", failure.stage),
        (_, "MLIRError" | "JaxRuntimeError" | "MosaicError") => without_particulars(core),
        (_, exception) => format!("{exception}: {}", without_particulars(core)),
    };
    // These are how Pallas tells its user that a kernel is outside what it takes.
    if matches!(failure.exception.as_str(), "NotImplementedError" | "ValueError" | "TypeError")
        || REFUSAL.is_match(core)
    {
        Outcome::Refused(message)
    } else {
        Outcome::InternalError(message)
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
