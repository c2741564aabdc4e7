//! A case together with how it fails.

use std::hash::{DefaultHasher, Hash, Hasher};

use plumbline_ir::{Module, Pass, Pipeline};
use plumbline_reducer::Case;
use plumbline_reports::{Finding, Kind};

use crate::judge::Failure;

#[derive(Clone, Debug)]
pub(crate) struct Failing {
    pub case: Case,
    pub failure: Failure,
}

/// A hash of a case, which is the same in every job and shard.
pub(super) fn fingerprint(module: &Module, pipeline: &Pipeline) -> u64 {
    let mut hasher = DefaultHasher::new();
    (module.to_string(), pipeline).hash(&mut hasher);
    hasher.finish()
}

impl Failing {
    /// Of a program's calls and inputs, only the one that went wrong is kept.
    pub fn new(module: &Module, pipeline: &Pipeline, mut failure: Failure) -> Failing {
        let mut case = Case { module: module.clone(), pipeline: pipeline.clone(), ..Case::default() };
        if failure.kind == Kind::RejectsValid || failure.is_native() {
            case.pipeline = Pipeline::default();
        }
        if let Some(round_trip) = &failure.round_trip {
            (case.module, case.pipeline) = (round_trip.program.clone(), Pipeline::default());
        }
        if let Some(wrong) = &mut failure.wrong {
            case.entry = Some(wrong.entry.clone());
            match &mut wrong.lowered {
                None => case.args = wrong.input.clone(),
                Some(lowered) if lowered.reference_is_odd => case.pipeline = lowered.lowerings.pipelines.remove(0),
                // The inputs are for the lowered function, so they are made again for each candidate.
                Some(_) => {}
            }
        }
        Failing { case, failure }
    }

    /// The blamed pass: the last of a pipeline that has been cut short after it.
    pub fn pass(&self) -> Option<&Pass> {
        self.case.pipeline.passes.last()
    }

    /// The id that it is stored under until its cause is known.
    pub(super) fn unreduced_id(&self) -> String {
        format!("{}{:08x}", Finding::UNREDUCED, fingerprint(&self.case.module, &self.case.pipeline) >> 32)
    }
}
