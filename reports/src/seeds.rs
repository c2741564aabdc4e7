//! What a campaign made of the files of `--mutate`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SeedsRecord {
    pub files: usize,
    /// The functions with a body in the pieces that the target reads.
    pub functions: usize,
    /// Those of them that are in some program.
    pub used_functions: usize,
    pub programs: usize,
    /// The different pipelines of the `RUN` lines.
    pub pipelines: usize,
    /// The ops that are known from these files, and not declared in plumbline.
    pub learned_ops: usize,
    /// The variants that the target's verifier was asked about, and those that it accepted.
    pub variants: u64,
    pub accepted_variants: u64,
    /// The judged cases with an op that stock MLIR lacks.
    pub cases_with_own_ops: u64,
    /// What could not be used, by reason.
    pub unused: BTreeMap<String, Unused>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Unused {
    pub count: usize,
    /// The first few, each as `file:line: message`.
    pub examples: Vec<String>,
}

impl SeedsRecord {
    pub fn leave_out(&mut self, reason: &str, place: &str, message: &str) {
        const EXAMPLES: usize = 20;
        let unused = self.unused.entry(reason.to_owned()).or_default();
        unused.count += 1;
        if unused.examples.len() < EXAMPLES {
            let message: String = message.chars().take_while(|&c| c != '\n').take(200).collect();
            unused.examples.push(format!("{place}: {message}"));
        }
    }

    /// Adds another shard of the campaign, which read the same files.
    pub(crate) fn add(&mut self, other: SeedsRecord) {
        let variants = self.variants.saturating_add(other.variants);
        let accepted_variants = self.accepted_variants.saturating_add(other.accepted_variants);
        let cases_with_own_ops = self.cases_with_own_ops.saturating_add(other.cases_with_own_ops);
        *self = SeedsRecord { variants, accepted_variants, cases_with_own_ops, ..other };
    }

    /// For a person to read as the campaign starts.
    pub fn lines(&self) -> Vec<String> {
        let SeedsRecord { files, functions, used_functions, pipelines, learned_ops, .. } = self;
        let used = format!(
            "starting from {used_functions} of {functions} functions and {pipelines} pipelines in {files} files; \
             learned {learned_ops} ops"
        );
        let unused = self.unused.iter().map(|(reason, Unused { count, examples })| {
            format!("not used: {count} {reason}, such as {}", examples.first().map_or("", String::as_str))
        });
        std::iter::once(used).chain(unused).collect()
    }
}
