//! Why a case was not judged.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use plumbline_oracle::{Stop, Unjudged};
use plumbline_targets::one_line;

/// `docs/oracles.md` explains each, under its [`Reason::name`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The interpreter stopped, for the reason that it names.
    Stopped(&'static str),
    Unsupported,
    InterpreterLimit,
    Inexact,
    Refused,
    TargetLacks,
    Rejected,
    IllTyped,
    NewerRule,
    MeaningNotCompared,
    SignatureChanged,
    IllTypedOutput,
    UnreadableOutput,
    NotLowered,
    MayBeUndefined,
    NoNativeCode,
    NotRun,
    NoRunLine,
    NotReproducedAlone,
    OutOfTime,
    NotGenerated,
    Defect,
}

impl Reason {
    /// Whether it arises only once the compiler has taken the program and printed valid IR.
    pub fn is_about_results(self) -> bool {
        use Reason::*;
        matches!(
            self,
            Stopped(_)
                | Unsupported
                | InterpreterLimit
                | Inexact
                | IllTyped
                | MeaningNotCompared
                | SignatureChanged
                | IllTypedOutput
                | NotLowered
                | MayBeUndefined
        )
    }

    pub fn name(self) -> &'static str {
        match self {
            Reason::Stopped(name) => name,
            Reason::Unsupported => "unsupported",
            Reason::InterpreterLimit => "interpreter-limit",
            Reason::Inexact => "inexact",
            Reason::Refused => "refused",
            Reason::TargetLacks => "target-lacks",
            Reason::Rejected => "rejected",
            Reason::IllTyped => "ill-typed",
            Reason::NewerRule => "newer-rule",
            Reason::MeaningNotCompared => "meaning-not-compared",
            Reason::SignatureChanged => "signature-changed",
            Reason::IllTypedOutput => "ill-typed-output",
            Reason::UnreadableOutput => "unreadable-output",
            Reason::NotLowered => "not-lowered",
            Reason::MayBeUndefined => "may-be-undefined",
            Reason::NoNativeCode => "no-native-code",
            Reason::NotRun => "not-run",
            Reason::NoRunLine => "run-line-not-followed",
            Reason::NotReproducedAlone => "not-reproduced-alone",
            Reason::OutOfTime => "out-of-time",
            Reason::NotGenerated => "not-generated",
            Reason::Defect => "plumbline-defect",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Skip {
    pub reason: Reason,
    pub detail: String,
}

impl Skip {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Skip {
        Skip { reason, detail: detail.into() }
    }

    pub fn no_inputs() -> Skip {
        Skip::new(Reason::Unsupported, "no function that can be given inputs")
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.reason.name(), self.detail)
    }
}

impl From<Stop> for Skip {
    fn from(stop: Stop) -> Skip {
        let reason = match stop {
            Stop::Unsupported(_) => Reason::Unsupported,
            Stop::Limit(_) | Stop::Endless => Reason::InterpreterLimit,
            _ => Reason::Stopped(stop.skip_reason()),
        };
        Skip::new(reason, one_line(&stop.to_string(), 120))
    }
}

impl From<Unjudged> for Skip {
    fn from(why: Unjudged) -> Skip {
        let detail = one_line(&why.to_string(), 120);
        match why {
            Unjudged::Stopped(stop) => stop.into(),
            Unjudged::Inexact => Skip::new(Reason::Inexact, detail),
            Unjudged::TypesChanged | Unjudged::CalleeChanged(_) => Skip::new(Reason::SignatureChanged, detail),
        }
    }
}

/// Runs `work`, and turns a defect in plumbline into a counted skip: one bad case must not end a night's campaign.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Result<T, Skip> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| Skip::new(Reason::Defect, "see the message on standard error"))
}
