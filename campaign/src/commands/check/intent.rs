//! Tells a bug from a change of meaning that was intended, by how the rest of the suite fares.
//!
//! Nobody has said that a pass on a `RUN` line preserves meaning, nor that a guess at an unknown op is right. One that
//! changes results on purpose does so in most of the tests that were written for it, and one with a bug in few.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use plumbline_generators::{is_listed, is_test_pass, preserves_meaning};
use plumbline_ir::guesses::is_guessed;
use plumbline_ir::{Module, Op, Pass};

use super::verdicts::{Setting, Unit, function_at};
use super::{Checked, Checker, lock};
use crate::Result;
use crate::error::unless_interrupted;
use crate::judge::{Reason, Skip};
use crate::triage::{Failing, blame_and_reduce};

/// What may be behind a wrong result, if a bug is not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspect {
    /// A pass that only serves tests, or is listed as changing meaning.
    Changing(String),
    /// A pass that is not listed, with its options.
    Unlisted(String),
    /// An op whose meaning was guessed.
    Guess(String),
}

pub(super) struct Doubt {
    pub unit: Unit,
    pub failing: Failing,
    pub suspects: Vec<Suspect>,
}

/// Of the functions that a suspect had a part in changing.
#[derive(Clone, Copy, Default)]
struct Record {
    same: usize,
    wrong: usize,
}

#[derive(Default)]
pub(super) struct Intent {
    records: BTreeMap<Suspect, Record>,
    doubts: Vec<Doubt>,
}

fn named(pass: &Pass) -> String {
    if pass.options.is_empty() { pass.name.clone() } else { format!("{}{{{}}}", pass.name, pass.options) }
}

fn of_pass(pass: &Pass, program: &Module) -> Option<Suspect> {
    if pass.runs_schedule() {
        // The judge has seen to its steps.
        None
    } else if is_test_pass(&pass.name) || (is_listed(pass) && !preserves_meaning(pass, program)) {
        Some(Suspect::Changing(named(pass)))
    } else {
        (!is_listed(pass)).then(|| Suspect::Unlisted(named(pass)))
    }
}

fn guesses(function: &Op) -> Vec<Suspect> {
    let mut guesses = Vec::new();
    function.walk(&mut |op| guesses.extend(is_guessed(op).then(|| Suspect::Guess(op.name().to_owned()))));
    guesses
}

/// The suspects for a wrong result of the function `entry`, which the passes made `output` of.
pub(super) fn suspects(setting: &Setting<'_>, output: Option<&Module>, entry: &str, program: &Module) -> Vec<Suspect> {
    let passes = setting.run.iter().flat_map(|run| &run.pipeline.passes);
    let mut suspects: Vec<Suspect> = passes.filter_map(|pass| of_pass(pass, program)).collect();
    if let Some((output, function)) = output.and_then(|output| Some((output, function_at(output, entry)?))) {
        // What it calls may hold guesses too.
        let used = output.used_symbols();
        let callees = output
            .all_functions()
            .into_iter()
            .map(|(_, op)| op)
            .filter(|op| op.symbol().is_some_and(|it| used.contains(it)));
        suspects.extend(callees.chain([function]).flat_map(guesses));
    }
    suspects.sort();
    suspects.dedup();
    suspects
}

impl Intent {
    /// Notes a function whose results the passes kept. It speaks for them only if they changed its ops or its types.
    pub fn count_same(&mut self, setting: &Setting<'_>, before: &Op, after: &Op) {
        let form = |function: &Op| {
            let mut form = Vec::new();
            function.walk(&mut |op| form.push((op.name.clone(), op.types().cloned().collect::<Vec<_>>())));
            form
        };
        if form(before) == form(after) {
            return;
        }
        let passes = setting.run.iter().flat_map(|run| &run.pipeline.passes).map(|pass| Suspect::Unlisted(named(pass)));
        for suspect in passes.chain(guesses(after)).collect::<BTreeSet<_>>() {
            self.records.entry(suspect).or_default().same += 1;
        }
    }

    pub fn doubt(&mut self, doubt: Doubt) {
        doubt.suspects.iter().for_each(|suspect| self.records.entry(suspect.clone()).or_default().wrong += 1);
        self.doubts.push(doubt);
    }

    /// Why the suspect may well be behind a wrong result. `None` if its record clears it.
    fn case_against(&self, suspect: &Suspect) -> Option<String> {
        let Record { same, wrong } = self.records.get(suspect).copied().unwrap_or_default();
        let all = same + wrong;
        match suspect {
            Suspect::Changing(pass) => Some(format!("`{pass}` is not meant to preserve results")),
            _ if same >= 2 * wrong => None,
            Suspect::Unlisted(pass) => Some(format!(
                "`{pass}` changes the results of {wrong} of the {all} functions that it rewrites, so it may be meant to"
            )),
            Suspect::Guess(op) => {
                Some(format!("the meaning of {op} is a guess, which fails in {wrong} of {all} functions"))
            }
        }
    }
}

impl Checker<'_> {
    /// Reports the wrong results that nothing excuses, and takes the others off the count of what was judged.
    pub(super) fn settle_doubts(&self, tell: &mut dyn FnMut(Checked)) {
        let mut intent = std::mem::take(&mut *lock(&self.intent));
        let mut doubts = std::mem::take(&mut intent.doubts);
        doubts.sort_by_key(|doubt| (doubt.unit.file, doubt.unit.part));
        let mut given = BTreeSet::new();
        for doubt in doubts {
            if let Err(error) = self.settle_doubt(&intent, &doubt, &mut given, tell) {
                lock(&self.errors).push((doubt.unit.file, error));
            }
        }
    }

    /// `given` are the excuses so far. Each is told once, with its first case.
    fn settle_doubt(
        &self,
        intent: &Intent,
        doubt: &Doubt,
        given: &mut BTreeSet<String>,
        tell: &mut dyn FnMut(Checked),
    ) -> Result<()> {
        let Doubt { unit, failing, suspects } = doubt;
        let mut suspects: Vec<_> = suspects.iter().filter_map(|it| Some((it, intent.case_against(it)?))).collect();
        // A pass that is not to blame excuses nothing, unless it ran earlier and the blamed one cannot fail without it.
        if !suspects.is_empty()
            && failing.case.pipeline.passes.len() > 1
            && let Some(blamed) =
                unless_interrupted(blame_and_reduce(self.judge_for(&unit.task), failing.clone(), Instant::now()))?
        {
            let is_left = |name: &String| blamed.case.pipeline.passes.iter().any(|pass| named(pass) == *name);
            suspects.retain(|(suspect, _)| match suspect {
                Suspect::Changing(pass) | Suspect::Unlisted(pass) => is_left(pass),
                Suspect::Guess(_) => true,
            });
        }
        let (place, found) =
            (unit.task.place.clone(), format!("{}: {}", failing.failure.kind, failing.failure.message));
        let Some((_, why)) = suspects.into_iter().next() else {
            tell(Checked { place, lines: vec![format!("`{}` changed the program", failing.case.pipeline), found] });
            return self.file_failure(unit, failing);
        };
        if given.insert(why.clone()) {
            tell(Checked { place, lines: vec![format!("not reported: {why}"), failing.failure.message.clone()] });
        }
        let key = unit.key(failing.case.entry.as_deref().unwrap_or_default());
        lock(&self.standings).skip(key, Skip::new(Reason::MeaningNotCompared, why));
        Ok(())
    }
}
