//! Where each function stands, over all the pipelines that it goes through.

use std::collections::BTreeMap;

use plumbline_ir::adapters::unknown_dialects;
use plumbline_ir::{Module, Op};
use plumbline_reports::{Account, Functions, Summary};

use crate::judge::{Detour, Judgement, Skip};

/// A function, or a piece that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub file: usize,
    /// The number of its piece in the file.
    pub part: usize,
    pub entry: String,
}

#[derive(Default)]
struct Standing {
    is_interpretable: bool,
    /// The first reason why it was not judged under some pipeline.
    skip: Option<Skip>,
    detour: Option<Detour>,
}

#[derive(Default)]
pub(super) struct Standings {
    functions: BTreeMap<Key, Standing>,
    /// The `RUN` lines that could not be followed: how many, and the first with its reason.
    unrun: BTreeMap<(usize, usize), String>,
}

/// Whether plumbline knows every op and type in it.
pub(super) fn is_interpretable(function: &Op) -> bool {
    let mut alone = Module::default();
    alone.ops.push(function.clone());
    unknown_dialects(&alone).is_empty()
}

impl Standings {
    pub fn enter(&mut self, key: Key, is_interpretable: bool) {
        self.functions.entry(key).or_default().is_interpretable = is_interpretable;
    }

    pub fn skip(&mut self, key: Key, skip: Skip) {
        self.functions.entry(key).or_default().skip.get_or_insert(skip);
    }

    /// Adds what one judgement says of the function.
    pub fn add(&mut self, key: Key, judgement: &Judgement) {
        let tally = judgement.tallies.iter().find(|tally| tally.entry == key.entry);
        let skip = match tally {
            Some(tally) if tally.is_judged() => None,
            Some(tally) => tally.skip.clone().or_else(|| Some(Skip::no_inputs())),
            // A crash is an answer for all that the program holds, and so is the verifier's where no pass was asked for.
            None => judgement.skip.clone(),
        };
        let standing = self.functions.entry(key).or_default();
        standing.skip = standing.skip.take().or(skip);
        if standing.detour.is_none_or(|detour| detour == Detour::Native) {
            standing.detour = tally.and_then(|tally| tally.detour).or(standing.detour);
        }
    }

    pub fn leave_unrun(&mut self, file: usize, line: usize, why: String) {
        self.unrun.insert((file, line), why);
    }

    pub fn of_file(&self, file: usize) -> Functions {
        let start = |file| Key { file, part: 0, entry: String::new() };
        let mut counted = Functions::default();
        for (_, standing) in self.functions.range(start(file)..start(file + 1)) {
            counted.add(Functions::new(standing.skip.is_none().into(), 1));
        }
        counted
    }

    pub fn write(&self, summary: &mut Summary) {
        let (mut all, mut account) = (Functions::default(), Account::default());
        for Standing { is_interpretable, skip, detour } in self.functions.values() {
            let counted = Functions::new(skip.is_none().into(), 1);
            all.add(counted);
            if *is_interpretable {
                account.interpretable.add(counted);
            }
            match (skip, detour) {
                (Some(skip), _) => account.count_unjudged(skip.reason.name(), &skip.detail, 1),
                (None, Some(Detour::Native)) => account.natively += 1,
                (None, Some(Detour::Smaller)) => account.at_smaller_sizes += 1,
                (None, Some(Detour::Initialised)) => account.initialised += 1,
                (None, None) => {}
            }
        }
        (summary.functions, summary.account) = (Some(all), Some(account));
        if let Some(first) = self.unrun.values().next() {
            summary.blind.push(format!("{} of the RUN lines could not be followed, such as {first}", self.unrun.len()));
        }
    }
}
