//! What the judged cases exercised, so that a quiet campaign can be told from a blind one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::CodeCoverage;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Coverage {
    /// By op: the cases that held it.
    pub ops: BTreeMap<String, u64>,
    /// By typing rule: the cases that broke it.
    pub rules: BTreeMap<String, u64>,
    /// Every pass that the campaign could have run, whether or not it did.
    pub passes: BTreeMap<String, PassUse>,
    /// `None` where it cannot be measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<CodeCoverage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassUse {
    /// The cases whose pipeline held the pass.
    pub cases: u64,
    /// Those of them in which that pipeline changed the program.
    pub changed: u64,
}

impl Coverage {
    pub fn add(&mut self, other: Coverage) {
        add_counts(&mut self.ops, other.ops);
        add_counts(&mut self.rules, other.rules);
        for (name, more) in other.passes {
            let pass = self.passes.entry(name).or_default();
            (pass.cases, pass.changed) =
                (pass.cases.saturating_add(more.cases), pass.changed.saturating_add(more.changed));
        }
        if let Some(code) = other.code {
            match &mut self.code {
                Some(sum) => sum.add(code),
                None => self.code = Some(code),
            }
        }
    }

    /// How many ops, rules and passes some case exercised.
    pub fn exercised(&self) -> [usize; 3] {
        [self.ops.len(), self.rules.len(), self.passes.values().filter(|pass| pass.cases > 0).count()]
    }
}

pub(crate) fn add_counts(sum: &mut BTreeMap<String, u64>, more: BTreeMap<String, u64>) {
    for (name, more) in more {
        let count = sum.entry(name).or_default();
        *count = count.saturating_add(more);
    }
}
