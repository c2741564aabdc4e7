//! Watches whether a campaign looks at what it was asked to, so that a blind night is not taken for a quiet one.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use plumbline_ir::{Module, Pipeline};
use plumbline_targets::{Info, Target};

use crate::Result;
use crate::judge::{Judge, Judgement, Route, Subject, reprint};

#[derive(Clone, Copy, Default)]
struct Counts {
    judged: u64,
    skipped: u64,
}

#[derive(Default)]
struct Seen {
    /// The named passes that have changed no program so far.
    idle: BTreeSet<String>,
    under_passes: Counts,
    native: Counts,
    has_lowered: bool,
}

pub(crate) struct Blindness {
    seen: Mutex<Seen>,
    native_asked_for: bool,
    lowering_asked_for: bool,
}

impl Counts {
    fn add(&mut self, judgements: &[Judgement]) {
        for judgement in judgements.iter().filter(|judgement| !judgement.was_not_run()) {
            *(if judgement.skip.is_some() { &mut self.skipped } else { &mut self.judged }) += 1;
        }
    }
}

impl Blindness {
    /// `named` are the pipelines that the user named.
    pub fn new(info: &Info, named: &[Pipeline], native_asked_for: bool, lowering_asked_for: bool) -> Blindness {
        let mut seen = Seen::default();
        // What a pass does cannot be seen in a compiler that prints no IR.
        if info.kind.prints_ir() {
            let passes = named.iter().flat_map(|pipeline| &pipeline.passes);
            seen.idle =
                passes.filter(|pass| !plumbline_generators::only_checks(pass)).map(|pass| pass.name.clone()).collect();
        }
        Blindness { seen: Mutex::new(seen), native_asked_for, lowering_asked_for }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn watch(
        &self,
        judge: &Judge<'_>,
        subjects: &[Subject],
        route: Route<'_>,
        judgements: &[Judgement],
    ) -> Result<()> {
        if let Route::Native = route {
            self.seen().native.add(judgements);
        }
        let pipeline = route.pipeline();
        if pipeline.is_empty() {
            return Ok(());
        }
        self.seen().under_passes.add(judgements);
        self.seen().has_lowered |= judgements.iter().any(|judgement| judgement.was_lowered);
        let changed = subjects.iter().zip(judgements).filter(|(_, judgement)| judgement.changed);
        let programs: Vec<&Module> = changed.map(|(subject, _)| &subject.module).collect();
        let after = |length: usize| reprint::outputs(judge, &programs, &pipeline.passes[..length].to_vec().into());
        for (at, pass) in pipeline.passes.iter().enumerate() {
            if programs.is_empty() || !self.seen().idle.contains(&pass.name) {
                continue;
            }
            // Among other passes, only what the pipeline gives without it and with it can tell.
            let differ = |pair| matches!(pair, (Some(before), Some(after)) if Module::to_string(&before) != Module::to_string(&after));
            if pipeline.passes.len() == 1 || after(at)?.into_iter().zip(after(at + 1)?).any(differ) {
                self.seen().idle.remove(&pass.name);
            }
        }
        Ok(())
    }

    /// A sentence for each way in which the campaign has been blind.
    pub fn reasons(&self, target: &dyn Target) -> Vec<String> {
        let seen = self.seen();
        let mut reasons: Vec<String> =
            seen.idle.iter().map(|pass| format!("`{pass}` never changed a program")).collect();
        let Counts { judged, skipped } = seen.under_passes;
        if skipped > judged {
            reasons.push(format!("{skipped} of the {} cases that met a pass were skipped", judged + skipped));
        }
        if self.native_asked_for && target.runner().is_none() {
            reasons.push(format!("--native was asked for, but {} has no runner", target.info().name));
        } else if self.native_asked_for && seen.native.skipped > seen.native.judged {
            reasons.push("--native was asked for, but most native runs were skipped".to_owned());
        }
        if self.lowering_asked_for && !seen.has_lowered {
            reasons.push("no result was compared through --lower".to_owned());
        }
        reasons
    }
}
