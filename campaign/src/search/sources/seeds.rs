//! `--mutate`: variations of the functions of one of the user's files.

use arbitrary::Unstructured;
use plumbline_generators::{inputs, variation};
use plumbline_ir::{Module, Op};
use plumbline_targets::Target;

use super::{Block, Campaign, Purpose, Round, Source};
use crate::Result;
use crate::judge::{Call, Claim, Route, Subject, contained};

/// Its share of the rounds that are left to it.
const PERCENT: u8 = 60;
/// How often the file's own `RUN` lines give the pipeline.
const OWN_PIPELINE_PERCENT: u8 = 50;
const PROGRAMS: usize = 64;
const FIRST_INPUTS: usize = 6;

pub(super) struct Seeds;

/// A variation of a program, with inputs for its first function.
fn varied(target: &dyn Target, u: &mut Unstructured<'_>, program: &Module, seed: u64) -> Result<Subject> {
    let module = variation(u, program);
    let entry = module.ops.first().and_then(Op::symbol).unwrap_or_default();
    let call = Call::new(entry, inputs(&module, entry, &[], seed, FIRST_INPUTS, 0).sets).in_search(seed);
    let subject = Subject::new(target, module, vec![call])?;
    Ok(if let Claim::Unknown = subject.claim { Subject::learned(subject.module, seed) } else { subject })
}

impl Source for Seeds {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        !campaign.seeds.is_empty() && round.chance(PERCENT)
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let campaign = block.campaign;
        let Ok(file) = round.u.choose(&campaign.seeds) else { return Ok(()) };
        let mut subjects = Vec::new();
        for _ in 0..block.room(PROGRAMS) {
            let (bytes, seed) = (block.entropy(Purpose::Case, 2048), block.take_number());
            let u = &mut Unstructured::new(&bytes);
            let Ok(program) = u.choose(&file.programs) else { continue };
            match contained(|| varied(campaign.judge.target, u, program, seed)) {
                Ok(subject) => subjects.push(subject?),
                Err(defect) => block.skip(defect),
            }
        }
        let own = match round.u.choose(&file.pipelines) {
            Ok(own) if round.chance(OWN_PIPELINE_PERCENT) => Some(own.clone()),
            _ => None,
        };
        let pipeline = round.given.take().or(own).unwrap_or_else(|| {
            let modules: Vec<&Module> = subjects.iter().map(|subject| &subject.module).collect();
            campaign.menu.pipeline(&mut round.u, &modules, None, 0, &|pass| block.feedback.pass_weight(pass))
        });
        block.drop_unsuited(&mut subjects, &pipeline);
        block.judge(&subjects, Route::Passes(&pipeline)).map(drop)
    }
}
