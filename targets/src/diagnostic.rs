//! An error that a compiler reported.

use std::fmt;

use crate::normalise;

const QUOTED_LINES: usize = 20;
const QUOTED_WIDTH: usize = 600;

/// What MLIR says when IR was broken somewhere, with nothing of what broke it.
const GENERIC: [&str; 5] =
    ["return operand", "does not dominate", "outside the region", "operand is null", "null operand"];
/// What it says of an op that the pass did not mean to touch.
const OF_BYSTANDERS: [&str; 5] = [
    "expects regions to end with",
    "to have _ or _ blocks",
    "cannot be used as a",
    "must be variadic of _, but",
    "to match type of corresponding result",
];

pub(crate) fn is_generic(words: &str) -> bool {
    GENERIC.iter().any(|generic| words.contains(generic))
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The compiler's own sentence, without the place in the batch that it points at.
    pub message: String,
    /// It came from reading again what the compiler had verified and printed.
    pub on_rereading: bool,
    /// More of what the compiler said, for whoever reads the report.
    pub context: Option<String>,
}

impl Diagnostic {
    /// With the start of all that the compiler said.
    pub(crate) fn quoting(message: String, said: &str) -> Diagnostic {
        let cut = |line: &str| line.chars().take(QUOTED_WIDTH).collect::<String>();
        let lines: Vec<String> = said.lines().take(QUOTED_LINES).map(cut).collect();
        Diagnostic { context: Some(lines.join("\n")), ..message.into() }
    }

    /// What stays the same when the same cause strikes another program.
    pub fn signature(&self) -> String {
        normalise(&self.to_string())
    }

    /// Whether it says only that IR was broken somewhere, and nothing of what broke it.
    pub fn is_generic(&self) -> bool {
        self.on_rereading || is_generic(&self.signature())
    }

    /// If it is about an op that any other would do for: the words that all such messages share.
    pub fn of_bystander(&self) -> Option<&'static str> {
        let signature = self.signature();
        OF_BYSTANDERS.into_iter().find(|words| signature.contains(words))
    }
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Diagnostic {
        Diagnostic { message, on_rereading: false, context: None }
    }
}

impl From<&str> for Diagnostic {
    fn from(message: &str) -> Diagnostic {
        message.to_owned().into()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.on_rereading {
            f.write_str("its own parser refuses the output: ")?;
        }
        f.write_str(&self.message)?;
        self.context.iter().try_for_each(|context| write!(f, "\n\n{context}"))
    }
}
