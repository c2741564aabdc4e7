//! `details.json`: all that a report shows of a finding beyond its record.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Details {
    pub command: Vec<String>,
    pub before: String,
    pub after: Option<String>,
    /// For a wrong result: the inputs, the right values and the wrong ones.
    pub values: Option<[Vec<String>; 3]>,
    /// The wrong outputs, lane by lane.
    pub lanes: Vec<Lanes>,
    /// What native code returned, or why it was not run.
    pub native: Option<String>,
    /// The broken rule, with its wording and its source.
    pub rule: Option<String>,
    /// What the compiler printed.
    pub log: Option<String>,
    pub notes: Vec<String>,
}

/// One wrong output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lanes {
    /// Which output it is, and its type.
    pub label: String,
    pub wrong: usize,
    pub total: usize,
    /// Of a large value, only some rows with wrong lanes.
    pub rows: Vec<LaneRow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneRow {
    /// The index of its first lane.
    pub at: Vec<usize>,
    pub lanes: Vec<Lane>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    pub expected: String,
    pub actual: String,
    /// The oracle's verdict. Two texts can differ rightly, as poison and a number do.
    pub wrong: bool,
}
