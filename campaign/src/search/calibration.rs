//! Whether a pass that is not listed preserves meaning, going by the user's own tests of it.
//!
//! Many passes change meaning on purpose. Such a pass does so on most of the tests that were written for it, and a pass
//! with a bug on few of them.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use plumbline_generators::is_listed;
use plumbline_ir::{Pass, Pipeline};

use super::Campaign;
use crate::Result;
use crate::judge::{Judge, Route, Subject};

/// The most tests that are run for one pass.
const TESTS: usize = 48;

#[derive(Default)]
pub(crate) struct Calibration(Mutex<BTreeMap<String, bool>>);

fn passes_its_tests(campaign: &Campaign<'_>, judge: Judge<'_>, pass: &Pass) -> Result<bool> {
    let (mut same, mut wrong, mut room) = (0, 0, TESTS);
    for file in &campaign.seeds {
        let Some(tested) = file.pipelines.iter().flat_map(|it| &it.passes).find(|it| it.name == pass.name) else {
            continue;
        };
        let subjects: Vec<_> = file.programs.iter().take(room).map(|it| Subject::learned(it.clone(), 0)).collect();
        room -= subjects.len();
        for judgement in judge.all(&subjects, Route::Passes(&vec![tested.clone()].into()))? {
            if judgement.failures.iter().any(|failure| failure.wrong.is_some()) {
                wrong += 1;
            } else if judgement.changed && judgement.tallies.iter().any(|tally| tally.judged > 0) {
                same += 1;
            }
        }
    }
    Ok(same > 0 && same >= 2 * wrong)
}

impl Calibration {
    /// The first pass of the pipeline that is not listed, and that nothing shows to preserve meaning.
    pub fn doubted<'p>(&self, campaign: &Campaign<'_>, pipeline: &'p Pipeline) -> Result<Option<&'p Pass>> {
        let verdicts = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let lowerings = campaign.judge.lowerings.iter().flat_map(|lowerings| &lowerings.pipelines);
        let lowers = |pass: &Pass| lowerings.clone().flat_map(|it| &it.passes).any(|it| it.name == pass.name);
        for pass in pipeline.passes.iter().filter(|pass| !is_listed(pass) && !lowers(pass)) {
            let known = verdicts().get(&pass.name).copied();
            let preserves = match known {
                Some(preserves) => preserves,
                None => passes_its_tests(campaign, super::impatient(campaign.judge), pass)?,
            };
            verdicts().insert(pass.name.clone(), preserves);
            if !preserves {
                return Ok(Some(pass));
            }
        }
        Ok(None)
    }
}
