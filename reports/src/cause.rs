//! What triage has learned about a finding's cause: how much it matters, how else it shows, and which builds have it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Kind;

/// How likely a bug is to harm an ordinary program. The highest sorts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Priority {
    High,
    #[default]
    Normal,
    Low,
}

impl Priority {
    pub const ALL: [Priority; 3] = [Priority::High, Priority::Normal, Priority::Low];

    pub fn name(self) -> &'static str {
        match self {
            Priority::High => "high",
            Priority::Normal => "normal",
            Priority::Low => "low",
        }
    }
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected high, normal or low")]
pub struct UnknownPriority;

impl FromStr for Priority {
    type Err = UnknownPriority;

    fn from_str(name: &str) -> Result<Priority, UnknownPriority> {
        Priority::ALL.into_iter().find(|priority| priority.name() == name).ok_or(UnknownPriority)
    }
}

/// One way in which a bug shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    pub kind: Kind,
    pub pass: Option<String>,
    pub message: String,
}

/// Another build of the compiler, on which a finding's case was run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub target: String,
    pub has_bug: bool,
}

/// What other builds say of a bug's age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum History {
    /// The baseline, or else the release before, gets the case right.
    Regression,
    /// That build has the bug too.
    Old,
    /// The newest release at hand, which is later than the target, gets the case right.
    Fixed,
}

impl History {
    pub fn name(self) -> &'static str {
        match self {
            History::Regression => "regression",
            History::Old => "old",
            History::Fixed => "fixed",
        }
    }
}

/// The program on both sides of the one rewrite that is to blame.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rewrite {
    pub before: String,
    /// `None` if the rewrite crashes or never ends.
    pub after: Option<String>,
}
